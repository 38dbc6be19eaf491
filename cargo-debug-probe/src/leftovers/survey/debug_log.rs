//! Tells a debug log from somebody's data, by its name and its first lines.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use serde_json::Value;

use super::searchable_text;
use crate::outputs::is_export;

/// How many bytes of a file [`is_debug_log`] should be given.
pub const LOG_HEAD: u64 = 256 * 1024;
/// The usual name of the log that a hand-written helper writes.
pub const USUAL_LOG: &str = "debug-difficult-bug.jsonl";

pub fn is_jsonl(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("jsonl"))
}

/// Whether a file that starts with these bytes is provably a debug log.
pub fn is_debug_log(path: &Path, head: &[u8]) -> bool {
    let head = searchable_text(head);
    is_export(&head) || has_our_record(path, &head) || is_named_log_of_events(path, &head)
}

/// Whether a debug log also holds text that is no record, which somebody may have typed.
pub fn may_hold_notes(path: &Path) -> bool {
    let Ok(file) = File::open(path) else {
        return false;
    };
    let mut reader = BufReader::new(file);
    let is_plain_log = reader.fill_buf().is_ok_and(|head| {
        let head = String::from_utf8_lossy(head);
        !is_export(&head) && !head.contains('\0')
    });
    let mut lines = reader.split(b'\n').map_while(Result::ok);
    is_plain_log && lines.any(|line| !matches!(line.trim_ascii(), [] | [b'{', ..]))
}

/// Whether a file of another name than `.jsonl` is a text that quotes a log: most of it is prose,
/// or any of it in Markdown.
fn only_quotes_a_log(path: &Path, head: &str) -> bool {
    if is_jsonl(path) {
        return false;
    }
    let kinds: Vec<_> = lines(head).collect();
    let prose = kinds.iter().filter(|kind| **kind == LineKind::NotJson);
    let is_markdown = path.extension().is_some_and(|extension| extension == "md");
    prose.count() > if is_markdown { 0 } else { kinds.len() / 2 }
}

/// Whether a record that only we write is there, with nobody's data before it.
fn has_our_record(path: &Path, head: &str) -> bool {
    for line in lines(head) {
        match line {
            LineKind::Ours => return !only_quotes_a_log(path, head),
            LineKind::Event => {}
            LineKind::NotJson if is_jsonl(path) => {}
            LineKind::NotJson | LineKind::Data => return false,
        }
    }
    false
}

/// Whether the file is named `debug-*.jsonl` and holds more events than data. With the usual name,
/// it is enough that it holds no data.
fn is_named_log_of_events(path: &Path, head: &str) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if !name.starts_with("debug-") || !is_jsonl(path) {
        return false;
    }
    let count = |kind| lines(head).filter(|line| *line == kind).count();
    let data = count(LineKind::Data);
    count(LineKind::Event) > data || (name == USUAL_LOG && data == 0)
}

#[derive(PartialEq)]
enum LineKind {
    /// A `process` record, or one with all the keys of a probe's.
    Ours,
    Event,
    /// JSON, but somebody's data.
    Data,
    NotJson,
}

fn lines(head: &str) -> impl Iterator<Item = LineKind> {
    head.lines()
        .filter(|line| !line.trim().is_empty())
        .map(classify)
}

fn classify(line: &str) -> LineKind {
    let Ok(record) = serde_json::from_str::<Value>(line) else {
        return LineKind::NotJson;
    };
    let format = record["format"].as_str().unwrap_or_default();
    let has = |key: &str| record.get(key).is_some();
    let is_process = record["kind"] == "process" && format.starts_with("debug-probe/");
    let keys_of_a_probe = ["ts", "event", "kind", "at", "pid", "thread", "seq", "data"];
    if is_process || keys_of_a_probe.into_iter().all(has) {
        LineKind::Ours
    } else if has("ts") && has("event") && has("data") {
        LineKind::Event
    } else {
        LineKind::Data
    }
}
