//! The comparison: on how many of the same functions does `#[tracing::instrument(ret)]` fail to
//! compile?

use std::collections::BTreeSet;

use debug_probe_tests::{Project, records};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::crates::Crate;

const PROBE: &str = "#[debug_probe::probe]";
const INSTRUMENT: &str = "#[tracing::instrument(ret)]";

#[derive(Serialize, Deserialize)]
pub struct Comparison {
    pub functions: usize,
    pub failures: usize,
}

impl Comparison {
    /// Takes the attribute off each function that an error points into until the crate builds, as
    /// one error may hide others.
    pub fn of(krate: &Crate) -> Self {
        let project = krate.copy();
        let mut manifest = project.read("Cargo.toml");
        project.probe(&["add", "--no-check", "src"]).success();
        if !manifest.contains("[dependencies.tracing]") {
            manifest += "\n[dependencies.tracing]\nversion = \"0.1\"\n";
        }
        project.write("Cargo.toml", manifest);
        let mut functions = 0;
        for path in project
            .snapshot()
            .into_keys()
            .filter(|path| path.extension().is_some_and(|ending| ending == "rs"))
        {
            let text = project.read(&path);
            functions += text.matches(PROBE).count();
            project.write(&path, text.replace(PROBE, INSTRUMENT));
        }
        let mut failures = 0;
        loop {
            let check = project.cargo(&[
                "check",
                "--message-format=json",
                "--features",
                krate.features,
            ]);
            if check.status.success() {
                return Self {
                    functions,
                    failures,
                };
            }
            let messages = records(&check.stdout);
            let errors = messages
                .iter()
                .map(|message| &message["message"])
                .filter(|message| message["level"] == "error");
            let blamed: BTreeSet<_> = errors
                .filter_map(|error| attribute_above(&project, error))
                .collect();
            assert!(!blamed.is_empty(), "no attribute is to blame for {check}");
            failures += blamed.len();
            for (path, offset) in blamed {
                let mut text = project.read(&path);
                text.replace_range(
                    offset..offset + INSTRUMENT.len(),
                    &" ".repeat(INSTRUMENT.len()),
                );
                project.write(&path, text);
            }
        }
    }
}

/// The file and offset of the last attribute that begins at or before an error.
fn attribute_above(project: &Project, error: &Value) -> Option<(String, usize)> {
    let mut span = error["spans"]
        .as_array()?
        .iter()
        .find(|span| span["is_primary"] == true)?;
    while span["expansion"].is_object() {
        span = &span["expansion"]["span"];
    }
    let path = span["file_name"].as_str()?;
    let start = usize::try_from(span["byte_start"].as_u64()?).ok()?;
    let text = project.read(path);
    let offset = text
        .match_indices(INSTRUMENT)
        .map(|(offset, _)| offset)
        .take_while(|&offset| offset <= start)
        .last()?;
    Some((path.to_owned(), offset))
}
