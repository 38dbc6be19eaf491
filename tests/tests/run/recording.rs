//! What `run` keeps, and what it leaves alone.

use debug_probe_tests::{Outcome, binary, records, repository};

use crate::{bare, shop};

#[test]
fn a_run_records_how_it_was_made_and_no_credential() {
    let project = bare("recorded");
    project.commit_all().write("src/lib.rs", "// edited\n");
    let mut command = project.command(binary());
    command
        .env("RUST_LOG", "debug")
        .env("CARGO_REGISTRY_TOKEN", "cio-hunter2");
    command.env("CARGO_HTTP_PROXY", "http://me:hunter2@localhost:1");
    let script = "seq 1000; echo \"password=$1\"; exit 3";
    command.args([
        "--message-format",
        "json",
        "run",
        "--",
        "sh",
        "-c",
        script,
        "--password",
        "hunter2",
    ]);

    let run = &Outcome::of(&mut command).code(3).summary()["run"];
    assert_eq!(
        run["commit"],
        project.git(&["rev-parse", "HEAD"]).stdout.trim()
    );
    assert_eq!(run["dirty"], true);
    assert_eq!(run["command"][0], "sh");
    assert_eq!(run["env"]["RUST_LOG"], "debug");
    assert!(run["toolchain"].as_str().unwrap().starts_with("rustc 1."));
    assert_eq!(run["end"]["status"]["exited"], 3);
    let output = run["end"]["output"].as_str().unwrap();
    assert!(
        output.contains("\n1000\n") && !output.contains("\n500\n"),
        "{output}"
    );
    let stored = project.read(".debug-probe/runs/run-1/run.json");
    assert!(!stored.contains("hunter2"), "{stored}");
}

#[test]
fn probes_stay_out_of_the_usual_binaries_unless_asked_for() {
    let project = shop("own_target");
    project.probe(&["add", "src", "--no-check"]).success();
    let usual = project.path(format!(
        "target/debug/own_target{}",
        std::env::consts::EXE_SUFFIX
    ));
    project.probe(&["run", "--", "cargo", "run"]).success();
    assert!(!usual.exists());
    project
        .probe(&["run", "--shared-target", "--", "cargo", "run"])
        .success();
    assert!(usual.exists());
}

#[test]
fn each_run_keeps_its_own_log_though_both_were_sent_to_one_file() {
    let project = shop("one_file");
    project.probe(&["add", "src", "--no-check"]).success();
    project
        .probe(&[
            "run",
            "--name",
            "real",
            "--log",
            "out.jsonl",
            "--",
            "cargo",
            "run",
        ])
        .success();
    project
        .probe(&[
            "run",
            "--name",
            "tests",
            "--log",
            "out.jsonl",
            "--",
            "cargo",
            "test",
            "--lib",
        ])
        .success();

    assert!(
        records(&project.read("out.jsonl"))
            .iter()
            .all(|record| record["event"] != "one_file::main")
    );
    project
        .probe(&["verify", "real", "--expect", "main", "--never", "legacy"])
        .success();
    project
        .probe(&["verify", "tests", "--expect", "legacy", "--never", "main"])
        .success();
}

#[test]
fn a_file_that_is_not_our_log_is_never_overwritten() {
    let project = bare("not_ours");
    let data = "{\"ts\":\"2026-01-01T00:00:00Z\",\"event\":\"sale\",\"data\":{}}\n";
    project.write("sales.jsonl", data);
    for path in ["sales.jsonl", "src/lib.rs/x", "src"] {
        project
            .probe(&["run", "--log", path, "--", "cargo", "-V"])
            .code(2)
            .says(path);
    }
    assert_eq!(project.read("sales.jsonl"), data);
}

#[test]
fn a_command_that_cannot_start_costs_no_run() {
    let project = bare("mistyped");
    project
        .probe(&["run", "--name", "good", "--", "cargo", "-V"])
        .success();
    let before = project.snapshot();
    project
        .probe(&["run", "--name", "good", "--", "cargo -V"])
        .code(2)
        .says("cannot start `cargo -V`");
    project
        .probe(&["run", "--name", "../good", "--", "cargo", "-V"])
        .code(2)
        .says("cannot name a run");
    project
        .probe(&["run", "--dry-run", "--name", "good", "--", "cargo", "-V"])
        .success()
        .says("would record");
    assert_eq!(
        project.changed_since(&before),
        Vec::<std::path::PathBuf>::new()
    );
}

#[test]
fn only_runs_without_a_name_are_forgotten() {
    let project = bare("forgetful");
    project
        .probe(&["run", "--name", "run-1", "--", "git", "--version"])
        .success();
    for _ in 0..21 {
        project.probe(&["run", "--", "git", "--version"]).success();
    }
    let kept = |name: &str| project.path(".debug-probe/runs").join(name).exists();
    assert_eq!(
        ["run-1", "run-2", "run-3", "run-22"].map(kept),
        [true, false, true, true]
    );
}

#[test]
fn a_run_stored_in_format_1_still_opens() {
    let project = bare("stored");
    for file in ["run.json", "log.jsonl"] {
        let sample = std::fs::read(repository().join("tests/samples/run-1").join(file)).unwrap();
        project.write(format!(".debug-probe/runs/bad/{file}"), sample);
    }
    project
        .probe(&["verify", "bad", "--expect", "money::parse"])
        .success();
    project.probe(&["status"]).success().says("cargo run -q");

    project.edit(
        ".debug-probe/runs/bad/run.json",
        "debug-probe-run/1",
        "debug-probe-run/99",
    );
    project
        .probe(&["verify", "bad"])
        .code(2)
        .says("install a newer");
}
