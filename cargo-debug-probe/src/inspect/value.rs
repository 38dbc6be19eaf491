//! The parts of a recorded value.

use std::collections::BTreeMap;

use crate::trace::condition::each_leaf;
use crate::trace::record::Json;
use crate::trace::value::{Brackets, Value};

/// A change of more fields than this is shown as the whole value.
const FIELDS_SHOWN: usize = 4;
/// So is a change to a collection with less JSON than this.
const SMALL_BYTES: usize = 80;

/// What lies at a path of fields in a value. `None` if the log does not have it.
pub fn part(json: Json<'_>, fields: &[String]) -> Option<serde_json::Value> {
    let whole = json.to_value();
    if fields.is_empty() {
        return Some(whole);
    }
    let parsed = Value::from_json(&whole);
    let found = fields
        .iter()
        .try_fold(&parsed, |value, name| field(value, name))?;
    let text = found.to_string();
    Some(serde_json::from_str(&text).unwrap_or(text.into()))
}

/// A wrapper such as `Some(…)` or a lock is looked through.
fn field<'v, 'a>(value: &'v Value<'a>, name: &str) -> Option<&'v Value<'a>> {
    let Value::Group(group) = value else {
        return None;
    };
    let is_wrapper = matches!(
        group.name,
        "Some" | "Ok" | "Err" | "Mutex" | "RwLock" | "RefCell"
    );
    if is_wrapper {
        return field(&group.items.first()?.value, name);
    }
    let item = match name.parse::<usize>() {
        Ok(index) if group.brackets == Brackets::Round => group.items.get(index),
        _ => group.items.iter().find(|item| item.key == Some(name)),
    };
    item.map(|item| &item.value)
}

/// The path and the new text of each field that has changed, if they are few and none is gone.
pub fn changed_fields(
    name: &str,
    before: Json<'_>,
    after: Json<'_>,
) -> Option<Vec<(String, String)>> {
    let mut old = BTreeMap::new();
    each_leaf(name, before, |path, text| {
        old.insert(path.to_owned(), text.to_owned());
    });
    let mut changed = Vec::new();
    each_leaf(name, after, |path, text| {
        if old.remove(path).as_deref() != Some(text) {
            changed.push((path.to_owned(), text.to_owned()));
        }
    });
    old.retain(|_, text| text != "[]" && text != "{}" && text != "None");
    let is_small = after.is_collection() && after.raw().len() < SMALL_BYTES;
    if after.is_collection() {
        changed.retain(|(path, _)| *path != format!("{name}.len"));
        for (path, _) in &mut changed {
            *path = path.replacen(&format!("{name}.items"), name, 1);
        }
    }
    (old.is_empty() && !is_small && (1..=FIELDS_SHOWN).contains(&changed.len())).then_some(changed)
}
