//! Plants faults one at a time and records the tests' runs. What is recorded is kept, and not
//! recorded again.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use debug_probe_tests::{Outcome, Project, binary, records, target_dir};
use serde::{Deserialize, Serialize};

use crate::mutate::{self, Fault, Kind};
use crate::subjects::{CONCURRENT_TEST, Subject};

const SEED: u64 = 1;
pub const GOOD_RUNS: usize = 6;
/// How often the concurrent clients run without a fault, and with each.
pub const GOOD_CLIENT_RUNS: usize = 8;
const BAD_CLIENT_RUNS: usize = 2;

#[derive(Default, Serialize, Deserialize)]
pub struct Recording {
    /// The faults that failed a test.
    pub cases: Vec<Case>,
    /// How many faults were planted, with those that did not compile or that no test noticed.
    pub planted: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Case {
    pub fault: Fault,
    /// The failing run of the crate's own tests.
    pub suite: Option<String>,
    /// The failing runs of the concurrent clients.
    pub clients: Vec<String>,
    /// Whether the location of any panic in the crate's own tests lies in the faulty function.
    pub panic_names_it: bool,
    /// Whether the fault was kept aside while `diff` was tuned.
    pub unseen: bool,
}

/// Where a subject's runs are kept.
pub fn store(subject: &Subject) -> PathBuf {
    target_dir().join("tmp/faults").join(subject.name)
}

pub fn recording(subject: &Subject) -> Recording {
    let index = store(subject).join("faults.json");
    if let Ok(bytes) = fs::read(&index) {
        return serde_json::from_slice(&bytes).expect("the index is ours");
    }
    let recording = Recorder {
        subject,
        project: subject.probed(),
        timeout: Duration::from_secs(60),
    }
    .record();
    fs::write(index, serde_json::to_vec(&recording).expect("it is JSON"))
        .expect("the store is writable");
    recording
}

#[derive(Clone, Copy, PartialEq)]
enum Tests {
    /// The crate's own tests.
    Suite,
    /// Our test of concurrent clients.
    Clients,
}

struct Recorder<'a> {
    subject: &'a Subject,
    project: Project,
    /// A fault may make the tests hang, so they get a few times as long as a good run took.
    timeout: Duration,
}

impl Recorder<'_> {
    fn record(mut self) -> Recording {
        assert!(self.builds(), "{} does not build", self.subject.name);
        let start = Instant::now();
        for run in 0..GOOD_RUNS {
            self.good(&format!("good-{run}"), Tests::Suite);
        }
        let usual = start.elapsed() / GOOD_RUNS as u32;
        for run in (0..GOOD_CLIENT_RUNS).filter(|_| self.subject.has_clients()) {
            self.good(&format!("clients-{run}"), Tests::Clients);
        }
        self.timeout = Duration::from_secs(6) + 3 * usual;
        let mut recording = Recording::default();
        let mut failing = 0;
        for fault in self.candidates() {
            if failing == self.subject.tuning + self.subject.unseen {
                break;
            }
            recording.planted += 1;
            let source = self.project.read(&fault.file);
            self.project.write(&fault.file, fault.planted_in(&source));
            let unseen = failing >= self.subject.tuning;
            if self.builds() {
                let case = self.case(&fault, recording.planted, unseen);
                failing += usize::from(case.suite.is_some());
                if case.suite.is_some() || !case.clients.is_empty() {
                    recording.cases.push(case);
                }
            }
            self.project.write(&fault.file, source);
            eprintln!(
                "{}: {failing} of {} planted faults fail a test",
                self.subject.name, recording.planted
            );
        }
        recording
    }

    fn case(&self, fault: &Fault, number: usize, unseen: bool) -> Case {
        let failure = |name: String, tests| {
            let outcome = self.test(&name, tests);
            self.keep(&name, !outcome.status.success())
                .then_some((name, outcome))
        };
        let suite = failure(format!("fault-{number}"), Tests::Suite);
        let client_runs = (0..BAD_CLIENT_RUNS).take_while(|_| self.subject.has_clients());
        let clients = client_runs
            .map_while(|run| failure(format!("fault-{number}-clients-{run}"), Tests::Clients));
        let panic_names_it = suite.iter().any(|(_, outcome)| {
            [&outcome.stdout, &outcome.stderr]
                .iter()
                .flat_map(|text| text.split("panicked at ").skip(1))
                .any(|place| fault.holds(place))
        });
        let suite = suite.map(|(name, _)| name);
        let clients = clients.map(|(name, _)| name).collect();
        Case {
            fault: fault.clone(),
            suite,
            clients,
            panic_names_it,
            unseen,
        }
    }

    /// The faults in functions that the tests reach, shuffled, with the four kinds taking turns.
    fn candidates(&self) -> Vec<Fault> {
        let runs = ["good-0", "clients-0"]
            .map(|run| fs::read_to_string(store(self.subject).join(run).join("log.jsonl")));
        let logs = runs.into_iter().flatten().flat_map(|log| records(&log));
        let reached: HashSet<_> = logs
            .filter_map(|record| record["at"].as_str().map(String::from))
            .collect();
        let files = self.project.snapshot().into_keys().filter(|path| {
            path.starts_with("src") && path.extension().is_some_and(|end| end == "rs")
        });
        let mut faults: Vec<_> = files
            .flat_map(|path| mutate::faults(&path.to_string_lossy(), &self.project.read(&path)))
            .collect();
        faults.retain(|fault| {
            reached.contains(&format!("{}:{}", fault.file, fault.function.lines.start))
        });
        fastrand::Rng::with_seed(SEED).shuffle(&mut faults);
        let mut turns = [0; Kind::ALL.len()];
        faults.sort_by_cached_key(|fault| {
            turns[fault.kind as usize] += 1;
            turns[fault.kind as usize]
        });
        faults
    }

    fn good(&self, name: &str, tests: Tests) {
        self.test(name, tests).success();
        self.keep(name, true);
    }

    fn builds(&self) -> bool {
        self.run(
            "build",
            &[&["cargo", "test", "--no-run"], self.subject.targets].concat(),
        )
        .status
        .success()
    }

    fn test(&self, name: &str, tests: Tests) -> Outcome {
        let seconds = self.timeout.as_secs().to_string();
        let mut command = vec!["timeout", &seconds, "cargo", "test", "--no-fail-fast"];
        command.extend(self.subject.targets.iter().chain(&["--"]));
        if tests == Tests::Clients {
            command.push(CONCURRENT_TEST);
        } else {
            command.extend(
                self.subject
                    .skipped
                    .iter()
                    .flat_map(|test| ["--skip", test]),
            );
        }
        self.run(name, &command)
    }

    fn run(&self, name: &str, words: &[&str]) -> Outcome {
        let mut command = self.project.command(binary());
        command.args(["run", "--name", name, "--"]).args(words);
        // A lint must not stop a faulty build, and an endless loop must not fill the disk.
        command
            .env("RUSTFLAGS", "--cap-lints=allow")
            .env("DEBUG_PROBE_LOG_LIMIT", "30000000");
        if self.subject.has_clients() {
            // `self` holds the whole database, which the default limit would cut.
            command.env("DEBUG_PROBE_VALUE_LIMIT", "8192");
        }
        Outcome::of(&mut command)
    }

    /// Takes a run out of the project, into the store if it is `wanted`.
    fn keep(&self, name: &str, wanted: bool) -> bool {
        let from = self.project.path(Path::new(".debug-probe/runs").join(name));
        let to = store(self.subject).join(name);
        for file in ["run.json", "log.jsonl"]
            .into_iter()
            .filter(|file| wanted && from.join(file).exists())
        {
            fs::create_dir_all(&to)
                .and_then(|()| fs::copy(from.join(file), to.join(file)))
                .expect("the store is writable");
        }
        fs::remove_dir_all(from).expect("the run was recorded");
        wanted
    }
}
