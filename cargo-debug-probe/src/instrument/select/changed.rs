//! The functions of a file that differ from an earlier version of it.

use std::collections::{HashMap, HashSet};

use crate::source::outline::{self, Function, SourceFile};
use crate::source::remove;

/// Their places in the file's outline. Probes do not count as a difference, and neither do line
/// ends.
pub fn functions(file: &SourceFile, earlier: &str) -> Vec<usize> {
    let (earlier, now) = (remove::stripped(earlier), remove::stripped(&file.text));
    let functions_of = |text| outline::of(text).unwrap_or_default().functions;
    let identity = |function: &Function, text: &str| {
        (
            function.path.clone(),
            text[function.range.clone()].replace('\r', ""),
        )
    };
    let unchanged: HashSet<_> = functions_of(&earlier)
        .iter()
        .map(|function| identity(function, &earlier))
        .collect();
    let stripped = functions_of(&now);
    let changed =
        numbered(&stripped).filter(|(_, function)| !unchanged.contains(&identity(function, &now)));
    let changed: HashSet<_> = changed.map(|(key, _)| key).collect();
    numbered(&file.outline.functions)
        .enumerate()
        .filter(|(_, (key, _))| changed.contains(key))
        .map(|(index, _)| index)
        .collect()
}

/// A path alone is no key: every `impl From<…> for T` has a `T::from`.
fn numbered(functions: &[Function]) -> impl Iterator<Item = ((&str, usize), &Function)> {
    let mut seen = HashMap::new();
    functions.iter().map(move |function| {
        let nth = *seen
            .entry(&function.path)
            .and_modify(|count| *count += 1)
            .or_insert(0);
        ((function.path.as_str(), nth), function)
    })
}
