//! Whether a value is a secret, where its name says that it is or may be one.

use super::secrecy::Secrecy;
use super::{rules, scan};
use crate::format::marker::REDACTED;

/// Whether all of a value that goes under such a name is to be hidden.
pub fn is_secret(secrecy: Secrecy, value: &str) -> bool {
    match secrecy {
        Secrecy::Revealed | Secrecy::Plain => false,
        // A missing password is often the bug, and to show that gives nothing away.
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

/// What is inside `Some(Token("…"))`. A parser's `Ident("…")` stays as it is.
pub fn unwrapped(mut value: &str) -> &str {
    while let Some((wrapper, inner)) = value
        .strip_suffix(')')
        .and_then(|value| value.split_once('('))
    {
        if !matches!(wrapper, "Some" | "Ok") && rules::secrecy(wrapper) == Secrecy::Plain {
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
    let as_bytes = value
        .starts_with('[')
        .then(|| scan::byte_list(value.as_bytes(), 0));
    if let Some(Some((spelled, _))) = as_bytes {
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
