//! Every value makes one valid, bounded line.

use debug_probe_tests::Outcome;
use serde_json::json;

use crate::program::{SINKS, Sink, Stage, data};

#[test]
fn values_take_their_json_form() {
    for stage in SINKS.map(Stage::new) {
        stage.run(&["values"]).success();
        let log = stage.log();
        for (event, expected) in [
            (
                "numbers",
                json!({
                    "a": u64::MAX, "b": i64::MIN, "c": 0.1, "d": 1e300, "e": 7, "f": -7,
                    "yes": true, "r": 5,
                }),
            ),
            (
                "not-json",
                json!({
                    "nan": "NaN", "inf": "-inf", "big": u128::MAX.to_string(),
                    "small": i128::MIN.to_string(),
                }),
            ),
            (
                "text",
                json!({
                    "odd": "a\nb\0c\x1b[31m\"\\é大", "char": "\"", "owned": "s", "shared": "r",
                }),
            ),
            (
                "debug",
                json!({
                    "some": "Some(1)", "unit": "()", "shown": "1.5", "quoted": "\"q\"",
                    "opaque": "<recording::values::Opaque>", "type": 1,
                }),
            ),
            (
                "arguments",
                json!({ "fixed": "a", "lazy": "<core::fmt::Arguments>", "asked": "1.5" }),
            ),
            (
                "collections",
                json!({
                    "bytes": { "len": 2, "items": "[97, 98]" },
                    "queue": { "len": 1, "items": "[1]" },
                    "map": { "len": 2, "items": r#"{"a": 1, "b": 2}"# },
                    "opaque": { "len": 2 },
                    "slice": { "len": 2, "items": "[1, 2]" },
                }),
            ),
            (
                "long",
                json!({
                    "text": "é".repeat(512) + "…[cut: 1200 bytes]",
                    "list": { "len": 100, "items": format!("[{}…[cut]", "7, ".repeat(64)) },
                    "debug": format!("Some(\"{}…[cut]", "y".repeat(1018)),
                    "fits": "z".repeat(1024),
                }),
            ),
            ("generic", json!({ "unbounded": "<&u8>" })),
        ] {
            assert_eq!(data(&log, event), [&expected]);
        }
    }
}

#[test]
fn the_value_limit_is_adjustable() {
    let stage = Stage::new(Sink::Spool);
    Outcome::of(
        stage
            .command(&["values"])
            .env("DEBUG_PROBE_VALUE_LIMIT", "8K"),
    )
    .success();
    assert_eq!(data(&stage.log(), "long")[0]["text"], "é".repeat(600));

    // One record is now larger than a segment of the spool.
    Outcome::of(
        stage
            .command(&["huge"])
            .env("DEBUG_PROBE_VALUE_LIMIT", "1M"),
    )
    .success();
    assert_eq!(
        data(&stage.log(), "huge")[0]["text"],
        "t".repeat(1 << 20) + "…[cut: 104857600 bytes]"
    );
}

#[test]
fn a_debug_that_recurses_panics_or_never_ends_does_not_stop_the_program() {
    for (sink, limit) in [
        (Sink::Append, "1K"),
        (Sink::Spool, "1K"),
        (Sink::Append, "1M"),
    ] {
        let stage = Stage::new(sink);
        let mut command = stage.command(&["awkward"]);
        Outcome::of(command.env("DEBUG_PROBE_VALUE_LIMIT", limit))
            .success()
            .says("went on; poisoned: false")
            .never_says("in Debug");
        let log = stage.log();
        assert_eq!(log.len(), 2, "probes inside a `Debug` write nothing");
        let record = &log[1]["data"];
        assert_eq!(
            [&record["reentrant"], &record["panics"], &record["after"]],
            [&json!("R1"), &json!("<Debug panicked>"), &json!(1)]
        );
        for (key, start) in [
            ("endless", "moremore"),
            ("cycle", "Node(RefCell { value: Some(Node("),
        ] {
            let text = record[key].as_str().unwrap();
            assert!(
                text.starts_with(start) && text.ends_with("…[cut]"),
                "{text}"
            );
        }
    }
}

#[test]
fn a_huge_value_is_not_walked_to_its_end() {
    let stage = Stage::new(Sink::Append);
    stage.run(&["huge"]).success().says("visited 64\n");
    let log = stage.log();
    let huge = data(&log, "huge")[0];
    assert_eq!(huge["bytes"]["len"], 100 << 20);
    assert!(huge.to_string().len() < 2000, "{huge}");
    let stubborn = data(&log, "stubborn");
    assert_eq!(stubborn[1]["stubborn"], "s".repeat(1024) + "…[cut]");
    assert_eq!(stubborn[2]["stubborn"], "<Debug too slow>…[cut]");
}

#[test]
fn primitive_fields_allocate_nothing() {
    for (sink, most) in [(Sink::Append, 2), (Sink::Spool, 20)] {
        // Of 9,000 records. A buffer may grow once, and a new segment of the spool needs a name.
        let outcome = Stage::new(sink).run(&["allocations"]).success();
        assert!(
            outcome.stdout.trim().parse::<u32>().unwrap() <= most,
            "{outcome}"
        );
    }
}
