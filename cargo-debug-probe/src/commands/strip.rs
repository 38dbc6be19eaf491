//! `strip`: remove probes, imports, the dependency and logs.

use anyhow::Result;

use super::Context;
use crate::exit::Exit;
use crate::host::git::Repo;
use crate::host::workspace::Workspace;
use crate::leftovers::strip::{StripOptions, index, work_tree};
use crate::render::plan::preview;

/// Remove probes, imports, the dependency and logs
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  cargo debug-probe strip             # the diff now shows the fix and nothing else
  cargo debug-probe strip --staged    # commit the fix, and keep probing

Logs, runs and hand-written probes are kept under `target/debug-probe/hunts/`.
Exits 1 if a probe has to stay, because its arguments have an effect.")]
pub struct Args {
    /// Clean the index only, and leave the work tree as it is
    #[arg(long)]
    staged: bool,
    /// Leave logs and runs where they are
    #[arg(long)]
    keep_logs: bool,
    /// Take every new .jsonl file for a log
    #[arg(long, conflicts_with = "keep_logs")]
    all_jsonl: bool,
    /// Delete logs, runs and earlier hunts instead of keeping them
    #[arg(long, conflicts_with_all = ["keep_logs", "staged"])]
    purge: bool,
    /// Also remove probes whose arguments have an effect
    #[arg(long)]
    force: bool,
    /// Cover every package, which is also what happens without this flag
    #[arg(long = "workspace")]
    _workspace: bool,
    /// Print the change as a diff, and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let console = &context.console;
    let options = StripOptions {
        keep_logs: args.keep_logs,
        all_jsonl: args.all_jsonl,
        purge: args.purge,
        force: args.force,
        dry_run: args.dry_run,
    };
    let (top, outcome) = if args.staged {
        let repo = Repo::require(&context.workspace_or_here()?.root, "`strip --staged`")?;
        let outcome = index::strip(&repo, &options)?;
        (Workspace { root: repo.root }, outcome)
    } else {
        let workspace = context.workspace()?;
        let outcome = work_tree::strip(&workspace, &options, console)?;
        (workspace, outcome)
    };
    preview(&top, console, &outcome.unmade);
    if outcome.has_news() || !console.is_quiet() {
        console.emit(&outcome);
    }
    console.hint(outcome.next_step());
    Ok(outcome.exit())
}
