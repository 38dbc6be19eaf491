//! `bisect`: find the commit that broke a command, and the function in that commit.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;

use super::Context;
use super::pair::{self, KeptPair};
use super::probing::ProbeFlags;
use crate::bisect::Request;
use crate::bisect::search::Conclusion;
use crate::exit::Exit;
use crate::explain::pass::Pass;
use crate::history::Setup;
use crate::history::range::Range;
use crate::host::git::Repo;
use crate::hunt::claim::{Bisection, Finding};
use crate::render::bisect::Report;
use crate::runs::recorder;
use crate::runs::run::command_line;
use crate::text::count;
use crate::text::time::time_limit;

/// Find the commit that broke a command, and the function in that commit
///
/// The command runs in a scratch copy. Your files, index, branches and any `git bisect` of yours are
/// not touched. A failure that shows only sometimes needs no flag. After Ctrl-C, the same command
/// goes on where it was.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  cargo debug-probe bisect v1.2.0 -- cargo test expiry
  cargo debug-probe bisect main~40 main --timeout 5s -- cargo run -- input.md

Exits 0 if it found the commit, 3 if it cannot tell.")]
pub struct Args {
    /// A commit at which the command passes
    good: String,
    /// A later one at which it fails
    #[arg(default_value = "HEAD")]
    bad: String,
    /// Know the failure by this text in the output, whatever the exit status
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    wrong: Option<String>,
    /// Take the command for hung after this long, not counting the build: 500ms, 30s, 5m
    #[arg(long, value_name = "TIME", default_value = "10m", value_parser = time_limit)]
    timeout: Duration,
    /// Copy this path although it is large and git ignores it
    #[arg(long, value_name = "PATH")]
    copy: Vec<PathBuf>,
    /// The command that fails
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<String>,
    #[command(flatten)]
    probes: ProbeFlags,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let console = &context.console;
    let workspace = context.workspace()?;
    let pass = Pass::for_comparison(
        args.probes.checked(&workspace, context)?.as_ref(),
        &workspace,
    );
    let repo = Repo::require(&workspace.root, "`bisect`")?;
    let range = Range::between(&repo, &args.good, &args.bad)?;
    let start = &range.commits[range.good].id;
    if *start != repo.commit(&args.good)? {
        console.warn(format_args!(
            "`{}` is on another branch, so the search starts where the two part, at {start:.12}",
            args.good
        ));
    }
    let inside = range.commits.iter().filter(|it| !it.is_outside);
    console.status("Bisecting", count(inside.count(), "commit"));
    let request = Request {
        setup: &Setup {
            repo: &repo,
            workspace: &workspace,
            flags: &context.project,
            console,
            copy: &args.copy,
            timeout: args.timeout,
        },
        range: &range,
        command: &args.command,
        wrong: args.wrong.as_deref(),
    };
    let mut bisected = request.answer(pass)?;

    let keep = |recordings| KeptPair::keep(recordings, &workspace);
    let kept = bisected.recordings.take().map(keep).transpose()?;
    let compared = kept.as_ref().map(|kept| kept.compare(context));
    let report = Report {
        bisected: &bisected,
        range: &range,
        compared: compared.as_ref(),
    };
    console.emit(&report);
    let command = command_line(&recorder::redactor(&workspace)?.command_line(&args.command));
    let next_step = report.next_step(&command);
    let Conclusion::Found(found) = bisected.conclusion else {
        console.hint(next_step);
        return Ok(Exit::Inconclusive);
    };
    let finding = Finding::Bisection(Bisection {
        command: command.clone(),
        commit: range.commits[found].id.clone(),
        subject: range.commits[found].subject.clone(),
        probability: bisected.probabilities[found],
        runs: bisected.runs,
        first: pair::first_divergence(compared.as_ref()),
    });
    // The two runs are of older code, and would make the claim stale at once.
    pair::record_claim(finding, command, None, &workspace, context);
    console.hint(next_step);
    Ok(Exit::Yes)
}
