//! Reads a shaken run: who ran during each delay, and which function had the window.

use debug_probe::__cli::Delay;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::points::{Stop, stops};
use crate::failure::begin_of_timeout;
use crate::failure::standstill::{Moment, Standstill};
use crate::text::name::last_two_segments;
use crate::trace::address::definer;
use crate::trace::record::{Step, Time};
use crate::trace::tree::{Node, Tree};

/// What runs in a window is held back for this many times the window's length.
const HOLD: u32 = 3;
const MOST_HELD: usize = 4;
const MOST_INTRUDERS: usize = 3;
/// A time limit counts as outlasted if delays took this share of it.
const DELAYED_SHARE: f64 = 0.25;

type IsTest<'a> = &'a dyn Fn(&str) -> bool;

/// What a run shows of its delays.
pub struct Shown {
    delayed_points: FxHashSet<u32>,
    /// For each point with a delay in which other code ran. The last to close is first.
    windows: Vec<Window>,
}

pub struct Window {
    pub point: u32,
    pub blamed: Vec<Blamed>,
    /// Some ways to keep the others out of it.
    pub holds: Vec<Vec<Delay>>,
}

/// A function that takes part in a race.
#[derive(Clone, Serialize, Deserialize)]
pub struct Blamed {
    pub function: String,
    /// `path:line`
    pub at: Option<String>,
    /// Its part, as a phrase.
    pub what: String,
}

/// A time limit of the program's own that ran out.
pub struct Timeout {
    /// `path:line`
    pub at: String,
    /// Delays took much of its time.
    pub was_delayed: bool,
}

pub fn timeouts(tree: &Tree) -> Vec<Timeout> {
    let mut delays = stops(tree);
    delays.retain(|stop| stop.visit.micros > 0);
    let timeout = |failed: Node<'_>| {
        let (begin, end) = (begin_of_timeout(failed)?.record().ts, failed.record().ts);
        let overlap = |stop: &Stop<'_>| stop.end().min(end).since(stop.start().max(begin));
        let delayed: u64 = delays.iter().map(overlap).sum();
        Some(Timeout {
            at: failed.record().at?.into(),
            was_delayed: delayed as f64 >= DELAYED_SHARE * end.since(begin) as f64,
        })
    };
    tree.nodes().filter_map(timeout).collect()
}

impl Stop<'_> {
    fn start(&self) -> Time {
        self.own.record().ts
    }

    fn end(&self) -> Time {
        Time(
            self.start()
                .0
                .saturating_add(i64::from(self.visit.micros) * 1000),
        )
    }
}

impl Shown {
    /// The run must have listed its points.
    pub fn of(tree: &Tree, is_test: IsTest<'_>) -> Self {
        let stops = stops(tree);
        let mut delayed_points = FxHashSet::default();
        let mut windows: Vec<(Time, Window)> = Vec::new();
        for (index, stop) in stops
            .iter()
            .enumerate()
            .filter(|(_, it)| it.visit.micros > 0)
        {
            delayed_points.insert(stop.visit.point);
            // Its own thread or task is silent meanwhile.
            let later = &stops[index + 1..];
            let inside = &later[..later.partition_point(|it| it.start() < stop.end())];
            let is_new = windows.iter().all(|(_, it)| it.point != stop.visit.point);
            if is_new && !inside.is_empty() {
                let mut blamed = deadlocked(tree);
                if blamed.is_empty() {
                    blamed = blame(tree, stop, inside, is_test);
                }
                let window = Window {
                    point: stop.visit.point,
                    blamed,
                    holds: holds(stop, inside, &stops),
                };
                windows.push((stop.end(), window));
            }
        }
        windows.sort_by_key(|(end, _)| std::cmp::Reverse(*end));
        Self {
            delayed_points,
            windows: windows.into_iter().map(|(_, window)| window).collect(),
        }
    }

    pub fn has_delays(&self) -> bool {
        !self.delayed_points.is_empty()
    }

    pub fn was_delayed_at(&self, point: u32) -> bool {
        self.delayed_points.contains(&point)
    }

    /// Their points.
    pub fn likely_windows(&self) -> Vec<u32> {
        self.windows.iter().map(|window| window.point).collect()
    }

    /// The one at this point, or else the likeliest.
    pub fn window(&self, point: Option<u32>) -> Option<&Window> {
        let at_point = self.windows.iter().find(|it| Some(it.point) == point);
        at_point.or(self.windows.first())
    }
}

/// A deadlock names its own functions, whichever of them was delayed.
fn deadlocked(tree: &Tree) -> Vec<Blamed> {
    let moment = Moment {
        time: Time(Time::MAX.0 - 1),
        is_end: false,
        test: None,
    };
    let standstill = Standstill::at(tree, moment);
    let lanes = standstill.deadlock().iter().zip(&standstill.crossing_calls);
    let blamed = lanes.map(|(lane, &call)| Blamed {
        function: definer(tree.node(call).event()).into(),
        at: lane.at.clone(),
        what: format!(
            "it deadlocks: it holds one lock while it waits in `{}`",
            lane.waits_in().unwrap_or_default()
        ),
    });
    blamed.collect()
}

/// The function that has both the step before the delay and the one after it, and then those that
/// ran in between.
fn blame(tree: &Tree, stop: &Stop<'_>, inside: &[Stop<'_>], is_test: IsTest<'_>) -> Vec<Blamed> {
    let own_lane = lane(stop.node);
    let steps = tree
        .nodes()
        .filter(|&node| is_step(node) && lane(node) == own_lane);
    let is_done =
        |node: &Node<'_>| step_of(*node) != Some(Step::Begin) && node.id() < stop.own.id();
    let before = steps.clone().rfind(is_done);
    let has_begun = step_of(stop.node) == Some(Step::Begin);
    let after = steps.clone().find(|node| node.id() > stop.own.id());
    let after = if has_begun { Some(stop.node) } else { after };

    let is_code = |call: &Node<'_>| call.is_call() && !is_test(definer(call.event()));
    let around = before.zip(after).and_then(|(before, after)| {
        let callers: FxHashSet<_> = before.stack().map(Node::id).collect();
        after
            .stack()
            .find(|call| call.is_call() && callers.contains(&call.id()))
    });
    let spawner = || {
        stop.node
            .stack()
            .last()?
            .spawner()
            .filter(|_| before.is_none())
    };
    let own = around
        .filter(is_code)
        .or_else(|| spawner().filter(is_code))
        .or_else(|| stop.node.stack().find(is_code))
        .or_else(|| after?.stack().find(is_code))
        .unwrap_or(stop.node);

    let mut intruders: Vec<Node<'_>> = Vec::new();
    // Those with a step that others see come first.
    let (seen, unseen): (Vec<_>, Vec<_>) = inside.iter().partition(|it| is_step(it.node));
    for call in seen
        .iter()
        .chain(&unseen)
        .filter_map(|it| it.node.stack().filter(is_code).last())
    {
        let is_new = intruders
            .iter()
            .all(|it| definer(it.event()) != definer(call.event()));
        intruders.extend((is_new && intruders.len() < MOST_INTRUDERS).then_some(call));
    }

    let name = |call: Node<'_>| format!("`{}`", last_two_segments(definer(call.event())));
    let names: Vec<_> = intruders.iter().copied().map(name).collect();
    let who = match &names[..] {
        [] => "another thread or task runs".into(),
        [only] => format!("{only} runs"),
        _ => format!("{} run", names.join(" and ")),
    };
    let mut blamed = vec![Blamed {
        function: definer(own.event()).into(),
        at: stop.record.at.map(String::from),
        what: format!("{who} {}", stretch(before, after)),
    }];
    intruders.retain(|call| definer(call.event()) != definer(own.event()));
    blamed.extend(intruders.into_iter().map(|call| Blamed {
        function: definer(call.event()).into(),
        at: call.record().at.map(String::from),
        what: format!("it runs inside the window of {}", name(own)),
    }));
    blamed
}

/// Such as "between `a.load()` (line 3) and `a.store(1)` (line 5)".
fn stretch(before: Option<Node<'_>>, after: Option<Node<'_>>) -> String {
    let describe = |step: Node<'_>| {
        let what = step.as_wait().map(|it| it.what()).unwrap_or_default();
        let at = step.record().at.unwrap_or_default();
        let file_and_line = at.rsplit('/').next().unwrap_or(at);
        format!("`{what}` ({file_and_line})")
    };
    match (before.map(describe), after.map(describe)) {
        (Some(before), Some(after)) => format!("between {before} and {after}"),
        (Some(before), None) => format!("just after {before}"),
        (None, Some(after)) => format!("before {after}"),
        (None, None) => "while it is there".into(),
    }
}

/// First each other lane is held where it comes into the window, and then where it begins.
fn holds(stop: &Stop<'_>, inside: &[Stop<'_>], all: &[Stop<'_>]) -> Vec<Vec<Delay>> {
    let mut lanes = FxHashSet::from_iter([lane(stop.node)]);
    let firsts = inside.iter().filter(|it| lanes.insert(lane(it.node)));
    let firsts: Vec<_> = firsts.take(MOST_HELD).collect();
    let hold = |first: &Stop<'_>| {
        let early = stop.start().since(first.start()) / 1000;
        Delay {
            point: first.visit.point,
            visit: Some(first.visit.number),
            micros: HOLD * stop.visit.micros + early.min(1_000_000) as u32,
        }
    };
    let start_of = |first: &&Stop<'_>| all.iter().find(|it| lane(it.node) == lane(first.node));
    let at_starts: Vec<_> = firsts.iter().filter_map(start_of).map(hold).collect();
    let mut ways = vec![firsts.into_iter().map(hold).collect(), at_starts];
    ways.dedup();
    ways
}

/// A thread or a task: the first call of what was spawned, or else its thread.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Lane {
    Spawned(usize),
    Thread(usize, u64),
}

fn lane(node: Node<'_>) -> Lane {
    let first = node.stack().last().unwrap_or(node);
    match first.spawner() {
        Some(_) => Lane::Spawned(first.id()),
        None => Lane::Thread(first.record().process, first.record().thread),
    }
}

fn step_of(node: Node<'_>) -> Option<Step> {
    node.as_wait()?.step()
}

/// Whether it is a part of something that other threads can see.
fn is_step(node: Node<'_>) -> bool {
    let Some(wait) = node.as_wait() else {
        return false;
    };
    wait.step().is_some_and(|step| step != Step::Run)
}
