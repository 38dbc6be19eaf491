//! Runs a plan's trials one after another, and tells a failing trial from a command that could not
//! be tried.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::ProgressBar;

use super::by_result::TrialResult;
use super::command::Command;
use super::observe::{Observations, PendingLog};
use super::plan::{Request, SECOND_ARM};
use super::store::StoredTrials;
use super::{Trial, Trials};
use crate::builds::Lane;
use crate::exit::problem;
use crate::host::console::Console;
use crate::host::files;
use crate::host::process::{self, Finished, Launch, Status};
use crate::logs::Log;
use crate::runs::build::{is_building, runs_tests};
use crate::runs::recorder::{OUTPUT_LINES_KEPT, Recorder};
use crate::runs::run::End;
use crate::runs::store::StoredRun;
use crate::runs::suites::Tests;
use crate::runs::test_output::{Ending, Obstacle, Starts, tail};
use crate::text::inert;

/// Tells a command, and the reset before it, the number of its run.
const TRIAL_VARIABLE: &str = "DEBUG_PROBE_TRIAL";
/// Once the logs of passing runs fill this many bytes, further ones are deleted after they have
/// been read.
const PASSING_LOG_BYTES: u64 = 256 << 20;
/// The record is rewritten whole, so a long one is saved less often: a save begins at least this
/// many times its own duration after the last.
const SAVE_SPACING: u32 = 10;
/// How often progress is printed where no bar can be drawn.
const HEARTBEAT: Duration = Duration::from_secs(30);
/// How cargo ends when the build fails. It has other codes for arguments that only the real command
/// takes.
const CARGO_FAILED: Status = Status::Exited(101);
const LINES_QUOTED: usize = 20;

pub struct Runner<'a> {
    pub console: &'a Console,
    pub recorder: &'a Recorder<'a>,
    pub request: &'a Request,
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
        let observations = self.repeat(stored);
        stored.save()?;
        observations
    }

    fn repeat(&self, stored: &mut StoredTrials) -> Result<Observations> {
        let is_ranked = stored.trials.plan.is_ranked();
        let mut progress = Progress::new(self.console, stored.trials.plan.most_runs());
        let mut observations = Observations::default();
        let mut passing_logs = PassingLogs::default();
        let mut next_save = Instant::now();
        for (index, arm) in stored.trials.plan.order().enumerate() {
            if stored.trials.is_complete() || process::interrupted() {
                break;
            }
            let Some((run, end)) = self.trial(stored, arm)? else {
                break;
            };
            if is_ranked && index == 0 && end.unprobed_binary {
                progress.warn("that binary was built without probes; run it through cargo");
            }
            let is_first_of_arm = !stored.trials.runs.iter().any(|trial| trial.arm == arm);
            if is_first_of_arm && self.recorder.inserts_probes() && run.is_empty() {
                progress.warn(
                    "no probe fired in a run; `--probe` reaches only what cargo builds of this \
                     workspace",
                );
            }
            if end.retried && !stored.trials.runs.iter().any(|trial| trial.retried) {
                progress.warn("a test that passes only when it is retried counts as failing");
            }
            let trial = Trial {
                arm,
                status: end.status,
                duration_ms: end.duration_ms,
                dir: stored.relative(&run.dir),
                failed_tests: end.failed_tests,
                retried: end.retried,
            };
            let result = trial.result();
            stored.trials.runs.push(trial);

            let log_path = run.log_path();
            if is_ranked && observations.wants(result) {
                let log = read_log(run, &mut observations)?;
                observations.add(log, index, result);
            }
            if result == TrialResult::Passed {
                passing_logs.keep_or_delete(&log_path);
            }

            let now = Instant::now();
            if now >= next_save {
                stored.save()?;
                next_save = now + SAVE_SPACING * now.elapsed();
            }
            progress.advance(&stored.trials);
        }
        Ok(observations)
    }

    /// Resets and runs once. `None` where the user interrupted it, since such a run neither passed
    /// nor failed.
    fn trial(&self, stored: &StoredTrials, arm: usize) -> Result<Option<(StoredRun, End)>> {
        let trials = &stored.trials;
        let number = trials.runs.len() + 1;
        let launch = |command: &Command| {
            let timeout = Duration::from_millis(trials.plan.timeout_ms);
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

        let dir = stored.next_run_dir();
        let name = format!("{}-{number}", trials.name);
        let launch = launch(&self.request.command(arm));
        let run = self.recorder.record(dir, &name, launch, None)?;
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

/// A bar on a terminal, and a line now and then elsewhere.
struct Progress<'a> {
    console: &'a Console,
    bar: ProgressBar,
    last_line: Instant,
}

impl<'a> Progress<'a> {
    fn new(console: &'a Console, most_runs: u64) -> Self {
        Self {
            console,
            bar: console.progress("Trials", most_runs),
            last_line: Instant::now(),
        }
    }

    fn warn(&self, warning: &str) {
        self.bar.suspend(|| self.console.warn(warning));
    }

    fn advance(&mut self, trials: &Trials) {
        let done = trials.runs.len();
        let most = trials.plan.most_runs();
        let so_far = format!("{done} of {most} runs, {} failed", trials.failures());
        if self.bar.is_hidden() && self.last_line.elapsed() >= HEARTBEAT {
            self.console.status("Trials", &so_far);
            self.last_line = Instant::now();
        }
        self.bar.set_message(so_far);
        self.bar.inc(1);
    }
}

/// Bounds the room that the logs of passing runs take on disk.
#[derive(Default)]
struct PassingLogs {
    bytes: u64,
}

impl PassingLogs {
    fn keep_or_delete(&mut self, log: &Path) {
        if self.bytes > PASSING_LOG_BYTES {
            // A log that cannot be deleted is no reason to stop the trials.
            let _ = files::delete(log);
        } else if let Ok(metadata) = log.metadata() {
            self.bytes += metadata.len();
        }
    }
}

fn read_log(run: StoredRun, observations: &mut Observations) -> Result<PendingLog> {
    if run.is_empty() {
        return Ok(PendingLog::default());
    }
    let (mut log, reading) = Log::of_run(run)?.fold(None, PendingLog::default, |log, record| {
        observations.see(log, record);
    })?;
    log.incomplete = reading.incomplete().is_some();
    Ok(log)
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
