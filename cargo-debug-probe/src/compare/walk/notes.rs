//! Keeps what the walk meets: the earliest discrepancy of each kind, and the noise.

use std::collections::{BTreeMap, BTreeSet};

use super::{Cause, Frame, Walk};
use crate::compare::change::Change;
use crate::compare::discrepancy::{Difference, Discrepancy, Moment, Weight};
use crate::compare::hash;
use crate::compare::noise::Noise;
use crate::trace::tree::Node;

/// How many fields are named for one kind of noise.
const MAX_NOISE_NAMES: usize = 50;

#[derive(Default)]
pub struct Notes<'t> {
    pub discrepancies: Vec<Discrepancy<'t>>,
    /// The fields or probes in which each kind of noise was passed over.
    pub noise: BTreeMap<Noise, BTreeSet<String>>,
}

impl Notes<'_> {
    pub(super) fn pass_over(&mut self, noise: Noise, name: &str) {
        let names = self.noise.entry(noise).or_default();
        if names.len() < MAX_NOISE_NAMES && !names.contains(name) {
            names.insert(name.to_owned());
        }
    }

    /// Notes noise that lies in no single field or probe.
    pub(super) fn mention(&mut self, noise: Noise) {
        self.noise.entry(noise).or_default();
    }
}

/// Where and when a difference was seen, and what it weighs.
#[derive(Clone, Copy)]
pub struct Sighting<'t> {
    pub place: Node<'t>,
    pub when: Moment,
    pub weight: Weight,
}

impl<'t> Sighting<'t> {
    /// At the first record of a node of the bad run.
    pub fn at_start_of(place: Node<'t>, weight: Weight) -> Self {
        Self {
            place,
            when: Moment::of(&place.record()),
            weight,
        }
    }
}

impl<'t> Walk<'_, 't> {
    /// Notes a difference, and gives what it explains from here on. Gives `None` if good runs also
    /// differ in this way.
    ///
    /// Two differences are of one kind if they have the same `pattern`, in the same probes.
    pub(super) fn note(
        &mut self,
        frame: &Frame<'t>,
        seen: Sighting<'t>,
        difference: Difference<'t>,
        pattern: u64,
    ) -> Option<Cause> {
        let within = frame.calls.map_or(seen.place, |calls| calls.bad);
        let kind = kind_of(within, seen, &difference, pattern);
        if self.purpose.excuses(kind, seen.weight) {
            let name = match &difference {
                Difference::Input(change)
                | Difference::Argument(change)
                | Difference::Value(change) => &change.path,
                _ => seen.place.event(),
            };
            self.notes.pass_over(Noise::Baseline, name);
            return None;
        }

        let discrepancy = || Discrepancy {
            within,
            counterpart: frame.calls.map(|calls| calls.good),
            place: seen.place,
            difference,
            other_changes: Vec::new(),
            input: frame.calls.map(|_| frame.input),
            input_change: frame.input_changes.first().cloned(),
            weight: seen.weight,
            when: seen.when,
            test: self.scopes.bad.test.or(self.scopes.good.test),
            tests: 0,
            fate: frame.fate,
            standing: None,
            helper: None,
        };
        let all = &mut self.notes.discrepancies;
        let key = hash((kind, seen.weight, frame.fate));
        let index = *self.noted.entry(key).or_insert(all.len());
        match all.get_mut(index) {
            None => all.push(discrepancy()),
            Some(noted) if seen.when < noted.when => *noted = discrepancy(),
            Some(_) => {}
        }
        Some(Cause::left_by(seen.weight))
    }

    /// Notes the first of these changes that no baseline excuses, with those that follow it.
    pub(super) fn note_change(
        &mut self,
        frame: &Frame<'t>,
        seen: Sighting<'t>,
        difference: fn(Change) -> Difference<'t>,
        changes: &[Change],
    ) -> Option<Cause> {
        let known = self.notes.discrepancies.len();
        let (first, cause) = changes.iter().enumerate().find_map(|(index, change)| {
            let cause = self.note(frame, seen, difference(change.clone()), change.pattern)?;
            Some((index, cause))
        })?;
        if let Some(new) = self.notes.discrepancies.get_mut(known) {
            let mut others = changes[first + 1..].to_vec();
            others.retain(|change| {
                let kind = kind_of(
                    new.within,
                    seen,
                    &difference(change.clone()),
                    change.pattern,
                );
                !self.purpose.excuses(kind, seen.weight)
            });
            new.other_changes = others;
        }
        Some(cause)
    }

    /// Notes that two calls took different courses, and gives what that explains.
    ///
    /// If good runs also part here, later differences in the call are put down to chance.
    pub(super) fn note_course(
        &mut self,
        frame: &Frame<'t>,
        seen: Sighting<'t>,
        difference: Difference<'t>,
        pattern: u64,
    ) -> Cause {
        let cause = self.note(frame, seen, difference, pattern);
        cause.unwrap_or(Cause::Scheduling)
    }

    /// When a call of the bad run ended. Without an exit, that is the end of the run.
    pub(super) fn end_of(&self, call: Option<Node<'t>>) -> Moment {
        if let Some(exit) = call.and_then(Node::exit) {
            return Moment::of(&exit);
        }
        let (_, last) = self.indexes.bad.run.reading.span().unwrap_or_default();
        Moment::after(last)
    }
}

fn kind_of(within: Node<'_>, seen: Sighting<'_>, difference: &Difference<'_>, pattern: u64) -> u64 {
    let variant = std::mem::discriminant(difference);
    hash((within.event(), seen.place.event(), variant, pattern))
}
