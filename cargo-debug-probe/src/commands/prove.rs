//! `prove`: show that a regression test fails without the fix and passes with it.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use super::Context;
use crate::exit::Exit;
use crate::hunt::Hunt;
use crate::hunt::claim::{Cited, Claim, Evidence, Finding};
use crate::prove::{Prover, Request};
use crate::render::prove::{Outcome, Plan, patch_of};
use crate::render::run::MISSED_DELAY;
use crate::text::time::time_limit;

const MOST_REPEATS: u64 = 1_000_000;

/// Show that a regression test fails without the fix and passes with it
///
/// The command runs in a scratch copy without probes: first with your test and without your fix,
/// then with both. Your work tree, index and stash are not touched, but whatever the command does
/// to the outside world is repeated.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  cargo debug-probe prove -- cargo test expires_on_time
  cargo debug-probe prove --base main --reaches Db::set -- cargo test --test expiry

Exit codes: 0 proven, 1 not proven, 3 inconclusive (a build failed, or no test ran).")]
pub struct Args {
    /// The fix is everything since this commit [default: the uncommitted change]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Also confirm that the failing test runs through a function that matches
    #[arg(long, value_name = "GLOB")]
    reaches: Vec<String>,
    /// Count the whole change to these files as the test
    #[arg(long, value_name = "PATH_GLOB")]
    test: Vec<String>,
    /// Count the whole change to these files as the fix
    #[arg(long, value_name = "PATH_GLOB")]
    fix: Vec<String>,
    /// Run each side this many times, for a test that fails only sometimes
    #[arg(short = 'n', long, default_value_t = 1, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=MOST_REPEATS))]
    repeat: u64,
    /// End a run after this long, and count it as a failure
    #[arg(long, default_value = "10m", value_name = "TIME", value_parser = time_limit)]
    timeout: Duration,
    /// Copy this path although it is large and git ignores it
    #[arg(long, value_name = "PATH")]
    copy: Vec<PathBuf>,
    /// Print what counts as the fix, and run nothing
    #[arg(long)]
    dry_run: bool,
    /// The command that runs the regression test
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<String>,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let console = &context.console;
    let workspace = context.workspace()?;
    let request = Request {
        command: args.command,
        base: args.base,
        reaches: args.reaches,
        test_paths: args.test,
        fix_paths: args.fix,
        copy: args.copy,
        repeat: args.repeat,
        timeout: args.timeout,
    };
    let prover = Prover::prepare(&request, &workspace, &context.project, console)?;
    if args.dry_run {
        for change in &prover.split.fix {
            console.emit(&patch_of(change));
        }
        console.emit(&Plan {
            base: &prover.base,
            files: &prover.split.files,
        });
        return Ok(Exit::Yes);
    }

    let hunt = Hunt::current_or_archived(&workspace)?;
    // The user may edit while the tests run, and the proof is about the code that was copied.
    let sources = hunt.fingerprint();
    let proof = prover.run(&|proof| hunt.flakiness(proof, sources.as_deref()))?;

    let evidence = Evidence {
        cited: Cited::Command {
            command: proof.command.clone(),
        },
        sources,
    };
    let finding = Finding::Proof(Box::new(proof.clone()));
    let recorded = hunt.claims().add(Claim::found(finding, vec![evidence]));
    if let Err(error) = &recorded {
        console.warn(format_args!(
            "this result will not be in `report`: {error:#}"
        ));
    }

    if (proof.with_fix.as_ref()).is_some_and(|side| side.output.contains(MISSED_DELAY)) {
        console.warn(
            "with the fix, the command never came to a delay of its schedule, so its pass shows \
             less; `trials --shake` searches the fixed code again",
        );
    }

    let outcome = Outcome {
        verdict: proof.verdict(),
        why: proof.reason(),
        claim: recorded.ok().map(|claim| claim.id),
        proof: &proof,
    };
    console.emit(&outcome);
    console.hint(outcome.next_step());
    Ok(outcome.verdict.exit())
}
