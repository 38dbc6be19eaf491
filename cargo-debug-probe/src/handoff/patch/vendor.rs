//! The files that give a workspace its own copy of the runtime.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use cargo_metadata::Metadata;
use debug_probe::__cli::sources;
use toml_edit::Value;

use super::manifests;
use crate::host::files::read_text;
use crate::host::workspace::Workspace;
use crate::source::edit::{Splice, splice};
use crate::source::manifest::{self, PACKAGE, VENDORED};

/// The text of each of the runtime's files, and of each manifest that must change to use them.
/// Empty where no package depends on the runtime by a path.
pub fn files(workspace: &Workspace, metadata: &Metadata) -> Result<BTreeMap<PathBuf, String>> {
    let mut texts = BTreeMap::new();
    let runtimes = runtime_folders(metadata);
    if runtimes.is_empty() {
        return Ok(texts);
    }
    let vendored = workspace.root.join(VENDORED);
    for (path, text) in sources() {
        texts.insert(vendored.join(path), text.to_owned());
    }
    for path in manifests(workspace, metadata) {
        let dir = path.with_file_name("");
        let before = read_text(&path)?;
        let is_runtime = |given: &str| runtimes.contains(&resolved(&dir.join(given)));
        let to_copy = relative(&dir, &vendored.join(PACKAGE));
        let mut after = with_runtime_path(&before, &is_runtime, &to_copy)?;
        if path == workspace.manifest() {
            after = manifest::exclude_vendored(&after)?;
        }
        if after != before {
            texts.insert(path, after);
        }
    }
    Ok(texts)
}

/// Where the packages find the runtime.
fn runtime_folders(metadata: &Metadata) -> Vec<PathBuf> {
    metadata
        .packages
        .iter()
        .flat_map(|package| &package.dependencies)
        .filter(|dependency| dependency.name == PACKAGE)
        .filter_map(|dependency| dependency.path.as_ref())
        .map(|path| resolved(path.as_std_path()))
        .collect()
}

fn resolved(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.into())
}

/// The manifest with `to` for each `path` that leads to the runtime, in whichever table it stands.
fn with_runtime_path(text: &str, is_runtime: &dyn Fn(&str) -> bool, to: &str) -> Result<String> {
    let document = toml_edit::Document::parse(text)?;
    let mut splices = Vec::new();
    let mut unvisited = vec![document.as_item()];
    while let Some(item) = unvisited.pop() {
        if let Some(path) = item.get("path")
            && path.as_str().is_some_and(is_runtime)
            && let Some(span) = path.span()
        {
            splices.push(Splice::replace(span, Value::from(to).to_string()));
        }
        if let Some(table) = item.as_table_like() {
            unvisited.extend(table.iter().map(|(_, child)| child));
        }
    }
    Ok(splice(text, splices))
}

/// The way from one folder to another, as a manifest writes it.
fn relative(from: &Path, to: &Path) -> String {
    let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
    let mut parts = vec!["..".into(); from.iter().count() - shared];
    parts.extend(to.iter().skip(shared).map(|part| part.to_string_lossy()));
    parts.join("/")
}
