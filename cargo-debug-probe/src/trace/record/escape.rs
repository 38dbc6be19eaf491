//! Undoes the escapes of a JSON string.

/// The length of `\u00e9`.
const UNIT_LENGTH: usize = 6;

/// Takes what stands between the quotes. An escape that JSON does not know stays as it was written.
pub fn unescape(inside: &str) -> String {
    let mut text = String::with_capacity(inside.len());
    let mut rest = inside;
    while let Some(at) = rest.find('\\') {
        text.push_str(&rest[..at]);
        let (character, length) = escaped(&rest[at..]);
        text.push(character);
        rest = &rest[at + length..];
    }
    text + rest
}

/// The character that the escape at the start of `text` stands for, and the escape's length.
fn escaped(text: &str) -> (char, usize) {
    if let Some(first) = utf16_unit(text) {
        let second = utf16_unit(&text[UNIT_LENGTH..]);
        return match char::decode_utf16([first].into_iter().chain(second)).next() {
            Some(Ok(character)) => (character, UNIT_LENGTH * character.len_utf16()),
            _ => (char::REPLACEMENT_CHARACTER, UNIT_LENGTH),
        };
    }
    let character = match text.as_bytes().get(1) {
        Some(&byte @ (b'"' | b'\\' | b'/')) => char::from(byte),
        Some(b'n') => '\n',
        Some(b'r') => '\r',
        Some(b't') => '\t',
        Some(b'b') => '\u{8}',
        Some(b'f') => '\u{c}',
        _ => return ('\\', 1),
    };
    (character, 2)
}

fn utf16_unit(text: &str) -> Option<u16> {
    let digits = text.get(..UNIT_LENGTH)?.strip_prefix("\\u")?;
    u16::from_str_radix(digits, 16).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn surrogates_pair_up_or_are_replaced() {
        assert_eq!(
            unescape(r"\ud83e\udd80 \ud83e \u00e9 \x"),
            "🦀 \u{fffd} é \\x"
        );
    }
}
