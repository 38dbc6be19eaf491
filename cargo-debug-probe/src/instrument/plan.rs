//! What the user asks for: which functions get a probe, and what the probes record.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::draft::Draft;
use super::part::Additions;
use super::select::Selected;
use super::spelling::Spellings;
use super::{BuildTree, Watch};
use crate::host::cargo::modules;
use crate::source::outline::SourceFile;

/// It names functions without reference to any one tree, so it can be applied to a copy as well.
#[derive(Clone, Default)]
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
    /// The function of each is among the selectors.
    pub watches: Vec<Watch>,
    /// At build time too, see only what has `Debug` where the probe stands.
    pub is_shallow: bool,
    /// The build serves one run, in which nobody reads a backtrace. So a probed crate needs neither
    /// debug info nor an incremental cache, which are over a third of its time.
    pub is_throwaway: bool,
}

/// The version of the code that changes are counted from.
#[derive(Clone)]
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
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Detail {
    pub branches: bool,
    pub state: bool,
    pub locals: bool,
    pub waits: bool,
}

impl ProbePlan {
    /// Takes every function of the workspace, and those of its tests.
    pub fn select_everything(&mut self) {
        self.packages.workspace = true;
        self.selectors.push("*".into());
        self.include = vec![Include::Tests];
    }

    /// Whether it names functions, or at least whole packages.
    pub fn selects_something(&self) -> bool {
        let packages = &self.packages;
        self.names_functions() || !packages.package.is_empty() || packages.workspace || packages.all
    }

    pub(super) fn names_functions(&self) -> bool {
        !self.selectors.is_empty() || self.changed.is_some() || self.backtrace.is_some()
    }

    /// The probes of the selected functions with the watches, and those watches by their file.
    pub(super) fn draft<'a>(
        &self,
        files: &'a [SourceFile],
        spellings: &Spellings,
        selected: &[Selected],
        tree: &BuildTree,
    ) -> Result<(Draft<'a>, BTreeMap<usize, Additions>)> {
        let mut watches = BTreeMap::<_, Additions>::new();
        for watch in &self.watches {
            let file = watch.file_among(files, &tree.bases())?;
            watches.entry(file).or_default().watches.push(watch.clone());
        }
        let detail = self.detail;
        modules::parsers()?.install(|| {
            let mut draft = Draft::new(files, spellings, selected, detail);
            for (&file, additions) in &watches {
                draft.add(file, additions, spellings)?;
            }
            Ok((draft, watches))
        })
    }

    /// The flags of `run` that ask for this plan.
    pub fn flags(&self) -> Vec<String> {
        let include = self.include.iter().filter_map(Include::to_possible_value);
        let include: Vec<_> = include.map(|it| it.get_name().to_owned()).collect();
        let watches = self.watches.iter().map(Watch::to_string).collect();
        let mut flags = Vec::new();
        for (flag, values) in [
            ("--probe", &self.selectors),
            ("--watch", &watches),
            ("--skip", &self.skips),
            ("--include", &include),
            ("--package", &self.packages.package),
            ("--exclude", &self.packages.exclude),
        ] {
            flags.extend(values.iter().map(|value| format!("{flag}={value}")));
        }
        flags.extend(self.changed.as_ref().map(|since| match since {
            Since::LastCommit => "--changed".to_owned(),
            Since::Revision(revision) => format!("--changed={revision}"),
        }));
        if let Some(file) = &self.backtrace {
            flags.push(format!("--from-backtrace={}", file.display()));
        }
        for (flag, is_set) in [
            ("--workspace", self.packages.workspace || self.packages.all),
            ("--branches", self.detail.branches),
            ("--state", self.detail.state),
            ("--locals", self.detail.locals),
            ("--waits", self.detail.waits),
            ("--shallow", self.is_shallow),
        ] {
            flags.extend(is_set.then(|| flag.to_owned()));
        }
        flags
    }
}
