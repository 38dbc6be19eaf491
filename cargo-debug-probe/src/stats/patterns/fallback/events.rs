//! Fallback masking among `CHAIN.try` events, which name a `choice` and say whether it was `ok`.

use rustc_hash::FxHashMap;

use super::{Attempt, Choice, ChoiceName, Failures, PENDING_LIMIT, findings};
use crate::stats::patterns::PatternFinding;
use crate::stats::patterns::citation::{Citer, Locations};
use crate::text::clip;
use crate::trace::calls::Calls;
use crate::trace::record::{Json, Record};

const CHOICE_LIMIT: usize = 1_000;
const NAME_WIDTH: usize = 80;

#[derive(Default)]
pub struct EventFallbacks {
    chains: Vec<Chain>,
    choices: Vec<Choice>,
    /// For each choice, the index of its chain and its name.
    names: Vec<(usize, String)>,
    /// The sum of [`Pending::len`] over the chains.
    pending: usize,
}

struct Chain {
    name: String,
    event: String,
    pending: Pending,
}

/// The failures of one chain that a later choice may yet hide.
///
/// Each is kept in two ways. A call links the attempts of a task that moves between threads, and a
/// thread links attempts that are each made in a probed function of their own.
#[derive(Default)]
struct Pending {
    by_call: Calls<Failures>,
    /// By process and thread.
    by_thread: FxHashMap<(usize, u64), Failures>,
}

impl EventFallbacks {
    pub fn add_chain(&mut self, name: &str) -> usize {
        self.chains.push(Chain {
            name: name.into(),
            event: format!("{name}.try"),
            pending: Pending::default(),
        });
        self.chains.len() - 1
    }

    pub fn see(&mut self, chain: usize, record: &Record<'_>, locations: &mut Locations) {
        let Some(worked) = record.field("ok").and_then(Json::as_bool) else {
            return;
        };
        let name = record.field("choice").map(Json::text);
        let Some(choice) = name.and_then(|name| self.find_or_add(chain, &name)) else {
            return;
        };
        let seen = locations.remember(record);
        let attempt = Attempt { choice, seen };
        self.choices[choice].count_attempt(worked);
        let is_suspect = !self.choices[choice].ever_worked;
        if is_suspect && self.pending > PENDING_LIMIT {
            self.forget_pending();
        }

        let pending = &mut self.chains[chain].pending;
        self.pending -= pending.len();
        if worked {
            pending.take(record).mask_by(attempt, &mut self.choices);
        } else if is_suspect {
            pending.add(record, attempt);
        }
        self.pending += pending.len();
    }

    pub fn finish(self, citer: &Citer<'_>) -> Vec<PatternFinding> {
        let name_of = |choice: usize| {
            let (chain, name) = &self.names[choice];
            ChoiceName {
                subject: &self.chains[*chain].name,
                event: &self.chains[*chain].event,
                choice: name,
            }
        };
        findings(&self.choices, &name_of, citer)
    }

    /// `None` for a new choice past the limit.
    fn find_or_add(&mut self, chain: usize, name: &str) -> Option<usize> {
        let name = clip(name, NAME_WIDTH);
        let is_it =
            |(its_chain, its_name): &(usize, String)| *its_chain == chain && *its_name == name;
        let known = self.names.iter().position(is_it);
        if known.is_some() || self.names.len() == CHOICE_LIMIT {
            return known;
        }
        self.names.push((chain, name.into()));
        self.choices.push(Choice::default());
        Some(self.choices.len() - 1)
    }

    fn forget_pending(&mut self) {
        for chain in &mut self.chains {
            chain.pending = Pending::default();
        }
        self.pending = 0;
    }
}

impl Pending {
    fn len(&self) -> usize {
        self.by_call.len() + self.by_thread.len()
    }

    fn add(&mut self, record: &Record<'_>, failure: Attempt) {
        match self.by_call.get_mut(record.caller()) {
            Some(failures) => failures.add(failure),
            None => self
                .by_call
                .insert(record.caller(), Failures(vec![failure])),
        }
        let thread = (record.process, record.thread);
        self.by_thread.entry(thread).or_default().add(failure);
    }

    /// The failures that came before this record: on its thread, or else in its call.
    fn take(&mut self, record: &Record<'_>) -> Failures {
        let on_thread = self.by_thread.remove(&(record.process, record.thread));
        let in_call = self.by_call.remove(record.caller());
        on_thread.or(in_call).unwrap_or_default()
    }
}
