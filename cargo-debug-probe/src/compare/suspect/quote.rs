//! Finds the line of source that a record points to.

use std::path::{Component, Path};

use crate::host::files;
use crate::source::remove;
use crate::text::name::last_segment;
use crate::trace::record::Record;

pub struct Quote {
    pub line: usize,
    pub text: String,
}

impl Quote {
    /// Reads the line at `path:line`, without its probes. `kept` is that file as the run had it.
    pub(super) fn read(root: &Path, at: &str, kept: Option<&str>) -> Option<Self> {
        let (path, line) = at.rsplit_once(':')?;
        let line: usize = line.parse().ok()?;
        let source = kept.map(String::from).or_else(|| in_workspace(root, path));
        let source = without_probes(source?);
        let text = source.lines().nth(line.checked_sub(1)?)?.trim().to_owned();
        Some(Self { line, text })
    }
}

/// A word that the record's line must hold: the first of a decision's condition, or the name of
/// the function or the event.
pub fn landmark(record: &Record<'_>) -> String {
    let condition = record.payload.as_branch().map(|branch| branch.condition());
    match condition {
        Some(text) if !text.is_empty() => {
            text.chars().take_while(|c| c.is_alphanumeric()).collect()
        }
        _ => last_segment(record.event).to_owned(),
    }
}

fn in_workspace(root: &Path, path: &str) -> Option<String> {
    // The path comes from a log, so it must not lead out of the workspace.
    let mut parts = Path::new(path).components();
    let is_inside = parts.all(|part| matches!(part, Component::Normal(_)));
    if !is_inside || !path.ends_with(".rs") {
        return None;
    }
    files::read_text(&root.join(path)).ok()
}

fn without_probes(text: String) -> String {
    let stripped = remove::stripped(&text);
    // Taking out a probe that has a line of its own would move the lines below it.
    let lines_stay = stripped.lines().count() == text.lines().count();
    if lines_stay { stripped } else { text }
}
