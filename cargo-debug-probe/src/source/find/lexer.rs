//! rustc's lexer, adapted to text that is mid-edit or was not UTF-8. Where rustc would take the
//! rest of the file for one unfinished token, this notes the damage and reads on.

use ra_ap_rustc_lexer::{Cursor, FrontmatterAllowed, LiteralKind, TokenKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Word,
    /// A literal of type `&str`.
    String,
    /// A byte string or a C string.
    Bytes,
    /// A number, a character or a lifetime.
    Literal,
    Punct,
    Open,
    Close,
    Comment,
    Space,
}

/// How far a string may run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strings {
    AsInRust,
    /// One missing quote turns all later code into strings. This keeps the harm to its line.
    OneLine,
}

/// A token, a comment or a run of white space.
pub struct Lexeme {
    pub class: Class,
    /// In bytes, and never 0.
    pub length: usize,
    /// Whether it stands for the start of a string or a comment that is never closed.
    pub is_unclosed: bool,
}

/// rustc's lexer gives one character at a time. These are read as one token, longest first.
const OPERATORS: [&str; 20] = [
    "<<=", ">>=", "..=", "::", "=>", "->", "==", "!=", "<=", ">=", "+=", "-=", "*=", "/=", "%=",
    "^=", "&=", "|=", "||", "..",
];

impl Lexeme {
    /// The lexeme that `text` starts with, or `None` at its end.
    pub fn first(text: &str, strings: Strings) -> Option<Self> {
        let first = text.chars().next()?;
        let token = Cursor::new(text, FrontmatterAllowed::No).advance_token();
        let length = token.len as usize;
        Some(match token.kind {
            TokenKind::Whitespace => Self::new(Class::Space, length),
            TokenKind::LineComment { .. } => Self::new(Class::Comment, line_length(text)),
            TokenKind::BlockComment {
                terminated: true, ..
            } => Self::new(Class::Comment, length),
            TokenKind::BlockComment { .. } => Self::unclosed(Class::Comment, line_length(text)),
            TokenKind::OpenParen | TokenKind::OpenBracket | TokenKind::OpenBrace => {
                Self::new(Class::Open, length)
            }
            TokenKind::CloseParen | TokenKind::CloseBracket | TokenKind::CloseBrace => {
                Self::new(Class::Close, length)
            }
            TokenKind::Lifetime { .. }
            | TokenKind::RawLifetime
            | TokenKind::UnknownPrefixLifetime => Self::new(Class::Literal, length),
            TokenKind::Literal {
                kind: LiteralKind::Int { .. } | LiteralKind::Float { .. },
                ..
            } => {
                // In `pair.0. next()`, the dot belongs to the call.
                Self::new(Class::Literal, text[..length].trim_end_matches('.').len())
            }
            // A suffix is left to be a word of its own: in a damaged file it is usually code.
            TokenKind::Literal { kind, suffix_start } => {
                Self::quoted(kind, &text[..suffix_start as usize], strings)
            }
            // To rustc, U+FFFD ends a name. It stands for a letter in a file that is not UTF-8.
            _ if is_word(first) => Self::new(Class::Word, length + word_length(&text[length..])),
            _ if is_space(first) => Self::new(Class::Space, length),
            _ => {
                let operator = OPERATORS
                    .iter()
                    .find(|operator| text.starts_with(**operator));
                Self::new(Class::Punct, operator.map_or(1, |operator| operator.len()))
            }
        })
    }

    /// A string or a character. `text` is what rustc takes for it.
    fn quoted(kind: LiteralKind, text: &str, strings: Strings) -> Self {
        let is_closed = match kind {
            LiteralKind::Str { terminated }
            | LiteralKind::ByteStr { terminated }
            | LiteralKind::CStr { terminated } => {
                terminated && (strings == Strings::AsInRust || !has_unescaped_line_end(text))
            }
            // `r#` with no quote after it opens no string.
            LiteralKind::RawStr { .. }
            | LiteralKind::RawByteStr { .. }
            | LiteralKind::RawCStr { .. }
                if !text.contains('"') =>
            {
                return Self::new(Class::Word, word_length(text));
            }
            LiteralKind::RawStr { n_hashes }
            | LiteralKind::RawByteStr { n_hashes }
            | LiteralKind::RawCStr { n_hashes } => n_hashes.is_some(),
            // A stray apostrophe is no damage, and must not hide the code up to the next one.
            LiteralKind::Char { terminated } | LiteralKind::Byte { terminated }
                if !terminated || !is_one_character(text) =>
            {
                return Self::new(Class::Literal, 1);
            }
            LiteralKind::Char { .. }
            | LiteralKind::Byte { .. }
            | LiteralKind::Int { .. }
            | LiteralKind::Float { .. } => true,
        };
        match kind {
            _ if !is_closed => Self::unclosed(Class::Punct, 1),
            LiteralKind::Str { .. } | LiteralKind::RawStr { .. } => {
                Self::new(Class::String, text.len())
            }
            LiteralKind::Char { .. } | LiteralKind::Byte { .. } => {
                Self::new(Class::Literal, text.len())
            }
            _ => Self::new(Class::Bytes, text.len()),
        }
    }

    fn new(class: Class, length: usize) -> Self {
        Self {
            class,
            length,
            is_unclosed: false,
        }
    }

    fn unclosed(class: Class, length: usize) -> Self {
        Self {
            class,
            length,
            is_unclosed: true,
        }
    }
}

fn is_space(c: char) -> bool {
    c.is_whitespace() || ra_ap_rustc_lexer::is_whitespace(c) || c == '\u{feff}'
}

/// Whether this can be part of a name. Beyond ASCII, anything but white space can.
pub fn is_word(c: char) -> bool {
    if c.is_ascii() {
        c == '_' || c.is_ascii_alphanumeric()
    } else {
        !is_space(c)
    }
}

fn word_length(text: &str) -> usize {
    text.find(|c| !is_word(c)).unwrap_or(text.len())
}

/// Without the line end, whether that is LF or CRLF.
fn line_length(text: &str) -> usize {
    text.lines().next().map_or(0, str::len)
}

fn has_unescaped_line_end(string: &str) -> bool {
    string.match_indices('\n').any(|(at, _)| {
        let backslashes = at - string[..at].trim_end_matches('\\').len();
        backslashes.is_multiple_of(2)
    })
}

/// Whether a literal in apostrophes holds one character or one escape.
fn is_one_character(literal: &str) -> bool {
    let quoted = literal.trim_start_matches('b');
    quoted.starts_with("'\\") || quoted.chars().count() == "'c'".len()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The lexemes other than white space, with `!!` before each that is unclosed.
    fn split(mut text: &str, strings: Strings) -> Vec<String> {
        let mut parts = Vec::new();
        while let Some(lexeme) = Lexeme::first(text, strings) {
            let (part, rest) = text.split_at(lexeme.length);
            if lexeme.class != Class::Space {
                let mark = if lexeme.is_unclosed { "!!" } else { "" };
                parts.push(format!("{mark}{part}"));
            }
            text = rest;
        }
        parts
    }

    #[track_caller]
    fn check(text: &str, expected: &[&str]) {
        assert_eq!(split(text, Strings::AsInRust), expected);
    }

    #[test]
    fn operators_are_joined_and_a_dot_before_a_call_is_not() {
        check("a::b <<= 1.5e-3", &["a", "::", "b", "<<=", "1.5e-3"]);
        check("t.0. next", &["t", ".", "0", ".", "next"]);
        check("##\"a\"b", &["#", "#", "\"a\"", "b"]);
    }

    #[test]
    fn what_is_never_closed_hides_nothing_after_it() {
        check("\"a b", &["!!\"", "a", "b"]);
        check("r#\"a\" b", &["!!r", "#", "\"a\"", "b"]);
        check("/* a\r\nb", &["!!/* a", "b"]);
        check("r# a", &["r", "#", "a"]);
        check("' a('b')", &["'", "a", "(", "'b'", ")"]);
    }

    #[test]
    fn a_string_can_be_kept_to_its_line_unless_it_escapes_the_line_end() {
        assert_eq!(split("\"a\\\nb\"", Strings::OneLine), ["\"a\\\nb\""]);
        assert_eq!(
            split("\"a\n\"b\"", Strings::OneLine),
            ["!!\"", "a", "\"b\""]
        );
    }

    #[test]
    fn other_encodings_and_line_ends_leave_names_and_comments_whole() {
        check(
            "\u{fffd}gr\u{fffd}e\u{a0}\u{feff}r#x",
            &["\u{fffd}gr\u{fffd}e", "r#x"],
        );
        check("// a\r\nb", &["// a", "b"]);
    }
}
