//! Finds each mention of the runtime in a parsed manifest, and the bytes that go with it.

use std::ops::Range;

use toml_edit::{Array, Document, Item};

use super::{Mention, PACKAGE, VENDORED, children, end_of, header_of, is_ours, wire};
use crate::source::text::{blank_line_above, line_around, lines_around};

const DEPENDENCY_TABLES: [&str; 5] = [
    "dependencies",
    "dev-dependencies",
    "dev_dependencies",
    "build-dependencies",
    "build_dependencies",
];

pub struct Removal {
    pub mention: Mention,
    pub cuts: Vec<Range<usize>>,
}

/// To be made from the last to the first. A feature's entry can only be recognised while the
/// dependency that it names is still there, so features come last.
pub fn removals(document: &Document<&str>, inherited: &[String]) -> Vec<Removal> {
    let root = document.as_item();
    let mut search = Search {
        text: document.raw(),
        found: Vec::new(),
    };
    for table in dependency_tables(root) {
        search.keys(table, &|key, item| is_our_dependency(key, item, inherited));
    }
    let our_keys: Vec<_> = search
        .found
        .iter()
        .map(|removal| removal.mention.name.clone())
        .collect();

    for overrides in values(root, "profile").filter_map(|profile| profile.get("package")) {
        search.keys(overrides, &|key, _| is_ours(key));
    }
    if let Some(excluded) = root
        .get("workspace")
        .and_then(|table| table.get("exclude")?.as_array())
    {
        search.strings(excluded, &|path| path == VENDORED);
    }
    // A feature's list names a dependency as `name`, `dep:name`, `name/feature` or `name?/feature`.
    let enables_ours = |enabled: &str| {
        let is_feature = root
            .get("features")
            .is_some_and(|features| features.get(enabled).is_some());
        let dependency = enabled.trim_start_matches("dep:").split(['?', '/']).next();
        !is_feature && our_keys.iter().any(|key| Some(key.as_str()) == dependency)
    };
    for list in values(root, "features").filter_map(Item::as_array) {
        search.strings(list, &enables_ours);
    }
    search.found
}

/// The `path` of each dependency on a package of the runtime's name.
pub fn runtime_paths(text: &str) -> Vec<String> {
    let Ok(document) = Document::parse(text) else {
        return Vec::new();
    };
    dependency_tables(document.as_item())
        .into_iter()
        .flat_map(|table| children(Some(table)))
        .filter(|(key, item)| is_our_dependency(key, item, &[]))
        .filter_map(|(_, item)| Some(item.get("path")?.as_str()?.to_owned()))
        .collect()
}

/// The values in the table `key`.
fn values<'a>(root: &'a Item, key: &str) -> impl Iterator<Item = &'a Item> {
    children(root.get(key)).map(|(_, item)| item)
}

fn dependency_tables(root: &Item) -> Vec<&Item> {
    let mut owners = vec![root];
    owners.extend(root.get("workspace"));
    owners.extend(values(root, "target"));
    let mut tables = Vec::new();
    for owner in owners {
        tables.extend(DEPENDENCY_TABLES.iter().filter_map(|name| owner.get(name)));
    }
    tables.extend(values(root, "patch"));
    tables
}

fn is_our_dependency(key: &str, item: &Item, inherited: &[String]) -> bool {
    if let Some(package) = item.get("package").and_then(Item::as_str) {
        return is_ours(package);
    }
    let is_inherited = item.get("workspace").is_some() && inherited.iter().any(|name| name == key);
    is_ours(key) || is_inherited
}

struct Search<'a> {
    text: &'a str,
    found: Vec<Removal>,
}

impl Search<'_> {
    /// Adds the wanted keys of a table.
    fn keys(&mut self, table: &Item, wanted: &dyn Fn(&str, &Item) -> bool) {
        for (key, item) in children(Some(table)).filter(|(key, item)| wanted(key, item)) {
            let Some(range) = key.span() else { continue };
            let cuts = if table.is_inline_table() {
                vec![self.list_item(range.start..end_of(item).max(range.end))]
            } else {
                self.lines(item)
            };
            let mention = Mention::new(self.text, range, key);
            self.found.push(Removal { mention, cuts });
        }
    }

    /// Adds the wanted strings of a list.
    fn strings(&mut self, list: &Array, wanted: &dyn Fn(&str) -> bool) {
        for value in list
            .iter()
            .filter(|value| value.as_str().is_some_and(wanted))
        {
            let Some(range) = value.span() else { continue };
            let line = line_around(self.text, range.start);
            let is_our_line = list.len() == 1 && self.text[line.clone()].contains(wire::NOTE);
            let cut = if is_our_line {
                line
            } else {
                self.list_item(range.clone())
            };
            self.found.push(Removal {
                mention: Mention::new(self.text, range, PACKAGE),
                cuts: vec![cut],
            });
        }
    }

    /// The lines of a value, or of a table with the blank line above it. Lines that hold only a
    /// comment are left out. So are lines that the user has typed below a table that `wire` added:
    /// they were meant for the table above it, and return there.
    fn lines(&self, item: &Item) -> Vec<Range<usize>> {
        if let Some(span) = item.as_value().and_then(|value| value.span()) {
            return vec![lines_around(self.text, span)];
        }
        let mut lines = Vec::new();
        if let Some(start) = header_of(item) {
            let header = line_around(self.text, start);
            lines.extend(blank_line_above(self.text, header.start));
            lines.push(header);
        }
        let start = header_of(item).unwrap_or(self.text.len());
        let end = line_around(self.text, end_of(item).max(start)).end;
        let is_from_wire = self.text[start..end].contains(wire::NOTE);
        for (key, child) in children(Some(item)) {
            if !is_from_wire || wire::KEYS.contains(&key.get()) {
                lines.extend(self.lines(child));
            }
        }
        lines
    }

    /// An item of a list or an inline table, with one comma, and with its line if it has one to
    /// itself.
    fn list_item(&self, item: Range<usize>) -> Range<usize> {
        let text = self.text;
        let after_comma = text[item.end..].trim_start().strip_prefix(',');
        let end = match after_comma {
            Some(rest) => text.len() - rest.strip_prefix(' ').unwrap_or(rest).len(),
            None => item.end,
        };
        let lines = lines_around(text, item.start..end);
        let is_blank = |range: Range<usize>| text[range].trim().is_empty();
        if is_blank(lines.start..item.start) && is_blank(end..lines.end) {
            return lines;
        }
        // The last item takes the comma before it.
        let before_comma = text[..item.start]
            .trim_end_matches([' ', '\t'])
            .strip_suffix(',');
        match before_comma {
            Some(before) if after_comma.is_none() => before.len()..end,
            _ => item.start..end,
        }
    }
}
