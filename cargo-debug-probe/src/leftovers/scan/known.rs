//! Finds the files that `HEAD` lacks, but that git has had: moved, edited, or on their way in from
//! another commit. Such a file is somebody's data, whatever it looks like.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::compressed::{plain_head, plain_name};
use super::examine::could_be_log;
use super::tree::FileTree;
use crate::host::git::{Repo, Snapshot};
use crate::leftovers::survey::debug_log::{LOG_HEAD, is_jsonl};
use crate::leftovers::survey::{Survey, searchable_text};

/// The commits whose files an unfinished merge, cherry-pick, rebase or revert brings in.
const INCOMING: [&str; 4] = [
    "MERGE_HEAD",
    "CHERRY_PICK_HEAD",
    "REBASE_HEAD",
    "REVERT_HEAD^",
];
/// In its `pre-merge-commit` hook, git names the other commit only in a variable of this prefix.
const MERGING_VARIABLE: &str = "GITHEAD_";

/// Takes the known files of one repository out of a survey. `trees` hold the new files' versions.
pub fn spare(repo: &Repo, head: &Snapshot, trees: &[FileTree], survey: &mut Survey) -> Result<()> {
    let mut suspects = survey.possible_logs();
    suspects.retain(|path| path.starts_with(&repo.root));
    if suspects.is_empty() {
        return Ok(());
    }
    let incoming = incoming(repo)?;
    let mut relatives = Relatives::of(&suspects);
    relatives.learn(head, &|path| trees.iter().any(|tree| !tree.has(path)))?;
    for commit in &incoming {
        relatives.learn(commit, &|path| !head.files.contains_key(path))?;
    }

    let mut known = HashSet::new();
    for path in suspects {
        let log = survey.logs.iter().find(|log| log.path == path);
        let proven = log.is_some_and(|log| log.proven);
        let mut is_known = incoming.iter().any(|it| it.files.contains_key(&path));
        let mut texts = Vec::new();
        for tree in trees {
            texts.extend(tree.read(&path, LOG_HEAD)?.map(text_of));
        }
        is_known |= texts.iter().any(|text| relatives.has(&path, text, proven));
        // History is slow to search, so only a file that would be taken is looked for there.
        if is_known || (log.is_some() && is_in_history(repo, head, &path, &texts, proven)?) {
            known.insert(path);
        }
    }
    survey.forget_files(&|path| known.contains(path));
    Ok(())
}

fn incoming(repo: &Repo) -> Result<Vec<Snapshot>> {
    let mut names = INCOMING.map(String::from).to_vec();
    for (variable, _) in std::env::vars_os() {
        let commit = variable
            .to_str()
            .and_then(|it| it.strip_prefix(MERGING_VARIABLE));
        names.extend(commit.map(String::from));
    }
    let mut snapshots = Vec::new();
    for name in names {
        if let Some(commit) = repo.find_commit(&name)? {
            snapshots.push(Snapshot::commit(repo, Some(&commit))?);
        }
    }
    Ok(snapshots)
}

/// A squash, or a cherry-pick with `-n`, leaves no trace of the commit that a file came from.
///
/// A proven log has to be the very file that another branch has. The past of `HEAD` does not count
/// for it, since a log that was once committed by mistake is still a log.
fn is_in_history(
    repo: &Repo,
    objects: &Snapshot,
    path: &Path,
    texts: &[String],
    proven: bool,
) -> Result<bool> {
    let own_past = if proven { "^HEAD" } else { "HEAD" };
    let name = repo.name_of(path);
    let commits = repo.text([
        "--literal-pathspecs",
        "rev-list",
        "--ignore-missing",
        "--branches",
        "--tags",
        "--remotes",
        "FETCH_HEAD",
        own_past,
        "--",
        &name,
    ])?;
    if !proven {
        return Ok(!commits.is_empty());
    }
    for commit in commits.lines() {
        let object = format!("{commit}:{name}");
        // The commit that deleted the file has no such object.
        let Ok(old) = objects.object(&object, LOG_HEAD).map(text_of) else {
            continue;
        };
        if texts.iter().any(|text| text.lines().eq(old.lines())) {
            return Ok(true);
        }
    }
    Ok(false)
}

pub fn text_of(head: Vec<u8>) -> String {
    searchable_text(&plain_head(head))
}

/// The committed files that a new one may have been made from, by moving and editing.
pub struct Relatives {
    /// Those of the new files.
    extensions: HashSet<Option<OsString>>,
    names: HashSet<OsString>,
    lines: HashSet<String>,
}

impl Relatives {
    pub fn of(new_files: &[PathBuf]) -> Self {
        Self {
            extensions: new_files.iter().map(|path| extension(path)).collect(),
            names: HashSet::new(),
            lines: HashSet::new(),
        }
    }

    /// Takes in those files of a commit that `is_wanted` accepts.
    pub fn learn(&mut self, commit: &Snapshot, is_wanted: &dyn Fn(&Path) -> bool) -> Result<()> {
        for path in commit.files.keys() {
            let is_alike = is_jsonl(path) || self.extensions.contains(&extension(path));
            if is_alike && could_be_log(path) && is_wanted(path) {
                let text = text_of(commit.read(path, LOG_HEAD)?.unwrap_or_default());
                self.names.extend(path.file_name().map(OsString::from));
                self.lines.extend(lines(&text).map(String::from));
            }
        }
        Ok(())
    }

    /// A name or one line in common is enough, unless the file is a proven log: then at least half
    /// of it has to be old.
    pub fn has(&self, path: &Path, text: &str, proven: bool) -> bool {
        let all = lines(text).count();
        let old = lines(text)
            .filter(|line| self.lines.contains(*line))
            .count();
        if proven {
            return old > 0 && 2 * old >= all;
        }
        let is_empty_relative = all == 0 && !self.names.is_empty();
        old > 0 || is_empty_relative || path.file_name().is_some_and(|it| self.names.contains(it))
    }
}

fn extension(path: &Path) -> Option<OsString> {
    plain_name(path).extension().map(OsString::from)
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| !line.trim().is_empty())
}
