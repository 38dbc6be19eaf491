//! What `run` says once its command has ended.

use std::fmt::{self, Write};
use std::path::PathBuf;

use serde::Serialize;

use crate::host::console::Message;
use crate::runs::run::{Run, command_line};
use crate::text::inert;

/// A finished run. Stdout is the command's, so people read about it on stderr.
#[derive(Serialize)]
pub struct Recorded<'a> {
    pub run: &'a Run,
    pub log: String,
    /// No probe fired.
    pub empty: bool,
}

impl Recorded<'_> {
    pub fn status(&self) -> String {
        let ending = match &self.run.end {
            Some(end) => format!("{}, {:.2}s", end.status, end.duration_ms as f64 / 1e3),
            None => String::new(),
        };
        format!("run `{}` ({ending}) in {}", self.run.name, self.log)
    }

    pub fn warning(&self) -> Option<String> {
        match self.run.flaw() {
            Some(flaw) => Some(flaw.to_string()),
            None if self.empty => Some("no probe fired".into()),
            None => None,
        }
    }

    pub fn stale_program(&self) -> Option<&str> {
        self.run.end.as_ref()?.stale_program.as_deref()
    }

    pub fn next_step(&self) -> String {
        match self.run.flaw() {
            Some(flaw) => flaw.remedy().into(),
            None => format!(
                "`cargo debug-probe verify {}` shows which probes fired",
                self.run.name
            ),
        }
    }
}

impl Message for Recorded<'_> {
    fn human(&self, _: &mut String) -> fmt::Result {
        Ok(())
    }
}

pub fn stale_warning(program: &str) -> String {
    format!(
        "`{}` has no probes, since `run` builds in a target directory of its own; if the command \
         starts it by that path, pass `--shared-target`",
        inert(program)
    )
}

/// What `--dry-run` would have run.
#[derive(Serialize)]
pub struct Planned {
    pub command: Vec<String>,
    pub name: Option<String>,
    pub log: Option<PathBuf>,
}

impl Message for Planned {
    fn human(&self, out: &mut String) -> fmt::Result {
        write!(out, "would record `{}` as ", command_line(&self.command))?;
        match &self.name {
            Some(name) => write!(out, "run `{name}`")?,
            None => write!(out, "a new run")?,
        }
        match &self.log {
            Some(log) => writeln!(out, ", with its log in {}", log.display()),
            None => writeln!(out),
        }
    }
}
