//! Reads a workspace's `Cargo.lock`, and plans the changes that take the runtime out of it.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::journal::Journal;
use crate::host::files;
use crate::host::git::Repo;
use crate::host::workspace::Workspace;
use crate::source::edit::Change;
use crate::source::lockfile::{self, Wiring};
use crate::source::manifest;

/// What becomes of `Cargo.lock` when these changes take the dependency out of every manifest.
pub fn restore_lockfile(workspace: &Workspace, manifests: &[Change]) -> Result<Option<Change>> {
    let Some(text) = read_lockfile(workspace)? else {
        return Ok(None);
    };
    let wirings = wirings(workspace, manifests);
    if wirings.is_empty() && lockfile::find(&text).is_none() {
        return Ok(None);
    }
    let after = lockfile::restore(&text, &wirings, committed_lockfile(workspace).as_deref());
    let before = Some(text);
    Ok((after != before).then(|| Change {
        path: lockfile_path(workspace),
        before,
        after,
    }))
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
    let torn = read_lockfile(workspace)?.filter(|text| lockfile::is_torn(text));
    Ok(torn.and_then(|torn| Change::rewrite(lockfile_path(workspace), &torn, whole)))
}

pub fn lockfile_path(workspace: &Workspace) -> PathBuf {
    workspace.root.join("Cargo.lock")
}

pub fn read_lockfile(workspace: &Workspace) -> Result<Option<String>> {
    let bytes = files::read_if_present(&lockfile_path(workspace))?;
    bytes
        .map(String::from_utf8)
        .transpose()
        .context("`Cargo.lock` is not UTF-8")
}

/// The lockfile of the last commit, as a checkout would write it.
fn committed_lockfile(workspace: &Workspace) -> Option<String> {
    let repo = Repo::find(&workspace.root).ok()??;
    let object = format!("HEAD:{}", repo.name_of(&lockfile_path(workspace)));
    let bytes = repo.run(["cat-file", "--filters", &object]).ok()?;
    String::from_utf8(bytes).ok()
}
