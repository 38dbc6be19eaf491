//! `trials`: repeat a command that fails only sometimes, or compare two.

mod args;

use anyhow::Result;

pub use self::args::Args;
use super::Context;
use crate::edits;
use crate::exit::Exit;
use crate::host::workspace::Workspace;
use crate::hunt::claim::Finding;
use crate::hunt::claims;
use crate::instrument::inventory;
use crate::render::trials::{DryRun, Registered, Summary};
use crate::runs::recorder::{self, Recorder};
use crate::text::limit::Limit;
use crate::trials::Trials;
use crate::trials::rank::rank;
use crate::trials::result::Verdict;
use crate::trials::runner::Runner;
use crate::trials::store::StoredTrials;

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let console = &context.console;
    let workspace = context.workspace_or_here()?;
    if let Some(name) = &args.show {
        let stored = StoredTrials::open(&workspace, name.as_deref())?;
        return Ok(report(&stored, args.limit, &workspace, context));
    }
    args.check()?;
    if args.dry_run {
        console.emit(&DryRun(Registered {
            name: None,
            plan: &args.plan(&recorder::redactor(&workspace)?),
        }));
        return Ok(Exit::Yes);
    }

    edits::finish_interrupted(&workspace, console)?;
    let mut recorder = Recorder::new(&workspace, &context.project, !args.shared_target)?;
    // Probes are optional, and so is a source tree that can be read.
    if let Ok(sites) = inventory::in_source(&workspace, &context.project) {
        recorder = recorder.with_probes(
            sites
                .into_iter()
                .flat_map(|site| site.inventory())
                .collect(),
        );
    }
    let runner = Runner {
        console,
        recorder: &recorder,
        commands: args.commands(),
        reset: args.reset(),
    };
    runner.build()?;
    let mut stored =
        StoredTrials::register(&workspace.state_dir(), args.plan(recorder.redactor()))?;
    console.emit(&Registered {
        name: Some(&stored.trials.name),
        plan: &stored.trials.plan,
    });
    let observations = runner.run(&mut stored)?;

    let mut contrast = None;
    if stored.trials.plan.hypothesis.is_none() {
        let (ranking, pair) = rank(&observations, stored.trials.plan.level);
        (stored.trials.ranking, contrast) = (Some(ranking), pair);
    }
    let kept = stored.keep_pair(contrast)?;
    stored.save()?;
    if let Some(finding) = Finding::of_trials(&stored.trials) {
        let logs: Vec<_> = kept.iter().map(|run| run.log_path()).collect();
        let gap = (!stored.trials.is_complete()).then(|| "the trials were interrupted".into());
        claims::record(console, &workspace, finding, &logs, gap);
    }
    Ok(report(&stored, args.limit, &workspace, context))
}

fn report(stored: &StoredTrials, limit: Limit, workspace: &Workspace, context: &Context) -> Exit {
    let summary = Summary::new(
        &stored.trials,
        workspace.relative(&stored.hunt),
        workspace.relative(&stored.path()),
        limit,
    );
    context.console.emit(&summary);
    context.console.hint(summary.next_step());
    exit(&stored.trials)
}

fn exit(trials: &Trials) -> Exit {
    match trials.conclusion().map(|conclusion| conclusion.verdict) {
        Some(Verdict::Supported) => Exit::Yes,
        Some(Verdict::Contradicted) => Exit::No,
        None if trials.is_complete() || trials.failures() > 0 => {
            Exit::yes_if(trials.failures() == 0)
        }
        Some(Verdict::Inconclusive) | None => Exit::Inconclusive,
    }
}
