//! `show`'s filters, for a run that is still going: each record is judged as it comes.

use super::filter::Filter;
use crate::trace::calls::Calls;
use crate::trace::read::Process;
use crate::trace::record::{Payload, Record, Time};

pub struct Live<'f> {
    filter: &'f Filter,
    /// When the run began, if the log already held it. Earlier records are of other runs.
    known_start: Option<Time>,
    /// When the first process that we saw began.
    first_seen: Option<Time>,
    takes_process: Vec<bool>,
    open_calls: Calls<Judged>,
}

/// What the filters made of a record. The records inside a call inherit it.
#[derive(Clone, Copy)]
struct Judged {
    depth: usize,
    is_skipped: bool,
    is_match: bool,
}

/// Where a record that is to be shown stands.
pub struct Admitted {
    pub run_start: Time,
    pub depth: usize,
}

impl<'f> Live<'f> {
    pub fn new(filter: &'f Filter, known_start: Option<Time>) -> Self {
        Self {
            filter,
            known_start,
            first_seen: None,
            takes_process: Vec::new(),
            open_calls: Calls::default(),
        }
    }

    pub fn add_process(&mut self, process: &Process) {
        self.first_seen.get_or_insert(process.first);
        self.takes_process.push(self.filter.takes_process(process));
    }

    /// `None` for a record that is not to be shown.
    pub fn admit(&mut self, record: &Record<'_>) -> Option<Admitted> {
        if self.known_start.is_some_and(|start| record.ts < start) {
            return None;
        }
        let run_start = self.known_start.or(self.first_seen)?;
        let mut judged = self.judge(record);
        match record.payload {
            Payload::Enter(_) => self.open_calls.insert(record.own_call(), judged),
            Payload::Exit(_) => {
                let on_entry = self.open_calls.remove(record.own_call());
                judged.is_match |= on_entry.is_some_and(|entry| entry.is_match);
            }
            Payload::Event(_) | Payload::Branch(_) | Payload::Local(_) | Payload::Wait(_) => {}
        }
        let is_shown = judged.is_match
            && !judged.is_skipped
            && self.takes_process[record.process]
            && self.filter.takes_depth(judged.depth)
            && self.filter.takes_span(run_start, record.ts, record.ts);
        is_shown.then_some(Admitted {
            run_start,
            depth: judged.depth,
        })
    }

    fn judge(&self, record: &Record<'_>) -> Judged {
        let caller = self.open_calls.get(record.caller());
        let is_inside_a_skip = caller.is_some_and(|caller| caller.is_skipped);
        let is_inside_a_match = self.filter.inside && caller.is_some_and(|caller| caller.is_match);
        Judged {
            depth: caller.map_or(0, |caller| caller.depth + 1),
            is_skipped: is_inside_a_skip || self.filter.skips_name(record.event),
            is_match: is_inside_a_match || self.filter.takes_record(record),
        }
    }
}
