//! Secrets that stand after their name: in `Debug` text, JSON, headers, query strings and shell
//! commands.

use std::ops::Range;

use super::{name, run_end, shape, Redactor, Secrecy};
use crate::format::marker::REDACTED;

/// What a doubtful name's value must show within, which keeps the search linear.
const DOUBTFUL_REACH: usize = 512;

/// What ends a value that has no quotes.
#[derive(Clone, Copy)]
enum Syntax {
    /// `{ name: value, … }`: a comma, or the bracket around it.
    Field,
    /// `Name(value, …)` or `Name { … }`: the bracket.
    Contents,
    /// `Name: value`: the end of the line.
    Header,
    /// `name=value` or `--name value`: a space.
    Word,
    /// `<name>value</name>`: the next tag.
    Element,
}

/// The secret that this word is the name of.
#[inline]
pub fn value_after(redactor: &Redactor, text: &str, word: Range<usize>) -> Option<Range<usize>> {
    let (syntax, start) = separator(text, word.clone())?;
    let secrecy = redactor.secrecy(&text[word]);
    if matches!(secrecy, Secrecy::Plain | Secrecy::Revealed) {
        return None;
    }
    let reach = if secrecy == Secrecy::Secret {
        text.len()
    } else {
        text.len().min(start + DOUBTFUL_REACH)
    };
    let value = extent(&text.as_bytes()[..reach], start, syntax);
    let is_text = matches!(syntax, Syntax::Word | Syntax::Element) || value.start > start;
    let seen = text.get(value.clone())?;
    is_secret(
        if is_text {
            secrecy.of_text(seen)
        } else {
            secrecy
        },
        seen,
    )
    .then_some(value)
}

/// Whether all of a value that goes under such a name is to be hidden.
pub fn is_secret(secrecy: Secrecy, value: &str) -> bool {
    match secrecy {
        Secrecy::Revealed | Secrecy::Plain => false,
        // That there is no password is often the bug, and tells nothing.
        Secrecy::Secret => !matches!(
            value,
            "" | "\"\"" | "None" | "null" | "true" | "false" | "()" | "[]" | "{}" | REDACTED
        ),
        Secrecy::Password if value.starts_with("Some(\"") => {
            is_secret(secrecy.of_text(unwrapped(value)), unwrapped(value))
        }
        Secrecy::Password | Secrecy::Token => looks_like_token(unwrapped(value)),
        Secrecy::Key => looks_like_key(unwrapped(value)),
    }
}

/// How a value follows the word, if one does, and where it starts.
#[inline]
fn separator(text: &str, word: Range<usize>) -> Option<(Syntax, usize)> {
    let (before, name, after) = (&text[..word.start], &text[word.clone()], &text[word.end..]);
    let unquoted = match after.as_bytes().first()? {
        b'"' | b'\'' => Some(&after[1..]),
        b'\\' => Some(after.strip_prefix("\\\"")?),
        b':' | b'=' | b' ' | b'(' => None,
        b'>' if before.ends_with('<') => return Some((Syntax::Element, word.end + 1)),
        _ => return None,
    };
    let rest = unquoted.unwrap_or(after);
    let spaced = rest.trim_start_matches(' ');
    let before = || before.trim_end_matches(['"', '\'', '\\']).trim_end();
    let is_type = unquoted.is_none() && name.starts_with(|first: char| first.is_ascii_uppercase());
    let (syntax, value) = match spaced.as_bytes() {
        [b':', b':' | b'/', ..] | [b'=', b'=', ..] => return None,
        [b':', ..] if before().ends_with(['{', ',', '(']) && rest.starts_with(':') => {
            (Syntax::Field, &spaced[1..])
        }
        [b':', ..] => (Syntax::Header, &spaced[1..]),
        [b'=', b'>', ..] => (Syntax::Field, &spaced[2..]),
        [b'=', b' ', ..] if spaced.len() == rest.len() => return None,
        [b'=', ..] => (Syntax::Word, &spaced[1..]),
        [b'(', ..] if is_type && spaced.len() == rest.len() => (Syntax::Contents, &spaced[1..]),
        [b'{', ..] if is_type => (Syntax::Contents, &spaced[1..]),
        [b',', ..] if unquoted.is_some() => match spaced.strip_prefix(", value:") {
            Some(value) => (Syntax::Field, value),
            None if name.starts_with("--") || before().ends_with('(') => {
                (Syntax::Field, &spaced[1..])
            }
            None => return None,
        },
        [first, ..] if name.starts_with("--") && unquoted.is_none() && *first != b'-' => {
            (Syntax::Word, spaced)
        }
        // A `Command` shows its words as `"--name" "value"`.
        [b'"', first, ..]
            if name.starts_with("--") && spaced.len() < rest.len() && *first != b'-' =>
        {
            (Syntax::Word, spaced)
        }
        // SQL: `WITH PASSWORD 'value'`.
        [b'\'', ..] if unquoted.is_none() && name.eq_ignore_ascii_case("password") => {
            (Syntax::Word, spaced)
        }
        _ => return None,
    };
    Some((syntax, text.len() - value.trim_start_matches(' ').len()))
}

/// The value that starts here, without its quotes.
fn extent(bytes: &[u8], start: usize, syntax: Syntax) -> Range<usize> {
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
        (Syntax::Header | Syntax::Word, rest) if opens_brackets(rest) => {
            balanced_end(bytes, start, true)
        }
        (Syntax::Header, _) => text_end(bytes, start, b"\r\n\""),
        (Syntax::Word, _) => text_end(bytes, start, b"\r\n\"'\t &"),
    };
    start
        ..end
            - bytes[start..end]
                .iter()
                .rev()
                .take_while(|&&byte| byte == b' ')
                .count()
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

fn text_end(bytes: &[u8], start: usize, stops: &[u8]) -> usize {
    let is_end = |&at: &usize| {
        stops.contains(&bytes[at]) || matches!(bytes[at..], [b'\\', b'n' | b'r' | b'"', ..])
    };
    (start..bytes.len()).find(is_end).unwrap_or(bytes.len())
}

fn balanced_end(bytes: &[u8], mut at: usize, comma_ends: bool) -> usize {
    let mut depth = 0;
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'"' => at = string_end(bytes, at + 1, b'"'),
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' | b'\n' if depth == 0 => break,
            b',' if depth == 0 && comma_ends => break,
            b')' | b']' | b'}' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    at.min(bytes.len())
}

/// What is inside `Some(Token("…"))`. A parser's `Ident("…")` stays as it is.
fn unwrapped(mut value: &str) -> &str {
    while let Some((wrapper, inner)) = value
        .strip_suffix(')')
        .and_then(|value| value.split_once('('))
    {
        if !matches!(wrapper, "Some" | "Ok") && name::secrecy(wrapper) == Secrecy::Plain {
            break;
        }
        value = inner;
    }
    let quoted = value.strip_prefix('b').unwrap_or(value).strip_prefix('"');
    quoted.map_or(value, |quoted| quoted.strip_suffix('"').unwrap_or(quoted))
}

fn has(text: &str, test: fn(&u8) -> bool) -> bool {
    text.as_bytes().iter().any(test)
}

fn looks_like_token(value: &str) -> bool {
    let is_one_word = !has(value, |byte| {
        !byte.is_ascii_graphic() || b"({[\"".contains(byte)
    }) && !value.starts_with('/');
    let is_identifier = !has(value, |byte| !byte.is_ascii_alphabetic() && *byte != b'_');
    // The names of a parser's tokens are identifiers, and few are as long as this.
    let shortest = match (is_identifier, has(value, u8::is_ascii_digit)) {
        (true, _) => 24,
        (false, true) => 6,
        (false, false) => 10,
    };
    (is_one_word && has(value, u8::is_ascii_alphabetic) && value.len() >= shortest)
        || looks_like_key(value)
}

fn looks_like_key(value: &str) -> bool {
    if let Some((spelled, _)) = value
        .starts_with('[')
        .then(|| shape::byte_list(value.as_bytes(), 0))
        .flatten()
    {
        // Random bytes, as many as a cipher takes. `?` stands for each that is not ASCII.
        return matches!(spelled.len(), 16 | 24 | 32 | 64)
            && spelled.matches('?').count() >= spelled.len() / 5;
    }
    let is_encoded = !has(value, |byte| {
        !byte.is_ascii_alphanumeric() && !b"+/=_-".contains(byte)
    });
    let is_random = |run: &str| {
        run.len() >= 16 && has(run, u8::is_ascii_digit) && has(run, u8::is_ascii_alphabetic)
    };
    is_encoded && value.len() >= 20 && value.split(['-', '_', '/']).any(is_random)
}
