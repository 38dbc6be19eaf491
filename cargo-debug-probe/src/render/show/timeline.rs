//! Records in time order, with each thread, task and process in a column of its own.

use std::fmt::{self, Write};

use anstyle::Style;
use serde::Serialize;

use super::{lane, lane_in, text, value_width};
use crate::host::console::Message;
use crate::show::live::Admitted;
use crate::show::timeline::{Timeline, TimelineItem};
use crate::show::tracks::Track;
use crate::show::{Detail, View};
use crate::text::inert;
use crate::text::style::{BAD, BOLD, DIM};
use crate::text::time::duration;
use crate::trace::record::{Json, Outcome, Payload, Record, Time};
use crate::trace::value::shown;

/// The width that the columns share. Only one of them has text on a line, so that may run over the
/// rest.
const TOTAL_WIDTH: usize = 72;
const NARROWEST_COLUMN: usize = 2;
const WIDEST_COLUMN: usize = 24;
/// Columns narrower than this are hard to tell apart, so each line carries its column's number.
const UNNUMBERED_COLUMN: usize = 8;
const INDENT_LIMIT: usize = 8;

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Row<'a> {
    Lane {
        lane: String,
        #[serde(skip)]
        margin: String,
    },
    Omitted {
        count: usize,
    },
    #[serde(untagged)]
    Record(Box<RecordRow<'a>>),
}

/// One record, as the timeline and `--follow` print it.
#[derive(Serialize)]
pub struct RecordRow<'a> {
    kind: &'static str,
    ts: Time,
    lane: String,
    event: &'a str,
    at: Option<&'a str>,
    data: Json<'a>,
    outcome: Option<&'static str>,
    ns: Option<u64>,
    #[serde(skip)]
    record: Record<'a>,
    #[serde(skip)]
    layout: Layout,
}

/// How a record is put on its line.
struct Layout {
    run_start: Time,
    /// What stands between the time and the record.
    margin: String,
    level: usize,
    detail: Detail,
    never_returned: bool,
}

/// The title of each column, and then the records.
pub fn rows<'a>(view: &View<'_>, timeline: &Timeline<'a>) -> impl Iterator<Item = Row<'a>> {
    let Timeline {
        tracks, columns, ..
    } = timeline;
    let (run_start, _) = view.reading.span().unwrap_or_default();
    let title = |&track: &usize| lane(view, tracks.all[track]);
    let lanes: Vec<_> = columns.tracks.iter().map(title).collect();
    let titles: Vec<_> = (0..lanes.len())
        .map(|column| Row::Lane {
            lane: lanes[column].clone(),
            margin: margin(column, lanes.len()),
        })
        .collect();
    let records = timeline.items().map(move |item| match item {
        TimelineItem::Gap(count) => Row::Omitted { count },
        TimelineItem::Record(record, node) => {
            let position = tracks.position(node);
            let column = columns.of(position);
            let layout = Layout {
                run_start,
                margin: margin(column, lanes.len()),
                level: position.level,
                detail: view.detail,
                never_returned: node.never_returned(),
            };
            Row::of(record, lanes[column].clone(), layout)
        }
    });
    titles.into_iter().chain(records)
}

/// The rules of the columns to the left of this one.
fn margin(column: usize, columns: usize) -> String {
    let width = (TOTAL_WIDTH / columns).clamp(NARROWEST_COLUMN, WIDEST_COLUMN);
    let rules = format!("{:width$}", "│").repeat(column.min(TOTAL_WIDTH / NARROWEST_COLUMN));
    if width < UNNUMBERED_COLUMN {
        format!("{rules}[{}] ", column + 1)
    } else {
        rules
    }
}

impl<'a> Row<'a> {
    /// A row of `--follow`. The columns are not known yet, so each row names its own lane.
    pub fn live(record: Record<'a>, process: &str, admitted: Admitted, detail: Detail) -> Self {
        let lane = lane_in(process, Track::thread_of(&record));
        let layout = Layout {
            run_start: admitted.run_start,
            margin: format!("{lane}  "),
            level: admitted.depth,
            detail,
            never_returned: false,
        };
        Self::of(record, lane, layout)
    }

    fn of(record: Record<'a>, lane: String, layout: Layout) -> Self {
        let exit = record.payload.as_exit();
        Self::Record(Box::new(RecordRow {
            kind: record.payload.kind().as_str(),
            ts: record.ts,
            lane,
            event: record.event,
            at: record.at,
            data: record.data(),
            outcome: exit.and_then(|exit| exit.outcome).map(Outcome::as_str),
            ns: exit.and_then(|exit| exit.ns),
            record,
            layout,
        }))
    }
}

impl Message for Row<'_> {
    const REASON: &'static str = "row";

    fn human(&self, out: &mut String) -> fmt::Result {
        match self {
            Self::Lane { lane, margin } => {
                let lane = inert(lane);
                writeln!(out, "{:12}{DIM}{margin}{DIM:#}{BOLD}{lane}{BOLD:#}", "")
            }
            Self::Omitted { count } => {
                writeln!(
                    out,
                    "{DIM}{:>10}  {count} records are left out here{DIM:#}",
                    "…"
                )
            }
            Self::Record(row) => row.write(out),
        }
    }
}

impl RecordRow<'_> {
    fn write(&self, out: &mut String) -> fmt::Result {
        let Self { record, layout, .. } = self;
        let seconds = self.ts.since(layout.run_start) as f64 / 1e9;
        let margin = inert(&layout.margin);
        let indent = "  ".repeat(layout.level.min(INDENT_LIMIT));
        write!(out, "{DIM}{seconds:>10.6}  {margin}{DIM:#}{indent}")?;

        let style = if record.failed() { BAD } else { Style::new() };
        let words = describe(record, value_width(layout.detail));
        write!(out, "{style}{}{style:#}", inert(&words))?;
        if layout.never_returned {
            write!(out, " {BAD}never returned{BAD:#}")?;
        }
        match self.ns.map(duration).as_deref().or(self.at) {
            Some(note) => writeln!(out, "  {DIM}{}{DIM:#}", inert(note)),
            None => writeln!(out),
        }
    }
}

fn describe(record: &Record<'_>, width: usize) -> String {
    let name = record.event;
    match record.payload {
        Payload::Enter(_) => format!("→ {name}{}", text::details(record, width)),
        Payload::Event(_) | Payload::Local(_) => {
            format!("• {name}{}", text::details(record, width))
        }
        Payload::Branch(branch) => format!("◆ {}", text::branch(branch, width)),
        Payload::Wait(wait) => format!("⧗ {}", text::wait(wait, width)),
        Payload::Exit(exit) => {
            let mut words = vec![format!("← {name}"), text::result(exit, width)];
            for (key, json) in exit.watched() {
                words.push(format!("{key}={}", shown(json, width)));
            }
            words.retain(|word| !word.is_empty());
            words.join(" ")
        }
    }
}
