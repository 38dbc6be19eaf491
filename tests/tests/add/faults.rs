//! `add` killed, or out of space, at each system call that changes the disk. `strace` injects the
//! faults.

use debug_probe_tests::disk_faults::{
    CALLS_THAT_NEED_SPACE, DISK_CALLS, DiskFault, assert_no_file_is_torn,
};

use super::*;

const ADD: [&str; 3] = ["add", "--no-check", "."];

fn project() -> Project {
    let project = library("faults", "mod a;\nmod b;\nfn f() {}\n");
    project
        .write("src/a.rs", ONE_FUNCTION)
        .write("src/b.rs", ONE_FUNCTION);
    project
}

/// Injects the fault at the first of these calls, then at the second, and so on, until `add`
/// succeeds.
fn inject_at_each(calls: &str, fault: DiskFault) {
    let project = project();
    let before = project.snapshot();
    project.probe(&ADD).success();
    let mut after = project.snapshot();
    after.retain(|path, _| before.contains_key(path));
    assert_strips_to(&project, &before);

    for nth in 1.. {
        if fault.inject(&project, calls, nth, &ADD).status.success() {
            assert!(nth > 1, "no fault was injected at {calls}");
            return;
        }
        let when = format!("after {fault:?} at {calls} {nth}");
        assert_no_file_is_torn(&project, [&before, &after], &when);
        let is_probed = |path: &str| project.read(path).contains("debug_probe::");
        assert!(
            project.read("Cargo.toml").contains("debug-probe")
                || ![LIB, "src/a.rs", "src/b.rs"].into_iter().any(is_probed)
        );

        // The next command may be `add` or `strip`, and each must cope.
        if nth % 2 == 1 {
            project.probe(&ADD).success();
            assert!(
                after
                    .iter()
                    .all(|(path, file)| project.snapshot().get(path) == Some(file)),
                "{when}"
            );
        }
        assert_strips_to(&project, &before);
    }
}

#[test]
#[ignore = "needs strace"]
fn killed_at_any_point_every_file_is_whole_and_the_next_command_finishes() {
    for calls in DISK_CALLS {
        inject_at_each(calls, DiskFault::Kill);
    }
}

#[test]
#[ignore = "needs strace"]
fn on_a_full_disk_every_file_is_whole_and_the_next_command_finishes() {
    for calls in CALLS_THAT_NEED_SPACE {
        inject_at_each(calls, DiskFault::FullDisk);
    }
}

#[test]
fn a_lockfile_that_cargo_left_half_written_is_put_back() {
    let project = project();
    project.cargo(&["generate-lockfile"]).success();
    let before = project.snapshot();
    project.write_script(
        "../cargo",
        "#!/bin/sh\n[ \"$1\" = update ] || exec cargo \"$@\"\n: > Cargo.lock\nkill -KILL $PPID\n",
    );
    Outcome::of(
        project
            .command(debug_probe_tests::binary())
            .args(ADD)
            .env("CARGO", project.path("../cargo")),
    );
    assert_eq!(project.read("Cargo.lock"), "");
    assert_strips_to(&project, &before);
}
