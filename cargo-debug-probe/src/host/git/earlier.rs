//! What git had in the source files that have changed since a commit.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Repo, fields, path_from};

/// The earlier text of each changed Rust file under `root`, by absolute path. A new file's is
/// empty.
///
/// A named revision counts from where `HEAD` parted from it, so that other people's commits on it
/// are not changes.
pub fn earlier_texts(root: &Path, revision: Option<&str>) -> Result<HashMap<PathBuf, String>> {
    let repo = Repo::require(root, "`--changed`")?;
    let base = match revision {
        Some(revision) => Some(repo.merge_base(revision)?),
        None => repo.head()?,
    };
    since(&repo, base.as_deref())
}

fn since(repo: &Repo, base: Option<&str>) -> Result<HashMap<PathBuf, String>> {
    let listed = if base.is_some() {
        "--others"
    } else {
        "--cached"
    };
    let new = repo.paths([
        "ls-files",
        "-z",
        "--others",
        listed,
        "--exclude-standard",
        "--",
        "*.rs",
    ])?;
    let mut texts: HashMap<_, _> = new
        .into_iter()
        .map(|path| (repo.root.join(path), String::new()))
        .collect();
    let Some(base) = base else { return Ok(texts) };
    let changes = repo.run([
        "diff",
        "--name-status",
        "-z",
        "--find-renames",
        "--no-relative",
        "--ignore-submodules=none",
        base,
        "--",
    ])?;
    let mut fields = fields(&changes);
    while let (Some(status), Some(old)) = (fields.next(), fields.next()) {
        let new = if matches!(status[0], b'R' | b'C') {
            fields.next().unwrap_or(old)
        } else {
            old
        };
        let path = repo.root.join(path_from(new));
        let mut object = OsString::from(format!("{base}:"));
        object.push(path_from(old));
        let is_new = status[0] == b'A';
        if path.join(".git").exists() {
            let commit = (!is_new)
                .then(|| repo.text(["rev-parse".into(), object]))
                .transpose()?;
            texts.extend(since(&Repo { root: path }, commit.as_deref())?);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let bytes = if is_new {
                Vec::new()
            } else {
                repo.run(["cat-file".into(), "blob".into(), object])?
            };
            texts.insert(path, String::from_utf8_lossy(&bytes).into_owned());
        }
    }
    Ok(texts)
}
