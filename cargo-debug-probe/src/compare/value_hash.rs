//! Hashes a value without its noise, so that two values which differ only by noise hash alike.

use super::noise::{Noise, NoiseSet, Order, Surroundings};
use super::unseen::Unseen;
use super::{Ignore, hash, shape};
use crate::trace::value::{Group, Value};

#[derive(Clone, Copy)]
pub struct ValueHash {
    pub whole: u64,
    /// Without what any lock in the value guards.
    pub unshared: u64,
}

impl ValueHash {
    fn without_locks(hash: u64) -> Self {
        Self {
            whole: hash,
            unshared: hash,
        }
    }

    pub fn holds_a_lock(self) -> bool {
        self.whole != self.unshared
    }
}

pub struct ValueHasher<'a> {
    surroundings: &'a Surroundings,
    ignore: &'a Ignore,
    /// The kinds of noise that have been left out so far.
    pub left_out: NoiseSet,
    /// The values so far for which the log has only a stand-in.
    pub unseen: Unseen<u16>,
}

impl<'a> ValueHasher<'a> {
    pub fn new(surroundings: &'a Surroundings, ignore: &'a Ignore) -> Self {
        Self {
            surroundings,
            ignore,
            left_out: NoiseSet::default(),
            unseen: Unseen::default(),
        }
    }

    /// `name` is that of the field that holds the value.
    pub fn value(&mut self, name: &str, value: &Value<'_>) -> ValueHash {
        if self.ignore.matches_name(name) {
            return self.leave_out(Noise::Ignored, "");
        }
        if let Some(masked) = self.surroundings.mask(name, value) {
            return self.leave_out(masked.noise, &masked.rest);
        }
        match value {
            Value::Cut(start) => ValueHash::without_locks(hash((start, "cut"))),
            Value::Atom(text) => {
                self.unseen.count(text);
                ValueHash::without_locks(hash(text))
            }
            Value::Group(group) => {
                let has_hash_order = shape::is_map(group)
                    && group.items.len() > 1
                    && shape::collection(value).is_none();
                if has_hash_order {
                    self.left_out.insert(Noise::HashOrder);
                }
                self.group(name, group)
            }
        }
    }

    /// A map's key, which may hold noise too.
    pub fn key(&mut self, key: &str) -> u64 {
        self.value("", &Value::parse(key)).whole
    }

    /// The items' hashes are added up, so their order counts only where it is hashed with them.
    fn group(&mut self, name: &str, group: &Group<'_>) -> ValueHash {
        let mut sum = ValueHash::without_locks(hash((group.name, group.brackets)));
        let is_map = shape::is_map(group) && self.surroundings.rules.excuse(Order::MapEntries);
        let is_lock = shape::is_lock(group);
        for (index, item) in group.items.iter().enumerate() {
            let position = if is_map {
                item.key.map_or(0, |key| self.key(key))
            } else {
                hash((index, item.key))
            };
            let name = item.key.map_or(name, |key| key.trim_matches('"'));
            let inner = self.value(name, &item.value);
            sum.whole = sum.whole.wrapping_add(hash((position, inner.whole)));
            if !is_lock {
                sum.unshared = sum.unshared.wrapping_add(hash((position, inner.unshared)));
            }
        }
        sum
    }

    fn leave_out(&mut self, noise: Noise, rest: &str) -> ValueHash {
        self.left_out.insert(noise);
        ValueHash::without_locks(hash((noise, rest)))
    }
}
