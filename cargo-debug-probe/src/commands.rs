//! One file a command: read, decide, apply, report.

pub mod add;
pub mod bisect;
pub mod check;
pub mod claim;
pub mod completions;
pub mod diff;
pub mod handoff;
pub mod hook;
pub mod init;
pub mod inspect;
mod pair;
mod probing;
pub mod prove;
pub mod reduce;
pub mod report;
pub mod run;
pub mod rustc;
pub mod show;
pub mod skill;
pub mod stats;
pub mod status;
pub mod strip;
pub mod trials;
pub mod verify;
pub mod why;

use anyhow::Result;

use crate::host::cargo::ProjectFlags;
use crate::host::console::Console;
use crate::host::workspace::Workspace;

/// What every command is given.
pub struct Context {
    pub console: Console,
    pub project: ProjectFlags,
}

impl Context {
    pub fn new(console: Console, project: ProjectFlags) -> Self {
        Self { console, project }
    }

    /// The Cargo workspace that the user is in. Finding it runs no process and needs no valid
    /// manifest.
    pub fn workspace(&self) -> Result<Workspace> {
        Workspace::find(self.project.manifest_path.as_deref())
    }

    /// As [`Self::workspace`], but outside any workspace the working directory stands in for one.
    pub fn workspace_or_here(&self) -> Result<Workspace> {
        Workspace::find_or_here(self.project.manifest_path.as_deref())
    }
}
