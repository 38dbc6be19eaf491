//! Writes JSON's strings and numbers.

use std::fmt::Debug;
use std::io::Write;

/// Takes UTF-8. Control characters are escaped, so a record is one line and cannot drive a
/// terminal.
pub fn string(out: &mut Vec<u8>, mut text: &[u8]) {
    out.push(b'"');
    while let Some(at) = text
        .iter()
        .position(|&byte| byte < 0x20 || matches!(byte, b'"' | b'\\' | 0x7f))
    {
        out.extend_from_slice(&text[..at]);
        match text[at] {
            byte @ (b'"' | b'\\') => out.extend_from_slice(&[b'\\', byte]),
            b'\n' => out.extend_from_slice(b"\\n"),
            b'\r' => out.extend_from_slice(b"\\r"),
            b'\t' => out.extend_from_slice(b"\\t"),
            byte => drop(write!(out, "\\u{byte:04x}")),
        }
        text = &text[at + 1..];
    }
    out.extend_from_slice(text);
    out.push(b'"');
}

pub fn quoted(text: &str) -> String {
    let mut out = Vec::with_capacity(text.len() + 2);
    string(&mut out, text.as_bytes());
    String::from_utf8(out).unwrap_or_default()
}

pub fn unsigned(out: &mut Vec<u8>, number: u64) {
    const EIGHT_DIGITS: u64 = 100_000_000;
    if number >= EIGHT_DIGITS {
        unsigned(out, number / EIGHT_DIGITS);
        return out.extend_from_slice(&ascii(digits(number % EIGHT_DIGITS)));
    }
    // Copying all eight bytes and then truncating is quicker than a copy of variable length.
    let digits = digits(number);
    let zeros = (digits.trailing_zeros() / 8).min(7);
    out.extend_from_slice(&ascii(digits >> (zeros * 8)));
    out.truncate(out.len() - zeros as usize);
}

/// The eight decimal digits of a number below 10^8, one in each byte, the first digit in the lowest
/// byte. It splits the number into groups of four digits, then two, then one. Each step divides all
/// groups at once, by a multiplication and a shift.
#[inline]
pub fn digits(number: u64) -> u64 {
    let fours = (number / 10_000) | ((number % 10_000) << 32);
    let high = (fours.wrapping_mul(10_486) >> 20) & 0x7f_0000_007f;
    let twos = high | ((fours - high * 100) << 16);
    let high = (twos.wrapping_mul(103) >> 10) & 0x000f_000f_000f_000f;
    high | ((twos - high * 10) << 8)
}

/// Turns the result of [`digits`] into text.
#[inline]
pub fn ascii(digits: u64) -> [u8; 8] {
    (digits | 0x3030_3030_3030_3030).to_le_bytes()
}

/// JSON has no NaN and no infinity, so those are strings.
pub fn float(out: &mut Vec<u8>, float: &dyn Debug, finite: bool) {
    let _ = if finite {
        write!(out, "{float:?}")
    } else {
        write!(out, "\"{float:?}\"")
    };
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbers_read_as_the_standard_library_writes_them() {
        let near_powers = (0..20).flat_map(|power| [10_u64.pow(power) - 1, 10_u64.pow(power)]);
        for number in (0..10_000)
            .map(|half| half * 10_001)
            .chain(near_powers)
            .chain([u64::MAX])
        {
            let mut out = Vec::new();
            super::unsigned(&mut out, number);
            assert_eq!(out, number.to_string().as_bytes());
        }
    }
}
