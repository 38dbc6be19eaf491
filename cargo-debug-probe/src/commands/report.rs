//! `report`: write up the hunt for a pull request.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use super::Context;
use crate::exit::{Exit, problem};
use crate::host::files;
use crate::hunt::Hunt;
use crate::hunt::claim::Claim;
use crate::hunt::present::Present;
use crate::leftovers::scan;
use crate::render::plan::preview;
use crate::render::report::{Written, markdown, next_step, trace};
use crate::report::checklist::{Record, clean_runs_needed};
use crate::report::facts::{self, Checker};
use crate::report::{self, Facts, Report, Trace};
use crate::runs::recorder;
use crate::runs::run::Run;
use crate::source::edit::Change;
use crate::trace::condition::Condition;

/// Write up the hunt for a pull request, in Markdown
///
/// It holds only what was recorded: by `verify`, `diff`, `trials` and `prove`, and by you with
/// `claim`. It works after `strip` too. `--run-checks` repeats whatever the reproduction does to
/// the outside world.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  cargo debug-probe report
  cargo debug-probe report --run-checks --check 'make lint test' -o target/report.md")]
pub struct Args {
    /// Write the Markdown to this file instead of stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Run the reproduction and the project's check now, for the closing checklist
    #[arg(long)]
    run_checks: bool,
    /// Run this shell line as the project's check [default with --run-checks: cargo test
    /// --workspace]
    #[arg(long, value_name = "COMMAND")]
    check: Option<String>,
    /// End a run of a check after this long, and count it as a failure
    #[arg(long, default_value = "30m", value_name = "TIME", value_parser = crate::text::time::time_limit)]
    timeout: Duration,
    /// The run that shows the bug [default: the bad side of the last `diff`, else the last that
    /// failed]
    #[arg(long, value_name = "RUN")]
    reproduction: Option<String>,
    /// Draw the flow of this value [default: which function calls which]
    #[arg(long, value_name = "FIELD=VALUE")]
    flow: Option<Condition>,
    /// Print the change to the file, and neither write it nor run a check
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (workspace, console) = (context.workspace()?, &context.console);
    let hunt = Hunt::current(&workspace)?.ok_or_else(|| {
        problem(
            "nothing was recorded in this workspace",
            "begin with `cargo debug-probe run -- COMMAND`, `trials` or `prove`",
        )
    })?;
    console.status(
        "Reading",
        format_args!("the hunt in {}", workspace.relative(&hunt.dir)),
    );
    let runs: Vec<Run> = hunt.runs()?.into_iter().map(|stored| stored.run).collect();
    let claims = hunt.claims().list()?;
    let reproduction = match &args.reproduction {
        Some(name) => Some(runs.iter().rfind(|run| run.name == *name).ok_or_else(|| {
            let names: Vec<_> = runs.iter().rev().take(8).map(|run| &*run.name).collect();
            problem(
                format!("this hunt has no run `{name}`"),
                format!("its newest runs are: {}", names.join(", ")),
            )
        })?),
        None => report::reproduction(&claims, &runs),
    };
    let survey = scan::work_tree(&workspace, false)?;
    if !args.dry_run && (args.run_checks || args.check.is_some()) {
        if !survey.sources.is_empty() {
            let help = "run `cargo debug-probe strip` first: the report is still there afterwards";
            return Err(problem(
                "the closing checks are for the code without probes, and it still has some",
                help,
            ));
        }
        run_checks(&args, &hunt, &claims, reproduction, context)?;
    }

    let claims = hunt.claims().list()?;
    let present = Present::of(&hunt)?;
    let chain = present.judge(&claims);
    let current_runs = runs
        .iter()
        .filter(|run| run.setting.sources.as_ref() == Some(&present.id))
        .collect();
    let record = Record {
        claims: &claims,
        chain: &chain,
        reproduction,
        current_runs,
        leftovers: survey.leftovers(&|path| workspace.relative(path)).len(),
    };
    let facts = Facts {
        reproduction,
        trace: read_trace(&hunt, &claims, reproduction, args.flow.as_ref())?,
        blame: report::newest_divergence(&claims).and_then(|(claim, _)| facts::blame(&hunt, claim)),
        checklist: record.checklist(),
    };
    let report = Report::new(&claims, chain, facts);
    let markdown = facts::without_local_paths(&workspace, &markdown(&report));

    match &args.output {
        Some(path) if args.dry_run => {
            let before = files::read_if_present(path)?
                .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
            preview(
                &workspace,
                console,
                &[Change {
                    path: path.clone(),
                    before,
                    after: Some(markdown.clone()),
                }],
            );
        }
        Some(path) => files::write_private(path, markdown.as_bytes())?,
        None => {}
    }
    console.emit(&Written {
        report: &report,
        markdown: &markdown,
        file: args.output.as_deref(),
        dry_run: args.dry_run,
    });
    console.hint(next_step(&report));
    Ok(Exit::Yes)
}

fn run_checks(
    args: &Args,
    hunt: &Hunt,
    claims: &[Claim],
    reproduction: Option<&Run>,
    context: &Context,
) -> Result<()> {
    let redactor = &recorder::redactor(&hunt.workspace)?;
    let checker = Checker {
        hunt,
        console: &context.console,
        redactor,
        timeout: args.timeout,
        offline: context.project.offline,
    };
    // The project's check goes first, since it builds what a reproduction may only run.
    checker.project(args.check.as_deref().unwrap_or("cargo test --workspace"))?;
    match reproduction.filter(|run| args.run_checks && report::has_failed(run)) {
        Some(run) => checker.reproduction(run, clean_runs_needed(claims, run)),
        None => Ok(()),
    }
}

fn read_trace(
    hunt: &Hunt,
    claims: &[Claim],
    run: Option<&Run>,
    flow: Option<&Condition>,
) -> Result<Trace> {
    let Some(log) = run
        .map(|run| facts::log_of(hunt, run))
        .transpose()?
        .flatten()
    else {
        return Ok(Trace::default());
    };
    let (tree, reading) = log.tree(None)?;
    let suspect = report::newest_suspects(claims).map(|(_, suspects)| &*suspects[0].function);
    let focus = suspect
        .or_else(|| report::newest_divergence(claims).map(|(_, divergence)| &*divergence.function));
    Ok(trace::of(&tree, &reading, focus, flow))
}
