//! What the reproduction's log adds to a report.

use std::collections::BTreeSet;
use std::fmt::Write;

use crate::render::show::flow::Diagram;
use crate::render::stats::hard_numbers;
use crate::report::Trace;
use crate::stats::Tally;
use crate::text::clip;
use crate::trace::condition::Condition;
use crate::trace::read::Reading;
use crate::trace::record::{Kind, Record};
use crate::trace::tree::{Node, Tree};

const NUMBERS_SHOWN: usize = 8;
const STEPS_SHOWN: usize = 20;

/// `focus` is the suspect function, and `flow` the value to follow.
pub fn of(tree: &Tree, reading: &Reading, focus: Option<&str>, flow: Option<&Condition>) -> Trace {
    if tree.roots().next().is_none() {
        return Trace::default();
    }
    let mut tally = Tally::default();
    tree.records().for_each(|(record, _)| tally.see(&record));
    let mut numbers = hard_numbers(&tally.finish(reading));
    numbers.truncate(NUMBERS_SHOWN);
    Trace {
        flow: Some(Diagram::of(tree, reading, flow).to_string()),
        numbers,
        ordering: ordering(tree, reading, focus),
    }
}

/// The suspect's calls and what they did, in time order: from where two of them first overlap, or
/// else the last ones.
fn ordering(tree: &Tree, reading: &Reading, focus: Option<&str>) -> Option<String> {
    let is_focus = |node: &Node<'_>| focus.is_none_or(|focus| node.event() == focus);
    let steps: Vec<_> = tree
        .records()
        .filter(|(_, node)| is_focus(node) || node.parent().as_ref().is_some_and(is_focus))
        .collect();
    let (mut open, mut opened_at) = (BTreeSet::new(), 0);
    let overlap = steps
        .iter()
        .enumerate()
        .filter(|(_, (_, node))| focus.is_some() && is_focus(node))
        .find_map(|(index, (record, node))| {
            match record.kind() {
                Kind::Enter if open.is_empty() => opened_at = index,
                Kind::Enter
                    if !node
                        .ancestors()
                        .any(|above| above.id() != node.id() && is_focus(&above)) =>
                {
                    return Some(opened_at.max(index.saturating_sub(STEPS_SHOWN / 2)));
                }
                _ => {}
            }
            _ = match record.kind() {
                Kind::Enter => open.insert(node.id()),
                Kind::Exit => open.remove(&node.id()),
                _ => false,
            };
            None
        });
    let first = overlap.unwrap_or(steps.len().saturating_sub(STEPS_SHOWN));
    let (began, mut text) = (steps.get(first)?.0.ts, String::new());
    for (record, _) in steps[first..].iter().take(STEPS_SHOWN) {
        let process = reading
            .processes
            .get(record.process)
            .filter(|_| reading.processes.len() > 1);
        let process = process
            .map(|process| process.label() + " ")
            .unwrap_or_default();
        let millis = record.ts.since(began) as f64 / 1e6;
        let _ = writeln!(
            text,
            "{millis:>9.3} ms  {process}thread {}  {}",
            record.thread,
            step(record)
        );
    }
    if steps.len() > STEPS_SHOWN {
        let _ = writeln!(text, "(from step {} of {})", first + 1, steps.len());
    }
    Some(text)
}

fn step(record: &Record<'_>) -> String {
    let kind = record
        .outcome()
        .map_or(record.kind().as_str(), |outcome| outcome.as_str());
    let fields: String = record
        .fields()
        .map(|(name, value)| format!(" {name}={}", value.text()))
        .collect();
    let line = format!("{kind:<6} {}{fields}", record.event).replace('\n', "\\n");
    clip(&line, 140).into()
}
