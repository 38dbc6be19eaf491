//! Each kind of difference is pinned on the function in whose body the runs part.

use serde_json::json;

use crate::log::{Log, agreement, diff, divergence, first, logs};

fn wrong_field(log: &mut Log) {
    let price = format!(
        "Quote {{ item: \"tea\", price: Some({}) }}",
        log.either(30, 31)
    );
    log.enter("shop::order", json!({"id": 7}))
        .call("shop::check", json!({}), true);
    log.call("shop::quote", json!({"item": "tea"}), price.clone())
        .call("shop::bill", json!({"quote": price}), total_of(&price));
    log.returns(total_of(&price));
}

fn total_of(price: &str) -> u32 {
    if price.contains("30") { 30 } else { 31 }
}

#[test]
fn a_wrong_result_is_narrowed_to_its_field_and_its_effects_rank_below_it() {
    let project = logs(wrong_field);
    assert_eq!(
        first(&project, &[]),
        "shop::quote result `.price` of the result: 30 -> 31"
    );
    let summary = diff(&project, &[]).summary();
    let found = &summary["first_divergence"];
    assert_eq!(
        (&found["at"], &found["input"]),
        (&json!("src/lib.rs:10"), &json!("same"))
    );
    assert_eq!(found["stack"][1]["function"], "shop::order");
    assert_eq!(
        (
            &summary["suspects"][1]["function"],
            &summary["suspects"][1]["confidence"]
        ),
        (&json!("shop::bill"), &json!("effect"))
    );
}

#[test]
fn the_text_gives_the_source_line_both_values_and_the_callers() {
    let project = logs(wrong_field);
    project.write(
        "src/lib.rs",
        "\n".repeat(9) + "    #[debug_probe::probe] fn quote(item: &str) -> Quote {}\n",
    );
    let expected = "\
first divergence in shop::quote: same input, different result
  --> src/lib.rs:10
10 | fn quote(item: &str) -> Quote {}
   |
   | `.price` of the result
   |   good  30
   |   bad   31
   |
   = call       shop::quote#1
   = input      item = tea
   = called by  shop::order src/lib.rs:10

further suspects
  shop::bill src/lib.rs:10, an effect
    the result: 30 → 31
  shop::order src/lib.rs:10, an effect
    the result: 30 → 31
";
    assert_eq!(
        project.probe(&["diff", "good", "bad"]).code(1).stdout,
        expected
    );
    project.write("src/lib.rs", "// The file has changed since.\n".repeat(20));
    project
        .probe(&["diff", "good", "bad"])
        .code(1)
        .never_says("changed since");
}

#[test]
fn a_wrong_argument_is_the_fault_of_the_caller() {
    let found = divergence(|log| {
        let n = log.either(3, 4);
        log.enter("page", json!({"n": 1}))
            .call("fetch", json!({"offset": n}), n)
            .returns(n);
    });
    assert_eq!(found, "page argument `offset` passed to `fetch`: 3 -> 4");
}

#[test]
fn a_change_of_state_is_pinned_on_the_call_that_made_it() {
    let found = divergence(|log| {
        let after = log.either(
            r#"Db { keys: {"a": 1, "b": 2} }"#,
            r#"Db { keys: {"a": 1} }"#,
        );
        log.enter(
            "Db::set",
            json!({"self": r#"Db { keys: {"a": 1} }"#, "key": "b"}),
        )
        .exit("return", json!({"self": after}));
        let found = log.either("Some(2)", "None");
        log.call("Db::get", json!({"self": after, "key": "b"}), found);
    });
    assert_eq!(
        found,
        r#"Db::set state `self.keys["b"]` afterwards: 2 -> (absent)"#
    );
}

#[test]
fn missing_extra_repeated_and_reordered_steps_are_told_apart() {
    let with = |bad: &'static [&str]| {
        divergence(|log| {
            log.enter("save", json!({}));
            for step in log.either(&["open", "write", "close"][..], bad) {
                log.event(step, json!({}));
            }
            log.returns(0);
        })
    };
    assert_eq!(
        with(&["open", "close"]),
        "save missing `write`: logged -> not logged"
    );
    assert_eq!(
        with(&["open", "seek", "write", "close"]),
        "save extra `seek`: not logged -> logged"
    );
    assert_eq!(
        with(&["open", "write", "write", "close"]),
        "save repeated `write`: logged 1 time -> logged 2 times"
    );
    assert_eq!(
        with(&["open", "close", "write"]),
        "save reordered what comes first: `write` -> `close`"
    );
}

#[test]
fn a_panic_or_a_hang_is_pinned_on_the_innermost_call() {
    let ending = |end: fn(&mut Log)| {
        divergence(|log| {
            log.enter("outer", json!({})).enter("inner", json!({}));
            if log.is_bad() {
                end(log);
            } else {
                log.call("helper", json!({}), 1).returns(1).returns(1);
            }
        })
    };
    let panic = |log: &mut Log| {
        log.exit("panic", json!({"panic": "oh"}))
            .exit("panic", json!({"panic": "oh"}));
    };
    assert_eq!(
        ending(panic),
        "inner outcome the outcome: returned 1 -> panicked: oh"
    );
    assert_eq!(
        ending(|_| {}),
        "inner outcome the outcome: returned 1 -> never returned"
    );
}

#[test]
fn other_input_is_followed_to_the_first_decision_that_differs() {
    let project = logs(|log| {
        let (text, ok) = log.either(("12", true), ("1x", false));
        log.enter("app::main", json!({}))
            .enter("parse", json!({"text": text}))
            .call("trim", json!({"text": text}), text);
        log.enter("digits", json!({"text": text}))
            .branch(0, "all_digits", ok)
            .returns(ok)
            .returns(ok)
            .returns(0);
    });
    assert_eq!(
        first(&project, &[]),
        "digits branch `if all_digits`: then -> else"
    );
    project
        .probe(&["diff", "good", "bad"])
        .says("different input, different branch")
        .says("`text` was 12 in the good run, 1x in the bad");
}

#[test]
fn the_calls_that_carried_the_input_to_the_decision_are_suspects() {
    let project = logs(|log| {
        let (text, cents) = log.either(("12.50", 1250), ("12.5", 1205));
        log.enter("checkout", json!({"price": text}))
            .call("parse", json!({"text": text}), cents);
        log.enter("shipping", json!({"cents": cents}))
            .branch(0, "cents >= 1250", cents >= 1250)
            .returns(0)
            .returns(0);
    });
    assert_eq!(
        first(&project, &[]),
        "shipping branch `if cents >= 1250`: then -> else"
    );
    assert_eq!(
        diff(&project, &[]).summary()["suspects"][1]["function"],
        "parse"
    );
    project
        .probe(&["diff", "good", "bad"])
        .says("= made by    parse");
}

#[test]
fn other_input_that_changes_no_decision_is_reported_as_input() {
    let found = divergence(|log| {
        let n = log.either(2, 3);
        log.call("double", json!({"n": n}), 2 * n);
    });
    assert_eq!(found, "double input `n` of `double`: 2 -> 3");
}

#[test]
fn a_call_whose_work_is_hidden_by_a_type_without_debug_is_a_suspect() {
    let project = logs(|log| {
        let lexer = json!({"self": "<app::Lexer>"});
        let failed = log.is_bad();
        log.enter("split", json!({}))
            .enter("app::Lexer::word", lexer.clone())
            .exit("return", lexer);
        log.branch(0, "lexer.failed", failed).returns(failed);
    });
    assert_eq!(
        first(&project, &[]),
        "split branch `if lexer.failed`: else -> then"
    );
    project
        .probe(&["diff", "good", "bad"])
        .says("Lexer::word src/lib.rs:10, ran just before")
        .says("`--probe` shows the fields of `app::Lexer`");
}

#[test]
fn lines_may_move_and_conditions_be_reworded() {
    let moved = logs(|log| {
        log.line = log.either(10, 99);
        let reworded = log.either("b > 0", "0 < b");
        log.enter("f", json!({}))
            .branch(0, "a", true)
            .branch(1, reworded, false)
            .returns(1);
    });
    agreement(&moved, &[]);
    let renumbered = |last| {
        logs(move |log| {
            let (shift, last) = log.either((0, false), (1, last));
            log.enter("f", json!({}))
                .branch(shift, "a", true)
                .branch(shift + 1, "b", last)
                .returns(1);
        })
    };
    agreement(&renumbered(false), &[]);
    assert_eq!(
        first(&renumbered(true), &[]),
        "f branch `if b`: else -> then"
    );
}

#[test]
fn probes_that_the_test_never_reached_are_listed() {
    let project = logs(|log| {
        if log.is_bad() {
            log.call("load_config", json!({}), 1);
        } else {
            log.in_test(0, "tests::works").call("mock", json!({}), 1);
        }
        log.call("handle", json!({}), 1);
    });
    let summary = diff(&project, &[]).code(1).summary();
    assert_eq!(
        (&summary["only_in_good"], &summary["only_in_bad"]),
        (&json!(["mock"]), &json!(["load_config"]))
    );
}

#[test]
fn plain_lines_are_compared_too() {
    let project = logs(|log| {
        let line = |event, total| {
            let data = json!({"cart": {"total": total}});
            json!({"ts": "2025-03-01T12:00:00Z", "event": event, "data": data})
        };
        log.text = format!(
            "{}\n{}\n{}\n",
            line("opened", 0),
            line("summed", log.either(5, 6)),
            line("paid", log.either(5, 6))
        );
    });
    assert_eq!(
        first(&project, &[]),
        "summed value `cart.total` of `summed`: 5 -> 6"
    );
}

#[test]
fn a_long_list_is_aligned_across_a_gap() {
    let found = divergence(|log| {
        let skipped = log.either(0..0, 1500..1501);
        for n in (0..4000).filter(|n| !skipped.contains(n)) {
            log.event("row", json!({"n": n}));
        }
    });
    assert_eq!(found, "row missing `row(n = 1500)`: logged -> not logged");
}

#[test]
fn deep_recursion_does_not_overflow_the_stack() {
    let project = logs(|log| {
        let depth = if log.run < 2 { 30_000 } else { 0 };
        let result = log.either(1, 2);
        let line = |kind, call: u32, data| {
            let head = r#""ts":"2025-03-01T12:00:00Z","event":"f""#;
            let parent = call - 1;
            format!(r#"{{{head},"kind":"{kind}","pid":1,"call":{call},"parent":{parent},{data}}}"#)
                + "\n"
        };
        let exit = format!(r#""outcome":"return","data":{{"ret":{result}}}"#);
        log.text = (1..=depth)
            .map(|call| line("enter", call, r#""data":{}"#))
            .chain((1..=depth).rev().map(|call| line("exit", call, &exit)))
            .collect();
    });
    project
        .probe(&["diff", "good", "bad"])
        .code(1)
        .says("same input, different result")
        .says("and 29996 more");
}

#[test]
fn logged_text_cannot_steer_the_terminal() {
    let project = logs(|log| {
        let text = log.either("fine", "\u{1b}]0;title\u{7}");
        log.enter("a\u{1b}[2J", json!({"\u{1b}": "\u{1b}"}))
            .call("b\u{1b}[2J", json!({"k\u{1b}": "\u{7}"}), text)
            .returns(text);
    });
    project
        .probe(&["diff", "good", "bad", "--color", "always"])
        .code(1)
        .never_says("\u{1b}[2J")
        .never_says("\u{7}");
}
