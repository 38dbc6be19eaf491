//! Tells the failure itself, and its aftermath, from what may have caused it.

use super::{MOST_RUNS, Ranker};
use crate::trace::record::{Outcome, Time};
use crate::trials::fact::Fact;
use crate::trials::observe::{Observations, Sample};
use crate::trials::predicate::Predicate;

const MOST_SYMPTOMS: usize = 3;

/// When each run is seen to fail: at a panic that no passing run has, or else at its end.
pub fn failure_times(observations: &Observations) -> Vec<Time> {
    let mut times: Vec<_> = observations.runs.iter().map(|run| run.end).collect();
    let failed = |sample: &Sample| observations.runs[sample.run].failed();
    for (fact, samples) in &observations.facts {
        let is_panic = matches!(fact, Fact::Ends { outcome, .. } if *outcome == Outcome::Panic);
        if is_panic && samples.iter().all(failed) {
            for &Sample { run, seen } in samples {
                times[run] = times[run].min(seen.first);
            }
        }
    }
    times
}

impl Ranker<'_> {
    /// Whether, in at least half of its failing runs, a predicate holds only from the failure on.
    pub(super) fn is_symptom(&self, predicate: &Predicate) -> bool {
        let onsets = self.failing_onsets(predicate);
        let late = onsets.filter(|&(run, time)| time >= self.failure_times[run]);
        2 * late.count() >= predicate.split.failing
    }

    /// The few symptoms that tell how a call ended, or that it never did.
    pub(super) fn where_failure_shows<'p>(
        &self,
        mut symptoms: Vec<&'p Predicate>,
    ) -> Vec<&'p Predicate> {
        symptoms.retain(|symptom| matches!(symptom.fact, Fact::Ends { .. } | Fact::Unfinished(_)));

        // `main` only waits for the threads that are stuck.
        let sites = &self.observations.vocabulary.sites;
        let is_elsewhere = |symptom: &&Predicate| !sites[symptom.fact.site()].is_main();
        if symptoms.iter().any(is_elsewhere) {
            symptoms.retain(is_elsewhere);
        }

        // A panic unwinds through its callers, and only the first of those calls is of interest.
        let repeats_another = |symptom: &Predicate| {
            symptoms.iter().any(|other| {
                let relation = self.relation(other, symptom);
                relation.shared >= MOST_RUNS && relation.earlier >= MOST_RUNS
            })
        };
        let innermost = symptoms.iter().filter(|symptom| !repeats_another(symptom));
        innermost.take(MOST_SYMPTOMS).copied().collect()
    }
}
