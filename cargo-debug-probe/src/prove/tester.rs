//! Runs the test command in the copy, and tells what came of it.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;
use debug_probe::__cli::Redactor;

use super::proof::Side;
use crate::host::console::Console;
use crate::host::process::{Launch, Status};
use crate::runs::run::{build_step, shows_failed_build};
use crate::runs::test_output::{Ending, Obstacle, Tests, tail};
use crate::scratch::Scratch;

const OUTPUT_LINES: usize = 25;

pub struct Tester<'a> {
    pub scratch: &'a Scratch,
    pub console: &'a Console,
    pub redactor: &'a Redactor,
    pub timeout: Duration,
}

impl Tester<'_> {
    /// Runs the command on what is checked out. Also gives the names of the tests that ran, where
    /// they were printed.
    pub fn run(
        &self,
        command: &[String],
        times: u64,
        prepare: impl Fn(&mut Launch),
    ) -> Result<(Side, BTreeSet<String>)> {
        let (mut side, mut ran) = (Side::default(), BTreeSet::new());
        let build = build_step(command);
        // Building first, with no time limit, keeps a slow build from counting as a test that
        // hangs.
        if let Some(build) = &build {
            let built = self.scratch.launch(build, None)?.run()?;
            let output = built.output.unwrap_or_default();
            if built.status == Status::Interrupted
                || (!built.status.success() && shows_failed_build(&output))
            {
                let obstacle = if built.status == Status::Interrupted {
                    Obstacle::Interrupted
                } else {
                    Obstacle::BuildFailed
                };
                return Ok((
                    Side {
                        obstacle: Some(obstacle),
                        output: self.kept(&output),
                        ..side
                    },
                    ran,
                ));
            }
        }
        let cargo_test =
            build.is_some_and(|build| build.last().is_some_and(|word| word == "--no-run"));
        let mut launch = self.scratch.launch(command, Some(self.timeout))?;
        prepare(&mut launch);
        let progress = self.console.progress("Running", times);
        while side.runs < times && side.obstacle.is_none() {
            let finished = launch.run()?;
            let output = finished.output.unwrap_or_default();
            let tests = Tests::read(&output);
            let ending = tests.ending(finished.status, &output, cargo_test);
            if side.failures == 0 || matches!(ending, Ending::Neither(_)) {
                side.output = self.kept(&output);
            }
            side.count(ending, tests.failed);
            ran.extend(tests.ran);
            progress.inc(1);
        }
        progress.finish_and_clear();
        Ok((side, ran))
    }

    fn kept(&self, output: &str) -> String {
        tail(
            &self.redactor.text(&self.scratch.localised(output)),
            OUTPUT_LINES,
        )
    }
}
