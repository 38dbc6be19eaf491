//! Notes down what the walk meets: findings, once for each kind, and noise.

use super::{Cause, Frame, Suspicion, Walk};
use crate::compare::finding::{Difference, Finding, Moment, Weight};
use crate::compare::noise::Noise;
use crate::compare::{Change, hash};
use crate::trace::tree::Node;

/// How many fields are named for a kind of noise.
const NOISE_NAMES: usize = 50;

impl<'t> Walk<'_, 't> {
    pub(super) fn pass_over(&mut self, noise: Noise, name: &str) {
        let names = self.seen.noise.entry(noise).or_default();
        if names.len() < NOISE_NAMES && !names.contains(name) {
            names.insert(name.to_owned());
        }
    }

    /// Records a difference, and gives what it explains from here on. `None` where good runs differ
    /// so too.
    pub(super) fn report(&mut self, frame: &Frame<'t>, suspicion: Suspicion<'t>) -> Option<Cause> {
        let Suspicion {
            place,
            when,
            weight,
            pattern,
            difference,
        } = suspicion;
        let within = frame.calls.map_or(place, |[_, bad]| bad);
        let kind = hash((
            within.event(),
            place.event(),
            std::mem::discriminant(&difference),
            pattern,
        ));
        if self.lessons.excuse(kind, weight) {
            let name = match &difference {
                Difference::Input(change)
                | Difference::Argument(change)
                | Difference::Value(change) => &change.path,
                _ => place.event(),
            };
            self.pass_over(Noise::Baseline, name);
            return None;
        }
        let index = *self
            .reported
            .entry(hash((kind, weight)))
            .or_insert(self.seen.findings.len());
        if self
            .seen
            .findings
            .get(index)
            .is_none_or(|earlier| when < earlier.when)
        {
            let (input, given, test) = (
                frame.input,
                frame.given.first().cloned(),
                self.scopes[1].test.or(self.scopes[0].test),
            );
            let finding = Finding {
                within,
                in_call: frame.calls.is_some(),
                place,
                difference,
                input,
                given,
                weight,
                tests: 0,
                when,
                test,
            };
            match self.seen.findings.get_mut(index) {
                Some(earlier) => *earlier = finding,
                None => self.seen.findings.push(finding),
            }
        }
        Some(match weight {
            Weight::Firm | Weight::Effect | Weight::Unpaired => Cause::Earlier,
            Weight::Given | Weight::Carried => Cause::Input,
            Weight::Lead | Weight::Doubt | Weight::Unseen => Cause::Scheduling,
        })
    }

    /// Reports the first of these changes that no baseline excuses.
    pub(super) fn report_change(
        &mut self,
        frame: &Frame<'t>,
        (place, when, weight): (Node<'t>, Moment, Weight),
        changes: &[Change],
        difference: fn(Change) -> Difference<'t>,
    ) -> Option<Cause> {
        changes.iter().find_map(|change| {
            self.report(
                frame,
                Suspicion {
                    place,
                    when,
                    weight,
                    pattern: change.pattern,
                    difference: difference(change.clone()),
                },
            )
        })
    }
}
