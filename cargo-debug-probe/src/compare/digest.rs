//! Hashes a value without its noise, so that equal calls are found, and passed over, without
//! comparing them.

use super::noise::{Noise, Surroundings};
use super::{Ignore, field, hash};
use crate::trace::value::Value;

#[derive(Clone, Copy, Default)]
pub struct Hashes {
    pub whole: u64,
    /// Without what stands behind a lock.
    pub private: u64,
}

/// A set of kinds of noise.
#[derive(Clone, Copy, Default)]
pub struct Kinds(pub u16);

impl Kinds {
    pub fn insert(&mut self, noise: Noise) {
        self.0 |= 1 << noise as u16;
    }
}

pub struct Digester<'a> {
    surroundings: &'a Surroundings,
    ignore: &'a Ignore,
    /// What has been left out so far.
    pub masked: Kinds,
}

impl<'a> Digester<'a> {
    pub fn new(surroundings: &'a Surroundings, ignore: &'a Ignore) -> Self {
        Self {
            surroundings,
            ignore,
            masked: Kinds::default(),
        }
    }

    pub fn value(&mut self, name: &str, value: &Value<'_>) -> Hashes {
        let group = match value {
            _ if self.ignore.names(name) => return self.noise(Noise::Ignored, ""),
            Value::Cut(start) => return leaf(hash((start, "cut"))),
            Value::Atom(text) => match self.surroundings.mask(name, text) {
                Some((noise, rest)) => return self.noise(noise, &rest),
                None => return leaf(hash(text)),
            },
            Value::Group(group) => group,
        };
        if let Some(noise) = self.surroundings.mask_group(group) {
            return self.noise(noise, "");
        }
        let is_map = field::is_map(group);
        if is_map && group.items.len() > 1 && field::collection(value).is_none() {
            self.masked.insert(Noise::HashOrder);
        }
        let start = leaf(hash((group.name, group.brackets)));
        let sum = group
            .items
            .iter()
            .enumerate()
            .fold(start, |sum, (index, item)| {
                let place = if is_map {
                    item.key.map_or(0, |key| self.key(key))
                } else {
                    hash((index, item.key))
                };
                let inner = self.value(
                    item.key.map_or(name, |key| key.trim_matches('"')),
                    &item.value,
                );
                Hashes {
                    whole: sum.whole.wrapping_add(hash((place, inner.whole))),
                    private: sum.private.wrapping_add(hash((place, inner.private))),
                }
            });
        if field::is_lock(group) {
            Hashes {
                private: start.private,
                ..sum
            }
        } else {
            sum
        }
    }

    /// A map's key, which may hold noise too.
    pub fn key(&mut self, key: &str) -> u64 {
        self.value("", &Value::parse(key)).whole
    }

    fn noise(&mut self, noise: Noise, rest: &str) -> Hashes {
        self.masked.insert(noise);
        leaf(hash((noise, rest)))
    }
}

fn leaf(hash: u64) -> Hashes {
    Hashes {
        whole: hash,
        private: hash,
    }
}
