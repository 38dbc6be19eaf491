//! Finds where a field holds the value that is followed: as a leaf, or as the key of a map.

use crate::trace::condition::{Condition, bare, each_leaf};
use crate::trace::record::Json;

pub struct Spot {
    /// Such as `msg.pane_id` or `self.open[7]`.
    pub path: String,
    /// Whether it is under the name that the user gave.
    pub is_named: bool,
}

pub fn spots(subject: &Condition, field: &str, json: Json<'_>) -> Vec<Spot> {
    let value = bare(&subject.value);
    // Parsing `Debug` text is slow, and only an escape could hide the value from a plain search.
    let may_hold_it = json.raw().contains(value) || json.raw().contains('\\');
    if subject.is_equality() && !may_hold_it {
        return Vec::new();
    }
    let key_steps = map_key_steps(json, value);
    let mut spots = Vec::<Spot>::new();
    each_leaf(field, json, |path, leaf| {
        let is_named = subject.names(path) && subject.passes(leaf);
        let path = if is_named {
            path
        } else if !subject.is_equality() {
            return;
        } else if let Some(entry) = key_steps.iter().find_map(|step| path_through(path, step)) {
            entry
        } else if subject.passes(leaf) {
            path
        } else {
            return;
        };
        // All the leaves of one map entry are one spot.
        if spots.last().is_none_or(|last| last.path != path) {
            spots.push(Spot {
                path: path.into(),
                is_named,
            });
        }
    });
    spots
}

/// How the value reads in a path, as a map's key: plain, quoted, or in a wrapper such as `Id(7)`.
///
/// `[7]` may also be the eighth item of a list, so there are none unless the text has such a key.
fn map_key_steps(json: Json<'_>, value: &str) -> Vec<String> {
    let is_key = [": ", "): ", "\\\": "]
        .iter()
        .any(|after| json.raw().contains(&format!("{value}{after}")));
    if !is_key {
        return Vec::new();
    }
    vec![
        format!("[{value}]"),
        format!("[\"{value}\"]"),
        format!("({value})]"),
    ]
}

/// The start of a path, up to and including this step.
fn path_through<'p>(path: &'p str, step: &str) -> Option<&'p str> {
    Some(&path[..path.find(step)? + step.len()])
}
