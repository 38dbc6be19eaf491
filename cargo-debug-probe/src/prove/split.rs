//! Sorts a change into the test and the fix.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use globset::GlobSet;
use serde::{Deserialize, Serialize};
use toml_edit::{DocumentMut, Item, TableLike};

use super::items;
use crate::fingerprint::digest::is_source;
use crate::scratch::entry::{Changed, Entry, same};

const TEST_FOLDERS: [&str; 7] = [
    "tests",
    "benches",
    "testdata",
    "test-data",
    "fixtures",
    "snapshots",
    "proptest-regressions",
];
const TEST_TABLES: [&str; 4] = ["dev-dependencies", "dev_dependencies", "test", "bench"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sorted {
    pub path: String,
    pub part: Part,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Fix,
    Test,
    Both,
}

/// What is known of the files besides their text. Paths and globs start at the top of the
/// repository.
pub struct Rules {
    pub workspace: PathBuf,
    /// The user's word, which goes before the rest.
    pub fix: GlobSet,
    pub test: GlobSet,
    /// Files that are built only for tests, or that the command names.
    pub test_files: BTreeSet<PathBuf>,
    /// Files that are built into a library or a program, whatever their folder is called.
    pub product_files: BTreeSet<PathBuf>,
}

#[derive(Default)]
pub struct Split {
    pub files: Vec<Sorted>,
    /// The files that hold some of the fix: `old` is without it, and `new` with it.
    pub fix: Vec<Changed>,
}

pub fn split(mut changes: Vec<Changed>, rules: &Rules) -> Split {
    // Any build writes a lock file where there is none.
    changes.retain(|change| !(change.path.ends_with("Cargo.lock") && change.old.is_none()));
    changes.retain(|change| !same(&change.path, &change.old, &change.new));
    // A lock file follows its manifests: a new dev-dependency must stay locked, and an update alone
    // is a fix.
    let tests_need_lock = changes.iter().any(|change| {
        change.path.ends_with("Cargo.toml")
            && !same(&change.path, &without_fix(change, rules), &change.old)
    });
    let is_new_product =
        |change: &&Changed| change.old.is_none() && without_fix(change, rules).is_none();
    let manifests = changes
        .iter()
        .filter(|change| change.path.ends_with("Cargo.toml"));
    let new_packages: Vec<_> = manifests
        .filter(is_new_product)
        .map(|change| change.path.with_file_name(""))
        .collect();
    let mut split = Split::default();
    for mut change in changes {
        let without = match &change.path {
            path if rules.fix.is_match(path) || rules.test.is_match(path) => {
                without_fix(&change, rules)
            }
            path if tests_need_lock && path.ends_with("Cargo.lock") => change.new.clone(),
            // Cargo takes a member's folder with no manifest for a broken package.
            path if new_packages.iter().any(|package| path.starts_with(package)) => {
                change.old.clone()
            }
            _ => without_fix(&change, rules),
        };
        let part = match (
            same(&change.path, &without, &change.new),
            same(&change.path, &without, &change.old),
        ) {
            (true, _) => Part::Test,
            (_, true) => Part::Fix,
            _ => Part::Both,
        };
        let shown = change
            .path
            .strip_prefix(&rules.workspace)
            .unwrap_or(&change.path);
        split.files.push(Sorted {
            path: shown
                .to_string_lossy()
                .replace(std::path::MAIN_SEPARATOR, "/"),
            part,
        });
        if part == Part::Both {
            change.old = without;
        }
        if part != Part::Test {
            split.fix.push(change);
        }
    }
    split
}

fn without_fix(change: &Changed, rules: &Rules) -> Option<Entry> {
    let path = &change.path;
    if rules.fix.is_match(path) {
        return change.old.clone();
    }
    if rules.test.is_match(path)
        || rules.is_test_file(path)
        || (change.old.is_none() && may_be_input(path))
    {
        return change.new.clone();
    }
    let mixed = || {
        let (old, new) = (change.old.as_ref()?.text()?, change.new.as_ref()?.text()?);
        let text = match path.extension()?.to_str()? {
            "rs" => items::with_tests_of(old, new)?,
            _ if path.ends_with("Cargo.toml") => with_test_tables_of(old, new)?,
            _ => return None,
        };
        let executable = matches!(
            change.old,
            Some(Entry::File {
                executable: true,
                ..
            })
        );
        Some(Entry::File {
            bytes: text.into_bytes(),
            executable,
        })
    };
    mixed().or_else(|| change.old.clone())
}

/// Whether a new file may be what the test reads or runs. Taken out, it would fail the test and so
/// fake a proof.
fn may_be_input(path: &Path) -> bool {
    let is_in = |name| path.parent().is_some_and(|folder| folder.ends_with(name));
    if is_source(path) {
        is_in("examples")
    } else {
        !is_in(".cargo")
    }
}

impl Rules {
    fn is_test_file(&self, path: &Path) -> bool {
        let inside = path.strip_prefix(&self.workspace).unwrap_or(path);
        let in_test_folder = inside
            .iter()
            .any(|folder| TEST_FOLDERS.iter().any(|name| folder == *name));
        !self.product_files.contains(path) && (self.test_files.contains(path) || in_test_folder)
    }
}

/// The script that a command starts, directly or through an interpreter. It is the test, however it
/// has changed.
pub fn scripts_in(command: &[String]) -> impl Iterator<Item = &str> {
    let is_cargo = command.first().is_some_and(|program| {
        Path::new(program)
            .file_stem()
            .is_some_and(|name| name == "cargo")
    });
    command
        .iter()
        .take(if is_cargo { 0 } else { 2 })
        .map(|word| word.trim_start_matches("./"))
}

/// A relative pattern as seen from above `folder`.
pub fn resolved(folder: &str, pattern: &str) -> String {
    let mut parts = Vec::new();
    for part in [folder, pattern]
        .iter()
        .flat_map(|path| path.split(std::path::is_separator))
    {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// The old manifest with the new one's test targets and dev-dependencies.
fn with_test_tables_of(old: &str, new: &str) -> Option<String> {
    let (mut old, new) = (
        old.parse::<DocumentMut>().ok()?,
        new.parse::<DocumentMut>().ok()?,
    );
    for key in TEST_TABLES {
        old.remove(key);
        if let Some(item) = new.get(key) {
            old.insert(key, item.clone());
        }
    }
    for (target, tables) in entries(new.get("target")) {
        if let Some(item) = tables.get("dev-dependencies") {
            table_at(old.as_table_mut(), &["target", target])?
                .insert("dev-dependencies", item.clone());
        }
    }
    // A new dev-dependency may be inherited, and one that nothing inherits changes no build.
    for (name, item) in entries(
        new.get("workspace")
            .and_then(|workspace| workspace.get("dependencies")),
    ) {
        table_at(old.as_table_mut(), &["workspace", "dependencies"])?
            .entry(name)
            .or_insert(item.clone());
    }
    Some(old.to_string())
}

fn entries(table: Option<&Item>) -> impl Iterator<Item = (&str, &Item)> {
    table
        .and_then(Item::as_table_like)
        .into_iter()
        .flat_map(TableLike::iter)
}

fn table_at<'a>(root: &'a mut dyn TableLike, keys: &[&str]) -> Option<&'a mut dyn TableLike> {
    keys.iter().try_fold(root, |table, key| {
        table
            .entry(key)
            .or_insert(toml_edit::table())
            .as_table_like_mut()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sorted(files: &[(&str, &str, &str)]) -> Split {
        let entry = |text: &str| {
            (!text.is_empty()).then(|| Entry::File {
                bytes: text.into(),
                executable: false,
            })
        };
        let changes = files.iter().map(|(path, old, new)| Changed {
            path: path.into(),
            old: entry(old),
            new: entry(new),
        });
        let rules = Rules {
            workspace: "tests/app".into(),
            fix: GlobSet::empty(),
            test: GlobSet::empty(),
            test_files: ["tests/app/src/checks.rs".into()].into(),
            product_files: ["tests/app/src/fixtures/mod.rs".into()].into(),
        };
        split(changes.collect(), &rules)
    }

    fn parts(split: &Split) -> Vec<(&str, Part)> {
        split
            .files
            .iter()
            .map(|file| (&*file.path, file.part))
            .collect()
    }

    #[test]
    fn the_module_tree_goes_before_a_folder_s_name() {
        let split = sorted(&[
            ("tests/app/src/checks.rs", "", "fn a() {}"),
            ("tests/app/src/fixtures/mod.rs", "fn a() {}", "fn b() {}"),
            ("tests/app/tests/data/in.txt", "1", "2"),
            ("tests/app/rules.txt", "1", ""),
            (
                "tests/app/src/laid_out.rs",
                "fn a() {}",
                "// Why.\nfn a() {\n}\n",
            ),
        ]);
        let expected = [
            ("src/checks.rs", Part::Test),
            ("src/fixtures/mod.rs", Part::Fix),
            ("tests/data/in.txt", Part::Test),
            ("rules.txt", Part::Fix),
        ];
        assert_eq!(parts(&split), expected);
    }

    #[test]
    fn a_new_input_stays_unless_it_belongs_to_a_new_package() {
        let split = sorted(&[
            ("tests/app/input.json", "", "{}"),
            ("tests/app/examples/repro.rs", "", "fn main() {}"),
            ("tests/app/.cargo/config.toml", "", "[env]"),
            (
                "tests/app/crates/new/Cargo.toml",
                "",
                "[package]\nname = 'new'",
            ),
            ("tests/app/crates/new/README.md", "", "New."),
        ]);
        let parts: Vec<_> = split.files.iter().map(|file| file.part).collect();
        assert_eq!(
            parts,
            [Part::Test, Part::Test, Part::Fix, Part::Fix, Part::Fix]
        );
    }

    #[test]
    fn dev_dependencies_belong_to_the_test_and_an_update_is_a_fix() {
        let new = "[dependencies]\na = '2'\n[target.'cfg(unix)'.dev-dependencies]\nb = '1'\n[[test]]\nname = 't'\n";
        let lock = ("tests/app/Cargo.lock", "version = 3", "version = 4");
        let split = sorted(&[
            ("tests/app/Cargo.toml", "[dependencies]\na = '1'\n", new),
            lock,
        ]);
        assert_eq!(
            parts(&split),
            [("Cargo.toml", Part::Both), ("Cargo.lock", Part::Test)]
        );
        let expected = Entry::File {
            bytes: new.replace("'2'", "'1'").into(),
            executable: false,
        };
        assert!(same(
            "Cargo.toml".as_ref(),
            &split.fix[0].old,
            &Some(expected)
        ));
        assert_eq!(parts(&sorted(&[lock])), [("Cargo.lock", Part::Fix)]);
    }
}
