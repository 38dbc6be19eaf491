//! Picks, from all that a hunt recorded, the findings that its report presents.

use crate::hunt::claim::{Claim, Divergence, Finding};
use crate::prove::proof::Proof;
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
