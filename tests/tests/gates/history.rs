//! `check --base`, as CI runs it.

use super::*;

fn on_branch() -> Project {
    let project = committed();
    git(&project, "switch -qc work");
    project
}

#[test]
fn a_probe_counts_while_it_is_in_head_and_the_work_tree_does_not_count() {
    let project = on_branch();
    project.write(LIB, PROBED).commit_all().write(LIB, FIXED);
    project
        .probe(&["check", "--base", "main"])
        .code(1)
        .says("--> src/lib.rs:1:1");
    project
        .commit_all()
        .write(LIB, PROBED)
        .probe(&["check", "--base", "main"])
        .success();
}

#[test]
fn a_log_that_one_commit_added_and_a_later_one_removed_is_found() {
    let project = on_branch();
    project
        .write("debug-a.jsonl", LOG)
        .write("data.jsonl", "1\n")
        .commit_all();
    let culprit = git(&project, "rev-parse HEAD");
    assert_eq!(
        project.probe_json(&["check", "--base", "main"]).summary()["leftovers"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    git(&project, "rm -q debug-a.jsonl data.jsonl");
    project.commit_all();

    let summary = project
        .probe_json(&["check", "--base", "main"])
        .code(1)
        .summary();
    let expected = serde_json::json!([
        { "path": "debug-a.jsonl", "line": 1, "kind": "log", "commit": culprit.trim() }
    ]);
    assert_eq!(summary["leftovers"], expected);
    project
        .probe(&["check", "--base", "main", "--all-jsonl"])
        .code(1)
        .says("data.jsonl")
        .says("git rebase -i main");
}

#[test]
fn what_the_base_branch_brings_is_not_ours_and_what_a_merge_slips_in_is() {
    let project = on_branch();
    project.write(LIB, FIXED).commit_all();
    git(&project, "switch -q main");
    project
        .write("debug-fixture.jsonl", LOG)
        .write("src/theirs.rs", PROBED)
        .commit_all();
    git(&project, "switch -q work");
    project.probe(&["check", "--base", "main"]).success();

    git(&project, "merge -q --no-commit main");
    project.write("debug-a.jsonl", LOG.repeat(2)).commit_all();
    git(&project, "rm -q debug-a.jsonl");
    project
        .commit_all()
        .probe(&["check", "--base", "main"])
        .code(1)
        .says("debug-a.jsonl")
        .says("1 leftover in");
}

#[test]
fn a_shallow_clone_is_told_to_fetch_more() {
    let project = on_branch();
    project.write(LIB, FIXED).commit_all();
    let url = format!("file://{}", project.root().display());
    project
        .git(&[
            "clone",
            "-q",
            "--depth",
            "1",
            "--no-single-branch",
            &url,
            "../shallow",
        ])
        .success();
    project
        .probe(&[
            "check",
            "--base",
            "origin/main",
            "--manifest-path",
            "../shallow/Cargo.toml",
        ])
        .code(2)
        .says("fetch-depth: 0");
}

#[test]
fn github_gets_annotations_with_paths_from_the_top_of_the_repository() {
    let project = Project::empty();
    project
        .write("a,b 100%/Cargo.toml", "")
        .commit_all()
        .write("a,b 100%/src/lib.rs", format!("\n{PROBED}"))
        .commit_all();
    for flags in [&[][..], &["--base", "HEAD~"]] {
        let check = [
            "check",
            "--message-format",
            "github",
            "--manifest-path",
            "a,b 100%/Cargo.toml",
        ];
        let stdout = project.probe(&[&check, flags].concat()).code(1).stdout;
        let start = "::error file=a%2Cb 100%25/src/lib.rs,line=2,title=debug-probe::leftover \
                     probe attribute; run";
        assert!(stdout.starts_with(start), "{stdout}");
    }
}
