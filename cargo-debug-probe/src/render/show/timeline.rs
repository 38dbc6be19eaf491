//! Records in time order, with each thread, task and process in a column of its own.

use std::fmt::{self, Write};

use serde::Serialize;

use super::{View, text};
use crate::host::console::Message;
use crate::show::tracks::Tracks;
use crate::text::inert;
use crate::text::style::{BAD, BOLD, DIM};
use crate::text::time::duration;
use crate::trace::record::{Json, Kind, Outcome, Record, Time};
use crate::trace::value::shown;

/// The width that the columns share. Only one of them has text on a line, so that may run over the
/// rest.
const COLUMNS: usize = 72;
const WIDEST: usize = 24;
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
    Record(Box<Moment<'a>>),
}

/// One record, as the timeline and `--follow` print it.
#[derive(Serialize)]
pub struct Moment<'a> {
    kind: &'static str,
    ts: Time,
    lane: String,
    event: &'a str,
    at: Option<&'a str>,
    data: Json<'a>,
    outcome: Option<&'static str>,
    ns: Option<u64>,
    #[serde(skip)]
    line: Layout<'a>,
}

/// How a record is put on its line.
pub struct Layout<'a> {
    pub record: Record<'a>,
    /// When the run began.
    pub start: Time,
    /// What stands between the time and the record.
    pub margin: String,
    pub level: usize,
    pub width: usize,
    pub never_returned: bool,
}

impl<'a> Row<'a> {
    pub fn of(lane: String, line: Layout<'a>) -> Self {
        let record = line.record;
        Self::Record(Box::new(Moment {
            kind: record.kind().as_str(),
            ts: record.ts,
            lane,
            event: record.event,
            at: record.at,
            data: record.data(),
            outcome: record.outcome().map(Outcome::as_str),
            ns: record.ns(),
            line,
        }))
    }
}

/// Past the limit, the middle is left out: a run's end is where it went wrong. Also tells whether
/// it was.
pub fn rows<'a>(view: &View<'a>) -> (impl Iterator<Item = Row<'a>>, bool) {
    let (tracks, start) = (Tracks::of(view.tree), view.start());
    let records = view
        .tree
        .records()
        .filter(|(_, node)| view.selection.matches(*node));
    let total = records.clone().count();
    let limit = view.limit.unwrap_or(total).min(total);
    let omitted = limit - limit / 3..total - limit / 3;
    let kept = {
        let omitted = omitted.clone();
        records
            .enumerate()
            .filter(move |(index, _)| !omitted.contains(index))
    };
    let used = tracks.used_by(kept.clone().map(|(_, (_, node))| node));
    let lanes: Vec<_> = used
        .iter()
        .map(|&track| view.lane(tracks.all[track].process, &tracks.all[track].label()))
        .collect();
    let mut columns = vec![0; tracks.all.len()];
    used.iter()
        .enumerate()
        .for_each(|(column, &track)| columns[track] = column);
    let width = (COLUMNS / used.len().max(1)).clamp(2, WIDEST);
    // Columns too narrow to tell apart carry their number.
    let margin = move |column: usize| {
        let rules = format!("{:width$}", "│").repeat(column.min(COLUMNS / 2));
        if width < 8 {
            format!("{rules}[{}] ", column + 1)
        } else {
            rules
        }
    };
    let titles = lanes.iter().enumerate().map(|(column, lane)| Row::Lane {
        lane: lane.clone(),
        margin: margin(column),
    });
    let (titles, cut) = (titles.collect::<Vec<_>>(), !omitted.is_empty());
    let rows = kept.flat_map(move |(index, (record, node))| {
        let (track, level) = tracks.place(node);
        let (margin, never_returned) = (margin(columns[track]), node.never_returned());
        let line = Layout {
            record,
            start,
            margin,
            level,
            width: view.width(),
            never_returned,
        };
        let gap = (cut && index + 1 == omitted.start).then_some(Row::Omitted {
            count: omitted.len(),
        });
        [Row::of(lanes[columns[track]].clone(), line)]
            .into_iter()
            .chain(gap)
    });
    (titles.into_iter().chain(rows), cut)
}

impl Message for Row<'_> {
    const REASON: &'static str = "row";

    fn human(&self, out: &mut String) -> fmt::Result {
        let Layout {
            record,
            start,
            margin,
            level,
            width,
            never_returned,
        } = match self {
            Self::Lane { lane, margin } => {
                return writeln!(
                    out,
                    "{:12}{DIM}{margin}{DIM:#}{BOLD}{}{BOLD:#}",
                    "",
                    inert(lane)
                );
            }
            Self::Omitted { count } => {
                return writeln!(
                    out,
                    "{DIM}{:>10}  {count} records are left out here{DIM:#}",
                    "…"
                );
            }
            Self::Record(moment) => &moment.line,
        };
        let seconds = record.ts.since(*start) as f64 / 1e9;
        write!(
            out,
            "{DIM}{seconds:>10.6}  {}{DIM:#}{}",
            inert(margin),
            "  ".repeat(INDENT_LIMIT.min(*level))
        )?;
        let event = record.event;
        let line = match record.kind() {
            Kind::Enter => format!("→ {event}{}", text::details(record, *width)),
            Kind::Branch => format!("◆{}", text::details(record, *width)),
            Kind::Exit => {
                let watched = record
                    .watched()
                    .map(|(key, json)| format!("{key}={}", shown(json, *width)));
                let parts = [format!("← {event}"), text::result(record, *width)]
                    .into_iter()
                    .chain(watched);
                parts
                    .filter(|part| !part.is_empty())
                    .collect::<Vec<_>>()
                    .join(" ")
            }
            _ => format!("• {event}{}", text::details(record, *width)),
        };
        let style = if record.failed() {
            BAD
        } else {
            anstyle::Style::new()
        };
        write!(out, "{style}{}{style:#}", inert(&line))?;
        if *never_returned {
            write!(out, " {BAD}never returned{BAD:#}")?;
        }
        match record.ns().map(duration).as_deref().or(record.at) {
            Some(note) => writeln!(out, "  {DIM}{}{DIM:#}", inert(note)),
            None => writeln!(out),
        }
    }
}
