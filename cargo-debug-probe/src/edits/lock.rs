//! The lock that keeps two commands from editing one workspace.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::PENDING;
use crate::exit::problem;
use crate::host::files::{self, lock::FileLock};
use crate::host::state::{IGNORE_FILE, refuse_link};
use crate::host::workspace::Workspace;

/// The lock's name in the state folder.
pub const LOCK: &str = "lock";

/// Where the file system has no locks this keeps nobody out, but each file is still compared before
/// it is replaced.
pub struct Lock {
    state_dir: PathBuf,
    /// `None` only while this is dropped.
    file: Option<FileLock>,
}

impl Lock {
    pub fn take(workspace: &Workspace) -> Result<Self> {
        let state_dir = workspace.state_dir();
        let take = || {
            let dir = workspace.create_state_dir()?;
            refuse_link(&dir.join(PENDING))?;
            refuse_link(&dir.join(LOCK))?;
            FileLock::try_take(&dir.join(LOCK))
        };
        let file = take()
            .inspect_err(|_| remove_if_unused(&state_dir))
            .context("cannot lock the workspace")?;
        if file.is_none() {
            let root = workspace.root.display();
            return Err(problem(
                format!("another `cargo debug-probe` is editing `{root}`"),
                "wait for it to finish, then try again",
            ));
        }
        Ok(Self { state_dir, file })
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // The lock's file has to go before the folder can.
        self.file = None;
        remove_if_unused(&self.state_dir);
    }
}

fn remove_if_unused(state_dir: &Path) {
    let ignore = state_dir.join(IGNORE_FILE);
    if files::entries(state_dir).iter().all(|path| *path == ignore) {
        let _ = files::delete(&ignore);
        let _ = files::delete_empty_folder(state_dir);
    }
}
