//! Reads what a report is made from: the hunt's runs and claims, and the work tree.

use anyhow::Result;

use super::checker::{CheckOptions, Checker};
use super::checklist::{Checklist, clean_runs_needed};
use super::subject::{self, Subject};
use super::trace::Trace;
use super::{Facts, Report, Reproduction, TraceText, blame, select};
use crate::exit::problem;
use crate::host::console::Console;
use crate::host::workspace::Workspace;
use crate::hunt::Hunt;
use crate::hunt::claim::Claim;
use crate::hunt::present::Present;
use crate::leftovers::scan;
use crate::runs::run::Run;
use crate::runs::store::StoredRun;

/// How many runs an error lists, when the one that was asked for does not exist.
const RUNS_SUGGESTED: usize = 8;

pub struct CaseFile<'a> {
    hunt: &'a Hunt,
    runs: Vec<Run>,
    claims: Vec<Claim>,
    /// The run that shows the bug.
    reproduction: Option<Run>,
    /// The flags that asked for its probes at build time.
    plan: Vec<String>,
    has_probes: bool,
    /// How many things `check` finds in the work tree.
    leftovers: usize,
}

/// The hunt to write up.
pub fn require_hunt(workspace: &Workspace) -> Result<Hunt> {
    Hunt::current(workspace)?.ok_or_else(|| {
        problem(
            "nothing was recorded in this workspace",
            "begin with the command that fails, as in `cargo debug-probe why -- cargo test`",
        )
    })
}

impl<'a> CaseFile<'a> {
    /// `reproduction` names the run that shows the bug, where the user chose one.
    pub fn read(hunt: &'a Hunt, reproduction: Option<&str>) -> Result<Self> {
        let workspace = &hunt.workspace;
        let stored = hunt.runs()?;
        let runs: Vec<_> = stored.iter().map(|stored| stored.run.clone()).collect();
        let claims = hunt.claims().list()?;
        let has_records = |run: &Run| {
            let mut with_records = stored.iter().filter(|it| !it.is_empty());
            with_records.any(|it| it.run.started == run.started)
        };
        let reproduction = match reproduction {
            Some(name) => Some(named_run(&runs, name)?.clone()),
            None => subject::reproduction(&claims, &runs, &has_records).cloned(),
        };
        let reproduction_name = reproduction.as_ref().map(|run| &run.name);
        let stored = stored
            .iter()
            .find(|it| Some(&it.run.name) == reproduction_name);
        let plan = stored.map(StoredRun::plan).unwrap_or_default();
        let survey = scan::work_tree(workspace, false)?;
        Ok(Self {
            hunt,
            runs,
            claims,
            reproduction,
            plan,
            has_probes: !survey.sources.is_empty(),
            leftovers: survey.leftovers(&|path| workspace.relative(path)).len(),
        })
    }

    /// Runs the closing checks, each of which becomes a claim.
    pub fn run_checks(&mut self, options: &CheckOptions<'_>, console: &Console) -> Result<()> {
        if self.has_probes {
            return Err(problem(
                "the closing checks are for the code without probes, and it still has some",
                "run `cargo debug-probe strip` first: the report is still there afterwards",
            ));
        }
        let checker = Checker::new(self.hunt, options, console)?;
        // The project's check goes first, since it builds what a reproduction may only run.
        checker.project()?;
        if options.repeat_reproduction
            && let Some(run) = &self.reproduction
            && run.failed()
        {
            checker.reproduction(run, clean_runs_needed(&self.claims, run))?;
        }
        self.claims = self.hunt.claims().list()?;
        Ok(())
    }

    /// The reproduction's log, if there is one to show.
    pub fn trace(&self) -> Result<Option<Trace<'_>>> {
        match &self.reproduction {
            Some(run) => Trace::read(self.hunt, run, select::suspect_function(&self.claims)),
            None => Ok(None),
        }
    }

    /// Judges everything against the code as it is now. `trace` is [`Self::trace`] as text.
    pub fn report(&self, trace: TraceText) -> Result<Report> {
        let present = Present::of(self.hunt)?;
        let chain = present.judge(&self.claims);
        let checklist = Checklist {
            claims: &self.claims,
            chain: &chain,
            reproduction: self.reproduction.as_ref(),
            current_runs: self
                .runs
                .iter()
                .filter(|run| present.is_code_of(run))
                .collect(),
            leftovers: self.leftovers,
        };
        let divergence = select::newest_divergence(&self.claims);
        let facts = Facts {
            reproduction: (self.reproduction.as_ref())
                .map(|run| Reproduction::of(run, self.plan.clone())),
            subject: (self.reproduction.as_ref())
                .map(|it| Subject::of(it, &self.claims, &self.runs)),
            trace,
            blame: divergence.and_then(|(claim, _)| blame::of_claim(self.hunt, claim)),
            checklist: checklist.items(),
        };
        Ok(Report::new(&self.claims, chain, facts))
    }
}

fn named_run<'a>(runs: &'a [Run], name: &str) -> Result<&'a Run> {
    runs.iter().rfind(|run| run.name == name).ok_or_else(|| {
        let newest = runs.iter().rev().take(RUNS_SUGGESTED);
        let names: Vec<_> = newest.map(|run| run.name.as_str()).collect();
        problem(
            format!("this hunt has no run `{name}`"),
            format!("its newest runs are: {}", names.join(", ")),
        )
    })
}
