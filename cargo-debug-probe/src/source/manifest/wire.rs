//! Puts our entries into a manifest, in forms that `unwire` can take out exactly with no record of
//! the original.
//!
//! We never add a bare `[dependencies]` header, which could not be told from the user's own, and we
//! avoid the end of the file, where a line that the user appends would join our table.

use anyhow::{Result, ensure};
use toml_edit::{Item, Value};

use super::{PACKAGE, VENDORED, children, end_of, header_of, parse, unwire};
use crate::source::edit::{Splice, splice};
use crate::source::text::{line_around, line_end_at};

pub(super) const NOTE: &str = "# `cargo debug-probe strip` removes this";
const AND_LOCKFILE: &str = " and Cargo.lock";
/// The keys of the tables that we add.
pub(super) const KEYS: [&str; 6] = [
    "path",
    "codegen-units",
    "debug",
    "debug-assertions",
    "incremental",
    "opt-level",
];

/// Adds the runtime at `path` to `[dependencies]`. With `no_lockfile`, a comment tells `strip`
/// that the workspace had no `Cargo.lock`.
pub fn add_dependency(text: &str, path: &str, no_lockfile: bool) -> Result<String> {
    let document = parse(text)?;
    let path = format!("path = {}", Value::from(path));
    let and_lockfile = if no_lockfile { AND_LOCKFILE } else { "" };
    let note = format!("{NOTE}{and_lockfile}");
    let table = document.get("dependencies");
    let edit = if let Some(inline) = table.and_then(Item::as_inline_table) {
        let comma = if inline.is_empty() { "" } else { ", " };
        let open = inline.span().map_or(0, |span| span.start + 1);
        Splice::insert(open, format!("{PACKAGE} = {{ {path} }}{comma}"))
    } else if let Some(header) = table.and_then(header_of) {
        // In alphabetical order, because `cargo add` only keeps a list sorted that it finds sorted.
        let on_own_line =
            |item: &Item| item.is_value() || item.as_table().is_some_and(|table| table.is_dotted());
        let earlier = children(table)
            .filter(|(_, item)| on_own_line(item))
            .take_while(|(key, _)| key.get() < PACKAGE);
        let after = earlier.last().map_or(header, |(_, item)| end_of(item));
        lines_after(text, after, &[&format!("{PACKAGE} = {{ {path} }} {note}")])
    } else {
        let lines = [
            "",
            &format!("[dependencies.{PACKAGE}]"),
            &format!("{path} {note}"),
        ];
        lines_after(text, end_of_first_table(text, document.as_item()), &lines)
    };
    confirmed(text, edit)
}

/// Has cargo optimise the runtime in dev builds, where the root manifest leaves room to say so.
pub fn add_profile(text: &str) -> Result<String> {
    let lines = [
        "",
        &format!("[profile.dev.package.{PACKAGE}]"),
        // These four more than halve the time that the optimised build takes.
        "codegen-units = 1",
        "debug = false",
        "debug-assertions = false",
        "incremental = false",
        &format!("opt-level = 3 {NOTE}"),
    ];
    let offset = end_of_first_table(text, parse(text)?.as_item());
    let edit = lines_after(text, offset, &lines);
    // The edit fails if the table is there already, or if `profile` is an inline table, which takes
    // no more keys. The runtime then builds as the user's profile says.
    Ok(confirmed(text, edit).unwrap_or_else(|_| text.to_owned()))
}

/// Keeps a runtime in [`VENDORED`] from becoming a member of the workspace.
pub fn exclude_vendored(text: &str) -> Result<String> {
    let document = parse(text)?;
    let workspace = document.get("workspace");
    let excluded = workspace.and_then(|table| table.get("exclude")?.as_array());
    let edit = if let Some(list) = excluded {
        if list.iter().any(|path| path.as_str() == Some(VENDORED)) {
            return Ok(text.to_owned());
        }
        let comma = if list.is_empty() { "" } else { ", " };
        let open = list.span().map_or(0, |span| span.start + 1);
        Splice::insert(open, format!("\"{VENDORED}\"{comma}"))
    } else if let Some(header) = workspace.and_then(header_of) {
        let line = format!("exclude = [\"{VENDORED}\"] {NOTE}");
        lines_after(text, header, &[&line])
    } else {
        return Ok(text.to_owned());
    };
    confirmed(text, edit)
}

/// Whether [`add_dependency`] noted here that the workspace had no `Cargo.lock`.
pub fn notes_no_lockfile(text: &str) -> bool {
    text.contains(&format!("{NOTE}{AND_LOCKFILE}"))
}

/// Whole lines after the one that holds `offset`. A file with no final newline still has none.
fn lines_after(text: &str, offset: usize, lines: &[&str]) -> Splice {
    let newline = line_end_at(text, offset);
    let at = line_around(text, offset).end;
    let lines = lines.join(newline);
    if text[..at].ends_with('\n') {
        Splice::insert(at, format!("{lines}{newline}"))
    } else {
        Splice::insert(at, format!("{newline}{lines}"))
    }
}

/// An offset in the last line that belongs to the first table with a header.
fn end_of_first_table(text: &str, root: &Item) -> usize {
    let mut offsets = Offsets::default();
    for (_, item) in children(Some(root)) {
        offsets.collect(item);
    }
    let Offsets {
        mut headers,
        value_ends,
    } = offsets;
    headers.sort_unstable();
    let second_header = headers.get(1).copied().unwrap_or(usize::MAX);
    value_ends
        .into_iter()
        .chain(headers)
        .filter(|&offset| offset < second_header)
        .max()
        .unwrap_or(text.len())
}

/// Where a manifest's headers start and where its values end.
#[derive(Default)]
struct Offsets {
    headers: Vec<usize>,
    value_ends: Vec<usize>,
}

impl Offsets {
    fn collect(&mut self, item: &Item) {
        if item.is_value() {
            self.value_ends.push(end_of(item));
            return;
        }
        self.headers.extend(header_of(item));
        for (_, child) in children(Some(item)) {
            self.collect(child);
        }
        for table in item.as_array_of_tables().into_iter().flatten() {
            self.headers.extend(table.span().map(|span| span.start));
            for (_, child) in table {
                self.collect(child);
            }
        }
    }
}

/// The edited manifest, provided that it is valid and that `strip` would undo the edit.
fn confirmed(text: &str, edit: Splice) -> Result<String> {
    let wired = splice(text, vec![edit]);
    parse(&wired)?;
    ensure!(
        unwire(&wired, &[])? == unwire(text, &[])?,
        "`strip` could not take the dependency out again exactly"
    );
    Ok(wired)
}
