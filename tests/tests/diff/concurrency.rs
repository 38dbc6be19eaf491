//! Scheduling is noise, and a fault among it is still found.

use serde_json::json;

use crate::log::{Log, agreement, diff, divergence, first, logs};

#[test]
fn threads_may_interleave_and_share_out_their_work_in_any_way() {
    let project = |wrong: bool| {
        logs(move |log| {
            log.on(1)
                .enter("worker", json!({}))
                .on(2)
                .enter("worker", json!({}));
            for (thread, job) in log.either(
                [(1, 1), (2, 2), (1, 3), (2, 4)],
                [(2, 2), (1, 1), (2, 3), (2, 4)],
            ) {
                let result = job * job + u32::from(wrong && log.is_bad() && job == 3);
                log.on(thread).call("square", json!({"job": job}), result);
            }
            let done = log.either([2, 2], [1, 3]);
            log.on(1).returns(done[0]).on(2).returns(done[1]);
        })
    };
    assert_eq!(agreement(&project(false), &[]), ["interleaving"]);
    assert_eq!(
        first(&project(true), &[]),
        "square result the result: 9 -> 10"
    );
}

#[test]
fn tickets_from_a_shared_counter_may_go_to_either_thread() {
    let project = logs(|log| {
        for (ticket, thread) in log.either([1, 2], [2, 1]).into_iter().enumerate() {
            log.on(thread)
                .enter("serve", json!({"client": thread}))
                .call("ticket", json!({}), ticket)
                .returns(ticket);
        }
    });
    agreement(&project, &[]);
}

#[test]
fn a_thread_that_records_nothing_meanwhile_may_still_change_what_a_call_sees() {
    let leases = |ids: &str| format!("Mutex {{ data: {{{ids}}}, poisoned: false, .. }}");
    let project = logs(|log| {
        let seen = log.either("1: 9", "1: 9, 2: 9");
        log.on(2)
            .enter("grant", json!({"self": leases(""), "id": 2}))
            .on(1)
            .enter("grant", json!({"self": leases(""), "id": 1}))
            .exit("return", json!({"self": leases(seen)}))
            .on(2)
            .exit("return", json!({"self": leases("1: 9, 2: 9")}));
    });
    agreement(&project, &[]);
}

#[test]
fn retries_and_the_losers_of_a_select_are_noise() {
    let project = logs(|log| {
        log.enter("read_frame", json!({}));
        for _ in 0..log.either(1, 3) {
            log.call("parse", json!({"self": "Buffer([])"}), "None")
                .branch(0, "complete", false);
        }
        log.call("parse", json!({"self": "Buffer([1])"}), "Some(1)")
            .branch(0, "complete", true)
            .returns(1);
        for _ in 0..log.either(1, 2) {
            log.enter("shutdown", json!({}))
                .exit("cancelled", json!({}));
        }
    });
    agreement(&project, &[]);
}

fn set(log: &mut Log, keys: &mut Vec<String>, thread: usize, forgets: bool) {
    let db = |keys: &[String]| {
        format!(
            "Db {{ keys: Mutex {{ data: {{{}}}, poisoned: false, .. }} }}",
            keys.join(", ")
        )
    };
    log.on(thread)
        .enter("Db::set", json!({"self": db(keys), "key": thread}));
    keys.extend((!forgets).then(|| format!("{thread}: true")));
    log.exit("return", json!({"self": db(keys)}));
    log.on(thread).call(
        "Db::get",
        json!({"self": db(keys), "key": thread}),
        !forgets,
    );
}

#[test]
fn a_call_answers_for_what_it_changed_in_shared_state_and_not_for_what_it_found() {
    let project = |wrong: bool| {
        logs(move |log| {
            let mut keys = Vec::new();
            for thread in log.either([1, 2, 3], [3, 2, 1]) {
                set(log, &mut keys, thread, wrong && log.is_bad() && thread == 2);
            }
            let all_there = keys.len() == 3;
            log.on(0).event("checked", json!({"all_there": all_there}));
        })
    };
    agreement(&project(false), &[]);
    assert_eq!(
        first(&project(true), &[]),
        "Db::set state `self.keys[2]` afterwards: true -> (absent)"
    );
}

#[test]
fn a_change_of_shared_state_that_nothing_disturbed_is_a_divergence_by_itself() {
    let found = divergence(|log| {
        let mut keys = Vec::new();
        let forgets = log.is_bad();
        set(log, &mut keys, 1, false);
        set(log, &mut keys, 2, forgets);
    });
    assert_eq!(
        found,
        "Db::set state `self.keys[2]` afterwards: true -> (absent)"
    );
}

#[test]
fn a_message_that_is_handled_twice_is_no_retry() {
    let found = divergence(|log| {
        log.on(1).call("send", json!({"id": 7}), true);
        for _ in 0..log.either(1, 2) {
            log.on(2).call("handle", json!({"id": 7}), true);
        }
    });
    assert_eq!(
        found,
        "handle repeated `handle(id = 7)`: called 1 time -> called 2 times"
    );
}

#[test]
fn tests_are_paired_by_name_and_the_function_that_most_of_them_blame_is_first() {
    let project = logs(|log| {
        let wrong = log.either(0, 1);
        let mut tests = [(1, "a", "once"), (2, "b", "twice"), (3, "c", "twice")];
        tests.rotate_left(1 - wrong);
        for (thread, test, function) in tests {
            log.in_test(thread, test)
                .call(function, json!({"n": thread}), wrong);
        }
    });
    let summary = diff(&project, &[]).code(1).summary();
    assert_eq!(
        [0, 1].map(|rank| &summary["suspects"][rank]["function"]),
        ["twice", "once"]
    );
    assert_eq!(summary["first_divergence"]["test"], "b");
}
