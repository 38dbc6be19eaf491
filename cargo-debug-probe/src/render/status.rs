//! What `status` prints.

use std::fmt::{self, Write};

use crate::host::console::Message;
use crate::hunt::status::{HookState, Overview, RunLine, Stage};
use crate::text::style::BOLD;
use crate::text::{clip, count, inert};

/// `why` may select hundreds of functions, one by one.
const PLAN_WIDTH: usize = 120;
const LINES_SHOWN: usize = 10;

pub fn hint(overview: &Overview) -> String {
    const THEN_STRIP: &str = "when you are done, `cargo debug-probe strip`";
    match overview.stage() {
        Stage::NotBegun => {
            "nothing is in progress; a hunt begins as with `cargo debug-probe why -- cargo test`"
                .into()
        }
        Stage::NoProbes => {
            format!("`cargo debug-probe add .` inserts probes everywhere; {THEN_STRIP}")
        }
        Stage::NotRun => "reproduce the bug, as with `cargo debug-probe run -- cargo test`".into(),
        Stage::Edited { command } => {
            format!("if your edit is the fix, run `cargo debug-probe prove -- {command}`")
        }
        Stage::Recorded => {
            format!("`cargo debug-probe verify` shows which probes fired; {THEN_STRIP}")
        }
        Stage::Comparable { good, bad } => {
            format!("`cargo debug-probe diff {good} {bad}` finds where they part; {THEN_STRIP}")
        }
    }
}

impl Message for Overview {
    fn human(&self, out: &mut String) -> fmt::Result {
        let files: Vec<_> = self
            .probes
            .iter()
            .map(|(path, probes)| format!("{path}: {probes}"))
            .collect();
        section(out, &count(self.probes.values().sum(), "probe"), &files)?;
        if !self.dependency.is_empty() {
            section(out, "the dependency is in", &self.dependency)?;
        }
        let runs: Vec<_> = self.runs.iter().rev().map(run_line).collect();
        section(out, &count(runs.len(), "run"), &runs)?;
        section(out, &count(self.logs.len(), "other log"), &self.logs)?;
        let hook = match self.hook {
            HookState::NoGit => "none, since this is not a git repository",
            HookState::Absent => {
                "not installed; `cargo debug-probe hook install` keeps probes out of commits"
            }
            HookState::Refuses => "refuses a commit with leftovers",
            HookState::Strips => "strips leftovers from a commit",
        };
        writeln!(out, "{BOLD}hook{BOLD:#}: {hook}")
    }
}

fn run_line(run: &RunLine) -> String {
    let status = run.status.map_or("not ended".into(), |it| it.to_string());
    let mut line = format!("{}: {} ({status})", run.name, run.command);
    if !run.plan.is_empty() {
        line += &format!(", with {}", clip(&run.plan.join(" "), PLAN_WIDTH));
    }
    line
}

fn section(out: &mut String, title: &str, lines: &[String]) -> fmt::Result {
    writeln!(out, "{BOLD}{title}{BOLD:#}")?;
    for line in lines.iter().take(LINES_SHOWN) {
        writeln!(out, "  {}", inert(line))?;
    }
    let more = lines.len().saturating_sub(LINES_SHOWN);
    if more > 0 {
        writeln!(
            out,
            "  … and {more} more; `--message-format json` lists all"
        )?;
    }
    Ok(())
}
