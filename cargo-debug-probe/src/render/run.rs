//! What `run` says once its command has ended.

use std::collections::BTreeSet;
use std::fmt::{self, Write};
use std::path::PathBuf;

use serde::Serialize;

use super::standstill;
use crate::builds::wrapper::{DroppedKind, DroppedPart, WeakProbe};
use crate::failure::standstill::Standstill;
use crate::host::console::Message;
use crate::instrument::Outcome;
use crate::runs::run::{Run, command_line};
use crate::source::name::crate_of;
use crate::text::limit::Limit;
use crate::text::{count, inert};

/// How the warning begins that `prove` looks for in the output of a `run --schedule`.
pub const MISSED_DELAY: &str = "the run never came to the delay";

const CRATES_NAMED: usize = 5;
const LANES_NAMED: Limit = Limit::new(8);
const WEAKENED_NAMED: usize = 10;

/// A finished run. Stdout is the command's, so people read about it on stderr.
#[derive(Serialize)]
pub struct Recorded<'a> {
    pub run: &'a Run,
    pub log: String,
    /// No probe fired.
    pub empty: bool,
    /// After a time limit or Ctrl-C.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub standstill: Option<Standstill>,
}

impl Recorded<'_> {
    pub fn status(&self) -> String {
        let ending = match &self.run.end {
            Some(end) => format!("{}, {:.2}s", end.status, end.duration_ms as f64 / 1e3),
            None => String::new(),
        };
        format!("run `{}` ({ending}) in {}", self.run.name, self.log)
    }

    /// What its threads and tasks were doing. It is empty unless the run was stopped.
    pub fn report(&self) -> String {
        let mut text = String::new();
        if let Some(found) = &self.standstill {
            let _ = standstill::write(found, LANES_NAMED, &mut text);
        }
        text
    }

    pub fn warning(&self) -> Option<String> {
        match self.run.flaw() {
            Some(flaw) => Some(flaw.to_string()),
            None if self.empty => Some("no probe fired".into()),
            None => None,
        }
    }

    pub fn stale_program(&self) -> Option<&str> {
        self.run.end.as_ref()?.stale_program.as_deref()
    }

    pub fn next_step(&self) -> String {
        let run = &self.run.name;
        match self.run.flaw() {
            Some(flaw) => flaw.remedy().into(),
            None if self.run.failed() && !self.empty => {
                format!("`cargo debug-probe why {run}` names the functions to suspect")
            }
            None => format!("`cargo debug-probe verify {run}` shows which probes fired"),
        }
    }
}

impl Message for Recorded<'_> {
    fn human(&self, _: &mut String) -> fmt::Result {
        Ok(())
    }
}

/// What `--probe` has selected, to follow the word "Probing".
pub fn probing(outcome: &Outcome) -> String {
    let (in_source, left_out): (Vec<_>, Vec<_>) =
        (outcome.left_out.iter()).partition(|left| left.reason.is_probed());
    let mut functions: Vec<_> = outcome.probed.iter().collect();
    functions.extend(in_source.iter().map(|left| &left.function));
    let crates: BTreeSet<_> = functions.iter().map(|name| crate_of(name)).collect();
    let crates = match crates.len() {
        ..=CRATES_NAMED => Vec::from_iter(crates).join(", "),
        many => count(many, "crate"),
    };
    let mut text = format!("{} in {crates}", count(functions.len(), "function"));
    if !left_out.is_empty() {
        let _ = write!(text, " ({} left out; `--dry-run` says why)", left_out.len());
    }
    text
}

pub fn weakened_warnings(weakened: &[WeakProbe]) -> Vec<String> {
    let warning = |probe: &WeakProbe| {
        let WeakProbe {
            function,
            at,
            lacks,
            cause,
            ..
        } = probe;
        inert(&format!(
            "the probe on `{function}` ({at}) does not record {lacks}: {cause}"
        ))
        .into()
    };
    let mut warnings: Vec<_> = weakened.iter().take(WEAKENED_NAMED).map(warning).collect();
    if weakened.len() > WEAKENED_NAMED {
        let more = count(weakened.len() - WEAKENED_NAMED, "more probe");
        warnings.push(format!(
            "{more} had to be weakened; the run's `run.json` lists them all"
        ));
    }
    warnings
}

/// A watch was asked for by name, so each has its own warning. `list` is where the others are.
pub fn dropped_warnings(dropped: &[DroppedPart], list: &str) -> Vec<String> {
    let (watches, others): (Vec<_>, Vec<_>) =
        (dropped.iter()).partition(|part| part.kind == DroppedKind::Watch);
    let mut warnings = Vec::new();
    for DroppedPart { name, cause, .. } in watches {
        warnings.push(format!("`{name}` cannot be watched there: {cause}"));
    }
    if let Some(DroppedPart { name, at, .. }) = others.first() {
        let values = count(others.len(), "value");
        warnings.push(format!(
            "{values} cannot be recorded, such as `{name}` at {at}; {list} says why"
        ));
    }
    warnings.iter().map(|it| inert(it).into()).collect()
}

pub fn stale_warning(program: &str) -> String {
    format!(
        "`{}` has no probes, since `run` builds in a target directory of its own; if the command \
         starts it by that path, pass `--shared-target`",
        inert(program)
    )
}

/// What `--dry-run` would have run.
#[derive(Serialize)]
pub struct Planned {
    pub command: Vec<String>,
    pub name: Option<String>,
    pub log: Option<PathBuf>,
}

impl Message for Planned {
    fn human(&self, out: &mut String) -> fmt::Result {
        write!(out, "would record `{}` as ", command_line(&self.command))?;
        match &self.name {
            Some(name) => write!(out, "run `{name}`")?,
            None => write!(out, "a new run")?,
        }
        match &self.log {
            Some(log) => writeln!(out, ", with its log in {}", log.display()),
            None => writeln!(out),
        }
    }
}
