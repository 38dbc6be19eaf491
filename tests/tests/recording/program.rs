//! Runs the `recording` fixture on its own or under `run`, and checks what every log must satisfy.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use debug_probe_tests::{Outcome, Project, binary, records, repository, target_dir};
use serde_json::Value;

/// Both sinks write here.
pub const LOG: &str = "debug-difficult-bug.jsonl";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sink {
    Append,
    Spool,
}

pub const SINKS: [Sink; 2] = [Sink::Append, Sink::Spool];

pub fn fixture() -> Project {
    let project = Project::copy_of("tests/fixtures/recording");
    let dependency = format!(
        "[dependencies]\ndebug-probe = {{ path = '{}' }}\n",
        repository().join("debug-probe").display()
    );
    project.write("Cargo.toml", project.read("Cargo.toml") + &dependency);
    project
}

pub fn program() -> &'static Path {
    static PROGRAM: OnceLock<PathBuf> = OnceLock::new();
    PROGRAM.get_or_init(|| {
        let target = target_dir().join("tmp/recording");
        Outcome::of(
            fixture()
                .command("cargo")
                .args(["build", "--target-dir"])
                .arg(&target),
        )
        .success();
        target.join("debug/recording")
    })
}

/// A folder to run the program in.
pub struct Stage {
    pub project: Project,
    sink: Sink,
}

impl Stage {
    pub fn new(sink: Sink) -> Self {
        let project = Project::package("stage");
        project.write("src/lib.rs", "");
        Self { project, sink }
    }

    pub fn command(&self, args: &[&str]) -> Command {
        self.command_after(":", args)
    }

    /// The program, started by a shell that has first run `setup`.
    pub fn command_after(&self, setup: &str, args: &[&str]) -> Command {
        let mut command = self.project.command(if self.sink == Sink::Spool {
            binary()
        } else {
            Path::new("env")
        });
        if self.sink == Sink::Spool {
            command.args(["run", "--name", "case", "--log", LOG, "--"]);
        }
        command
            .args(["sh", "-c", &format!(r#"{setup}; exec "$0" "$@""#)])
            .arg(program())
            .args(args);
        command
    }

    #[track_caller]
    pub fn run(&self, args: &[&str]) -> Outcome {
        Outcome::of(&mut self.command(args))
    }

    /// The log's records, once every line has parsed, and every process has introduced itself and
    /// counted up.
    #[track_caller]
    pub fn log(&self) -> Vec<Value> {
        let log = records(&self.project.read(LOG));
        let mut last = BTreeMap::new();
        for record in &log {
            let before = last.insert(record["pid"].as_u64(), record["seq"].as_u64().unwrap());
            assert_eq!(
                before.is_none(),
                record["kind"] == "process",
                "{:?}: {record}",
                self.sink
            );
            assert!(
                before < record["seq"].as_u64(),
                "{:?}: {record} after {before:?}",
                self.sink
            );
        }
        log
    }

    #[track_caller]
    pub fn wait_for(&self, file: &str) {
        wait_until(file, || self.project.path(file).exists());
    }
}

#[track_caller]
pub fn wait_until(what: &str, done: impl Fn() -> bool) {
    let began = Instant::now();
    while !done() {
        assert!(
            began.elapsed() < Duration::from_secs(60),
            "waited in vain for {what}"
        );
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// The `data` of the records whose event name ends so.
pub fn data<'a>(log: &'a [Value], event: &str) -> Vec<&'a Value> {
    let named = log
        .iter()
        .filter(|record| record["event"].as_str().unwrap().rsplit("::").next() == Some(event));
    named.map(|record| &record["data"]).collect()
}

/// How many ticks each thread wrote, least first, after checking that they are 0, 1, 2… with none
/// missing or repeated.
#[track_caller]
pub fn ticks(log: &[Value]) -> Vec<u64> {
    let mut counts = BTreeMap::new();
    for record in log.iter().filter(|record| record["event"] == "tick") {
        let count = counts
            .entry((record["pid"].as_u64(), record["thread"].as_u64()))
            .or_insert(0);
        assert_eq!(
            record["data"],
            serde_json::json!({ "n": *count, "text": "x".repeat(*count as usize % 50) }),
            "{record}"
        );
        *count += 1;
    }
    let mut counts: Vec<_> = counts.into_values().collect();
    counts.sort_unstable();
    counts
}
