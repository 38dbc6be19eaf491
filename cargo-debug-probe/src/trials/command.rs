//! A command that trials repeat, as the user gave it.

use std::ffi::OsString;
use std::time::Duration;

use debug_probe::__cli::Redactor;

use super::build::shell_build_step;
use crate::host::process::{Launch, Mode};
use crate::runs::build::build_step;
use crate::runs::run::command_line;

/// It may hold secrets.
pub enum Command {
    Words(Vec<OsString>),
    Shell(String),
}

impl Command {
    /// As one would type it, without its secrets.
    pub fn shown(&self, redactor: &Redactor) -> String {
        let mut words = redactor.command_line(&self.launch(None).words());
        match self {
            Self::Words(_) => command_line(&words),
            // The line is the last word, after the shell and its flag.
            Self::Shell(_) => words.pop().unwrap_or_default(),
        }
    }

    pub fn launch(&self, timeout: Option<Duration>) -> Launch {
        let mode = Mode::Background { timeout };
        match self {
            Self::Words(words) => Launch::new(words, mode),
            Self::Shell(line) => Launch::shell(line, mode),
        }
    }

    /// For a cargo command, the command that only builds.
    pub fn build_step(&self) -> Option<Self> {
        match self {
            Self::Words(_) => {
                let words = build_step(&self.launch(None).words())?;
                Some(Self::Words(words.into_iter().map(Into::into).collect()))
            }
            Self::Shell(line) => shell_build_step(line).map(Self::Shell),
        }
    }
}
