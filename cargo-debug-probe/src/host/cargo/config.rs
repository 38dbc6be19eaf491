//! What cargo's configuration says about the place of the lockfile.

use std::path::{Path, PathBuf};

use cargo_metadata::semver::Version;
use toml_edit::Document;

use super::{describe, program};
use crate::host::workspace::{Workspace, here};

/// Overrides `resolver.lockfile-path`.
pub const LOCKFILE_VARIABLE: &str = "CARGO_RESOLVER_LOCKFILE_PATH";
/// An older cargo ignores the setting.
const FIRST_WITH_LOCKFILE_PATH: Version = Version::new(1, 97, 0);

/// The lockfile that cargo uses for this workspace.
pub fn lockfile(workspace: &Workspace) -> PathBuf {
    configured_lockfile(workspace)
        .filter(|_| cargo_version().is_none_or(|found| found >= FIRST_WITH_LOCKFILE_PATH))
        .unwrap_or_else(|| usual_lockfile(workspace))
}

/// The lockfiles that any version of cargo may have used.
pub fn possible_lockfiles(workspace: &Workspace) -> Vec<PathBuf> {
    let mut paths = vec![usual_lockfile(workspace)];
    paths.extend(configured_lockfile(workspace));
    paths.dedup();
    paths
}

fn usual_lockfile(workspace: &Workspace) -> PathBuf {
    workspace.root.join("Cargo.lock")
}

/// What `resolver.lockfile-path` names, if it is set.
pub fn configured_lockfile(workspace: &Workspace) -> Option<PathBuf> {
    // Cargo starts from the working directory.
    let start = here()
        .ok()
        .filter(|here| here.starts_with(&workspace.root))
        .unwrap_or_else(|| workspace.root.clone());
    if let Some(path) = std::env::var_os(LOCKFILE_VARIABLE) {
        return Some(start.join(path));
    }
    let folders = start.ancestors().map(|dir| dir.join(".cargo"));
    folders
        .chain(home::cargo_home().ok())
        .find_map(|folder| lockfile_set_in(&folder))
}

fn lockfile_set_in(folder: &Path) -> Option<PathBuf> {
    let text = ["config", "config.toml"]
        .iter()
        .find_map(|name| std::fs::read_to_string(folder.join(name)).ok())?;
    let config = Document::parse(text).ok()?;
    let path = config.get("resolver")?.get("lockfile-path")?.as_str()?;
    Some(folder.parent()?.join(path))
}

fn cargo_version() -> Option<Version> {
    let description = describe(program("CARGO", "cargo"))?;
    Version::parse(description.split([' ', '-']).nth(1)?).ok()
}
