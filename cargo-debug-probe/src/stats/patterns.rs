//! Four shapes that bugs across modules often take, each with the records that show it.
//!
//! An event takes part by the end of its name: `STORE.write`, `STORE.read` and `STORE.clear` with a
//! `key`, and `CHAIN.try` with a `choice` and `ok`. Fallbacks between probed functions need no such
//! help.

mod citation;
mod fallback;
mod keys;

use std::cmp::Reverse;

use serde::Serialize;

pub use self::citation::Citation;
use self::citation::{Citer, Locations};
use self::fallback::{EventFallbacks, FunctionFallbacks};
use self::keys::Keys;
use crate::trace::read::Reading;
use crate::trace::record::{Exit, Record};

#[derive(Serialize)]
pub struct PatternFinding {
    pub pattern: Pattern,
    /// The store, the chain of choices, or the function.
    pub subject: String,
    /// How often it happened.
    pub count: u64,
    pub summary: String,
    /// The records of one occurrence, in time order.
    pub events: Vec<Citation>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Pattern {
    GhostData,
    SingleSlotRace,
    ProducerConsumerMismatch,
    FallbackMasking,
}

/// What an event does to a store.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Write,
    Read,
    Clear,
}

impl Access {
    /// The store that an event's name is about, and what it does there.
    pub fn of(event: &str) -> Option<(&str, Self)> {
        match event.rsplit_once('.')? {
            (store, "write") => Some((store, Self::Write)),
            (store, "read") => Some((store, Self::Read)),
            (store, "clear") => Some((store, Self::Clear)),
            _ => None,
        }
    }
}

/// The part that the events of one name play in a pattern.
#[derive(Clone, Copy)]
pub(super) enum EventRole {
    Access { store: usize, access: Access },
    Try { chain: usize },
}

#[derive(Default)]
pub(super) struct Patterns {
    locations: Locations,
    keys: Keys,
    event_fallbacks: EventFallbacks,
    function_fallbacks: FunctionFallbacks,
}

impl Patterns {
    /// To be called once for each name. Most names play no part.
    pub fn register(&mut self, event: &str) -> Option<EventRole> {
        if let Some((store, access)) = Access::of(event) {
            let store = self.keys.store(store);
            return Some(EventRole::Access { store, access });
        }
        let chain = self.event_fallbacks.add_chain(event.strip_suffix(".try")?);
        Some(EventRole::Try { chain })
    }

    pub fn see_event(&mut self, role: EventRole, record: &Record<'_>) {
        let locations = &mut self.locations;
        match role {
            EventRole::Access { store, access } => self.keys.see(store, access, record, locations),
            EventRole::Try { chain } => self.event_fallbacks.see(chain, record, locations),
        }
    }

    /// `function` is an index into the names that [`Self::finish`] will be given.
    #[inline]
    pub fn see_exit(&mut self, function: usize, record: &Record<'_>, exit: Exit<'_>) {
        self.function_fallbacks
            .see(function, record, exit, &mut self.locations);
    }

    pub fn limits_reached(&self) -> Vec<String> {
        self.keys.limits_reached()
    }

    /// By pattern, and then the most frequent first.
    pub fn finish(self, names: &[&str], reading: &Reading) -> Vec<PatternFinding> {
        let citer = Citer::new(self.locations, reading);
        let mut findings = self.keys.finish(&citer);
        findings.extend(self.function_fallbacks.finish(names, &citer));
        findings.extend(self.event_fallbacks.finish(&citer));
        findings.sort_by(|a, b| a.rank().cmp(&b.rank()));
        for finding in &mut findings {
            finding.events.sort_by_key(|event| event.ts);
        }
        findings
    }
}

impl PatternFinding {
    fn rank(&self) -> (Pattern, Reverse<u64>, &str) {
        (self.pattern, Reverse(self.count), &self.subject)
    }
}
