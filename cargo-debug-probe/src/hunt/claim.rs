//! One link of the evidence chain: what is claimed, on what evidence, and on which other claims.

mod evidence;
mod finding;
mod wording;

use std::fmt;
use std::str::FromStr;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

pub use self::evidence::{Cited, CitedLog, Evidence};
pub use self::finding::{
    Bisection, Check, Divergence, Explanation, Finding, Origin, Purpose, Reduction,
};
pub use self::wording::place;
use crate::runs::run::Run;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Claim {
    pub id: Id,
    pub recorded: DateTime<Utc>,
    pub content: Content,
    pub evidence: Vec<Evidence>,
    pub depends_on: Vec<Id>,
    /// What its author knows to be lacking.
    pub missing: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    /// By one of our commands.
    Found(Finding),
    /// By the user, with `claim`.
    Stated(Statement),
}

/// A claim in the user's own words.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Statement {
    pub text: String,
    pub kind: ClaimKind,
    pub role: Option<ClaimRole>,
    pub class: Option<Class>,
}

/// A claim's number within its hunt, written `c3`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Id(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum ClaimKind {
    /// Seen in a run
    Runtime,
    /// Read in the source
    Source,
    /// What the program is meant to do
    Requirement,
    /// Believed, until an experiment or a proof bears it out
    Hypothesis,
}

/// The part of the report that a statement fills.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum ClaimRole {
    /// What the hunt set out to answer
    Question,
    /// What it covers and leaves out
    Scope,
    /// A condition for calling it done
    Criterion,
    /// The promise that the bug breaks
    Contract,
    /// What sets the bug off
    Trigger,
    /// How the trigger leads to the failure
    Mechanism,
    /// What in the design allowed it
    Contributor,
    /// The change that mends it
    Correction,
    /// Who must do what next
    Handoff,
}

/// What a correction changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    /// The program's behaviour
    Product,
    /// The agreement between two parts
    Interface,
    /// What a test expects
    TestOracle,
    /// How tests are set up or run
    Harness,
    /// A decision on what is intended
    Intent,
}

impl Claim {
    /// It gets its id when it is stored.
    pub fn new(content: Content, evidence: Vec<Evidence>) -> Self {
        Self {
            id: Id(0),
            recorded: Utc::now(),
            content,
            evidence,
            depends_on: Vec::new(),
            missing: Vec::new(),
        }
    }

    pub fn found(finding: Finding, evidence: Vec<Evidence>) -> Self {
        Self::new(Content::Found(finding), evidence)
    }

    pub fn finding(&self) -> Option<&Finding> {
        match &self.content {
            Content::Found(finding) => Some(finding),
            Content::Stated(_) => None,
        }
    }

    pub fn statement(&self) -> Option<&Statement> {
        match &self.content {
            Content::Found(_) => None,
            Content::Stated(statement) => Some(statement),
        }
    }

    pub fn role(&self) -> Option<ClaimRole> {
        self.statement()?.role
    }

    /// Whether it only frames the report, as the question does, and so is no link of the chain.
    pub fn is_framing(&self) -> bool {
        matches!(
            self.role(),
            Some(ClaimRole::Question | ClaimRole::Scope | ClaimRole::Handoff)
        )
    }

    pub fn kind(&self) -> ClaimKind {
        match &self.content {
            Content::Found(Finding::Experiment(_)) => ClaimKind::Hypothesis,
            Content::Found(_) => ClaimKind::Runtime,
            Content::Stated(stated) => stated.kind,
        }
    }

    pub fn origin(&self) -> Origin {
        self.finding().map_or(Origin::Claim, Finding::origin)
    }

    pub fn logs(&self) -> impl Iterator<Item = &CitedLog> {
        self.evidence
            .iter()
            .filter_map(|evidence| evidence.cited.log())
    }

    /// The runs that it cites.
    pub fn runs(&self) -> impl Iterator<Item = &Run> {
        self.logs().filter_map(CitedLog::run)
    }

    /// What `why` found, if that is this claim and it is about this run.
    pub fn explanation_of(&self, run: &Run) -> Option<&Explanation> {
        let mut cited = self.runs();
        match self.finding()? {
            Finding::Explanation(found) if cited.any(|it| it.started == run.started) => Some(found),
            _ => None,
        }
    }

    /// The text of the first source line that it cites.
    pub fn cited_line(&self) -> Option<&str> {
        self.evidence
            .iter()
            .find_map(|evidence| evidence.cited.line_text())
    }

    /// Whether this answers the same question as an older claim, so that the older one adds
    /// nothing.
    ///
    /// Trials are never replaced: keeping only the last of several would let one repeat them until
    /// they agree.
    pub fn replaces(&self, older: &Self) -> bool {
        let (Some(new), Some(old)) = (self.finding(), older.finding()) else {
            return false;
        };
        match (new, old) {
            (Finding::Proof(_), Finding::Proof(_)) => old.is_inconclusive_proof(),
            (Finding::Check(new), Finding::Check(old)) => {
                new.purpose == old.purpose && !self.is_of_same_code(older)
            }
            (Finding::Probes { .. }, Finding::Probes { .. }) => true,
            (Finding::Flow { file: new, .. }, Finding::Flow { file: old, .. }) => {
                new == old && self.cites_same_logs(older)
            }
            (Finding::Divergence { .. }, Finding::Divergence { .. })
            | (Finding::Explanation(_), Finding::Explanation(_)) => self.cites_same_logs(older),
            _ => false,
        }
    }

    fn cites_same_logs(&self, other: &Self) -> bool {
        let ours = self.logs().map(CitedLog::identity);
        ours.eq(other.logs().map(CitedLog::identity))
    }

    fn is_of_same_code(&self, other: &Self) -> bool {
        let ours = self.evidence.iter().map(|evidence| &evidence.sources);
        ours.eq(other.evidence.iter().map(|evidence| &evidence.sources))
    }
}

impl Statement {
    /// What a statement is where its author did not say. A cause is a hypothesis, whatever it
    /// cites.
    pub fn default_kind(role: Option<ClaimRole>, evidence: &[Evidence]) -> ClaimKind {
        let cites_log = evidence
            .iter()
            .any(|evidence| evidence.cited.log().is_some());
        match role {
            Some(ClaimRole::Contract | ClaimRole::Criterion) => ClaimKind::Requirement,
            Some(ClaimRole::Trigger | ClaimRole::Mechanism | ClaimRole::Correction) => {
                ClaimKind::Hypothesis
            }
            _ if cites_log => ClaimKind::Runtime,
            _ if !evidence.is_empty() => ClaimKind::Source,
            _ => ClaimKind::Hypothesis,
        }
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "c{}", self.0)
    }
}

impl FromStr for Id {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = text.strip_prefix('c').unwrap_or(text);
        number
            .parse()
            .map(Self)
            .map_err(|_| format!("`{text}` is not a claim's id, such as `c3`"))
    }
}

impl From<Id> for String {
    fn from(id: Id) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for Id {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}
