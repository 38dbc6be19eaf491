//! The fields of a record, and the part that each plays in a call.

use debug_probe::__cli::marker::CUT;

use super::shape;
use crate::trace::record::{Json, PANIC, RESULT, Record};
use crate::trace::tree::Node;
use crate::trace::value::Value;

/// Parses a field, and lends the value to `read`.
pub fn with_value<R>(json: Json<'_>, read: impl FnOnce(&Value<'_>) -> R) -> R {
    if json.raw().starts_with(['{', '[']) {
        read(&Value::from_json(&json.to_value()))
    } else {
        read(&Value::parse(&json.text()))
    }
}

/// Whether a field of an exit is the call's answer, which is its result or its panic message. The
/// other fields are watched state.
pub fn is_answer(key: &str) -> bool {
    key == RESULT || key == PANIC
}

/// Whether a field of an entry is state that the call works on, and not an argument that says what
/// to do. State is `self`, and whatever the exit records again.
pub fn is_state(key: &str, exit: Option<&Record<'_>>) -> bool {
    key == "self" || exit.is_some_and(|exit| !is_answer(key) && exit.field(key).is_some())
}

/// The name by which a field's noise is judged. A result takes the name of its function.
pub fn name<'a>(key: &'a str, function: &'a str) -> &'a str {
    if key == RESULT {
        function.rsplit(':').next().unwrap_or(function)
    } else {
        key
    }
}

/// The length in bytes of a string that was cut, from its `…[cut: 900 bytes]`.
pub fn length_before_cut(json: Json<'_>) -> Option<u64> {
    let (_, length) = json.raw().strip_suffix(" bytes]\"")?.rsplit_once(CUT)?;
    length.strip_prefix(": ")?.parse().ok()
}

pub fn is_cut_string_or_collection(json: Json<'_>) -> bool {
    let has_cut = |items: Json<'_>| items.raw().contains(CUT);
    length_before_cut(json).is_some() || json.get("items").is_some_and(has_cut)
}

pub struct Argument {
    pub name: String,
    pub value: String,
}

/// What a call or an event was given, without the state that a call works on.
pub fn arguments(node: Node<'_>) -> Vec<Argument> {
    let exit = node.exit();
    node.record()
        .fields()
        .filter(|(key, _)| !node.is_call() || !is_state(key, exit.as_ref()))
        .map(|(key, json)| Argument {
            name: key.into_owned(),
            value: with_value(json, shape::shown),
        })
        .collect()
}

/// A call's result, or the message of its panic.
pub fn answer(call: Node<'_>) -> Option<String> {
    let (_, json) = call.exit()?.fields().find(|(key, _)| is_answer(key))?;
    Some(with_value(json, shape::shown))
}

/// The type without `Debug` that hides what a call returned or changed, if there is one.
pub fn unseen_type(call: Node<'_>) -> Option<String> {
    call.exit()?
        .fields()
        .find_map(|(_, json)| shape::type_without_debug(&json.as_str()?).map(String::from))
}
