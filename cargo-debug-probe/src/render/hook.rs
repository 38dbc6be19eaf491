//! What became of the pre-commit hook.

use std::fmt::{self, Write};

use serde::Serialize;

use crate::hook::script::Mode;
use crate::host::console::Message;
use crate::text::inert;
use crate::text::style::{GOOD, NOTE};

#[derive(Serialize)]
pub struct Hooked {
    pub path: String,
    /// `None` after `uninstall`.
    pub mode: Option<Mode>,
    pub changed: bool,
    /// Where a hook that could not take our lines is kept while ours is installed.
    pub earlier_hook: Option<String>,
    pub dry_run: bool,
}

impl Hooked {
    pub fn next_step(&self) -> &'static str {
        match self.mode {
            _ if self.dry_run => "run this again without `--dry-run`",
            Some(_) => "commit as usual; `cargo debug-probe hook uninstall` removes the hook",
            None => "run `cargo debug-probe check --staged` yourself before a commit",
        }
    }
}

impl Message for Hooked {
    fn human(&self, out: &mut String) -> fmt::Result {
        let path = inert(&self.path);
        let verb = |done, would| if self.dry_run { would } else { done };
        match self.mode {
            Some(mode) => {
                let verb = if self.changed {
                    verb("installed", "would install")
                } else {
                    "already installed"
                };
                let does = if mode == Mode::Strip {
                    "takes probes and logs out of each commit"
                } else {
                    "refuses a commit with a probe or a log"
                };
                writeln!(out, "{GOOD}{verb}{GOOD:#} {path}, which {does}")?;
            }
            None if self.changed => writeln!(
                out,
                "{GOOD}{}{GOOD:#} our lines from {path}",
                verb("removed", "would remove")
            )?,
            None => writeln!(
                out,
                "{GOOD}not installed{GOOD:#}: {path} has none of our lines"
            )?,
        }
        match (self.earlier_hook.as_deref().map(inert), self.mode) {
            (Some(earlier), Some(_)) => {
                writeln!(
                    out,
                    "{NOTE}note{NOTE:#}: the earlier hook moves to {earlier}, and runs first"
                )
            }
            (Some(earlier), None) => writeln!(
                out,
                "{NOTE}note{NOTE:#}: the earlier hook moves back from {earlier}"
            ),
            (None, _) => Ok(()),
        }
    }
}
