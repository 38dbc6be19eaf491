//! Recognises the values that need care in a comparison: maps, locks, collections, and values of
//! which the log holds only a part.

use debug_probe::__cli::marker::REDACTED;

use crate::trace::value::{Brackets, Group, Item, Value};

/// Whether other threads and tasks can change what the group holds.
pub fn is_lock(group: &Group<'_>) -> bool {
    matches!(group.name, "Mutex" | "RwLock" | "ReentrantLock")
}

/// Whether it is a map, a set or a JSON object, in which the order of the items means nothing.
pub fn is_map(group: &Group<'_>) -> bool {
    group.brackets == Brackets::Curly && group.name.is_empty()
}

/// A collection as the runtime records it. The length is right even where the items were cut.
#[derive(Clone, Copy)]
pub struct Collection<'v, 'a> {
    pub len: &'v Value<'a>,
    pub items: &'v Value<'a>,
}

pub fn collection<'v, 'a>(value: &'v Value<'a>) -> Option<Collection<'v, 'a>> {
    match value {
        Value::Group(group) if is_map(group) && group.items.len() == 2 => Some(Collection {
            len: member(group, "len")?,
            items: member(group, "items")?,
        }),
        _ => None,
    }
}

/// The value of a group's field.
pub fn member<'v, 'a>(group: &'v Group<'a>, name: &str) -> Option<&'v Value<'a>> {
    let item = group.items.iter().find(|item| item.key == Some(name))?;
    Some(&item.value)
}

/// A value's text. Of a collection, only the items are shown.
pub fn shown(value: &Value<'_>) -> String {
    match collection(value) {
        Some(collection) => collection.items.to_string(),
        None => value.to_string(),
    }
}

/// Whether items may be missing from the group's end.
pub fn ends_in_a_cut(group: &Group<'_>) -> bool {
    let last = group.items.last();
    last.is_some_and(|item| matches!(item.value, Value::Cut(_)))
}

/// Whether its `Debug` text ends in `..`. A lock's always does, though it shows all that matters.
pub fn hides_fields(group: &Group<'_>) -> bool {
    let last = group.items.last();
    !is_lock(group) && last.is_some_and(|item| item.value == Value::Atom("..".into()))
}

/// The items, without a last one that was cut too early to tell which item it is.
pub fn identifiable_items<'g, 'a>(group: &'g Group<'a>) -> &'g [Item<'a>] {
    if let Some((last, others)) = group.items.split_last()
        && let Value::Cut(start) = last.value
        && last.key.is_none()
        && (start.is_empty() || group.brackets == Brackets::Curly)
    {
        return others;
    }
    &group.items
}

/// Whether the probe could not read the value, so that it is neither equal to another nor
/// different.
pub fn is_unreadable(value: &Value<'_>) -> bool {
    matches!(value, Value::Atom(text) if marks_a_failed_read(text))
}

pub fn marks_a_failed_read(atom: &str) -> bool {
    // Some versions of `std` put quotes around the word for a `Mutex`.
    matches!(
        atom,
        "<locked>" | "\"<locked>\"" | "<borrowed>" | "<Debug panicked>"
    )
}

/// What all values of one type have in common, unless its `Debug` is written by hand.
#[derive(PartialEq, Eq)]
pub enum Form {
    Text,
    Number,
    Truth,
    Nothing,
    Unnamed(Brackets),
    Named,
}

pub fn form(value: &Value<'_>) -> Form {
    let text = match value {
        Value::Group(group) if group.name.is_empty() => match group.brackets {
            Brackets::Round if group.items.is_empty() => return Form::Nothing,
            brackets => return Form::Unnamed(brackets),
        },
        Value::Group(_) => return Form::Named,
        Value::Atom(text) => &**text,
        Value::Cut(text) => text,
    };
    match text {
        "true" | "false" => Form::Truth,
        "()" => Form::Nothing,
        // Bytes are shown as text where they are that.
        _ if text.starts_with("b\"") => Form::Unnamed(Brackets::Square),
        _ if text.starts_with('"') => Form::Text,
        _ if text.parse::<f64>().is_ok() => Form::Number,
        _ => Form::Named,
    }
}

pub fn is_only_a_type_name(value: &Value<'_>) -> bool {
    matches!(value, Value::Atom(text) if is_surely_a_type_name(text))
}

/// A string such as `<b>` looks like a type's name, but that has a path or a primitive type in it.
pub fn is_surely_a_type_name(atom: &str) -> bool {
    const PRIMITIVES: &str = "bool char str f32 f64 isize usize i8 i16 i32 i64 i128 \
                              u8 u16 u32 u64 u128";
    type_without_debug(atom).is_some_and(|name| {
        let mut words = name.split(|c: char| !c.is_alphanumeric());
        let is_primitive = |word| PRIMITIVES.split(' ').any(|it| it == word);
        name.contains("::") || name == "()" || words.any(is_primitive)
    })
}

/// Whether the text only stands in for a value: for a secret, or for a type without `Debug`.
pub fn is_placeholder(atom: &str) -> bool {
    atom.contains(REDACTED) || type_without_debug(atom).is_some()
}

/// The name in `<app::Pool>`, which is what the log holds of a value without `Debug`.
pub fn type_without_debug(atom: &str) -> Option<&str> {
    let name = atom.strip_prefix('<')?.strip_suffix('>')?;
    let is_markup = name.contains("</");
    if is_markup { None } else { Some(name) }
}
