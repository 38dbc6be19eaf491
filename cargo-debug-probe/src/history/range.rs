//! The commits between a good one and a bad one.

use std::collections::HashMap;

use anyhow::Result;

use crate::exit::problem;
use crate::host::git::Repo;

const UNSHALLOW: &str =
    "run `git fetch --unshallow` (on GitHub Actions, set `fetch-depth: 0`), and try again";

pub struct Range {
    /// Each comes after its parents, and the bad one is last.
    pub commits: Vec<Commit>,
    /// The index of the good one.
    pub good: usize,
}

pub struct Commit {
    pub id: String,
    pub subject: String,
    /// By their indices. There are none if it is the good commit or one before it, which is listed
    /// only as a parent.
    pub parents: Vec<usize>,
    /// It is the good commit, or one before it.
    pub is_outside: bool,
}

impl Range {
    /// Where `good` is on another branch, the range starts at the commit that both come from.
    pub fn between(repo: &Repo, good: &str, bad: &str) -> Result<Self> {
        let bad_id = repo.commit(bad)?;
        let is_shallow = repo.text(["rev-parse", "--is-shallow-repository"])? == "true";
        let cut_off = || {
            let message = format!("this shallow clone lacks commits between `{good}` and `{bad}`");
            problem(message, UNSHALLOW)
        };
        let good_id = match repo.ask(["merge-base", &repo.commit(good)?, &bad_id])? {
            Some(base) if base == bad_id => {
                return Err(problem(
                    format!("`{bad}` has no commit that `{good}` lacks"),
                    "name the older commit first; if your uncommitted changes broke it, use \
                     `why --good HEAD`",
                ));
            }
            Some(base) => base,
            None if is_shallow => return Err(cut_off()),
            None => {
                return Err(problem(
                    format!("`{good}` and `{bad}` have no commit in common"),
                    "name a good commit in the history of the bad one",
                ));
            }
        };
        let commits = list(repo, &good_id, &bad_id)?;
        if is_shallow && (commits.iter()).any(|it| !it.is_outside && it.parents.is_empty()) {
            return Err(cut_off());
        }
        let good = commits.iter().position(|it| it.id == good_id);
        Ok(Self {
            good: good.ok_or_else(cut_off)?,
            commits,
        })
    }

    pub fn bad(&self) -> usize {
        self.commits.len() - 1
    }
}

fn list(repo: &Repo, good: &str, bad: &str) -> Result<Vec<Commit>> {
    let listing = repo.text([
        "rev-list",
        "--topo-order",
        "--reverse",
        "--boundary",
        "--format=%x00%m%x00%H%x00%P%x00%s",
        &format!("{good}..{bad}"),
        "--",
    ])?;
    let mut rows = Vec::new();
    for line in listing.lines() {
        if let ["", mark, id, parents, subject] = Vec::from_iter(line.splitn(5, '\0'))[..] {
            rows.push((mark == "-", id, parents, subject));
        }
    }
    rows.sort_by_key(|&(is_outside, ..)| !is_outside);
    let indices: HashMap<_, _> = rows.iter().map(|row| row.1).zip(0..).collect();
    let commit = |&(is_outside, id, parents, subject): &(bool, &str, &str, &str)| {
        let parents = parents.split(' ').filter(|_| !is_outside);
        Commit {
            id: id.into(),
            subject: subject.into(),
            parents: parents.filter_map(|id| indices.get(id).copied()).collect(),
            is_outside,
        }
    };
    Ok(rows.iter().map(commit).collect())
}
