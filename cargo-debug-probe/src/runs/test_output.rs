//! Reads a test command's output, to tell a failing test from a command that never came to one.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::run::shows_failed_build;
use crate::host::process::Status;
use crate::text::clip;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Passed,
    Failed,
    Hung,
    Neither(Obstacle),
}

/// Why a run of a test command was neither a pass nor a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Obstacle {
    BuildFailed,
    NoTests,
    /// The command ended before it came to a test.
    NotStarted,
    /// A test that failed without the fix did not run with it.
    OtherTests,
    Interrupted,
}

impl Obstacle {
    pub fn clause(self) -> &'static str {
        match self {
            Self::BuildFailed => "the build fails",
            Self::NoTests => "the command runs no test",
            Self::NotStarted => "the command fails before it runs a test",
            Self::OtherTests => "the test that failed before is not run",
            Self::Interrupted => "the command was interrupted",
        }
    }
}

/// What libtest or nextest said in one run.
#[derive(Debug, Default)]
pub struct Tests {
    /// Empty where the harness was told to be quiet.
    pub ran: BTreeSet<String>,
    pub failed: BTreeSet<String>,
    /// `None` where no harness gave a count.
    count: Option<u64>,
    started: bool,
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

static RESULT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. ?(.*)$")
});
static NEXTEST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^ +(PASS|LEAK|FAIL|TIMEOUT|SIG[A-Z]+) \[[^\]]*\] .* (\S+)$"));
static TOTAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^test result: \w+\. (\d+) passed; (\d+) failed; \d+ ignored; (\d+) measured")
});
static NEXTEST_TOTAL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^ +Summary \[[^\]]*\] (\d+)\S* tests? run"));
static STARTED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^running [1-9]\d* tests?$|^error: (test|bench) failed, to rerun"));

/// How cargo turns a command down, as it does when the fix took a target, a package or a feature
/// with it.
static REFUSED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?m)^error: (no \w+ target|a bin target must|package ID specification|no such command|manifest path `",
        r"|could not find `Cargo.toml`|.* (contains?|have|requires) (this|these|the) features?)"
    ))
});

impl Tests {
    pub fn read(output: &str) -> Self {
        let mut tests = Self::default();
        let mut in_failures = false;
        for line in output.lines() {
            if let Some(name) = line.strip_prefix("    ").filter(|_| in_failures) {
                tests.failed.insert(test_name(name));
                continue;
            }
            in_failures = line == "failures:";
            tests.started |= STARTED.is_match(line);
            if let Some(total) = TOTAL
                .captures(line)
                .or_else(|| NEXTEST_TOTAL.captures(line))
            {
                let numbers = total
                    .iter()
                    .skip(1)
                    .filter_map(|number| number?.as_str().parse::<u64>().ok());
                tests.count = Some(numbers.fold(tests.count.unwrap_or(0), u64::saturating_add));
            } else if let Some(result) = RESULT
                .captures(line)
                .filter(|result| !result[2].starts_with("ignored"))
            {
                tests.ran.insert(test_name(&result[1]));
            } else if let Some(result) = NEXTEST.captures(line) {
                tests.ran.insert(result[2].into());
                if !matches!(&result[1], "PASS" | "LEAK") {
                    tests.failed.insert(result[2].into());
                }
            }
        }
        tests
    }

    /// `cargo_test` says that the command is known to run tests, so that it fails for a test only
    /// if one started.
    pub fn ending(&self, status: Status, output: &str, cargo_test: bool) -> Ending {
        let broken_doctests = output.matches("Couldn't compile the test.").count();
        let ran_some = self.started || self.count.is_some_and(|count| count > 0);
        let no_such_test = ["error: no test target", "error: no tests to run"];
        match status {
            Status::Interrupted => Ending::Neither(Obstacle::Interrupted),
            Status::TimedOut if is_building(output) => Ending::Neither(Obstacle::NotStarted),
            Status::TimedOut => Ending::Hung,
            Status::Exited(0) if self.count == Some(0) => Ending::Neither(Obstacle::NoTests),
            // As with `--no-run` or `--list`: a test without libtest gives no count either, but it
            // does run.
            Status::Exited(0)
                if cargo_test && self.count.is_none() && !runs_own_harness(output) =>
            {
                Ending::Neither(Obstacle::NoTests)
            }
            Status::Exited(0) => Ending::Passed,
            _ if shows_failed_build(output)
                || (broken_doctests > 0 && broken_doctests >= self.failed.len()) =>
            {
                Ending::Neither(Obstacle::BuildFailed)
            }
            _ if !ran_some && no_such_test.iter().any(|text| output.contains(text)) => {
                Ending::Neither(Obstacle::NoTests)
            }
            // The shell's codes for a program that it cannot find or start.
            Status::Exited(126 | 127) if !ran_some => Ending::Neither(Obstacle::NotStarted),
            _ if !ran_some && (cargo_test || REFUSED.is_match(output)) => {
                Ending::Neither(Obstacle::NotStarted)
            }
            _ => Ending::Failed,
        }
    }
}

fn is_building(output: &str) -> bool {
    let last = output.lines().next_back().unwrap_or_default().trim_start();
    ["Compiling ", "Downloading ", "Updating ", "Blocking "]
        .iter()
        .any(|verb| last.starts_with(verb))
}

fn runs_own_harness(output: &str) -> bool {
    let only_built =
        |line: &str| line.trim_start().starts_with("Executable ") || line.ends_with(" benchmarks");
    !output.lines().any(only_built)
}

/// A doctest's name holds its line, which the fix may move.
fn test_name(shown: &str) -> String {
    shown.split(" (line ").next().unwrap_or(shown).trim().into()
}

/// The last lines of some output.
pub fn tail(output: &str, lines: usize) -> String {
    const WIDTH: usize = 300;
    let mut last: Vec<_> = output
        .trim_end()
        .lines()
        .rev()
        .take(lines)
        .map(|line| clip(line, WIDTH))
        .collect();
    last.reverse();
    last.join("\n").trim_start_matches('\n').into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ending(code: i32, output: &str) -> Ending {
        Tests::read(output).ending(Status::Exited(code), output, true)
    }

    const NONE: &str = "running 0 tests\n\ntest result: ok. 0 passed; 0 failed; 1 ignored; 0 measured; 3 filtered out\n";
    const ONE: &str = "running 1 test\ntest a::b ... ok\n\ntest result: ok. 1 passed; 0 failed; 0 ignored; 0 measured\n";

    #[test]
    fn only_a_test_that_ran_passes() {
        assert_eq!(
            ending(0, &format!("{NONE}{NONE}")),
            Ending::Neither(Obstacle::NoTests)
        );
        assert_eq!(ending(0, &format!("{ONE}{NONE}")), Ending::Passed);
        assert_eq!(
            ending(0, "  Executable unittests src/lib.rs (target/a)\n"),
            Ending::Neither(Obstacle::NoTests)
        );
        assert_eq!(
            ending(0, "a: test\n\n1 test, 0 benchmarks\n"),
            Ending::Neither(Obstacle::NoTests)
        );
        assert_eq!(
            ending(0, "     Running tests/own.rs (target/own)\nall well\n"),
            Ending::Passed
        );
    }

    #[test]
    fn only_a_test_that_ran_fails() {
        assert_eq!(
            ending(1, "error: unexpected argument '--nope' found\n"),
            Ending::Neither(Obstacle::NotStarted)
        );
        assert_eq!(
            ending(101, "error: no test target named `x`\n"),
            Ending::Neither(Obstacle::NoTests)
        );
        assert_eq!(
            ending(101, "running 1 test\nfatal runtime error: stack overflow\n"),
            Ending::Failed
        );
        let doctest = "running 1 test\nCouldn't compile the test.\n\nfailures:\n    src/lib.rs - f (line 3)\n\n\
                       test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured\n";
        assert_eq!(ending(101, doctest), Ending::Neither(Obstacle::BuildFailed));
        assert_eq!(
            Tests::read(doctest).failed,
            ["src/lib.rs - f".to_owned()].into()
        );
    }

    #[test]
    fn a_program_that_cargo_would_not_start_has_not_failed() {
        let ending = |output| Tests::read(output).ending(Status::Exited(101), output, false);
        for refusal in [
            "error: no example target named `repro` in default-run packages\n",
            "error: the package 'a' does not contain this feature: new\n",
            "error: target `x` in package `a` requires the features: `new`\n",
        ] {
            assert_eq!(
                ending(refusal),
                Ending::Neither(Obstacle::NotStarted),
                "{refusal}"
            );
        }
        assert_eq!(ending("error: the balance is wrong\n"), Ending::Failed);
    }

    #[test]
    fn nextest_is_understood() {
        let output = "        PASS [   0.004s] (1/2) app tests::a\n        FAIL [   0.005s] (2/2) app tests::b\n     \
                      Summary [   0.006s] 2 tests run: 1 passed, 1 failed, 0 skipped\n";
        let tests = Tests::read(output);
        assert_eq!(
            (tests.ran.len(), tests.failed),
            (2, ["tests::b".to_owned()].into())
        );
        assert_eq!(ending(100, output), Ending::Failed);
        let none =
            "     Summary [   0.000s] 0 tests run: 0 passed, 2 skipped\nerror: no tests to run\n";
        assert_eq!(ending(4, none), Ending::Neither(Obstacle::NoTests));
    }
}
