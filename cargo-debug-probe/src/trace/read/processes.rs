//! Tells which process wrote each record, though pids are used again and one process may write
//! several files.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use serde::Serialize;

use super::runs::PAUSE;
use crate::trace::record::{Json, Line, Time};

/// Two copies of a record are known as such if at most this many records lie between them.
const COPY_WINDOW: usize = 400_000;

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
    instance: u64,
    /// The pid of the process that started it.
    #[serde(skip)]
    pub(super) parent: Option<u64>,
    /// The same for all processes under one `run`.
    #[serde(skip)]
    pub run: Option<String>,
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
        let file = file_name(self.exe.as_deref()?.trim_end_matches(".exe"));
        Some(match file.rsplit_once('-') {
            Some((stem, end)) if is_cargo_hash(end) => stem,
            _ => file,
        })
    }

    /// Such as `server (pid 41)`.
    pub fn label(&self) -> String {
        match self.pid {
            Some(pid) => format!("{} (pid {pid})", self.name()),
            None => self.name().into(),
        }
    }

    fn of(line: &Line<'_>) -> Self {
        Self {
            pid: line.pid,
            instance: line.instance,
            first: line.ts,
            last: line.ts,
            ..Self::default()
        }
    }

    /// From a `process` record.
    fn announced(line: &Line<'_>) -> Self {
        let data = line.data;
        let text = |key| {
            let text = data.get(key)?.as_str()?;
            (!text.is_empty()).then(|| text.into())
        };
        Self {
            role: text("role"),
            exe: text("exe"),
            cwd: text("cwd"),
            args: data.get("args").map(arguments).unwrap_or_default(),
            test: data.get("test").is_some_and(|test| test.raw() == "true"),
            parent: data.get("ppid").and_then(Json::as_u64),
            run: data.get("run").map(|run| run.text().into()),
            header: Some(line.seq.unwrap_or(0)),
            ..Self::of(line)
        }
    }

    /// Whether a `process` record with this one's pid only says that it has opened another file.
    fn is_announced_again_by(&self, new: &Self, file: u32) -> bool {
        let is_same_program = self.exe == new.exe && self.role == new.role && self.run == new.run;
        // A new process would count its `seq` from the start again, at a later time.
        let has_restarted = self.first != new.first && self.header == new.header;
        is_same_program && !has_restarted && !self.files.contains(&file)
    }
}

/// A list of strings, or else one text with spaces in it.
fn arguments(args: Json<'_>) -> Vec<String> {
    serde_json::from_str(args.raw())
        .unwrap_or_else(|_| args.text().split(' ').map(String::from).collect())
}

/// The log may come from any system, so both separators count.
fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

fn is_cargo_hash(text: &str) -> bool {
    text.len() == 16 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// What each record says of its writer: the pid and the instance. A plain line says nothing.
type Writer = Option<(u64, u64)>;

fn writer(pid: Option<u64>, instance: u64) -> Writer {
    Some((pid?, instance))
}

#[derive(Default)]
pub struct Processes {
    pub all: Vec<Process>,
    /// The process that is writing each file under each pid.
    by_file: FxHashMap<(u32, Writer), usize>,
    /// The latest process with each pid.
    by_pid: FxHashMap<Writer, usize>,
    recent: RecentRecords,
}

impl Processes {
    /// Takes a `process` record. It starts a process, unless that one has only opened another file.
    pub fn announce(&mut self, line: &Line<'_>) -> usize {
        let file = line.place.file;
        // Plain lines before and after this point may be from different runs.
        self.by_file.remove(&(file, None));
        let new = Process::announced(line);
        let index = match self.latest_like(line) {
            Some(known) if self.all[known].is_announced_again_by(&new, file) => known,
            _ => self.add(new),
        };
        self.link(index, file)
    }

    /// The process that wrote a record, or `None` where the record was already read from another
    /// file.
    #[inline]
    pub fn attribute(&mut self, line: &Line<'_>, file_path: &str) -> Option<usize> {
        // A plain line has no pid, so only a long silence shows that its writer is a new one.
        let goes_on = |known: &Process| line.pid.is_some() || line.ts.since(known.last) < PAUSE;
        let key = (line.place.file, writer(line.pid, line.instance));
        let index = match self.by_file.get(&key) {
            Some(&known) if goes_on(&self.all[known]) => known,
            _ => self.unannounced(line, file_path),
        };
        let process = &mut self.all[index];
        process.first = process.first.min(line.ts);
        process.last = process.last.max(line.ts);
        let may_be_a_copy = process.files.len() > 1 && line.seq.is_some();
        if may_be_a_copy && !self.recent.insert(index, line) {
            return None;
        }
        Some(index)
    }

    fn unannounced(&mut self, line: &Line<'_>, file_path: &str) -> usize {
        let index = self.latest_like(line).unwrap_or_else(|| {
            let mut process = Process::of(line);
            if line.pid.is_none() {
                // Nothing but its file tells one writer of plain lines from another.
                process.role = Some(file_name(file_path).into());
            }
            self.add(process)
        });
        self.link(index, line.place.file)
    }

    fn latest_like(&self, line: &Line<'_>) -> Option<usize> {
        self.by_pid.get(&writer(line.pid, line.instance)).copied()
    }

    fn add(&mut self, process: Process) -> usize {
        let index = self.all.len();
        if process.pid.is_some() {
            let writer = writer(process.pid, process.instance);
            self.by_pid.insert(writer, index);
        }
        self.all.push(process);
        index
    }

    fn link(&mut self, index: usize, file: u32) -> usize {
        let process = &mut self.all[index];
        process.files.push(file);
        let writer = writer(process.pid, process.instance);
        self.by_file.insert((file, writer), index);
        index
    }
}

/// Hashes of the latest records of processes that wrote several files, in bounded memory.
#[derive(Default)]
struct RecentRecords {
    newer: FxHashSet<u64>,
    older: FxHashSet<u64>,
}

impl RecentRecords {
    /// Whether the record is new.
    fn insert(&mut self, process: usize, line: &Line<'_>) -> bool {
        if self.newer.len() >= COPY_WINDOW {
            std::mem::swap(&mut self.newer, &mut self.older);
            self.newer.clear();
        }
        let hash = FxBuildHasher.hash_one((line.ts, line.event, process, line.seq));
        !self.older.contains(&hash) && self.newer.insert(hash)
    }
}
