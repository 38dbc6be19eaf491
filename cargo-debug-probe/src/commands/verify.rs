//! `verify`: show which probes fired, in which process, and which never did.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};

use super::Context;
use crate::exit::Exit;
use crate::host::files;
use crate::host::workspace::Workspace;
use crate::hunt::claim::Finding;
use crate::hunt::claims;
use crate::instrument::inventory;
use crate::logs::{Log, LogArgs};
use crate::render::verify::Verified;
use crate::runs::run::Flaw;
use crate::source::sites::Site;
use crate::text::limit::Limit;
use crate::trace::read::Reading;
use crate::verify::coverage::Sightings;
use crate::verify::flow::{Answer, Flow};
use crate::verify::verdict::{Expectations, Verdict};

/// Show which probes fired, in which process or test, and which never did
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  cargo debug-probe verify --expect '*::Db::set' --never 'cache.fallback'")]
pub struct Args {
    #[command(flatten)]
    log: LogArgs,
    /// Every probe that matches must have fired
    #[arg(long, value_name = "GLOB")]
    expect: Vec<String>,
    /// No probe that matches may have fired
    #[arg(long, value_name = "GLOB")]
    never: Vec<String>,
    /// Every probe in the source must have fired
    #[arg(long)]
    all: bool,
    /// Check the run against the sequence that this file expects
    #[arg(long, value_name = "FILE")]
    flow: Option<PathBuf>,
    /// Print at most this many lines of each list; 0 for all
    #[arg(long, value_name = "N", default_value = "30")]
    limit: Limit,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let console = &context.console;
    let workspace = context.workspace_or_here()?;
    let flow = args.flow.as_deref().map(read_flow).transpose()?;
    let log = Log::find(&workspace, &args.log)?;
    let paths: Vec<_> = log.files.iter().map(|file| file.path.clone()).collect();
    let sites = inventory::in_source(&workspace, &context.project)?;
    let ((sightings, checker), reading) = log.fold(
        Some(console),
        || (Sightings::default(), flow.as_ref().map(Flow::checker)),
        |(sightings, checker), record| {
            sightings.see(record);
            checker.iter_mut().for_each(|checker| checker.see(record));
        },
    )?;

    let probes = sightings.against(&sites, &reading);
    let wanted = Expectations {
        expect: &args.expect,
        never: &args.never,
        all: args.all,
    };
    let mut verdict = Verdict::of(&probes, &wanted, reading.incomplete().as_deref());
    let flow = checker.map(|checker| checker.finish(&reading));
    let flaw = flaw(&workspace, &log, &paths, &sites, &reading);
    let no_evidence = flaw
        .as_ref()
        .map(|flaw| format!("{} is not evidence: {flaw}", log.label));

    let gap = no_evidence
        .clone()
        .or_else(|| verdict.unknown.first().cloned());
    let (fired, silent) = (verdict.fired.len(), verdict.silent.len());
    let mut findings = vec![(
        Finding::Probes {
            fired,
            silent,
            unmet: verdict.unmet.clone(),
        },
        gap,
    )];
    if let Some((file, flow)) = args.flow.zip(flow.as_ref()) {
        let file = workspace.relative(&file);
        let open = (flow.answer == Answer::Inconclusive)
            .then(|| format!("the log cannot show whether it follows {file}"));
        let departed = flow.answer == Answer::Departed;
        verdict
            .unmet
            .extend(departed.then(|| format!("the run departs from {file}")));
        verdict.unknown.extend(open.clone());
        findings.push((
            Finding::Flow {
                file,
                departure: departed.then(|| flow.to_string()),
            },
            no_evidence.clone().or(open),
        ));
    }
    if let Some(why) = no_evidence {
        (verdict.unmet, verdict.unknown) = (Vec::new(), vec![why]);
    }

    let only_in_tests = probes
        .iter()
        .filter(|reach| reach.only_in_tests())
        .map(|reach| reach.event.as_str())
        .collect();
    let (flow, limit) = (flow.as_ref(), args.limit);
    console.emit(&Verified {
        verdict: &verdict,
        only_in_tests,
        probes: &probes,
        flow,
        read: &reading,
        limit,
    });
    for (finding, gap) in findings {
        claims::record(console, &workspace, finding, &paths, gap);
    }
    console.hint(match flaw {
        Some(flaw) => flaw.remedy(),
        None if verdict.fired.is_empty() => "probe where the command starts, as with `cargo debug-probe add src`",
        None => "read the run with `cargo debug-probe show`, or compare two with `cargo debug-probe diff GOOD BAD`",
    });
    Ok(verdict.exit())
}

fn read_flow(path: &Path) -> Result<Flow> {
    Flow::parse(&files::read_text(path)?)
        .with_context(|| format!("cannot read the flow in `{}`", path.display()))
}

/// A stored run knows which probes it had. Of any other log, only the times can tell.
fn flaw(
    workspace: &Workspace,
    log: &Log,
    paths: &[PathBuf],
    sites: &[Site],
    reading: &Reading,
) -> Option<Flaw> {
    let run = log.stored.as_ref().map(|stored| &stored.run);
    run.and_then(|run| run.flaw()).or_else(|| {
        let newer = match run.and_then(|run| run.setting.probes.as_ref()) {
            Some(had) => sites
                .iter()
                .flat_map(Site::inventory)
                .find(|probe| !had.contains(probe)),
            None => inventory::newer_than(workspace, sites, reading.span()?.1.to_utc(), paths),
        };
        newer.map(Flaw::OlderThan)
    })
}
