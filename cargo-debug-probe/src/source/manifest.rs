//! Our entries in a `Cargo.toml`: finding them, and taking them out byte for byte. `wire` puts them
//! in.

mod search;
mod wire;

use std::ops::Range;

use anyhow::Result;
use toml_edit::{Document, Item, Key, TableLike};

use self::search::removals;
pub use self::search::runtime_paths;
pub use self::wire::{add_dependency, add_profile, exclude_vendored, notes_no_lockfile};
use super::edit::{Splice, splice};
use super::text::line_around;
use crate::exit::problem;

/// The runtime's package name.
pub const PACKAGE: &str = "debug-probe";
/// The package that the runtime depends on, and that no other crate of its name does.
pub const MACROS: &str = "debug-probe-macros";
/// The folder in which a handoff patch carries the runtime.
pub const VENDORED: &str = ".debug-probe-runtime";

/// One mention of the runtime in a manifest or a lockfile.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mention {
    pub range: Range<usize>,
    pub line: usize,
    /// The name that the runtime goes by there.
    pub name: String,
}

impl Mention {
    pub(super) fn new(text: &str, range: Range<usize>, name: &str) -> Self {
        Self {
            line: text[..range.start].matches('\n').count() + 1,
            range,
            name: name.to_owned(),
        }
    }
}

/// Every mention, in order. `inherited` are the names that the workspace's root manifest gives the
/// runtime.
pub fn find(text: &str, inherited: &[String]) -> Vec<Mention> {
    let Ok(document) = Document::parse(text) else {
        return find_by_lines(text);
    };
    let mut mentions: Vec<_> = removals(&document, inherited)
        .into_iter()
        .map(|removal| removal.mention)
        .collect();
    mentions.sort_by_key(|mention| mention.range.start);
    mentions
}

/// Whether this is the manifest of a package that has the runtime's name, and is something else.
pub fn is_namesake(text: &str) -> bool {
    let name = |document: Document<&str>| {
        document
            .get("package")?
            .get("name")?
            .as_str()
            .map(String::from)
    };
    text.contains(PACKAGE)
        && !text.contains(MACROS)
        && Document::parse(text).ok().and_then(name).as_deref() == Some(PACKAGE)
}

/// The manifest without our entries, whoever wrote them.
pub fn unwire(text: &str, inherited: &[String]) -> Result<String> {
    let mut text = text.to_owned();
    if find(&text, inherited).is_empty() {
        return Ok(text);
    }
    // One at a time, since neighbours in a list share a comma.
    while let Some(removal) = removals(&parse(&text)?, inherited).pop() {
        let had_final_newline = text.ends_with('\n');
        text = splice(
            &text,
            removal.cuts.into_iter().map(Splice::delete).collect(),
        );
        if !had_final_newline
            && let Some(line) = text.strip_suffix("\r\n").or(text.strip_suffix('\n'))
        {
            text.truncate(line.len());
        }
    }
    Ok(text)
}

fn parse(text: &str) -> Result<Document<&str>> {
    Document::parse(text).map_err(|error| {
        let line = error
            .span()
            .map_or(1, |span| Mention::new(text, span, "").line);
        problem(
            format!("line {line} is not valid TOML: {}", error.message()),
            "mend the manifest and try again",
        )
    })
}

/// In a manifest that is mid-edit, any line that names us as a key or as a package counts.
fn find_by_lines(text: &str) -> Vec<Mention> {
    const QUOTES_AND_SPACE: [char; 4] = ['"', '\'', ' ', '\t'];
    let mut mentions = Vec::new();
    for (start, _) in text.match_indices(PACKAGE) {
        let end = start + PACKAGE.len();
        let before = text[line_around(text, start).start..start].trim_end_matches(QUOTES_AND_SPACE);
        let after = text[end..].trim_start_matches(QUOTES_AND_SPACE);
        let is_comment = before.contains('#');
        let is_key = before.is_empty() && after.starts_with(['=', '.']);
        let is_header = after.starts_with(']')
            && (before.ends_with("dependencies.") || before.ends_with("package."));
        let key = before.strip_suffix('=').unwrap_or_default().trim_end();
        let is_package = key.ends_with("package") && !after.starts_with('-');
        if !is_comment && (is_key || is_header || is_package) {
            mentions.push(Mention::new(text, start..end, PACKAGE));
        }
    }
    mentions
}

pub(super) fn is_ours(package: &str) -> bool {
    package == PACKAGE || package == MACROS
}

/// The keys and values of any kind of table.
fn children(item: Option<&Item>) -> impl Iterator<Item = (&Key, &Item)> {
    let table: Option<&dyn TableLike> = item.and_then(Item::as_table_like);
    table
        .into_iter()
        .flat_map(|table| table.iter().filter_map(|(key, _)| table.get_key_value(key)))
}

/// Where a table's `[header]` starts, if it has one.
fn header_of(item: &Item) -> Option<usize> {
    let table = item
        .as_table()
        .filter(|table| !table.is_implicit() && !table.is_dotted())?;
    Some(table.span()?.start)
}

/// Where an item's last value ends.
fn end_of(item: &Item) -> usize {
    let own = item
        .as_value()
        .and_then(|value| value.span())
        .map_or(0, |span| span.end);
    children(Some(item))
        .map(|(_, child)| end_of(child))
        .fold(own, usize::max)
}

#[cfg(test)]
mod tests;
