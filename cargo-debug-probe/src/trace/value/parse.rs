//! Reads the text that `#[derive(Debug)]` and the standard collections print, and tolerates the
//! rest.

use debug_probe::__cli::marker;

use super::{Brackets, Group, Item, Value};

/// Groups nested deeper than this stay text, which bounds the stack of everything that walks a
/// value.
const MAX_DEPTH: usize = 48;

pub fn value(text: &str) -> Value<'_> {
    let before_cut = marker::uncut(text);
    let known = before_cut.unwrap_or(text);
    let mut parser = Parser {
        text: known,
        at: 0,
        cut: before_cut.is_some(),
    };
    match parser.group(0) {
        Some(group) if parser.at == known.len() && group.is_cut() == parser.cut => group,
        _ if parser.cut => Value::Cut(known),
        _ => Value::Atom(text.into()),
    }
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    /// Whether the text stops short, so that groups still open at its end are no error.
    cut: bool,
}

impl<'a> Parser<'a> {
    #[inline(always)]
    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    #[inline(always)]
    fn eat(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text.as_bytes());
        if found {
            self.at += text.len();
        }
        found
    }

    /// Passes over a line break of `{:#?}`, and its indentation.
    fn eat_break(&mut self) -> bool {
        let found = self.eat("\n");
        while found && self.eat(" ") {}
        found
    }

    /// Reads `Name { .. }`, `Name(..)`, `[..]` or `{..}`. After `None` the position means nothing.
    ///
    /// Spacing must be exactly that of `Debug`: a string that only resembles it must not lose a
    /// character.
    fn group(&mut self, depth: usize) -> Option<Value<'a>> {
        let name = self.name();
        let (brackets, open, close) = match self.rest().first()? {
            _ if depth == MAX_DEPTH => return None,
            b'[' if self.rest().starts_with(marker::REDACTED.as_bytes()) => return None,
            b'(' => (Brackets::Round, "(", ")"),
            b'[' => (Brackets::Square, "[", "]"),
            _ if name.is_empty() => (Brackets::Curly, "{", "}"),
            _ if self.rest().starts_with(b" {\n") => (Brackets::Curly, " {", "}"),
            _ => (Brackets::Curly, " { ", " }"),
        };
        if !self.eat(open) {
            return None;
        }
        self.eat_break();
        Some(Value::Group(Group {
            name,
            brackets,
            items: self.items(close, depth + 1)?,
        }))
    }

    /// A group's items, up to and including its closing bracket.
    fn items(&mut self, close: &str, depth: usize) -> Option<Vec<Item<'a>>> {
        let mut items = Vec::new();
        // `Debug` never closes a group straight after `, `.
        let mut may_close = true;
        while !(may_close && self.eat(close)) {
            if self.cut && matches!(self.rest(), [] | [b',' | b' ']) {
                self.at = self.text.len();
                mark_as_cut(&mut items);
                break;
            }
            let start = self.at;
            items.push(self.item(depth)?);
            if self.at == start {
                return None;
            }
            may_close = !self.eat(", ");
            if may_close && !self.eat_end_of_item(close) {
                return None;
            }
        }
        Some(items)
    }

    /// Passes over the comma after a last item or after a line of `{:#?}`. Tells whether the group
    /// can go on or end from here.
    fn eat_end_of_item(&mut self, close: &str) -> bool {
        if self.eat(",") && self.eat_break() {
            return true;
        }
        // A cut may have left one character of a separator.
        let is_at_end = self.rest().len() <= usize::from(self.cut);
        is_at_end || self.rest().starts_with(close.as_bytes())
    }

    fn name(&mut self) -> &'a str {
        let start = self.at;
        loop {
            self.at += match self.rest() {
                [b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | 0x80.., ..] => 1,
                [b':', b':', ..] => 2,
                _ => return &self.text[start..self.at],
            };
        }
    }

    fn item(&mut self, depth: usize) -> Option<Item<'a>> {
        let start = self.at;
        let first = self.part(depth, true)?;
        let key = &self.text[start..self.at];
        if !self.eat(": ") {
            return Some(Item {
                key: None,
                value: first,
            });
        }
        Some(Item {
            key: Some(key),
            value: self.part(depth, false)?,
        })
    }

    /// A key or a value: a group if it is one from end to end, or else an atom.
    fn part(&mut self, depth: usize, may_be_key: bool) -> Option<Value<'a>> {
        let start = self.at;
        if let Some(group) = self.group(depth)
            && self.at_boundary(may_be_key)
        {
            return Some(group);
        }
        self.at = start;
        let mut open = 0usize;
        while open > 0 || !self.at_boundary(may_be_key) {
            let Some(&byte) = self.rest().first() else {
                break;
            };
            match byte {
                b'(' | b'[' | b'{' => open += 1,
                b')' | b']' | b'}' => open = open.checked_sub(1)?,
                _ => {}
            }
            self.at += token_length(self.rest());
        }
        let text = &self.text[start..self.at];
        match self.rest() {
            [] => self.cut.then_some(Value::Cut(text)),
            _ => Some(Value::Atom(text.into())),
        }
    }

    fn at_boundary(&self, may_be_key: bool) -> bool {
        match self.rest() {
            []
            | [b')' | b']' | b'}', ..]
            | [b',']
            | [b',', b' ' | b'\n' | b')', ..]
            | [b' ', b'}', ..] => true,
            [b' '] => self.cut,
            [b':', b' ', ..] => may_be_key,
            _ => false,
        }
    }
}

/// Shows that items are missing from the end of a group, unless its last item shows it already.
fn mark_as_cut(items: &mut Vec<Item<'_>>) {
    let last = items.last().map(|item| &item.value);
    if !matches!(last, Some(Value::Cut(_))) {
        items.push(Item {
            key: None,
            value: Value::Cut(""),
        });
    }
}

/// The length of the string, character or `<type>` that starts here, whose commas and brackets mean
/// nothing; else 1.
fn token_length(rest: &[u8]) -> usize {
    match rest {
        [b'"', ..] => {
            let mut at = 1;
            while at < rest.len() && rest[at] != b'"' {
                at += if rest[at] == b'\\' { 2 } else { 1 };
            }
            rest.len().min(at + 1)
        }
        [b'\'', b'\\', _, b'\'', ..] => 4,
        [b'\'', _, b'\'', ..] => 3,
        [b'<', next, ..] if !b" =<0123456789".contains(next) => angle_length(rest).unwrap_or(1),
        _ => 1,
    }
}

fn angle_length(rest: &[u8]) -> Option<usize> {
    const LONGEST_TYPE_NAME: usize = 1024;
    let mut open = 0;
    for (at, &byte) in rest.iter().enumerate().take(LONGEST_TYPE_NAME) {
        match byte {
            b'<' => open += 1,
            b'>' if rest[at - 1] != b'-' => open -= 1,
            b'"' => return None,
            _ => {}
        }
        if open == 0 {
            return Some(at + 1);
        }
    }
    None
}
