//! Infers which calls are async tasks. A log does not say, but a task shows in two ways that plain
//! calls cannot: it runs beside a sibling, or it moves between threads.

use rustc_hash::FxHashMap;

use super::record::Time;
use super::tree::{Node, Tree};

/// The signs of a task, for each node of a tree.
pub struct Tasks {
    overlaps: Vec<bool>,
    moves: Vec<bool>,
}

impl Tasks {
    pub fn of(tree: &Tree) -> Self {
        Self {
            overlaps: overlaps(tree),
            moves: moves(tree),
        }
    }

    /// Whether it began while an earlier sibling was still open. The siblings of a root are the
    /// roots of its thread.
    pub fn runs_beside_a_sibling(&self, node: Node<'_>) -> bool {
        self.overlaps[node.id()]
    }

    /// Whether the call, or anything under it, went on on another thread.
    pub fn moves_between_threads(&self, node: Node<'_>) -> bool {
        self.moves[node.id()]
    }
}

fn overlaps(tree: &Tree) -> Vec<bool> {
    let mut overlaps = vec![false; tree.nodes().len()];
    let mut begin = |node: Node<'_>, busy_until: &mut Time| {
        overlaps[node.id()] = node.record().ts < *busy_until;
        *busy_until = node.end().max(*busy_until);
    };
    let mut threads = FxHashMap::default();
    for root in tree.roots() {
        let record = root.record();
        let thread = threads.entry((record.process, record.thread));
        begin(root, thread.or_insert(Time::MIN));
    }
    for parent in tree.nodes() {
        let mut busy_until = Time::MIN;
        for child in parent.children() {
            begin(child, &mut busy_until);
        }
    }
    overlaps
}

fn moves(tree: &Tree) -> Vec<bool> {
    let mut moves = vec![false; tree.nodes().len()];
    // Children come after their parents, so going backwards settles each before its parent.
    for node in tree.nodes().rev() {
        let thread = node.record().thread;
        moves[node.id()] |= node.exit().is_some_and(|exit| exit.thread != thread);
        if let Some(parent) = node.parent() {
            moves[parent.id()] |= moves[node.id()] || parent.record().thread != thread;
        }
    }
    moves
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_runs_beside_a_sibling_or_moves_between_threads() {
        let (tree, _) = Tree::of_text(
            r#"{"ts":1,"event":"slow","kind":"enter","pid":1,"thread":1,"call":1}
            {"ts":2,"event":"beside","kind":"enter","pid":1,"thread":1,"call":2}
            {"ts":3,"event":"beside","kind":"exit","pid":1,"thread":1,"call":2}
            {"ts":4,"event":"elsewhere","kind":"enter","pid":1,"thread":2,"call":3}
            {"ts":5,"event":"stolen","kind":"enter","pid":1,"thread":2,"call":4,"parent":3}
            {"ts":6,"event":"stolen","kind":"exit","pid":1,"thread":3,"call":4,"parent":3}
            {"ts":7,"event":"slow","kind":"exit","pid":1,"thread":1,"call":1}
            {"ts":8,"event":"after","kind":"enter","pid":1,"thread":1,"call":5}"#,
        );
        let tasks = Tasks::of(&tree);
        let named = |sign: fn(&Tasks, Node<'_>) -> bool| -> Vec<_> {
            let nodes = tree.nodes().filter(|&node| sign(&tasks, node));
            nodes.map(Node::event).collect()
        };
        assert_eq!(named(Tasks::runs_beside_a_sibling), ["beside"]);
        assert_eq!(named(Tasks::moves_between_threads), ["elsewhere", "stolen"]);
    }
}
