//! `--probe`: probes that are inserted while cargo builds.

#![cfg(unix)]

mod cache;
mod commands;
mod compiling;
mod dependencies;
mod later;
mod selecting;
mod sparing;

use std::path::PathBuf;

use debug_probe_tests::{Outcome, Project, binary, cargo_home, records};

const LIBRARY: &str = "\
pub mod price;

/// ```
/// assert_eq!(shop::total(&[1]), 1);
/// ```
pub fn total(items: &[u32]) -> u32 {
    items.iter().map(|&item| price::net(item)).sum()
}

#[test]
fn unit() {
    assert_eq!(total(&[2]), 2);
}
";

const PRICE: &str = "\
pub fn net(gross: u32) -> u32 {
    if gross > 100 {
        return gross - 10;
    }
    gross
}
";

const PROGRAM: &str = "\
fn main() {
    let items: Vec<u32> = std::env::args().skip(1).map(|it| it.parse().unwrap()).collect();
    println!(\"total {}\", shop::total(&items));
}
";

/// A committed library and program, which build in their own `target`.
fn shop() -> Project {
    let project = Project::package("shop").build_alone();
    project
        .write("src/lib.rs", LIBRARY)
        .write("src/price.rs", PRICE)
        .write("src/main.rs", PROGRAM);
    project.cargo(&["generate-lockfile"]).success();
    project.commit_all();
    project
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

/// Runs `cargo debug-probe` with the words of a line.
#[track_caller]
fn probe(project: &Project, line: &str) -> Outcome {
    project.probe(&words(line))
}

/// Runs `run`, with these flags, on a shell line.
#[track_caller]
fn run_script(project: &Project, flags: &str, script: &str) -> Outcome {
    project.probe(&[&["run"], &words(flags)[..], &["--", "sh", "-c", script]].concat())
}

/// The names of the probes that fired in the newest run.
#[track_caller]
fn fired(project: &Project) -> Vec<String> {
    let summary = project.probe_json(&["verify"]).summary();
    serde_json::from_value(summary["fired"].clone()).unwrap()
}

/// The function of each call in a run, in order.
#[track_caller]
fn calls(project: &Project, run: &str) -> Vec<String> {
    let log = records(&project.read(format!(".debug-probe/runs/{run}/log.jsonl")));
    let entries = log.iter().filter(|record| record["kind"] == "enter");
    entries
        .map(|record| record["event"].as_str().unwrap().to_owned())
        .collect()
}

#[track_caller]
fn assert_clean(project: &Project) {
    assert_eq!(project.git(&["status", "--porcelain"]).success().stdout, "");
}

fn has_probes(program: &[u8]) -> bool {
    program.windows(15).any(|bytes| bytes == b"DEBUG_PROBE_LOG")
}

/// Gives the project a cargo home of its own, with nothing in it but a copy of the built runtime.
fn with_own_home(project: Project) -> (Project, PathBuf) {
    probe(&shop(), "run --probe net -- true").success();
    let home = project.root().with_file_name("home");
    std::fs::create_dir_all(home.join("debug-probe")).unwrap();
    let mut copy = project.command("cp");
    copy.arg("-R").arg(cargo_home().join("debug-probe/built"));
    Outcome::of(copy.arg(home.join("debug-probe"))).success();
    (project.with_env("CARGO_HOME", &home), home)
}

/// Starts `cargo debug-probe` with the words of a line, and does not wait for it.
fn start(project: &Project, line: &str) -> std::process::Command {
    let mut command = project.command(binary());
    command.args(words(line));
    command
}

/// Waits until a file of the project exists.
#[track_caller]
fn wait_for(project: &Project, file: &str) {
    for _ in 0..12_000 {
        if project.path(file).exists() {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    panic!("`{file}` never appeared");
}
