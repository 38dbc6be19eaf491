//! Chooses the delays for the next run of the search.
//!
//! A *stretch* is what a thread or a task does between two steps that others can see. Most races
//! need one stretch to be open while the others run. So an *aimed* run takes one stretch, slows all
//! the other lanes so that its own gets there first, and holds it there until they are done. That
//! tries the stretch against everything at once. Random runs between those find the races that
//! need more than one stretch to be open.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use debug_probe::__cli::Delay;
use rustc_hash::{FxHashMap, FxHashSet};

use super::IsTest;
use super::stops::{Lane, Stop, common_call, stops};
use crate::trace::address::definer;
use crate::trace::record::{On, Step};
use crate::trace::tree::Tree;

/// The *pace* is the delay of a slowed step, in microseconds. It must outlast the real work between
/// two steps, so it is the length of the first run, within these bounds.
const PACES: std::ops::RangeInclusive<u32> = 2_000..=10_000;
const SHORTEST_PACE: u32 = 200;
/// At most this many points are slowed in a run, and a stretch is held for this many paces.
const MOST_SLOWED: usize = 24;
const LONGEST_HOLD: u32 = 40;
/// One run in this many is random.
const RANDOM_EVERY: usize = 3;
/// How many delays a random run gets, in turn.
const RANDOM_DELAYS: [usize; 3] = [8, 16, 4];
/// A random delay is from half a pace to this many.
const LONGEST_RANDOM: f64 = 8.0;
/// No more of a run's visits are looked at.
const MOST_STOPS: usize = 20_000;

pub struct Choice {
    /// For each point that a run has come to, the highest number of a visit.
    visits: BTreeMap<u32, u32>,
    /// Those that stand for a stretch.
    in_stretches: BTreeSet<u32>,
    /// The aims that have not been tried, by their promise and then by chance.
    aims: BTreeMap<(Promise, u64), Aim>,
    known_aims: FxHashSet<(u32, u32)>,
    pace: Option<u32>,
    random: fastrand::Rng,
    runs: usize,
}

/// How likely a stretch is to be the window of a race. The likeliest is first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Promise {
    /// One call of the program's own makes both of its steps.
    InOneCall,
    BetweenCalls,
    /// Its lane has been through it before.
    Again,
}

struct Aim {
    point: u32,
    visit: u32,
    slowed: Rc<Slowed>,
}

/// The points of the other lanes, each with the one visit to delay if not all.
struct Slowed {
    points: Vec<(u32, Option<u32>)>,
    /// How many delays that makes.
    visits: u32,
}

struct Stretch<'a, 't> {
    /// Never empty.
    stops: Vec<&'a Stop<'t>>,
    is_in_one_call: bool,
}

/// The visits and the stretches of one lane.
struct Course<'a, 't> {
    stops: Vec<&'a Stop<'t>>,
    points: FxHashSet<u32>,
    stretches: Vec<Stretch<'a, 't>>,
}

impl Choice {
    pub fn new(seed: u64) -> Self {
        Self {
            visits: BTreeMap::new(),
            in_stretches: BTreeSet::new(),
            aims: BTreeMap::new(),
            known_aims: FxHashSet::default(),
            pace: None,
            random: fastrand::Rng::with_seed(seed),
            runs: 0,
        }
    }

    pub fn points(&self) -> usize {
        self.visits.len()
    }

    /// For a program whose own time limits the delays have outlasted.
    pub fn shorten_delays(&mut self) {
        self.pace = self.pace.map(|pace| (pace / 2).max(SHORTEST_PACE));
    }

    /// There are none until a run has listed its points.
    pub fn next_delays(&mut self) -> Vec<Delay> {
        let Some(pace) = self.pace else {
            return Vec::new();
        };
        self.runs += 1;
        if !self.runs.is_multiple_of(RANDOM_EVERY)
            && let Some((_, aim)) = self.aims.pop_first()
        {
            return aim.delays(pace);
        }
        self.random_delays(pace)
    }

    /// Takes in the points and the stretches of a run.
    pub fn learn(&mut self, tree: &Tree, is_test: IsTest<'_>) {
        let mut stops = stops(tree);
        stops.truncate(MOST_STOPS);
        let (Some(first), Some(last)) = (stops.first(), stops.last()) else {
            return;
        };
        let micros = u32::try_from(last.start().since(first.start()) / 1000).unwrap_or(u32::MAX);
        (self.pace).get_or_insert(micros.clamp(*PACES.start(), *PACES.end()));

        let stops = &stops[first_with_company(&stops)..];
        for stop in stops {
            let visits = self.visits.entry(stop.visit.point).or_default();
            *visits = stop.visit.number.max(*visits);
        }
        let mut lanes = BTreeMap::<Lane, Vec<_>>::new();
        for stop in stops {
            lanes.entry(stop.lane).or_default().push(stop);
        }
        let courses: Vec<_> = (lanes.into_values().map(|it| Course::of(it, is_test))).collect();
        let mut sorts_of_lane = FxHashSet::default();
        for course in &courses {
            // Of a thousand tasks that do the same, one will do.
            if sorts_of_lane.insert(Vec::from_iter(course.stops.iter().map(|it| it.visit.point))) {
                self.add_aims(course, &courses, stops);
            }
        }
    }

    fn add_aims(&mut self, own: &Course<'_, '_>, courses: &[Course<'_, '_>], all: &[Stop<'_>]) {
        let (lane, began) = (own.stops[0].lane, own.stops[0].start());
        let others = all
            .iter()
            .filter(|it| it.lane != lane && it.start() > began);
        let mut shared = FxHashMap::<_, Vec<_>>::default();
        for stop in others {
            shared
                .entry(stop.visit.point)
                .or_default()
                .push(stop.visit.number);
        }
        let slowed = Rc::new(Slowed::beside(own, courses, &self.visits));
        let mut passed = FxHashSet::default();
        for stretch in &own.stretches {
            // A delay in code that the others run too would hold them as well.
            let stop = stretch.last_outside(&|point| shared.contains_key(&point));
            let stop = stop.unwrap_or(stretch.stops[stretch.stops.len() - 1]);
            let point = stop.visit.point;
            // Since the others are slowed, their visits will come later.
            let theirs = shared.get(&point).into_iter().flatten();
            let visit =
                stop.visit.number - theirs.filter(|&&it| it < stop.visit.number).count() as u32;
            let promise = match stretch.is_in_one_call {
                _ if !passed.insert(point) => Promise::Again,
                true => Promise::InOneCall,
                false => Promise::BetweenCalls,
            };
            self.in_stretches.insert(point);
            if self.known_aims.insert((point, visit)) {
                let aim = Aim {
                    point,
                    visit,
                    slowed: slowed.clone(),
                };
                self.aims.insert((promise, self.random.u64(..)), aim);
            }
        }
    }

    fn random_delays(&mut self, pace: u32) -> Vec<Delay> {
        let turn = self.runs / RANDOM_EVERY;
        // Some programs share state in ways that no probe knows for a step.
        let mut points: Vec<u32> = match turn % 4 {
            3 => self.visits.keys().copied().collect(),
            _ => self.in_stretches.iter().copied().collect(),
        };
        self.random.shuffle(&mut points);
        points.truncate(RANDOM_DELAYS[turn % RANDOM_DELAYS.len()]);
        let delay = |point| {
            let visits = self.visits[&point];
            let paces = 0.5 * (2.0 * LONGEST_RANDOM).powf(self.random.f64());
            Delay {
                point,
                // Threads that run the same code may have to be pulled apart.
                visit: (visits > 1 && self.random.bool()).then(|| self.random.u32(1..=visits)),
                micros: (paces * f64::from(pace)) as u32 / 100 * 100,
            }
        };
        points.into_iter().map(delay).collect()
    }
}

/// Up to its first spawn a program is alone. If no probe saw that, another thread may have been
/// there all along.
fn first_with_company(stops: &[Stop<'_>]) -> usize {
    let is_spawn = |stop: &Stop<'_>| stop.node.as_wait().and_then(|it| it.on()) == Some(On::Spawn);
    let first = stops
        .iter()
        .position(|it| is_spawn(it) || it.lane != stops[0].lane);
    first.filter(|&at| is_spawn(&stops[at])).unwrap_or(0)
}

impl Aim {
    fn delays(&self, pace: u32) -> Vec<Delay> {
        let pace = pace / 100 * 100;
        let hold = Delay {
            point: self.point,
            visit: Some(self.visit),
            micros: pace * (self.slowed.visits + 2).min(LONGEST_HOLD),
        };
        let slowed = self.slowed.points.iter().map(|&(point, visit)| Delay {
            point,
            visit,
            micros: pace,
        });
        [hold].into_iter().chain(slowed).collect()
    }
}

impl Slowed {
    /// One point in each stretch of the other lanes, where that is not in this lane's code too.
    fn beside(
        own: &Course<'_, '_>,
        courses: &[Course<'_, '_>],
        visits: &BTreeMap<u32, u32>,
    ) -> Self {
        let others = courses
            .iter()
            .filter(|it| it.stops[0].lane != own.stops[0].lane);
        let mut points = Vec::new();
        for other in others {
            let is_shared = |point| own.points.contains(&point);
            let apart = other
                .stretches
                .iter()
                .filter_map(|it| it.last_outside(&is_shared));
            let mut found: Vec<_> = apart.map(|stop| (stop.visit.point, None)).collect();
            let first = other.stops[0].visit;
            if is_shared(first.point) {
                found.insert(0, (first.point, Some(first.number)));
            }
            for point in found {
                if points.len() < MOST_SLOWED && !points.contains(&point) {
                    points.push(point);
                }
            }
        }
        let delays = |(point, visit): &(u32, Option<u32>)| visit.map_or(visits[point], |_| 1);
        Self {
            visits: points
                .iter()
                .map(delays)
                .fold(0, u32::saturating_add)
                .min(LONGEST_HOLD),
            points,
        }
    }
}

impl<'a, 't> Stretch<'a, 't> {
    fn last_outside(&self, is_shared: &dyn Fn(u32) -> bool) -> Option<&'a Stop<'t>> {
        self.stops
            .iter()
            .copied()
            .rfind(|stop| !is_shared(stop.visit.point))
    }
}

impl<'a, 't> Course<'a, 't> {
    fn of(stops: Vec<&'a Stop<'t>>, is_test: IsTest<'_>) -> Self {
        let mut stretches = Vec::new();
        let mut open = Vec::new();
        let mut last_step = None;
        for (index, &stop) in stops.iter().enumerate() {
            // While it held that lock, less could happen than just after.
            if stop.step() == Some(Step::Release) {
                open.clear();
            }
            open.push(stop);
            // A wait for a probed call is no step of its own.
            let next = stops.get(index + 1);
            let is_step = stop.step() == Some(Step::Begin)
                && next.is_none_or(|next| next.record.payload.as_enter().is_none());
            if is_step || next.is_none() {
                let call = last_step
                    .replace(stop.node)
                    .and_then(|it| common_call(it, stop.node));
                stretches.push(Stretch {
                    stops: std::mem::take(&mut open),
                    is_in_one_call: is_step && call.is_some_and(|it| !is_test(definer(it.event()))),
                });
            }
        }
        Self {
            points: stops.iter().map(|stop| stop.visit.point).collect(),
            stops,
            stretches,
        }
    }
}
