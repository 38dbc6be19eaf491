//! Lays calls on tracks, side by side, so that the calls on one track nest in time.
//!
//! A track is a thread, or a task: a call that moves between threads, or that does not nest in the
//! calls that are open where it starts.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use crate::trace::record::{Record, Time};
use crate::trace::tasks::Tasks;
use crate::trace::tree::{Node, Tree};

pub struct Tracks<'t> {
    pub all: Vec<Track<'t>>,
    /// A [`Position`] for each node, in half the room.
    positions: Vec<(u32, u32)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Track<'t> {
    pub process: usize,
    name: TrackName<'t>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum TrackName<'t> {
    Thread {
        id: u64,
        test: Option<&'t str>,
    },
    /// From 1 in each process. A task's track passes to another once it has ended.
    Task(usize),
}

#[derive(Clone, Copy)]
pub struct Position {
    /// An index into [`Tracks::all`].
    pub track: usize,
    /// How many calls are open around the node on that track.
    pub level: usize,
}

/// Some of the tracks, from left to right: by process, and threads before tasks.
pub struct Columns {
    pub tracks: Vec<usize>,
    column_of_track: Vec<usize>,
}

impl<'t> Tracks<'t> {
    pub fn of(tree: &'t Tree) -> Self {
        let tasks = Tasks::of(tree);
        let mut builder = Builder::default();
        let mut positions = Vec::<(u32, u32)>::with_capacity(tree.nodes().len());
        for node in tree.nodes() {
            let preferred = match node.caller() {
                Some(parent) => Some(positions[parent.id()].0 as usize),
                None if tasks.moves_between_threads(node) => None,
                None => Some(builder.thread_track(node)),
            };
            let Position { track, level } = builder.place(node, preferred);
            positions.push((track as u32, level as u32));
        }
        Self {
            all: builder.tracks,
            positions,
        }
    }

    pub fn position(&self, node: Node<'_>) -> Position {
        let (track, level) = self.positions[node.id()];
        Position {
            track: track as usize,
            level: level as usize,
        }
    }

    /// The tracks that these nodes are on.
    pub fn columns(&self, nodes: &mut dyn Iterator<Item = Node<'t>>) -> Columns {
        let mut is_used = vec![false; self.all.len()];
        for node in nodes {
            is_used[self.position(node).track] = true;
        }
        let mut tracks: Vec<usize> = (0..self.all.len()).filter(|&id| is_used[id]).collect();
        tracks.sort_by_key(|&track| self.all[track]);
        let mut column_of_track = vec![0; self.all.len()];
        for (column, &track) in tracks.iter().enumerate() {
            column_of_track[track] = column;
        }
        Columns {
            tracks,
            column_of_track,
        }
    }
}

impl Columns {
    pub fn of(&self, position: Position) -> usize {
        self.column_of_track[position.track]
    }
}

impl<'t> Track<'t> {
    /// The thread that wrote a record.
    pub fn thread_of(record: &Record<'t>) -> Self {
        Self {
            process: record.process,
            name: TrackName::Thread {
                id: record.thread,
                test: record.test,
            },
        }
    }

    /// Such as `thread 2`, `test db::expires` or `task 1`. Empty where the log names no thread.
    pub fn label(self) -> String {
        match self.name {
            TrackName::Thread {
                test: Some(test), ..
            } => format!("test {test}"),
            TrackName::Thread { id: 0, .. } => String::new(),
            TrackName::Thread { id, .. } => format!("thread {id}"),
            TrackName::Task(number) => format!("task {number}"),
        }
    }
}

/// When each task's track is free again, the earliest on top.
type TaskTracks = BinaryHeap<Reverse<(Time, usize)>>;

#[derive(Default)]
struct Builder<'t> {
    tracks: Vec<Track<'t>>,
    /// For each track, the calls that may still be open, outermost first.
    open_calls: Vec<Vec<Node<'t>>>,
    thread_tracks: FxHashMap<Track<'t>, usize>,
    /// By process.
    task_tracks: Vec<TaskTracks>,
}

impl<'t> Builder<'t> {
    /// Puts a node on the preferred track if it nests there, and otherwise on a task's.
    fn place(&mut self, node: Node<'t>, preferred: Option<usize>) -> Position {
        if let Some(track) = preferred {
            self.close_ended_calls(track, node);
        }
        let track = match preferred {
            Some(track) if self.nests_on(track, node) => track,
            _ => self.task_track(node),
        };
        let level = self.open_calls[track].len();
        if node.is_call() {
            self.open_calls[track].push(node);
        }
        Position { track, level }
    }

    fn close_ended_calls(&mut self, track: usize, next: Node<'_>) {
        let caller = next.caller().map(Node::id);
        let now = next.record().ts;
        let has_ended = |call: &mut Node<'_>| Some(call.id()) != caller && call.end() <= now;
        while self.open_calls[track].pop_if(has_ended).is_some() {}
    }

    /// A call nests if the innermost open call is its caller, and outlasts it.
    fn nests_on(&self, track: usize, node: Node<'_>) -> bool {
        if !node.is_call() {
            return true;
        }
        match (self.open_calls[track].last(), node.caller()) {
            (Some(open), Some(caller)) => open.id() == caller.id() && node.end() <= open.end(),
            (None, None) => true,
            (Some(_), None) | (None, Some(_)) => false,
        }
    }

    fn thread_track(&mut self, node: Node<'t>) -> usize {
        let thread = Track::thread_of(&node.record());
        if let Some(&track) = self.thread_tracks.get(&thread) {
            return track;
        }
        let track = self.add(thread);
        self.thread_tracks.insert(thread, track);
        track
    }

    /// The track of a task that has ended, or else a new one.
    fn task_track(&mut self, task: Node<'t>) -> usize {
        let Record { process, ts, .. } = task.record();
        if self.task_tracks.len() <= process {
            self.task_tracks.resize_with(process + 1, TaskTracks::new);
        }
        let track = match self.task_tracks[process].peek() {
            Some(&Reverse((free_from, track))) if free_from <= ts => {
                self.task_tracks[process].pop();
                self.open_calls[track].clear();
                track
            }
            _ => {
                let name = TrackName::Task(self.task_tracks[process].len() + 1);
                self.add(Track { process, name })
            }
        };
        self.task_tracks[process].push(Reverse((task.end(), track)));
        track
    }

    fn add(&mut self, track: Track<'t>) -> usize {
        self.tracks.push(track);
        self.open_calls.push(Vec::new());
        self.tracks.len() - 1
    }
}
