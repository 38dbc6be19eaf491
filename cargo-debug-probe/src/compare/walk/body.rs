//! Weighs differences in the course of two bodies: a branch, and what is missing, extra, repeated
//! or reordered. Each gives what it explains in the steps after it.

use rustc_hash::FxHashSet;

use super::notes::Sighting;
use super::{Cause, Frame, Walk};
use crate::compare::align::Pairing;
use crate::compare::discrepancy::{Difference, Moment, Weight};
use crate::compare::index::{descendants, is_branch};
use crate::compare::noise::{Noise, Order};
use crate::compare::{Code, InputMatch, Pair, Side};
use crate::trace::record::Outcome;
use crate::trace::tree::Node;

/// How many steps ahead to look for what the bad run did in place of a missing step.
const LOOK_AHEAD: usize = 64;

impl<'t> Walk<'_, 't> {
    pub(super) fn branch(&mut self, frame: &Frame<'t>, branches: Pair<Node<'t>>) -> Cause {
        // An edit that adds an arm changes the numbers of the arms below it.
        let texts = branches.map(|node| {
            let branch = node.record().payload.as_branch()?;
            Some((branch.condition(), branch.arm()))
        });
        if self.circumstances.code == Code::Changed && !texts.differ() {
            return Cause::Nothing;
        }
        let arms = self.requests(branches);
        let weight = self.weigh(frame.cause, self.may_hang_on_timing(frame, arms), arms);
        let seen = Sighting::at_start_of(branches.bad, weight);
        let site = self.digest(Side::Bad, branches.bad).site;
        self.note_course(frame, seen, Difference::Branch(branches), site)
    }

    /// A step that only this side has.
    pub(super) fn unmatched(&mut self, frame: &mut Frame<'t>, side: Side, node: Node<'t>) -> Cause {
        let digest = self.digest(side, node);
        let request = Pair::same(digest.request);
        let other = side.other();
        let may_be_past_the_other = frame.is_unordered || frame.has_ended(other);
        if may_be_past_the_other && self.broke_off(frame, other) {
            return Cause::Nothing;
        }
        if self.are_only_shuffled(request) {
            self.set_aside(side, node);
            return Cause::Scheduling;
        }

        // The loser of a `select!`, or a task that had hardly begun when the program ended.
        let is_abandoned = node.outcome() == Some(Outcome::Cancelled)
            || (node.never_returned() && self.scopes[side].has_tasks);
        // One more turn of a loop that polls or retries.
        let scope_is_unpaired = self.scopes[other].roots.is_empty();
        let is_retry = !digest.has_arguments
            && self.is_concurrent()
            && self.may_repeat(frame)
            && !(scope_is_unpaired && self.reaches_what_it_never_did(other, node));
        let is_harmless = is_abandoned || is_retry;
        let weight = if scope_is_unpaired && is_harmless {
            Weight::Chance
        } else if scope_is_unpaired {
            Weight::Unpaired
        } else if is_abandoned && frame.cause != Cause::Earlier {
            Weight::Chance
        } else {
            let is_usual_retry =
                is_retry && (frame.is_top_level() || self.occur_in_both_runs(request));
            let may_be_timing =
                is_usual_retry || (is_branch(node) && self.may_hang_on_timing(frame, request));
            self.weigh(frame.cause, may_be_timing, request)
        };

        let (when, difference) = match side {
            Side::Good => (self.next_moment(frame), Difference::Missing),
            Side::Bad => (Moment::of(&node.record()), Difference::Extra),
        };
        // Counting is slow, so it is done only for the first difference in a body.
        let difference = match weight {
            Weight::Unexplained => self.repetition(frame, digest.request).unwrap_or(difference),
            _ => difference,
        };
        let seen = Sighting {
            place: node,
            when,
            weight,
        };
        let cause = self.note_course(frame, seen, difference, digest.site);
        if weight == Weight::Chance && is_harmless {
            Cause::Nothing
        } else {
            cause
        }
    }

    pub(super) fn reordered(&mut self, frame: &mut Frame<'t>, firsts: Pair<Node<'t>>) -> Cause {
        let are_turns = self.are_turns_of_a_loop(frame, firsts);
        let is_noise = are_turns
            && (self.is_concurrent() || frame.has_shuffled_map || self.excuses(Order::LoopTurns));
        let weight = if is_noise && frame.cause != Cause::Earlier {
            Weight::Chance
        } else {
            frame.cause.weight()
        };
        let seen = Sighting::at_start_of(firsts.bad, weight);
        let cause = self.note_course(frame, seen, Difference::Reordered(firsts), 0);
        if !are_turns {
            return cause;
        }
        if self.is_concurrent() {
            self.notes
                .pass_over(Noise::Interleaving, firsts.bad.event());
        } else if is_noise {
            self.notes.pass_over(Noise::HashOrder, firsts.bad.event());
        }
        frame.has_shuffled_turns = true;
        Cause::Nothing
    }

    /// Whether a probe fired in this step that never did in that side's whole run.
    fn reaches_what_it_never_did(&self, side: Side, step: Node<'t>) -> bool {
        let probes = &self.indexes[side].probes;
        descendants(&[step]).any(|node| !probes.contains(node.event()))
    }

    /// Whether what changed places are whole turns of a loop, as over a hash map or a channel.
    ///
    /// They are if both start at one site, or follow a decision that the body makes again later.
    fn are_turns_of_a_loop(&self, frame: &Frame<'t>, firsts: Pair<Node<'t>>) -> bool {
        if !self.digests(firsts).map(|digest| digest.site).differ() {
            return true;
        }
        let Some(previous) = frame.previous_step().and_then(Pairing::as_both) else {
            return false;
        };
        let site = |nodes: Pair<Node<'t>>| self.digest(Side::Bad, nodes.bad).site;
        let mut later = frame.later_steps().iter().filter_map(|step| step.as_both());
        firsts.all(|node| node.record().payload.as_event().is_none())
            && is_branch(previous.bad)
            && later.any(|nodes| site(nodes) == site(previous))
    }

    /// Whether a decision may have depended on what another thread, task or process had done by
    /// then. Both runs must take these arms somewhere, and the call's answer must be no surprise.
    fn may_hang_on_timing(&self, frame: &Frame<'t>, arms: Pair<u64>) -> bool {
        let Some(calls) = frame.calls else {
            return false;
        };
        if !self.is_concurrent() || !self.occur_in_both_runs(arms) {
            return false;
        }
        let answers = self.answers(calls);
        !answers.differ() || frame.input != InputMatch::Same || self.occur_in_both_runs(answers)
    }

    /// Whether a side's body ended early. Its ending is then the difference, not the missing steps.
    fn broke_off(&self, frame: &Frame<'t>, side: Side) -> bool {
        match frame.calls {
            Some(calls) => matches!(
                calls[side].outcome(),
                None | Some(Outcome::Cancelled | Outcome::Panic)
            ),
            None => self.indexes[side].is_truncated(),
        }
    }

    /// Whether the steps may come from a loop. At the top level, an unprobed one may make them.
    fn may_repeat(&self, frame: &mut Frame<'t>) -> bool {
        let Some(calls) = frame.calls else {
            return true;
        };
        let repeats_a_site = |side: Side| {
            let mut sites = FxHashSet::default();
            let mut children = calls[side].children();
            children.any(|child| !sites.insert(self.digest(side, child).site))
        };
        *frame
            .has_loop
            .get_or_insert_with(|| Side::both().any(repeats_a_site))
    }

    /// The difference, if both runs made this request and the bad run made it more often.
    fn repetition(&self, frame: &Frame<'t>, request: u64) -> Option<Difference<'t>> {
        let counts = if !frame.is_unordered {
            Pair::from_fn(|side| {
                let body = self.body(frame.calls, side).into_iter();
                body.filter(|&node| self.digest(side, node).request == request)
                    .count()
            })
        } else if frame.is_top_level() && self.is_concurrent() {
            self.counts(request)
        } else {
            return None;
        };
        let is_repeated = counts.good > 0 && counts.bad > counts.good;
        is_repeated.then_some(Difference::Repeated(counts))
    }

    /// When the bad run did something else in place of the step that it lacks.
    fn next_moment(&self, frame: &Frame<'t>) -> Moment {
        let mut later = frame.later_steps().iter().take(LOOK_AHEAD);
        match later.find_map(|step| step.node(Side::Bad)) {
            Some(next) => Moment::of(&next.record()),
            None => self.end_of(frame.calls.map(|calls| calls.bad)),
        }
    }
}
