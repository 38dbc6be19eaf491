//! A logged value in the few words that one line has room for.

use crate::text::clip;
use crate::trace::record::Json;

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
        clip(text, width).into()
    } else {
        format!("\"{}\"", clip(text, width))
    }
}

/// The length is given only where the items do not show it.
fn collection(len: &str, items: Option<Json<'_>>, width: usize) -> String {
    match items.map(Json::text) {
        Some(items) if items.len() <= width && !items.contains('…') => items.into(),
        Some(items) => format!("{} (len {len})", clip(&items, width)),
        None => format!("(len {len})"),
    }
}
