//! A run as one self-contained web page. Logged text reaches it as JSON, and its script only ever
//! sets text.

use anyhow::Result;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{View, text};
use crate::exit::problem;
use crate::show::outline::{Line, outline};
use crate::show::tracks::Tracks;
use crate::text::time::duration;
use crate::text::{count, inert};
use crate::trace::record::{Kind, Outcome};
use crate::trace::tree::Node;

/// A browser cannot scroll through many more rows.
const ROW_LIMIT: usize = 750_000;

#[derive(Serialize)]
struct Run<'a> {
    title: String,
    facts: String,
    warnings: Vec<String>,
    names: Vec<String>,
    files: &'a [String],
    lanes: Vec<String>,
    /// In the tree's reading order.
    rows: Vec<Row>,
}

/// An array, to keep the page small. `page.js` names its items, in this order.
#[derive(Serialize)]
struct Row(
    Status,
    usize,
    usize,
    usize,
    usize,
    usize,
    u64,
    u64,
    u32,
    u64,
    String,
    String,
    Vec<String>,
);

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

pub fn page(view: &View<'_>, title: &str) -> Result<String> {
    let (lines, _) = outline(view.tree, view.selection, None);
    let nodes = lines.iter().filter_map(|line| {
        if let Line::Node(node) = line {
            Some(*node)
        } else {
            None
        }
    });
    if lines.len() > ROW_LIMIT {
        return Err(problem(
            format!(
                "the page would have {} rows, and the limit is {ROW_LIMIT}",
                lines.len()
            ),
            "narrow it with `--since`, `--event`, `--skip` or `--depth`, or use `--format perfetto`",
        ));
    }
    let (tracks, span) = (
        Tracks::of(view.tree),
        view.reading.span().unwrap_or_default(),
    );
    let used = tracks.used_by(nodes.clone());
    let lane_of: FxHashMap<usize, usize> = used.iter().copied().zip(0..).collect();
    let (mut names, mut ids) = (Vec::new(), FxHashMap::default());
    let mut name = |text| {
        *ids.entry(text).or_insert_with(|| {
            names.push(inert(text).into_owned());
            names.len() - 1
        })
    };
    let shown = |text: String| inert(&text).into_owned();
    let rows = nodes.map(|node| {
        let (record, exit) = (node.record(), node.exit());
        let ((track, level), (start, length)) = (tracks.place(node), view.extent(node, span));
        let changes = exit
            .map(|exit| text::changes(&record, &exit, usize::MAX))
            .unwrap_or_default();
        Row(
            status(node),
            name(record.event),
            name(record.at.unwrap_or_default()),
            node.depth(),
            lane_of[&track],
            level,
            start,
            exit.and_then(|exit| exit.ns()).unwrap_or(length),
            record.place.file,
            record.place.line,
            shown(text::details(&record, usize::MAX)),
            shown(
                exit.map(|exit| text::result(&exit, usize::MAX))
                    .unwrap_or_default(),
            ),
            changes.into_iter().map(shown).collect(),
        )
    });
    let (rows, reading) = (rows.collect(), view.reading);
    let (records, processes) = (
        count(reading.records as usize, "record"),
        count(reading.processes.len(), "process"),
    );
    let run = Run {
        title: title.into(),
        facts: format!(
            "{records} from {processes}, {} from {}",
            duration(span.1.since(span.0)),
            span.0
        ),
        warnings: reading.warnings().collect(),
        names,
        files: &reading.files,
        lanes: used
            .iter()
            .map(|&track| shown(view.lane(tracks.all[track].process, &tracks.all[track].label())))
            .collect(),
        rows,
    };
    // With no `<` in it, nothing in the data can end its element or open a comment.
    let data = serde_json::to_string(&run)?.replace('<', "\\u003c");
    let scripts = [
        include_str!("page/page.js"),
        include_str!("page/tree.js"),
        include_str!("page/timeline.js"),
    ];
    Ok(format!(
        "{}<style>\n{}</style>\n<script id=\"run\" type=\"application/json\">{data}</script>\n<script>\n{}start();\n</script>\n",
        include_str!("page/page.html"),
        include_str!("page/page.css"),
        scripts.join("\n"),
    ))
}

fn status(node: Node<'_>) -> Status {
    match (node.record().kind(), node.outcome()) {
        (Kind::Branch, _) => Status::Branch,
        _ if !node.is_call() => Status::Event,
        _ if node.never_returned() => Status::Open,
        (_, Some(Outcome::Err | Outcome::Panic)) => Status::Failed,
        (_, Some(Outcome::Cancelled)) => Status::Cancelled,
        _ => Status::Call,
    }
}
