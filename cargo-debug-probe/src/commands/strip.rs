//! `strip`: remove probes, imports, the dependency and logs.

use anyhow::Result;

use super::Context;
use crate::edits::Editor;
use crate::exit::Exit;
use crate::host::git::Repo;
use crate::host::workspace::Workspace;
use crate::instrument::Chosen;
use crate::leftovers::strip::{StripOptions, index, some, work_tree};
use crate::render::plan::preview;

/// Remove probes, imports, the dependency and logs
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  cargo debug-probe strip             # the diff now shows the fix and nothing else
  cargo debug-probe strip --staged    # commit the fix, and keep probing
  cargo debug-probe strip Db::tick    # take out one probe, and go on with the hunt

Logs, runs and hand-written probes are kept under `target/debug-probe/hunts/`.
Exits 1 if a probe has to stay, because its arguments have an effect.")]
pub struct Args {
    /// Take out only these probes: any selector of `add`, or an event's name [default: everything]
    #[arg(value_name = "SELECTOR", conflicts_with_all = ["staged", "all_jsonl", "purge"])]
    selectors: Vec<String>,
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
    } else if !args.selectors.is_empty() {
        let workspace = context.workspace()?;
        let editor = (!args.dry_run).then(|| Editor::open(&workspace, console));
        let editor = editor.transpose()?;
        let chosen = Chosen::find(&args.selectors, &workspace, &context.project)?;
        let choose: some::Choice<'_> = &|path, probes| chosen.among(path, probes);
        let outcome = some::strip(&workspace, editor.as_ref(), choose, &options)?;
        (workspace, outcome)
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
