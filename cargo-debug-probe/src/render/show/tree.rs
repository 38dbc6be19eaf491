//! The call tree: arguments, results, branches, changes of state and durations.

use std::fmt::{self, Write};

use serde::Serialize;

use super::{lane, text, value_width};
use crate::host::console::Message;
use crate::show::outline::{Fold, Line, Outline};
use crate::show::tracks::Track;
use crate::show::{Detail, View};
use crate::text::limit::Limit;
use crate::text::name::last_segment;
use crate::text::style::{BAD, BOLD, DIM, NOTE, WARN};
use crate::text::time::duration;
use crate::text::{count, inert};
use crate::trace::address::Address;
use crate::trace::record::{Json, Outcome, Payload, Time};
use crate::trace::tree::Node;

/// Deeper calls say their depth in place of more indentation.
const INDENT_LIMIT: usize = 30;
const CHANGES_SHOWN: Limit = Limit::new(6);
const FOLDED_NAMES_SHOWN: usize = 3;

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Row<'a> {
    Lane { lane: String },
    Call(NodeRow<'a>),
    Event(NodeRow<'a>),
    Branch(NodeRow<'a>),
    Local(NodeRow<'a>),
    Wait(NodeRow<'a>),
    Folded(FoldedRow<'a>),
}

#[derive(Serialize)]
pub struct NodeRow<'a> {
    depth: usize,
    event: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    call: Option<Address>,
    /// For the first call of a thread or a task, the call that started that.
    #[serde(skip_serializing_if = "Option::is_none")]
    spawned_by: Option<Address>,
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
    detail: Detail,
}

#[derive(Serialize)]
pub struct FoldedRow<'a> {
    depth: usize,
    count: usize,
    /// The first few names, and one more than is printed if there are others.
    events: Vec<&'a str>,
    repeats: bool,
    failed: usize,
    ns: u64,
}

pub fn rows<'a>(view: &View<'a>, outline: Outline<'a>) -> impl Iterator<Item = Row<'a>> {
    outline.lines.into_iter().map(|line| match line {
        Line::Thread(root) => Row::Lane {
            lane: lane(view, Track::thread_of(&root.record())),
        },
        Line::Node(node) => {
            let row = NodeRow::of(view, node);
            match node.record().payload {
                Payload::Enter(_) | Payload::Exit(_) => Row::Call(row),
                Payload::Event(_) => Row::Event(row),
                Payload::Branch(_) => Row::Branch(row),
                Payload::Local(_) => Row::Local(row),
                Payload::Wait(_) => Row::Wait(row),
            }
        }
        Line::Folded(nodes, fold) => Row::Folded(FoldedRow::of(&nodes, fold)),
    })
}

impl Message for Row<'_> {
    const REASON: &'static str = "row";

    fn human(&self, out: &mut String) -> fmt::Result {
        match self {
            Self::Lane { lane } => writeln!(out, "{BOLD}{}{BOLD:#}", inert(lane)),
            Self::Call(row)
            | Self::Event(row)
            | Self::Branch(row)
            | Self::Local(row)
            | Self::Wait(row) => row.write(out),
            Self::Folded(row) => row.write(out),
        }
    }
}

impl<'a> NodeRow<'a> {
    fn of(view: &View<'a>, node: Node<'a>) -> Self {
        let record = node.record();
        let ending = node.ending();
        let start_is_lost = record.payload.as_exit().is_some();
        Self {
            depth: node.depth(),
            event: record.event,
            call: node.address(),
            spawned_by: node.spawner().and_then(Node::address),
            at: record.at,
            ts: record.ts,
            data: if start_is_lost {
                Json::EMPTY
            } else {
                record.data()
            },
            exit: ending.map(|exit| exit.data),
            outcome: node.outcome().map(Outcome::as_str),
            ns: ending.and_then(|exit| exit.ns),
            never_returned: node.never_returned(),
            matched: view.selection.matches(node),
            log: view.reading.locate(record.place),
            node,
            detail: view.detail,
        }
    }

    fn write(&self, out: &mut String) -> fmt::Result {
        let indent = indent(self.depth);
        out.push_str(&indent);
        if self.spawned_by.is_some() {
            write!(out, "{NOTE}spawned{NOTE:#} ")?;
        }
        if self.matched {
            self.write_name_and_values(out)?;
            self.write_result(out)?;
        } else {
            write!(out, "{DIM}{}{DIM:#}", inert(self.event))?;
        }
        if self.never_returned {
            write!(out, " → {BAD}never returned{BAD:#}")?;
        }
        if let Some(ns) = self.ns {
            write!(out, "  {DIM}{}{DIM:#}", duration(ns))?;
        }
        if let Some(at) = self.at {
            write!(out, "  {DIM}{}{DIM:#}", inert(at))?;
        }
        if let Some(Address { function, number }) = &self.call {
            write!(
                out,
                "  {DIM}{}#{number}{DIM:#}",
                inert(last_segment(function))
            )?;
        }
        writeln!(out)?;
        if self.matched {
            self.write_changes(out, &indent)?;
        }
        Ok(())
    }

    fn write_name_and_values(&self, out: &mut String) -> fmt::Result {
        let record = self.node.record();
        let name = inert(self.event);
        match record.payload {
            Payload::Enter(_) | Payload::Exit(_) => write!(out, "{BOLD}{name}{BOLD:#}")?,
            // Its function is named on a line above, unless the log lacks that call.
            Payload::Branch(_) if self.depth > 0 => write!(out, "{WARN}◆{WARN:#}")?,
            Payload::Local(_) if self.depth > 0 => write!(out, "{DIM}·{DIM:#}")?,
            Payload::Wait(_) if self.depth > 0 => write!(out, "{DIM}⧗{DIM:#}")?,
            Payload::Branch(_) | Payload::Event(_) | Payload::Local(_) | Payload::Wait(_) => {
                write!(out, "{NOTE}• {name}{NOTE:#}")?
            }
        }
        out.write_str(&inert(&text::details(&record, value_width(self.detail))))
    }

    fn write_result(&self, out: &mut String) -> fmt::Result {
        let Some(exit) = self.node.ending() else {
            return Ok(());
        };
        let result = text::result(exit, value_width(self.detail));
        if exit.failed() {
            write!(out, " → {BAD}{}{BAD:#}", inert(&result))?;
        } else if !result.is_empty() {
            write!(out, " → {}", inert(&result))?;
        }
        Ok(())
    }

    fn write_changes(&self, out: &mut String, indent: &str) -> fmt::Result {
        let changes = text::changes(self.node, value_width(self.detail));
        let limit = match self.detail {
            Detail::Brief(_) => CHANGES_SHOWN,
            Detail::Full => Limit::ALL,
        };
        for change in changes.iter().take(limit.most()) {
            writeln!(out, "{indent}  {WARN}Δ{WARN:#} {}", inert(change))?;
        }
        let hidden = limit.hidden(changes.len());
        if hidden > 0 {
            let more = count(hidden, "more change");
            writeln!(out, "{indent}  {DIM}Δ … and {more}{DIM:#}")?;
        }
        Ok(())
    }
}

impl<'a> FoldedRow<'a> {
    fn of(nodes: &[Node<'a>], fold: Fold) -> Self {
        let mut row = Self {
            depth: nodes[0].depth(),
            count: nodes.len(),
            events: Vec::new(),
            repeats: fold == Fold::Repeats,
            failed: 0,
            ns: 0,
        };
        for node in nodes {
            if row.events.len() <= FOLDED_NAMES_SHOWN && !row.events.contains(&node.event()) {
                row.events.push(node.event());
            }
            if let Some(exit) = node.ending() {
                row.failed += usize::from(exit.failed());
                row.ns = row.ns.saturating_add(exit.ns.unwrap_or(0));
            }
        }
        row
    }

    fn write(&self, out: &mut String) -> fmt::Result {
        let mut names = self.events.clone();
        if let Some(one_too_many) = names.get_mut(FOLDED_NAMES_SHOWN) {
            *one_too_many = "…";
        }
        write!(out, "{}{DIM}… {} more", indent(self.depth), self.count)?;
        if self.repeats {
            write!(out, " like the above")?;
        }
        write!(out, ": {}", inert(&names.join(", ")))?;
        if self.ns > 0 {
            write!(out, "  {}", duration(self.ns))?;
        }
        write!(out, "{DIM:#}")?;
        if self.failed > 0 {
            write!(out, "  {BAD}{} failed{BAD:#}", self.failed)?;
        }
        writeln!(out)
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
