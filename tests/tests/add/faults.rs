//! `add` killed, or out of space, at each system call that changes the disk. `strace` injects the
//! faults.

use super::*;

const ADD: [&str; 3] = ["add", "--no-check", "."];

fn project() -> Project {
    let project = library("faults", "mod a;\nmod b;\nfn f() {}\n");
    project
        .write("src/a.rs", ONE_FUNCTION)
        .write("src/b.rs", ONE_FUNCTION);
    project
}

/// Injects `fault` at the first, then the second, and each later one of these calls, until `add`
/// gets through.
fn at_each(calls: &str, fault: &str, onwards: &str) -> usize {
    let project = project();
    let before = project.snapshot();
    project.probe(&ADD).success();
    let mut after = project.snapshot();
    after.retain(|path, _| before.contains_key(path));
    assert_strips_to(&project, &before);

    for nth in 1.. {
        let mut faulty = project.probe_with_fault(&format!("{calls}:{fault}:when={nth}{onwards}"));
        if Outcome::of(faulty.args(ADD)).status.success() {
            return nth - 1;
        }
        let now = project.snapshot();
        for (path, file) in now
            .iter()
            .filter(|(path, _)| !path.starts_with(".debug-probe"))
        {
            assert!(
                [&before, &after]
                    .iter()
                    .any(|whole| whole.get(path) == Some(file)),
                "{path:?} after {calls} {nth}"
            );
        }
        let is_probed = |path: &str| project.read(path).contains("debug_probe::");
        assert!(
            project.read("Cargo.toml").contains("debug-probe")
                || ![LIB, "src/a.rs", "src/b.rs"].into_iter().any(is_probed)
        );

        // Either command may come next.
        if nth % 2 == 1 {
            project.probe(&ADD).success();
            assert!(
                after
                    .iter()
                    .all(|(path, file)| project.snapshot().get(path) == Some(file)),
                "after {calls} {nth}"
            );
        }
        assert_strips_to(&project, &before);
    }
    unreachable!()
}

#[test]
#[ignore = "needs strace"]
fn killed_at_any_point_every_file_is_whole_and_the_next_command_finishes() {
    for calls in ["/^rename", "/^unlink", "/^mkdir", "fdatasync", "write"] {
        assert!(
            at_each(calls, "signal=KILL", "") > 0,
            "no fault was injected at {calls}"
        );
    }
}

#[test]
#[ignore = "needs strace"]
fn on_a_full_disk_every_file_is_whole_and_the_next_command_finishes() {
    for calls in ["write", "fdatasync", "/^mkdir", "/^rename"] {
        assert!(
            at_each(calls, "error=ENOSPC", "+") > 0,
            "no fault was injected at {calls}"
        );
    }
}

#[test]
fn a_lockfile_that_cargo_left_half_written_is_put_back() {
    use std::os::unix::fs::PermissionsExt;
    let project = project();
    project.cargo(&["generate-lockfile"]).success();
    let before = project.snapshot();
    project.write(
        "../cargo",
        "#!/bin/sh\n[ \"$1\" = update ] || exec cargo \"$@\"\n: > Cargo.lock\nkill -KILL $PPID\n",
    );
    std::fs::set_permissions(project.path("../cargo"), PermissionsExt::from_mode(0o755)).unwrap();
    Outcome::of(
        project
            .command(debug_probe_tests::binary())
            .args(ADD)
            .env("CARGO", project.path("../cargo")),
    );
    assert_eq!(project.read("Cargo.lock"), "");
    assert_strips_to(&project, &before);
}
