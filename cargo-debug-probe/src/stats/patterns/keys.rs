//! Follows each key of each store through its writes, reads and clears.

mod findings;
mod history;

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use self::history::{Actor, History};
use super::citation::{Citer, Locations, Seen};
use super::{Access, PatternFinding};
use crate::text::clip;
use crate::trace::condition::bare;
use crate::trace::read::InOrder;
use crate::trace::record::Record;

const KEY_LIMIT: usize = 50_000;
/// How many characters of a key are kept, to name it.
const KEY_WIDTH: usize = 48;

#[derive(Default)]
pub struct Keys {
    /// The index of each key, by its store and the hash of its text.
    ids: FxHashMap<(usize, u64), u32>,
    queue: InOrder<Operation>,
    stores: Stores,
    is_past_limit: bool,
}

/// One store event, as it waits for its turn in time order.
struct Operation {
    seen: Seen,
    /// The number of the call that it is in.
    call: Option<u64>,
    action: Action,
}

enum Action {
    Write { key: u32, value_hash: Option<u64> },
    Read { key: u32, found: Option<bool> },
    Clear { key: u32 },
    ClearAll { store: u32 },
}

#[derive(Default)]
struct Stores {
    all: Vec<KeyStore>,
    /// The keys of all the stores.
    keys: Vec<Key>,
}

struct KeyStore {
    name: String,
    /// The keys that were written since the whole store was last cleared.
    written_keys: Vec<u32>,
}

struct Key {
    store: u32,
    text: Box<str>,
    is_in_written_keys: bool,
    history: History,
}

impl Keys {
    /// The index of the store with this name.
    pub fn store(&mut self, name: &str) -> usize {
        let stores = &mut self.stores.all;
        if let Some(known) = stores.iter().position(|store| store.name == name) {
            return known;
        }
        stores.push(KeyStore {
            name: name.into(),
            written_keys: Vec::new(),
        });
        stores.len() - 1
    }

    pub fn see(
        &mut self,
        store: usize,
        access: Access,
        record: &Record<'_>,
        locations: &mut Locations,
    ) {
        let Some(action) = self.action(store, access, record) else {
            return;
        };
        let operation = Operation {
            seen: locations.remember(record),
            call: record.caller().map(|call| call.number),
            action,
        };
        for (_, operation) in self.queue.push(record.ts, operation) {
            self.stores.apply(operation);
        }
    }

    pub fn limits_reached(&self) -> Vec<String> {
        let mut limits = Vec::new();
        if self.is_past_limit {
            limits.push(format!(
                "patterns were looked for among the first {KEY_LIMIT} keys only"
            ));
        }
        if let Some(why) = self.queue.failure() {
            limits.push(format!("patterns in stores are not reported: {why}"));
        }
        limits
    }

    pub fn finish(mut self, citer: &Citer<'_>) -> Vec<PatternFinding> {
        if self.queue.failure().is_some() {
            return Vec::new();
        }
        for (_, operation) in self.queue.rest() {
            self.stores.apply(operation);
        }
        findings::of(&self.stores, citer)
    }

    /// `None` for a write or a read with no key, and for a new key past the limit.
    fn action(&mut self, store: usize, access: Access, record: &Record<'_>) -> Option<Action> {
        let mut key = None;
        let mut found = None;
        let mut value_hash = None;
        for (name, json) in record.data().members() {
            match &*name {
                "key" => key = Some(json.text()),
                "found" => found = json.as_bool(),
                "value" => value_hash = Some(FxBuildHasher.hash_one(json)),
                _ => {}
            }
        }
        if access == Access::Clear && key.is_none() {
            let store = store as u32;
            return Some(Action::ClearAll { store });
        }
        let key = self.find_or_add_key(store, bare(&key?))?;
        Some(match access {
            Access::Write => Action::Write { key, value_hash },
            Access::Read => Action::Read { key, found },
            Access::Clear => Action::Clear { key },
        })
    }

    fn find_or_add_key(&mut self, store: usize, text: &str) -> Option<u32> {
        let name = (store, FxBuildHasher.hash_one(text));
        if let Some(&id) = self.ids.get(&name) {
            return Some(id);
        }
        if self.stores.keys.len() == KEY_LIMIT {
            self.is_past_limit = true;
            return None;
        }
        let id = self.stores.keys.len() as u32;
        self.stores.keys.push(Key {
            store: store as u32,
            text: clip(text, KEY_WIDTH).into(),
            is_in_written_keys: false,
            history: History::default(),
        });
        self.ids.insert(name, id);
        Some(id)
    }
}

impl Stores {
    fn apply(&mut self, Operation { seen, call, action }: Operation) {
        let thread = seen.thread;
        let actor = Actor { thread, call };
        match action {
            Action::Write {
                key: id,
                value_hash,
            } => {
                let key = &mut self.keys[id as usize];
                key.history.write(seen, actor, value_hash);
                if !key.is_in_written_keys {
                    key.is_in_written_keys = true;
                    self.all[key.store as usize].written_keys.push(id);
                }
            }
            Action::Read { key, found } => self.keys[key as usize].history.read(seen, actor, found),
            Action::Clear { key } => self.keys[key as usize].history.clear(seen),
            Action::ClearAll { store } => {
                for id in self.all[store as usize].written_keys.drain(..) {
                    let key = &mut self.keys[id as usize];
                    key.is_in_written_keys = false;
                    key.history.clear(seen);
                }
            }
        }
    }
}
