//! `check`: find leftover probes and logs.

use anyhow::Result;

use super::Context;
use crate::exit::Exit;
use crate::host::console::MessageFormat;
use crate::leftovers::check::{CheckOptions, Place, check};
use crate::render::check::CheckMessage;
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
    let console = &context.console;
    let for_github = console.format == MessageFormat::Github;
    let place = match args.base {
        Some(base) => Place::Commits { base },
        None if args.staged => Place::Index,
        None => Place::WorkTree,
    };
    let options = CheckOptions {
        place,
        all_jsonl: args.all_jsonl,
        paths_from_repo: for_github,
    };
    let checked = check(&context.workspace_or_here()?, options)?;

    let message = CheckMessage {
        checked: &checked,
        limit: args.limit,
    };
    if for_github {
        console.raw(message.annotations().as_bytes());
    }
    if !checked.is_clean() || !console.is_quiet() {
        console.emit(&message);
    }
    if let Some(step) = message.next_step() {
        console.hint(step);
    }
    Ok(checked.exit())
}
