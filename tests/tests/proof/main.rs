//! `prove`, `claim`, `report` and `handoff`, and the way from "fails sometimes" to a report.

mod claims;
mod closing;
mod handoff;
mod prove;

use std::ffi::OsStr;

use debug_probe_tests::{Outcome, Project, binary};
use serde_json::Value;

/// The words of a command line in which no word holds a space.
fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

/// Runs `cargo debug-probe --message-format json` in a folder of the project, with more in its
/// environment.
fn probe_in(project: &Project, folder: &str, env: &[(&str, &OsStr)], args: &[&str]) -> Outcome {
    let mut command = project.command(binary());
    command
        .args(["--message-format", "json"])
        .args(args)
        .current_dir(project.path(folder))
        .envs(env.iter().copied());
    Outcome::of(&mut command)
}

/// The text under one heading of a report.
#[track_caller]
fn section<'a>(report: &'a Value, title: &str) -> &'a str {
    let markdown = report["markdown"].as_str().expect("a report has Markdown");
    let (_, rest) = markdown
        .split_once(&format!("\n## {title}\n"))
        .expect("the section is there");
    rest.split("\n## ").next().unwrap_or(rest).trim()
}

fn checklist(report: &Value) -> Vec<&str> {
    report["checklist"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|item| item["state"].as_str())
        .collect()
}
