//! Where an item or a statement begins and ends, judged from its tokens.

use std::ops::Range;

use super::lexer::Class;
use super::tokens::Tokens;

const QUALIFIERS: [&str; 7] = [
    "pub", "async", "const", "unsafe", "safe", "default", "extern",
];

/// The first token of the outer attributes in front of token `i`, or `i`.
pub fn attributes_start(tokens: &Tokens, mut i: usize) -> usize {
    while let Some(open) = tokens.partner(i.wrapping_sub(1))
        && tokens.is(open, "[")
        && tokens.before(open) == "#"
    {
        i = open - 1;
    }
    i
}

/// The first token of the item with this keyword, counting its visibility, qualifiers and
/// attributes.
pub fn start(tokens: &Tokens, keyword: usize) -> usize {
    let mut i = keyword;
    while let Some(previous) = i.checked_sub(1) {
        let opener = tokens.partner(previous).unwrap_or(previous);
        i = match (tokens.before(opener), tokens.text(previous)) {
            (_, word) if QUALIFIERS.contains(&word) => previous,
            ("pub", ")") => opener - 1,
            ("extern", _) if tokens.class(previous) == Some(Class::String) => previous - 1,
            _ => break,
        };
    }
    attributes_start(tokens, i)
}

/// Whether the item with this keyword has this attribute.
pub fn has_attribute(tokens: &Tokens, keyword: usize, name: &str) -> bool {
    (start(tokens, keyword)..keyword).any(|i| tokens.is(i, name))
}

/// The opening brace of the item that token `i` is in the head of.
pub fn body(tokens: &Tokens, i: usize) -> Option<usize> {
    // As in `Buffer<{ N + 1 }>`.
    let is_const_argument = |i| matches!(tokens.text(tokens.after(i)), ">" | ",");
    let end = tokens
        .siblings(i)
        .find(|&i| tokens.is(i, ";") || (tokens.is(i, "{") && !is_const_argument(i)))?;
    tokens.is(end, "{").then_some(end)
}

/// Whether an item can take our attribute. Token `i` follows one of the item's attributes.
pub fn takes_probe(tokens: &Tokens, i: usize) -> bool {
    let keyword = tokens.siblings(i).find(|&i| {
        tokens
            .word(i)
            .is_some_and(|word| !QUALIFIERS.contains(&word))
    });
    keyword.is_some_and(|i| matches!(tokens.text(i), "fn" | "impl" | "trait" | "mod"))
}

/// Whether a statement can begin at token `i`.
pub fn starts_statement(tokens: &Tokens, i: usize) -> bool {
    let ends_inner_attribute = || {
        let open = tokens.partner(i - 1).unwrap_or_default();
        tokens.before(open) == "!" && tokens.back(open, 2) == "#"
    };
    match tokens.before(i) {
        "" | "{" | "}" => true,
        // In brackets, a semicolon gives an array's length.
        ";" => !tokens.parent(i).is_some_and(|open| tokens.is(open, "[")),
        "]" => ends_inner_attribute(),
        // A repetition in a macro's rule.
        "(" => tokens.back(i, 2) == "$",
        _ => false,
    }
}

/// Whether the expression at these tokens becomes a function's result or a variable's value, by way
/// of the blocks, `if`s and `match`es that end in it.
pub fn is_result(tokens: &Tokens, mut expression: Range<usize>) -> bool {
    loop {
        let is_last = tokens.is(expression.end, "}") || tokens.before(expression.start) == "=>";
        let open = match tokens.parent(expression.start) {
            Some(open) if is_last && tokens.is(open, "{") => open,
            _ => return false,
        };
        let start = head_start(tokens, open);
        // The tokens that lead up to the block, with only the opening bracket of each group.
        let head: Vec<_> = tokens
            .siblings(start)
            .take_while(|&i| i <= open)
            .map(|i| tokens.text(i))
            .collect();
        let is_branching_value = |pair: &[&str]| matches!(pair, ["=", "if" | "match" | "{"]);
        match head[..] {
            // A function that returns `()`.
            [.., "->", "(", "{"] if tokens.back(open, 2) == "(" => return false,
            _ if head.contains(&"fn") => return head.contains(&"->"),
            ["let", name, ..] => return name != "_" && head.windows(2).any(is_branching_value),
            ["return", ..] => return true,
            // The block's value becomes that of the expression around it, which is looked at next.
            ["if" | "match" | "unsafe" | "{", ..] => {}
            _ => return false,
        }
        let mut end = tokens.after(open);
        while tokens.is(end, "else") {
            end = tokens
                .find_sibling(end, "{")
                .map_or(tokens.len(), |open| tokens.after(open));
        }
        expression = start..end;
    }
}

/// The first token of the statement, item or arm that has a block at `open`.
fn head_start(tokens: &Tokens, open: usize) -> usize {
    let mut i = open;
    loop {
        i = match tokens.before(i) {
            "" | ";" | "=>" | "{" | "(" | "[" => return i,
            "}" if !tokens.is(i, "else") => return i,
            _ => tokens.partner(i - 1).unwrap_or(i - 1),
        };
    }
}

/// Whether the group that `open` opens is a macro's input, or the right side of a macro's rule.
pub fn is_macro_group(tokens: &Tokens, open: usize) -> bool {
    let in_definition = || {
        tokens
            .parent(open)
            .is_some_and(|rules| tokens.back(rules, 3) == "macro_rules")
    };
    match tokens.before(open) {
        "!" => tokens.word(open.wrapping_sub(2)).is_some(),
        "=>" => in_definition(),
        _ => false,
    }
}

/// A `$( … )*` in a macro's rule.
pub struct Repetition {
    /// From the `$` to the operator.
    pub whole: Range<usize>,
    /// The tokens between the parentheses.
    pub inside: Range<usize>,
    /// Whether it is `$( … ),*`.
    pub has_commas: bool,
}

/// The innermost repetition around token `i`.
pub fn repetition(tokens: &Tokens, i: usize) -> Option<Repetition> {
    let open = tokens
        .ancestors(i)
        .find(|&open| tokens.is(open, "(") && tokens.before(open) == "$")?;
    let after = tokens.after(open);
    // One separator may come before the operator.
    let operator = (after..after + 2).find(|&i| matches!(tokens.text(i), "*" | "+" | "?"))?;
    Some(Repetition {
        whole: open - 1..operator + 1,
        inside: open + 1..after - 1,
        has_commas: tokens.is(after, ","),
    })
}
