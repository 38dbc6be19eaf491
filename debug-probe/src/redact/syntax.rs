//! Where the value after a name starts and ends, in each syntax that a text may have.

use std::ops::Range;

use super::scan::{is_word_byte, run_end};

const SPACE: [char; 2] = [' ', '\t'];
const QUOTING: [char; 3] = ['"', '\'', '\\'];

/// What ends a value that has no quotes.
#[derive(Clone, Copy)]
pub enum Syntax {
    /// `{ name: value, … }`: a comma, or the bracket around it.
    Field,
    /// `Name(value, …)` or `Name { … }`: the bracket.
    Contents,
    /// `Name: value`: the end of the line.
    Header,
    /// `name=value` or `--name value`: a space.
    Word,
    /// `name = value`: the end of the line.
    Setting,
    /// SQL's `IDENTIFIED BY 'value'`, which needs no name.
    IdentifiedBy,
    /// `<name>value</name>`: the next tag.
    Element,
}

/// How a value follows the word, if one does, and where it starts.
#[inline]
pub fn separator(text: &str, word: Range<usize>) -> Option<(Syntax, usize)> {
    let before = &text[..word.start];
    let name = &text[word.clone()];
    let after = &text[word.end..];
    // What follows the closing quote, if the name is in quotes, or in brackets as in a web form.
    let after_quote = match after.as_bytes().first()? {
        b'"' | b'\'' => Some(&after[1..]),
        b'\\' => Some(after.strip_prefix("\\\"")?),
        b']' if before.ends_with('[') && after.starts_with("]=") => Some(&after[1..]),
        b'%' => Some(after.strip_prefix("%5D")?),
        b':' | b'=' | b' ' | b'\t' | b'(' => None,
        b'>' if before.ends_with('<') => return Some((Syntax::Element, word.end + 1)),
        _ => return None,
    };
    let rest = after_quote.unwrap_or(after);
    let spaced = rest.trim_start_matches(SPACE);
    let before = || before.trim_end_matches(QUOTING).trim_end();
    let is_type =
        after_quote.is_none() && name.starts_with(|first: char| first.is_ascii_uppercase());
    let (syntax, value) = match spaced.as_bytes() {
        // A path, a URL or a comparison.
        [b':', b':' | b'/', ..] | [b'=', b'=', ..] => return None,
        [b':', ..] if before().ends_with(['{', ',', '(']) && rest.starts_with(':') => {
            (Syntax::Field, &spaced[1..])
        }
        [b':', ..] => (Syntax::Header, &spaced[1..]),
        [b'=', b'>', ..] => (Syntax::Field, &spaced[2..]),
        [b'=', b' ', ..] if spaced.len() == rest.len() => return None,
        [b'=', b' ' | b'\t', ..] => (Syntax::Setting, &spaced[1..]),
        [b'=', ..] => (Syntax::Word, &spaced[1..]),
        [b'(', ..] if is_type && spaced.len() == rest.len() => (Syntax::Contents, &spaced[1..]),
        [b'{', ..] if is_type => (Syntax::Contents, &spaced[1..]),
        // A pair: `name: "a", value: b`, `key="a" value="b"`, `["--a", b]` or `("a", b)`.
        [b'v' | b'V', ..] if after_quote.is_some() => (Syntax::Field, after_value_key(spaced)?),
        [b',', ..] if after_quote.is_some() => match after_value_key(&spaced[1..]) {
            Some(value) => (Syntax::Field, value),
            None if name.starts_with("--") || before().ends_with('(') => {
                (Syntax::Field, &spaced[1..])
            }
            None => return None,
        },
        [first, ..] if name.starts_with("--") && after_quote.is_none() && *first != b'-' => {
            (Syntax::Word, spaced)
        }
        // A `Command` shows its words as `"--name" "value"`.
        [b'"', first, ..]
            if name.starts_with("--") && spaced.len() < rest.len() && *first != b'-' =>
        {
            (Syntax::Word, spaced)
        }
        // SQL: `WITH PASSWORD 'value'`.
        [b'\'', ..] if after_quote.is_none() && name.eq_ignore_ascii_case("password") => {
            (Syntax::Word, spaced)
        }
        [b'B' | b'b', b'Y' | b'y', b' ', b'\'' | b'"' | b'\\', ..]
            if name.eq_ignore_ascii_case("identified") =>
        {
            (Syntax::IdentifiedBy, &spaced[2..])
        }
        _ => return None,
    };
    let value = match syntax {
        Syntax::Field | Syntax::Contents => after_white_space(value),
        _ => value.trim_start_matches(SPACE),
    };
    Some((syntax, text.len() - value.len()))
}

/// What follows `value:`, `"value":` or `value=` at the start of a text.
fn after_value_key(text: &str) -> Option<&str> {
    let key = after_white_space(text).trim_start_matches(QUOTING);
    let rest = key.strip_prefix("value").or(key.strip_prefix("Value"))?;
    let rest = rest.trim_start_matches(QUOTING).trim_start_matches(SPACE);
    rest.strip_prefix([':', '='])
}

/// It passes over line ends too, also where `Debug` has written them as `\n`.
fn after_white_space(mut text: &str) -> &str {
    loop {
        text = text.trim_start();
        match text.as_bytes() {
            [b'\\', b'n' | b'r' | b't', ..] => text = &text[2..],
            _ => return text,
        }
    }
}

/// The value that starts here, without its quotes.
pub fn extent(bytes: &[u8], start: usize, syntax: Syntax) -> Range<usize> {
    let end = match (syntax, &bytes[start..]) {
        (Syntax::Contents, _) => {
            let end = balanced_end(bytes, start, false);
            let is_one_string =
                bytes.get(start) == Some(&b'"') && string_end(bytes, start + 1, b'"') + 1 == end;
            if is_one_string {
                return start + 1..end - 1;
            }
            end
        }
        (Syntax::Element, _) => {
            // Without its closing tag it is a type's argument or a placeholder, as in
            // `Option<Password>`.
            let end = text_end(bytes, start, b"<");
            if bytes[end..].starts_with(b"</") {
                end
            } else {
                start
            }
        }
        (_, &[quote @ (b'"' | b'\''), ..]) => {
            return start + 1..string_end(bytes, start + 1, quote)
        }
        (_, [b'\\', b'"', ..]) => return start + 2..nested_string_end(bytes, start + 2),
        (Syntax::Field, _) => balanced_end(bytes, start, true),
        (_, rest) if opens_brackets(rest) => balanced_end(bytes, start, true),
        (Syntax::Header | Syntax::Setting, _) => text_end(bytes, start, b"\r\n\""),
        (Syntax::Word | Syntax::IdentifiedBy, _) => word_end(bytes, start),
    };
    let spaces = bytes[start..end]
        .iter()
        .rev()
        .take_while(|&&byte| byte == b' ');
    start..end - spaces.count()
}

/// Whether it starts like `Some("`, `b"` or `[`, where a quote or a space is not yet the end.
fn opens_brackets(value: &[u8]) -> bool {
    let rest = &value[run_end(value, 0, |byte| byte.is_ascii_alphabetic())..];
    rest.starts_with(b"(\"")
        || value.starts_with(b"b\"")
        || value.starts_with(b"[")
        || value.starts_with(b"Some(")
}

fn string_end(bytes: &[u8], mut at: usize, quote: u8) -> usize {
    while bytes.get(at).is_some_and(|&byte| byte != quote) {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    at.min(bytes.len())
}

/// The end of a string that is itself inside a string, and so ends in `\"`.
fn nested_string_end(bytes: &[u8], mut at: usize) -> usize {
    loop {
        at += match bytes.get(at..).unwrap_or_default() {
            [] | [b'"', ..] | [b'\\', b'"', ..] => return at.min(bytes.len()),
            [b'\\', b'\\', b'\\', ..] => 4,
            [b'\\', ..] => 2,
            _ => 1,
        };
    }
}

/// The first of the `stops`, or of the escapes `\n`, `\r` and `\"`.
fn text_end(bytes: &[u8], start: usize, stops: &[u8]) -> usize {
    let is_end = |&at: &usize| {
        stops.contains(&bytes[at]) || matches!(bytes[at..], [b'\\', b'n' | b'r' | b'"', ..])
    };
    (start..bytes.len()).find(is_end).unwrap_or(bytes.len())
}

/// An `&` ends a value where a query's next parameter or a shell's next command follows it.
fn word_end(bytes: &[u8], mut at: usize) -> usize {
    loop {
        at = text_end(bytes, at, b"\r\n\"'\t &");
        if bytes.get(at) != Some(&b'&') {
            return at;
        }
        let name_end = run_end(bytes, at + 1, |byte| is_word_byte(byte) || byte == b'.');
        let is_parameter = matches!(bytes.get(name_end), Some(b'=' | b'[' | b'%' | b';'));
        if name_end == at + 1 || is_parameter {
            return at;
        }
        at = name_end;
    }
}

/// The bracket that closes around `at`, or the end of the line. The contents of a bracket go on
/// over several lines if they start on one of their own, as with `{:#?}`.
fn balanced_end(bytes: &[u8], mut at: usize, comma_ends: bool) -> usize {
    let indent = bytes[..at].iter().rposition(|&byte| byte != b' ');
    let spans_lines = !comma_ends && indent.is_some_and(|before| bytes[before] == b'\n');
    let mut depth = 0;
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'"' => at = string_end(bytes, at + 1, b'"'),
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' if depth == 0 => break,
            b'\n' if depth == 0 && !spans_lines => break,
            b',' if depth == 0 && comma_ends => break,
            b')' | b']' | b'}' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    at.min(bytes.len())
}
