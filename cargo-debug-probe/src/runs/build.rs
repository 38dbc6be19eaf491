//! Tells a cargo command's build from its run, so that a failed build is not taken for the bug.

use std::ffi::OsString;
use std::path::Path;

use crate::host::process::{Launch, Mode};

/// Whether the output of a failed command ends with cargo giving up on a build.
///
/// A test may print such a line itself, so one that a test's result follows does not count.
pub fn shows_failed_build(output: &str) -> bool {
    const GAVE_UP: [&str; 9] = [
        "error: could not compile",
        "error: failed to run custom build command",
        "error: failed to parse manifest",
        "error: failed to load manifest",
        "error: failed to select a version",
        "error: failed to get `",
        "error: no matching package",
        "error: cannot update the lock file",
        "error: the lock file",
    ];
    output
        .lines()
        .rev()
        .take_while(|line| !line.starts_with("test result:"))
        .any(|line| GAVE_UP.iter().any(|start| line.starts_with(start)))
}

/// Whether the last thing in some output is cargo at work.
pub fn is_building(output: &str) -> bool {
    const AT_WORK: [&str; 4] = [
        "   Compiling ",
        "    Blocking waiting for file lock",
        " Downloading crates",
        "    Updating ",
    ];
    let last = output.trim_end().lines().next_back().unwrap_or_default();
    AT_WORK.iter().any(|start| last.starts_with(start))
}

/// Whether this is `cargo test` or the like.
pub fn runs_tests(command: &[String]) -> bool {
    build_step(command).is_some_and(|build| build.ends_with(&["--no-run".into()]))
}

/// A launch's [`build_step`], unseen and with no time limit.
pub fn building(launch: &Launch) -> Option<Launch> {
    let step = build_step(&launch.words())?;
    Some(Launch {
        command: step.into_iter().map(OsString::from).collect(),
        mode: Mode::Background { timeout: None },
        ..launch.clone()
    })
}

/// The cargo command that builds what this one runs, and runs nothing.
pub fn build_step(command: &[String]) -> Option<Vec<String>> {
    let mut words: Vec<_> = command
        .iter()
        .take_while(|word| *word != "--")
        .cloned()
        .collect();
    if Path::new(words.first()?).file_stem()? != "cargo" {
        return None;
    }
    // Flags and a `+toolchain` may stand between `cargo` and its subcommand.
    let subcommand = words[1..]
        .iter_mut()
        .find(|word| !word.starts_with(['-', '+']))?;
    match subcommand.as_str() {
        "test" | "t" | "bench" | "nextest" => words.push("--no-run".into()),
        "run" | "r" | "build" | "b" => *subcommand = "build".into(),
        _ => return None,
    }
    Some(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_build_error_that_a_test_printed_is_not_a_failed_build() {
        assert!(shows_failed_build(
            "error[E0308]: mismatched types\nerror: could not compile `a` (lib)\n"
        ));
        assert!(!shows_failed_build(
            "error: could not compile `ui`\n\
             test result: FAILED. 0 passed\nerror: test failed\n"
        ));
    }

    #[test]
    fn the_build_step_runs_nothing() {
        let step =
            |line: &str| build_step(&shlex::split(line).unwrap()).map(|words| words.join(" "));
        assert_eq!(
            step("cargo +beta test db -- --exact").unwrap(),
            "cargo +beta test db --no-run"
        );
        assert_eq!(
            step("cargo -q run --bin a -- x").unwrap(),
            "cargo -q build --bin a"
        );
        assert_eq!(step("cargo publish"), None);
        assert_eq!(step("make test"), None);
    }
}
