//! Follows each key of each store through its writes, reads and clears.

mod findings;

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Access, Finding, Seen, Sites, Witness};
use crate::text::clip;
use crate::trace::condition::bare;
use crate::trace::read::InOrder;
use crate::trace::record::{Record, Time};

const KEY_LIMIT: usize = 50_000;
const SHOWN: usize = 48;

#[derive(Default)]
pub(super) struct Keys {
    ids: FxHashMap<(usize, u64), u32>,
    queue: InOrder<Step>,
    state: State,
    exceeded: bool,
}

struct Step {
    seen: Seen,
    call: Option<u64>,
    action: Action,
}

enum Action {
    Write { key: u32, value: Option<u64> },
    Read { key: u32, found: Option<bool> },
    Clear { key: u32 },
    ClearAll { store: u32 },
}

#[derive(Default)]
struct State {
    stores: Vec<Store>,
    keys: Vec<Key>,
}

struct Store {
    name: String,
    /// The keys that hold a value, which a clear with no key empties.
    filled: Vec<u32>,
}

#[derive(Default)]
struct Key {
    store: u32,
    text: Box<str>,
    written: Option<Seen>,
    value: Option<u64>,
    unread: bool,
    ever_read: bool,
    ever_found: bool,
    /// Whether it is in its store's `filled`.
    listed: bool,
    /// Since the last write.
    cleared: Option<Seen>,
    trouble: Option<Box<Trouble>>,
}

#[derive(Default)]
struct Trouble {
    /// The first read that found nothing before any write, and how many did.
    unwritten: Option<(Seen, u64)>,
    ghost: Option<Ghost>,
    race: Option<Race>,
}

struct Ghost {
    /// The write, the clear and the read.
    first: [Seen; 3],
    reads: u64,
    /// The first and the last reader to miss the key since it was cleared. A cache's reader then
    /// fills it again.
    waiting: Option<[Reader; 2]>,
    let_down: bool,
}

type Reader = ((u32, u32), Option<u64>);

struct Race {
    /// The write that was lost, and the one that replaced it.
    first: [Seen; 2],
    last: Time,
    times: u64,
}

impl Keys {
    pub fn store(&mut self, name: &str) -> usize {
        let stores = &mut self.state.stores;
        stores
            .iter()
            .position(|store| store.name == name)
            .unwrap_or_else(|| {
                stores.push(Store {
                    name: name.into(),
                    filled: Vec::new(),
                });
                stores.len() - 1
            })
    }

    pub fn see(&mut self, store: usize, access: Access, record: &Record<'_>, sites: &mut Sites) {
        let (mut key, mut found, mut value) = (None, None, None);
        for (name, json) in record.data().members() {
            match &*name {
                "key" => key = Some(json.text()),
                "found" => found = json.raw().parse().ok(),
                "value" => value = Some(FxBuildHasher.hash_one(json)),
                _ => {}
            }
        }
        let action = match (access, key.map(|key| self.key(store, bare(&key)))) {
            (Access::Write, Some(Some(key))) => Action::Write { key, value },
            (Access::Read, Some(Some(key))) => Action::Read { key, found },
            (Access::Clear, Some(Some(key))) => Action::Clear { key },
            (Access::Clear, None) => Action::ClearAll {
                store: store as u32,
            },
            _ => return,
        };
        let step = Step {
            seen: sites.seen(record),
            call: record.call(),
            action,
        };
        self.queue
            .push(record.ts, step)
            .for_each(|(_, step)| self.state.take(step));
    }

    pub fn limits(&self) -> [Option<String>; 2] {
        [
            self.exceeded
                .then(|| format!("patterns were looked for among the first {KEY_LIMIT} keys only")),
            self.queue
                .failure()
                .map(|why| format!("patterns in stores are not reported: {why}")),
        ]
    }

    pub fn finish(mut self, witness: &Witness<'_>) -> Vec<Finding> {
        self.queue
            .rest()
            .for_each(|(_, step)| self.state.take(step));
        if self.queue.failure().is_some() {
            Vec::new()
        } else {
            findings::of(&self.state, witness)
        }
    }

    fn key(&mut self, store: usize, text: &str) -> Option<u32> {
        let name = (store, FxBuildHasher.hash_one(text));
        self.ids.get(&name).copied().or_else(|| {
            self.exceeded = self.state.keys.len() == KEY_LIMIT;
            let id = (!self.exceeded).then_some(self.state.keys.len() as u32)?;
            self.state.keys.push(Key {
                store: store as u32,
                text: clip(text, SHOWN).into(),
                ..Key::default()
            });
            self.ids.insert(name, id);
            Some(id)
        })
    }
}

impl State {
    fn take(&mut self, Step { seen, call, action }: Step) {
        match action {
            Action::Write { key: id, value } => {
                let key = &mut self.keys[id as usize];
                key.write(seen, call, value);
                if !std::mem::replace(&mut key.listed, true) {
                    self.stores[key.store as usize].filled.push(id);
                }
            }
            Action::Read { key, found } => self.keys[key as usize].read(seen, call, found),
            Action::Clear { key } => self.keys[key as usize].clear(seen),
            Action::ClearAll { store } => {
                for id in self.stores[store as usize].filled.drain(..) {
                    self.keys[id as usize].listed = false;
                    self.keys[id as usize].clear(seen);
                }
            }
        }
    }
}

impl Key {
    fn write(&mut self, seen: Seen, call: Option<u64>, value: Option<u64>) {
        let is_same = value.is_some() && value == self.value;
        if let Some(lost) = self
            .written
            .filter(|old| self.unread && !is_same && old.actor() != seen.actor())
        {
            let race = self.trouble().race.get_or_insert(Race {
                first: [lost, seen],
                last: seen.ts,
                times: 0,
            });
            (race.last, race.times) = (seen.ts, race.times + 1);
        }
        if let Some(ghost) = self
            .trouble
            .as_mut()
            .and_then(|trouble| trouble.ghost.as_mut())
        {
            ghost.let_down |= ghost
                .waiting
                .take()
                .is_some_and(|readers| !readers.contains(&(seen.actor(), call)));
        }
        (self.written, self.value, self.unread, self.cleared) = (Some(seen), value, true, None);
    }

    fn read(&mut self, seen: Seen, call: Option<u64>, found: Option<bool>) {
        (self.unread, self.ever_read) = (false, true);
        match (self.written, self.cleared) {
            // Something that has no probe put it there.
            _ if found == Some(true) => self.ever_found = true,
            (None, _) => self.trouble().unwritten.get_or_insert((seen, 0)).1 += 1,
            (Some(written), Some(cleared)) => {
                let new = Ghost {
                    first: [written, cleared, seen],
                    reads: 0,
                    waiting: None,
                    let_down: false,
                };
                let (ghost, reader) = (
                    self.trouble().ghost.get_or_insert(new),
                    (seen.actor(), call),
                );
                ghost.reads += 1;
                ghost.waiting.get_or_insert([reader; 2])[1] = reader;
            }
            (Some(_), None) => {}
        }
    }

    fn clear(&mut self, seen: Seen) {
        self.unread = false;
        self.cleared.get_or_insert(seen);
    }

    fn trouble(&mut self) -> &mut Trouble {
        self.trouble.get_or_insert_default()
    }
}
