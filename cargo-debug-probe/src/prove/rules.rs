//! Which changed files belong to the test or to the fix as a whole, by their paths.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::Result;
use globset::{Glob, GlobSet};
use regex::Regex;

use super::Request;
use crate::exit::problem;
use crate::host::git::Repo;
use crate::host::workspace::{Workspace, here};
use crate::scratch::Scratch;
use crate::scratch::entry::Changed;

const TEST_FOLDERS: [&str; 7] = [
    "tests",
    "benches",
    "testdata",
    "test-data",
    "fixtures",
    "snapshots",
    "proptest-regressions",
];

static INCLUDE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?<doc>\bdoc\s*=\s*)?include_(?:str|bytes)!\s*\(\s*"(?<name>[^"]+)""#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// Paths and globs start at the top of the repository.
pub struct Rules {
    pub workspace: PathBuf,
    /// The user's `--fix` and `--test`, which overrule the rest.
    pub fix: GlobSet,
    pub test: GlobSet,
    /// Files that are built only for tests, or that the command names.
    pub test_files: BTreeSet<PathBuf>,
    /// Files that are built into a library or a program, whatever their folder is called.
    pub product_files: BTreeSet<PathBuf>,
}

impl Rules {
    /// Takes them from the user's words, and from the module tree of the copy.
    pub fn gather(
        request: &Request,
        repo: &Repo,
        workspace: &Workspace,
        scratch: &Scratch,
        changes: &[Changed],
    ) -> Result<Self> {
        let here = here()?;
        let workspace = workspace.root.strip_prefix(&repo.root)?;
        let cwd = here.strip_prefix(&repo.root).unwrap_or(workspace);
        let mut rules = Self {
            workspace: workspace.into(),
            fix: globs("--fix", &request.fix_paths, cwd, changes)?,
            test: globs("--test", &request.test_paths, cwd, changes)?,
            test_files: BTreeSet::new(),
            product_files: BTreeSet::new(),
        };
        for script in possible_scripts(&request.command) {
            rules
                .test_files
                .insert(cwd.join(script.trim_start_matches("./")));
        }
        let mut for_tests = BTreeSet::new();
        let mut for_product = BTreeSet::new();
        for file in scratch.modules()? {
            let Ok(path) = file.path.strip_prefix(&scratch.root) else {
                continue;
            };
            if file.is_only_for_tests() {
                rules.test_files.insert(path.into());
            } else {
                rules.product_files.insert(path.into());
            }
            for found in INCLUDE.captures_iter(&file.text) {
                let folder = path.with_file_name("");
                let embedded = PathBuf::from(joined(&folder.to_string_lossy(), &found["name"]));
                // Documentation holds doctests.
                if file.is_only_for_tests() || found.name("doc").is_some() {
                    for_tests.insert(embedded);
                } else {
                    for_product.insert(embedded);
                }
            }
        }
        rules.test_files.extend(&for_tests - &for_product);
        Ok(rules)
    }

    /// Whether the user has said where this file belongs.
    pub fn is_named(&self, path: &Path) -> bool {
        self.fix.is_match(path) || self.test.is_match(path)
    }

    pub fn is_test_file(&self, path: &Path) -> bool {
        let inside = path.strip_prefix(&self.workspace).unwrap_or(path);
        let in_test_folder = inside
            .iter()
            .any(|folder| TEST_FOLDERS.iter().any(|name| folder == *name));
        !self.product_files.contains(path) && (self.test_files.contains(path) || in_test_folder)
    }
}

/// The words that may name a script, which the command starts directly or through an interpreter.
/// That script is the test, however it has changed.
fn possible_scripts(command: &[String]) -> &[String] {
    let is_cargo = |program| Path::new(program).file_stem() == Some("cargo".as_ref());
    if command.first().is_some_and(is_cargo) {
        return &[];
    }
    command.get(..2).unwrap_or(command)
}

/// Each pattern is a file, a folder or a glob, from `cwd`, and must match a change.
fn globs(flag: &str, patterns: &[String], cwd: &Path, changes: &[Changed]) -> Result<GlobSet> {
    let help = "name a changed file, its folder or a glob; `--dry-run` lists them";
    let glob = |text: &str| Glob::new(text).map_err(|error| problem(error.to_string(), help));
    let mut all = Vec::new();
    for pattern in patterns {
        let itself = joined(&globset::escape(&cwd.to_string_lossy()), pattern);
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

/// `folder/pattern`, without any `.` or `..`.
fn joined(folder: &str, pattern: &str) -> String {
    let mut parts = Vec::new();
    for part in format!("{folder}/{pattern}").split(std::path::is_separator) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part.to_owned()),
        }
    }
    parts.join("/")
}
