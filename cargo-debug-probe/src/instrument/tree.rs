//! A workspace that can take probes: the user's own, or a copy of it.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::host::cargo::{Cargo, ProjectFlags};
use crate::host::files;
use crate::host::workspace::{Workspace, here};

pub struct BuildTree<'a> {
    pub workspace: &'a Workspace,
    /// The folder that a selector's relative path is tried from, before the workspace root.
    pub cwd: PathBuf,
    /// The top of a copy. What a link or a `#[path]` leads to outside it is the user's own file.
    pub boundary: Option<&'a Path>,
    /// Reads and builds this tree.
    pub cargo: Cargo<'a>,
}

impl<'a> BuildTree<'a> {
    /// The user's own files, seen from our working directory.
    pub fn work_tree(workspace: &'a Workspace, flags: &'a ProjectFlags) -> Result<Self> {
        Ok(Self {
            workspace,
            cwd: here()?,
            boundary: None,
            cargo: Cargo::new(workspace, flags),
        })
    }

    pub fn may_write(&self, path: &Path) -> bool {
        self.boundary
            .is_none_or(|top| files::lies_within(path, top))
    }
}
