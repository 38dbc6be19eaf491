//! A run holds the records of its own processes, all of them, and no others.

use std::process::Stdio;

use debug_probe_tests::{Outcome, Project, binary, records};

use crate::bare;

/// A probed program that does what its argument says, built as `./app`.
fn app(name: &str) -> Project {
    let source = r#"fn early() {}
fn late() {}
fn child() {}
fn main() {
    let me = std::env::current_exe().unwrap();
    match std::env::args().nth(1).as_deref() {
        Some("child") => child(),
        Some("clear") => {
            std::process::Command::new(me).arg("child").env_clear().status().unwrap();
        }
        Some(script) => {
            early();
            std::process::Command::new("sh").args(["-c", script]).status().unwrap();
            late();
        }
        None => late(),
    }
}
"#;
    let project = Project::package(name);
    project.write("src/main.rs", source);
    project.probe(&["add", "src", "--no-check"]).success();
    project.cargo(&["build"]).success();
    std::fs::copy(project.path("target/debug").join(name), project.path("app")).unwrap();
    project
}

#[test]
#[cfg(target_os = "linux")]
fn a_child_with_a_cleared_environment_joins_the_run() {
    let project = app("run-cleared");
    project.probe(&["run", "--", "./app", "clear"]).success();
    project.probe(&["verify", "--expect", "child"]).success();
    assert!(!project.path("debug-difficult-bug.jsonl").exists());
}

#[test]
fn a_run_that_is_still_going_proves_no_absence_and_keeps_its_name() {
    let project = app("run-live");
    let script = "cargo-debug-probe verify live --never late; echo verify $?; \
                  cargo-debug-probe run --name live -- ./app child; echo run $?";
    project
        .probe(&["run", "--name", "live", "--", "./app", script])
        .success()
        .says("verify 3")
        .says("run 2")
        .says("another run is recording");
    project
        .probe(&["verify", "live", "--expect", "early", "--never", "child"])
        .success();
}

#[test]
fn a_process_of_an_earlier_run_does_not_add_to_a_later_one_of_its_name() {
    let project = app("run-straggler");
    let straggler = "(until [ -e go ]; do sleep 0.05; done; ./app child; touch done) >out 2>&1 &";
    let run = |script| project.probe(&["run", "--name", "r", "--", "sh", "-c", script]);
    run(straggler).success();
    run("./app; touch go; until [ -e done ]; do sleep 0.05; done").success();
    project
        .probe(&["verify", "r", "--expect", "late", "--never", "child"])
        .success();
}

#[test]
fn a_run_that_strip_put_away_keeps_its_name_beside_newer_runs() {
    let project = app("run-archived");
    project
        .probe(&["run", "--name", "old", "--", "./app"])
        .success();
    project.probe(&["strip"]).success();
    project
        .probe(&["run", "--name", "new", "--", "./app", "child"])
        .success();
    project.probe(&["diff", "old", "new"]).code(1);
}

#[test]
fn a_binary_without_probes_that_is_started_by_its_path_is_named() {
    let project = bare("run-stale");
    let program = std::fs::read("/bin/true").unwrap();
    project.write_script("target/debug/tool", "");
    project.write("target/debug/tool", program);
    project
        .probe(&["run", "--", "sh", "-c", "target/debug/tool"])
        .says("`target/debug/tool` has no probes")
        .says("--shared-target");
}

#[test]
fn writers_that_share_a_pid_stay_apart() {
    let project = bare("run-shared-pid");
    let mut log = String::new();
    for (kind, event) in [("process", "process"), ("enter", "f"), ("exit", "f")] {
        for instance in [7, 8] {
            let mut record = serde_json::json!({
                "ts": "2026-01-01T00:00:00Z", "event": event, "kind": kind, "pid": 1, "thread": 1,
                "instance": instance, "call": 1, "outcome": "return", "data": {},
            });
            record["seq"] = (log.lines().count() / 2).into();
            record["format"] = "debug-probe/1".into();
            log += &format!("{record}\n");
        }
    }
    assert_eq!(records(&log).len(), 6);
    project
        .write("log", log)
        .probe(&["show", "log"])
        .says("from 2 processes")
        .never_says("never returned");
}

#[test]
fn a_command_that_prints_outlives_a_killed_run() {
    let script = "kill -KILL $PPID; sleep 0.3; echo one; sleep 0.1; echo two";
    bare("run-killed")
        .probe(&["run", "--", "sh", "-c", script])
        .says("one\ntwo\n");
}

#[test]
fn a_signal_that_was_ignored_stays_ignored() {
    let project = bare("run-nohup");
    let mut nohup = project.command("nohup");
    nohup.arg(binary()).stdout(Stdio::piped());
    let script = "kill -HUP $PPID $$; echo alive";
    Outcome::of(nohup.args(["run", "--", "sh", "-c", script]))
        .success()
        .says("alive");
}

#[test]
fn methods_of_one_name_are_told_apart() {
    let source = "struct Id;\n\
        impl From<u8> for Id { fn from(_: u8) -> Id { Id } }\n\
        impl From<char> for Id { fn from(_: char) -> Id { Id } }\n\
        fn main() { let _ = Id::from(1); }\n";
    let project = Project::package("run-twins");
    project.write("src/main.rs", source);
    project.probe(&["add", "from", "--no-check"]).success();
    project.probe(&["run", "--", "cargo", "run"]).success();
    project
        .probe(&["verify", "--expect", "Id::from"])
        .code(1)
        .says("`impl From<char> for Id` (src/main.rs:3)");
    project
        .probe(&[
            "verify",
            "--expect",
            "From<u8>::from",
            "--never",
            "src/main.rs:3",
        ])
        .success();
}

#[test]
#[cfg(target_os = "linux")]
fn a_child_that_is_still_waiting_may_yet_fire_a_probe() {
    let project = app("run-waiting");
    let script = "./app; timeout 60 sh -c 'until [ -e go ]; do sleep 0.05; done' >out 2>&1 &";
    project.probe(&["run", "--", "sh", "-c", script]).success();
    let verified = project.probe(&["verify", "--never", "child"]);
    project.write("go", "");
    verified.code(3).says("is still running");
}

#[test]
fn a_program_that_is_older_than_a_probe_proves_nothing_by_its_silence() {
    let project = Project::package("run-unbuilt");
    project.write("src/main.rs", "fn new() {}\nfn main() { new() }\n");
    project.probe(&["add", "main", "--no-check"]).success();
    project.cargo(&["build"]).success();
    project.probe(&["add", "new", "--no-check"]).success();
    project
        .probe(&["run", "--", "target/debug/run-unbuilt"])
        .success();
    project
        .probe(&["verify", "--never", "new"])
        .code(3)
        .says("was built before `src/main.rs` was edited");

    project
        .edit("src/main.rs", "{ new() }", "{}")
        .probe(&["verify"])
        .says("the code has been edited since");
}

#[test]
fn a_process_that_could_not_write_its_records_leaves_the_run_incomplete() {
    let project = app("run-limited");
    let script = "./app; trap '' XFSZ; ulimit -f 0; ./app child";
    let mut run = project.command(binary());
    run.args(["run", "--", "sh", "-c", script]);
    Outcome::of(run.env("TMPDIR", project.path("target"))).success();
    project
        .probe(&["verify", "--never", "child"])
        .code(3)
        .says("could not be written");
}
