//! One function's text as tokens, without what does not change its meaning.

use std::collections::{BTreeMap, BTreeSet};

use crate::source::find::lexer::{Class, Lexeme, Strings};

pub struct Code<'a> {
    /// The function's full name.
    pub name: &'a str,
    pub path: &'a str,
    first_line: usize,
    /// Those with a token in them.
    pub(super) lines: Vec<Line<'a>>,
    /// Every two tokens that follow each other.
    neighbours: BTreeSet<[&'a str; 2]>,
}

pub struct Line<'a> {
    pub number: usize,
    pub text: &'a str,
    /// Without commas, which rustfmt adds and drops, and without all up to the function's name.
    pub tokens: Vec<&'a str>,
}

impl<'a> Code<'a> {
    /// `text` runs from the start of the line with the function's name, to its end.
    pub fn new(name: &'a str, path: &'a str, first_line: usize, text: &'a str) -> Self {
        let line = |(number, text)| Line {
            number,
            text,
            tokens: Vec::new(),
        };
        let mut lines: Vec<_> = (first_line..).zip(text.split('\n')).map(line).collect();
        let mut rest = text;
        let mut index = 0;
        while let Some(lexeme) = Lexeme::first(rest, Strings::AsInRust) {
            let (token, later) = rest.split_at(lexeme.length);
            if !matches!(lexeme.class, Class::Space | Class::Comment) && token != "," {
                lines[index].tokens.push(token);
            }
            index += token.matches('\n').count();
            rest = later;
        }
        let heading = &mut lines[0].tokens;
        if let Some(keyword) = heading.iter().position(|token| *token == "fn") {
            heading.drain(..heading.len().min(keyword + 2));
        }
        lines.retain(|line| !line.tokens.is_empty());
        let tokens = Vec::from_iter(lines.iter().flat_map(|line| &line.tokens));
        Self {
            name,
            path,
            first_line,
            neighbours: tokens.windows(2).map(|two| [*two[0], *two[1]]).collect(),
            lines,
        }
    }

    /// `path:line`
    pub fn at(&self) -> String {
        format!("{}:{}", self.path, self.first_line)
    }

    /// From 0 for nothing in common, to 1.
    pub(super) fn likeness(&self, other: &Code<'_>) -> f64 {
        let shared = self.neighbours.intersection(&other.neighbours).count();
        let all = self.neighbours.len() + other.neighbours.len();
        2.0 * shared as f64 / all.max(1) as f64
    }

    /// Whether a later version has the same tokens, but for some words that have been replaced.
    pub(super) fn reads_as(&self, later: &Code<'_>, new_words: &BTreeMap<&str, &str>) -> bool {
        let agree = |(old, new): (&str, &str)| old == new || new_words.get(old) == Some(&new);
        // A space parts the `>=` of `Vec<u8>= …` into two tokens.
        let has_same_characters =
            String::from_iter(self.tokens()) == String::from_iter(later.tokens());
        has_same_characters
            || (self.tokens().count() == later.tokens().count()
                && self.tokens().zip(later.tokens()).all(agree))
    }

    /// Its tokens as one text, in which to look for those of a [`Line`].
    pub(super) fn spelled(&self) -> String {
        self.lines.iter().map(Line::spelled).collect()
    }

    /// The lines after the one that opens the body, or that line if it is the only one.
    pub(super) fn body_lines(&self) -> impl Iterator<Item = &Line<'a>> {
        let opening = self.lines.iter().position(|it| it.tokens.contains(&"{"));
        let last = self.lines.len().saturating_sub(1);
        self.lines[opening.map_or(0, |it| last.min(it + 1))..].iter()
    }

    fn tokens(&self) -> impl Iterator<Item = &'a str> {
        self.lines.iter().flat_map(|line| &line.tokens).copied()
    }
}

impl Line<'_> {
    /// A statement that becomes a function's result loses its semicolon.
    pub(super) fn spelled(&self) -> String {
        let tokens = self.tokens.iter().filter(|token| **token != ";");
        tokens.map(|token| format!("<{token}>")).collect()
    }
}
