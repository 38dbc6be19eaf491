//! The four patterns of `stats`: each is reported with its events, and similar healthy logs are
//! not.

use serde_json::{Value, json};

use crate::log::Log;

/// A log with one step for each word, half a second apart. A word is a thread, an action (`w`rite,
/// `c`lear, `h`it or `m`iss) and a key: in `1wa`, thread 1 writes the key `a`.
fn store(steps: &str) -> Log {
    let mut log = Log::new();
    for step in steps.split(' ') {
        let thread = step[..1].parse().unwrap();
        let key = &step[2..];
        log.on(100, thread).wait(499_999);
        match &step[1..2] {
            "w" => log.event("panes.write", json!({"key": key})),
            "c" if key.is_empty() => log.event("panes.clear", json!({})),
            "c" => log.event("panes.clear", json!({"key": key})),
            read => log.event("panes.read", json!({"key": key, "found": read == "h"})),
        };
    }
    log
}

/// The one finding's pattern and summary, and the log lines that show it.
#[track_caller]
fn finding(log: &Log) -> (String, Vec<String>) {
    let stats = log.stats();
    let [finding] = &stats["patterns"].as_array().unwrap()[..] else {
        panic!("{:#}", stats["patterns"])
    };
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let lines = finding["events"]
        .as_array()
        .unwrap()
        .iter()
        .map(|event| text(&event["log"]))
        .collect();
    (
        format!(
            "{}: {}",
            text(&finding["pattern"]),
            text(&finding["summary"])
        ),
        lines,
    )
}

#[track_caller]
fn assert_quiet(log: &Log) {
    assert_eq!(log.stats()["patterns"], json!([]));
}

#[test]
fn ghost_data() {
    for steps in ["1wa 1ca 2ma", "1wa 1c 1ma"] {
        let (said, lines) = finding(&store(steps));
        assert_eq!(
            said,
            "ghost_data: `a` in `panes` was written, cleared, and then looked for 1 time"
        );
        assert_eq!(lines, ["log:2", "log:3", "log:4"]);
    }
    assert!(
        finding(&store("1wa 1ca 1ma 1wa 1ca 1ma"))
            .0
            .ends_with("2 times")
    );
    assert!(
        finding(&store("1wa 1ca 2ma 1wa"))
            .0
            .starts_with("ghost_data")
    );
    assert_quiet(&store("1wa 2ha 1ca 1wa 2ha 1c"));
    // A cache: the reader that misses fills it again.
    assert_quiet(&store("2ma 2wa 2ha 1ca 2ma 2wa 1ha"));
}

#[test]
fn a_single_slot_race() {
    let (said, lines) = finding(&store("1wa 2wa 1wa 1wb 2wa 3ha"));
    assert_eq!(
        said,
        "single_slot_race: `a` in `panes` was overwritten by another thread before anyone read \
         it, 3 times in 2 s"
    );
    assert_eq!(lines, ["log:2", "log:3"]);
    assert_quiet(&store("1wa 3ha 2wa 3ha 1wa 1wa 1ca 2wa 1wb 2wc"));
    let mut same = Log::new();
    for thread in [1, 2] {
        same.on(100, thread)
            .event("slot.write", json!({"key": 1, "value": 5}))
            .event("pty.write", json!({"bytes": 3}));
    }
    assert_quiet(&same);
}

#[test]
fn patterns_go_by_time_and_not_by_the_order_of_lines() {
    let mut log = store("1wa 2ha 3wa 2ha");
    let lines: Vec<_> = log.text.split_inclusive('\n').collect();
    log.text = [0, 1, 3, 2, 4].map(|line| lines[line]).concat();
    assert_quiet(&log);
}

#[test]
fn a_producer_and_consumer_mismatch() {
    let (said, lines) = finding(&store("1wpane-7 2m7 2m7"));
    assert!(
        said.starts_with(
            "producer_consumer_mismatch: `panes` was asked for 1 key that nobody wrote, such as `7`"
        ),
        "{said}"
    );
    assert!(
        said.ends_with("1 key that nobody read, such as `pane-7`"),
        "{said}"
    );
    assert_eq!(lines, ["log:2", "log:3"]);
    assert_quiet(&store("2ma 2ma 1wa 2ha 2hpreloaded 1wunused"));
}

#[test]
fn fallback_masking_by_events() {
    let tries = |first_works_at: usize| {
        let mut log = Log::new();
        for round in 0..5 {
            log.event(
                "config.try",
                json!({"choice": "env", "ok": round == first_works_at}),
            );
            log.event("config.try", json!({"choice": "file", "ok": true}));
        }
        log
    };
    let (said, lines) = finding(&tries(usize::MAX));
    assert_eq!(
        said,
        "fallback_masking: `env` failed all 5 times, and a later choice, `file`, hid that 5 times"
    );
    assert_eq!(lines, ["log:2", "log:3"]);
    assert_quiet(&tries(4));
}

#[test]
fn fallback_masking_between_probed_functions() {
    let calls = |[first, second, caller]: [(&str, &str); 3]| {
        let mut log = Log::new();
        for _ in 0..3 {
            log.enter("load", json!({}))
                .called("fast", json!({}), first.0, first.1);
            log.called("slow", json!({}), second.0, second.1)
                .exit(caller.0, json!({"ret": caller.1}));
        }
        log
    };
    let none = ("return", "None");
    let some = ("return", "Some(1)");
    for masked in [
        [("err", "No"), ("ok", "1"), ("ok", "1")],
        [none, some, some],
    ] {
        assert!(
            finding(&calls(masked))
                .0
                .contains("`fast` failed all 3 times, and a later choice, `slow`")
        );
    }
    assert_quiet(&calls([("err", "No"), ("ok", "1"), ("err", "No")]));
    assert_quiet(&calls([none, some, ("return", "true")]));
    assert_quiet(&calls([("ok", "1"), ("ok", "1"), ("ok", "1")]));
}
