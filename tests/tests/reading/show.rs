//! The tree, the timeline, the flow diagram and the filters.

use serde_json::json;

use crate::log::{Log, sample, shown};

#[test]
fn the_frozen_sample_of_format_1_reads_as_it_always_did() {
    let expected = std::fs::read_to_string(
        debug_probe_tests::repository().join("tests/samples/log-1/mux.tree.txt"),
    )
    .unwrap();
    assert_eq!(
        sample().probe(&["show", "log"]).success().stdout,
        expected.replace('\r', "")
    );
}

#[test]
fn filters_pick_calls_and_keep_their_callers_in_sight() {
    let project = sample();
    let picked = |args: &[&str]| shown(&project, &[&["log"], args].concat());
    assert_eq!(
        picked(&["--event", "Panes::s*", "--event", "wait.*"]),
        ["sweep", "wait.begin"]
    );
    assert_eq!(
        picked(&["--where", "pane_id=7"]),
        ["open", "handle", "handle"]
    );
    assert_eq!(
        picked(&["--where", "pane_id=7", "--where", "outcome=err", "--inside"]),
        ["handle", "resize", "resize"]
    );
    assert_eq!(picked(&["--where", "row>=8"]), ["draw", "draw"]);
    assert_eq!(
        picked(&["--errors"]),
        ["main", "handle", "resize", "wait", "login"]
    );
    assert_eq!(picked(&["--depth", "1"]), ["main", "login"]);
    assert_eq!(picked(&["--skip", "main"]), ["login"]);
    assert_eq!(
        picked(&["--since", "1ms", "--until", "0.1s"]),
        ["main", "login"]
    );
    assert_eq!(
        picked(&["--until", "2026-12-25T06:11:21.128360Z"]),
        ["main", "allocate"]
    );
    assert_eq!(
        picked(&["--process", "10832", "--depth", "1"]),
        ["main", "login"]
    );
    project
        .probe(&["show", "log", "--process", "client"])
        .success()
        .says("none of 41 records passes");
    project
        .probe(&["show", "log", "--event", "sweep"])
        .says("  mux::main")
        .never_says("draw");
    project
        .probe(&["show", "log", "--where", "pane_id"])
        .code(2)
        .says("FIELD=VALUE");
    project
        .probe(&["show", "log", "--since", "5"])
        .code(2)
        .says("with a unit");
}

#[test]
fn loops_fold_but_the_turn_that_differs_does_not() {
    let mut log = Log::new();
    log.enter("pump", json!({}));
    for turn in 0..1000 {
        log.called(
            "read",
            json!({"turn": turn}),
            if turn == 600 { "err" } else { "ok" },
            1,
        )
        .event("tick", json!({}));
    }
    let output = log
        .exit("return", json!({}))
        .show(&[])
        .says("read(turn: 600) → Err(1)")
        .says("read(turn: 999)");
    assert!(
        output
            .says("… 1196 more like the above: read, tick")
            .stdout
            .lines()
            .count()
            < 20
    );
    assert_eq!(log.show(&["--all"]).stdout.lines().count(), 2002);
}

#[test]
fn a_long_run_is_bounded_and_still_points_at_its_hang() {
    let mut log = Log::new();
    for step in 0..500 {
        log.called(
            &format!("step{step}"),
            json!({}),
            if step == 250 { "err" } else { "ok" },
            1,
        );
    }
    log.enter("outer", json!({}))
        .enter("lock", json!({"name": "state"}));
    let output = log
        .show(&[])
        .says("step250() → Err")
        .says("lock(name: state) never returned")
        .says("called from outer");
    assert!(output.stdout.lines().count() < 60, "{output}");
    log.show(&["--limit", "3"])
        .says("`--all`")
        .says("lock(name: state) never returned");
    log.show(&["--format", "timeline"])
        .says("802 records are left out")
        .says("→ lock(name: state) never returned");
}

#[test]
fn calls_follow_their_ids_across_threads_and_lines_out_of_order() {
    let mut log = Log::new();
    let header = log.take();
    let start = log.task(9).enter("task", json!({})).take();
    let rest = log
        .on(100, 2)
        .task(9)
        .called("child", json!({}), "ok", 1)
        .exit("cancelled", json!({}))
        .take();
    log.text = header + &rest + &start;
    log.show(&[])
        .says("  task() → cancelled")
        .says("\n    child() → Ok(1)")
        .never_says("never returned");
}

#[test]
fn the_timeline_gives_each_thread_task_and_process_a_column() {
    let mut log = Log::new();
    log.enter("first", json!({}))
        .task(2)
        .enter("second", json!({}));
    log.process(200, json!({"role": "client"}))
        .event("ping", json!({}));
    log.on(100, 1)
        .exit("return", json!({}))
        .task(2)
        .exit("return", json!({}));
    let expected = "            app (pid 100), thread 1
            │                       app (pid 100), task 1
            │                       │                       client (pid 200), thread 1
  0.000001  → first()  src/lib.rs:5
  0.000002  │                       → second()  src/lib.rs:6
  0.000004  │                       │                       • ping  src/lib.rs:4
  0.000005  ← first  4 µs
  0.000006  │                       ← second  4 µs
";
    assert_eq!(log.show(&["--format", "timeline"]).stdout, expected);
}

#[test]
fn a_value_is_followed_from_its_producer_through_state_to_its_consumers() {
    let project = sample();
    let args = ["show", "log", "--format", "flow", "--where", "pane_id=7"];
    project
        .probe(&args)
        .says("removed  mux::Panes::sweep  from self.open[7]  src/main.rs:15");
    let summary = project.probe_json(&args).summary();
    let steps = summary["flow"]["steps"].as_array().unwrap().iter();
    let steps: Vec<_> = steps
        .map(|step| format!("{} {}", step["role"], step["event"]).replace('"', ""))
        .collect();
    // `draw(row: 7)` has the value by chance.
    let expected = [
        "producer mux::Panes::allocate",
        "stored mux::Panes::open",
        "passes mux::handle",
        "consumer mux::Panes::resize",
        "removed mux::Panes::sweep",
        "passes mux::handle",
        "consumer mux::Panes::resize",
    ];
    assert_eq!(steps, expected);
}

#[test]
fn a_long_id_is_followed_into_another_process_under_any_name() {
    let mut log = Log::new();
    log.event("request", json!({"trace_id": "a1f3"}))
        .event("request", json!({"trace_id": "b2"}));
    log.process(200, json!({"role": "worker"}))
        .event("jobs.read", json!({"key": "a1f3", "found": false}));
    let output = log
        .show(&["--format", "flow", "--where", "trace_id=a1f3"])
        .never_says("b2");
    output
        .says("producer request")
        .says("in worker (pid 200)\n  missed   jobs.read");
}

#[test]
fn logged_text_cannot_steer_the_terminal() {
    let evil = "\u{1b}]0;owned\u{7}\u{9b}2J\r\n\u{202e}";
    let mut log = Log::default();
    log.process(1, json!({"role": evil}))
        .enter(evil, json!({evil: evil, "self": "a", "id": 1}));
    log.event(
        &format!("{evil}.read"),
        json!({"key": evil, "found": false}),
    );
    log.record(
        evil,
        "branch",
        json!({"test": evil}),
        json!({"decision": evil, "cond": evil, "arm": evil}),
    );
    log.exit("panic", json!({"panic": evil, "self": evil}))
        .enter(evil, json!({}));
    let project = log.project();
    project.write("flow", "never *\n");
    for args in [
        &["show"][..],
        &["show", "--format", "timeline"],
        &["show", "--format", "flow"],
        &["show", "--format", "flow", "--where", "id=1"],
        &["stats"],
        &["verify", "--flow", "flow"],
    ] {
        // With colour off, escape codes are dropped on the way out, whoever wrote them.
        let output = project
            .probe(&[args, &["log", "--color", "always"]].concat())
            .says("\\u{1b}]0;owned");
        output
            .never_says("\u{1b}]")
            .never_says("\u{7}")
            .never_says("\u{9b}")
            .never_says("\r")
            .never_says("\u{202e}");
    }
}

#[test]
fn an_argument_whose_name_begins_like_ret_is_not_taken_for_the_result() {
    Log::new()
        .called("connect", json!({"retries": 7}), "ok", 1)
        .show(&["--format", "flow", "--where", "retries=7"])
        .says("as retries → Ok(1)");
}
