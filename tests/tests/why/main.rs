//! `why`, and how `run`, `show` and `diff` tell of a failure.

#![cfg(unix)]

mod elsewhere;
mod failures;
mod honesty;
mod passes;
mod real_bugs;

use debug_probe_tests::{Outcome, Project, listed};
use serde_json::Value;

/// A committed package called `app`, with this one source file.
fn package(path: &str, source: &str) -> Project {
    let project = Project::package("app").build_alone();
    project.write(path, source);
    project.cargo(&["generate-lockfile"]).success();
    project.commit_all();
    project
}

fn program(source: &str) -> Project {
    package("src/main.rs", source)
}

fn library(source: &str) -> Project {
    package("src/lib.rs", source)
}

/// Runs `cargo debug-probe` with the words of a line.
#[track_caller]
fn probe(project: &Project, line: &str) -> Outcome {
    project.probe(&Vec::from_iter(line.split(' ')))
}

/// The summary of a `why` that explains a failure.
#[track_caller]
fn explained(project: &Project, arguments: &str) -> Value {
    probe(project, &format!("--message-format json why {arguments}"))
        .code(1)
        .summary()
}

fn suspects(summary: &Value) -> Vec<String> {
    listed(summary, "suspects", "function")
}
