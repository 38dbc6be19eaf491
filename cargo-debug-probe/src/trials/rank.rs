//! Orders what separates failing from passing runs, so that a cause stands above its effects.
//!
//! An effect often separates the runs better than its cause does, so strength alone would put it
//! first. The ranking starts from the strongest predicate and walks back in time.

#[cfg(test)]
mod tests;

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::fact::{Fact, Point, Time};
use super::observe::Observations;
use super::predicate::{Predicate, screen};
use super::result;
use super::stats::Split;
use super::vocabulary::Vocabulary;
use crate::trace::record::Outcome;

const MOST_CAUSES: usize = 5;
const MOST_SUSPECTS: usize = 50;
const MOST_SYMPTOMS: usize = 3;
/// The walk back passes over predicates with less than this share of the strength at its start.
const FAINT: f64 = 0.3;
/// Strengths within this share of each other count as alike.
const ALIKE: f64 = 0.85;
/// One predicate accounts for another if it holds in this share of the other's failing runs.
const MOST: f64 = 0.75;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ranking {
    pub finding: Finding,
    /// Causes, then effects. Empty unless the finding is `Suspects`.
    pub suspects: Vec<Suspect>,
    /// Where the failure itself shows: a panic, or a call that never returned.
    pub symptoms: Vec<Suspect>,
    /// How many different ways of dividing the runs were tried.
    pub predicates: usize,
    /// How many of the logs were incomplete, or too large to be used whole.
    pub partial_logs: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finding {
    Suspects,
    /// Nothing before the failure separates the runs by more than chance would.
    Chance,
    /// Even a perfect predicate could have been chance.
    TooFewRuns,
    NoProbes,
    NoFailures,
    NoPasses,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Suspect {
    #[serde(flatten)]
    pub seen: result::Suspect,
    pub kind: Kind,
    /// It comes after a suspect above it, in the same runs.
    pub effect: bool,
    /// Corrected for all the predicates tried.
    pub p_value: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Ordering,
    Branch,
    Outcome,
    Value,
    /// A call or an event that happens, repeats or is missing.
    Event,
}

/// The ranking, and the indexes of a passing and a failing trial that differ in its first suspect.
pub fn rank(observations: &Observations, level: f64) -> (Ranking, Option<[usize; 2]>) {
    let runs = &observations.runs;
    let failing = runs.iter().filter(|run| run.failed).count();
    let all = Split {
        failing,
        passing: runs.len() - failing,
    };
    let partial_logs = runs.iter().filter(|run| run.partial).count();
    let empty = |finding| Ranking {
        finding,
        suspects: Vec::new(),
        symptoms: Vec::new(),
        predicates: 0,
        partial_logs,
    };
    match all {
        Split { failing: 0, .. } => return (empty(Finding::NoFailures), None),
        Split { passing: 0, .. } => return (empty(Finding::NoPasses), None),
        _ if observations.facts.is_empty() => return (empty(Finding::NoProbes), None),
        _ => {}
    }
    let screening = screen(observations, all, 1.0 - level);
    let judge = Judge {
        observations,
        all,
        failures: failure_times(observations),
    };
    let (symptoms, leads): (Vec<_>, Vec<_>) = screening
        .significant
        .iter()
        .partition(|found| judge.is_symptom(found));
    // What one run alone shows cannot be told from the rest of what makes it unique.
    let enough = all.failing > 1 && all.passing > 1;
    let ordered = judge.order(
        leads
            .into_iter()
            .filter(|lead| enough && judge.is_informative(lead))
            .collect(),
    );
    let finding = match ordered.first() {
        Some(_) => Finding::Suspects,
        None if enough && screening.could_tell => Finding::Chance,
        None => Finding::TooFewRuns,
    };
    let ranking = Ranking {
        suspects: ordered
            .iter()
            .map(|&(predicate, effect)| judge.suspect(predicate, effect))
            .collect(),
        symptoms: judge.symptoms(symptoms),
        predicates: screening.tried,
        ..empty(finding)
    };
    (
        ranking,
        ordered
            .first()
            .and_then(|(top, _)| judge.contrasting_trials(top)),
    )
}

/// When each run is seen to fail: at a panic that no passing run has, or else at its end.
fn failure_times(observations: &Observations) -> Vec<Time> {
    let mut times: Vec<_> = observations.runs.iter().map(|run| run.end).collect();
    for (fact, samples) in &observations.facts {
        let is_panic = matches!(
            fact,
            Fact::Ends {
                outcome: Outcome::Panic,
                ..
            }
        );
        if is_panic
            && samples
                .iter()
                .all(|&(run, _)| observations.runs[run].failed)
        {
            samples
                .iter()
                .for_each(|&(run, seen)| times[run] = times[run].min(seen.first));
        }
    }
    times
}

struct Judge<'a> {
    observations: &'a Observations,
    all: Split,
    failures: Vec<Time>,
}

impl Judge<'_> {
    fn failing_onsets(&self, predicate: &Predicate) -> impl Iterator<Item = (usize, Time)> {
        predicate
            .onsets
            .iter()
            .map(|(&run, &time)| (run, time))
            .filter(|&(run, _)| self.observations.runs[run].failed)
    }

    /// The failure itself, or its aftermath.
    fn is_symptom(&self, predicate: &Predicate) -> bool {
        let late = self
            .failing_onsets(predicate)
            .filter(|&(run, time)| time >= self.failures[run])
            .count();
        2 * late >= predicate.split.failing
    }

    /// An ordering says nothing of its own if passing runs lack it only because they lack one of
    /// its events.
    fn is_informative(&self, predicate: &Predicate) -> bool {
        let participants = predicate.fact.participants();
        let runs = self.observations.runs.iter().enumerate();
        let without =
            runs.filter(|(index, run)| !run.failed && !predicate.onsets.contains_key(index));
        let could_have = without.filter(|(_, run)| {
            participants
                .iter()
                .all(|&site| run.visits.contains_key(&Point { site, exit: false }))
        });
        2 * could_have.count() >= self.all.passing - predicate.split.passing
    }

    /// Of the failing runs of `later`: the share in which `earlier` holds, and the share of those
    /// in which it is first.
    fn relation(&self, earlier: &Predicate, later: &Predicate) -> (f64, f64) {
        let both = self
            .failing_onsets(later)
            .filter_map(|(run, time)| Some(*earlier.onsets.get(&run)? < time));
        let (shared, first) = both.fold((0.0, 0.0), |(shared, sum), first| {
            (shared + 1.0, sum + f64::from(first))
        });
        (
            shared / later.split.failing as f64,
            first / f64::max(shared, 1.0),
        )
    }

    /// Whether, in most of its failing runs, one of the causes holds by the time that it does.
    fn follows(&self, lead: &Predicate, causes: &[&Predicate]) -> bool {
        let caused = |&(run, time): &(usize, Time)| {
            causes
                .iter()
                .any(|cause| cause.onsets.get(&run).is_some_and(|&onset| onset <= time))
        };
        self.failing_onsets(lead).filter(caused).count() as f64 >= MOST * lead.split.failing as f64
    }

    /// Each predicate, with whether it is an effect. `leads` are strongest first.
    fn order<'p>(&self, mut leads: Vec<&'p Predicate>) -> Vec<(&'p Predicate, bool)> {
        let (mut origins, mut causes, mut effects) = (Vec::new(), Vec::new(), Vec::new());
        while !leads.is_empty() && causes.len() < MOST_CAUSES {
            let origin = self.walk_back(&leads);
            let cause = self.clearest(origin, &leads);
            origins.push(origin);
            causes.push(cause);
            leads.retain(|&lead| {
                // One race shows as many orderings.
                let restates = cause.fact.is_ordering()
                    && lead.fact.is_ordering()
                    && self.relation(origin, lead).0 >= MOST;
                if restates || lead.fact == cause.fact {
                    return false;
                }
                let follows = self.follows(lead, &origins);
                effects.extend(follows.then_some(lead));
                !follows
            });
        }
        // Each site is listed once for an ordering and once for anything else, with its strongest
        // predicate.
        let mut listed = FxHashSet::default();
        let mut is_new = |predicate: &&Predicate| {
            listed.insert((predicate.fact.site(), predicate.fact.is_ordering()))
        };
        causes.retain(&mut is_new);
        effects.retain(&mut is_new);
        effects.sort_by_cached_key(|effect| self.median_delay(causes[0], effect));
        let causes = causes.into_iter().map(|cause| (cause, false));
        causes
            .chain(effects.into_iter().map(|effect| (effect, true)))
            .take(MOST_SUSPECTS)
            .collect()
    }

    /// From the strongest lead, steps to the strongest that comes before it, for as long as there
    /// is one.
    fn walk_back<'p>(&self, leads: &[&'p Predicate]) -> &'p Predicate {
        let mut unvisited = leads.to_vec();
        let mut current = unvisited.remove(0);
        let mut floor = FAINT * current.strength;
        loop {
            // Timing that merely makes a race likelier must not displace the race.
            if current.fact.is_ordering() {
                floor = floor.max(ALIKE * current.strength);
            }
            let precedes = |lead: &&Predicate| matches!(self.relation(lead, current), (shared, first) if shared >= 1.0 - MOST && first > 0.5);
            match unvisited
                .iter()
                .take_while(|lead| lead.strength >= floor)
                .position(precedes)
            {
                Some(index) => current = unvisited.remove(index),
                None => return current,
            }
        }
    }

    /// Of the orderings that tell of the same race as `origin`, the one that places it most
    /// exactly.
    fn clearest<'p>(&self, origin: &'p Predicate, leads: &[&'p Predicate]) -> &'p Predicate {
        if !origin.fact.is_ordering() {
            return origin;
        }
        let same_race =
            |lead: &&Predicate| lead.fact.is_ordering() && self.relation(origin, lead).0 >= MOST;
        let mut pool: Vec<_> = leads.iter().copied().filter(same_race).collect();
        let best = pool.first().map_or(0.0, |best| best.strength);
        pool.retain(|lead| lead.strength >= ALIKE * best);
        let thresholds: FxHashMap<_, _> = pool
            .iter()
            .map(|lead| (lead.fact, lead.threshold))
            .collect();
        let overlaps = |site| {
            thresholds.get(&Fact::Overlap {
                within: site,
                intruder: site,
            })
        };
        // Where overlapping calls of the intruder say as much, the race is inside it, unless both
        // steps overlap alike.
        let lies_deeper = |lead: &Predicate| match lead.fact {
            Fact::Between {
                steps, intruder, ..
            } => {
                let spans_both =
                    steps[0] != steps[1] && steps.into_iter().all(|step| overlaps(step).is_some());
                !spans_both
                    && overlaps(intruder).is_some_and(|&threshold| threshold <= lead.threshold)
            }
            _ => false,
        };
        let candidates = pool.iter().copied().filter(|lead| !lies_deeper(lead));
        candidates
            .min_by_key(|lead| vagueness(lead.fact, &self.observations.vocabulary))
            .unwrap_or(origin)
    }

    fn median_delay(&self, cause: &Predicate, effect: &Predicate) -> Time {
        let delay =
            |(run, time): (usize, Time)| Some(time.saturating_sub(*cause.onsets.get(&run)?));
        let mut delays: Vec<_> = self.failing_onsets(effect).filter_map(delay).collect();
        delays.sort_unstable();
        delays.get(delays.len() / 2).copied().unwrap_or(Time::MAX)
    }

    /// Those that say where, innermost first, so that the callers through which a panic unwinds are
    /// left out.
    fn symptoms(&self, mut symptoms: Vec<&Predicate>) -> Vec<Suspect> {
        symptoms.retain(|symptom| matches!(symptom.fact, Fact::Ends { .. } | Fact::Unfinished(_)));
        // `main` only waits for the threads that are stuck.
        let is_main = |symptom: &&Predicate| {
            self.observations.vocabulary.sites[symptom.fact.site()].is_main()
        };
        if !symptoms.iter().all(is_main) {
            symptoms.retain(|symptom| !is_main(symptom));
        }
        let repeats = |symptom: &Predicate| {
            symptoms
                .iter()
                .any(|other| matches!(self.relation(other, symptom), (shared, first) if shared.min(first) >= MOST))
        };
        let first = symptoms.iter().filter(|symptom| !repeats(symptom));
        first
            .take(MOST_SYMPTOMS)
            .map(|symptom| self.suspect(symptom, true))
            .collect()
    }

    fn suspect(&self, predicate: &Predicate, effect: bool) -> Suspect {
        let (vocabulary, fact) = (&self.observations.vocabulary, predicate.fact);
        let site = &vocabulary.sites[fact.site()];
        let kind = match fact {
            _ if fact.is_ordering() => Kind::Ordering,
            _ if site.is_branch() => Kind::Branch,
            Fact::Ends { .. } | Fact::Unfinished(_) => Kind::Outcome,
            Fact::Equals { .. } | Fact::Highest(_) | Fact::Lowest(_) => Kind::Value,
            _ => Kind::Event,
        };
        let seen = result::Suspect {
            function: vocabulary.function(fact.site()).into(),
            at: site.at.clone(),
            what: vocabulary.describe(fact, predicate.threshold),
            failing: [predicate.split.failing as u64, self.all.failing as u64],
            passing: [predicate.split.passing as u64, self.all.passing as u64],
        };
        Suspect {
            seen,
            kind,
            effect,
            p_value: predicate.p_value,
        }
    }

    fn contrasting_trials(&self, top: &Predicate) -> Option<[usize; 2]> {
        let find = |failed: bool| {
            let mut runs = self.observations.runs.iter().enumerate();
            runs.find(|(index, run)| {
                run.failed == failed && top.onsets.contains_key(index) == failed
            })
        };
        Some([find(false)?.1.trial, find(true)?.1.trial])
    }
}

/// Least for a step that another thread takes at the same time, deep in the calls, in a function
/// that handles data.
fn vagueness(fact: Fact, vocabulary: &Vocabulary) -> impl Ord + use<> {
    let class = match fact {
        Fact::Between {
            steps: [first, second],
            intruder,
            ..
        } if first != second && intruder == second => 0,
        Fact::Between {
            steps: [first, second],
            intruder,
            ..
        } if first != second && intruder == first => 1,
        Fact::Overlap { within, intruder } if within == intruder => 2,
        Fact::OverlapOn(_) => 3,
        Fact::Before { .. } | Fact::After { .. } => 4,
        Fact::Together(_) => 5,
        Fact::Between { .. } => 6,
        Fact::Overlap { .. } => 7,
        _ => 8,
    };
    let site = &vocabulary.sites[fact.site()];
    let without_data = fact
        .participants()
        .iter()
        .filter(|&&site| !vocabulary.sites[site].has_values)
        .count();
    (class, !site.has_values, Reverse(site.depth), without_data)
}
