//! Gathers the facts of many runs, one log at a time, so that no log need stay in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::fact::{Fact, Field, Point, Seen, SiteId, Time};
use super::replay::{Action, Step, Visits, replay};
use super::values::Values;
use super::vocabulary::{Site, SiteKind, Vocabulary};
use crate::trace::record::{Kind, Outcome, Record};
use crate::trace::value::Value;

/// Of one log, this many records are read.
const RECORDS: usize = 1_000_000;
/// Passing runs are taken in until there are this many, or they hold this many facts. Failing runs
/// likewise.
const RUNS: usize = 1000;
const FACTS: usize = 4_000_000;

#[derive(Default)]
pub struct Observations {
    pub(super) vocabulary: Vocabulary,
    pub(super) runs: Vec<Profile>,
    /// For each fact, the runs that show it, in order.
    pub(super) facts: FxHashMap<Fact, Vec<(usize, Seen)>>,
    /// The runs and the facts taken in: passing, then failing.
    held: [(usize, usize); 2],
}

pub(super) struct Profile {
    /// An index into the set's runs.
    pub trial: usize,
    pub failed: bool,
    /// Not all of the run was recorded, or looked at.
    pub partial: bool,
    /// When `main` returned, where that is the last record.
    pub end: Time,
    pub visits: FxHashMap<Point, Visits>,
    pub routes: BTreeMap<(SiteId, BTreeSet<SiteId>), Seen>,
}

/// One log, as it is being read.
#[derive(Default)]
pub struct Trace {
    steps: Vec<Step>,
    values: Values,
    key: String,
}

impl Observations {
    /// Whether another run that ended this way would be used.
    pub fn wants(&self, failed: bool) -> bool {
        let (runs, facts) = self.held[usize::from(failed)];
        runs < RUNS && facts < FACTS
    }

    pub fn see(&mut self, trace: &mut Trace, record: &Record) {
        if trace.steps.len() == RECORDS {
            return;
        }
        let (site, time) = (self.site_of(record, &mut trace.key), record.ts.0);
        let point = Point {
            site,
            exit: record.kind() == Kind::Exit,
        };
        if record.kind() != Kind::Branch && record.fields().next().is_some() {
            self.vocabulary.sites[site].has_values = true;
            trace.values.add(
                &mut self.vocabulary,
                point,
                time,
                &Value::from_json(&record.data().to_value()),
            );
        }
        let action = match (record.kind(), record.call()) {
            (Kind::Enter, Some(call)) => {
                let arguments = record.fields().map(|(name, value)| {
                    (
                        Field {
                            point,
                            path: self.vocabulary.text(&name),
                        },
                        FxBuildHasher.hash_one(value.raw()),
                    )
                });
                Action::Enter {
                    call,
                    parent: record.parent(),
                    arguments: arguments.collect(),
                }
            }
            (Kind::Exit, Some(call)) => Action::Exit {
                call,
                outcome: record.outcome().unwrap_or(Outcome::Return),
            },
            (_, call) => Action::Mark { call },
        };
        trace.steps.push(Step {
            time,
            site,
            process: record.process,
            thread: record.thread,
            action,
        });
    }

    pub fn add(&mut self, trace: Trace, trial: usize, failed: bool, incomplete: bool) {
        let Trace {
            mut steps, values, ..
        } = trace;
        steps.sort_by_key(|step| step.time);
        let leaves_main = |step: &&Step| {
            matches!(step.action, Action::Exit { .. }) && self.vocabulary.sites[step.site].is_main()
        };
        let end = steps
            .last()
            .filter(leaves_main)
            .map_or(Time::MAX, |step| step.time);
        let mut partial = incomplete || steps.len() == RECORDS;
        let replayed = replay(steps, &mut self.vocabulary);
        let is_shared = |site| {
            replayed
                .visits
                .get(&Point { site, exit: false })
                .is_some_and(|visits| visits.shared)
        };
        let held = &mut self.held[usize::from(failed)];
        held.0 += 1;
        for facts in [values.finish(is_shared), replayed.calls, replayed.orderings] {
            partial |= facts.overflowed;
            held.1 += facts.seen.len();
            for (fact, seen) in facts.seen {
                self.facts
                    .entry(fact)
                    .or_default()
                    .push((self.runs.len(), seen));
            }
        }
        self.runs.push(Profile {
            trial,
            failed,
            partial,
            end,
            visits: replayed.visits,
            routes: replayed.routes,
        });
    }

    fn site_of(&mut self, record: &Record, key: &mut String) -> SiteId {
        let detail = |name| record.field(name).filter(|_| record.kind() == Kind::Branch);
        let is_call = matches!(record.kind(), Kind::Enter | Kind::Exit);
        key.clear();
        key.extend([
            if is_call { "call\0" } else { "\0" },
            record.event,
            "\0",
            record.at.unwrap_or_default(),
        ]);
        key.extend(
            ["id", "index"]
                .into_iter()
                .filter_map(detail)
                .flat_map(|value| ["\0", value.raw()]),
        );
        self.vocabulary.site(key, || {
            let text = |name| {
                detail(name)
                    .map(|value| value.text().into())
                    .unwrap_or_default()
            };
            let kind = match record.kind() {
                Kind::Branch => SiteKind::Branch {
                    condition: text("cond"),
                    arm: text("arm"),
                },
                _ if is_call => SiteKind::Function,
                _ => SiteKind::Event,
            };
            let (name, at) = (record.event.into(), record.at.map(String::from));
            Site {
                name,
                at,
                kind,
                within: None,
                depth: 0,
                has_values: false,
            }
        })
    }
}
