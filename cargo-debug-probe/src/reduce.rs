//! Shrinks an input while a command fails on it in the same way, and records the result beside the
//! nearest input that passes.
//!
//! `shrink` tries the `edits` that `pieces` and `records` make possible, and `runner` runs the command
//! on each.

mod edits;
mod pieces;
mod records;
mod runner;
mod secrets;
mod shrink;

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use self::runner::Runner;
use self::shrink::{Judge, Shrinker, Tried};
use crate::compare::Pair;
use crate::exit::problem;
use crate::explain::pass::Pass;
use crate::failure::symptom::{Showing, Symptom};
use crate::failure::{Failure, Kind};
use crate::fingerprint::digest::digest;
use crate::host::console::Console;
use crate::host::files::Stored;
use crate::host::process::{self, Launch, Status};
use crate::host::workspace::Workspace;
use crate::resume::Checkpoint;
use crate::runs::build::building;
use crate::runs::provisional::Provisional;
use crate::runs::recorder;
use crate::runs::test_output::{Ending, Obstacle, tail};
use crate::text::time::duration;
use crate::text::{count, inert};

const OUTPUT_LINES: usize = 25;
/// Where the failure is no hang, a candidate gets this many times as long as the original took, and
/// at least [`LEAST_PATIENCE`].
const PATIENCE: u32 = 10;
const LEAST_PATIENCE: Duration = Duration::from_secs(5);
/// How often the search is saved, and tells how far it is.
const CHECKPOINT_EVERY: Duration = Duration::from_secs(2);

impl Stored for Tried {
    const FORMAT: &'static str = "debug-probe-reduce/1";
}

pub struct Request<'a> {
    pub workspace: &'a Workspace,
    pub console: &'a Console,
    /// Never empty.
    pub command: &'a [String],
    pub path: &'a Path,
    pub input: &'a [u8],
    /// Where the result goes.
    pub output: &'a Path,
    /// A text by which the user knows the failure.
    pub wrong: Option<&'a str>,
    pub timeout: Duration,
    pub jobs: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Conclusion {
    Reduced,
    DoesNotFail,
    /// It fails with an empty stdin too, and was given no path.
    MayNotReadIt,
    Interrupted,
}

pub struct Reduced {
    pub conclusion: Conclusion,
    pub failure: Option<Failure>,
    /// The smallest input that fails.
    pub best: Vec<u8>,
    /// The one that differs least from it, of those that passed.
    pub nearest: Option<Vec<u8>>,
    /// One of the two has part of a secret, so they are neither shown nor recorded.
    pub holds_a_secret: bool,
    pub runs: usize,
}

/// A search that has seen the original fail.
pub struct Reducer<'a> {
    request: &'a Request<'a>,
    runner: Runner,
    symptom: Option<Symptom>,
    checkpoint: Checkpoint,
    /// The time limit of a candidate.
    patience: Duration,
    last_saved: Instant,
}

impl<'a> Reducer<'a> {
    /// Runs the original. It is an error if the command never comes to read it.
    pub fn start(request: &'a Request<'a>) -> Result<Self> {
        let Request {
            workspace,
            console,
            command,
            input,
            timeout,
            ..
        } = *request;
        let question = format!("reduce {} {:?} {timeout:?}", digest(input), request.wrong);
        let checkpoint = Checkpoint::of(workspace, command, &question)?;
        let runner = Runner::new(command, request.path, recorder::redactor(workspace)?)?;
        process::defer_interrupts();
        let how = if runner.passes_a_path() {
            "by its path"
        } else {
            "as stdin"
        };
        let bytes = count(input.len(), "byte");
        console.status("Running", format_args!("the command on {bytes}, {how}"));
        let launch = runner.launch(input, 0, timeout)?;
        // If it fails, the command itself says so again.
        building(&launch).map(|build| build.run()).transpose()?;
        let finished = launch.run()?;
        let attempt = runner.read(finished.status, &finished.output.unwrap_or_default());
        if finished.status == Status::Interrupted {
            return Err(problem("the command was interrupted", "run `reduce` again"));
        }
        if let Ending::Neither(obstacle) = attempt.ending {
            let what = match obstacle {
                Obstacle::NotStarted => "the command fails before it runs your code",
                _ => obstacle.clause(),
            };
            let output = tail(&attempt.output, OUTPUT_LINES);
            let lines = String::from_iter(output.lines().map(|it| format!("\n{}", inert(it))));
            let message = format!("{what}, so there is nothing to reduce{lines}");
            return Err(problem(message, "give a command that shows the bug"));
        }
        let symptom = Symptom::of(&attempt, request.wrong);
        if symptom
            .as_ref()
            .is_some_and(|it| it.failure.kind == Kind::Hang)
        {
            console.warn(format_args!(
                "each candidate that still hangs takes {}; `--timeout` makes that shorter",
                duration(timeout.as_nanos() as u64)
            ));
        }
        Ok(Self {
            request,
            runner,
            symptom,
            checkpoint,
            patience: (finished.duration * PATIENCE)
                .max(LEAST_PATIENCE)
                .min(timeout),
            last_saved: Instant::now(),
        })
    }

    /// `save` is given the best input, also if the search ends with an error.
    pub fn reduce(&mut self, save: &dyn Fn(&[u8]) -> Result<()>) -> Result<Reduced> {
        let console = self.request.console;
        let mut shrinker = Shrinker {
            best: self.request.input.into(),
            tried: self.checkpoint.load(console),
        };
        if let runs @ 1.. = shrinker.tried.candidates.len() {
            console.status("Resuming", format!("after {}", count(runs, "run")));
        }
        let ended = match self.symptom {
            Some(_) => (shrinker.run(self))
                .and_then(|()| shrinker.nearest_that_passes(self.request.input, self)),
            None => Ok(None),
        };
        let conclusion = match ended {
            _ if self.symptom.is_none() => Conclusion::DoesNotFail,
            Err(_) => Conclusion::Interrupted,
            _ if shrinker.best.is_empty() && !self.runner.passes_a_path() => {
                Conclusion::MayNotReadIt
            }
            _ => Conclusion::Reduced,
        };
        if matches!(conclusion, Conclusion::Reduced | Conclusion::Interrupted) {
            self.checkpoint.save(&shrinker.tried)?;
            save(&shrinker.best)?;
        }
        let nearest = match ended {
            Ok(nearest) => self.checkpoint.discard().map(|()| nearest)?,
            Err(_) if process::interrupted() => None,
            Err(error) => return Err(error),
        };
        let holds_a_secret = nearest.as_ref().is_some_and(|nearest| {
            let both = [&shrinker.best[..], nearest];
            secrets::are_in(&both, self.request.input, &self.runner.redactor)
        });
        Ok(Reduced {
            conclusion,
            holds_a_secret,
            failure: self.symptom.as_ref().map(|it| it.failure.clone()),
            nearest,
            runs: 1 + shrinker.tried.candidates.len(),
            best: shrinker.best,
        })
    }

    /// Records the result and the nearest input that passes. It is an error if the two runs cannot be
    /// compared.
    pub fn record(
        &self,
        reduced: &mut Reduced,
        mut pass: Pass,
        record: &dyn Fn(&Pass, Launch) -> Result<Provisional>,
    ) -> Result<Pair<Provisional>> {
        if reduced.best.is_empty() {
            bail!(
                "it fails in the same way on an empty file, so it may not read this one, or may miss \
                 the files beside it"
            );
        }
        if reduced.holds_a_secret {
            bail!("the result holds part of a secret, which a log would give away");
        }
        let (Some(nearest), Some(symptom)) = (&reduced.nearest, &self.symptom) else {
            bail!("no input that differs a little from it passes");
        };
        let mut recording = |input: &[u8], wanted: Showing| loop {
            let recording = record(&pass, self.runner.launch(input, 0, self.request.timeout)?)?;
            reduced.runs += 1;
            let stored = &recording.0;
            let status = stored.run.status().unwrap_or(Status::Interrupted);
            if stored.is_empty() {
                bail!("no probe fired; the command must have cargo build it, as `cargo run` does");
            }
            if symptom.with_input(&self.runner.read(status, &stored.output()?)) != wanted {
                bail!("with probes, the command ended otherwise");
            }
            if !pass.make_room_in(stored)? {
                return Ok(recording);
            }
        };
        let mut bad = recording(&reduced.best, Showing::Failed)?;
        // A report gives this as the way to reproduce the bug, when the candidate is long gone.
        bad.0.run.command = self.runner.command_on(self.request.output);
        Ok(Pair::new(recording(nearest, Showing::Passed)?, bad))
    }
}

impl Judge for Reducer<'_> {
    fn jobs(&self) -> usize {
        self.request.jobs
    }

    fn judge(
        &mut self,
        candidates: &[Vec<u8>],
        best: &[u8],
        tried: &Tried,
    ) -> Result<Vec<Showing>> {
        if self.last_saved.elapsed() >= CHECKPOINT_EVERY {
            self.checkpoint.save(tried)?;
            self.last_saved = Instant::now();
            let runs = count(tried.candidates.len(), "run");
            let what = format!("{} after {runs}", count(best.len(), "byte"));
            self.request.console.status("Reducing", what);
        }
        let all_finished = self.runner.run(candidates, self.patience)?;
        if process::interrupted() {
            bail!("interrupted");
        }
        let showing = |finished: process::Finished| {
            let attempt = (self.runner).read(finished.status, &finished.output.unwrap_or_default());
            (self.symptom.as_ref()).map_or(Showing::Other, |it| it.with_input(&attempt))
        };
        Ok(all_finished.into_iter().map(showing).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_of_format_1_opens() {
        let sample = concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/../tests/samples/reduce-1/search.json"
        );
        let tried: Tried = crate::host::files::load(sample.as_ref()).unwrap().unwrap();
        assert_eq!(tried.candidates[&digest(b"")], Showing::Passed);
    }
}
