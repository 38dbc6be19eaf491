//! Whether `diff` is right about the recorded runs of the small programs in `tests/corpus/`.

#[path = "../../examples/corpus/cases.rs"]
mod cases;

use std::fs::{self, File};
use std::io;

use cases::{Fault, GOOD_RUNS, PROGRAMS, Program};
use debug_probe_tests::{Project, listed};
use flate2::read::GzDecoder;

/// This program logs random ids, which `diff` can tell from data only with a baseline.
const NEEDS_BASELINE: &str = "orders";

/// The rank of a function that is not among the suspects.
const UNNAMED: usize = 0;

/// The faults whose function `diff` does not always name first, each with the function's rank in
/// each of the [`comparisons`]. A change that improves a rank must update its row.
const KNOWN_MISSES: &[(&str, &[usize])] = &[
    // With threads, `diff` may blame `serve` for an argument that it passes.
    ("quota-off-by-one", &[2, 2, 2, 1, 1, 1]),
    ("uncounted-refusal", &[2, 2, 1, 2, 2, 1]),
    ("flipped-expiry", &[2, 2, 2, 1, 1, 1]),
    ("wrong-cost", &[2, 2, 1, 2, 2, 1]),
    // It may blame the function that is called twice, instead of its caller.
    ("charged-twice", &[1, 1, 3, 1, 1, 3]),
    // In a loop over a hash map, it may blame the loop, or take wrong state for hash order.
    ("wrong-price", &[3, 3, 1]),
    ("one-taken", &[UNNAMED, UNNAMED, UNNAMED]),
];

/// A project that holds a folder for each run of a program.
fn unpack(program: &Program) -> Project {
    let project = Project::empty();
    let bad_runs = program.faults.iter().map(|fault| fault.name);
    for run in bad_runs.chain(GOOD_RUNS) {
        let description = fs::read(program.runs().join(format!("{run}.json"))).unwrap();
        let packed = File::open(program.runs().join(format!("{run}.jsonl.gz"))).unwrap();
        let log = io::read_to_string(GzDecoder::new(packed)).unwrap();
        project
            .write(format!("{run}/run.json"), description)
            .write(format!("{run}/log.jsonl"), log);
    }
    project
}

/// The commands that compare a run with each other good run: first alone, if the program allows it,
/// and then with the remaining good runs as baselines.
fn comparisons(program: &Program, run: &'static str) -> Vec<Vec<&'static str>> {
    let good_runs = || GOOD_RUNS.into_iter().filter(|good| *good != run);
    let mut commands = Vec::new();
    if program.name != NEEDS_BASELINE {
        commands.extend(good_runs().map(|good| vec!["diff", good, run]));
    }
    for good in good_runs() {
        let mut command = vec!["diff", good, run];
        for baseline in good_runs().filter(|baseline| *baseline != good) {
            command.extend(["--baseline", baseline]);
        }
        commands.push(command);
    }
    commands
}

/// The functions that a command names, best first. It must exit 1 if there are any, and 0 if not.
fn suspects(project: &Project, command: &[&str]) -> Vec<String> {
    let outcome = project.probe_json(command);
    let named = listed(&outcome.summary(), "suspects", "function");
    outcome.code(i32::from(!named.is_empty()));
    named
}

fn expected_rank(fault: &Fault, comparison: usize) -> usize {
    let miss = KNOWN_MISSES.iter().find(|(name, _)| *name == fault.name);
    miss.map_or(1, |(_, ranks)| ranks[comparison])
}

#[test]
#[ignore = "slow"]
fn the_faulty_function_is_named_first_except_in_the_known_misses() {
    let mut surprises = Vec::new();
    for program in &PROGRAMS {
        let project = unpack(program);
        for fault in program.faults {
            let faulty = format!("{}::{}", program.name, fault.function);
            for (comparison, command) in comparisons(program, fault.name).iter().enumerate() {
                let named = suspects(&project, command);
                let index = named.iter().position(|name| *name == faulty);
                let rank = index.map_or(UNNAMED, |index| index + 1);
                let expected = expected_rank(fault, comparison);
                if rank != expected {
                    surprises.push(format!(
                        "`{}` names {named:?}: {faulty} has rank {rank}, not {expected}. \
                         Its fault is {:?} in place of {:?}.",
                        command.join(" "),
                        fault.after,
                        fault.before
                    ));
                }
            }
        }
    }
    assert!(surprises.is_empty(), "{}", surprises.join("\n"));
}

#[test]
fn good_runs_agree_and_nothing_is_named() {
    for program in &PROGRAMS {
        let project = unpack(program);
        for run in GOOD_RUNS {
            for command in comparisons(program, run) {
                let named = suspects(&project, &command);
                assert!(
                    named.is_empty(),
                    "{}: {command:?} names {named:?}",
                    program.name
                );
            }
        }
    }
}
