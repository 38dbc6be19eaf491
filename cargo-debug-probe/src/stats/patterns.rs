//! Four shapes that bugs across modules often take, each with the records that show it.
//!
//! An event takes part by the end of its name: `STORE.write`, `STORE.read` and `STORE.clear` with a
//! `key`, and `CHAIN.try` with a `choice` and `ok`. Fallbacks between probed functions need no such
//! help.

mod fallback;
mod keys;

use rustc_hash::FxHashMap;
use serde::Serialize;

use self::fallback::Fallbacks;
use self::keys::Keys;
use crate::trace::read::Reading;
use crate::trace::record::{Place, Record, Time};

#[derive(Debug, Serialize)]
pub struct Finding {
    pub pattern: Pattern,
    /// The store, the chain of choices, or the function.
    pub subject: String,
    /// How often it happened.
    pub count: u64,
    pub summary: String,
    /// The records of one occurrence, in time order.
    pub events: Vec<Evidence>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Pattern {
    GhostData,
    SingleSlotRace,
    ProducerConsumerMismatch,
    FallbackMasking,
}

#[derive(Debug, Serialize)]
pub struct Evidence {
    pub ts: Time,
    pub event: String,
    pub what: String,
    pub at: Option<String>,
    pub process: String,
    pub thread: u64,
    /// The record's own `file:line`.
    pub log: String,
}

/// What an event does to a store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

/// What the events of one name mean here, worked out once.
#[derive(Clone, Copy)]
pub enum Role {
    None,
    Access { store: usize, access: Access },
    Try { chain: usize },
}

#[derive(Default)]
pub struct Patterns {
    sites: Sites,
    keys: Keys,
    fallbacks: Fallbacks,
}

impl Patterns {
    pub fn role(&mut self, event: &str) -> Role {
        match (Access::of(event), event.strip_suffix(".try")) {
            (Some((store, access)), _) => Role::Access {
                store: self.keys.store(store),
                access,
            },
            (_, Some(chain)) => Role::Try {
                chain: self.fallbacks.chain(chain),
            },
            _ => Role::None,
        }
    }

    #[inline]
    pub fn event(&mut self, role: Role, record: &Record<'_>) {
        match role {
            Role::None => {}
            Role::Access { store, access } => self.keys.see(store, access, record, &mut self.sites),
            Role::Try { chain } => self.fallbacks.attempt(chain, record, &mut self.sites),
        }
    }

    /// Takes the end of a call to the function that will be `names[function]` at the finish.
    #[inline]
    pub fn exit(&mut self, function: usize, record: &Record<'_>) {
        self.fallbacks.exit(function, record, &mut self.sites);
    }

    pub fn limits(&self) -> [Option<String>; 2] {
        self.keys.limits()
    }

    pub fn finish(self, names: &[&str], reading: &Reading) -> Vec<Finding> {
        let witness = Witness {
            sites: self.sites.all,
            reading,
        };
        let mut findings = self.keys.finish(&witness);
        findings.extend(self.fallbacks.finish(names, &witness));
        findings.sort_by(|a, b| {
            (a.pattern, b.count, &a.subject).cmp(&(b.pattern, a.count, &b.subject))
        });
        findings
            .iter_mut()
            .for_each(|finding| finding.events.sort_by_key(|event| event.ts));
        findings
    }
}

/// As much of a record as it takes to cite it.
#[derive(Clone, Copy)]
struct Seen {
    ts: Time,
    line: u64,
    file: u32,
    site: u32,
    process: u32,
    thread: u32,
}

impl Seen {
    fn actor(self) -> (u32, u32) {
        (self.process, self.thread)
    }
}

#[derive(Default)]
struct Sites {
    ids: FxHashMap<Box<str>, u32>,
    all: Vec<String>,
}

impl Sites {
    const LIMIT: usize = 50_000;

    fn seen(&mut self, record: &Record<'_>) -> Seen {
        let site = record.at.and_then(|at| {
            self.ids.get(at).copied().or_else(|| {
                let id = Some(self.all.len()).filter(|&id| id < Self::LIMIT)? as u32;
                self.all.push(at.into());
                self.ids.insert(at.into(), id);
                Some(id)
            })
        });
        let Record {
            ts,
            place: Place { file, line },
            process,
            thread,
            ..
        } = *record;
        Seen {
            ts,
            line,
            file,
            site: site.unwrap_or(u32::MAX),
            process: process as u32,
            thread: thread as u32,
        }
    }
}

/// Turns what was seen back into words.
struct Witness<'r> {
    sites: Vec<String>,
    reading: &'r Reading,
}

impl Witness<'_> {
    fn cite(&self, seen: Seen, event: impl Into<String>, what: impl Into<String>) -> Evidence {
        Evidence {
            ts: seen.ts,
            event: event.into(),
            what: what.into(),
            at: self.sites.get(seen.site as usize).cloned(),
            process: self.reading.processes[seen.process as usize].label(),
            thread: seen.thread.into(),
            log: self.reading.locate(Place {
                file: seen.file,
                line: seen.line,
            }),
        }
    }
}
