//! The gate sees a leftover in whatever form git is given it, and says where it cannot look.

use std::io::Write;

use debug_probe_tests::Outcome;
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::{FIXED, HOOK, LIB, PROBED, commit, committed, git, guarded, refused};

const OUR_LOG: &str = "{\"ts\":\"2026-01-01T00:00:00Z\",\"event\":\"process\",\
                       \"kind\":\"process\",\"format\":\"debug-probe/1\",\"data\":{}}\n";

#[test]
fn a_compressed_log_is_a_log() {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    gzip.write_all(OUR_LOG.as_bytes()).unwrap();
    let project = guarded(&[]);
    project.write("evidence.jsonl.gz", gzip.finish().unwrap());
    git(&project, "add -A");
    refused(&project, &[]).says("evidence.jsonl.gz");
}

#[test]
fn a_clean_filter_hides_neither_a_log_nor_a_probe() {
    let project = committed();
    for direction in ["clean", "smudge"] {
        let key = format!("filter.rot13.{direction}");
        project.git(&["config", &key, "tr a-z n-za-m"]).success();
    }
    let attributes = "*.jsonl filter=rot13\n*.rs filter=rot13\n";
    project.write(".gitattributes", attributes).commit_all();
    git(&project, "branch base");
    project.write("evidence.jsonl", OUR_LOG).write(LIB, PROBED);
    git(&project, "add -A");
    let finds_both = |flags: &[&str]| {
        let check = project.probe(&[&["check"], flags].concat());
        check.code(1).says("evidence.jsonl").says(LIB);
    };
    finds_both(&["--staged"]);
    project.commit_all();
    finds_both(&["--base", "base"]);
}

#[test]
fn line_ends_that_git_converts_do_not_reach_the_commit() {
    let project = committed();
    project.cargo(&["generate-lockfile"]).success();
    project.commit_all();
    git(&project, "config core.autocrlf true");
    std::fs::remove_file(project.path("Cargo.lock")).unwrap();
    git(&project, "checkout -q Cargo.lock");
    project.probe(&["hook", "install", "--strip"]).success();
    project
        .write(LIB, FIXED)
        .probe(&["add", "one", "--no-check"])
        .success();
    commit(&project, &["-a"]).success();
    assert_eq!(git(&project, "show --format= --name-only"), "src/lib.rs\n");
}

#[test]
#[cfg(unix)]
fn an_earlier_hook_still_sees_its_own_name_and_its_neighbours() {
    let project = committed();
    let dispatcher = "#!/bin/sh\n. \"${0%/*}/settings\"\necho \"${0##*/} $MOOD\" >&2\nexit 1\n";
    project
        .write_script("dispatch", dispatcher)
        .write(".git/hooks/settings", "MOOD=refuses\n");
    std::os::unix::fs::symlink(project.path("dispatch"), project.path(HOOK)).unwrap();
    project.probe(&["hook", "install"]).success();
    commit(&project, &["--allow-empty"])
        .code(1)
        .says("pre-commit refuses");
}

#[test]
#[cfg(unix)]
fn a_hook_whose_binary_is_gone_says_how_to_remove_it() {
    let project = guarded(&[]);
    let mut hook = project.command("/bin/sh");
    Outcome::of(hook.arg(HOOK).env("PATH", "/nonexistent"))
        .code(1)
        .says("remove the hook: delete the lines");
}

#[test]
fn install_names_a_worktree_that_it_does_not_guard() {
    let project = committed();
    git(&project, "config core.hooksPath .hooks");
    git(&project, "worktree add -q ../linked");
    let summary = project.probe_json(&["hook", "install"]).success().summary();
    let unguarded = summary["unguarded"]["worktrees"][0].as_str().unwrap();
    assert!(unguarded.ends_with("/linked"), "{summary}");
}
