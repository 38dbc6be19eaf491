//! Walks over JSON text in place, checking it and building nothing.
//!
//! `serde_json` with `RawValue` could do this, but slower: `benches/scanner.rs` measures the ratio.

use std::borrow::Cow;

use super::Json;
use super::escape::unescape;

/// How deep a record's arrays and objects may go.
pub const NESTING_LIMIT: u32 = 100;

/// Why text is not a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unreadable {
    /// It is not well-formed JSON.
    Malformed,
    /// It nests deeper than [`NESTING_LIMIT`].
    TooDeep,
    /// It is an object of this many bytes, without `ts` or `event`, or with a `kind` that we do not
    /// know.
    Foreign(usize),
}

/// What stands between a string's quotes.
#[derive(Clone, Copy)]
pub(super) struct Quoted<'a> {
    pub inside: &'a str,
    pub escaped: bool,
}

impl<'a> Quoted<'a> {
    pub fn text(self) -> Cow<'a, str> {
        if self.escaped {
            unescape(self.inside).into()
        } else {
            self.inside.into()
        }
    }
}

pub(super) struct Scanner<'a> {
    text: &'a str,
    pub at: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0 }
    }

    /// The next byte that is not white space, or 0 at the end.
    #[inline(always)]
    pub fn peek(&mut self) -> u8 {
        loop {
            match self.text.as_bytes().get(self.at) {
                Some(&byte) if byte > b' ' => return byte,
                Some(b' ' | b'\t' | b'\r' | b'\n') => self.at += 1,
                _ => return 0,
            }
        }
    }

    #[inline(always)]
    pub fn eat(&mut self, byte: u8) -> bool {
        // Adding the comparison as a number and then branching on it is miscompiled:
        // rust-lang/rust#158206.
        if self.peek() != byte {
            return false;
        }
        self.at += 1;
        true
    }

    #[inline(always)]
    pub fn expect(&mut self, byte: u8) -> Result<(), Unreadable> {
        if self.eat(byte) {
            Ok(())
        } else {
            Err(Unreadable::Malformed)
        }
    }

    /// Passes over a bracket or a comma and then `"key":`, if they come next with no white space.
    #[inline(always)]
    pub fn eat_key(&mut self, before: u8, key: &str) -> bool {
        let end = self.at + key.len() + 4;
        match self.text.as_bytes().get(self.at..end) {
            Some([first, b'"', name @ .., b'"', b':'])
                if *first == before && name == key.as_bytes() =>
            {
                self.at = end;
                true
            }
            _ => false,
        }
    }

    #[inline(always)]
    pub fn key(&mut self) -> Result<Quoted<'a>, Unreadable> {
        let key = self.string()?;
        self.expect(b':')?;
        Ok(key)
    }

    #[inline(always)]
    pub fn string(&mut self) -> Result<Quoted<'a>, Unreadable> {
        self.expect(b'"')?;
        let bytes = self.text.as_bytes();
        let start = self.at;
        let mut at = start;
        let mut escaped = false;
        loop {
            at = quote_or_backslash(bytes, at).ok_or(Unreadable::Malformed)?;
            if bytes[at] == b'"' {
                self.at = at + 1;
                return Ok(Quoted {
                    inside: &self.text[start..at],
                    escaped,
                });
            }
            at += 2;
            escaped = true;
        }
    }

    /// Reads any value, and gives it where it is a whole number from 0.
    #[inline(always)]
    pub fn unsigned(&mut self) -> Result<Option<u64>, Unreadable> {
        let bytes = self.text.as_bytes();
        let mut at = self.at;
        let mut number = 0u64;
        while let Some(digit @ b'0'..=b'9') = bytes.get(at) {
            number = number
                .wrapping_mul(10)
                .wrapping_add(u64::from(digit - b'0'));
            at += 1;
        }
        // Up to 19 digits cannot have overflowed.
        let fits = (1..=19).contains(&(at - self.at));
        if fits && matches!(bytes.get(at), Some(b',' | b'}')) {
            self.at = at;
            return Ok(Some(number));
        }
        self.loosely_spelled_unsigned()
    }

    /// A hand-written helper, or a tool that the log went through, may write `"7"` or `7.0`.
    #[cold]
    fn loosely_spelled_unsigned(&mut self) -> Result<Option<u64>, Unreadable> {
        Ok(self.value()?.text().trim_end_matches(".0").parse().ok())
    }

    /// Reads any value, and gives it where it is a string.
    #[inline(always)]
    pub fn quoted(&mut self) -> Result<Option<Quoted<'a>>, Unreadable> {
        if self.peek() == b'"' {
            self.string().map(Some)
        } else {
            self.value().map(|_| None)
        }
    }

    /// As [`Self::quoted`], for one of the format's own words, which have no escapes.
    #[inline(always)]
    pub fn word(&mut self) -> Result<Option<&'a str>, Unreadable> {
        Ok(self.quoted()?.map(|word| word.inside))
    }

    #[inline]
    pub fn value(&mut self) -> Result<Json<'a>, Unreadable> {
        self.peek();
        let start = self.at;
        // One bit for each open bracket, set for an object, so that nesting costs no stack.
        let mut open = 0u128;
        let mut depth = 0;
        loop {
            match self.peek() {
                b'"' => drop(self.string()?),
                bracket @ (b'{' | b'[') => {
                    self.at += 1;
                    let object = bracket == b'{';
                    if !self.eat(if object { b'}' } else { b']' }) {
                        open = open << 1 | u128::from(object);
                        depth += 1;
                        if depth > NESTING_LIMIT {
                            return Err(Unreadable::TooDeep);
                        } else if object {
                            self.key()?;
                        }
                        continue;
                    }
                }
                _ => self.literal()?,
            }
            // A value has ended. Close each bracket that ends with it.
            while depth > 0 && !self.eat(b',') {
                self.expect(if open & 1 == 1 { b'}' } else { b']' })?;
                open >>= 1;
                depth -= 1;
            }
            if depth == 0 {
                return Ok(Json::from_raw(&self.text[start..self.at]));
            } else if open & 1 == 1 {
                self.key()?;
            }
        }
    }

    /// A number, `true`, `false` or `null`.
    #[inline(always)]
    fn literal(&mut self) -> Result<(), Unreadable> {
        let rest = &self.text.as_bytes()[self.at..];
        self.at += match rest {
            [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => rest
                .iter()
                .take_while(|byte| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E'))
                .count(),
            [b't', b'r', b'u', b'e', ..] | [b'n', b'u', b'l', b'l', ..] => 4,
            [b'f', b'a', b'l', b's', b'e', ..] => 5,
            _ => return Err(Unreadable::Malformed),
        };
        Ok(())
    }
}

/// Looks at eight bytes at once. Most strings in a log are too short to repay a call to `memchr`.
#[inline(always)]
fn quote_or_backslash(bytes: &[u8], mut at: usize) -> Option<usize> {
    while let Some(chunk) = bytes.get(at..)?.first_chunk() {
        let chunk = u64::from_le_bytes(*chunk);
        let found = marks(chunk, b'"') | marks(chunk, b'\\');
        if found != 0 {
            return Some(at + found.trailing_zeros() as usize / 8);
        }
        at += 8;
    }
    bytes[at..]
        .iter()
        .position(|byte| matches!(byte, b'"' | b'\\'))
        .map(|offset| at + offset)
}

/// Sets the top bit of the first of eight bytes that equals `byte`. Later bytes may be marked
/// wrongly, but no earlier one is.
#[inline(always)]
fn marks(chunk: u64, byte: u8) -> u64 {
    const ONES: u64 = 0x0101_0101_0101_0101;
    let zero_where_equal = chunk ^ (ONES * u64::from(byte));
    zero_where_equal.wrapping_sub(ONES) & !zero_where_equal & (ONES << 7)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::Value;

    use super::*;

    fn any_value() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![
            Just(Value::Null),
            any::<bool>().prop_map(Value::from),
            any::<i64>().prop_map(Value::from),
            "(?s).{0,20}".prop_map(Value::from),
        ];
        leaf.prop_recursive(4, 24, 4, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
                prop::collection::vec(("(?s).{0,9}", inner), 0..4).prop_map(Value::from_iter),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(5),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn reads_what_serde_json_writes_and_no_part_of_it(
            value in any_value(),
            key in "(?s).{0,9}",
        ) {
            let object = Value::from_iter([(key.clone(), value.clone())]);
            for text in [object.to_string(), format!("{object:#}")] {
                let member = Scanner::new(&text).value().unwrap().get(&key).unwrap();
                prop_assert_eq!(member.to_value(), value.clone());
                prop_assert_eq!(member.as_str(), value.as_str().map(Cow::from));
                for (end, _) in text.char_indices() {
                    prop_assert_eq!(Scanner::new(&text[..end]).value(), Err(Unreadable::Malformed));
                }
            }
        }
    }
}
