//! The failure in `run`, `show` and `diff`.

use crate::{library, probe, program};

#[test]
#[ignore = "slow"]
fn a_time_limit_spares_the_build_and_ends_all_that_the_command_started() {
    let project = program(
        "fn step(at: u8) -> u8 { std::thread::sleep(std::time::Duration::from_millis(1)); at }
         fn spin() { let mut at = 0; while at < 9 { at = step(at); } }
         fn main() { if std::env::args().len() > 1 { spin() } }",
    );
    let slow = "fn main() { std::thread::sleep(std::time::Duration::from_secs(3)) }";
    project.write("build.rs", slow);
    let run = |command: &[&str]| {
        let flags = ["run", "--timeout", "2s", "--probe", "src", "--"];
        project.probe(&[&flags, command].concat())
    };
    run(&["cargo", "run"]).success();
    project.write("build.rs", format!("{slow}\n"));
    run(&["sh", "-c", "cargo run -q"]).success();

    run(&["sh", "-c", "cargo run -q -- spin & wait"])
        .code(124)
        .says("timed out");
    probe(&project, "verify --never absent").never_says("still running");
    probe(&project, "show --errors")
        .says("failure: the run hung")
        .says("the loop is in app::spin#1");
    probe(&project, "why")
        .code(1)
        .says("app::spin")
        .says("has no locals");
}

#[test]
fn show_and_diff_lead_to_an_assertion_that_no_probe_saw() {
    let project = library(
        "fn leaf(n: u32) -> u32 { n }
         fn twig(n: u32) -> u32 { (0..n % 7).map(leaf).sum() }
         pub fn branch(n: u32) -> u32 { (n..n + n % 5 + 3).map(twig).sum() }
         pub fn last(n: u32) -> u32 { n + 1 }
         pub fn other() {}
         #[test] fn bad() { for n in 0..50 { branch(n); } assert_eq!(last(2), 4); }
         #[test] fn good() { for n in 0..50 { branch(n); } assert_eq!(last(3), 4); }
         #[test] fn unrelated() { other() }",
    );
    for test in ["good", "unrelated", "bad"] {
        probe(
            &project,
            &format!("run --name {test} --probe . -- cargo test {test}"),
        );
    }
    let failure = "failure: the test `bad` failed an assertion at src/lib.rs:6";
    probe(&project, "show --errors")
        .says(failure)
        .says("left: 3")
        .says("the last call before it was app::last#1");
    probe(&project, "show --limit 30")
        .says("app::last(n: 2) → 3")
        .never_says("app::branch(n: 0)");

    let diff = probe(&project, "diff good bad").never_says("unrelated");
    assert!(diff.stdout.starts_with(failure), "{}", diff.stdout);
    let summary = project.probe_json(&["diff", "good", "bad"]).summary();
    assert_eq!(summary["failure"]["kind"], "assertion");
    probe(&project, "diff unrelated bad").says("the runs are of unrelated tests");
}
