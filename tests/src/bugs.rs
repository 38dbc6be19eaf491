//! The real bugs in `tests/bugs/`, whose README describes them.

use std::fs;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use crate::{Project, repository};

/// The folder of `tests/bugs/` that is set aside for `why --good`.
pub const REGRESSIONS: &str = "regressions";
/// The two that `why` is scored on alone.
pub const HALVES: [&str; 2] = ["tuning", "unseen"];

/// One folder, with what its `case.json` says.
#[derive(Deserialize)]
pub struct Bug {
    /// The folder's name.
    #[serde(skip)]
    pub name: String,
    #[serde(skip)]
    folder: PathBuf,
    /// The package that has the bug.
    #[serde(rename = "crate")]
    pub package: String,
    /// The release that has it.
    pub version: String,
    /// The release that fixed it.
    pub fixed_version: String,
    /// An earlier release that does not have it.
    pub previous_good_version: Option<String>,
    /// How its test fails.
    pub kind: Kind,
    /// Those that the true fix changed.
    pub fixed_functions: Vec<String>,
    #[serde(default)]
    features: Vec<String>,
    #[serde(default)]
    no_default_features: bool,
    #[serde(default)]
    remove_files: Vec<String>,
    remove_dev_dependencies: Vec<String>,
}

/// How a bug shows.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// The crate gives a wrong value or error, and the test notices.
    #[serde(rename = "wrong result")]
    WrongResult,
    /// The crate itself panics.
    Panic,
    /// It never returns. The test ends itself after a second.
    Hang,
    /// It overflows its stack.
    Crash,
}

impl Bug {
    /// Those of one folder, by name.
    pub fn all_in(half: &str) -> Vec<Self> {
        let folders = fs::read_dir(repository().join("tests/bugs").join(half));
        let folders = folders.expect("the half exists").flatten();
        let mut bugs: Vec<_> = folders.map(|it| Self::read(it.path())).collect();
        bugs.sort_by(|a, b| a.name.cmp(&b.name));
        bugs
    }

    fn read(folder: PathBuf) -> Self {
        let text = fs::read_to_string(folder.join("case.json")).expect("a bug has a case.json");
        Self {
            name: folder.file_name().unwrap_or_default().display().to_string(),
            folder,
            ..serde_json::from_str(&text).expect("a case.json is valid")
        }
    }

    /// A committed copy of the crate, with the tests `bad` and `good`.
    pub fn project(&self) -> Project {
        let project = self.release(&self.version);
        for test in ["bad.rs", "good.rs"] {
            self.add_test(test, &project);
        }
        project.commit_all();
        project
    }

    /// The good release as the tag `good`, then the bad one, and the test `bad` uncommitted.
    pub fn regression(&self) -> Project {
        let version = self.previous_good_version.as_ref();
        let good = self.release(version.expect("it is a regression"));
        good.commit_all().git(&["tag", "good"]).success();
        let project = self.release(&self.version);
        fs::rename(good.path(".git"), project.path(".git")).expect("both folders are ours");
        self.add_test("bad.rs", project.commit_all());
        project
    }

    fn add_test(&self, test: &str, project: &Project) {
        let text = fs::read(self.folder.join(test)).expect("the bug has this test");
        project.write(format!("tests/{test}"), text);
    }

    fn release(&self, version: &str) -> Project {
        let project = Project::from_registry(&self.package, version).build_alone();
        let manifest = self.manifest(&project.read("Cargo.toml"));
        project.write("Cargo.toml", manifest);
        let pinned = ["Cargo.lock", "rust-toolchain", "rust-toolchain.toml"];
        for file in self.remove_files.iter().map(String::as_str).chain(pinned) {
            // Not every crate has these.
            let _ = fs::remove_file(project.path(file));
        }
        // Old crates deny warnings that their compiler did not have.
        let project = project.with_env("RUSTFLAGS", "--cap-lints=allow");
        project.cargo(&["generate-lockfile"]).success();
        project
    }

    /// The command that runs these of its tests.
    pub fn command(&self, tests: &[&str]) -> Vec<String> {
        let mut words = vec!["cargo".to_owned(), "test".to_owned()];
        words.extend(tests.iter().map(|test| format!("--test={test}")));
        words.extend((tests.len() > 1).then(|| "--no-fail-fast".into()));
        words.extend(
            self.no_default_features
                .then(|| "--no-default-features".into()),
        );
        words.extend(self.features.iter().map(|it| format!("--features={it}")));
        words
    }

    /// Where the first fixed function is among the suspects in a summary of `why`, from 1.
    pub fn rank_in(&self, summary: &Value) -> Option<usize> {
        let mut suspects = summary["suspects"].as_array()?.iter();
        let is_fixed = |it: &Value| {
            self.fixed_functions
                .iter()
                .any(|name| it["function"] == **name)
        };
        Some(suspects.position(is_fixed)? + 1)
    }

    /// Without what the tests do not need, and as a workspace of its own.
    fn manifest(&self, published: &str) -> String {
        let mut kept = String::new();
        for table in format!("\n{published}").split("\n[") {
            let header = table.lines().next().unwrap_or_default();
            let is_removed = |file: &String| {
                let is_its_target = table.contains(&format!("path = \"{file}\""));
                header.starts_with('[')
                    && (is_its_target || (header == "[bin]]" && file == "src/main.rs"))
            };
            let mut unwanted = self.remove_dev_dependencies.iter();
            if self.remove_files.iter().any(is_removed)
                || unwanted.any(|name| header.ends_with(&format!("dev-dependencies.{name}]")))
            {
                continue;
            }
            let is_unwanted = |line: &&str| {
                let key = line.split('=').next().unwrap_or_default().trim();
                let is_listed = self.remove_dev_dependencies.iter().any(|name| name == key);
                key == "autotests" || (header.ends_with("dev-dependencies]") && is_listed)
            };
            kept += if kept.is_empty() { "\n" } else { "\n[" };
            kept += &Vec::from_iter(table.lines().filter(|line| !is_unwanted(line))).join("\n");
        }
        if !kept.contains("\n[workspace") {
            kept += "\n[workspace]\n";
        }
        kept
    }
}
