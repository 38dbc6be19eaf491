//! Tries every predicate that the observations allow, and keeps those that failing runs show more
//! than chance explains.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::fact::{Fact, Point, Seen, SiteId, Time};
use super::fisher::Family;
use super::observe::{Observations, Profile};
use super::replay::Visits;
use super::stats::Split;

/// Pairs of points are compared among this many, those that are reached least often.
const POINTS: usize = 400;
/// A value that rises or falls through this many runs without exception is a clock or a counter.
const DRIFT: usize = 8;
/// Where the promising predicates could hold more onsets than this, the weaker half is dropped.
const ONSETS: usize = 10_000_000;

/// That a fact's number is at least a threshold.
pub struct Predicate {
    pub fact: Fact,
    pub threshold: f64,
    pub split: Split,
    pub strength: f64,
    /// Corrected for all the predicates tried.
    pub p_value: f64,
    /// The runs in which it holds, and from when.
    pub onsets: BTreeMap<usize, Time>,
}

pub struct Screening {
    pub significant: Vec<Predicate>,
    /// How many different ways of dividing the runs were tried.
    pub tried: usize,
    /// Whether a predicate that held in exactly the failing runs would have counted.
    pub could_tell: bool,
}

struct Screen<'a> {
    runs: &'a [Profile],
    all: Split,
    alpha: f64,
    family: Family,
    /// A random tag for each run. A set of runs is known by the xor of its tags.
    tags: Vec<u64>,
    tried: FxHashSet<u64>,
    promising: Vec<Predicate>,
}

/// Which predicates are tried never depends on which runs failed; the correction relies on that.
pub fn screen(observations: &Observations, all: Split, alpha: f64) -> Screening {
    let mut random = fastrand::Rng::with_seed(0);
    let runs = &observations.runs;
    let tags = runs.iter().map(|_| random.u64(..)).collect();
    let (tried, promising) = Default::default();
    let mut screen = Screen {
        runs,
        all,
        alpha,
        family: Family::new(all),
        tags,
        tried,
        promising,
    };
    for (&fact, samples) in &observations.facts {
        screen.consider(fact, samples.clone());
    }
    let points = rarest_points(observations);
    screen.orders(observations, &points);
    screen.absences(&points);
    screen.skipped_steps();

    let Screen {
        mut family,
        mut promising,
        tried,
        ..
    } = screen;
    promising.retain_mut(|predicate| {
        predicate.p_value = family.corrected(predicate.p_value);
        predicate.p_value <= alpha
    });
    sort_strongest_first(&mut promising);
    let perfect = family.alone(Split { passing: 0, ..all });
    Screening {
        significant: promising,
        tried: tried.len(),
        could_tell: family.corrected(perfect) <= alpha,
    }
}

fn sort_strongest_first(predicates: &mut [Predicate]) {
    predicates.sort_by(|a, b| b.strength.total_cmp(&a.strength).then(a.fact.cmp(&b.fact)));
}

/// A point, and the visits to it in each run.
type Column = (Point, Vec<Option<Visits>>);

fn rarest_points(observations: &Observations) -> Vec<Column> {
    let points: BTreeSet<Point> = observations
        .runs
        .iter()
        .flat_map(|run| run.visits.keys().copied())
        .collect();
    let mut points: Vec<_> = points.into_iter().collect();
    points.sort_by_cached_key(|point| {
        let samples = observations
            .facts
            .get(&Fact::Reached(point.site))
            .into_iter()
            .flatten();
        samples.map(|(_, seen)| seen.number as u64).sum::<u64>()
    });
    let column = |point| {
        (
            point,
            observations
                .runs
                .iter()
                .map(|run| run.visits.get(&point).copied())
                .collect(),
        )
    };
    points.into_iter().take(POINTS).map(column).collect()
}

impl Screen<'_> {
    /// Tries each threshold on one fact, and keeps the best. `samples` are in the order of the
    /// runs.
    fn consider(&mut self, fact: Fact, mut samples: Vec<(usize, Seen)>) {
        let is_extreme = matches!(fact, Fact::Highest(_) | Fact::Lowest(_));
        let steadily = |rises: fn(f64, f64) -> bool| {
            samples.is_sorted_by(|a, b| rises(a.1.number, b.1.number))
        };
        if is_extreme
            && samples.len() >= DRIFT
            && (steadily(|a, b| a < b) || steadily(|a, b| a > b))
        {
            return;
        }
        samples.sort_by(|a, b| b.1.number.total_cmp(&a.1.number));
        let (mut split, mut tag, mut best) = (Split::default(), 0, None);
        for equals in samples.chunk_by(|a, b| a.1.number == b.1.number) {
            for &(run, _) in equals {
                *(if self.runs[run].failed {
                    &mut split.failing
                } else {
                    &mut split.passing
                }) += 1;
                tag ^= self.tags[run];
            }
            // The mildest extreme says only that the field was recorded.
            if split == self.all || is_extreme && split.total() == samples.len() {
                break;
            }
            if self.tried.insert(tag) {
                self.family.add(split.total());
            }
            let p_value = self.family.alone(split);
            if p_value <= best.map_or(self.alpha, |(p_value, _, _)| p_value) {
                best = Some((p_value, split, equals[0].1.number));
            }
        }
        let Some((p_value, split, threshold)) = best else {
            return;
        };
        // Where no run has it less often, that it happens at all is what matters.
        let threshold = if split.total() == samples.len() {
            1.0
        } else {
            threshold
        };
        let onsets = samples[..split.total()]
            .iter()
            .map(|&(run, seen)| (run, seen.onset(threshold)))
            .collect();
        self.promising.push(Predicate {
            fact,
            threshold,
            split,
            strength: split.strength(self.all),
            p_value,
            onsets,
        });
        if self.promising.len() * self.runs.len() > ONSETS {
            sort_strongest_first(&mut self.promising);
            self.promising.truncate(self.promising.len() / 2);
        }
    }

    fn consider_each_run(&mut self, fact: Fact, onset: impl Fn(usize) -> Option<Time>) {
        let samples = (0..self.runs.len()).filter_map(|run| Some((run, Seen::once(onset(run)?))));
        self.consider(fact, samples.collect());
    }

    /// Which of two points on different threads came first.
    fn orders(&mut self, observations: &Observations, points: &[Column]) {
        let sites = &observations.vocabulary.sites;
        let points: Vec<_> = points
            .iter()
            .filter(|(point, _)| !sites[point.site].is_branch())
            .collect();
        for (point, own) in points.iter().filter(|(point, _)| !point.exit) {
            for (other, others) in points.iter().filter(|(other, _)| other.site != point.site) {
                let both = || {
                    own.iter()
                        .zip(others)
                        .filter_map(|(own, other)| own.zip(*other))
                };
                if both().any(|(own, other)| own.first_lane != other.first_lane) {
                    self.consider_each_run(
                        Fact::Before {
                            early: point.site,
                            awaited: *other,
                        },
                        |run| {
                            own[run]
                                .map(|own| own.first)
                                .filter(|&time| others[run].is_none_or(|other| time < other.first))
                        },
                    );
                }
                if !other.exit && both().any(|(own, other)| own.last_lane != other.first_lane) {
                    self.consider_each_run(
                        Fact::After {
                            late: point.site,
                            mark: other.site,
                        },
                        |run| {
                            own[run]
                                .map(|own| own.last)
                                .filter(|&time| others[run].is_some_and(|other| time > other.first))
                        },
                    );
                }
            }
        }
    }

    /// A site is missed when the run goes on to something that always follows it. Failing that, the
    /// run was cut short.
    fn absences(&mut self, points: &[Column]) {
        for (point, own) in points
            .iter()
            .filter(|(point, own)| !point.exit && own.iter().any(Option::is_none))
        {
            let follows = |(_, others): &&Column| {
                let both = own
                    .iter()
                    .zip(others)
                    .filter_map(|(own, other)| own.zip(*other));
                2 * both.clone().count() > own.iter().flatten().count()
                    && both.into_iter().all(|(own, other)| own.first < other.first)
            };
            let followers: Vec<_> = points.iter().filter(follows).collect();
            self.consider_each_run(Fact::Missing(point.site), |run| {
                let went_on = followers
                    .iter()
                    .filter_map(|(_, visits)| Some(visits[run]?.first));
                own[run]
                    .is_none()
                    .then(|| went_on.min().unwrap_or(Time::MAX))
            });
        }
    }

    /// Calls that returned without a step that other calls of the function took.
    fn skipped_steps(&mut self) {
        let mut steps: BTreeMap<SiteId, BTreeSet<SiteId>> = BTreeMap::new();
        for (function, route) in self.runs.iter().flat_map(|run| run.routes.keys()) {
            steps.entry(*function).or_default().extend(route);
        }
        for (function, step) in steps
            .iter()
            .flat_map(|(&function, steps)| steps.iter().map(move |&s| (function, s)))
        {
            let skips = |(index, run): (usize, &Profile)| {
                let routes = run
                    .routes
                    .range((function, BTreeSet::new())..(function + 1, BTreeSet::new()));
                let mut without = routes
                    .filter(|((_, route), _)| !route.contains(&step))
                    .map(|(_, seen)| *seen);
                let mut all = without.next()?;
                without.for_each(|more| all.add(more));
                Some((index, all))
            };
            self.consider(
                Fact::Skips { function, step },
                self.runs.iter().enumerate().filter_map(skips).collect(),
            );
        }
    }
}
