//! `strip`: remove probes, imports, the dependency and logs.

mod index;
mod work_tree;

use anyhow::Result;

use super::Context;
use crate::exit::Exit;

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
    let outcome = if args.staged {
        index::strip(&args, context)?
    } else {
        work_tree::strip(&args, context)?
    };
    if !(outcome.found_nothing() && outcome.other_jsonl.is_empty() && context.console.is_quiet()) {
        context.console.emit(&outcome);
    }
    context.console.hint(outcome.next_step());
    Ok(Exit::yes_if(outcome.left.is_empty()))
}
