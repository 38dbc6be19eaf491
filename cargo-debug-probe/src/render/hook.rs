//! What became of the pre-commit hook.

use std::fmt::{self, Write};

use crate::hook::{Gaps, Hooked, Mode};
use crate::host::console::Message;
use crate::text::inert;
use crate::text::style::{GOOD, NOTE, WARN};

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
        if let Some(mode) = self.mode {
            let verb = if !self.changed {
                "already installed"
            } else if self.dry_run {
                "would install"
            } else {
                "installed"
            };
            let does = match mode {
                Mode::Strip => "takes probes and logs out of each commit",
                Mode::Refuse => "refuses a commit with a probe or a log",
            };
            writeln!(out, "{GOOD}{verb}{GOOD:#} {path}, which {does}")?;
        } else if self.changed {
            let verb = if self.dry_run {
                "would remove"
            } else {
                "removed"
            };
            writeln!(out, "{GOOD}{verb}{GOOD:#} our lines from {path}")?;
        } else {
            writeln!(
                out,
                "{GOOD}not installed{GOOD:#}: {path} has none of our lines"
            )?;
        }
        if let Some(earlier) = self.earlier_hook.as_deref().map(inert) {
            let movement = match self.mode {
                Some(_) => format!("to {earlier}, and runs first"),
                None => format!("back from {earlier}"),
            };
            writeln!(out, "{NOTE}note{NOTE:#}: the earlier hook moves {movement}")?;
        }
        match &self.unguarded {
            Some(gaps) => write_gaps(out, gaps),
            None => Ok(()),
        }
    }
}

fn write_gaps(out: &mut String, gaps: &Gaps) -> fmt::Result {
    for (places, noun) in [
        (&gaps.worktrees, "worktree"),
        (&gaps.submodules, "submodule"),
    ] {
        for place in places {
            writeln!(
                out,
                "{WARN}warning{WARN:#}: the {noun} {} is not guarded; install the hook there too",
                inert(place)
            )?;
        }
    }
    if gaps.each_worktree_has_its_own {
        writeln!(
            out,
            "{NOTE}note{NOTE:#}: `core.hooksPath` is relative, so a new worktree has the hook only \
             if it is committed"
        )?;
    }
    writeln!(
        out,
        "{NOTE}note{NOTE:#}: git runs no such hook for `--no-verify`, a rebase, a cherry-pick or a \
         clean merge; `check --base` in CI covers those"
    )
}
