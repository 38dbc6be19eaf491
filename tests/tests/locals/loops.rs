//! A long loop keeps its first and its last turns.

use serde_json::Value;

use crate::{log, probe, program, record, values_of};

fn numbers(values: Vec<Value>) -> Vec<u64> {
    values.iter().map(|it| it.as_u64().unwrap()).collect()
}

#[test]
#[ignore = "slow"]
fn the_middle_is_counted_and_a_turn_that_takes_a_new_arm_is_kept() {
    let project = program(
        "fn main() {
             let mut sum = 0u64;
             for step in 1..=100_000 {
                 sum += step;
                 if step == 70_001 {
                     sum += 1;
                 }
             }
         }",
    );
    record(&project).success();
    assert!(log(&project).len() < 800);
    let steps = numbers(values_of(&project, "turn"));
    assert!(steps.is_sorted());
    assert_eq!(steps[..64], Vec::from_iter(1..=64));
    assert!(steps.contains(&70_001) && !steps.contains(&50_000));
    assert!(steps.ends_with(&[99_997, 99_998, 99_999, 100_000]));
    assert_eq!(values_of(&project, "sum").pop().unwrap(), 5_000_050_001u64);
    probe(&project, "verify").never_says("never");
    probe(&project, "inspect main").says("100000 turns");

    let project = project.with_env("DEBUG_PROBE_TURNS", "1M");
    record(&project).success();
    assert_eq!(values_of(&project, "turn").len(), 100_000);
}

#[test]
fn the_last_turn_survives_a_panic_an_abort_by_panic_and_an_exit() {
    let project = program(
        "fn main() {
             let exits = std::env::args().len() > 1;
             for row in 0..300u32 {
                 for column in 0..300u32 {
                     let left = (89_700 + 250u32).checked_sub(row * 300 + column);
                     assert!(left.is_some() || exits && std::process::exit(3));
                 }
             }
         }",
    );
    let aborting = "cargo run -q --config profile.dev.panic='abort'";
    for command in ["cargo run -q", "cargo run -q -- exit", aborting] {
        probe(
            &project,
            &format!("run --name it --probe . --locals -- {command}"),
        );
        assert_eq!(values_of(&project, "row").pop().unwrap(), 299, "{command}");
        assert_eq!(
            values_of(&project, "column").pop().unwrap(),
            251,
            "{command}"
        );
        assert!(values_of(&project, "column").len() < 8000);
    }
}

#[test]
fn a_turn_that_makes_a_call_is_kept_whole_and_in_order() {
    let project = program(
        "fn rare(_step: u32) {}
         fn main() {
             for step in 0..1000 {
                 let twice = step * 2;
                 for _ in 0..u32::from(step == 500) { rare(twice); }
             }
         }",
    );
    record(&project).success();
    probe(&project, "inspect rare --origin _step")
        .success()
        .says("twice = 1000")
        .says("step = 500");
}
