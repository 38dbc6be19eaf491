//! One crate's round: probe everything, build, test, strip, and compare. Then the same through
//! `--probe`.

use std::fs;
use std::path::PathBuf;

use debug_probe_tests::{Project, target_dir};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::crates::Crate;
use super::suite::{EVERYTHING, Ending, Probes, Suite, compiled_probes};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Round {
    pub eligible: usize,
    pub compiled: usize,
    pub entered: usize,
    pub tests: usize,
    pub slow_tests: usize,
    /// Probes that were weakened or withdrawn, and why.
    pub weakened: Vec<String>,
    pub broken_build: Option<String>,
    pub new_warnings: Vec<String>,
    pub changed_tests: Vec<String>,
    pub changed_files: Vec<PathBuf>,
    /// How many functions wrote a record through `--probe`.
    pub entered_at_build: usize,
    /// Whatever was not through `--probe` as it was through `add`, and all that `git status` saw.
    pub otherwise_at_build: Vec<String>,
}

impl Round {
    pub fn play(krate: &Crate) -> Self {
        let project = krate.copy();
        let plain = Suite::plain(&project, krate);
        let before = project.snapshot();
        let mut round = Self::add(&project, krate);

        let suite = |probes| plain.again(&project, krate, probes);
        let added = suite(Probes::InSource);
        match &added {
            Ok(probed) => {
                round.compiled = compiled_probes(&project, krate.features);
                round.compare(&plain, probed);
            }
            Err(error) => round.broken_build = Some(error.clone()),
        }

        project.probe(&["strip"]).success();
        round.changed_files = project.changed_since(&before);

        match suite(Probes::AtBuild) {
            Ok(at_build) => round.compare_ways(&project, &added.unwrap_or_default(), &at_build),
            Err(error) => round.otherwise_at_build.push(error),
        }
        round
    }

    fn add(project: &Project, krate: &Crate) -> Self {
        let features = ["--features", krate.features];
        let added = project.probe_json(&[&["add"], &EVERYTHING[..], &features].concat());
        let added = added.success().summary();
        let list = |key: &str| added[key].as_array().expect("`add` gives this list").iter();
        let is_withdrawn = |skipped: &&Value| {
            skipped["why"]
                .as_str()
                .is_some_and(|why| why.starts_with("withdrawn"))
        };
        let withdrawn = list("skipped").filter(is_withdrawn);
        Self {
            eligible: list("probed").count() + withdrawn.clone().count(),
            weakened: list("weakened")
                .chain(withdrawn)
                .map(|one| format!("{}: {}", one["function"], one["why"]))
                .collect(),
            ..Self::default()
        }
    }

    fn compare(&mut self, plain: &Suite, probed: &Suite) {
        self.entered = probed.entered.len();
        self.new_warnings = probed
            .warnings
            .difference(&plain.warnings)
            .cloned()
            .collect();
        let endings = plain.endings.values();
        self.slow_tests = endings.filter(|it| **it == Ending::TimedOut).count();
        self.tests = plain.endings.len() - self.slow_tests;
        self.changed_tests = plain.changes(probed);
    }

    fn compare_ways(&mut self, project: &Project, added: &Suite, at_build: &Suite) {
        self.entered_at_build = at_build.entered.len();
        let mut found = Vec::new();
        for (test, through_add) in &added.endings {
            let ending = at_build.endings.get(test);
            if ending != Some(through_add) {
                found.push(format!("{test}: {ending:?}, not {through_add:?}"));
            }
        }
        found.extend(at_build.warnings.difference(&added.warnings).cloned());
        let run = project.read(".debug-probe/runs/build/run.json");
        let run: Value = serde_json::from_str(&run).expect("a run is stored as JSON");
        let weakened = run["end"]["weakened"].as_array().into_iter().flatten();
        found.extend(weakened.map(Value::to_string));
        let status = project.git(&["status", "--porcelain"]).success().stdout;
        found.extend(status.lines().map(String::from));
        let label = |what| format!("through `--probe`, {what}");
        self.otherwise_at_build = found.into_iter().map(label).collect();
    }

    /// Each way in which the round missed its targets.
    pub fn faults(&self) -> Vec<String> {
        let files = self
            .changed_files
            .iter()
            .map(|path| format!("{} differs after `strip`", path.display()));
        let texts = self
            .weakened
            .iter()
            .chain(&self.broken_build)
            .chain(&self.new_warnings)
            .chain(&self.changed_tests)
            .chain(&self.otherwise_at_build);
        texts.cloned().chain(files).collect()
    }
}

/// Runs `work` and stores its result. With `reuse`, a result that an earlier run stored is taken
/// instead.
pub fn cached<T: Serialize + DeserializeOwned>(
    krate: &Crate,
    what: &str,
    reuse: bool,
    work: impl FnOnce() -> T,
) -> T {
    let folder = target_dir().join("tmp/sweep").join(what);
    let path = folder.join(format!("{}-{}.json", krate.name, krate.version));
    let stored = fs::read(&path)
        .ok()
        .filter(|_| reuse)
        .and_then(|bytes| serde_json::from_slice(&bytes).ok());
    stored.unwrap_or_else(|| {
        let value = work();
        fs::create_dir_all(&folder).expect("the target directory is writable");
        fs::write(&path, serde_json::to_vec(&value).expect("it is plain data"))
            .expect("the file can be written");
        value
    })
}
