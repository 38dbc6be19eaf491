//! `strip --staged`: the same removal, made in git's index alone.

use std::path::Path;

use anyhow::Result;

use super::Args;
use crate::commands::Context;
use crate::edits::locked::wirings;
use crate::host::git::Repo;
use crate::host::workspace::Workspace;
use crate::leftovers::plan::Plan;
use crate::leftovers::scan::{self, Staged};
use crate::leftovers::survey::Wired;
use crate::render::plan::preview;
use crate::render::strip::Stripped;
use crate::source::edit::Change;
use crate::source::lockfile;

pub fn strip(args: &Args, context: &Context) -> Result<Stripped> {
    let repo = Repo::require(&context.workspace_or_here()?.root, "`strip --staged`")?;
    let top = Workspace {
        root: repo.root.clone(),
    };
    let shown = |path: &Path| top.relative(path);
    let mut staged = scan::staged(&repo, args.all_jsonl)?;
    if args.keep_logs {
        staged.survey.logs.clear();
    }
    let Staged { index, survey, .. } = &staged;
    let plan = Plan::new(survey, args.force, &shown)?;
    let mut changes = [&plan.sources[..], &plan.manifests].concat();
    for lockfile in survey.lockfiles.iter().filter(|_| plan.unwires) {
        changes.push(restored(lockfile, &staged, &plan)?);
    }

    if args.dry_run {
        preview(&top, &context.console, &changes);
    } else {
        let mut updates = Vec::new();
        for Change { path, after, .. } in &changes {
            updates.push((
                path.as_path(),
                after
                    .as_ref()
                    .map(|text| index.store(path, text))
                    .transpose()?,
            ));
        }
        let in_our_folder =
            |path: &Path| survey.folders.iter().any(|folder| path.starts_with(folder));
        let dropped = survey
            .logs
            .iter()
            .map(|log| &log.path)
            .chain(index.files.keys().filter(|path| in_our_folder(path)));
        updates.extend(dropped.map(|path| (path.as_path(), None)));
        index.update(&updates)?;
    }
    let mut outcome = Stripped {
        staged: true,
        dry_run: args.dry_run,
        ..Stripped::default()
    };
    outcome.add(survey, &plan, &changes, &shown);
    Ok(outcome)
}

fn restored(lockfile: &Wired, staged: &Staged, plan: &Plan) -> Result<Change> {
    let workspace = Workspace {
        root: lockfile.path.with_file_name(""),
    };
    let wirings = wirings(&workspace, &plan.manifests);
    let committed = staged
        .head
        .read(&lockfile.path, u64::MAX)?
        .and_then(|bytes| String::from_utf8(bytes).ok());
    let after = lockfile::restore(&lockfile.text, &wirings, committed.as_deref());
    Ok(Change {
        path: lockfile.path.clone(),
        before: Some(lockfile.text.clone()),
        after,
    })
}
