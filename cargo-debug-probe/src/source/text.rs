//! Rust text as tokens or a syntax tree whose spans are true byte offsets, and the lines of any
//! text.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use proc_macro2::{Span, TokenStream};

use super::nesting::{NESTING_LIMIT, too_deep};

const BOM: &str = "\u{feff}";

/// Why a text is not Rust, and where.
#[derive(Clone, Debug)]
pub struct SyntaxError {
    pub line: usize,
    pub message: String,
}

impl SyntaxError {
    fn at(span: Span, message: String) -> Self {
        Self {
            line: span.start().line.max(1),
            message,
        }
    }
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for SyntaxError {}

/// The tokens of a file. `Span::byte_range` of each is an offset into `text`, on the thread that
/// called this.
pub fn tokens(text: &str) -> Result<TokenStream, SyntaxError> {
    if text.len() > NESTING_LIMIT
        && let Some(offset) = too_deep(text)
    {
        return Err(SyntaxError {
            line: 1 + text[..offset].matches('\n').count(),
            message: format!("it nests deeper than the limit of {NESTING_LIMIT} levels"),
        });
    }
    let unbalanced = "an unmatched delimiter, or an unterminated literal or comment";
    blank_preamble(text)
        .parse()
        .map_err(|error: proc_macro2::LexError| SyntaxError::at(error.span(), unbalanced.into()))
}

/// The syntax tree of a file, with spans as in [`tokens`].
pub fn parse(text: &str) -> Result<syn::File, SyntaxError> {
    syn::parse2(tokens(text)?).map_err(|error| SyntaxError::at(error.span(), error.to_string()))
}

/// Where the code begins: after a BOM and a shebang.
pub fn code_start(text: &str) -> usize {
    let code = text.strip_prefix(BOM).unwrap_or(text);
    // `#![…]` is an attribute, also with a comment before its bracket.
    let opens_attribute = |rest: &str| {
        ["[", "//", "/*"]
            .iter()
            .any(|start| rest.trim_start().starts_with(start))
    };
    let shebang = match code.strip_prefix("#!") {
        Some(rest) if !opens_attribute(rest) => code.find('\n').unwrap_or(code.len()),
        _ => 0,
    };
    text.len() - code.len() + shebang
}

/// Replaces a BOM and a shebang with spaces. proc-macro2 would drop or refuse them, and later
/// offsets would be wrong.
fn blank_preamble(text: &str) -> Cow<'_, str> {
    match code_start(text) {
        0 => Cow::Borrowed(text),
        start => Cow::Owned(" ".repeat(start) + &text[start..]),
    }
}

/// The line that holds `offset`, with its line end and without a BOM.
pub fn line_around(text: &str, offset: usize) -> Range<usize> {
    let first = if text.starts_with(BOM) {
        BOM.len().min(offset)
    } else {
        0
    };
    let start = text[..offset]
        .rfind('\n')
        .map_or(first, |newline| newline + 1);
    let end = text[offset..]
        .find('\n')
        .map_or(text.len(), |newline| offset + newline + 1);
    start..end
}

/// The whole lines that hold both ends of a range.
pub fn lines_around(text: &str, range: Range<usize>) -> Range<usize> {
    line_around(text, range.start).start..line_around(text, range.end).end
}

/// The line above the one that starts at `start`, if it is blank.
pub fn blank_line_above(text: &str, start: usize) -> Option<Range<usize>> {
    let line_end = text[..start].strip_suffix('\n')?.len();
    let line = line_around(text, line_end);
    text[line.clone()].trim().is_empty().then_some(line)
}

/// The text, with every line ending as the first line of `model` does.
pub fn with_line_ends_of(model: &str, text: &str) -> String {
    text.replace("\r\n", "\n")
        .replace('\n', line_end_at(model, 0))
}

/// Whether git's marker for a merge conflict starts at this offset.
pub fn opens_conflict(text: &str, offset: usize) -> bool {
    text[offset..].starts_with("<<<<<<<") && line_around(text, offset).start == offset
}

/// The line end in use at `offset`: that of its own line, or else of the line before.
pub fn line_end_at(text: &str, offset: usize) -> &'static str {
    let newline = text[offset..]
        .find('\n')
        .map(|found| offset + found)
        .or_else(|| text.rfind('\n'));
    if newline.is_some_and(|at| text[..at].ends_with('\r')) {
        "\r\n"
    } else {
        "\n"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_hold_after_a_bom_a_shebang_and_wide_characters() {
        for preamble in [
            "",
            BOM,
            "#!/usr/bin/env größe\r\n",
            "\u{feff}#!/bin/run\n",
            "#![allow(unused)]\n",
        ] {
            let text = format!("{preamble}/* größe 大 */ fn found() {{}}");
            let file = parse(&text).unwrap();
            let syn::Item::Fn(function) = &file.items[0] else {
                panic!("not a function")
            };
            assert_eq!(&text[function.sig.ident.span().byte_range()], "found");
        }
    }

    #[test]
    fn only_a_blank_line_counts_as_one_above() {
        let text = "a\r\n \r\nb\r\nc";
        assert_eq!(blank_line_above(text, 0), None);
        assert_eq!(blank_line_above(text, 6), Some(3..6));
        assert_eq!(blank_line_above(text, 9), None);
        assert_eq!(lines_around(text, 4..7), 3..9);
    }

    #[test]
    fn a_syntax_error_has_its_line() {
        assert_eq!(parse("fn a() {}\n\nfn b( {}\n").err().unwrap().line, 3);
        assert_eq!(parse("fn a() {}\nfn 1() {}\n").err().unwrap().line, 2);
    }
}
