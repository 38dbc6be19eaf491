//! `strip` where it can, or should, do only a part of its work.

use debug_probe_tests::{Outcome, binary};

use crate::{LIB, LOG, PLAIN, PROBED, committed};

#[test]
fn a_selector_takes_out_its_probes_and_the_hunt_goes_on() {
    let project = committed("strip-some");
    let source = "pub fn hot() {}\npub fn cold() {\n    hot();\n}\n";
    let before = project.write(LIB, source).commit_all().snapshot();
    project.probe(&["add", "src", "--no-check"]).success();
    project.edit(LIB, "    hot();", "    probe!(\"turn\");\n    hot();");
    project.probe(&["run", "--", "true"]).success();

    project.probe(&["strip", "hot", "turn"]).success();
    let cold_alone = source.replace("pub fn cold", "#[debug_probe::probe] pub fn cold");
    assert_eq!(project.read(LIB), cold_alone);
    assert!(project.read("Cargo.toml").contains("debug-probe"));
    assert!(project.path(".debug-probe/runs/run-1").exists());

    project.probe(&["strip", "warm"]).code(2);
    project.probe(&["strip"]).success();
    project.assert_unchanged(&before);
}

#[test]
fn a_merge_conflict_is_refused_and_nothing_changes() {
    let project = committed("strip-conflict");
    let conflict = "fn f() {\n<<<<<<< ours\n    debug_probe::prelude::probe!(\"a\");\n=======\n    \
                    g();\n>>>>>>> theirs\n}\n";
    let before = project.write(LIB, conflict).snapshot();
    project
        .probe(&["strip"])
        .code(2)
        .says("merge conflict on line 2");
    project.assert_unchanged(&before);
}

#[test]
fn where_git_fails_the_probes_go_and_the_logs_stay() {
    let project = committed("strip-no-git");
    project.write(LIB, PROBED).write("debug-a.jsonl", LOG);
    let mut strip = project.command(binary());
    strip
        .arg("strip")
        .env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1");
    Outcome::of(&mut strip).code(1).says("git cannot say");
    assert_eq!(project.read(LIB), PLAIN);
    assert_eq!(project.read("debug-a.jsonl"), LOG);
}

#[test]
fn a_run_that_is_being_recorded_stays() {
    let project = committed("strip-live");
    project
        .probe(&["run", "--name", "live", "--", "cargo-debug-probe", "strip"])
        .code(1)
        .says("still being recorded");
    assert!(project.path(".debug-probe/runs/live/run.json").exists());
}

#[test]
fn a_probe_that_lends_a_mutable_reference_to_a_function_stays() {
    let project = committed("strip-lends");
    let source = "fn grow(all: &mut Vec<u8>) {}\n\
                  fn f(all: &mut Vec<u8>) { debug_probe::prelude::probe!(\"a\", b = grow(all)); }\n";
    project.write(LIB, source).probe(&["strip"]).code(1);
    assert_eq!(project.read(LIB), source);
}
