//! A plan as `--dry-run` prints it: a unified diff that `git apply` takes.

use std::fmt::{self, Write};

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use crate::host::console::{Console, Message};
use crate::host::workspace::Workspace;
use crate::source::edit::Change;
use crate::text::style::BOLD;

/// The `---` and `+++` lines.
const HEADER_LINES: usize = 2;

/// The change to one file.
#[derive(Serialize)]
pub struct Patch {
    pub path: String,
    pub diff: String,
}

impl Patch {
    /// `path` is the file's name as the diff gives it.
    pub fn of(path: String, change: &Change) -> Self {
        let diff = change.diff(&path);
        Self { path, diff }
    }
}

impl Message for Patch {
    const REASON: &'static str = "patch";

    fn human(&self, out: &mut String) -> fmt::Result {
        for (index, line) in self.diff.split_terminator('\n').enumerate() {
            let style = match line.bytes().next() {
                _ if index < HEADER_LINES => BOLD,
                Some(b'+') => AnsiColor::Green.on_default(),
                Some(b'-') => AnsiColor::Red.on_default(),
                Some(b'@') => AnsiColor::Cyan.on_default(),
                _ => Style::new(),
            };
            writeln!(out, "{style}{line}{style:#}")?;
        }
        Ok(())
    }
}

/// Prints a plan instead of making it.
pub fn preview(workspace: &Workspace, console: &Console, plan: &[Change]) {
    for change in plan {
        console.emit(&Patch::of(workspace.relative(&change.path), change));
    }
}
