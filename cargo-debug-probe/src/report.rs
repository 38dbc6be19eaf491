//! What a hunt established, gathered for a reviewer. Nothing here is inferred: a part that nobody
//! supplied is empty.

pub mod checklist;
pub mod facts;

use serde::Serialize;

use self::checklist::Item;
use crate::host::process::Status;
use crate::hunt::chain::Link;
use crate::hunt::claim::{Claim, Divergence, Finding, Id, Log, Role};
use crate::prove::proof::Proof;
use crate::runs::run::Run;
use crate::trials::result::{Rate, Suspect};

#[derive(Debug, Serialize)]
pub struct Report {
    pub question: Option<String>,
    pub scope: Option<String>,
    pub criteria: Vec<Criterion>,
    pub contract: Vec<Id>,
    pub reproduction: Option<Reproduction>,
    pub claims: Vec<Link>,
    #[serde(flatten)]
    pub trace: Trace,
    pub rates: Vec<Rate>,
    pub suspects: Vec<Suspect>,
    pub first_divergence: Option<Located>,
    pub root_cause: RootCause,
    pub correction: Vec<Id>,
    pub handoff: Vec<String>,
    pub validation: Vec<Id>,
    pub proof: Option<Proof>,
    pub unverified: Vec<Id>,
    pub checklist: Vec<Item>,
    /// Every criterion is met and every item of the checklist has passed.
    pub complete: bool,
}

#[derive(Debug, Serialize)]
pub struct Criterion {
    pub claim: Id,
    pub met: bool,
}

#[derive(Debug, Serialize)]
pub struct Reproduction {
    pub run: String,
    pub commit: Option<String>,
    pub dirty: Option<bool>,
    pub command: String,
    pub cwd: String,
    pub toolchain: Option<String>,
    pub status: Option<Status>,
    pub output: Option<String>,
}

/// What the reproduction's log shows, as text.
#[derive(Debug, Default, Serialize)]
pub struct Trace {
    pub flow: Option<String>,
    pub numbers: Vec<String>,
    pub ordering: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Located {
    pub claim: Id,
    #[serde(flatten)]
    pub divergence: Divergence,
    pub last_changed: Option<Blame>,
}

/// The commit that last changed a line.
#[derive(Debug, Serialize)]
pub struct Blame {
    pub commit: String,
    pub date: String,
    pub subject: String,
}

#[derive(Debug, Serialize)]
pub struct RootCause {
    pub established: bool,
    pub trigger: Vec<Id>,
    pub mechanism: Vec<Id>,
    pub contributors: Vec<Id>,
}

/// What was read from outside the claims.
pub struct Facts<'a> {
    pub reproduction: Option<&'a Run>,
    pub trace: Trace,
    pub blame: Option<Blame>,
    pub checklist: Vec<Item>,
}

impl Report {
    pub fn new(claims: &[Claim], chain: Vec<Link>, facts: Facts<'_>) -> Self {
        let stated = |role| {
            claims
                .iter()
                .filter_map(Claim::statement)
                .filter(move |stated| stated.role == Some(role))
        };
        let ids = |keep: &dyn Fn(&Link) -> bool| {
            chain
                .iter()
                .filter(|link| keep(link))
                .map(|link| link.id)
                .collect()
        };
        let with_role = |role| ids(&|link| link.role == Some(role));
        let established = |role| {
            chain
                .iter()
                .any(|link| link.role == Some(role) && link.verified)
        };
        let findings = || claims.iter().filter_map(Claim::finding);
        let validates = |claim: &&Claim| {
            matches!(
                claim.finding(),
                Some(Finding::Experiment(_) | Finding::Proof(_) | Finding::Check(_))
            )
        };
        let criteria = criteria(&chain);
        Self {
            question: stated(Role::Question)
                .next_back()
                .map(|stated| stated.text.clone()),
            scope: stated(Role::Scope)
                .next_back()
                .map(|stated| stated.text.clone()),
            complete: criteria.iter().all(|criterion| criterion.met)
                && facts.checklist.iter().all(Item::passed),
            criteria,
            contract: with_role(Role::Contract),
            reproduction: facts.reproduction.map(Reproduction::of),
            trace: facts.trace,
            rates: findings().flat_map(Finding::rates).cloned().collect(),
            suspects: newest_suspects(claims)
                .map_or_else(Vec::new, |(_, suspects)| suspects.to_vec()),
            first_divergence: newest_divergence(claims).map(|(claim, divergence)| Located {
                claim: claim.id,
                divergence: divergence.clone(),
                last_changed: facts.blame,
            }),
            root_cause: RootCause {
                established: established(Role::Trigger) && established(Role::Mechanism),
                trigger: with_role(Role::Trigger),
                mechanism: with_role(Role::Mechanism),
                contributors: with_role(Role::Contributor),
            },
            correction: with_role(Role::Correction),
            handoff: stated(Role::Handoff)
                .map(|stated| stated.text.clone())
                .collect(),
            validation: claims
                .iter()
                .filter(validates)
                .map(|claim| claim.id)
                .collect(),
            proof: newest_proof(claims).map(|(_, proof)| proof.clone()),
            unverified: ids(&|link| !link.verified),
            checklist: facts.checklist,
            claims: chain,
        }
    }

    pub fn link(&self, id: Id) -> Option<&Link> {
        self.claims.iter().find(|link| link.id == id)
    }
}

/// A criterion speaks of the code as it is now, so stale evidence does not meet it.
fn criteria(chain: &[Link]) -> Vec<Criterion> {
    let criteria = chain
        .iter()
        .filter(|link| link.role == Some(Role::Criterion));
    let stale_ground = |link: &Link| {
        chain
            .iter()
            .any(|ground| link.depends_on.contains(&ground.id) && ground.stale)
    };
    criteria
        .map(|link| Criterion {
            claim: link.id,
            met: link.verified && !link.stale && !stale_ground(link),
        })
        .collect()
}

impl Reproduction {
    fn of(run: &Run) -> Self {
        let output = run.end.as_ref().and_then(|end| end.output.as_deref());
        Self {
            run: run.name.clone(),
            commit: run.setting.commit.clone(),
            dirty: run.setting.dirty,
            command: run.command_line(),
            cwd: run.cwd.clone(),
            toolchain: run.setting.toolchain.clone(),
            status: run.end.as_ref().map(|end| end.status),
            output: output.map(|output| crate::runs::test_output::tail(output, 25)),
        }
    }
}

fn newest<'a, T>(
    claims: &'a [Claim],
    pick: impl Fn(&'a Finding) -> Option<T>,
) -> Option<(&'a Claim, T)> {
    claims
        .iter()
        .rev()
        .find_map(|claim| Some((claim, pick(claim.finding()?)?)))
}

pub fn newest_divergence(claims: &[Claim]) -> Option<(&Claim, &Divergence)> {
    newest(claims, |finding| {
        if let Finding::Divergence { first } = finding {
            first.as_ref()
        } else {
            None
        }
    })
}

pub fn newest_suspects(claims: &[Claim]) -> Option<(&Claim, &[Suspect])> {
    newest(claims, |finding| match finding {
        Finding::Trials { suspects, .. } if !suspects.is_empty() => Some(&suspects[..]),
        _ => None,
    })
}

fn newest_proof(claims: &[Claim]) -> Option<(&Claim, &Proof)> {
    newest(claims, |finding| {
        if let Finding::Proof(proof) = finding {
            Some(&**proof)
        } else {
            None
        }
    })
}

/// The run that shows the bug: the bad side of the divergence, or else the newest that failed.
pub fn reproduction<'a>(claims: &'a [Claim], runs: &'a [Run]) -> Option<&'a Run> {
    let sides = newest_divergence(claims)
        .map(|(claim, _)| claim.logs().filter_map(Log::run).collect::<Vec<_>>());
    let bad = newest_divergence(claims).and_then(|(claim, _)| claim.logs().nth(1)?.run());
    // `diff` given the failing run first still shows which of the two it is.
    let diverged = sides
        .into_iter()
        .flatten()
        .rfind(|run| has_failed(run))
        .or(bad);
    let cited = claims.iter().flat_map(Claim::logs).filter_map(Log::run);
    diverged.or_else(|| {
        runs.iter()
            .chain(cited)
            .filter(|run| has_failed(run))
            .max_by_key(|run| run.started)
    })
}

pub fn has_failed(run: &Run) -> bool {
    run.end.as_ref().is_some_and(|end| {
        !end.status.success() && end.status != Status::Interrupted && !end.build_failed
    })
}
