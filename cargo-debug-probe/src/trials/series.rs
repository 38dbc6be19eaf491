//! Runs a plan's trials one after another, and keeps the account of them.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use debug_probe::__cli::Schedule;
use indicatif::ProgressBar;

use super::by_result::TrialResult;
use super::observe::{Observations, PendingLog};
use super::plan::FIRST_ARM;
use super::runner::{Next, Runner};
use super::shake::{Ran, Trier, shake};
use super::store::StoredTrials;
use super::{Trial, Trials};
use crate::host::console::Console;
use crate::host::files;
use crate::host::process::{self, Status};
use crate::logs::Log;
use crate::runs::run::End;
use crate::runs::store::StoredRun;

/// Once the logs of passing runs fill this many bytes, further ones are deleted after they have
/// been read.
const PASSING_LOG_BYTES: u64 = 256 << 20;
/// The record is rewritten whole, so a long one is saved less often: a save begins at least this
/// many times its own duration after the last.
const SAVE_SPACING: u32 = 10;
/// How often progress is printed where no bar can be drawn.
const HEARTBEAT: Duration = Duration::from_secs(30);
/// Shaking makes a hang common. So after the first, a run counts as hung once it has taken this
/// many times as long as the slowest that passed, and at least [`SHORTEST_HANG`].
const HANG_FACTOR: u32 = 10;
const SHORTEST_HANG: Duration = Duration::from_secs(2);

pub struct Series<'a> {
    runner: &'a Runner<'a>,
    stored: &'a mut StoredTrials,
    progress: Progress<'a>,
    observations: Observations,
    passing_logs: PassingLogs,
    next_save: Instant,
    timeout: Duration,
    /// The runs that count in no arm.
    extra_runs: Vec<Trial>,
    /// The names of the probed functions that are test code.
    tests: BTreeSet<&'a str>,
}

impl<'a> Series<'a> {
    pub fn new(runner: &'a Runner<'a>, stored: &'a mut StoredTrials) -> Self {
        let probed = runner.recorder.probed().into_iter();
        let sites = probed.flat_map(|it| it.inserted.iter().chain(&it.in_source));
        let tests = sites.filter(|site| site.is_test).flat_map(|it| &it.names);
        Self {
            runner,
            progress: Progress::new(runner.console, stored.trials.plan.most_runs()),
            observations: Observations::default(),
            passing_logs: PassingLogs::default(),
            next_save: Instant::now(),
            timeout: Duration::from_millis(stored.trials.plan.timeout_ms),
            extra_runs: Vec::new(),
            tests: tests.map(String::as_str).collect(),
            stored,
        }
    }

    /// Until the stopping rule is met, or the user interrupts.
    pub fn run_all(&mut self) -> Result<()> {
        if let Some(seed) = self.stored.trials.plan.shake {
            let mut shaken = shake(self, seed)?;
            shaken.extra_runs = std::mem::take(&mut self.extra_runs);
            self.stored.trials.shaken = Some(shaken);
            return Ok(());
        }
        for arm in self.stored.trials.plan.order() {
            let Some((run, trial)) = self.make(arm, self.runner.request.schedule(), false)? else {
                break;
            };
            self.count(run, trial)?;
        }
        Ok(())
    }

    pub fn into_observations(self) -> Observations {
        self.observations
    }

    /// `None` if no more runs are to be made.
    fn make(
        &self,
        arm: usize,
        schedule: Option<&Schedule>,
        is_extra: bool,
    ) -> Result<Option<(StoredRun, Trial)>> {
        if (self.stored.trials.is_complete() && !is_extra) || process::interrupted() {
            return Ok(None);
        }
        let next = Next {
            number: self.stored.trials.runs.len() + self.extra_runs.len() + 1,
            arm,
            timeout: self.timeout,
            schedule,
        };
        let Some((run, end)) = self.runner.trial(self.stored, next)? else {
            return Ok(None);
        };
        self.warn_of(&run, &end, arm);
        let trial = Trial {
            arm,
            status: end.status,
            duration_ms: end.duration_ms,
            dir: self.stored.relative(&run.dir),
            failed_tests: end.failed_tests,
            retried: end.retried,
            outlasted: false,
        };
        Ok(Some((run, trial)))
    }

    fn warn_of(&self, run: &StoredRun, end: &End, arm: usize) {
        let Trials { plan, runs, .. } = &self.stored.trials;
        if plan.is_ranked() && runs.is_empty() && end.unprobed_binary {
            (self.progress).warn("that binary was built without probes; run it through cargo");
        }
        let is_first_of_arm = !runs.iter().any(|trial| trial.arm == arm);
        if is_first_of_arm && self.runner.recorder.inserts_probes() && run.is_empty() {
            self.progress.warn(
                "no probe fired in a run; `--probe` reaches only what cargo builds of this \
                 workspace",
            );
        }
        if end.retried && !runs.iter().any(|trial| trial.retried) {
            (self.progress).warn("a test that passes only when it is retried counts as failing");
        }
    }

    /// Makes a run one of the trials.
    fn count(&mut self, run: StoredRun, trial: Trial) -> Result<()> {
        let result = trial.result();
        let index = self.stored.trials.runs.len();
        self.stored.trials.runs.push(trial);

        let log_path = run.log_path();
        if self.stored.trials.plan.is_ranked() && self.observations.wants(result) {
            let log = read_log(run, &mut self.observations)?;
            self.observations.add(log, index, result);
        }
        if result == TrialResult::Passed {
            self.passing_logs.keep_or_delete(&log_path);
        }

        let now = Instant::now();
        if now >= self.next_save {
            self.stored.save()?;
            self.next_save = now + SAVE_SPACING * now.elapsed();
        }
        self.progress.advance(&self.stored.trials);
        Ok(())
    }

    fn shorten_timeout(&mut self) {
        let runs = self.stored.trials.runs.iter();
        let passed = runs.filter(|trial| trial.result() == TrialResult::Passed);
        let Some(slowest) = passed.map(|trial| trial.duration_ms).max() else {
            return;
        };
        let shorter = (HANG_FACTOR * Duration::from_millis(slowest)).max(SHORTEST_HANG);
        if shorter < self.timeout {
            self.timeout = shorter;
            let seconds = shorter.as_secs_f64();
            (self.progress).warn(&format!(
                "a run hung; from now on, {seconds:.1} s count as a hang"
            ));
        }
    }
}

impl Trier for Series<'_> {
    fn run(&mut self, schedule: &Schedule, is_extra: bool) -> Result<Option<Ran>> {
        let Some((run, trial)) = self.make(FIRST_ARM, Some(schedule), is_extra)? else {
            return Ok(None);
        };
        let ran = Ran {
            failed: trial.result() == TrialResult::Failed,
            tree: Log::of_run(run.clone())?.tree(None)?.0,
        };
        if trial.status == Status::TimedOut {
            self.shorten_timeout();
        }
        match is_extra {
            true => self.extra_runs.push(trial),
            false => self.count(run, trial)?,
        }
        Ok(Some(ran))
    }

    fn mark_as_outlasted(&mut self) {
        let last = (self.extra_runs.last_mut()).or(self.stored.trials.runs.last_mut());
        last.into_iter().for_each(|trial| trial.outlasted = true);
    }

    fn trials_done(&self) -> usize {
        self.stored.trials.runs.len()
    }

    fn is_test(&self, function: &str) -> bool {
        self.tests.contains(function)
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
