//! `verify` says which probes fired, and does not accept a log that cannot show it.

use serde_json::json;

use crate::{bare, shop};

#[test]
fn verify_lists_what_fired_where_and_what_never_did() {
    let project = shop("listed");
    project
        .probe(&["add", "src", "--branches", "--no-check"])
        .success();
    project
        .probe(&["run", "--name", "tests", "--", "cargo", "test", "--lib"])
        .success();
    project
        .probe(&["run", "--name", "real", "--", "cargo", "run"])
        .success();

    let summary = project.probe_json(&["verify"]).success().summary();
    assert_eq!(
        summary["fired"],
        json!(["listed::Db::get", "listed::Db::set", "listed::main"])
    );
    assert_eq!(
        summary["silent"],
        json!(["listed::legacy", "listed::unused"])
    );
    assert_eq!(summary["probes"][0]["processes"], json!({"listed": 2}));
    let arm = json!({"at": "src/lib.rs:6", "decision": "if", "cond": "value > 100", "arm": "then"});
    assert_eq!(summary["probes"][0]["never_taken"], json!([arm]));
    project
        .probe(&["verify"])
        .says("run `real`")
        .says("`value > 100` was never true");

    project
        .probe(&["verify", "tests"])
        .success()
        .says("in test sets")
        .says("the real binary never did");
    let both = project
        .probe_json(&["verify", "tests", "real"])
        .success()
        .summary();
    assert_eq!(both["only_in_tests"], json!(["listed::legacy"]));

    project
        .probe(&["verify", "--expect", "*::Db::set", "--never", "unused"])
        .success();
    project
        .probe(&["verify", "--expect", "*::legacy"])
        .code(1)
        .says("silent: `listed::legacy`");
    project
        .probe(&["verify", "--all"])
        .code(1)
        .says("listed::unused");
    project
        .probe(&["verify", "--never", "Db::*"])
        .code(1)
        .says("but fired");
    project
        .probe(&["verify", "--expect", "Db::sett"])
        .code(1)
        .says("did you mean `listed::Db::set`");
    project
        .probe(&["verify", "--never", "no.such.probe"])
        .code(3)
        .says("no probe matches");
    project
        .probe(&["verify", "--limit", "1"])
        .success()
        .says("and 2 more");

    project.edit(
        "src/lib.rs",
        "pub struct",
        "\n\n\n\n\n\n\n\n\n\n\n\npub struct",
    );
    project.probe(&["verify", "--expect", "Db::set"]).success();
}

#[test]
fn alternatives_in_a_glob_mean_the_same_to_add_verify_and_show() {
    let project = shop("choices");
    project
        .probe(&["add", "{get,set}", "main", "--no-check"])
        .success();
    project.probe(&["run", "--", "cargo", "run"]).success();

    let summary = project
        .probe_json(&["verify", "--all", "--expect", "Db::{get,set}"])
        .success()
        .summary();
    assert_eq!(
        summary["fired"],
        json!(["choices::Db::get", "choices::Db::set", "choices::main"])
    );
    project
        .probe(&["verify", "--never", "{get,set}"])
        .code(1)
        .says("but fired: `choices::Db::get`, `choices::Db::set`");
    project
        .write("flow", "main\n{get,set} 3 times\n")
        .probe(&["verify", "--flow", "flow"])
        .success();

    let matched = |flag: &str, glob: &str| {
        let shown = project.probe_json(&["show", flag, glob]).success();
        shown.summary()["matched"].clone()
    };
    assert_eq!(matched("--event", "Db::{get,set}"), 3);
    assert_eq!(matched("--skip", "{get,set}"), 1);
    assert_eq!(matched("--process", "{choices,other}"), 4);
}

#[test]
fn a_run_that_could_not_have_fired_the_probes_is_not_evidence() {
    let project = shop("no_evidence");
    project.cargo(&["build"]).success();
    project
        .probe(&["add", "src/main.rs", "--no-check"])
        .success();
    project
        .probe(&[
            "run",
            "--",
            &format!("target/debug/no_evidence{}", std::env::consts::EXE_SUFFIX),
        ])
        .success();
    project.probe(&["verify"]).code(3).says("no probes in it");

    project.probe(&["run", "--", "cargo", "-V"]).success();
    project.probe(&["verify"]).code(1).says("no probe fired");

    project.probe(&["run", "--", "cargo", "run"]).success();
    project.probe(&["verify"]).success();
    project
        .probe(&["add", "src/lib.rs", "--no-check"])
        .success();
    project
        .probe(&["verify"])
        .code(3)
        .says("older than the probes");

    project.edit("src/main.rs", "db.set(1)", "db.set(\"one\")");
    project.probe(&["run", "--", "cargo", "run"]).code(101);
    project.probe(&["verify"]).code(3).says("the build failed");
}

#[test]
fn a_log_written_without_run_is_found_and_judged_one_run_at_a_time() {
    let project = shop("without_run");
    project
        .probe(&["add", "src/main.rs", "Db::set", "--no-check"])
        .success();
    project.cargo(&["build"]).success();
    for _ in 0..2 {
        let mut program = project.command(project.path("target/debug/without_run"));
        assert!(
            program
                .current_dir(project.path("src"))
                .status()
                .unwrap()
                .success()
        );
    }
    let verified = project
        .probe_json(&["verify", "--all"])
        .success()
        .says("src/debug-difficult-bug.jsonl");
    assert_eq!(verified.summary()["probes"][0]["count"], 2);

    project.probe(&["add", "legacy", "--no-check"]).success();
    project
        .probe(&["verify"])
        .code(3)
        .says("older than the probes");
}

#[test]
fn silence_in_a_truncated_log_proves_nothing() {
    let project = bare("cut_short");
    let line = |event: &str| {
        format!("{{\"ts\":\"2026-01-01T00:00:00Z\",\"event\":\"{event}\",\"data\":{{}}}}\n")
    };
    project.write("cut.jsonl", line("opened") + &line("closed")[..30]);
    project
        .probe(&["verify", "cut.jsonl", "--expect", "opened"])
        .success();
    project
        .probe(&["verify", "cut.jsonl", "--expect", "closed"])
        .code(3);
    project
        .probe(&["verify", "cut.jsonl", "--never", "closed"])
        .code(3);
    project
        .probe(&["verify", "cut.jsonl", "--never", "opened"])
        .code(1);
}
