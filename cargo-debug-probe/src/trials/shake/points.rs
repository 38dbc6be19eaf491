//! The points that runs have come to, and random delays at them.

use std::collections::BTreeMap;

use debug_probe::__cli::Delay;
use rustc_hash::FxHashMap;

use crate::trace::record::{On, Record, Step, Visit};
use crate::trace::tree::{Node, Tree};

/// How many delays a run gets, in turn. Few find a simple race soonest, and leave least to shrink.
const DELAYS_IN_A_RUN: [usize; 4] = [4, 8, 16, 32];
/// In microseconds. A delay must outlast what another thread does in its window, so the longest
/// grows with the run.
const SHORTEST: f64 = 300.0;
const LONGEST_AT_LEAST: f64 = 8_000.0;
const LONGEST_AT_MOST: f64 = 100_000.0;

/// The chance of a point beside a step that other threads see, against that of any other point.
const BESIDE_A_WAIT: f64 = 4.0;
/// The same for a point that only runs before there is a second thread or task.
const ALONE: f64 = 0.02;

pub struct Points {
    known: BTreeMap<u32, Point>,
    random: fastrand::Rng,
    longest: Option<f64>,
    runs: usize,
}

#[derive(Default)]
struct Point {
    weight: f64,
    /// The highest number of a visit.
    visits: u32,
}

/// A visit, with the record that it follows.
pub struct Stop<'t> {
    pub visit: Visit,
    /// Its own record, which has the time at which its delay began.
    pub own: Node<'t>,
    pub record: Record<'t>,
    pub node: Node<'t>,
}

/// Every visit in a run, in time order.
pub fn stops(tree: &Tree) -> Vec<Stop<'_>> {
    let mut last_of_thread = FxHashMap::default();
    let mut stops = Vec::new();
    for (record, own) in tree.records() {
        let last = last_of_thread.insert((record.process, record.thread), (record, own));
        if let (Some(visit), Some((record, node))) = (own.as_wait().and_then(|it| it.visit()), last)
        {
            stops.push(Stop {
                visit,
                own,
                record,
                node,
            });
        }
    }
    stops
}

impl Points {
    pub fn new(seed: u64) -> Self {
        Self {
            known: BTreeMap::new(),
            random: fastrand::Rng::with_seed(seed),
            longest: None,
            runs: 0,
        }
    }

    pub fn len(&self) -> usize {
        self.known.len()
    }

    pub fn learn(&mut self, tree: &Tree) {
        let stops = stops(tree);
        let (Some(first), Some(last)) = (stops.first(), stops.last()) else {
            return;
        };
        let micros = last.record.ts.since(first.record.ts) as f64 / 1e3;
        (self.longest).get_or_insert(micros.clamp(LONGEST_AT_LEAST, LONGEST_AT_MOST));

        let on = |stop: &Stop<'_>| stop.record.payload.as_wait().and_then(|it| it.on());
        let thread = |stop: &Stop<'_>| (stop.record.process, stop.record.thread);
        let is_company =
            |stop: &Stop<'_>| on(stop) == Some(On::Spawn) || thread(stop) != thread(first);
        // If no probe saw the spawn, the other thread may have been there all along.
        let first_spawn = stops
            .iter()
            .position(is_company)
            .filter(|&at| on(&stops[at]) == Some(On::Spawn));
        for (index, stop) in stops.iter().enumerate() {
            let step = stop.record.payload.as_wait().and_then(|it| it.step());
            let weight = match step {
                _ if first_spawn.is_some_and(|spawn| index < spawn) => ALONE,
                // While it holds a lock, less can happen than just before or after.
                Some(Step::Take | Step::HandOn) | None => 1.0,
                Some(_) => BESIDE_A_WAIT,
            };
            let point = self.known.entry(stop.visit.point).or_default();
            point.weight = point.weight.max(weight);
            point.visits = point.visits.max(stop.visit.number);
        }
    }

    /// For a program whose own time limits the delays have outlasted.
    pub fn shorten_delays(&mut self) {
        self.longest = self.longest.map(|longest| (longest / 2.0).max(SHORTEST));
    }

    pub fn random_delays(&mut self) -> Vec<Delay> {
        let wanted = DELAYS_IN_A_RUN[self.runs % DELAYS_IN_A_RUN.len()];
        self.runs += usize::from(!self.known.is_empty());
        // A weighted sample: each point draws a time, and the earliest win.
        let mut drawn: Vec<_> = (self.known.iter())
            .map(|(&number, point)| (-self.random.f64().ln() / point.weight, number, point.visits))
            .collect();
        drawn.sort_by(|a, b| a.0.total_cmp(&b.0));
        drawn.truncate(wanted.min(self.known.len().div_ceil(2)));

        let longest = self.longest.unwrap_or(LONGEST_AT_LEAST);
        let delay = |(_, point, visits): (f64, u32, u32)| Delay {
            point,
            // Threads that run the same code may have to be pulled apart.
            visit: (visits > 1 && self.random.bool()).then(|| self.random.u32(1..=visits)),
            micros: (SHORTEST * (longest / SHORTEST).powf(self.random.f64())) as u32 / 100 * 100,
        };
        drawn.into_iter().map(delay).collect()
    }
}
