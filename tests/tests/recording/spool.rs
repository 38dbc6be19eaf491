//! The spool's protocol under stress: writers at work while the collector leaves, dies or is
//! replaced.

use std::process::Stdio;

use debug_probe_tests::{Outcome, records};

use crate::program::{LOG, Sink, Stage, ticks, wait_until};

const SPOOL: &str = ".debug-probe/runs/case/spool";

/// Stops the lingering program, and checks that each record it counted is in the log once, in its
/// thread's order.
#[track_caller]
fn stop_and_count(stage: &Stage) {
    stage.project.write("stop", "");
    stage.wait_for("done");
    if stage.project.path(SPOOL).exists() {
        stage.project.probe(&["stats", "case"]).success();
    }
    let log = records(&stage.project.read(LOG));
    assert_eq!(
        ticks(&log).iter().sum::<u64>().to_string(),
        stage.project.read("done")
    );
    assert_eq!(
        log.iter()
            .filter(|record| record["kind"] == "process")
            .count(),
        1
    );
    let numbers: std::collections::HashSet<_> =
        log.iter().map(|record| record["seq"].as_u64()).collect();
    assert_eq!(numbers.len(), log.len());
    assert!(!stage.project.path(SPOOL).exists());
}

/// Kills `run` while its program is writing.
fn orphan() -> Stage {
    let stage = Stage::new(Sink::Spool);
    let mut run = stage
        .command_after("exec >/dev/null 2>&1", &["linger"])
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    stage.wait_for("busy");
    run.kill().unwrap();
    run.wait().unwrap();
    assert!(stage.project.path(SPOOL).exists());
    stage
}

#[test]
fn a_child_that_outlives_the_command_goes_on_in_the_same_log() {
    for _ in 0..5 {
        let stage = Stage::new(Sink::Spool);
        stage.run(&["leave-child"]).success();
        stop_and_count(&stage);
    }
}

#[test]
fn the_next_command_recovers_the_spool_of_a_killed_run() {
    for _ in 0..2 {
        stop_and_count(&orphan());
    }
}

#[test]
fn recovery_takes_over_from_a_program_that_is_still_writing() {
    for _ in 0..2 {
        let stage = orphan();
        stage.project.probe(&["stats", "case"]);
        assert!(!stage.project.path(SPOOL).exists());
        stop_and_count(&stage);
    }
}

#[test]
fn recovery_repeats_nothing_when_the_kill_fell_inside_a_write() {
    let stage = orphan();
    stage.project.write("stop", "");
    stage.wait_for("done");
    let spool = stage
        .project
        .snapshot()
        .into_iter()
        .filter(|(path, _)| path.starts_with(SPOOL));
    let spool: Vec<_> = spool.collect();
    let before = stage.project.read(LOG).len();
    stage.project.probe(&["stats", "case"]).success();
    let whole = stage.project.read(LOG);

    // As if half of the rest had reached the log, and the spool had not heard of it.
    stage
        .project
        .write(LOG, &whole[..(before + whole.len()) / 2]);
    for (path, (bytes, _)) in spool {
        stage.project.write(path, bytes);
    }
    stop_and_count(&stage);
    assert_eq!(stage.project.read(LOG), whole);
}

#[test]
fn a_damaged_spool_is_recovered_as_far_as_it_goes() {
    let stage = orphan();
    stage.project.write("stop", "");
    stage.wait_for("done");
    let spool: Vec<_> = stage
        .project
        .snapshot()
        .into_iter()
        .filter(|(path, _)| path.starts_with(SPOOL))
        .collect();
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..5 {
        stage.project.write(LOG, "");
        for (path, (bytes, _)) in &spool {
            let mut bytes = bytes.clone();
            for _ in 0..bytes.len() / 1000 {
                let at = random.usize(8..bytes.len());
                bytes[at] = random.u8(..);
            }
            stage.project.write(path, bytes);
        }
        stage
            .project
            .probe(&["stats", "case"])
            .never_says("panicked");
        assert!(!stage.project.path(SPOOL).exists());
    }
}

#[test]
fn the_log_grows_while_the_program_runs_and_reading_it_leaves_the_run_alone() {
    let stage = Stage::new(Sink::Spool);
    let mut run = stage
        .command(&["linger"])
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    stage.wait_for("busy");
    wait_until("records", || stage.project.read(LOG).contains("tick"));
    stage.project.probe(&["stats", "case"]);
    assert!(stage.project.path(SPOOL).exists());
    stage.project.write("stop", "");
    assert!(run.wait().unwrap().success());
    stop_and_count(&stage);
}

#[test]
fn a_process_that_cannot_map_the_spool_appends() {
    let stage = Stage::new(Sink::Spool);
    // The first segment is larger than this.
    Outcome::of(&mut stage.command_after("ulimit -f 32", &["count", "2", "20"])).success();
    assert_eq!(ticks(&stage.log()), [20, 20]);
}

#[test]
fn a_process_whose_spool_cannot_grow_goes_on_by_appending() {
    let stage = Stage::new(Sink::Spool);
    let mut run = stage
        .command(&["linger"])
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    stage.wait_for("busy");
    let names = stage
        .project
        .path(SPOOL)
        .read_dir()
        .unwrap()
        .map(|file| file.unwrap().file_name().into_string().unwrap());
    let process = names
        .into_iter()
        .find_map(|name| name.strip_suffix("-0").map(String::from))
        .unwrap();
    // Folders take the names of its next segments.
    for index in 1..20 {
        let _ = std::fs::create_dir(stage.project.path(format!("{SPOOL}/{process}-{index}")));
    }
    let has_jumped = |text: String| {
        text.lines()
            .rev()
            .nth(1)
            .is_some_and(|line| records(line)[0]["seq"].as_u64() > Some(300_000))
    };
    wait_until("appended records", || has_jumped(stage.project.read(LOG)));
    stage.project.write("stop", "");
    assert!(run.wait().unwrap().success());
    stop_and_count(&stage);
}

#[test]
fn run_names_the_probe_that_a_hang_is_in() {
    let stage = Stage::new(Sink::Spool);
    let stderr = std::fs::File::create(stage.project.path("stderr")).unwrap();
    let mut run = stage.command(&["deadlock"]).stderr(stderr).spawn().unwrap();
    wait_until("a warning", || {
        stage.project.read("stderr").contains("skip(guarded)")
    });
    stage.project.write("stop", "");
    assert!(run.wait().unwrap().success());
    assert!(
        stage
            .project
            .read("stderr")
            .contains("`recording::values::blocked` at src/values.rs:")
    );
}
