//! One crate's round with `--probe --branches --state`, and with `--locals` or `--waits`.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::crates::Crate;
use super::suite::{Probes, Suite, Values};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct LocalsRound {
    pub functions: usize,
    pub weakened_functions: usize,
    pub sites: usize,
    /// Those that did not compile, alone or with their function.
    pub lost_sites: usize,
    /// Each site, probe or type that was dropped or weakened, and why.
    pub setbacks: Vec<String>,
    pub broken_build: Option<String>,
    pub new_warnings: Vec<String>,
    pub changed_tests: Vec<String>,
    pub values: Values,
}

impl LocalsRound {
    pub fn play(krate: &Crate, probes: Probes) -> Self {
        let project = krate.copy();
        let plain = Suite::plain(&project, krate);
        let mut round = Self::default();
        match plain.again(&project, krate, probes) {
            Ok(probed) => {
                let warnings = probed.warnings.difference(&plain.warnings);
                round.new_warnings = warnings.cloned().collect();
                round.changed_tests = plain.changes(&probed);
                round.values = probed.values;
            }
            Err(error) => round.broken_build = Some(error),
        }

        let stored = |file: &str| -> Value {
            let text = project.read(format!(".debug-probe/runs/build/{file}"));
            serde_json::from_str(&text).expect("a run is stored as JSON")
        };
        let list = |json: &Value| json.as_array().cloned().unwrap_or_default();
        let end = &stored("run.json")["end"];
        let weakened = list(&end["weakened"]);
        let dropped = list(&end["dropped"]);
        round.weakened_functions = weakened.len();
        round.lost_sites = dropped.iter().filter(|it| it["kind"] == "local").count();
        for probe in list(&stored("probed.json")["inserted"]) {
            let sites = probe["locals"].as_u64().unwrap_or(0) as usize;
            let at = format!("{}:{}", probe["path"].as_str().unwrap_or(""), probe["line"]);
            round.functions += 1;
            round.sites += sites;
            if (weakened.iter()).any(|it| it["at"] == at && it["records"] != "locals") {
                round.lost_sites += sites;
            }
        }
        round.setbacks = weakened
            .iter()
            .chain(&dropped)
            .map(Value::to_string)
            .collect();
        round
    }

    /// What changed the crate's build or its tests.
    pub fn faults(&self) -> Vec<String> {
        let texts = self.broken_build.iter().chain(&self.new_warnings);
        texts.chain(&self.changed_tests).cloned().collect()
    }
}
