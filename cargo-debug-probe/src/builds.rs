//! Has cargo build probed code apart from the user's own, and without repeating their work.
//!
//! A [`Build`] is a folder, and the environment that sends cargo there. `reuse` fills the folder
//! with what the user has compiled already. `wrapper` puts this program between cargo and rustc,
//! where it can insert probes, and where `stand_in` hands out the runtime that `prebuilt` keeps.

pub mod dep_info;
pub mod prebuilt;
mod reuse;
pub mod runtime;
pub mod stand_in;
mod units;
pub mod wrapper;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use cargo_metadata::{Metadata, Package};

use self::prebuilt::{Cache, Sight};
use self::reuse::Reuse;
use self::runtime::Runtime;
use self::wrapper::Wrapper;
use crate::exit::problem;
use crate::host::cargo::{self, Cargo, ProjectFlags, config};
use crate::host::console::Console;
use crate::host::files::{self, lock::FileLock};
use crate::host::rustc::Compiler;
use crate::host::workspace::Workspace;
use crate::source::lockfile::Graph;

const TARGET_DIR: &str = "CARGO_TARGET_DIR";
/// Since cargo 1.91, this says where everything but the final programs goes.
const BUILD_DIR: &str = "CARGO_BUILD_BUILD_DIR";
/// The file that names the selection which a folder was last used for.
const LAST_SELECTION: &str = "selection";

pub type Env = Vec<(OsString, OsString)>;

/// A workspace, and where its user's own builds go.
pub struct Project<'a> {
    workspace: &'a Workspace,
    metadata: Option<&'a Metadata>,
    pub target_dir: PathBuf,
    graph: Graph,
    offline: bool,
    pub console: &'a Console,
}

/// Where code with probes is built.
pub struct Build {
    pub usual_target_dir: PathBuf,
    place: Place,
    /// The user says where cargo compiles, so another target directory would not move that.
    has_own_build_dir: bool,
    wrapper: Option<Wrapper>,
    /// While it is held, no other run builds in the folder.
    _turn: Option<FileLock>,
}

enum Place {
    /// The user's own.
    Usual,
    /// Our target directory for probes that are in the source.
    Common(PathBuf),
    /// A folder for probes that are inserted at build time. All that cargo compiles must go there.
    Private { dir: PathBuf, shares_programs: bool },
}

/// Which of two commands that are compared. The second builds apart: it may be another copy of the
/// same package, which cargo would take for the first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    First,
    Second,
}

/// What the command will need of a build.
#[derive(Clone, Copy, Default)]
pub struct Needs {
    /// Its programs are to go to the usual target directory.
    pub shared_target: bool,
    pub has_second_lane: bool,
    /// It has a `+toolchain`, so the usual compiler says nothing about its build.
    pub names_toolchain: bool,
    /// It puts its programs in a place of the user's.
    pub places_programs: bool,
}

impl Build {
    /// For the probes that are in the source.
    pub fn of_source(project: &Project, needs: Needs) -> Result<Self> {
        let mut build = Self::usual(project);
        if needs.shared_target {
            return Ok(build);
        }
        let dir = cargo::own_folder(&build.usual_target_dir)?.join("build");
        // With a build directory, the user's own setting already shares the dependencies.
        if !build.has_own_build_dir {
            if project.uses_our_runtime() && project.prebuild_runtime(Sight::Shallow).is_ok() {
                build.wrapper = Some(project.wrapper()?);
            }
            let reuse = Reuse::of_published(&project.graph);
            for lane in needs.lanes() {
                reuse.fill(&project.usual_build_dir(), &lane.of(&dir), project.console)?;
            }
        }
        build.place = Place::Common(dir);
        Ok(build)
    }

    /// For the probes that this wrapper inserts. Each run that is going on has a folder of its own.
    pub fn of_plans(project: &Project, wrapper: Wrapper, needs: Needs) -> Result<Self> {
        let mut build = Self::usual(project);
        let knows_build_dir = project.build_directory().is_some();
        if needs.shared_target && !knows_build_dir {
            return Err(problem(
                "`--probe` with `--shared-target` needs cargo 1.91 or newer",
                "leave out `--shared-target`, and start programs from `$CARGO_TARGET_DIR`",
            ));
        }
        let (dir, turn) = take_folder(&wrapper.own_folder, &wrapper.selection())?;
        let mut reuse = Reuse::of_published(&project.graph);
        if !needs.has_second_lane {
            // This is the user's own tree, so packages at a path are taken over too. A member's
            // build script still runs again, since it may write anywhere in the target directory.
            let members = project.members().iter();
            let with_script = members.filter(|it| it.targets.iter().any(|it| it.is_custom_build()));
            reuse.never = with_script.map(|it| it.name.to_string()).collect();
        }
        reuse.wrapped = wrapper.packages();
        for lane in needs.lanes() {
            reuse.fill(&project.usual_build_dir(), &lane.of(&dir), project.console)?;
        }
        build.place = Place::Private {
            dir,
            shares_programs: needs.shared_target,
        };
        build.wrapper = Some(wrapper);
        build._turn = Some(turn);
        Ok(build)
    }

    /// For a command that says itself where to build.
    pub fn in_place(project: &Project, wrapper: Wrapper) -> Self {
        Self {
            wrapper: Some(wrapper),
            ..Self::usual(project)
        }
    }

    fn usual(project: &Project) -> Self {
        let usual_target_dir = project.target_dir.clone();
        Self {
            has_own_build_dir: project.usual_build_dir() != usual_target_dir
                || std::env::var_os(BUILD_DIR).is_some(),
            usual_target_dir,
            place: Place::Usual,
            wrapper: None,
            _turn: None,
        }
    }

    /// What this command needs in its environment to build here.
    pub fn env(&self, command: &[String], lane: Lane) -> Env {
        let mut env = self.wrapper.as_ref().map(Wrapper::env).unwrap_or_default();
        match &self.place {
            Place::Usual => {}
            Place::Common(dir) => env.push((TARGET_DIR.into(), lane.of(dir).into())),
            Place::Private {
                dir,
                shares_programs,
            } => {
                if !shares_programs {
                    env.push((TARGET_DIR.into(), lane.of(dir).into()));
                }
                // It is set only where needed. A cargo that a build script starts would inherit
                // it, and wait for ever for the lock of the cargo above it.
                if *shares_programs || self.has_own_build_dir || names_target_dir(command) {
                    env.push((BUILD_DIR.into(), lane.of(dir).into()));
                }
            }
        }
        env
    }

    /// Whether the programs in the usual target directory stay without probes.
    pub fn spares_usual_programs(&self) -> bool {
        match self.place {
            Place::Usual => false,
            Place::Common(_) => true,
            Place::Private {
                shares_programs, ..
            } => !shares_programs,
        }
    }

    pub fn wrapper(&self) -> Option<&Wrapper> {
        self.wrapper.as_ref()
    }
}

impl<'a> Project<'a> {
    /// `metadata` is `None` where cargo cannot read the manifests.
    pub fn new(
        workspace: &'a Workspace,
        metadata: Option<&'a Metadata>,
        flags: &ProjectFlags,
        console: &'a Console,
    ) -> Self {
        Self {
            workspace,
            metadata,
            target_dir: match metadata {
                Some(metadata) => metadata.target_directory.clone().into(),
                None => cargo::likely_target_dir(workspace),
            },
            graph: config::lock_graph(workspace),
            offline: flags.offline,
            console,
        }
    }

    /// A wrapper with no plan yet.
    pub fn wrapper(&self) -> Result<Wrapper> {
        let ours = cargo::own_folder(&self.target_dir)?;
        Wrapper::install(&ours, self.workspace, &self.graph)
    }

    /// Makes sure that the cache has the runtime for the usual compiler, and says so if that takes
    /// a build. Gives the sight that this compiler allows.
    pub fn prebuild_runtime(&self, sight: Sight) -> Result<Sight> {
        runtime::refuse_old_toolchain(&Cargo::new(self.workspace, &ProjectFlags::default()))?;
        let cache = Cache::open(Compiler::usual(), self.offline, self.console)?;
        cache.macros()?;
        match cache.runtime(&[], sight) {
            Err(refusal) if sight == Sight::Deep => {
                cache.runtime(&[], Sight::Shallow)?;
                self.console.warn(format_args!(
                    "generic values and types without `Debug` will show only their type's name, as \
                     with `--shallow`: {refusal}"
                ));
                Ok(Sight::Shallow)
            }
            built => built.map(|_| sight),
        }
    }

    /// Fills a folder, in which a copy of this project will be built, with the user's compiled
    /// dependencies. The `wrapped` packages will have to be compiled there.
    pub fn share_dependencies(&self, dir: &Path, wrapped: BTreeSet<String>) -> Result<()> {
        let mut reuse = Reuse::of_published(&self.graph);
        reuse.wrapped = wrapped;
        reuse.fill(&self.usual_build_dir(), dir, self.console)
    }

    fn usual_build_dir(&self) -> PathBuf {
        self.build_directory()
            .unwrap_or_else(|| self.target_dir.clone())
    }

    /// `None` under a cargo from before build directories.
    fn build_directory(&self) -> Option<PathBuf> {
        Some(self.metadata?.build_directory.clone()?.into())
    }

    fn members(&self) -> &[Package] {
        self.metadata.map_or(&[], |metadata| &metadata.packages)
    }

    /// Whether a manifest names the very runtime that this program carries.
    fn uses_our_runtime(&self) -> bool {
        let Ok(ours) = Runtime::locate(self.workspace) else {
            return false;
        };
        let mut paths = self.members().iter().flat_map(runtime::paths_in);
        paths.any(|path| path == ours.package())
    }
}

impl Needs {
    pub fn of(command: &[String], shared_target: bool) -> Self {
        Self {
            shared_target,
            has_second_lane: false,
            names_toolchain: command.get(1).is_some_and(|word| word.starts_with('+')),
            places_programs: names_target_dir(command)
                || command.iter().any(|word| word.contains("cargo install"))
                || command.starts_with(&["cargo".into(), "install".into()]),
        }
    }

    fn lanes(self) -> impl Iterator<Item = Lane> {
        let second = self.has_second_lane.then_some(Lane::Second);
        [Lane::First].into_iter().chain(second)
    }
}

impl Lane {
    fn of(self, dir: &Path) -> PathBuf {
        let mut path = dir.as_os_str().to_owned();
        if self == Self::Second {
            path.push("-second-arm");
        }
        path.into()
    }
}

/// Whether the user has told the command where to put its programs.
fn names_target_dir(command: &[String]) -> bool {
    // What follows `--` is for the program that cargo starts.
    let mut words = command.iter().take_while(|word| *word != "--");
    words.any(|word| word.contains("target-dir") || word.contains(&format!("{TARGET_DIR}=")))
}

/// Warns unless the file `mark` shows that this has been said before.
fn warn_once(mark: &Path, warning: &str, console: &Console) {
    let _ = files::create_folder(&mark.with_file_name(""));
    if files::create_new_file(mark).unwrap_or(true) {
        console.warn(warning);
    }
}

/// A folder that no other run is using. One that last served the same selection is best, since it
/// has least to rebuild.
fn take_folder(ours: &Path, selection: &str) -> Result<(PathBuf, FileLock)> {
    let all = || (1..).map(|number| ours.join(format!("probed-{number}")));
    let served_it = |dir: &PathBuf| {
        files::read_text(&dir.join(LAST_SELECTION)).is_ok_and(|last| last == selection)
    };
    let best = all().take_while(|dir| dir.exists()).filter(served_it);
    for dir in best.chain(all()) {
        if let Some(turn) = FileLock::try_take(&dir.with_extension("lock"))? {
            files::write_private(&dir.join(LAST_SELECTION), selection.as_bytes())?;
            return Ok((dir, turn));
        }
    }
    unreachable!("the folders have no end")
}
