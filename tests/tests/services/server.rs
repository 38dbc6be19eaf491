//! A real tokio server, in `tests/fixtures/service`.

use debug_probe_tests::{Project, listed};
use serde_json::Value;

use crate::{lane, log, log_path, place, probe, probe_json};

const SHOP: &str = "src/shop.rs";

/// These are one test, so that they share one build.
#[test]
#[ignore = "it builds tokio"]
fn a_tokio_server_shows_its_hangs_its_requests_and_its_end() {
    let project = Project::copy_of("tests/fixtures/service").build_in("service");
    let plain = project.cargo(&["run", "--", "shapes"]).success().stdout;
    waits_change_nothing(&project, "--waits", &plain);
    all_that_is_spawned_knows_its_spawner(&project);
    a_deadlock_names_both_locks_and_lines(&project);
    a_lost_wake_up_is_at_its_await(&project);
    a_guard_from_a_helper_still_has_a_holder(&project);
    a_wait_with_a_time_limit_is_no_certain_deadlock(&project);
    one_request_is_one_tree(&project);
    a_failure_survives_ten_times_the_limit(project, &plain);
}

fn waits_change_nothing(project: &Project, flags: &str, plain: &str) {
    let line = format!("run --name shapes {flags} -- cargo run -- shapes");
    let probed = probe(project, &line).success().never_says("warning");
    assert_eq!(probed.stdout, plain);
}

fn all_that_is_spawned_knows_its_spawner(project: &Project) {
    let records = log(project, "shapes");
    let enters = records.iter().filter(|it| it["kind"] == "enter");
    let has_no_origin = |it: &&Value| it["parent"].is_null() && it["spawned_by"].is_null();
    let roots: Vec<_> = enters
        .filter(has_no_origin)
        .map(|it| &it["event"])
        .collect();
    assert_eq!(roots, ["service::main"]);
}

fn hang(project: &Project, requests: &str) -> Value {
    let line = format!("run --name hung --waits --timeout 1s -- cargo run -- {requests}");
    probe_json(project, &line).code(124).summary()
}

fn a_deadlock_names_both_locks_and_lines(project: &Project) {
    let summary = hang(project, "sell audit");
    assert_eq!(summary["standstill"]["deadlocked"], 2);
    for (waiter, holder, lock) in [("sell", "audit", "ledger"), ("audit", "sell", "stock")] {
        let lane = lane(&summary, waiter);
        assert_eq!(lane["at"], place(project, SHOP, &format!("{waiter} waits")));
        assert_eq!(lane["what"], format!("self.{lock}.lock().await"));
        let held = &lane["holders"][0];
        assert_eq!(held["call"], format!("service::shop::Shop::{holder}#1"));
        assert_eq!(held["at"], place(project, SHOP, &format!("{holder} takes")));
    }
    let why = probe_json(project, "why hung").code(1).summary();
    assert_eq!(why["failure"]["kind"], "deadlock");
    assert_eq!(listed(&why, "suspects", "function").len(), 2);
}

fn a_lost_wake_up_is_at_its_await(project: &Project) {
    let summary = hang(project, "ship");
    assert_eq!(summary["standstill"]["deadlocked"], 0);
    let lane = lane(&summary, "ship");
    assert_eq!(lane["at"], place(project, SHOP, "never woken"));
    assert_eq!(lane["what"], "self.packed.notified().await");
    assert_eq!(lane["thread"], Value::Null);
    probe(project, "why hung")
        .code(1)
        .says("never woken  // waits here");
}

fn a_guard_from_a_helper_still_has_a_holder(project: &Project) {
    let summary = hang(project, "rename");
    assert_eq!(summary["standstill"]["deadlocked"], 1);
    let holder = &lane(&summary, "Shop::name#2")["holders"][0];
    assert_eq!(holder["call"], "service::shop::Shop::rename#1");
    assert_eq!(holder["claim"], "took_last");
}

fn a_wait_with_a_time_limit_is_no_certain_deadlock(project: &Project) {
    let summary = hang(project, "recount");
    assert_eq!(summary["standstill"]["deadlocked"], 1);
    assert_eq!(summary["standstill"]["doubt"], "may_be_given_up");
}

fn one_request_is_one_tree(project: &Project) {
    probe(project, "run --name order --waits -- cargo run -- order").success();
    let shown = probe(project, "show order --event *::Shop::order --inside").success();
    let calls = shown.stdout.lines().filter(|line| line.contains('#'));
    let names: Vec<_> = calls.map(|line| line.rsplit(' ').next().unwrap()).collect();
    let expected = "main#1 serve#1 answer#1 handle#1 order#1 {async}#1 {closure}#1 price#1";
    assert_eq!(names.join(" "), expected);
    shown
        .says("spawned service::shop::Shop::order::{async}")
        .says("select → price = quoted");
    probe(project, "inspect answer --run order")
        .success()
        .says("spawned by service::serve#1");
}

fn a_failure_survives_ten_times_the_limit(project: Project, plain: &str) {
    const LIMIT: u64 = 400 << 10;
    let project = project.with_env("DEBUG_PROBE_LOG_LIMIT", LIMIT.to_string());
    probe(
        &project,
        "run --name long --waits --keep-tail -- cargo run -- count",
    )
    .code(101);
    let size = project.path(log_path("long")).metadata().unwrap().len();
    let records = log(&project, "long");
    let gap = records.iter().find(|it| it["kind"] == "gap").unwrap();
    let taken_out = gap["data"]["records"].as_u64().unwrap() * size / records.len() as u64;
    assert!(
        size <= LIMIT && taken_out > 10 * LIMIT,
        "{size} and {taken_out}"
    );

    let why = probe_json(&project, "why long").code(1).summary();
    assert_eq!(
        why["failure"]["at"],
        place(&project, SHOP, "the last shelf")
    );
    assert_eq!(why["suspects"][0]["function"], "service::shop::weigh");
    probe(&project, "inspect weigh#last --run long")
        .success()
        .says("shelf = 12000")
        .says("called by Shop::count#1");

    waits_change_nothing(&project, "--waits --locals --state", plain);
}
