//! A logged value in the few words that one line has room for.

use std::borrow::Cow;

use super::{Brackets, Value};
use crate::text::clip;
use crate::trace::record::Json;

/// Fewer equal items in a row are written out.
const FOLDED_FROM: usize = 3;

/// A value as the program would print it. A string keeps its quotes where it could be misread
/// without them.
pub fn shown(json: Json<'_>, width: usize) -> String {
    if let Some(text) = json.as_str() {
        return string(&text, width);
    }
    let is_collection = json
        .members()
        .all(|(key, _)| key == "len" || key == "items");
    match json.get("len") {
        Some(len) if is_collection => collection(len.raw(), json.get("items"), width),
        _ => clip(json.raw(), width).into(),
    }
}

fn string(text: &str, width: usize) -> String {
    let is_word = !text.is_empty() && !text.contains([' ', ',']) && text.parse::<f64>().is_err();
    let is_debug_text = text.contains(['(', '{', '[', '<', '"']);
    if is_word || is_debug_text {
        clip(&folded(text, width), width).into()
    } else {
        format!("\"{}\"", clip(text, width))
    }
}

/// The length is given only where the items do not show it.
fn collection(len: &str, items: Option<Json<'_>>, width: usize) -> String {
    match items.map(Json::text) {
        Some(items) if items.len() <= width && !items.contains('…') => items.into(),
        Some(items) => format!("{} (len {len})", clip(&folded(&items, width), width)),
        None => format!("(len {len})"),
    }
}

/// A list that does not fit has its repeats counted, as in `[0 ×11, 1]`, so that more of it shows.
fn folded(text: &str, width: usize) -> Cow<'_, str> {
    if text.len() <= width || !text.starts_with('[') {
        return text.into();
    }
    let list = match Value::parse(text) {
        Value::Group(list) if list.brackets == Brackets::Square => list,
        _ => return text.into(),
    };
    let runs = list.items.chunk_by(|a, b| a.value == b.value);
    if runs.clone().all(|run| run.len() < FOLDED_FROM) {
        return text.into();
    }
    let runs = runs.map(|run| match (run[0].value.to_string(), run.len()) {
        (item, times) if times < FOLDED_FROM => vec![item; times].join(", "),
        (item, times) => format!("{item} ×{times}"),
    });
    format!("[{}]", Vec::from_iter(runs).join(", ")).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_list_that_does_not_fit_has_its_repeats_counted() {
        let list = "[L(0), L(0), L(0), L(0), L(1), L(1), L(0)]";
        assert_eq!(string(list, 50), list);
        assert_eq!(string(list, 30), "[L(0) ×4, L(1), L(1), L(0)]");
        assert_eq!(string("[1, 2, 3, 4, 5]", 8), clip("[1, 2, 3, 4, 5]", 8));
    }
}
