//! `-o`, and the Perfetto trace.

use serde_json::{Value, json};

use crate::log::{Log, sample};

#[test]
fn a_file_gets_what_stdout_would_and_never_replaces_a_log() {
    let project = sample();
    let before = project.snapshot();
    project
        .probe(&["show", "log", "-o", "tree.txt", "--dry-run"])
        .success()
        .says("+  mux::main()");
    project
        .probe(&["show", "log", "--format", "html", "-o", "log"])
        .code(2)
        .says("is a log");
    project
        .probe_json(&["show", "log", "--format", "html"])
        .code(2)
        .says("-o target/run.html");
    project.assert_unchanged(&before);
    let summary = project
        .probe_json(&["show", "log", "-o", "out/tree.txt", "--color", "always"])
        .success()
        .summary();
    assert_eq!(summary["output"], "out/tree.txt");
    assert_eq!(
        project.read("out/tree.txt"),
        project.probe(&["show", "log"]).stdout
    );
}

#[test]
fn a_page_or_a_trace_does_not_slip_into_a_commit() {
    let project = sample();
    project
        .write("Cargo.toml", "[workspace]\n")
        .write(".gitignore", "/target\n")
        .commit_all();
    let before = project.snapshot();
    project
        .probe(&["show", "log", "--format", "html", "-o", "run.html"])
        .success();
    project
        .probe(&["show", "log", "--format", "perfetto", "-o", "run.json"])
        .success();
    project.git(&["add", "-A"]).success();
    project
        .probe(&["check", "--staged"])
        .code(1)
        .says("run.html")
        .says("run.json");
    project.probe(&["strip"]).success();
    project.assert_unchanged(&before);
}

#[test]
fn slices_on_each_perfetto_track_nest_however_tasks_interleave() {
    let mut log = Log::new();
    let mut random = fastrand::Rng::with_seed(4);
    let mut depths = [0; 6];
    let mut calls = 0;
    for _ in 0..2000 {
        let task = random.usize(..depths.len());
        log.on(100, random.u64(1..3)).task(task as u64);
        if depths[task] == 0 || (depths[task] < 4 && random.bool()) {
            log.enter("work", json!({"task": task}));
            depths[task] += 1;
            calls += 1;
        } else {
            log.exit("ok", json!({"ret": 1}));
            depths[task] -= 1;
        }
    }
    // Two children of one call that overlap, as under `join!`.
    log.task(7).enter("join", json!({}));
    let parent = debug_probe_tests::records(&log.text).pop().unwrap()["call"].take();
    for (kind, call) in [
        ("enter", 9001),
        ("enter", 9002),
        ("exit", 9001),
        ("exit", 9002),
    ] {
        log.record(
            "arm",
            kind,
            json!({"call": call, "parent": parent}),
            json!({}),
        );
    }
    let trace: Value = serde_json::from_str(&log.show(&["--format", "perfetto"]).stdout).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    let slices: Vec<_> = events.iter().filter(|event| event["ph"] == "X").collect();
    assert_eq!(slices.len(), calls + 3);
    let span = |slice: &Value| {
        (
            slice["ts"].as_f64().unwrap(),
            slice["ts"].as_f64().unwrap() + slice["dur"].as_f64().unwrap(),
        )
    };
    let spans: Vec<_> = slices
        .iter()
        .map(|slice| (slice["tid"].as_u64(), span(slice)))
        .collect();
    for (index, (track, (_, end))) in spans.iter().enumerate() {
        for (_, (later_start, later_end)) in spans[index + 1..]
            .iter()
            .filter(|(other, _)| other == track)
        {
            assert!(
                later_start >= end || later_end <= end,
                "slice {index} is crossed"
            );
        }
        assert!(
            events
                .iter()
                .any(|event| event["name"] == "thread_name" && event["tid"].as_u64() == *track)
        );
    }
    assert_eq!(
        events[0],
        json!({"name": "process_name", "pid": 100, "tid": 0, "ph": "M", "args": {"name": "app"}})
    );
    assert!(
        slices
            .iter()
            .any(|slice| slice["name"] == "join" && slice["args"]["outcome"] == "never returned")
    );
}
