//! `add` and `init`, through the real binary.

mod bad_input;
mod compiling;
#[cfg(target_os = "linux")]
mod faults;
mod manifests;
mod selectors;
mod sources;
mod workspaces;

use debug_probe_tests::{Outcome, Project, Snapshot};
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

/// The strings in a list of the summary, or one key of each object in it.
fn listed(summary: &Value, list: &str, key: &str) -> Vec<String> {
    let items = summary[list]
        .as_array()
        .unwrap_or_else(|| panic!("no `{list}` in {summary}"));
    items
        .iter()
        .map(|item| item.get(key).unwrap_or(item).as_str().unwrap().to_owned())
        .collect()
}

/// The functions that a successful `add` probed, sorted.
#[track_caller]
fn probed(outcome: Outcome) -> Vec<String> {
    let mut paths = listed(&outcome.success().summary(), "probed", "");
    paths.sort();
    paths
}

#[track_caller]
fn assert_unchanged(project: &Project, before: &Snapshot) {
    let changed = project.changed_since(before);
    let texts: Vec<_> = changed
        .iter()
        .map(|path| std::fs::read_to_string(project.path(path)).ok())
        .collect();
    assert!(changed.is_empty(), "{changed:?} changed: {texts:#?}");
    assert!(
        !project.path(".debug-probe").exists(),
        "the state folder was left behind"
    );
}

#[track_caller]
fn assert_strips_to(project: &Project, before: &Snapshot) {
    project.probe(&["strip"]).success();
    assert_unchanged(project, before);
}

/// Runs a command that must exit 2 and change nothing.
#[track_caller]
fn refused(project: &Project, args: &[&str]) -> Outcome {
    let before = project.snapshot();
    let outcome = project.probe(args).code(2);
    assert_unchanged(project, &before);
    outcome
}
