//! Plain text: the few forms of words and numbers that every part prints or parses.

pub mod glob;
pub mod limit;
pub mod markdown;
pub mod name;
pub mod shell;
pub mod style;
pub mod time;

use std::borrow::Cow;
use std::fmt::Write;

/// Text from a log or a file, with the characters that would steer a terminal spelled out.
pub fn inert(text: &str) -> Cow<'_, str> {
    let steers =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(steers) {
        return Cow::Borrowed(text);
    }
    let mut safe = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        let _ = if steers(c) {
            write!(safe, "{}", c.escape_default())
        } else {
            safe.write_char(c)
        };
    }
    Cow::Owned(safe)
}

/// "1 probe", "3 probes", "2 processes".
pub fn count(n: usize, noun: &str) -> String {
    let ending = match n {
        1 => "",
        _ if noun.ends_with('s') || noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{n} {noun}{ending}")
}

/// The first `width` characters, with `…` for the rest.
pub fn clip(text: &str, width: usize) -> Cow<'_, str> {
    if text.len() <= width {
        return text.into();
    }
    text.char_indices()
        .nth(width)
        .map_or(text.into(), |(end, _)| format!("{}…", &text[..end]).into())
}

/// A share such as 0.125 as `12.5%`.
pub fn percent(share: f64) -> String {
    format!(
        "{}%",
        format!("{:.1}", share * 100.0).trim_end_matches(".0")
    )
}
