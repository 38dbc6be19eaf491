//! How far a reader of the skill has to go: `why`, and then `inspect` on each suspect in turn.

use std::collections::HashSet;

use debug_probe_tests::bugs::Bug;
use debug_probe_tests::{Project, registry};
use serde_json::Value;

#[derive(Clone, Copy)]
pub struct Effort {
    pub commands: usize,
    /// Of stdout and stderr together.
    pub bytes: usize,
}

/// Until `inspect` has shown a fixed function with its values, and in it a line that the true fix
/// changed or added to. `None` if that never happens. `why_said` is what the first command printed.
pub fn effort(project: &Project, bug: &Bug, summary: &Value, why_said: usize) -> Option<Effort> {
    let mut effort = Effort {
        commands: 1,
        bytes: why_said,
    };
    for suspect in summary["suspects"].as_array()? {
        let shown = project.probe(&["inspect", "-q", suspect["call"].as_str()?]);
        effort.commands += 1;
        effort.bytes += shown.stdout.len() + shown.stderr.len();
        let is_fixed = bug
            .fixed_functions
            .iter()
            .any(|it| suspect["function"] == **it);
        if !is_fixed {
            continue;
        }
        let (path, _) = suspect["at"].as_str()?.rsplit_once(':')?;
        let edited = edited_lines(project, bug, path);
        let number_of = |line: &str| line.split_once(['|', '·'])?.0.trim().parse().ok();
        let mut numbers = shown.stdout.lines().filter_map(number_of);
        if shown.stdout.contains("// ") && numbers.any(|number| edited.contains(&number)) {
            return Some(effort);
        }
    }
    None
}

/// The lines of a file that the next release changed, or inserted others after.
fn edited_lines(project: &Project, bug: &Bug, path: &str) -> HashSet<usize> {
    let fixed = registry::source(&bug.package, &bug.fixed_version).join(path);
    let fixed = fixed.to_string_lossy();
    let diff = project.git(&["diff", "--no-index", "-w", "-U0", path, &fixed]);
    let hunks = diff.stdout.lines().filter_map(|line| {
        let range = line.strip_prefix("@@ -")?.split(' ').next()?;
        let (first, length) = range.split_once(',').unwrap_or((range, "1"));
        let first: usize = first.parse().ok()?;
        Some(first..first + length.parse::<usize>().ok()?.max(1))
    });
    hunks.flatten().collect()
}
