//! A command to explain, and the runs that it takes.

use std::cell::RefCell;
use std::ffi::OsString;

use anyhow::Result;

use super::pass::Pass;
use super::passes;
use super::since::Good;
use super::{Answer, Caveat, Recorded};
use crate::exit::problem;
use crate::host::cargo::ProjectFlags;
use crate::host::console::Console;
use crate::host::process::Status;
use crate::host::workspace::Workspace;
use crate::instrument::ProbePlan;
use crate::runs::build::runs_tests;
use crate::runs::provisional::Provisional;
use crate::runs::recorder;
use crate::runs::run::{Flaw, command_line};
use crate::runs::test_output::{Ending, Obstacle, Starts, tail};
use crate::text::{clip, inert};

const LINES_OF_A_BUILD: usize = 25;
const COMMAND_WIDTH: usize = 70;
const SHOW_THE_BUG: &str = "give a command that shows the bug";

/// Records a command with these probes, or with none.
pub type Record<'a> = &'a dyn Fn(Option<&Pass>, &[OsString]) -> Result<Provisional>;

pub struct Request<'a> {
    pub workspace: &'a Workspace,
    pub flags: &'a ProjectFlags,
    pub console: &'a Console,
    pub record: Record<'a>,
    pub command: &'a [OsString],
    /// The user's own choice of probes.
    pub chosen: Option<&'a ProbePlan>,
    /// A value or a text that the user has pointed at.
    pub wrong: Option<&'a str>,
    pub good: Option<Good<'a>>,
    /// The command must not be run a second time.
    pub is_once: bool,
}

/// Makes the runs of one request.
pub struct Runner<'a> {
    pub request: &'a Request<'a>,
    made: RefCell<Vec<Provisional>>,
}

impl Request<'_> {
    /// Of the runs that it takes, it gives the one that the answer rests on.
    pub fn answer(&self) -> Result<(Answer, Option<Provisional>)> {
        let runner = Runner {
            request: self,
            made: RefCell::default(),
        };
        let answer = match self.is_once {
            true => runner.answer_at_once(),
            false => runner.answer_in_passes(),
        }?;
        let mut made = runner.made.take().into_iter();
        let evidence = made.find(|it| Some(&it.0.run.name) == answer.run.as_ref());
        Ok((answer, evidence))
    }
}

impl Runner<'_> {
    /// Says that it runs the command, and for what `purpose`.
    pub fn run(
        &self,
        pass: Option<&Pass>,
        command: &[OsString],
        purpose: &str,
    ) -> Result<Recorded> {
        let request = self.request;
        let words: Vec<_> = command
            .iter()
            .map(|it| it.to_string_lossy().into())
            .collect();
        let line = command_line(&recorder::redactor(request.workspace)?.command_line(&words));
        let line = clip(&line, COMMAND_WIDTH);
        let verb = if self.made.borrow().is_empty() {
            "Running"
        } else {
            "Rerunning"
        };
        request
            .console
            .status(verb, format_args!("`{}` {purpose}", inert(&line)));

        let made = (request.record)(pass, command)?;
        let stored = made.0.clone();
        self.made.borrow_mut().push(made);
        if stored.run.status() == Some(Status::Interrupted) {
            return Err(problem(
                "the command was interrupted",
                "if it hangs, let `--timeout` end it, as in `why --timeout 5s`",
            ));
        }
        Recorded::read(stored, request.wrong)
    }

    fn answer_at_once(&self) -> Result<Answer> {
        let pass = Pass::first(self.request).with_locals();
        let recorded = self.run(Some(&pass), self.request.command, "once")?;
        require_a_verdict(&recorded)?;
        let mut answer = recorded.explain(self.request.workspace, None, None)?;
        answer.caveats.push(Caveat::NoPlainRun);
        Ok(answer)
    }

    fn answer_in_passes(&self) -> Result<Answer> {
        let plain = self.run(None, self.request.command, "as it is")?;
        require_a_verdict(&plain)?;
        passes::explain(self, &plain)
    }
}

/// It is an error if the command never came to its program or to a test.
fn require_a_verdict(recorded: &Recorded) -> Result<()> {
    let run = &recorded.stored().run;
    let starts = match runs_tests(&run.command) {
        true => Starts::Tests,
        false => Starts::Unknown,
    };
    let ending = |status| recorded.tests.ending(status, &recorded.output, starts);
    let Some(Ending::Neither(obstacle)) = run.status().map(ending) else {
        return Ok(());
    };
    let (what, help) = match obstacle {
        Obstacle::BuildFailed => (obstacle.clause(), Flaw::BuildFailed.remedy()),
        _ if run.status() == Some(Status::TimedOut) => (
            "the time limit came while cargo was still waiting",
            "try again, or raise `--timeout`",
        ),
        Obstacle::NotStarted => ("the command fails before it runs your code", SHOW_THE_BUG),
        _ => (obstacle.clause(), SHOW_THE_BUG),
    };
    let mut message = format!("{what}, so there is nothing to explain:");
    for line in tail(&recorded.output, LINES_OF_A_BUILD).lines() {
        message += &format!("\n{}", inert(line));
    }
    Err(problem(message, help))
}
