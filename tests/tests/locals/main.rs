//! Seeing every value: `--locals`, `--watch`, generics, and `inspect`.

#![cfg(unix)]

mod comparing;
mod loops;
mod origin;
mod page;
mod recording;
mod values;
mod watching;

use debug_probe_tests::{Outcome, Project, records, repository};
use serde_json::Value;

/// A committed program called `app`.
fn program(source: &str) -> Project {
    let project = Project::package("app").build_alone();
    project.write("src/main.rs", source);
    project.cargo(&["generate-lockfile"]).success();
    project.commit_all();
    project
}

fn fixture(name: &str) -> String {
    let path = repository().join(format!("tests/fixtures/locals/{name}.rs"));
    std::fs::read_to_string(path).unwrap()
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

/// Runs `cargo debug-probe` with the words of a line.
#[track_caller]
fn probe(project: &Project, line: &str) -> Outcome {
    project.probe(&words(line))
}

#[track_caller]
fn summary(project: &Project, line: &str) -> Value {
    project.probe_json(&words(line)).summary()
}

/// Records the program with all its locals, as the run `it`.
#[track_caller]
fn record(project: &Project) -> Outcome {
    probe(
        project,
        "run --name it --probe . --locals --state -- cargo run -q",
    )
}

#[track_caller]
fn log(project: &Project) -> Vec<Value> {
    records(&project.read(".debug-probe/runs/it/log.jsonl"))
}

/// The values that the log has of a local, in order.
#[track_caller]
fn values_of(project: &Project, name: &str) -> Vec<Value> {
    let mut locals = log(project);
    locals.retain(|record| record["kind"] == "local" && record["data"]["name"] == name);
    locals
        .iter()
        .map(|it| it["data"]["value"].clone())
        .collect()
}

/// How the run `it` ended.
#[track_caller]
fn end(project: &Project) -> Value {
    let run = project.read(".debug-probe/runs/it/run.json");
    serde_json::from_str::<Value>(&run).unwrap()["end"].take()
}
