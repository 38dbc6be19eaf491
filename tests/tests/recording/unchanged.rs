//! Programs that a careless probe would change, each probed by `add` as a user would.

use debug_probe_tests::{Outcome, Project, records};

use crate::program::LOG;

fn probed(fixture: &str) -> Project {
    let project = Project::copy_of(&format!("tests/fixtures/{fixture}"));
    project
        .probe(&["add", "*::probed_*", "--state", "--no-check"])
        .success();
    project.cargo(&["build"]).success();
    project
}

#[test]
fn a_probe_leaves_locks_descriptors_and_names_as_they_were() {
    let project = probed("delicate");
    let run = |case| Outcome::of(project.command("target/debug/delicate").arg(case));

    run("long-debug").success();
    run("endless-debug").success().says("skip(ring)");
    run("own-name").success();
    run("broken-invariant").success();
    run("reused-descriptor").success();
    assert_eq!(project.read("data"), "");

    run("secret").success();
    assert!(!project.read(LOG).contains("hunter22"));

    run("futures").success();
    let failed = records(&project.read(LOG)).into_iter();
    let failed = failed.filter(|record| record["outcome"] == "err");
    let errors: Vec<_> = failed.map(|record| record["data"]["ret"].clone()).collect();
    assert_eq!(errors, [1, 2, 3]);

    project
        .probe(&["run", "--", "target/debug/delicate", "cyclic-debug"])
        .says("ended with the program while formatting `knot`")
        .says("skip(knot)");
}

#[test]
#[cfg(target_os = "linux")]
fn a_loaded_library_joins_the_run_and_still_unloads() {
    let project = probed("plugin");
    let library = "target/debug/libplugin.so";
    let ran = project.probe(&["run", "--", "target/debug/host", library]);
    assert_eq!(ran.success().stdout, "1\n1\n");
    let shown = project
        .probe(&["show", "--all"])
        .never_says("never returned");
    for function in ["probed_visit(", "probed_count("] {
        assert_eq!(shown.stdout.matches(function).count(), 2, "{shown}");
    }
}
