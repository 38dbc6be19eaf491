//! What a commit would add, and what a range of commits has added.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Result;

use super::examine::{Examiner, could_be_log};
use super::known::{self, Relatives};
use super::strays::is_named_like_a_log;
use super::tree::FileTree;
use super::{is_disguised, is_lockfile, is_manifest, is_rust};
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
    let (mut index, mut head) = std::thread::scope(|scope| {
        let head = scope.spawn(|| Snapshot::head(repo));
        let index = Snapshot::index(repo);
        let head = head
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        anyhow::Ok((index?, head?))
    })?;
    let changed = changes(&mut head, &mut index)?;
    let mut survey = examine(&changed, &head, &index, all_jsonl)?.survey;
    known::spare(repo, &head, &[FileTree::Git(&index)], &mut survey)?;
    Ok(Staged {
        index,
        head,
        survey,
    })
}

/// What `HEAD` has gained since it parted from `base`, and the logs that are in any commit on the
/// way.
pub fn since(repo: &Repo, base: &str, all_jsonl: bool) -> Result<Survey> {
    let mut fork = Snapshot::commit(repo, Some(&repo.merge_base(base)?))?;
    let mut head = Snapshot::head(repo)?;
    let base = repo.commit(base)?;
    let published = Snapshot::commit(repo, Some(&base))?;
    let changed = changes(&mut fork, &mut head)?;
    let history = history(repo, &base)?;
    let paths: Vec<_> = history.iter().map(|version| version.path.clone()).collect();
    head.see_through_filters(&worth_a_filter(&paths))?;

    let mut examiner = examine(&changed, &fork, &head, all_jsonl)?;
    let published_blobs = fork.files.values().chain(published.files.values());
    let mut seen: HashSet<_> = published_blobs.map(|blob| blob.id.clone()).collect();
    // The start of the version that each possible log was judged by.
    let mut starts = Vec::new();
    for path in examiner.survey.possible_logs() {
        starts.push((head.read(&path, LOG_HEAD)?.unwrap_or_default(), path));
    }
    for FileVersion { commit, path, id } in history {
        let is_published = fork.files.contains_key(&path) || published.files.contains_key(&path);
        let logs = &examiner.survey.logs;
        let is_reported = logs
            .iter()
            .any(|log| log.path == path && log.commit.is_none());
        if could_be_log(&path) && !is_published && !is_reported && seen.insert(id.clone()) {
            let start = head.version(&path, &id, LOG_HEAD)?;
            if examiner.possible_log(&path, start.clone(), true, Some(commit))? {
                starts.push((start, path));
            }
        }
    }

    let mut survey = examiner.survey;
    if !starts.is_empty() {
        let mut relatives = Relatives::of(&survey.possible_logs());
        relatives.learn(&fork, &|path| !head.files.contains_key(path))?;
        for (start, moved) in starts {
            let proven = survey
                .logs
                .iter()
                .any(|log| log.path == moved && log.proven);
            if relatives.has(&moved, &known::text_of(start), proven) {
                survey.forget_files(&|path| path == moved);
            }
        }
    }
    Ok(survey)
}

/// The files that differ. From now on `new` gives them as they would be on disk.
fn changes(old: &mut Snapshot, new: &mut Snapshot) -> Result<Vec<PathBuf>> {
    old.follow_links(&is_disguised);
    new.follow_links(&is_disguised);
    let changed = new.changed_since(old);
    new.see_through_filters(&worth_a_filter(&changed))?;
    Ok(changed)
}

/// A filter may have to download the file, so it is not run for a video or the like.
fn worth_a_filter(paths: &[PathBuf]) -> Vec<&PathBuf> {
    let kinds = [is_rust, is_manifest, is_lockfile, is_named_like_a_log];
    let is_worth_it = |path: &&PathBuf| kinds.iter().any(|is| is(path));
    paths.iter().filter(is_worth_it).collect()
}

fn examine<'a>(
    changed: &[PathBuf],
    old: &Snapshot,
    new: &'a Snapshot,
    all_jsonl: bool,
) -> Result<Examiner<'a>> {
    let mut examiner = Examiner::new(FileTree::Git(new), all_jsonl);
    examiner.code(changed)?;
    for path in changed.iter().filter(|path| !old.files.contains_key(*path)) {
        examiner.new_file(path, true)?;
    }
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
