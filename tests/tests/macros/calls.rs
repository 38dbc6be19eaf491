//! What plain functions record.

use serde_json::{Value, json};

use crate::program::calls;

const EMPTY: &str = "ParseIntError { kind: Empty }";

fn queue(jobs: &str, taken: u8) -> String {
    format!("Queue {{ jobs: [{jobs}], taken: Mutex {{ data: {taken}, poisoned: false, .. }} }}")
}

#[test]
fn arguments_are_recorded_by_name_even_from_patterns_and_without_debug() {
    let enter = calls().one("enter", "calls::arguments");
    assert_eq!(
        enter["data"],
        json!({"type": 1, "text": "ab", "a": 2, "b": 3, "_opaque": "<calls::Opaque>"})
    );
    calls().assert_at(enter, "fn arguments");
    assert_eq!(
        calls().exits("calls::arguments"),
        json!([["return", {"ret": 3}]])
    );
}

#[test]
fn an_event_has_its_fields_its_line_and_the_enclosing_call() {
    let inside = calls().one("event", "inside");
    assert_eq!(
        inside["data"],
        json!({"a": 2, "sum": 5, "shown": "ab", "debugged": "\"ab\"", "b": "3"})
    );
    assert_eq!(
        inside["call"],
        calls().one("enter", "calls::arguments")["call"]
    );
    calls().assert_at(inside, "probe!(\"inside\"");

    let outside = calls().one("event", "outside");
    assert_eq!(
        outside["data"],
        json!({"kept": "kept", "n": 3, "queue.jobs": {"len": 0, "items": "[]"}, "a key": 1.5})
    );
    assert_eq!(outside.get("call"), None);
}

#[test]
fn the_users_own_import_of_the_macro_still_works() {
    assert_eq!(calls().all("event", "imported").len(), 3);
}

#[test]
fn exits_by_macro_return_question_mark_and_tail_are_all_seen() {
    let invalid = json!(["err", {"ret": "ParseIntError { kind: InvalidDigit }"}]);
    let expected =
        json!([["err", {"ret": "\"bailed\""}], ["ok", {"ret": 1}], invalid, ["ok", {"ret": 7}]]);
    assert_eq!(calls().exits("calls::exits"), expected);
    assert_eq!(
        calls().exits("calls::aliased"),
        json!([invalid, ["ok", {"ret": 7}]])
    );
    assert_eq!(
        calls().exits("calls::tracked"),
        json!([["ok", {"ret": 2}], ["err", {"ret": EMPTY}]])
    );
}

#[test]
fn an_opaque_value_is_left_out_but_its_outcome_is_not() {
    assert_eq!(
        calls().exits("calls::opaque"),
        json!([["err", {"ret": "failed"}], ["ok", {}]])
    );
    assert_eq!(calls().exits("calls::unwrapped"), json!([["return", {}]]));
}

#[test]
fn a_panic_gives_its_message_to_each_call_it_unwinds_and_to_no_other() {
    let unwound = json!(["panic", {"panic": "at depth 0", "panic_at": "src/bin/calls.rs:73"}]);
    assert_eq!(calls().exits("calls::panics"), json!([unwound, unwound]));
    assert_eq!(
        calls().exits("calls::Cleanup::drop"),
        json!([["return", {}], ["return", {}]])
    );
    assert_eq!(calls().exits("calls::resumes"), json!([["panic", {}]]));
    assert_eq!(calls().stdout, "their hook ran\n");
}

#[test]
fn a_debug_that_aborts_the_program_is_blamed_on_the_probe() {
    let outcome = &calls().with_argument;
    assert!(
        !outcome.status.success() && outcome.stderr.contains("a `Debug` that a probe called"),
        "{outcome}"
    );
}

#[test]
fn skipped_values_are_not_formatted_and_a_field_replaces_its_argument() {
    assert_eq!(
        calls().one("enter", "renamed")["data"],
        json!({"len": 2, "text": "AB"})
    );
    assert_eq!(calls().exits("renamed"), json!([["err", {}]]));
    assert_eq!(calls().one("enter", "calls::skips_all")["data"], json!({}));
}

#[test]
fn reveal_lifts_redaction_for_the_named_value_alone() {
    assert_eq!(
        calls().one("enter", "calls::login")["data"],
        json!({"password": "hunter2", "api_key": "[redacted]"})
    );
}

#[test]
fn file_sends_records_to_a_named_log() {
    let kinds: Vec<&Value> = calls()
        .named_log
        .iter()
        .map(|record| &record["kind"])
        .collect();
    assert_eq!(kinds, ["process", "enter", "event", "exit"]);
    assert!(calls().all("enter", "calls::elsewhere").is_empty());
}

#[test]
fn watch_records_before_and_after_and_its_own_calls_are_not_logged() {
    assert_eq!(
        calls().one("enter", "calls::Queue::push")["data"],
        json!({"job": 9, "self.len()": 0})
    );
    assert_eq!(
        calls().exits("calls::Queue::push"),
        json!([["return", {"self.len()": 1}]])
    );
    assert_eq!(
        calls().exits("calls::grows"),
        json!([["return", {"ret": "None", "owned.len()": 2}]])
    );
    assert!(calls().all("enter", "calls::Queue::len").is_empty());
}

#[test]
fn state_shows_what_a_call_changed() {
    assert_eq!(
        calls().one("enter", "calls::Queue::pop")["data"],
        json!({"self": queue("9", 0), "count": 0})
    );
    let popped = json!({"ret": "Some(Job(9))", "self": queue("", 0), "count": 1});
    assert_eq!(
        calls().exits("calls::Queue::pop"),
        json!([["return", popped]])
    );
    assert_eq!(
        calls().exits("calls::Queue::note"),
        json!([["return", {"self": queue("", 1)}]])
    );
}

#[test]
fn nothing_is_watched_while_the_result_borrows_it() {
    assert_eq!(
        calls().one("enter", "calls::Queue::last")["data"],
        json!({"self.len()": 1})
    );
    assert_eq!(
        calls().exits("calls::Queue::last"),
        json!([["return", {"ret": "Some(9)"}]])
    );
    assert_eq!(
        calls().one("enter", "calls::Queue::first")["data"],
        json!({"self": queue("9", 0)})
    );
    assert_eq!(
        calls().exits("calls::Queue::first"),
        json!([["return", {"ret": "Some(9)"}]])
    );
}

#[test]
fn branches_give_the_arm_the_source_text_and_the_line() {
    let branches = calls().all("branch", "calls::decides");
    let taken: Value = branches
        .iter()
        .map(|b| {
            ["id", "decision", "cond", "index", "arm"]
                .map(|key| b["data"][key].clone())
                .to_vec()
        })
        .collect();
    let matched = json!([0, "let_else", "Some(n) = input", 0, "matched"]);
    let expected = json!([
        [0, "let_else", "Some(n) = input", 1, "else"],
        matched,
        [1, "if", "n > 100", 0, "then"],
        [2, "try", "n.checked_add(200)", 0, "early"],
        matched,
        [1, "if", "n > 100", 1, "else"],
        [3, "if", "n % 2 == 1", 1, "else"],
        [4, "match", "n", 1, "big if big > 50"],
    ]);
    assert_eq!(taken, expected);
    branches
        .iter()
        .for_each(|branch| calls().assert_at(branch, branch["data"]["cond"].as_str().unwrap()));
}

#[test]
fn functions_in_modules_traits_and_macros_are_named_by_their_path() {
    let outer = &calls().one("enter", "calls::store::Stock::double")["call"];
    assert_eq!(
        calls().one("enter", "calls::store::inner::Shelf::count")["parent"],
        *outer
    );
    assert_eq!(
        calls().one("enter", "calls::store::Stock::double::times_two")["parent"],
        *outer
    );
    assert_eq!(
        calls().exits("calls::generated"),
        json!([["return", {"ret": 7}]])
    );
    assert_eq!(
        calls().exits("calls::own_macro::theirs"),
        json!([["return", {"ret": 5}]])
    );
}
