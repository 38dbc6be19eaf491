//! The lock that keeps two commands from editing one workspace. The system releases it when a
//! process dies.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::exit::problem;
use crate::host::workspace::Workspace;

pub struct Lock {
    path: PathBuf,
    file: Option<File>,
}

impl Lock {
    pub fn take(workspace: &Workspace) -> Result<Self> {
        let path = workspace.state_dir().join("lock");
        let file = workspace
            .ensure_state_dir()
            .and_then(|_| Ok(fs_err::File::create(&path)?.into_parts().0));
        let file = file
            .inspect_err(|_| remove_if_unused(&workspace.state_dir()))
            .context("cannot lock the workspace")?;
        match file.try_lock() {
            // A file system with no locks should not stop the work: each file is still compared
            // before it is replaced.
            Ok(()) | Err(TryLockError::Error(_)) if is_at(&file, &path) => Ok(Self {
                path,
                file: Some(file),
            }),
            _ => Err(problem(
                format!(
                    "another `cargo debug-probe` is editing `{}`",
                    workspace.root.display()
                ),
                "wait for it to finish, then try again",
            )),
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.path);
        self.file = None;
        remove_if_unused(&self.path.with_file_name(""));
    }
}

/// A holder deletes the file as it leaves, so a lock on a file that has lost its name keeps nobody
/// out.
#[cfg(unix)]
fn is_at(file: &File, path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    matches!((file.metadata(), path.metadata()), (Ok(held), Ok(named)) if held.ino() == named.ino())
}

#[cfg(not(unix))]
fn is_at(_: &File, path: &Path) -> bool {
    path.exists()
}

fn remove_if_unused(state: &Path) {
    let Ok(mut entries) = std::fs::read_dir(state) else {
        return;
    };
    if entries.all(|entry| entry.is_ok_and(|entry| entry.file_name() == ".gitignore")) {
        let _ = std::fs::remove_file(state.join(".gitignore"));
        let _ = std::fs::remove_dir(state);
    }
}
