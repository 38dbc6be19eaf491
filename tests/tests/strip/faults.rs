//! `strip` killed, or out of space, at each system call that changes the disk. `strace` injects the
//! faults.

use super::*;

const KEPT: [&str; 3] = ["logs/debug-a.jsonl", "runs/a/log.jsonl", "probes.diff"];

/// Injects `fault` at the first of these calls, then at the second, and so on, until `strip` gets
/// through.
fn at_each(calls: &str, fault: &str, onwards: &str) -> usize {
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
        probed
            .iter()
            .for_each(|(path, (bytes, _))| _ = project.write(path, bytes));
        let mut faulty = project.probe_with_fault(&format!("{calls}:{fault}:when={nth}{onwards}"));
        let got_through = Outcome::of(faulty.args(["strip", "-q"])).status.success();

        let at = format!("after {fault} at {calls} {nth}");
        let now = project.snapshot();
        assert!(
            clean.keys().all(|path| now.contains_key(path)),
            "a file is gone {at}"
        );
        for (path, file) in now
            .iter()
            .filter(|(path, _)| !path.starts_with(".debug-probe"))
        {
            assert!(
                [&clean, &probed]
                    .iter()
                    .any(|whole| whole.get(path) == Some(file)),
                "{path:?} is torn {at}"
            );
        }
        let has_probes = [LIB, "src/a.rs"]
            .iter()
            .any(|path| project.read(path) != PLAIN);
        assert!(
            !has_probes || project.read("Cargo.toml").contains("debug-probe"),
            "it would not build {at}"
        );

        if !got_through {
            project.probe(&["strip"]).success();
        }
        assert_eq!(project.changed_since(&clean), [] as [PathBuf; 0], "{at}");
        let hunts = folders(&folders(&project.path("target/debug-probe/hunts"))[0]);
        assert!(
            hunts.len() == 1 && !hunts[0].ends_with("unfinished"),
            "{hunts:?} {at}"
        );
        assert!(
            KEPT.iter()
                .all(|file| !project.read(hunts[0].join(file)).is_empty()),
            "something is lost {at}"
        );
        if got_through {
            return nth - 1;
        }
    }
    unreachable!()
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
    for calls in ["/^rename", "/^unlink", "/^mkdir", "fdatasync", "write"] {
        assert!(
            at_each(calls, "signal=KILL", "") > 0,
            "no fault was injected at {calls}"
        );
    }
}

#[test]
#[ignore = "needs strace"]
fn on_a_full_disk_every_file_is_whole_and_the_next_strip_finishes() {
    for calls in ["write", "fdatasync", "/^mkdir", "/^rename"] {
        assert!(
            at_each(calls, "error=ENOSPC", "+") > 0,
            "no fault was injected at {calls}"
        );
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
    assert_unchanged(&project, &before);
    let hunt = PathBuf::from(summary["archives"][0].as_str().unwrap());
    assert_eq!(
        [KEPT[0], KEPT[1]].map(|file| project.read(hunt.join(file))),
        [LOG; 2]
    );
}
