//! Reads a test command's output, to tell a failing test from a command that never came to one.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::build::{is_building, shows_failed_build};
use super::suites::Tests;
use crate::host::process::Status;
use crate::text::clip;

/// The shell's exit codes for a program that it cannot start, and for one that it cannot find.
const NOT_EXECUTABLE: i32 = 126;
const NOT_FOUND: i32 = 127;

/// How one run of a test command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Passed,
    Failed,
    Hung,
    Neither(Obstacle),
}

impl Ending {
    pub fn obstacle(self) -> Option<Obstacle> {
        match self {
            Self::Neither(obstacle) => Some(obstacle),
            Self::Passed | Self::Failed | Self::Hung => None,
        }
    }
}

/// Why a run of a test command was neither a pass nor a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Obstacle {
    BuildFailed,
    NoTests,
    /// The command ended before it came to a test.
    NotStarted,
    /// A test that failed without the fix was not seen to pass with it.
    OtherTests,
    /// A script ran tests, and sent what they printed elsewhere.
    HiddenTests,
    /// Tests ran and passed, and something else in the command failed.
    NoTestFailed,
    Interrupted,
}

impl Obstacle {
    pub fn clause(self) -> &'static str {
        match self {
            Self::BuildFailed => "the build fails",
            Self::NoTests => "the command runs no test",
            Self::NotStarted => "the command fails before it runs a test",
            Self::OtherTests => "the test that failed before is not run, or not seen to pass",
            Self::HiddenTests => "the command hides which tests ran",
            Self::NoTestFailed => "the command fails, but none of its tests does",
            Self::Interrupted => "the command was interrupted",
        }
    }
}

/// What a command is known to start, if it gets that far.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Starts {
    /// It is `cargo test` or the like.
    Tests,
    /// It is `cargo run`, and cargo will say when it starts the program.
    Program,
    Unknown,
}

/// How cargo turns a command down, as it does when the fix took a target, a package or a feature
/// with it.
static REFUSED: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = concat!(
        r"(?m)^error: (no \w+ target|a bin target must|package ID specification|no such command",
        r"|manifest path `|could not find `Cargo.toml`|`cargo run` could not determine",
        r"|could not execute process|package\(s\) `.*` not found|profile `.*` is not defined",
        r"|.* (contains?|have|requires) (this|these|the) features?)"
    );
    Regex::new(pattern).expect("the pattern is valid")
});

/// One run of a test command, and what came of it.
pub struct Attempt {
    pub status: Status,
    pub ending: Ending,
    pub output: String,
    pub tests: Tests,
}

impl Attempt {
    pub fn read(status: Status, output: String, starts: Starts) -> Self {
        let tests = Tests::read(&output);
        Self {
            status,
            ending: tests.ending(status, &output, starts),
            output,
            tests,
        }
    }
}

impl Tests {
    pub fn ending(&self, status: Status, output: &str, starts: Starts) -> Ending {
        let cargo_test = starts == Starts::Tests;
        let is_cargo_starting = |line: &str| line.trim_start().starts_with("Running `");
        let never_started = starts == Starts::Program && !output.lines().any(is_cargo_starting);
        match status {
            Status::Interrupted => Ending::Neither(Obstacle::Interrupted),
            _ if never_started && !shows_failed_build(output) => {
                Ending::Neither(Obstacle::NotStarted)
            }
            Status::TimedOut if is_building(output) => Ending::Neither(Obstacle::NotStarted),
            Status::TimedOut => Ending::Hung,
            Status::Exited(0) if self.succeeded_without_a_test(output, cargo_test) => {
                Ending::Neither(Obstacle::NoTests)
            }
            Status::Exited(0) if self.retried => Ending::Failed,
            Status::Exited(0) => Ending::Passed,
            Status::Exited(_) | Status::Signalled(_) => self.failure(status, output, cargo_test),
        }
    }

    fn succeeded_without_a_test(&self, output: &str, cargo_test: bool) -> bool {
        match self.count() {
            Some(count) => count == 0,
            // A test with a harness of its own gives no count either, but it does run.
            None => cargo_test && only_builds_or_lists(output),
        }
    }

    /// Whether a command that did not succeed failed in a test, or before it came to one.
    fn failure(&self, status: Status, output: &str, cargo_test: bool) -> Ending {
        let broken_doctests = output.matches("Couldn't compile the test.").count();
        let only_doctests_broke = broken_doctests > 0 && broken_doctests >= self.failed().len();
        if shows_failed_build(output) || only_doctests_broke {
            return Ending::Neither(Obstacle::BuildFailed);
        }
        let harness_refused =
            output.contains("error: Unrecognized option") && self.count().is_none();
        if harness_refused && self.failed().is_empty() {
            return Ending::Neither(Obstacle::NotStarted);
        }
        if self.any_started() {
            return Ending::Failed;
        }
        if output.contains("error: no test target") || output.contains("error: no tests to run") {
            return Ending::Neither(Obstacle::NoTests);
        }
        let shell_refused = matches!(status, Status::Exited(NOT_EXECUTABLE | NOT_FOUND));
        if cargo_test || shell_refused || REFUSED.is_match(output) {
            return Ending::Neither(Obstacle::NotStarted);
        }
        Ending::Failed
    }
}

/// Whether this is the output of `cargo test --no-run` or of `--list`.
fn only_builds_or_lists(output: &str) -> bool {
    output
        .lines()
        .any(|line| line.trim_start().starts_with("Executable ") || line.ends_with(" benchmarks"))
}

/// A backtrace would fill the few lines that are quoted, and push out the message above it.
pub fn without_backtraces(output: &str) -> String {
    let mut is_in_one = false;
    let is_kept = |line: &&str| {
        let is_a_frame = line.starts_with(' ') || line.starts_with("note: Some details");
        is_in_one = *line == "stack backtrace:" || (is_in_one && is_a_frame);
        !is_in_one
    };
    Vec::from_iter(output.lines().filter(is_kept)).join("\n")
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
        Tests::read(output).ending(Status::Exited(code), output, Starts::Tests)
    }

    #[test]
    fn a_backtrace_is_left_out_and_what_follows_it_stays() {
        let output =
            "oops\n  left: 1\nstack backtrace:\n   0: f\n      at a.rs:1\n\nfailures:\n    t";
        assert_eq!(
            without_backtraces(output),
            "oops\n  left: 1\n\nfailures:\n    t"
        );
    }

    const NONE: &str = "running 0 tests\n\n\
        test result: ok. 0 passed; 0 failed; 1 ignored; 0 measured; 3 filtered out\n";
    const ONE: &str = "running 1 test\ntest a::b ... ok\n\n\
        test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured\n";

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
        let doctest = "running 1 test\nCouldn't compile the test.\n\n\
                       failures:\n    src/lib.rs - f (line 3)\n\n\
                       test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured\n";
        assert_eq!(ending(101, doctest), Ending::Neither(Obstacle::BuildFailed));
        assert_eq!(
            Tests::read(doctest).failed(),
            ["src/lib.rs - f".to_owned()].into()
        );
    }

    #[test]
    fn a_program_that_cargo_would_not_start_has_not_failed() {
        let ending =
            |output| Tests::read(output).ending(Status::Exited(101), output, Starts::Unknown);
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
        let output = "        PASS [   0.004s] (1/2) app tests::a\n        \
                      FAIL [   0.005s] (2/2) app tests::b\n     \
                      Summary [   0.006s] 2 tests run: 1 passed, 1 failed, 0 skipped\n";
        let tests = Tests::read(output);
        assert_eq!(
            (tests.passed().len(), tests.failed()),
            (1, ["tests::b".to_owned()].into())
        );
        assert_eq!(ending(100, output), Ending::Failed);
        let none =
            "     Summary [   0.000s] 0 tests run: 0 passed, 2 skipped\nerror: no tests to run\n";
        assert_eq!(ending(4, none), Ending::Neither(Obstacle::NoTests));
    }
}
