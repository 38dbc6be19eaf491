//! A run as one self-contained web page. Logged text reaches it as JSON, and its script only ever
//! sets text.

use anyhow::Result;
use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};

use super::{Bar, lane, text};
use crate::show::View;
use crate::show::tracks::Tracks;
use crate::text::time::duration;
use crate::text::{count, inert};
use crate::trace::read::Reading;
use crate::trace::record::{Outcome, Payload, Place};
use crate::trace::tree::Node;

const MARKUP: &str = include_str!("page/page.html");
const STYLE: &str = include_str!("page/page.css");
const SCRIPTS: [&str; 3] = [
    include_str!("page/page.js"),
    include_str!("page/tree.js"),
    include_str!("page/timeline.js"),
];
/// The page shows values whole.
const WIDTH: usize = usize::MAX;

/// What the page's script reads.
#[derive(Serialize)]
struct PageData<'a> {
    title: &'a str,
    facts: String,
    warnings: Vec<String>,
    names: Vec<String>,
    files: &'a [String],
    lanes: Vec<String>,
    /// In the tree's reading order.
    rows: Vec<Row>,
}

struct Row {
    status: Status,
    /// This and `at` are indexes into the names.
    event: usize,
    at: usize,
    depth: usize,
    lane: usize,
    level: usize,
    bar: Bar,
    place: Place,
    details: String,
    result: String,
    changes: Vec<String>,
}

/// A row is an array, to keep the page small. `page.js` names its items, in this order.
impl Serialize for Row {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let items = (
            self.status,
            self.event,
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
            &self.changes,
        );
        items.serialize(serializer)
    }
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Call,
    Failed,
    Open,
    Cancelled,
    Event,
    Branch,
}

/// Each name and source location once, since many rows share them.
#[derive(Default)]
struct Names<'a> {
    all: Vec<String>,
    indexes: FxHashMap<&'a str, usize>,
}

impl<'a> Names<'a> {
    fn index_of(&mut self, name: &'a str) -> usize {
        *self.indexes.entry(name).or_insert_with(|| {
            self.all.push(printable(name));
            self.all.len() - 1
        })
    }
}

pub fn page<'a>(view: &View<'a>, nodes: &[Node<'a>], title: &str) -> Result<String> {
    // With no `<` in it, nothing in the data can end its element or open a comment.
    let data = serde_json::to_string(&page_data(view, nodes, title))?.replace('<', "\\u003c");
    let script = SCRIPTS.join("\n");
    Ok(format!(
        "{MARKUP}<style>\n{STYLE}</style>\n\
         <script id=\"run\" type=\"application/json\">{data}</script>\n\
         <script>\n{script}start();\n</script>\n"
    ))
}

fn page_data<'a>(view: &View<'a>, nodes: &[Node<'a>], title: &'a str) -> PageData<'a> {
    let reading = view.reading;
    let span = reading.span().unwrap_or_default();
    let tracks = Tracks::of(view.tree);
    let columns = tracks.columns(&mut nodes.iter().copied());
    let mut names = Names::default();
    let row = |&node: &Node<'a>| {
        let record = node.record();
        let ending = node.ending();
        let position = tracks.position(node);
        let mut bar = Bar::of(node, span);
        if let Some(measured) = ending.and_then(|exit| exit.ns) {
            bar.length = measured;
        }
        let result = ending.map(|exit| text::result(exit, WIDTH));
        let changes = text::changes(node, WIDTH);
        Row {
            status: status(node),
            event: names.index_of(record.event),
            at: names.index_of(record.at.unwrap_or_default()),
            depth: node.depth(),
            lane: columns.of(position),
            level: position.level,
            bar,
            place: record.place,
            details: printable(&text::details(&record, WIDTH)),
            result: printable(&result.unwrap_or_default()),
            changes: changes.iter().map(|change| printable(change)).collect(),
        }
    };
    let rows = nodes.iter().map(row).collect();
    let lane_title = |&track: &usize| printable(&lane(view, tracks.all[track]));
    PageData {
        title,
        facts: facts(reading),
        warnings: reading.warnings().collect(),
        names: names.all,
        files: &reading.files,
        lanes: columns.tracks.iter().map(lane_title).collect(),
        rows,
    }
}

fn facts(reading: &Reading) -> String {
    let records = count(reading.records as usize, "record");
    let processes = count(reading.processes.len(), "process");
    let (first, last) = reading.span().unwrap_or_default();
    let length = duration(last.since(first));
    format!("{records} from {processes}, {length} from {first}")
}

fn status(node: Node<'_>) -> Status {
    match node.record().payload {
        Payload::Branch(_) => Status::Branch,
        Payload::Event(_) | Payload::Local(_) | Payload::Wait(_) => Status::Event,
        Payload::Enter(_) | Payload::Exit(_) => match node.ending() {
            None => Status::Open,
            Some(exit) if exit.failed() => Status::Failed,
            Some(exit) if exit.outcome == Some(Outcome::Cancelled) => Status::Cancelled,
            Some(_) => Status::Call,
        },
    }
}

fn printable(text: &str) -> String {
    inert(text).into_owned()
}
