//! What `report` prints: the report itself, or where it was written.

mod markdown;
mod trace;

use std::fmt::{self, Write};
use std::path::Path;

use serde::Serialize;

pub use self::markdown::markdown;
pub use self::trace::trace_text;
use crate::host::console::Message;
use crate::report::{NextStep, Report};
use crate::text::count;

#[derive(Serialize)]
pub struct Written<'a> {
    #[serde(flatten)]
    pub report: &'a Report,
    pub markdown: &'a str,
    pub file: Option<&'a Path>,
    pub dry_run: bool,
}

impl Message for Written<'_> {
    fn human(&self, out: &mut String) -> fmt::Result {
        let Some(file) = self.file else {
            return out.write_str(self.markdown);
        };
        let verb = if self.dry_run { "Would write" } else { "Wrote" };
        writeln!(
            out,
            "{verb} {}: {}, {} unverified; {}.",
            file.display(),
            count(self.report.claims.len(), "claim"),
            self.report.unverified.len(),
            checks_passed(self.report)
        )
    }
}

fn checks_passed(report: &Report) -> String {
    let all = report.checklist.len();
    format!("{} of {all} closing checks passed", report.checks_passed())
}

pub fn hint(report: &Report) -> &'static str {
    match report.next_step() {
        NextStep::Prove => {
            "prove the regression test: `cargo debug-probe prove -- cargo test NAME`"
        }
        NextStep::Strip => {
            "`cargo debug-probe strip`, then `cargo debug-probe report --run-checks`"
        }
        NextStep::RunChecks => {
            "`cargo debug-probe report --run-checks` runs the reproduction and the project's check"
        }
        NextStep::StateCause => {
            "state the cause with `cargo debug-probe claim --as trigger` and `--as mechanism`"
        }
        NextStep::Share => {
            "read the report, which quotes logged values, and paste it into the pull request"
        }
    }
}
