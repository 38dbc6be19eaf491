//! A file that git knows is somebody's data, however it came to be where it is.

use debug_probe_tests::{Project, repository};

use crate::{LOG, archived, committed, leftovers};

const ROWS: &str = "{\"row\":1}\n{\"row\":2}\n{\"row\":3}\n";

#[track_caller]
fn git(project: &Project, words: &str) {
    project.git(&words.split(' ').collect::<Vec<_>>()).success();
}

#[track_caller]
fn assert_is_data(project: &Project, path: &str) {
    let before = project.read(path);
    assert_eq!(leftovers(project, &["--all-jsonl", "--staged"]), [""; 0]);
    project
        .probe(&["strip", "--all-jsonl", "--purge"])
        .success();
    assert_eq!(project.read(path), before);
}

#[test]
fn a_data_file_that_was_moved_and_edited_stays() {
    for (text, added) in [(ROWS, "{\"row\":4}\n"), (&LOG.repeat(3), LOG)] {
        let project = committed("strip-moved");
        project.write("rows.jsonl", text).commit_all();
        git(&project, "mv rows.jsonl table.jsonl");
        project.write("table.jsonl", text.to_owned() + added);
        git(&project, "add -A");
        assert_is_data(&project, "table.jsonl");
    }
}

#[test]
fn a_data_file_that_arrives_from_another_commit_stays() {
    for arrival in [
        "merge --no-ff --no-commit side",
        "merge --squash side",
        "cherry-pick --no-commit side",
        "checkout side -- rows.jsonl",
    ] {
        let project = committed("strip-arrival");
        git(&project, "switch -q -c side");
        project.write("rows.jsonl", ROWS).commit_all();
        git(&project, "switch -q main");
        git(&project, arrival);
        assert_is_data(&project, "rows.jsonl");
    }
}

#[test]
fn a_data_file_that_a_revert_brings_back_stays() {
    let project = committed("strip-revert");
    project.write("rows.jsonl", ROWS).commit_all();
    git(&project, "rm -q rows.jsonl");
    project.commit_all();
    git(&project, "revert --no-commit HEAD");
    assert_is_data(&project, "rows.jsonl");
}

#[test]
fn a_new_log_beside_the_data_is_still_a_log() {
    let project = committed("strip-beside");
    project.write("rows.jsonl", ROWS).commit_all();
    git(&project, "mv rows.jsonl table.jsonl");
    project.write("debug-new.jsonl", LOG);
    project.probe(&["strip", "--purge"]).success();
    assert!(!project.path("debug-new.jsonl").exists());
    assert_eq!(project.read("table.jsonl"), ROWS);
}

#[test]
fn a_crate_that_only_has_our_name_stays_and_cannot_be_joined() {
    let project = committed("strip-namesake");
    let manifest = "[package]\nname = \"debug-probe\"\nversion = \"2.0.0\"\n";
    let dependency = "\n[dependencies]\ndebug-probe = { path = \"jtag\" }\n";
    project
        .write("jtag/Cargo.toml", manifest)
        .write("jtag/src/lib.rs", "pub fn halt() {}\n")
        .write("Cargo.toml", project.read("Cargo.toml") + dependency)
        .write("src/lib.rs", "pub fn stop() { debug_probe::halt() }\n")
        .commit_all();
    let before = project.snapshot();
    project.probe(&["strip"]).success();
    project.probe(&["check"]).success();
    project
        .probe(&["add", "stop"])
        .code(2)
        .says("not the probes' runtime");
    project.assert_unchanged(&before);
}

#[test]
fn purge_keeps_whatever_the_user_may_have_typed() {
    let project = committed("strip-notes");
    let essay = LOG.to_owned() + &"That record is odd.\n".repeat(3);
    let annotated = LOG.to_owned() + "Look here.\n";
    project
        .write("essay.txt", &essay)
        .write("remark.md", &annotated)
        .write("annotated.jsonl", &annotated)
        .write("plain.jsonl", LOG)
        .write(".debug-probe/notes.md", "Mine.\n");
    let hunt = archived(&project, &["--purge"]);
    assert_eq!(project.read("essay.txt"), essay);
    assert_eq!(project.read("remark.md"), annotated);
    assert_eq!(project.read(hunt.join("logs/annotated.jsonl")), annotated);
    assert_eq!(project.read(hunt.join("notes.md")), "Mine.\n");
    assert!(!project.path("plain.jsonl").exists() && !hunt.join("logs/plain.jsonl").exists());
}

#[test]
fn an_excerpt_of_a_log_is_a_log() {
    let project = committed("strip-excerpt");
    let log = project.read(repository().join("tests/samples/run-1/log.jsonl"));
    project.write("end.jsonl", log.lines().next_back().unwrap());
    assert_eq!(leftovers(&project, &[]), ["end.jsonl:1 log"]);
}
