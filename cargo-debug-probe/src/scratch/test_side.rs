//! What in a tree belongs to its tests, and how to put that into another version of the code.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::entry::{Changed, TreeEntry};
use super::{Scratch, items, manifest};
use crate::fingerprint::digest::is_source;
use crate::source::outline::SourceFile;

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

/// Paths start at the top of the repository.
#[derive(Default)]
pub struct TestSide {
    pub workspace: PathBuf,
    /// What the command may start.
    pub scripts: BTreeSet<PathBuf>,
    /// Files that are built only for tests, or that those include.
    pub test_files: BTreeSet<PathBuf>,
    /// Files that are built into a library or a program, whatever their folder is called.
    pub product_files: BTreeSet<PathBuf>,
}

impl TestSide {
    /// `modules` are those of the copy.
    pub fn gather(scratch: &Scratch, modules: &[SourceFile], command: &[String]) -> Result<Self> {
        let root = &scratch.root;
        let mut side = Self {
            workspace: scratch.workspace.root.strip_prefix(root)?.into(),
            ..Self::default()
        };
        let cwd = scratch.cwd_from_top()?;
        for script in possible_scripts(command) {
            side.scripts.insert(joined(&cwd, script).into());
        }
        let mut for_tests = BTreeSet::new();
        let mut for_product = BTreeSet::new();
        for file in modules {
            let Ok(path) = file.path.strip_prefix(root) else {
                continue;
            };
            if file.is_only_for_tests() {
                side.test_files.insert(path.into());
            } else {
                side.product_files.insert(path.into());
            }
            for found in INCLUDE.captures_iter(&file.text) {
                let embedded = PathBuf::from(joined(&path.with_file_name(""), &found["name"]));
                // Documentation holds doctests.
                if file.is_only_for_tests() || found.name("doc").is_some() {
                    for_tests.insert(embedded);
                } else {
                    for_product.insert(embedded);
                }
            }
        }
        side.test_files.extend(&for_tests - &for_product);
        Ok(side)
    }

    pub fn is_test_file(&self, path: &Path) -> bool {
        let inside = path.strip_prefix(&self.workspace).unwrap_or(path);
        let in_test_folder = inside
            .iter()
            .any(|folder| TEST_FOLDERS.iter().any(|name| folder == *name));
        let is_listed = self.test_files.contains(path) || self.scripts.contains(path);
        !self.product_files.contains(path) && (is_listed || in_test_folder)
    }

    /// The old version of a file, with all of the new one that serves tests.
    pub fn old_with_new_tests(&self, change: &Changed) -> Option<TreeEntry> {
        let is_new_input = change.old.is_none() && may_be_input(&change.path);
        if self.is_test_file(&change.path) || is_new_input {
            return change.new.clone();
        }
        merged(change).or_else(|| change.old.clone())
    }
}

/// `None` for a file that cannot be taken apart.
fn merged(change: &Changed) -> Option<TreeEntry> {
    let old = change.old.as_ref()?;
    let new = change.new.as_ref()?;
    let text = if change.path.extension()? == "rs" {
        items::with_tests_of(old.text()?, new.text()?)?
    } else if is_manifest(&change.path) {
        manifest::with_tests_of(old.text()?, new.text()?)?
    } else {
        return None;
    };
    Some(TreeEntry::File {
        bytes: text.into_bytes(),
        executable: old.is_executable(),
    })
}

/// Whether a new file may be what the test reads or runs. Taken out, it would fail the test for a
/// reason of its own.
fn may_be_input(path: &Path) -> bool {
    let is_in = |name| path.parent().is_some_and(|folder| folder.ends_with(name));
    if is_source(path) {
        is_in("examples")
    } else {
        !is_in(".cargo")
    }
}

pub fn is_manifest(path: &Path) -> bool {
    path.ends_with("Cargo.toml")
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

/// `folder/name`, without any `.` or `..`.
pub fn joined(folder: &Path, name: &str) -> String {
    let mut parts = Vec::new();
    for part in format!("{}/{name}", folder.display()).split(std::path::is_separator) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part.to_owned()),
        }
    }
    parts.join("/")
}
