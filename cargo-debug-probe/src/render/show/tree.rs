//! The call tree: arguments, results, branches, changes of state and durations.

use std::fmt::{self, Write};

use serde::Serialize;

use super::{View, text};
use crate::host::console::Message;
use crate::show::outline::{Line, outline};
use crate::show::tracks::thread_label;
use crate::text::style::{BAD, BOLD, DIM, NOTE, WARN};
use crate::text::time::duration;
use crate::text::{count, inert};
use crate::trace::record::{Json, Kind, Outcome, Record, Time};
use crate::trace::tree::Node;

/// Deeper calls say their depth in place of more indentation.
const INDENT_LIMIT: usize = 30;
const CHANGES_SHOWN: usize = 6;

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Row<'a> {
    Lane {
        lane: String,
    },
    Call(Entry<'a>),
    Event(Entry<'a>),
    Branch(Entry<'a>),
    Folded {
        depth: usize,
        count: usize,
        events: Vec<&'a str>,
        repeats: bool,
        failed: usize,
        ns: u64,
    },
}

#[derive(Serialize)]
pub struct Entry<'a> {
    depth: usize,
    event: &'a str,
    at: Option<&'a str>,
    ts: Time,
    data: Json<'a>,
    /// The data of a call's `exit`.
    exit: Option<Json<'a>>,
    outcome: Option<&'static str>,
    ns: Option<u64>,
    never_returned: bool,
    /// False for a caller that is shown only as the way to a match.
    matched: bool,
    log: String,
    #[serde(skip)]
    node: Node<'a>,
    #[serde(skip)]
    width: usize,
}

/// The rows, and whether the limit cut them short.
pub fn rows<'a>(view: &View<'a>) -> (impl Iterator<Item = Row<'a>>, bool) {
    let (lines, cut) = outline(view.tree, view.selection, view.limit);
    (lines.into_iter().map(|line| row(view, line)), cut)
}

fn row<'a>(view: &View<'a>, line: Line<'a>) -> Row<'a> {
    match line {
        Line::Thread(root) => {
            let Record {
                process,
                thread,
                test,
                ..
            } = root.record();
            Row::Lane {
                lane: view.lane(process, &thread_label(thread, test)),
            }
        }
        Line::Node(node) => {
            let (record, exit) = (node.record(), node.exit());
            let entry = Entry {
                depth: node.depth(),
                event: record.event,
                at: record.at,
                ts: record.ts,
                data: if record.kind() == Kind::Exit {
                    Json::EMPTY
                } else {
                    record.data()
                },
                exit: exit.map(|exit| exit.data()),
                outcome: node.outcome().map(Outcome::as_str),
                ns: exit.and_then(|exit| exit.ns()),
                never_returned: node.never_returned(),
                matched: view.selection.matches(node),
                log: view.reading.locate(record.place),
                node,
                width: view.width(),
            };
            match record.kind() {
                Kind::Branch => Row::Branch(entry),
                _ if node.is_call() => Row::Call(entry),
                _ => Row::Event(entry),
            }
        }
        Line::Folded { nodes, repeats } => {
            let mut events = Vec::new();
            for event in nodes.iter().map(|node| node.event()) {
                if events.len() < 4 && !events.contains(&event) {
                    events.push(event);
                }
            }
            let exits = nodes.iter().filter_map(|node| node.exit());
            let ns = exits
                .clone()
                .filter_map(|exit| exit.ns())
                .fold(0, u64::saturating_add);
            let failed = exits.filter(Record::failed).count();
            Row::Folded {
                depth: nodes[0].depth(),
                count: nodes.len(),
                events,
                repeats,
                failed,
                ns,
            }
        }
    }
}

impl Message for Row<'_> {
    const REASON: &'static str = "row";

    fn human(&self, out: &mut String) -> fmt::Result {
        match self {
            Self::Lane { lane } => writeln!(out, "{BOLD}{}{BOLD:#}", inert(lane)),
            Self::Call(entry) | Self::Event(entry) | Self::Branch(entry) => entry.human(out),
            Self::Folded {
                depth,
                count,
                events,
                repeats,
                failed,
                ns,
            } => {
                let names = format!(
                    "{}{}",
                    events[..events.len().min(3)].join(", "),
                    if events.len() > 3 { ", …" } else { "" }
                );
                let kind = if *repeats {
                    "more like the above"
                } else {
                    "more"
                };
                write!(
                    out,
                    "{}{DIM}… {count} {kind}: {}",
                    indent(*depth),
                    inert(&names)
                )?;
                if *ns > 0 {
                    write!(out, "  {}", duration(*ns))?;
                }
                write!(out, "{DIM:#}")?;
                if *failed > 0 {
                    writeln!(out, "  {BAD}{failed} failed{BAD:#}")
                } else {
                    writeln!(out)
                }
            }
        }
    }
}

impl Entry<'_> {
    fn human(&self, out: &mut String) -> fmt::Result {
        let (record, exit, indent) = (self.node.record(), self.node.exit(), indent(self.depth));
        let (name, details) = (inert(self.event), text::details(&record, self.width));
        match record.kind() {
            _ if !self.matched => write!(out, "{indent}{DIM}{name}{DIM:#}")?,
            Kind::Branch if self.depth > 0 => {
                write!(out, "{indent}{WARN}◆{WARN:#}{}", inert(&details))?
            }
            Kind::Enter | Kind::Exit => {
                write!(out, "{indent}{BOLD}{name}{BOLD:#}{}", inert(&details))?
            }
            _ => write!(out, "{indent}{NOTE}• {name}{NOTE:#}{}", inert(&details))?,
        }
        let exit = exit.filter(|_| self.matched);
        match exit.map(|exit| (text::result(&exit, self.width), exit.failed())) {
            Some((result, true)) => write!(out, " → {BAD}{}{BAD:#}", inert(&result))?,
            Some((result, false)) if !result.is_empty() => write!(out, " → {}", inert(&result))?,
            None if self.never_returned => write!(out, " → {BAD}never returned{BAD:#}")?,
            _ => {}
        }
        for note in self.ns.map(duration).as_deref().into_iter().chain(self.at) {
            write!(out, "  {DIM}{}{DIM:#}", inert(note))?;
        }
        writeln!(out)?;
        let changes = exit
            .map(|exit| text::changes(&record, &exit, self.width))
            .unwrap_or_default();
        let shown = if self.width == usize::MAX {
            changes.len()
        } else {
            changes.len().min(CHANGES_SHOWN)
        };
        for change in &changes[..shown] {
            writeln!(out, "{indent}  {WARN}Δ{WARN:#} {}", inert(change))?;
        }
        if shown < changes.len() {
            writeln!(
                out,
                "{indent}  {DIM}Δ … and {}{DIM:#}",
                count(changes.len() - shown, "more change")
            )?;
        }
        Ok(())
    }
}

fn indent(depth: usize) -> String {
    let spaces = "  ".repeat(1 + depth.min(INDENT_LIMIT));
    if depth > INDENT_LIMIT {
        format!("{spaces}[{depth}] ")
    } else {
        spaces
    }
}
