//! `diff`: find where a bad run first departs from a good one.

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use rayon::prelude::*;

use super::Context;
use crate::compare::noise::Rules;
use crate::compare::{Comparison, Ignore, LoadedRun, Pair, Question, Unshared, unrelated};
use crate::exit::{Exit, problem};
use crate::failure::Scene;
use crate::host::console::Console;
use crate::host::memory;
use crate::host::workspace::Workspace;
use crate::hunt::claim::{Divergence, Finding};
use crate::hunt::claims;
use crate::logs::Log;
use crate::logs::sources::Sources;
use crate::render::diff::{DiffReport, next_step};
use crate::text::limit::Limit;
use crate::text::{count, inert};
use crate::trace::tree::{Store, Tree};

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
    let limit = match args.limit {
        Some(limit) => limit,
        None if console.is_json() => DEFAULT_JSON_LIMIT,
        None => DEFAULT_LIMIT,
    };

    let stored = logs.all().into_iter().filter_map(|log| log.stored.as_ref());
    let unshared = Unshared::among(&stored.collect::<Vec<_>>());

    if logs.all().into_iter().map(Log::bytes).sum::<u64>() > BYTES_IN_MEMORY {
        memory::spill_large_tables();
    }

    // One step for each log, and one for the comparison.
    let progress = console.progress("Comparing", logs.all().len() as u64 + 1);
    let runs = (logs.all().into_par_iter())
        .map(|log| load(log, &unshared, &workspace).inspect(|_| progress.inc(1)))
        .collect::<Result<Vec<_>>>()
        .inspect_err(|_| progress.finish_and_clear())?;
    let [good, bad, baselines @ ..] = &runs[..] else {
        unreachable!("the good and the bad log are always read");
    };
    let question = Question {
        runs: Pair { good, bad },
        baselines,
        ignore: &ignore,
        rules: Rules::all_but(&args.not_noise),
        limit,
    };
    let mut comparison = question.answer();
    comparison.quote_source();
    progress.finish_and_clear();

    for (log, run) in logs.all().into_iter().zip(&runs) {
        log.announce(console, &run.reading);
    }
    if let Some(first) = unshared.probes.first() {
        let probes = count(unshared.probes.len(), "probe");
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
             `cargo debug-probe why` needs no good run"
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

fn load<'a>(log: &'a Log, unshared: &Unshared, workspace: &Workspace) -> Result<LoadedRun<'a>> {
    // Whether a task has to wait is a matter of timing, in which any two runs differ.
    let (mut store, reading) = log.fold(None, Store::default, |store, record| {
        if record.payload.as_wait().is_none() {
            store.push(record);
        }
    })?;
    if !unshared.is_empty() {
        store.leave_out(&|record| unshared.wrote(record));
    }
    Ok(LoadedRun {
        sources: Sources::of(log, workspace)?,
        label: &log.label,
        tree: Tree::new(store),
        reading,
        recorded: log.stored.as_ref().map(|stored| &stored.run),
        printed: match &log.stored {
            Some(stored) => stored.printed()?,
            None => None,
        },
    })
}

fn record_claim(
    console: &Console,
    workspace: &Workspace,
    comparison: &Comparison<'_>,
    logs: &Logs,
) {
    let first = comparison.first_divergence().map(|first| Divergence {
        function: first.function.into(),
        at: first.at.map(String::from),
        what: first.subject.clone(),
        good: first.values.good.clone(),
        bad: first.values.bad.clone(),
    });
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
