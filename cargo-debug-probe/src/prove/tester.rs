//! Runs the test command in the copy, and tells what came of it.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use debug_probe::__cli::{Redactor, env};

use super::loud::{CargoCall, Loud};
use super::proof::Side;
use crate::builds::Env;
use crate::host::console::Console;
use crate::host::process::Status;
use crate::runs::build::{build_step, shows_failed_build};
use crate::runs::suites::Tests;
use crate::runs::test_output::{Ending, Obstacle, Starts, tail};
use crate::scratch::Scratch;

/// How much of the end of a run's output is stored.
const OUTPUT_LINES: usize = 25;

pub struct Tester<'a> {
    pub scratch: &'a Scratch,
    pub console: &'a Console,
    pub redactor: &'a Redactor,
    pub timeout: Duration,
    /// Added to the environment of the command, and of its build.
    pub env: Env,
    /// Where any probes in the command write. Those that fire during its build do not.
    pub log: Option<&'a Path>,
}

pub struct Tested {
    pub side: Side,
    /// The tests of the runs that failed, one for each set of failures.
    failing: Vec<Tests>,
    /// Those of the last run.
    pub last: Tests,
}

impl Tested {
    fn new(side: Side) -> Self {
        Self {
            side,
            failing: Vec::new(),
            last: Tests::default(),
        }
    }

    /// A pass counts only if all that failed before is seen to pass.
    pub fn confirm_same_tests(&mut self, before: &Self) {
        let mut failing = before.failing.iter();
        if self.side.failures == 0 && !failing.all(|tests| self.last.pass_where_failed(tests)) {
            self.side.obstacle.get_or_insert(Obstacle::OtherTests);
        }
    }
}

impl Tester<'_> {
    /// Runs the command on what is checked out.
    pub fn run(&self, command: &[String], times: u64) -> Result<Tested> {
        // Building first, with no time limit, keeps a slow build from counting as a test that
        // hangs.
        if let Some(build) = build_step(command)
            && let Some(side) = self.failure_to_build(&build, None)?
        {
            return Ok(Tested::new(side));
        }
        let loud = Loud::new(command, &self.scratch.home)?;
        let mut launch = self.scratch.launch(&loud.command, Some(self.timeout))?;
        launch.env.extend(loud.env);
        launch.env.extend_from_slice(&self.env);
        if let Some(log) = self.log {
            launch.env.push((env::LOG.into(), log.into()));
        }

        let mut tested = Tested::new(Side::default());
        let side = &mut tested.side;
        let progress = self.console.progress("Running", times);
        while side.runs < times && side.obstacle.is_none() {
            let finished = launch.run()?;
            let output = finished.output.unwrap_or_default();
            let tests = Tests::read(&output);
            let mut ending = tests.ending(finished.status, &output, loud.starts);
            let calls = CargoCall::take_all(&self.scratch.home)?;
            if loud.starts == Starts::Unknown {
                ending = self.behind_a_script(ending, &tests, &calls)?;
            }
            if side.failures == 0 || matches!(ending, Ending::Neither(_)) {
                side.output = self.excerpt(&output);
            }
            let failed = tests.failed();
            side.count(ending, failed.clone());
            let is_new = !tested.failing.iter().any(|seen| seen.failed() == failed);
            if matches!(ending, Ending::Failed | Ending::Hung) && is_new {
                tested.failing.push(tests.clone());
            }
            tested.last = tests;
            progress.inc(1);
        }
        progress.finish_and_clear();
        Ok(tested)
    }

    /// How a script really ended that printed these tests, and started cargo in these ways.
    fn behind_a_script(
        &self,
        ending: Ending,
        tests: &Tests,
        calls: &[CargoCall],
    ) -> Result<Ending> {
        if tests.any_suite() {
            return Ok(match ending {
                Ending::Failed if tests.all_passed() => Ending::Neither(Obstacle::NoTestFailed),
                _ => ending,
            });
        }
        if ending == Ending::Failed {
            for call in calls {
                if let Some(build) = build_step(&call.words)
                    && let Some(side) = self.failure_to_build(&build, Some(&call.cwd))?
                    && let Some(obstacle) = side.obstacle
                {
                    return Ok(Ending::Neither(obstacle));
                }
            }
        }
        let is_decided = matches!(ending, Ending::Failed | Ending::Passed);
        if is_decided && calls.iter().any(CargoCall::runs_tests) {
            return Ok(Ending::Neither(Obstacle::HiddenTests));
        }
        Ok(ending)
    }

    /// Runs the build. One that fails for another reason than a compile error is left for the
    /// command itself to show.
    fn failure_to_build(&self, build: &[String], cwd: Option<&Path>) -> Result<Option<Side>> {
        let mut launch = self.scratch.launch(build, None)?;
        launch.env.extend_from_slice(&self.env);
        if let Some(cwd) = cwd.filter(|cwd| cwd.is_dir()) {
            launch.cwd = Some(cwd.into());
        }
        let built = launch.run()?;
        let output = built.output.unwrap_or_default();
        let obstacle = if built.status == Status::Interrupted {
            Obstacle::Interrupted
        } else if !built.status.success() && shows_failed_build(&output) {
            Obstacle::BuildFailed
        } else {
            return Ok(None);
        };
        Ok(Some(Side {
            obstacle: Some(obstacle),
            output: self.excerpt(&output),
            ..Side::default()
        }))
    }

    fn excerpt(&self, output: &str) -> String {
        let output = self.scratch.output_for_user(output);
        tail(&self.redactor.text(&output), OUTPUT_LINES)
    }
}
