//! `stats`: counts, rates, timings, field values and suspicious patterns.

use anyhow::Result;

use super::Context;
use crate::exit::Exit;
use crate::logs::{Log, LogArgs};
use crate::render::stats::Summary;
use crate::stats::highlights::Listing;
use crate::stats::{Stats, Tally};
use crate::text::limit::Limit;

/// Count calls, errors, timings and field values, and flag suspicious patterns
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  cargo debug-probe stats
  cargo debug-probe stats server.jsonl client.jsonl --all

The patterns are ghost data, a single-slot race, a producer and consumer mismatch, and \
fallback masking.
Events take part in them by these names and fields:
  probe!(\"cache.write\", key, value);    probe!(\"cache.read\", key, found = hit.is_some());
  probe!(\"cache.clear\", key);           probe!(\"config.try\", choice = \"env\", ok = false);")]
pub struct Args {
    #[command(flatten)]
    log: LogArgs,
    /// Print at most this many lines of each list; 0 for all
    #[arg(long, value_name = "N", default_value = "20")]
    limit: Limit,
    /// The same as `--limit 0`
    #[arg(long, conflicts_with = "limit")]
    all: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let console = &context.console;
    let log = Log::find(&context.workspace_or_here()?, &args.log)?;
    let (tally, reading) = log.fold(Some(console), Tally::default, Tally::see)?;
    let stats = tally.finish(&reading);
    let limit = if args.all { Limit::ALL } else { args.limit };
    let listing = Listing::of(&stats, limit);
    console.emit(&Summary::new(&stats, &listing, &reading));
    console.hint(next_step(&stats, &args.log.words()));
    Ok(Exit::Yes)
}

fn next_step(stats: &Stats, log: &str) -> String {
    if stats.records == 0 {
        format!("no probe fired; `cargo debug-probe verify{log}` says why")
    } else if stats.patterns.is_empty() {
        format!("`cargo debug-probe show{log} --errors` shows the calls that failed")
    } else {
        format!(
            "`cargo debug-probe show{log} --format flow` draws the run, and follows one key if you \
             add `--where key=KEY`"
        )
    }
}
