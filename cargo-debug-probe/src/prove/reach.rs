//! Builds the copy with probes for one more run of the failing test, to see which functions it
//! enters.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail};
use debug_probe::__cli::DEFAULT_LOG;

use super::proof::Reach;
use super::repeater::Repeater;
use crate::builds::Needs;
use crate::builds::wrapper::{Recording, Wrapper};
use crate::exit::{Problem, problem};
use crate::host::console::Console;
use crate::host::{files, process};
use crate::instrument::ProbePlan;
use crate::instrument::at_build::{Insertion, MayLock};
use crate::logs::Log;
use crate::scratch::Scratch;
use crate::trace::record::Record;

/// What the user's `--reaches` ask for.
pub struct Targets(Vec<Target>);

struct Target {
    selector: String,
    /// The functions that it means, and that can take a probe. Never empty.
    functions: Vec<String>,
}

impl Targets {
    /// Looks the functions up in what is checked out, so that a misspelt name fails before the long
    /// builds.
    pub fn find(scratch: &Scratch, selectors: &[String]) -> Result<Self> {
        let mut targets = Vec::new();
        for selector in selectors {
            targets.push(Target::find(scratch, selector)?);
        }
        Ok(Self(targets))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Probes what is checked out, and runs the command on it. `failing` are the tests that failed
    /// without the fix.
    pub fn trace(
        self,
        repeater: &Repeater<'_>,
        command: &[String],
        failing: &BTreeSet<String>,
    ) -> Result<Vec<Reach>> {
        let Some(wrapper) = self.wrapper(repeater, command)? else {
            let unknown = |target: Target| Reach {
                glob: target.selector,
                entered: None,
            };
            return Ok(self.0.into_iter().map(unknown).collect());
        };
        let log = repeater.scratch.home.join(DEFAULT_LOG);
        let with_probes = Repeater {
            env: wrapper.env(),
            log: Some(&log),
            ..*repeater
        };
        let run = with_probes.run(command, 1)?;
        let mut unwatched = wrapper.weakened();
        unwatched.retain(|probe| probe.records == Recording::Nothing);
        let mut other_tests = run.last.passed();
        other_tests.extend(run.last.failed());
        other_tests.retain(|test| !failing.is_empty() && !failing.contains(test));
        let seen = entered(repeater.scratch, &log, &other_tests)?;

        let mut reaches = Vec::new();
        for Target {
            selector,
            functions,
        } in self.0
        {
            // Silence shows that the test stayed out only if every function would have spoken.
            let all_watched = run.side.obstacle.is_none()
                && wrapper.was_called()
                && !unwatched.iter().any(|it| functions.contains(&it.function));
            let entered: BTreeSet<_> = functions
                .into_iter()
                .filter(|name| seen.contains(name))
                .collect();
            let is_known = all_watched || !entered.is_empty();
            reaches.push(Reach {
                glob: selector,
                entered: is_known.then_some(entered),
            });
        }
        Ok(reaches)
    }

    /// A failure is only a warning, since it leaves the two earlier runs worth reporting.
    fn wrapper(&self, repeater: &Repeater<'_>, command: &[String]) -> Result<Option<Wrapper>> {
        let Repeater {
            scratch, console, ..
        } = repeater;
        let selectors: Vec<_> = self.0.iter().map(|target| &*target.selector).collect();
        // Dying at once on Ctrl-C would leave the copy behind.
        process::defer_interrupts();
        let wrapper = insertion(scratch, &selectors)
            .and_then(|probes| scratch.install(&probes, Needs::of(command, false), console));
        if process::interrupted() {
            bail!("cannot probe the copy: interrupted");
        }
        let warn = |error: &anyhow::Error| console.warn(format_args!("{error:#}"));
        Ok(wrapper.inspect_err(warn).ok())
    }
}

impl Target {
    fn find(scratch: &Scratch, selector: &str) -> Result<Self> {
        let refusal = |why: String, help: Option<&str>| {
            problem(
                format!("`--reaches {selector}`, in the code without the fix: {why}"),
                help.unwrap_or("name a function that it calls, or that calls it"),
            )
        };
        let Insertion { outcome, .. } = insertion(scratch, &[selector]).map_err(|error| {
            let help = error.downcast_ref::<Problem>().map(|known| &*known.help);
            refusal(format!("{error:#}"), help)
        })?;
        if outcome.probed.is_empty()
            && let Some(left) = outcome.left_out.first()
        {
            let why = format!("`{}` takes no probe: {}", left.function, left.reason);
            return Err(refusal(why, None));
        }
        Ok(Self {
            selector: selector.to_owned(),
            functions: outcome.probed,
        })
    }
}

/// Its warnings would be about files that the user never sees, so they are hidden.
fn insertion(scratch: &Scratch, selectors: &[&str]) -> Result<Insertion> {
    let plan = ProbePlan {
        selectors: selectors
            .iter()
            .map(|selector| scratch.word_for_copy(selector))
            .collect(),
        is_shallow: true,
        ..ProbePlan::default()
    };
    let tree = scratch.build_tree()?;
    let metadata = tree.cargo.metadata()?;
    Insertion::plan(&plan, &tree, &metadata, MayLock::Yes, &Console::hidden())
}

/// The functions that the log has a call of, outside these tests. A record's `test` is only the name
/// of its thread, which may as well be a pool's.
fn entered(scratch: &Scratch, log: &Path, others: &BTreeSet<String>) -> Result<BTreeSet<String>> {
    if !files::exists(log) {
        return Ok(BTreeSet::new());
    }
    let mut all_runs = log.as_os_str().to_owned();
    all_runs.push("@all");
    let note = |seen: &mut BTreeSet<String>, record: &Record<'_>| {
        let counts = record.test.is_none_or(|test| !others.contains(test));
        if counts && record.payload.as_enter().is_some() && !seen.contains(record.event) {
            seen.insert(record.event.into());
        }
    };
    let log = Log::named(&scratch.workspace, all_runs.as_ref())?;
    let (seen, _) = log.fold(None, BTreeSet::new, note)?;
    Ok(seen)
}
