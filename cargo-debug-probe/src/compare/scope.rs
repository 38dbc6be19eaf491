//! Splits a run into scopes, and matches them with another run's. A scope is one test, or what a
//! process did outside its tests, and each is compared on its own.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::index::{Index, descendants, records};
use super::{Pair, Side, align, hash, hash_of_set, matching};
use crate::trace::record::Time;
use crate::trace::tasks;
use crate::trace::tree::Node;

#[derive(Default)]
pub struct Scope<'t> {
    /// Empty where only the other run has this scope.
    pub roots: Vec<Node<'t>>,
    pub test: Option<&'t str>,
    /// The words of the command line, after the program.
    pub command_line: &'t [String],
    pub has_tasks: bool,
    /// Whether more than one thread wrote its records.
    pub has_threads: bool,
    /// After this time, only one of its threads wrote records.
    pub single_threaded_after: Time,
    /// Whether it may have worked with another scope that ran at the same time.
    has_collaborator: bool,
    /// The time of its last record.
    end: Time,
    /// A hash of the program's name.
    program: u64,
    /// Counted on first use, since a comparison without concurrency seldom needs it.
    tally: OnceCell<Tally>,
}

#[derive(Default)]
struct Tally {
    /// How many nodes have each request, entry and answer.
    counts: FxHashMap<u64, u32>,
    /// The ids of the calls that began while another thread was in the same function.
    joined_another: FxHashSet<usize>,
    /// The time of every record, in order.
    times: Vec<Time>,
}

impl<'t> Scope<'t> {
    /// Whether a scheduler had a say in what happened here.
    pub fn is_concurrent(&self) -> bool {
        self.has_tasks || self.has_threads || self.has_collaborator
    }

    /// How many of its nodes have this hash as their request, their entry or their answer.
    pub fn count(&self, index: &Index<'t>, hash: u64) -> usize {
        let count = self.tally(index).counts.get(&hash);
        count.map_or(0, |&count| count as usize)
    }

    /// Whether nothing else was recorded here while the call ran. Another thread in the same function
    /// may change what the call sees, although it records nothing meanwhile.
    pub fn ran_undisturbed(&self, index: &Index<'t>, call: Node<'t>) -> bool {
        if self.tally(index).joined_another.contains(&call.id()) {
            return false;
        }
        let times = &self.tally(index).times;
        let start = call.record().ts;
        let end = call.exit().map_or(self.end, |exit| exit.ts);
        let before_start = times.partition_point(|&time| time < start);
        let up_to_end = times.partition_point(|&time| time <= end);
        up_to_end.saturating_sub(before_start) <= index.digest(call).records as usize
    }

    fn tally(&self, index: &Index<'t>) -> &Tally {
        self.tally.get_or_init(|| {
            let mut tally = Tally::default();
            for node in descendants(&self.roots) {
                let digest = index.digest(node);
                *tally.counts.entry(digest.request).or_default() += 1;
                for hash in [digest.entry, digest.answer] {
                    // The three hashes of a branch are one, which must count once.
                    if hash != digest.request {
                        *tally.counts.entry(hash).or_default() += 1;
                    }
                }
                tally.times.extend(records(node).map(|record| record.ts));
            }
            tally.times.sort_unstable();
            tally.joined_another = self.calls_that_joined_another();
            tally
        })
    }

    fn calls_that_joined_another(&self) -> FxHashSet<usize> {
        let returned = descendants(&self.roots).filter(|node| node.exit().is_some());
        let mut calls = Vec::from_iter(returned.filter(|_| self.has_threads));
        calls.sort_by_cached_key(|call| call.record().ts);
        // For each function, the threads that are in it, and until when.
        let mut inside = FxHashMap::<&str, FxHashMap<u64, Time>>::default();
        let mut found = FxHashSet::default();
        for call in calls {
            let entry = call.record();
            let threads = inside.entry(entry.event).or_default();
            threads.retain(|_, until| *until > entry.ts);
            if threads.keys().any(|&thread| thread != entry.thread) {
                found.insert(call.id());
            }
            let until = threads.entry(entry.thread).or_insert(entry.ts);
            *until = call.end().max(*until);
        }
        found
    }

    fn find_threads_and_tasks(&mut self) {
        let mut end_of_thread = FxHashMap::<u64, Time>::default();
        self.has_tasks = tasks::overlap_on_one_thread(self.roots.iter().copied());
        for node in descendants(&self.roots) {
            self.has_tasks = self.has_tasks || tasks::proves_tasks(node);
            for record in records(node) {
                let end = end_of_thread.entry(record.thread).or_default();
                *end = record.ts.max(*end);
            }
        }
        let mut ends: Vec<_> = end_of_thread.into_values().collect();
        ends.sort_unstable();
        self.has_threads = ends.len() > 1;
        self.end = ends.pop().unwrap_or_default();
        self.single_threaded_after = ends.pop().unwrap_or_default();
    }

    fn start(&self) -> Time {
        let first = self.roots.first();
        first.map(|root| root.record().ts).unwrap_or_default()
    }
}

/// The scopes of both runs, in pairs. One that has no counterpart is paired with an empty one.
pub fn paired<'t>(indexes: Pair<&Index<'t>>) -> Vec<Pair<Scope<'t>>> {
    // A run has no test names if it is not a test, or if its tests ran on the main thread. The
    // other run's names are then of no use.
    let by_test = indexes.all(|index| {
        let mut roots = index.run.tree.roots();
        roots.any(|root| root.record().test.is_some())
    });
    let mut scopes = indexes.map(|index| split(index, by_test));

    let name = |side: Side, at: usize| hash((scopes[side][at].program, scopes[side][at].test));
    let name_and_content = |side: Side, at: usize| {
        let roots = scopes[side][at].roots.iter();
        let content = hash_of_set(roots.map(|&root| indexes[side].digest(root).whole));
        Some(hash((name(side, at), content)))
    };
    let features = |side: Side, at: usize| align::features(indexes[side], &scopes[side][at].roots);

    let mut unmatched = matching::indices(scopes.as_ref().map(Vec::len));
    let mut matched = matching::take_equal(&mut unmatched, &name_and_content);
    let namesakes = matching::take_equal_by_likeness(&mut unmatched, &name, &features);
    matched.extend(namesakes);
    // Scopes with different names are matched too, so that a passing test can be compared with a
    // failing one, or a test with the real program.
    unmatched.good.sort_unstable();
    unmatched.bad.sort_unstable();
    matched.extend(matching::take_most_alike(&mut unmatched, &features));

    let mut take = |side: Side, at: usize| std::mem::take(&mut scopes[side][at]);
    let mut paired = Vec::new();
    for at in matched {
        paired.push(Pair::from_fn(|side| take(side, at[side])));
    }
    for side in Side::both() {
        for &at in &unmatched[side] {
            let mut lone = Pair::<Scope<'t>>::default();
            lone[side] = take(side, at);
            paired.push(lone);
        }
    }
    paired
}

/// A run's scopes, in the order in which they began.
fn split<'t>(index: &Index<'t>, by_test: bool) -> Vec<Scope<'t>> {
    let mut scopes = Vec::new();
    let mut positions = FxHashMap::default();
    for root in index.run.tree.roots() {
        let record = root.record();
        let test = if by_test { record.test } else { None };
        let position = *positions.entry((record.process, test)).or_insert_with(|| {
            let process = &index.run.reading.processes[record.process];
            scopes.push(Scope {
                test,
                command_line: process.args.get(1..).unwrap_or_default(),
                program: hash(process.name()),
                ..Scope::default()
            });
            scopes.len() - 1
        });
        scopes[position].roots.push(root);
    }
    scopes.iter_mut().for_each(Scope::find_threads_and_tasks);
    find_collaborators(&mut scopes);
    scopes
}

/// Two tests are taken to be independent. What is in no test, such as a server or a spawned
/// thread, may be working with whatever runs at the same time.
fn find_collaborators(scopes: &mut [Scope<'_>]) {
    let starts: Vec<_> = scopes.iter().map(Scope::start).collect();
    for earlier in 0..scopes.len() {
        let end = scopes[earlier].end;
        for later in (earlier + 1..scopes.len()).take_while(|&later| starts[later] < end) {
            if scopes[earlier].test.is_none() || scopes[later].test.is_none() {
                scopes[earlier].has_collaborator = true;
                scopes[later].has_collaborator = true;
            }
        }
    }
}
