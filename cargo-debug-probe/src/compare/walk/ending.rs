//! Compares how two calls ended: the outcome, the result, and what they changed.

use super::{Cause, Frame, Suspicion, Walk};
use crate::compare::finding::{Difference, Moment, Weight};
use crate::compare::noise::{self, Noise};
use crate::compare::side::new_instants;
use crate::compare::{Change, field, hash};
use crate::trace::record::{Outcome, Record};
use crate::trace::tree::Node;

/// Two deadlines closer than this may differ by the load on the machine.
const DEADLINE_SLACK_NS: u64 = 250_000_000;

impl<'t> Walk<'_, 't> {
    /// Gives what the call's ending explains in its caller.
    pub(super) fn leave(&mut self, frame: &Frame<'t>) -> Cause {
        let Some(calls) = frame.calls else {
            return Cause::Nothing;
        };
        if calls[0].outcome() != calls[1].outcome() {
            return self.outcomes(frame, calls);
        }
        let (Some(good), Some(bad)) = (calls[0].exit(), calls[1].exit()) else {
            return Cause::Nothing;
        };
        if bad.outcome() == Some(Outcome::Cancelled) {
            return Cause::Nothing;
        }
        let result = self.results(frame, calls, [good, bad]);
        let state = if result == Cause::Earlier {
            result
        } else {
            self.states(frame, calls, [good, bad])
        };
        if result.max(state) == Cause::Nothing {
            self.deadlines(frame, calls, [good, bad]);
        }
        result.max(state)
    }

    fn outcomes(&mut self, frame: &Frame<'t>, calls: [Node<'t>; 2]) -> Cause {
        if (0..2).any(|side| {
            calls[side].never_returned() && self.sides[side].reading.truncated.is_some()
        }) {
            return Cause::Nothing;
        }
        let answers = self.answers(calls);
        let outcomes = calls.map(Node::outcome);
        let has_arguments = self.sides[1].print(calls[1]).has_arguments;
        let weight = match outcomes {
            _ if frame.cause == Cause::Earlier => Weight::Effect,
            _ if outcomes.contains(&Some(Outcome::Panic)) => Weight::Firm,
            // Which tasks are still at work when a program ends is a matter of chance.
            [Some(Outcome::Cancelled), _] | [_, Some(Outcome::Cancelled)] => Weight::Doubt,
            [None, _] if self.is_concurrent() => Weight::Doubt,
            [_, None] if has_arguments || !self.is_concurrent() => Weight::Firm,
            [_, None] if self.scopes[1].has_tasks => Weight::Doubt,
            [_, None] => self.weigh(
                Cause::Nothing,
                self.counts(self.sides[1].print(calls[1]).key)[0] > 1,
                &[],
            ),
            _ if calls[1].parent().is_none() && has_arguments && !self.is_shuffled(&answers) => {
                Weight::Firm
            }
            _ => self.weigh(
                frame.cause,
                self.is_concurrent() && !self.is_novel(&answers),
                &answers,
            ),
        };
        // A call may be waiting for something that went wrong elsewhere, at any time up to the end.
        let when = calls[1]
            .exit()
            .map_or_else(|| self.end(), |exit| Moment::of(&exit));
        let suspicion = Suspicion {
            place: calls[1],
            when,
            weight,
            pattern: hash(outcomes),
            difference: Difference::Outcome(calls),
        };
        self.report(frame, suspicion).unwrap_or(Cause::Scheduling)
    }

    fn results(
        &mut self,
        frame: &Frame<'t>,
        calls: [Node<'t>; 2],
        exits: [Record<'t>; 2],
    ) -> Cause {
        let mut changes = self.changes([0, 1], exits, field::is_answer).list;
        let is_temporary = |side: usize, value: &Option<String>| {
            value.as_ref().is_some_and(|name| {
                noise::names_temporary_folder(name, calls[side].record().data().raw())
            })
        };
        if changes
            .extract_if(.., |change| {
                is_temporary(0, &change.good) && is_temporary(1, &change.bad)
            })
            .count()
            > 0
        {
            self.pass_over(Noise::TemporaryPath, calls[1].event());
        }
        let answers = self.answers(calls);
        let at = |weight| (calls[1], Moment::of(&exits[1]), weight);
        if changes.is_empty() {
            return Cause::Nothing;
        } else if frame.cause == Cause::Input {
            self.report_change(frame, at(Weight::Carried), &changes, Difference::Result);
            return Cause::Input;
        } else if answers[0] != answers[1]
            && frame.cause != Cause::Earlier
            && self.is_shuffled(&answers)
        {
            self.pass_over(Noise::Interleaving, calls[1].event());
            return Cause::Scheduling;
        }
        if frame.cause == Cause::Nothing && self.reads_input(calls[1], &exits[1]) {
            return self
                .report_change(frame, at(Weight::Given), &changes, Difference::Result)
                .unwrap_or(Cause::Nothing);
        }
        // Once the other threads are done, what a call finds is what they achieved, in whatever
        // order.
        let is_final = (0..2).all(|side| {
            let scope = &self.scopes[side];
            scope.has_threads
                && !scope.has_tasks
                && calls[side].record().ts > scope.alone_from
                && self.counts(self.sides[side].print(calls[side]).key)[side] == 1
        });
        let cause = if is_final && frame.cause == Cause::Scheduling {
            Cause::Nothing
        } else {
            frame.cause
        };
        let by_chance =
            self.is_concurrent() && !is_final && (changes[0].shared || !self.is_novel(&answers));
        let weight = self.weigh(cause, by_chance, &answers);
        self.report_change(frame, at(weight), &changes, Difference::Result)
            .unwrap_or(frame.cause)
    }

    /// The same code read other text: the program was given other input.
    fn reads_input(&self, call: Node<'t>, exit: &Record<'t>) -> bool {
        let mut words = field::name(field::RESULT, call.event()).split('_');
        self.circumstances.same_code == Some(true)
            && exit
                .field(field::RESULT)
                .is_some_and(|result| result.raw().starts_with(['"', '{']))
            && words.any(|word| {
                matches!(
                    word,
                    "read" | "load" | "fetch" | "input" | "stdin" | "args" | "env"
                )
            })
    }

    fn states(&mut self, frame: &Frame<'t>, calls: [Node<'t>; 2], exits: [Record<'t>; 2]) -> Cause {
        let is_state = |key: &str| !field::is_answer(key);
        let mut changes = self.changes([0, 1], exits, is_state).list;
        // What differed before the call is not its doing, unless it moved by another amount.
        changes.retain(|after| {
            frame
                .given
                .iter()
                .filter(|before| before.touches(after))
                .all(|before| steps_differ(before, after))
        });
        if changes.is_empty() || frame.cause == Cause::Input {
            return if changes.is_empty() {
                Cause::Nothing
            } else {
                Cause::Input
            };
        }
        let mut weight = self.weigh(frame.cause, false, &[]);
        if self.is_concurrent() || frame.cause == Cause::Scheduling {
            let made = [0, 1].map(|side| {
                self.changes([side; 2], [calls[side].record(), exits[side]], is_state)
                    .list
            });
            changes.retain(|change| made.iter().flatten().any(|made| made.touches(change)));
            let undisturbed =
                (0..2).all(|side| self.scopes[side].ran_undisturbed(self.sides[side], calls[side]));
            // A `&mut` argument is the call's alone. `self` may be a shared reference, with atomics
            // inside.
            let is_borrowed = changes
                .iter()
                .all(|change| !change.shared && !change.path.starts_with("self"));
            weight = match frame.cause {
                Cause::Earlier => Weight::Effect,
                Cause::Nothing if undisturbed => Weight::Firm,
                Cause::Nothing if is_borrowed => Weight::Lead,
                _ if !undisturbed => Weight::Doubt,
                _ => Weight::Lead,
            };
        }
        let cause = self.report_change(
            frame,
            (calls[1], Moment::of(&exits[1]), weight),
            &changes,
            Difference::State,
        );
        cause
            .filter(|&cause| cause == Cause::Earlier || !changes.iter().all(|change| change.shared))
            .unwrap_or(Cause::Nothing)
    }

    /// An `Instant` is noise, but how far ahead of the call it lies is not.
    fn deadlines(&mut self, frame: &Frame<'t>, calls: [Node<'t>; 2], exits: [Record<'t>; 2]) {
        if !self.circumstances.same_machine
            || !self.sides[1].print(calls[1]).timed
            || matches!(frame.cause, Cause::Input | Cause::Earlier)
        {
            return;
        }
        let slack = exits
            .iter()
            .filter_map(|exit| exit.ns())
            .fold(DEADLINE_SLACK_NS, u64::saturating_add);
        for (key, bad) in exits[1].fields() {
            let Some(good) = exits[0]
                .field(&key)
                .filter(|_| !self.ignore.covers(exits[1].event, &key))
            else {
                continue;
            };
            let made = [
                new_instants(&calls[0].record(), good),
                new_instants(&calls[1].record(), bad),
            ];
            let [&[good], &[bad]] = [&made[0][..], &made[1][..]] else {
                continue;
            };
            let later = bad
                .saturating_sub(exits[1].ts.0)
                .saturating_sub(good.saturating_sub(exits[0].ts.0));
            if later.unsigned_abs() > slack
                && (0..2)
                    .all(|side| self.scopes[side].ran_undisturbed(self.sides[side], calls[side]))
            {
                let (when, pattern) = (Moment::of(&exits[1]), hash(&key));
                let difference = Difference::Deadline {
                    field: key.into_owned(),
                    later,
                };
                self.report(
                    frame,
                    Suspicion {
                        place: calls[1],
                        when,
                        weight: Weight::Lead,
                        pattern,
                        difference,
                    },
                );
            }
        }
    }

    fn answers(&self, calls: [Node<'t>; 2]) -> [u64; 2] {
        [0, 1].map(|side| self.sides[side].print(calls[side]).answer)
    }
}

/// Whether a number that differed on entry has moved by different amounts.
fn steps_differ(before: &Change, after: &Change) -> bool {
    let number = |text: &Option<String>| text.as_deref()?.parse::<i128>().ok();
    let step = |from, to| number(to)?.checked_sub(number(from)?);
    before.path == after.path
        && step(&before.good, &after.good)
            .zip(step(&before.bad, &after.bad))
            .is_some_and(|(good, bad)| good != bad)
}
