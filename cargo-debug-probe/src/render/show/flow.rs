//! A text diagram of where one value went, or else of who calls whom.

use std::fmt;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{VALUE_WIDTH, View, text};
use crate::show::filter::Filter;
use crate::show::trail::{self, Hop, Role};
use crate::text::{count, inert};
use crate::trace::condition::Condition;
use crate::trace::read::Reading;
use crate::trace::record::Kind;
use crate::trace::tree::Tree;

/// How many steps a diagram in a report has room for.
const REPORTED: usize = 40;
const INDENT_LIMIT: usize = 20;

#[derive(Debug, Serialize)]
pub struct Diagram {
    /// The value that is followed, as `FIELD=VALUE`.
    pub subject: Option<String>,
    pub steps: Vec<Step>,
    /// How many steps there was no room for. Those that only hand the value on go first.
    pub omitted: usize,
}

#[derive(Debug, Default, Serialize)]
pub struct Step {
    /// What it does with the subject.
    role: Option<Role>,
    event: String,
    detail: String,
    at: Option<String>,
    process: String,
    times: u64,
    /// Among calls, where there is no subject.
    depth: usize,
}

impl Diagram {
    /// The diagram of a whole run.
    pub fn of(tree: &Tree, reading: &Reading, subject: Option<&Condition>) -> Self {
        let selection = &Filter::default().select(tree, reading);
        Self::of_view(
            &View {
                tree,
                reading,
                selection,
                limit: Some(REPORTED),
            },
            subject,
        )
    }

    pub fn of_view(view: &View<'_>, subject: Option<&Condition>) -> Self {
        let mut steps: Vec<Step> = match subject {
            Some(subject) => trail::follow(view.tree, view.selection, subject)
                .iter()
                .map(|hop| step(view, hop))
                .collect(),
            None => call_paths(view),
        };
        let (all, limit) = (steps.len(), view.limit.unwrap_or(usize::MAX));
        if all > limit {
            steps.retain(|step| !matches!(step.role, Some(Role::Passes | Role::Returned)));
            steps.truncate(limit);
        }
        let omitted = all - steps.len();
        Self {
            subject: subject.map(ToString::to_string),
            steps,
            omitted,
        }
    }
}

fn step(view: &View<'_>, hop: &Hop<'_>) -> Step {
    let record = hop.node.record();
    let result = match hop.node.exit() {
        Some(exit) => text::result(&exit, VALUE_WIDTH),
        None if hop.node.never_returned() => "never returned".into(),
        None => String::new(),
    };
    let detail = match hop.role {
        _ if record.kind() == Kind::Event => {
            text::details(&record, VALUE_WIDTH).trim_start().into()
        }
        Role::Stored => format!("in {}", hop.path),
        Role::Removed => format!("from {}", hop.path),
        _ if hop.path.starts_with("ret") => format!("returns {result}"),
        _ if result.is_empty() || hop.role == Role::Passes => format!("as {}", hop.path),
        _ => format!("as {} → {result}", hop.path),
    };
    let (at, process) = (
        record.at.map(String::from),
        view.reading.processes[record.process].label(),
    );
    Step {
        role: Some(hop.role),
        event: record.event.into(),
        detail,
        at,
        process,
        times: hop.times,
        depth: 0,
    }
}

/// Each path of calls once, with how often it was taken. Processes of one name count as one.
fn call_paths(view: &View<'_>) -> Vec<Step> {
    #[derive(Default)]
    struct Path {
        step: Step,
        failed: usize,
        unreturned: usize,
        children: Vec<usize>,
    }
    let (mut paths, mut ids) = (vec![Path::default()], FxHashMap::default());
    let mut path_of = vec![0; view.tree.nodes().len()];
    for node in view
        .tree
        .nodes()
        .filter(|&node| view.selection.shows(node) && node.record().kind() != Kind::Branch)
    {
        let (record, above) = (
            node.record(),
            node.parent().map_or(0, |parent| path_of[parent.id()]),
        );
        let process = view.reading.processes[record.process].name();
        let is_recursion = above > 0 && paths[above].step.event == record.event;
        let id = if is_recursion {
            above
        } else {
            *ids.entry((above, process, record.event))
                .or_insert(paths.len())
        };
        if id == paths.len() {
            let (event, at, depth) = (
                record.event.into(),
                record.at.map(String::from),
                paths[above].step.depth + usize::from(above > 0),
            );
            paths.push(Path {
                step: Step {
                    event,
                    at,
                    process: process.into(),
                    depth,
                    ..Step::default()
                },
                ..Path::default()
            });
            paths[above].children.push(id);
        }
        path_of[node.id()] = id;
        paths[id].step.times += 1;
        paths[id].failed += usize::from(node.exit().is_some_and(|exit| exit.failed()));
        paths[id].unreturned += usize::from(node.never_returned());
    }
    let (mut steps, mut pending) = (Vec::new(), std::mem::take(&mut paths[0].children));
    pending.sort_by_key(|&id| {
        view.reading
            .processes
            .iter()
            .position(|process| process.name() == paths[id].step.process)
    });
    pending.reverse();
    while let Some(id) = pending.pop() {
        let Path {
            step,
            failed,
            unreturned,
            children,
        } = std::mem::take(&mut paths[id]);
        let troubles = [(failed, "failed"), (unreturned, "never returned")]
            .into_iter()
            .filter(|(times, _)| *times > 0);
        let detail = troubles
            .map(|(times, what)| format!("{times} {what}"))
            .collect::<Vec<_>>()
            .join(", ");
        steps.push(Step { detail, ..step });
        pending.extend(children.into_iter().rev());
    }
    steps
}

impl fmt::Display for Diagram {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.subject, self.steps.is_empty()) {
            (Some(subject), true) => writeln!(f, "no record has {}", inert(subject))?,
            (Some(subject), false) => writeln!(f, "the flow of {}", inert(subject))?,
            (None, true) => writeln!(f, "there is no call and no event to draw")?,
            (None, false) => {}
        }
        let mut last: Option<&Step> = None;
        for step in &self.steps {
            let (process, is_new) = (
                inert(&step.process),
                last.is_none_or(|last| last.process != step.process),
            );
            let lead = match step.role {
                None => format!("{}└▶ ", "   ".repeat(step.depth.min(INDENT_LIMIT))),
                Some(role) => format!("  {:<9}", format!("{role:?}").to_lowercase()),
            };
            match (step.role, last) {
                (None, _) if is_new => writeln!(f, "{process}")?,
                (None, _) => {}
                (Some(_), None) => writeln!(f, "\nin {process}")?,
                (Some(_), Some(_)) if is_new => writeln!(f, "     ║\n     ▼\nin {process}")?,
                (Some(_), Some(_)) => writeln!(f, "     ▼")?,
            }
            let times = if step.times > 1 {
                format!("×{}", step.times)
            } else {
                String::new()
            };
            let parts = [&step.event, &step.detail, &times]
                .into_iter()
                .chain(&step.at)
                .filter(|part| !part.is_empty());
            writeln!(
                f,
                "{lead}{}",
                inert(&parts.map(String::as_str).collect::<Vec<_>>().join("  "))
            )?;
            last = Some(step);
        }
        if self.omitted > 0 {
            writeln!(
                f,
                "… and {}; `show --format flow --all` draws them",
                count(self.omitted, "more step")
            )?;
        }
        Ok(())
    }
}
