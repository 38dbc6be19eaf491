//! One link of the evidence chain: what is claimed, on what evidence, and on which other claims.

mod finding;
pub mod wording;

use std::fmt;
use std::str::FromStr;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

pub use self::finding::{Check, Divergence, Finding, Purpose};
use crate::prove::proof;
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
    Found(Finding),
    Stated(Statement),
}

/// A claim in the user's own words.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Statement {
    pub text: String,
    pub kind: Kind,
    pub role: Option<Role>,
    pub class: Option<Class>,
}

/// A claim's number within its hunt, written `c3`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Id(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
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
pub enum Role {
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

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Evidence {
    pub cited: Cited,
    /// The id of the [`sources::Sources`] that it came from, where that is known.
    pub sources: Option<String>,
}

/// Each is a copy, since a run can be replaced and a line edited.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cited {
    Log(Log),
    Event {
        log: Log,
        event: String,
        count: u64,
        first: String,
    },
    Line {
        path: String,
        line: usize,
        text: String,
    },
    Command {
        command: String,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Log {
    Run(Box<Run>),
    /// `reported` is set where nothing shows that it was written in this workspace.
    File {
        path: String,
        modified: Option<DateTime<Utc>>,
        reported: bool,
    },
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

    /// Whether it only frames the report, as the question does, and so is no link of the chain.
    pub fn is_framing(&self) -> bool {
        matches!(
            self.statement().and_then(|stated| stated.role),
            Some(Role::Question | Role::Scope | Role::Handoff)
        )
    }

    pub fn logs(&self) -> impl Iterator<Item = &Log> {
        self.evidence
            .iter()
            .filter_map(|evidence| evidence.cited.log())
    }

    /// Whether this answers the same question as an older claim, so that the older one adds
    /// nothing.
    ///
    /// Trials are never replaced: keeping only the last of several would let one repeat them until
    /// they agree.
    pub fn replaces(&self, older: &Self) -> bool {
        let same_logs = || {
            self.logs()
                .map(Log::identity)
                .eq(older.logs().map(Log::identity))
        };
        let same_sources = || {
            self.evidence
                .iter()
                .map(|e| &e.sources)
                .eq(older.evidence.iter().map(|e| &e.sources))
        };
        match (self.finding(), older.finding()) {
            (Some(Finding::Proof(_)), Some(Finding::Proof(old))) => {
                old.verdict().0 == proof::Verdict::Inconclusive
            }
            (Some(Finding::Check(new)), Some(Finding::Check(old))) => {
                new.purpose == old.purpose && !same_sources()
            }
            (Some(Finding::Probes { .. }), Some(Finding::Probes { .. })) => true,
            (Some(Finding::Flow { file, .. }), Some(Finding::Flow { file: old, .. })) => {
                file == old && same_logs()
            }
            (Some(Finding::Divergence { .. }), Some(Finding::Divergence { .. })) => same_logs(),
            _ => false,
        }
    }
}

impl Statement {
    /// What a statement is where its author did not say. A cause is a hypothesis, whatever it
    /// cites.
    pub fn default_kind(role: Option<Role>, evidence: &[Evidence]) -> Kind {
        match role {
            Some(Role::Contract | Role::Criterion) => Kind::Requirement,
            Some(Role::Trigger | Role::Mechanism | Role::Correction) => Kind::Hypothesis,
            _ if evidence
                .iter()
                .any(|evidence| evidence.cited.log().is_some()) =>
            {
                Kind::Runtime
            }
            _ if !evidence.is_empty() => Kind::Source,
            _ => Kind::Hypothesis,
        }
    }
}

impl Cited {
    pub fn log(&self) -> Option<&Log> {
        match self {
            Self::Log(log) | Self::Event { log, .. } => Some(log),
            Self::Line { .. } | Self::Command { .. } => None,
        }
    }
}

impl Log {
    pub fn run(&self) -> Option<&Run> {
        match self {
            Self::Run(run) => Some(run),
            Self::File { .. } => None,
        }
    }

    pub fn is_reported(&self) -> bool {
        matches!(self, Self::File { reported: true, .. })
    }

    fn identity(&self) -> (&str, Option<DateTime<Utc>>) {
        match self {
            Self::Run(run) => (&run.name, Some(run.started)),
            Self::File { path, modified, .. } => (path, *modified),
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
