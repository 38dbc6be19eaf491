//! `diff`: find where a bad run first departs from a good one.

use std::path::{Component, Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;

use super::Context;
use crate::compare::{self, Circumstances, Ignore};
use crate::exit::{Exit, problem};
use crate::host::files;
use crate::host::workspace::Workspace;
use crate::hunt::claim::{Divergence, Finding};
use crate::hunt::claims;
use crate::logs::Log;
use crate::render::diff::{Report, Verdict};
use crate::runs::run::Run;
use crate::source::remove;
use crate::text::inert;
use crate::text::limit::Limit;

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
    /// Treat a probe or a field as noise, such as `Cache::evict`, `request_id` or
    /// `Db::set.self.hits`
    #[arg(long, value_name = "GLOB")]
    ignore: Vec<String>,
    /// How many suspects, callers and probes to list; 0 lists all, with whole values [default: 3,
    /// or 20 in JSON]
    #[arg(long, value_name = "N")]
    limit: Option<Limit>,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (console, workspace) = (&context.console, context.workspace_or_here()?);
    let names: Vec<_> = [&args.good, &args.bad]
        .into_iter()
        .chain(&args.baseline)
        .collect();
    if names.iter().filter(|name| name.as_os_str() == "-").count() > 1 {
        return Err(problem(
            "stdin can supply only one of the logs",
            "save the others to files, and name those",
        ));
    }
    let logs = names
        .iter()
        .map(|name| Log::named(&workspace, name))
        .collect::<Result<Vec<_>>>()?;
    if args.baseline.contains(&args.bad) {
        return Err(problem(
            format!("{} is both the bad run and a baseline", logs[1].label),
            "a baseline is another good run: with the bad one, every difference would count as noise",
        ));
    }

    let progress = console.progress("Comparing", logs.len() as u64 + 1);
    let read = |log: &Log| log.tree(None).inspect(|_| progress.inc(1));
    let runs = logs
        .par_iter()
        .map(read)
        .collect::<Result<Vec<_>>>()
        .inspect_err(|_| progress.finish_and_clear())?;
    let ignore = Ignore::new(&args.ignore);
    let recorded = [0, 1].map(|side| logs[side].stored.as_ref().map(|stored| &stored.run));
    let comparison = compare::compare(
        &runs[0],
        &runs[1],
        &runs[2..],
        &ignore,
        circumstances(recorded),
    );
    progress.finish_and_clear();

    logs.iter()
        .zip(&runs)
        .for_each(|(log, (_, reading))| log.announce(console, reading));
    ignore.unused().for_each(|pattern| {
        console.warn(format_args!(
            "`--ignore {}` matched nothing",
            inert(pattern)
        ))
    });
    let limit = args
        .limit
        .unwrap_or(Limit::new(if console.is_json() { 20 } else { 3 }));
    let mut report = Report::new(
        &comparison,
        [0, 1].map(|side| (&*logs[side].label, &runs[side].1, recorded[side])),
        limit,
    );
    report.quote_source(|path| source_of(&workspace, path));
    console.emit(&report);

    let paths: Vec<_> = logs[..2]
        .iter()
        .filter_map(|log| Some(log.files.first()?.path.clone()))
        .collect();
    claims::record(
        console,
        &workspace,
        claim(&report),
        &paths,
        report.inconclusive.clone(),
    );
    console.hint(report.next_step(&args.bad.to_string_lossy()));
    Ok(match report.verdict {
        Verdict::Agreed => Exit::Yes,
        Verdict::Diverged => Exit::No,
        Verdict::Inconclusive => Exit::Inconclusive,
    })
}

fn circumstances(recorded: [Option<&Run>; 2]) -> Circumstances {
    let [Some(good), Some(bad)] = recorded else {
        return Circumstances::default();
    };
    let sources = good
        .setting
        .sources
        .as_ref()
        .zip(bad.setting.sources.as_ref());
    let ends = good.end.as_ref().zip(bad.end.as_ref());
    Circumstances {
        same_code: sources.map(|(good, bad)| good == bad),
        // A restart or a sleep in between would move the monotonic clock, and grows likelier with
        // time.
        same_machine: (good.started - bad.started).num_hours() == 0,
        ended_differently: ends
            .is_some_and(|(good, bad)| good.status.success() != bad.status.success()),
    }
}

/// A file's text without its probes. The path comes from a log, so it must not lead out of the
/// workspace.
fn source_of(workspace: &Workspace, path: &str) -> Option<String> {
    let inside = Path::new(path)
        .components()
        .all(|part| matches!(part, Component::Normal(_)));
    let text = files::read_text(
        &inside
            .then(|| workspace.root.join(path))
            .filter(|_| path.ends_with(".rs"))?,
    )
    .ok()?;
    // Taking out a probe that has a line of its own would move the lines below it.
    Some(remove::stripped(&text))
        .filter(|clean| clean.lines().count() == text.lines().count())
        .or(Some(text))
}

fn claim(report: &Report<'_>) -> Finding {
    let first = report.first_divergence.as_ref().map(|first| Divergence {
        function: first.function.into(),
        at: first.at.map(String::from),
        what: first.subject.clone(),
        good: first.good.clone(),
        bad: first.bad.clone(),
    });
    Finding::Divergence { first }
}
