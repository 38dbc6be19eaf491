//! Groups processes into runs, where several were appended to one log.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use rustc_hash::FxHashSet;

use super::Process;
use crate::trace::record::Time;

/// A silence of this many nanoseconds between two processes ends a run.
pub const PAUSE: u64 = 5 * 60 * 1_000_000_000;

/// Which of a log's runs to read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pick {
    #[default]
    Last,
    /// The last run of each file, so that no file that the user named is left out.
    LastOfEach,
    /// From 1.
    Number(usize),
    All,
}

impl Pick {
    /// The numbers of the runs to read, or `None` where there is no such run.
    pub(super) fn among(self, processes: &[Process], run_of: &[usize]) -> Option<Vec<usize>> {
        let last = run_of.iter().copied().max();
        match self {
            Self::Last => Some(last.into_iter().collect()),
            Self::All => Some((1..=last.unwrap_or(0)).collect()),
            Self::Number(number) => (number <= last?).then(|| vec![number]),
            Self::LastOfEach => {
                let mut last_in = BTreeMap::new();
                for (process, &run) in processes.iter().zip(run_of) {
                    for file in &process.files {
                        last_in
                            .entry(file)
                            .and_modify(|last| *last = run.max(*last))
                            .or_insert(run);
                    }
                }
                let mut chosen: Vec<usize> = last_in.into_values().collect();
                chosen.sort_unstable();
                chosen.dedup();
                Some(chosen)
            }
        }
    }
}

impl FromStr for Pick {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match (text, text.parse()) {
            ("last", _) => Ok(Self::Last),
            ("all", _) => Ok(Self::All),
            (_, Ok(number @ 1..)) => Ok(Self::Number(number)),
            _ => Err("expected a number from 1, `last` or `all`"),
        }
    }
}

impl fmt::Display for Pick {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Last | Self::LastOfEach => f.write_str("last"),
            Self::Number(number) => number.fmt(f),
            Self::All => f.write_str("all"),
        }
    }
}

/// The number of each process's run, from 1.
pub fn split(processes: &[Process]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..processes.len()).collect();
    order.sort_by_key(|&index| processes[index].first);
    let mut run_of = vec![0; processes.len()];
    let mut number = 0;
    let mut run = Run::default();
    for index in order {
        if number == 0 || !run.goes_on_with(&processes[index]) {
            number += 1;
            run = Run::default();
        }
        run.add(&processes[index]);
        run_of[index] = number;
    }
    run_of
}

#[derive(Default)]
struct Run<'a> {
    /// What `run` gave all its processes.
    id: Option<&'a str>,
    last: Option<Time>,
    pids: FxHashSet<u64>,
    programs: FxHashSet<Program<'a>>,
    /// The process that started its test binaries.
    test_runner: Option<u64>,
}

/// What is the same about a process when its command is run again.
#[derive(PartialEq, Eq, Hash)]
struct Program<'a> {
    exe: &'a str,
    role: Option<&'a str>,
    args: &'a [String],
}

impl<'a> Program<'a> {
    fn of(process: &'a Process) -> Option<Self> {
        // nextest starts one binary once for each test, so there the arguments tell them apart.
        let runs_one_test = process.test && process.args.iter().any(|arg| arg == "--exact");
        Some(Self {
            exe: process.exe.as_deref()?,
            role: process.role.as_deref(),
            args: if runs_one_test { &process.args } else { &[] },
        })
    }
}

/// The process that started this one, if this is a test binary.
fn test_runner_of(process: &Process) -> Option<u64> {
    process.parent.filter(|_| process.test)
}

impl<'a> Run<'a> {
    /// Whether the next process to start belongs to this run. The surest sign decides.
    fn goes_on_with(&self, process: &Process) -> bool {
        if let (Some(ours), Some(its)) = (self.id, &process.run) {
            return ours == its;
        }
        let last = self.last.unwrap_or_default();
        let overlaps = process.first < last;
        let is_child = process
            .parent
            .is_some_and(|parent| self.pids.contains(&parent) && Some(parent) != process.pid);
        if overlaps || is_child {
            return true;
        }
        let is_repeat =
            Program::of(process).is_some_and(|program| self.programs.contains(&program));
        if is_repeat {
            return false;
        }
        match (self.test_runner, test_runner_of(process)) {
            (Some(ours), Some(its)) => ours == its,
            _ => process.first.since(last) < PAUSE,
        }
    }

    fn add(&mut self, process: &'a Process) {
        self.id = self.id.or(process.run.as_deref());
        self.last = self.last.max(Some(process.last));
        self.pids.extend(process.pid);
        self.programs.extend(Program::of(process));
        self.test_runner = self.test_runner.or(test_runner_of(process));
    }
}
