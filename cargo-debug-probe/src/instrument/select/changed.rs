//! The functions of a file that differ from an earlier version of it.

use std::collections::HashSet;

use crate::source::name::Numbering;
use crate::source::outline::{self, SourceFile};
use crate::source::remove;

/// A function's name and its text, without probes and carriage returns.
#[derive(PartialEq, Eq, Hash)]
struct Version {
    path: String,
    text: String,
}

/// Their places in the file's outline. Probes do not count as a difference, and neither do line
/// ends.
pub fn functions(file: &SourceFile, earlier: &str) -> Vec<usize> {
    let unchanged: HashSet<_> = versions(earlier).into_iter().collect();
    let mut changed = HashSet::new();
    let mut numbering = Numbering::default();
    for version in versions(&file.text) {
        let identity = numbering.number(&version.path);
        if !unchanged.contains(&version) {
            changed.insert(identity);
        }
    }

    // Stripping removes logging helpers, so a place in the stripped text may not be the place here.
    let mut places = Vec::new();
    for (place, identity) in file.identities().iter().enumerate() {
        if changed.contains(identity) {
            places.push(place);
        }
    }
    places
}

fn versions(source: &str) -> Vec<Version> {
    let stripped = remove::stripped(source);
    let functions = outline::of(&stripped).unwrap_or_default().functions;
    functions
        .into_iter()
        .map(|function| Version {
            path: function.path,
            text: stripped[function.range].replace('\r', ""),
        })
        .collect()
}
