//! Reads a workspace's `Cargo.lock`, and plans the changes that take the runtime out of it.

use std::path::Path;

use anyhow::{Context, Result};

use super::journal::Journal;
use crate::exit::problem;
use crate::host::cargo::config;
use crate::host::files;
use crate::host::git::Repo;
use crate::host::workspace::Workspace;
use crate::source::edit::Change;
use crate::source::lockfile::{self, Wiring};
use crate::source::manifest;

/// What becomes of the lockfile when these changes take the dependency out of every manifest.
pub fn restore_lockfiles(workspace: &Workspace, manifests: &[Change]) -> Result<Vec<Change>> {
    let wirings = wirings(workspace, manifests);
    let mut changes = Vec::new();
    for path in config::possible_lockfiles(workspace) {
        let Some(text) = read_lockfile(&path)? else {
            continue;
        };
        if wirings.is_empty() && lockfile::find(&text).is_none() {
            continue;
        }
        let committed = committed_lockfile(workspace, &path);
        let after = lockfile::restore(&text, &wirings, committed.as_deref());
        refuse_unrestored(after.as_deref(), &workspace.relative(&path))?;
        let before = Some(text);
        if after != before {
            changes.push(Change {
                path,
                before,
                after,
            });
        }
    }
    Ok(changes)
}

/// The runtime cannot be cut out of a lockfile that does not parse.
pub fn refuse_unrestored(restored: Option<&str>, name: &str) -> Result<()> {
    if restored.and_then(lockfile::find).is_none() {
        return Ok(());
    }
    Err(problem(
        format!("`{name}` holds leftovers and does not parse"),
        "resolve its merge conflict, or take the file from git again; then try again",
    ))
}

/// What is known of the lockfile before the dependency came: from the journal, or else from the
/// manifests' notes.
pub fn wirings(workspace: &Workspace, manifests: &[Change]) -> Vec<Wiring> {
    let mut wirings = Journal::load(workspace).lockfiles;
    let notes_no_lockfile = |change: &Change| {
        let text = change.before.as_deref().unwrap_or_default();
        change.path.starts_with(&workspace.root) && manifest::notes_no_lockfile(text)
    };
    if wirings.is_empty() && manifests.iter().any(notes_no_lockfile) {
        wirings.push(Wiring::default());
    }
    wirings
}

/// Cargo rewrites the lockfile in place. This puts back one that it left torn, while it was locking
/// the runtime for us.
pub(super) fn mend_lockfile(workspace: &Workspace) -> Result<Option<Change>> {
    let last = Journal::load(workspace).lockfiles.pop();
    // With no `after`, the command that ran cargo never saw it finish.
    let Some(Wiring {
        before: Some(whole),
        after: None,
    }) = last
    else {
        return Ok(None);
    };
    let path = config::lockfile(workspace);
    let torn = read_lockfile(&path)?.filter(|text| lockfile::is_torn(text));
    Ok(torn.and_then(|torn| Change::rewrite(path, &torn, whole)))
}

pub fn read_lockfile(path: &Path) -> Result<Option<String>> {
    let bytes = files::read_if_present(path)?;
    bytes
        .map(String::from_utf8)
        .transpose()
        .context("`Cargo.lock` is not UTF-8")
}

/// The lockfile of the last commit, as a checkout would write it.
fn committed_lockfile(workspace: &Workspace, path: &Path) -> Option<String> {
    let repo = Repo::find(&workspace.root).ok()??;
    // For a link, git has only the name of its target.
    let object = format!("HEAD:{}", repo.name_of(&dunce::canonicalize(path).ok()?));
    let bytes = repo.run(["cat-file", "--filters", &object]).ok()?;
    String::from_utf8(bytes).ok()
}
