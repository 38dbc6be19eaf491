//! A run as a forest of calls, built from call ids and not from threads.
//!
//! It is a few flat vectors, and nothing here recurses: a traced program may nest calls a million
//! deep.

mod store;

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

pub use self::store::Store;
use super::address::Address;
use super::calls::Calls;
use super::record::{Exit, Outcome, Record, Time, Wait};

/// Stands for a missing index, in half the room of an `Option<u32>`.
const NONE: u32 = u32::MAX;

#[derive(Default)]
pub struct Tree {
    store: Store,
    /// In the order of their first records.
    nodes: Vec<Links>,
    /// The node of each record.
    node_of: Vec<u32>,
    /// The roots, then the children of each node in turn.
    children: Vec<u32>,
    roots: u32,
    /// The number in each call's address.
    numbers: OnceLock<Vec<u32>>,
    /// For the first call of a thread or a task, the call that started that.
    spawners: FxHashMap<u32, u32>,
}

#[derive(Clone, Copy)]
struct Links {
    /// The index of its first record.
    first: u32,
    /// The index of its `exit` record.
    exit: u32,
    parent: u32,
    depth: u32,
    /// Its children are this range of [`Tree::children`].
    children_start: u32,
    children_end: u32,
}

/// A call, or any other record.
#[derive(Clone, Copy)]
pub struct Node<'t> {
    tree: &'t Tree,
    id: u32,
}

impl Tree {
    /// A call whose caller is not in the log becomes a root.
    pub fn new(store: Store) -> Self {
        Self::build(store, false)
    }

    /// The same, but a call that was spawned is a child of its spawner. So one request is one tree.
    pub fn across_spawns(store: Store) -> Self {
        Self::build(store, true)
    }

    fn build(mut store: Store, crosses_spawns: bool) -> Self {
        store.sort();
        let mut spawners = FxHashMap::default();
        let mut nodes = Vec::<Links>::new();
        let mut node_of = Vec::with_capacity(store.len());
        let mut node_of_call = Calls::<u32>::default();
        for index in 0..store.len() as u32 {
            let record = store.get(index);
            let is_exit = record.payload.as_exit().is_some();
            if is_exit
                && let Some(&id) = node_of_call.get(record.own_call())
                && nodes[id as usize].exit == NONE
            {
                nodes[id as usize].exit = index;
                node_of.push(id);
                continue;
            }
            let id = nodes.len() as u32;
            let mut parent = node_of_call.get(record.caller()).copied();
            if let Some(&spawner) = node_of_call.get(record.spawner()) {
                spawners.insert(id, spawner);
                parent = crosses_spawns.then_some(spawner);
            }
            node_of_call.insert(record.own_call(), id);
            nodes.push(Links {
                first: index,
                exit: if is_exit { index } else { NONE },
                parent: parent.unwrap_or(NONE),
                depth: parent.map_or(0, |parent| nodes[parent as usize].depth + 1),
                children_start: 0,
                children_end: 0,
            });
            node_of.push(id);
        }
        let (children, roots) = group_children(&mut nodes);
        Self {
            store,
            nodes,
            node_of,
            children,
            roots,
            numbers: OnceLock::new(),
            spawners,
        }
    }

    /// The tree of a log that is held in memory.
    #[cfg(test)]
    pub fn of_text(log: &str) -> (Self, super::read::Reading) {
        let (store, reading) = super::read::fold_text(log, Store::default, Store::push);
        (Self::new(store), reading)
    }

    pub fn node(&self, id: usize) -> Node<'_> {
        Node {
            tree: self,
            id: id as u32,
        }
    }

    /// Every node, in the order in which they began. A parent comes before its children.
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = Node<'_>> + ExactSizeIterator + Clone {
        (0..self.nodes.len()).map(|id| self.node(id))
    }

    pub fn roots(&self) -> impl DoubleEndedIterator<Item = Node<'_>> + ExactSizeIterator + Clone {
        self.listed(0, self.roots)
    }

    /// Every record in time order, with its node.
    pub fn records(
        &self,
    ) -> impl DoubleEndedIterator<Item = (Record<'_>, Node<'_>)> + ExactSizeIterator + Clone {
        self.node_of
            .iter()
            .enumerate()
            .map(|(index, &id)| (self.store.get(index as u32), Node { tree: self, id }))
    }

    fn number_calls(&self) -> Vec<u32> {
        let mut counts = FxHashMap::<_, u32>::default();
        let number = |node: Node<'_>| {
            let record = self.store.get(node.links().first);
            if record.payload.as_enter().is_none() {
                return NONE;
            }
            let count = counts.entry(record.event).or_default();
            *count += 1;
            *count
        };
        self.nodes().map(number).collect()
    }

    fn listed(
        &self,
        start: u32,
        end: u32,
    ) -> impl DoubleEndedIterator<Item = Node<'_>> + ExactSizeIterator + Clone {
        self.children[start as usize..end as usize]
            .iter()
            .map(|&id| Node { tree: self, id })
    }
}

impl<'t> Node<'t> {
    /// Its place in [`Tree::nodes`], to index a vector of one's own.
    pub fn id(self) -> usize {
        self.id as usize
    }

    pub fn is_in(self, tree: &Tree) -> bool {
        std::ptr::eq(self.tree, tree)
    }

    /// The event, the branch, or the call's `enter`. A call whose start was lost has its `exit`
    /// here too.
    #[inline]
    pub fn record(self) -> Record<'t> {
        self.tree.store.get(self.links().first)
    }

    /// `None` for an event, a branch, and a call that never returned.
    #[inline]
    pub fn exit(self) -> Option<Record<'t>> {
        let exit = self.links().exit;
        (exit != NONE).then(|| self.tree.store.get(exit))
    }

    /// How the call ended: the payload of [`Self::exit`].
    #[inline]
    pub fn ending(self) -> Option<Exit<'t>> {
        self.exit()?.payload.as_exit()
    }

    pub fn outcome(self) -> Option<Outcome> {
        self.ending()?.outcome
    }

    pub fn event(self) -> &'t str {
        self.record().event
    }

    /// `None` for all but a call whose start is in the log.
    pub fn address(self) -> Option<Address> {
        let numbers = self.tree.numbers.get_or_init(|| self.tree.number_calls());
        let number = numbers[self.id()];
        (number != NONE).then(|| Address {
            function: self.event().to_owned(),
            number,
        })
    }

    pub fn is_local(self) -> bool {
        self.record().payload.as_local().is_some()
    }

    pub fn is_call(self) -> bool {
        self.tree.store.is_call(self.links().first)
    }

    pub fn never_returned(self) -> bool {
        self.links().exit == NONE && self.is_call()
    }

    /// When it ended. A call that never returned outlasts every record.
    pub fn end(self) -> Time {
        if self.never_returned() {
            Time::MAX
        } else {
            self.exit().unwrap_or_else(|| self.record()).ts
        }
    }

    /// 0 for a root.
    pub fn depth(self) -> usize {
        self.links().depth as usize
    }

    pub fn parent(self) -> Option<Self> {
        let id = self.links().parent;
        (id != NONE).then_some(Self { id, ..self })
    }

    /// The callers, innermost first.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |node| node.parent())
    }

    /// For the first call of a thread or a task, the call that started that.
    pub fn spawner(self) -> Option<Self> {
        let &id = self.tree.spawners.get(&self.id)?;
        Some(Self { id, ..self })
    }

    /// Its parent, unless that has only spawned it.
    pub fn caller(self) -> Option<Self> {
        self.parent().filter(|_| self.spawner().is_none())
    }

    /// Itself and its ancestors in its own thread or task, innermost first.
    pub fn stack(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |node| node.caller())
    }

    /// Whether it never returned, though all that it called in its own thread or task did.
    pub fn is_innermost_open(self) -> bool {
        let is_open_callee = |it: Self| it.never_returned() && it.spawner().is_none();
        self.never_returned() && !self.children().any(is_open_callee)
    }

    pub fn as_wait(self) -> Option<Wait<'t>> {
        self.record().payload.as_wait()
    }

    pub fn children(self) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator + Clone {
        self.tree
            .listed(self.links().children_start, self.links().children_end)
    }

    fn links(self) -> &'t Links {
        &self.tree.nodes[self.id as usize]
    }
}

/// Lists the roots and then each node's children, by a counting sort. Gives the list, and how many
/// roots it starts with.
fn group_children(nodes: &mut [Links]) -> (Vec<u32>, u32) {
    // Count each node's children, in the field that will mark their end.
    let mut roots = 0;
    for id in 0..nodes.len() {
        match nodes[id].parent {
            NONE => roots += 1,
            parent => nodes[parent as usize].children_end += 1,
        }
    }

    // Give each node an empty range, with room after it for that many.
    let mut start = roots;
    for node in nodes.iter_mut() {
        let count = node.children_end;
        node.children_start = start;
        node.children_end = start;
        start += count;
    }

    let mut children = vec![0; nodes.len()];
    let mut roots_end = 0;
    for id in 0..nodes.len() {
        let end = match nodes[id].parent {
            NONE => &mut roots_end,
            parent => &mut nodes[parent as usize].children_end,
        };
        children[*end as usize] = id as u32;
        *end += 1;
    }
    (children, roots)
}
