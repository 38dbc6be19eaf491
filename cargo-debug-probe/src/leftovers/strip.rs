//! `strip`: takes everything of ours out of the work tree or the index, and tells what it did.

pub mod copy;
pub mod index;
pub mod some;
pub mod work_tree;

use std::path::Path;

use serde::Serialize;

use super::plan::StripPlan;
use super::survey::{Leftover, Survey};
use crate::exit::Exit;
use crate::host::workspace::Workspace;
use crate::source::edit::Change;

/// The flags of the same names.
pub struct StripOptions {
    pub keep_logs: bool,
    pub all_jsonl: bool,
    pub purge: bool,
    pub force: bool,
    pub dry_run: bool,
}

/// What `strip` removed, and what it left for the user to decide.
#[derive(Default, Serialize)]
pub struct Stripped {
    pub dry_run: bool,
    pub staged: bool,
    /// How many attributes and calls were removed.
    pub probes: usize,
    /// The sources, manifests and lockfiles that changed.
    pub files: Vec<String>,
    pub logs: Vec<String>,
    /// Our own folders.
    pub folders: Vec<String>,
    pub left: Vec<LeftProbe>,
    /// Logs and runs that have to stay for now.
    pub left_logs: Vec<LeftLogs>,
    /// New `.jsonl` files that are not provably logs, and stay.
    pub other_jsonl: Vec<String>,
    pub unused_items: Vec<Unused>,
    pub unused_imports: Vec<Unused>,
    pub unused_dependencies: Vec<Unused>,
    /// Where the logs, runs and hand-written probes were moved to.
    pub archives: Vec<String>,
    pub index_has_probes: bool,
    /// Only the probes that the user selected were to go.
    #[serde(skip)]
    pub is_partial: bool,
    /// The changes that a dry run would have made.
    #[serde(skip)]
    pub unmade: Vec<Change>,
}

/// A probe that has to stay.
#[derive(Clone, Serialize)]
pub struct LeftProbe {
    #[serde(flatten)]
    pub probe: Leftover,
    pub why: String,
}

#[derive(Serialize)]
pub struct LeftLogs {
    pub paths: Vec<String>,
    pub why: String,
}

/// Something of the user's that only the removed code used.
#[derive(Serialize)]
pub struct Unused {
    pub path: String,
    pub name: String,
}

impl Stripped {
    /// Adds the plan for one tree, which `changes` carry out. Paths are given relative to `top`.
    fn add(&mut self, top: &Workspace, survey: &Survey, plan: &StripPlan, changes: &[Change]) {
        let shown = |path: &Path| top.relative(path);
        self.probes += plan.probes;
        self.files
            .extend(changes.iter().map(|change| shown(&change.path)));
        self.logs
            .extend(survey.logs.iter().map(|log| shown(&log.path)));
        if plan.left.is_empty() {
            self.folders
                .extend(survey.folders.iter().map(|path| shown(path)));
        }
        self.other_jsonl
            .extend(survey.other_jsonl.iter().map(|path| shown(path)));
        self.left.extend_from_slice(&plan.left);
        if self.dry_run {
            self.unmade.extend_from_slice(changes);
        }
    }

    pub fn found_nothing(&self) -> bool {
        self.files.is_empty()
            && self.logs.is_empty()
            && self.folders.is_empty()
            && self.left.is_empty()
            && self.left_logs.is_empty()
    }

    /// Whether there is more to tell than that all was clean.
    pub fn has_news(&self) -> bool {
        !self.found_nothing() || !self.other_jsonl.is_empty()
    }

    pub fn exit(&self) -> Exit {
        Exit::yes_if(self.left.is_empty() && self.left_logs.is_empty())
    }
}
