//! Goes through two call trees side by side, keeping track of what could explain a difference.
//!
//! `entry` compares what two calls were given, `body` what they did, and `ending` how they ended.
//! `weigh` says what a difference is worth, and `notes` keeps it.

mod body;
mod ending;
mod entry;
mod frame;
mod notes;
mod weigh;

use rustc_hash::FxHashMap;

use self::frame::Frame;
pub use self::notes::Notes;
use self::weigh::Cause;
use super::align::{Aligner, Pairing};
use super::baseline::Purpose;
use super::change::{self, Changes};
use super::digest::Digest;
use super::index::{Index, is_branch};
use super::noise::{Noise, NoiseSet};
use super::scope::{self, Scope};
use super::{Circumstances, Ignore, Pair, Question, Side, locals, versions};
use crate::source::counterparts::Counterparts;
use crate::trace::record::Record;
use crate::trace::tasks;
use crate::trace::tree::Node;

/// Calls that differ only by noise need no comparing. This many are compared all the same for each
/// kind of noise, to name the fields that hold it.
const NOISE_SAMPLES: u32 = 2000;

pub struct Walk<'w, 't> {
    indexes: Pair<&'w Index<'t>>,
    ignore: &'w Ignore,
    versions: Option<&'w Counterparts>,
    circumstances: Circumstances,
    purpose: Purpose<'w>,
    notes: Notes<'t>,
    /// How many calls have been compared for the sake of each kind of noise.
    noise_samples: [u32; NoiseSet::CAPACITY],
    /// The scopes that are being compared.
    scopes: Pair<Scope<'t>>,
    /// Their calls that the other run made too, but from another thread or task.
    displaced: Pair<Vec<Node<'t>>>,
    /// For each kind and weight of discrepancy in these scopes, its index in the notes.
    noted: FxHashMap<u64, usize>,
}

impl<'w, 't> Walk<'w, 't> {
    pub fn new(
        indexes: Pair<&'w Index<'t>>,
        question: &Question<'w>,
        circumstances: Circumstances,
        purpose: Purpose<'w>,
    ) -> Self {
        Self {
            indexes,
            ignore: question.ignore,
            versions: question.versions,
            circumstances,
            purpose,
            notes: Notes::default(),
            noise_samples: Default::default(),
            scopes: Pair::default(),
            displaced: Pair::default(),
            noted: FxHashMap::default(),
        }
    }

    pub fn run(mut self) -> Notes<'t> {
        for scopes in scope::paired(self.indexes) {
            self.scopes = scopes;
            self.displaced = Pair::default();
            self.noted.clear();
            let top_level = self.open(None);
            self.descend(top_level);
            self.compare_displaced_calls();
        }
        self.notes
    }

    /// Comparing these calls may displace others below them, so it goes on until none are left.
    fn compare_displaced_calls(&mut self) {
        while self.displaced.all(|calls| !calls.is_empty()) {
            let calls = std::mem::take(&mut self.displaced);
            let mut steps = Aligner(self.indexes).in_any_order(calls);
            let ask_the_same = |calls| !self.requests(calls).differ();
            steps.retain(|step| step.as_both().is_some_and(ask_the_same));
            self.descend(Frame::unordered(None, steps));
        }
    }

    /// The stack is a vector, since a traced program may recurse deeper than this one can.
    fn descend(&mut self, top_level: Frame<'t>) {
        let mut stack = vec![top_level];
        while let Some(frame) = stack.last_mut() {
            let Some(step) = frame.advance() else {
                let cause = self.leave(frame);
                stack.pop();
                if let Some(caller) = stack.last_mut() {
                    caller.add_cause(cause);
                }
                continue;
            };
            let cause = match step {
                Pairing::Both(nodes) if self.can_skip(nodes) => Cause::Nothing,
                Pairing::Both(nodes) if self.have_changed_places(nodes) => {
                    self.set_aside(Side::Good, nodes.good);
                    self.set_aside(Side::Bad, nodes.bad);
                    Cause::Scheduling
                }
                Pairing::Both(calls) if calls.bad.is_call() => {
                    let callee = self.enter(frame, calls);
                    stack.push(callee);
                    continue;
                }
                Pairing::Both(branches) if is_branch(branches.bad) => self.branch(frame, branches),
                Pairing::Both(events) => self.event(frame, events),
                // A branch or a turn tells of another course. A variable alone may be an edit's.
                Pairing::Only(_, node) if locals::is_value(node) => Cause::Nothing,
                Pairing::Only(_, node) if self.is_edited(frame) && is_branch(node) => {
                    Cause::Nothing
                }
                Pairing::Only(side, node) => self.unmatched(frame, side, node),
                Pairing::Reordered(firsts) => self.reordered(frame, firsts),
            };
            // An edit may well add, drop or move a step, and that explains nothing after it.
            if self.is_edited(frame) && step.as_both().is_none() {
                continue;
            }
            frame.add_cause(cause);
        }
    }

    /// Whether there is nothing to learn from comparing these two.
    fn can_skip(&mut self, nodes: Pair<Node<'t>>) -> bool {
        let Pair { good, bad } = self.digests(nodes);
        let may_hold_a_deadline = bad.makes_instant && self.circumstances.started_within_an_hour;
        if good.whole != bad.whole || may_hold_a_deadline {
            return false;
        }
        let mut is_a_sample = false;
        if good.with_noise != bad.with_noise {
            for kind in bad.noise.indices() {
                if self.noise_samples[kind] < NOISE_SAMPLES {
                    self.noise_samples[kind] += 1;
                    is_a_sample = true;
                }
            }
        }
        !is_a_sample
    }

    /// Aligns the bodies of two calls, or with `None` the top levels of the two scopes.
    fn open(&mut self, calls: Option<Pair<Node<'t>>>) -> Frame<'t> {
        let bodies = Pair::from_fn(|side| {
            let mut body = self.body(calls, side);
            body.retain(|&node| {
                let is_ignored = self.digest(side, node).is_ignored;
                if is_ignored {
                    self.notes.pass_over(Noise::Ignored, node.event());
                }
                !is_ignored && !self.digest(side, node).is_hidden
            });
            body
        });
        let aligner = Aligner(self.indexes);
        let are_roots_of_threads_or_tasks = calls.is_none()
            && self
                .scopes
                .any(|scope| scope.has_threads || scope.has_tasks);
        let scheduler_chose_the_order = self.is_concurrent()
            && (are_roots_of_threads_or_tasks
                || bodies.any(|body| tasks::overlap(body.iter().copied())));
        if !scheduler_chose_the_order {
            let steps = aligner.in_order(bodies.as_ref().map(Vec::as_slice));
            return Frame::ordered(calls, steps);
        }
        let steps = aligner.in_any_order(bodies);
        let matched = steps.iter().filter_map(|step| step.as_both());
        if !matched.is_sorted_by_key(|nodes| nodes.good.id()) {
            self.notes.mention(Noise::Interleaving);
        }
        Frame::unordered(calls, steps)
    }

    /// What one side's call did directly, or without calls the roots of its scope.
    fn body(&self, calls: Option<Pair<Node<'t>>>, side: Side) -> Vec<Node<'t>> {
        let body = match calls {
            Some(calls) => calls[side].children().collect(),
            None => self.scopes[side].roots.clone(),
        };
        match self.versions {
            Some(versions) => versions::inlined(versions, body),
            None => body,
        }
    }

    /// Whether the two bodies are of different versions of their function.
    fn is_edited(&self, frame: &Frame<'t>) -> bool {
        let both = self.versions.zip(frame.calls);
        both.is_some_and(|(versions, calls)| versions::edit_in(versions, calls.bad).is_some())
    }

    /// Whether each of these has its true counterpart somewhere else.
    fn have_changed_places(&self, nodes: Pair<Node<'t>>) -> bool {
        let requests = self.requests(nodes);
        requests.differ() && self.are_only_shuffled(requests) && !is_branch(nodes.bad)
    }

    /// Passes over a node whose counterpart is somewhere else. A call is compared later, if it has
    /// arguments by which to find that counterpart.
    fn set_aside(&mut self, side: Side, node: Node<'t>) {
        self.notes.pass_over(Noise::Interleaving, node.event());
        if node.is_call() && self.digest(side, node).has_arguments {
            self.displaced[side].push(node);
        }
    }

    /// Compares the fields that `wanted` picks, and notes the noise in them.
    fn changes(&mut self, records: Pair<Record<'t>>, wanted: &dyn Fn(&str) -> bool) -> Changes {
        let surroundings = self.indexes.map(|index| &index.surroundings);
        let changes = change::between(records, surroundings, self.ignore, wanted);
        for (noise, name) in &changes.noise {
            self.notes.pass_over(*noise, name);
        }
        changes
    }

    fn digest(&self, side: Side, node: Node<'t>) -> &'w Digest {
        self.indexes[side].digest(node)
    }

    fn digests(&self, nodes: Pair<Node<'t>>) -> Pair<&'w Digest> {
        Pair::from_fn(|side| self.digest(side, nodes[side]))
    }

    fn requests(&self, nodes: Pair<Node<'t>>) -> Pair<u64> {
        self.digests(nodes).map(|digest| digest.request)
    }

    fn answers(&self, calls: Pair<Node<'t>>) -> Pair<u64> {
        self.digests(calls).map(|digest| digest.answer)
    }
}
