//! A run as a tree, a timeline, a flow diagram or a Perfetto trace, and the summary that closes
//! each of them.

pub mod flow;
pub mod perfetto;
pub(super) mod text;
pub mod timeline;
pub mod tree;

use std::fmt::{self, Write};

use serde::Serialize;

use self::flow::Diagram;
pub use self::text::answer;
use super::{failure, standstill};
use crate::failure::standstill::Standstill;
use crate::failure::{Cause, Failure};
use crate::host::console::Message;
use crate::show::tracks::Track;
use crate::show::{Detail, View};
use crate::text::limit::Limit;
use crate::text::style::{BAD, DIM};
use crate::text::{count, inert};
use crate::trace::address::Address;
use crate::trace::read::Reading;
use crate::trace::record::Time;
use crate::trace::tree::Node;

/// How many characters of a value a brief line shows.
const VALUE_WIDTH: usize = 60;
/// How many callers of a stuck call are named.
const CALLERS_SHOWN: usize = 8;

const LANES_SHOWN: Limit = Limit::new(12);

fn value_width(detail: Detail) -> usize {
    match detail {
        Detail::Brief(_) => VALUE_WIDTH,
        Detail::Full => usize::MAX,
    }
}

/// A track's title, such as `server (pid 41), thread 2`.
pub(super) fn lane(view: &View<'_>, track: Track<'_>) -> String {
    lane_in(&view.reading.processes[track.process].label(), track)
}

fn lane_in(process: &str, track: Track<'_>) -> String {
    let label = track.label();
    if label.is_empty() {
        process.into()
    } else {
        format!("{process}, {label}")
    }
}

/// A node's place on the time axis, in nanoseconds.
pub(super) struct Bar {
    pub start: u64,
    pub length: u64,
}

impl Bar {
    /// In a run from `first` to `last`. A call that never returned lasts to the end.
    pub fn of(node: Node<'_>, (first, last): (Time, Time)) -> Self {
        let began = node.record().ts;
        Self {
            start: began.since(first),
            length: node.end().min(last).since(began),
        }
    }
}

#[derive(Serialize)]
pub struct Summary<'a> {
    /// How many calls, events and branches passed the filters.
    matched: usize,
    /// Whether the limit on lines left some out.
    pub cut: bool,
    stuck: Vec<StuckCall<'a>>,
    stuck_omitted: usize,
    failure: Option<Failure>,
    #[serde(skip_serializing_if = "Option::is_none")]
    standstill: Option<Standstill>,
    #[serde(skip)]
    lanes_shown: Limit,
    /// What the calls above do not say of the failure.
    #[serde(skip)]
    whereabouts: Option<Whereabouts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flow: Option<Diagram>,
    /// The file that was written.
    pub output: Option<String>,
    read: &'a Reading,
}

enum Whereabouts {
    /// It came about in code with no probe, after this call if there is one.
    After(Option<Address>),
    /// This call holds the loop.
    Spinning(Option<Address>),
}

#[derive(Serialize)]
struct StuckCall<'a> {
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
    arguments: String,
}

impl<'a> Summary<'a> {
    pub fn of(view: &View<'a>) -> Self {
        let stuck = view.stuck_calls();
        let calls = stuck.items.iter().map(|&node| StuckCall::of(view, node));
        let scene = view.scene.as_ref();
        let whereabouts = scene.and_then(|scene| {
            let call = scene.last_call().and_then(Node::address);
            match scene.cause {
                Cause::Unseen => Some(Whereabouts::After(call)),
                Cause::Spun(_) => Some(Whereabouts::Spinning(call)),
                Cause::Panicked(_) | Cause::ReturnedError(_) | Cause::Open(_) => None,
            }
        });
        Self {
            failure: scene.map(|scene| scene.failure.clone()),
            standstill: view.standstill.clone(),
            lanes_shown: match view.detail {
                Detail::Brief(_) => LANES_SHOWN,
                Detail::Full => Limit::ALL,
            },
            whereabouts,
            stuck: calls.collect(),
            stuck_omitted: stuck.omitted,
            ..Self::of_count(view.selection.matched, view.reading)
        }
    }

    pub fn of_count(matched: usize, read: &'a Reading) -> Self {
        Self {
            matched,
            cut: false,
            stuck: Vec::new(),
            stuck_omitted: 0,
            failure: None,
            standstill: None,
            lanes_shown: Limit::ALL,
            whereabouts: None,
            flow: None,
            output: None,
            read,
        }
    }
}

impl Message for Summary<'_> {
    fn human(&self, out: &mut String) -> fmt::Result {
        if let Some(flow) = &self.flow {
            return write!(out, "{flow}");
        }
        self.write_calls(out)?;
        if let Some(standstill) = &self.standstill {
            writeln!(out)?;
            standstill::write(standstill, self.lanes_shown, out)?;
        }
        let (Some(failure), Some(whereabouts)) = (&self.failure, &self.whereabouts) else {
            return Ok(());
        };
        writeln!(out)?;
        failure::write(failure, "the run", out)?;
        match whereabouts {
            Whereabouts::After(Some(call)) => writeln!(
                out,
                "  the last call before it was {}",
                inert(&call.short())
            ),
            Whereabouts::Spinning(Some(call)) => {
                writeln!(out, "  the loop is in {}", inert(&call.short()))
            }
            Whereabouts::After(None) | Whereabouts::Spinning(None) => Ok(()),
        }
    }
}

impl Summary<'_> {
    fn write_calls(&self, out: &mut String) -> fmt::Result {
        if self.read.records == 0 {
            return writeln!(out, "no probe fired in this run");
        }
        if self.matched == 0 {
            let records = count(self.read.records as usize, "record");
            return writeln!(out, "none of {records} passes the filters");
        }
        if self.cut {
            writeln!(
                out,
                "{DIM}… and more: narrow it with `--event`, `--where` or `--errors`, \
                 or pass `--limit N` or `--all`{DIM:#}"
            )?;
        }
        // A standstill says more of the calls that never returned.
        let has_standstill = self.standstill.is_some();
        for call in (self.stuck.iter()).filter(|it| it.panic.is_some() || !has_standstill) {
            call.write(out, self.read)?;
        }
        let omitted = self.stuck_omitted;
        if omitted > 0 && !has_standstill {
            writeln!(
                out,
                "\n{DIM}… and {omitted} more like these; `--errors --all` lists them{DIM:#}"
            )?;
        }
        Ok(())
    }
}

impl<'a> StuckCall<'a> {
    fn of(view: &View<'a>, node: Node<'a>) -> Self {
        let record = node.record();
        let callers = node.stack().skip(1).take(CALLERS_SHOWN);
        let last_inside = node.children().next_back();
        Self {
            event: record.event,
            at: record.at,
            lane: lane(view, Track::thread_of(&record)),
            panic: node.ending().map(|exit| text::result(exit, VALUE_WIDTH)),
            callers: callers.map(Node::event).collect(),
            last_at: last_inside.and_then(|last| last.record().at),
            arguments: text::details(&record, VALUE_WIDTH),
        }
    }

    fn write(&self, out: &mut String, reading: &Reading) -> fmt::Result {
        let fate = match &self.panic {
            Some(panic) => panic,
            None if reading.truncated.is_some() => "had not returned where the log is truncated",
            None => "never returned",
        };
        let name = inert(self.event);
        let arguments = inert(&self.arguments);
        writeln!(out, "\n{name}{arguments} {BAD}{}{BAD:#}", inert(fate))?;
        write!(out, "  in {}", inert(&self.lane))?;
        if let Some(at) = self.at {
            write!(out, " at {}", inert(at))?;
        }
        writeln!(out)?;
        if let Some(last) = self.last_at {
            writeln!(out, "  the last probe inside it was at {}", inert(last))?;
        }
        if !self.callers.is_empty() {
            writeln!(out, "  called from {}", inert(&self.callers.join(" ← ")))?;
        }
        Ok(())
    }
}
