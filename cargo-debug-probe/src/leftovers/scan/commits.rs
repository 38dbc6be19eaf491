//! What a commit would add, and what a range of commits has added.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::examine::{Examiner, could_be_log};
use super::tree::FileTree;
use crate::host::git::{Repo, Snapshot, fields, path_from};
use crate::leftovers::survey::Survey;
use crate::leftovers::survey::debug_log::LOG_HEAD;

/// The index, the commit that it would follow, and what it adds to that commit.
pub struct Staged {
    pub index: Snapshot,
    pub head: Snapshot,
    pub survey: Survey,
}

/// Reads the staged contents of every file that differs from `HEAD`. No rename, attribute or diff
/// driver can hide one.
pub fn staged(repo: &Repo, all_jsonl: bool) -> Result<Staged> {
    // The hook is waiting, so the two listings are read at once.
    let (index, head) = std::thread::scope(|scope| {
        let head = scope.spawn(|| Snapshot::head(repo));
        let index = Snapshot::index(repo);
        let head = head
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        anyhow::Ok((index?, head?))
    })?;
    let mut survey = examine_changes(&head, &index, all_jsonl)?.survey;
    spare_incoming(repo, &mut survey)?;
    Ok(Staged {
        index,
        head,
        survey,
    })
}

/// The files that a merge or a cherry-pick brings were committed, although `HEAD` lacks them.
pub fn spare_incoming(repo: &Repo, survey: &mut Survey) -> Result<()> {
    for name in ["MERGE_HEAD", "CHERRY_PICK_HEAD"] {
        if survey.logs.is_empty() && survey.other_jsonl.is_empty() {
            break;
        }
        let incoming = Snapshot::commit(repo, repo.find_commit(name)?.as_deref())?;
        survey.forget_files(&|path| incoming.files.contains_key(path));
    }
    Ok(())
}

/// What `HEAD` has gained since it parted from `base`, and the logs that are in any commit on the
/// way.
pub fn since(repo: &Repo, base: &str, all_jsonl: bool) -> Result<Survey> {
    let fork = Snapshot::commit(repo, Some(&repo.merge_base(base)?))?;
    let head = Snapshot::head(repo)?;
    let base = repo.commit(base)?;
    let published = Snapshot::commit(repo, Some(&base))?;
    let mut examiner = examine_changes(&fork, &head, all_jsonl)?;
    let published_blobs = fork.files.values().chain(published.files.values());
    let mut seen: HashSet<_> = published_blobs.map(|blob| blob.id.clone()).collect();
    for FileVersion { commit, path, id } in history(repo, &base)? {
        let is_published = fork.files.contains_key(&path) || published.files.contains_key(&path);
        let logs = &examiner.survey.logs;
        let is_reported = logs
            .iter()
            .any(|log| log.path == path && log.commit.is_none());
        if could_be_log(&path) && !is_published && !is_reported && seen.insert(id.clone()) {
            examiner.possible_log(&path, &head.object(&id, LOG_HEAD)?, true, Some(commit))?;
        }
    }
    Ok(examiner.survey)
}

fn examine_changes<'a>(old: &Snapshot, new: &'a Snapshot, all_jsonl: bool) -> Result<Examiner<'a>> {
    let changed = new.changed_since(old);
    let mut examiner = Examiner::new(FileTree::Git(new), all_jsonl);
    examiner.code(&changed)?;
    for path in changed.iter().filter(|path| !old.files.contains_key(*path)) {
        examiner.new_file(path, true)?;
    }
    let was_moved_to = |path: &Path| {
        let id = new.files.get(path).map(|blob| &blob.id);
        old.files
            .iter()
            .any(|(from, blob)| Some(&blob.id) == id && !new.files.contains_key(from))
    };
    examiner.survey.forget_files(&was_moved_to);
    Ok(examiner)
}

struct FileVersion {
    /// The commit that brought this version.
    commit: String,
    path: PathBuf,
    /// The id of its blob.
    id: String,
}

/// Every version of a file that the commits after `base` bring, oldest first.
fn history(repo: &Repo, base: &str) -> Result<Vec<FileVersion>> {
    let commits = repo.run(["rev-list", "--reverse", "HEAD", &format!("^{base}"), "--"])?;
    // For a merge, `-c` gives what it has beyond all its parents.
    let output = repo.feed(
        [
            "diff-tree",
            "--stdin",
            "-r",
            "-z",
            "-c",
            "--root",
            "--no-renames",
            "--raw",
        ],
        &commits,
    )?;
    // A commit's id is followed by two fields for each file: a description, and the path.
    let mut fields = fields(&output);
    let mut commit = String::new();
    let mut versions = Vec::new();
    while let Some(field) = fields.next().map(String::from_utf8_lossy) {
        if !field.starts_with(':') {
            commit = field.into_owned();
        } else if let Some(path) = fields.next()
            && let Some(id) = new_blob(&field)
        {
            versions.push(FileVersion {
                commit: commit.clone(),
                path: repo.root.join(path_from(path)),
                id: id.to_owned(),
            });
        }
    }
    Ok(versions)
}

/// The id of the new contents, if a description such as `:100644 100644 OLD NEW M` leaves a regular
/// file. It has a colon for each parent, then the modes and the ids, each with the parents' first.
fn new_blob(description: &str) -> Option<&str> {
    let parents = description.bytes().take_while(|&byte| byte == b':').count();
    let mut words = description.split(' ');
    let mode = words.nth(parents)?;
    let id = words.nth(parents)?;
    let is_regular_file = mode.starts_with("100");
    is_regular_file.then_some(id)
}
