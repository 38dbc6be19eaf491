//! Where commits can be made that the hook will not see.

use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use super::{Hook, state};
use crate::host::git::Repo;

#[derive(Default, Serialize)]
pub struct Gaps {
    /// `core.hooksPath` is relative, so each worktree looks in a folder of its own.
    pub each_worktree_has_its_own: bool,
    /// The linked worktrees that are not guarded now.
    pub worktrees: Vec<String>,
    /// The submodules that are not.
    pub submodules: Vec<String>,
}

impl Gaps {
    pub fn find(repo: &Repo, hook: &Hook) -> Result<Self> {
        let setting = repo.ask(["config", "--type=path", "--get", "core.hooksPath"])?;
        let is_unguarded = |root: &Path| {
            let other = Repo { root: root.into() };
            let shares_hook = Hook::find(&other).is_ok_and(|theirs| theirs.path == hook.path);
            root.join(".git").exists() && !shares_hook && matches!(state(&other), Ok(None))
        };
        let mut gaps = Self {
            each_worktree_has_its_own: setting.is_some_and(|path| Path::new(&path).is_relative()),
            ..Self::default()
        };
        let worktrees = repo.text(["worktree", "list", "--porcelain"])?;
        for root in worktrees
            .lines()
            .filter_map(|line| line.strip_prefix("worktree "))
        {
            if is_unguarded(root.as_ref()) {
                gaps.worktrees.push(root.into());
            }
        }
        let submodules = repo.ask(["config", "--file=.gitmodules", "--get-regexp", r"\.path$"]);
        let submodules = submodules.ok().flatten().unwrap_or_default();
        for (_, folder) in submodules
            .lines()
            .filter_map(|line| line.split_once(".path "))
        {
            if is_unguarded(&repo.root.join(folder)) {
                gaps.submodules.push(folder.into());
            }
        }
        Ok(gaps)
    }
}
