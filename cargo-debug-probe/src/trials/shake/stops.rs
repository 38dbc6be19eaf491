//! The visits that a run made to its points, and the thread or task of each.

use rustc_hash::FxHashMap;

use crate::trace::record::{Record, Step, Time, Visit};
use crate::trace::tree::{Node, Tree};

/// A visit, with the record that it follows.
pub struct Stop<'t> {
    pub visit: Visit,
    /// Its own record, which has the time at which its delay began.
    pub own: Node<'t>,
    pub record: Record<'t>,
    pub node: Node<'t>,
    pub lane: Lane,
}

/// A thread or a task.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Lane {
    /// By its first call.
    Spawned(usize),
    /// By its process and its number.
    Thread(usize, u64),
}

/// Every visit in a run, in time order.
pub fn stops(tree: &Tree) -> Vec<Stop<'_>> {
    let mut last_of_thread = FxHashMap::default();
    let mut stops: Vec<Stop<'_>> = Vec::new();
    // The start of what was spawned is in no call yet, and belongs with its thread's next visit.
    let mut starts = FxHashMap::<_, usize>::default();
    for (record, own) in tree.records() {
        let thread = (record.process, record.thread);
        let last = last_of_thread.insert(thread, (record, own));
        let (Some(visit), Some((record, node))) = (own.as_wait().and_then(|it| it.visit()), last)
        else {
            continue;
        };
        let lane = Lane::of(node);
        if let Some(start) = starts.remove(&thread) {
            stops[start].lane = lane;
        }
        if step_of(node) == Some(Step::Run) && node.parent().is_none() {
            starts.insert(thread, stops.len());
        }
        stops.push(Stop {
            visit,
            own,
            record,
            node,
            lane,
        });
    }
    stops
}

impl Stop<'_> {
    pub fn start(&self) -> Time {
        self.own.record().ts
    }

    pub fn end(&self) -> Time {
        let nanos = i64::from(self.visit.micros) * 1000;
        Time(self.start().0.saturating_add(nanos))
    }

    pub fn step(&self) -> Option<Step> {
        step_of(self.node)
    }
}

impl Lane {
    pub fn of(node: Node<'_>) -> Self {
        let first = node.stack().last().unwrap_or(node);
        match first.spawner() {
            Some(_) => Self::Spawned(first.id()),
            None => Self::Thread(first.record().process, first.record().thread),
        }
    }
}

pub fn step_of(node: Node<'_>) -> Option<Step> {
    node.as_wait()?.step()
}

/// The innermost call that has both of these inside it.
pub fn common_call<'t>(one: Node<'t>, other: Node<'t>) -> Option<Node<'t>> {
    let callers: Vec<_> = one
        .stack()
        .filter(|it| it.is_call())
        .map(Node::id)
        .collect();
    other.stack().find(|call| callers.contains(&call.id()))
}
