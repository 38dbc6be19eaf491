//! Runs the test command in the copy, and tells what came of it.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use debug_probe::__cli::{Redactor, env};

use super::proof::Side;
use crate::host::console::Console;
use crate::host::process::Status;
use crate::runs::build::{build_step, shows_failed_build};
use crate::runs::test_output::{Ending, Obstacle, Tests, tail};
use crate::scratch::Scratch;

/// How much of the end of a run's output is stored.
const OUTPUT_LINES: usize = 25;

pub struct Tester<'a> {
    pub scratch: &'a Scratch,
    pub console: &'a Console,
    pub redactor: &'a Redactor,
    pub timeout: Duration,
}

pub struct Tested {
    pub side: Side,
    /// The names of the tests that ran, where they were printed.
    pub ran: BTreeSet<String>,
}

impl Tester<'_> {
    /// Runs the command on what is checked out. Any probes in it write to `log`.
    pub fn run(&self, command: &[String], times: u64, log: Option<&Path>) -> Result<Tested> {
        let build = build_step(command);
        // Building first, with no time limit, keeps a slow build from counting as a test that
        // hangs.
        if let Some(build) = &build
            && let Some(side) = self.failure_to_build(build)?
        {
            let ran = BTreeSet::new();
            return Ok(Tested { side, ran });
        }
        let is_cargo_test =
            build.is_some_and(|build| build.last().is_some_and(|word| word == "--no-run"));
        let mut launch = self.scratch.launch(command, Some(self.timeout))?;
        if let Some(log) = log {
            launch.env.push((env::LOG.into(), log.into()));
        }

        let mut side = Side::default();
        let mut ran = BTreeSet::new();
        let progress = self.console.progress("Running", times);
        while side.runs < times && side.obstacle.is_none() {
            let finished = launch.run()?;
            let output = finished.output.unwrap_or_default();
            let tests = Tests::read(&output);
            let ending = tests.ending(finished.status, &output, is_cargo_test);
            if side.failures == 0 || matches!(ending, Ending::Neither(_)) {
                side.output = self.excerpt(&output);
            }
            side.count(ending, tests.failed);
            ran.extend(tests.ran);
            progress.inc(1);
        }
        progress.finish_and_clear();
        Ok(Tested { side, ran })
    }

    /// Runs the build. One that fails for another reason than a compile error is left for the
    /// command itself to show.
    fn failure_to_build(&self, build: &[String]) -> Result<Option<Side>> {
        let built = self.scratch.launch(build, None)?.run()?;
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
