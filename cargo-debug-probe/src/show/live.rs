//! `show`'s filters, for a run that is still going: each record is judged as it comes.

use rustc_hash::FxHashMap;

use super::filter::Filter;
use crate::trace::read::Process;
use crate::trace::record::{Kind, Record, Time};

pub struct Live<'f> {
    filter: &'f Filter,
    /// When the run began. Earlier records are of other runs.
    start: Option<Time>,
    is_start_known: bool,
    processes: Vec<bool>,
    open: FxHashMap<(usize, u64), Call>,
}

#[derive(Clone, Copy)]
struct Call {
    depth: usize,
    skipped: bool,
    matched: bool,
}

impl<'f> Live<'f> {
    pub fn new(filter: &'f Filter, start: Option<Time>) -> Self {
        Self {
            filter,
            start,
            is_start_known: start.is_some(),
            processes: Vec::new(),
            open: FxHashMap::default(),
        }
    }

    pub fn add(&mut self, process: &Process) {
        self.start.get_or_insert(process.first);
        self.processes.push(self.filter.takes_process(process));
    }

    /// When the run began and how deep this record is, if it is to be shown.
    pub fn admit(&mut self, record: &Record<'_>) -> Option<(Time, usize)> {
        let start = self
            .start
            .filter(|&start| record.ts >= start || !self.is_start_known)?;
        let is_call = matches!(record.kind(), Kind::Enter | Kind::Exit);
        let key = |call: Option<u64>| call.map(|call| (record.process, call));
        let above = key(if is_call {
            record.parent()
        } else {
            record.call()
        })
        .and_then(|key| self.open.get(&key).copied());
        let entered = key(record.call())
            .filter(|_| record.kind() == Kind::Exit)
            .and_then(|key| self.open.remove(&key));
        let inherits = self.filter.inside && above.is_some_and(|above| above.matched);
        let call = Call {
            depth: above.map_or(0, |above| above.depth + 1),
            skipped: above.is_some_and(|above| above.skipped) || self.filter.skips(record.event),
            matched: inherits
                || entered.is_some_and(|call| call.matched)
                || self.filter.takes_record(record),
        };
        if record.kind() == Kind::Enter {
            self.open.extend(key(record.call()).map(|key| (key, call)));
        }
        let is_in_reach = self.filter.takes_depth(call.depth)
            && self.filter.takes_span(start, record.ts, record.ts);
        (call.matched && !call.skipped && is_in_reach && self.processes[record.process])
            .then_some((start, call.depth))
    }
}
