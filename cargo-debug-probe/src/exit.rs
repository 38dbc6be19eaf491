//! How a command ends: its exit code, and errors that carry a next step.

use std::fmt;
use std::process::ExitCode;

/// A command's answer, as scripts see it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// Done, clean, verified, no divergence.
    Yes,
    /// Leftovers, a silent probe, a divergence, not proven.
    No,
    CouldNotRun,
    Inconclusive,
    /// `run` exits as its command did.
    Passed(i32),
}

impl Exit {
    pub fn yes_if(yes: bool) -> Self {
        if yes { Self::Yes } else { Self::No }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(match exit {
            Exit::Yes => 0,
            Exit::No => 1,
            Exit::CouldNotRun => 2,
            Exit::Inconclusive => 3,
            // Windows has wider exit codes than `ExitCode` can hold.
            Exit::Passed(code) => u8::try_from(code).unwrap_or_else(|_| std::process::exit(code)),
        })
    }
}

/// An error that knows what the user should do next.
#[derive(Debug)]
pub struct Problem {
    message: String,
    pub help: String,
}

/// An error that is printed as `error: {message}`, then `help: {help}`.
pub fn problem(message: impl Into<String>, help: impl Into<String>) -> anyhow::Error {
    Problem {
        message: message.into(),
        help: help.into(),
    }
    .into()
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Problem {}
