//! Goes through two call trees side by side, keeping track of what could explain a difference.
//!
//! The stack is a vector, since a traced program may recurse deeper than we can.

mod body;
mod ending;
mod entry;
mod lessons;
mod report;

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

pub use self::lessons::Lessons;
use super::change::{Changes, Comparer};
use super::finding::{Difference, Finding, Input, Moment, Weight};
use super::noise::Noise;
use super::pair::{Pairer, Step};
use super::scope::{self, Scope};
use super::side::Side;
use super::{Change, Circumstances, Ignore};
use crate::trace::record::{Kind, Record};
use crate::trace::tree::Node;

/// How many calls that differ only by one kind of noise are opened, to learn which fields hold it.
const NOISE_SAMPLES: u32 = 2000;

/// What could explain a difference from here on in a body. A later cause outweighs an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Cause {
    Nothing,
    /// Values are expected to differ. Decisions and outcomes are not.
    Input,
    Scheduling,
    /// A difference that has been reported.
    Earlier,
}

/// Two calls that are being compared, or the top level of two scopes.
struct Frame<'t> {
    calls: Option<[Node<'t>; 2]>,
    cause: Cause,
    input: Input,
    /// How the two entries differ.
    given: Vec<Change>,
    steps: Vec<Step<'t>>,
    next: usize,
    /// Whether the steps' order means nothing, so that none explains another.
    unordered: bool,
    /// On each side, the index after the last step that it takes part in.
    ends: [usize; 2],
    /// Whether some site occurs more than once on a side.
    loops: Option<bool>,
    /// Whether turns of a loop have changed places, so that each finds other state.
    shuffled: bool,
}

#[derive(Default)]
pub struct Seen<'t> {
    pub findings: Vec<Finding<'t>>,
    pub noise: BTreeMap<Noise, BTreeSet<String>>,
}

pub struct Walk<'w, 't> {
    sides: [&'w Side<'t>; 2],
    ignore: &'w Ignore,
    circumstances: Circumstances,
    lessons: &'w mut Lessons,
    scopes: [Scope<'t>; 2],
    /// Calls that the other run made too, but from another thread or task.
    strays: [Vec<Node<'t>>; 2],
    seen: Seen<'t>,
    /// Where each kind of finding of this scope stands in `seen`.
    reported: FxHashMap<u64, usize>,
    noise_samples: [u32; u16::BITS as usize],
}

/// A difference, before it is known whether a baseline excuses it.
struct Suspicion<'t> {
    place: Node<'t>,
    when: Moment,
    weight: Weight,
    /// What it has in common with others of its kind.
    pattern: u64,
    difference: Difference<'t>,
}

impl<'w, 't> Walk<'w, 't> {
    pub fn new(
        sides: [&'w Side<'t>; 2],
        ignore: &'w Ignore,
        circumstances: Circumstances,
        lessons: &'w mut Lessons,
    ) -> Self {
        let (scopes, strays, seen, reported, noise_samples) = Default::default();
        Self {
            sides,
            ignore,
            circumstances,
            lessons,
            scopes,
            strays,
            seen,
            reported,
            noise_samples,
        }
    }

    pub fn run(mut self) -> Seen<'t> {
        for scopes in scope::paired(self.sides) {
            self.scopes = scopes;
            self.reported.clear();
            let top = self.frame(None, Cause::Nothing, Input::Same, Vec::new());
            self.descend(top);
            while self.strays.iter().all(|strays| !strays.is_empty()) {
                let mut steps = Pairer(self.sides).in_any_order(std::mem::take(&mut self.strays));
                steps.retain(|step| matches!(*step, Step::Both(pair) if self.keys(pair)[0] == self.keys(pair)[1]));
                self.descend(Frame::new(None, steps, true));
            }
            self.strays = Default::default();
        }
        self.seen
    }

    fn descend(&mut self, top: Frame<'t>) {
        let mut stack = vec![top];
        while let Some(frame) = stack.last_mut() {
            let Some(&step) = frame.steps.get(frame.next) else {
                let cause = self.leave(frame);
                stack.pop();
                stack
                    .last_mut()
                    .into_iter()
                    .for_each(|caller| caller.blame(cause));
                continue;
            };
            frame.next += 1;
            let cause = match step {
                Step::Both(pair) if self.agree(pair) => Cause::Nothing,
                Step::Both([good, bad]) if self.have_changed_places([good, bad]) => {
                    self.set_aside(0, good).max(self.set_aside(1, bad))
                }
                Step::Both(pair) if pair[1].is_call() => {
                    let inner = self.enter(frame, pair);
                    stack.push(inner);
                    continue;
                }
                Step::Both(pair) if pair[1].record().kind() == Kind::Branch => {
                    self.branch(frame, pair)
                }
                Step::Both(pair) => self.event(frame, pair),
                Step::Only(side, node) => self.unmatched(frame, side, node),
                Step::Reordered(pair) => self.reordered(frame, pair),
            };
            frame.blame(cause);
        }
    }

    /// Whether there is nothing to learn from opening these two.
    fn agree(&mut self, [good, bad]: [Node<'t>; 2]) -> bool {
        let (good, bad) = (self.sides[0].print(good), self.sides[1].print(bad));
        if good.whole != bad.whole || bad.timed && self.circumstances.same_machine {
            return false;
        }
        let mut worth_a_look = false;
        for (kind, samples) in self.noise_samples.iter_mut().enumerate() {
            if good.raw != bad.raw && bad.masked.0 >> kind & 1 == 1 && *samples < NOISE_SAMPLES {
                (*samples, worth_a_look) = (*samples + 1, true);
            }
        }
        !worth_a_look
    }

    fn frame(
        &mut self,
        calls: Option<[Node<'t>; 2]>,
        cause: Cause,
        input: Input,
        given: Vec<Change>,
    ) -> Frame<'t> {
        let lists = [0, 1].map(|side| {
            let mut list = calls.map_or_else(
                || self.scopes[side].roots.clone(),
                |calls| calls[side].children().collect(),
            );
            list.retain(|&node| {
                let ignored = self.sides[side].print(node).ignored;
                if ignored {
                    self.pass_over(Noise::Ignored, node.event());
                }
                !ignored
            });
            list
        });
        let interleaved = |list: &Vec<Node<'t>>| scope::overlap(list.iter().copied(), false);
        let threaded = calls.is_none()
            && self
                .scopes
                .iter()
                .any(|scope| scope.has_threads || scope.has_tasks);
        let unordered = threaded || self.is_concurrent() && lists.iter().any(interleaved);
        let pairer = Pairer(self.sides);
        let steps = if unordered {
            pairer.in_any_order(lists)
        } else {
            pairer.in_order([&lists[0], &lists[1]])
        };
        let in_good = steps.iter().filter_map(|step| {
            if let Step::Both([good, _]) = step {
                Some(good.id())
            } else {
                None
            }
        });
        if unordered && !in_good.is_sorted() {
            self.seen.noise.entry(Noise::Interleaving).or_default();
        }
        Frame {
            cause,
            input,
            given,
            ..Frame::new(calls, steps, unordered)
        }
    }

    fn keys(&self, pair: [Node<'t>; 2]) -> [u64; 2] {
        [0, 1].map(|side| self.sides[side].print(pair[side]).key)
    }

    /// Whether each of these has its true counterpart somewhere else.
    fn have_changed_places(&self, pair: [Node<'t>; 2]) -> bool {
        let keys = self.keys(pair);
        keys[0] != keys[1] && self.is_shuffled(&keys) && pair[1].record().kind() != Kind::Branch
    }

    fn set_aside(&mut self, side: usize, node: Node<'t>) -> Cause {
        self.pass_over(Noise::Interleaving, node.event());
        // Only its arguments can tell which call is its counterpart.
        self.strays[side].extend(
            Some(node).filter(|&node| node.is_call() && self.sides[side].print(node).has_arguments),
        );
        Cause::Scheduling
    }

    fn is_concurrent(&self) -> bool {
        self.scopes.iter().any(Scope::is_concurrent)
    }

    /// How often a key or an answer occurs in each scope.
    fn counts(&self, hash: u64) -> [u32; 2] {
        [0, 1].map(|side| self.scopes[side].count(self.sides[side], hash))
    }

    /// Whether one of these never occurs in the other run.
    fn is_novel(&self, hashes: &[u64]) -> bool {
        hashes.iter().any(|&hash| self.counts(hash).contains(&0))
    }

    /// Whether the two runs do each of these equally often, so that they have only changed places.
    fn is_shuffled(&self, hashes: &[u64]) -> bool {
        self.is_concurrent()
            && hashes
                .iter()
                .map(|&hash| self.counts(hash))
                .all(|[good, bad]| good == bad && good > 0)
    }

    /// `hashes` are the keys or answers that differ. `by_chance` says that scheduling alone could
    /// cause this.
    fn weigh(&self, cause: Cause, by_chance: bool, hashes: &[u64]) -> Weight {
        match cause {
            Cause::Earlier => Weight::Effect,
            Cause::Nothing | Cause::Input if !(by_chance && self.is_concurrent()) => Weight::Firm,
            _ if self.is_novel(hashes) => Weight::Lead,
            _ => Weight::Doubt,
        }
    }

    /// Compares the fields that `wanted` picks. A call's field that one side lacks was not recorded
    /// there.
    fn changes(
        &mut self,
        sides: [usize; 2],
        records: [Record<'t>; 2],
        wanted: impl Fn(&str) -> bool,
    ) -> Changes {
        let [good, bad] = records;
        let runs = [0, 1].map(|index| (&self.sides[sides[index]].surroundings, records[index].ts));
        let mut comparer = Comparer::new(runs, self.ignore, bad.event);
        let is_event = bad.kind() == Kind::Event;
        for (key, json) in good.fields().filter(|(key, _)| wanted(key)) {
            match bad.field(&key) {
                None if !is_event => comparer.found.blind = true,
                other => comparer.field(&key, Some(json), other),
            }
        }
        for (key, json) in bad
            .fields()
            .filter(|(key, _)| is_event && good.field(key).is_none())
        {
            comparer.field(&key, None, Some(json));
        }
        let mut found = comparer.found;
        for (noise, name) in found.noise.drain(..).filter(|_| sides[0] != sides[1]) {
            self.pass_over(noise, &name);
        }
        found
    }
}

impl<'t> Frame<'t> {
    fn new(calls: Option<[Node<'t>; 2]>, steps: Vec<Step<'t>>, unordered: bool) -> Self {
        let takes_part =
            |step: &Step<'t>, side| !matches!(step, Step::Only(only, _) if *only != side);
        let ends = [0, 1].map(|side| {
            steps
                .iter()
                .rposition(|step| takes_part(step, side))
                .map_or(0, |last| last + 1)
        });
        let (cause, input, given) = (Cause::Nothing, Input::Same, Vec::new());
        Self {
            calls,
            cause,
            input,
            given,
            steps,
            next: 0,
            unordered,
            ends,
            loops: None,
            shuffled: false,
        }
    }

    fn blame(&mut self, cause: Cause) {
        if !(self.unordered && self.calls.is_none()) {
            self.cause = self.cause.max(cause);
        }
    }
}
