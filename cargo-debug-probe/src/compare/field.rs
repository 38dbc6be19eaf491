//! The fields of a record, and the part that each plays in a call.

use debug_probe::__cli::marker::CUT;

use super::noise;
use crate::trace::record::{Json, Record};
use crate::trace::tree::Node;
use crate::trace::value::{Brackets, Group, Item, Value};

pub const RESULT: &str = "ret";
pub const PANIC: &str = "panic";

/// Gives a field's structure to `read`.
pub fn with_value<R>(json: Json<'_>, read: impl FnOnce(&Value<'_>) -> R) -> R {
    if json.raw().starts_with(['{', '[']) {
        read(&Value::from_json(&json.to_value()))
    } else {
        read(&Value::parse(&json.text()))
    }
}

/// Whether a field of an exit is what the call gave back, and not state that it was asked to watch.
pub fn is_answer(key: &str) -> bool {
    key == RESULT || key == PANIC
}

/// Whether a field of an entry is state that the call works on, and not an argument that says what
/// to do.
pub fn is_state(key: &str, exit: Option<&Record<'_>>) -> bool {
    key == "self" || exit.is_some_and(|exit| !is_answer(key) && exit.field(key).is_some())
}

/// The name by which a field's noise is judged. A result goes by its function's.
pub fn name<'a>(key: &'a str, event: &'a str) -> &'a str {
    if key == RESULT {
        event.rsplit(':').next().unwrap_or(event)
    } else {
        key
    }
}

/// Whether other threads and tasks can change what the group holds.
pub fn is_lock(group: &Group<'_>) -> bool {
    matches!(group.name, "Mutex" | "RwLock" | "ReentrantLock")
}

/// Whether the order of the items is not the program's choice.
pub fn is_map(group: &Group<'_>) -> bool {
    group.brackets == Brackets::Curly && group.name.is_empty()
}

/// The length and the items of a collection, as the runtime records one.
pub fn collection<'v, 'a>(value: &'v Value<'a>) -> Option<(&'v Value<'a>, &'v Value<'a>)> {
    let Value::Group(group) = value else {
        return None;
    };
    match &group.items[..] {
        [
            Item {
                key: Some("len"),
                value: len,
            },
            Item {
                key: Some("items"),
                value: items,
            },
        ]
        | [
            Item {
                key: Some("items"),
                value: items,
            },
            Item {
                key: Some("len"),
                value: len,
            },
        ] if is_map(group) => Some((len, items)),
        _ => None,
    }
}

/// How long a string was, where it was cut.
pub fn full_length(json: Json<'_>) -> Option<u64> {
    json.raw()
        .strip_suffix(" bytes]\"")?
        .rsplit_once(CUT)?
        .1
        .strip_prefix(": ")?
        .parse()
        .ok()
}

/// Whether this is a string or a collection that was cut: data in bulk, and not the insides of some
/// struct.
pub fn is_cut_bulk(json: Json<'_>) -> bool {
    full_length(json).is_some()
        || json
            .get("items")
            .is_some_and(|items| items.raw().contains(CUT))
}

/// A value as a reader would have it: a collection is its items.
pub fn shown(value: &Value<'_>) -> String {
    collection(value)
        .map_or(value, |(_, items)| items)
        .to_string()
}

/// What a call or an event was given, by name, without the state that a call works on.
pub fn arguments(node: Node<'_>) -> Vec<(String, String)> {
    let (record, exit) = (node.record(), node.exit());
    let given = record
        .fields()
        .filter(|(key, _)| !node.is_call() || !is_state(key, exit.as_ref()));
    given
        .map(|(key, json)| (key.into_owned(), with_value(json, shown)))
        .collect()
}

/// The type without `Debug` that hides what a call returned or changed, if there is one.
pub fn unseen_type(call: Node<'_>) -> Option<String> {
    call.exit()?
        .fields()
        .find_map(|(_, json)| noise::type_name(&json.as_str()?).map(String::from))
}

/// A call's result, or the message of its panic.
pub fn answer(call: Node<'_>) -> Option<String> {
    call.exit()?
        .fields()
        .find(|(key, _)| is_answer(key))
        .map(|(_, json)| with_value(json, shown))
}
