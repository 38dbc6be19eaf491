//! `strip` killed, or out of space, at each system call that changes the disk. `strace` injects the
//! faults.

use debug_probe_tests::disk_faults::{
    CALLS_THAT_NEED_SPACE, DISK_CALLS, DiskFault, assert_no_file_is_torn,
};

use super::*;

const ARCHIVED: [&str; 3] = ["logs/debug-a.jsonl", "runs/a/log.jsonl", "probes.diff"];

/// Injects the fault at the first of these calls, then at the second, and so on, until `strip`
/// succeeds.
fn inject_at_each(calls: &str, fault: DiskFault) {
    let project = Project::package("strip-faults");
    project.write(LIB, PLAIN).write("src/a.rs", PLAIN);
    let clean = project.snapshot();
    project.probe(&["add", "--no-check", LIB]).success();
    project
        .write("src/a.rs", PROBED)
        .write("debug-a.jsonl", LOG)
        .write(".debug-probe/runs/a/log.jsonl", LOG);
    let probed = project.snapshot();

    for nth in 1.. {
        let _ = std::fs::remove_dir_all(project.path("target"));
        for (path, (bytes, _)) in &probed {
            project.write(path, bytes);
        }
        let outcome = fault.inject(&project, calls, nth, &["strip", "-q"]);
        let got_through = outcome.status.success();

        let when = format!("after {fault:?} at {calls} {nth}");
        let now = project.snapshot();
        assert!(
            clean.keys().all(|path| now.contains_key(path)),
            "a file is gone {when}"
        );
        assert_no_file_is_torn(&project, [&clean, &probed], &when);
        let has_probes = [LIB, "src/a.rs"]
            .iter()
            .any(|path| project.read(path) != PLAIN);
        assert!(
            !has_probes || project.read("Cargo.toml").contains("debug-probe"),
            "it would not build {when}"
        );

        if !got_through {
            project.probe(&["strip"]).success();
        }
        assert_eq!(project.changed_since(&clean), [] as [PathBuf; 0], "{when}");
        let hunts = folders(&folders(&project.path("target/debug-probe/hunts"))[0]);
        assert!(
            hunts.len() == 1 && !hunts[0].ends_with("unfinished"),
            "{hunts:?} {when}"
        );
        assert!(
            ARCHIVED
                .iter()
                .all(|file| !project.read(hunts[0].join(file)).is_empty()),
            "something is lost {when}"
        );
        if got_through {
            assert!(nth > 1, "no fault was injected at {calls}");
            return;
        }
    }
}

fn folders(dir: &std::path::Path) -> Vec<PathBuf> {
    dir.read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_dir())
        .collect()
}

#[test]
#[ignore = "needs strace"]
fn killed_at_any_point_every_file_is_whole_and_the_next_strip_finishes() {
    for calls in DISK_CALLS {
        inject_at_each(calls, DiskFault::Kill);
    }
}

#[test]
#[ignore = "needs strace"]
fn on_a_full_disk_every_file_is_whole_and_the_next_strip_finishes() {
    for calls in CALLS_THAT_NEED_SPACE {
        inject_at_each(calls, DiskFault::FullDisk);
    }
}

#[test]
fn an_archive_on_another_file_system_gets_whole_copies() {
    let project = committed("strip-devices");
    let target = tempfile::tempdir_in("/dev/shm").unwrap();
    let before = project.snapshot();
    project
        .write("debug-a.jsonl", LOG)
        .write(".debug-probe/runs/a/log.jsonl", LOG)
        .write(LIB, PROBED);
    let mut strip = project.command(debug_probe_tests::binary());
    let summary = Outcome::of(
        strip
            .args(["strip", "--message-format", "json"])
            .env("CARGO_TARGET_DIR", target.path()),
    )
    .summary();
    project.assert_unchanged(&before);
    let hunt = PathBuf::from(summary["archives"][0].as_str().unwrap());
    assert_eq!(
        [ARCHIVED[0], ARCHIVED[1]].map(|file| project.read(hunt.join(file))),
        [LOG; 2]
    );
}
