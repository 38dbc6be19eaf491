//! Where one would look with no tool: at the panic's line, or else at the function that the test
//! calls. Where it calls several, this takes the one that does the most, which scores best.

use std::collections::HashMap;

use debug_probe_tests::{Project, records};
use serde_json::Value;

/// By the log of a run of the test `bad`.
pub fn function(project: &Project, run: &str) -> Option<String> {
    let mut log = records(&project.read(format!(".debug-probe/runs/{run}/log.jsonl")));
    log.retain(|record| record["test"] == "bad");
    let is_outside_the_test = |at: &Value| at.as_str().is_some_and(|at| !at.starts_with("tests/"));
    let has_panicked = |record: &&Value| {
        is_outside_the_test(&record["data"]["panic_at"]) && is_outside_the_test(&record["at"])
    };
    if let Some(innermost) = log.iter().find(has_panicked) {
        return name(innermost);
    }

    // For each call outside the test, the call of the test's that it is in.
    let mut outermost = HashMap::new();
    let mut sizes = HashMap::<_, usize>::new();
    let starts = log
        .iter()
        .enumerate()
        .filter(|(_, it)| it["kind"] == "enter");
    for (index, call) in starts.filter(|(_, it)| is_outside_the_test(&it["at"])) {
        let top = outermost
            .get(&call["parent"].as_u64())
            .copied()
            .unwrap_or(index);
        outermost.insert(call["call"].as_u64(), top);
        *sizes.entry(top).or_default() += 1;
    }
    let (largest, _) = sizes
        .into_iter()
        .max_by_key(|&(index, size)| (size, index))?;
    name(&log[largest])
}

/// A closure stands for its function.
fn name(record: &Value) -> Option<String> {
    Some(record["event"].as_str()?.split("::{").next()?.into())
}
