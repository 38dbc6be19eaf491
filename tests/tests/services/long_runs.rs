//! `--keep-tail`: what a log that has outgrown its limit keeps, and what may be concluded from it.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::{log, log_path, package, probe, probe_json};

const LIMIT: u64 = 200 << 10;

const LONG: &str = r#"
fn main() {
    match std::env::args().nth(1).as_deref() {
        Some("same") => same(),
        Some("deep") => drop(deep(3_000)),
        _ => outer(),
    }
    last();
}

fn outer() {
    (0..1_000).for_each(step);
    rare();
    let other = std::thread::spawn(|| inner(100_000));
    inner(0);
    other.join().unwrap();
}

fn inner(from: u32) {
    (from..from + 5_000).for_each(step);
}

fn same() {
    for turn in 0..30_000 {
        pair(turn == 20_000);
    }
}

fn pair(is_odd_one: bool) {
    step(1);
    step(is_odd_one.into());
}

fn deep(depth: u32) -> u32 {
    if depth == 0 { 0 } else { 1 + deep(depth - 1) }
}

fn step(_number: u32) {}
fn rare() {}
fn last() {}
"#;

fn calls(records: &[Value], kind: &str) -> BTreeSet<u64> {
    let of_kind = records.iter().filter(|record| record["kind"] == kind);
    of_kind
        .filter_map(|record| record["call"].as_u64())
        .collect()
}

/// The records of probes that the log holds, and those that it only counts.
fn accounted_for(records: &[Value]) -> u64 {
    let number = |record: &Value, key: &str| record["data"][key].as_u64().unwrap();
    let stands_for = |record: &Value| match record["kind"].as_str().unwrap() {
        "gap" => number(record, "records"),
        "repeated" => number(record, "records") * number(record, "turns"),
        "process" => 0,
        _ => 1,
    };
    records.iter().map(stands_for).sum()
}

#[test]
fn a_full_log_keeps_both_ends_and_accounts_for_the_rest() {
    let project = package("src/main.rs", LONG).with_env("DEBUG_PROBE_LOG_LIMIT", LIMIT.to_string());
    let run = |name: &str, flags: &str| {
        let line = format!("run --name {name} --probe src{flags} -- cargo run -q -- {name}");
        let outcome = probe(&project, &line).success();
        assert!(project.path(log_path(name)).metadata().unwrap().len() <= LIMIT + 1_000);
        (outcome, log(&project, name))
    };

    let (_, long) = run("long", " --keep-tail");
    assert_eq!(long.iter().filter(|it| it["kind"] == "gap").count(), 1);
    assert_eq!(calls(&long, "enter"), calls(&long, "exit"));
    assert_eq!(accounted_for(&long), 2 * (11_000 + 6));
    assert_eq!(long[3]["data"]["_number"], 0);
    probe(&project, "verify long --expect *::last").success();
    probe(&project, "verify long --expect *::rare")
        .code(3)
        .says("gap");
    probe(&project, "verify long --never *::rare").code(3);
    run("other", " --keep-tail");
    probe(&project, "diff long other").code(3).says("gap");
    let tail = probe_json(&project, "show long --tail=1").success();
    assert_eq!(tail.summary()["matched"], 1);
    tail.says("app::last");

    let (deep, records) = run("deep", " --keep-tail");
    deep.says("cannot keep its tail: too many calls are open at once");
    assert_eq!(records.last().unwrap()["kind"], "truncated");
    let (_, plain) = run("plain", "");
    assert!(plain.iter().all(|record| record["kind"] != "gap"));
    assert_eq!(plain.last().unwrap()["kind"], "truncated");
}

#[test]
fn identical_turns_are_counted_and_the_odd_one_is_kept() {
    let project = package("src/main.rs", LONG);
    probe(
        &project,
        "run --name same --probe src --keep-tail -- cargo run -- same",
    )
    .success();
    let records = log(&project, "same");
    assert!(records.len() < 10_000, "{}", records.len());
    assert_eq!(accounted_for(&records), 2 * (3 * 30_000 + 3));
    assert_eq!(calls(&records, "enter"), calls(&records, "exit"));
    assert!(
        records
            .iter()
            .any(|record| record["data"]["is_odd_one"] == true)
    );
    // Each sort of record is still there, but not its number.
    probe(&project, "verify same --never *::rare").success();
    project.write("flow.txt", "total app::pair 30000 times\n");
    probe(&project, "verify same --flow flow.txt").code(3);
}
