//! Asks git which commit last changed the line at which two runs diverge.

use serde::Serialize;

use crate::fingerprint::digest::code_digest;
use crate::host::git::Repo;
use crate::hunt::claim::Claim;
use crate::hunt::{Hunt, cite};

/// The commit that last changed a line.
#[derive(Serialize)]
pub struct Blame {
    pub commit: String,
    pub date: String,
    pub subject: String,
}

/// Blames the line at which a claim points, as of the run that it cites.
///
/// `None` unless the commit certainly has that same line: a probe on it is no change, and an
/// uncommitted edit is.
pub fn of_claim(hunt: &Hunt, claim: &Claim) -> Option<Blame> {
    let workspace = &hunt.workspace;
    let (path, logged_line) = cite::line::split_place(claim.finding()?.place()?)?;
    let repo = Repo::find(&workspace.root).ok()??;
    let run = claim.runs().last();
    let commit = match run {
        Some(run) => run.setting.commit.clone()?,
        None => repo.head().ok()??,
    };
    let name = repo.name_of(&workspace.root.join(path));
    let blob = format!("{commit}:{name}");
    let committed = repo.text(["cat-file", "blob", &blob]).ok()?;

    let line = match claim.cited_line() {
        Some(text) => cite::line::find_again(workspace, &committed, logged_line, text)?,
        // Without its text, the line's number holds only if the run had the committed code.
        None => {
            let ran = hunt.sources(run?.setting.sources.as_deref()?)?;
            if ran.code(path)? != code_digest(path.as_ref(), committed.as_bytes()) {
                return None;
            }
            logged_line
        }
    };
    of_line(&repo, &commit, &name, line)
}

fn of_line(repo: &Repo, as_of: &str, name: &str, line: usize) -> Option<Blame> {
    let range = format!("-L{line},{line}");
    let blame = ["blame", "--porcelain", &range, as_of, "--", name];
    let blamed = repo.text(blame).ok()?;
    let commit = blamed.split(' ').next()?;

    let format = "--format=%as %s";
    let log = ["log", "-1", "--no-show-signature", format, commit];
    let shown = repo.text(log).ok()?;
    let (date, subject) = shown.split_once(' ').unwrap_or((&shown, ""));
    Some(Blame {
        commit: commit.into(),
        date: date.into(),
        subject: subject.into(),
    })
}
