//! The programs in `fixtures/macros/recorded`, each built and run once for all the tests that read
//! its log.

use std::sync::LazyLock;

use debug_probe_tests::{Outcome, Project, records, repository};
use serde_json::Value;

pub struct Program {
    pub source: String,
    pub stdout: String,
    /// How it ends when given an argument.
    pub with_argument: Outcome,
    pub log: Vec<Value>,
    pub named_log: Vec<Value>,
}

static PROGRAMS: LazyLock<[Program; 2]> = LazyLock::new(|| {
    let project = Project::copy_of("tests/fixtures/macros/recorded");
    let runtime = format!(
        "[dependencies]\ndebug-probe = {{ path = '{}' }}",
        repository().join("debug-probe").display()
    );
    project.edit("Cargo.toml", "[dependencies]", &runtime);
    ["calls", "tasks"].map(|name| {
        let log = format!("{name}.jsonl");
        let mut run = project.command("cargo");
        run.args(["run", "-q", "--bin", name])
            .env("DEBUG_PROBE_LOG", &log);
        Program {
            stdout: Outcome::of(&mut run).success().stdout,
            source: project.read(format!("src/bin/{name}.rs")),
            log: records(&project.read(log)),
            named_log: records(&project.read("debug-named.jsonl")),
            with_argument: Outcome::of(run.args(["--", "argument"])),
        }
    })
});

pub fn calls() -> &'static Program {
    &PROGRAMS[0]
}

pub fn tasks() -> &'static Program {
    &PROGRAMS[1]
}

impl Program {
    /// The records of one kind for one event.
    pub fn all(&self, kind: &str, event: &str) -> Vec<&Value> {
        self.log
            .iter()
            .filter(|record| record["kind"] == kind && record["event"] == event)
            .collect()
    }

    /// The only such record.
    #[track_caller]
    pub fn one(&self, kind: &str, event: &str) -> &Value {
        let found = self.all(kind, event);
        assert_eq!(found.len(), 1, "{kind} of {event}: {found:?}");
        found[0]
    }

    /// `[outcome, data]` for each exit of a function.
    pub fn exits(&self, event: &str) -> Value {
        self.all("exit", event)
            .iter()
            .map(|exit| serde_json::json!([exit["outcome"], exit["data"]]))
            .collect()
    }

    /// Asserts that a record points at the line that holds this text.
    #[track_caller]
    pub fn assert_at(&self, record: &Value, text: &str) {
        let (path, line) = record["at"].as_str().unwrap().split_once(':').unwrap();
        assert!(path.starts_with("src/bin/"), "{record}");
        let line = self
            .source
            .lines()
            .nth(line.parse::<usize>().unwrap() - 1)
            .unwrap();
        assert!(line.contains(text), "{record} points at {line:?}");
    }
}
