//! A run as a forest of calls, built from call ids and not from threads.
//!
//! It is a few flat vectors, and nothing here recurses: a traced program may nest calls a million
//! deep.

mod store;

use rustc_hash::FxHashMap;

pub use self::store::Store;
use super::record::{Kind, Outcome, Record, Time};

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
}

#[derive(Clone, Copy)]
struct Links {
    first: u32,
    exit: u32,
    parent: u32,
    depth: u32,
    children_start: u32,
    children_end: u32,
}

/// A call, an event or a branch.
#[derive(Clone, Copy)]
pub struct Node<'t> {
    tree: &'t Tree,
    id: u32,
}

impl Tree {
    /// A call whose caller is not in the log becomes a root.
    pub fn new(mut store: Store) -> Self {
        store.sort();
        let (mut nodes, mut node_of) = (Vec::<Links>::new(), Vec::with_capacity(store.len()));
        let mut calls = Calls::default();
        for index in 0..store.len() as u32 {
            let (kind, process, call, parent) = store.linkage(index);
            let known = call.and_then(|call| calls.get(process, call));
            if let Some(id) =
                known.filter(|&id| kind == Kind::Exit && nodes[id as usize].exit == NONE)
            {
                nodes[id as usize].exit = index;
                node_of.push(id);
                continue;
            }
            let id = nodes.len() as u32;
            let is_call = matches!(kind, Kind::Enter | Kind::Exit);
            let parent = if is_call {
                parent.and_then(|parent| calls.get(process, parent))
            } else {
                known
            };
            if let Some(call) = call.filter(|_| is_call) {
                calls.insert(process, call, id);
            }
            nodes.push(Links {
                first: index,
                exit: if kind == Kind::Exit { index } else { NONE },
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

    /// The event, the branch, or the call's `enter`. A call whose start was lost has its `exit`
    /// here too.
    pub fn record(self) -> Record<'t> {
        self.tree.store.get(self.links().first)
    }

    /// `None` for an event, a branch, and a call that never returned.
    pub fn exit(self) -> Option<Record<'t>> {
        Some(self.links().exit)
            .filter(|&exit| exit != NONE)
            .map(|exit| self.tree.store.get(exit))
    }

    pub fn outcome(self) -> Option<Outcome> {
        self.exit()?.outcome
    }

    pub fn event(self) -> &'t str {
        self.record().event
    }

    pub fn is_call(self) -> bool {
        matches!(
            self.tree.store.linkage(self.links().first).0,
            Kind::Enter | Kind::Exit
        )
    }

    pub fn never_returned(self) -> bool {
        self.links().exit == NONE && self.is_call()
    }

    /// When it ended. A call that never returned outlasts every record.
    pub fn end(self) -> Time {
        if self.never_returned() {
            Time(i64::MAX)
        } else {
            self.exit().unwrap_or_else(|| self.record()).ts
        }
    }

    /// 0 for a root.
    pub fn depth(self) -> usize {
        self.links().depth as usize
    }

    pub fn parent(self) -> Option<Self> {
        Some(self.links().parent)
            .filter(|&id| id != NONE)
            .map(|id| Self { id, ..self })
    }

    /// The callers, innermost first.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |node| node.parent())
    }

    pub fn children(self) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator + Clone {
        self.tree
            .listed(self.links().children_start, self.links().children_end)
    }

    fn links(self) -> &'t Links {
        &self.tree.nodes[self.id as usize]
    }
}

/// The node of each call. Ids mostly count up, so they are kept in pages, which stay in the
/// processor's cache.
#[derive(Default)]
struct Calls(FxHashMap<(u32, u64), [u32; 16]>);

impl Calls {
    fn get(&self, process: u32, call: u64) -> Option<u32> {
        self.0
            .get(&(process, call / 16))
            .map(|page| page[call as usize % 16])
            .filter(|&id| id != NONE)
    }

    fn insert(&mut self, process: u32, call: u64, id: u32) {
        self.0.entry((process, call / 16)).or_insert([NONE; 16])[call as usize % 16] = id;
    }
}

/// A counting sort by parent. Gives the list, and how many roots it starts with.
fn group_children(nodes: &mut [Links]) -> (Vec<u32>, u32) {
    let mut roots = 0;
    for id in 0..nodes.len() {
        *nodes
            .get_mut(nodes[id].parent as usize)
            .map_or(&mut roots, |parent| &mut parent.children_end) += 1;
    }
    let mut start = roots;
    for node in nodes.iter_mut() {
        let count = node.children_end;
        (node.children_start, node.children_end) = (start, start);
        start += count;
    }
    let (mut children, mut next_root) = (vec![0; nodes.len()], 0);
    for id in 0..nodes.len() {
        let next = nodes
            .get_mut(nodes[id].parent as usize)
            .map_or(&mut next_root, |parent| &mut parent.children_end);
        children[*next as usize] = id as u32;
        *next += 1;
    }
    (children, roots)
}
