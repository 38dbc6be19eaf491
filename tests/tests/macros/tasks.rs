//! What async functions record.

use serde_json::{Value, json};

use crate::program::tasks;

fn leaves(owner: u8) -> Vec<&'static Value> {
    tasks()
        .all("enter", "tasks::leaf")
        .into_iter()
        .filter(|leaf| leaf["data"]["owner"] == owner)
        .collect()
}

#[test]
fn interleaved_futures_keep_their_own_children_and_events() {
    let workers = tasks().all("enter", "tasks::worker");
    assert_eq!(workers.len(), 3);
    for (id, worker) in (0..).zip(workers) {
        let parents: Vec<&Value> = leaves(id).iter().map(|leaf| &leaf["parent"]).collect();
        assert_eq!(parents, [&worker["call"]; 3]);
        let worked = tasks()
            .all("event", "worked")
            .into_iter()
            .find(|event| event["data"]["id"] == id)
            .unwrap();
        assert_eq!(worked["call"], worker["call"]);
    }
}

#[test]
fn a_call_follows_its_future_to_another_thread() {
    let before = leaves(100)[0];
    let after = leaves(101)[0];
    let call = &tasks().one("enter", "tasks::hops")["call"];
    assert_ne!(before["thread"], after["thread"]);
    assert_eq!([&before["parent"], &after["parent"]], [call; 2]);
}

#[test]
fn a_dropped_future_is_cancelled_and_a_panicking_one_has_its_message() {
    assert_eq!(
        tasks().exits("tasks::waits_for_ever"),
        json!([["cancelled", {}]])
    );
    assert_eq!(
        tasks().exits("tasks::explodes"),
        json!([["panic", {"panic": "boom", "panic_at": "src/bin/tasks.rs:46"}]])
    );
}

#[test]
fn a_returned_async_block_is_part_of_the_call() {
    let call = &tasks().one("enter", "tasks::by_hand")["call"];
    assert_eq!(
        [&leaves(200)[0]["parent"], &leaves(201)[0]["parent"]],
        [call; 2]
    );
    assert_eq!(
        tasks().exits("tasks::by_hand"),
        json!([["return", {"ret": 201}]])
    );
}

#[test]
fn an_async_trait_method_is_one_call_as_long_as_its_future() {
    let exit = tasks().one("exit", "tasks::Total::add");
    assert!(exit["ns"].as_u64().unwrap() >= 50_000_000, "{exit}");
    assert_eq!(
        exit["data"],
        json!({"ret": 51, "self": "Total(51)", "log": {"len": 1, "items": "[50]"}})
    );
    assert_eq!(leaves(50)[0]["parent"], exit["call"]);
    assert_eq!(
        tasks().one("enter", "tasks::Refuser::add")["data"],
        json!({"_log": {"len": 0, "items": "[]"}})
    );
    assert_eq!(
        tasks().exits("tasks::Refuser::add"),
        json!([["err", {"ret": "refused"}]])
    );
}

#[test]
fn decisions_that_other_attributes_make_up_are_not_counted() {
    for function in ["tasks::Total::add", "tasks::main"] {
        assert_eq!(tasks().one("branch", function)["data"]["id"], 0);
    }
}

#[test]
fn tokio_main_is_the_parent_of_what_it_awaits() {
    let main = tasks().one("exit", "tasks::main");
    assert_eq!(leaves(255)[0]["parent"], main["call"]);
    assert!(main["ns"].as_u64().unwrap() >= 50_000_000, "{main}");
}
