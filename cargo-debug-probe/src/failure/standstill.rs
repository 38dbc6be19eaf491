//! What each thread and task was doing at one moment of a run, and who waits for whom.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::locks::{self, Waits};
use super::repetition::Spin;
use crate::trace::address::Address;
use crate::trace::record::{On, Step, Time};
use crate::trace::tree::{Node, Tree};

/// A wait that is younger may be about to end, and so proves no deadlock.
const SETTLED_NS: u64 = 50_000_000;

/// A wait that has one of these in its text ends by itself.
const TIMERS: [&str; 3] = ["sleep(", "tick(", "timeout("];

/// A wait that has one of these in its text is for other threads, so one of those is the cause.
const JOINS: [&str; 2] = [".join()", "scope("];

#[derive(Clone, Default, Serialize)]
pub struct Standstill {
    /// Those of a deadlock come first, each waiting for the next and the last for the first. It
    /// starts with the one whose order of locks is the least usual in the run. The others follow
    /// by how likely each is to be the cause, and then with the last to act first.
    pub lanes: Vec<Lane>,
    /// How many lanes the deadlock has.
    pub deadlocked: usize,
    /// Why that may be no deadlock after all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub doubt: Option<Doubt>,
    /// For each of those, the call that holds its lock while it asks for the next.
    #[serde(skip)]
    pub crossing_calls: Vec<usize>,
    /// A sentence for each probe that was stuck in a `Debug`.
    pub stuck_probes: Vec<String>,
}

/// What could break a cycle of waits.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Doubt {
    /// A guard was handed on, so that another lane may have it, or none.
    HandedOn,
    /// One of the waits is inside a `timeout` or a `select!`, which may give it up.
    MayBeGivenUp,
}

/// A thread or a task, by its innermost call.
#[derive(Clone, Serialize)]
pub struct Lane {
    pub call: Option<Address>,
    /// `None` for a task.
    pub thread: Option<u64>,
    pub spawned_by: Option<Address>,
    /// `path:line` of the wait or the loop, or else of the last record.
    pub at: Option<String>,
    /// The time since its last record.
    pub for_ns: u64,
    #[serde(flatten)]
    pub doing: Doing,
    /// Its call in the tree.
    #[serde(skip)]
    pub node: usize,
}

#[derive(Clone, PartialEq, Serialize)]
#[serde(tag = "doing", rename_all = "snake_case")]
pub enum Doing {
    Spinning {
        /// The values that every last turn had, as `name = value`.
        unchanged: Vec<String>,
    },
    Locking {
        what: String,
        /// Empty if no probed code is known to hold the lock.
        holders: Vec<Holder>,
    },
    Waiting {
        what: String,
    },
    /// It is in code with no probe.
    Unknown,
}

#[derive(Clone, PartialEq, Serialize)]
pub struct Holder {
    /// The innermost call that had the guard.
    pub call: Option<Address>,
    /// `path:line` at which the lock was taken.
    pub at: Option<String>,
    pub what: String,
    pub claim: Claim,
    #[serde(skip)]
    pub node: Option<usize>,
}

/// How a holder stands in the way.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Claim {
    Holds,
    /// It was the last to take the lock, and its release would not have been recorded.
    TookLast,
    /// It is a writer that waits, and readers may not pass it.
    WaitsToWrite,
}

/// When to look, and what is known of that time.
#[derive(Clone, Copy)]
pub struct Moment<'a> {
    pub time: Time,
    /// The log ends here.
    pub is_end: bool,
    /// The calls of any other test are left out.
    pub test: Option<&'a str>,
}

impl Moment<'_> {
    /// Long after the log ends, so that every wait which is open there has settled.
    pub fn for_ever() -> Self {
        Self {
            time: Time(Time::MAX.0 - 1),
            is_end: false,
            test: None,
        }
    }
}

impl Standstill {
    pub fn at(tree: &Tree, moment: Moment<'_>) -> Self {
        let is_open = |call: &Node<'_>| {
            call.is_call() && call.record().ts <= moment.time && call.end() > moment.time
        };
        let is_innermost = |call: &Node<'_>| {
            is_open(call) && !(call.children()).any(|it| is_open(&it) && it.spawner().is_none())
        };
        let is_wanted = |call: &Node<'_>| match (call.record().test, moment.test) {
            (Some(its), Some(wanted)) => its == wanted,
            _ => true,
        };
        let waits = Waits::at(tree, moment.time);
        let calls = tree.nodes().filter(is_innermost).filter(is_wanted);
        let mut lanes: Vec<_> = calls.map(|it| Lane::of(it, &waits, moment)).collect();

        let has_settled = |lane: &Lane| {
            let wait = waits.of(tree.node(lane.node));
            wait.is_some_and(|wait| moment.time.since(wait.record().ts) >= SETTLED_NS)
        };
        let settled: Vec<_> = lanes.iter().filter(|lane| has_settled(lane)).collect();
        let mut cycle = cycle_among(&settled, tree);
        let begun: Vec<_> = (cycle
            .iter()
            .filter_map(|it| waits.of(tree.node(it.waiting))))
        .collect();
        let usual = |index: usize| {
            let held = begun[(index + begun.len() - 1) % begun.len()];
            locks::uses_of_order(tree, held, begun[index])
        };
        let least_usual = (0..begun.len()).min_by_key(|&index| usual(index));
        cycle.rotate_left(least_usual.unwrap_or(0));
        let holders = lanes.iter().flat_map(Lane::holders);
        let holders: FxHashSet<_> = holders.filter_map(|holder| holder.node).collect();
        lanes.sort_by_cached_key(|lane| {
            let place = cycle.iter().position(|link| link.waiting == lane.node);
            let mut stack = tree.node(lane.node).stack();
            let is_in_the_way = stack.any(|call| holders.contains(&call.id()));
            (
                place.unwrap_or(usize::MAX),
                lane.rank(is_in_the_way),
                lane.for_ns,
            )
        });
        Self {
            lanes,
            deadlocked: cycle.len(),
            doubt: cycle.iter().find_map(|link| link.doubt(tree, &waits)),
            crossing_calls: cycle.iter().map(|link| link.holding).collect(),
            stuck_probes: Vec::new(),
        }
    }

    pub fn deadlock(&self) -> &[Lane] {
        &self.lanes[..self.deadlocked]
    }

    /// The first lane of a deadlock that nothing can break.
    pub fn certain_deadlock(&self) -> Option<&Lane> {
        self.deadlock().first().filter(|_| self.doubt.is_none())
    }

    /// Whether it tells more than which calls were open.
    pub fn is_telling(&self) -> bool {
        !self.stuck_probes.is_empty() || self.lanes.iter().any(|it| it.doing != Doing::Unknown)
    }
}

impl Lane {
    fn of(innermost: Node<'_>, waits: &Waits<'_>, moment: Moment<'_>) -> Self {
        let spin = Spin::around(innermost, Some(moment.time)).filter(|_| moment.is_end);
        let call = spin.map_or(innermost, |spin| spin.call);
        let is_earlier = |it: &Node<'_>| it.record().ts <= moment.time && it.spawner().is_none();
        let wait = waits.of(call).filter(|_| spin.is_none());
        let last = wait.or(call.children().rfind(is_earlier)).unwrap_or(call);
        let (doing, place) = match (spin, wait) {
            (Some(spin), _) => {
                let unchanged = spin.unchanged_values();
                (Doing::Spinning { unchanged }, spin.place())
            }
            (None, Some(wait)) => (Doing::of_wait(wait, waits, moment.time), wait),
            // A callee's record has the line of the callee.
            (None, None) => (Doing::Unknown, if last.is_call() { call } else { last }),
        };
        let first = call.stack().last().unwrap_or(call);
        let is_task = wait.and_then(Node::as_wait).is_some_and(|wait| {
            wait.is_awaited() || (wait.on() == Some(On::Select) && is_in_a_task(call, waits))
        });
        Self {
            call: call.address(),
            thread: (!is_task).then_some(last.record().thread),
            spawned_by: first.spawner().and_then(Node::address),
            at: place.record().at.map(String::from),
            for_ns: moment.time.since(last.record().ts),
            doing,
            node: call.id(),
        }
    }

    /// The likelier cause of a hang comes first. `is_in_the_way` means that another lane waits for
    /// its lock.
    fn rank(&self, is_in_the_way: bool) -> u8 {
        let has_any = |what: &str, names: &[&str]| names.iter().any(|name| what.contains(name));
        match &self.doing {
            Doing::Spinning { .. } => 0,
            _ if is_in_the_way => 1,
            Doing::Waiting { what } if has_any(what, &JOINS) => 3,
            Doing::Waiting { what } if has_any(what, &TIMERS) => 4,
            Doing::Locking { .. } | Doing::Waiting { .. } | Doing::Unknown => 2,
        }
    }

    /// The source text of its wait.
    pub fn waits_in(&self) -> Option<&str> {
        match &self.doing {
            Doing::Locking { what, .. } | Doing::Waiting { what } => Some(what),
            Doing::Spinning { .. } | Doing::Unknown => None,
        }
    }

    pub fn holders(&self) -> &[Holder] {
        match &self.doing {
            Doing::Locking { holders, .. } => holders,
            Doing::Spinning { .. } | Doing::Waiting { .. } | Doing::Unknown => &[],
        }
    }
}

impl Doing {
    fn of_wait(begun: Node<'_>, waits: &Waits<'_>, time: Time) -> Self {
        let wait = begun.as_wait();
        let what = wait.map(|it| it.what().into()).unwrap_or_default();
        if wait.and_then(|it| it.lock()).is_none() {
            return Self::Waiting { what };
        }
        let holders = waits.in_the_way_of(begun).into_iter();
        let holders = holders.map(|hold| Holder::of(hold, time)).collect();
        Self::Locking { what, holders }
    }
}

impl Holder {
    fn of(taken: Node<'_>, time: Time) -> Self {
        let open = taken.stack().skip(1).find(|call| call.end() > time);
        let wait = taken.as_wait();
        Self {
            call: open.or(taken.parent()).and_then(Node::address),
            at: taken.record().at.map(String::from),
            what: wait.map(|it| it.what().into()).unwrap_or_default(),
            claim: match wait.and_then(|it| it.step()) {
                Some(Step::Begin) => Claim::WaitsToWrite,
                Some(Step::HandOn) => Claim::TookLast,
                _ => Claim::Holds,
            },
            node: open.map(Node::id),
        }
    }
}

fn is_in_a_task(call: Node<'_>, waits: &Waits<'_>) -> bool {
    call.stack().any(|call| {
        let wait = waits.of(call).and_then(Node::as_wait);
        call.event().ends_with("{async}") || wait.is_some_and(|it| it.is_awaited())
    })
}

/// One lane of a deadlock, by two calls on its stack.
#[derive(Clone, Copy, PartialEq)]
struct Link {
    holding: usize,
    waiting: usize,
    claim: Claim,
}

impl Link {
    fn doubt(self, tree: &Tree, waits: &Waits<'_>) -> Option<Doubt> {
        if self.claim == Claim::TookLast {
            return Some(Doubt::HandedOn);
        }
        // A time limit further out is a watchdog, which ends the holder too.
        let stack = tree.node(self.waiting).stack();
        let inside = stack.take_while(|call| call.id() >= self.holding);
        let mut open = inside.filter_map(|call| waits.of(call)?.as_wait());
        open.any(|wait| wait.on() == Some(On::Select) || wait.what().contains("timeout"))
            .then_some(Doubt::MayBeGivenUp)
    }
}

/// Some lanes that each wait for a lock of the next, or none.
fn cycle_among(lanes: &[&Lane], tree: &Tree) -> Vec<Link> {
    let mut lanes: Vec<_> = lanes.iter().filter(|it| !it.holders().is_empty()).collect();
    let mut next = FxHashMap::default();
    // A lane that waits for none of the others is in no cycle. All that stay lead into one.
    loop {
        let mut lane_in = FxHashMap::default();
        for lane in &lanes {
            lane_in.extend(tree.node(lane.node).stack().map(|it| (it.id(), lane.node)));
        }
        let before = lanes.len();
        next.clear();
        lanes.retain(|lane| {
            let link = lane.holders().iter().find_map(|holder| {
                let holding = holder.node?;
                let waiting = *lane_in.get(&holding)?;
                Some(Link {
                    holding,
                    waiting,
                    claim: holder.claim,
                })
            });
            next.extend(link.map(|link| (lane.node, link)));
            link.is_some()
        });
        if lanes.len() == before {
            break;
        }
    }
    let after = |link: &Link| next.get(&link.waiting).copied();
    let first = lanes.first().and_then(|it| next.get(&it.node).copied());
    let inside = std::iter::successors(first, after).nth(lanes.len());
    let until_back = |link: &Link| after(link).filter(|&it| Some(it) != inside);
    std::iter::successors(inside, until_back).collect()
}
