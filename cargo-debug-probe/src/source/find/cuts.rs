//! The bytes that go with a probe. The user's comments among them are stepped around.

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
    /// The space that set it off goes too, or its line if it had one to itself.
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
    let (bytes, core) = (tokens.bytes(span.clone()), tokens.bytes(core));
    let is_doc = |comment: &Range<usize>| is_outer_doc(tokens.source(comment.clone()));
    let leading = tokens.comments(tokens.end_before(span.start)..bytes.start);
    let start = leading
        .iter()
        .find(|comment| is_doc(comment))
        .map_or(bytes.start, |doc| doc.start);
    around_comments(tokens, start..bytes.end, gap, |comment| {
        !is_doc(comment) && !core.contains(&comment.start)
    })
}

/// Cuts these tokens, and no comment.
pub fn only(tokens: &Tokens, span: Range<usize>, gap: Gap) -> Vec<Cut> {
    around_comments(tokens, tokens.bytes(span), gap, |_| true)
}

/// Cuts some of the parts of a list, with the commas that they no longer need. At least one part
/// stays.
pub fn from_list(tokens: &Tokens, parts: &[(Range<usize>, bool)]) -> Vec<Cut> {
    let last_kept = parts
        .iter()
        .rposition(|(_, goes)| !goes)
        .unwrap_or_default();
    let bare_end = parts
        .last()
        .filter(|(part, goes)| *goes && !tokens.is(part.end, ","));
    let with_comma = if bare_end.is_some() {
        &parts[..last_kept]
    } else {
        parts
    };
    let going = with_comma.iter().filter(|(_, goes)| *goes);
    let mut cuts: Vec<_> = going
        .flat_map(|(part, _)| only(tokens, part.start..part.end + 1, Gap::Inline))
        .collect();
    if let Some((last, _)) = bare_end {
        cuts.extend(only(tokens, parts[last_kept].0.end..last.end, Gap::Exact));
    }
    cuts
}

fn around_comments(
    tokens: &Tokens,
    bytes: Range<usize>,
    gap: Gap,
    stays: impl Fn(&Range<usize>) -> bool,
) -> Vec<Cut> {
    let staying = tokens
        .comments(bytes.clone())
        .iter()
        .filter(|comment| stays(comment))
        .cloned();
    let mut cuts = Vec::new();
    let mut from = bytes.start;
    for comment in staying.chain(std::iter::once(bytes.end..bytes.end)) {
        let piece = tokens.source(from..comment.start);
        let start = from + piece.len() - piece.trim_start().len();
        if start < comment.start {
            cuts.push(Cut {
                range: start..from + piece.trim_end().len(),
                gap,
            });
        }
        from = comment.end;
    }
    cuts
}

fn is_outer_doc(comment: &str) -> bool {
    let marked = |marker: &str, not: &[char]| {
        comment
            .strip_prefix(marker)
            .is_some_and(|rest| !rest.starts_with(not))
    };
    marked("///", &['/']) || marked("/**", &['*', '/'])
}
