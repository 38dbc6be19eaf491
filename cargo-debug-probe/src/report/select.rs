//! Picks, from all that a hunt recorded, the findings and the run that its report presents.

use crate::failure::Failure;
use crate::hunt::claim::{CitedLog, Claim, Divergence, Finding};
use crate::prove::proof::Proof;
use crate::runs::run::Run;
use crate::trials::result::{Rate, Suspect};

pub fn newest_divergence(claims: &[Claim]) -> Option<(&Claim, &Divergence)> {
    claims
        .iter()
        .rev()
        .find_map(|claim| Some((claim, claim.finding()?.divergence()?)))
}

pub fn newest_proof(claims: &[Claim]) -> Option<(&Claim, &Proof)> {
    claims
        .iter()
        .rev()
        .find_map(|claim| match claim.finding()? {
            Finding::Proof(proof) => Some((claim, &**proof)),
            _ => None,
        })
}

/// Those of the newest trials that found any, best first.
pub fn newest_suspects(claims: &[Claim]) -> &[Suspect] {
    for claim in claims.iter().rev() {
        if let Some(Finding::Trials { suspects, .. }) = claim.finding()
            && !suspects.is_empty()
        {
            return suspects;
        }
    }
    &[]
}

/// Every failure rate that was measured, oldest first.
pub fn rates(claims: &[Claim]) -> Vec<&Rate> {
    let findings = claims.iter().filter_map(Claim::finding);
    findings.flat_map(Finding::rates).collect()
}

/// The function that `trials` suspects most, or else the one in which two runs diverge.
pub fn suspect_function(claims: &[Claim]) -> Option<&str> {
    if let Some(top) = newest_suspects(claims).first() {
        return Some(&top.function);
    }
    let (_, divergence) = newest_divergence(claims)?;
    Some(&divergence.function)
}

/// The run that shows the bug: the newest that failed, or that `why` or `diff` took for the bad one.
pub fn reproduction<'a>(claims: &'a [Claim], runs: &'a [Run]) -> Option<&'a Run> {
    let judged = claims.iter().filter_map(|claim| {
        let finding = claim.finding()?;
        let run = match finding {
            Finding::Explanation(_) => runs_of(claim).next()?,
            _ => finding.divergence().and(bad_side(claim))?,
        };
        Some((claim.recorded, run))
    });
    // An arm of an experiment may be an old build that is meant to fail.
    let is_experiment = |claim: &&Claim| matches!(claim.finding(), Some(Finding::Experiment(_)));
    let arms = claims.iter().filter(is_experiment).flat_map(runs_of);
    let arms: Vec<_> = arms.map(|run| run.started).collect();
    let all = runs.iter().chain(claims.iter().flat_map(runs_of));
    let (of_arms, failed): (Vec<_>, Vec<_>) = all
        .filter(|run| run.failed())
        .map(|run| (run.started, run))
        .partition(|(started, _)| arms.contains(started));
    let newest = judged.chain(failed).max_by_key(|(time, _)| *time);
    let newest = newest.or_else(|| of_arms.into_iter().max_by_key(|(time, _)| *time));
    newest.map(|(_, run)| run)
}

/// How a run failed: as `why` last put it, or else by the end of its output.
pub fn failure_of(run: &Run, claims: &[Claim]) -> Option<Failure> {
    let explained = claims
        .iter()
        .rev()
        .find_map(|claim| match claim.finding()? {
            Finding::Explanation(found) if runs_of(claim).any(|it| it.started == run.started) => {
                Some(found.failure.clone())
            }
            _ => None,
        });
    explained.or_else(|| {
        let end = run.end.as_ref().filter(|_| run.failed())?;
        Failure::first_in(end.output.as_deref().unwrap_or_default(), end.status)
    })
}

/// What the newest `bisect` and the newest `reduce` found, in sentences.
pub fn narrowings(claims: &[Claim]) -> Vec<String> {
    let newest_first = || claims.iter().rev().filter_map(Claim::finding);
    let commit = newest_first().find_map(|finding| match finding {
        Finding::Bisection(found) => Some(found.sentence()),
        _ => None,
    });
    let input = newest_first().find_map(|finding| match finding {
        Finding::Reduction(found) => Some(found.sentence()),
        _ => None,
    });
    commit.into_iter().chain(input).collect()
}

fn runs_of(claim: &Claim) -> impl Iterator<Item = &Run> {
    claim.logs().filter_map(CitedLog::run)
}

/// The run that failed, even if `diff` was given it first. Where neither did, it is the second.
fn bad_side(diff: &Claim) -> Option<&Run> {
    let failed = runs_of(diff).filter(|run| run.failed()).last();
    failed.or_else(|| diff.logs().nth(1)?.run())
}
