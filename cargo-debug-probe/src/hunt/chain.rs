//! Judges each claim by its evidence and by the claims that it depends on.

use std::collections::BTreeSet;

use serde::Serialize;

use super::claim::{
    Cited, Claim, Class, Content, Evidence, Finding, Id, Kind, Log, Role, Statement,
};
use crate::prove::proof;
use crate::trials::result::Verdict;

/// How a piece of evidence stands to the code as it is now.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Age {
    Current,
    /// Nothing tells which code it came from.
    Unknown,
    /// These files were edited since, as far as their names are still known.
    Stale(Vec<String>),
}

/// A claim, judged.
#[derive(Clone, Debug, Serialize)]
pub struct Link {
    pub id: Id,
    pub statement: String,
    pub kind: Kind,
    pub role: Option<Role>,
    pub class: Option<Class>,
    /// The command that recorded it.
    pub origin: &'static str,
    pub evidence: Vec<String>,
    pub depends_on: Vec<Id>,
    pub verified: bool,
    pub missing: Vec<String>,
    /// Staleness does not undo a claim: what a run showed before the fix was still so.
    pub stale: bool,
    pub edited_since: BTreeSet<String>,
    pub reported: bool,
    /// All of its evidence is known to come from the code as it is now.
    pub current: bool,
    /// It is a supported experiment or a proof, or rests on one.
    #[serde(skip)]
    tested: bool,
}

/// `claims` are oldest first, and each depends only on older ones.
pub fn judge(claims: &[Claim], age: impl Fn(&Evidence) -> Age) -> Vec<Link> {
    let mut chain: Vec<Link> = Vec::new();
    for claim in claims.iter().filter(|claim| !claim.is_framing()) {
        let grounds: Vec<_> = chain
            .iter()
            .filter(|link| claim.depends_on.contains(&link.id))
            .collect();
        let link = judge_one(
            claim,
            &grounds,
            &claim.evidence.iter().map(&age).collect::<Vec<_>>(),
        );
        chain.push(link);
    }
    chain
}

fn judge_one(claim: &Claim, grounds: &[&Link], ages: &[Age]) -> Link {
    let (statement, kind, origin, lack) = match &claim.content {
        Content::Found(finding) => (
            finding.sentence(),
            kind_of(finding),
            finding.origin(),
            lack_in_finding(finding),
        ),
        Content::Stated(stated) => (
            stated.text.clone(),
            stated.kind,
            "claim",
            lack_in_statement(claim, stated, grounds),
        ),
    };
    let mut missing: Vec<String> = claim.missing.iter().cloned().chain(lack).collect();
    let reported = claim.logs().any(Log::is_reported);
    if reported {
        missing.push("a reproduction here of what the log reports".into());
    }
    for id in &claim.depends_on {
        if !grounds
            .iter()
            .any(|ground| ground.id == *id && ground.verified)
        {
            missing.push(format!("{id} to be verified"));
        }
    }
    let edited = ages.iter().filter_map(|age| {
        if let Age::Stale(files) = age {
            Some(files)
        } else {
            None
        }
    });
    let edited_since: BTreeSet<_> = edited.flatten().cloned().collect();
    let is_test = matches!(
        claim.finding(),
        Some(Finding::Experiment(_) | Finding::Proof(_))
    );
    Link {
        id: claim.id,
        statement,
        kind,
        role: claim.statement().and_then(|stated| stated.role),
        class: claim.statement().and_then(|stated| stated.class),
        origin,
        evidence: claim
            .evidence
            .iter()
            .map(|evidence| evidence.cited.phrase())
            .collect(),
        depends_on: claim.depends_on.clone(),
        verified: missing.is_empty(),
        tested: missing.is_empty() && (is_test || grounds.iter().any(|ground| ground.tested)),
        missing,
        stale: ages.iter().any(|age| matches!(age, Age::Stale(_))),
        edited_since,
        reported,
        current: ages.iter().all(|age| *age == Age::Current),
    }
}

fn kind_of(finding: &Finding) -> Kind {
    if matches!(finding, Finding::Experiment(_)) {
        Kind::Hypothesis
    } else {
        Kind::Runtime
    }
}

fn lack_in_finding(finding: &Finding) -> Option<String> {
    let lack = match finding {
        Finding::Experiment(experiment) => match experiment.verdict {
            Verdict::Supported => return None,
            Verdict::Contradicted => {
                "another hypothesis, since the experiment contradicts this one"
            }
            Verdict::Inconclusive => "enough trials to settle it",
        },
        Finding::Proof(proof) if proof.verdict().0 != proof::Verdict::Proven => {
            "a test that fails without the fix and passes with it"
        }
        Finding::Check(check) if !check.status.success() => "a run that passes",
        _ => return None,
    };
    Some(lack.into())
}

fn lack_in_statement(claim: &Claim, stated: &Statement, grounds: &[&Link]) -> Option<String> {
    let cites_line = claim
        .evidence
        .iter()
        .any(|evidence| matches!(evidence.cited, Cited::Line { .. }));
    let cites_log = claim.logs().next().is_some();
    let rests_on = |kind| grounds.iter().any(|ground| ground.kind == kind);
    let (enough, lack) = match stated.kind {
        _ if stated.role == Some(Role::Criterion) => (
            cites_log || !grounds.is_empty(),
            "a run or a claim that meets it",
        ),
        Kind::Runtime => (
            cites_log || rests_on(Kind::Runtime),
            "a run or an event that shows it",
        ),
        Kind::Source => (
            cites_line || rests_on(Kind::Source),
            "the source line that shows it",
        ),
        Kind::Requirement => (
            cites_line || rests_on(Kind::Requirement),
            "the line that states it",
        ),
        Kind::Hypothesis => (
            grounds.iter().any(|ground| ground.tested),
            "a supported experiment or a proof to depend on",
        ),
    };
    (!enough).then(|| lack.into())
}
