//! `check`: find leftover probes and logs.

use std::path::Path;

use anyhow::Result;

use super::Context;
use crate::exit::Exit;
use crate::host::console::MessageFormat;
use crate::host::git::Repo;
use crate::host::workspace::Workspace;
use crate::leftovers::scan;
use crate::render::check::{Checked, Place};
use crate::text::limit::Limit;

/// Find leftover probes and logs
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  cargo debug-probe check                       # the work tree
  cargo debug-probe check --staged              # what the next commit would hold
  cargo debug-probe check --base origin/main    # what this branch would push

It builds nothing, and exits 1 if it finds anything.")]
pub struct Args {
    /// Look in the index
    #[arg(long)]
    staged: bool,
    /// Look in the commits since HEAD parted from REV
    #[arg(long, value_name = "REV", conflicts_with = "staged")]
    base: Option<String>,
    /// Take every new .jsonl file for a log
    #[arg(long)]
    all_jsonl: bool,
    /// Cover every package, which is also what happens without this flag
    #[arg(long = "workspace")]
    _workspace: bool,
    /// Print at most this many snippets; 0 for all
    #[arg(long, value_name = "N", default_value = "10")]
    limit: Limit,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let workspace = context.workspace_or_here()?;
    let for_github = context.console.format == MessageFormat::Github;
    let (place, repo, surveys) = if args.staged {
        let repo = Repo::require(&workspace.root, "`check --staged`")?;
        let survey = scan::staged(&repo, args.all_jsonl)?.survey;
        (Place::Index, Some(repo), vec![survey])
    } else if let Some(base) = args.base {
        let repo = Repo::require(&workspace.root, "`check --base`")?;
        let survey = scan::since(&repo, &base, args.all_jsonl)?;
        (Place::Commits { base }, Some(repo), vec![survey])
    } else {
        if args.all_jsonl {
            Repo::require(&workspace.root, "`--all-jsonl`")?;
        }
        let repo = if for_github {
            Repo::find(&workspace.root)?
        } else {
            None
        };
        let mut surveys = Vec::new();
        for workspace in scan::workspaces(&workspace)? {
            let mut survey = scan::work_tree(&workspace, args.all_jsonl)?;
            surveys
                .iter()
                .for_each(|earlier| survey.forget_logs_in(earlier));
            surveys.push(survey);
        }
        (Place::WorkTree, repo, surveys)
    };

    // Git and GitHub name files from the top of the repository, cargo from that of the workspace.
    let top = repo.map_or(workspace, |repo| Workspace { root: repo.root });
    let checked = Checked::new(place, args.limit, &surveys, &|path: &Path| {
        top.relative(path)
    });
    if for_github {
        context.console.raw(checked.annotations().as_bytes());
    }
    if !(checked.leftovers.is_empty() && context.console.is_quiet()) {
        context.console.emit(&checked);
    }
    if let Some(step) = checked.next_step() {
        context.console.hint(step);
    }
    Ok(Exit::yes_if(checked.leftovers.is_empty()))
}
