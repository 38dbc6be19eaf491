//! Logs that are cut, torn, empty or absent never give a false answer.

use serde_json::{Value, json};

use crate::log::{agreement, diff, first, logs};

#[test]
fn a_truncated_log_proves_only_what_it_holds() {
    let project = |first_result| {
        logs(move |log| {
            let result = log.either(1, first_result);
            log.enter("main", json!({})).call("a", json!({}), result);
            if log.is_bad() {
                return log.truncate();
            }
            log.call("b", json!({}), 2)
                .returns(0)
                .event("done", json!({}));
        })
    };
    let summary = diff(&project(1), &[]).code(3).summary();
    assert_eq!(
        (&summary["verdict"], &summary["first_divergence"]),
        (&json!("inconclusive"), &Value::Null)
    );
    project(1)
        .probe(&["diff", "bad", "good"])
        .code(3)
        .says("inconclusive: bad is incomplete");
    assert_eq!(first(&project(9), &[]), "a result the result: 1 -> 9");
}

#[test]
fn a_step_that_is_missing_from_a_torn_log_may_have_been_lost() {
    let project = logs(|log| {
        log.event("a", json!({})).event("b", json!({}));
        if log.is_bad() {
            log.text.truncate(log.text.len() - 9);
            log.text.push('\n');
        }
        log.event("c", json!({}));
    });
    diff(&project, &[]).code(3).says("torn");
}

#[test]
fn a_value_is_compared_up_to_its_cut() {
    let pair = |good: Value, bad: Value| {
        logs(move |log| {
            let value = log.either(good.clone(), bad.clone());
            log.call("f", json!({}), value);
        })
    };
    let items = |len, items| json!({"len": len, "items": items});
    let same_so_far = pair(json!("abc…[cut: 900 bytes]"), json!("abc…[cut: 900 bytes]"));
    same_so_far
        .probe(&["diff", "good", "bad"])
        .code(3)
        .says("compared only up to the cut");
    assert_eq!(diff(&same_so_far, &[]).summary()["cut"], 1);
    pair(json!("abc"), json!("abc"))
        .probe(&["diff", "good", "bad"])
        .success()
        .never_says("cut");
    // Hash order decides which entries come before the cut, so they are not compared.
    agreement(
        &pair(
            json!("S { m: {1: 1, 2: 2, …[cut]"),
            json!("S { m: {3: 3, 1: 1, 4…[cut]"),
        ),
        &[],
    );

    let differs = |good, bad| first(&pair(good, bad), &[]);
    assert_eq!(
        differs(items(9, "[1, 2, …[cut]"), items(9, "[1, 3, …[cut]")),
        "f result `[1]` of the result: 2 -> 3"
    );
    assert_eq!(
        differs(items(9, "[1, …[cut]"), items(8, "[1, …[cut]")),
        "f result `.len` of the result: 9 -> 8"
    );
    assert_eq!(
        differs(json!("abc…[cut: 900 bytes]"), json!("abc…[cut: 901 bytes]")),
        "f result the result: abc…[cut: 900 bytes] -> abc…[cut: 901 bytes]"
    );
}

#[test]
fn a_run_in_which_nothing_fired_is_no_evidence() {
    let project = logs(|log| {
        if !log.is_bad() {
            log.event("a", json!({}));
        }
    });
    diff(&project, &[]).code(3).says("no probe fired in bad");
}

#[test]
fn a_log_that_is_not_there_is_an_error() {
    let project = logs(|_| {});
    project
        .probe(&["diff", "good", "worse"])
        .code(2)
        .says("no run and no file named `worse`");
    project
        .probe(&["diff", "-", "-"])
        .code(2)
        .says("stdin can supply only one");
}
