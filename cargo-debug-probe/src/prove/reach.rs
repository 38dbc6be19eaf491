//! Probes the copy for one more run of the failing test, to see which functions it enters.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};
use debug_probe::__cli::{DEFAULT_LOG, Kind, env};
use serde::Deserialize;

use super::proof::Reach;
use super::tester::Tester;
use crate::exit::problem;
use crate::logs::Log;
use crate::scratch::Scratch;
use crate::trace::record::Record;

/// Each `--reaches`, with the functions that it means.
pub struct Probes(Vec<(String, Vec<String>)>);

/// The summary of `add`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Added {
    probed: Vec<String>,
    skipped: Vec<Skipped>,
    error: Option<String>,
    help: Option<String>,
}

#[derive(Deserialize)]
struct Skipped {
    function: String,
    why: String,
}

impl Probes {
    /// Looks the functions up in what is checked out, so that a misspelt name fails before the long
    /// builds.
    pub fn plan(scratch: &Scratch, globs: &[String]) -> Result<Option<Self>> {
        let resolve = |glob: &String| {
            let added = add(scratch, &["--dry-run", "--", glob])?;
            let skipped = added
                .skipped
                .first()
                .map(|skipped| format!("`{}` takes no probe: {}", skipped.function, skipped.why));
            match added.error.or(skipped.filter(|_| added.probed.is_empty())) {
                None => Ok((glob.clone(), added.probed)),
                Some(why) => Err(problem(
                    format!("`--reaches {glob}`, in the code without the fix: {why}"),
                    added.help.unwrap_or_else(|| {
                        "name a function that it calls, or that calls it".into()
                    }),
                )),
            }
        };
        let functions = globs.iter().map(resolve).collect::<Result<Vec<_>>>()?;
        Ok((!functions.is_empty()).then_some(Self(functions)))
    }

    /// A call counts unless it is known to be from another test than the `failing` ones.
    pub fn trace(
        self,
        tester: &Tester<'_>,
        command: &[String],
        failing: &BTreeSet<String>,
    ) -> Result<Vec<Reach>> {
        let scratch = tester.scratch;
        let selectors: Vec<_> = ["--"]
            .into_iter()
            .chain(self.0.iter().map(|(glob, _)| &**glob))
            .collect();
        let added = add(scratch, &selectors)?;
        added
            .error
            .iter()
            .for_each(|error| tester.console.warn(error));
        let log = scratch.home.join(DEFAULT_LOG);
        let (side, _) = tester.run(command, 1, |launch| {
            launch.env.push((env::LOG.into(), log.clone().into()))
        })?;
        let seen = entered(scratch, &log, failing)?;
        let reach = |(glob, functions): (String, Vec<String>)| {
            let entered: BTreeSet<_> = functions
                .iter()
                .filter(|function| seen.contains(*function))
                .cloned()
                .collect();
            let all_watched = side.obstacle.is_none()
                && functions
                    .iter()
                    .all(|function| added.probed.contains(function));
            Reach {
                glob,
                entered: (all_watched || !entered.is_empty()).then_some(entered),
            }
        };
        Ok(self.0.into_iter().map(reach).collect())
    }
}

fn entered(scratch: &Scratch, log: &Path, failing: &BTreeSet<String>) -> Result<BTreeSet<String>> {
    if !log.exists() {
        return Ok(BTreeSet::new());
    }
    let mut all_runs = log.as_os_str().to_owned();
    all_runs.push("@all");
    let note = |seen: &mut BTreeSet<String>, record: &Record<'_>| {
        let counts = record
            .test
            .is_none_or(|test| failing.is_empty() || failing.contains(test));
        if record.kind() == Kind::Enter && counts && !seen.contains(record.event) {
            seen.insert(record.event.into());
        }
    };
    Ok(Log::named(&scratch.workspace, all_runs.as_ref())?
        .fold(None, BTreeSet::new, note)?
        .0)
}

/// Our own `add`, as a process of its own, since it must have the copy's working directory and
/// build directory.
fn add(scratch: &Scratch, args: &[&str]) -> Result<Added> {
    let words = ["add", "--quiet", "--message-format", "json"]
        .iter()
        .chain(args)
        .map(|word| word.to_string());
    let mut launch = scratch.launch(&words.collect::<Vec<_>>(), None)?;
    launch.command.insert(
        0,
        std::env::current_exe()
            .context("cannot find this program's own file")?
            .into(),
    );
    let output = launch.run()?.output.unwrap_or_default();
    let summary = output
        .lines()
        .rfind(|line| line.starts_with(r#"{"reason":"summary""#));
    summary
        .and_then(|line| serde_json::from_str(line).ok())
        .with_context(|| format!("cannot probe the copy: {output}"))
}
