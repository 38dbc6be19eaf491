//! The rare races in `tests/races/`, whose README describes them.

use std::fs;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use crate::{Project, repository};

/// The command that runs a race's test.
pub const COMMAND: [&str; 3] = ["cargo", "test", "--test=race"];

/// One folder, with what its `case.json` says.
#[derive(Deserialize)]
pub struct Race {
    /// The folder's name.
    #[serde(skip)]
    pub name: String,
    #[serde(skip)]
    folder: PathBuf,
    /// `None` for a race in a library of our own.
    #[serde(flatten)]
    pub real: Option<Releases>,
    /// Those that the true fix changed.
    pub racing_functions: Vec<String>,
    /// Lines of the manifest.
    #[serde(default)]
    dependencies: Vec<String>,
}

/// A registry crate, with the race and without it.
#[derive(Deserialize)]
pub struct Releases {
    /// Its name.
    #[serde(rename = "crate")]
    pub package: String,
    version: String,
    fixed_version: String,
    #[serde(default)]
    features: Vec<String>,
}

#[derive(Deserialize)]
struct Replacement {
    from: String,
    to: String,
}

impl Race {
    /// Those of one of the [`HALVES`](crate::bugs::HALVES), by name.
    pub fn all_in(half: &str) -> Vec<Self> {
        let folders = fs::read_dir(repository().join("tests/races").join(half));
        let folders = folders.expect("the half exists").flatten();
        let mut races: Vec<_> = folders.map(|it| Self::read(it.path())).collect();
        races.sort_by(|a, b| a.name.cmp(&b.name));
        races
    }

    fn read(folder: PathBuf) -> Self {
        let text = fs::read_to_string(folder.join("case.json")).expect("a race has a case.json");
        Self {
            name: folder.file_name().unwrap_or_default().display().to_string(),
            folder,
            ..serde_json::from_str(&text).expect("a case.json is valid")
        }
    }

    /// A committed package that has the race, and its test.
    pub fn project(&self) -> Project {
        let project = Project::package("race").build_alone();
        let mut lines = self.dependencies.clone();
        lines.extend(self.real.as_ref().map(|real| {
            let Releases {
                package,
                version,
                features,
                ..
            } = real;
            format!(r#"{package} = {{ version = "={version}", features = {features:?} }}"#)
        }));
        let dependencies = format!("\n[dependencies]\n{}\n", lines.join("\n"));
        project.write("Cargo.toml", project.read("Cargo.toml") + &dependencies);
        project.write("src/lib.rs", self.file("lib.rs").unwrap_or_default());
        project.write(
            "tests/race.rs",
            self.file("race.rs").expect("a race has a test"),
        );
        project.cargo(&["generate-lockfile"]).success();
        project.commit_all();
        project
    }

    /// Makes the true fix in its project.
    pub fn fix(&self, project: &Project) {
        if let Some(real) = &self.real {
            let [from, to] = [&real.version, &real.fixed_version].map(|it| format!("\"={it}\""));
            project.edit("Cargo.toml", &from, &to);
            project.cargo(&["generate-lockfile"]).success();
            return;
        }
        let text = self.file("fix.json").expect("our own races have a fix");
        let replacements: Vec<Replacement> = serde_json::from_str(&text).expect("a fix is valid");
        for Replacement { from, to } in replacements {
            project.edit("src/lib.rs", &from, &to);
        }
    }

    /// The flags that select its code. A workspace needs none, but a dependency has to be named.
    pub fn probes(&self) -> Vec<String> {
        let flags = |real: &Releases| {
            let dependency = format!("--probe={}", real.package.replace('-', "_"));
            vec![dependency, "--probe=tests".into(), "--include=tests".into()]
        };
        self.real.as_ref().map(flags).unwrap_or_default()
    }

    /// Where the first racing function is among the suspects in a summary of `trials`, from 1.
    pub fn rank_in(&self, summary: &Value) -> Option<usize> {
        let is_racing = |it: &Value| {
            self.racing_functions
                .iter()
                .any(|name| it["function"] == **name)
        };
        Some(summary["suspects"].as_array()?.iter().position(is_racing)? + 1)
    }

    fn file(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.folder.join(name)).ok()
    }
}
