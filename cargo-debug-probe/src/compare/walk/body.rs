//! Weighs differences in the course of two bodies: a branch, and what is missing, extra, repeated
//! or reordered.

use rustc_hash::FxHashSet;

use super::{Cause, Frame, Suspicion, Walk};
use crate::compare::finding::{Difference, Input, Moment, Weight};
use crate::compare::noise::Noise;
use crate::compare::pair::Step;
use crate::trace::record::{Kind, Outcome};
use crate::trace::tree::Node;

impl<'t> Walk<'_, 't> {
    pub(super) fn branch(&mut self, frame: &mut Frame<'t>, pair: [Node<'t>; 2]) -> Cause {
        // An arm that was put in above moves the numbers of those below.
        let [good, bad] = pair.map(|node| node.record().field("arm"));
        if good == bad
            && pair[0].record().field("cond") == pair[1].record().field("cond")
            && self.circumstances.same_code == Some(false)
        {
            return Cause::Nothing;
        }
        let keys = self.keys(pair);
        let weight = self.weigh(frame.cause, self.depends_on_timing(frame, &keys), &keys);
        let (when, pattern) = (
            Moment::of(&pair[1].record()),
            self.sides[1].print(pair[1]).site,
        );
        self.report_turn(
            frame,
            Suspicion {
                place: pair[1],
                when,
                weight,
                pattern,
                difference: Difference::Branch(pair),
            },
        )
    }

    pub(super) fn unmatched(
        &mut self,
        frame: &mut Frame<'t>,
        side: usize,
        node: Node<'t>,
    ) -> Cause {
        let print = *self.sides[side].print(node);
        let other = 1 - side;
        let is_beyond_the_other = frame.unordered || frame.next > frame.ends[other];
        if is_beyond_the_other && self.stops_short(frame, other) {
            return Cause::Nothing;
        }
        if self.is_shuffled(&[print.key]) {
            return self.set_aside(side, node);
        }
        // The loser of a `select!`, or a task that had hardly begun when the program ended.
        let is_abandoned = node.outcome() == Some(Outcome::Cancelled)
            || node.never_returned() && self.scopes[side].has_tasks;
        // One more turn of a loop that polls or retries.
        let is_retry = !print.has_arguments
            && self.is_concurrent()
            && (frame.calls.is_none() || self.loops(frame));
        let is_decision = node.record().kind() == Kind::Branch;
        let weight = if self.scopes[other].roots.is_empty() {
            if is_abandoned || is_retry {
                Weight::Doubt
            } else {
                Weight::Unpaired
            }
        } else if is_abandoned && frame.cause != Cause::Earlier {
            Weight::Doubt
        } else {
            let by_chance = is_retry && (frame.calls.is_none() || !self.is_novel(&[print.key]))
                || is_decision && self.depends_on_timing(frame, &[print.key]);
            self.weigh(frame.cause, by_chance, &[print.key])
        };
        // Only the first difference in a body is worth counting its repeats for.
        let counts = (weight == Weight::Firm && !frame.unordered
            || weight == Weight::Firm && self.is_concurrent() && frame.calls.is_none())
        .then(|| {
            if frame.unordered {
                self.counts(print.key).map(|count| count as usize)
            } else {
                self.occurrences(frame, print.key)
            }
        });
        let difference = match counts {
            Some([good, bad]) if good > 0 && bad > good => Difference::Repeated([good, bad]),
            _ if side == 0 => Difference::Missing,
            _ => Difference::Extra,
        };
        let when = if side == 1 {
            Moment::of(&node.record())
        } else {
            self.next_moment(frame)
        };
        let cause = self.report_turn(
            frame,
            Suspicion {
                place: node,
                when,
                weight,
                pattern: print.site,
                difference,
            },
        );
        if weight == Weight::Doubt && (is_abandoned || is_retry) {
            Cause::Nothing
        } else {
            cause
        }
    }

    pub(super) fn reordered(&mut self, frame: &mut Frame<'t>, pair: [Node<'t>; 2]) -> Cause {
        let sites = [0, 1].map(|side| self.sides[side].print(pair[side]).site);
        // Whole turns of a loop have changed places, as they do over a hash map or a channel.
        let turn_begun =
            frame
                .next
                .checked_sub(2)
                .is_some_and(|previous| match frame.steps[previous] {
                    Step::Both([_, begun]) => {
                        pair.iter().all(|node| node.record().kind() != Kind::Event)
                            && begun.record().kind() == Kind::Branch
                            && self.recurs(frame, begun)
                    }
                    _ => false,
                });
        let in_loop = sites[0] == sites[1] || turn_begun;
        let weight = if in_loop && frame.cause != Cause::Earlier {
            Weight::Doubt
        } else {
            self.weigh(frame.cause, false, &[])
        };
        let when = Moment::of(&pair[1].record());
        let cause = self.report_turn(
            frame,
            Suspicion {
                place: pair[1],
                when,
                weight,
                pattern: 0,
                difference: Difference::Reordered(pair),
            },
        );
        if in_loop {
            self.pass_over(
                if self.is_concurrent() {
                    Noise::Interleaving
                } else {
                    Noise::HashOrder
                },
                pair[1].event(),
            );
            frame.shuffled = true;
        }
        if in_loop { Cause::Nothing } else { cause }
    }

    /// Where good runs take different turns too, what follows is as much a matter of chance.
    fn report_turn(&mut self, frame: &Frame<'t>, suspicion: Suspicion<'t>) -> Cause {
        self.report(frame, suspicion).unwrap_or(Cause::Scheduling)
    }

    /// Whether a decision may have hung on what another thread, task or process had done by then.
    fn depends_on_timing(&self, frame: &Frame<'t>, keys: &[u64]) -> bool {
        let Some(calls) = frame.calls.filter(|_| self.is_concurrent()) else {
            return false;
        };
        let answers = [0, 1].map(|side| self.sides[side].print(calls[side]).answer);
        !self.is_novel(keys)
            && (answers[0] == answers[1] || frame.input != Input::Same || !self.is_novel(&answers))
    }

    /// Whether a side's body broke off, so that its ending tells why the rest is not there.
    fn stops_short(&self, frame: &Frame<'t>, side: usize) -> bool {
        match frame.calls {
            Some(calls) => matches!(
                calls[side].outcome(),
                None | Some(Outcome::Cancelled | Outcome::Panic)
            ),
            None => self.sides[side].reading.truncated.is_some(),
        }
    }

    fn loops(&self, frame: &mut Frame<'t>) -> bool {
        let repeats = |calls: [Node<'t>; 2], side: usize| {
            let mut sites = FxHashSet::default();
            !calls[side]
                .children()
                .all(|child| sites.insert(self.sides[side].print(child).site))
        };
        *frame.loops.get_or_insert_with(|| {
            frame
                .calls
                .is_some_and(|calls| repeats(calls, 0) || repeats(calls, 1))
        })
    }

    /// Whether the bad side comes back to this site later in the body.
    fn recurs(&self, frame: &Frame<'t>, node: Node<'t>) -> bool {
        let site = |node| self.sides[1].print(node).site;
        frame.steps[frame.next..]
            .iter()
            .any(|step| matches!(step, Step::Both([_, later]) if site(*later) == site(node)))
    }

    fn occurrences(&self, frame: &Frame<'t>, key: u64) -> [usize; 2] {
        [0, 1].map(|side| {
            let has_key = |node: &Node<'t>| self.sides[side].print(*node).key == key;
            match frame.calls {
                Some(calls) => calls[side].children().filter(has_key).count(),
                None => self.scopes[side]
                    .roots
                    .iter()
                    .copied()
                    .filter(has_key)
                    .count(),
            }
        })
    }

    /// When the bad run did something else in place of what it lacks.
    fn next_moment(&self, frame: &Frame<'t>) -> Moment {
        let later = frame
            .steps
            .get(frame.next..frame.ends[1])
            .unwrap_or_default();
        let next = later.iter().take(64).find_map(|step| match step {
            Step::Both([_, node]) | Step::Only(1, node) | Step::Reordered([_, node]) => {
                Some(node.record())
            }
            Step::Only(..) => None,
        });
        let end = frame.calls.and_then(|[_, bad]| bad.exit());
        next.or(end)
            .map_or_else(|| self.end(), |record| Moment::of(&record))
    }

    pub(super) fn end(&self) -> Moment {
        Moment::after(self.sides[1].reading.span().unwrap_or_default().1)
    }
}
