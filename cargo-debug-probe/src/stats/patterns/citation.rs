//! Remembers a record in a few bytes, so that a finding can cite it once the log has gone by.

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::trace::read::Reading;
use crate::trace::record::{Place, Record, Time};

/// Past this many source locations, a record is cited without one.
const LOCATION_LIMIT: usize = 50_000;
/// An index past any location.
const NO_LOCATION: u32 = u32::MAX;

/// A record that shows a pattern.
#[derive(Serialize)]
pub struct Citation {
    pub ts: Time,
    pub event: String,
    pub what: String,
    pub at: Option<String>,
    pub process: String,
    pub thread: u64,
    /// The record's own `file:line`.
    pub log: String,
}

/// As much of a record as it takes to cite it.
#[derive(Clone, Copy)]
pub struct Seen {
    pub ts: Time,
    pub thread: Thread,
    line: u64,
    file: u32,
    location: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Thread {
    pub process: u32,
    number: u32,
}

/// Each `path:line` once.
#[derive(Default)]
pub struct Locations {
    all: Vec<String>,
    indexes: FxHashMap<Box<str>, u32>,
}

impl Locations {
    pub fn remember(&mut self, record: &Record<'_>) -> Seen {
        Seen {
            ts: record.ts,
            thread: Thread {
                process: record.process as u32,
                number: record.thread as u32,
            },
            line: record.place.line,
            file: record.place.file,
            location: record.at.map_or(NO_LOCATION, |at| self.index_of(at)),
        }
    }

    fn index_of(&mut self, at: &str) -> u32 {
        if let Some(&index) = self.indexes.get(at) {
            return index;
        }
        if self.all.len() == LOCATION_LIMIT {
            return NO_LOCATION;
        }
        let index = self.all.len() as u32;
        self.all.push(at.into());
        self.indexes.insert(at.into(), index);
        index
    }
}

/// Turns what was seen into citations.
pub struct Citer<'r> {
    locations: Vec<String>,
    pub reading: &'r Reading,
}

impl<'r> Citer<'r> {
    pub fn new(locations: Locations, reading: &'r Reading) -> Self {
        Self {
            locations: locations.all,
            reading,
        }
    }

    pub fn cite(&self, seen: Seen, event: &str, what: &str) -> Citation {
        Citation {
            ts: seen.ts,
            event: event.into(),
            what: what.into(),
            at: self.locations.get(seen.location as usize).cloned(),
            process: self.reading.processes[seen.thread.process as usize].label(),
            thread: seen.thread.number.into(),
            log: self.reading.locate(Place {
                file: seen.file,
                line: seen.line,
            }),
        }
    }
}
