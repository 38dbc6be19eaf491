//! Every kind of failure.

use serde_json::json;

use crate::{explained, library, probe, program, suspects};

const SHOP: &str = "pub fn rebate(count: u32) -> u32 {
    if count > 10 { count / 2 } else { 0 }
}

pub fn total(count: u32, price: u32) -> u32 {
    let net = count * price;
    let mut off = 0;
    if net > 50 {
        off = rebate(count) + 1;
    }
    net - off
}

pub fn third(items: &[u8]) -> u8 {
    let wanted = items.len() / 2 + 2;
    items[wanted]
}

fn digit(letter: char) -> Result<u32, String> {
    if letter > '7' {
        return Err(format!(\"{letter} is no digit\"));
    }
    Ok(letter as u32 - 48)
}

pub fn number(text: &str) -> Result<u32, String> {
    let mut sum = 0;
    for letter in text.chars() {
        sum = sum * 10 + digit(letter)?;
    }
    Ok(sum)
}

#[test] fn a_total() { assert_eq!(total(12, 5), 54); }
#[test] fn b_third() { third(&[1, 2]); }
#[test] fn c_third() { third(&[]); }
#[test] fn d_number() -> Result<(), String> { number(\"19\").map(drop) }
#[test] fn e_small_total() { assert_eq!(total(2, 5), 10); }
#[test] #[should_panic] fn f_meant() { third(&[1]); }
";

#[test]
fn the_first_failing_test_is_explained_and_the_others_are_grouped() {
    let project = library(SHOP);
    let before = project.snapshot();
    let outcome = probe(&project, "why -- cargo test")
        .code(1)
        .says("failure: the test `a_total` failed an assertion at src/lib.rs:34")
        .says("   left: 53\n  right: 54")
        .says("also: `b_third` and 1 other test panicked at src/lib.rs:16")
        .says("also: `d_number` returned an error")
        .says("1. app::total  src/lib.rs:5")
        .says("did not do in a passing test")
        .says("9 | off = rebate(count) + 1;  // off = 7")
        .says("2. app::rebate")
        .says("Rerunning `cargo test --lib -- --exact a_total")
        .never_says("app::third");
    let hint = outcome
        .stderr
        .split("next: `")
        .nth(1)
        .unwrap()
        .split('`')
        .next()
        .unwrap();
    let mut shell = project.command("sh");
    debug_probe_tests::Outcome::of(shell.args(["-c", hint]))
        .success()
        .says("off = 7");

    // Only the run that holds the evidence is kept.
    let status = project.probe_json(&["status"]).summary();
    assert_eq!(status["runs"].as_array().unwrap().len(), 1);
    probe(&project, "strip").success();
    project.assert_unchanged(&before);
}

#[test]
fn a_panic_and_an_error_are_traced_to_where_they_began_under_any_harness() {
    let project = library(SHOP);
    for command in [
        "cargo test -q b_third",
        "cargo nextest run b_third",
        "cargo test b_third -- --nocapture",
    ] {
        let summary = explained(&project, &format!("-- {command}"));
        let message = "index out of bounds: the len is 2 but the index is 3";
        let failure =
            json!({"kind": "panic", "message": message, "at": "src/lib.rs:16", "test": "b_third"});
        assert_eq!(summary["failure"], failure, "{command}");
        let first = &summary["suspects"][0];
        assert_eq!(first["call"], "app::third#1");
        assert_eq!(first["at"], "src/lib.rs:14");
        assert_eq!(first["lines"][1]["value"], 3);
        assert_eq!(summary["is_guess"], false);
    }
    let summary = explained(&project, "-- cargo test d_number");
    assert_eq!(summary["failure"]["kind"], "error");
    assert_eq!(summary["suspects"][0]["call"], "app::digit#2");
    probe(&project, "why")
        .code(1)
        .says("returns Err(\"9 is no digit\")");
}

#[test]
#[ignore = "slow"]
fn a_program_that_spins_recurses_crashes_exits_or_fails_in_a_thread_is_explained() {
    let project = program(
        "fn step(at: usize) -> usize { if at < 3 { at + 1 } else { at } }
         fn spin() { let mut at = 0; while at < 9 { at = step(at); } }
         fn sleep() { std::thread::park(); }
         fn descend(level: u64) -> u64 { if level == u64::MAX { 0 } else { descend(level + 2) + 1 } }
         fn crash() { std::process::abort() }
         fn quit(size: usize) { if size > 2 { std::process::exit(7) } }
         fn work(size: usize) -> usize { 1 / (size - 6) }
         fn open(name: &str) -> Result<(), String> { Err(format!(\"no {name}\")) }
         fn main() -> Result<(), String> {
             let mode = std::env::args().nth(1).unwrap();
             let size = mode.len();
             match &*mode {
                 \"spin\" => spin(),
                 \"sleep\" => sleep(),
                 \"descend\" => drop(descend(0).to_string()),
                 \"crash\" => crash(),
                 \"quit\" => quit(size),
                 \"thread\" => drop(std::thread::spawn(move || work(size)).join().unwrap().to_string()),
                 _ => open(&mode)?,
             }
             Ok(())
         }",
    );
    for (mode, kind, function, reason) in [
        ("spin", "hang", "spin", "repeating the same values"),
        ("sleep", "hang", "sleep", "still waiting"),
        ("descend", "crash", "descend", "recursing"),
        ("crash", "crash", "crash", "had not returned"),
        ("quit", "exit", "quit", "had not returned"),
        ("thread", "panic", "work", "panic began"),
        ("file", "error", "open", "error was made"),
    ] {
        let timeout = if kind == "hang" { "1s" } else { "60s" };
        let summary = explained(
            &project,
            &format!("--timeout {timeout} -- cargo run -- {mode}"),
        );
        assert_eq!(summary["failure"]["kind"], kind, "{summary:#}");
        assert_eq!(
            suspects(&summary)[0],
            format!("app::{function}"),
            "{summary:#}"
        );
        let said = summary["suspects"][0]["reason"].as_str().unwrap();
        assert!(said.contains(reason), "{mode}: {said}");
    }
}

#[test]
fn a_wrong_text_that_the_user_points_at_is_followed_back() {
    let project = program(
        "fn banner(name: &str) -> String { let mut text = name.to_uppercase(); if text.len() > 2 { text.push('!'); } text }
         fn count(items: &[u32]) -> u32 { let size = items.len() as u32; size + 38 }
         fn main() {
             let items = count(&[1, 2, 3]);
             println!(\"{} has {items} items\", banner(\"shop\"));
         }",
    );
    probe(&project, "why -- cargo run")
        .success()
        .says("passed")
        .says("--wrong TEXT");
    let why = |text| project.probe_json(&["why", "--wrong", text, "--", "cargo", "run"]);
    let summary = why("has 41 items").code(1).summary();
    assert_eq!(summary["failure"]["kind"], "output");
    assert_eq!(suspects(&summary)[0], "app::count");
    assert_eq!(
        suspects(&explained(&project, "--wrong SHOP!"))[0],
        "app::banner"
    );
    probe(&project, "why --wrong 99")
        .code(2)
        .says("neither in the output");
    probe(&project, "why --wrong items")
        .code(3)
        .says("no recorded value holds that text");
}

#[test]
#[ignore = "slow"]
fn a_failure_is_not_taken_for_one_that_came_before_it_or_that_it_quotes() {
    let project = library(
        "pub fn risky() { panic!(\"caught\") }
         pub fn parse() -> Result<(), u8> { Err(7) }
         pub fn wait() { std::thread::park() }
         #[test] fn caught() -> Result<(), u8> { let _ = std::panic::catch_unwind(risky); parse() }
         #[test] fn quotes() { assert!(parse().is_ok(), \"\\nthread 'main' panicked at a.rs:1:1:\\nno\"); }
         #[test] #[should_panic(expected = \"other\")] fn meant() { risky() }
         #[test] fn h_fails() { risky() }
         #[test] fn h_hangs() { std::thread::sleep(std::time::Duration::from_millis(200)); wait() }",
    );
    // A test program of this name is no compiler, for which the clock would stop.
    project.write(
        "Cargo.toml",
        project.read("Cargo.toml") + "[lib]\nname = \"rustc_like\"\n",
    );
    let failure = |arguments: &str| explained(&project, arguments)["failure"].take();
    for command in ["-- cargo test caught", "-- cargo test -q caught"] {
        assert_eq!(failure(command)["kind"], "error", "{command}");
    }
    assert_eq!(failure("-- cargo test quotes")["at"], "src/lib.rs:5");
    assert_eq!(
        failure("-- cargo test meant")["message"],
        "caught\nbut it was to panic with \"other\""
    );
    let summary = explained(
        &project,
        "--timeout 2s -- cargo test h_ -- --test-threads=2",
    );
    assert_eq!(summary["failure"]["test"], "h_hangs");
    assert_eq!(suspects(&summary), ["rustc_like::wait"]);
    assert_eq!(summary["other_failures"][0]["test"], "h_fails");

    let project = program(
        "fn risky() { panic!(\"caught\") }
         fn main() {
             let _ = std::panic::catch_unwind(risky);
             if std::env::args().len() > 1 { std::process::abort() }
             std::process::exit(3)
         }",
    );
    assert_eq!(
        explained(&project, "-- cargo run")["failure"]["kind"],
        "exit"
    );
    assert_eq!(
        explained(&project, "-- cargo run -- abort")["failure"]["kind"],
        "crash"
    );
}
