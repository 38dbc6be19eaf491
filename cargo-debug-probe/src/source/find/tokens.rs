//! The tokens of any text, with their byte offsets and their brackets paired. Unlike proc-macro2,
//! this never gives up on a file that is mid-edit.

use std::ops::Range;

use super::lexer::{Class, Lexeme, Strings, is_word};
use crate::source::text::{code_start, opens_conflict, parse};

struct Token {
    class: Class,
    range: Range<usize>,
    /// The delimiter that matches this one.
    partner: Option<usize>,
    /// The opening delimiter of the group that holds this token.
    parent: Option<usize>,
}

/// Tokens are addressed by index. An index past either end reads as the empty token.
pub struct Tokens<'a> {
    source: &'a str,
    tokens: Vec<Token>,
    comments: Vec<Range<usize>>,
    /// The offset of the first merge conflict, or of the first quote, comment or delimiter that is
    /// not closed, or closes nothing.
    pub damage: Option<usize>,
}

impl<'a> Tokens<'a> {
    pub fn new(source: &'a str, strings: Strings) -> Self {
        let mut this = Self {
            source,
            tokens: Vec::new(),
            comments: Vec::new(),
            damage: None,
        };
        let mut first_suffixed_string = None;
        let mut at = code_start(source);
        while let Some(lexeme) = Lexeme::first(&source[at..], strings) {
            let class = lexeme.class;
            let end = at + lexeme.length;
            if lexeme.is_unclosed || opens_conflict(source, at) {
                this.damage.get_or_insert(at);
            }
            if matches!(class, Class::String | Class::Bytes) && source[end..].starts_with(is_word) {
                first_suffixed_string.get_or_insert(at);
            }
            match class {
                Class::Space => {}
                Class::Comment => this.comments.push(at..end),
                _ => this.tokens.push(Token {
                    class,
                    range: at..end,
                    partner: None,
                    parent: None,
                }),
            }
            at = end;
        }
        // Only in a macro's input may a word follow a string directly. Anywhere else a quote is
        // missing, so that code was read as a string, and a string's text as code.
        if let Some(at) = first_suffixed_string
            && parse(source).is_err()
        {
            this.damage = Some(this.damage.map_or(at, |other| other.min(at)));
        }
        this.pair_delimiters();
        this
    }

    fn pair_delimiters(&mut self) {
        let mut open: Vec<usize> = Vec::new();
        for i in 0..self.len() {
            if self.tokens[i].class == Class::Close {
                self.close_group(i, &mut open);
            }
            self.tokens[i].parent = open.last().copied();
            if self.tokens[i].class == Class::Open {
                open.push(i);
            }
        }
        if let Some(&innermost) = open.last() {
            self.note_unpaired(innermost);
        }
    }

    /// Pairs a closing delimiter with the last of the `open` ones, if the two match.
    fn close_group(&mut self, close: usize, open: &mut Vec<usize>) {
        // A brace also ends the groups that were left open inside it.
        if self.is(close, "}") {
            while let Some(unclosed) = open.pop_if(|last| !self.is(*last, "{")) {
                self.note_unpaired(unclosed);
            }
        }
        let opener = match self.text(close) {
            ")" => "(",
            "]" => "[",
            _ => "{",
        };
        match open.pop_if(|last| self.is(*last, opener)) {
            Some(partner) => {
                self.tokens[partner].partner = Some(close);
                self.tokens[close].partner = Some(partner);
            }
            None => self.note_unpaired(close),
        }
    }

    fn note_unpaired(&mut self, i: usize) {
        self.damage.get_or_insert(self.tokens[i].range.start);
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
        self.back(i, 1)
    }

    /// The text of the token that is `distance` places before `i`.
    pub fn back(&self, i: usize, distance: usize) -> &'a str {
        self.text(i.wrapping_sub(distance))
    }

    /// The index after token `i` if it has this text, or else `i`.
    pub fn skip(&self, i: usize, text: &str) -> usize {
        if self.is(i, text) { i + 1 } else { i }
    }

    /// The first token with this text among `i` and its later [`Self::siblings`].
    pub fn find_sibling(&self, i: usize, text: &str) -> Option<usize> {
        self.siblings(i).find(|&sibling| self.is(sibling, text))
    }

    pub fn is(&self, i: usize, text: &str) -> bool {
        self.text(i) == text
    }

    pub fn class(&self, i: usize) -> Option<Class> {
        self.tokens.get(i).map(|token| token.class)
    }

    /// An identifier or keyword, without `r#`.
    pub fn word(&self, i: usize) -> Option<&'a str> {
        match self.class(i)? {
            Class::Word => Some(self.text(i).trim_start_matches("r#")),
            _ => None,
        }
    }

    /// The value of a string literal.
    pub fn string(&self, i: usize) -> Option<String> {
        if self.class(i)? != Class::String {
            return None;
        }
        let text = self.text(i);
        // Most strings have no escape, and need no parser.
        if let Some(plain) = text.strip_prefix('"')
            && !plain.contains('\\')
        {
            return plain.strip_suffix('"').map(str::to_owned);
        }
        Some(syn::parse_str::<syn::LitStr>(text).ok()?.value())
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

    /// The offset at which token `i` starts.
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
