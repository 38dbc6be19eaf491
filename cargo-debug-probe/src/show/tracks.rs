//! Lays calls on tracks, side by side, so that the calls on one track nest in time.
//!
//! A track is a thread, or a task: calls that move between threads, or take turns with others on
//! one.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use crate::trace::record::{Record, Time};
use crate::trace::tree::{Node, Tree};

pub struct Tracks<'t> {
    pub all: Vec<Track<'t>>,
    /// Each node's track, and how many calls are open under it there.
    places: Vec<(u32, u32)>,
}

pub struct Track<'t> {
    pub process: usize,
    pub name: Name<'t>,
    /// The calls that may still be open, outermost first.
    open: Vec<Node<'t>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Name<'t> {
    Thread(u64, Option<&'t str>),
    /// From 1 in each process. A task's track passes to another once it has ended.
    Task(usize),
}

impl<'t> Tracks<'t> {
    pub fn of(tree: &'t Tree) -> Self {
        let moves = moves_between_threads(tree);
        let mut tracks = Self {
            all: Vec::new(),
            places: Vec::with_capacity(moves.len()),
        };
        let mut threads = FxHashMap::default();
        let mut tasks = FxHashMap::<usize, BinaryHeap<Reverse<(Time, usize)>>>::default();
        for node in tree.nodes() {
            let Record {
                process,
                thread,
                test,
                ts,
                ..
            } = node.record();
            let home = match node.parent() {
                Some(parent) => Some(tracks.place(parent).0),
                None if moves[node.id()] => None,
                None => {
                    let add = || tracks.add(process, Name::Thread(thread, test));
                    Some(*threads.entry((process, thread, test)).or_insert_with(add))
                }
            };
            let track = home
                .filter(|&home| tracks.all[home].makes_room_for(node))
                .unwrap_or_else(|| {
                    let tasks = tasks.entry(process).or_default();
                    let free = tasks
                        .peek()
                        .is_some_and(|Reverse((end, _))| *end <= ts)
                        .then(|| tasks.pop())
                        .flatten();
                    let track = free.map_or_else(
                        || tracks.add(process, Name::Task(tasks.len() + 1)),
                        |Reverse((_, track))| track,
                    );
                    tasks.push(Reverse((node.end(), track)));
                    tracks.all[track].open.clear();
                    track
                });
            let open = &mut tracks.all[track].open;
            tracks.places.push((track as u32, open.len() as u32));
            open.extend(node.is_call().then_some(node));
        }
        tracks
    }

    /// A node's track, and its level on it.
    pub fn place(&self, node: Node<'_>) -> (usize, usize) {
        let (track, level) = self.places[node.id()];
        (track as usize, level as usize)
    }

    /// The tracks that these nodes are on: by process, threads before tasks.
    pub fn used_by(&self, nodes: impl Iterator<Item = Node<'t>>) -> Vec<usize> {
        let mut used = vec![false; self.all.len()];
        nodes.for_each(|node| used[self.place(node).0] = true);
        let mut used: Vec<usize> = (0..used.len()).filter(|&track| used[track]).collect();
        used.sort_by_key(|&track| (self.all[track].process, self.all[track].name));
        used
    }

    fn add(&mut self, process: usize, name: Name<'t>) -> usize {
        self.all.push(Track {
            process,
            name,
            open: Vec::new(),
        });
        self.all.len() - 1
    }
}

impl Track<'_> {
    /// Such as `thread 2`, `test db::expires` or `task 1`. Empty where the log names no thread.
    pub fn label(&self) -> String {
        match self.name {
            Name::Thread(thread, test) => thread_label(thread, test),
            Name::Task(number) => format!("task {number}"),
        }
    }

    /// Closes the calls that have ended, and tells whether this node then nests here.
    fn makes_room_for(&mut self, node: Node<'_>) -> bool {
        let (parent, start) = (node.parent().map(Node::id), node.record().ts);
        while self
            .open
            .pop_if(|open| Some(open.id()) != parent && open.end() <= start)
            .is_some()
        {}
        let innermost = self.open.last();
        !node.is_call()
            || (innermost.map(|open| open.id()) == parent
                && innermost.is_none_or(|open| node.end() <= open.end()))
    }
}

pub fn thread_label(thread: u64, test: Option<&str>) -> String {
    match (thread, test) {
        (_, Some(test)) => format!("test {test}"),
        (0, None) => String::new(),
        (_, None) => format!("thread {thread}"),
    }
}

fn moves_between_threads(tree: &Tree) -> Vec<bool> {
    let mut moves = vec![false; tree.nodes().len()];
    for node in tree.nodes().rev() {
        let thread = node.record().thread;
        moves[node.id()] |= node.exit().is_some_and(|exit| exit.thread != thread);
        if let Some(parent) = node.parent() {
            moves[parent.id()] |= moves[node.id()] || parent.record().thread != thread;
        }
    }
    moves
}
