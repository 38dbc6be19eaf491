//! What cargo's configuration says about the lockfile and the compiler's wrapper.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use cargo_metadata::semver::Version;
use toml_edit::Document;

use super::{describe, program};
use crate::host::workspace::{Workspace, here};
use crate::source::lockfile::Graph;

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

/// The packages of that lockfile. There are none where it is missing.
pub fn lock_graph(workspace: &Workspace) -> Graph {
    Graph::parse(&std::fs::read_to_string(lockfile(workspace)).unwrap_or_default())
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
    if let Some(path) = std::env::var_os(LOCKFILE_VARIABLE) {
        return Some(start(workspace).join(path));
    }
    let setting = Setting::find(workspace, "resolver", "lockfile-path")?;
    Some(setting.base.join(setting.value))
}

/// The program that the user has cargo put before every call of the compiler, such as sccache.
pub fn rustc_wrapper(workspace: &Workspace) -> Option<OsString> {
    let variables = ["RUSTC_WRAPPER", "CARGO_BUILD_RUSTC_WRAPPER"];
    let (base, program) = match variables.into_iter().find_map(std::env::var_os) {
        Some(program) => (start(workspace), program),
        None => {
            let setting = Setting::find(workspace, "build", "rustc-wrapper")?;
            (setting.base, setting.value.into())
        }
    };
    match Path::new(&program).components().count() {
        0 => None,
        // A bare name is looked for on the `PATH`.
        1 => Some(program),
        _ => Some(base.join(program).into()),
    }
}

/// A text in one of cargo's configuration files.
struct Setting {
    value: String,
    /// The folder that a relative path in it starts from.
    base: PathBuf,
}

impl Setting {
    /// The one in the nearest file that has it.
    fn find(workspace: &Workspace, table: &str, key: &str) -> Option<Self> {
        let start = start(workspace);
        let folders = start.ancestors().map(|dir| dir.join(".cargo"));
        folders.chain(home::cargo_home().ok()).find_map(|folder| {
            let text = ["config", "config.toml"]
                .iter()
                .find_map(|name| std::fs::read_to_string(folder.join(name)).ok())?;
            let config = Document::parse(text).ok()?;
            Some(Self {
                value: config.get(table)?.get(key)?.as_str()?.to_owned(),
                base: folder.parent()?.to_owned(),
            })
        })
    }
}

/// Cargo looks for its configuration from the working directory upward.
fn start(workspace: &Workspace) -> PathBuf {
    let here = here().ok().filter(|here| here.starts_with(&workspace.root));
    here.unwrap_or_else(|| workspace.root.clone())
}

fn cargo_version() -> Option<Version> {
    let description = describe(program("CARGO", "cargo"))?;
    Version::parse(description.split([' ', '-']).nth(1)?).ok()
}
