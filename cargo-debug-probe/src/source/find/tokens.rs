//! Rust tokens with byte offsets, from any text. proc-macro2 gives up on a file that is mid-edit;
//! this never does.

use std::ops::Range;

use crate::source::text::{code_start, parse};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Word,
    String,
    /// A number, a character or a lifetime.
    Literal,
    Punct,
    Open,
    Close,
}

#[derive(Clone, Debug)]
struct Token {
    class: Class,
    range: Range<usize>,
    /// The delimiter that matches this one.
    partner: Option<usize>,
    /// The opening delimiter of the group that holds this token.
    parent: Option<usize>,
}

/// How far a string may run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strings {
    AsInRust,
    /// One missing quote turns all later code into strings. This keeps the harm to its line.
    OneLine,
}

/// Tokens are addressed by index. An index past either end reads as the empty token.
pub struct Tokens<'a> {
    source: &'a str,
    tokens: Vec<Token>,
    comments: Vec<Range<usize>>,
    /// The offset of the first quote, comment or delimiter that is not closed, or closes nothing.
    pub damage: Option<usize>,
}

const OPERATORS: [&str; 20] = [
    "<<=", ">>=", "..=", "::", "=>", "->", "==", "!=", "<=", ">=", "+=", "-=", "*=", "/=", "%=",
    "^=", "&=", "|=", "||", "..",
];

impl<'a> Tokens<'a> {
    pub fn new(source: &'a str, strings: Strings) -> Self {
        let mut this = Self {
            source,
            tokens: Vec::new(),
            comments: Vec::new(),
            damage: None,
        };
        let (mut at, mut suffixed) = (code_start(source), None);
        while let Some(first) = source[at..].chars().next() {
            let rest = &source[at..];
            at += if is_space(first) {
                first.len_utf8()
            } else if rest.starts_with("//") || rest.starts_with("/*") {
                let length = comment(rest).unwrap_or_else(|| this.damaged(at, line(rest)));
                this.comments.push(at..at + length);
                length
            } else {
                let (class, length) = token(rest, first, strings)
                    .unwrap_or_else(|| (Class::Punct, this.damaged(at, 1)));
                if class == Class::String && rest[length..].starts_with(is_word) {
                    suffixed.get_or_insert(at);
                }
                this.tokens.push(Token {
                    class,
                    range: at..at + length,
                    partner: None,
                    parent: None,
                });
                length
            };
        }
        // Outside a macro's input no string has a suffix: such quotes enclose code, and the text is
        // outside them.
        if let Some(at) = suffixed.filter(|_| parse(source).is_err()) {
            this.damage = Some(this.damage.map_or(at, |other| other.min(at)));
        }
        this.pair_delimiters();
        this
    }

    fn damaged(&mut self, at: usize, skip: usize) -> usize {
        self.damage.get_or_insert(at);
        skip
    }

    fn pair_delimiters(&mut self) {
        let mut open: Vec<usize> = Vec::new();
        for i in 0..self.len() {
            if self.tokens[i].class == Class::Close {
                // A brace also ends the groups that were left open inside it.
                while let Some(&top) = open
                    .last()
                    .filter(|&&top| self.is(i, "}") && !self.is(top, "{"))
                {
                    self.damaged(self.start(top), 0);
                    open.pop();
                }
                let pair = |top: &mut usize| {
                    matches!(
                        (self.text(*top), self.text(i)),
                        ("(", ")") | ("[", "]") | ("{", "}")
                    )
                };
                match open.pop_if(pair) {
                    Some(top) => {
                        (self.tokens[top].partner, self.tokens[i].partner) = (Some(i), Some(top))
                    }
                    None => _ = self.damaged(self.start(i), 0),
                }
            }
            self.tokens[i].parent = open.last().copied();
            if self.tokens[i].class == Class::Open {
                open.push(i);
            }
        }
        if let Some(&top) = open.last() {
            self.damaged(self.start(top), 0);
        }
    }

    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    pub fn text(&self, i: usize) -> &'a str {
        self.tokens
            .get(i)
            .map_or("", |token| &self.source[token.range.clone()])
    }

    /// The text of the token before `i`.
    pub fn before(&self, i: usize) -> &'a str {
        self.text(i.wrapping_sub(1))
    }

    pub fn is(&self, i: usize, text: &str) -> bool {
        self.text(i) == text
    }

    pub fn class(&self, i: usize) -> Option<Class> {
        self.tokens.get(i).map(|token| token.class)
    }

    /// An identifier or keyword, without `r#`.
    pub fn word(&self, i: usize) -> Option<&'a str> {
        (self.class(i)? == Class::Word).then(|| self.text(i).trim_start_matches("r#"))
    }

    /// The value of a string literal.
    pub fn string(&self, i: usize) -> Option<String> {
        let text = (self.class(i)? == Class::String).then(|| self.text(i))?;
        match text.strip_prefix('"').filter(|_| !text.contains('\\')) {
            Some(plain) => plain.strip_suffix('"').map(str::to_owned),
            None => syn::parse_str::<syn::LitStr>(text)
                .ok()
                .map(|literal| literal.value()),
        }
    }

    pub fn partner(&self, i: usize) -> Option<usize> {
        self.tokens.get(i)?.partner
    }

    pub fn parent(&self, i: usize) -> Option<usize> {
        self.tokens.get(i)?.parent
    }

    /// The opening delimiters around a token, from the inside out.
    pub fn ancestors(&self, i: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.parent(i), |&open| self.parent(open))
    }

    /// The index after this token, or after the whole group that it opens.
    pub fn after(&self, i: usize) -> usize {
        self.partner(i).map_or(i, |partner| partner.max(i)) + 1
    }

    /// This token and those that follow it in its group, stepping over inner groups.
    pub fn siblings(&self, i: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(i), |&i| Some(self.after(i)))
            .take_while(|&i| self.class(i).is_some_and(|class| class != Class::Close))
    }

    /// The comma-separated parts of the group that `open` opens, without the commas.
    pub fn list(&self, open: usize) -> Vec<Range<usize>> {
        let mut parts = Vec::new();
        let mut part = open + 1..open + 1;
        for i in self.siblings(open + 1) {
            if self.is(i, ",") {
                parts.push(std::mem::replace(&mut part, i + 1..i + 1));
            } else {
                part.end = self.after(i);
            }
        }
        parts.push(part);
        parts.retain(|part| !part.is_empty());
        parts
    }

    pub fn start(&self, i: usize) -> usize {
        self.tokens
            .get(i)
            .map_or(self.source.len(), |token| token.range.start)
    }

    /// The offset at which the token before `i` ends.
    pub fn end_before(&self, i: usize) -> usize {
        self.tokens[..i.min(self.len())]
            .last()
            .map_or(0, |token| token.range.end)
    }

    /// The bytes that these tokens cover.
    pub fn bytes(&self, tokens: Range<usize>) -> Range<usize> {
        let start = self.start(tokens.start);
        start..self.end_before(tokens.end).max(start)
    }

    pub fn source(&self, bytes: Range<usize>) -> &'a str {
        &self.source[bytes]
    }

    /// The comments that start within these bytes.
    pub fn comments(&self, bytes: Range<usize>) -> &[Range<usize>] {
        let from = |offset| {
            self.comments
                .partition_point(|comment| comment.start < offset)
        };
        &self.comments[from(bytes.start)..from(bytes.end.max(bytes.start))]
    }
}

fn line(text: &str) -> usize {
    text.lines().next().map_or(0, str::len)
}

fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{200e}' | '\u{200f}' | '\u{feff}')
}

pub fn is_word(c: char) -> bool {
    c == '_' || c.is_ascii_alphanumeric() || !(c.is_ascii() || is_space(c))
}

fn word(text: &str) -> usize {
    text.find(|c| !is_word(c)).unwrap_or(text.len())
}

fn comment(text: &str) -> Option<usize> {
    if text.starts_with("//") {
        return Some(line(text));
    }
    let (mut depth, mut at) = (1, 2);
    while depth > 0 {
        (depth, at) = match text.as_bytes().get(at..at + 2)? {
            b"/*" => (depth + 1, at + 2),
            b"*/" => (depth - 1, at + 2),
            _ => (depth, at + 1),
        };
    }
    Some(at)
}

/// The token that `text` starts with, or `None` for a string that does not end.
fn token(text: &str, first: char, strings: Strings) -> Option<(Class, usize)> {
    Some(match first {
        '(' | '[' | '{' => (Class::Open, 1),
        ')' | ']' | '}' => (Class::Close, 1),
        '"' => (Class::String, quoted(text, b'"', strings)?),
        '\'' => (Class::Literal, character_or_lifetime(text)),
        '0'..='9' => (Class::Literal, word(text)),
        _ if is_word(first) => {
            let (name, rest) = text.split_at(word(text));
            let body = rest.trim_start_matches('#');
            let hashes = &rest[..rest.len() - body.len()];
            match name {
                "r" | "br" | "cr" if body.starts_with('"') => (
                    Class::String,
                    name.len() + 2 * hashes.len() + 2 + body[1..].find(&format!("\"{hashes}"))?,
                ),
                "r" if hashes.len() == 1 && body.starts_with(is_word) => {
                    (Class::Word, 2 + word(body))
                }
                _ => (Class::Word, name.len()),
            }
        }
        _ => (
            Class::Punct,
            OPERATORS
                .iter()
                .find(|it| text.starts_with(**it))
                .map_or(first.len_utf8(), |it| it.len()),
        ),
    })
}

fn quoted(text: &str, quote: u8, strings: Strings) -> Option<usize> {
    let mut at = 1;
    loop {
        match *text.as_bytes().get(at)? {
            b'\\' => at += 2,
            b'\n' if strings == Strings::OneLine => return None,
            byte if byte == quote => return Some(at + 1),
            _ => at += 1,
        }
    }
}

fn character_or_lifetime(text: &str) -> usize {
    let mut chars = text[1..].chars();
    match (chars.next(), chars.next()) {
        (Some('\\'), _) => quoted(text, b'\'', Strings::OneLine).unwrap_or(1),
        (Some(c), Some('\'')) => 2 + c.len_utf8(),
        _ => 1 + word(&text[1..]),
    }
}
