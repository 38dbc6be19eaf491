//! `why` on real bugs:
//! `cargo bench -p debug-probe-tests --bench bugs [-- --with-good] [tuning | unseen | BUG…]`.
//!
//! It prints the tables of `docs/figures/why.md`.

mod rule_of_thumb;
mod skill;

use std::process::ExitCode;

use debug_probe_tests::bugs::{Bug, HALVES, Kind};
use debug_probe_tests::{Cost, Outcome, Project, median};

const WITH_GOOD: &str = "--with-good";
const GROUPS: [(&str, &[Kind]); 4] = [
    ("panics", &[Kind::Panic]),
    ("hangs and stack overflows", &[Kind::Hang, Kind::Crash]),
    ("wrong results", &[Kind::WrongResult]),
    (
        "**all**",
        &[Kind::Panic, Kind::Hang, Kind::Crash, Kind::WrongResult],
    ),
];

struct Score {
    kind: Kind,
    rank: Option<usize>,
    is_guess: bool,
    thumb_is_right: bool,
    effort: Option<skill::Effort>,
    /// Of `why` to the test's own rebuild and run, on the clock and in processor time.
    ratio: f64,
    processor_ratio: f64,
}

fn main() -> ExitCode {
    let args: Vec<_> = std::env::args().skip(1).collect();
    let names: Vec<_> = args.iter().filter(|arg| !arg.starts_with("--")).collect();
    let with_good = args.iter().any(|arg| arg == WITH_GOOD);
    let mut has_scored = false;
    for half in HALVES {
        let is_chosen =
            |bug: &Bug| names.is_empty() || names.iter().any(|it| *it == half || **it == bug.name);
        let bugs: Vec<_> = Bug::all_in(half).into_iter().filter(is_chosen).collect();
        if !bugs.is_empty() {
            println!("\n## {half}\n");
            println!(
                "| bug | rank | a guess | rule of thumb | time | commands | bytes |\n\
                 | --- | --: | --- | --- | --: | --: | --: |"
            );
            let scores: Vec<_> = bugs.iter().map(|bug| Score::of(bug, with_good)).collect();
            summarise(&scores);
            has_scored = true;
        }
    }
    if !has_scored {
        eprintln!("error: name `tuning`, `unseen`, or a folder in one of them");
    }
    ExitCode::from(if has_scored { 0 } else { 2 })
}

impl Score {
    fn of(bug: &Bug, with_good: bool) -> Self {
        let project = bug.project().with_env("CARGO_PROFILE_DEV_DEBUG", "true");
        let command = bug.command(if with_good {
            &["bad", "good"]
        } else {
            &["bad"]
        });
        let command: Vec<_> = command.iter().map(String::as_str).collect();
        // This builds the dependencies, and shows that the bug is there.
        project
            .cargo(&command[1..])
            .code(101)
            .never_says("could not compile");
        let (plain, _) = from_clean(&project, bug, &command);
        let why = "cargo debug-probe --message-format json why -q --name bad --";
        let why = [Vec::from_iter(why.split(' ')), command].concat();
        let (cost, outcome) = from_clean(&project, bug, &why);
        assert_eq!(project.git(&["status", "--porcelain"]).stdout, "");

        let summary = outcome.summary();
        let by_thumb = summary["run"]
            .as_str()
            .and_then(|run| rule_of_thumb::function(&project, run));
        // The same answer as text, and the warnings of the run that was timed.
        let why_said = project.probe(&["-q", "why"]).stdout.len() + outcome.stderr.len();
        let score = Self {
            effort: skill::effort(&project, bug, &summary, why_said),
            kind: bug.kind,
            rank: bug.rank_in(&summary),
            is_guess: summary["is_guess"] != false,
            thumb_is_right: by_thumb.is_some_and(|it| bug.fixed_functions.contains(&it)),
            ratio: cost.seconds / plain.seconds,
            processor_ratio: cost.processor_seconds / plain.processor_seconds,
        };
        println!(
            "| {} | {} | {} | {} | {:.1}× | {} |",
            bug.name,
            score.rank.map_or("none".into(), |rank| rank.to_string()),
            if score.is_guess { "yes" } else { "no" },
            if score.thumb_is_right {
                "right"
            } else {
                "wrong"
            },
            score.ratio,
            (score.effort).map_or("none | none".into(), |it| format!(
                "{} | {}",
                it.commands, it.bytes
            )),
        );
        score
    }

    fn is_within(&self, places: usize) -> bool {
        self.rank.is_some_and(|rank| rank <= places)
    }
}

/// Times a command that fails, after the crate's own build has been removed.
fn from_clean(project: &Project, bug: &Bug, command: &[&str]) -> (Cost, Outcome) {
    let package = format!("{}@{}", bug.package, bug.version);
    project.cargo(&["clean", "--package", &package]).success();
    let words = [&["sh", "-c", r#""$@" || true"#, "sh"], command].concat();
    Cost::of(&mut project.command("bash"), &words)
}

fn summarise(scores: &[Score]) {
    println!("\n| | bugs | first | in the first 3 | in the first 5 | rule of thumb |");
    println!("| --- | --: | --: | --: | --: | --: |");
    let row = |title: &str, belongs: &dyn Fn(&Score) -> bool| {
        let group: Vec<_> = scores.iter().filter(|it| belongs(it)).collect();
        let cell = |holds: &dyn Fn(&Score) -> bool| {
            let count = group.iter().filter(|it| holds(it)).count();
            format!(
                "{count} ({:.0}%)",
                100.0 * count as f64 / group.len().max(1) as f64
            )
        };
        let within = [1, 3, 5].map(|places| cell(&|it| it.is_within(places)));
        let thumb = cell(&|it| it.thumb_is_right);
        println!(
            "| {title} | {} | {} | {thumb} |",
            group.len(),
            within.join(" | ")
        );
    };
    for (title, kinds) in GROUPS {
        row(title, &|it| kinds.contains(&it.kind));
    }
    row("called a guess", &|it| it.is_guess);
    row("not called a guess", &|it| !it.is_guess);
    println!(
        "\nThe median time is {:.1}× the test's own rebuild and run, and {:.1}× its processor time.",
        median(scores.iter().map(|it| it.ratio).collect()),
        median(scores.iter().map(|it| it.processor_ratio).collect()),
    );
    let effort = |measure: fn(skill::Effort) -> usize| {
        let of = |it: &Score| it.effort.map_or(f64::INFINITY, |it| measure(it) as f64);
        median(scores.iter().map(of).collect())
    };
    println!(
        "The skill reaches the fixed line for {}. The median is {} commands and {} bytes.",
        scores.iter().filter(|it| it.effort.is_some()).count(),
        effort(|it| it.commands),
        effort(|it| it.bytes),
    );
}
