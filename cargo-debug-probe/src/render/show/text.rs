//! Values, durations and calls, in the few words that one line has room for.

use rustc_hash::FxHashMap;

use crate::text::clip;
use crate::trace::condition::each_leaf;
use crate::trace::record::{Json, Kind, Outcome, Record};
use crate::trace::value::shown;

/// What a record says, after its name: `(key: a, n: 2)` for a call, ` key=a n=2` for an event, or
/// the arm taken.
pub fn details(record: &Record<'_>, width: usize) -> String {
    let fields = record.fields().map(|(key, json)| (key, shown(json, width)));
    match record.kind() {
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
    let ret = exit.field("ret").map(|ret| shown(ret, width));
    let wrapped = |name: &str| {
        ret.as_ref()
            .map_or(name.into(), |ret| format!("{name}({ret})"))
    };
    match (exit.outcome(), exit.field("panic")) {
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
        let before = enter.field(&key).filter(|_| enter.kind() == Kind::Enter);
        let Some(before) = before else {
            changes.push(format!("{key}: ? → {}", shown(after, width)));
            continue;
        };
        if before == after {
            continue;
        }
        let narrowed = changed_leaves(&key, before, after, width);
        let whole = format!("{key}: {} → {}", shown(before, width), shown(after, width));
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
