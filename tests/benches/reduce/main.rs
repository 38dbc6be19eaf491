//! `reduce` on real bugs in large inputs, beside shrinkray:
//! `cargo bench -p debug-probe-tests --bench reduce [-- tuning | unseen | CASE…]`.
//!
//! It prints the tables of `docs/figures/reduce.md`. `SHRINKRAY` names that program. Without it, only
//! `reduce` runs.

mod case;

use std::ffi::OsStr;
use std::process::{Command, ExitCode};

use debug_probe_tests::{Outcome, Project, binary};

use self::case::Case;

/// Shrinkray's test: whether the program panics at one place. It notes each run, with the size of
/// each input that does.
const IS_INTERESTING: &str = r#"#!/bin/sh
if "$PROGRAM" "$1" 2>&1 | grep -qF "$PLACE:"; then wc -c <"$1" >>"$RUNS"; exit 0; fi
echo - >>"$RUNS"
exit 1
"#;
/// One run at a time, each taken at its word, with nothing downloaded and the result unformatted. A
/// second search from the start would only add to its runs, and takes many minutes.
const SHRINKRAY_FLAGS: &str = "--parallelism 1 --assume-deterministic --no-llm --formatter none \
    --no-restart --seed 1 --input-type arg --ui basic --volume quiet --no-history --trivial-is-not-error";

/// Each reducer gets Ctrl-C after five minutes.
const TIME_LIMIT: [&str; 4] = ["--foreground", "--signal=INT", "--kill-after=30", "300"];

struct Ours {
    bytes: usize,
    runs: usize,
    was_stopped: bool,
    /// The `path:line` of the panic.
    place: String,
    first_suspect: String,
}

struct Theirs {
    bytes: usize,
    runs: usize,
    was_stopped: bool,
    /// After this many, it found nothing smaller.
    runs_to_result: usize,
}

fn main() -> ExitCode {
    let args = std::env::args().skip(1);
    let names: Vec<_> = args.filter(|arg| !arg.starts_with("--")).collect();
    let shrinkray = std::env::var_os("SHRINKRAY");
    let mut has_measured = false;
    for half in ["tuning", "unseen"] {
        let mut cases = Case::all_in(half);
        cases.retain(|case| {
            names.is_empty() || names.iter().any(|it| it == half || *it == case.name)
        });
        if cases.is_empty() {
            continue;
        }
        println!(
            "\n## {half}\n\n| bug | input | bytes | runs | shrinkray's bytes | its runs | its runs to that size | first suspect |\n\
             | --- | --: | --: | --: | --: | --: | --: | --- |"
        );
        for case in &cases {
            measure(case, shrinkray.as_deref());
        }
        has_measured = true;
    }
    if !has_measured {
        eprintln!("error: name `tuning`, `unseen`, or a case in `tests/inputs/`");
    }
    ExitCode::from(if has_measured { 0 } else { 2 })
}

fn measure(case: &Case, shrinkray: Option<&OsStr>) {
    let project = case.project();
    let input = case.input();
    let ours = reduce(&project, &format!("input.{}", case.extension), &input);
    let theirs = shrinkray.map(|program| shrink(&project, program, &input, &ours.place));
    let theirs = theirs.map_or("| |".into(), |it| {
        let runs = runs(it.runs, it.was_stopped);
        format!("{} | {runs} | {}", it.bytes, it.runs_to_result)
    });
    println!(
        "| {} | {} | {} | {} | {theirs} | {} |",
        case.name,
        input.len(),
        ours.bytes,
        runs(ours.runs, ours.was_stopped),
        ours.first_suspect
    );
}

fn runs(count: usize, was_stopped: bool) -> String {
    format!("{count}{}", if was_stopped { ", stopped" } else { "" })
}

fn with_time_limit(project: &Project, program: &OsStr) -> Command {
    let mut command = project.command("timeout");
    command.args(TIME_LIMIT).arg(program);
    command
}

fn reduce(project: &Project, file: &str, input: &[u8]) -> Ours {
    project.write(file, input);
    let mut command = with_time_limit(project, binary().as_ref());
    command.args(["--message-format", "json", "reduce", file]);
    let summary = Outcome::of(command.args(["--", "cargo", "run", "-q", "--", "{}"])).summary();
    let number = |key: &str| summary[key].as_u64().expect("it is a number") as usize;
    let first_suspect = summary["suspects"][0]["function"].as_str();
    Ours {
        bytes: number("bytes_after"),
        runs: number("runs"),
        was_stopped: !summary["inconclusive"].is_null(),
        place: summary["failure"]["at"].as_str().expect("it panics").into(),
        first_suspect: first_suspect.map_or("-".into(), |it| format!("`{it}`")),
    }
}

fn shrink(project: &Project, shrinkray: &OsStr, input: &[u8], place: &str) -> Theirs {
    // With an extension, it would download a grammar.
    project.write("input", input).write("runs", "");
    project.write_script("is-interesting", IS_INTERESTING);
    let mut command = with_time_limit(project, shrinkray);
    command
        .args(SHRINKRAY_FLAGS.split_whitespace())
        .args(["./is-interesting", "input"])
        .env("PROGRAM", project.path("target/debug/subject"))
        .env("PLACE", place)
        .env("RUNS", project.path("runs"));
    let was_stopped = !command.output().expect("it starts").status.success();
    let runs = project.read("runs");
    let sizes = runs.lines().map(|it| it.trim().parse::<usize>().ok());
    let interesting = sizes.zip(1..).filter_map(|(size, run)| Some((size?, run)));
    let (bytes, runs_to_result) = interesting.min().expect("the input is interesting");
    Theirs {
        bytes,
        runs: runs.lines().count(),
        was_stopped,
        runs_to_result,
    }
}
