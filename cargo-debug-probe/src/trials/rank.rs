//! Ranks what separates failing from passing runs, and keeps it apart from the failure itself.

mod causes;
mod symptoms;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

use super::by_result::ByResult;
use super::fact::{Fact, Point};
use super::observe::Observations;
use super::predicate::{Predicate, screen};
use super::result::Suspect;
use crate::trace::record::Time;

const MOST_SUSPECTS: usize = 50;
/// The share of a predicate's failing runs that counts as most of them.
const MOST_RUNS: f64 = 0.75;

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(Debug))]
pub struct Ranking {
    pub finding: RankFinding,
    /// Causes, then effects. Empty unless the finding is `Suspects`.
    pub suspects: Vec<RankedSuspect>,
    /// Where the failure itself shows: a panic, or a call that never returned.
    pub symptoms: Vec<RankedSuspect>,
    /// How many different ways of dividing the runs were tried.
    pub predicates: usize,
    /// How many of the logs were incomplete, or too large to be used whole.
    pub partial_logs: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RankFinding {
    Suspects,
    /// Nothing before the failure separates the runs by more than chance would.
    Chance,
    /// Even a perfect predicate could have been chance.
    TooFewRuns,
    NoProbes,
    NoFailures,
    NoPasses,
}

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(Debug))]
pub struct RankedSuspect {
    #[serde(flatten)]
    pub seen: Suspect,
    pub kind: SuspectKind,
    /// It comes after a suspect above it, in the same runs.
    pub effect: bool,
    /// Corrected for all the predicates tried.
    pub p_value: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SuspectKind {
    Ordering,
    Branch,
    Outcome,
    Value,
    /// A call or an event that happens, repeats or is missing.
    Event,
}

pub struct Ranked {
    pub ranking: Ranking,
    /// The indexes of two trials that differ in the first suspect.
    pub contrast: Option<ByResult<usize>>,
}

/// `level` is the confidence, such as 0.95.
pub fn rank(observations: &Observations, level: f64) -> Ranked {
    let mut ranking = Ranking {
        finding: RankFinding::Suspects,
        suspects: Vec::new(),
        symptoms: Vec::new(),
        predicates: 0,
        partial_logs: observations.runs.iter().filter(|run| run.partial).count(),
    };
    if let Some(finding) = nothing_to_compare(observations) {
        ranking.finding = finding;
        return Ranked {
            ranking,
            contrast: None,
        };
    }

    let screening = screen(observations, 1.0 - level);
    let ranker = Ranker {
        observations,
        failure_times: symptoms::failure_times(observations),
    };
    // What one run alone shows cannot be told from the rest of what makes that run unique.
    let counts = observations.run_counts;
    let has_enough_runs = counts.failing > 1 && counts.passing > 1;
    let mut symptoms = Vec::new();
    let mut leads = Vec::new();
    for predicate in &screening.significant {
        if ranker.is_symptom(predicate) {
            symptoms.push(predicate);
        } else if has_enough_runs && ranker.is_informative(predicate) {
            leads.push(predicate);
        }
    }
    let order = ranker.causes_and_effects(leads);

    if order.causes.is_empty() {
        ranking.finding = if has_enough_runs && screening.could_tell {
            RankFinding::Chance
        } else {
            RankFinding::TooFewRuns
        };
    }
    let causes = order.causes.iter().map(|cause| ranker.as_cause(cause));
    let effects = order.effects.iter().map(|effect| ranker.as_effect(effect));
    ranking.suspects = causes.chain(effects).take(MOST_SUSPECTS).collect();
    for symptom in ranker.where_failure_shows(symptoms) {
        ranking.symptoms.push(ranker.as_effect(symptom));
    }
    ranking.predicates = screening.tried;
    Ranked {
        ranking,
        contrast: order.causes.first().and_then(|top| ranker.contrast(top)),
    }
}

fn nothing_to_compare(observations: &Observations) -> Option<RankFinding> {
    if observations.run_counts.failing == 0 {
        Some(RankFinding::NoFailures)
    } else if observations.run_counts.passing == 0 {
        Some(RankFinding::NoPasses)
    } else if observations.facts.is_empty() {
        Some(RankFinding::NoProbes)
    } else {
        None
    }
}

struct Ranker<'a> {
    observations: &'a Observations,
    /// When each run is seen to fail.
    failure_times: Vec<Time>,
}

/// How one predicate stands to another, over the failing runs of that other.
struct Relation {
    /// The share of those runs in which it holds too.
    shared: f64,
    /// Of the runs in which both hold, the share in which it comes first.
    earlier: f64,
}

impl Ranker<'_> {
    /// The failing runs in which a predicate holds, and from when.
    fn failing_onsets(&self, predicate: &Predicate) -> impl Iterator<Item = (usize, Time)> {
        let onsets = predicate.onsets.iter().map(|(&run, &time)| (run, time));
        onsets.filter(|&(run, _)| self.observations.runs[run].failed())
    }

    fn relation(&self, one: &Predicate, other: &Predicate) -> Relation {
        let mut shared = 0_u32;
        let mut earlier = 0_u32;
        for (run, time) in self.failing_onsets(other) {
            if let Some(&onset) = one.onsets.get(&run) {
                shared += 1;
                earlier += u32::from(onset < time);
            }
        }
        Relation {
            shared: f64::from(shared) / other.split.failing as f64,
            earlier: f64::from(earlier) / f64::from(shared.max(1)),
        }
    }

    /// An ordering says nothing of its own if most passing runs lack it only because they never
    /// reach one of its sites.
    fn is_informative(&self, predicate: &Predicate) -> bool {
        let participants = predicate.fact.participants();
        let mut passing_without = 0;
        let mut could_have_had_it = 0;
        for (index, run) in self.observations.runs.iter().enumerate() {
            if run.failed() || predicate.onsets.contains_key(&index) {
                continue;
            }
            let is_reached = |&site| run.visits.contains_key(&Point::entry(site));
            passing_without += 1;
            could_have_had_it += usize::from(participants.iter().all(is_reached));
        }
        2 * could_have_had_it >= passing_without
    }

    /// The first passing trial without a predicate, and the first failing one with it.
    fn contrast(&self, predicate: &Predicate) -> Option<ByResult<usize>> {
        let mut trials = ByResult::<Option<usize>>::default();
        for (index, run) in self.observations.runs.iter().enumerate() {
            if predicate.onsets.contains_key(&index) == run.failed() {
                trials[run.result].get_or_insert(run.trial);
            }
        }
        Some(ByResult {
            passing: trials.passing?,
            failing: trials.failing?,
        })
    }

    fn as_cause(&self, predicate: &Predicate) -> RankedSuspect {
        let Predicate { fact, split, .. } = *predicate;
        let vocabulary = &self.observations.vocabulary;
        let runs = self.observations.run_counts;
        RankedSuspect {
            seen: Suspect {
                function: vocabulary.function(fact.site()).into(),
                at: vocabulary.sites[fact.site()].at.clone(),
                what: vocabulary.describe(fact, predicate.threshold),
                failing: [split.failing as u64, runs.failing as u64],
                passing: [split.passing as u64, runs.passing as u64],
            },
            kind: self.kind(fact),
            effect: false,
            p_value: predicate.p_value,
        }
    }

    fn as_effect(&self, predicate: &Predicate) -> RankedSuspect {
        RankedSuspect {
            effect: true,
            ..self.as_cause(predicate)
        }
    }

    fn kind(&self, fact: Fact) -> SuspectKind {
        if fact.is_ordering() {
            return SuspectKind::Ordering;
        }
        if self.observations.vocabulary.sites[fact.site()].is_branch() {
            return SuspectKind::Branch;
        }
        match fact {
            Fact::Ends { .. } | Fact::Unfinished(_) => SuspectKind::Outcome,
            Fact::Equals { .. } | Fact::Highest(_) | Fact::Lowest(_) => SuspectKind::Value,
            _ => SuspectKind::Event,
        }
    }
}
