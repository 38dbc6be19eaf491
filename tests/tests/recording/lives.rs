//! No record is lost, however threads and processes come and go.

use debug_probe_tests::{Outcome, records};

use crate::program::{LOG, SINKS, Sink, Stage, data, fixture, ticks};

#[test]
fn four_processes_of_four_threads_lose_nothing() {
    for stage in SINKS.map(Stage::new) {
        stage
            .run(&["processes", "4", "count", "4", "1000"])
            .success();
        assert_eq!(ticks(&stage.log()), [1000; 16]);
    }
}

#[test]
fn short_lived_threads_lose_nothing() {
    for stage in SINKS.map(Stage::new) {
        stage.run(&["brief-threads"]).success();
        assert_eq!(ticks(&stage.log()), [2; 1500]);
    }
}

#[test]
fn seq_follows_cause_and_effect_across_threads() {
    for stage in SINKS.map(Stage::new) {
        stage.run(&["relay"]).success();
        let turns: Vec<_> = data(&stage.log(), "tick")
            .iter()
            .map(|data| data["n"].as_u64().unwrap())
            .collect();
        assert_eq!(turns, Vec::from_iter(0..2000));
    }
}

#[test]
fn the_last_record_survives_every_death() {
    for how in ["panic", "abort", "exit", "kill"] {
        for stage in SINKS.map(Stage::new) {
            assert!(
                !Outcome::of(&mut stage.command_after("ulimit -c 0", &["die", how]))
                    .status
                    .success()
            );
            assert_eq!(ticks(&stage.log()), [3000], "{how}");
        }
    }
}

#[test]
fn probes_work_before_main_in_destructors_while_unwinding_and_at_exit() {
    for stage in SINKS.map(Stage::new) {
        Outcome::of(stage.command(&["edges"]).env("EDGES", "1"))
            .success()
            .never_says("panicked");
        let log = stage.log();
        let mut places: Vec<_> = data(&log, "edge")
            .iter()
            .map(|data| data["place"].as_str().unwrap())
            .collect();
        places.sort_unstable();
        let expected = [
            "after main",
            "before main",
            "destructor",
            "early thread local",
            "late thread local",
            "unwinding",
        ];
        assert_eq!(places, expected);
    }
}

#[test]
#[cfg(unix)]
fn a_forked_child_is_a_process_of_its_own() {
    for stage in SINKS.map(Stage::new) {
        stage.run(&["fork"]).success();
        let log = stage.log();
        assert_eq!(ticks(&log), [&[9][..], &[100; 8], &[5000]].concat());
        assert_eq!(
            data(&log, "process")
                .iter()
                .filter(|data| data["ppid"] == log[0]["pid"])
                .count(),
            8
        );
    }
}

#[test]
fn a_change_of_directory_does_not_split_the_log() {
    for stage in SINKS.map(Stage::new) {
        stage.run(&["wander"]).success();
        assert_eq!(ticks(&stage.log()), [2]);
        assert!(stage.project.path("debug-named.jsonl").exists());
        assert_eq!(
            stage.project.path("elsewhere").read_dir().unwrap().count(),
            0
        );
    }
}

#[test]
fn a_named_log_stands_alone_except_under_run() {
    for (sink, copies) in [
        (Sink::Append, 0),
        (Sink::Spool, 1),
        (Sink::AppendUnderRun, 1),
    ] {
        let stage = Stage::new(sink);
        stage.run(&["named"]).success();
        let main = stage.log();
        let named = records(&stage.project.read("debug-named.jsonl"));
        assert_eq!(
            named
                .iter()
                .map(|record| &record["event"])
                .collect::<Vec<_>>(),
            ["process", "named"]
        );
        assert_eq!(
            main.iter().filter(|&record| *record == named[1]).count(),
            copies
        );
        assert_eq!(data(&main, "plain").len(), 1);
    }
}

#[test]
fn the_process_record_says_who_is_writing() {
    for stage in SINKS.map(Stage::new) {
        Outcome::of(
            stage
                .command(&["count", "1", "1"])
                .env("DEBUG_PROBE_ROLE", "server"),
        )
        .success();
        let log = stage.log();
        assert_eq!(log[0]["format"], "debug-probe/1");
        assert_eq!(log[0]["data"]["role"], "server");
        let cwd = std::fs::canonicalize(log[0]["data"]["cwd"].as_str().unwrap());
        assert_eq!(cwd.unwrap(), stage.project.root());
        assert_eq!(
            log[0]["data"]["args"],
            serde_json::json!(["count", "1", "1"])
        );
        assert!(
            log[1]["at"]
                .as_str()
                .unwrap()
                .replace('\\', "/")
                .starts_with("src/lives.rs:"),
            "{}",
            log[1]
        );
        assert!(log[1].get("test").is_none() && log[0]["data"].get("test").is_none());
    }
}

#[test]
fn a_record_names_the_test_that_wrote_it() {
    let project = fixture();
    project.cargo(&["test"]).success();
    project
        .probe(&[
            "run",
            "--log",
            "spooled.jsonl",
            "--shared-target",
            "--",
            "cargo",
            "test",
        ])
        .success();
    for log in [LOG, "spooled.jsonl"].map(|log| records(&project.read(log))) {
        assert_eq!(log[0]["data"]["test"], true);
        assert_eq!(log[1]["test"], "a_test_with_a_name");
    }
}
