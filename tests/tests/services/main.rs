//! `--waits` and `--keep-tail`: hangs, tasks and long runs.

#![cfg(unix)]

mod hangs;
mod long_runs;
mod server;

use debug_probe_tests::{Outcome, Project, records};
use serde_json::Value;

/// A committed package called `app`, with this one source file.
fn package(path: &str, source: &str) -> Project {
    let project = Project::package("app").build_alone();
    project.write(path, source);
    project.cargo(&["generate-lockfile"]).success();
    project.commit_all();
    project
}

/// Runs `cargo debug-probe` with the words of a line.
#[track_caller]
fn probe(project: &Project, line: &str) -> Outcome {
    project.probe(&Vec::from_iter(line.split(' ')))
}

#[track_caller]
fn probe_json(project: &Project, line: &str) -> Outcome {
    project.probe_json(&Vec::from_iter(line.split(' ')))
}

fn log_path(run: &str) -> String {
    format!(".debug-probe/runs/{run}/log.jsonl")
}

fn log(project: &Project, run: &str) -> Vec<Value> {
    records(&project.read(log_path(run)))
}

/// `path:line` of the line that ends in this comment.
#[track_caller]
fn place(project: &Project, path: &str, comment: &str) -> String {
    let ending = format!("// {comment}");
    let index = project
        .read(path)
        .lines()
        .position(|it| it.ends_with(&ending));
    format!("{path}:{}", index.expect("the comment is there") + 1)
}

/// The one lane of a standstill whose call's address has this in it.
#[track_caller]
fn lane<'a>(summary: &'a Value, call: &str) -> &'a Value {
    let lanes = summary["standstill"]["lanes"].as_array();
    let lanes = lanes
        .unwrap_or_else(|| panic!("no standstill in {summary:#}"))
        .iter();
    match Vec::from_iter(lanes.filter(|it| it["call"].as_str().unwrap().contains(call)))[..] {
        [only] => only,
        _ => panic!("`{call}` is not one lane of {:#}", summary["standstill"]),
    }
}
