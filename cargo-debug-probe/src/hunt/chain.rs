//! Judges each claim by its evidence and by the claims that it depends on.

use std::collections::BTreeSet;

use serde::Serialize;

use super::claim::{
    CitedLog, Claim, ClaimKind, ClaimRole, Class, Content, Evidence, Finding, Id, Origin,
};
use crate::prove::proof;
use crate::trials::result::ExperimentVerdict;

/// How a piece of evidence stands to the code as it is now.
#[derive(PartialEq, Eq)]
pub enum Age {
    Current,
    /// Nothing tells which code it came from.
    Unknown,
    /// These files were edited since, as far as their names are still known.
    Stale(Vec<String>),
}

/// A claim, judged.
#[derive(Serialize)]
pub struct Link {
    pub id: Id,
    pub statement: String,
    pub kind: ClaimKind,
    pub role: Option<ClaimRole>,
    pub class: Option<Class>,
    pub origin: Origin,
    pub evidence: Vec<String>,
    pub depends_on: Vec<Id>,
    pub verified: bool,
    /// What it would take to verify it.
    pub missing: Vec<String>,
    /// The code was edited after some of its evidence. That does not undo the claim: what a run
    /// showed before the fix did happen.
    pub stale: bool,
    pub edited_since: BTreeSet<String>,
    /// It cites a log that someone else sent.
    pub reported: bool,
    /// All of its evidence is known to come from the code as it is now.
    pub current: bool,
    /// It is a supported experiment or a proof, or rests on one.
    #[serde(skip)]
    tested: bool,
}

impl Link {
    /// Whether it cites a log of our own that cannot be matched to a version of the code.
    pub fn may_be_stale(&self) -> bool {
        !self.current && !self.stale && !self.reported
    }
}

/// `claims` are oldest first, and each depends only on older ones.
pub fn judge(claims: &[Claim], age: &dyn Fn(&Evidence) -> Age) -> Vec<Link> {
    let mut chain: Vec<Link> = Vec::new();
    for claim in claims.iter().filter(|claim| !claim.is_framing()) {
        let grounds: Vec<_> = chain
            .iter()
            .filter(|link| claim.depends_on.contains(&link.id))
            .collect();
        let ages: Vec<_> = claim.evidence.iter().map(age).collect();
        chain.push(judge_one(claim, &grounds, &ages));
    }
    chain
}

/// `grounds` are the claims that it depends on, and `ages` are those of its evidence.
fn judge_one(claim: &Claim, grounds: &[&Link], ages: &[Age]) -> Link {
    let missing = missing(claim, grounds);
    let verified = missing.is_empty();
    let is_test = claim.finding().is_some_and(Finding::is_test);
    let rests_on_test = grounds.iter().any(|ground| ground.tested);
    let mut edited_since = BTreeSet::new();
    for age in ages {
        if let Age::Stale(files) = age {
            edited_since.extend(files.iter().cloned());
        }
    }
    Link {
        id: claim.id,
        statement: match &claim.content {
            Content::Found(finding) => finding.sentence(claim.missing.is_empty()),
            Content::Stated(stated) => stated.text.clone(),
        },
        kind: claim.kind(),
        role: claim.role(),
        class: claim.statement().and_then(|stated| stated.class),
        origin: claim.origin(),
        evidence: claim
            .evidence
            .iter()
            .map(|evidence| evidence.cited.phrase())
            .collect(),
        depends_on: claim.depends_on.clone(),
        verified,
        missing,
        stale: ages.iter().any(|age| matches!(age, Age::Stale(_))),
        edited_since,
        reported: claim.logs().any(CitedLog::is_reported),
        current: ages.iter().all(|age| *age == Age::Current),
        tested: verified && (is_test || rests_on_test),
    }
}

/// Everything that the claim lacks, each as a noun phrase.
fn missing(claim: &Claim, grounds: &[&Link]) -> Vec<String> {
    let mut missing = claim.missing.clone();
    let support = match claim.finding() {
        Some(finding) => missing_from_finding(finding),
        None => missing_from_statement(claim, grounds),
    };
    missing.extend(support.map(String::from));
    if claim.logs().any(CitedLog::is_reported) {
        missing.push("a reproduction here of what the log reports".into());
    }
    for id in &claim.depends_on {
        let ground = grounds.iter().find(|ground| ground.id == *id);
        if !ground.is_some_and(|ground| ground.verified) {
            missing.push(format!("{id} to be verified"));
        }
    }
    missing
}

fn missing_from_finding(finding: &Finding) -> Option<&'static str> {
    match finding {
        Finding::Experiment(experiment) => match experiment.verdict {
            ExperimentVerdict::Supported => None,
            ExperimentVerdict::Contradicted => {
                Some("another hypothesis, since the experiment contradicts this one")
            }
            ExperimentVerdict::Inconclusive => Some("enough trials to settle it"),
        },
        Finding::Proof(proof) if proof.verdict() != proof::ProofVerdict::Proven => {
            Some("a test that fails without the fix and passes with it")
        }
        Finding::Check(check) if !check.status.success() => Some("a run that passes"),
        _ => None,
    }
}

/// Each kind of statement needs its own kind of support, which it may cite or depend on.
fn missing_from_statement(claim: &Claim, grounds: &[&Link]) -> Option<&'static str> {
    let cites_line = claim.cited_line().is_some();
    let cites_log = claim.logs().next().is_some();
    if claim.role() == Some(ClaimRole::Criterion) {
        let is_unsupported = !cites_log && grounds.is_empty();
        return is_unsupported.then_some("a run or a claim that meets it");
    }
    let rests_on_same_kind = grounds.iter().any(|ground| ground.kind == claim.kind());
    let rests_on_test = grounds.iter().any(|ground| ground.tested);
    match claim.kind() {
        ClaimKind::Runtime if cites_log || rests_on_same_kind => None,
        ClaimKind::Runtime => Some("a run or an event that shows it"),
        ClaimKind::Source | ClaimKind::Requirement if cites_line || rests_on_same_kind => None,
        ClaimKind::Source => Some("the source line that shows it"),
        ClaimKind::Requirement => Some("the line that states it"),
        ClaimKind::Hypothesis if rests_on_test => None,
        ClaimKind::Hypothesis => Some("a supported experiment or a proof to depend on"),
    }
}
