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

/// With no base, as before the first commit, every file is new.
fn since(repo: &Repo, base: Option<&str>) -> Result<HashMap<PathBuf, String>> {
    let mut list_new = vec!["ls-files", "-z", "--others", "--exclude-standard"];
    if base.is_none() {
        list_new.push("--cached");
    }
    list_new.extend(["--", "*.rs"]);
    let mut texts = HashMap::new();
    for path in repo.paths(list_new)? {
        texts.insert(repo.root.join(path), String::new());
    }
    let Some(base) = base else { return Ok(texts) };

    for Changed { path, earlier } in changes(repo, base)? {
        let is_submodule = path.join(".git").exists();
        if is_submodule {
            let commit = match earlier {
                Some(object) => Some(repo.text(["rev-parse".into(), object])?),
                None => None,
            };
            texts.extend(since(&Repo { root: path }, commit.as_deref())?);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let bytes = match earlier {
                Some(object) => repo.run(["cat-file".into(), "blob".into(), object])?,
                None => Vec::new(),
            };
            texts.insert(path, String::from_utf8_lossy(&bytes).into_owned());
        }
    }
    Ok(texts)
}

struct Changed {
    /// Absolute, as it is today.
    path: PathBuf,
    /// Git's name for what it was, `COMMIT:PATH`. A file that was added has none.
    earlier: Option<OsString>,
}

fn changes(repo: &Repo, base: &str) -> Result<Vec<Changed>> {
    let listing = repo.run([
        "diff",
        "--name-status",
        "-z",
        "--find-renames",
        "--no-relative",
        "--ignore-submodules=none",
        base,
        "--",
    ])?;
    let mut changes = Vec::new();
    let mut fields = fields(&listing);
    while let (Some(status), Some(old)) = (fields.next(), fields.next()) {
        // A rename or a copy lists two paths.
        let new = match status {
            [b'R' | b'C', ..] => fields.next().unwrap_or(old),
            _ => old,
        };
        let mut object = OsString::from(format!("{base}:"));
        object.push(path_from(old));
        changes.push(Changed {
            path: repo.root.join(path_from(new)),
            earlier: (status != b"A").then_some(object),
        });
    }
    Ok(changes)
}
