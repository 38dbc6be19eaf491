//! A run as a tree, a timeline, a flow diagram, a Perfetto trace or a web page.

pub mod flow;
pub mod html;
pub mod perfetto;
pub mod text;
pub mod timeline;
pub mod tree;

use std::fmt::{self, Write};

use serde::Serialize;

use self::flow::Diagram;
use crate::host::console::Message;
use crate::show::filter::Selection;
use crate::show::tracks::thread_label;
use crate::text::style::{BAD, DIM};
use crate::text::{count, inert};
use crate::trace::read::Reading;
use crate::trace::record::{Outcome, Time};
use crate::trace::tree::{Node, Tree};

/// How many characters of a value a line shows.
pub const VALUE_WIDTH: usize = 60;
/// How many calls that never returned, and how many callers of each, are named under a tree.
const STUCK_SHOWN: usize = 8;

/// What every format is made from.
pub struct View<'a> {
    pub tree: &'a Tree,
    pub reading: &'a Reading,
    pub selection: &'a Selection,
    /// How many lines to show. `None` also unfolds repeats and shows values whole.
    pub limit: Option<usize>,
}

impl<'a> View<'a> {
    fn width(&self) -> usize {
        self.limit.map_or(usize::MAX, |_| VALUE_WIDTH)
    }

    fn start(&self) -> Time {
        self.reading.span().unwrap_or_default().0
    }

    fn matches(&self) -> impl Iterator<Item = Node<'a>> + Clone {
        self.tree
            .nodes()
            .filter(|&node| self.selection.matches(node))
    }

    /// When a node starts and how long it lasts, in nanoseconds. A call that never returned lasts
    /// to the end.
    fn extent(&self, node: Node<'_>, (first, last): (Time, Time)) -> (u64, u64) {
        (
            node.record().ts.since(first),
            node.end().min(last).since(node.record().ts),
        )
    }

    fn lane(&self, process: usize, thread: &str) -> String {
        lane(&self.reading.processes[process].label(), thread)
    }

    /// The innermost calls that never returned or that panicked: where a hang or a crash is.
    pub fn stuck(&self) -> Vec<Stuck<'a>> {
        let is_stuck =
            |node: Node<'_>| node.never_returned() || node.outcome() == Some(Outcome::Panic);
        let innermost = self
            .matches()
            .filter(|&node| is_stuck(node) && !node.children().any(is_stuck));
        let stuck = |node: Node<'a>| {
            let record = node.record();
            let last = node.children().next_back().map(Node::record);
            Stuck {
                event: record.event,
                at: record.at,
                lane: self.lane(record.process, &thread_label(record.thread, record.test)),
                panic: node.exit().map(|exit| text::result(&exit, VALUE_WIDTH)),
                callers: node
                    .ancestors()
                    .take(STUCK_SHOWN)
                    .map(Node::event)
                    .collect(),
                last_at: last.and_then(|last| last.at),
                call: text::details(&record, VALUE_WIDTH),
            }
        };
        let mut nodes: Vec<_> = innermost.collect();
        nodes.sort_by_key(|node| node.never_returned());
        nodes.into_iter().map(stuck).collect()
    }
}

/// Such as `server (pid 41), thread 2`.
pub fn lane(process: &str, thread: &str) -> String {
    if thread.is_empty() {
        process.into()
    } else {
        format!("{process}, {thread}")
    }
}

#[derive(Serialize)]
pub struct Stuck<'a> {
    event: &'a str,
    at: Option<&'a str>,
    lane: String,
    /// `None` for a call that never returned.
    panic: Option<String>,
    /// Innermost first.
    callers: Vec<&'a str>,
    /// The last probe that fired inside it.
    last_at: Option<&'a str>,
    #[serde(skip)]
    call: String,
}

#[derive(Default, Serialize)]
pub struct Summary<'a> {
    /// How many calls, events and branches passed the filters.
    matched: usize,
    /// Whether the limit on lines left some out.
    pub cut: bool,
    stuck: Vec<Stuck<'a>>,
    stuck_omitted: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flow: Option<Diagram>,
    /// The file that was written.
    pub output: Option<String>,
    read: Option<&'a Reading>,
}

impl<'a> Summary<'a> {
    pub fn of(view: &View<'a>) -> Self {
        let mut stuck = view.stuck();
        let stuck_omitted = view
            .limit
            .map_or(0, |_| stuck.len().saturating_sub(STUCK_SHOWN));
        stuck.truncate(stuck.len() - stuck_omitted);
        Self {
            stuck,
            stuck_omitted,
            ..Self::of_count(view.selection.matched, view.reading)
        }
    }

    pub fn of_count(matched: usize, reading: &'a Reading) -> Self {
        Self {
            matched,
            read: Some(reading),
            ..Self::default()
        }
    }
}

impl Message for Summary<'_> {
    fn human(&self, out: &mut String) -> fmt::Result {
        if let Some(flow) = &self.flow {
            return write!(out, "{flow}");
        }
        if self.matched == 0 {
            let records = self.read.map_or(0, |read| read.records as usize);
            return match records {
                0 => writeln!(out, "no probe fired in this run"),
                _ => writeln!(
                    out,
                    "none of {} passes the filters",
                    count(records, "record")
                ),
            };
        }
        if self.cut {
            writeln!(
                out,
                "{DIM}… and more: narrow it with `--event`, `--where` or `--errors`, or pass `--limit N` or `--all`{DIM:#}"
            )?;
        }
        let is_truncated = self.read.is_some_and(|read| read.truncated.is_some());
        for Stuck {
            event,
            at,
            lane,
            panic,
            callers,
            last_at,
            call,
        } in &self.stuck
        {
            let open = if is_truncated {
                "had not returned where the log is truncated"
            } else {
                "never returned"
            };
            let (what, at) = (
                panic.as_deref().unwrap_or(open),
                at.map(|at| format!(" at {at}")).unwrap_or_default(),
            );
            writeln!(
                out,
                "\n{} {BAD}{}{BAD:#}",
                inert(&format!("{event}{call}")),
                inert(what)
            )?;
            writeln!(out, "  {}", inert(&format!("in {lane}{at}")))?;
            if let Some(last) = last_at {
                writeln!(out, "  the last probe inside it was at {}", inert(last))?;
            }
            if !callers.is_empty() {
                writeln!(out, "  called from {}", inert(&callers.join(" ← ")))?;
            }
        }
        if self.stuck_omitted > 0 {
            writeln!(
                out,
                "\n{DIM}… and {} more like these; `--errors --all` lists them{DIM:#}",
                self.stuck_omitted
            )?;
        }
        Ok(())
    }
}
