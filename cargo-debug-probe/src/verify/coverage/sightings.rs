//! Gathers what a run's records say of each site, in one pass.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::trace::record::{Payload, Record};
use crate::trace::site::{BySite, Site};

#[derive(Default)]
pub struct Sightings(pub(super) BySite<Sighting>);

#[derive(Default)]
pub(super) struct Sighting {
    /// How often a function was called, or an event fired.
    pub by_process: FxHashMap<usize, Counts>,
    /// The indexes of the arms that a decision took.
    pub arms: BTreeSet<u64>,
}

#[derive(Default)]
pub(super) struct Counts {
    pub in_no_test: u64,
    pub by_test: FxHashMap<String, u64>,
}

impl Sightings {
    pub fn see(&mut self, record: &Record<'_>) {
        match record.payload {
            Payload::Enter(_) | Payload::Event(_) => {
                let sighting = self.0.entry(Site::of(record));
                let counts = sighting.by_process.entry(record.process).or_default();
                counts.add(record.test);
            }
            // The source lists no arms for it.
            Payload::Branch(branch) if branch.is_select() => {}
            Payload::Branch(branch) => {
                let sighting = self.0.entry(Site::of(record));
                sighting.arms.extend(branch.arm_index());
            }
            // The call was counted when it began.
            Payload::Exit(_) | Payload::Local(_) | Payload::Wait(_) => {}
        }
    }
}

impl Counts {
    fn add(&mut self, test: Option<&str>) {
        match test {
            None | Some("") => self.in_no_test += 1,
            // `entry` would copy the name for each record.
            Some(test) => match self.by_test.get_mut(test) {
                Some(count) => *count += 1,
                None => {
                    self.by_test.insert(test.into(), 1);
                }
            },
        }
    }
}
