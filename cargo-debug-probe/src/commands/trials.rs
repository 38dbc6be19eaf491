//! `trials`: repeat a command that fails only sometimes, or compare two.

mod args;

use anyhow::Result;

pub use self::args::Args;
use super::{Context, probing};
use crate::edits;
use crate::exit::Exit;
use crate::host::console::Console;
use crate::hunt::claim::Finding;
use crate::hunt::claims;
use crate::render::add::WouldProbe;
use crate::render::run::{dropped_warnings, weakened_warnings};
use crate::render::trials::{DryRun, Registered};
use crate::runs::recorder;
use crate::trials::plan::Delays;
use crate::trials::runner::Runner;
use crate::trials::store::StoredTrials;
use crate::trials::summary::Summary;

/// The search reads each log whole. A thread that spins during a delay would fill a larger one.
const SHAKEN_LOG_BYTES: u64 = 48 << 20;

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let console = &context.console;
    let workspace = context.workspace_or_here()?;
    if let Some(name) = &args.show {
        let stored = StoredTrials::open(&workspace, name.as_deref())?;
        return Ok(report(&stored.summary(&workspace, args.limit), console));
    }
    let request = args.request()?;
    let has_delays = request.delays.is_some();
    let probes = args
        .probes
        .plan_to_record(has_delays, &workspace, context)?;
    if args.dry_run {
        if let Some(probes) = &probes {
            let outcome = probing::preview(probes, &workspace, context)?;
            console.emit(&WouldProbe::new(&outcome));
        }
        let plan = &request.plan(&recorder::redactor(&workspace)?);
        console.emit(&DryRun(Registered { name: None, plan }));
        return Ok(Exit::Yes);
    }

    edits::finish_interrupted(&workspace, console)?;
    let needs = request.needs(args.shared_target);
    let recorder = probing::recorder(probes.as_ref(), needs, &workspace, context)?.for_trials();
    let recorder = match request.delays {
        Some(Delays::Shake(_)) => recorder.with_log_limit(SHAKEN_LOG_BYTES).keeping_tail(true),
        Some(Delays::Fixed(_)) | None => recorder,
    };
    let runner = Runner {
        console,
        recorder: &recorder,
        request: &request,
    };
    runner.build()?;
    let plan = request.plan(recorder.redactor());
    let mut stored = StoredTrials::register(&workspace.state_dir(), plan)?;
    console.emit(&Registered {
        name: Some(&stored.trials.name),
        plan: &stored.trials.plan,
    });
    let observations = runner.run(&mut stored)?;
    stored.note_how_to_repeat(&args.probes.as_given().flags());
    let kept_logs = stored.finish(&observations)?;
    for warning in weakened_warnings(&recorder.weakened()) {
        console.warn(warning);
    }
    for warning in dropped_warnings(&recorder.dropped(), "each run's `run.json`") {
        console.warn(warning);
    }

    if let Some(finding) = Finding::of_trials(&stored.trials) {
        let gap = stored.trials.gap();
        claims::record(console, &workspace, finding, &kept_logs, gap);
    }
    Ok(report(&stored.summary(&workspace, args.limit), console))
}

fn report(summary: &Summary<'_>, console: &Console) -> Exit {
    console.emit(summary);
    console.hint(summary.next_step());
    summary.exit()
}
