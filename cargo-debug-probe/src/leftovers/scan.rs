//! Searches the work tree, the index or a range of commits for anything of ours.

mod commits;
mod examine;
mod packages;
pub mod reach;
mod strays;
mod tree;
mod walk;

use std::path::{Path, PathBuf};

use anyhow::Result;

pub use self::commits::{Staged, since, staged};
use self::examine::Examiner;
use self::packages::Packages;
use self::tree::Tree;
use self::walk::Walk;
use super::plan::Plan;
use super::survey::Survey;
use super::unused;
use crate::archive;
use crate::edits::locked::restore_lockfile;
use crate::host::files;
use crate::host::git::Repo;
use crate::host::workspace::Workspace;
use crate::source::edit::Change;
use crate::source::manifest::VENDORED;

/// This workspace, and the other workspaces below it in the same repository.
pub fn workspaces(top: &Workspace) -> Result<Vec<Workspace>> {
    let mut all = vec![top.clone()];
    let mut nested = Walk::below(top)?.nested;
    nested.sort_by(|a, b| a.root.cmp(&b.root));
    for workspace in &nested {
        all.extend(workspaces(workspace)?);
    }
    Ok(all)
}

/// Everything of ours in one workspace, apart from what `allow` names.
pub fn work_tree(workspace: &Workspace, all_jsonl: bool) -> Result<Survey> {
    let files = Walk::whole(workspace)?.files;
    let mut examiner = Examiner::new(Tree::Disk(&files), all_jsonl);
    examiner.code(&files)?;
    for (path, in_diff) in strays::candidates(workspace, &files, &examiner.survey.sources)? {
        examiner.new_file(&path, in_diff)?;
    }
    let mut survey = examiner.survey;
    if let Some(repo) = Repo::find(&workspace.root)? {
        commits::spare_incoming(&repo, &mut survey)?;
    }
    survey
        .folders
        .extend(archive::has_state(workspace).then(|| workspace.state_dir()));
    survey
        .folders
        .extend(Some(workspace.root.join(VENDORED)).filter(|folder| folder.exists()));
    Ok(survey)
}

/// The debug logs that lie outside our own folders.
pub fn logs(workspace: &Workspace) -> Result<Vec<PathBuf>> {
    Ok(work_tree(workspace, false)?
        .logs
        .into_iter()
        .filter(|log| log.proven)
        .map(|log| log.path)
        .collect())
}

/// The edits that strip a work tree, in an order that leaves it building after each.
pub fn edits(workspace: &Workspace, plan: &Plan) -> Result<Vec<Change>> {
    let lockfile = if plan.unwires {
        restore_lockfile(workspace, &plan.manifests)?
    } else {
        None
    };
    Ok(plan
        .sources
        .iter()
        .chain(&plan.manifests)
        .cloned()
        .chain(lockfile)
        .collect())
}

/// Strips the code in a scratch copy of a workspace, whatever the probes' arguments do. Nothing
/// outside it is written.
pub fn strip_copy(root: &Path) -> Result<()> {
    let top = Workspace {
        root: dunce::canonicalize(root)?,
    };
    for workspace in workspaces(&top)? {
        let mut files = Walk::below(&workspace)?.files;
        files
            .retain(|file| dunce::canonicalize(file).is_ok_and(|real| real.starts_with(&top.root)));
        let mut examiner = Examiner::new(Tree::Disk(&files), false);
        examiner.code(&files)?;
        let plan = Plan::new(&examiner.survey, true, &|path| top.relative(path))?;
        for Change { path, after, .. } in edits(&workspace, &plan)? {
            match after {
                Some(text) => files::write(&path, text.as_bytes())?,
                None => files::delete(&path)?,
            }
        }
    }
    Ok(())
}

/// The dependencies that only the code in these changes used, each with its manifest.
pub fn unused_dependencies(
    workspace: &Workspace,
    changes: &[Change],
) -> Result<Vec<(PathBuf, String)>> {
    if changes.is_empty() {
        return Ok(Vec::new());
    }
    let files = Walk::whole(workspace)?.files;
    let tree = Tree::Disk(&files);
    let mut packages = Packages::new(tree);
    let mut dirs = changes
        .iter()
        .map(|change| packages.dir_of(&change.path))
        .collect::<Result<Vec<_>>>()?;
    dirs.sort();
    dirs.dedup();
    let text = |path: &Path| anyhow::Ok(tree.text(path)?.map(|file| file.text).unwrap_or_default());
    let mut unused = Vec::new();
    for dir in dirs {
        let mut versions = Vec::new();
        for path in packages.sources_of(dir)? {
            let (before, change) = (
                text(path)?,
                changes.iter().find(|change| change.path == *path),
            );
            let after = change
                .and_then(|change| change.after.clone())
                .unwrap_or_else(|| before.clone());
            versions.push((before, after));
        }
        let manifest = dir.join("Cargo.toml");
        let names = unused::dependencies(&text(&manifest)?, &versions);
        unused.extend(
            names
                .into_iter()
                .filter(|name| !name.starts_with("debug-probe"))
                .map(|name| (manifest.clone(), name)),
        );
    }
    Ok(unused)
}

fn is_rust(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "rs")
}
