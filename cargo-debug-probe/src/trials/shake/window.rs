//! Reads a shaken run: which delays held a window open, and which outlasted a time limit.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use debug_probe::__cli::Delay;
use rustc_hash::FxHashSet;

use super::IsTest;
use super::blame::{self, Blamed};
use super::stops::{Stop, stops};
use crate::failure::begin_of_timeout;
use crate::trace::record::{Outcome, Time};
use crate::trace::tree::{Node, Tree};

/// What runs in a window is held back for this many times the window's length.
const HOLD: u32 = 3;
const MOST_HELD: usize = 4;
/// A time limit counts as outlasted if delays took this share of it.
const DELAYED_SHARE: f64 = 0.25;

/// What a run shows of its delays.
pub struct Shown {
    delayed_points: FxHashSet<u32>,
    /// For each point with a delay in which other code ran. Those in tests come last, and otherwise
    /// the last to close is first.
    windows: Vec<Window>,
}

pub struct Window {
    pub point: u32,
    /// Never empty.
    pub blamed: Vec<Blamed>,
    /// Its own delay, and those that other lanes were in as it opened.
    pub essence: Vec<Delay>,
    /// Some ways to keep the others out of it.
    pub holds: Vec<Vec<Delay>>,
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

impl Shown {
    /// The run must have listed its points.
    pub fn of(tree: &Tree, is_test: IsTest<'_>) -> Self {
        let stops = stops(tree);
        let panics = tree
            .nodes()
            .filter(|it| it.outcome() == Some(Outcome::Panic));
        let first_panic = panics.map(Node::end).min().unwrap_or(Time::MAX);
        let mut delayed_points = FxHashSet::default();
        let mut last_with_company = BTreeMap::new();
        for (index, stop) in stops.iter().enumerate() {
            if stop.visit.micros == 0 {
                continue;
            }
            delayed_points.insert(stop.visit.point);
            // Its own thread or task is silent meanwhile.
            let later = &stops[index + 1..];
            let inside = &later[..later.partition_point(|it| it.start() < stop.end())];
            if !inside.is_empty() && stop.start() < first_panic {
                last_with_company.insert(stop.visit.point, (stop, inside));
            }
        }
        let mut open = Vec::from_iter(last_with_company.into_values());
        open.sort_by_key(|(stop, _)| Reverse(stop.end()));

        let deadlocked = blame::of_deadlock(tree);
        let window = |(stop, inside): (&Stop<'_>, &[Stop<'_>])| Window {
            point: stop.visit.point,
            blamed: match deadlocked.is_empty() {
                true => blame::of_delay(tree, stop, inside, is_test),
                false => deadlocked.clone(),
            },
            essence: essence(stop, &stops),
            holds: holds(stop, inside, &stops),
        };
        let mut windows: Vec<_> = open.into_iter().map(window).collect();
        windows.sort_by_key(|window| is_test(&window.blamed[0].function));
        Self {
            windows,
            delayed_points,
        }
    }

    pub fn has_delays(&self) -> bool {
        !self.delayed_points.is_empty()
    }

    pub fn was_delayed_at(&self, point: u32) -> bool {
        self.delayed_points.contains(&point)
    }

    /// The likeliest is first.
    pub fn windows(&self) -> &[Window] {
        &self.windows
    }

    /// The one at this point, or else the likeliest.
    pub fn window(&self, point: Option<u32>) -> Option<&Window> {
        let at_point = self.windows.iter().find(|it| Some(it.point) == point);
        at_point.or(self.windows.first())
    }
}

fn essence(window: &Stop<'_>, all: &[Stop<'_>]) -> Vec<Delay> {
    let is_open = |stop: &&Stop<'_>| (stop.start()..stop.end()).contains(&window.start());
    let delay = |stop: &Stop<'_>| Delay {
        point: stop.visit.point,
        visit: Some(stop.visit.number),
        micros: stop.visit.micros,
    };
    all.iter().filter(is_open).map(delay).collect()
}

/// First each other lane is held where it comes into the window, and then where it begins.
fn holds(stop: &Stop<'_>, inside: &[Stop<'_>], all: &[Stop<'_>]) -> Vec<Vec<Delay>> {
    let mut lanes = FxHashSet::from_iter([stop.lane]);
    let firsts = inside.iter().filter(|it| lanes.insert(it.lane));
    let firsts: Vec<_> = firsts.take(MOST_HELD).collect();
    let hold = |first: &Stop<'_>| {
        let early = stop.start().since(first.start()) / 1000;
        Delay {
            point: first.visit.point,
            visit: Some(first.visit.number),
            micros: HOLD * stop.visit.micros + early.min(1_000_000) as u32,
        }
    };
    let start_of = |first: &&Stop<'_>| all.iter().find(|it| it.lane == first.lane);
    let at_starts: Vec<_> = firsts.iter().filter_map(start_of).map(hold).collect();
    let mut ways = vec![firsts.into_iter().map(hold).collect(), at_starts];
    ways.dedup();
    ways
}
