//! Replays the `wait` records of a run up to a moment: which waits are open, and who holds each lock.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::trace::record::{On, Step, Time};
use crate::trace::tree::{Node, Tree};

/// A process, and an address in it.
type Lock = (usize, u64);

#[derive(Default)]
pub struct Waits<'t> {
    /// For each call, the records that began its open waits, oldest first.
    open: FxHashMap<usize, Vec<Node<'t>>>,
    /// For each lock, the records that took it.
    holds: FxHashMap<Lock, Vec<Node<'t>>>,
    /// The hold that each wait for a condition variable has given up.
    given_up: FxHashMap<usize, Node<'t>>,
}

impl<'t> Waits<'t> {
    pub fn at(tree: &'t Tree, time: Time) -> Self {
        let mut waits = Self::default();
        let nodes = tree.nodes().filter(|node| !node.is_call());
        for node in nodes.take_while(|node| node.record().ts <= time) {
            if let (Some(wait), Some(call)) = (node.as_wait(), node.parent()) {
                match wait.step() {
                    Some(Step::Begin) => waits.begin(node, call),
                    Some(Step::End | Step::Fail) => waits.end(node, call),
                    Some(Step::Take | Step::HandOn) => {
                        waits.end(node, call);
                        waits.take(node);
                    }
                    Some(Step::Release) => waits.release(node),
                    Some(Step::Run) | None => {}
                }
            }
        }
        waits
    }

    /// The record that began the wait which a call is in.
    pub fn of(&self, call: Node<'_>) -> Option<Node<'t>> {
        self.open.get(&call.id())?.last().copied()
    }

    /// The records that took the lock of this wait. A reader that no writer holds up may still be
    /// behind one that waits, and gets the record that began that wait.
    pub fn in_the_way_of(&self, begun: Node<'_>) -> Vec<Node<'t>> {
        let holds = lock_of(begun).and_then(|lock| self.holds.get(&lock));
        let mut found = holds.cloned().unwrap_or_default();
        found.retain(|&hold| !(reads(hold) && reads(begun)));
        if found.is_empty() && reads(begun) {
            let open = self.open.values().flatten().copied();
            let writers = open.filter(|&it| lock_of(it) == lock_of(begun) && !reads(it));
            found.extend(writers.min_by_key(|writer| writer.id()));
        }
        found
    }

    fn begin(&mut self, node: Node<'t>, call: Node<'t>) {
        self.open.entry(call.id()).or_default().push(node);
        if node.as_wait().and_then(|it| it.on()) != Some(On::Condvar) {
            return;
        }
        // It is given the guard of the lock that its thread took last.
        let thread = |node: Node<'_>| (node.record().process, node.record().thread);
        let holds = self.holds.values().flatten().copied();
        let own = holds.filter(|&hold| thread(hold) == thread(node) && !reads(hold));
        if let Some(hold) = own.max_by_key(|hold| hold.id()) {
            self.release(hold);
            self.given_up.insert(node.id(), hold);
        }
    }

    fn end(&mut self, node: Node<'t>, call: Node<'t>) {
        let Some(open) = self.open.get_mut(&call.id()) else {
            return;
        };
        let begun = open.iter().rposition(|&it| is_same_wait(it, node));
        let begun = begun.map(|at| open.remove(at));
        if open.is_empty() {
            self.open.remove(&call.id());
        }
        if let Some(hold) = begun.and_then(|begun| self.given_up.remove(&begun.id())) {
            self.take(hold);
        }
    }

    /// That it got the lock shows that all have let go of it who could not share it.
    fn take(&mut self, node: Node<'t>) {
        if let Some(lock) = lock_of(node) {
            let holds = self.holds.entry(lock).or_default();
            let is_known =
                |hold: Node<'_>| hold.as_wait().and_then(|it| it.step()) == Some(Step::Take);
            holds.retain(|&hold| reads(hold) && reads(node) && is_known(hold));
            holds.push(node);
        }
    }

    fn release(&mut self, node: Node<'t>) {
        let Some(lock) = lock_of(node) else { return };
        let holds = self.holds.entry(lock).or_default();
        holds.retain(|&hold| !is_same_wait(hold, node));
        if holds.is_empty() {
            self.holds.remove(&lock);
        }
    }
}

/// Whether two records are steps of one expression, in one call.
pub fn is_same_wait<'t>(one: Node<'t>, other: Node<'t>) -> bool {
    let identity = |node: Node<'t>| {
        let record = node.record();
        (
            record.caller(),
            record.at,
            node.as_wait().map(|it| it.what()),
        )
    };
    identity(one) == identity(other)
}

/// How many functions ask for the lock of `second` while they hold that of `first`, and how often.
pub fn uses_of_order(tree: &Tree, first: Node<'_>, second: Node<'_>) -> (usize, usize) {
    let mut holder = None;
    let mut functions = Vec::new();
    for node in tree.nodes().filter(|node| !node.is_call()) {
        let lock = lock_of(node);
        match node.as_wait().and_then(|wait| wait.step()) {
            Some(Step::Take) if lock == lock_of(first) => holder = node.parent(),
            Some(Step::Release) if lock == lock_of(first) => holder = None,
            Some(Step::Begin) if lock == lock_of(second) => {
                let is_holder = |call: &Node<'_>| holder.is_some_and(|it| it.id() == call.id());
                functions.extend(node.stack().find(is_holder).map(Node::event));
            }
            _ => {}
        }
    }
    (FxHashSet::from_iter(&functions).len(), functions.len())
}

/// For a wait whose time ran out, the record that began it.
pub fn begin_of_timeout(failed: Node<'_>) -> Option<Node<'_>> {
    let wait = failed.as_wait()?;
    let is_a_try = wait.lock().is_some() || wait.on() == Some(On::Touch);
    if wait.step() != Some(Step::Fail) || is_a_try {
        return None;
    }
    let is_its_begin = |node: &Node<'_>| {
        node.as_wait().and_then(|it| it.step()) == Some(Step::Begin) && node.id() < failed.id()
    };
    let begins = failed.parent()?.children().rev().filter(is_its_begin);
    begins
        .into_iter()
        .find(|&begin| is_same_wait(begin, failed))
}

fn lock_of(node: Node<'_>) -> Option<Lock> {
    Some((node.record().process, node.as_wait()?.lock()?))
}

fn reads(node: Node<'_>) -> bool {
    node.as_wait().and_then(|wait| wait.on()) == Some(On::Read)
}
