//! What the user asks for: which functions get a probe, and what the probes record.

use std::path::PathBuf;

use clap::ValueEnum;

/// It names functions without reference to any one tree, so it can be applied to a copy as well.
#[derive(Default)]
pub struct ProbePlan {
    /// Files, folders, module paths, types, functions and globs.
    pub selectors: Vec<String>,
    /// Also take the functions that have changed.
    pub changed: Option<Since>,
    /// Also take the functions of the backtrace in this file; `-` is stdin.
    pub backtrace: Option<PathBuf>,
    /// Selectors for what to leave out.
    pub skips: Vec<String>,
    pub include: Vec<Include>,
    pub packages: clap_cargo::Workspace,
    pub detail: Detail,
}

/// The version of the code that changes are counted from.
pub enum Since {
    LastCommit,
    /// The commit at which the current branch left this revision.
    Revision(String),
}

/// What is left out unless it is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Include {
    /// Tests, benchmarks and code under `cfg(test)`
    Tests,
    /// The `fmt` methods of `Debug`, `Display` and the like
    Fmt,
}

/// What the probes record besides calls, arguments and results.
#[derive(Clone, Copy, Default)]
pub struct Detail {
    pub branches: bool,
    pub state: bool,
}
