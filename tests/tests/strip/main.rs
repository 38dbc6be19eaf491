//! `strip` and `check` in the work tree, through the real binary.

mod bad_input;
mod data_files;
#[cfg(target_os = "linux")]
mod faults;
#[cfg(unix)]
mod links;
mod logs;
mod places;
mod round_trips;
mod some;
mod sources;

use std::path::PathBuf;

use debug_probe_tests::{Outcome, Project};
use serde_json::Value;

const LIB: &str = "src/lib.rs";
const PLAIN: &str = "pub fn one() -> u8 {\n    1\n}\n";
const PROBED: &str = "#[debug_probe::probe] pub fn one() -> u8 {\n    probe!(\"one\");\n    1\n}\n";
/// What a probe writes first.
const LOG: &str = "{\"ts\":\"2026-01-01T00:00:00.000000Z\",\"event\":\"process\",\
                   \"kind\":\"process\",\"format\":\"debug-probe/1\",\"data\":{}}\n";
/// What a hand-written helper writes, and what many data files hold too.
const EVENTS: &str = "{\"ts\":\"2026-01-01T00:00:00Z\",\"event\":\"start\",\"data\":{}}\n";

/// A committed package whose library is [`PLAIN`].
fn committed(name: &str) -> Project {
    let project = Project::package(name);
    project.write(LIB, PLAIN).commit_all();
    project
}

/// What `check` finds, each as `path:line kind`.
#[track_caller]
fn leftovers(project: &Project, flags: &[&str]) -> Vec<String> {
    let outcome = project.probe_json(&[&["check"], flags].concat());
    let summary = outcome.summary();
    let found = summary["leftovers"]
        .as_array()
        .unwrap_or_else(|| panic!("{outcome}"));
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    outcome.code(i32::from(!found.is_empty()));
    found
        .iter()
        .map(|it| format!("{}:{} {}", text(&it["path"]), it["line"], text(&it["kind"])))
        .collect()
}

/// Strips with these flags, and returns the hunt that was archived.
#[track_caller]
fn archived(project: &Project, flags: &[&str]) -> PathBuf {
    let summary = project
        .probe_json(&[&["strip"], flags].concat())
        .success()
        .summary();
    project.path(
        summary["archives"][0]
            .as_str()
            .unwrap_or_else(|| panic!("{summary}")),
    )
}
