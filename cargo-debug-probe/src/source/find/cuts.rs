//! The bytes to remove with a probe. The user's comments among them are kept.

use std::ops::Range;

use super::tokens::Tokens;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cut {
    pub range: Range<usize>,
    pub gap: Gap,
}

/// What becomes of the place where the bytes were.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gap {
    /// The text on both sides meets.
    Exact,
    /// `()` stands in for an expression.
    Unit,
    /// The space beside it goes too, or its line if it had one to itself.
    Inline,
    /// As `Inline`, and two blank lines that would meet become one.
    Statement,
    /// As `Statement`, and no blank line is left at the start or the end of the file.
    Item,
}

/// Cuts these tokens, and the doc comments in front of them, which would otherwise pass to the next
/// item.
///
/// Other comments stay, unless they are within `core`: the probe's own arguments or body.
pub fn with_docs(tokens: &Tokens, span: Range<usize>, core: Range<usize>, gap: Gap) -> Vec<Cut> {
    let bytes = tokens.bytes(span.clone());
    let core = tokens.bytes(core);
    let is_doc = |comment: &Range<usize>| is_outer_doc(tokens.source(comment.clone()));
    let leading = tokens.comments(tokens.end_before(span.start)..bytes.start);
    let start = leading
        .iter()
        .find(|comment| is_doc(comment))
        .map_or(bytes.start, |doc| doc.start);
    around_comments(tokens, start..bytes.end, gap, &|comment| {
        !is_doc(comment) && !core.contains(&comment.start)
    })
}

/// Cuts these tokens, and no comment.
pub fn only(tokens: &Tokens, span: Range<usize>, gap: Gap) -> Vec<Cut> {
    around_comments(tokens, tokens.bytes(span), gap, &|_| true)
}

/// One part of a comma-separated list.
pub struct ListPart {
    pub tokens: Range<usize>,
    pub goes: bool,
}

/// Cuts some parts of a list, each with a comma. At least one part must stay.
pub fn from_list(tokens: &Tokens, parts: &[ListPart]) -> Vec<Cut> {
    // Where the list ends with no comma, the parts at its end take the commas before them.
    let (head, tail) = match parts.last() {
        Some(last) if last.goes && !tokens.is(last.tokens.end, ",") => {
            let last_kept = parts
                .iter()
                .rposition(|part| !part.goes)
                .unwrap_or_default();
            (
                &parts[..last_kept],
                Some(parts[last_kept].tokens.end..last.tokens.end),
            )
        }
        _ => (parts, None),
    };
    let mut cuts = Vec::new();
    for part in head.iter().filter(|part| part.goes) {
        let with_comma = part.tokens.start..part.tokens.end + 1;
        cuts.extend(only(tokens, with_comma, Gap::Inline));
    }
    if let Some(tail) = tail {
        cuts.extend(only(tokens, tail, Gap::Exact));
    }
    cuts
}

/// Cuts these bytes in pieces, around the comments that stay and the space beside them.
fn around_comments(
    tokens: &Tokens,
    bytes: Range<usize>,
    gap: Gap,
    stays: &dyn Fn(&Range<usize>) -> bool,
) -> Vec<Cut> {
    let mut cuts = Vec::new();
    let mut cut_trimmed = |piece: Range<usize>| {
        let text = tokens.source(piece.clone());
        let start = piece.end - text.trim_start().len();
        let end = piece.start + text.trim_end().len();
        if start < end {
            cuts.push(Cut {
                range: start..end,
                gap,
            });
        }
    };
    let mut from = bytes.start;
    for comment in tokens.comments(bytes.clone()) {
        if stays(comment) {
            cut_trimmed(from..comment.start);
            from = comment.end;
        }
    }
    cut_trimmed(from..bytes.end);
    cuts
}

fn is_outer_doc(comment: &str) -> bool {
    let starts = |marker| comment.starts_with(marker);
    let is_ordinary = starts("////") || starts("/***") || starts("/**/");
    (starts("///") || starts("/**")) && !is_ordinary
}
