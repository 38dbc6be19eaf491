//! `reduce`: find the smallest input that fails in the same way.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;

use super::Context;
use super::pair::{self, KeptPair};
use super::probing::{self, ProbeFlags};
use crate::builds::Needs;
use crate::exit::{Exit, problem};
use crate::explain::dependencies::Dependencies;
use crate::explain::pass::Pass;
use crate::host::process::Launch;
use crate::hunt::claim::{Finding, Reduction};
use crate::outputs::{Output, OutputKind};
use crate::reduce::{Conclusion, Reducer, Request};
use crate::render::reduce::Report;
use crate::runs::provisional::Provisional;
use crate::runs::recorder;
use crate::runs::run::command_line;
use crate::runs::store::Runs;
use crate::text::time::time_limit;

const MOST_JOBS: i64 = 256;

/// Find the smallest input that fails in the same way, and where its run goes wrong
///
/// `{}` in the command stands for the path of each candidate, and so does FILE itself. With neither,
/// the candidate is the command's stdin. FILE is never changed. Ctrl-C keeps the best so far, and the
/// same command goes on from there.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  cargo debug-probe reduce big.md -- cargo run -- {}
  cargo debug-probe reduce big.csv --wrong 'total: NaN' -j 4 -- cargo run

Exits 0 if it reduced the input, 3 if that does not fail or it was interrupted.")]
pub struct Args {
    /// The input on which the command fails
    file: PathBuf,
    /// Where to write the result [default: beside FILE, as NAME.reduced.EXTENSION]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Replace OUT even if `reduce` did not write it
    #[arg(long)]
    force: bool,
    /// Know the failure by this text in the output, whatever the exit status
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    wrong: Option<String>,
    /// Take the command for hung after this long, not counting the build: 500ms, 30s, 5m
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = time_limit)]
    timeout: Duration,
    /// Run this many candidates at once; only for a command that can run beside itself
    #[arg(short, long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=MOST_JOBS))]
    jobs: u16,
    /// The command that fails
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<String>,
    #[command(flatten)]
    probes: ProbeFlags,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let console = &context.console;
    let workspace = context.workspace_or_here()?;
    let input = fs_err::read(&args.file).map_err(|error| {
        problem(
            error.to_string(),
            "name the file on which the command fails",
        )
    })?;
    let output = claim_output(&args)?;
    let chosen = args.probes.checked(&workspace, context)?;
    let request = Request {
        workspace: &workspace,
        console,
        command: &args.command,
        path: &args.file,
        input: &input,
        output: output.path(),
        wrong: args.wrong.as_deref(),
        timeout: args.timeout,
        jobs: args.jobs.into(),
    };
    let mut reducer = Reducer::start(&request)?;
    let mut reduced = reducer.reduce(&|best| output.write(best))?;

    let record = |pass: &Pass, launch: Launch| {
        context.workspace()?;
        let needs = Needs::of(&launch.words(), false);
        let recorder = probing::recorder(Some(&pass.plan), needs, &workspace, context)?;
        Provisional::record(recorder, &Runs::of(&workspace.state_dir()), launch)
    };
    let is_reduced = reduced.conclusion == Conclusion::Reduced;
    let kept = is_reduced.then(|| {
        let mut pass = Pass::for_comparison(chosen.as_ref(), &workspace);
        let dependencies = Dependencies::new(&workspace, &context.project, chosen.as_ref());
        let holder = (reduced.failure.as_ref()).and_then(|it| dependencies.holding(it));
        pass.plan.selectors.extend(holder);
        KeptPair::keep(reducer.record(&mut reduced, pass, &record)?, &workspace)
    });
    let not_compared = kept.as_ref().and_then(|it| it.as_ref().err());
    let not_compared = not_compared.map(|error| format!("{error:#}"));
    let kept = kept.and_then(Result::ok);
    let compared = kept.as_ref().map(|kept| kept.compare(context));
    let redactor = recorder::redactor(&workspace)?;
    let report = Report {
        reduced: &reduced,
        bytes_before: input.len(),
        output: output.path(),
        redactor: &redactor,
        compared: compared.as_ref(),
        not_compared,
    };
    console.emit(&report);
    if is_reduced && !reduced.best.is_empty() {
        let command = command_line(&redactor.command_line(&args.command));
        let finding = Finding::Reduction(Reduction {
            command: command.clone(),
            output: workspace.relative(&std::path::absolute(output.path())?),
            bytes_before: input.len(),
            bytes_after: reduced.best.len(),
            first: pair::first_divergence(compared.as_ref()),
        });
        pair::record_claim(finding, command, kept.as_ref(), &workspace, context);
    }
    console.hint(report.next_step());
    Ok(if is_reduced {
        Exit::Yes
    } else {
        Exit::Inconclusive
    })
}

fn claim_output(args: &Args) -> Result<Output> {
    let path = args.output.clone().unwrap_or_else(|| beside(&args.file));
    let real = |path: &Path| dunce::canonicalize(path).ok();
    if real(&path).is_some_and(|it| Some(it) == real(&args.file)) {
        return Err(problem(
            format!("`{}` is the input, which is never changed", path.display()),
            "name another file with `-o`",
        ));
    }
    Output::claim(&path, OutputKind::ReducedInput, args.force)
}

/// `big.reduced.md` for `big.md`.
fn beside(file: &Path) -> PathBuf {
    let mut name = file.file_stem().unwrap_or_default().to_owned();
    name.push(".reduced");
    if let Some(extension) = file.extension() {
        name.push(".");
        name.push(extension);
    }
    file.with_file_name(name)
}
