//! Our entries in a `Cargo.toml`: finding them, and taking them out byte for byte. `wire` puts them
//! in.

mod wire;

use std::ops::Range;

use anyhow::Result;
use toml_edit::{Array, Document, Item, Key, TableLike};

pub use self::wire::{add_dependency, add_profile, exclude_vendored, notes_no_lockfile};
use super::edit::{Splice, splice};
use super::text::line_around;
use crate::exit::problem;

/// The runtime's package name.
pub const PACKAGE: &str = "debug-probe";
/// The folder in which a handoff patch carries the runtime.
pub const VENDORED: &str = ".debug-probe-runtime";

const DEPENDENCY_TABLES: [&str; 5] = [
    "dependencies",
    "dev-dependencies",
    "dev_dependencies",
    "build-dependencies",
    "build_dependencies",
];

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

/// Every entry, in order. `inherited` are the names that the workspace's root manifest gives the
/// runtime.
pub fn find(text: &str, inherited: &[String]) -> Vec<Mention> {
    let mut entries: Vec<_> = match Document::parse(text) {
        Ok(document) => Search::through(&document, inherited)
            .into_iter()
            .map(|found| found.entry)
            .collect(),
        Err(_) => find_by_lines(text),
    };
    entries.sort_by_key(|entry| entry.range.start);
    entries
}

/// The manifest without our entries, whoever wrote them.
pub fn unwire(text: &str, inherited: &[String]) -> Result<String> {
    let mut text = text.to_owned();
    if find(&text, inherited).is_empty() {
        return Ok(text);
    }
    // One at a time, since neighbours in a list share a comma.
    loop {
        let Some(found) = Search::through(&parse(&text)?, inherited).pop() else {
            return Ok(text);
        };
        let mut rest = splice(&text, found.cuts.into_iter().map(Splice::delete).collect());
        if !text.ends_with('\n') && rest.ends_with('\n') {
            rest.truncate(rest.len() - if rest.ends_with("\r\n") { 2 } else { 1 });
        }
        text = rest;
    }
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
    let mut entries = Vec::new();
    for (start, _) in text.match_indices(PACKAGE) {
        let end = start + PACKAGE.len();
        let before =
            text[line_around(text, start).start..start].trim_end_matches(['"', '\'', ' ', '\t']);
        let after = text[end..].trim_start_matches(['"', '\'', ' ', '\t']);
        let is_key = before.is_empty() && after.starts_with(['=', '.']);
        let is_header = after.starts_with(']')
            && ["dependencies.", "package."]
                .iter()
                .any(|key| before.ends_with(key));
        let is_package = before
            .strip_suffix('=')
            .is_some_and(|key| key.trim_end().ends_with("package"));
        if !before.contains('#') && (is_key || is_header || is_package && !after.starts_with('-')) {
            entries.push(Mention::new(text, start..end, PACKAGE));
        }
    }
    entries
}

struct Found {
    entry: Mention,
    cuts: Vec<Range<usize>>,
}

struct Search<'a> {
    text: &'a str,
    found: Vec<Found>,
}

impl Search<'_> {
    /// Features come last, so that they are removed while the dependency that they name is still
    /// there.
    fn through(document: &Document<&str>, inherited: &[String]) -> Vec<Found> {
        let mut search = Search {
            text: document.raw(),
            found: Vec::new(),
        };
        let root = document.as_item();
        let values = |key| children(root.get(key)).map(|(_, item)| item);

        let owners = [root]
            .into_iter()
            .chain(root.get("workspace"))
            .chain(values("target"));
        let tables =
            owners.flat_map(|owner| DEPENDENCY_TABLES.iter().filter_map(|name| owner.get(name)));
        for table in tables.chain(values("patch")) {
            search.keys(table, |key, item| {
                match item.get("package").and_then(Item::as_str) {
                    Some(package) => is_ours(package),
                    None => {
                        is_ours(key)
                            || item.get("workspace").is_some()
                                && inherited.iter().any(|name| name == key)
                    }
                }
            });
        }
        let names: Vec<_> = search
            .found
            .iter()
            .map(|found| found.entry.name.clone())
            .collect();
        for overrides in values("profile").filter_map(|profile| profile.get("package")) {
            search.keys(overrides, |key, _| is_ours(key));
        }
        if let Some(excluded) = root
            .get("workspace")
            .and_then(|table| table.get("exclude")?.as_array())
        {
            search.strings(excluded, |path| path == VENDORED);
        }
        let is_feature = |name: &str| {
            root.get("features")
                .is_some_and(|features| features.get(name).is_some())
        };
        for list in values("features").filter_map(Item::as_array) {
            search.strings(list, |enabled| {
                let name = enabled
                    .trim_start_matches("dep:")
                    .split(['?', '/'])
                    .next()
                    .unwrap_or(enabled);
                names.iter().any(|ours| ours == name) && !is_feature(enabled)
            });
        }
        search.found
    }

    fn keys(&mut self, table: &Item, wanted: impl Fn(&str, &Item) -> bool) {
        for (key, item) in children(Some(table)).filter(|(key, item)| wanted(key, item)) {
            let Some(range) = key.span() else { continue };
            let mut cuts = Vec::new();
            if table.is_inline_table() {
                cuts.push(self.list_item(range.start..end_of(item).max(range.end)));
            } else {
                self.lines(item, &mut cuts);
            }
            self.found.push(Found {
                entry: Mention::new(self.text, range, key),
                cuts,
            });
        }
    }

    fn strings(&mut self, list: &Array, wanted: impl Fn(&str) -> bool) {
        for range in list
            .iter()
            .filter(|value| value.as_str().is_some_and(&wanted))
            .filter_map(|value| value.span())
        {
            let line = line_around(self.text, range.start);
            let whole_line = list.len() == 1 && self.text[line.clone()].contains(wire::NOTE);
            let cuts = vec![if whole_line {
                line
            } else {
                self.list_item(range.clone())
            }];
            self.found.push(Found {
                entry: Mention::new(self.text, range, PACKAGE),
                cuts,
            });
        }
    }

    /// The lines of a value, or of a table with the blank line above it. Lines that hold only a
    /// comment stay.
    fn lines(&self, item: &Item, cuts: &mut Vec<Range<usize>>) {
        if let Some(span) = item.as_value().and_then(|value| value.span()) {
            return cuts.push(
                line_around(self.text, span.start).start..line_around(self.text, span.end).end,
            );
        }
        if let Some(start) = header_of(item) {
            let header = line_around(self.text, start);
            let above = self.text[..header.start]
                .strip_suffix('\n')
                .map(|rest| line_around(self.text, rest.len()));
            cuts.extend(above.filter(|line| self.text[line.clone()].trim().is_empty()));
            cuts.push(header);
        }
        children(Some(item)).for_each(|(_, child)| self.lines(child, cuts));
    }

    /// An item of a list or an inline table, with one comma, and with its line if it has one to
    /// itself.
    fn list_item(&self, item: Range<usize>) -> Range<usize> {
        let (before, after) = (&self.text[..item.start], &self.text[item.end..]);
        let past_comma = after
            .trim_start()
            .strip_prefix(',')
            .map(|rest| rest.strip_prefix(' ').unwrap_or(rest));
        let end = self.text.len() - past_comma.unwrap_or(after).len();
        let lines = line_around(self.text, item.start).start..line_around(self.text, end).end;
        if self.text[lines.start..item.start].trim().is_empty()
            && self.text[end..lines.end].trim().is_empty()
        {
            return lines;
        }
        match before.trim_end_matches([' ', '\t']).strip_suffix(',') {
            Some(rest) if past_comma.is_none() => rest.len()..end,
            _ => item.start..end,
        }
    }
}

pub(super) fn is_ours(package: &str) -> bool {
    package == PACKAGE || package == "debug-probe-macros"
}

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
