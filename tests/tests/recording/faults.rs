//! A log that is deleted, full or out of reach never disturbs the program.

use debug_probe_tests::{Outcome, records};

use crate::program::{LOG, SINKS, Sink, Stage, data, ticks};

/// The variable that names the temporary folder.
const TEMPORARY: &str = if cfg!(windows) { "TMP" } else { "TMPDIR" };

#[track_caller]
fn one_warning(outcome: &Outcome) -> &str {
    let warnings: Vec<_> = outcome
        .stderr
        .lines()
        .filter(|line| line.starts_with("debug-probe: warning"))
        .collect();
    assert_eq!(warnings.len(), 1, "{outcome}");
    warnings[0]
}

/// The log that a warning says the records went to.
fn refuge(warning: &str) -> Vec<serde_json::Value> {
    records(&std::fs::read_to_string(warning.rsplit('`').nth(1).unwrap()).unwrap())
}

#[test]
fn a_log_that_is_deleted_or_emptied_is_started_again() {
    for how in ["delete", "empty"] {
        for stage in SINKS.map(Stage::new) {
            Outcome::of(
                stage
                    .command(&["lose-log", how])
                    .env("DEBUG_PROBE_LOG", LOG),
            )
            .success();
            assert_eq!(
                stage
                    .log()
                    .iter()
                    .map(|record| &record["event"])
                    .collect::<Vec<_>>(),
                ["process", "after"]
            );
        }
    }
}

#[test]
fn half_a_line_from_a_killed_writer_does_not_spoil_the_next_record() {
    let stage = Stage::new(Sink::Append);
    stage.project.write(LOG, r#"{"ts":"20"#);
    stage.run(&["count", "1", "3"]).success();
    assert_eq!(
        ticks(&records(
            stage.project.read(LOG).split_once('\n').unwrap().1
        )),
        [3]
    );
}

#[test]
fn records_go_to_the_temporary_folder_when_the_log_cannot_be_written() {
    // A path through a file is unwritable even for root, and `/dev/full` is a disk with no room.
    for log in ["Cargo.toml/log.jsonl", "/dev/full"]
        .into_iter()
        .take(if cfg!(target_os = "linux") { 2 } else { 1 })
    {
        let stage = Stage::new(Sink::Append);
        let mut command = stage.command(&["count", "2", "50"]);
        let outcome = Outcome::of(
            command
                .env("DEBUG_PROBE_LOG", log)
                .env(TEMPORARY, stage.project.root()),
        )
        .success();
        let refuge = refuge(one_warning(&outcome));
        assert_eq!(
            (data(&refuge, "process").len(), ticks(&refuge)),
            (1, vec![50, 50])
        );
    }
}

#[test]
fn with_nowhere_to_write_one_warning_says_that_records_are_lost() {
    let stage = Stage::new(Sink::Append);
    let mut command = stage.command(&["count", "2", "50"]);
    command
        .env("DEBUG_PROBE_LOG", "Cargo.toml/log.jsonl")
        .env(TEMPORARY, "Cargo.toml");
    let outcome = Outcome::of(&mut command).success().says("counted");
    assert!(one_warning(&outcome).contains("records are lost"));
}

#[test]
#[cfg(unix)]
fn a_limit_on_file_size_neither_kills_the_program_nor_tears_a_line() {
    let stage = Stage::new(Sink::Append);
    let mut command = stage.command_after("ulimit -f 64", &["count", "1", "250"]);
    let outcome = Outcome::of(command.env(TEMPORARY, stage.project.root())).success();
    let rest = refuge(one_warning(&outcome));
    assert_eq!(rest[0]["kind"], "process");
    assert_eq!(ticks(&[stage.log(), rest].concat()), [250]);
}

#[test]
fn a_log_ends_with_one_truncated_record_at_its_limit() {
    for stage in SINKS.map(Stage::new) {
        let mut command = stage.command(&["count", "2", "5000"]);
        let outcome = Outcome::of(command.env("DEBUG_PROBE_LOG_LIMIT", "100K"))
            .success()
            .says("counted");
        assert!(one_warning(&outcome).contains("DEBUG_PROBE_LOG_LIMIT"));
        let log = stage.log();
        assert_eq!(
            data(&log, "truncated"),
            [&serde_json::json!({ "limit": 102_400 })]
        );
        assert_eq!(log.last().unwrap()["kind"], "truncated");
        assert!(stage.project.read(LOG).len().abs_diff(102_400) < 500);
    }
}

#[test]
fn a_later_process_leaves_a_full_log_as_it_is() {
    let stage = Stage::new(Sink::Append);
    let run = || {
        Outcome::of(
            stage
                .command(&["count", "1", "500"])
                .env("DEBUG_PROBE_LOG_LIMIT", "10K"),
        )
        .success()
    };
    run();
    let full = stage.project.read(LOG);
    one_warning(&run());
    assert_eq!(stage.project.read(LOG), full);
}

#[test]
fn a_limit_that_is_no_size_is_named_and_the_default_is_used() {
    let stage = Stage::new(Sink::Append);
    let outcome = Outcome::of(
        stage
            .command(&["count", "1", "5"])
            .env("DEBUG_PROBE_VALUE_LIMIT", "lots"),
    )
    .success();
    assert!(one_warning(&outcome).contains("DEBUG_PROBE_VALUE_LIMIT=lots"));
    assert_eq!(ticks(&stage.log()), [5]);
}

#[test]
#[cfg(unix)]
fn a_program_that_closes_every_descriptor_keeps_its_own_files_and_its_errno() {
    let stage = Stage::new(Sink::Append);
    stage
        .run(&["close-descriptors"])
        .success()
        .says("AlreadyExists")
        .never_says("warning");
    assert_eq!(stage.project.read("mine.txt"), "");
    assert_eq!(
        data(&records(&stage.project.read("first.jsonl")), "tick").len(),
        2
    );
    assert_eq!(data(&stage.log(), "tick").len(), 1);
}
