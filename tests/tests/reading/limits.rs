//! Input past a limit is refused, no change is folded away, and a hint is safe to paste.

use debug_probe_tests::{Outcome, Project};
use serde_json::{Value, json};

fn log_of(records: impl Iterator<Item = Value>) -> Project {
    let project = Project::empty();
    let lines = records.map(|record| format!("{record}\n"));
    project.write("log", lines.collect::<String>());
    project
}

fn shell(project: &Project, script: &str) -> Outcome {
    Outcome::of(project.command("sh").args(["-c", script]))
}

#[test]
fn an_endless_line_on_a_pipe_is_refused() {
    shell(
        &Project::empty(),
        "yes | tr -d '\\n' | cargo-debug-probe stats -",
    )
    .code(2)
    .says("longer than the limit of 16 MiB");
}

#[test]
fn a_hint_holds_a_logged_name_as_one_word() {
    let name = "a'; echo broke out; '";
    let event = |n| json!({"ts": 1, "event": if n == 0 { "rare" } else { name }, "data": {}});
    let project = log_of((0..500).map(event));
    let stats = project.probe(&["stats", "log"]).stdout;
    let (_, hint) = stats.split_once("`show --skip").unwrap();
    let (word, _) = hint.split_once("` hides").unwrap();
    assert_eq!(shell(&project, &format!("printf %s {word}")).stdout, name);
}

#[test]
fn the_one_call_of_a_loop_that_changes_a_field_is_not_folded() {
    let state = |turn: u32| format!("Pump {{ turns: {turn}, jammed: {} }}", turn > 20);
    let record = |seq: u32| {
        let (kind, turn) = (["enter", "exit"][seq as usize % 2], seq.div_ceil(2));
        json!({
            "ts": 1, "event": "turn", "kind": kind, "pid": 1, "thread": 1, "seq": seq,
            "call": 1 + seq / 2, "outcome": "return", "data": {"self": state(turn)},
        })
    };
    let shown = log_of((0..80).map(record)).probe(&["show", "log"]);
    shown
        .says("→ Pump { turns: 21, jammed: true }")
        .says("more like");
}
