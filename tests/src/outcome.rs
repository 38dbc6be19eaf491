//! What a finished command printed, with assertions that show all of it when they fail.

use std::fmt;
use std::process::{Command, ExitStatus};

use serde_json::Value;

/// A finished command.
pub struct Outcome {
    command: String,
    /// How it ended.
    pub status: ExitStatus,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
}

impl Outcome {
    /// Runs a command to its end.
    #[track_caller]
    pub fn of(command: &mut Command) -> Self {
        let shown = format!(
            "{:?} {:?}",
            command.get_program(),
            command.get_args().collect::<Vec<_>>()
        );
        let output = command
            .output()
            .unwrap_or_else(|error| panic!("cannot start {shown}: {error}"));
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            command: shown,
            status: output.status,
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    /// Asserts the exit code.
    #[track_caller]
    pub fn code(self, expected: i32) -> Self {
        assert_eq!(self.status.code(), Some(expected), "{self}");
        self
    }

    /// Asserts exit code 0.
    #[track_caller]
    pub fn success(self) -> Self {
        self.code(0)
    }

    /// Asserts that stdout or stderr holds this text.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "expected {text:?} from {self}"
        );
        self
    }

    /// Asserts that neither stdout nor stderr holds this text.
    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            "did not expect {text:?} from {self}"
        );
        self
    }

    /// The names of the packages that cargo says it compiled, sorted.
    pub fn compiled(&self) -> Vec<&str> {
        let lines = self.stderr.lines();
        let packages = lines.filter_map(|line| line.trim().strip_prefix("Compiling "));
        let mut names: Vec<_> = packages.filter_map(|rest| rest.split(' ').next()).collect();
        names.sort_unstable();
        names
    }

    /// The last line of `--message-format json`, after checking that every line is an object with a
    /// `reason`.
    #[track_caller]
    pub fn summary(&self) -> Value {
        let mut lines = records(&self.stdout);
        assert!(
            lines.iter().all(|line| line["reason"].is_string()),
            "a line has no reason: {self}"
        );
        let last = lines.pop().unwrap_or_default();
        assert_eq!(last["reason"], "summary", "{self}");
        last
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} ({})\n--- stdout\n{}--- stderr\n{}",
            self.command, self.status, self.stdout, self.stderr
        )
    }
}

/// Parses JSON Lines, and panics on any line that is not JSON.
pub fn records(text: &str) -> Vec<Value> {
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap_or_else(|error| panic!("{error}: {line}")))
        .collect()
}

/// The text under one key of each object in a list of the summary.
#[track_caller]
pub fn listed(summary: &Value, list: &str, key: &str) -> Vec<String> {
    let Some(items) = summary[list].as_array() else {
        panic!("no `{list}` in {summary}");
    };
    let text = |item: &Value| item[key].as_str().expect("the key holds text").to_owned();
    items.iter().map(text).collect()
}
