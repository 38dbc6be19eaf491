//! Compares how two calls ended: the outcome, the result, and what they changed.

use super::notes::Sighting;
use super::{Cause, Frame, Walk};
use crate::compare::change::{self, Change};
use crate::compare::discrepancy::{Difference, Fate, Weight};
use crate::compare::noise::{self, Noise};
use crate::compare::{Code, Pair, Side, field, hash};
use crate::trace::record::{Json, Outcome, RESULT, Record};
use crate::trace::tree::Node;

/// Two deadlines closer than this may differ by the load on the machine.
const DEADLINE_SLACK_NS: u64 = 250_000_000;
/// A function with one of these words in its name may fetch the program's input.
const WORDS_FOR_INPUT: [&str; 7] = ["read", "load", "fetch", "input", "stdin", "args", "env"];

/// Two calls that ended with the same outcome.
struct Ended<'t> {
    calls: Pair<Node<'t>>,
    exits: Pair<Record<'t>>,
}

impl<'t> Walk<'_, 't> {
    /// Compares the endings of a frame's calls, and gives what they explain in the caller.
    pub(super) fn leave(&mut self, frame: &Frame<'t>) -> Cause {
        let Some(calls) = frame.calls else {
            return Cause::Nothing;
        };
        if calls.map(Node::outcome).differ() {
            return self.different_outcomes(frame, calls);
        }
        let Some(exits) = calls.map(Node::exit).both() else {
            return Cause::Nothing;
        };
        if calls.bad.outcome() == Some(Outcome::Cancelled) {
            return Cause::Nothing;
        }
        let ended = Ended { calls, exits };
        let mut cause = self.results(frame, &ended);
        if cause != Cause::Earlier {
            cause = cause.max(self.states(frame, &ended));
        }
        if cause == Cause::Nothing {
            self.deadlines(frame, &ended);
        }
        cause
    }

    /// Looks ahead at how two calls of different versions end.
    pub(super) fn fate(&mut self, caller: &Frame<'t>, calls: Pair<Node<'t>>) -> Fate {
        if self.versions.is_none() || caller.fate == Fate::Harmless {
            return caller.fate;
        }
        if calls.map(Node::outcome).differ() {
            return Fate::EndsOtherwise;
        }
        let Some(exits) = calls.map(Node::exit).both() else {
            return Fate::Unseen;
        };
        let before = self.changes(calls.map(Node::record), &|_| true).list;
        let after = self.changes(exits, &|_| true);
        let is_its_doing = |change: &Change| {
            let explains = |old: &Change| old.path == change.path && old.values == change.values;
            !before.iter().any(explains)
        };
        let shows_its_work = exits.bad.fields().any(|(_, json)| json.text() != "()");
        if after.list.iter().any(is_its_doing) {
            Fate::EndsOtherwise
        } else if shows_its_work && !after.is_partial {
            Fate::Harmless
        } else {
            Fate::Unseen
        }
    }

    fn different_outcomes(&mut self, frame: &Frame<'t>, calls: Pair<Node<'t>>) -> Cause {
        let exit_may_be_lost =
            |side: Side| calls[side].never_returned() && self.indexes[side].is_truncated();
        if Side::both().any(exit_may_be_lost) {
            return Cause::Nothing;
        }
        let seen = self.at_end_of(calls.bad, self.weigh_outcomes(frame.cause, calls));
        let pattern = hash(calls.map(Node::outcome));
        self.note_course(frame, seen, Difference::Outcome(calls), pattern)
    }

    fn weigh_outcomes(&self, cause: Cause, calls: Pair<Node<'t>>) -> Weight {
        let outcomes = calls.map(Node::outcome);
        let either_is = |outcome| outcomes.any(|&ended| ended == Some(outcome));
        if cause == Cause::Earlier {
            return Weight::Effect;
        }
        if either_is(Outcome::Panic) {
            return Weight::Unexplained;
        }
        // Which tasks are still at work when a program ends is a matter of chance.
        if either_is(Outcome::Cancelled) || (outcomes.good.is_none() && self.is_concurrent()) {
            return Weight::Chance;
        }
        if outcomes.bad.is_none() {
            return self.weigh_hang(calls.bad);
        }
        let answers = self.answers(calls);
        let is_outermost_request =
            calls.bad.parent().is_none() && self.digest(Side::Bad, calls.bad).has_arguments;
        if is_outermost_request && !self.are_only_shuffled(answers) {
            return Weight::Unexplained;
        }
        let may_be_timing = self.is_concurrent() && self.occur_in_both_runs(answers);
        self.weigh(cause, may_be_timing, answers)
    }

    /// Weighs a call that returned in the good run and never did in the bad.
    fn weigh_hang(&self, call: Node<'t>) -> Weight {
        let digest = self.digest(Side::Bad, call);
        // A worker's last call for its next job is still open when the program ends.
        let may_be_waiting_for_work = !digest.has_arguments
            && self.is_concurrent()
            && (self.scopes.bad.has_tasks || self.counts(digest.request).good > 1);
        if may_be_waiting_for_work {
            Weight::Chance
        } else {
            Weight::Unexplained
        }
    }

    fn results(&mut self, frame: &Frame<'t>, ended: &Ended<'t>) -> Cause {
        let changes = self.result_changes(ended);
        let Some(first) = changes.first() else {
            return Cause::Nothing;
        };
        let call = ended.calls.bad;
        if frame.cause == Cause::Input {
            let seen = self.at_end_of(call, Weight::FromInput);
            self.note_change(frame, seen, Difference::Result, &changes);
            return Cause::Input;
        }
        let answers = self.answers(ended.calls);
        if frame.cause != Cause::Earlier && answers.differ() && self.are_only_shuffled(answers) {
            self.notes.pass_over(Noise::Interleaving, call.event());
            return Cause::Scheduling;
        }
        let weight = if frame.cause == Cause::Nothing && self.reads_input(call) {
            Weight::Input
        } else if frame.cause != Cause::Earlier && self.run_after_all_threads(ended.calls) {
            // What such a call finds is what the threads achieved, in whatever order they ran.
            Weight::Unexplained
        } else {
            let may_be_timing =
                self.is_concurrent() && (first.is_shared || self.occur_in_both_runs(answers));
            self.weigh(frame.cause, may_be_timing, answers)
        };
        let seen = self.at_end_of(call, weight);
        self.note_change(frame, seen, Difference::Result, &changes)
            .unwrap_or(frame.cause)
    }

    /// How the results differ, apart from random names that come from temporary paths in the input.
    fn result_changes(&mut self, ended: &Ended<'t>) -> Vec<Change> {
        let mut changes = self.changes(ended.exits, &field::is_answer).list;
        let is_random_name = |change: &Change, side: Side| {
            let input = ended.calls[side].record().data().raw();
            let value = change.values[side].as_deref();
            value.is_some_and(|value| noise::is_random_part_of_a_path(value, input))
        };
        let before = changes.len();
        changes.retain(|change| !Side::both().all(|side| is_random_name(change, side)));
        if changes.len() < before {
            let function = ended.calls.bad.event();
            self.notes.pass_over(Noise::TemporaryPath, function);
        }
        changes
    }

    /// Whether a different result means that the program was given other input: the code is the
    /// same, and a function that is named like a reader returned text or a collection.
    fn reads_input(&self, call: Node<'t>) -> bool {
        let result = call.ending().and_then(|exit| exit.result());
        let mut words = field::name(RESULT, call.event()).split('_');
        self.circumstances.code == Code::Same
            && result.is_some_and(|result| result.raw().starts_with(['"', '{']))
            && words.any(|word| WORDS_FOR_INPUT.contains(&word))
    }

    /// Whether each of these is a one-off call, made once the other threads were done.
    fn run_after_all_threads(&self, calls: Pair<Node<'t>>) -> bool {
        let requests = self.requests(calls);
        Side::both().all(|side| {
            let scope = &self.scopes[side];
            scope.has_threads
                && !scope.has_tasks
                && calls[side].record().ts > scope.single_threaded_after
                && self.counts(requests[side])[side] == 1
        })
    }

    fn states(&mut self, frame: &Frame<'t>, ended: &Ended<'t>) -> Cause {
        let mut changes = self.changes(ended.exits, &is_watched).list;
        // What differed before the call is not its doing, unless it moved by another amount.
        changes.retain(|after| {
            let explains =
                |before: &Change| before.overlaps(after) && !moved_differently(before, after);
            !frame.input_changes.iter().any(explains)
        });
        if changes.is_empty() {
            return Cause::Nothing;
        }
        if frame.cause == Cause::Input {
            return Cause::Input;
        }
        let weight = if self.is_concurrent() || frame.cause == Cause::Scheduling {
            // Others may have changed the state too, so keep only what changed during these calls.
            let during = self.changes_during(ended);
            changes.retain(|change| during.iter().any(|made| made.overlaps(change)));
            self.weigh_contested_state(frame.cause, ended.calls, &changes)
        } else {
            frame.cause.weight()
        };
        let seen = self.at_end_of(ended.calls.bad, weight);
        let all_are_shared = changes.iter().all(|change| change.is_shared);
        match self.note_change(frame, seen, Difference::State, &changes) {
            Some(Cause::Earlier) => Cause::Earlier,
            // A chance difference behind a lock does not excuse what the caller does next.
            Some(cause) if !all_are_shared => cause,
            _ => Cause::Nothing,
        }
    }

    /// How the watched state changed from the entry to the exit of either call.
    fn changes_during(&self, ended: &Ended<'t>) -> Vec<Change> {
        let mut changes = Vec::new();
        for side in Side::both() {
            let entry_and_exit = Pair::new(ended.calls[side].record(), ended.exits[side]);
            let surroundings = Pair::same(&self.indexes[side].surroundings);
            let made = change::between(entry_and_exit, surroundings, self.ignore, &is_watched);
            changes.extend(made.list);
        }
        changes
    }

    /// Weighs changes to state that another thread or task could have made.
    fn weigh_contested_state(
        &self,
        cause: Cause,
        calls: Pair<Node<'t>>,
        changes: &[Change],
    ) -> Weight {
        let undisturbed = self.ran_undisturbed(calls);
        // A `&mut` argument is the call's alone. `self` may be a shared reference with atomics.
        let is_exclusive = |change: &Change| !change.is_shared && !change.path.starts_with("self");
        match cause {
            Cause::Earlier => Weight::Effect,
            Cause::Nothing if undisturbed => Weight::Unexplained,
            Cause::Nothing if changes.iter().all(is_exclusive) => Weight::Likely,
            _ if undisturbed => Weight::Likely,
            _ => Weight::Chance,
        }
    }

    /// An `Instant` is noise, but how far ahead of the call it lies is not.
    fn deadlines(&mut self, frame: &Frame<'t>, ended: &Ended<'t>) {
        let Ended { calls, exits } = *ended;
        let are_comparable = self.circumstances.started_within_an_hour
            && self.digest(Side::Bad, calls.bad).makes_instant
            && !matches!(frame.cause, Cause::Input | Cause::Earlier);
        if !are_comparable {
            return;
        }
        // Each call may have read the clock at any time while it ran.
        let slack = Side::both()
            .filter_map(|side| calls[side].ending()?.ns)
            .fold(DEADLINE_SLACK_NS, u64::saturating_add);
        for (key, bad) in exits.bad.fields() {
            if let Some(good) = exits.good.field(&key)
                && !self.ignore.matches_path(exits.bad.event, &key)
                && let Some(later_ns) = shift_of_deadline(ended, Pair { good, bad })
                && later_ns.unsigned_abs() > slack
                && self.ran_undisturbed(calls)
            {
                let seen = self.at_end_of(calls.bad, Weight::Likely);
                let pattern = hash(&key);
                let field = key.into_owned();
                self.note(
                    frame,
                    seen,
                    Difference::Deadline { field, later_ns },
                    pattern,
                );
            }
        }
    }

    /// A call that never returned counts as late as possible, since it may be waiting for
    /// something that went wrong elsewhere.
    fn at_end_of(&self, call: Node<'t>, weight: Weight) -> Sighting<'t> {
        Sighting {
            place: call,
            when: self.end_of(Some(call)),
            weight,
        }
    }
}

fn is_watched(key: &str) -> bool {
    !field::is_answer(key)
}

/// Whether a number that differed on entry has moved by different amounts in the two runs.
fn moved_differently(before: &Change, after: &Change) -> bool {
    let number = |change: &Change, side: Side| change.values[side].as_ref()?.parse::<i128>().ok();
    let amounts = Pair::from_fn(|side| number(after, side)?.checked_sub(number(before, side)?));
    before.path == after.path && amounts.both().is_some_and(|amounts| amounts.differ())
}

/// How many nanoseconds further from the exit a field's new `Instant` lies in the bad run than in
/// the good. Each call must have put exactly one there.
fn shift_of_deadline(ended: &Ended<'_>, fields: Pair<Json<'_>>) -> Option<i64> {
    let distance = |side: Side| {
        let made = noise::new_instants(ended.calls[side].record().data(), fields[side]);
        match made.first() {
            Some(only) if made.len() == 1 => Some(only.saturating_sub(ended.exits[side].ts.0)),
            _ => None,
        }
    };
    Some(distance(Side::Bad)?.saturating_sub(distance(Side::Good)?))
}
