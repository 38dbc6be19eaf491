//! The spool's protocol under stress: writers at work while the collector leaves, dies or is
//! replaced.

use std::collections::HashSet;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};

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
    let numbers: HashSet<_> = log.iter().map(|record| record["seq"].as_u64()).collect();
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

/// The segments of the only process in the spool, in their order.
fn segments(stage: &Stage) -> Vec<PathBuf> {
    let files = stage.project.path(SPOOL).read_dir().unwrap();
    let first = files
        .map(|file| file.unwrap().file_name().into_string().unwrap())
        .find(|name| name.ends_with("-0"))
        .unwrap();
    let process = first.strip_suffix("-0").unwrap();
    (0..)
        .map(|index| stage.project.path(format!("{SPOOL}/{process}-{index}")))
        .take_while(|path| path.exists())
        .collect()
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
fn a_program_does_not_wait_for_a_collector_that_was_killed_while_closing() {
    // Where the first segment keeps the process's state, and that state's value.
    const STATE_OFFSET: u64 = 64;
    const CLOSING: u64 = 1;

    let stage = orphan();
    let first = std::fs::File::options()
        .write(true)
        .open(&segments(&stage)[0])
        .unwrap();
    first
        .write_all_at(&CLOSING.to_ne_bytes(), STATE_OFFSET)
        .unwrap();
    let began = Instant::now();
    // Each thread writes a few more records after it sees this.
    stage.project.write("stop", "");
    stage.wait_for("done");
    assert!(began.elapsed() < Duration::from_secs(15));
    stop_and_count(&stage);
}

/// The spool of one thread's ticks, none of which a collector has read.
struct Unread {
    stage: Stage,
    paths: Vec<PathBuf>,
    segments: Vec<Vec<u8>>,
}

impl Unread {
    fn new(ticks: u64) -> Self {
        let stage = Stage::new(Sink::Spool);
        // The program starts only once `run` is dead.
        let setup = "exec >output 2>&1; \
                     for _ in $(seq 6000); do [ -e go ] && break; sleep 0.01; done";
        let mut run = stage
            .command_after(setup, &["count", "1", &ticks.to_string()])
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        stage.wait_for("output");
        run.kill().unwrap();
        run.wait().unwrap();
        stage.project.write("go", "");
        wait_until("the count", || {
            stage.project.read("output").contains("counted")
        });
        let paths = segments(&stage);
        let segments = paths
            .iter()
            .map(|path| std::fs::read(path).unwrap())
            .collect();
        Self {
            stage,
            paths,
            segments,
        }
    }

    /// Recovers a damaged copy of the spool, and gives the number of each tick that is intact.
    #[track_caller]
    fn recover(&self, damage: impl FnOnce(&mut [Vec<u8>])) -> Vec<u64> {
        let project = &self.stage.project;
        let mut segments = self.segments.clone();
        damage(&mut segments);
        project.write(LOG, "").write(format!("{SPOOL}/lock"), "");
        for (path, bytes) in self.paths.iter().zip(segments) {
            project.write(path, bytes);
        }
        project.probe(&["stats", "case"]).never_says("panicked");
        assert!(!project.path(SPOOL).exists());

        let intact = |line: &[u8]| {
            let record: serde_json::Value = serde_json::from_slice(line).ok()?;
            let number = record["data"]["n"].as_u64()?;
            (record["data"]["text"] == "x".repeat(number as usize % 50)).then_some(number)
        };
        let log = std::fs::read(project.path(LOG)).unwrap();
        log.split(|&byte| byte == b'\n')
            .filter_map(intact)
            .collect()
    }
}

#[test]
fn a_damaged_spool_is_recovered_as_far_as_it_goes() {
    const TICKS: u64 = 8_000;
    let spool = Unread::new(TICKS);
    assert_eq!(spool.segments.len(), 3);
    assert_eq!(spool.recover(|_| {}), Vec::from_iter(0..TICKS));

    // A damaged value costs its own record. The text of tick 49 follows its tag and its length.
    let recovered = spool.recover(|segments| {
        let text = segments[0]
            .windows(49)
            .position(|bytes| bytes == [b'x'; 49]);
        segments[0][text.unwrap() - 2] = 0xff;
    });
    assert_eq!(recovered, Vec::from_iter((0..49).chain(50..TICKS)));

    // A segment that is cut short costs the records in it.
    let before_second = spool.recover(|segments| segments[1..].fill(Vec::new()));
    let before_third = spool.recover(|segments| segments[2].clear());
    let second = before_second.len() as u64..before_third.len() as u64;
    assert!(
        500 < second.start && second.start < second.end && second.end < TICKS,
        "{second:?}"
    );
    let recovered = spool.recover(|segments| segments[1].truncate(4096));
    assert_eq!(
        recovered,
        Vec::from_iter((0..second.start).chain(second.end..TICKS))
    );

    let mut random = fastrand::Rng::with_seed(4);
    let mut scramble = |bytes: &mut Vec<u8>| {
        for _ in 0..bytes.len() / 1000 {
            let at = random.usize(8..bytes.len());
            bytes[at] = random.u8(..);
        }
    };
    for _ in 0..5 {
        // Random damage spares the other segments, and the start of its own.
        let recovered: HashSet<u64> =
            HashSet::from_iter(spool.recover(|segments| scramble(&mut segments[1])));
        assert!(
            (0..second.start)
                .chain(second.end..TICKS)
                .all(|tick| recovered.contains(&tick))
        );
        assert!(second.clone().any(|tick| recovered.contains(&tick)));
        // Damage to the first segment can hit the shape that every record needs.
        spool.recover(|segments| segments.iter_mut().for_each(&mut scramble));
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
    let first = segments(&stage).remove(0);
    let process = first.to_str().unwrap().strip_suffix("-0").unwrap();
    // Folders take the names of its next segments.
    for index in 1..20 {
        let _ = std::fs::create_dir(format!("{process}-{index}"));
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
