//! Reads a shaken run: which delays held a window open, and which outlasted a time limit.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use debug_probe::__cli::Delay;
use rustc_hash::FxHashSet;

use super::IsTest;
use super::blame::{self, Blamed};
use super::stops::{Stop, stops};
use crate::failure::begin_of_timeout;
use crate::trace::tree::{Node, Tree};

/// What runs in a window is held back for this many times the window's length.
const HOLD: u32 = 3;
const MOST_HELD: usize = 4;
/// A time limit counts as outlasted if delays took this share of it.
const DELAYED_SHARE: f64 = 0.25;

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
        let mut delayed = BTreeMap::<_, Vec<_>>::new();
        for (index, stop) in stops.iter().enumerate() {
            if stop.visit.micros > 0 {
                // Its own thread or task is silent meanwhile.
                let later = &stops[index + 1..];
                let inside = &later[..later.partition_point(|it| it.start() < stop.end())];
                let with_company = (!inside.is_empty()).then_some((stop, inside));
                delayed
                    .entry(stop.visit.point)
                    .or_default()
                    .extend(with_company);
            }
        }
        let mut open: Vec<_> = delayed
            .values()
            .filter_map(|it| it.first().zip(it.last()))
            .collect();
        open.sort_by_key(|(_, (last, _))| Reverse(last.end()));
        let deadlocked = blame::of_deadlock(tree);
        let window = |(&(stop, inside), _): (&(&Stop<'_>, &[Stop<'_>]), _)| Window {
            point: stop.visit.point,
            blamed: match deadlocked.is_empty() {
                true => blame::of_delay(tree, stop, inside, is_test),
                false => deadlocked.clone(),
            },
            holds: holds(stop, inside, &stops),
        };
        Self {
            windows: open.into_iter().map(window).collect(),
            delayed_points: delayed.into_keys().collect(),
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
