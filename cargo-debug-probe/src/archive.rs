//! Where `strip` puts what it takes out of the work tree:
//! `<target>/debug-probe/hunts/<workspace>/<time>/`.
//!
//! A hunt is laid out like the state folder, with stray logs in `logs/` and hand-written probes in
//! `probes.diff`.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::edits::journal::JOURNAL;
use crate::host::cargo::{Cargo, ProjectFlags};
use crate::host::files::{self, delete, is_folder};
use crate::host::workspace::{Workspace, create_private_dir};

/// In the target directory.
const HUNTS: &str = "debug-probe/hunts";
const HUNTS_KEPT: usize = 5;
/// A hunt has this name until it is whole, so that a `strip` that was interrupted goes on with the
/// same one.
const UNFINISHED: &str = "unfinished";
/// The parts of the state folder that belong to the command at work.
const MACHINERY: [&str; 3] = [".gitignore", "lock", "pending"];

/// The archived hunts of a workspace, newest first.
pub fn hunts(workspace: &Workspace) -> Result<Vec<PathBuf>> {
    Ok(finished(&shelf(workspace)))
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
    delete(&shelf(workspace))
}

/// Whether this is the folder of all hunts, in a target directory of any name.
pub fn is_archive(dir: &Path) -> bool {
    dir.ends_with(HUNTS)
}

/// Whether the state folder holds anything that outlives a command.
pub fn has_state(workspace: &Workspace) -> bool {
    entries(&workspace.state_dir())
        .iter()
        .any(|path| !path.ends_with(".gitignore") && !path.ends_with("lock"))
}

/// Whether an interrupted `strip` has left a hunt to finish.
pub fn is_unfinished(workspace: &Workspace) -> bool {
    shelf(workspace).join(UNFINISHED).exists()
}

/// The runs, trials and claims in the state folder.
pub fn evidence(workspace: &Workspace) -> Vec<PathBuf> {
    let mut all = entries(&workspace.state_dir());
    all.retain(|path| {
        !path.ends_with(JOURNAL) && !MACHINERY.iter().any(|name| path.ends_with(name))
    });
    all
}

/// A hunt that is being filled.
pub struct Archive {
    workspace: Workspace,
    dir: PathBuf,
}

impl Archive {
    pub fn open(workspace: &Workspace) -> Result<Self> {
        let shelf = shelf(workspace);
        let dir = shelf.join(UNFINISHED);
        let create = || {
            create_private_dir(&shelf)?;
            anyhow::Ok(fs_err::create_dir_all(&dir)?)
        };
        create().context("cannot keep a copy of what would be removed (`--purge` keeps none)")?;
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
        files::write_private(&vacant(&path), patch.as_bytes())
    }

    /// Moves a stray log, or a part of the state folder, into the hunt.
    pub fn take(&self, path: &Path) -> Result<()> {
        let place = match (
            path.strip_prefix(self.workspace.state_dir()),
            path.strip_prefix(&self.workspace.root),
        ) {
            (Ok(part), _) => self.dir.join(part),
            (_, Ok(relative)) => self.dir.join("logs").join(relative),
            _ => self
                .dir
                .join("logs")
                .join(path.file_name().unwrap_or_default()),
        };
        relocate(path, &place)
            .with_context(|| format!("cannot move `{}` away", self.workspace.relative(path)))
    }

    /// Gives the hunt its name, and forgets the oldest ones.
    pub fn finish(self) -> Result<PathBuf> {
        let named = self
            .dir
            .with_file_name(chrono::Utc::now().format("%Y%m%d-%H%M%S-%6f").to_string());
        fs_err::rename(&self.dir, &named)?;
        let older = finished(&self.dir.with_file_name(""))
            .into_iter()
            .filter(|hunt| *hunt != named);
        older
            .skip(HUNTS_KEPT - 1)
            .try_for_each(|hunt| delete(&hunt))?;
        Ok(named)
    }
}

/// Several projects may share one target directory, so each has a folder named for its place.
fn shelf(workspace: &Workspace) -> PathBuf {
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
        .join(&digest[..12])
}

fn finished(shelf: &Path) -> Vec<PathBuf> {
    let mut hunts = entries(shelf);
    hunts.retain(|path| path.is_dir() && !path.ends_with(UNFINISHED));
    hunts.sort_by(|a, b| b.cmp(a));
    hunts
}

fn entries(dir: &Path) -> Vec<PathBuf> {
    fs_err::read_dir(dir)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .collect()
}

/// This path, or one like it that nothing has yet.
fn vacant(path: &Path) -> PathBuf {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let numbered = (2..).map(|n| path.with_file_name(format!("{n}-{name}")));
    std::iter::once(path.to_path_buf())
        .chain(numbered)
        .find(|path| !path.exists())
        .unwrap_or_default()
}

/// Moves a file or a folder, also to another file system. A file is gone from here only once it is
/// whole there.
fn relocate(from: &Path, to: &Path) -> Result<()> {
    fs_err::create_dir_all(to.with_file_name(""))?;
    if is_folder(from) {
        if to.exists() || fs_err::rename(from, to).is_err() {
            fs_err::create_dir_all(to)?;
            entries(from).iter().try_for_each(|path| {
                relocate(path, &to.join(path.file_name().unwrap_or_default()))
            })?;
            fs_err::remove_dir(from)?;
        }
        return Ok(());
    }
    let to = vacant(to);
    match fs_err::rename(from, &to) {
        Err(error) if error.kind() == ErrorKind::CrossesDevices => {
            let partial = to.with_file_name(".partial");
            fs_err::copy(from, &partial).inspect_err(|_| drop(fs_err::remove_file(&partial)))?;
            fs_err::rename(&partial, &to)?;
            Ok(fs_err::remove_file(from)?)
        }
        renamed => Ok(renamed?),
    }
}
