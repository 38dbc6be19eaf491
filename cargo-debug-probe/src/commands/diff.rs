//! `diff`: find where a bad run first departs from a good one.

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::PossibleValuesParser;

use super::Context;
use crate::compare::noise::Rules;
use crate::compare::{Comparison, Ignore, LoadedRuns, Pair, Question, unrelated};
use crate::exit::{Exit, problem};
use crate::failure::Scene;
use crate::host::console::Console;
use crate::host::memory;
use crate::host::workspace::Workspace;
use crate::hunt::claim::{Divergence, Finding};
use crate::hunt::claims;
use crate::logs::Log;
use crate::render::diff::{DiffReport, next_step};
use crate::text::limit::Limit;
use crate::text::{count, inert};

/// The tables for larger logs, which are about as large, are kept on the disk.
const BYTES_IN_MEMORY: u64 = 400 << 20;
const DEFAULT_LIMIT: Limit = Limit::new(3);
const DEFAULT_JSON_LIMIT: Limit = Limit::new(20);

/// Find where a bad run first departs from a good one
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  cargo debug-probe run --name good -- cargo run -- works.toml
  cargo debug-probe run --name bad -- cargo run -- fails.toml
  cargo debug-probe diff good bad

Exits 0 if the runs agree, 1 if they diverge, 3 if the logs cannot tell.")]
pub struct Args {
    /// The run that behaved: a run's name, a log's path, or `-` for stdin
    good: PathBuf,
    /// The run that did not
    bad: PathBuf,
    /// Another good run; whatever differs between it and GOOD is noise
    #[arg(long, value_name = "GOOD2")]
    baseline: Vec<PathBuf>,
    /// Treat a probe, a field or a line of output as noise, such as `Cache::evict`, `request_id`
    /// or `Db::set.self.hits`
    #[arg(long, value_name = "GLOB")]
    ignore: Vec<String>,
    /// Turn off a rule that takes a difference for noise
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(Rules::names()))]
    not_noise: Vec<String>,
    /// How many suspects, callers and probes to list; 0 lists all, with whole values [default: 3,
    /// or 20 in JSON]
    #[arg(long, value_name = "N")]
    limit: Option<Limit>,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let console = &context.console;
    let workspace = context.workspace_or_here()?;
    let logs = Logs::find(&args, &workspace)?;
    let ignore = Ignore::new(&args.ignore);
    let limit = args.limit.unwrap_or_else(|| default_limit(console));

    if logs.all().into_iter().map(Log::bytes).sum::<u64>() > BYTES_IN_MEMORY {
        memory::spill_large_tables();
    }

    // One step for each log, and one for the comparison.
    let progress = console.progress("Comparing", logs.all().len() as u64 + 1);
    let loaded = LoadedRuns::read(&logs.all(), &workspace, &|| progress.inc(1))
        .inspect_err(|_| progress.finish_and_clear())?;
    let Pair { good, bad } = loaded.runs();
    let question = Question {
        ignore: &ignore,
        rules: Rules::all_but(&args.not_noise),
        ..loaded.question(limit)
    };
    let comparison = question.answer();
    progress.finish_and_clear();

    for (log, run) in logs.all().into_iter().zip(&loaded.all) {
        log.announce(console, &run.reading);
    }
    if let Some(first) = loaded.unshared.probes.first() {
        let probes = count(loaded.unshared.probes.len(), "probe");
        console.warn(format_args!(
            "left out {probes} that not every run had, such as `{first}`"
        ));
    }
    for pattern in ignore.unused().map(inert) {
        console.warn(format_args!("`--ignore {pattern}` matched nothing"));
    }
    if let Some(tests) = unrelated::tests(Pair::new(&good.tree, &bad.tree)) {
        let Pair { good, bad } = tests.map(inert);
        console.warn(format_args!(
            "the runs are of unrelated tests, such as `{good}` and `{bad}`, so they differ anyway; \
             `why` needs no good run"
        ));
    }
    let scene = Scene::of_log(&logs.bad, &bad.tree, &bad.reading)?;
    console.emit(&DiffReport {
        comparison: &comparison,
        failure: scene.as_ref().map(|scene| &scene.failure),
        limit,
    });
    record_claim(console, &workspace, &comparison, &logs);
    console.hint(next_step(&comparison, &args.bad.to_string_lossy()));
    Ok(comparison.exit())
}

pub(super) fn default_limit(console: &Console) -> Limit {
    match console.is_json() {
        true => DEFAULT_JSON_LIMIT,
        false => DEFAULT_LIMIT,
    }
}

struct Logs {
    good: Log,
    bad: Log,
    baselines: Vec<Log>,
}

impl Logs {
    fn find(args: &Args, workspace: &Workspace) -> Result<Self> {
        let names = [&args.good, &args.bad].into_iter().chain(&args.baseline);
        if names.filter(|name| name.as_os_str() == "-").count() > 1 {
            return Err(problem(
                "stdin can supply only one of the logs",
                "save the others to files, and name those",
            ));
        }
        let find = |name: &PathBuf| Log::named(workspace, name);
        let logs = Self {
            good: find(&args.good)?,
            bad: find(&args.bad)?,
            baselines: args.baseline.iter().map(find).collect::<Result<_>>()?,
        };
        if logs
            .baselines
            .iter()
            .any(|baseline| baseline.is_same_as(&logs.bad))
        {
            return Err(problem(
                format!("{} is both the bad run and a baseline", logs.bad.label),
                "a baseline is another good run: with the bad one, every difference would count \
                 as noise",
            ));
        }
        Ok(logs)
    }

    /// The good log, the bad one, then the baselines.
    fn all(&self) -> Vec<&Log> {
        let mut all = vec![&self.good, &self.bad];
        all.extend(&self.baselines);
        all
    }
}

fn record_claim(
    console: &Console,
    workspace: &Workspace,
    comparison: &Comparison<'_>,
    logs: &Logs,
) {
    let first = comparison.first_divergence().map(Divergence::of);
    let files = [logs.good.files.first(), logs.bad.files.first()].into_iter();
    let paths: Vec<_> = files.flatten().map(|file| file.path.clone()).collect();
    let gap = comparison.obstacle().map(ToString::to_string);
    claims::record(
        console,
        workspace,
        Finding::Divergence { first },
        &paths,
        gap,
    );
}
