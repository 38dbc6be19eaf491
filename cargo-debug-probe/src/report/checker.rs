//! Runs the commands of the closing checklist in the user's tree, and records how they end.

use std::time::Duration;

use anyhow::Result;
use debug_probe::__cli::{Redactor, marker};

use crate::exit::problem;
use crate::host::console::Console;
use crate::host::files;
use crate::host::process::{Finished, Launch, Mode, Status};
use crate::hunt::Hunt;
use crate::hunt::claim::{Check, Cited, Claim, Evidence, Finding, Purpose};
use crate::runs::recorder;
use crate::runs::run::Run;
use crate::runs::test_output::tail;
use crate::text::inert;

const DEFAULT_PROJECT_CHECK: &str = "cargo test --workspace";
/// How many of the last lines of a failed check's output are printed.
const OUTPUT_LINES: usize = 15;

pub struct CheckOptions<'a> {
    /// The shell line of the project's check, where it is not the default one.
    pub project_check: Option<&'a str>,
    pub repeat_reproduction: bool,
    /// For each run.
    pub timeout: Duration,
    pub offline: bool,
}

pub(super) struct Checker<'a> {
    hunt: &'a Hunt,
    options: &'a CheckOptions<'a>,
    console: &'a Console,
    redactor: Redactor,
}

impl<'a> Checker<'a> {
    pub fn new(
        hunt: &'a Hunt,
        options: &'a CheckOptions<'a>,
        console: &'a Console,
    ) -> Result<Self> {
        Ok(Self {
            hunt,
            options,
            console,
            redactor: recorder::redactor(&hunt.workspace)?,
        })
    }

    pub fn project(&self) -> Result<()> {
        let line = self.options.project_check.unwrap_or(DEFAULT_PROJECT_CHECK);
        let mut launch = Launch::shell(line, self.mode());
        launch.cwd = Some(self.hunt.workspace.root.clone());
        self.check(Purpose::Project, &self.redactor.text(line), launch, 1)
    }

    pub fn reproduction(&self, run: &Run, times: u64) -> Result<()> {
        let command = run.command_line();
        if command.contains(marker::REDACTED) {
            self.console.warn(
                "the reproduction's command held a secret, so it cannot be repeated: \
                 use `run` for that",
            );
            return Ok(());
        }
        let mut launch = Launch::new(&run.command, self.mode());
        launch.cwd = Some(self.hunt.workspace.root.join(&run.cwd));
        self.check(Purpose::Reproduction, &command, launch, times)
    }

    fn mode(&self) -> Mode {
        Mode::Background {
            timeout: Some(self.options.timeout),
        }
    }

    /// `command` is the launch as it may be shown and stored.
    fn check(&self, purpose: Purpose, command: &str, mut launch: Launch, times: u64) -> Result<()> {
        if self.options.offline {
            launch.env.push(("CARGO_NET_OFFLINE".into(), "true".into()));
        }
        let sources = self.hunt.fingerprint();
        let lockfile = self.hunt.workspace.root.join("Cargo.lock");
        let had_lockfile = lockfile.exists();
        let check = self.repeat(purpose, command, &launch, times)?;
        // Cargo writes a lockfile where there is none, and a report must leave the tree as it was.
        if !had_lockfile && lockfile.exists() {
            files::delete(&lockfile)?;
        }
        if check.status == Status::Interrupted {
            return Err(problem(
                "interrupted",
                "run `report` without `--run-checks` to write it as it stands",
            ));
        }
        let command = command.into();
        let evidence = Evidence {
            cited: Cited::Command { command },
            sources,
        };
        let claim = Claim::found(Finding::Check(check), vec![evidence]);
        self.hunt.claims().add(claim)?;
        Ok(())
    }

    /// Runs the command so many times, or until it fails.
    fn repeat(
        &self,
        purpose: Purpose,
        command: &str,
        launch: &Launch,
        times: u64,
    ) -> Result<Check> {
        let what = match times {
            1 => format!("`{command}`"),
            _ => format!("`{command}` {times} times"),
        };
        self.console.status("Running", what);
        let progress = self.console.progress("Running", times);
        let mut check = Check {
            purpose,
            command: command.into(),
            runs: 0,
            status: Status::Exited(0),
        };
        while check.runs < times {
            let finished = launch.run()?;
            check.runs += 1;
            check.status = finished.status;
            progress.inc(1);
            if !finished.status.success() {
                progress.finish_and_clear();
                self.warn_of_failure(command, &finished);
                break;
            }
        }
        progress.finish_and_clear();
        Ok(check)
    }

    fn warn_of_failure(&self, command: &str, finished: &Finished) {
        let output = finished.output.as_deref().unwrap_or_default();
        let end = tail(&self.redactor.text(output), OUTPUT_LINES);
        let lines: Vec<_> = end.lines().map(inert).collect();
        self.console.warn(format_args!(
            "`{command}` ended with {}:\n{}",
            finished.status,
            lines.join("\n")
        ));
    }
}
