//! Each command that a hint or an error suggests works when it is pasted into a shell.
#![cfg(unix)]

use std::collections::BTreeSet;

use debug_probe_tests::{Outcome, Project};

const OURS: &str = "`cargo debug-probe ";
const MAIN: &str = "\
struct Meters(u32);

impl From<&str> for Meters {
    fn from(text: &str) -> Self {
        let digits = text.len() as u32;
        Self(digits)
    }
}

fn main() {}

#[test]
fn reads_meters() {
    assert_eq!(Meters::from(\"12\").0, 12);
}
";

/// What the CLI's source puts into its hints, with a value for each that [`hunt`] has.
const VALUES: [(&str, &str); 11] = [
    ("{command}", "cargo test"),
    ("{run}", "bad"),
    ("{good}", "good"),
    ("{bad}", "bad"),
    ("{log}", " bad"),
    ("{call}", "'Meters::from#1'"),
    ("{function}", "Meters::from"),
    ("--origin {name}", "--origin ret"),
    ("--show {name}", "--show"),
    ("{commit:.12}", "HEAD"),
    ("{flag}", " --all-jsonl"),
];

/// The commands in backticks.
fn suggested(text: &str) -> impl Iterator<Item = &str> {
    let starts = text.match_indices(OURS).map(|(at, _)| &text[at + 1..]);
    starts.filter_map(|rest| Some(rest.split_once('`')?.0))
}

fn paste(project: &Project, command: &str) -> Outcome {
    let outcome = Outcome::of(project.command("sh").args(["-c", command]));
    assert!(!outcome.stderr.contains("\nhelp: "), "{outcome}");
    assert!(
        matches!(outcome.status.code(), Some(0 | 1 | 3)),
        "{outcome}"
    );
    outcome
}

/// A hunt with the runs `good` and `bad`, a set of trials, and an uncommitted fix.
fn hunt() -> Project {
    let project = Project::package("hinted");
    project.write("src/main.rs", MAIN).commit_all();
    paste(&project, "cargo debug-probe why --name bad -- cargo test");
    project.edit("src/main.rs", "len() as u32", "parse().unwrap()");
    paste(
        &project,
        "cargo debug-probe run --name good --probe . -- cargo test",
    );
    paste(&project, "cargo debug-probe trials -n 1 -- true");
    project
}

#[test]
fn every_command_that_the_source_suggests_runs() {
    let mut commands = BTreeSet::new();
    let files = Project::copy_of("cargo-debug-probe/src").snapshot();
    for (_, (bytes, _)) in files
        .into_iter()
        .filter(|it| it.0.extension() == Some("rs".as_ref()))
    {
        let source = String::from_utf8(bytes).unwrap();
        let lines = source.lines().map(str::trim);
        let code = lines.filter(|line| !line.starts_with("//") && !line.starts_with("const OURS"));
        let code = Vec::from_iter(code).join("\n").replace("\\\n", "");
        for command in suggested(&code) {
            let fill = |text: String, (name, value): &(&str, &str)| text.replace(name, value);
            commands.insert(VALUES.iter().fold(command.to_owned(), fill));
        }
    }
    assert!(commands.len() > 25, "{commands:#?}");
    for command in &commands {
        let words = command.replace("HEAD", "");
        let is_placeholder = |word: &str| word.len() > 1 && word.chars().all(char::is_uppercase);
        assert!(
            !words.contains('{') && !words.split(' ').any(is_placeholder),
            "{command}"
        );
    }

    // Those that read the runs go first, and those that need the probes gone go last.
    let stage = |command: &String| {
        let stages = [" -- ", " add ", " strip", " --run-checks"];
        stages.iter().rposition(|words| command.contains(words))
    };
    let mut commands = Vec::from_iter(commands);
    commands.sort_by_key(stage);
    let project = hunt();
    for command in commands {
        paste(
            &project,
            &command.replace(" trials --probe", " trials -n 2 --probe"),
        );
    }
}

#[test]
fn hints_lead_on_from_another_folder_and_for_a_run_that_is_not_the_newest() {
    let project = Project::empty();
    let manifest = "[package]\nname = \"afar\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
    project
        .write("my app/Cargo.toml", manifest)
        .write("my app/src/main.rs", MAIN);
    let there = "--manifest-path 'my app/Cargo.toml'";
    let ours = |words: &str| format!("cargo debug-probe {there} {words}");
    let record = ours(&format!(
        "run --name bad --probe Meters -- cargo test {there}"
    ));
    let recorded = Outcome::of(project.command("sh").args(["-c", &record]));
    paste(&project, &ours("run --name later -- true"));

    let mut said = recorded.code(101).stderr;
    let mut followed = Vec::new();
    while let Some(next) = said.lines().rfind(|it| it.starts_with("next: ")) {
        let command = suggested(next).next().unwrap();
        followed.push(
            command[ours("").len()..]
                .split(' ')
                .next()
                .unwrap()
                .to_owned(),
        );
        let outcome = Outcome::of(project.command("sh").args(["-c", command]));
        assert_ne!(outcome.status.code(), Some(2), "{outcome}");
        said = outcome.stderr;
        assert!(followed.len() < 9, "{followed:?}");
    }
    assert_eq!(
        followed,
        ["why", "inspect", "run", "why", "inspect", "inspect"]
    );
}
