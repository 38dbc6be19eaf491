//! JSON text that is checked once and then read in place.
//!
//! `serde_json` builds values, or skips them a byte at a time. Streaming ten million lines needs
//! neither.

use std::borrow::Cow;

use serde::{Serialize, Serializer};

/// How deep a record's arrays and objects may go.
pub const NESTING_LIMIT: u32 = 100;

/// One well-formed JSON value, as text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Json<'a>(&'a str);

impl<'a> Json<'a> {
    pub const EMPTY: Json<'static> = Json("{}");

    /// Takes back text that [`Self::raw`] gave.
    pub fn from_raw(raw: &'a str) -> Self {
        Self(raw)
    }

    pub fn raw(self) -> &'a str {
        self.0
    }

    pub fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    pub fn as_u64(self) -> Option<u64> {
        self.0.parse().ok()
    }

    pub fn as_str(self) -> Option<Cow<'a, str>> {
        let inside = self.0.strip_prefix('"')?.strip_suffix('"')?;
        Some(if inside.contains('\\') {
            unescape(inside).into()
        } else {
            inside.into()
        })
    }

    /// A string without its quotes and escapes; any other value as it was written.
    pub fn text(self) -> Cow<'a, str> {
        self.as_str().unwrap_or(self.0.into())
    }

    /// An object's members in order. Other values have none.
    pub fn members(self) -> impl Iterator<Item = (Cow<'a, str>, Json<'a>)> {
        let mut scanner = Scanner::new(self.0);
        let mut more = scanner.eat(b'{');
        std::iter::from_fn(move || {
            let key = more.then(|| scanner.key().ok())??;
            let value = scanner.value().ok()?;
            more = scanner.eat(b',');
            Some((
                if key.escaped {
                    unescape(key.inside).into()
                } else {
                    key.inside.into()
                },
                value,
            ))
        })
    }

    pub fn get(self, key: &str) -> Option<Json<'a>> {
        self.members()
            .find(|(name, _)| name == key)
            .map(|(_, value)| value)
    }

    /// A record's data by name. Data that is not an object is one field, `value`.
    pub fn fields(self) -> impl Iterator<Item = (Cow<'a, str>, Json<'a>)> {
        let is_bare = !self.is_object() && self.0 != "null";
        self.members()
            .chain(is_bare.then(|| ("value".into(), self)))
    }

    pub fn field(self, name: &str) -> Option<Json<'a>> {
        self.fields()
            .find(|(key, _)| key == name)
            .map(|(_, value)| value)
    }

    /// The value as a tree. What `serde_json` refuses, such as `1e999`, stays text.
    pub fn to_value(self) -> serde_json::Value {
        serde_json::from_str(self.0).unwrap_or_else(|_| match self.is_object() {
            true => self
                .members()
                .map(|(key, value)| (key, value.to_value()))
                .collect(),
            false => self.text().into(),
        })
    }
}

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_value().serialize(serializer)
    }
}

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

    #[inline(always)]
    pub fn key(&mut self) -> Result<Quoted<'a>, Unreadable> {
        let key = self.string()?;
        self.expect(b':')?;
        Ok(key)
    }

    #[inline(always)]
    pub fn string(&mut self) -> Result<Quoted<'a>, Unreadable> {
        self.expect(b'"')?;
        let (bytes, start) = (self.text.as_bytes(), self.at);
        let (mut at, mut escaped) = (start, false);
        loop {
            at = quote_or_backslash(bytes, at).ok_or(Unreadable::Malformed)?;
            if bytes[at] == b'"' {
                self.at = at + 1;
                return Ok(Quoted {
                    inside: &self.text[start..at],
                    escaped,
                });
            }
            (at, escaped) = (at + 2, true);
        }
    }

    /// Reads any value, and gives it where it is a whole number from 0.
    #[inline(always)]
    pub fn unsigned(&mut self) -> Result<Option<u64>, Unreadable> {
        let bytes = self.text.as_bytes();
        let (mut at, mut number) = (self.at, 0u64);
        while let Some(digit @ b'0'..=b'9') = bytes.get(at) {
            number = number
                .wrapping_mul(10)
                .wrapping_add(u64::from(digit - b'0'));
            at += 1;
        }
        if (1..20).contains(&(at - self.at)) && matches!(bytes.get(at), Some(b',' | b'}')) {
            self.at = at;
            return Ok(Some(number));
        }
        // A hand-written helper, or a tool that the log went through, may spell it `"7"` or `7.0`.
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
        let (mut open, mut depth) = (0u128, 0);
        loop {
            match self.peek() {
                b'"' => drop(self.string()?),
                bracket @ (b'{' | b'[') => {
                    self.at += 1;
                    let object = bracket == b'{';
                    if !self.eat(if object { b'}' } else { b']' }) {
                        (open, depth) = (open << 1 | u128::from(object), depth + 1);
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
            while depth > 0 && !self.eat(b',') {
                self.expect(if open & 1 == 1 { b'}' } else { b']' })?;
                (open, depth) = (open >> 1, depth - 1);
            }
            if depth == 0 {
                return Ok(Json(&self.text[start..self.at]));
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
    const ONES: u64 = u64::MAX / 255;
    while let Some(chunk) = bytes.get(at..)?.first_chunk() {
        let word = u64::from_le_bytes(*chunk);
        let zeros = |x: u64| x.wrapping_sub(ONES) & !x;
        let found = (zeros(word ^ (ONES * u64::from(b'"')))
            | zeros(word ^ (ONES * u64::from(b'\\'))))
            & (ONES << 7);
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

/// An escape that JSON does not know stays as it was written.
pub(super) fn unescape(inside: &str) -> String {
    let mut text = String::with_capacity(inside.len());
    let mut rest = inside;
    while let Some(at) = rest.find('\\') {
        text.push_str(&rest[..at]);
        rest = &rest[at..];
        let unit =
            |at: usize| u16::from_str_radix(rest.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
        let (c, length) = match (rest.as_bytes().get(1), unit(0)) {
            (_, Some(first)) => match char::decode_utf16([first].into_iter().chain(unit(6))).next()
            {
                Some(Ok(c)) => (c, 6 * c.len_utf16()),
                _ => (char::REPLACEMENT_CHARACTER, 6),
            },
            (Some(&byte @ (b'"' | b'\\' | b'/')), _) => (char::from(byte), 2),
            (Some(b'n'), _) => ('\n', 2),
            (Some(b'r'), _) => ('\r', 2),
            (Some(b't'), _) => ('\t', 2),
            (Some(b'b'), _) => ('\u{8}', 2),
            (Some(b'f'), _) => ('\u{c}', 2),
            _ => ('\\', 1),
        };
        text.push(c);
        rest = &rest[length..];
    }
    text + rest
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
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default() })]

        #[test]
        fn reads_what_serde_json_writes_and_no_part_of_it(value in any_value(), key in "(?s).{0,9}") {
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

    #[test]
    fn surrogates_pair_up_or_are_replaced() {
        assert_eq!(
            unescape(r"\ud83e\udd80 \ud83e \u00e9 \x"),
            "🦀 \u{fffd} é \\x"
        );
    }
}
