//! Puts this program between cargo and rustc, and carries word both ways.
//!
//! A [`Wrapper`] is the side of the command that the user typed. [`Orders`] are the side of each
//! process that cargo then starts.
//!
//! Each probed crate has a variable that names its plan, and every crate that the wrapper compiles
//! is made to depend on its own variable. So cargo compiles a crate again when its plan changes,
//! and no build without us can take a probed crate for up to date.
//!
//! The program and the plans lie outside the target directory, which the command may delete.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use debug_probe::__cli::env::LOG;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::Env;
use super::prebuilt::Sight;
use crate::fingerprint::digest::digest;
use crate::host::cargo::config;
use crate::host::console::Console;
use crate::host::files::{self, Stored, platform};
use crate::host::home::{self, name_for};
use crate::host::rustc::Invocation;
use crate::host::workspace::Workspace;
use crate::source::lockfile::Graph;
use crate::source::manifest::{MACROS, PACKAGE};

/// The name under which this program is the wrapper.
const PROGRAM: &str = "debug-probe-rustc";
/// Its folder, within our folders in the home and the target directory.
const FOLDER: &str = "wrapper";
/// The file that a wrapper leaves among the plans once it has been called.
const CALL_MARK: &str = "called";
const NO_FILE: &str = if cfg!(windows) { "NUL" } else { "/dev/null" };

/// How the name of each crate's variable starts.
pub(super) const PLAN_VARIABLES: &str = "DEBUG_PROBE_PLAN_";
/// How the name of each plan starts.
pub(super) const PROBED: &str = "debug-probe-plan-";
/// Lists, as `name@version`, the packages that only the runtime needs.
pub(super) const UNNEEDED: &str = "DEBUG_PROBE_UNNEEDED";
/// The folder of the plans. It differs for each [`Wrapper`], and so identifies a build.
pub const BUILD_ID: &str = "DEBUG_PROBE_BUILD";
/// The workspace's root. Cargo takes a member for the same wherever its workspace lies, but its
/// plan's variable has another name there.
pub const WORKSPACE: &str = "DEBUG_PROBE_WORKSPACE";
/// It is not empty where the runtime is to have [`Sight::Deep`].
pub(super) const DEEP: &str = "DEBUG_PROBE_DEEP";
/// Our folder in the target directory.
const OWN_FOLDER: &str = "DEBUG_PROBE_TARGET";
/// The wrapper that the user had, which now comes after ours.
const USERS_WRAPPER: &str = "DEBUG_PROBE_RUSTC_WRAPPER";

pub struct Wrapper {
    /// Our folder in the target directory. Nothing that is built outside it gets a probe.
    pub(super) own_folder: PathBuf,
    pub sight: Sight,
    workspace_root: PathBuf,
    program: PathBuf,
    users_wrapper: OsString,
    unneeded: String,
    plan_folder: TempDir,
    /// By the name of the crate's variable.
    plans: BTreeMap<String, StoredPlan>,
    probed_packages: BTreeSet<String>,
}

struct StoredPlan {
    name: String,
    /// As in [`Report::sources`].
    sources: String,
}

/// What became of one crate's probes in one compilation.
#[derive(Serialize, Deserialize)]
pub struct Report {
    /// Identifies the text of the probed files. A report on other text is out of date.
    pub sources: String,
    /// The [`BUILD_ID`] of the one build that this holds for, where the outcome need not repeat.
    pub only_for: Option<PathBuf>,
    pub weakened: Vec<WeakProbe>,
    pub dropped: Vec<DroppedPart>,
}

impl Stored for Report {
    const FORMAT: &'static str = "debug-probe-build-report/1";
}

/// A probe that records less than was asked, since it did not compile.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WeakProbe {
    pub function: String,
    /// `path:line`
    pub at: String,
    pub records: Recording,
    /// What it does not record, in words.
    pub lacks: String,
    /// The first error that it caused.
    pub cause: String,
}

/// Something smaller than a probe that did not compile, and so was left out.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct DroppedPart {
    /// `path:line`
    pub at: String,
    pub kind: DroppedKind,
    /// The variable, the expression or the type.
    pub name: String,
    /// The first error that it caused.
    pub cause: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DroppedKind {
    Watch,
    Local,
    Fields,
}

/// What a probe still records, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Recording {
    Nothing,
    Calls,
    Branches,
    Locals,
}

impl Wrapper {
    /// A wrapper with no plan yet. `own_folder` is ours in the target directory.
    pub(super) fn install(own_folder: &Path, workspace: &Workspace, graph: &Graph) -> Result<Self> {
        let users_wrapper = match config::rustc_wrapper(workspace) {
            // This is a run within a run.
            Some(outer) if is_ours(&outer) => std::env::var_os(USERS_WRAPPER),
            theirs => theirs,
        };
        let unneeded = graph.only_for_runtime.iter();
        let unneeded = unneeded.map(|(name, version)| format!("{name}@{version}"));
        Ok(Self {
            own_folder: own_folder.to_owned(),
            sight: Sight::Shallow,
            workspace_root: workspace.root.clone(),
            program: this_program_as_wrapper()?,
            users_wrapper: users_wrapper.unwrap_or_default(),
            unneeded: unneeded.collect::<Vec<_>>().join(","),
            plan_folder: TempDir::with_prefix("debug-probe-plans-")
                .context("cannot create a temporary folder")?,
            plans: BTreeMap::new(),
            probed_packages: BTreeSet::new(),
        })
    }

    /// Where links cannot be made, a mirror has to copy its files.
    pub fn warn_if_links_fail(&self, console: &Console) {
        // A link nearer the top of a private folder would be refused as somebody else's.
        let folder = self.own_folder.join(FOLDER);
        let link = folder.join("link-test");
        let _ = files::create_folder(&folder);
        if platform::link("nowhere".as_ref(), &link).is_err() && !link.is_symlink() {
            super::warn_once(
                &self.own_folder.join("no-links"),
                "symlinks cannot be made here, so each probed package is copied for its build, \
                 which is slower",
                console,
            );
        }
    }

    /// Has the crate with this root file compiled by a plan. `sources` is as in a [`Report`].
    pub fn add_plan(
        &mut self,
        root: &Path,
        package: &str,
        plan: &impl Stored,
        sources: String,
    ) -> Result<()> {
        let text = files::stored_text(plan)?;
        let name = format!("{PROBED}{}", digest(text.as_bytes()));
        files::write(&self.plan_folder.path().join(&name), text.as_bytes())?;
        self.plans
            .insert(plan_variable(root), StoredPlan { name, sources });
        self.probed_packages.insert(package.to_owned());
        Ok(())
    }

    pub fn env(&self) -> Env {
        let deep = if self.sight == Sight::Deep { "1" } else { "" };
        let mut env = vec![
            (DEEP.into(), deep.into()),
            ("RUSTC_WRAPPER".into(), self.program.clone().into()),
            (USERS_WRAPPER.into(), self.users_wrapper.clone()),
            (UNNEEDED.into(), self.unneeded.clone().into()),
            (BUILD_ID.into(), self.plan_folder.path().into()),
            (WORKSPACE.into(), self.workspace_root.clone().into()),
            (OWN_FOLDER.into(), self.own_folder.clone().into()),
        ];
        for (variable, plan) in &self.plans {
            env.push((variable.into(), plan.name.clone().into()));
        }
        // A probe may fire in a build script, whose working directory is its package's source. The
        // default log would land there. A run names its own log after this.
        if !self.plans.is_empty() {
            env.push((LOG.into(), NO_FILE.into()));
        }
        env
    }

    /// The packages that it compiles in another way than cargo asks.
    pub fn packages(&self) -> BTreeSet<String> {
        let probed = self.probed_packages.iter().cloned();
        probed.chain([PACKAGE, MACROS].map(String::from)).collect()
    }

    /// Identifies all of its plans.
    pub(super) fn selection(&self) -> String {
        let names: String = self.plans.values().map(|plan| &*plan.name).collect();
        digest(names.as_bytes())
    }

    /// The probes that were weakened, now or in a build that is still up to date. A probe that is
    /// compiled several times is listed once, at its weakest.
    pub fn weakened(&self) -> Vec<WeakProbe> {
        let reports = self.reports().into_iter();
        let mut probes: Vec<_> = reports.flat_map(|report| report.weakened).collect();
        probes
            .sort_by(|a, b| (&a.at, &a.function, a.records).cmp(&(&b.at, &b.function, b.records)));
        probes.dedup_by(|later, first| later.at == first.at && later.function == first.function);
        probes
    }

    /// The same for the parts that were dropped.
    pub fn dropped(&self) -> Vec<DroppedPart> {
        let reports = self.reports().into_iter();
        let mut parts: Vec<_> = reports.flat_map(|report| report.dropped).collect();
        parts.sort();
        parts.dedup_by(|a, b| (&a.at, a.kind, &a.name) == (&b.at, b.kind, &b.name));
        parts
    }

    /// Whether cargo has had it compile anything, with or without probes.
    pub fn was_called(&self) -> bool {
        self.plan_folder.path().join(CALL_MARK).exists()
    }

    /// Whether there are plans, and cargo has not had a single one of those crates compiled.
    pub fn has_probed_nothing(&self) -> bool {
        !self.plans.is_empty() && self.reports().is_empty()
    }

    fn reports(&self) -> Vec<Report> {
        let mut reports = Vec::new();
        for plan in self.plans.values() {
            for file in files::entries(&report_folder(&self.own_folder, &plan.name)) {
                if let Ok(Some(report)) = files::load::<Report>(&file)
                    && report.sources == plan.sources
                    && (report.only_for.as_ref()).is_none_or(|it| it == self.plan_folder.path())
                {
                    reports.push(report);
                }
            }
        }
        reports
    }
}

/// This program, under the name by which it knows that it is the wrapper.
fn this_program_as_wrapper() -> Result<PathBuf> {
    let this_program = std::env::current_exe().context("cannot find this program's file")?;
    let folder = home::places(&Path::new(FOLDER).join(name_for(&this_program))).next();
    let folder = folder.context("neither `CARGO_HOME` nor `HOME` is a writable folder")?;
    let program = folder.join(format!("{PROGRAM}{}", std::env::consts::EXE_SUFFIX));
    files::create_folder(&folder)?;
    let is_current = || files::modified(&program) == files::modified(&this_program);
    if !is_current() && platform::link(&this_program, &program).is_err() && !is_current() {
        let staged = folder.join(std::process::id().to_string());
        files::copy::keeping_times(&this_program, &staged, &|_| true)?;
        files::rename(&staged, &program)?;
    }
    Ok(program)
}

/// What a process that cargo has started as its wrapper is to do.
pub struct Orders {
    /// Empty where a script has kept the wrapper, and dropped our other variables.
    own_folder: PathBuf,
    /// As [`BUILD_ID`] gives it.
    pub plan_folder: PathBuf,
}

impl Orders {
    /// `None` where this program was started under its own name.
    pub fn of_this_process() -> Option<Self> {
        std::env::args_os().next().filter(|it| is_ours(it))?;
        let path_in = |variable| std::env::var_os(variable).unwrap_or_default().into();
        Some(Self {
            own_folder: path_in(OWN_FOLDER),
            plan_folder: path_in(BUILD_ID),
        })
    }

    /// The call that cargo would have made without us.
    pub fn call(&self) -> Result<Invocation> {
        let users_wrapper = std::env::var_os(USERS_WRAPPER).filter(|it| !it.is_empty());
        Invocation::parse(users_wrapper.into_iter().chain(std::env::args_os().skip(1)))
    }

    pub fn sight(&self) -> Sight {
        match std::env::var_os(DEEP) {
            Some(value) if !value.is_empty() => Sight::Deep,
            _ => Sight::Shallow,
        }
    }

    /// Whether its outputs go to a folder that no plain build uses.
    pub fn owns_outputs_of(&self, call: &Invocation) -> bool {
        self.own_folder.is_absolute() && call.out_dir().starts_with(&self.own_folder)
    }

    /// Leaves the sign that [`Wrapper::was_called`] looks for, unless the run has ended.
    pub fn note_call(&self) {
        let _ = files::create_new_file(&self.plan_folder.join(CALL_MARK));
    }

    /// The plan for the crate with this root file, if it has one.
    pub fn plan<T: Stored>(&self, root: &Path) -> Result<Option<T>> {
        let Ok(name) = std::env::var(plan_variable(root)) else {
            return Ok(None);
        };
        // Built without its probes, the crate would pass for up to date in the next run.
        let plan = files::load(&self.plan_folder.join(name))?;
        let gone = "this build has outlived the `cargo debug-probe` that planned its probes";
        plan.context(gone).map(Some)
    }

    pub fn report(&self, root: &Path, call: &Invocation, report: &Report) -> Result<()> {
        let name = std::env::var(plan_variable(root)).context("this crate has no plan")?;
        let folder = report_folder(&self.own_folder, &name);
        files::store(&folder.join(unit_name(call)), report)
    }

    /// A folder for this compilation alone. It is the same each time, since another path would
    /// empty the compiler's incremental cache.
    pub fn work_folder(&self, call: &Invocation) -> PathBuf {
        self.own_folder
            .join(FOLDER)
            .join("work")
            .join(unit_name(call))
    }

    /// Whether only the runtime needs the package that is being compiled.
    pub(super) fn is_unneeded_package(&self) -> bool {
        let variable = |name| std::env::var(name).unwrap_or_default();
        let package = ["CARGO_PKG_NAME", "CARGO_PKG_VERSION"].map(variable);
        variable(UNNEEDED)
            .split(',')
            .any(|it| it == package.join("@"))
    }
}

/// The variable of the crate with this root file, whose path has no symlink in it.
pub fn plan_variable(root: &Path) -> String {
    format!("{PLAN_VARIABLES}{}", name_for(root).to_uppercase())
}

/// Reports last as long as the builds that they are about.
fn report_folder(own_folder: &Path, plan: &str) -> PathBuf {
    own_folder.join(FOLDER).join("reports").join(plan)
}

fn unit_name(call: &Invocation) -> String {
    name_for(&call.output("", ""))
}

fn is_ours(program: &OsStr) -> bool {
    Path::new(program).file_stem() == Some(PROGRAM.as_ref())
}
