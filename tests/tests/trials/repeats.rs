//! One command, repeated.

use std::fs;

use debug_probe_tests::repository;
use serde_json::json;

use crate::{ONE_IN_FOUR, assert_interval, project, record};

/// A shell line that logs a hand-written event, whose `data` may use shell variables.
fn log(event: &str, data: &str) -> String {
    let line = format!(r#"{{"ts":"2026-01-01T00:00:00Z","event":"{event}","data":{data}}}"#);
    format!(
        "echo \"{}\" >> \"$DEBUG_PROBE_LOG\"",
        line.replace('"', "\\\"")
    )
}

#[test]
fn failures_are_counted_with_an_interval() {
    let project = project();
    let summary = project
        .probe_json(&[
            "trials",
            "-n",
            "29",
            "--",
            "sh",
            "-c",
            "test $DEBUG_PROBE_TRIAL != 7",
        ])
        .code(1)
        .summary();
    let arm = &summary["arms"][0];
    assert_eq!(
        (&arm["name"], &arm["failures"], &arm["trials"]),
        (&json!("command"), &json!(1), &json!(29))
    );
    assert_interval(&arm["interval"], [0.0009, 0.1776]);
    assert_eq!(
        (&summary["finding"], &summary["suspects"]),
        (&json!("no_probes"), &json!([]))
    );
    assert_eq!(record(&project)["runs"].as_array().unwrap().len(), 29);
}

#[test]
fn no_failure_is_not_read_as_impossible() {
    project()
        .probe(&["trials", "-n", "20", "--", "true"])
        .success()
        .says("0 of 20 runs failed")
        .says("it may still fail in up to 16.8% of runs");
}

#[test]
fn until_fail_stops_at_the_first_failure_and_each_run_has_a_fresh_log() {
    let project = project();
    let script = format!(
        "{}; {ONE_IN_FOUR}",
        log("tick", r#"{"run":$DEBUG_PROBE_TRIAL}"#)
    );
    let summary = project
        .probe_json(&["trials", "--until-fail", "--", "sh", "-c", &script])
        .code(1)
        .summary();
    assert_eq!(
        (&summary["arms"][0]["trials"], &summary["finding"]),
        (&json!(4), &json!("too_few_runs"))
    );
    for (key, run) in [("passing_run", 1), ("failing_run", 4)] {
        let log = project.read(format!(
            ".debug-probe/runs/{}/log.jsonl",
            summary[key].as_str().unwrap()
        ));
        let data: Vec<_> = debug_probe_tests::records(&log)
            .iter()
            .map(|record| record["data"].clone())
            .collect();
        assert_eq!(data, [json!({ "run": run })]);
    }
}

#[test]
fn a_hang_is_a_failure_and_its_log_is_kept() {
    let project = project();
    let script = format!("{}; sleep 600", log("waiting", "{}"));
    let summary = project
        .probe_json(&[
            "trials",
            "-n",
            "1",
            "--timeout",
            "3s",
            "--",
            "sh",
            "-c",
            &script,
        ])
        .code(1)
        .summary();
    assert_eq!(
        (&summary["arms"][0]["failures"], &summary["timeouts"]),
        (&json!(1), &json!(1))
    );
    assert!(
        project
            .read(".debug-probe/runs/trials-1-fail/log.jsonl")
            .contains("waiting")
    );
}

#[test]
fn a_value_in_a_hand_written_log_is_ranked_with_counts_on_both_sides() {
    let project = project();
    let script = format!(
        "{}; {ONE_IN_FOUR}",
        log("shard.chosen", r#"{"shard":$((DEBUG_PROBE_TRIAL % 4))}"#)
    );
    project
        .probe(&["trials", "-n", "20", "--", "sh", "-c", &script])
        .code(1)
        .says(
            "1. shard.chosen\n    `shard` at `shard.chosen` is 0\n    \
             in 5 of 5 failing runs, 0 of 15 passing",
        );
}

#[test]
fn an_interrupt_keeps_the_runs_so_far_and_is_no_failure() {
    let project = project();
    let script = "test $DEBUG_PROBE_TRIAL -lt 4 || { kill -INT $PPID; sleep 600; }";
    let summary = project
        .probe_json(&["trials", "--", "sh", "-c", script])
        .code(3)
        .summary();
    assert_eq!(
        (
            &summary["arms"][0]["trials"],
            &summary["arms"][0]["failures"]
        ),
        (&json!(3), &json!(0))
    );
    assert_eq!(summary["complete"], false);
}

#[test]
fn a_dry_run_prints_the_plan_and_touches_nothing() {
    let project = project();
    let before = project.snapshot();
    let summary = project
        .probe_json(&[
            "trials",
            "--dry-run",
            "--timeout",
            "2m",
            "--",
            "touch",
            "ran",
        ])
        .success()
        .summary();
    assert_eq!(
        (&summary["trials"], &summary["timeout_ms"]),
        (&json!(100), &json!(120_000))
    );
    project.assert_unchanged(&before);
}

#[test]
fn no_secret_in_a_command_reaches_the_record() {
    let project = project();
    let line = "true --password hunter2hunter2";
    let arms = [format!("a={line}"), "b=API_KEY=hunter2hunter2 true".into()];
    project
        .probe(&[
            "trials", "-n", "1", "--reset", line, "--arm", &arms[0], "--arm", &arms[1],
        ])
        .code(3)
        .never_says("hunter2");
    project
        .probe(&[
            "trials",
            "-n",
            "1",
            "--",
            "true",
            "--password",
            "hunter2hunter2",
        ])
        .success()
        .never_says("hunter2");
    for (path, (bytes, _)) in project.snapshot() {
        assert!(
            !String::from_utf8_lossy(&bytes).contains("hunter2"),
            "{}",
            path.display()
        );
    }
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let project = project();
    for (args, cause) in [
        (&[][..], "required"),
        (&["-n", "0", "--", "true"], "0 is not in"),
        (
            &["--timeout", "soon", "--", "true"],
            "at least a millisecond",
        ),
        (
            &["--timeout", "inf", "--", "true"],
            "at least a millisecond",
        ),
        (&["--confidence", "100%", "--", "true"], "from `50%`"),
        (&["--min-effect", "5%", "--", "true"], "cannot be used with"),
        (&["--arm", "a=true"], "two arms, not 1"),
        (
            &["--arm", "a=true", "--arm", "a=false"],
            "both arms are named `a`",
        ),
        (&["--arm", "cargo test", "--arm", "b=true"], "write a name"),
        (
            &["--arm", "a=true", "--arm", "b=true", "--min-effect", "5"],
            "with its sign",
        ),
        (
            &["--arm", "a=true", "--arm", "b=true", "--until-fail"],
            "cannot be used with",
        ),
        (&["--show"], "no trials have been recorded"),
        (&["--", "./no-such-program"], "cannot start"),
        (
            &["--arm", "a=./no-such-program", "--arm", "b=true"],
            "could not be started",
        ),
        (
            &["--reset", "echo locked; false", "--", "true"],
            "the reset failed before run 1: exit status 1\n  locked",
        ),
        (&["--show", "trials-99"], "no trials named `trials-99`"),
    ] {
        project
            .probe(&[&["trials"], args].concat())
            .code(2)
            .says(cause);
    }
}

#[test]
fn the_help_warns_that_effects_are_repeated() {
    project()
        .probe(&["trials", "-h"])
        .success()
        .says("outside world");
}

#[test]
fn format_1_is_still_read() {
    let project = project();
    for (name, sample) in [
        ("trials-1", "ranking.json"),
        ("trials-2", "experiment.json"),
    ] {
        let sample = fs::read(repository().join("tests/samples/trials-1").join(sample)).unwrap();
        project.write(format!(".debug-probe/trials/{name}/trials.json"), sample);
    }
    assert_eq!(
        project
            .probe_json(&["trials", "--show"])
            .success()
            .summary()["verdict"],
        "supported"
    );
    project
        .probe(&["trials", "--show", "trials-1", "--limit", "1"])
        .code(1)
        .says("1. lost_update::account::Account::deposit")
        .never_says("  2. ")
        .says("more: `cargo debug-probe trials --show trials-1 --limit");

    project.edit(
        ".debug-probe/trials/trials-2/trials.json",
        "\"level\": 0.95",
        "\"level\": 7",
    );
    project
        .probe(&["trials", "--show"])
        .code(2)
        .says("is damaged");
}
