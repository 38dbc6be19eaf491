//! A copy of the user's repository without probes, in which a command can run on any version of the
//! code.

mod changes;
pub mod copy;
pub mod entry;
mod items;
mod launch;
mod left_out;
mod loud;
mod manifest;
mod relocate;
pub mod test_side;
pub mod tester;

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use cargo_metadata::Metadata;

pub use self::changes::changed_paths;
use self::entry::Changed;
pub use self::relocate::moved;
use crate::builds::wrapper::Wrapper;
use crate::builds::{Build, Needs, Project};
use crate::fingerprint::digest::digest;
use crate::host::cargo::{self, Cargo, ProjectFlags, config, modules};
use crate::host::console::Console;
use crate::host::files::lock::Turn;
use crate::host::files::{self, platform};
use crate::host::git::Repo;
use crate::host::state::refuse_link;
use crate::host::workspace::Workspace;
use crate::instrument::at_build::Insertion;
use crate::leftovers::strip::copy::strip_copy;
use crate::source::outline::SourceFile;

/// Together these outlast the two seconds in which the coarsest file systems count.
const CLOCK_POLLS: usize = 500;
const CLOCK_POLL_PAUSE: Duration = Duration::from_millis(5);

/// It lies outside the repository, where neither git nor cargo can find the original by looking
/// upward.
pub struct Scratch {
    original: Repo,
    /// The copy of the repository's top folder.
    pub root: PathBuf,
    /// The workspace in the copy.
    pub workspace: Workspace,
    /// The user's flags, for the copy's manifest.
    flags: ProjectFlags,
    /// The original's, where cargo can read its manifests.
    metadata: Option<Metadata>,
    /// Where the original is built, and where cargo would build it by default.
    target_dirs: [PathBuf; 2],
    /// The temporary folder that holds the copy. It is deleted on drop.
    pub home: PathBuf,
    /// Shared with no other copy, since cargo would take one's artifacts for the other's.
    build_dir: PathBuf,
    _turn: Turn,
}

impl Scratch {
    /// Copies the work tree. `also` names ignored paths to copy whatever their size.
    pub fn new(
        repo: &Repo,
        workspace: &Workspace,
        flags: &ProjectFlags,
        also: &[PathBuf],
        console: &Console,
    ) -> Result<Self> {
        let metadata = Cargo::new(workspace, flags).metadata().ok();
        let target_dir = Project::new(workspace, metadata.as_ref(), flags, console).target_dir;
        let ours = cargo::own_folder(&target_dir)?;
        for part in files::entries(&ours) {
            refuse_link(&part)?;
        }
        let turn = Turn::wait(&ours.join("prove.lock"), &|| {
            console.status(
                "Blocking",
                "waiting for another `prove`, `bisect` or `why --good` with this target directory",
            );
        })?;
        let home = fresh_home(&ours)?;
        let root = copy::mirror_surroundings(&repo.root, &home.join("tree"))?;
        let workspace_copy = Workspace {
            root: root.join(workspace.root.strip_prefix(&repo.root)?),
        };
        let scratch = Self {
            original: repo.clone(),
            root,
            flags: ProjectFlags {
                manifest_path: flags
                    .manifest_path
                    .as_ref()
                    .map(|_| workspace_copy.manifest()),
                ..flags.clone()
            },
            metadata,
            workspace: workspace_copy,
            target_dirs: [target_dir, workspace.root.join("target")],
            home,
            build_dir: ours.join("prove"),
            _turn: turn,
        };
        scratch.fill(workspace, also, console)?;
        let project = scratch.project(console);
        project.share_dependencies(&scratch.build_dir, BTreeSet::new())?;
        Ok(scratch)
    }

    fn fill(&self, workspace: &Workspace, also: &[PathBuf], console: &Console) -> Result<()> {
        let left_out = self.left_out(workspace, also, console)?;
        // With a history of its own, a build script that asks git for the commit still works.
        let clone = [
            "clone",
            "--quiet",
            "--shared",
            "--no-checkout",
            "--template=",
        ];
        let mut clone = clone.map(OsStr::new).to_vec();
        clone.extend([self.original.root.as_os_str(), self.root.as_os_str()]);
        if self.original.run(clone).is_ok() {
            let _ = self.copy_index();
        }

        let from = &self.original.root;
        copy::tree(
            from,
            &self.root,
            &|path| left_out.holds(path),
            &|entry, path| relocate::entry(entry, path, from, &self.root),
        )?;
        // Scripts look for what cargo built where it usually is.
        for usual in self.target_dirs.iter().filter_map(|dir| self.copy_of(dir)) {
            files::create_folder(&self.build_dir)?;
            let _ = platform::link(&self.build_dir, &usual);
        }
        if let Some(outside) = self.lockfile_outside()
            && let Some(text) = files::read_if_present(&outside)?
        {
            files::write_private(&self.own_lockfile(), &text)?;
        }
        strip_copy(&self.workspace.root)
    }

    /// Without an index, git would see every file of the copy as deleted and untracked.
    fn copy_index(&self) -> Result<()> {
        let entries = self.original.run(["ls-files", "--stage", "-z"])?;
        self.git(&["update-index", "-z", "--index-info"], &entries)
    }

    /// Runs git in the copy, whatever repository the environment names.
    fn git(&self, args: &[&str], input: &[u8]) -> Result<()> {
        let copy = Repo {
            root: self.root.clone(),
        };
        copy.feed_with(&self.git_variables(), args, input).map(drop)
    }

    fn git_variables(&self) -> [(&'static str, PathBuf); 3] {
        let git = self.root.join(".git");
        [
            ("GIT_WORK_TREE", self.root.clone()),
            ("GIT_INDEX_FILE", git.join("index")),
            ("GIT_DIR", git),
        ]
    }

    /// Makes the copy as it first was, but with the `old` side of each of these changes. Nothing
    /// that an earlier command wrote there is left. A file that stays as it was keeps its time, so
    /// that cargo builds only what has changed.
    pub fn check_out(&self, undone: &[Changed]) -> Result<()> {
        let pristine = self.pristine();
        let previous = self.home.join("previous");
        let aside = if files::exists(&pristine) {
            &previous
        } else {
            &pristine
        };
        files::rename(&self.root, aside)?;
        // This is `CARGO_TARGET_TMPDIR`, where tests keep files.
        files::delete(&self.build_dir.join("tmp"))?;
        self.wait_until_newer_than_last_build()?;
        copy::tree(&pristine, &self.root, &|_| false, &|entry, _| entry)?;
        // Every path is removed before any is written, since a file may take the place of a folder.
        for change in undone {
            copy::remove_within(&self.root, &change.path)?;
        }
        for change in undone {
            if let Some(old) = &change.old {
                copy::write(old, &self.root.join(&change.path))?;
            }
        }
        strip_copy(&self.workspace.root)?;
        files::copy::times_of_equal_files(&previous, &self.root)?;
        files::delete(&previous)?;
        // This fails where the copy has no repository, which few commands need.
        let _ = self.git(&["update-index", "-q", "--refresh"], &[]);
        Ok(())
    }

    /// Has the copy's own repository stand at this commit, for a command that asks git.
    pub fn set_head(&self, commit: &str) {
        let _ = self.git(&["update-ref", "--no-deref", "HEAD", commit], &[]);
        let _ = self.git(&["reset", "--quiet"], &[]);
    }

    /// Where the copy is kept as it first was, from the first [`Self::check_out`] on.
    fn pristine(&self) -> PathBuf {
        self.home.join("pristine")
    }

    /// A wrapper that inserts these probes when the copy is built.
    pub fn install(&self, probes: &Insertion, needs: Needs, console: &Console) -> Result<Wrapper> {
        let project = self.project(console);
        let wrapper = probes.install(&project, needs)?;
        project.share_dependencies(&self.build_dir, wrapper.packages())?;
        Ok(wrapper)
    }

    /// The same as a build, for a [`Self::launch`] that is to be recorded.
    pub fn build(&self, probes: &Insertion, needs: Needs, console: &Console) -> Result<Build> {
        let wrapper = self.install(probes, needs, console)?;
        Ok(Build::in_place(&self.project(console), wrapper))
    }

    /// The copy, with the original's builds to draw on.
    fn project<'a>(&'a self, console: &'a Console) -> Project<'a> {
        let mut project = Project::new(
            &self.workspace,
            self.metadata.as_ref(),
            &self.flags,
            console,
        );
        project.target_dir.clone_from(&self.target_dirs[0]);
        project
    }

    /// The copy's module tree, as it is checked out.
    pub fn modules(&self) -> Result<Vec<SourceFile>> {
        let flags = ProjectFlags {
            manifest_path: Some(self.workspace.manifest()),
            ..self.flags.clone()
        };
        modules::walk(&Cargo::new(&self.workspace, &flags).metadata()?.packages)
    }

    /// Whether this path is among what cargo has built from the original.
    pub fn is_in_target_dir(&self, path: &Path) -> bool {
        self.target_dirs.iter().any(|dir| path.starts_with(dir))
    }

    /// The lockfile that cargo's configuration names, if that is the user's own and not the copy's.
    fn lockfile_outside(&self) -> Option<PathBuf> {
        let path = config::configured_lockfile(&self.workspace)?;
        (!files::lies_within(&path, &self.root)).then_some(path)
    }

    fn own_lockfile(&self) -> PathBuf {
        self.home.join("lock/Cargo.lock")
    }

    /// `None` for a path outside the repository.
    fn copy_of(&self, path: &Path) -> Option<PathBuf> {
        Some(self.root.join(path.strip_prefix(&self.original.root).ok()?))
    }

    /// Cargo rebuilds what is newer than its last build, and some file systems count in whole
    /// seconds.
    fn wait_until_newer_than_last_build(&self) -> Result<()> {
        files::create_folder(&self.build_dir)?;
        let built = time_in(&self.build_dir)?;
        for _ in 0..CLOCK_POLLS {
            if time_in(&self.home)? > built {
                return Ok(());
            }
            std::thread::sleep(CLOCK_POLL_PAUSE);
        }
        // The two clocks disagree, so only an empty cache is safe.
        files::delete(&self.build_dir)?;
        files::create_folder(&self.build_dir)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // It lies outside the copy where cargo would take it for a member.
        let _ = files::delete(&self.workspace.state_dir());
        let _ = files::delete(&self.home);
    }
}

/// An empty temporary folder, always the same one for this build directory. That keeps cargo's
/// cache useful, and clears what a killed `prove` left.
fn fresh_home(build_dir: &Path) -> Result<PathBuf> {
    let temp =
        dunce::canonicalize(std::env::temp_dir()).context("cannot find the temporary folder")?;
    let id = digest(build_dir.as_os_str().as_encoded_bytes());
    let home = temp.join(format!("debug-probe-prove-{id}"));
    files::delete(&home)?;
    platform::create_own_folder(&home)?;
    Ok(home)
}

/// The time that a file gets if it is written to this folder now.
fn time_in(dir: &Path) -> Result<SystemTime> {
    let stamp = dir.join("stamp");
    files::write(&stamp, b"now")?;
    files::modified(&stamp)
        .with_context(|| format!("cannot read the time of `{}`", stamp.display()))
}
