//! A logged value in the few words that one line has room for.

use crate::text::clip;
use crate::trace::record::Json;

/// A value as the program would print it. A string keeps its quotes where it could be misread
/// without them.
pub fn shown(json: Json<'_>, width: usize) -> String {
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
