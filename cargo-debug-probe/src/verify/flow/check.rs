//! Picks out the records that some line of a flow is about, and hands them on in time order.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::verdict::{FlowAnswer, FlowVerdict};
use super::walk::{Candidate, NearMiss, Walk};
use super::{Rule, Stage};
use crate::text::clip;
use crate::trace::calls::{CallId, Calls};
use crate::trace::condition::Condition;
use crate::trace::read::{InOrder, Reading};
use crate::trace::record::{Enter, Json, Payload, Record};

/// A hand-written helper may put an id in each event's name.
const NAMES_REMEMBERED: usize = 50_000;
/// How many characters of a record's data are kept, to show it.
const DATA_WIDTH: usize = 200;

pub struct Checker<'f> {
    rules: &'f [Rule],
    /// The indexes of the rules whose glob matches each name.
    rules_by_name: FxHashMap<Box<str>, Rc<[usize]>>,
    /// The arguments of the open calls whose return a rule is about.
    arguments: Calls<Box<str>>,
    queue: InOrder<Rc<Candidate>>,
    walk: Walk<'f>,
}

/// A record whose fields a rule can test. The end of a call also has the fields of its start.
struct Tested<'a> {
    record: &'a Record<'a>,
    start: Option<Record<'a>>,
}

impl<'f> Checker<'f> {
    pub(super) fn new(rules: &'f [Rule]) -> Self {
        Self {
            rules,
            rules_by_name: FxHashMap::default(),
            arguments: Calls::default(),
            queue: InOrder::default(),
            walk: Walk::new(rules),
        }
    }

    pub fn see(&mut self, record: &Record<'_>) {
        let named = self.rules_naming(record.event);
        if named.is_empty() {
            return;
        }
        let arguments = self.track_arguments(record, &named);
        let tested = Tested::new(record, arguments.as_deref());
        if let Some(candidate) = self.candidate(&tested, &named) {
            for (_, candidate) in self.queue.push(record.ts, Rc::new(candidate)) {
                self.walk.take(&candidate);
            }
        }
    }

    pub fn finish(mut self, reading: &Reading) -> FlowVerdict {
        if self.rules.iter().any(|rule| rule.is_ordered)
            && let Some(why) = self.queue.failure()
        {
            return FlowVerdict {
                answer: FlowAnswer::Inconclusive,
                lines: self.rules.len(),
                departure: None,
                incomplete: Some(why),
            };
        }
        for (_, candidate) in self.queue.rest() {
            self.walk.take(&candidate);
        }
        self.walk.verdict(reading)
    }

    fn rules_naming(&mut self, event: &str) -> Rc<[usize]> {
        if let Some(named) = self.rules_by_name.get(event) {
            return named.clone();
        }
        let named: Rc<[usize]> = (0..self.rules.len())
            .filter(|&rule| self.rules[rule].event.matches(event))
            .collect();
        if self.rules_by_name.len() < NAMES_REMEMBERED {
            self.rules_by_name.insert(event.into(), named.clone());
        }
        named
    }

    /// Keeps the arguments of a call that starts, if a rule will need them, and gives back those of
    /// a call that ends.
    fn track_arguments(&mut self, record: &Record<'_>, named: &[usize]) -> Option<Box<str>> {
        // A hand-written log may not number its calls. An end then goes with the latest start.
        let unnumbered = CallId {
            process: record.process,
            number: u64::MAX,
        };
        let call = record.own_call().or(Some(unnumbered));
        match record.payload {
            Payload::Enter(enter) => {
                let needs_them =
                    |&rule: &usize| self.rules[rule].reads_arguments && !self.walk.has_passed(rule);
                if named.iter().any(needs_them) {
                    self.arguments.insert(call, enter.arguments.raw().into());
                }
                None
            }
            Payload::Exit(_) => self.arguments.remove(call),
            Payload::Event(_) | Payload::Branch(_) | Payload::Local(_) | Payload::Wait(_) => None,
        }
    }

    /// `None` if the record matters to none of these rules.
    fn candidate(&self, tested: &Tested<'_>, named: &[usize]) -> Option<Candidate> {
        let record = tested.record;
        let mut matches = Vec::new();
        let mut near_misses = Vec::new();
        for &rule in named {
            if self.walk.has_passed(rule) || !self.rules[rule].stage.takes(record.payload) {
                continue;
            }
            let conditions = &self.rules[rule].conditions;
            match conditions.iter().find(|test| !tested.passes(test)) {
                None => matches.push(rule),
                Some(failed) if self.walk.wants_near_miss(rule) => near_misses.push(NearMiss {
                    rule,
                    why: tested.explain(failed),
                }),
                Some(_) => {}
            }
        }
        if matches.is_empty() && near_misses.is_empty() {
            return None;
        }
        Some(Candidate {
            ts: record.ts,
            place: record.place,
            process: record.process,
            event: record.event.into(),
            at: record.at.map(String::from),
            data: clip(record.data().raw(), DATA_WIDTH).into(),
            matches,
            near_misses,
        })
    }
}

impl Stage {
    fn takes(self, payload: Payload<'_>) -> bool {
        match payload {
            Payload::Enter(_) => self == Self::Start,
            Payload::Exit(_) => self == Self::Return,
            Payload::Branch(_) => self == Self::Branch,
            Payload::Event(_) => true,
            Payload::Local(_) | Payload::Wait(_) => false,
        }
    }
}

impl<'a> Tested<'a> {
    fn new(record: &'a Record<'a>, arguments: Option<&'a str>) -> Self {
        let start = arguments.map(|arguments| Record {
            payload: Payload::Enter(Enter {
                spawned_by: None,
                call: None,
                parent: None,
                arguments: Json::from_raw(arguments),
            }),
            ..*record
        });
        Self { record, start }
    }

    fn passes(&self, condition: &Condition) -> bool {
        match condition.judge(self.record) {
            Some(holds) => holds,
            None => self.start.is_some_and(|start| condition.holds(&start)),
        }
    }

    /// How a condition fails, in words.
    fn explain(&self, failed: &Condition) -> String {
        let mut first_value = None;
        for record in std::iter::once(self.record).chain(&self.start) {
            failed.each_value(record, |path, text| {
                first_value.get_or_insert_with(|| format!("{path} is {}", clip(text, DATA_WIDTH)));
            });
        }
        match first_value {
            Some(value) => format!("{value}, not {failed}"),
            None => format!("it has no field `{}`", failed.field),
        }
    }
}
