//! `prove`, `claim`, `report` and `handoff`, and the way from "fails sometimes" to a report.

mod brief;
mod claims;
mod closing;
mod evidence;
mod handoff;
mod prove;

use serde_json::Value;

/// The words of a command line in which no word holds a space.
fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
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
