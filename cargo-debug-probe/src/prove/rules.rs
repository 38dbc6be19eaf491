//! Which changed files belong to the test or to the fix as a whole, by their paths.

use std::path::Path;

use anyhow::Result;
use globset::{Glob, GlobSet};

use super::Request;
use crate::exit::problem;
use crate::scratch::Scratch;
use crate::scratch::entry::Changed;
use crate::scratch::test_side::{TestSide, joined};

/// Paths and globs start at the top of the repository.
pub struct Rules {
    /// The user's `--fix` and `--test`, which overrule the rest.
    pub fix: GlobSet,
    pub test: GlobSet,
    pub test_side: TestSide,
}

impl Rules {
    /// Takes them from the user's words, and from the module tree of the copy.
    pub fn gather(request: &Request, scratch: &Scratch, changes: &[Changed]) -> Result<Self> {
        let cwd = scratch.cwd_from_top()?;
        Ok(Self {
            fix: globs("--fix", &request.fix_paths, &cwd, changes)?,
            test: globs("--test", &request.test_paths, &cwd, changes)?,
            test_side: TestSide::gather(scratch, &scratch.modules()?, &request.command)?,
        })
    }

    /// Whether the user has said where this file belongs.
    pub fn is_named(&self, path: &Path) -> bool {
        self.fix.is_match(path) || self.test.is_match(path)
    }
}

/// Each pattern is a file, a folder or a glob, from `cwd`, and must match a change.
fn globs(flag: &str, patterns: &[String], cwd: &Path, changes: &[Changed]) -> Result<GlobSet> {
    let help = "name a changed file, its folder or a glob; `--dry-run` lists them";
    let glob = |text: &str| Glob::new(text).map_err(|error| problem(error.to_string(), help));
    let mut all = Vec::new();
    for pattern in patterns {
        let itself = joined(globset::escape(&cwd.to_string_lossy()).as_ref(), pattern);
        let contents = format!("{itself}/**");
        let both = [glob(&itself)?, glob(contents.trim_start_matches('/'))?];
        let matcher = GlobSet::new(&both)?;
        if !changes.iter().any(|change| matcher.is_match(&change.path)) {
            let message = format!("`{flag} {pattern}` matches no changed file");
            return Err(problem(message, help));
        }
        all.extend(both);
    }
    Ok(GlobSet::new(&all)?)
}
