//! `trials`: repeat a command that fails only sometimes, or compare two.

mod args;

use anyhow::Result;

pub use self::args::Args;
use super::Context;
use crate::edits;
use crate::exit::Exit;
use crate::host::console::Console;
use crate::host::workspace::Workspace;
use crate::hunt::claim::Finding;
use crate::hunt::claims;
use crate::instrument::inventory;
use crate::render::trials::{DryRun, Registered};
use crate::runs::recorder::{self, Recorder};
use crate::trials::runner::Runner;
use crate::trials::store::StoredTrials;
use crate::trials::summary::Summary;

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let console = &context.console;
    let workspace = context.workspace_or_here()?;
    if let Some(name) = &args.show {
        let stored = StoredTrials::open(&workspace, name.as_deref())?;
        return Ok(report(&stored.summary(&workspace, args.limit), console));
    }
    let request = args.request()?;
    if args.dry_run {
        let plan = &request.plan(&recorder::redactor(&workspace)?);
        console.emit(&DryRun(Registered { name: None, plan }));
        return Ok(Exit::Yes);
    }

    edits::finish_interrupted(&workspace, console)?;
    let recorder = new_recorder(&args, &workspace, context)?;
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
    let kept_logs = stored.finish(&observations)?;

    if let Some(finding) = Finding::of_trials(&stored.trials) {
        let gap = stored.trials.gap();
        claims::record(console, &workspace, finding, &kept_logs, gap);
    }
    Ok(report(&stored.summary(&workspace, args.limit), console))
}

fn new_recorder<'a>(
    args: &Args,
    workspace: &'a Workspace,
    context: &Context,
) -> Result<Recorder<'a>> {
    let recorder = Recorder::new(workspace, &context.project, !args.shared_target)?;
    // Probes are optional, and so is a source tree that can be read.
    let Ok(sites) = inventory::in_source(workspace, &context.project) else {
        return Ok(recorder);
    };
    let probes = sites.into_iter().flat_map(|site| site.inventory());
    Ok(recorder.with_probes(probes.collect()))
}

fn report(summary: &Summary<'_>, console: &Console) -> Exit {
    console.emit(summary);
    console.hint(summary.next_step());
    summary.exit()
}
