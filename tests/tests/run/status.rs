//! What `status` says at each step from `add` to `strip`.

use debug_probe_tests::Project;

use crate::shop;

#[test]
fn status_names_the_next_step_at_each_stage() {
    let project = shop("staged");
    let before = project.snapshot();
    project
        .probe(&["status"])
        .success()
        .says("debug-probe why -- ")
        .says("not installed");
    project.assert_unchanged(&before);

    project
        .probe(&["add", "src/lib.rs", "--no-check"])
        .success();
    project.probe(&["hook", "install"]).success();
    project
        .probe(&["status"])
        .success()
        .says("4 probes")
        .says("debug-probe run")
        .never_says("not installed");

    project
        .probe(&["run", "--name", "first", "--", "cargo", "run"])
        .success();
    let summary = project
        .probe_json(&["status"])
        .success()
        .says("debug-probe verify")
        .summary();
    assert_eq!(summary["probes"]["src/lib.rs"], 4);
    assert_eq!(summary["runs"][0]["name"], "first");

    project.probe(&["strip"]).success();
    project
        .probe(&["status"])
        .success()
        .says("debug-probe why -- ");
}

#[test]
fn outside_a_project_the_error_says_what_is_missing() {
    for command in [&["status"][..], &["run", "--", "cargo", "-V"]] {
        Project::empty()
            .probe(command)
            .code(2)
            .says("could not find `Cargo.toml`")
            .says("--manifest-path");
    }
}
