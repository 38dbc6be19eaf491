//! Compares what two calls were given, and the fields of two events.

use super::{Cause, Frame, Walk};
use crate::compare::finding::{Difference, Input, Moment, Weight};
use crate::compare::noise::Noise;
use crate::compare::{Change, field};
use crate::trace::record::Kind;
use crate::trace::tree::Node;

impl<'t> Walk<'_, 't> {
    pub(super) fn enter(&mut self, caller: &mut Frame<'t>, calls: [Node<'t>; 2]) -> Frame<'t> {
        let records = calls.map(Node::record);
        let has_entries = records.iter().all(|record| record.kind() == Kind::Enter);
        let exit = calls[1].exit().or(calls[0].exit());
        let mut arguments = self.changes([0, 1], records, |key| {
            has_entries && !field::is_state(key, exit.as_ref())
        });
        let mut state = self.changes([0, 1], records, |key| {
            has_entries && field::is_state(key, exit.as_ref())
        });
        let blind = arguments.blind || state.blind || !has_entries;
        // With a scheduler at work, the state that a call finds is no fault of its caller.
        let found = if self.is_concurrent() || caller.shuffled || caller.cause == Cause::Scheduling
        {
            let by_chance = |change: &mut Change| {
                change.shared
                    || caller.shuffled
                    || caller.unordered
                    || caller.cause != Cause::Nothing
            };
            let shared = arguments.list.extract_if(.., |change| change.shared);
            shared.chain(state.list.extract_if(.., by_chance)).collect()
        } else {
            Vec::new()
        };
        let passed = [arguments.list, state.list].concat();

        let inherited = caller.cause;
        let cause = self.passed_on(caller, calls, &passed, Difference::Argument);
        caller.blame(cause.unwrap_or(Cause::Nothing));
        match cause {
            Some(cause) => self.frame(
                Some(calls),
                cause,
                Input::Different,
                [passed, found].concat(),
            ),
            None if !found.is_empty() => {
                if self.is_concurrent() {
                    self.seen.noise.entry(Noise::Interleaving).or_default();
                }
                self.frame(
                    Some(calls),
                    inherited.max(Cause::Scheduling),
                    Input::Different,
                    found,
                )
            }
            None if blind || !passed.is_empty() => {
                self.frame(Some(calls), inherited, Input::Unknown, passed)
            }
            None => self.frame(Some(calls), Cause::Nothing, Input::Same, Vec::new()),
        }
    }

    pub(super) fn event(&mut self, frame: &Frame<'t>, events: [Node<'t>; 2]) -> Cause {
        let changes = self.changes([0, 1], events.map(Node::record), |_| true);
        self.passed_on(frame, events, &changes.list, Difference::Value)
            .unwrap_or(Cause::Nothing)
    }

    /// Weighs values that a body handed to a call or an event. `None` where they do not differ in
    /// earnest.
    fn passed_on(
        &mut self,
        frame: &Frame<'t>,
        pair: [Node<'t>; 2],
        changes: &[Change],
        difference: fn(Change) -> Difference<'t>,
    ) -> Option<Cause> {
        let first = changes.first()?;
        let keys = self.keys(pair);
        let at = |weight| (pair[1], Moment::of(&pair[1].record()), weight);
        match frame.cause {
            Cause::Input | Cause::Earlier => Some(frame.cause),
            Cause::Nothing if self.comes_from_outside(frame, pair[1], first) => {
                self.report_change(frame, at(Weight::Given), changes, Difference::Input)
            }
            cause => {
                let entries = [0, 1].map(|side| self.sides[side].print(pair[side]).entry);
                // What a task finds in its own state, such as a read buffer, still depends on when
                // it looks.
                let weight = self.weigh(cause, keys[0] == keys[1] || first.shared, &entries);
                let reported = self.report_change(frame, at(weight), changes, difference);
                reported.or(Some(cause).filter(|&cause| cause != Cause::Nothing))
            }
        }
    }

    /// Whether a value is the program's input, and not the work of the body that passes it on.
    fn comes_from_outside(&self, frame: &Frame<'t>, receiver: Node<'t>, change: &Change) -> bool {
        let on_command_line = |side: usize, value: &Option<String>| {
            let has = |side: usize, value: &str| {
                self.scopes[side]
                    .arguments
                    .iter()
                    .any(|word| word == value || word.ends_with(&format!("={value}")))
            };
            value
                .as_deref()
                .map(|value| value.trim_matches('"'))
                .is_some_and(|value| has(side, value))
        };
        let typed = on_command_line(0, &change.good)
            && on_command_line(1, &change.bad)
            && self.scopes[0].arguments != self.scopes[1].arguments;
        let Some([_, body]) = frame.calls else {
            return receiver.is_call() || typed;
        };
        let is_main = body.parent().is_none() && body.event().ends_with("::main");
        typed || is_main && receiver.is_call() && self.circumstances.same_code != Some(false)
    }
}
