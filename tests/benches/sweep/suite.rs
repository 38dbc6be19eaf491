//! Builds a crate's own tests, and runs each in a process of its own, so that a crash or a hang
//! names its test.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use debug_probe_tests::{Outcome, Project, records};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::crates::Crate;
use super::round::cached;

/// A test that takes longer than this without probes is left out.
const PLAIN_TIMEOUT: Duration = Duration::from_secs(1);
const PROBED_TIMEOUT: Duration = Duration::from_secs(60);
/// The selection, which follows `add` or `--probe`.
pub const EVERYTHING: [&str; 3] = ["src", "--branches", "--state"];
/// Each test's log closes at this size, so that a loop of millions of calls does not write
/// gigabytes.
const LOG_LIMIT: &str = "2M";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Ending {
    Passed,
    Failed,
    Crashed,
    TimedOut,
}

/// Where the probes of a build come from.
#[derive(Clone, Copy)]
pub enum Probes {
    /// Those in the source, if it has any.
    InSource,
    AtBuild,
    /// At build time, with `--locals`.
    WithLocals,
    /// At build time, with `--waits`.
    WithWaits,
}

impl Probes {
    fn build(self, project: &Project, cargo_args: &[&str]) -> Outcome {
        match self {
            Self::InSource => project.cargo(cargo_args),
            Self::AtBuild | Self::WithLocals | Self::WithWaits => {
                let mut run = [&["run", "--name", "build", "--probe"][..], &EVERYTHING].concat();
                run.extend(matches!(self, Self::WithLocals).then_some("--locals"));
                run.extend(matches!(self, Self::WithWaits).then_some("--waits"));
                project.probe(&[&run[..], &["--", "cargo"], cargo_args].concat())
            }
        }
    }

    /// After `add`, the last test's log stays in the tree, for `strip` to find.
    fn log(self) -> &'static str {
        match self {
            Self::InSource => "debug-difficult-bug.jsonl",
            Self::AtBuild | Self::WithLocals | Self::WithWaits => "../outside.jsonl",
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Suite {
    /// By target and test name.
    pub endings: BTreeMap<String, Ending>,
    pub warnings: BTreeSet<String>,
    /// The `path:line` of each function that wrote a record.
    pub entered: BTreeSet<String>,
    /// Counted only with locals.
    #[serde(default)]
    pub values: Values,
}

/// The arguments, results, state and locals in some logs.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Values {
    pub all: usize,
    /// How many were only a type's name, by that name without its parameters.
    pub type_names: BTreeMap<String, usize>,
}

impl Values {
    fn count(&mut self, log: &str) {
        for line in log.lines() {
            let record: Value = serde_json::from_str(line).unwrap_or_default();
            let data = &record["data"];
            match text(&record["kind"]) {
                "local" if data["how"] != "turn" => self.add(&data["value"]),
                "enter" | "exit" => {
                    let fields = data.as_object().into_iter().flatten();
                    for (_, value) in fields.filter(|(key, _)| !key.starts_with("panic")) {
                        self.add(value);
                    }
                }
                _ => {}
            }
        }
    }

    fn add(&mut self, value: &Value) {
        self.all += 1;
        // A text such as `<b>` has no path in it.
        if let Some(name) = text(value).strip_prefix('<')
            && (name.contains("::") || name.contains("fn("))
            && !name.contains("</")
        {
            let kind = if name.ends_with("}}>") {
                "closures"
            } else {
                name
            };
            let kind = kind.split(['<', '>']).next().unwrap_or_default();
            *self.type_names.entry(kind.to_owned()).or_default() += 1;
        }
    }
}

impl Suite {
    /// The crate's tests without probes. They are run once, and then kept.
    pub fn plain(project: &Project, krate: &Crate) -> Self {
        cached(krate, "plain", true, || {
            let all = |_: &str| true;
            Self::run(
                project,
                Probes::InSource,
                krate.features,
                PLAIN_TIMEOUT,
                all,
            )
            .unwrap_or_else(|error| panic!("{error}"))
        })
    }

    /// Those of these tests that were quick, with probes.
    pub fn again(&self, project: &Project, krate: &Crate, probes: Probes) -> Result<Self, String> {
        let is_quick = |test: &str| self.endings.get(test) != Some(&Ending::TimedOut);
        Self::run(project, probes, krate.features, PROBED_TIMEOUT, is_quick)
    }

    /// Each quick test that ended otherwise with probes.
    pub fn changes(&self, probed: &Self) -> Vec<String> {
        let quick = self
            .endings
            .iter()
            .filter(|(_, it)| **it != Ending::TimedOut);
        let changed = quick.filter(|(test, before)| probed.endings.get(*test) != Some(before));
        let describe = |(test, before)| match probed.endings.get(test) {
            Some(after) => format!("{test}: {before:?}, then {after:?}"),
            None => format!("{test}: {before:?}, then missing"),
        };
        changed.map(describe).collect()
    }

    /// Runs the wanted tests, each for `timeout` at most. An error holds what the compiler said.
    fn run(
        project: &Project,
        probes: Probes,
        features: &str,
        timeout: Duration,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Self, String> {
        let build = probes.build(
            project,
            &[
                "test",
                "--no-run",
                "--tests",
                "--message-format=json",
                "--features",
                features,
            ],
        );
        let mut messages = records(&build.stdout);
        let root = project.path("Cargo.toml");
        messages.retain(|message| {
            message["manifest_path"]
                .as_str()
                .is_some_and(|path| Path::new(path) == root)
        });
        let said = |level: &'static str| {
            messages
                .iter()
                .map(|message| &message["message"])
                .filter(move |message| message["level"] == level)
        };
        if !build.status.success() {
            return Err(said("error")
                .map(|error| text(&error["rendered"]))
                .chain([build.stderr.as_str()])
                .collect());
        }
        let mut suite = Self {
            warnings: said("warning").map(describe).collect(),
            ..Self::default()
        };
        for artifact in messages
            .iter()
            .filter(|message| message["reason"] == "compiler-artifact")
        {
            let Some(binary) = artifact["executable"]
                .as_str()
                .filter(|_| artifact["profile"]["test"] == true)
            else {
                continue;
            };
            let target = format!(
                "{} {}",
                text(&artifact["target"]["kind"][0]),
                text(&artifact["target"]["name"])
            );
            let listing =
                Outcome::of(project.command(binary).args(["--list", "--format=terse"])).success();
            for test in listing
                .stdout
                .lines()
                .filter_map(|line| line.strip_suffix(": test"))
            {
                let name = format!("{target}: {test}");
                if is_wanted(&name) {
                    let ending = suite.run_one(project, probes, binary, test, timeout);
                    suite.endings.insert(name, ending);
                }
            }
        }
        Ok(suite)
    }

    fn run_one(
        &mut self,
        project: &Project,
        probes: Probes,
        binary: &str,
        test: &str,
        timeout: Duration,
    ) -> Ending {
        let log = project.path(probes.log());
        let _ = fs::remove_file(&log);
        let mut command = project.command(binary);
        command
            .args(["--exact", test])
            .env("CARGO_MANIFEST_DIR", project.root())
            .env("DEBUG_PROBE_LOG", &log);
        let ending = finish(command.env("DEBUG_PROBE_LOG_LIMIT", LOG_LIMIT), timeout);
        let log = fs::read_to_string(log).unwrap_or_default();
        if let Probes::WithLocals = probes {
            self.values.count(&log);
        }
        for rest in log.split(r#""kind":"enter","at":""#).skip(1) {
            let at = rest.split('"').next().unwrap_or_default();
            if !self.entered.contains(at) {
                self.entered.insert(at.to_owned());
            }
        }
        ending
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A warning and its place. Probes move columns, but no line.
fn describe(warning: &Value) -> String {
    let place = &warning["spans"][0];
    format!(
        "{}:{}: {}",
        text(&place["file_name"]),
        place["line_start"],
        text(&warning["message"])
    )
}

fn finish(command: &mut Command, timeout: Duration) -> Ending {
    let mut child = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .expect("the test starts");
    let start = Instant::now();
    loop {
        match child
            .try_wait()
            .expect("the test is our child")
            .map(|status| status.code())
        {
            Some(Some(0)) => return Ending::Passed,
            Some(Some(_)) => return Ending::Failed,
            Some(None) => return Ending::Crashed,
            None if start.elapsed() > timeout => {
                child
                    .kill()
                    .and_then(|()| child.wait())
                    .expect("the test can be stopped");
                return Ending::TimedOut;
            }
            None => thread::sleep(start.elapsed() / 8 + Duration::from_millis(1)),
        }
    }
}

/// How many probes are in the library, by the symbols of their statics. The others are behind a
/// `cfg` that is off.
pub fn compiled_probes(project: &Project, features: &str) -> usize {
    let build = project
        .cargo(&[
            "build",
            "--lib",
            "--message-format=json",
            "--features",
            features,
        ])
        .success();
    let artifacts = records(&build.stdout);
    let library = artifacts
        .iter()
        .rfind(|message| message["reason"] == "compiler-artifact")
        .expect("a library");
    let bytes = fs::read(text(&library["filenames"][0])).expect("cargo wrote the library");
    let symbols = bytes
        .split(|&byte| byte == 0)
        .filter_map(|symbol| str::from_utf8(symbol).ok());
    let hashes = symbols.filter_map(|symbol| symbol.split_once("13__DEBUG_PROBE17h")?.1.get(..16));
    hashes.collect::<BTreeSet<_>>().len()
}
