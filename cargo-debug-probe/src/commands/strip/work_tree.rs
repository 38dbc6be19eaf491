//! `strip` in the work tree: plan every workspace first, so that bad input changes nothing; then
//! edit and archive.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Args;
use crate::archive::{self, Archive};
use crate::commands::Context;
use crate::edits::journal::Journal;
use crate::edits::{self, Editor};
use crate::exit::problem;
use crate::host::files;
use crate::host::git::Repo;
use crate::host::workspace::Workspace;
use crate::leftovers::plan::Plan;
use crate::leftovers::survey::Survey;
use crate::leftovers::{scan, unused};
use crate::render::plan::Patch;
use crate::render::plan::preview;
use crate::render::strip::{Stripped, Unused};
use crate::source::edit::Change;
use crate::source::manifest::VENDORED;

/// What is to be done in one workspace.
struct Job {
    workspace: Workspace,
    /// `None` in a dry run.
    editor: Option<Editor>,
    survey: Survey,
    plan: Plan,
    edits: Vec<Change>,
}

pub fn strip(args: &Args, context: &Context) -> Result<Stripped> {
    let top = context.workspace()?;
    let repo = if args.all_jsonl {
        Some(Repo::require(&top.root, "`--all-jsonl`")?)
    } else {
        Repo::find(&top.root)?
    };
    let mut outcome = Stripped {
        dry_run: args.dry_run,
        ..Stripped::default()
    };
    let mut jobs: Vec<Job> = Vec::new();
    for workspace in scan::workspaces(&top)? {
        // A clean workspace below ours is not even locked.
        if workspace.root != top.root {
            let survey = scan::work_tree(&workspace, args.all_jsonl)?;
            if survey.is_clean() && survey.other_jsonl.is_empty() {
                continue;
            }
        }
        let mut job = Job::plan(workspace, &top, args, context)?;
        jobs.iter()
            .for_each(|earlier| job.survey.forget_logs_in(&earlier.survey));
        outcome.add(&job.survey, &job.plan, &job.edits, &|path| {
            top.relative(path)
        });
        job.name_unused(&top, &mut outcome)?;
        jobs.push(job);
    }
    if let Some(repo) = repo.filter(|_| !args.dry_run) {
        outcome.index_has_probes = unstage_logs(&repo, &top, &jobs, args)?;
    }
    for job in &jobs {
        match &job.editor {
            Some(editor) => outcome
                .archives
                .extend(job.carry_out(editor, args)?.map(|hunt| top.relative(&hunt))),
            None => preview(&top, &context.console, &job.edits),
        }
    }
    Ok(outcome)
}

impl Job {
    fn plan(workspace: Workspace, top: &Workspace, args: &Args, context: &Context) -> Result<Self> {
        let editor = (!args.dry_run)
            .then(|| Editor::open(&workspace, &context.console))
            .transpose()?;
        let mut survey = scan::work_tree(&workspace, args.all_jsonl)?;
        if args.keep_logs {
            survey.logs.clear();
            survey
                .folders
                .retain(|folder| *folder != workspace.state_dir());
        }
        let plan = Plan::new(&survey, args.force, &|path| top.relative(path))?;
        let edits = scan::edits(&workspace, &plan)?;
        if let Some(change) = edits
            .iter()
            .find(|change| top.root.join(top.relative(&change.path)) != change.path)
        {
            let message = format!(
                "`{}` holds probes, and its name is not UTF-8",
                top.relative(&change.path)
            );
            return Err(problem(message, "rename it and try again"));
        }
        for path in edits
            .iter()
            .map(|change| &change.path)
            .chain(survey.logs.iter().map(|log| &log.path))
        {
            edits::refuse_read_only(top, path)?;
        }
        Ok(Self {
            workspace,
            editor,
            survey,
            plan,
            edits,
        })
    }

    fn name_unused(&self, top: &Workspace, outcome: &mut Stripped) -> Result<()> {
        let unused = |path: &Path, name: &str| Unused {
            path: top.relative(path),
            name: name.to_owned(),
        };
        for Change {
            path,
            before,
            after,
        } in &self.plan.by_hand
        {
            let (before, after) = (
                before.as_deref().unwrap_or_default(),
                after.as_deref().unwrap_or_default(),
            );
            outcome.unused_items.extend(
                unused::items(before, after)
                    .0
                    .iter()
                    .map(|name| unused(path, name)),
            );
            outcome.unused_imports.extend(
                unused::imports(before, after)
                    .into_iter()
                    .map(|name| unused(path, name)),
            );
        }
        let dependencies = scan::unused_dependencies(&self.workspace, &self.plan.by_hand)?;
        outcome
            .unused_dependencies
            .extend(dependencies.iter().map(|(path, name)| unused(path, name)));
        Ok(())
    }

    /// Returns the hunt that it archived, if there was anything to keep.
    fn carry_out(&self, editor: &Editor, args: &Args) -> Result<Option<PathBuf>> {
        let workspace = &self.workspace;
        let mut evidence: Vec<_> = self
            .survey
            .logs
            .iter()
            .map(|log| log.path.clone())
            .collect();
        evidence.extend(
            archive::evidence(workspace)
                .into_iter()
                .filter(|_| !args.keep_logs),
        );
        let keeps = !args.purge
            && (!evidence.is_empty()
                || !self.plan.by_hand.is_empty()
                || archive::is_unfinished(workspace));
        let archive = keeps.then(|| Archive::open(workspace)).transpose()?;

        // The way back is on the disk before the probes leave it, and the logs that they name go
        // while they are known.
        if let Some(archive) = archive.as_ref().filter(|_| !self.plan.by_hand.is_empty()) {
            let back = |change: &Change| {
                Patch::of(workspace.relative(&change.path), &change.clone().reversed()).diff
            };
            archive.keep_probes(&self.plan.by_hand.iter().map(back).collect::<String>())?;
        }
        for path in &evidence {
            archive
                .as_ref()
                .map_or_else(|| files::delete(path), |archive| archive.take(path))?;
        }
        editor.apply(&self.edits)?;
        if self.plan.unwires || self.plan.left.is_empty() {
            files::delete(&workspace.root.join(VENDORED))?;
            Journal::delete(workspace)?;
        }
        if args.purge {
            archive::purge(workspace)?;
        }
        archive.map(Archive::finish).transpose()
    }
}

/// Takes newly staged logs out of the index. Returns whether it still holds probes, which are the
/// user's to restage.
fn unstage_logs(repo: &Repo, top: &Workspace, jobs: &[Job], args: &Args) -> Result<bool> {
    let scan::Staged { index, survey, .. } = scan::staged(repo, args.all_jsonl)?;
    // A staged file that is gone from the disk has no other copy, so only a proven log may be
    // dropped.
    let logs = survey
        .logs
        .iter()
        .filter(|log| log.proven && log.path.starts_with(&top.root));
    // The index may hold other contents for a log, or none, as after `git add -N`.
    let logs = logs
        .chain(jobs.iter().flat_map(|job| &job.survey.logs))
        .filter(|_| !args.keep_logs);
    let updates: Vec<_> = logs.map(|log| (log.path.as_path(), None)).collect();
    index.update(&updates)?;
    Ok(survey.has_code() || !survey.folders.is_empty())
}
