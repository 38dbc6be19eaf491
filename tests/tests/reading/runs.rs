//! Which run is read, where there are several.

use debug_probe_tests::Project;
use serde_json::{Value, json};

use crate::log::{Log, shown};

/// How many runs these processes make, one after another, each firing one probe.
fn runs(processes: &[Value]) -> Value {
    let mut log = Log::default();
    for (pid, data) in (10..).zip(processes) {
        log.process(pid, data.clone()).event("e", json!({}));
    }
    log.stats()["read"]["runs"].take()
}

#[test]
fn the_last_run_is_read_and_the_others_are_offered() {
    let mut log = Log::default();
    for name in ["first", "second", "third"] {
        // The same pid and the same call ids each time, as in a container.
        log.process(1, json!({"exe": "/bin/app"}))
            .event(name, json!({}));
    }
    let project = log.project();
    project
        .probe(&["show", "log"])
        .success()
        .says("run 3 of 3 runs")
        .says("`--run all`");
    assert_eq!(shown(&project, &["log"]), ["third"]);
    assert_eq!(shown(&project, &["log", "--run", "1"]), ["first"]);
    assert_eq!(shown(&project, &["log@2"]), ["second"]);
    assert_eq!(
        shown(&project, &["log", "--run", "all"]),
        ["first", "second", "third"]
    );
    project
        .probe(&["show", "log", "--run", "4"])
        .code(2)
        .says("the log holds 3 runs");
}

#[test]
fn the_processes_of_one_command_are_one_run() {
    let test = |exe: &str, ppid: u64| json!({"exe": exe, "test": true, "ppid": ppid});
    let one_test =
        |name: &str| json!({"exe": "a", "test": true, "ppid": 5, "args": ["--exact", name]});
    let under_run = |id: &str| json!({"exe": "a", "run": id});
    assert_eq!(
        runs(&[
            test("a", 5),
            test("b", 5),
            json!({"exe": "cli", "ppid": 11}),
            json!({"exe": "cli", "ppid": 11})
        ]),
        1
    );
    assert_eq!(runs(&[test("a", 5), test("b", 6)]), 2);
    assert_eq!(runs(&[one_test("x"), one_test("y"), one_test("x")]), 2);
    assert_eq!(runs(&[under_run("x"), under_run("x"), under_run("y")]), 2);
}

#[test]
fn clients_of_a_living_server_are_one_run_and_a_long_silence_ends_it() {
    let mut log = Log::new();
    for pid in [2, 3] {
        log.process(pid, json!({"exe": "client"}))
            .event("ask", json!({}))
            .on(100, 1)
            .event("answer", json!({}));
    }
    assert_eq!(log.stats()["read"]["runs"], 1);
    log.wait(3_600_000_000)
        .process(4, json!({"exe": "other"}))
        .event("later", json!({}));
    assert_eq!(shown(&log.project(), &["log"]), ["later"]);
}

#[test]
fn a_torn_end_counts_against_its_own_run_only() {
    let mut log = Log::new();
    log.event("first", json!({})).text += "{\"ts\":\"2025-03-01T00:00:00.0";
    log.process(101, json!({"exe": "/bin/app", "role": "app"}))
        .event("second", json!({}));
    let project = log.project();
    project.write("flow", "missing\n");
    project
        .probe(&["verify", "log", "--flow", "flow"])
        .code(1)
        .says("1 torn line");
    project
        .probe(&["verify", "log@1", "--flow", "flow"])
        .code(3);
}

#[test]
fn logs_scattered_over_packages_are_gathered_and_stale_ones_left_out() {
    let project = Project::package("scattered");
    let mut log = Log::default();
    for (pid, package, runner) in [(1, "stale", 50), (2, "a", 60), (3, "b", 60)] {
        log.process(pid, json!({"exe": package, "test": true, "ppid": runner}))
            .event(package, json!({}));
        project.write(format!("{package}/debug-difficult-bug.jsonl"), log.take());
    }
    assert_eq!(shown(&project, &[]), ["a", "b"]);
    assert_eq!(
        shown(
            &project,
            &[
                "stale/debug-difficult-bug.jsonl",
                "b/debug-difficult-bug.jsonl"
            ]
        ),
        ["stale", "b"]
    );
}

#[cfg(unix)]
#[test]
fn the_newest_evidence_is_a_stored_run_until_a_program_logs_on_its_own() {
    let project = Project::package("newest");
    project
        .write("src/lib.rs", "")
        .write("debug-old.jsonl", Log::new().event("old", json!({})).take());
    project.write(
        "made",
        Log::new()
            .event("one", json!({}))
            .process(7, json!({"exe": "/bin/app", "role": "app"}))
            .event("two", json!({}))
            .take(),
    );
    project
        .probe(&[
            "run",
            "--name",
            "good",
            "--",
            "sh",
            "-c",
            "cat made >> \"$DEBUG_PROBE_LOG\"",
        ])
        .success();
    assert_eq!(shown(&project, &[]), ["one", "two"]);
    project.write("debug-new.jsonl", Log::new().event("new", json!({})).take());
    let later = std::time::SystemTime::now() + std::time::Duration::from_secs(5);
    std::fs::File::options()
        .append(true)
        .open(project.path("debug-new.jsonl"))
        .unwrap()
        .set_modified(later)
        .unwrap();
    assert_eq!(shown(&project, &[]), ["new"]);
    project
        .probe(&["show", "goood"])
        .code(2)
        .says("the newest runs are: good");
    project.probe(&["strip"]).success();
    assert_eq!(shown(&project, &["good"]), ["one", "two"]);
}
