//! `strip --staged`: removes leftovers from git's index, and leaves the work tree as it is.

use anyhow::Result;

use super::{StripOptions, Stripped};
use crate::edits::locked::{refuse_unrestored, wirings};
use crate::host::git::{Repo, Snapshot};
use crate::host::workspace::Workspace;
use crate::leftovers::plan::StripPlan;
use crate::leftovers::scan::{self, Staged};
use crate::leftovers::survey::{Survey, Wired};
use crate::source::edit::Change;
use crate::source::lockfile;
use crate::source::text::with_line_ends_of;

/// Paths in the outcome are relative to the top of the repository.
pub fn strip(repo: &Repo, options: &StripOptions) -> Result<Stripped> {
    let top = Workspace {
        root: repo.root.clone(),
    };
    let Staged {
        index,
        head,
        mut survey,
    } = scan::staged(repo, options.all_jsonl)?;
    if options.keep_logs {
        survey.logs.clear();
    }
    let plan = StripPlan::new(&survey, options.force, &top)?;
    let mut changes = plan.code_changes();
    if plan.unwires {
        for lockfile in &survey.lockfiles {
            changes.push(restore_lockfile(lockfile, &head, &plan)?);
        }
    }
    if !options.dry_run {
        update_index(&index, &survey, &changes)?;
    }
    let mut outcome = Stripped {
        staged: true,
        dry_run: options.dry_run,
        ..Stripped::default()
    };
    outcome.add(&top, &survey, &plan, &changes);
    Ok(outcome)
}

fn restore_lockfile(staged: &Wired, head: &Snapshot, plan: &StripPlan) -> Result<Change> {
    let mut above = staged.path.ancestors().skip(1);
    let root = above.find(|dir| dir.join("Cargo.toml").exists());
    let workspace = Workspace {
        root: root.map_or_else(|| staged.path.with_file_name(""), Into::into),
    };
    let wirings = wirings(&workspace, &plan.manifests);
    let committed = head
        .read(&staged.path, u64::MAX)?
        .and_then(|bytes| String::from_utf8(bytes).ok());
    let restored = lockfile::restore(&staged.text, &wirings, committed.as_deref());
    refuse_unrestored(restored.as_deref(), &workspace.relative(&staged.path))?;
    // The journal has the file as it was on disk, where git may have given it other line ends.
    let model = committed.as_ref().unwrap_or(&staged.text);
    Ok(Change {
        path: staged.path.clone(),
        before: Some(staged.text.clone()),
        after: restored.map(|text| with_line_ends_of(model, &text)),
    })
}

/// Stages the changes, and unstages the logs and the files of our own folders.
fn update_index(index: &Snapshot, survey: &Survey, changes: &[Change]) -> Result<()> {
    let mut updates = Vec::new();
    for Change { path, after, .. } in changes {
        let blob = match after {
            Some(text) => Some(index.store(path, text)?),
            None => None,
        };
        updates.push((path.as_path(), blob));
    }
    for log in &survey.logs {
        updates.push((&log.path, None));
    }
    for path in index.files.keys() {
        if survey.folders.iter().any(|folder| path.starts_with(folder)) {
            updates.push((path, None));
        }
    }
    index.update(&updates)
}
