//! Runs a test command in the copy, and tells a verdict from a command that never came to one.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::Scratch;
use super::loud::{CargoCall, Loud};
use crate::builds::Env;
use crate::host::process::{Launch, Status};
use crate::runs::build::{build_step, shows_failed_build};
use crate::runs::test_output::{Attempt, Ending, Obstacle, Starts};

pub struct Tester<'a> {
    scratch: &'a Scratch,
    command: &'a [String],
    loud: Loud,
    /// Added to the environment of each build.
    env: Env,
}

impl<'a> Tester<'a> {
    /// `env` is added to the environment of the command, and of its build.
    pub fn new(scratch: &'a Scratch, command: &'a [String], env: Env) -> Result<Self> {
        Ok(Self {
            scratch,
            command,
            loud: Loud::new(command, &scratch.home)?,
            env,
        })
    }

    /// Builds what is checked out, with no time limit, so that a slow build does not count as a test
    /// that hangs.
    pub fn failure_to_build(&self) -> Result<Option<Attempt>> {
        match build_step(self.command) {
            Some(build) => self.failure_of(&build, None),
            None => Ok(None),
        }
    }

    pub fn launch(&self, timeout: Duration) -> Result<Launch> {
        let mut launch = self.scratch.launch(&self.loud.command, Some(timeout))?;
        launch.env.extend_from_slice(&self.loud.env);
        launch.env.extend_from_slice(&self.env);
        Ok(launch)
    }

    /// What came of a launch that has just ended in this way.
    pub fn read(&self, status: Status, output: String) -> Result<Attempt> {
        let mut attempt = Attempt::read(status, output, self.loud.starts);
        let calls = CargoCall::take_all(&self.scratch.home)?;
        if self.loud.starts == Starts::Unknown {
            attempt.ending = self.behind_a_script(&attempt, &calls)?;
        }
        Ok(attempt)
    }

    /// How a script really ended that started cargo in these ways.
    fn behind_a_script(&self, attempt: &Attempt, calls: &[CargoCall]) -> Result<Ending> {
        let ending = attempt.ending;
        if attempt.tests.any_suite() {
            return Ok(match ending {
                Ending::Failed if attempt.tests.all_passed() => {
                    Ending::Neither(Obstacle::NoTestFailed)
                }
                _ => ending,
            });
        }
        if ending == Ending::Failed {
            for call in calls {
                if let Some(build) = build_step(&call.words)
                    && let Some(failed) = self.failure_of(&build, Some(&call.cwd))?
                {
                    return Ok(failed.ending);
                }
            }
        }
        let is_decided = matches!(ending, Ending::Failed | Ending::Passed);
        if is_decided && calls.iter().any(CargoCall::runs_tests) {
            return Ok(Ending::Neither(Obstacle::HiddenTests));
        }
        Ok(ending)
    }

    /// Runs a build. One that fails for another reason than a compile error is left for the command
    /// itself to show.
    fn failure_of(&self, build: &[String], cwd: Option<&Path>) -> Result<Option<Attempt>> {
        let mut launch = self.scratch.launch(build, None)?;
        launch.env.extend_from_slice(&self.env);
        if let Some(cwd) = cwd.filter(|cwd| cwd.is_dir()) {
            launch.cwd = Some(cwd.into());
        }
        let built = launch.run()?;
        let output = built.output.unwrap_or_default();
        let has_failed = built.status == Status::Interrupted
            || (!built.status.success() && shows_failed_build(&output));
        Ok(has_failed.then(|| Attempt::read(built.status, output, Starts::Unknown)))
    }
}
