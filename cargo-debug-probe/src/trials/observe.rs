//! Gathers the facts of many runs, one log at a time, so that only one log is ever in memory.

use rustc_hash::FxHashMap;

use super::by_result::{ByResult, Split, TrialResult};
use super::fact::{Fact, Point, Seen};
use super::replay::{Routes, Visits, replay};
use super::values::Values;
use super::vocabulary::Vocabulary;
use crate::trace::record::{Payload, Record, Step, Time, Wait};
use crate::trace::tree::{Store, Tree};
use crate::trace::value::Value;

/// How many records are used from one log.
const MOST_RECORDS: usize = 1_000_000;
/// Passing runs are taken in until there are this many, or until they hold `MOST_FACTS`. Failing
/// runs have the same limits.
const MOST_RUNS: usize = 1000;
const MOST_FACTS: usize = 4_000_000;

#[derive(Default)]
pub struct Observations {
    pub(super) vocabulary: Vocabulary,
    pub(super) runs: Vec<ObservedRun>,
    /// For each fact, the runs that show it, in order.
    pub(super) facts: FxHashMap<Fact, Vec<Sample>>,
    pub(super) run_counts: Split,
    fact_counts: ByResult<usize>,
}

pub(super) struct ObservedRun {
    /// An index into the set's runs.
    pub trial: usize,
    pub result: TrialResult,
    /// Not all of the run was recorded, or not all of it was used.
    pub partial: bool,
    /// When `main` returned, if that is the last record. Otherwise later than every record.
    pub end: Time,
    pub visits: FxHashMap<Point, Visits>,
    pub routes: Routes,
}

/// A fact in one run.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    /// An index into the observed runs.
    pub run: usize,
    pub seen: Seen,
}

/// One log, while it is being read.
#[derive(Default)]
pub struct PendingLog {
    store: Store,
    records: usize,
    values: Values,
    /// Whether the log is known to have lost records.
    pub incomplete: bool,
}

impl ObservedRun {
    pub fn failed(&self) -> bool {
        self.result == TrialResult::Failed
    }
}

impl Observations {
    /// Whether another run that ended this way would be used.
    pub fn wants(&self, result: TrialResult) -> bool {
        self.run_counts[result] < MOST_RUNS && self.fact_counts[result] < MOST_FACTS
    }

    /// Takes in the next record of a log. Its site and its texts are numbered here, in the order of
    /// the file, and those numbers break ties in the ranking.
    pub fn see(&mut self, log: &mut PendingLog, record: &Record<'_>) {
        // Of all that `waits` records, only the taking of a lock is a step.
        let step = record.payload.as_wait().map(Wait::step);
        let is_used = step.is_none_or(|step| matches!(step, Some(Step::Take | Step::HandOn)));
        if log.records == MOST_RECORDS || !is_used {
            return;
        }
        log.records += 1;
        log.store.push(record);

        let site = self.vocabulary.site(record);
        let point = match record.payload {
            Payload::Enter(_) | Payload::Event(_) | Payload::Local(_) => Point::entry(site),
            Payload::Exit(_) => Point::exit(site),
            Payload::Branch(_) | Payload::Wait(_) => return,
        };
        if record.fields().next().is_some() {
            self.vocabulary.sites[site].has_values = true;
            let fields = record.fields();
            let json = fields
                .map(|(name, value)| (name, value.to_value()))
                .collect();
            let data = Value::from_json(&json);
            log.values
                .add(&mut self.vocabulary, point, record.ts, &data);
        }
        if let Some(enter) = record.payload.as_enter() {
            for (name, _) in enter.arguments.fields() {
                self.vocabulary.text(&name);
            }
        }
    }

    /// Adds the facts of a log that has been read to its end.
    pub fn add(&mut self, log: PendingLog, trial: usize, result: TrialResult) {
        let tree = Tree::new(log.store);
        let replayed = replay(&tree, &mut self.vocabulary);
        let values = log.values.finish(&replayed.visits);

        let run = self.runs.len();
        let mut partial = log.incomplete || log.records == MOST_RECORDS;
        for facts in [values, replayed.calls, replayed.orderings] {
            partial |= facts.overflowed;
            self.fact_counts[result] += facts.seen.len();
            for (fact, seen) in facts.seen {
                let samples = self.facts.entry(fact).or_default();
                samples.push(Sample { run, seen });
            }
        }

        let end = self.end_of_main(&tree).unwrap_or(Time::MAX);
        self.run_counts[result] += 1;
        self.runs.push(ObservedRun {
            trial,
            result,
            partial,
            end,
            visits: replayed.visits,
            routes: replayed.routes,
        });
    }

    /// When `main` returned, if that is the last record.
    fn end_of_main(&mut self, tree: &Tree) -> Option<Time> {
        let (last, _) = tree.records().next_back()?;
        let ends_a_call = last.payload.as_exit()?.call.is_some();
        let site = self.vocabulary.site(&last);
        (ends_a_call && self.vocabulary.sites[site].is_main()).then_some(last.ts)
    }
}
