//! Runs the `recording` fixture on its own or under `run`, and checks what every log must satisfy.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use debug_probe_tests::{Outcome, Project, binary, records, repository, target_dir};
use serde_json::Value;

/// Every sink writes here.
pub const LOG: &str = "debug-difficult-bug.jsonl";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sink {
    /// The program is started by itself.
    Append,
    /// It is under `run`. Windows has no spool, so there this is the same as the next.
    Spool,
    /// It is under `run` with no spool, as every program on Windows is.
    AppendUnderRun,
}

pub const SINKS: [Sink; 3] = [Sink::Append, Sink::Spool, Sink::AppendUnderRun];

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
        target.join(format!("debug/recording{}", std::env::consts::EXE_SUFFIX))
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

    /// The program, started on Unix by a shell that has first run `setup`.
    pub fn command_after(&self, setup: &str, args: &[&str]) -> Command {
        let spool = match self.sink {
            Sink::AppendUnderRun => "DEBUG_PROBE_SPOOL=/no/such/folder",
            Sink::Append | Sink::Spool => "",
        };
        let script = format!(r#"{setup}; {spool} exec "$0" "$@""#);
        let mut words = Vec::new();
        if self.sink != Sink::Append {
            words.push(binary().as_os_str());
            words.extend(["run", "--name", "case", "--log", LOG, "--"].map(OsStr::new));
        }
        if cfg!(unix) {
            words.extend(["sh", "-c", &script].map(OsStr::new));
        }
        words.push(program().as_os_str());
        let mut command = self.project.command(words[0]);
        command.args(&words[1..]).args(args);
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

    #[cfg(unix)]
    #[track_caller]
    pub fn wait_for(&self, file: &str) {
        wait_until(file, || self.project.path(file).exists());
    }
}

#[cfg(unix)]
#[track_caller]
pub fn wait_until(what: &str, done: impl Fn() -> bool) {
    use std::time::{Duration, Instant};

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
