//! Hard numbers about a run, counted as it streams by and in bounded memory.

mod durations;
mod fields;
pub mod patterns;

use rustc_hash::FxHashMap;
use serde::Serialize;

use self::durations::Durations;
pub use self::durations::Percentiles;
pub use self::fields::FieldStats;
use self::fields::{Budget, Fields};
use self::patterns::{Finding, Patterns, Role};
use crate::trace::read::Reading;
use crate::trace::record::{Kind, Outcome, Record};

/// Past this many names, the rest are counted together. A hand-written helper may put an id in
/// each.
const PROBE_LIMIT: usize = 10_000;
const OTHERS: &str = "(other events)";

#[derive(Debug, Serialize)]
pub struct Stats {
    pub records: u64,
    pub duration_ns: u64,
    /// The largest share of the log first.
    pub probes: Vec<ProbeStats>,
    pub patterns: Vec<Finding>,
    /// What was not counted, in words, where a run is past one of the limits.
    pub limits: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct ProbeStats {
    pub event: String,
    pub at: Option<String>,
    /// How often a function was called, or an event fired.
    pub calls: u64,
    /// `None` for an event.
    pub outcomes: Option<Outcomes>,
    /// The part of the calls that ended, from 0 to 1, that ended in `err` or `panic`.
    pub error_rate: Option<f64>,
    pub ns: Option<Percentiles>,
    pub records: u64,
    /// Its part of the log's records, from 0 to 1.
    pub share: f64,
    /// The argument for `add --skip`. `None` for an event, which `add` does not write.
    pub skip: Option<String>,
    pub fields: Vec<FieldStats>,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Outcomes {
    #[serde(rename = "return")]
    pub returned: u64,
    pub ok: u64,
    pub err: u64,
    pub panic: u64,
    pub cancelled: u64,
    pub never_returned: u64,
}

#[derive(Default)]
pub struct Tally {
    ids: FxHashMap<Box<str>, usize>,
    probes: Vec<Probe>,
    budget: Budget,
    patterns: Patterns,
}

struct Probe {
    event: String,
    at: Option<String>,
    role: Role,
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
        let id = self
            .ids
            .get(record.event)
            .copied()
            .unwrap_or_else(|| self.add(record));
        let probe = &mut self.probes[id];
        match record.kind() {
            Kind::Branch => return probe.branches += 1,
            Kind::Exit => {
                probe.exits += 1;
                *probe.outcomes.of(record.outcome()) += 1;
                record
                    .ns()
                    .into_iter()
                    .for_each(|ns| probe.durations.add(ns));
                probe.exit_fields.see(record, &mut self.budget);
                return self.patterns.exit(id, record);
            }
            Kind::Enter => probe.enters += 1,
            _ => {
                probe.events += 1;
                self.patterns.event(probe.role, record);
            }
        }
        probe.fields.see(record, &mut self.budget);
    }

    #[cold]
    fn add(&mut self, record: &Record<'_>) -> usize {
        let (event, at) = match self.probes.len() {
            ..PROBE_LIMIT => (record.event, record.at),
            PROBE_LIMIT => (OTHERS, None),
            _ => return PROBE_LIMIT,
        };
        self.ids.insert(event.into(), self.probes.len());
        self.probes.push(Probe {
            event: event.into(),
            at: at.map(String::from),
            role: self.patterns.role(event),
            enters: 0,
            exits: 0,
            events: 0,
            branches: 0,
            outcomes: Outcomes::default(),
            durations: Durations::default(),
            fields: Fields::default(),
            exit_fields: Fields::default(),
        });
        self.probes.len() - 1
    }

    pub fn finish(self, reading: &Reading) -> Stats {
        let names: Vec<&str> = self
            .probes
            .iter()
            .map(|probe| probe.event.as_str())
            .collect();
        let too_many = (names.len() > PROBE_LIMIT)
            .then(|| format!("names past the first {PROBE_LIMIT} count as {OTHERS}"));
        let limits = [too_many, self.budget.limit()]
            .into_iter()
            .chain(self.patterns.limits())
            .flatten()
            .collect();
        let patterns = self.patterns.finish(&names, reading);
        let mut probes: Vec<_> = self
            .probes
            .into_iter()
            .map(|probe| probe.finish(reading.records))
            .collect();
        probes.sort_by(|a, b| {
            b.records
                .cmp(&a.records)
                .then_with(|| a.event.cmp(&b.event))
        });
        let duration_ns = reading.span().map_or(0, |(first, last)| last.since(first));
        Stats {
            records: reading.records,
            duration_ns,
            probes,
            patterns,
            limits,
        }
    }
}

impl Probe {
    fn finish(self, all_records: u64) -> ProbeStats {
        let is_function = self.enters + self.exits + self.branches > 0;
        let records = self.enters + self.exits + self.events + self.branches;
        let outcomes = Outcomes {
            never_returned: self.enters.saturating_sub(self.exits),
            ..self.outcomes
        };
        ProbeStats {
            calls: self.enters.max(self.exits) + self.events,
            outcomes: is_function.then_some(outcomes),
            error_rate: (self.exits > 0)
                .then(|| (outcomes.err + outcomes.panic) as f64 / self.exits as f64),
            ns: self.durations.finish(),
            records,
            share: records as f64 / all_records as f64,
            skip: is_function.then(|| self.event.clone()),
            fields: self
                .fields
                .finish(false)
                .chain(self.exit_fields.finish(true))
                .collect(),
            event: self.event,
            at: self.at,
        }
    }
}

impl Outcomes {
    fn of(&mut self, outcome: Option<Outcome>) -> &mut u64 {
        match outcome {
            Some(Outcome::Return) | None => &mut self.returned,
            Some(Outcome::Ok) => &mut self.ok,
            Some(Outcome::Err) => &mut self.err,
            Some(Outcome::Panic) => &mut self.panic,
            Some(Outcome::Cancelled) => &mut self.cancelled,
        }
    }
}
