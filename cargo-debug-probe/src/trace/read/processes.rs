//! Tells which process wrote each record, though pids are used again and one process may write
//! several files.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::runs::PAUSE;
use crate::trace::record::{Json, Line, Time};

/// How many records apart two copies of one may be, at least, and still be known as twins.
const TWIN_WINDOW: usize = 400_000;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Process {
    /// `None` for plain lines.
    pub pid: Option<u64>,
    pub role: Option<String>,
    pub exe: Option<String>,
    pub cwd: Option<String>,
    pub args: Vec<String>,
    /// Whether it is a test binary.
    pub test: bool,
    pub first: Time,
    pub last: Time,
    #[serde(skip)]
    pub(super) parent: Option<u64>,
    /// The same for all processes under one `run`.
    #[serde(skip)]
    pub(super) run: Option<String>,
    #[serde(skip)]
    pub(super) files: Vec<u32>,
    /// The `seq` of its `process` record, where it has one.
    #[serde(skip)]
    header: Option<u64>,
}

impl Process {
    /// The role, or else the program.
    pub fn name(&self) -> &str {
        self.role
            .as_deref()
            .or_else(|| self.program())
            .unwrap_or("process")
    }

    /// The executable's name, without the hash that cargo gives a test binary.
    pub fn program(&self) -> Option<&str> {
        let name = self
            .exe
            .as_deref()?
            .trim_end_matches(".exe")
            .rsplit(['/', '\\'])
            .next()?;
        let is_hash =
            |text: &str| text.len() == 16 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        Some(
            name.rsplit_once('-')
                .filter(|(_, end)| is_hash(end))
                .map_or(name, |(stem, _)| stem),
        )
    }

    /// Such as `server (pid 41)`.
    pub fn label(&self) -> String {
        self.pid.map_or_else(
            || self.name().into(),
            |pid| format!("{} (pid {pid})", self.name()),
        )
    }

    fn of(line: &Line<'_>) -> Self {
        Self {
            pid: line.pid,
            first: line.ts,
            last: line.ts,
            ..Self::default()
        }
    }

    fn announced(line: &Line<'_>) -> Self {
        let text = |key| {
            line.data
                .get(key)?
                .as_str()
                .map(String::from)
                .filter(|text| !text.is_empty())
        };
        let args = line.data.get("args").map(|args| {
            Vec::deserialize(args.to_value())
                .unwrap_or_else(|_| args.text().split(' ').map(String::from).collect())
        });
        Self {
            role: text("role"),
            exe: text("exe"),
            cwd: text("cwd"),
            args: args.unwrap_or_default(),
            test: line
                .data
                .get("test")
                .is_some_and(|test| test.raw() == "true"),
            parent: line.data.get("ppid").and_then(Json::as_u64),
            run: line.data.get("run").map(|run| run.text().into()),
            header: Some(line.seq.unwrap_or(0)),
            ..Self::of(line)
        }
    }
}

#[derive(Default)]
pub struct Processes {
    pub all: Vec<Process>,
    by_file: FxHashMap<(u32, Option<u64>), usize>,
    by_pid: FxHashMap<u64, usize>,
    /// Fingerprints of recent records of processes that wrote several files: the newer set, then
    /// the older.
    recent: [FxHashSet<u64>; 2],
}

impl Processes {
    /// Takes a `process` record. It starts a process, unless that one has only opened another file.
    pub fn announce(&mut self, line: &Line<'_>) -> usize {
        let new = Process::announced(line);
        let known = line
            .pid
            .and_then(|pid| self.by_pid.get(&pid).copied())
            .filter(|&known| {
                let known = &self.all[known];
                !known.files.contains(&line.place.file)
                    && (known.exe == new.exe && known.role == new.role && known.run == new.run)
                    && (known.first == new.first || known.header != new.header)
            });
        // Plain lines before and after this point may be from different runs.
        self.by_file.remove(&(line.place.file, None));
        let index = known.unwrap_or_else(|| self.add(new));
        self.link(index, line.place.file)
    }

    /// The process that wrote a record, or `None` where the record was already read from another
    /// file.
    #[inline]
    pub fn attribute(&mut self, line: &Line<'_>, file_name: &str) -> Option<usize> {
        let known = self.by_file.get(&(line.place.file, line.pid)).copied();
        let known = known
            .filter(|&known| line.pid.is_some() || line.ts.since(self.all[known].last) < PAUSE);
        let index = known.unwrap_or_else(|| self.unannounced(line, file_name));
        let process = &mut self.all[index];
        (process.first, process.last) = (process.first.min(line.ts), process.last.max(line.ts));
        let twin = process.files.len() > 1 && line.seq.is_some() && self.is_twin(index, line);
        (!twin).then_some(index)
    }

    fn unannounced(&mut self, line: &Line<'_>, file_name: &str) -> usize {
        let index = line
            .pid
            .and_then(|pid| self.by_pid.get(&pid).copied())
            .unwrap_or_else(|| {
                // Nothing but its file tells one writer of plain lines from another.
                let role = file_name
                    .rsplit(['/', '\\'])
                    .next()
                    .filter(|_| line.pid.is_none())
                    .map(String::from);
                self.add(Process {
                    role,
                    ..Process::of(line)
                })
            });
        self.link(index, line.place.file)
    }

    fn add(&mut self, process: Process) -> usize {
        self.by_pid
            .extend(process.pid.map(|pid| (pid, self.all.len())));
        self.all.push(process);
        self.all.len() - 1
    }

    fn link(&mut self, index: usize, file: u32) -> usize {
        self.all[index].files.push(file);
        self.by_file.insert((file, self.all[index].pid), index);
        index
    }

    fn is_twin(&mut self, process: usize, line: &Line<'_>) -> bool {
        let print = FxBuildHasher.hash_one((line.ts, line.event, process, line.seq));
        if self.recent[0].len() >= TWIN_WINDOW {
            self.recent.swap(0, 1);
            self.recent[0].clear();
        }
        self.recent[1].contains(&print) || !self.recent[0].insert(print)
    }
}
