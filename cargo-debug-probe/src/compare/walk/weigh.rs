//! What a difference is worth, given what came before it and what else the two scopes did.
//!
//! A hash here is the request, the entry or the answer of a digest.

use super::Walk;
use crate::compare::discrepancy::Weight;
use crate::compare::noise::Order;
use crate::compare::scope::Scope;
use crate::compare::{Pair, Side};
use crate::trace::tree::Node;

/// What could explain a difference. A cause outweighs those listed above it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    Nothing,
    /// The program's input differs, so values are expected to. Decisions and outcomes are not.
    Input,
    Scheduling,
    /// A difference that has been noted.
    Earlier,
}

impl Cause {
    /// What a difference of this weight explains in the steps after it.
    pub fn left_by(weight: Weight) -> Self {
        match weight {
            Weight::Unexplained | Weight::Effect | Weight::Unpaired => Self::Earlier,
            Weight::Input | Weight::FromInput => Self::Input,
            Weight::Likely | Weight::Chance | Weight::Unseen => Self::Scheduling,
        }
    }

    /// The weight of a difference that nothing but this cause could explain.
    pub fn weight(self) -> Weight {
        match self {
            Self::Nothing | Self::Input => Weight::Unexplained,
            Self::Scheduling => Weight::Chance,
            Self::Earlier => Weight::Effect,
        }
    }
}

impl<'t> Walk<'_, 't> {
    /// Weighs a difference in these hashes. `may_be_timing` says that a scheduler, if there is
    /// one, could cause it alone.
    pub(super) fn weigh(&self, cause: Cause, may_be_timing: bool, hashes: Pair<u64>) -> Weight {
        let cause = if may_be_timing && self.is_concurrent() {
            cause.max(Cause::Scheduling)
        } else {
            cause
        };
        if cause == Cause::Scheduling && !self.occur_in_both_runs(hashes) {
            Weight::Likely
        } else {
            cause.weight()
        }
    }

    pub(super) fn is_concurrent(&self) -> bool {
        self.scopes.any(Scope::is_concurrent) && self.excuses(Order::ThreadsAndTasks)
    }

    pub(super) fn excuses(&self, order: Order) -> bool {
        self.indexes.good.surroundings.rules.excuse(order)
    }

    /// How often a hash occurs in each scope.
    pub(super) fn counts(&self, hash: u64) -> Pair<usize> {
        Pair::from_fn(|side| self.scopes[side].count(self.indexes[side], hash))
    }

    pub(super) fn occur_in_both_runs(&self, hashes: Pair<u64>) -> bool {
        hashes.all(|&hash| self.counts(hash).all(|&count| count > 0))
    }

    /// Whether a scheduler has merely moved these: each occurs equally often in both runs.
    pub(super) fn are_only_shuffled(&self, hashes: Pair<u64>) -> bool {
        let is_equally_common = |&hash: &u64| {
            let counts = self.counts(hash);
            counts.good == counts.bad && counts.good > 0
        };
        self.is_concurrent() && hashes.all(is_equally_common)
    }

    /// Whether nothing else was recorded in either scope while these calls ran.
    pub(super) fn ran_undisturbed(&self, calls: Pair<Node<'t>>) -> bool {
        Side::both().all(|side| self.scopes[side].ran_undisturbed(self.indexes[side], calls[side]))
    }
}
