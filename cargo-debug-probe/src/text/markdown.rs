//! Puts text of any origin into Markdown, so that nothing in it becomes markup.

use super::{clip, inert};

/// How many characters of a code span are kept.
const SPAN_WIDTH: usize = 300;
const SHORTEST_FENCE: usize = 3;

/// The text as one code span, which nothing in it can close.
pub fn code(text: &str) -> String {
    let short = clip(text, SPAN_WIDTH);
    let ticks = "`".repeat(longest_backtick_run(&short) + 1);
    // Without a space, a backtick at either end would join the delimiter.
    let needs_space = ticks.len() > 1 || short.is_empty();
    let space = if needs_space { " " } else { "" };
    format!("{ticks}{space}{}{space}{ticks}", inert(&short))
}

/// The text as a fenced block, which nothing in it can close.
pub fn block(text: &str) -> String {
    fenced("text", text)
}

/// The same, to be coloured as this language.
pub fn fenced(language: &str, text: &str) -> String {
    let fence = "`".repeat(SHORTEST_FENCE.max(longest_backtick_run(text) + 1));
    let mut block = format!("{fence}{language}\n");
    for line in text.lines() {
        block += &inert(&line.replace('\t', "    "));
        block.push('\n');
    }
    block + &fence + "\n"
}

/// A phrase of ours with names and logged values in it. Its code spans stay, and the rest is
/// escaped. If a value's own backticks make the spans unclear, the whole phrase becomes one.
pub fn words(text: &str) -> String {
    let has_unpaired_backtick = text.matches('`').count() % 2 == 1;
    if has_unpaired_backtick || text.contains("``") {
        return code(text);
    }
    let mut out = String::new();
    for (index, part) in text.split('`').enumerate() {
        let is_in_span = index % 2 == 1;
        if is_in_span {
            out += &code(part);
        } else {
            let escaped = part
                .replace('\\', "\\\\")
                .replace('[', "\\[")
                .replace('*', "\\*");
            out += &inert(&escaped);
        }
    }
    out
}

/// A text with code spans, in at most `width` characters. A cut may leave a span open, so a text that
/// is cut becomes one span as a whole.
pub fn shortened(text: &str, width: usize) -> String {
    match clip(text, width) {
        whole if whole == text => text.into(),
        cut => code(&cut.replace('`', "")),
    }
}

/// A sentence on one line. Its code spans stay, and outside them `Vec<u8>` is not taken for a tag.
pub fn prose(text: &str) -> String {
    let line = text.replace(['\r', '\n', '\t'], " ");
    let line = inert(&line);
    let mut out = String::new();
    let mut rest = &*line;
    while let Some(start) = rest.find('`') {
        let (plain, from_span) = rest.split_at(start);
        let (span, after) = from_span.split_at(span_length(from_span));
        out += &plain.replace('<', "&lt;");
        out += span;
        rest = after;
    }
    out + &rest.replace('<', "&lt;")
}

/// The length of the code span that opens the text, or of its backticks if nothing closes it.
fn span_length(text: &str) -> usize {
    let inside = text.trim_start_matches('`');
    let ticks = text.len() - inside.len();
    match inside.find(&text[..ticks]) {
        Some(close) => ticks + close + ticks,
        None => ticks,
    }
}

fn longest_backtick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_logged_value_cannot_become_a_link() {
        assert_eq!(words("`a[0]` is ![x](y)"), "`a[0]` is !\\[x](y)");
        assert_eq!(words("`a` is ` [x](y)"), "`` `a` is ` [x](y) ``");
    }

    #[test]
    fn text_cannot_become_markup() {
        assert_eq!(
            prose("a Vec<u8>\n# b `Vec<u8>` ` <i>"),
            "a Vec&lt;u8> # b `Vec<u8>` ` &lt;i>"
        );
        assert_eq!(prose(&code("x` <img>\n")), "`` x` <img>\\n ``");
    }

    #[test]
    fn text_cannot_close_its_block() {
        assert_eq!(block("a\tb"), "```text\na    b\n```\n");
        assert_eq!(block("```\n# a"), "````text\n```\n# a\n````\n");
    }
}
