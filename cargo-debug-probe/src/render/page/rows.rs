//! The page's rows: one for each call, event, local, branch and wait.

use serde::{Serialize, Serializer};

use super::{Text, Texts, printable};
use crate::page::{Page, passes_on};
use crate::render::failure::short_place;
use crate::render::show::{Bar, lane, text};
use crate::show::filter::went_wrong;
use crate::show::tracks::Tracks;
use crate::trace::record::{Exit, Outcome, Payload, Place};
use crate::trace::tree::Node;

/// The page shows values whole.
const WIDTH: usize = usize::MAX;

#[derive(Serialize)]
pub struct Rows {
    lanes: Vec<String>,
    /// In the tree's reading order.
    rows: Vec<Row>,
}

struct Row {
    status: Status,
    event: Text,
    /// The `N` of a call's address.
    number: u32,
    at: Text,
    depth: usize,
    lane: usize,
    level: usize,
    bar: Bar,
    place: Place,
    details: String,
    result: String,
    /// Most rows have none of it.
    more: Option<More>,
}

#[derive(Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
struct More {
    changes: Vec<String>,
    panic_at: Option<String>,
    /// Its error, panic or hang is that of a callee.
    passes_on: bool,
    is_spawned: bool,
}

/// A row is an array, to keep the page small. `run.js` names its items, in this order.
impl Serialize for Row {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let items = (
            self.status,
            self.event,
            self.number,
            self.at,
            self.depth,
            self.lane,
            self.level,
            self.bar.start,
            self.bar.length,
            self.place.file,
            self.place.line,
            &self.details,
            &self.result,
            &self.more,
        );
        items.serialize(serializer)
    }
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Call,
    Panicked,
    /// It returned an error.
    Failed,
    /// It never returned.
    Open,
    Cancelled,
    Event,
    /// An event that reports an error.
    Alarm,
    Local,
    Branch,
    Wait,
}

impl Rows {
    pub(super) fn of(page: &Page<'_>, texts: &mut Texts) -> Self {
        let view = page.view;
        let span = view.reading.span().unwrap_or_default();
        let tracks = Tracks::of(view.tree);
        let columns = tracks.columns(&mut page.rows.iter().copied());
        let row = |&node: &Node<'_>| {
            let record = node.record();
            let ending = node.ending();
            let position = tracks.position(node);
            let mut bar = Bar::of(node, span);
            if let Some(measured) = ending.and_then(|exit| exit.ns) {
                bar.length = measured;
            }
            let result = ending.map(|exit| text::result(exit, WIDTH));
            Row {
                status: Status::of(node),
                event: texts.add(record.event),
                number: node.address().map_or(0, |address| address.number),
                at: texts.add(short_place(record.at.unwrap_or_default())),
                depth: node.depth(),
                lane: columns.of(position),
                level: position.level,
                bar,
                place: record.place,
                details: printable(&text::details(&record, WIDTH)),
                result: printable(&result.unwrap_or_default()),
                more: Some(More::of(node)).filter(|more| *more != More::default()),
            }
        };
        let lane_title = |&track: &usize| printable(&lane(view, tracks.all[track]));
        Self {
            rows: page.rows.iter().map(row).collect(),
            lanes: columns.tracks.iter().map(lane_title).collect(),
        }
    }
}

impl More {
    fn of(node: Node<'_>) -> Self {
        let changes = text::changes(node, WIDTH);
        let panic_at = node.ending().and_then(Exit::panic_at);
        Self {
            changes: changes.iter().map(|change| printable(change)).collect(),
            panic_at: panic_at.map(|at| printable(short_place(&at))),
            passes_on: passes_on(node),
            is_spawned: node.spawner().is_some(),
        }
    }
}

impl Status {
    fn of(node: Node<'_>) -> Self {
        match node.record().payload {
            Payload::Branch(_) => Self::Branch,
            Payload::Local(_) => Self::Local,
            Payload::Wait(_) => Self::Wait,
            Payload::Event(_) if went_wrong(node) => Self::Alarm,
            Payload::Event(_) => Self::Event,
            Payload::Enter(_) | Payload::Exit(_) => match node.ending().map(|exit| exit.outcome) {
                None => Self::Open,
                Some(Some(Outcome::Panic)) => Self::Panicked,
                Some(Some(Outcome::Err)) => Self::Failed,
                Some(Some(Outcome::Cancelled)) => Self::Cancelled,
                Some(Some(Outcome::Ok | Outcome::Return) | None) => Self::Call,
            },
        }
    }
}
