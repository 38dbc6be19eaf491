//! `check`: whether the work tree, the index or a branch holds anything of ours.

use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use super::scan;
use super::survey::{Leftover, Survey};
use crate::exit::Exit;
use crate::host::git::Repo;
use crate::host::workspace::Workspace;

/// Where to look.
pub enum Place {
    WorkTree,
    Index,
    /// The commits since `HEAD` parted from `base`.
    Commits {
        base: String,
    },
}

pub struct CheckOptions {
    pub place: Place,
    /// Take every new `.jsonl` file for a log.
    pub all_jsonl: bool,
    /// Name the work tree's files from the top of the repository, as GitHub does, and not from the
    /// top of the workspace. Files of the index and of commits are always named so.
    pub paths_from_repo: bool,
}

#[derive(Serialize)]
pub struct Checked {
    #[serde(skip)]
    pub place: Place,
    pub leftovers: Vec<Leftover>,
    /// New `.jsonl` files that are not provably logs, and so are no leftovers.
    other_jsonl: Vec<String>,
}

pub fn check(workspace: &Workspace, options: CheckOptions) -> Result<Checked> {
    let CheckOptions {
        place,
        all_jsonl,
        paths_from_repo,
    } = options;
    let (repo, surveys) = match &place {
        Place::Index => {
            let repo = Repo::require(&workspace.root, "`check --staged`")?;
            let survey = scan::staged(&repo, all_jsonl)?.survey;
            (Some(repo), vec![survey])
        }
        Place::Commits { base } => {
            let repo = Repo::require(&workspace.root, "`check --base`")?;
            let survey = scan::since(&repo, base, all_jsonl)?;
            (Some(repo), vec![survey])
        }
        Place::WorkTree => {
            if all_jsonl {
                Repo::require(&workspace.root, "`--all-jsonl`")?;
            }
            let repo = if paths_from_repo {
                Repo::find(&workspace.root)?
            } else {
                None
            };
            (repo, survey_workspaces(workspace, all_jsonl)?)
        }
    };
    let shown = |path: &Path| match &repo {
        Some(repo) => repo.name_of(path),
        None => workspace.relative(path),
    };
    let mut checked = Checked {
        place,
        leftovers: Vec::new(),
        other_jsonl: Vec::new(),
    };
    for survey in &surveys {
        checked.leftovers.extend(survey.leftovers(&shown));
        checked
            .other_jsonl
            .extend(survey.other_jsonl.iter().map(|path| shown(path)));
    }
    Ok(checked)
}

fn survey_workspaces(top: &Workspace, all_jsonl: bool) -> Result<Vec<Survey>> {
    let mut surveys = Vec::new();
    for workspace in scan::workspaces(top)? {
        let mut survey = scan::work_tree(&workspace, all_jsonl)?;
        for earlier in &surveys {
            survey.forget_logs_in(earlier);
        }
        surveys.push(survey);
    }
    Ok(surveys)
}

impl Checked {
    pub fn is_clean(&self) -> bool {
        self.leftovers.is_empty()
    }

    pub fn exit(&self) -> Exit {
        Exit::yes_if(self.is_clean())
    }
}
