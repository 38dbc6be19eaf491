//! Paths, `use` declarations and `extern crate` items, read from tokens.

use std::ops::Range;

use super::tokens::Tokens;

/// No real code nests this deep. The limit keeps strange input from overflowing the stack.
pub const MAX_DEPTH: usize = 32;

#[derive(Clone, Default)]
pub struct Path<'a> {
    /// Whether it starts with `::`.
    pub rooted: bool,
    pub segments: Vec<&'a str>,
}

impl<'a> Path<'a> {
    /// The path that starts at token `i`, and the index after it.
    pub fn at(tokens: &Tokens<'a>, i: usize) -> Option<(Self, usize)> {
        let rooted = tokens.is(i, "::");
        let is_dollar_crate = tokens.is(i, "$") && tokens.is(i + 1, "crate");
        let mut i = if rooted || is_dollar_crate { i + 1 } else { i };
        let mut segments = vec![tokens.word(i)?];
        while tokens.is(i + 1, "::")
            && let Some(segment) = tokens.word(i + 2)
        {
            segments.push(segment);
            i += 2;
        }
        Some((Self { rooted, segments }, i + 1))
    }

    pub fn last(&self) -> &'a str {
        self.segments.last().copied().unwrap_or_default()
    }

    /// Its one segment, if it is a bare name.
    pub fn bare(&self) -> Option<&'a str> {
        match self.segments[..] {
            [name] if !self.rooted => Some(name),
            _ => None,
        }
    }
}

pub struct Import<'a> {
    /// From the keyword to the semicolon.
    pub tokens: Range<usize>,
    pub tree: UseTree<'a>,
}

pub struct UseTree<'a> {
    pub tokens: Range<usize>,
    /// The whole path, with the prefixes of the groups around it.
    pub path: Path<'a>,
    pub shape: Shape<'a>,
}

pub enum Shape<'a> {
    /// Binds this name.
    Name(&'a str),
    Glob,
    Group {
        open: usize,
        items: Vec<UseTree<'a>>,
    },
}

impl<'a> Import<'a> {
    /// The import whose keyword is token `i`.
    pub fn at(tokens: &Tokens<'a>, i: usize) -> Option<Self> {
        let tree = match (tokens.text(i), tokens.text(i + 1)) {
            ("use", _) => UseTree::at(tokens, i + 1, Path::default(), 0)?,
            ("extern", "crate") => {
                let root = Path {
                    rooted: true,
                    segments: Vec::new(),
                };
                UseTree::at(tokens, i + 2, root, 0)?
            }
            _ => return None,
        };
        Some(Self {
            tokens: i..tokens.skip(tree.tokens.end, ";"),
            tree,
        })
    }
}

impl<'a> UseTree<'a> {
    /// The tree that starts at token `start`. `path` is the prefix from the groups around it.
    fn at(tokens: &Tokens<'a>, start: usize, mut path: Path<'a>, depth: usize) -> Option<Self> {
        let mut i = start;
        if let Some((own, end)) = Path::at(tokens, start) {
            path.rooted |= own.rooted;
            // In `a::{self}`, the path is just `a`.
            if own.bare() != Some("self") || path.segments.is_empty() {
                path.segments.extend(own.segments);
            }
            if !tokens.is(end, "::") {
                let (name, end) = match tokens.word(end + 1) {
                    Some(alias) if tokens.is(end, "as") => (alias, end + 2),
                    _ => (path.last(), end),
                };
                return Some(Self {
                    tokens: start..end,
                    path,
                    shape: Shape::Name(name),
                });
            }
            i = end;
        }
        i = tokens.skip(i, "::");
        let shape = match tokens.text(i) {
            "*" => Shape::Glob,
            "{" if depth < MAX_DEPTH => {
                let mut items = Vec::new();
                for part in tokens.list(i) {
                    let item = Self::at(tokens, part.start, path.clone(), depth + 1)?;
                    if item.tokens != part {
                        return None;
                    }
                    items.push(item);
                }
                Shape::Group { open: i, items }
            }
            _ => return None,
        };
        Some(Self {
            tokens: start..tokens.after(i),
            path,
            shape,
        })
    }

    /// The names and globs in this tree.
    pub fn leaves(&self) -> Vec<&Self> {
        match &self.shape {
            Shape::Group { items, .. } => items.iter().flat_map(Self::leaves).collect(),
            _ => vec![self],
        }
    }
}
