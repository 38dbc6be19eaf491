//! Replays one run in time order, for the facts about its calls and about how its threads
//! interleaved.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::fact::{Fact, Facts, Field, Point, Seen, SiteId, Time};
use super::vocabulary::{SiteKind, Vocabulary};
use crate::trace::record::Outcome;

/// A window opens at one of the last few steps of a call.
const STEPS: usize = 6;
/// Intruders are looked for among this many of the latest arrivals, and this many are counted for a
/// window.
const ARRIVALS: usize = 64;
const INTRUDERS: usize = 12;
/// Overlaps are looked for among this many of the latest open calls.
const OPEN_CALLS: usize = 32;
/// So many different sets of steps are kept, over all functions.
const ROUTES: usize = 4096;

/// A record, reduced to what the replay needs.
pub struct Step {
    pub time: Time,
    pub site: SiteId,
    pub process: usize,
    pub thread: u64,
    pub action: Action,
}

pub enum Action {
    Enter {
        call: u64,
        parent: Option<u64>,
        arguments: Vec<(Field, u64)>,
    },
    Exit {
        call: u64,
        outcome: Outcome,
    },
    Mark {
        call: Option<u64>,
    },
}

/// One sequence of steps: a thread, or a task that runs beside others on one.
pub type Lane = usize;

/// The visits of one run to one point.
#[derive(Clone, Copy)]
pub struct Visits {
    pub first: Time,
    pub last: Time,
    pub first_lane: Lane,
    pub last_lane: Lane,
    pub shared: bool,
}

#[derive(Default)]
pub struct Replayed {
    pub calls: Facts,
    pub orderings: Facts,
    pub visits: FxHashMap<Point, Visits>,
    /// The calls that returned, by function and by the steps that they took.
    pub routes: BTreeMap<(SiteId, BTreeSet<SiteId>), Seen>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Thread(usize, u64),
    Call(usize, u64),
}

/// An open call, or the top level of a thread.
#[derive(Default)]
struct Frame {
    function: Option<SiteId>,
    parent: Option<Key>,
    lane: Lane,
    depth: usize,
    entered: Time,
    arguments: Vec<(Field, u64)>,
    open_children: usize,
    /// The latest distinct steps, with the time at which each began.
    steps: Vec<(SiteId, Time)>,
    route: BTreeSet<SiteId>,
}

struct Replay<'a> {
    vocabulary: &'a mut Vocabulary,
    frames: FxHashMap<Key, Frame>,
    open: Vec<Key>,
    /// Oldest first, and one for each site and lane.
    arrivals: Vec<(SiteId, Lane, Time)>,
    lanes: usize,
    found: Replayed,
}

/// `steps` are in time order.
pub fn replay(steps: Vec<Step>, vocabulary: &mut Vocabulary) -> Replayed {
    let (frames, found) = Default::default();
    let mut replay = Replay {
        vocabulary,
        frames,
        open: Vec::new(),
        arrivals: Vec::new(),
        lanes: 0,
        found,
    };
    for Step {
        time,
        site,
        process,
        thread,
        action,
    } in steps
    {
        match action {
            Action::Enter {
                call,
                parent,
                arguments,
            } => {
                let parent = replay.enclosing(process, thread, parent);
                replay.enter(Key::Call(process, call), parent, site, time, arguments);
            }
            Action::Exit { call, outcome } => {
                replay.exit(Key::Call(process, call), site, time, outcome)
            }
            Action::Mark { call } => {
                let key = replay.enclosing(process, thread, call);
                replay.arrive(key, replay.frames[&key].lane, site, time, &[]);
                replay.finish_step(key, site, time);
            }
        }
    }
    let innermost = replay
        .frames
        .values()
        .filter(|frame| frame.open_children == 0);
    for function in innermost.filter_map(|frame| frame.function) {
        replay
            .found
            .calls
            .count(Fact::Unfinished(function), Time::MAX);
    }
    replay.found
}

impl Replay<'_> {
    /// The frame of a call if it is open, else that of the thread.
    fn enclosing(&mut self, process: usize, thread: u64, call: Option<u64>) -> Key {
        let open = call
            .map(|call| Key::Call(process, call))
            .filter(|key| self.frames.contains_key(key));
        let key = open.unwrap_or(Key::Thread(process, thread));
        if !self.frames.contains_key(&key) {
            let lane = self.new_lane();
            self.frames.insert(
                key,
                Frame {
                    lane,
                    ..Frame::default()
                },
            );
        }
        key
    }

    fn new_lane(&mut self) -> Lane {
        self.lanes += 1;
        self.lanes
    }

    fn enter(
        &mut self,
        key: Key,
        parent: Key,
        site: SiteId,
        time: Time,
        arguments: Vec<(Field, u64)>,
    ) {
        let Some(caller) = self.frames.get_mut(&parent) else {
            return;
        };
        caller.open_children += 1;
        let (depth, lane) = (caller.depth + 1, caller.lane);
        // Two open children of one call, or of one thread, can only be tasks that run side by side.
        let lane = if caller.open_children > 1 {
            self.new_lane()
        } else {
            lane
        };
        self.arrive(parent, lane, site, time, &arguments);
        let (function, parent) = (Some(site), Some(parent));
        self.frames.insert(
            key,
            Frame {
                function,
                parent,
                lane,
                depth,
                entered: time,
                arguments,
                ..Frame::default()
            },
        );
        self.open.push(key);
    }

    fn exit(&mut self, key: Key, function: SiteId, time: Time, outcome: Outcome) {
        if outcome != Outcome::Return {
            self.found
                .calls
                .count(Fact::Ends { function, outcome }, time);
        }
        let Some(frame) = self.frames.remove(&key) else {
            return;
        };
        if let Some(index) = self.open.iter().rposition(|open| *open == key) {
            self.open.remove(index);
        }
        self.visit(
            Point {
                site: function,
                exit: true,
            },
            frame.lane,
            time,
        );
        if !matches!(outcome, Outcome::Panic | Outcome::Cancelled)
            && self.found.routes.len() < ROUTES
        {
            let once = Seen::once(time);
            self.found
                .routes
                .entry((function, frame.route))
                .and_modify(|seen| seen.add(once))
                .or_insert(once);
        }
        let Some((parent, caller)) = frame
            .parent
            .and_then(|key| Some((key, self.frames.get_mut(&key)?)))
        else {
            return;
        };
        caller.open_children = caller.open_children.saturating_sub(1);
        if caller.lane == frame.lane {
            self.finish_step(parent, function, frame.entered);
        }
    }

    /// A lane reaches a site, from the frame `from`.
    fn arrive(
        &mut self,
        from: Key,
        lane: Lane,
        site: SiteId,
        time: Time,
        arguments: &[(Field, u64)],
    ) {
        self.found.calls.count(Fact::Reached(site), time);
        self.visit(Point { site, exit: false }, lane, time);
        let Some(frame) = self.frames.get_mut(&from) else {
            return;
        };
        let known = &mut self.vocabulary.sites[site];
        if known.within.is_none() {
            (known.within, known.depth) = (frame.function, frame.depth);
        }
        if known.is_branch() {
            return;
        }
        let is_function = known.kind == SiteKind::Function;
        frame.route.insert(site);
        let others = self
            .open
            .iter()
            .rev()
            .take(OPEN_CALLS)
            .filter_map(|key| self.frames.get(key));
        for other in others.filter(|other| other.lane != lane) {
            let Some(within) = other.function else {
                continue;
            };
            self.found.orderings.count(
                Fact::Overlap {
                    within,
                    intruder: site,
                },
                time,
            );
            if is_function && within != site {
                self.found
                    .orderings
                    .count(Fact::Together([within.min(site), within.max(site)]), time);
            }
            for (field, _) in arguments
                .iter()
                .filter(|argument| other.arguments.contains(argument))
            {
                self.found.orderings.count(Fact::OverlapOn(*field), time);
            }
        }
    }

    fn visit(&mut self, point: Point, lane: Lane, time: Time) {
        let new = Visits {
            first: time,
            last: time,
            first_lane: lane,
            last_lane: lane,
            shared: false,
        };
        let visits = self.found.visits.entry(point).or_insert(new);
        (visits.last, visits.last_lane) = (time, lane);
        visits.shared |= visits.first_lane != lane;
        if self.vocabulary.sites[point.site].is_branch() {
            return;
        }
        let earlier = self
            .arrivals
            .iter()
            .rposition(|&(site, by, _)| (site, by) == (point.site, lane));
        if let Some(index) = earlier.or((self.arrivals.len() == ARRIVALS).then_some(0)) {
            self.arrivals.remove(index);
        }
        self.arrivals.push((point.site, lane, time));
    }

    /// Closes the windows that run from the start of each earlier step of a frame to the end of
    /// this one.
    ///
    /// A probe cannot tell where in a call the shared state was touched, so the window takes in
    /// both steps whole.
    fn finish_step(&mut self, key: Key, step: SiteId, began: Time) {
        let Some(frame) = self.frames.get_mut(&key) else {
            return;
        };
        for &(earlier, opened) in &frame.steps {
            let since = self
                .arrivals
                .iter()
                .rev()
                .take_while(|(_, _, time)| *time > opened);
            for &(intruder, _, time) in since
                .filter(|(_, lane, _)| *lane != frame.lane)
                .take(INTRUDERS)
            {
                let fact = Fact::Between {
                    within: frame.function,
                    steps: [earlier, step],
                    intruder,
                };
                self.found.orderings.count(fact, time);
            }
        }
        frame.steps.retain(|&(earlier, _)| earlier != step);
        if frame.steps.len() == STEPS {
            frame.steps.remove(0);
        }
        frame.steps.push((step, began));
    }
}
