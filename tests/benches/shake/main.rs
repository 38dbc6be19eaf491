//! `trials --shake` on rare races:
//! `cargo bench -p debug-probe-tests --bench shake [-- --seed=N] [tuning | unseen | RACE…]`.
//!
//! It prints the table of `docs/figures/shake.md`.

use std::process::ExitCode;

use debug_probe_tests::bugs::HALVES;
use debug_probe_tests::races::{COMMAND, Race};
use debug_probe_tests::{Outcome, Project};
use serde_json::Value;

const UNPROBED_RUNS: usize = 300;
const MOST_RUNS_OF_SEARCH: u64 = 100;

struct Score {
    is_forced: bool,
    is_first: bool,
    fix_has_failed: bool,
}

fn main() -> ExitCode {
    let args: Vec<_> = std::env::args().skip(1).collect();
    let names: Vec<_> = args.iter().filter(|arg| !arg.starts_with("--")).collect();
    let seed = args.iter().find(|arg| arg.starts_with("--seed="));
    let seed = seed.map_or("--seed=1", String::as_str);
    let mut has_scored = false;
    for half in HALVES {
        let mut races = Race::all_in(half);
        races.retain(|race| {
            names.is_empty() || names.iter().any(|it| *it == half || **it == race.name)
        });
        if races.is_empty() {
            continue;
        }
        println!(
            "\n## {half}\n\n\
             | race | unprobed | first failure | runs of search | all trials | forced | prevented \
             | rank | fixed |\n| --- | --: | --: | --: | --: | --: | --: | --: | --: |"
        );
        let scores: Vec<_> = races.iter().map(|race| Score::of(race, seed)).collect();
        let count = |is_it: fn(&Score) -> bool| scores.iter().filter(|it| is_it(it)).count();
        println!(
            "\nOf {}: {} forced, {} ranked first, {} failed after the fix.",
            scores.len(),
            count(|score| score.is_forced),
            count(|score| score.is_first),
            count(|score| score.fix_has_failed),
        );
        has_scored = true;
    }
    if !has_scored {
        eprintln!("error: name `tuning`, `unseen`, or a folder in one of them");
    }
    ExitCode::from(if has_scored { 0 } else { 2 })
}

impl Score {
    fn of(race: &Race, seed: &str) -> Self {
        let project = race.project();
        let unprobed = unprobed_failures(&project);
        let racy = shake(&project, race, seed);
        race.fix(&project);
        let fixed = shake(&project, race, seed);

        let order = &racy["shake"]["order"];
        let rank = race.rank_in(&racy);
        let name = match &race.real {
            Some(real) => format!("{} (`{}`)", race.name, real.package),
            None => race.name.clone(),
        };
        println!(
            "| {name} | {unprobed}/{UNPROBED_RUNS} | {} | {} | {} | {} | {} | {} | {} |",
            number(&racy["shake"]["first_failure"]),
            number(&order["searched"]),
            tally(&racy["arms"][0]),
            tally(&order["forced"]),
            tally(&order["prevented"]),
            number(&rank.into()),
            tally(&fixed["arms"][0]),
        );
        let forced = |key| order["forced"][key].as_u64();
        Self {
            is_forced: order["searched"]
                .as_u64()
                .is_some_and(|it| it <= MOST_RUNS_OF_SEARCH)
                && forced("failures").map(|it| 2 * it) >= forced("trials"),
            is_first: rank == Some(1),
            fix_has_failed: fixed["arms"][0]["failures"] != 0,
        }
    }
}

fn unprobed_failures(project: &Project) -> usize {
    let build = [&COMMAND[1..], &["--no-run", "--message-format=json"]].concat();
    let messages = debug_probe_tests::records(&project.cargo(&build).success().stdout);
    let test = messages.iter().find_map(|it| it["executable"].as_str());
    let run = |_| Outcome::of(&mut project.command(test.expect("cargo names the test")));
    let outcomes = (0..UNPROBED_RUNS).map(run);
    outcomes
        .filter(|outcome| !outcome.stdout.contains("test result: ok"))
        .count()
}

fn shake(project: &Project, race: &Race, seed: &str) -> Value {
    let probes = race.probes();
    let mut words = vec!["trials", "--shake", seed];
    words.extend(probes.iter().map(String::as_str));
    words.push("--");
    words.extend(COMMAND);
    project.probe_json(&words).summary()
}

fn number(value: &Value) -> String {
    value.as_u64().map_or("-".into(), |it| it.to_string())
}

fn tally(value: &Value) -> String {
    match value.is_null() {
        true => "-".into(),
        false => format!("{}/{}", value["failures"], value["trials"]),
    }
}
