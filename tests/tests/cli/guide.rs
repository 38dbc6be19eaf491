//! Each page of the guide is followed as a reader would, and must print what it shows.
//!
//! A `console` block is run. A `diff` block is applied. A block whose first line is a comment with a
//! path is written to that file. In output, `…` stands for any text, and alone for any lines.
#![cfg(unix)]

use debug_probe_tests::{Outcome, Project, repository};

const ANY: &str = "…";
/// In the block after this line, any number fits any other.
const NUMBERS_VARY: &str = "<!-- The numbers vary from run to run. -->";

/// Pico-args 0.4.1 with the test that shows its bug, as `examples/demo.sh` makes it.
fn pico_args() -> Project {
    let project = Project::from_registry("pico-args", "0.4.1").build_alone();
    let test = std::fs::read(repository().join("examples/flags.rs"));
    project.write("tests/flags.rs", test.unwrap());
    project
}

/// Other tests build the examples too, so it shares no build with them.
fn example(folder: &str) -> Project {
    Project::copy_of(&format!("examples/{folder}")).build_alone()
}

fn follow(page: &str, project: &Project) {
    let text = std::fs::read_to_string(repository().join(page)).unwrap();
    let mut commands = 0;
    let mut numbers_vary = false;
    let mut lines = text.lines();
    while let Some(line) = lines.next() {
        numbers_vary |= line == NUMBERS_VARY;
        let language = line.trim_start_matches('`');
        let Some(fence) = line.strip_suffix(language).filter(|it| it.len() >= 3) else {
            continue;
        };
        let block: Vec<_> = lines.by_ref().take_while(|it| *it != fence).collect();
        match (language, block[0].split_once(' ')) {
            ("console", _) => {
                if !project.path(".git").exists() {
                    project.cargo(&["generate-lockfile"]).success();
                    project.commit_all();
                }
                for step in block.chunk_by(|_, next| !next.starts_with("$ ")) {
                    run(&step[0][2..], &step[1..], numbers_vary, project);
                    commands += 1;
                }
                numbers_vary = false;
            }
            ("diff", Some(("---", path))) => apply(path, &block[1..], project),
            ("rust", Some(("//", path))) | ("toml", Some(("#", path))) => {
                project.write(path, block.join("\n") + "\n");
            }
            _ => {}
        }
    }
    assert!(commands > 0, "{page} has no command");
}

fn run(command: &str, expected: &[&str], numbers_vary: bool, project: &Project) {
    let script = format!("exec 2>&1; {command}");
    let ran = Outcome::of(project.command("sh").args(["-c", &script]));
    let shown = expected.join("\n");
    let [expected, printed] = [&shown, &ran.stdout].map(|text| {
        let is_passed_over = |c: char| numbers_vary && (c.is_ascii_digit() || c == '.');
        text.replace(is_passed_over, "")
    });
    let [expected, printed] = [&expected, &printed].map(|it| Vec::from_iter(it.lines()));
    assert!(
        lines_fit(&expected, &printed),
        "the page shows:\n{shown}\nbut got {ran}"
    );
}

fn apply(path: &str, diff: &[&str], project: &Project) {
    let side = |other: char| {
        let own = diff.iter().filter(|line| !line.starts_with(other));
        Vec::from_iter(own.map(|line| &line[1..])).join("\n")
    };
    project.edit(path, &side('+'), &side('-'));
}

fn lines_fit(expected: &[&str], printed: &[&str]) -> bool {
    match (expected, printed) {
        ([], _) => printed.is_empty(),
        ([ANY, rest @ ..], _) => (0..=printed.len()).any(|skip| lines_fit(rest, &printed[skip..])),
        ([first, rest @ ..], [line, later @ ..]) => {
            text_fits(first, line) && lines_fit(rest, later)
        }
        (_, []) => false,
    }
}

fn text_fits(expected: &str, text: &str) -> bool {
    let Some((start, rest)) = expected.split_once(ANY) else {
        return expected == text;
    };
    let Some(text) = text.strip_prefix(start) else {
        return false;
    };
    (0..=text.len()).any(|skip| text.get(skip..).is_some_and(|it| text_fits(rest, it)))
}

#[test]
fn output_fits_only_where_the_page_leaves_something_out() {
    assert!(lines_fit(&["a…c", ANY, "e"], &["abbc", "d", "e"]));
    assert!(!lines_fit(&["a…c", "e"], &["abbc", "d", "e"]));
    assert!(!lines_fit(&["a…c"], &["abbc", "d"]));
    assert!(!lines_fit(&["a…c", ANY], &["abbd"]));
}

#[test]
fn the_first_screen_of_the_readme() {
    follow("README.md", &pico_args());
}

#[test]
fn a_test_fails() {
    follow("docs/test-fails.md", &pico_args());
}

#[test]
fn it_hangs() {
    follow("docs/hangs.md", &Project::package("bank"));
}

#[test]
fn it_fails_sometimes() {
    follow("docs/sometimes.md", &example("lost-update"));
}

#[test]
fn it_used_to_work() {
    follow("docs/used-to-work.md", &example("checkout"));
}

#[test]
fn the_input_is_huge() {
    follow("docs/huge-input.md", &Project::package("settings"));
}

#[test]
fn the_bug_is_in_a_dependency() {
    follow("docs/dependency.md", &Project::package("hall"));
}

#[test]
fn only_someone_else_can_reproduce_it() {
    let project = Project::copy_of("examples/checkout").build_in("skill");
    follow("docs/someone-else.md", &project);
}
