//! Runs a plan's trials one after another, and tells a failing trial from a command that could not
//! be tried.

use std::ffi::OsString;
use std::time::{Duration, Instant};

use anyhow::Result;
use debug_probe::__cli::Redactor;

use super::build::{is_building, shell_build_step};
use super::store::StoredTrials;
use super::{Observations, Trace, Trial};
use crate::exit::problem;
use crate::host::console::Console;
use crate::host::process::{self, Launch, Mode, Status};
use crate::logs::Log;
use crate::runs::recorder::{OUTPUT_LINES_KEPT, Recorder};
use crate::runs::run::{End, build_step, command_line};
use crate::runs::store::StoredRun;
use crate::runs::test_output::{Ending, Obstacle, Tests, tail};
use crate::text::inert;

/// Tells a command, and the reset before it, the number of its run.
const TRIAL: &str = "DEBUG_PROBE_TRIAL";
/// Once the logs of passing runs fill this many bytes, further ones are deleted after they have
/// been read.
const PASSING_LOG_BYTES: u64 = 256 << 20;
/// How often progress is printed where no bar can be drawn.
const HEARTBEAT: Duration = Duration::from_secs(30);
const LINES_QUOTED: usize = 20;

/// A command as the user gave it, secrets included.
#[derive(Clone, Debug)]
pub enum Command {
    Words(Vec<OsString>),
    Shell(String),
}

impl Command {
    /// As one would type it, without its secrets.
    pub fn shown(&self, redactor: &Redactor) -> String {
        match self {
            Self::Words(_) => command_line(&redactor.command_line(&self.launch(None).words())),
            Self::Shell(line) => redactor
                .command_line(&Launch::shell(line, background(None)).words())
                .pop()
                .unwrap_or_default(),
        }
    }

    fn launch(&self, timeout: Option<Duration>) -> Launch {
        match self {
            Self::Words(words) => Launch::new(words, background(timeout)),
            Self::Shell(line) => Launch::shell(line, background(timeout)),
        }
    }

    fn build_step(&self) -> Option<Self> {
        match self {
            Self::Words(_) => Some(Self::Words(
                build_step(&self.launch(None).words())?
                    .into_iter()
                    .map(Into::into)
                    .collect(),
            )),
            Self::Shell(line) => shell_build_step(line).map(Self::Shell),
        }
    }
}

fn background(timeout: Option<Duration>) -> Mode {
    Mode::Background { timeout }
}

pub struct Runner<'a> {
    pub console: &'a Console,
    pub recorder: &'a Recorder<'a>,
    /// One for each arm.
    pub commands: Vec<Command>,
    pub reset: Option<Command>,
}

impl Runner<'_> {
    /// Builds what cargo commands need beforehand, so that a build neither fails a trial nor uses
    /// up its time.
    pub fn build(&self) -> Result<()> {
        for (arm, step) in self
            .commands
            .iter()
            .enumerate()
            .filter_map(|(arm, c)| Some((arm, c.build_step()?)))
        {
            let shown = step.shown(self.recorder.redactor());
            self.console
                .status("Building", format_args!("`{}`", inert(&shown)));
            let finished = Launch {
                env: self.env(arm),
                ..step.launch(None)
            }
            .run()?;
            match finished.status {
                Status::Interrupted => {
                    return Err(problem(
                        "interrupted before the first trial",
                        "run it again",
                    ));
                }
                // Cargo refuses `--doc --no-run`, and gives other codes for arguments that only the
                // real command takes.
                Status::Exited(101) if !shown.contains(" --doc") => {
                    let output = self
                        .recorder
                        .redactor()
                        .text(finished.output.as_deref().unwrap_or_default());
                    return Err(build_failed(&output));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Runs trials until the stopping rule is met, or the user interrupts. Every run is saved,
    /// whatever ends them.
    pub fn run(&self, stored: &mut StoredTrials) -> Result<Observations> {
        process::defer_interrupts();
        let observations = self.repeat(stored);
        stored.save().and(observations)
    }

    fn repeat(&self, stored: &mut StoredTrials) -> Result<Observations> {
        let plan = stored.trials.plan.clone();
        let progress = self.console.progress("Trials", plan.most_runs());
        let mut observations = Observations::default();
        let (mut next_save, mut last_heartbeat, mut passing_bytes) =
            (Instant::now(), Instant::now(), 0);
        for (index, arm) in plan.order().enumerate() {
            if stored.trials.is_complete() || process::interrupted() {
                break;
            }
            let Some((run, end)) = self.trial(stored, arm)? else {
                break;
            };
            let (failed, dir) = (!end.status.success(), stored.relative(&run.dir));
            if end.unprobed_binary && index == 0 && plan.hypothesis.is_none() {
                progress.suspend(|| {
                    self.console
                        .warn("that binary was built without probes; run it through cargo")
                });
            }
            stored.trials.runs.push(Trial {
                arm,
                status: end.status,
                duration_ms: end.duration_ms,
                dir,
            });

            let log = run.log_path();
            if plan.hypothesis.is_none() && observations.wants(failed) {
                let (trace, incomplete) = read(run, &mut observations)?;
                observations.add(trace, index, failed, incomplete);
            }
            if !failed {
                if passing_bytes > PASSING_LOG_BYTES {
                    let _ = fs_err::remove_file(&log);
                }
                passing_bytes += log.metadata().map_or(0, |log| log.len());
            }
            // The record is rewritten whole, so a long one is saved less often.
            if Instant::now() >= next_save {
                let began = Instant::now();
                stored.save()?;
                next_save = began + 10 * began.elapsed();
            }
            let so_far = format!(
                "{} of {} runs, {} failed",
                index + 1,
                plan.most_runs(),
                stored.trials.failures()
            );
            if progress.is_hidden() && last_heartbeat.elapsed() >= HEARTBEAT {
                self.console.status("Trials", &so_far);
                last_heartbeat = Instant::now();
            }
            progress.set_message(so_far);
            progress.inc(1);
        }
        Ok(observations)
    }

    /// Resets and runs once. `None` where the user interrupted it, since such a run neither passed
    /// nor failed.
    fn trial(&self, stored: &StoredTrials, arm: usize) -> Result<Option<(StoredRun, End)>> {
        let trials = &stored.trials;
        let number = trials.runs.len() + 1;
        let launch = |command: &Command| {
            let env = self
                .env(arm)
                .into_iter()
                .chain([(TRIAL.into(), number.to_string().into())])
                .collect();
            Launch {
                env,
                ..command.launch(Some(Duration::from_millis(trials.plan.timeout_ms)))
            }
        };
        if let Some(reset) = &self.reset {
            let finished = launch(reset).run()?;
            if finished.status == Status::Interrupted {
                return Ok(None);
            } else if !finished.status.success() {
                let output = self
                    .recorder
                    .redactor()
                    .text(finished.output.as_deref().unwrap_or_default());
                let message = format!(
                    "the reset failed before run {number}: {}{}",
                    finished.status,
                    quote(&output)
                );
                return Err(problem(
                    message,
                    "make `--reset` succeed even when there is nothing to reset",
                ));
            }
        }
        let name = format!("{}-{number}", trials.name);
        let run = self.recorder.record(
            stored.next_run_dir(),
            &name,
            launch(&self.commands[arm]),
            None,
        )?;
        let Some(end) = run
            .run
            .end
            .clone()
            .filter(|end| end.status != Status::Interrupted)
        else {
            return Ok(None);
        };
        let is_first = trials.runs.iter().all(|trial| trial.arm != arm);
        require_a_trial(&end, &trials.plan.arms[arm].command, is_first)?;
        Ok(Some((run, end)))
    }

    /// The second arm builds apart. It may be another copy of the same package, which cargo would
    /// take for the first.
    fn env(&self, arm: usize) -> Vec<(OsString, OsString)> {
        let mut env = self.recorder.env();
        for (_, dir) in env
            .iter_mut()
            .filter(|(name, _)| arm == 1 && name == "CARGO_TARGET_DIR")
        {
            dir.push("-second-arm");
        }
        env
    }
}

/// A run's log, and whether it is incomplete.
fn read(run: StoredRun, observations: &mut Observations) -> Result<(Trace, bool)> {
    if run.is_empty() {
        return Ok((Trace::default(), false));
    }
    let (trace, reading) = Log::of_run(run)?.fold(None, Trace::default, |trace, record| {
        observations.see(trace, record)
    })?;
    Ok((trace, reading.incomplete().is_some()))
}

/// Refuses a run whose end says nothing about the bug. What would be wrong from the start is only
/// looked for then.
fn require_a_trial(end: &End, command: &str, is_first: bool) -> Result<()> {
    let (output, command) = (end.output.as_deref().unwrap_or_default(), inert(command));
    let is_whole = output.lines().count() < OUTPUT_LINES_KEPT;
    match Tests::read(output).ending(end.status, output, false) {
        _ if end.build_failed => Err(build_failed(output)),
        Ending::Neither(Obstacle::BuildFailed) => Err(build_failed(output)),
        Ending::Hung if is_building(output) => Err(problem(
            format!(
                "`{command}` was still building at its time limit, which is not a failing trial"
            ),
            "raise `--timeout`; what was built so far is kept",
        )),
        Ending::Neither(Obstacle::NoTests) if is_first && is_whole => Err(problem(
            format!("`{command}` runs no test"),
            "check the test's name and the filter",
        )),
        Ending::Neither(Obstacle::NotStarted) if is_first => Err(problem(
            format!("`{command}` could not be started{}", quote(output)),
            "check the program's path",
        )),
        _ => Ok(()),
    }
}

fn build_failed(output: &str) -> anyhow::Error {
    problem(
        format!(
            "the build failed, which is not a failing trial{}",
            quote(output)
        ),
        "mend the build, then try again",
    )
}

fn quote(output: &str) -> String {
    tail(output, LINES_QUOTED)
        .lines()
        .map(|line| format!("\n  {}", inert(line)))
        .collect()
}
