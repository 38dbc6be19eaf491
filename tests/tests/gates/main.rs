//! The hook, `check --staged`, `check --base` and `strip --staged`, with real git.

mod commits;
mod disguises;
mod frameworks;
mod history;
mod installing;
mod stripping;

use debug_probe_tests::{Outcome, Project};

const LIB: &str = "src/lib.rs";
const HOOK: &str = ".git/hooks/pre-commit";
const PLAIN: &str = "pub fn one() -> u8 {\n    1\n}\n";
const FIXED: &str = "pub fn one() -> u8 {\n    2\n}\n";
/// [`FIXED`], with a probe still on it.
const PROBED: &str = "#[debug_probe::probe] pub fn one() -> u8 {\n    2\n}\n";
const LOG: &str = "{\"ts\":\"2026-01-01T00:00:00Z\",\"event\":\"start\",\"data\":{}}\n";

/// A package with one commit.
fn committed() -> Project {
    let project = Project::package("gates");
    project.write(LIB, PLAIN).commit_all();
    project
}

/// A package with one commit and our hook.
fn guarded(flags: &[&str]) -> Project {
    let project = committed();
    project
        .probe(&[&["hook", "install"], flags].concat())
        .success();
    project
}

/// Runs git with these words, and returns what it printed.
#[track_caller]
fn git(project: &Project, words: &str) -> String {
    project
        .git(&words.split(' ').collect::<Vec<_>>())
        .success()
        .stdout
}

fn commit(project: &Project, flags: &[&str]) -> Outcome {
    project.git(&[&["commit", "-q", "-m", "Change"], flags].concat())
}

/// Tries a commit that the hook must refuse.
#[track_caller]
fn refused(project: &Project, flags: &[&str]) -> Outcome {
    let head = || project.git(&["rev-parse", "HEAD"]).stdout;
    let before = head();
    let outcome = commit(project, flags).code(1).says("leftover");
    assert_eq!(head(), before);
    outcome
}
