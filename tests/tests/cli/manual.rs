//! The manual's examples run, and its links lead somewhere.

use std::fs;
use std::path::PathBuf;

use debug_probe_tests::{Outcome, Project, binary, repository};

/// Each page of the manual, with its text.
fn pages() -> Vec<(PathBuf, String)> {
    let folders = ["", "docs", "docs/figures", "docs/reference"]
        .map(|folder| fs::read_dir(repository().join(folder)).unwrap());
    let paths = folders
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path());
    let pages = paths.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

#[test]
#[cfg(unix)]
fn the_demo_finds_the_bug_and_commits_only_the_fix() {
    let scratch = Project::empty();
    let mut demo = scratch.command("sh");
    demo.arg(repository().join("examples/demo.sh"))
        .env("DEBUG_PROBE_TEST_BINARY", binary());
    let shown = Outcome::of(&mut demo)
        .success()
        .says("1. pico_args::Arguments::contains_impl")
        .stdout;
    let (_, diff) = shown.split_once("$ git diff\n").unwrap();
    let changes = diff.lines().filter(|line| line.starts_with(['+', '-']));
    assert_eq!(
        changes.count(),
        4,
        "one file, with one line changed: {diff}"
    );
}

#[test]
#[ignore = "needs jq"]
fn the_jq_recipes_give_what_they_promise() {
    let project = Project::empty();
    let sample = fs::read_to_string(repository().join("tests/samples/run-1/log.jsonl")).unwrap();
    let (without_the_end_of_main, _) = sample.trim_end().rsplit_once('\n').unwrap();
    project.write(
        "log.jsonl",
        without_the_end_of_main.replace(r#""return","ns":2744"#, r#""err","ns":2744"#),
    );
    let page = fs::read_to_string(repository().join("docs/reference/jq.md")).unwrap();
    let recipes: Vec<_> = page
        .lines()
        .filter(|line| line.starts_with("jq "))
        .collect();
    let first_lines = [
        "1 checkout::money::parse",
        "src/cart.rs:28 checkout::cart::shipping: Cents(495)",
        r#"{"price":"12.5"}"#,
        "12829 checkout::cart::Cart::add",
        "checkout::main",
    ];
    assert_eq!(recipes.len(), first_lines.len());
    for (recipe, first_line) in recipes.into_iter().zip(first_lines) {
        let ran = Outcome::of(project.command("sh").args(["-c", recipe])).success();
        assert_eq!(
            ran.stdout.lines().next().map(str::trim),
            Some(first_line),
            "{ran}"
        );
    }
}

#[test]
fn every_link_leads_to_a_file_and_its_heading() {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase();
        let kept = words
            .chars()
            .filter(|c| c.is_alphanumeric() || "-_ ".contains(*c));
        kept.collect::<String>().replace(' ', "-")
    };
    for (path, text) in pages() {
        let targets = text.split("](").skip(1);
        let targets = targets.filter_map(|rest| rest.split(')').next());
        for target in targets.filter(|target| !target.contains("://")) {
            let (file, wanted) = target.split_once('#').unwrap_or((target, ""));
            let file = if file.is_empty() {
                path.clone()
            } else {
                path.with_file_name(file)
            };
            let linked = fs::read_to_string(&file).unwrap_or_default();
            let mut headings = linked.lines().filter(|line| line.starts_with('#'));
            let is_there = wanted.is_empty() || headings.any(|it| anchor(it) == wanted);
            assert!(
                file.exists() && is_there,
                "{} links to {target}",
                path.display()
            );
        }
    }
}
