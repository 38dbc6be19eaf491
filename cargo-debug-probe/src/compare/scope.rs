//! Splits a run into the parts that are compared apart, a process or a test, and pairs them with
//! another run's.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::hash;
use super::pair::{Pairer, take_most_alike, take_pairs};
use super::side::{Side, descendants};
use crate::trace::record::{Outcome, Time};
use crate::trace::tree::Node;

#[derive(Default)]
pub struct Scope<'t> {
    pub roots: Vec<Node<'t>>,
    pub test: Option<&'t str>,
    /// The command line, after the program.
    pub arguments: &'t [String],
    /// Whether calls overlap on a thread, or are cancelled.
    pub has_tasks: bool,
    /// Whether another thread or process worked alongside the first thread.
    pub has_company: bool,
    pub has_threads: bool,
    /// When the last thread but one fell silent.
    pub alone_from: Time,
    pub last: Time,
    program: u64,
    census: OnceCell<Census>,
}

#[derive(Default)]
pub struct Census {
    /// How often each key, entry and answer occurs.
    counts: FxHashMap<u64, u32>,
    /// The time of every record, in order.
    times: Vec<Time>,
}

impl<'t> Scope<'t> {
    /// Whether a scheduler had a say in what happened here.
    pub fn is_concurrent(&self) -> bool {
        self.has_tasks || self.has_company
    }

    pub fn count(&self, side: &Side<'t>, hash: u64) -> u32 {
        self.census(side).counts.get(&hash).copied().unwrap_or(0)
    }

    /// Whether nothing else was recorded here while the call ran.
    pub fn ran_undisturbed(&self, side: &Side<'t>, call: Node<'t>) -> bool {
        let times = &self.census(side).times;
        let (start, end) = (
            call.record().ts,
            call.exit().map_or(self.last, |exit| exit.ts),
        );
        let during = times
            .partition_point(|&time| time <= end)
            .saturating_sub(times.partition_point(|&time| time < start));
        during <= side.print(call).records as usize
    }

    fn census(&self, side: &Side<'t>) -> &Census {
        self.census.get_or_init(|| {
            let mut census = Census::default();
            for node in descendants(&self.roots) {
                let print = side.print(node);
                *census.counts.entry(print.key).or_default() += 1;
                *census.counts.entry(print.entry).or_default() +=
                    u32::from(print.entry != print.key);
                *census.counts.entry(print.answer).or_default() +=
                    u32::from(print.answer != print.key);
                census.times.extend(
                    node.exit()
                        .iter()
                        .chain([&node.record()])
                        .map(|record| record.ts),
                );
            }
            census.times.sort_unstable();
            census
        })
    }

    fn survey(&mut self) {
        let mut last_of_thread = FxHashMap::<u64, Time>::default();
        self.has_tasks = overlap(self.roots.iter().copied(), true);
        for node in descendants(&self.roots) {
            for record in node.exit().iter().chain([&node.record()]) {
                let last = last_of_thread.entry(record.thread).or_default();
                *last = record.ts.max(*last);
                self.has_tasks |= record.outcome() == Some(Outcome::Cancelled);
            }
            self.has_tasks =
                self.has_tasks || node.children().len() > 1 && overlap(node.children(), true);
        }
        let mut lasts: Vec<_> = last_of_thread.into_values().collect();
        lasts.sort_unstable();
        self.last = lasts.pop().unwrap_or_default();
        self.has_threads = !lasts.is_empty();
        self.has_company = self.has_threads;
        self.alone_from = lasts.pop().unwrap_or_default();
    }

    fn first(&self) -> Time {
        self.roots
            .first()
            .map(|root| root.record().ts)
            .unwrap_or_default()
    }
}

/// Whether one of these siblings began before an earlier one had ended, or, unless `on_one_thread`,
/// ran elsewhere.
pub fn overlap<'t>(siblings: impl Iterator<Item = Node<'t>>, on_one_thread: bool) -> bool {
    let mut busy_until = FxHashMap::<u64, Time>::default();
    siblings.into_iter().any(|node| {
        let record = node.record();
        let end = if node.is_call() {
            node.exit().map_or(Time(i64::MAX), |exit| exit.ts)
        } else {
            record.ts
        };
        let earlier = busy_until.insert(if on_one_thread { record.thread } else { 0 }, end);
        earlier.is_some_and(|earlier| record.ts < earlier)
    })
}

/// The scopes of both runs, in pairs. One that has no counterpart stands beside an empty one.
pub fn paired<'t>(sides: [&Side<'t>; 2]) -> Vec<[Scope<'t>; 2]> {
    // Tests that run on the main thread have no names, and neither has a program that is no test.
    let by_test = sides
        .iter()
        .all(|side| side.tree.roots().any(|root| root.record().test.is_some()));
    let mut scopes = sides.map(|side| split(side, by_test));
    let scope = |side: usize, index: usize| &scopes[side][index];
    let name = |side, index| hash((scope(side, index).program, scope(side, index).test));
    let content = |side: usize, index| {
        scope(side, index).roots.iter().fold(0u64, |sum, &root| {
            sum.wrapping_add(sides[side].print(root).whole)
        })
    };
    let traits = |side, index| Pairer(sides).traits(side, &scope(side, index).roots);

    let mut left = [0, 1].map(|side| (0..scopes[side].len()).collect::<Vec<_>>());
    let mut pairs = take_pairs(&mut left, |side, index| {
        Some(hash((name(side, index), content(side, index))))
    });
    let mut namesakes = FxHashMap::<u64, [Vec<usize>; 2]>::default();
    for (side, list) in left.iter_mut().enumerate() {
        list.drain(..)
            .for_each(|index| namesakes.entry(name(side, index)).or_default()[side].push(index));
    }
    for mut group in namesakes.into_values() {
        pairs.extend(take_most_alike(&mut group, traits));
        left.iter_mut()
            .zip(group)
            .for_each(|(list, rest)| list.extend(rest));
    }
    // A passing test is held against a failing one, or a test against the real program.
    left.iter_mut().for_each(|list| list.sort_unstable());
    pairs.extend(take_most_alike(&mut left, traits));

    let mut take = |side: usize, index: usize| std::mem::take(&mut scopes[side][index]);
    let mut paired: Vec<_> = pairs
        .into_iter()
        .map(|[good, bad]| [take(0, good), take(1, bad)])
        .collect();
    paired.extend(
        left[0]
            .iter()
            .map(|&index| [take(0, index), Scope::default()]),
    );
    paired.extend(
        left[1]
            .iter()
            .map(|&index| [Scope::default(), take(1, index)]),
    );
    paired
}

fn split<'t>(side: &Side<'t>, by_test: bool) -> Vec<Scope<'t>> {
    let (mut scopes, mut places) = (Vec::<Scope<'t>>::new(), FxHashMap::default());
    for root in side.tree.roots() {
        let record = root.record();
        let test = record.test.filter(|_| by_test);
        let place = *places.entry((record.process, test)).or_insert_with(|| {
            let process = &side.reading.processes[record.process];
            let arguments = process.args.get(1..).unwrap_or_default();
            scopes.push(Scope {
                test,
                arguments,
                program: hash(process.name()),
                ..Scope::default()
            });
            scopes.len() - 1
        });
        scopes[place].roots.push(root);
    }
    scopes.iter_mut().for_each(Scope::survey);

    // Tests keep to themselves. What is in no test, a server or a spawned thread, may be working
    // with any of them.
    let spans: Vec<_> = scopes
        .iter()
        .map(|scope| (scope.first(), scope.last, scope.test.is_some()))
        .collect();
    let mut accompanied = FxHashSet::default();
    for (i, &(_, last, is_test)) in spans.iter().enumerate() {
        let during = spans
            .iter()
            .enumerate()
            .skip(i + 1)
            .take_while(|(_, later)| later.0 < last);
        accompanied.extend(
            during
                .filter(|(_, later)| !(is_test && later.2))
                .flat_map(|(j, _)| [i, j]),
        );
    }
    accompanied
        .into_iter()
        .for_each(|index| scopes[index].has_company = true);
    scopes
}
