//! A text diagram of where one value went, or else of who calls whom.

use std::fmt;

use serde::Serialize;

use super::{VALUE_WIDTH, text};
use crate::show::View;
use crate::show::call_paths::{self, CallPath};
use crate::show::trail::{self, Hop, HopRole};
use crate::text::{count, inert};
use crate::trace::condition::Condition;
use crate::trace::read::Reading;
use crate::trace::tree::Tree;

const INDENT_LIMIT: usize = 20;

#[derive(Serialize)]
pub struct Diagram {
    /// The value that is followed, as `FIELD=VALUE`.
    subject: Option<String>,
    steps: Vec<DiagramStep>,
    /// How many steps there was no room for.
    omitted: usize,
}

#[derive(Serialize)]
struct DiagramStep {
    /// What it does with the subject, where there is one.
    role: Option<HopRole>,
    event: String,
    detail: String,
    at: Option<String>,
    process: String,
    times: u64,
    /// Among calls, where there is no subject.
    depth: usize,
}

impl Diagram {
    /// The diagram of a whole run, for a report.
    pub fn of(tree: &Tree, reading: &Reading, subject: Option<&Condition>) -> Self {
        Self::of_view(&View::overview(tree, reading), subject)
    }

    pub fn of_view(view: &View<'_>, subject: Option<&Condition>) -> Self {
        let Some(subject) = subject else {
            let paths = call_paths::of(view);
            return Self {
                subject: None,
                steps: paths.items.iter().map(DiagramStep::of_path).collect(),
                omitted: paths.omitted,
            };
        };
        let hops = trail::follow(view, subject);
        let step = |hop| DiagramStep::of_hop(hop, view.reading);
        Self {
            subject: Some(subject.to_string()),
            steps: hops.items.iter().map(step).collect(),
            omitted: hops.omitted,
        }
    }
}

impl fmt::Display for Diagram {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.subject {
            Some(subject) if self.steps.is_empty() => {
                writeln!(f, "no record has {}", inert(subject))?;
            }
            Some(subject) => writeln!(f, "the flow of {}", inert(subject))?,
            None if self.steps.is_empty() => writeln!(f, "there is no call and no event to draw")?,
            None => {}
        }
        let mut previous_process = None;
        for step in &self.steps {
            step.write_lead(f, previous_process)?;
            writeln!(f, "{}", inert(&step.words()))?;
            previous_process = Some(&step.process);
        }
        if self.omitted > 0 {
            let more = count(self.omitted, "more step");
            writeln!(f, "… and {more}; `show --format flow --all` draws them")?;
        }
        Ok(())
    }
}

impl DiagramStep {
    fn of_hop(hop: &Hop<'_>, reading: &Reading) -> Self {
        let record = hop.node.record();
        Self {
            role: Some(hop.role),
            event: record.event.into(),
            detail: hop_detail(hop),
            at: record.at.map(String::from),
            process: reading.processes[record.process].label(),
            times: hop.times,
            depth: 0,
        }
    }

    fn of_path(path: &CallPath<'_>) -> Self {
        let mut failures = Vec::new();
        if path.failed > 0 {
            failures.push(format!("{} failed", path.failed));
        }
        if path.never_returned > 0 {
            failures.push(format!("{} never returned", path.never_returned));
        }
        Self {
            role: None,
            event: path.event.into(),
            detail: failures.join(", "),
            at: path.at.map(String::from),
            process: path.process.into(),
            times: path.times,
            depth: path.depth,
        }
    }

    /// Writes what leads up to the step: the process if it is another, and an arrow.
    fn write_lead(&self, f: &mut fmt::Formatter<'_>, previous: Option<&String>) -> fmt::Result {
        let process = inert(&self.process);
        let is_same_process = previous == Some(&self.process);
        let Some(role) = self.role else {
            if !is_same_process {
                writeln!(f, "{process}")?;
            }
            return write!(f, "{}└▶ ", "   ".repeat(self.depth.min(INDENT_LIMIT)));
        };
        match previous {
            None => writeln!(f, "\nin {process}")?,
            Some(_) if is_same_process => writeln!(f, "     ▼")?,
            Some(_) => writeln!(f, "     ║\n     ▼\nin {process}")?,
        }
        write!(f, "  {:<9}", role_name(role))
    }

    fn words(&self) -> String {
        let mut words = vec![self.event.clone(), self.detail.clone()];
        if self.times > 1 {
            words.push(format!("×{}", self.times));
        }
        words.extend(self.at.clone());
        words.retain(|word| !word.is_empty());
        words.join("  ")
    }
}

fn hop_detail(hop: &Hop<'_>) -> String {
    if !hop.node.is_call() {
        let fields = text::details(&hop.node.record(), VALUE_WIDTH);
        return fields.trim_start().into();
    }
    let path = &hop.path;
    let result = match hop.node.ending() {
        Some(exit) => text::result(exit, VALUE_WIDTH),
        None => "never returned".into(),
    };
    match hop.role {
        HopRole::Stored => format!("in {path}"),
        HopRole::Removed => format!("from {path}"),
        _ if hop.is_in_result => format!("returns {result}"),
        HopRole::Passes => format!("as {path}"),
        _ if result.is_empty() => format!("as {path}"),
        _ => format!("as {path} → {result}"),
    }
}

fn role_name(role: HopRole) -> &'static str {
    match role {
        HopRole::Producer => "producer",
        HopRole::Passes => "passes",
        HopRole::Stored => "stored",
        HopRole::Removed => "removed",
        HopRole::Returned => "returned",
        HopRole::Consumer => "consumer",
        HopRole::Missed => "missed",
    }
}
