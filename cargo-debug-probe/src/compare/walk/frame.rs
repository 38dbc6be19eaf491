//! How far the comparison of two bodies has come, and what it has found so far.

use super::Cause;
use crate::compare::align::Pairing;
use crate::compare::change::Change;
use crate::compare::discrepancy::Fate;
use crate::compare::{InputMatch, Pair, Side};
use crate::trace::tree::Node;

pub struct Frame<'t> {
    /// `None` at the top level of two scopes.
    pub calls: Option<Pair<Node<'t>>>,
    /// What could explain a difference from here on.
    pub cause: Cause,
    pub input: InputMatch,
    pub fate: Fate,
    /// How the entries of the two calls differ.
    pub input_changes: Vec<Change>,
    /// Whether a scheduler chose the order of the steps.
    pub is_unordered: bool,
    /// Whether turns of a loop have changed places, so that each finds other state.
    pub has_shuffled_turns: bool,
    /// Whether the calls were given a map or a set in different orders, which a loop may follow.
    pub has_shuffled_map: bool,
    /// Whether some site occurs twice in one of the bodies, once that has been looked up.
    pub has_loop: Option<bool>,
    steps: Vec<Pairing<'t>>,
    /// How many steps have been taken, counting the current one.
    taken: usize,
    /// For each side, how many steps there are up to the last that it takes part in.
    ends: Pair<usize>,
}

impl<'t> Frame<'t> {
    pub fn ordered(calls: Option<Pair<Node<'t>>>, steps: Vec<Pairing<'t>>) -> Self {
        let ends = Pair::from_fn(|side| {
            let last = steps.iter().rposition(|step| step.node(side).is_some());
            last.map_or(0, |last| last + 1)
        });
        Self {
            calls,
            cause: Cause::Nothing,
            input: InputMatch::Same,
            fate: Fate::Unseen,
            input_changes: Vec::new(),
            is_unordered: false,
            has_shuffled_turns: false,
            has_shuffled_map: false,
            has_loop: None,
            steps,
            taken: 0,
            ends,
        }
    }

    pub fn unordered(calls: Option<Pair<Node<'t>>>, steps: Vec<Pairing<'t>>) -> Self {
        Self {
            is_unordered: true,
            ..Self::ordered(calls, steps)
        }
    }

    pub fn is_top_level(&self) -> bool {
        self.calls.is_none()
    }

    /// Takes the next step, which becomes the current one.
    pub fn advance(&mut self) -> Option<Pairing<'t>> {
        let step = *self.steps.get(self.taken)?;
        self.taken += 1;
        Some(step)
    }

    pub fn previous_step(&self) -> Option<Pairing<'t>> {
        Some(self.steps[self.taken.checked_sub(2)?])
    }

    /// The steps after the current one.
    pub fn later_steps(&self) -> &[Pairing<'t>] {
        &self.steps[self.taken..]
    }

    /// Whether this side's body ended before the current step.
    pub fn has_ended(&self, side: Side) -> bool {
        self.taken > self.ends[side]
    }

    /// Lets a cause explain the later steps.
    pub fn add_cause(&mut self, cause: Cause) {
        // The roots of threads and tasks do not follow from each other.
        let are_independent = self.is_unordered && self.is_top_level();
        if !are_independent {
            self.cause = self.cause.max(cause);
        }
    }
}
