//! Which sources a search of the work tree looks into. `add` puts no probe where `strip` would not
//! find it.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;

use super::is_rust;
use super::packages::Packages;
use super::tree::Tree;
use super::walk::Walk;
use crate::host::workspace::Workspace;

/// Each Rust file within reach, by its real path, and whether `allow` names it.
pub fn sources(workspace: &Workspace) -> Result<HashMap<PathBuf, bool>> {
    let files = Walk::whole(workspace)?.files;
    let mut packages = Packages::new(Tree::Disk(&files));
    let real = files
        .iter()
        .filter(|path| is_rust(path))
        .filter_map(|path| Some((dunce::canonicalize(path).ok()?, path)));
    real.map(|(real, path)| Ok((real, packages.allows(path)?)))
        .collect()
}
