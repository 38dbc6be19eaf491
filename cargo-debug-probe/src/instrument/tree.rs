//! A workspace that can take probes: the user's own, or a copy of it.

use std::path::PathBuf;

use anyhow::Result;

use crate::host::cargo::{Cargo, ProjectFlags};
use crate::host::workspace::{Workspace, here};

pub struct BuildTree<'a> {
    pub workspace: &'a Workspace,
    /// The folder that a selector's relative path is tried from, before the workspace root.
    pub cwd: PathBuf,
    pub flags: &'a ProjectFlags,
    /// Reads and builds this tree.
    pub cargo: Cargo<'a>,
}

impl<'a> BuildTree<'a> {
    /// The user's own files, seen from our working directory.
    pub fn work_tree(workspace: &'a Workspace, flags: &'a ProjectFlags) -> Result<Self> {
        Ok(Self {
            workspace,
            cwd: here()?,
            flags,
            cargo: Cargo::new(workspace, flags),
        })
    }

    /// The folders that a selector's relative path is tried from, in order.
    pub fn bases(&self) -> [PathBuf; 2] {
        [self.cwd.clone(), self.workspace.root.clone()]
    }
}
