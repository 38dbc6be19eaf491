//! Builds and runs a trial, and tells one that fails from a command that could not be tried.

use std::time::Duration;

use anyhow::Result;
use debug_probe::__cli::Schedule;

use super::command::Command;
use super::observe::Observations;
use super::plan::{Request, SECOND_ARM};
use super::series::Series;
use super::store::StoredTrials;
use crate::builds::Lane;
use crate::exit::problem;
use crate::host::console::Console;
use crate::host::process::{self, Finished, Launch, Status};
use crate::runs::build::{is_building, runs_tests};
use crate::runs::recorder::{OUTPUT_LINES_KEPT, Recorder};
use crate::runs::run::End;
use crate::runs::store::StoredRun;
use crate::runs::suites::Tests;
use crate::runs::test_output::{Ending, Obstacle, Starts, tail};
use crate::text::inert;

/// Tells a command, and the reset before it, the number of its run.
const TRIAL_VARIABLE: &str = "DEBUG_PROBE_TRIAL";
/// How cargo ends when the build fails. It has other codes for arguments that only the real command
/// takes.
const CARGO_FAILED: Status = Status::Exited(101);
const LINES_QUOTED: usize = 20;

pub struct Runner<'a> {
    pub console: &'a Console,
    pub recorder: &'a Recorder<'a>,
    pub request: &'a Request,
}

/// One run to make.
pub(super) struct Next<'a> {
    /// From 1.
    pub number: usize,
    pub arm: usize,
    pub timeout: Duration,
    pub schedule: Option<&'a Schedule>,
}

impl Runner<'_> {
    /// Builds what cargo commands need beforehand, so that a build neither fails a trial nor uses
    /// up its time.
    pub fn build(&self) -> Result<()> {
        for &arm in self.request.arms() {
            let Some(step) = self.request.command(arm).build_step() else {
                continue;
            };
            let shown = step.shown(self.recorder.redactor());
            self.console
                .status("Building", format_args!("`{}`", inert(&shown)));
            let finished = self.launch(&step, arm, None).run()?;
            if finished.status == Status::Interrupted {
                let message = "interrupted before the first trial";
                return Err(problem(message, "run it again"));
            }
            // Cargo refuses `--doc --no-run`, which says nothing about the build.
            if finished.status == CARGO_FAILED && !shown.contains(" --doc") {
                return Err(build_failed(&self.redacted_output(&finished)));
            }
        }
        Ok(())
    }

    /// Runs trials until the stopping rule is met, or the user interrupts. Every run is saved,
    /// whatever ends them.
    pub fn run(&self, stored: &mut StoredTrials) -> Result<Observations> {
        process::defer_interrupts();
        let mut series = Series::new(self, stored);
        let ran = series.run_all();
        let observations = series.into_observations();
        stored.save()?;
        ran.map(|()| observations)
    }

    /// Resets and runs once. `None` where the user interrupted it, since such a run neither passed
    /// nor failed.
    pub(super) fn trial(
        &self,
        stored: &StoredTrials,
        next: Next<'_>,
    ) -> Result<Option<(StoredRun, End)>> {
        let trials = &stored.trials;
        let Next {
            number,
            arm,
            timeout,
            schedule,
        } = next;
        let launch = |command: &Command| {
            let mut launch = self.launch(command, arm, Some(timeout));
            let variable = (TRIAL_VARIABLE.into(), number.to_string().into());
            launch.env.push(variable);
            launch
        };
        if let Some(reset) = self.request.reset_command() {
            let finished = launch(&reset).run()?;
            if finished.status == Status::Interrupted {
                return Ok(None);
            }
            if !finished.status.success() {
                return Err(self.reset_failed(&finished, number));
            }
        }

        let dir = stored.run_dir(number);
        let name = format!("{}-{number}", trials.name);
        let launch = launch(&self.request.command(arm));
        let run = self.recorder.record(dir, &name, launch, None, schedule)?;
        let end = match &run.run.end {
            Some(end) if end.status != Status::Interrupted => end.clone(),
            Some(_) | None => return Ok(None),
        };
        let is_first = trials.runs.iter().all(|trial| trial.arm != arm);
        require_a_trial(&end, &trials.plan.arms[arm].command, is_first)?;
        Ok(Some((run, end)))
    }

    fn launch(&self, command: &Command, arm: usize, timeout: Option<Duration>) -> Launch {
        let lane = match arm {
            SECOND_ARM => Lane::Second,
            _ => Lane::First,
        };
        let mut launch = command.launch(timeout);
        launch.env = self.recorder.env(&launch, lane);
        launch
    }

    fn reset_failed(&self, finished: &Finished, number: usize) -> anyhow::Error {
        let status = finished.status;
        let output = quote(&self.redacted_output(finished));
        problem(
            format!("the reset failed before run {number}: {status}{output}"),
            "make `--reset` succeed even when there is nothing to reset",
        )
    }

    fn redacted_output(&self, finished: &Finished) -> String {
        let output = finished.output.as_deref().unwrap_or_default();
        self.recorder.redactor().text(output).into()
    }
}

/// Refuses a run whose end says nothing about the bug.
///
/// A wrong path or filter shows in the first run of an arm. In a later run, the same signs may be
/// the bug itself.
fn require_a_trial(end: &End, command: &str, is_first: bool) -> Result<()> {
    let output = end.output.as_deref().unwrap_or_default();
    if end.build_failed {
        return Err(build_failed(output));
    }
    let has_whole_output = output.lines().count() < OUTPUT_LINES_KEPT;
    let words = shlex::split(command).unwrap_or_default();
    let starts = if end.status.success() && runs_tests(&words) {
        Starts::Tests
    } else {
        Starts::Unknown
    };
    let command = inert(command);
    match Tests::read(output).ending(end.status, output, starts) {
        Ending::Neither(Obstacle::BuildFailed) => Err(build_failed(output)),
        _ if end.status == Status::TimedOut && is_building(output) => Err(problem(
            format!(
                "`{command}` was still building at its time limit, which is not a failing trial"
            ),
            "raise `--timeout`; what was built so far is kept",
        )),
        Ending::Neither(Obstacle::NoTests) if is_first && has_whole_output => Err(problem(
            format!("`{command}` runs no test"),
            "check the test's name and the filter",
        )),
        Ending::Neither(Obstacle::NotStarted) if is_first => Err(problem(
            format!("`{command}` could not be started{}", quote(output)),
            "check the program's path and its arguments",
        )),
        Ending::Passed if !end.failed_tests.is_empty() => Err(problem(
            format!("a test failed, yet `{command}` exited 0"),
            "let the command fail with its tests; for a pipe, `set -o pipefail` in bash",
        )),
        _ => Ok(()),
    }
}

fn build_failed(output: &str) -> anyhow::Error {
    let output = quote(output);
    problem(
        format!("the build failed, which is not a failing trial{output}"),
        "mend the build, then try again",
    )
}

/// The last lines of some output, each indented on a new line, to end a message with.
fn quote(output: &str) -> String {
    tail(output, LINES_QUOTED)
        .lines()
        .map(|line| format!("\n  {}", inert(line)))
        .collect()
}
