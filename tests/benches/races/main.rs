//! How often a race still shows under each way of logging. Takes the number of trials, 2,000 unless
//! given.

use std::path::PathBuf;

use debug_probe_tests::{Outcome, Project};

const RACES: [&str; 4] = [
    "lost-update",
    "check-then-act",
    "early-publish",
    "lock-order",
];
/// The ways of logging take turns in batches, so that a change in load affects them all alike.
const BATCH: u32 = 100;

fn main() {
    let trials = std::env::args()
        .find_map(|arg| arg.parse().ok())
        .unwrap_or(2_000_u32)
        .next_multiple_of(BATCH);
    let project = Project::copy_of("tests/fixtures/races");
    let plain = build(&project, "plain", &[]);
    let traced = build(&project, "traced", &["--features", "trace"]);
    project
        .probe(&["add", "src/racy.rs", "--no-check"])
        .success();
    let probed = build(&project, "probed", &[]);

    println!(
        "| race | unprobed | `run` | kept | append | `tracing` |\n\
         | --- | --- | --- | --- | --- | --- |"
    );
    for race in RACES {
        let args = [race, &BATCH.to_string()];
        let mut failures = [0; 4];
        for _ in 0..trials / BATCH {
            let alone = |program| Outcome::of(project.command(program).args(args));
            let run = ["run", "--name", "race", "--", probed.to_str().unwrap()];
            let under_run = project.probe(&[&run[..], &args].concat());
            let outcomes = [alone(&plain), under_run, alone(&probed), alone(&traced)];
            for (total, outcome) in failures.iter_mut().zip(outcomes) {
                *total += outcome.success().stdout.trim().parse::<u32>().unwrap();
            }
        }
        let [plain, run, append, tracing] =
            failures.map(|count| 100.0 * f64::from(count) / f64::from(trials));
        println!(
            "| {race} | {plain:.1}% | {run:.1}% | {:.2}× | {append:.1}% | {tracing:.1}% |",
            run / plain
        );
    }
    println!("\n{trials} fresh processes in each cell, dev profile.");
}

fn build(project: &Project, name: &str, flags: &[&str]) -> PathBuf {
    project.cargo(&[&["build"], flags].concat()).success();
    let copy = project.path("target").join(name);
    std::fs::copy(project.path("target/debug/races"), &copy).unwrap();
    copy
}
