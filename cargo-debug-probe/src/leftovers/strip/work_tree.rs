//! `strip` in the work tree. Every workspace is planned before any is edited, so that bad input
//! changes nothing.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{LeftLogs, StripOptions, Stripped, Unused};
use crate::archive::{self, Archive};
use crate::edits::journal::Journal;
use crate::edits::{self, Editor};
use crate::exit::problem;
use crate::host::console::Console;
use crate::host::files;
use crate::host::git::Repo;
use crate::host::workspace::Workspace;
use crate::leftovers::plan::StripPlan;
use crate::leftovers::survey::Survey;
use crate::leftovers::survey::debug_log::may_hold_notes;
use crate::leftovers::{scan, unused};
use crate::runs::recorder::is_recording;
use crate::source::edit::Change;
use crate::source::manifest::VENDORED;

/// Strips `top` and the workspaces below it. Paths in the outcome are relative to `top`.
pub fn strip(top: &Workspace, options: &StripOptions, console: &Console) -> Result<Stripped> {
    let repo = if options.all_jsonl {
        Some(Repo::require(&top.root, "`--all-jsonl`")?)
    } else {
        // `add` does without git, so `strip` must too.
        Repo::find(&top.root).unwrap_or_default()
    };
    let mut outcome = Stripped {
        dry_run: options.dry_run,
        ..Stripped::default()
    };
    let mut jobs: Vec<Job> = Vec::new();
    for workspace in scan::workspaces(top)? {
        // A clean workspace below ours is not even locked.
        if workspace.root != top.root {
            let survey = scan::work_tree(&workspace, options.all_jsonl)?;
            if survey.is_clean() && survey.other_jsonl.is_empty() {
                continue;
            }
        }
        let mut job = Job::plan(workspace, top, options, console)?;
        for earlier in &jobs {
            job.survey.forget_logs_in(&earlier.survey);
        }
        outcome.left_logs.extend(job.left_logs.take());
        outcome.add(top, &job.survey, &job.plan, &job.changes);
        job.name_unused(top, &mut outcome)?;
        jobs.push(job);
    }
    if options.dry_run {
        return Ok(outcome);
    }
    if let Some(repo) = repo {
        let staged = scan::staged(&repo, options.all_jsonl)?;
        if !options.keep_logs {
            unstage_logs(&staged, top, &jobs)?;
        }
        // Staging the stripped files again is left to the user.
        outcome.index_has_probes = staged.survey.has_code() || !staged.survey.folders.is_empty();
    }
    for job in &jobs {
        if let Some(editor) = &job.editor
            && let Some(hunt) = job.carry_out(editor, options)?
        {
            outcome.archives.push(top.relative(&hunt));
        }
    }
    Ok(outcome)
}

/// What is to be done in one workspace.
struct Job {
    workspace: Workspace,
    /// `None` in a dry run.
    editor: Option<Editor>,
    survey: Survey,
    plan: StripPlan,
    changes: Vec<Change>,
    /// Whether the runs, trials and claims stay in the state folder.
    keeps_state: bool,
    left_logs: Option<LeftLogs>,
}

impl Job {
    fn plan(
        workspace: Workspace,
        top: &Workspace,
        options: &StripOptions,
        console: &Console,
    ) -> Result<Self> {
        let editor = if options.dry_run {
            None
        } else {
            Some(Editor::open(&workspace, console)?)
        };
        let mut survey = scan::work_tree(&workspace, options.all_jsonl)?;
        let is_recording = is_recording(&workspace);
        let left_logs = if options.keep_logs {
            None
        } else {
            logs_that_must_stay(&workspace, &survey, is_recording, top)
        };
        if options.keep_logs || left_logs.is_some() {
            survey.logs.clear();
        }
        let keeps_state = options.keep_logs || is_recording;
        if keeps_state {
            survey
                .folders
                .retain(|folder| *folder != workspace.state_dir());
        }
        let plan = StripPlan::new(&survey, options.force, top)?;
        let changes = plan.work_tree_changes(&workspace)?;
        for change in &changes {
            refuse_unstorable_name(top, &change.path)?;
        }
        for change in &changes {
            edits::refuse_read_only(top, &change.path)?;
        }
        for log in &survey.logs {
            edits::refuse_read_only(top, &log.path)?;
        }
        Ok(Self {
            workspace,
            editor,
            survey,
            plan,
            changes,
            keeps_state,
            left_logs,
        })
    }

    fn name_unused(&self, top: &Workspace, outcome: &mut Stripped) -> Result<()> {
        let unused_in = |path: &Path, name: &str| Unused {
            path: top.relative(path),
            name: name.to_owned(),
        };
        for change in &self.plan.by_hand {
            let before = change.before.as_deref().unwrap_or_default();
            let after = change.after.as_deref().unwrap_or_default();
            for name in unused::items(before, after).names {
                outcome.unused_items.push(unused_in(&change.path, &name));
            }
            for name in unused::imports(before, after) {
                outcome.unused_imports.push(unused_in(&change.path, name));
            }
        }
        for (manifest, name) in scan::unused_dependencies(&self.workspace, &self.plan.by_hand)? {
            outcome
                .unused_dependencies
                .push(unused_in(&manifest, &name));
        }
        Ok(())
    }

    /// Returns the hunt that it archived, if there was anything to keep.
    fn carry_out(&self, editor: &Editor, options: &StripOptions) -> Result<Option<PathBuf>> {
        let workspace = &self.workspace;
        // Hand-written probes are saved before they are removed. Logs go first too, because some
        // can only be found through the probes that name them.
        let archive = self.put_evidence_away(options)?;
        editor.apply(&self.changes)?;
        if self.plan.unwires || self.plan.left.is_empty() {
            files::delete(&workspace.root.join(VENDORED))?;
            Journal::delete(workspace)?;
        }
        archive.map(Archive::finish).transpose()
    }

    /// Moves logs, runs and a patch of the hand-written probes to an archive. `--purge` deletes
    /// them, and moves only what the user may have written.
    fn put_evidence_away(&self, options: &StripOptions) -> Result<Option<Archive>> {
        let workspace = &self.workspace;
        if options.purge {
            archive::purge(workspace)?;
        }
        let mut evidence = Vec::new();
        for log in &self.survey.logs {
            if options.purge && !(log.proven && may_hold_notes(&log.path)) {
                files::delete(&log.path)?;
            } else {
                evidence.push(log.path.clone());
            }
        }
        if !self.keeps_state {
            for part in archive::evidence(workspace) {
                if options.purge && archive::is_our_evidence(&part) {
                    files::delete(&part)?;
                } else {
                    evidence.push(part);
                }
            }
        }
        let by_hand: &[_] = if options.purge {
            &[]
        } else {
            &self.plan.by_hand
        };
        if evidence.is_empty() && by_hand.is_empty() && !archive::is_unfinished(workspace) {
            return Ok(None);
        }
        let archive = Archive::open(workspace)?;
        if !by_hand.is_empty() {
            archive.keep_probes(&self.plan.undo_by_hand(workspace))?;
        }
        for path in &evidence {
            archive.take(path)?;
        }
        Ok(Some(archive))
    }
}

fn logs_that_must_stay(
    workspace: &Workspace,
    survey: &Survey,
    is_recording: bool,
    top: &Workspace,
) -> Option<LeftLogs> {
    let logs = survey.logs.iter().map(|log| top.relative(&log.path));
    let mut paths: Vec<_> = logs.collect();
    let why = if is_recording {
        paths.push(top.relative(&workspace.state_dir()));
        "a run is still being recorded".to_owned()
    } else {
        let failure = survey.git_failure.as_ref()?.lines().next()?;
        format!("git cannot say whether they are committed ({failure})")
    };
    (!paths.is_empty()).then_some(LeftLogs { paths, why })
}

/// A pending edit stores its path as text, which has to lead back to the same file.
fn refuse_unstorable_name(top: &Workspace, path: &Path) -> Result<()> {
    let name = top.relative(path);
    if top.root.join(&name) == path {
        return Ok(());
    }
    Err(problem(
        format!("`{name}` holds probes, and its name is not UTF-8"),
        "rename it and try again",
    ))
}

/// Takes newly staged logs out of the index.
fn unstage_logs(staged: &scan::Staged, top: &Workspace, jobs: &[Job]) -> Result<()> {
    // A staged file that is gone from the disk has no other copy, so only a proven log may go.
    let in_index = staged
        .survey
        .logs
        .iter()
        .filter(|log| log.proven && log.path.starts_with(&top.root));
    // For a log on disk, the index may hold other contents, or none, as after `git add -N`.
    let on_disk = jobs.iter().flat_map(|job| &job.survey.logs);
    let removals: Vec<_> = in_index
        .chain(on_disk)
        .map(|log| (log.path.as_path(), None))
        .collect();
    staged.index.update(&removals)
}
