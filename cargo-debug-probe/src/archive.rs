//! Where `strip` puts what it takes out of the work tree:
//! `<target>/debug-probe/hunts/<workspace>/<time>/`.
//!
//! A hunt is laid out like the state folder, with stray logs in `logs/` and hand-written probes in
//! `probes.diff`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::edits::journal::JOURNAL;
use crate::edits::{LOCK, PENDING};
use crate::host::cargo::{self, Cargo, ProjectFlags};
use crate::host::files::{self, replace::relocate};
use crate::host::home;
use crate::host::state::{IGNORE_FILE, create_private_dir, refuse_link};
use crate::host::workspace::Workspace;

/// In the target directory.
const HUNTS: &str = "debug-probe/hunts";
const HUNTS_KEPT: usize = 5;
/// A hunt has this name until it is whole, so that a `strip` that was interrupted goes on with the
/// same one.
const UNFINISHED: &str = "unfinished";
/// The parts of the state folder that serve our edits, and say nothing about the bug.
const NOT_EVIDENCE: [&str; 4] = [IGNORE_FILE, LOCK, PENDING, JOURNAL];
/// The other parts that we make.
const EVIDENCE: [&str; 4] = ["runs", "trials", "claims", "probes.patch"];
/// The name of a finished hunt.
const TIME_FORMAT: &str = "%Y%m%d-%H%M%S-%6f";

/// The archived hunts of a workspace, newest first.
pub fn hunts(workspace: &Workspace) -> Result<Vec<PathBuf>> {
    Ok(finished_hunts(&hunts_dir(workspace)))
}

/// A new hunt with nothing in it.
pub fn create(workspace: &Workspace) -> Result<PathBuf> {
    Archive::open(workspace)?.finish()
}

/// Deletes every archived hunt of a workspace.
pub fn purge(workspace: &Workspace) -> Result<()> {
    let hunts = hunts_dir(workspace);
    // The target directory itself may be a link, which cargo follows too.
    for ours in hunts.ancestors().take(3) {
        refuse_link(ours)?;
    }
    files::delete(&hunts)
}

/// Whether this is the folder of all hunts, in a target directory of any name.
pub fn is_archive(dir: &Path) -> bool {
    dir.ends_with(HUNTS)
}

/// Whether the state folder holds anything that outlives a command.
pub fn has_state(workspace: &Workspace) -> bool {
    state_parts(workspace)
        .iter()
        .any(|path| !path.ends_with(IGNORE_FILE) && !path.ends_with(LOCK))
}

/// What is ours in the state folder. One that a link leads to may hold the user's files as well.
fn state_parts(workspace: &Workspace) -> Vec<PathBuf> {
    let dir = workspace.state_dir();
    let mut parts = files::entries(&dir);
    if dir.is_symlink() {
        let ours = || NOT_EVIDENCE.iter().chain(&EVIDENCE);
        parts.retain(|path| ours().any(|name| path.ends_with(name)));
    }
    parts
}

/// Whether an interrupted `strip` has left a hunt to finish.
pub fn is_unfinished(workspace: &Workspace) -> bool {
    hunts_dir(workspace).join(UNFINISHED).exists()
}

/// The runs, trials and claims in the state folder.
pub fn evidence(workspace: &Workspace) -> Vec<PathBuf> {
    let mut all = state_parts(workspace);
    all.retain(|path| !NOT_EVIDENCE.iter().any(|name| path.ends_with(name)));
    all
}

/// Whether we made this part of the state folder.
pub fn is_our_evidence(part: &Path) -> bool {
    EVIDENCE.iter().any(|name| part.ends_with(name))
}

/// A hunt that is being filled.
pub struct Archive {
    workspace: Workspace,
    dir: PathBuf,
}

impl Archive {
    pub fn open(workspace: &Workspace) -> Result<Self> {
        let target_dir = target_dir(workspace);
        let hunts = hunts_in(&target_dir, workspace);
        let dir = hunts.join(UNFINISHED);
        cargo::own_folder(&target_dir)
            .and_then(|_| refuse_link(&target_dir.join(HUNTS)))
            .and_then(|()| create_private_dir(&hunts))
            .and_then(|()| refuse_link(&dir))
            .and_then(|()| files::create_folder(&dir))
            .context("cannot keep a copy of what would be removed (`--purge` keeps none)")?;
        Ok(Self {
            workspace: workspace.clone(),
            dir,
        })
    }

    /// Keeps the patch that puts the hand-written probes back.
    pub fn keep_probes(&self, patch: &str) -> Result<()> {
        let path = self.dir.join("probes.diff");
        if files::read_if_present(&path)?.as_deref() == Some(patch.as_bytes()) {
            return Ok(());
        }
        files::write_private(&files::vacant(&path), patch.as_bytes())
    }

    /// Moves a stray log, or a part of the state folder, into the hunt.
    pub fn take(&self, path: &Path) -> Result<()> {
        let logs = self.dir.join("logs");
        let place = if let Ok(part) = path.strip_prefix(self.workspace.state_dir()) {
            self.dir.join(part)
        } else if let Ok(relative) = path.strip_prefix(&self.workspace.root) {
            logs.join(relative)
        } else {
            logs.join(path.file_name().unwrap_or_default())
        };
        relocate(path, &place)
            .with_context(|| format!("cannot move `{}` away", self.workspace.relative(path)))
    }

    /// Gives the hunt its name, and deletes the oldest ones.
    pub fn finish(self) -> Result<PathBuf> {
        let time = chrono::Utc::now().format(TIME_FORMAT);
        let named = self.dir.with_file_name(time.to_string());
        files::rename(&self.dir, &named)?;
        let mut others = finished_hunts(&self.dir.with_file_name(""));
        others.retain(|hunt| *hunt != named);
        for hunt in others.iter().skip(HUNTS_KEPT - 1) {
            files::delete(hunt)?;
        }
        Ok(named)
    }
}

fn hunts_dir(workspace: &Workspace) -> PathBuf {
    hunts_in(&target_dir(workspace), workspace)
}

/// Several projects may share one target directory, so each has a folder named for its path.
fn hunts_in(target_dir: &Path, workspace: &Workspace) -> PathBuf {
    target_dir.join(HUNTS).join(home::name_for(&workspace.root))
}

fn target_dir(workspace: &Workspace) -> PathBuf {
    let flags = ProjectFlags {
        manifest_path: Some(workspace.manifest()),
        ..ProjectFlags::default()
    };
    Cargo::new(workspace, &flags).target_dir()
}

/// Newest first.
fn finished_hunts(dir: &Path) -> Vec<PathBuf> {
    let mut hunts = files::entries(dir);
    hunts.retain(|path| path.is_dir() && !path.ends_with(UNFINISHED));
    hunts.sort();
    hunts.reverse();
    hunts
}
