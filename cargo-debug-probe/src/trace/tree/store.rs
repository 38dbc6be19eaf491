//! Keeps the records of a run compactly: each name once, and all `data` in one string.

use rustc_hash::FxHashMap;

use super::NONE;
use crate::trace::record::{Json, Kind, Outcome, Place, Record, Time};

const ABSENT: u64 = u64::MAX;

#[derive(Default)]
pub struct Store {
    entries: Vec<Entry>,
    data: String,
    names: Vec<Box<str>>,
    ids: FxHashMap<Box<str>, u32>,
    /// The latest time on each thread of each process.
    clocks: FxHashMap<(usize, u64), Time>,
}

struct Entry {
    ts: Time,
    seq: u64,
    call: u64,
    parent: u64,
    ns: u64,
    thread: u64,
    data_start: usize,
    line: u64,
    data_length: u32,
    file: u32,
    process: u32,
    event: u32,
    at: u32,
    test: u32,
    kind: Kind,
    outcome: Option<Outcome>,
}

impl Store {
    pub fn push(&mut self, record: &Record<'_>) {
        let mut ts = record.ts;
        // The lines of one thread are in order, even where the system's clock was set back.
        if record.seq.is_some() {
            let clock = self
                .clocks
                .entry((record.process, record.thread))
                .or_insert(ts);
            ts = ts.max(*clock);
            *clock = ts;
        }
        let entry = Entry {
            ts,
            seq: record.seq.unwrap_or(ABSENT),
            call: record.call.unwrap_or(ABSENT),
            parent: record.parent.unwrap_or(ABSENT),
            ns: record.ns.unwrap_or(ABSENT),
            thread: record.thread,
            data_start: self.data.len(),
            line: record.place.line,
            data_length: record.data.raw().len() as u32,
            file: record.place.file,
            process: record.process as u32,
            event: self.intern(record.event),
            at: record.at.map_or(NONE, |at| self.intern(at)),
            test: record.test.map_or(NONE, |test| self.intern(test)),
            kind: record.kind,
            outcome: record.outcome,
        };
        self.entries.push(entry);
        self.data.push_str(record.data.raw());
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn sort(&mut self) {
        let key = |entry: &Entry| (entry.ts, entry.process, entry.seq);
        if !self.entries.is_sorted_by_key(key) {
            self.entries.sort_by_key(key);
        }
    }

    #[inline]
    pub(super) fn get(&self, index: u32) -> Record<'_> {
        let entry = &self.entries[index as usize];
        let name = |id: u32| self.names.get(id as usize).map(|name| &**name);
        Record {
            ts: entry.ts,
            event: name(entry.event).unwrap_or_default(),
            kind: entry.kind,
            data: Json::from_raw(
                &self.data[entry.data_start..entry.data_start + entry.data_length as usize],
            ),
            process: entry.process as usize,
            thread: entry.thread,
            seq: present(entry.seq),
            at: name(entry.at),
            test: name(entry.test),
            call: present(entry.call),
            parent: present(entry.parent),
            outcome: entry.outcome,
            ns: present(entry.ns),
            place: Place {
                file: entry.file,
                line: entry.line,
            },
        }
    }

    /// A record's kind, process, call and parent.
    pub(super) fn linkage(&self, index: u32) -> (Kind, u32, Option<u64>, Option<u64>) {
        let entry = &self.entries[index as usize];
        (
            entry.kind,
            entry.process,
            present(entry.call),
            present(entry.parent),
        )
    }

    fn intern(&mut self, name: &str) -> u32 {
        self.ids.get(name).copied().unwrap_or_else(|| {
            let id = self.names.len() as u32;
            self.names.push(name.into());
            self.ids.insert(name.into(), id);
            id
        })
    }
}

fn present(number: u64) -> Option<u64> {
    Some(number).filter(|&number| number != ABSENT)
}
