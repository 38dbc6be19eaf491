//! What only the removed code used. It is the user's, so it is named and never removed.

use std::collections::BTreeSet;
use std::ops::Range;

use toml_edit::{Document, Item};

use crate::source::find::{imported, private_items, words_used};

/// A trait is used without being named. This is the one that a logging helper needs.
const WRITE_METHODS: [&str; 5] = ["write", "writeln", "write_all", "write_fmt", "flush"];

/// The private items that served only the removed code, such as a helper's path and clock, and the
/// file without them.
pub fn items(before: &str, after: &str) -> (Vec<String>, String) {
    let (mut names, mut live) = (Vec::new(), after.to_owned());
    if before == after {
        return (names, live);
    }
    let before = words_used(before);
    loop {
        let now = words_used(&live);
        let count = |words: &[&str], name: &str| words.iter().filter(|word| **word == name).count();
        let is_idle = |(name, bytes): &(&str, Range<usize>)| {
            let left = count(&now, name);
            *name != "main"
                && count(&before, name) > left
                && left == count(&words_used(&live[bytes.clone()]), name)
        };
        let Some((name, bytes)) = private_items(&live).into_iter().find(is_idle) else {
            return (names, live);
        };
        names.push(name.to_owned());
        live.replace_range(bytes, "");
    }
}

/// The names that a file still imports, and used only before the change.
pub fn imports<'a>(before: &str, after: &'a str) -> Vec<&'a str> {
    let live = items(before, after).1;
    let (before, now) = (words_used(before), words_used(&live));
    let uses = |words: &[&str], name: &str| {
        words
            .iter()
            .any(|word| *word == name || (name == "Write" && WRITE_METHODS.contains(word)))
    };
    let names = imported(after).into_iter().map(|(name, _)| name);
    names
        .filter(|name| uses(&before, name) && !uses(&now, name))
        .collect()
}

/// The dependencies that a package's files, given before and after the change, no longer use.
pub fn dependencies(manifest: &str, files: &[(String, String)]) -> Vec<String> {
    let (mut used_before, mut used_now) = (BTreeSet::new(), BTreeSet::new());
    let files: Vec<_> = files
        .iter()
        .map(|(before, after)| (before, items(before, after).1))
        .collect();
    for (before, after) in &files {
        let idle = imports(before, after);
        used_before.extend(
            words_used(before)
                .into_iter()
                .chain(imported(before).into_iter().map(|(_, from)| from)),
        );
        let live = imported(after)
            .into_iter()
            .filter(|(name, _)| !idle.contains(name));
        used_now.extend(
            words_used(after)
                .into_iter()
                .chain(live.map(|(_, from)| from)),
        );
    }
    let Ok(manifest) = Document::parse(manifest) else {
        return Vec::new();
    };
    let tables = ["dependencies", "dev-dependencies"]
        .into_iter()
        .filter_map(|key| manifest.get(key).and_then(Item::as_table_like));
    let lost = |name: &&str| {
        let word = name.replace('-', "_");
        used_before.contains(word.as_str()) && !used_now.contains(word.as_str())
    };
    let names: BTreeSet<_> = tables
        .flat_map(|table| table.iter().map(|(name, _)| name))
        .filter(lost)
        .collect();
    names.into_iter().map(str::to_owned).collect()
}
