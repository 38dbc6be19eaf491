//! Runs a command on earlier commits, in a scratch copy, with today's test where they need it.

mod carry;
pub mod range;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use debug_probe::__cli::Redactor;

use self::carry::{Carried, Carrier};
use crate::builds::Needs;
use crate::failure::symptom::{Showing, Symptom};
use crate::host::cargo::ProjectFlags;
use crate::host::console::Console;
use crate::host::files;
use crate::host::git::Repo;
use crate::host::process::{self, Status};
use crate::host::workspace::Workspace;
use crate::instrument::ProbePlan;
use crate::instrument::at_build::{Insertion, MayLock};
use crate::runs::probed::Probed;
use crate::runs::provisional::Provisional;
use crate::runs::recorder::{self, Recorder};
use crate::runs::store::Runs;
use crate::runs::test_output::{Attempt, Ending, Obstacle};
use crate::scratch::Scratch;
use crate::scratch::entry::Changed;
use crate::scratch::tester::Tester;

/// The user's repository, and how to run a command in it.
pub struct Setup<'a> {
    pub repo: &'a Repo,
    pub workspace: &'a Workspace,
    pub flags: &'a ProjectFlags,
    pub console: &'a Console,
    /// Large ignored paths that the copy must have.
    pub copy: &'a [PathBuf],
    pub timeout: Duration,
}

pub struct History<'a> {
    setup: &'a Setup<'a>,
    scratch: Scratch,
    redactor: Redactor,
    /// The commit that the user had checked out when the copy was made.
    head: String,
    carrier: Carrier,
    /// What had to be carried to each commit that has given a verdict, by whether today's test was
    /// preferred.
    needed: RefCell<BTreeMap<(String, bool), Carried>>,
}

/// One run to make.
pub struct Errand<'a> {
    pub commit: &'a str,
    pub command: &'a [String],
    /// The failure that is looked for, once it is known.
    pub symptom: Option<&'a Symptom>,
    /// Today's version of the failing test goes before the commit's own.
    pub prefers_todays_test: bool,
    pub probes: Option<&'a ProbePlan>,
}

pub struct Visit {
    /// Its output is redacted.
    pub attempt: Attempt,
    /// Where no symptom is known yet, any failure counts.
    pub showing: Showing,
    /// `None` without probes, or where they could not be inserted.
    pub recording: Option<Provisional>,
}

impl<'a> History<'a> {
    /// Copies the work tree. From then on, Ctrl-C ends a run and not us, so that the copy is deleted.
    pub fn open(setup: &'a Setup<'a>, command: &[String]) -> Result<Self> {
        let Setup {
            repo,
            workspace,
            flags,
            console,
            ..
        } = *setup;
        let head = repo.commit("HEAD")?;
        let scratch = Scratch::new(repo, workspace, flags, setup.copy, console)?;
        process::defer_interrupts();
        scratch.refuse_built_program(&command[0])?;
        Ok(Self {
            setup,
            redactor: recorder::redactor(workspace)?,
            carrier: Carrier::new(&scratch, &head, command)?,
            scratch,
            head,
            needed: RefCell::default(),
        })
    }

    /// Carries more or less of today's tests to the commit, until the command gives a verdict.
    pub fn visit(&self, errand: &Errand<'_>) -> Result<Visit> {
        let committed = self.scratch.committed_changes(errand.commit, &self.head)?;
        let changes = self.carrier.with_uncommitted(committed);
        let test = errand.symptom.and_then(|it| it.failure.test.as_deref());
        let mut order = match errand.prefers_todays_test {
            true => vec![Carried::TheTest, Carried::Uncommitted, Carried::AllTests],
            false => vec![Carried::Uncommitted, Carried::TheTest, Carried::AllTests],
        };
        let key = (errand.commit.to_owned(), errand.prefers_todays_test);
        if let Some(&needed) = self.needed.borrow().get(&key) {
            order.sort_by_key(|&carried| carried != needed);
        }

        let mut tried = Vec::new();
        let mut first = None;
        for carried in order {
            let tree = self.carrier.tree(&changes, carried, test)?;
            let Some(tree) = tree.filter(|tree| !tried.contains(tree)) else {
                continue;
            };
            let visit = self.run_on(&tree, errand)?;
            if visit.showing != Showing::Other || process::interrupted() {
                self.needed.borrow_mut().insert(key, carried);
                return Ok(visit);
            }
            first = first.or(Some(visit));
            tried.push(tree);
        }
        Ok(first.expect("all tests can always be carried"))
    }

    /// Whether the user's work tree stands at this commit.
    pub fn is_today(&self, commit: &str) -> bool {
        self.head == commit
    }

    /// A file of the commit that was visited last, by the path that a panic has for it.
    pub fn source(&self, path: &str) -> Option<String> {
        files::read_text(&self.scratch.workspace.root.join(path)).ok()
    }

    fn showing(&self, attempt: &Attempt, symptom: Option<&Symptom>) -> Showing {
        match (symptom, attempt.ending) {
            (Some(symptom), _) => symptom.in_version(attempt, &|path| self.source(path)),
            (None, Ending::Passed) => Showing::Passed,
            (None, Ending::Failed | Ending::Hung) => Showing::Failed,
            (None, Ending::Neither(_)) => Showing::Other,
        }
    }

    fn run_on(&self, tree: &[Changed], errand: &Errand<'_>) -> Result<Visit> {
        self.scratch.check_out(tree)?;
        self.scratch.set_head(errand.commit);
        let (mut attempt, recording) = match errand.probes {
            _ if !self.scratch.workspace.manifest().is_file() => {
                (unbuilt("it has no `Cargo.toml`".into()), None)
            }
            Some(plan) => self.record(errand, plan)?,
            None => (self.run_plain(errand.command)?, None),
        };
        let output = self.scratch.output_for_user(&attempt.output);
        attempt.output = self.redactor.text(&output).into();
        Ok(Visit {
            showing: self.showing(&attempt, errand.symptom),
            attempt,
            recording,
        })
    }

    fn run_plain(&self, command: &[String]) -> Result<Attempt> {
        let tester = Tester::new(&self.scratch, command, Vec::new())?;
        if let Some(failed) = tester.failure_to_build()? {
            return Ok(failed);
        }
        let mut launch = tester.launch(self.setup.timeout)?;
        launch.spares_build = true;
        let finished = launch.run()?;
        tester.read(finished.status, finished.output.unwrap_or_default())
    }

    fn record(
        &self,
        errand: &Errand<'_>,
        plan: &ProbePlan,
    ) -> Result<(Attempt, Option<Provisional>)> {
        let Setup {
            workspace,
            flags,
            console,
            timeout,
            ..
        } = *self.setup;
        // What the user has selected may not exist yet.
        let mut everything = plan.clone();
        everything.selectors.clear();
        everything.select_everything();
        everything.include.clone_from(&plan.include);
        let planned = self.insertion(plan);
        let (insertion, flags_of_plan) = match planned.or_else(|_| self.insertion(&everything)) {
            Ok(planned) => planned,
            Err(error) => return Ok((unbuilt(format!("{error:#}")), None)),
        };
        let build = (self.scratch).build(&insertion, Needs::of(errand.command, false), console)?;
        let probed = Probed {
            plan: flags_of_plan,
            in_source: Vec::new(),
            inserted: insertion.sites,
            sources: insertion.sources,
        };
        let recorder = Recorder::new(workspace, flags, build, Some(&probed.sites(&[])))?
            .in_copy(&self.scratch.workspace, errand.commit)
            .keeping(probed);
        let tester = Tester::new(&self.scratch, errand.command, Vec::new())?;
        let runs = Runs::of(&workspace.state_dir());
        let recording = Provisional::record(recorder, &runs, tester.launch(timeout)?)?;
        let status = recording.0.run.status().unwrap_or(Status::Interrupted);
        Ok((tester.read(status, recording.0.output()?)?, Some(recording)))
    }

    /// The probes of a plan in what is checked out, and the flags that ask for them.
    fn insertion(&self, plan: &ProbePlan) -> Result<(Insertion, Vec<String>)> {
        // These go by lines, or by the user's own checkout.
        let mut plan = ProbePlan {
            watches: Vec::new(),
            changed: None,
            backtrace: None,
            ..plan.clone()
        };
        let flags = plan.flags();
        for selector in plan.selectors.iter_mut().chain(&mut plan.skips) {
            *selector = self.scratch.word_for_copy(selector);
        }
        let tree = self.scratch.build_tree()?;
        let metadata = tree.cargo.metadata()?;
        let insertion = Insertion::plan(&plan, &tree, &metadata, MayLock::Yes, &Console::hidden())?;
        Ok((insertion, flags))
    }
}

/// Why a visit gave no verdict. It may have had today's test.
pub fn clause(obstacle: Obstacle) -> &'static str {
    match obstacle {
        Obstacle::BuildFailed => "the code does not build, or today's test does not build with it",
        _ => obstacle.clause(),
    }
}

/// For a commit that cargo cannot even read.
fn unbuilt(why: String) -> Attempt {
    Attempt {
        status: Status::Exited(1),
        ending: Ending::Neither(Obstacle::BuildFailed),
        output: why,
        tests: Default::default(),
    }
}
