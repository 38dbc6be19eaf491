//! Runs agree only where nothing that is known of them differs, and no guess is needed.

use debug_probe_tests::{Project, repository};
use serde_json::json;

use crate::log::{agreement, diff, first, logs, returning};

/// Records a run for each script. Its log is the same in all of them.
fn printing(scripts: &[(&str, &str)]) -> Project {
    let project = logs(|log| {
        log.call("f", json!({}), 1);
    });
    project
        .write("Cargo.toml", "[package]\nname = \"diff-output\"\n")
        .write("src/lib.rs", "");
    std::fs::rename(project.path("good"), project.path("records")).unwrap();
    for other in ["bad", "base2"] {
        std::fs::remove_file(project.path(other)).unwrap();
    }
    for (name, script) in scripts {
        let script = format!("cat records >>\"$DEBUG_PROBE_LOG\"; {script}");
        project.probe(&["run", "--name", name, "--", "sh", "-c", &script]);
    }
    project
}

#[test]
fn another_exit_status_is_no_agreement() {
    for (good, bad) in [("true", "false"), ("exit 1", "exit 2")] {
        diff(&printing(&[("good", good), ("bad", bad)]), &[])
            .code(3)
            .says("ended differently");
    }
}

#[test]
fn other_output_is_no_agreement() {
    for (good, bad, shown) in [
        (
            "echo 8; seq 99",
            "echo 9; seq 99",
            json!({"good": "8", "bad": "9"}),
        ),
        (
            "true",
            "echo '  Finished 0 jobs'",
            json!({"good": null, "bad": "  Finished 0 jobs"}),
        ),
        ("echo a", "echo a >&2", json!({"good": "a", "bad": null})),
        (
            "echo a",
            r"printf 'a\r\n'",
            json!({"good": "a", "bad": "a\r"}),
        ),
        (
            r"printf '\376\n'",
            r"printf '\377\n'",
            json!({"good": r"\xfe", "bad": r"\xff"}),
        ),
        (
            "true",
            "echo oops >&2",
            json!({"good": null, "bad": "oops"}),
        ),
        (
            "echo a; echo b",
            "echo b; echo a",
            json!({"good": "a", "bad": "b"}),
        ),
    ] {
        let project = printing(&[("good", good), ("bad", bad)]);
        assert_eq!(diff(&project, &[]).code(3).summary()["output"], shown);
    }
}

#[test]
fn output_of_format_1_is_compared_and_without_it_the_last_lines() {
    let project = printing(&[("good", "echo total: 8"), ("bad", "echo total: 8")]);
    let printed = ".debug-probe/runs/bad/printed.json";
    let sample = project.read(repository().join("tests/samples/printed-1/printed.json"));
    diff(project.write(printed, sample), &[])
        .code(3)
        .says("total: 9");

    std::fs::remove_file(project.path(printed)).unwrap();
    agreement(&project, &[]);
    project.edit(".debug-probe/runs/bad/run.json", r"8\n", r"7\n");
    diff(&project, &[]).code(3).says("total: 7");
}

#[test]
fn noise_and_the_lines_of_tools_are_no_output() {
    let good = "echo 'test a ... ok'; echo 'test result: ok. 1 passed; in 0.1s'; \
                echo at 127.0.0.1:50001; echo done >&2";
    let bad = "printf '   Compiling app v0.1.0\\nwarning: unused\\n --> src/lib.rs:1\\n  |\\n\\n' >&2; \
               echo done >&2; echo 'test result: ok. 1 passed; in 0.2s'; echo at 127.0.0.1:50002";
    agreement(&printing(&[("good", good), ("bad", bad)]), &[]);
}

#[test]
fn a_baseline_or_a_pattern_excuses_a_line_of_output_and_no_other() {
    let project = printing(&[
        ("good", "echo id a; echo 8"),
        ("base2", "echo id b; echo 8"),
        ("bad", "echo id c; echo 8"),
        ("worse", "echo id d; echo 9"),
    ]);
    diff(&project, &[]).code(3);
    agreement(&project, &["--ignore", "id *"]);
    agreement(&project, &["--baseline", "base2"]);
    project
        .probe(&["diff", "good", "worse", "--baseline", "base2"])
        .code(3)
        .says("bad   9");
}

#[test]
fn a_function_that_only_one_run_reached_is_no_agreement_even_among_threads() {
    let project = logs(|log| {
        log.on(0).enter("work", json!({}));
        log.on(1).call("other", json!({}), 0);
        if log.is_bad() {
            log.on(1).call("recover", json!({}), 0);
        }
        log.on(0).returns(0);
    });
    diff(&project, &[])
        .code(3)
        .says("only bad reached `recover`");
}

#[test]
fn a_difference_that_only_a_guess_excuses_is_shown_and_left_to_the_baselines() {
    type TextOf = fn(u64) -> String;
    let guesses: [(&str, TextOf); 5] = [
        ("named-measurement", |n| format!("S {{ latency_ms: {n} }}")),
        ("named-duration", |n| format!("S {{ took: {n}ms }}")),
        ("named-pid", |n| format!("S {{ pid: {n} }}")),
        ("local-port", |n| format!("127.0.0.1:808{n}")),
        ("first-name-in-tmp", |n| format!("/srv/tmp/v{n}.csv")),
    ];
    for (rule, value) in guesses {
        let always_varies = returning(|log| value(log.run).into());
        let summary = diff(&always_varies, &[]).code(3).summary();
        assert_eq!(summary["suspects"][0]["function"], "f", "{rule}");
        agreement(&always_varies, &["--baseline", "base2"]);
        diff(&always_varies, &["--not-noise", rule]).code(1);

        let steady = returning(|log| value(log.is_bad().into()).into());
        diff(&steady, &["--baseline", "base2"]).code(1);
    }
}

#[test]
fn a_loop_in_another_order_is_noise_only_by_a_guess() {
    let project = logs(|log| {
        log.enter("all", json!({}));
        for n in [[1, 2, 3], [3, 1, 2], [2, 3, 1], [1, 2, 3]][log.run as usize] {
            log.call("one", json!({"n": n}), 0);
        }
        log.returns(0);
    });
    diff(&project, &[]).code(3).says("what comes first");
    agreement(&project, &["--baseline", "base2"]);
    diff(&project, &["--not-noise", "loop-order"]).code(1);
}

#[test]
fn a_flag_turns_off_a_rule_that_rests_on_evidence_too() {
    let map = returning(|log| log.either("{1: 2, 3: 4}", "{3: 4, 1: 2}").into());
    let port = returning(|log| format!("10.0.0.1:5000{}", log.run).into());
    let threads = logs(|log| {
        for thread in log.either([0, 1], [1, 0]) {
            log.on(thread).call("f", json!({"n": thread}), 0);
        }
    });
    for (project, rule) in [
        (&map, "map-order"),
        (&port, "ephemeral-port"),
        (&threads, "scheduling,loop-order"),
    ] {
        agreement(project, &[]);
        diff(project, &["--not-noise", rule]).code(1);
    }
    diff(&map, &["--not-noise", "maps"])
        .code(2)
        .says("map-order");
}

#[test]
fn what_could_not_be_seen_is_counted_and_is_no_difference() {
    let project = logs(|log| {
        let result = log.either("Pool { size: 1 }", "<app::Pool>");
        log.call("f", json!({"password": "[redacted]"}), result);
    });
    assert_eq!(
        diff(&project, &[]).success().summary()["unseen"],
        json!({"without_debug": 1, "redacted": 1, "unreadable": 0})
    );
    project
        .probe(&["diff", "good", "bad"])
        .says("could not see 2 values");
    diff(&returning(|log| log.either("<b>", "b").into()), &[]).code(1);
}

#[test]
fn a_call_after_a_much_longer_loop_is_still_paired() {
    let project = logs(|log| {
        log.enter("work", json!({}));
        for n in 0..log.either(2, 3000) {
            log.call("turn", json!({"n": n}), 0);
        }
        let total = log.either(1, 2);
        log.call("finish", json!({}), total).returns(0);
    });
    assert!(first(&project, &[]).starts_with("work extra `turn(n = 2)`"));
    let summary = diff(&project, &[]).summary();
    assert_eq!(summary["suspects"][1]["function"], "finish");
    assert_eq!(summary["suspects"][1]["kind"], "result");
}

#[test]
fn a_step_of_the_good_run_is_placed_in_a_process_of_the_good_run() {
    let event = |pid: u8, time: u8| {
        let ts = format!("2026-01-01T00:00:0{time}Z");
        let record = json!({"ts": ts, "event": "e", "kind": "event", "pid": pid, "seq": time, "thread": 1, "data": {"n": 1}});
        format!("{record}\n")
    };
    let header = json!({"ts": "2026-01-01T00:00:00Z", "event": "process", "kind": "process", "pid": 1, "data": {}});
    let project = Project::empty();
    project
        .write("good", format!("{header}\n") + &event(2, 1))
        .write("bad", event(2, 1) + &event(2, 2));
    diff(&project, &[]).code(1);
    project.probe(&["diff", "bad", "good"]).code(1);
    diff(&project, &["--baseline", "./bad"])
        .code(2)
        .says("both the bad run and a baseline");
}
