//! What `report` prints: the report itself, or where it was written.

mod brief;
mod full;
mod trace;

use std::fmt::{self, Write};
use std::path::Path;

use serde::Serialize;

pub use self::brief::brief;
pub use self::full::full;
pub use self::trace::trace_text;
use crate::host::console::Message;
use crate::report::checklist::Topic;
use crate::report::{NextStep, Report};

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
        let checks = checks_passed(self.report);
        writeln!(out, "{verb} {}: {checks}.", file.display())
    }
}

fn checks_passed(report: &Report) -> String {
    let all = report.checklist.len();
    format!("{} of {all} closing checks passed", report.checks_passed())
}

fn check_title(topic: Topic) -> &'static str {
    match topic {
        Topic::ReproductionClean => "The reproduction runs clean",
        Topic::TestProven => "The regression test is proven",
        Topic::NoProbeLeft => "No probe is left",
        Topic::ProjectCheck => "The project's own check passes",
    }
}

pub fn hint(report: &Report) -> String {
    let step = match report.next_step() {
        NextStep::Prove => {
            let command = report.test_command().unwrap_or("cargo test");
            return format!(
                "with the fix and a test for it, run `cargo debug-probe prove -- {command}`"
            );
        }
        NextStep::Strip => {
            "`cargo debug-probe strip`, then `cargo debug-probe report --run-checks`"
        }
        NextStep::RunChecks => {
            "`cargo debug-probe report --run-checks` runs the reproduction and the project's check"
        }
        NextStep::StateCause => {
            "no run points to the code that you fixed, so say what was wrong there: give `claim` \
             your sentence, `--as mechanism`, and `--at PATH:LINE`"
        }
        NextStep::Share => {
            "read the report, which quotes logged values, and paste it into the pull request"
        }
    };
    step.into()
}
