//! Picks, from all that a hunt recorded, the findings and the run that its report presents.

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

/// The run that shows the bug: the bad side of the divergence, or else the newest that failed.
pub fn reproduction<'a>(claims: &'a [Claim], runs: &'a [Run]) -> Option<&'a Run> {
    if let Some((diff, _)) = newest_divergence(claims)
        && let Some(bad) = bad_side(diff)
    {
        return Some(bad);
    }
    let cited = claims
        .iter()
        .flat_map(Claim::logs)
        .filter_map(CitedLog::run);
    runs.iter()
        .chain(cited)
        .filter(|run| run.failed())
        .max_by_key(|run| run.started)
}

/// The run that failed, even if `diff` was given it first. Where neither did, it is the second.
fn bad_side(diff: &Claim) -> Option<&Run> {
    let runs = diff.logs().filter_map(CitedLog::run);
    let failed = runs.filter(|run| run.failed()).last();
    failed.or_else(|| diff.logs().nth(1)?.run())
}
