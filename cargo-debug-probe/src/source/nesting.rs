//! Refuses code that nests so deeply that parsing it would overflow the stack.

use super::find::lexer::{Class, Lexeme, Strings};

pub const NESTING_LIMIT: usize = 12_000;

/// The offset at which the syntax tree may become deeper than the limit.
///
/// A bracket adds a level, and so may each operator of a chain such as `a + b + c`, or each `else`.
pub fn too_deep(text: &str) -> Option<usize> {
    // The depth just inside each open bracket. A chain there starts from it.
    let mut floors = Vec::new();
    let mut depth = 0;
    let mut follows_block = false;
    let mut at = 0;
    while let Some(Lexeme { class, length, .. }) = Lexeme::first(&text[at..], Strings::AsInRust) {
        let token = &text[at..at + length];
        let floor = floors.last().copied().unwrap_or(0);
        match (class, token) {
            (Class::Space | Class::Comment, _) => {}
            (Class::Open, _) => {
                depth += 1;
                floors.push(depth);
            }
            (Class::Close, _) => depth = floors.pop().unwrap_or(depth),
            (Class::Punct, "," | ";" | "=>") => depth = floor,
            (Class::Word, "else" | "as" | "return" | "break") => depth += 1,
            (Class::Word, _) | (Class::Punct, "#") if follows_block => depth = floor,
            (Class::Punct, _) => depth += 1,
            _ => {}
        }
        if !matches!(class, Class::Space | Class::Comment) {
            follows_block = token == "}";
        }
        if depth > NESTING_LIMIT {
            return Some(at);
        }
        at += length;
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn depth_is_refused_and_length_is_not() {
        let many = |text: &str| text.repeat(NESTING_LIMIT + 1);
        for deep in ["(", "1 + ", "-", "Box<", "if a {} else ", ".f()"] {
            assert!(too_deep(&many(deep)).is_some(), "{deep}");
        }
        for long in ["-1, ", "a.b(); ", "#[a] fn f() -> T {} ", "1 => {} "] {
            assert_eq!(too_deep(&many(long)), None, "{long}");
        }
    }
}
