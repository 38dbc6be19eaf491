//! What each thread was doing, with the locks and channels of `std`.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Stdio;
use std::time::Duration;

use debug_probe_tests::{Project, listed, repository};
use serde_json::Value;

use crate::{lane, log, log_path, package, place, probe, probe_json};

const MAIN: &str = "src/main.rs";

/// Each thread hangs in a way of its own.
const STUCK: &str = r#"
use std::sync::{mpsc, Barrier, Condvar, Mutex, RwLock};
use std::thread;

static TABLE: RwLock<u32> = RwLock::new(0);
static QUEUE: Mutex<u32> = Mutex::new(0);
static SECRETLY_HELD: Mutex<u32> = Mutex::new(0);
static FILLED: Condvar = Condvar::new();
static BOTH: Barrier = Barrier::new(2);

fn main() {
    let (_sender, receiver) = mpsc::channel();
    had_it_once();
    unprobed::take();
    thread::spawn(reads_twice);
    thread::spawn(writes);
    thread::spawn(consumes);
    thread::spawn(behind_unprobed_code);
    thread::spawn(spins);
    thread::spawn(|| formats(Loud));
    thread::spawn(move || receives(receiver)).join().unwrap(); // joins
}

fn reads_twice() -> u32 {
    let first = TABLE.read().unwrap(); // first read
    BOTH.wait();
    while TABLE.try_read().is_ok() {
        thread::yield_now();
    }
    *first + *TABLE.read().unwrap()
}

fn writes() {
    BOTH.wait();
    *TABLE.write().unwrap() += 1;
}

fn consumes() {
    let mut items = QUEUE.lock().unwrap();
    while *items == 0 {
        items = FILLED.wait(items).unwrap(); // is never filled
    }
}

fn had_it_once() {
    *SECRETLY_HELD.lock().unwrap() += 1;
}

fn behind_unprobed_code() {
    drop(SECRETLY_HELD.lock());
}

mod unprobed {
    pub fn take() {
        std::mem::forget(super::SECRETLY_HELD.lock());
    }
}

fn spins() {
    while level() < 5 {
        thread::sleep(std::time::Duration::from_micros(50)); // turns
    }
}

fn level() -> u32 {
    3
}

fn receives(receiver: mpsc::Receiver<u32>) -> u32 {
    receiver.recv().unwrap() // receives
}

struct Loud;

impl std::fmt::Debug for Loud {
    fn fmt(&self, _: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        loop {
            thread::park();
        }
    }
}

fn formats(_value: Loud) {}
"#;

#[test]
fn a_time_limit_and_ctrl_c_say_what_each_thread_was_doing() {
    let project = package(MAIN, STUCK);
    let flags = "--probe src --skip unprobed --waits --keep-tail";
    let line = format!("run --name stuck {flags} --timeout 2s -- cargo run");
    let summary = probe_json(&project, &line).code(124).summary();
    let at = |comment| place(&project, MAIN, comment);

    assert_eq!(summary["standstill"]["deadlocked"], 2, "{summary:#}");
    assert_eq!(
        lane(&summary, "writes")["holders"][0]["at"],
        at("first read")
    );
    assert_eq!(
        lane(&summary, "reads_twice")["holders"][0]["claim"],
        "waits_to_write"
    );
    assert_eq!(lane(&summary, "consumes")["at"], at("is never filled"));
    assert_eq!(lane(&summary, "receives")["at"], at("receives"));
    assert_eq!(lane(&summary, "app::main#1")["at"], at("joins"));
    // The last probed code to take that lock has let go of it.
    assert_eq!(
        lane(&summary, "behind")["holders"],
        Value::Array(Vec::new())
    );
    let spin = lane(&summary, "spins");
    assert_eq!(
        (&spin["doing"], &spin["at"]),
        (&"spinning".into(), &at("turns").into())
    );
    assert_eq!(spin["unchanged"][0], "level() = 3");
    let stuck = summary["standstill"]["stuck_probes"][0].as_str().unwrap();
    assert!(
        stuck.contains("`app::formats`") && stuck.contains("`_value`"),
        "{stuck}"
    );

    let mut run = project.command("cargo-debug-probe");
    run.args(format!("run --name live {flags} -- cargo run").split(' '));
    let child = run.process_group(0).stderr(Stdio::piped()).spawn().unwrap();
    wait_for_a_deadlock(&project, "live");
    probe(&project, "show live --tail=3")
        .success()
        .says("what each other thread and task");
    probe(&project, "inspect receives --run live")
        .success()
        .says("waiting_in = receiver.recv()");
    let group = format!("-{}", child.id());
    assert!(
        project
            .command("kill")
            .args(["-INT", "--", &group])
            .status()
            .unwrap()
            .success()
    );
    let output = child.wait_with_output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(
        said.contains("deadlock: these 2 wait for each other's locks"),
        "{said}"
    );
    assert_eq!(output.status.signal(), Some(2));
}

/// It asks `why` about a run that is still going.
fn wait_for_a_deadlock(project: &Project, run: &str) {
    for _ in 0..1200 {
        std::thread::sleep(Duration::from_millis(100));
        if project.path(log_path(run)).exists()
            && probe_json(project, &format!("why {run}")).summary()["failure"]["kind"] == "deadlock"
        {
            return;
        }
    }
    panic!("`why` never saw the deadlock");
}

const WATCHDOG: &str = r#"
use std::sync::{Barrier, Mutex};

pub static LEFT: Mutex<u32> = Mutex::new(0);
pub static RIGHT: Mutex<u32> = Mutex::new(0);

pub fn sum(meeting: &Barrier) -> u32 {
    let left = LEFT.lock().unwrap();
    meeting.wait();
    *left + *RIGHT.lock().unwrap()
}

pub fn reset() {
    let mut left = LEFT.lock().unwrap();
    *RIGHT.lock().unwrap() = 0;
    *left = 0;
}

pub fn swap(meeting: &Barrier) {
    let mut right = RIGHT.lock().unwrap();
    meeting.wait();
    std::mem::swap(&mut *right, &mut LEFT.lock().unwrap());
}

#[test]
fn both_finish() {
    static MEETING: Barrier = Barrier::new(2);
    reset();
    let (done, finished) = std::sync::mpsc::channel();
    std::thread::spawn(|| swap(&MEETING));
    std::thread::spawn(move || done.send(sum(&MEETING)));
    finished.recv_timeout(std::time::Duration::from_millis(700)).unwrap();
}
"#;

#[test]
fn why_sees_the_deadlock_behind_a_watchdog_and_blames_the_unusual_order() {
    let project = package("src/lib.rs", WATCHDOG);
    let why = probe_json(&project, "why --name bad -- cargo test --lib")
        .code(1)
        .summary();
    assert_eq!(why["failure"]["kind"], "deadlock");
    assert_eq!(
        listed(&why, "suspects", "function"),
        ["app::swap", "app::sum"]
    );
    assert_eq!(why["is_guess"], false);
    let mut records = log(&project, "bad");
    records.retain(|record| record["kind"] != "process");
    assert!(records.iter().all(|record| record["test"] == "both_finish"));

    probe(
        &project,
        "run --name plain --probe src --include tests -- cargo test --lib",
    )
    .code(101);
    let plain = project.read(log_path("plain"));
    assert!(!plain.contains(r#""kind":"wait""#) && !plain.contains("spawned_by"));

    // `add` writes the same argument, for a runtime that does not specialise.
    probe(&project, "add --waits src --no-check").success();
    assert!(project.read("src/lib.rs").contains("probe(waits)"));
    probe(&project, "strip").success();
    assert_eq!(project.read("src/lib.rs"), WATCHDOG);
}

#[test]
fn a_stored_run_with_waits_a_gap_and_repeats_still_reads() {
    let project = Project::package("app");
    for file in ["log.jsonl", "probed.json", "run.json"] {
        let sample = std::fs::read(repository().join("tests/samples/waits-1").join(file));
        project.write(format!(".debug-probe/runs/old/{file}"), sample.unwrap());
    }
    probe(&project, "show old")
        .success()
        .says("deadlock: these 2 wait for each other's locks")
        .says("spawned app::writes")
        .says("has a gap of")
        .says("turns that repeated")
        .never_says("foreign");
}

/// Each of these waits for a lock that it took itself, and has since let go of in some way.
const LET_GO: &str = r#"
use std::sync::{Barrier, Mutex, MutexGuard};
use std::thread::{park, spawn};

static LOCKS: [Mutex<u32>; 6] = [const { Mutex::new(0) }; 6];
static LET_GO: [Barrier; 6] = [const { Barrier::new(2) }; 6];

macro_rules! select {
    ($head:literal => $body:expr $(,)?) => { $body };
}

macro_rules! consume {
    ($value:expr) => { drop($value) };
}

fn main() {
    for index in 0..6 {
        spawn(move || unprobed::take_for_good(index));
    }
    for case in [by_pattern, by_arm, by_capture, in_select, in_a_macro, by_assignment] {
        spawn(case);
    }
    loop {
        park();
    }
}

fn by_pattern() {
    if let Ok(guard) = LOCKS[0].lock() {
        drop(guard);
        again(0);
    }
}

fn by_arm() {
    match LOCKS[1].lock() {
        Ok(guard) => {
            drop(guard);
            again(1);
        }
        Err(_) => {}
    }
}

fn by_capture() {
    let mut guard = LOCKS[2].lock().unwrap();
    Some(1).map(move |more| *guard += more);
    again(2);
}

fn in_select() {
    let guard = LOCKS[3].lock().unwrap();
    select! { 1 => drop(guard) }
    again(3);
}

fn in_a_macro() {
    let guard = LOCKS[4].lock().unwrap();
    consume!(guard);
    again(4);
}

fn by_assignment() {
    let spare = Mutex::new(0);
    let mut guard: MutexGuard<'_, u32> = LOCKS[5].lock().unwrap();
    *guard += 1;
    guard = spare.lock().unwrap();
    again(5);
    *guard += 1;
}

fn again(index: usize) {
    LET_GO[index].wait();
    LET_GO[index].wait();
    drop(LOCKS[index].lock());
}

mod unprobed {
    pub fn take_for_good(index: usize) {
        super::LET_GO[index].wait();
        std::mem::forget(super::LOCKS[index].lock());
        super::LET_GO[index].wait();
    }
}
"#;

#[test]
fn a_guard_that_may_be_gone_is_never_said_to_be_held() {
    let project = package(MAIN, LET_GO);
    let line = "run --probe src --skip unprobed --waits --timeout 1s -- cargo run";
    probe(&project, line)
        .code(124)
        .says("possible deadlock: this waits for a lock of its own, unless a guard")
        .never_says("does not record");
    let summary = probe_json(&project, "show").summary();
    let lanes = summary["standstill"]["lanes"].as_array().unwrap();
    let claims = lanes.iter().filter_map(|lane| {
        let holders = lane["holders"].as_array()?;
        Some(holders.first().map(|it| it["claim"].as_str().unwrap()))
    });
    let mut claims = Vec::from_iter(claims);
    claims.sort();
    // Only the `drop` in an arm of `select!` is recorded.
    let took_last = Some("took_last");
    assert_eq!(
        claims,
        [None, took_last, took_last, took_last, took_last, took_last]
    );

    let why = probe_json(&project, "why").summary();
    assert_eq!(why["failure"]["kind"], "hang");
    assert_eq!(why["standstill"]["doubt"], "handed_on");
    assert_eq!(why["is_guess"], true);
}
