//! Sorts a change into the test and the fix.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::rules::Rules;
use crate::scratch::entry::{Changed, TreeEntry, same};
use crate::scratch::test_side::is_manifest;

/// A changed file, and what its change belongs to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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

#[derive(Default)]
pub struct Split {
    pub files: Vec<Sorted>,
    /// The files that hold some of the fix: `old` is without it, and `new` with it.
    pub fix: Vec<Changed>,
}

impl Split {
    /// Each of [`Self::fix`], with the path by which it is shown.
    pub fn named_fix(&self) -> impl Iterator<Item = (&str, &Changed)> {
        let files = self.files.iter().filter(|file| file.part != Part::Test);
        files.map(|file| &*file.path).zip(&self.fix)
    }
}

pub fn split(mut changes: Vec<Changed>, rules: &Rules) -> Split {
    // Any build writes a lockfile where there is none.
    changes.retain(|change| !(is_lockfile(&change.path) && change.old.is_none()));
    changes.retain(|change| !same(&change.path, &change.old, &change.new));
    let manifests = Manifests::survey(&changes, rules);

    let mut split = Split::default();
    for mut change in changes {
        let path = &change.path;
        let without = if rules.is_named(path) {
            without_fix(&change, rules)
        } else if manifests.serve_tests && is_lockfile(path) {
            // A new dev-dependency must stay locked. Otherwise, an update of the lockfile is a fix.
            change.new.clone()
        } else if manifests
            .added_by_fix
            .iter()
            .any(|package| path.starts_with(package))
        {
            // Cargo takes a member's folder with no manifest for a broken package.
            change.old.clone()
        } else {
            without_fix(&change, rules)
        };
        let part = if same(path, &without, &change.new) {
            Part::Test
        } else if same(path, &without, &change.old) {
            Part::Fix
        } else {
            Part::Both
        };
        let shown = path
            .strip_prefix(&rules.test_side.workspace)
            .unwrap_or(path);
        let shown = shown.to_string_lossy().replace(MAIN_SEPARATOR, "/");
        if part == Part::Both {
            change.old = without;
        }
        if part != Part::Test {
            split.fix.push(change);
        }
        split.files.push(Sorted { path: shown, part });
    }
    split
}

/// What the changed manifests mean for other files.
#[derive(Default)]
struct Manifests {
    /// Some of their change belongs to the test.
    serve_tests: bool,
    /// The folders of the packages that do not exist without the fix.
    added_by_fix: Vec<PathBuf>,
}

impl Manifests {
    fn survey(changes: &[Changed], rules: &Rules) -> Self {
        let mut manifests = Self::default();
        for change in changes.iter().filter(|change| is_manifest(&change.path)) {
            let without = without_fix(change, rules);
            manifests.serve_tests |= !same(&change.path, &without, &change.old);
            if change.old.is_none() && without.is_none() {
                manifests.added_by_fix.push(change.path.with_file_name(""));
            }
        }
        manifests
    }
}

/// The file with its part of the test, and without its part of the fix.
fn without_fix(change: &Changed, rules: &Rules) -> Option<TreeEntry> {
    let path = &change.path;
    if rules.fix.is_match(path) {
        return change.old.clone();
    }
    if rules.test.is_match(path) {
        return change.new.clone();
    }
    rules.test_side.old_with_new_tests(change)
}

fn is_lockfile(path: &Path) -> bool {
    path.ends_with("Cargo.lock")
}

#[cfg(test)]
mod tests {
    use globset::GlobSet;

    use super::*;
    use crate::scratch::test_side::TestSide;

    /// Each file is its path, its old text and its new text. An empty text is no file.
    fn sorted(files: &[(&str, &str, &str)]) -> Split {
        let entry = |text: &str| {
            (!text.is_empty()).then(|| TreeEntry::File {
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
            fix: GlobSet::empty(),
            test: GlobSet::empty(),
            test_side: TestSide {
                workspace: "tests/app".into(),
                scripts: [].into(),
                test_files: ["tests/app/src/checks.rs".into()].into(),
                product_files: ["tests/app/src/fixtures/mod.rs".into()].into(),
            },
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
        let new = "[dependencies]\na = '2'\n[target.'cfg(unix)'.dev-dependencies]\nb = '1'\n\
                   [[test]]\nname = 't'\n";
        let lock = ("tests/app/Cargo.lock", "version = 3", "version = 4");
        let split = sorted(&[
            ("tests/app/Cargo.toml", "[dependencies]\na = '1'\n", new),
            lock,
        ]);
        assert_eq!(
            parts(&split),
            [("Cargo.toml", Part::Both), ("Cargo.lock", Part::Test)]
        );
        let expected = TreeEntry::File {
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
