//! Steps over the bytes of a text.

#[inline]
pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

/// Where the bytes from `start` stop passing the test.
#[inline]
pub fn run_end(bytes: &[u8], start: usize, test: fn(u8) -> bool) -> usize {
    let run = bytes[start..].iter().take_while(|&&byte| test(byte));
    start + run.count()
}

/// The text that a list of bytes such as `[112, 97, 115, 115]` spells, and where the list ends. A
/// byte that is not ASCII reads as `?`.
pub fn byte_list(bytes: &[u8], bracket: usize) -> Option<(String, usize)> {
    if !bytes.get(bracket + 1)?.is_ascii_digit() {
        return None;
    }
    let end = run_end(bytes, bracket + 1, |byte| {
        byte.is_ascii_digit() || byte == b',' || byte == b' '
    });
    let list = std::str::from_utf8(&bytes[bracket + 1..end])
        .ok()
        .filter(|list| list.len() >= 24)?;
    let spell = |number: &str| {
        number
            .trim()
            .parse()
            .ok()
            .map(|byte: u8| if byte.is_ascii() { byte.into() } else { '?' })
    };
    let spelled = list
        .trim_end_matches([',', ' '])
        .split(',')
        .map(spell)
        .collect::<Option<_>>()?;
    Some((spelled, end + usize::from(bytes.get(end) == Some(&b']'))))
}
