//! The one function that a report gives as the cause, out of all that the hunt suspected.

use serde::Serialize;

use crate::explain::suspect::Line;
use crate::hunt::claim::{Claim, Finding, Id, Origin};
use crate::prove::fixed::FixedFile;

#[derive(Serialize)]
pub struct Cause {
    pub claim: Id,
    pub origin: Origin,
    /// Its place among that claim's suspects, from 1.
    pub rank: usize,
    pub function: String,
    /// `path:line`
    pub at: Option<String>,
    /// What was seen, as a sentence in Markdown.
    pub evidence: String,
    /// The most telling is first.
    pub lines: Vec<Line>,
    pub is_guess: bool,
    /// Whether the fix changes it. `None` where no proof of today's code says what the fix changes.
    pub is_fixed: Option<bool>,
}

impl Cause {
    /// The newest of `all` suspects that a proven fix changes. Failing that, it is the first suspect
    /// of the newest claim that is about the `same` failure.
    pub fn among(all: &[Claim], same: &[Claim], fix: &[FixedFile]) -> Option<Self> {
        let is_fixed = |suspect: &Self| {
            let at = suspect.at.as_deref().unwrap_or_default();
            fix.iter().any(|file| file.changes(&suspect.function, at))
        };
        let mut candidates = same
            .iter()
            .rev()
            .chain(all.iter().rev())
            .flat_map(Self::all_in);
        let first = || same.iter().rev().flat_map(Self::all_in).next();
        let cause = candidates.find(is_fixed).or_else(first)?;
        Some(Self {
            is_fixed: (!fix.is_empty()).then(|| is_fixed(&cause)),
            ..cause
        })
    }

    /// Best first.
    fn all_in(claim: &Claim) -> Vec<Self> {
        let suspect = |rank, function: &String, at, evidence| Self {
            claim: claim.id,
            origin: claim.origin(),
            rank,
            function: function.clone(),
            at,
            evidence,
            lines: Vec::new(),
            is_guess: false,
            is_fixed: None,
        };
        match claim.finding() {
            Some(Finding::Explanation(found)) => (1..)
                .zip(&found.suspects)
                .map(|(rank, it)| Self {
                    lines: it.lines.clone(),
                    is_guess: found.is_guess,
                    ..suspect(rank, &it.function, Some(it.at.clone()), it.reason.clone())
                })
                .collect(),
            Some(Finding::Trials { suspects, .. }) => (1..)
                .zip(suspects)
                .map(|(rank, it)| suspect(rank, &it.function, it.at.clone(), it.sentence()))
                .collect(),
            other => (other.and_then(Finding::divergence).iter())
                .map(|it| suspect(1, &it.function, it.at.clone(), it.sentence()))
                .collect(),
        }
    }
}
