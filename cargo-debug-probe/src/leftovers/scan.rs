//! Searches the work tree, the index or a range of commits for anything of ours.

mod commits;
mod compressed;
mod examine;
mod known;
mod packages;
pub mod reach;
mod strays;
mod tree;
mod walk;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

pub use self::commits::{Staged, since, staged};
use self::examine::Examiner;
use self::packages::Packages;
use self::strays::Repositories;
use self::tree::FileTree;
use self::walk::Walk;
use super::survey::Survey;
use super::unused::{self, Versions};
use crate::archive;
use crate::host::workspace::Workspace;
use crate::source::edit::Change;
use crate::source::manifest::{PACKAGE, VENDORED};

/// This workspace, and the other workspaces below it in the same repository.
pub fn workspaces(top: &Workspace) -> Result<Vec<Workspace>> {
    let mut all = vec![top.clone()];
    let mut nested = Walk::below(top)?.nested;
    nested.sort();
    for root in nested {
        all.extend(workspaces(&Workspace { root })?);
    }
    Ok(all)
}

/// Everything of ours in one workspace, apart from what `allow` names.
pub fn work_tree(workspace: &Workspace, all_jsonl: bool) -> Result<Survey> {
    let files = Walk::whole(workspace)?.files;
    let mut examiner = Examiner::new(FileTree::Disk(&files), all_jsonl);
    examiner.code(&files)?;
    let mut repositories = Repositories::default();
    let sources = &examiner.survey.sources;
    for stray in strays::candidates(workspace, &files, sources, &mut repositories)? {
        examiner.new_file(&stray.path, stray.git_would_add)?;
    }
    let mut survey = examiner.survey;
    repositories.spare_known(&mut survey)?;
    survey.git_failure = repositories.failure;
    if archive::has_state(workspace) {
        survey.folders.push(workspace.state_dir());
    }
    let vendored = workspace.root.join(VENDORED);
    if vendored.exists() {
        survey.folders.push(vendored);
    }
    Ok(survey)
}

/// The debug logs that lie outside our own folders, and that programs may still write to.
pub fn logs(workspace: &Workspace) -> Result<Vec<PathBuf>> {
    Ok(work_tree(workspace, false)?
        .logs
        .into_iter()
        .filter(|log| log.proven && compressed::plain_name(&log.path) == log.path)
        .map(|log| log.path)
        .collect())
}

/// What the code of a workspace holds, leaving out the files that symlinks lead to outside `dir`.
pub fn code_within(workspace: &Workspace, dir: &Path) -> Result<Survey> {
    let mut files = Walk::below(workspace)?.files;
    files.retain(|file| dunce::canonicalize(file).is_ok_and(|real| real.starts_with(dir)));
    let mut examiner = Examiner::new(FileTree::Disk(&files), false);
    examiner.code(&files)?;
    Ok(examiner.survey)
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
    let tree = FileTree::Disk(&files);
    let mut packages = Packages::new(tree);
    let mut package_dirs = BTreeSet::new();
    for change in changes {
        package_dirs.insert(packages.dir_of(&change.path)?);
    }
    let read = |path: &Path| anyhow::Ok(tree.text(path)?.map(|file| file.text).unwrap_or_default());
    let mut unused = Vec::new();
    for dir in package_dirs {
        let mut versions = Vec::new();
        for path in packages.sources_of(dir)? {
            let before = read(path)?;
            let change = changes.iter().find(|change| change.path == *path);
            let changed = change.and_then(|change| change.after.as_ref());
            let after = changed.unwrap_or(&before).clone();
            versions.push(Versions { before, after });
        }
        let manifest = dir.join("Cargo.toml");
        for name in unused::dependencies(&read(&manifest)?, &versions) {
            // The plan removes our own.
            if !name.starts_with(PACKAGE) {
                unused.push((manifest.clone(), name));
            }
        }
    }
    Ok(unused)
}

fn is_rust(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "rs")
}

fn is_manifest(path: &Path) -> bool {
    path.ends_with("Cargo.toml")
}

fn is_lockfile(path: &Path) -> bool {
    path.ends_with("Cargo.lock")
}

/// Whether a link is a source, a manifest or a lockfile, and its target's name does not show that.
fn is_disguised(link: &Path, target: &Path) -> bool {
    let kinds = [is_rust, is_manifest, is_lockfile];
    kinds.iter().any(|is| is(link) && !is(target))
}
