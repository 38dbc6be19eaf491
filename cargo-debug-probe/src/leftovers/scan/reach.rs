//! Which sources a search of the work tree looks into. `add` puts no probe where `strip` would not
//! find it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::is_rust;
use super::packages::Packages;
use super::tree::FileTree;
use super::walk::Walk;
use crate::host::workspace::Workspace;

/// Each Rust file within reach, by its real path, and whether `allow` names it.
pub fn sources(workspace: &Workspace) -> Result<HashMap<PathBuf, bool>> {
    let files = Walk::whole(workspace)?.files;
    let mut packages = Packages::new(FileTree::Disk(&files));
    let mut sources = HashMap::new();
    for path in files.iter().filter(|path| is_rust(path)) {
        if let Ok(real) = dunce::canonicalize(path) {
            sources.insert(real, packages.allows(path)?);
        }
    }
    Ok(sources)
}

/// Whether a search would take this manifest's `debug-probe` for somebody else's crate.
pub fn has_namesake(manifest: &Path) -> Result<bool> {
    Packages::new(FileTree::Disk(&[])).has_namesake(manifest)
}
