//! Counts each record towards the probe of its name.

use rustc_hash::FxHashMap;

use super::durations::Durations;
use super::fields::{Budget, Fields};
use super::patterns::{EventRole, Patterns};
use super::{FieldStats, Outcomes, ProbeStats, Stats};
use crate::trace::read::Reading;
use crate::trace::record::{Exit, Outcome, Payload, Record};

/// Past this many names, the rest are counted together. A hand-written helper may put an id in
/// each.
const PROBE_LIMIT: usize = 10_000;
const OTHERS: &str = "(other events)";

#[derive(Default)]
pub struct Tally {
    /// The index of each name's probe.
    ids: FxHashMap<Box<str>, usize>,
    probes: Vec<ProbeTally>,
    budget: Budget,
    patterns: Patterns,
}

#[derive(Default)]
struct ProbeTally {
    event: String,
    at: Option<String>,
    role: Option<EventRole>,
    enters: u64,
    exits: u64,
    events: u64,
    branches: u64,
    outcomes: Outcomes,
    durations: Durations,
    /// Of an event, or on entry.
    fields: Fields,
    exit_fields: Fields,
}

impl Tally {
    #[inline]
    pub fn see(&mut self, record: &Record<'_>) {
        let id = match self.ids.get(record.event) {
            Some(&id) => id,
            None => self.add_probe(record),
        };
        let probe = &mut self.probes[id];
        match record.payload {
            Payload::Enter(_) => {
                probe.enters += 1;
                probe.fields.see(record.payload, &mut self.budget);
            }
            Payload::Exit(exit) => {
                probe.count_exit(exit);
                probe.exit_fields.see(record.payload, &mut self.budget);
                self.patterns.see_exit(id, record, exit);
            }
            Payload::Event(_) => {
                probe.events += 1;
                probe.fields.see(record.payload, &mut self.budget);
                if let Some(role) = probe.role {
                    self.patterns.see_event(role, record);
                }
            }
            Payload::Branch(_) => probe.branches += 1,
            Payload::Local(_) | Payload::Wait(_) => {}
        }
    }

    #[cold]
    fn add_probe(&mut self, record: &Record<'_>) -> usize {
        let id = self.probes.len();
        let (event, at) = match id {
            ..PROBE_LIMIT => (record.event, record.at),
            PROBE_LIMIT => (OTHERS, None),
            // The probe for all the others is there already.
            _ => return PROBE_LIMIT,
        };
        self.ids.insert(event.into(), id);
        self.probes.push(ProbeTally {
            event: event.into(),
            at: at.map(String::from),
            role: self.patterns.register(event),
            ..ProbeTally::default()
        });
        id
    }

    pub fn finish(self, reading: &Reading) -> Stats {
        let mut limits = Vec::new();
        if self.probes.len() > PROBE_LIMIT {
            limits.push(format!(
                "names past the first {PROBE_LIMIT} count as {OTHERS}"
            ));
        }
        limits.extend(self.budget.limit_reached());
        limits.extend(self.patterns.limits_reached());

        let names: Vec<&str> = self.probes.iter().map(|probe| &*probe.event).collect();
        let patterns = self.patterns.finish(&names, reading);
        let finish = |probe: ProbeTally| probe.finish(reading.records);
        let mut probes: Vec<_> = self.probes.into_iter().map(finish).collect();
        probes.sort_by(|a, b| b.records.cmp(&a.records).then(a.event.cmp(&b.event)));
        Stats {
            records: reading.records,
            duration_ns: reading.span().map_or(0, |(first, last)| last.since(first)),
            probes,
            patterns,
            limits,
        }
    }
}

impl ProbeTally {
    #[inline]
    fn count_exit(&mut self, exit: Exit<'_>) {
        self.exits += 1;
        match exit.outcome {
            Some(Outcome::Return) | None => self.outcomes.returned += 1,
            Some(Outcome::Ok) => self.outcomes.ok += 1,
            Some(Outcome::Err) => self.outcomes.err += 1,
            Some(Outcome::Panic) => self.outcomes.panic += 1,
            Some(Outcome::Cancelled) => self.outcomes.cancelled += 1,
        }
        if let Some(ns) = exit.ns {
            self.durations.add(ns);
        }
    }

    fn finish(self, all_records: u64) -> ProbeStats {
        let is_function = self.enters + self.exits + self.branches > 0;
        let records = self.enters + self.exits + self.events + self.branches;
        let outcomes = Outcomes {
            never_returned: self.enters.saturating_sub(self.exits),
            ..self.outcomes
        };
        let errors = outcomes.err + outcomes.panic;
        let mut fields = self.fields.finish();
        for field in self.exit_fields.finish() {
            fields.push(FieldStats {
                on_exit: true,
                ..field
            });
        }
        ProbeStats {
            calls: self.enters.max(self.exits) + self.events,
            outcomes: is_function.then_some(outcomes),
            error_rate: (self.exits > 0).then(|| errors as f64 / self.exits as f64),
            ns: self.durations.finish(),
            records,
            share: records as f64 / all_records as f64,
            skip: is_function.then(|| self.event.clone()),
            fields,
            event: self.event,
            at: self.at,
        }
    }
}
