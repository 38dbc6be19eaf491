//! Tells a debug log from somebody's data, by its name and its first lines.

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
    is_export(&head) || has_process_record(path, &head) || is_named_log_of_events(path, &head)
}

/// Whether our `process` record is there, with nobody's data before it.
fn has_process_record(path: &Path, head: &str) -> bool {
    for line in lines(head) {
        match line {
            LineKind::Process => return true,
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
    Process,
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
    if record["kind"] == "process" && format.starts_with("debug-probe/") {
        LineKind::Process
    } else if has("ts") && has("event") && has("data") {
        LineKind::Event
    } else {
        LineKind::Data
    }
}
