//! The flags that choose probes, and the recorder that they lead to.

use std::path::PathBuf;

use anyhow::Result;

use super::Context;
use crate::builds::{Build, Needs, Project};
use crate::exit::problem;
use crate::host::workspace::Workspace;
use crate::instrument::at_build::{Insertion, MayLock};
use crate::instrument::{BuildTree, Detail, Include, Outcome, ProbePlan, Since, Watch, inventory};
use crate::render;
use crate::runs::probed::Probed;
use crate::runs::recorder::Recorder;

/// All of a plan but its selectors.
#[derive(Debug, clap::Args)]
pub struct PlanFlags {
    /// Take the functions that differ from the last commit, or from where this branch left REV
    #[arg(long, value_name = "REV")]
    changed: Option<Option<String>>,
    /// Take the functions in a panic's backtrace; `-` reads it from stdin
    #[arg(long, value_name = "FILE")]
    from_backtrace: Option<PathBuf>,
    /// Leave out what this selector matches
    #[arg(long, value_name = "GLOB")]
    skip: Vec<String>,
    /// Take code that is left out by default
    #[arg(long, value_name = "WHAT", value_enum, value_delimiter = ',')]
    include: Vec<Include>,
    /// Also record each `if`, `match`, `let else` and early `?`
    #[arg(long)]
    branches: bool,
    /// Also record `self` and `&mut` arguments, on entry and on exit
    #[arg(long)]
    state: bool,
    /// Also record branches, each variable as it changes, loop turns and closures
    #[arg(long)]
    locals: bool,
    /// Also record locks, awaits and other waits, `select!`, and who spawned each thread and task
    #[arg(long)]
    waits: bool,
    /// Record an expression before the statement on that line
    #[arg(long, value_name = "FILE:LINE=EXPR")]
    watch: Vec<Watch>,
    #[command(flatten, next_help_heading = "Package selection")]
    packages: clap_cargo::Workspace,
}

/// The probes that a command which records is to insert at build time.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Probes at build time")]
pub struct ProbeFlags {
    /// Probe this with no edit: any selector of `add`, or a path that starts with a dependency
    #[arg(long, value_name = "SELECTOR")]
    probe: Vec<String>,
    /// See no more than `add` does: no generic value, and no field of a type without `Debug`
    #[arg(long)]
    shallow: bool,
    #[command(flatten)]
    rest: PlanFlags,
}

impl PlanFlags {
    pub fn plan(&self, selectors: &[String]) -> ProbePlan {
        let since = |revision: Option<String>| revision.map_or(Since::LastCommit, Since::Revision);
        let watched = self.watch.iter().map(Watch::selector);
        ProbePlan {
            selectors: selectors.iter().cloned().chain(watched).collect(),
            watches: self.watch.clone(),
            is_shallow: false,
            is_throwaway: false,
            changed: self.changed.clone().map(since),
            backtrace: self.from_backtrace.clone(),
            skips: self.skip.clone(),
            include: self.include.clone(),
            packages: self.packages.clone(),
            detail: Detail {
                branches: self.branches,
                state: self.state,
                locals: self.locals,
                waits: self.waits,
            },
        }
    }
}

impl ProbeFlags {
    /// The plan of `run` and `trials`. Delays need the points that waits and branches have. Where
    /// waits are recorded and nothing is selected, it takes the functions that have a probe in the
    /// source, or else all.
    pub fn plan_to_record(
        &self,
        has_delays: bool,
        workspace: &Workspace,
        context: &Context,
    ) -> Result<Option<ProbePlan>> {
        let mut plan = self.as_given();
        plan.detail.waits |= has_delays;
        plan.detail.branches |= has_delays;
        if !plan.detail.waits {
            return self.plan();
        }
        if !plan.selects_something() {
            let in_source = inventory::in_source(workspace, &context.project)?;
            for site in in_source.iter().filter(|site| !site.is_event) {
                let place = workspace.root.join(site.at());
                plan.selectors.push(place.to_string_lossy().into());
                plan.include = vec![Include::Tests, Include::Fmt];
            }
        }
        if !plan.selects_something() {
            plan.select_everything();
        }
        Ok(Some(plan))
    }

    pub fn as_given(&self) -> ProbePlan {
        ProbePlan {
            is_shallow: self.shallow,
            ..self.rest.plan(&self.probe)
        }
    }

    /// What the user has selected for the runs that end a long search. A mistake in it is an error
    /// now.
    pub fn checked(&self, workspace: &Workspace, context: &Context) -> Result<Option<ProbePlan>> {
        let plan = self.as_given();
        if !plan.selects_something() {
            return Ok(None);
        }
        preview(&plan, workspace, context)?;
        Ok(Some(plan))
    }

    /// `None` where only the probes in the source are to fire.
    pub fn plan(&self) -> Result<Option<ProbePlan>> {
        let plan = self.as_given();
        if plan.selects_something() {
            return Ok(Some(plan));
        }
        match plan.flags().first() {
            None => Ok(None),
            Some(flag) => Err(problem(
                format!("`{flag}` applies to what `--probe` selects, and nothing is selected"),
                "add `--probe SELECTOR`, as in `--probe src/db.rs`; `--probe .` takes everything",
            )),
        }
    }
}

/// What a plan would probe. Nothing is written.
pub fn preview(plan: &ProbePlan, workspace: &Workspace, context: &Context) -> Result<Outcome> {
    let tree = BuildTree::work_tree(workspace, &context.project)?;
    let metadata = tree.cargo.metadata()?;
    Ok(Insertion::plan(plan, &tree, &metadata, MayLock::No, &context.console)?.outcome)
}

/// A recorder whose builds have the plan's probes, besides those in the source.
pub fn recorder<'a>(
    plan: Option<&ProbePlan>,
    needs: Needs,
    workspace: &'a Workspace,
    context: &Context,
) -> Result<Recorder<'a>> {
    let console = &context.console;
    let flags = &context.project;
    let tree = BuildTree::work_tree(workspace, flags)?;
    // A tree that is mid-edit can still be run, as a script or an old binary.
    let in_source = inventory::in_source(workspace, flags).ok();
    let Some(plan) = plan else {
        let metadata = tree.cargo.metadata().ok();
        let project = Project::new(workspace, metadata.as_ref(), flags, console);
        let build = Build::of_source(&project, needs)?;
        return Recorder::new(workspace, flags, build, in_source.as_deref());
    };

    let metadata = tree.cargo.metadata()?;
    let insertion = Insertion::plan(plan, &tree, &metadata, MayLock::Yes, console)?;
    insertion.require_probes()?;
    console.status("Probing", render::run::probing(&insertion.outcome));
    if needs.places_programs {
        console.warn(
            "this command puts its programs in a place of yours, where they keep their probes \
             until you build them again",
        );
    }
    let project = Project::new(workspace, Some(&metadata), flags, console);
    let wrapper = insertion.install(&project, needs)?;
    let build = Build::of_plans(&project, wrapper, needs)?;
    let probed = Probed {
        plan: plan.flags(),
        in_source: in_source.unwrap_or_default(),
        inserted: insertion.sites,
        sources: insertion.sources,
    };
    let recorder = Recorder::new(workspace, flags, build, Some(&probed.sites(&[])))?;
    Ok(recorder.keeping(probed))
}
