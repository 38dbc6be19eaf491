//! What a commit would add, and what a range of commits has added.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::examine::{Examiner, could_be_log};
use super::tree::Tree;
use crate::host::git::{Repo, Snapshot, fields, path_from};
use crate::leftovers::survey::{LOG_HEAD, Survey};

/// The index, beside the commit that it would follow.
pub struct Staged {
    pub index: Snapshot,
    pub head: Snapshot,
    pub survey: Survey,
}

/// Reads the staged contents of every file that differs from `HEAD`. No rename, attribute or diff
/// driver can hide one.
pub fn staged(repo: &Repo, all_jsonl: bool) -> Result<Staged> {
    let (index, head) = std::thread::scope(|scope| {
        let head = scope.spawn(|| Snapshot::head(repo));
        (
            Snapshot::index(repo),
            head.join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        )
    });
    let (index, head) = (index?, head?);
    let mut survey = between(&head, &index, all_jsonl)?.survey;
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
        if !(survey.logs.is_empty() && survey.other_jsonl.is_empty()) {
            let incoming = Snapshot::commit(repo, repo.find_commit(name)?.as_deref())?;
            survey
                .other_jsonl
                .retain(|path| !incoming.files.contains_key(path));
            survey
                .logs
                .retain(|log| !incoming.files.contains_key(&log.path));
        }
    }
    Ok(())
}

/// What `HEAD` has gained since it parted from `base`, and the logs that are in any commit on the
/// way.
pub fn since(repo: &Repo, base: &str, all_jsonl: bool) -> Result<Survey> {
    let (fork, head) = (
        Snapshot::commit(repo, Some(&repo.merge_base(base)?))?,
        Snapshot::head(repo)?,
    );
    let base = repo.commit(base)?;
    let published = Snapshot::commit(repo, Some(&base))?;
    let mut examiner = between(&fork, &head, all_jsonl)?;
    let mut seen: HashSet<_> = [&fork, &published]
        .iter()
        .flat_map(|it| it.files.values())
        .map(|blob| blob.id.clone())
        .collect();
    for Added { commit, path, id } in history(repo, &base)? {
        let is_known = [&fork, &published]
            .iter()
            .any(|snapshot| snapshot.files.contains_key(&path));
        let survey = &examiner.survey;
        let is_reported = survey
            .logs
            .iter()
            .any(|log| log.path == path && log.commit.is_none());
        if could_be_log(&path) && !is_known && !is_reported && seen.insert(id.clone()) {
            examiner.judge(&path, &head.object(&id, LOG_HEAD)?, true, Some(commit))?;
        }
    }
    Ok(examiner.survey)
}

fn between<'a>(old: &Snapshot, new: &'a Snapshot, all_jsonl: bool) -> Result<Examiner<'a>> {
    let changed = new.changed_since(old);
    let mut examiner = Examiner::new(Tree::Git(new), all_jsonl);
    examiner.code(&changed)?;
    let was_moved_to = |path: &Path| {
        let id = new.files.get(path).map(|blob| &blob.id);
        old.files
            .iter()
            .any(|(from, blob)| Some(&blob.id) == id && !new.files.contains_key(from))
    };
    for path in changed.iter().filter(|path| !old.files.contains_key(*path)) {
        examiner.new_file(path, true)?;
    }
    examiner.survey.logs.retain(|log| !was_moved_to(&log.path));
    examiner
        .survey
        .other_jsonl
        .retain(|path| !was_moved_to(path));
    Ok(examiner)
}

/// One version of a file.
struct Added {
    commit: String,
    path: PathBuf,
    id: String,
}

/// Every version of a file that the commits after `base` bring, oldest first.
fn history(repo: &Repo, base: &str) -> Result<Vec<Added>> {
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
    let (mut added, mut commit, mut fields) = (Vec::new(), String::new(), fields(&output));
    while let Some(field) = fields.next().map(String::from_utf8_lossy) {
        let parents = field.bytes().take_while(|&byte| byte == b':').count();
        if parents == 0 {
            commit = field.into_owned();
            continue;
        }
        // The modes and then the ids, each with the parents' first.
        let words: Vec<_> = field.split(' ').collect();
        if let (Some(mode), Some(id), Some(path)) = (
            words.get(parents),
            words.get(2 * parents + 1),
            fields.next(),
        ) && mode.starts_with("100")
        {
            added.push(Added {
                commit: commit.clone(),
                path: repo.root.join(path_from(path)),
                id: (*id).to_owned(),
            });
        }
    }
    Ok(added)
}
