//! The journal: the few facts about our edits that the files themselves cannot tell.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::host::files::{self, Stored};
use crate::host::workspace::Workspace;
use crate::source::lockfile::Wiring;

/// The journal's name in the state folder.
pub const JOURNAL: &str = "journal.json";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Journal {
    /// One entry for each time that the dependency was added, oldest first. All are kept, because a
    /// branch or a stash may bring an earlier lockfile back.
    #[serde(default)]
    pub lockfiles: Vec<Wiring>,
}

impl Stored for Journal {
    const FORMAT: &'static str = "debug-probe-journal/1";
}

impl Journal {
    /// Nothing depends on the journal alone, so one that is missing or damaged reads as empty.
    pub fn load(workspace: &Workspace) -> Self {
        files::load(&path(workspace))
            .ok()
            .flatten()
            .unwrap_or_default()
    }

    /// An empty journal leaves no file.
    pub fn save(&self, workspace: &Workspace) -> Result<()> {
        if self.lockfiles.is_empty() {
            return Self::delete(workspace);
        }
        workspace.create_state_dir()?;
        files::store(&path(workspace), self)
    }

    pub fn delete(workspace: &Workspace) -> Result<()> {
        files::delete(&path(workspace))
    }
}

fn path(workspace: &Workspace) -> PathBuf {
    workspace.state_dir().join(JOURNAL)
}
