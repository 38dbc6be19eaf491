//! What a hunt established, gathered for a reviewer. Nothing here is inferred: a part that nobody
//! supplied is empty.

mod blame;
pub mod case;
pub mod cause;
pub mod checker;
pub mod checklist;
mod select;
mod subject;
pub mod trace;

use std::path::Path;

use serde::Serialize;

use self::blame::Blame;
use self::cause::Cause;
use self::checklist::{Item, Topic};
use self::subject::Subject;
use crate::failure::Failure;
use crate::host::process::Status;
use crate::host::workspace::Workspace;
use crate::hunt::chain::Link;
use crate::hunt::claim::{Claim, ClaimRole, Divergence, Finding, Id};
use crate::prove::proof::Proof;
use crate::runs::run::Run;
use crate::runs::test_output::{tail, without_backtraces};
use crate::scratch::moved;
use crate::trials::result::{Rate, Suspect};

/// How many of the last lines of the reproduction's output are quoted.
const OUTPUT_LINES: usize = 25;

#[derive(Serialize)]
pub struct Report {
    pub question: Option<String>,
    pub scope: Option<String>,
    pub criteria: Vec<Criterion>,
    pub contract: Vec<Id>,
    pub reproduction: Option<Reproduction>,
    /// How the reproduction failed.
    pub failure: Option<Failure>,
    pub cause: Option<Cause>,
    /// What `bisect` and `reduce` add to the failure. The JSON has that among the claims.
    #[serde(skip)]
    pub narrowings: Vec<String>,
    /// That of the newest trials in which the reproduction's command failed in the same way.
    #[serde(skip)]
    pub failure_rate: Option<Rate>,
    /// The newest proof is not older than this failure, which may be another than it was for.
    #[serde(skip)]
    pub proof_is_of_this_failure: bool,
    /// That proof holds, and the code has not changed since.
    #[serde(skip)]
    is_fixed: bool,
    pub claims: Vec<Link>,
    #[serde(flatten)]
    pub trace: TraceText,
    pub rates: Vec<Rate>,
    pub suspects: Vec<Suspect>,
    pub first_divergence: Option<FirstDivergence>,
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

#[derive(Serialize)]
pub struct Criterion {
    pub claim: Id,
    pub met: bool,
}

#[derive(Serialize)]
pub struct Reproduction {
    pub run: String,
    pub commit: Option<String>,
    pub dirty: Option<bool>,
    pub command: String,
    /// The flags that asked for probes at build time.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub plan: Vec<String>,
    pub cwd: String,
    pub toolchain: Option<String>,
    pub status: Option<Status>,
    pub output: Option<String>,
}

/// What the reproduction's log shows, as text.
#[derive(Default, Serialize)]
pub struct TraceText {
    pub flow: Option<String>,
    pub numbers: Vec<String>,
    pub ordering: Option<String>,
}

#[derive(Serialize)]
pub struct FirstDivergence {
    pub claim: Id,
    #[serde(flatten)]
    pub divergence: Divergence,
    pub last_changed: Option<Blame>,
}

#[derive(Serialize)]
pub struct RootCause {
    /// A trigger and a mechanism have both been stated, with the support that their kinds need.
    pub established: bool,
    pub trigger: Vec<Id>,
    pub mechanism: Vec<Id>,
    pub contributors: Vec<Id>,
}

/// What the hunt needs next, to be complete.
pub enum NextStep {
    Prove,
    Strip,
    RunChecks,
    /// No suspect is in the fix, and the author has not said what was wrong.
    StateCause,
    Share,
}

/// What was read from outside the claims.
struct Facts {
    reproduction: Option<Reproduction>,
    subject: Option<Subject>,
    trace: TraceText,
    blame: Option<Blame>,
    checklist: Vec<Item>,
}

impl Report {
    fn new(claims: &[Claim], chain: Vec<Link>, facts: Facts) -> Self {
        let criteria = criteria(&chain);
        let complete = criteria.iter().all(|criterion| criterion.met)
            && facts.checklist.iter().all(Item::passed);
        let first_divergence =
            select::newest_divergence(claims).map(|(claim, divergence)| FirstDivergence {
                claim: claim.id,
                divergence: divergence.clone(),
                last_changed: facts.blame,
            });
        let subject = facts.subject.as_ref();
        let is_of_subject = |claim: &&Claim| subject.is_none_or(|it| it.is_that_of(claim));
        let same: Vec<_> = claims.iter().filter(is_of_subject).cloned().collect();
        let shows_it = |rate: &&Rate| {
            rate.failures > 0 && subject.is_some_and(|it| it.run.command_line() == rate.command)
        };
        let own_proof = select::newest_proof(claims).filter(|(claim, _)| is_of_subject(claim));
        let is_proven = |item: &Item| item.topic == Topic::TestProven && item.passed();
        let fix = own_proof.filter(|_| facts.checklist.iter().any(is_proven));
        Self {
            question: texts(claims, ClaimRole::Question).pop(),
            scope: texts(claims, ClaimRole::Scope).pop(),
            criteria,
            contract: ids(&chain, ClaimRole::Contract),
            reproduction: facts.reproduction,
            failure: subject.and_then(|it| it.failure.clone()),
            cause: Cause::among(claims, &same, fix.map_or(&[], |(_, proof)| &proof.fix)),
            narrowings: select::narrowings(&same),
            failure_rate: select::rates(&same).into_iter().rfind(shows_it).cloned(),
            proof_is_of_this_failure: own_proof.is_some(),
            is_fixed: fix.is_some(),
            trace: facts.trace,
            rates: select::rates(claims).into_iter().cloned().collect(),
            suspects: select::newest_suspects(claims).to_vec(),
            first_divergence,
            root_cause: RootCause::of(&chain),
            correction: ids(&chain, ClaimRole::Correction),
            handoff: texts(claims, ClaimRole::Handoff),
            validation: validation(claims),
            proof: select::newest_proof(claims).map(|(_, proof)| proof.clone()),
            unverified: chain
                .iter()
                .filter(|link| !link.verified)
                .map(|link| link.id)
                .collect(),
            checklist: facts.checklist,
            complete,
            claims: chain,
        }
    }

    pub fn link(&self, id: Id) -> Option<&Link> {
        self.claims.iter().find(|link| link.id == id)
    }

    pub fn checks_passed(&self) -> usize {
        self.checklist.iter().filter(|item| item.passed()).count()
    }

    /// The proof, if its test failed without the fix, so that its output shows the bug.
    pub fn proof_with_failure(&self) -> Option<&Proof> {
        let proof = self.proof.as_ref()?;
        (proof.without_fix.failures > 0).then_some(proof)
    }

    /// The newest command that is known to run a test of the bug.
    pub fn test_command(&self) -> Option<&str> {
        let is_test = self.failure.as_ref().is_some_and(|it| it.test.is_some());
        let failing = self.reproduction.as_ref().filter(|_| is_test);
        let proof = self
            .proof
            .as_ref()
            .filter(|_| self.proof_is_of_this_failure);
        proof
            .map(|it| &*it.command)
            .or(failing.map(|run| &*run.command))
    }

    /// The proof, if it shows that the code as it is now has this failure fixed.
    pub fn proven_fix(&self) -> Option<&Proof> {
        self.proof.as_ref().filter(|_| self.is_fixed)
    }

    pub fn next_step(&self) -> NextStep {
        let is_open = |topic| {
            let mut items = self.checklist.iter();
            items.any(|item| item.topic == topic && !item.passed())
        };
        // An exit status of 0 cannot show that the bug is gone.
        let status = self.reproduction.as_ref().and_then(|run| run.status);
        let can_reproduce = status.is_some_and(|status| !status.success());
        if !self.is_fixed {
            NextStep::Prove
        } else if is_open(Topic::NoProbeLeft) {
            NextStep::Strip
        } else if is_open(Topic::ProjectCheck)
            || (can_reproduce && is_open(Topic::ReproductionClean))
        {
            NextStep::RunChecks
        } else if self.root_cause.mechanism.is_empty()
            && (self.cause.as_ref()).is_none_or(|cause| cause.is_fixed == Some(false))
        {
            NextStep::StateCause
        } else {
            NextStep::Share
        }
    }
}

impl RootCause {
    fn of(chain: &[Link]) -> Self {
        let is_verified = |role| {
            chain
                .iter()
                .any(|link| link.role == Some(role) && link.verified)
        };
        Self {
            established: is_verified(ClaimRole::Trigger) && is_verified(ClaimRole::Mechanism),
            trigger: ids(chain, ClaimRole::Trigger),
            mechanism: ids(chain, ClaimRole::Mechanism),
            contributors: ids(chain, ClaimRole::Contributor),
        }
    }
}

impl Reproduction {
    fn of(run: &Run, plan: Vec<String>) -> Self {
        let output = run.end.as_ref().and_then(|end| end.output.as_deref());
        Self {
            run: run.name.clone(),
            commit: run.setting.commit.clone(),
            dirty: run.setting.dirty,
            command: run.command_line(),
            plan,
            cwd: run.cwd.clone(),
            toolchain: run.setting.toolchain.clone(),
            status: run.status(),
            output: output.map(|output| tail(&without_backtraces(output), OUTPUT_LINES)),
        }
    }
}

/// What the user stated in this role, oldest first.
fn texts(claims: &[Claim], role: ClaimRole) -> Vec<String> {
    claims
        .iter()
        .filter_map(Claim::statement)
        .filter(|stated| stated.role == Some(role))
        .map(|stated| stated.text.clone())
        .collect()
}

fn ids(chain: &[Link], role: ClaimRole) -> Vec<Id> {
    chain
        .iter()
        .filter(|link| link.role == Some(role))
        .map(|link| link.id)
        .collect()
}

/// The experiments, proofs and closing checks.
fn validation(claims: &[Claim]) -> Vec<Id> {
    let validates = |finding: &Finding| finding.is_test() || matches!(finding, Finding::Check(_));
    claims
        .iter()
        .filter(|claim| claim.finding().is_some_and(validates))
        .map(|claim| claim.id)
        .collect()
}

/// A criterion speaks of the code as it is now, so stale evidence does not meet it.
fn criteria(chain: &[Link]) -> Vec<Criterion> {
    let mut criteria = Vec::new();
    for link in chain
        .iter()
        .filter(|link| link.role == Some(ClaimRole::Criterion))
    {
        let rests_on_stale = chain
            .iter()
            .any(|ground| ground.stale && link.depends_on.contains(&ground.id));
        criteria.push(Criterion {
            claim: link.id,
            met: link.verified && !link.stale && !rests_on_stale,
        });
    }
    criteria
}

/// A report is passed on, so it does not say where on this machine the project or the user's home
/// is.
pub fn without_local_paths(workspace: &Workspace, text: &str) -> String {
    let text = moved(text, &workspace.root, ".".as_ref());
    // The root of the file system would match every path.
    let replaced = |text: String, folder: Option<&Path>, name: &str| match folder {
        Some(folder) if folder.parent().is_some() => moved(&text, folder, name.as_ref()),
        _ => text,
    };
    let text = replaced(text, home::home_dir().as_deref(), "~");
    // A dependency at a path often lies beside the workspace.
    replaced(text, workspace.root.parent(), "..")
}
