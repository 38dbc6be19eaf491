//! `--watch FILE:LINE=EXPR`.

use serde_json::json;

use crate::{log, probe, program};

const SOURCE: &str = "\
fn main() {
    let words = vec![\"a\", \"bc\"];
    for word in &words {
        println!(
            \"{word}\"
        );
    }
}
";

#[test]
fn an_expression_is_recorded_before_its_line_with_no_edit() {
    let project = program(SOURCE);
    let watch = "src/main.rs:4=word.len() == words.len()";
    let run = [
        "run", "--name", "it", "--watch", watch, "--", "cargo", "run",
    ];
    project.probe(&run).success();
    let mut events = log(&project);
    events.retain(|record| record["kind"] == "event");
    assert_eq!(events[0]["at"], "src/main.rs:4");
    assert_eq!(
        events[1]["data"],
        json!({"word.len() == words.len()": true})
    );
    probe(&project, "inspect main").says("word.len() == words.len() = false, true");
    probe(&project, "verify --all").success().says("2 of 2");
    assert_eq!(project.git(&["status", "--porcelain"]).stdout, "");
}

#[test]
fn a_watch_that_cannot_work_is_explained_and_spares_the_others() {
    let project = program(SOURCE);
    let run = |watches: &str| {
        probe(
            &project,
            &format!("run --name it {watches} -- cargo run -q"),
        )
    };
    run("--watch src/main.rs:5=word")
        .code(2)
        .says("no statement starts on that line")
        .says("line 4");
    run("--watch src/main.rs=word")
        .code(2)
        .says("FILE:LINE=EXPR");
    for expression in ["word+", "word,word"] {
        run(&format!("--watch src/main.rs:4={expression}"))
            .code(2)
            .says("not a Rust expression");
    }
    run("--watch src/gone.rs:4=word")
        .code(2)
        .says("src/gone.rs");

    run("--watch src/main.rs:3=word --watch src/main.rs:4=word")
        .success()
        .says("`word` cannot be watched there")
        .says("cannot find value");
    probe(&project, "inspect main").says("word = a, bc");
}

#[test]
fn add_writes_a_watch_once_and_strip_takes_it_out() {
    let project = program(SOURCE);
    let before = project.snapshot();
    for _ in 0..2 {
        probe(&project, "add --watch src/main.rs:4=word.len()").success();
    }
    assert_eq!(project.read("src/main.rs").matches("watch").count(), 1);
    probe(&project, "run -- cargo run").success();
    probe(&project, "show").says("watch word.len()=2");
    probe(&project, "strip").success();
    project.assert_unchanged(&before);
}
