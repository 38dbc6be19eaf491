//! `trials --shake`, and the schedule that it finds.

use debug_probe_tests::{Outcome, Project, repository};

/// The worker hears of a job before the job is there.
const EARLY_SIGNAL: &str = r#"
use std::sync::{mpsc, Mutex};

pub fn submit(slot: &Mutex<Option<u32>>, bell: &mpsc::Sender<()>) {
    bell.send(()).unwrap();
    *slot.lock().unwrap() = Some(7);
}

pub fn work(slot: &Mutex<Option<u32>>, bell: mpsc::Receiver<()>) -> Option<u32> {
    bell.recv().unwrap();
    std::thread::sleep(std::time::Duration::from_millis(3));
    slot.lock().unwrap().take()
}
"#;

const ITS_TEST: &str = r#"
#[test]
fn the_job_arrives() {
    let slot = std::sync::Mutex::new(None);
    let (ring, bell) = std::sync::mpsc::channel();
    std::thread::scope(|scope| {
        let worker = scope.spawn(|| app::work(&slot, bell));
        app::submit(&slot, &ring);
        assert_eq!(worker.join().unwrap(), Some(7));
    });
}
"#;

const IMPATIENT: &str = r#"
use std::time::Duration;

fn answer() -> u32 {
    std::thread::sleep(Duration::from_millis(10));
    7
}

fn main() {
    let (send, receive) = std::sync::mpsc::channel();
    std::thread::spawn(move || send.send(answer()));
    receive.recv_timeout(Duration::from_millis(15)).unwrap();
}
"#;

fn package(files: &[(&str, &str)]) -> Project {
    let project = Project::package("app").build_alone();
    for (path, text) in files {
        project.write(path, text);
    }
    project.cargo(&["generate-lockfile"]).success();
    project.commit_all();
    project
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

#[test]
#[ignore = "slow"]
fn a_rare_race_is_forced_prevented_and_proven_fixed() {
    let project = package(&[("src/lib.rs", EARLY_SIGNAL), ("tests/job.rs", ITS_TEST)]);
    let shake = words("trials --shake --seed 1 -n 25 -- cargo test --test job");
    let summary = project.probe_json(&shake).code(1).summary();
    assert_eq!(summary["arms"][0]["trials"], 25);
    assert_eq!(
        summary["suspects"][0]["function"], "app::submit",
        "{summary:#}"
    );
    assert_eq!(summary["suspects"][1]["function"], "app::work");
    let order = &summary["shake"]["order"];
    let [forced, prevented] = ["forced", "prevented"].map(|which| {
        let number = |key| order[which][key].as_f64().unwrap();
        number("failures") / number("trials")
    });
    assert!(forced > 0.5 && prevented < 0.25, "{order:#}");
    project
        .probe(&["trials", "--show"])
        .code(1)
        .says("This order causes the failure");

    // No variable delays a plain run.
    let schedule = order["schedule"].as_str().unwrap();
    let mut plain = project.command("cargo-debug-probe");
    plain.args(words(
        "run --name plain --waits --branches -- cargo test --test job",
    ));
    Outcome::of(plain.env("DEBUG_PROBE_SCHEDULE", schedule));
    let log = project.read(".debug-probe/runs/plain/log.jsonl");
    assert!(log.contains("app::submit") && !log.contains(r#""on":"delay""#));

    let ring = "    bell.send(()).unwrap();\n";
    project.edit("src/lib.rs", ring, "");
    project.edit("src/lib.rs", "Some(7);\n", &format!("Some(7);\n{ring}"));
    let prove = format!("prove -n 3 -- {}", order["repeat"].as_str().unwrap());
    project
        .probe(&words(&prove))
        .success()
        .never_says("never came");

    project.edit(
        "src/lib.rs",
        "*slot.lock().unwrap() = Some(7);",
        "Mutex::lock(slot).unwrap().replace(7);",
    );
    project.edit(
        "src/lib.rs",
        ring,
        "    mpsc::Sender::send(bell, ()).unwrap();\n",
    );
    let once = prove.replace("-n 3 ", "");
    project
        .probe(&words(&once))
        .says("never came to a delay of its schedule");
}

#[test]
fn stored_trials_that_were_shaken_still_read() {
    let project = Project::package("app");
    let sample = std::fs::read(repository().join("tests/samples/trials-1/shaken.json"));
    project.write(".debug-probe/trials/trials-1/trials.json", sample.unwrap());
    project
        .probe(&["trials", "--show"])
        .code(1)
        .says("forced:    10 of 10 runs failed")
        .says("run --schedule=c2a93076@1:30000 -- cargo test")
        .says("1. app::submit");
}

#[test]
fn a_delay_that_only_outlasts_a_time_limit_is_no_race() {
    let project = package(&[("src/main.rs", IMPATIENT)]);
    let shake = words("trials --shake --seed 1 -n 8 -- cargo run");
    let summary = project.probe_json(&shake).summary();
    assert_ne!(summary["outlasted"], 0, "{summary:#}");
    project
        .probe(&["trials", "--show"])
        .says("failed merely by a timeout");

    project
        .probe(&words("run --schedule 00000001:5 -- cargo run"))
        .says("never came to the delay `00000001:5`");
    project
        .probe(&words("run --schedule fast -- cargo run"))
        .code(2)
        .says("`fast` is not a delay");
}
