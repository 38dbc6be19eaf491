//! What a command printed, kept beside its run so that `diff` can compare it.

use anyhow::Result;
use debug_probe::__cli::Redactor;
use serde::{Deserialize, Serialize};

use super::store::StoredRun;
use crate::host::files::{self, Stored};
use crate::host::process::Finished;

const FILE: &str = "printed.json";

/// All of its text is redacted.
#[derive(Serialize, Deserialize)]
pub struct Printed {
    /// Stdout and stderr together, or the one of them that was no terminal.
    pub both: String,
    /// Set where each had a pipe of its own, so that chance decided how they mix in `both`.
    pub stdout: Option<String>,
    /// Whether the start was not kept.
    pub is_cut: bool,
}

impl Stored for Printed {
    const FORMAT: &'static str = "debug-probe-printed/1";
}

impl Printed {
    pub(super) fn of(finished: &Finished, redactor: &Redactor) -> Option<Self> {
        let redacted = |text: &str| {
            // Half a secret does not look like one, so a line that was cut is left out.
            let whole_lines = match text.split_once('\n') {
                Some((_, rest)) if finished.is_cut => rest,
                _ => text,
            };
            redactor.text(whole_lines).into_owned()
        };
        Some(Self {
            both: redacted(finished.output.as_deref()?),
            stdout: finished.stdout.as_deref().map(redacted),
            is_cut: finished.is_cut,
        })
    }
}

impl StoredRun {
    pub(super) fn keep_printed(&self, printed: &Printed) -> Result<()> {
        files::store(&self.dir.join(FILE), printed)
    }

    /// As much of stdout and stderr as was kept.
    pub fn output(&self) -> Result<String> {
        let last_lines = || self.run.end.as_ref()?.output.clone();
        let kept = self
            .printed()?
            .map(|printed| printed.both)
            .or_else(last_lines);
        Ok(kept.unwrap_or_default())
    }

    /// `None` for a trial, and for a run of an earlier version, which kept only the last lines.
    pub fn printed(&self) -> Result<Option<Printed>> {
        files::load(&self.dir.join(FILE))
    }
}
