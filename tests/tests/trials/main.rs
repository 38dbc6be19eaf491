//! `trials`, through the real binary. Most commands are shell lines whose outcome depends on the
//! number of the run.
#![cfg(unix)]

mod experiments;
#[cfg(target_os = "linux")]
mod processes;
mod programs;
mod repeats;
mod shaking;

use debug_probe_tests::Project;
use serde_json::Value;

/// Fails in every fourth run.
const ONE_IN_FOUR: &str = "test $((DEBUG_PROBE_TRIAL % 4)) != 0";

fn project() -> Project {
    let project = Project::package("repeated");
    project.write("src/lib.rs", "");
    project
}

/// The stored record of the first set of trials.
fn record(project: &Project) -> Value {
    serde_json::from_str(&project.read(".debug-probe/trials/trials-1/trials.json")).unwrap()
}

#[track_caller]
fn assert_interval(found: &Value, expected: [f64; 2]) {
    let found: [f64; 2] = serde_json::from_value(found.clone()).unwrap();
    assert!(
        found
            .iter()
            .zip(expected)
            .all(|(a, b)| (a - b).abs() < 1e-4),
        "{found:?} is not {expected:?}"
    );
}
