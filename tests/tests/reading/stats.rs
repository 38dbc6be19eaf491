//! The numbers of `stats`.

use serde_json::{Value, json};

use crate::log::Log;

fn field<'a>(stats: &'a Value, name: &str) -> &'a Value {
    stats["probes"][0]["fields"]
        .as_array()
        .unwrap()
        .iter()
        .find(|field| field["name"] == name)
        .unwrap()
}

#[test]
fn each_probe_has_its_calls_outcomes_percentiles_and_share() {
    let mut log = Log::new();
    for call in 1..=100 {
        log.enter("app::poll", json!({}))
            .wait(call - 1)
            .exit(if call % 4 == 0 { "err" } else { "ok" }, json!({}));
    }
    log.enter("app::poll", json!({})).event("tick", json!({}));
    let stats = log.stats();
    let poll = &stats["probes"][0];
    assert_eq!(
        (&poll["calls"], &poll["error_rate"], &poll["records"]),
        (&json!(101), &json!(0.25), &json!(201))
    );
    assert_eq!(
        poll["outcomes"],
        json!({"return": 0, "ok": 75, "err": 25, "panic": 0, "cancelled": 0, "never_returned": 1})
    );
    assert_eq!(
        poll["ns"],
        json!({"p50": 50_000, "p90": 90_000, "p99": 99_000, "max": 100_000, "total": 5_050_000})
    );
    log.project()
        .probe(&["stats", "log"])
        .success()
        .says("`app::poll` is >99% of the log: `add --skip 'app::poll'`");
}

#[test]
fn each_field_has_its_blanks_and_common_values() {
    let mut log = Log::new();
    for n in 0..412 {
        let user = if n % 2 == 0 {
            "None"
        } else {
            "Some(User { id: 0 })"
        };
        let trace_id = if n < 317 {
            String::new()
        } else {
            format!("t{n}")
        };
        let request = format!("Request {{ user: {user} }}");
        let body = json!({"len": n % 4});
        log.event(
            "request",
            json!({"trace_id": trace_id, "request": request, "body": body, "retries": n % 3}),
        );
    }
    log.project()
        .probe(&["stats", "log"])
        .says("`trace_id` is empty in 77% of 412 events")
        .says("`request.user` is None in 50% of 412");
    let stats = log.stats();
    assert_eq!(
        field(&stats, "trace_id")["common"],
        json!([{"value": "\"\"", "count": 317}])
    );
    assert_eq!(field(&stats, "trace_id")["distinct"], Value::Null);
    assert_eq!(field(&stats, "body")["empty"], 103);
    assert_eq!(
        (
            &field(&stats, "retries")["zero"],
            &field(&stats, "retries")["distinct"]
        ),
        (&json!(138), &json!(3))
    );
}

#[test]
fn a_bounded_list_keeps_the_rare_probe_that_fails() {
    let mut log = Log::new();
    for probe in (0..50).chain(0..50) {
        log.called(&format!("busy{probe}"), json!({}), "ok", 1);
    }
    let project = log.called("rare", json!({}), "err", "no").project();
    project
        .probe(&["stats", "log"])
        .says("1 err")
        .says("31 more probes; `--all`");
    assert_eq!(
        project
            .probe_json(&["stats", "log", "--limit", "0"])
            .summary()["probes"]
            .as_array()
            .unwrap()
            .len(),
        51
    );
}

#[test]
fn a_flow_file_names_the_first_departure() {
    let project = crate::log::sample();
    project.write(
        "flow",
        "\u{feff}# A pane\r\nPanes::open pane_id=7\r\nnot sweep\r\nhandle rows=50 outcome=ok\r\n",
    );
    let args = ["verify", "log", "--flow", "flow"];
    project
        .probe(&args)
        .code(1)
        .says("at line 3")
        .says("expected: not sweep")
        .says("src/main.rs:15");
    project
        .edit("flow", "not sweep", "draw 10 times")
        .probe(&args)
        .code(1)
        .says("outcome is err, not outcome=ok");
    project
        .edit("flow", "rows=50 outcome=ok", "rows=50 ret~'no pane' once")
        .probe(&args)
        .success();
    project
        .edit("flow", "10 times", "ten times")
        .probe(&args)
        .code(2)
        .says("line 3: `ten` is not a whole number");
}
