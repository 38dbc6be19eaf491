//! Replays one run in time order, for the facts about its calls and about how its threads
//! interleaved.
//!
//! The *steps* of a call are the calls that it makes and the events that it fires. A *lane* is a
//! thread, or a task that runs beside others. An *intruder* is a site that another lane reaches.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::fact::{Fact, Facts, Field, Point, Seen, SiteNumber};
use super::vocabulary::{SiteKind, Vocabulary};
use crate::trace::record::{Outcome, Payload, Record, Time};
use crate::trace::tasks::Tasks;
use crate::trace::tree::{Node, Tree};

/// How many of a call's latest steps are paired with its next one.
const RECENT_STEPS: usize = 6;
/// How many of the latest arrivals are searched for intruders.
const RECENT_ARRIVALS: usize = 64;
/// How many intruders are counted between two steps.
const MOST_INTRUDERS: usize = 12;
/// How many of the latest open calls are searched for overlaps.
const RECENT_OPEN_CALLS: usize = 32;
/// How many different sets of steps are kept, over all functions.
const MOST_ROUTES: usize = 4096;

pub type Lane = usize;

/// The calls that returned, by function and by the steps that they took.
pub type Routes = BTreeMap<(SiteNumber, BTreeSet<SiteNumber>), Seen>;

/// The visits of one run to one point.
#[derive(Clone, Copy)]
pub struct Visits {
    pub first: Time,
    pub last: Time,
    pub first_lane: Lane,
    pub last_lane: Lane,
    /// Whether more than one lane came here.
    pub shared: bool,
}

#[derive(Default)]
pub struct Replayed {
    pub calls: Facts,
    pub orderings: Facts,
    pub visits: FxHashMap<Point, Visits>,
    pub routes: Routes,
}

/// What a step can be in.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Scope {
    /// By its id in the tree.
    Call(usize),
    /// The top level of a thread.
    Thread { process: usize, thread: u64 },
}

/// What is known of a scope while it is open.
#[derive(Default)]
struct Frame<'t> {
    /// `None` for a thread.
    function: Option<SiteNumber>,
    /// `None` for a thread.
    caller: Option<Scope>,
    lane: Lane,
    arguments: Vec<Argument<'t>>,
    /// Oldest first, and one for each site.
    recent_steps: Vec<CallStep>,
    /// The sites of all its steps.
    route: BTreeSet<SiteNumber>,
}

#[derive(PartialEq)]
struct Argument<'t> {
    field: Field,
    json: &'t str,
}

#[derive(Clone, Copy)]
struct CallStep {
    site: SiteNumber,
    began: Time,
}

/// A lane reaches a site.
#[derive(Clone, Copy)]
struct Arrival {
    site: SiteNumber,
    lane: Lane,
    time: Time,
}

struct Replay<'t> {
    vocabulary: &'t mut Vocabulary,
    tasks: Tasks,
    frames: FxHashMap<Scope, Frame<'t>>,
    /// Oldest first.
    open_calls: Vec<Node<'t>>,
    /// Oldest first, and one for each site and lane.
    recent_arrivals: Vec<Arrival>,
    lanes: usize,
    found: Replayed,
}

pub fn replay(tree: &Tree, vocabulary: &mut Vocabulary) -> Replayed {
    let mut replay = Replay {
        vocabulary,
        tasks: Tasks::of(tree),
        frames: FxHashMap::default(),
        open_calls: Vec::new(),
        recent_arrivals: Vec::new(),
        lanes: 0,
        found: Replayed::default(),
    };
    for (record, node) in tree.records() {
        let site = replay.vocabulary.site(&record);
        match record.payload {
            Payload::Enter(enter) if enter.call.is_some() => replay.enter(node, site, &record),
            Payload::Exit(exit) if exit.call.is_some() => {
                let outcome = exit.outcome.unwrap_or(Outcome::Return);
                replay.exit(node, site, record.ts, outcome);
            }
            // Without a number, the start or the end of a call is no more than an event.
            Payload::Enter(_)
            | Payload::Exit(_)
            | Payload::Event(_)
            | Payload::Branch(_)
            | Payload::Wait(_) => {
                replay.pass(node, site, record.ts);
            }
            // Only its value is tried. It is no step, or every line would be one.
            Payload::Local(_) => {
                let lane = replay.lane_of(replay.scope_around(node));
                replay.visit(Point::entry(site), lane, record.ts);
                replay.vocabulary.sites[site].depth = node.depth();
            }
        }
    }
    replay.finish()
}

impl<'t> Replay<'t> {
    fn enter(&mut self, call: Node<'t>, function: SiteNumber, record: &Record<'t>) {
        let caller = self.scope_around(call);
        let mut lane = self.lane_of(caller);
        if self.tasks.runs_beside_a_sibling(call) {
            lane = self.new_lane();
        }
        let mut arguments = Vec::new();
        for (name, value) in record.fields() {
            let field = Field {
                point: Point::entry(function),
                path: self.vocabulary.text(&name),
            };
            let json = value.raw();
            arguments.push(Argument { field, json });
        }
        let arrival = Arrival {
            site: function,
            lane,
            time: record.ts,
        };
        self.arrive(caller, call.depth(), arrival, &arguments);

        let frame = Frame {
            function: Some(function),
            caller: Some(caller),
            lane,
            arguments,
            ..Frame::default()
        };
        self.frames.insert(Scope::Call(call.id()), frame);
        self.open_calls.push(call);
    }

    fn exit(&mut self, call: Node<'t>, function: SiteNumber, time: Time, outcome: Outcome) {
        if outcome != Outcome::Return {
            let fact = Fact::Ends { function, outcome };
            self.found.calls.count(fact, time);
        }
        // The log may have lost the start of the call.
        let Some(frame) = self.frames.remove(&Scope::Call(call.id())) else {
            return;
        };
        let is_this_call = |open: &Node<'_>| open.id() == call.id();
        if let Some(index) = self.open_calls.iter().rposition(is_this_call) {
            self.open_calls.remove(index);
        }
        self.visit(Point::exit(function), frame.lane, time);

        let ran_to_its_end = !matches!(outcome, Outcome::Panic | Outcome::Cancelled);
        if ran_to_its_end && self.found.routes.len() < MOST_ROUTES {
            let once = Seen::once(time);
            let route = self.found.routes.entry((function, frame.route));
            route.and_modify(|seen| seen.add(once)).or_insert(once);
        }

        // A task has a lane of its own, so it does not take its turn among its caller's steps.
        if let Some(caller) = frame.caller
            && let Some(caller_frame) = self.frames.get(&caller)
            && caller_frame.lane == frame.lane
        {
            self.finish_step(caller, function, call.record().ts);
        }
    }

    /// An event or a branch, which begins and ends at once.
    fn pass(&mut self, node: Node<'t>, site: SiteNumber, time: Time) {
        let scope = self.scope_around(node);
        let lane = self.lane_of(scope);
        self.arrive(scope, node.depth(), Arrival { site, lane, time }, &[]);
        self.finish_step(scope, site, time);
    }

    /// Notes the innermost calls that never returned.
    fn finish(mut self) -> Replayed {
        for call in self.open_calls {
            if !call.children().any(Node::never_returned) {
                let function = self.vocabulary.site(&call.record());
                let fact = Fact::Unfinished(function);
                self.found.calls.count(fact, Time::MAX);
            }
        }
        self.found
    }

    /// A node's caller if that is open, or else its thread.
    fn scope_around(&self, node: Node<'_>) -> Scope {
        if let Some(caller) = node.parent()
            && self.frames.contains_key(&Scope::Call(caller.id()))
        {
            return Scope::Call(caller.id());
        }
        let record = node.record();
        Scope::Thread {
            process: record.process,
            thread: record.thread,
        }
    }

    /// A thread that is seen for the first time gets a frame and a lane.
    fn lane_of(&mut self, scope: Scope) -> Lane {
        if let Some(frame) = self.frames.get(&scope) {
            return frame.lane;
        }
        let lane = self.new_lane();
        self.frames.entry(scope).or_default().lane = lane;
        lane
    }

    fn new_lane(&mut self) -> Lane {
        self.lanes += 1;
        self.lanes
    }

    /// A lane reaches a site from `scope`, inside `depth` calls.
    fn arrive(&mut self, scope: Scope, depth: usize, arrival: Arrival, arguments: &[Argument<'t>]) {
        let Arrival { site, lane, time } = arrival;
        self.found.calls.count(Fact::Reached(site), time);
        self.visit(Point::entry(site), lane, time);

        let frame = self.frames.entry(scope).or_default();
        let known = &mut self.vocabulary.sites[site];
        if known.within.is_none() {
            known.within = frame.function;
            known.depth = depth;
        }
        if !known.is_branch() {
            frame.route.insert(site);
            self.count_overlaps(arrival, arguments);
        }
    }

    /// Counts the calls that other lanes have open at an arrival.
    fn count_overlaps(&mut self, arrival: Arrival, arguments: &[Argument<'t>]) {
        let intruder = arrival.site;
        let is_call = self.vocabulary.sites[intruder].kind == SiteKind::Function;
        let mut count = |fact| self.found.orderings.count(fact, arrival.time);
        for call in self.open_calls.iter().rev().take(RECENT_OPEN_CALLS) {
            let Some(open) = self.frames.get(&Scope::Call(call.id())) else {
                continue;
            };
            let Some(within) = open.function else {
                continue;
            };
            if open.lane == arrival.lane {
                continue;
            }
            count(Fact::Overlap { within, intruder });
            if is_call && within != intruder {
                count(Fact::Together([within.min(intruder), within.max(intruder)]));
            }
            for argument in arguments {
                if open.arguments.contains(argument) {
                    count(Fact::OverlapOn(argument.field));
                }
            }
        }
    }

    fn visit(&mut self, point: Point, lane: Lane, time: Time) {
        let visits = self.found.visits.entry(point).or_insert(Visits {
            first: time,
            last: time,
            first_lane: lane,
            last_lane: lane,
            shared: false,
        });
        visits.last = time;
        visits.last_lane = lane;
        visits.shared |= visits.first_lane != lane;

        let site = point.site;
        if self.vocabulary.sites[site].is_branch() {
            return;
        }
        let recent = &mut self.recent_arrivals;
        let is_same = |earlier: &Arrival| earlier.site == site && earlier.lane == lane;
        if let Some(index) = recent.iter().rposition(is_same) {
            recent.remove(index);
        } else if recent.len() == RECENT_ARRIVALS {
            recent.remove(0);
        }
        recent.push(Arrival { site, lane, time });
    }

    /// Counts the intruders from the start of each earlier step of a scope to the end of this one.
    ///
    /// A probe cannot tell where in a call the shared state was touched, so that stretch takes in
    /// both steps whole.
    fn finish_step(&mut self, scope: Scope, site: SiteNumber, began: Time) {
        let frame = self.frames.entry(scope).or_default();
        for earlier in &frame.recent_steps {
            let latest_first = self.recent_arrivals.iter().rev();
            let intruders = latest_first
                .take_while(|arrival| arrival.time > earlier.began)
                .filter(|arrival| arrival.lane != frame.lane);
            for intruder in intruders.take(MOST_INTRUDERS) {
                let fact = Fact::Between {
                    within: frame.function,
                    steps: [earlier.site, site],
                    intruder: intruder.site,
                };
                self.found.orderings.count(fact, intruder.time);
            }
        }
        frame.recent_steps.retain(|earlier| earlier.site != site);
        if frame.recent_steps.len() == RECENT_STEPS {
            frame.recent_steps.remove(0);
        }
        frame.recent_steps.push(CallStep { site, began });
    }
}
