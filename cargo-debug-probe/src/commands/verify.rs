//! `verify`: show which probes fired, in which process, and which never did.

use std::path::PathBuf;

use anyhow::Result;

use super::Context;
use crate::exit::Exit;
use crate::host::console::Console;
use crate::host::workspace::Workspace;
use crate::hunt::claim::Finding;
use crate::hunt::claims;
use crate::logs::{Log, LogArgs};
use crate::render::run::stale_warning;
use crate::render::verify::Verified;
use crate::text::glob::Glob;
use crate::text::limit::Limit;
use crate::verify::coverage::{Coverage, Sightings};
use crate::verify::expectations::Expectations;
use crate::verify::flow::Flow;
use crate::verify::probes::Probes;
use crate::verify::{self, CheckedFlow, Verification};

/// Show which probes fired, in which process or test, and which never did
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  cargo debug-probe verify --expect '*::Db::set' --never 'cache.fallback'")]
pub struct Args {
    #[command(flatten)]
    log: LogArgs,
    /// Every name that matches must have fired; `path:line` names one probe among several
    #[arg(long, value_name = "GLOB")]
    expect: Vec<Glob>,
    /// No probe that matches may have fired
    #[arg(long, value_name = "GLOB")]
    never: Vec<Glob>,
    /// Every probe in the source must have fired
    #[arg(long)]
    all: bool,
    /// Check the run against the sequence that this file expects
    #[arg(long, value_name = "FILE")]
    flow: Option<PathBuf>,
    /// List all probes, in at most this many lines of each kind; 0 for no limit [default: 30, or 5
    /// of those that were asked about]
    #[arg(long, value_name = "N")]
    limit: Option<Limit>,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let console = &context.console;
    let workspace = context.workspace_or_here()?;
    let flow = args.flow.as_deref().map(Flow::read).transpose()?;
    let log = Log::find(&workspace, &args.log)?;
    let Probes {
        sites,
        in_source,
        gap,
    } = Probes::of(&log, &workspace, &context.project)?;
    if let Some(gap) = &gap {
        console.warn(format_args!("{gap}, so more may have run than is listed"));
    }
    let ((sightings, checker), mut reading) = log.fold(
        Some(console),
        || (Sightings::default(), flow.as_ref().map(Flow::checker)),
        |(sightings, checker), record| {
            sightings.see(record);
            if let Some(checker) = checker {
                checker.see(record);
            }
        },
    )?;
    reading.unfinished = (log.why_unfinished(&reading).or(gap))
        .or_else(|| verify::outdated::program(&workspace, &in_source, &reading));

    let coverage = Coverage::of(&sites, &sightings, &reading);
    let expectations = Expectations {
        expect: &args.expect,
        never: &args.never,
        all: args.all,
    };
    let verification = Verification {
        log: log.label.clone(),
        of_probes: expectations.judge(&coverage, reading.incomplete().as_deref()),
        coverage,
        flow: args.flow.zip(checker).map(|(file, checker)| CheckedFlow {
            file: workspace.relative(&file),
            verdict: checker.finish(&reading),
        }),
        flaw: verify::flaw(&workspace, &log, &in_source, &reading),
    };
    let conclusion = verification.conclusion();

    console.emit(&Verified::new(
        &verification,
        &conclusion,
        &reading,
        &expectations,
        args.limit,
    ));
    record_claims(console, &workspace, &verification, &verify::log_paths(&log));
    if let Some(stale) = verify::stale_program(&log, &verification) {
        console.warn(stale_warning(stale));
    }
    if verify::outdated::is_edited_since(&workspace, &log) {
        console.warn(format_args!("the code has been edited since {}", log.label));
    }
    console.hint(next_step(
        &verification,
        log.command_line(&workspace),
        &args.log,
    ));
    Ok(conclusion.exit())
}

fn record_claims(
    console: &Console,
    workspace: &Workspace,
    verification: &Verification,
    logs: &[PathBuf],
) {
    let finding = Finding::Probes {
        fired: verification.coverage.fired.len(),
        silent: verification.coverage.silent.len(),
        unmet: verification.of_probes.unmet.clone(),
    };
    claims::record(
        console,
        workspace,
        finding,
        logs,
        verification.gap_in_probes(),
    );
    if let Some(flow) = &verification.flow {
        let finding = Finding::Flow {
            file: flow.file.clone(),
            departure: flow.departure(),
        };
        claims::record(
            console,
            workspace,
            finding,
            logs,
            verification.gap_in_flow(),
        );
    }
}

fn next_step(verification: &Verification, command: Option<String>, named: &LogArgs) -> String {
    if let Some(flaw) = &verification.flaw {
        flaw.remedy().into()
    } else if verification.coverage.fired.is_empty() {
        match command {
            Some(command) => {
                format!("`cargo debug-probe run --probe . -- {command}` probes it all")
            }
            None => "record the command again, with `--probe .`".into(),
        }
    } else {
        let log = named.words();
        format!("`cargo debug-probe show{log}` prints the calls")
    }
}
