//! `status`: show the probes, logs and hook in this workspace, and the next step.

use anyhow::Result;

use super::Context;
use crate::exit::Exit;
use crate::host::git::Repo;
use crate::leftovers::scan;
use crate::render::status::{Hook, RunLine, Standing};
use crate::runs::store::Runs;
use crate::source::find::Kind;
use crate::{edits, hook};

/// Show the probes, logs and hook in this workspace, and the next step
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  cargo debug-probe status")]
pub struct Args {}

pub fn run(_: Args, context: &Context) -> Result<Exit> {
    let workspace = context.workspace()?;
    edits::finish_interrupted(&workspace, &context.console)?;
    let survey = scan::work_tree(&workspace, false)?;
    let hook = match Repo::find(&workspace.root)?
        .map(|repo| hook::state(&repo))
        .transpose()?
    {
        None => Hook::NoGit,
        Some(None) => Hook::Absent,
        Some(Some(hook::Mode::Refuse)) => Hook::Refuses,
        Some(Some(hook::Mode::Strip)) => Hook::Strips,
    };
    let probes = survey.sources.iter().map(|source| {
        let records = |kind| matches!(kind, Kind::Attribute | Kind::Macro | Kind::HelperCall);
        (
            workspace.relative(&source.path),
            source
                .found
                .probes
                .iter()
                .filter(|probe| records(probe.kind))
                .count(),
        )
    });
    let standing = Standing {
        probes: probes.filter(|(_, count)| *count > 0).collect(),
        dependency: survey
            .manifests
            .iter()
            .map(|manifest| workspace.relative(&manifest.path))
            .collect(),
        logs: survey
            .logs
            .iter()
            .map(|log| workspace.relative(&log.path))
            .collect(),
        runs: Runs::of(&workspace.state_dir())
            .list()?
            .iter()
            .map(|stored| RunLine::of(&stored.run))
            .collect(),
        hook,
        clean: survey.is_clean(),
    };
    context.console.emit(&standing);
    context.console.hint(standing.next_step());
    Ok(Exit::Yes)
}
