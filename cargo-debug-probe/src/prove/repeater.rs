//! Runs the test command on one side of a proof, and counts what came of it.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use debug_probe::__cli::{Redactor, env};

use super::proof::Side;
use crate::builds::Env;
use crate::host::console::Console;
use crate::runs::suites::Tests;
use crate::runs::test_output::{Attempt, Ending, Obstacle, tail, without_backtraces};
use crate::scratch::Scratch;
use crate::scratch::tester::Tester;

/// How much of the end of a run's output is stored.
const OUTPUT_LINES: usize = 25;

pub struct Repeater<'a> {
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

impl Repeater<'_> {
    /// Runs the command on what is checked out.
    pub fn run(&self, command: &[String], times: u64) -> Result<Tested> {
        let tester = Tester::new(self.scratch, command, self.env.clone())?;
        if let Some(failed) = tester.failure_to_build()? {
            return Ok(Tested::new(Side {
                obstacle: failed.ending.obstacle(),
                output: self.excerpt(&failed.output),
                ..Side::default()
            }));
        }
        let mut launch = tester.launch(self.timeout)?;
        if let Some(log) = self.log {
            launch.env.push((env::LOG.into(), log.into()));
        }

        let mut tested = Tested::new(Side::default());
        let side = &mut tested.side;
        let progress = self.console.progress("Running", times);
        while side.runs < times && side.obstacle.is_none() {
            let finished = launch.run()?;
            let Attempt {
                ending,
                output,
                tests,
                ..
            } = tester.read(finished.status, finished.output.unwrap_or_default())?;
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

    fn excerpt(&self, output: &str) -> String {
        let output = without_backtraces(&self.scratch.output_for_user(output));
        tail(&self.redactor.text(&output), OUTPUT_LINES)
    }
}
