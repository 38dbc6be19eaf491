//! The record of one run: what was run, on which source, and how it ended.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::host::process::Status;

/// Nothing in it holds a credential: text is redacted before it gets here.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    pub name: String,
    pub command: Vec<String>,
    /// Relative to the workspace root where it is inside; empty at the root.
    pub cwd: String,
    pub started: DateTime<Utc>,
    #[serde(flatten)]
    pub setting: Setting,
    /// Where `--log` sent the log.
    pub log: Option<PathBuf>,
    /// `None` while the command runs, and for good if we were killed first.
    pub end: Option<End>,
}

/// What a command's behaviour depends on, besides its arguments.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Setting {
    pub commit: Option<String>,
    /// `None` outside git.
    pub dirty: Option<bool>,
    pub toolchain: Option<String>,
    pub env: BTreeMap<String, String>,
    /// The event names of the probes in the source, where they were looked for.
    pub probes: Option<BTreeSet<String>>,
    /// Identifies the code, whatever probes were in it, so that a later edit makes this run stale.
    pub sources: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct End {
    pub status: Status,
    pub duration_ms: u64,
    /// The end of stdout and stderr. `None` where both were a terminal.
    pub output: Option<String>,
    pub build_failed: bool,
    /// The program was one of the workspace's own, built without probes.
    pub unprobed_binary: bool,
}

impl Run {
    /// The command as one would type it.
    pub fn command_line(&self) -> String {
        command_line(&self.command)
    }

    /// Why this run says nothing about which code runs.
    pub fn flaw(&self) -> Option<Flaw> {
        let end = self.end.as_ref()?;
        end.build_failed
            .then_some(Flaw::BuildFailed)
            .or(end.unprobed_binary.then_some(Flaw::UnprobedBinary))
    }
}

/// Why a log is no evidence about the probes that are in the source now.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flaw {
    BuildFailed,
    UnprobedBinary,
    /// Holds a probe, or a file with probes, that is newer than the log.
    OlderThan(String),
}

impl Flaw {
    pub fn remedy(&self) -> &'static str {
        match self {
            Self::BuildFailed => "mend the build, then run the command again",
            Self::UnprobedBinary => {
                "let cargo build it with the probes: `cargo debug-probe run -- cargo run`"
            }
            Self::OlderThan(_) => "reproduce again with `cargo debug-probe run -- COMMAND`",
        }
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BuildFailed => f.write_str("the build failed, so the program never ran"),
            Self::UnprobedBinary => {
                f.write_str("the binary that ran was built with no probes in it")
            }
            Self::OlderThan(newer) => {
                write!(f, "the log is older than the probes (`{newer}` is newer)")
            }
        }
    }
}

/// Words as one would type them in a shell.
pub fn command_line(words: &[String]) -> String {
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_else(|_| words.join(" "))
}

/// Whether an environment variable is a toolchain setting, and could not be a credential.
pub fn is_recorded_setting(name: &str) -> bool {
    const CREDENTIAL: [&str; 6] = ["TOKEN", "SECRET", "PASS", "CREDENTIAL", "KEY", "AUTH"];
    let upper = name.to_ascii_uppercase();
    (name.starts_with("RUST") || name.starts_with("CARGO_"))
        && !CREDENTIAL.iter().any(|word| upper.contains(word))
}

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
    let last_first = output
        .lines()
        .rev()
        .take_while(|line| !line.starts_with("test result:"));
    last_first
        .into_iter()
        .any(|line| GAVE_UP.iter().any(|start| line.starts_with(start)))
}

/// The cargo command that builds what this one runs, and runs nothing.
pub fn build_step(command: &[String]) -> Option<Vec<String>> {
    let mut words: Vec<_> = command
        .iter()
        .take_while(|word| *word != "--")
        .cloned()
        .collect();
    if std::path::Path::new(words.first()?).file_stem()? != "cargo" {
        return None;
    }
    let verb = words
        .iter()
        .skip(1)
        .position(|word| !word.starts_with(['-', '+']))?
        + 1;
    match words[verb].as_str() {
        "test" | "t" | "bench" | "nextest" => words.push("--no-run".into()),
        "run" | "r" | "build" | "b" => words[verb] = "build".into(),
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
            "error: could not compile `ui`\ntest result: FAILED. 0 passed\nerror: test failed\n"
        ));
    }

    #[test]
    fn credentials_are_not_settings() {
        for name in ["RUSTFLAGS", "RUST_LOG", "CARGO_PROFILE_DEV_DEBUG"] {
            assert!(is_recorded_setting(name), "{name}");
        }
        for name in [
            "CARGO_REGISTRY_TOKEN",
            "CARGO_REGISTRIES_CORP_SECRET_KEY",
            "RUSTUP_AUTH",
            "HOME",
        ] {
            assert!(!is_recorded_setting(name), "{name}");
        }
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
