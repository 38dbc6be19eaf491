//! Infers which calls are async tasks. A log does not say, but a task shows in two ways that plain
//! calls cannot: it runs beside a sibling, or it moves between threads.

use rustc_hash::FxHashMap;

use super::record::{Outcome, Time};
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

/// Whether one of these siblings began while an earlier one was still open, on whichever thread.
pub fn overlap<'t>(mut siblings: impl Iterator<Item = Node<'t>>) -> bool {
    let mut earlier = EarlierSiblings::default();
    siblings.any(|sibling| earlier.are_open_at_start_of(sibling))
}

/// Whether two of these siblings were open on one thread at once. Threads cannot explain that.
pub fn overlap_on_one_thread<'t>(mut siblings: impl Iterator<Item = Node<'t>>) -> bool {
    let mut threads = FxHashMap::<u64, EarlierSiblings>::default();
    siblings.any(|sibling| {
        let earlier = threads.entry(sibling.record().thread).or_default();
        earlier.are_open_at_start_of(sibling)
    })
}

/// Whether a call shows that its program runs tasks, and not only threads: it was cancelled, or
/// its callees overlapped on one thread.
pub fn proves_tasks(node: Node<'_>) -> bool {
    node.outcome() == Some(Outcome::Cancelled)
        || (node.children().len() > 1 && overlap_on_one_thread(node.children()))
}

/// The siblings that have begun so far.
struct EarlierSiblings {
    last_end: Time,
}

impl Default for EarlierSiblings {
    fn default() -> Self {
        Self {
            last_end: Time::MIN,
        }
    }
}

impl EarlierSiblings {
    /// Whether one of them is still open when the next begins. That one then counts among them.
    fn are_open_at_start_of(&mut self, next: Node<'_>) -> bool {
        let are_open = next.record().ts < self.last_end;
        self.last_end = self.last_end.max(next.end());
        are_open
    }
}

fn overlaps(tree: &Tree) -> Vec<bool> {
    let mut overlaps = vec![false; tree.nodes().len()];
    let mut threads = FxHashMap::<_, EarlierSiblings>::default();
    for root in tree.roots() {
        let record = root.record();
        let earlier = threads.entry((record.process, record.thread)).or_default();
        overlaps[root.id()] = earlier.are_open_at_start_of(root);
    }
    for parent in tree.nodes() {
        let mut earlier = EarlierSiblings::default();
        for child in parent.children() {
            overlaps[child.id()] = earlier.are_open_at_start_of(child);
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
        if let Some(parent) = node.caller() {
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

    #[test]
    fn a_cancelled_call_or_an_overlap_on_one_thread_proves_tasks() {
        let (tree, _) = Tree::of_text(
            r#"{"ts":1,"event":"threads","kind":"enter","pid":1,"thread":1,"call":1}
            {"ts":2,"event":"a","kind":"enter","pid":1,"thread":2,"call":2,"parent":1}
            {"ts":3,"event":"b","kind":"enter","pid":1,"thread":3,"call":3,"parent":1}
            {"ts":4,"event":"join","kind":"enter","pid":1,"thread":4,"call":4}
            {"ts":5,"event":"c","kind":"enter","pid":1,"thread":4,"call":5,"parent":4}
            {"ts":6,"event":"d","kind":"enter","pid":1,"thread":4,"call":6,"parent":4}
            {"ts":7,"event":"d","kind":"exit","pid":1,"thread":4,"call":6,"outcome":"cancelled"}"#,
        );
        let named = |sign: fn(Node<'_>) -> bool| -> Vec<_> {
            let nodes = tree.nodes().filter(|&node| sign(node));
            nodes.map(Node::event).collect()
        };
        assert_eq!(named(|call| overlap(call.children())), ["threads", "join"]);
        assert_eq!(named(proves_tasks), ["join", "d"]);
    }
}
