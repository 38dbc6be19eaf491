//! `add` and `init`, through the real binary.

mod bad_input;
mod compiling;
#[cfg(target_os = "linux")]
mod faults;
mod manifests;
mod selectors;
mod sources;
mod surroundings;
mod workspaces;

use debug_probe_tests::{Outcome, Project, Snapshot, listed};
use serde_json::Value;

const LIB: &str = "src/lib.rs";
const ONE_FUNCTION: &str = "pub fn one() -> u8 {\n    1\n}\n";

/// A package whose library is this text.
fn library(name: &str, text: &str) -> Project {
    let project = Project::package(name);
    project.write(LIB, text);
    project
}

fn manifest(name: &str, rest: &str) -> String {
    format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2021\"\n{rest}")
}

/// A list of strings in the summary.
#[track_caller]
fn strings(summary: &Value, list: &str) -> Vec<String> {
    serde_json::from_value(summary[list].clone())
        .unwrap_or_else(|error| panic!("`{list}`: {error} in {summary}"))
}

/// The functions that a successful `add` probed, sorted.
#[track_caller]
fn probed(outcome: Outcome) -> Vec<String> {
    let mut paths = strings(&outcome.success().summary(), "probed");
    paths.sort();
    paths
}

/// Asserts that no file changed and that not even an empty state folder is left.
#[track_caller]
fn assert_no_trace(project: &Project, before: &Snapshot) {
    project.assert_unchanged(before);
    assert!(
        !project.path(".debug-probe").exists(),
        "the state folder was left behind"
    );
}

#[track_caller]
fn assert_strips_to(project: &Project, before: &Snapshot) {
    project.probe(&["strip"]).success();
    assert_no_trace(project, before);
}

/// Runs a command that must exit 2 and change nothing.
#[track_caller]
fn refused(project: &Project, args: &[&str]) -> Outcome {
    let before = project.snapshot();
    let outcome = project.probe(args).code(2);
    assert_no_trace(project, &before);
    outcome
}
