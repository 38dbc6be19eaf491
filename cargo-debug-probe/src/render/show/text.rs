//! Values, durations and calls, in the few words that one line has room for.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use crate::trace::query::each_leaf;
use crate::trace::record::{Json, Kind, Outcome, Record};

/// The first `width` characters, with `…` for the rest.
pub fn clip(text: &str, width: usize) -> Cow<'_, str> {
    if text.len() <= width {
        return text.into();
    }
    text.char_indices()
        .nth(width)
        .map_or(text.into(), |(end, _)| format!("{}…", &text[..end]).into())
}

/// Three significant digits: `840 ns`, `1.25 ms`, `2 s`.
pub fn duration(ns: u64) -> String {
    let units = [
        (999_500_000, 1e9, "s"),
        (999_500, 1e6, "ms"),
        (1_000, 1e3, "µs"),
    ];
    let Some((_, size, unit)) = units.into_iter().find(|(from, ..)| ns >= *from) else {
        return format!("{ns} ns");
    };
    let number = ns as f64 / size;
    let decimals = usize::from(number < 100.0) + usize::from(number < 10.0);
    let digits = format!("{number:.decimals$}");
    format!(
        "{} {unit}",
        if decimals > 0 {
            digits.trim_end_matches('0').trim_end_matches('.')
        } else {
            &digits
        }
    )
}

/// A value as the program would print it. A string keeps its quotes where it could be misread
/// without them.
pub fn value(json: Json<'_>, width: usize) -> String {
    if let Some(text) = json.as_str() {
        let is_word =
            !text.is_empty() && !text.contains([' ', ',']) && text.parse::<f64>().is_err();
        let is_debug = text.contains(['(', '{', '[', '<', '"']);
        return if is_word || is_debug {
            clip(&text, width).into()
        } else {
            format!("\"{}\"", clip(&text, width))
        };
    }
    let is_collection = json
        .members()
        .all(|(key, _)| key == "len" || key == "items");
    match (
        json.get("len").filter(|_| is_collection),
        json.get("items").map(Json::text),
    ) {
        (Some(_), Some(items)) if items.len() <= width && !items.contains('…') => items.into(),
        (Some(len), Some(items)) => format!("{} (len {})", clip(&items, width), len.raw()),
        (Some(len), None) => format!("(len {})", len.raw()),
        (None, _) => clip(json.raw(), width).into(),
    }
}

/// What a record says, after its name: `(key: a, n: 2)` for a call, ` key=a n=2` for an event, or
/// the arm taken.
pub fn details(record: &Record<'_>, width: usize) -> String {
    let fields = record.fields().map(|(key, json)| (key, value(json, width)));
    match record.kind {
        Kind::Enter => {
            format!(
                "({})",
                fields
                    .map(|(key, text)| format!("{key}: {text}"))
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        }
        Kind::Exit => "(…)".into(),
        Kind::Branch => format!(" {}", branch(record, width)),
        _ => fields.map(|(key, text)| format!(" {key}={text}")).collect(),
    }
}

/// Such as `if n > 3 → else`.
pub fn branch(record: &Record<'_>, width: usize) -> String {
    let text = |key| {
        record
            .field(key)
            .map(|json| clip(&json.text(), width).into_owned())
            .unwrap_or_default()
    };
    match &*text("decision") {
        "try" => format!("{}? → {}", text("cond").trim_end_matches('?'), text("arm")),
        "let_else" => format!("let {} → {}", text("cond"), text("arm")),
        decision => format!("{decision} {} → {}", text("cond"), text("arm")),
    }
}

/// How a call ended: `Ok(3)`, `panicked: oops`. Empty for one that returned nothing.
pub fn result(exit: &Record<'_>, width: usize) -> String {
    let ret = exit.field("ret").map(|ret| value(ret, width));
    let wrapped = |name: &str| {
        ret.as_ref()
            .map_or(name.into(), |ret| format!("{name}({ret})"))
    };
    match (exit.outcome, exit.field("panic")) {
        (Some(Outcome::Ok), _) => wrapped("Ok"),
        (Some(Outcome::Err), _) => wrapped("Err"),
        (Some(Outcome::Panic), Some(message)) => {
            format!(
                "panicked: {}",
                clip(&message.text(), width.saturating_mul(3))
            )
        }
        (Some(Outcome::Panic), None) => "panicked".into(),
        (Some(Outcome::Cancelled), _) => "cancelled".into(),
        (Some(Outcome::Return) | None, _) => ret.unwrap_or_default(),
    }
}

/// What a call changed in its watched values, narrowed to the fields: `self.count: 1 → 2`.
pub fn changes(enter: &Record<'_>, exit: &Record<'_>, width: usize) -> Vec<String> {
    let mut changes = Vec::new();
    for (key, after) in exit.watched() {
        let before = enter.field(&key).filter(|_| enter.kind == Kind::Enter);
        let Some(before) = before else {
            changes.push(format!("{key}: ? → {}", value(after, width)));
            continue;
        };
        if before == after {
            continue;
        }
        let narrowed = changed_leaves(&key, before, after, width);
        let whole = format!("{key}: {} → {}", value(before, width), value(after, width));
        if narrowed.is_empty()
            || before.raw().len() + after.raw().len() <= 48
            || (narrowed.len() > 1 && !whole.contains('…') && whole.len() < 80)
        {
            changes.push(whole);
        } else {
            changes.extend(narrowed);
        }
    }
    changes
}

fn changed_leaves(key: &str, before: Json<'_>, after: Json<'_>, width: usize) -> Vec<String> {
    let leaves = |json| {
        let mut leaves = Vec::new();
        each_leaf(key, json, |path, leaf| {
            leaves.push((path.to_owned(), leaf.to_owned()))
        });
        leaves
    };
    let (before, after) = (leaves(before), leaves(after));
    let [old, new] = [&before, &after].map(|leaves| {
        leaves
            .iter()
            .map(|(path, leaf)| (path, leaf))
            .collect::<FxHashMap<_, _>>()
    });
    // An empty collection is a leaf, but its filling or emptying shows in its items.
    let is_empty = |leaf: &str| matches!(leaf, "[]" | "{}");
    let written = after.iter().filter_map(|(path, leaf)| match old.get(path) {
        Some(was) => {
            (*was != leaf).then(|| format!("{path}: {} → {}", clip(was, width), clip(leaf, width)))
        }
        None => (!is_empty(leaf)).then(|| format!("{path}: (absent) → {}", clip(leaf, width))),
    });
    let gone = before
        .iter()
        .filter(|(path, leaf)| !new.contains_key(path) && !is_empty(leaf));
    written
        .chain(gone.map(|(path, leaf)| format!("{path}: {} → (absent)", clip(leaf, width))))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_have_three_digits() {
        let shown = [999, 1_000, 12_340, 100_000, 999_700, 2_000_000_000].map(duration);
        assert_eq!(
            shown,
            ["999 ns", "1 µs", "12.3 µs", "100 µs", "1 ms", "2 s"]
        );
    }
}
