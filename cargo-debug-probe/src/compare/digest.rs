//! Sums up a call, an event or a branch in a few hashes, so that equal ones are found, and passed
//! over, without comparing their values.

use debug_probe::__cli::marker::CUT;

use super::decisions::{Choice, Decisions};
use super::noise::{self, Noise, NoiseSet, Surroundings};
use super::unseen::Unseen;
use super::value_hash::{ValueHash, ValueHasher};
use super::{Ignore, field, hash};
use crate::trace::record::{Json, Record};
use crate::trace::site::Site;
use crate::trace::tree::Node;

/// All the hashes but `with_noise` leave out noise.
#[derive(Clone, Copy, Default)]
pub struct Digest {
    /// Which function, event or decision it is.
    pub site: u64,
    /// The site, with a call's arguments, an event's fields or a decision's arm.
    pub request: u64,
    /// The request, with the state on entry, apart from what a lock guards.
    pub entry: u64,
    /// The request, with the outcome and the result.
    pub answer: u64,
    /// Everything in the node and its descendants.
    pub whole: u64,
    /// Their data as it was logged, to tell whether there is noise to report.
    pub with_noise: u32,
    /// How many records the node and its descendants wrote.
    pub records: u32,
    /// The kinds of noise in the node and its descendants.
    pub noise: NoiseSet,
    /// Whether the node or a descendant made an `Instant`, which may be a deadline.
    pub makes_instant: bool,
    pub has_arguments: bool,
    /// Whether `--ignore` names its probe.
    pub is_ignored: bool,
    /// Whether it is a local, in a comparison that passes those over.
    pub is_hidden: bool,
    /// Whether the node's own records hold a cut value.
    pub is_cut: bool,
    /// In the node's own records.
    pub unseen: Unseen<u16>,
}

impl Digest {
    /// The digest of the node's own records. [`Self::add_child`] adds what happened inside a call.
    pub fn of<'t>(
        node: Node<'t>,
        decisions: &Decisions<'t>,
        surroundings: &Surroundings,
        ignore: &Ignore,
    ) -> Self {
        let record = node.record();
        let digest = match record.payload.as_branch() {
            Some(branch) => Self::of_branch(record.event, decisions.choice(record.event, branch)),
            None => Self::of_call_or_event(node, &record, ValueHasher::new(surroundings, ignore)),
        };
        Self {
            is_ignored: ignore.matches_name(record.event),
            ..digest
        }
    }

    pub fn hidden() -> Self {
        Self {
            records: 1,
            is_hidden: true,
            ..Self::default()
        }
    }

    pub fn add_child(&mut self, child: &Self) {
        self.records = self.records.saturating_add(child.records);
        if child.is_hidden {
            return;
        }
        self.with_noise = hash((self.with_noise, child.with_noise)) as u32;
        if child.is_ignored {
            self.noise.insert(Noise::Ignored);
        } else {
            self.whole = hash((self.whole, child.whole));
            self.noise.insert_all(child.noise);
            self.makes_instant |= child.makes_instant;
        }
    }

    fn of_branch(function: &str, choice: Choice) -> Self {
        let site = hash(choice.site(function));
        let request = hash((site, choice.arm));
        Self {
            site,
            request,
            entry: request,
            answer: request,
            whole: request,
            records: 1,
            ..Self::default()
        }
    }

    fn of_call_or_event(node: Node<'_>, record: &Record<'_>, mut hasher: ValueHasher<'_>) -> Self {
        let exit = node.exit();
        let sums = FieldSums::of(record, exit.as_ref(), &mut hasher);
        let site = hash(Site::of(record).id);
        let request = hash((site, sums.arguments));
        let answer = hash((request, node.outcome(), sums.answer));
        let exit_data = exit.map(|exit| exit.data());
        let has_cut = |data: Json<'_>| data.raw().contains(CUT);
        Self {
            site,
            request,
            entry: hash((request, sums.state)),
            answer,
            whole: hash((answer, sums.all)),
            with_noise: hash((record.data(), exit_data)) as u32,
            records: 1 + u32::from(exit.is_some()),
            noise: hasher.left_out,
            makes_instant: exit_data
                .is_some_and(|after| !noise::new_instants(record.data(), after).is_empty()),
            has_arguments: sums.has_arguments,
            is_ignored: false,
            is_hidden: false,
            unseen: hasher.unseen,
            is_cut: has_cut(record.data()) || exit_data.is_some_and(has_cut),
        }
    }
}

/// The hashes of a node's fields, added up by the part that each plays. Only `all` takes in what a
/// lock guards.
#[derive(Default)]
struct FieldSums {
    arguments: u64,
    state: u64,
    answer: u64,
    all: u64,
    has_arguments: bool,
}

impl FieldSums {
    fn of(record: &Record<'_>, exit: Option<&Record<'_>>, hasher: &mut ValueHasher<'_>) -> Self {
        let mut sums = Self::default();
        for (key, json) in record.fields() {
            let hashed = hash_field(hasher, record.event, &key, json);
            // An argument that holds a lock is a handle on shared state.
            let is_state =
                record.payload.is_call() && (hashed.holds_a_lock() || field::is_state(&key, exit));
            if is_state {
                sums.state = sums.state.wrapping_add(hashed.unshared);
            } else {
                sums.arguments = sums.arguments.wrapping_add(hashed.unshared);
                sums.has_arguments = true;
            }
            sums.all = sums.all.wrapping_add(hashed.whole);
        }
        for (key, json) in exit.into_iter().flat_map(Record::fields) {
            let hashed = hash_field(hasher, record.event, &key, json);
            if field::is_answer(&key) {
                sums.answer = sums.answer.wrapping_add(hashed.unshared);
            }
            // Hashed once more, so that a value on exit does not count as the same value on entry.
            sums.all = sums.all.wrapping_add(hash(hashed.whole));
        }
        sums
    }
}

fn hash_field(hasher: &mut ValueHasher<'_>, probe: &str, key: &str, json: Json<'_>) -> ValueHash {
    let value = field::with_value(json, |value| hasher.value(field::name(key, probe), value));
    let length = field::length_before_cut(json);
    ValueHash {
        whole: hash((key, value.whole, length)),
        unshared: hash((key, value.unshared, length)),
    }
}
