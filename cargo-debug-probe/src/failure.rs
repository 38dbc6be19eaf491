//! How a command failed. `printed` reads that from its output, and `scene` lays it beside its
//! log, in which `cause` finds the call and `repetition` a loop. For a hang, `standstill` says what
//! each thread was doing, and `locks` whom it was waiting for. `symptom` knows a failure again in
//! another run.

mod cause;
mod locks;
mod printed;
mod repetition;
mod scene;
pub mod standstill;
pub mod symptom;

use std::fmt;

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub use self::cause::Cause;
pub use self::locks::begin_of_timeout;
pub use self::scene::{Scene, Stall, standstill_of};
use crate::host::process::Status;
use crate::runs::store::StoredRun;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub kind: Kind,
    pub message: String,
    /// `path:line`
    pub at: Option<String>,
    pub test: Option<String>,
    /// It is a panic that ended its process without unwinding.
    #[serde(skip)]
    has_aborted: bool,
    /// The run is still going, and is only taken for hung.
    #[serde(skip)]
    pub is_unfinished: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Panic,
    Assertion,
    /// A test or `main` returned `Err`.
    Error,
    Hang,
    /// Threads or tasks wait for each other's locks.
    Deadlock,
    /// A stack overflow or a signal.
    Crash,
    /// Nothing is known but an exit status.
    Exit,
    /// The user has pointed at a wrong value or text, which is the message.
    Output,
}

impl Failure {
    /// One for each test that failed, or else one for the command. The one to explain is first.
    pub fn all_of(stored: &StoredRun) -> Result<Vec<Self>> {
        match stored.run.status().filter(|_| stored.run.failed()) {
            Some(status) => Ok(printed::failures(&stored.output()?, status)),
            None => Ok(Vec::new()),
        }
    }

    /// The first in the end of a failed command's output.
    pub fn first_in(output: &str, status: Status) -> Option<Self> {
        printed::failures(output, status).into_iter().next()
    }

    /// For a run that is still going.
    pub fn unfinished() -> Self {
        Self {
            is_unfinished: true,
            ..Self::new(Kind::Hang, "it is still running")
        }
    }

    pub fn of_wrong(text: &str) -> Self {
        Self::new(Kind::Output, text)
    }

    /// Whether it is the same failure in another run. A message may have times and addresses in it.
    pub fn is_like(&self, other: &Self) -> bool {
        self.at == other.at && self.is_like_but_for_its_place(other)
    }

    /// As [`Self::is_like`], but an edit in between may have moved its line.
    pub fn may_be(&self, other: &Self) -> bool {
        let is_same_spot = self.at == other.at || self.message == other.message;
        is_same_spot && self.is_like_but_for_its_place(other)
    }

    fn is_like_but_for_its_place(&self, other: &Self) -> bool {
        let tests_agree = self.test.is_none() || other.test.is_none() || self.test == other.test;
        let says_only_this = matches!(self.kind, Kind::Crash | Kind::Exit | Kind::Output);
        self.kind == other.kind && tests_agree && (!says_only_this || self.message == other.message)
    }

    /// The two values that `assert_eq!` or `assert_ne!` compared.
    pub fn sides(&self) -> Option<[&str; 2]> {
        let side = |label: &str| {
            let mut lines = self.message.lines();
            lines.find_map(|line| line.trim_start().strip_prefix(label))
        };
        Some([side("left: ")?, side("right: ")?]).filter(|_| self.kind == Kind::Assertion)
    }

    pub fn is_stack_overflow(&self) -> bool {
        self.kind == Kind::Crash && self.message == printed::STACK_OVERFLOW
    }

    fn new(kind: Kind, message: &str) -> Self {
        Self {
            kind,
            message: message.into(),
            at: None,
            test: None,
            has_aborted: false,
            is_unfinished: false,
        }
    }

    fn of_panic(message: &str, at: Option<&str>) -> Self {
        let is_assertion = message.starts_with("assertion ");
        let kind = if is_assertion {
            Kind::Assertion
        } else {
            Kind::Panic
        };
        Self {
            // Doctests that are built together have a place in a temporary file, which is gone.
            at: (at.filter(|at| !at.contains("rustdoctest"))).map(|at| at.replace('\\', "/")),
            ..Self::new(kind, message)
        }
    }
}

/// What happened, to follow "the test" or "the command".
impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Panic => "panicked",
            Self::Assertion => "failed an assertion",
            Self::Error => "returned an error",
            Self::Hang => "hung",
            Self::Deadlock => "deadlocked",
            Self::Crash => "crashed",
            Self::Exit => "failed",
            Self::Output => "gave a wrong value",
        })
    }
}
