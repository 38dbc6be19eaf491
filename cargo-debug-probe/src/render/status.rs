//! Where a hunt stands, and what comes next.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use serde::Serialize;

use crate::host::console::Message;
use crate::host::process::Status;
use crate::runs::run::Run;
use crate::text::style::BOLD;
use crate::text::{count, inert};

const LINES_SHOWN: usize = 10;

#[derive(Serialize)]
pub struct Standing {
    /// How many in each file.
    pub probes: BTreeMap<String, usize>,
    /// The manifests that name the runtime.
    pub dependency: Vec<String>,
    /// Those outside stored runs.
    pub logs: Vec<String>,
    /// Oldest first.
    pub runs: Vec<RunLine>,
    pub hook: Hook,
    /// `check` would find nothing.
    pub clean: bool,
}

#[derive(Serialize)]
pub struct RunLine {
    name: String,
    command: String,
    status: Option<Status>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Hook {
    NoGit,
    Absent,
    Refuses,
    Strips,
}

impl RunLine {
    pub fn of(run: &Run) -> Self {
        Self {
            name: run.name.clone(),
            command: run.command_line(),
            status: run.end.as_ref().map(|end| end.status),
        }
    }
}

impl Standing {
    pub fn next_step(&self) -> String {
        let last_that = |passed| {
            self.runs
                .iter()
                .rfind(|run| run.status.is_some_and(|s| s.success() == passed))
        };
        let step = match (last_that(true), last_that(false)) {
            _ if self.clean => {
                return "`cargo debug-probe add SELECTOR` puts probes on the bug's path".into();
            }
            _ if self.probes.is_empty() => "`cargo debug-probe add SELECTOR` inserts probes".into(),
            _ if self.runs.is_empty() && self.logs.is_empty() => {
                return "reproduce the bug with `cargo debug-probe run -- COMMAND`".into();
            }
            (Some(good), Some(bad)) => {
                format!(
                    "`cargo debug-probe diff {} {}` finds where they part",
                    good.name, bad.name
                )
            }
            _ => "`cargo debug-probe verify` shows which probes fired".into(),
        };
        step + "; when you are done, `cargo debug-probe strip`"
    }
}

impl Message for Standing {
    fn human(&self, out: &mut String) -> fmt::Result {
        let probes = count(self.probes.values().sum(), "probe");
        section(
            out,
            &probes,
            self.probes
                .iter()
                .map(|(path, count)| format!("{path}: {count}")),
        )?;
        if !self.dependency.is_empty() {
            section(out, "the dependency is in", self.dependency.iter().cloned())?;
        }
        let run = |run: &RunLine| {
            let status = run
                .status
                .map_or("not ended".into(), |status| status.to_string());
            format!("{}: {} ({status})", run.name, run.command)
        };
        section(
            out,
            &count(self.runs.len(), "run"),
            self.runs.iter().rev().map(run),
        )?;
        section(
            out,
            &count(self.logs.len(), "other log"),
            self.logs.iter().cloned(),
        )?;
        let hook = match self.hook {
            Hook::NoGit => "none, since this is not a git repository",
            Hook::Absent => {
                "not installed; `cargo debug-probe hook install` keeps probes out of commits"
            }
            Hook::Refuses => "refuses a commit with leftovers",
            Hook::Strips => "strips leftovers from a commit",
        };
        writeln!(out, "{BOLD}hook{BOLD:#}: {hook}")
    }
}

fn section(
    out: &mut String,
    title: &str,
    lines: impl ExactSizeIterator<Item = String>,
) -> fmt::Result {
    let more = lines.len().saturating_sub(LINES_SHOWN);
    writeln!(out, "{BOLD}{title}{BOLD:#}")?;
    lines
        .take(LINES_SHOWN)
        .try_for_each(|line| writeln!(out, "  {}", inert(&line)))?;
    if more > 0 {
        writeln!(
            out,
            "  … and {more} more; `--message-format json` lists all"
        )?;
    }
    Ok(())
}
