//! Finds what only the removed code used. It is the user's, so `strip` names it and leaves it.

use std::collections::BTreeSet;
use std::ops::Range;

use toml_edit::{Document, Item};

use crate::source::find::{imported, private_items, words_used};

/// Code uses a trait without naming it. `Write` is the one that a logging helper needs, and these
/// are the words that use it.
const WRITE_METHODS: [&str; 5] = ["write", "writeln", "write_all", "write_fmt", "flush"];

/// A file before and after its probes are removed.
pub struct Versions {
    pub before: String,
    pub after: String,
}

pub struct UnusedItems {
    pub names: Vec<String>,
    /// The file without these items.
    rest: String,
}

/// The private items that served only the removed code, such as a helper's path and clock.
pub fn items(before: &str, after: &str) -> UnusedItems {
    let mut unused = UnusedItems {
        names: Vec::new(),
        rest: after.to_owned(),
    };
    if before == after {
        return unused;
    }
    let words_before = words_used(before);
    // Taking one item out may leave another unused.
    while let Some((name, bytes)) = first_unused_item(&words_before, &unused.rest) {
        unused.names.push(name.to_owned());
        unused.rest.replace_range(bytes, "");
    }
    unused
}

/// An item that has lost a mention, and that only its own text still mentions.
fn first_unused_item<'a>(words_before: &[&str], text: &'a str) -> Option<(&'a str, Range<usize>)> {
    let words = words_used(text);
    private_items(text).into_iter().find(|(name, bytes)| {
        let count = |words: &[&str]| words.iter().filter(|word| *word == name).count();
        let mentions = count(&words);
        *name != "main"
            && mentions < count(words_before)
            && mentions == count(&words_used(&text[bytes.clone()]))
    })
}

/// The names that a file still imports, and used only before the change.
pub fn imports<'a>(before: &str, after: &'a str) -> Vec<&'a str> {
    let rest = items(before, after).rest;
    let words_before = words_used(before);
    let words_after = words_used(&rest);
    imported(after)
        .into_iter()
        .map(|import| import.name)
        .filter(|name| uses(&words_before, name) && !uses(&words_after, name))
        .collect()
}

fn uses(words: &[&str], name: &str) -> bool {
    let writes = || words.iter().any(|word| WRITE_METHODS.contains(word));
    words.contains(&name) || (name == "Write" && writes())
}

/// The dependencies that a package's files used only before the change, in alphabetical order.
pub fn dependencies(manifest: &str, files: &[Versions]) -> Vec<String> {
    let Ok(manifest) = Document::parse(manifest) else {
        return Vec::new();
    };
    let rests: Vec<_> = files
        .iter()
        .map(|file| items(&file.before, &file.after).rest)
        .collect();
    let mut used_before = BTreeSet::new();
    let mut used_after = BTreeSet::new();
    for (Versions { before, .. }, after) in files.iter().zip(&rests) {
        used_before.extend(words_used(before));
        used_before.extend(imported(before).iter().map(|import| import.root));
        used_after.extend(words_used(after));
        let unused = imports(before, after);
        for import in imported(after) {
            if !unused.contains(&import.name) {
                used_after.insert(import.root);
            }
        }
    }
    let mut names = BTreeSet::new();
    for key in ["dependencies", "dev-dependencies"] {
        let Some(table) = manifest.get(key).and_then(Item::as_table_like) else {
            continue;
        };
        for (name, _) in table.iter() {
            let word = name.replace('-', "_");
            if used_before.contains(word.as_str()) && !used_after.contains(word.as_str()) {
                names.insert(name);
            }
        }
    }
    names.into_iter().map(str::to_owned).collect()
}
