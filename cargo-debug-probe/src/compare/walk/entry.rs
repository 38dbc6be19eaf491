//! Compares what two calls were given, and the fields of two events.

use super::notes::Sighting;
use super::{Cause, Frame, Walk};
use crate::compare::change::Change;
use crate::compare::discrepancy::{Difference, Weight};
use crate::compare::noise::Noise;
use crate::compare::{Code, InputMatch, Pair, Side, field};
use crate::trace::tree::Node;

/// How the entries of two calls differ.
#[derive(Default)]
struct EntryChanges {
    /// In what the caller answers for.
    passed: Vec<Change>,
    /// In state that other threads, tasks or turns of a loop may have left.
    found: Vec<Change>,
    /// Whether some part could not be compared.
    is_partial: bool,
    has_shuffled_map: bool,
}

impl<'t> Walk<'_, 't> {
    /// Compares the input of two calls, and gives the frame in which to compare their bodies.
    pub(super) fn enter(&mut self, caller: &mut Frame<'t>, calls: Pair<Node<'t>>) -> Frame<'t> {
        let mut changes = self.entry_changes(caller, calls);
        let inherited = caller.cause;
        let cause = self.weigh_passed_values(caller, calls, Difference::Argument, &changes.passed);

        let mut frame = self.open(Some(calls));
        frame.has_shuffled_map = changes.has_shuffled_map;
        frame.fate = self.fate(caller, calls);
        if let Some(cause) = cause {
            caller.add_cause(cause);
            frame.cause = cause;
            frame.input = InputMatch::Different;
            changes.passed.extend(changes.found);
            frame.input_changes = changes.passed;
        } else if !changes.found.is_empty() {
            if self.is_concurrent() {
                self.notes.mention(Noise::Interleaving);
            }
            frame.cause = inherited.max(Cause::Scheduling);
            frame.input = InputMatch::Different;
            frame.input_changes = changes.found;
        } else if changes.is_partial || !changes.passed.is_empty() {
            // The input may differ where the log does not show it, or where a baseline excuses it.
            frame.cause = inherited;
            frame.input = InputMatch::Unknown;
            frame.input_changes = changes.passed;
        }
        frame
    }

    pub(super) fn event(&mut self, frame: &Frame<'t>, events: Pair<Node<'t>>) -> Cause {
        let changes = self.changes(events.map(Node::record), &|_| true);
        self.weigh_passed_values(frame, events, Difference::Value, &changes.list)
            .unwrap_or(Cause::Nothing)
    }

    fn entry_changes(&mut self, caller: &Frame<'t>, calls: Pair<Node<'t>>) -> EntryChanges {
        let records = calls.map(Node::record);
        let an_entry_was_lost = records.any(|record| record.payload.as_enter().is_none());
        if an_entry_was_lost {
            return EntryChanges {
                is_partial: true,
                ..EntryChanges::default()
            };
        }
        let exit = calls.bad.exit().or(calls.good.exit());
        let mut arguments = self.changes(records, &|key| !field::is_state(key, exit.as_ref()));
        let mut state = self.changes(records, &|key| field::is_state(key, exit.as_ref()));

        // Where the order of the work is left to chance, so is the state that a call finds.
        let order_is_chance =
            self.is_concurrent() || caller.has_shuffled_turns || caller.cause == Cause::Scheduling;
        let mut found = Vec::new();
        if order_is_chance {
            let caller_is_in_step = !caller.has_shuffled_turns
                && !caller.is_unordered
                && caller.cause == Cause::Nothing;
            found.extend(arguments.list.extract_if(.., |change| change.is_shared));
            let is_found = |change: &mut Change| change.is_shared || !caller_is_in_step;
            found.extend(state.list.extract_if(.., is_found));
        }
        arguments.list.extend(state.list);
        let mut noise = arguments.noise.iter().chain(&state.noise);
        EntryChanges {
            has_shuffled_map: noise.any(|(noise, _)| *noise == Noise::HashOrder),
            passed: arguments.list,
            found,
            is_partial: arguments.is_partial || state.is_partial,
        }
    }

    /// Weighs the values that a body handed to a call or an event, and gives what explains their
    /// change. Gives `None` if there is no change, or none but what a baseline excuses.
    fn weigh_passed_values(
        &mut self,
        frame: &Frame<'t>,
        receivers: Pair<Node<'t>>,
        difference: fn(Change) -> Difference<'t>,
        changes: &[Change],
    ) -> Option<Cause> {
        let first = changes.first()?;
        match frame.cause {
            Cause::Input | Cause::Earlier => Some(frame.cause),
            Cause::Nothing if self.is_program_input(frame, receivers.bad, first) => {
                let seen = Sighting::at_start_of(receivers.bad, Weight::Input);
                self.note_change(frame, seen, Difference::Input, changes)
            }
            Cause::Nothing | Cause::Scheduling => {
                // Even a task's own state, such as a read buffer, depends on when the task runs.
                let only_state_differs = !self.requests(receivers).differ();
                let entries = self.digests(receivers).map(|digest| digest.entry);
                let weight =
                    self.weigh(frame.cause, only_state_differs || first.is_shared, entries);
                let seen = Sighting::at_start_of(receivers.bad, weight);
                match self.note_change(frame, seen, difference, changes) {
                    None if frame.cause == Cause::Scheduling => Some(Cause::Scheduling),
                    cause => cause,
                }
            }
        }
    }

    /// Whether a value is the program's input, and not the work of the body that passes it on.
    fn is_program_input(&self, frame: &Frame<'t>, receiver: Node<'t>, change: &Change) -> bool {
        if self.comes_from_the_command_line(change) {
            return true;
        }
        let Some(callers) = frame.calls else {
            return receiver.is_call();
        };
        let is_main = callers.bad.parent().is_none() && callers.bad.event().ends_with("::main");
        is_main && receiver.is_call() && self.circumstances.code != Code::Changed
    }

    fn comes_from_the_command_line(&self, change: &Change) -> bool {
        let command_lines = self.scopes.as_ref().map(|scope| scope.command_line);
        let was_typed = |side: Side| {
            let Some(value) = &change.values[side] else {
                return false;
            };
            let value = value.trim_matches('"');
            let sets_a_flag = |word: &str| word.ends_with(&format!("={value}"));
            let mut words = command_lines[side].iter();
            words.any(|word| word == value || sets_a_flag(word))
        };
        command_lines.differ() && Side::both().all(was_typed)
    }
}
