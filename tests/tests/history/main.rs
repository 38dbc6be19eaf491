//! The commands that find a good run: `why --good`, `bisect` and `reduce`.

#![cfg(unix)]

mod bisecting;
mod comparing;
mod real_crates;
mod reducing;
mod searching;

use debug_probe_tests::{Outcome, Project, Snapshot};

/// A package called `app` with this one source file, committed and tagged `good`.
fn package(path: &str, source: &str) -> Project {
    let project = Project::package("app").build_alone();
    project.write(path, source);
    project.cargo(&["generate-lockfile"]).success();
    project.commit_all();
    git(&project, "tag good");
    project
}

/// Commits all, and gives the commit's id.
fn commit(project: &Project) -> String {
    git(project.commit_all(), "rev-parse HEAD").trim().into()
}

#[track_caller]
fn git(project: &Project, line: &str) -> String {
    project.git(&words(line)).success().stdout
}

#[track_caller]
fn probe(project: &Project, line: &str) -> Outcome {
    project.probe(&words(line))
}

#[track_caller]
fn probe_json(project: &Project, line: &str) -> Outcome {
    project.probe_json(&words(line))
}

/// Runs the words of a line, with JSON output, on a command for the shell.
#[track_caller]
fn with_script(project: &Project, line: &str, script: &str) -> Outcome {
    project.probe_json(&[&words(line)[..], &["--", "sh", "-c", script]].concat())
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

/// All of the user's work: their files, their index, and where git stands.
fn work(project: &Project) -> (Snapshot, Vec<u8>, String) {
    let mut files = project.snapshot();
    files.retain(|path, _| !path.starts_with(".debug-probe"));
    let index = std::fs::read(project.path(".git/index")).unwrap();
    let refs = git(project, "for-each-ref") + &git(project, "reflog --all");
    (files, index, refs + &project.read(".git/HEAD"))
}
