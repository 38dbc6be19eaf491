//! Other attribute macros keep their meaning, and their functions keep their probes and names.

use debug_probe_tests::{Project, listed};

#[test]
#[ignore = "builds six crates of macros"]
fn each_function_under_another_macro_fires_under_its_own_name() {
    let project = Project::copy_of("tests/fixtures/macros/neighbours");
    project
        .probe(&[
            "add",
            "src",
            "--include",
            "tests",
            "--branches",
            "--no-check",
        ])
        .success();
    project
        .probe(&["run", "--", "cargo", "test", "--lib"])
        .success()
        .says("2 passed");
    project.probe(&["verify", "--all"]).success();

    let stats = project.probe_json(&["stats"]).summary();
    let mut events = listed(&stats, "probes", "event");
    events.sort();
    let names = [
        "Disk::boxed",
        "Disk::mocked",
        "built",
        "remembered",
        "tests::with_cases",
        "traced",
    ];
    assert_eq!(events, names.map(|name| format!("neighbours::{name}")));
}
