//! The common values of a field, in bounded memory.
//!
//! This is the Misra–Gries summary. Any value that makes up more than one in [`SLOTS`] of all the
//! values has a slot at the end.

use std::cmp::Reverse;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use serde::Serialize;

/// With up to this many different values, the counts are exact.
const SLOTS: usize = 32;
/// How many common values are given.
const GIVEN: usize = 5;
/// Among a great many values, most never repeat. One is formatted once it is seen this often.
const WORTH_FORMATTING: u64 = 4;
/// Among a great many values, one is common only if it is more than one in this many.
const RARE: u64 = 50;

#[derive(Serialize)]
pub struct CommonValue {
    pub value: String,
    pub count: u64,
}

#[derive(Default)]
pub struct Frequent {
    /// The hash of each slot's value. They are kept apart so that a search is quick.
    hashes: Vec<u64>,
    slots: Vec<Slot>,
    overflowed: bool,
}

struct Slot {
    /// Rises with each sighting, and falls for each value that finds no slot. 0 frees the slot.
    weight: u64,
    seen: u64,
    text: Option<String>,
}

impl Frequent {
    #[inline]
    pub fn add(&mut self, raw: &str, format: impl FnOnce() -> String) {
        let hash = FxBuildHasher.hash_one(raw.as_bytes());
        if let Some(index) = self.hashes.iter().position(|known| *known == hash) {
            let slot = &mut self.slots[index];
            slot.weight += 1;
            slot.seen += 1;
            if slot.text.is_none() && slot.seen >= WORTH_FORMATTING {
                slot.text = Some(format());
            }
        } else if self.slots.len() < SLOTS {
            self.hashes.push(hash);
            self.slots.push(Slot {
                weight: 1,
                seen: 1,
                text: (!self.overflowed).then(format),
            });
        } else {
            self.overflowed = true;
            self.lower_weights();
        }
    }

    fn lower_weights(&mut self) {
        for slot in &mut self.slots {
            slot.weight -= 1;
        }
        let mut weights = self.slots.iter().map(|slot| slot.weight);
        self.hashes.retain(|_| weights.next() != Some(0));
        self.slots.retain(|slot| slot.weight > 0);
    }

    /// How many different values there were, unless they were too many to tell.
    pub fn distinct(&self) -> Option<usize> {
        (!self.overflowed).then_some(self.slots.len())
    }

    /// The most common of `total` values, most common first.
    pub fn most_common(self, total: u64) -> Vec<CommonValue> {
        let mut common = Vec::new();
        for slot in self.slots {
            let is_there_by_chance = self.overflowed && slot.seen * RARE <= total;
            if !is_there_by_chance && let Some(value) = slot.text {
                let count = slot.seen;
                common.push(CommonValue { value, count });
            }
        }
        common.sort_by_key(|value| Reverse(value.count));
        common.truncate(GIVEN);
        common
    }
}
