//! The one failure that a report is about, and which of a hunt's claims speak of it.
//!
//! A hunt can hold several bugs and abandoned attempts. Evidence of one must not pass for another's.

use chrono::{DateTime, Utc};

use crate::failure::Failure;
use crate::hunt::claim::{Claim, Finding};
use crate::runs::run::Run;

pub struct Subject {
    /// The reproduction.
    pub run: Run,
    /// `None` where only its values show the bug.
    pub failure: Option<Failure>,
    /// When each run that shows the same failure started, which is what identifies a run.
    alike: Vec<DateTime<Utc>>,
}

impl Subject {
    /// `runs` are the hunt's stored runs.
    pub fn of(run: &Run, claims: &[Claim], runs: &[Run]) -> Self {
        let failure = failure_of(run, claims);
        let is_alike = |other: &&Run| match (&failure, failure_of(other, claims)) {
            (Some(ours), Some(theirs)) => ours.may_be(&theirs),
            (None, None) => other.command == run.command,
            _ => false,
        };
        let all = runs.iter().chain(claims.iter().flat_map(Claim::runs));
        let alike = all.filter(is_alike).chain([run]);
        Self {
            alike: alike.map(|run| run.started).collect(),
            run: run.clone(),
            failure,
        }
    }

    /// A claim that does not say which run failed, such as a proof or a comparison with a log that
    /// someone sent, must be newer than the failure's first run.
    pub fn is_that_of(&self, claim: &Claim) -> bool {
        match bad_run_of(claim) {
            Some(run) => self.alike.contains(&run.started),
            None => self.alike.iter().any(|&started| started <= claim.recorded),
        }
    }
}

/// The run that shows the bug. `has_records` tells whether any probe fired in a run.
///
/// It is the one that a command last took for the bad one. A later run takes its place if it failed
/// too, and is no mere typo.
pub fn reproduction<'a>(
    claims: &'a [Claim],
    runs: &'a [Run],
    has_records: &dyn Fn(&Run) -> bool,
) -> Option<&'a Run> {
    let cited = claims.iter().flat_map(Claim::runs);
    let failed = runs.iter().chain(cited).filter(|run| run.failed());
    let mut newest_first = claims.iter().rev();
    let judged = newest_first.find_map(|claim| {
        let bad = bad_run_of(claim).or_else(|| run_fixed_by(claim, claims))?;
        Some((claim, bad))
    });
    let Some((claim, bad)) = judged else {
        return failed.max_by_key(|run| (!is_an_arm(run, claims), run.started));
    };
    let takes_its_place = |run: &&Run| {
        let is_a_real_try = run.command == bad.command || (bad.failed() && has_records(run));
        run.started > claim.recorded && is_a_real_try && !is_an_arm(run, claims)
    };
    let later = failed.filter(takes_its_place).max_by_key(|run| run.started);
    later.or(Some(bad))
}

fn bad_run_of(claim: &Claim) -> Option<&Run> {
    let failed = claim.runs().filter(|run| run.failed()).last();
    match claim.finding()? {
        Finding::Explanation(_) => claim.runs().next(),
        Finding::Trials { .. } => failed,
        // `diff` may have been given the failing run first. Where neither failed, it is the second.
        Finding::Divergence { first: Some(_) } => failed.or_else(|| claim.logs().nth(1)?.run()),
        _ => None,
    }
}

/// A proof names no run. Of the failures that were explained, it is about the one whose test it
/// shows to be fixed.
fn run_fixed_by<'a>(claim: &Claim, claims: &'a [Claim]) -> Option<&'a Run> {
    let Finding::Proof(proof) = claim.finding()? else {
        return None;
    };
    claims.iter().rev().find_map(|other| {
        let Finding::Explanation(found) = other.finding()? else {
            return None;
        };
        let test = found.failure.test.as_ref()?;
        let is_fixed = proof.without_fix.failed_tests.contains(test);
        other.runs().next().filter(|_| is_fixed)
    })
}

/// An arm of an experiment may be an old build that is meant to fail.
fn is_an_arm(run: &Run, claims: &[Claim]) -> bool {
    let is_experiment = |claim: &&Claim| matches!(claim.finding(), Some(Finding::Experiment(_)));
    let mut arms = claims.iter().filter(is_experiment).flat_map(Claim::runs);
    arms.any(|arm| arm.started == run.started)
}

/// How a run failed: as `why` last put it, or else by the end of its output.
fn failure_of(run: &Run, claims: &[Claim]) -> Option<Failure> {
    let explained = claims.iter().rev().find_map(|it| it.explanation_of(run));
    explained.map(|found| found.failure.clone()).or_else(|| {
        let end = run.end.as_ref().filter(|_| run.failed())?;
        Failure::first_in(end.output.as_deref().unwrap_or_default(), end.status)
    })
}
