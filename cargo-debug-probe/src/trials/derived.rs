//! The facts that show only when runs are set side by side: what came in another order, and what a
//! run or a call left out.

use std::collections::{BTreeMap, BTreeSet};

use super::fact::{Fact, Point, Seen, SiteNumber};
use super::observe::{Observations, ObservedRun, Sample};
use super::replay::Visits;
use super::vocabulary::Vocabulary;
use crate::trace::record::Time;

/// Pairs are formed among this many points, those that are reached least often.
const MOST_POINTS: usize = 400;

/// Takes a fact, and the runs that show it in their order.
type Found<'a> = dyn FnMut(Fact, Vec<Sample>) + 'a;

/// A point, and the visits of each run to it.
struct Column {
    point: Point,
    runs: Vec<Option<Visits>>,
}

impl Column {
    /// The visits to this point and to another, in each run that reached both.
    fn beside(&self, other: &Self) -> impl Iterator<Item = (Visits, Visits)> {
        let runs = self.runs.iter().zip(&other.runs);
        runs.filter_map(|(own, other)| own.zip(*other))
    }

    /// Whether most runs that reach this point also reach the other, and never before this one.
    fn is_followed_by(&self, other: &Self) -> bool {
        let reached = self.runs.iter().flatten().count();
        let mut both = self.beside(other);
        2 * self.beside(other).count() > reached && both.all(|(own, other)| own.first < other.first)
    }

    /// The runs in which `onset` gives a time.
    fn samples(&self, onset: &dyn Fn(usize) -> Option<Time>) -> Vec<Sample> {
        let sample = |run| {
            let seen = Seen::once(onset(run)?);
            Some(Sample { run, seen })
        };
        (0..self.runs.len()).filter_map(sample).collect()
    }
}

/// Gives one fact at a time, since all of them together could be too many to hold.
pub fn each_fact(observations: &Observations, found: &mut Found<'_>) {
    let columns = rarest_points(observations);
    orders(&columns, &observations.vocabulary, found);
    absences(&columns, found);
    skipped_steps(&observations.runs, found);
}

fn rarest_points(observations: &Observations) -> Vec<Column> {
    let runs = &observations.runs;
    let mut points = BTreeSet::new();
    for run in runs {
        points.extend(run.visits.keys().copied());
    }
    let times_reached = |point: &Point| -> u64 {
        let samples = observations.facts.get(&Fact::Reached(point.site));
        let samples = samples.into_iter().flatten();
        samples.map(|sample| sample.seen.number as u64).sum()
    };
    let mut points = Vec::from_iter(points);
    points.sort_by_cached_key(times_reached);
    points.truncate(MOST_POINTS);

    let column = |point| {
        let visits = runs.iter().map(|run| run.visits.get(&point).copied());
        Column {
            point,
            runs: visits.collect(),
        }
    };
    points.into_iter().map(column).collect()
}

/// Which of two points on different threads came first.
fn orders(columns: &[Column], vocabulary: &Vocabulary, found: &mut Found<'_>) {
    let is_step = |column: &&Column| !vocabulary.sites[column.point.site].is_branch();
    let steps: Vec<_> = columns.iter().filter(is_step).collect();
    for own in steps.iter().filter(|own| !own.point.exit) {
        for other in &steps {
            if other.point.site != own.point.site {
                comes_before(own, other, found);
                comes_after(own, other, found);
            }
        }
    }
}

fn comes_before(early: &Column, awaited: &Column, found: &mut Found<'_>) {
    let mut both = early.beside(awaited);
    let is_one_lane = both.all(|(early, awaited)| early.first_lane == awaited.first_lane);
    if is_one_lane {
        return;
    }
    let fact = Fact::Before {
        early: early.point.site,
        awaited: awaited.point,
    };
    let samples = early.samples(&|run| {
        let time = early.runs[run]?.first;
        let is_first = awaited.runs[run].is_none_or(|awaited| time < awaited.first);
        is_first.then_some(time)
    });
    found(fact, samples);
}

fn comes_after(late: &Column, mark: &Column, found: &mut Found<'_>) {
    let mut both = late.beside(mark);
    if mark.point.exit || both.all(|(late, mark)| late.last_lane == mark.first_lane) {
        return;
    }
    let fact = Fact::After {
        late: late.point.site,
        mark: mark.point.site,
    };
    let samples = late.samples(&|run| {
        let time = late.runs[run]?.last;
        (time > mark.runs[run]?.first).then_some(time)
    });
    found(fact, samples);
}

/// A run misses a site at the moment when it goes on to something that otherwise follows the site.
/// If it never does, it may only have been cut short, and the site is missed at its very end.
fn absences(columns: &[Column], found: &mut Found<'_>) {
    for own in columns {
        if own.point.exit || own.runs.iter().all(Option::is_some) {
            continue;
        }
        let follows = |other: &&Column| own.is_followed_by(other);
        let followers: Vec<_> = columns.iter().filter(follows).collect();
        let samples = own.samples(&|run| {
            if own.runs[run].is_some() {
                return None;
            }
            let visits = followers.iter().filter_map(|follower| follower.runs[run]);
            let went_on = visits.map(|visits| visits.first).min();
            Some(went_on.unwrap_or(Time::MAX))
        });
        found(Fact::Missing(own.point.site), samples);
    }
}

/// Calls that returned without a step that other calls of the function took.
fn skipped_steps(runs: &[ObservedRun], found: &mut Found<'_>) {
    let mut steps_of: BTreeMap<SiteNumber, BTreeSet<SiteNumber>> = BTreeMap::new();
    for (function, route) in runs.iter().flat_map(|run| run.routes.keys()) {
        steps_of.entry(*function).or_default().extend(route);
    }
    for (function, steps) in steps_of {
        for step in steps {
            let sample = |run| {
                let seen = calls_without(&runs[run], function, step)?;
                Some(Sample { run, seen })
            };
            let samples = (0..runs.len()).filter_map(sample).collect();
            found(Fact::Skips { function, step }, samples);
        }
    }
}

/// The calls of a function in one run that returned without a step.
fn calls_without(run: &ObservedRun, function: SiteNumber, step: SiteNumber) -> Option<Seen> {
    let of_function = (function, BTreeSet::new())..(function + 1, BTreeSet::new());
    let mut total: Option<Seen> = None;
    for ((_, route), &calls) in run.routes.range(of_function) {
        if route.contains(&step) {
            continue;
        }
        match &mut total {
            Some(total) => total.add(calls),
            None => total = Some(calls),
        }
    }
    total
}
