//! `why --good` on real regressions between releases:
//! `cargo bench -p debug-probe-tests --bench regressions [-- tuning | unseen | BUG…]`.
//!
//! It prints the first tables of `docs/figures/regressions.md`.

use std::process::ExitCode;

use debug_probe_tests::bugs::{Bug, HALVES, REGRESSIONS};
use serde_json::json;

/// Where each way to ask has the fixed function.
struct Score {
    alone: Option<usize>,
    with_good: Option<usize>,
    is_guess: bool,
    by_bisect: Option<usize>,
}

fn main() -> ExitCode {
    let args = std::env::args().skip(1);
    let names: Vec<_> = args.filter(|arg| !arg.starts_with("--")).collect();
    let mut has_scored = false;
    for (half, folders) in [("tuning", &HALVES[..]), ("unseen", &[REGRESSIONS])] {
        let mut bugs: Vec<_> = folders.iter().flat_map(|it| Bug::all_in(it)).collect();
        bugs.retain(|bug| {
            let is_named = names.is_empty() || names.iter().any(|it| it == half || *it == bug.name);
            is_named && bug.previous_good_version.is_some()
        });
        if bugs.is_empty() {
            continue;
        }
        println!(
            "\n## {half}\n\n| regression | releases | `why` | `why --good` | a guess | `bisect` |\n\
             | --- | --- | --: | --: | --- | --: |"
        );
        let scores: Vec<_> = bugs.iter().map(Score::of).collect();
        let firsts = |rank: fn(&Score) -> Option<usize>| {
            scores.iter().filter(|it| rank(it) == Some(1)).count()
        };
        println!(
            "| **first, of {}** | | {} | {} | | {} |",
            scores.len(),
            firsts(|it| it.alone),
            firsts(|it| it.with_good),
            firsts(|it| it.by_bisect),
        );
        has_scored = true;
    }
    if !has_scored {
        eprintln!("error: name `tuning`, `unseen`, or a regression in `tests/bugs/`");
    }
    ExitCode::from(if has_scored { 0 } else { 2 })
}

impl Score {
    fn of(bug: &Bug) -> Self {
        let project = bug.regression();
        let before = project.git(&["status", "--porcelain"]).stdout;
        let command = bug.command(&["bad"]);
        let ask = |question: &[&str]| {
            let command = command.iter().map(String::as_str);
            let words = question.iter().copied().chain(["--"]).chain(command);
            project.probe_json(&Vec::from_iter(words)).summary()
        };
        let with_good = ask(&["why", "--good", "good"]);
        let score = Self {
            alone: bug.rank_in(&ask(&["why"])),
            with_good: bug.rank_in(&with_good),
            is_guess: with_good["is_guess"] != json!(false),
            by_bisect: bug.rank_in(&ask(&["bisect", "good"])),
        };
        assert_eq!(project.git(&["status", "--porcelain"]).stdout, before);
        let rank = |rank: Option<usize>| rank.map_or("-".into(), |it| it.to_string());
        println!(
            "| {} | {} to {} | {} | {} | {} | {} |",
            bug.name,
            bug.previous_good_version.as_deref().unwrap_or_default(),
            bug.version,
            rank(score.alone),
            rank(score.with_good),
            if score.is_guess { "yes" } else { "no" },
            rank(score.by_bisect),
        );
        score
    }
}
