//! Where `strip` puts what it takes out of the work tree:
//! `<target>/debug-probe/hunts/<workspace>/<time>/`.
//!
//! A hunt is laid out like the state folder, with stray logs in `logs/` and hand-written probes in
//! `probes.diff`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::edits::journal::JOURNAL;
use crate::edits::{LOCK, PENDING};
use crate::host::cargo::{Cargo, ProjectFlags};
use crate::host::files::{self, replace::relocate};
use crate::host::workspace::{Workspace, create_private_dir};

/// In the target directory.
const HUNTS: &str = "debug-probe/hunts";
const HUNTS_KEPT: usize = 5;
/// A hunt has this name until it is whole, so that a `strip` that was interrupted goes on with the
/// same one.
const UNFINISHED: &str = "unfinished";
/// The parts of the state folder that serve our edits, and say nothing about the bug.
const NOT_EVIDENCE: [&str; 4] = [".gitignore", LOCK, PENDING, JOURNAL];
/// How many hex digits of the digest of a workspace's path name its folder of hunts.
const DIGEST_DIGITS: usize = 12;

/// The archived hunts of a workspace, newest first.
pub fn hunts(workspace: &Workspace) -> Result<Vec<PathBuf>> {
    Ok(finished_hunts(&hunts_dir(workspace)))
}

pub fn newest(workspace: &Workspace) -> Result<Option<PathBuf>> {
    Ok(hunts(workspace)?.into_iter().next())
}

/// A new hunt with nothing in it.
pub fn create(workspace: &Workspace) -> Result<PathBuf> {
    Archive::open(workspace)?.finish()
}

/// Deletes every archived hunt of a workspace.
pub fn purge(workspace: &Workspace) -> Result<()> {
    files::delete(&hunts_dir(workspace))
}

/// Whether this is the folder of all hunts, in a target directory of any name.
pub fn is_archive(dir: &Path) -> bool {
    dir.ends_with(HUNTS)
}

/// Whether the state folder holds anything that outlives a command.
pub fn has_state(workspace: &Workspace) -> bool {
    files::entries(&workspace.state_dir())
        .iter()
        .any(|path| !path.ends_with(".gitignore") && !path.ends_with(LOCK))
}

/// Whether an interrupted `strip` has left a hunt to finish.
pub fn is_unfinished(workspace: &Workspace) -> bool {
    hunts_dir(workspace).join(UNFINISHED).exists()
}

/// The runs, trials and claims in the state folder.
pub fn evidence(workspace: &Workspace) -> Vec<PathBuf> {
    let mut all = files::entries(&workspace.state_dir());
    all.retain(|path| !NOT_EVIDENCE.iter().any(|name| path.ends_with(name)));
    all
}

/// A hunt that is being filled.
pub struct Archive {
    workspace: Workspace,
    dir: PathBuf,
}

impl Archive {
    pub fn open(workspace: &Workspace) -> Result<Self> {
        let hunts = hunts_dir(workspace);
        let dir = hunts.join(UNFINISHED);
        create_private_dir(&hunts)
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
        let time = chrono::Utc::now().format("%Y%m%d-%H%M%S-%6f");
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

/// Several projects may share one target directory, so each has a folder named for its path.
fn hunts_dir(workspace: &Workspace) -> PathBuf {
    let flags = ProjectFlags {
        manifest_path: Some(workspace.manifest()),
        ..ProjectFlags::default()
    };
    let digest = sha1_smol::Sha1::from(workspace.root.as_os_str().as_encoded_bytes())
        .digest()
        .to_string();
    Cargo::new(workspace, &flags)
        .target_dir()
        .join(HUNTS)
        .join(&digest[..DIGEST_DIGITS])
}

/// Newest first.
fn finished_hunts(dir: &Path) -> Vec<PathBuf> {
    let mut hunts = files::entries(dir);
    hunts.retain(|path| path.is_dir() && !path.ends_with(UNFINISHED));
    hunts.sort();
    hunts.reverse();
    hunts
}
