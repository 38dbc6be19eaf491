//! Paths, `use` declarations and `extern crate` items, read from tokens.

use std::ops::Range;

use super::tokens::Tokens;

/// Nothing real nests this deep, and the limit keeps any input off the end of the stack.
pub const MAX_DEPTH: usize = 32;

#[derive(Clone, Debug, Default)]
pub struct Path<'a> {
    /// Whether it starts with `::`.
    pub rooted: bool,
    pub segments: Vec<&'a str>,
}

impl<'a> Path<'a> {
    /// The path that starts at token `i`, and the index after it.
    pub fn at(tokens: &Tokens<'a>, i: usize) -> Option<(Self, usize)> {
        let rooted = tokens.is(i, "::");
        let mut i = i + usize::from(rooted || (tokens.is(i, "$") && tokens.is(i + 1, "crate")));
        let mut segments = vec![tokens.word(i)?];
        while let Some(segment) = tokens.word(i + 2).filter(|_| tokens.is(i + 1, "::")) {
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
        (!self.rooted && self.segments.len() == 1).then(|| self.last())
    }
}

pub struct Import<'a> {
    /// From the keyword to the semicolon.
    pub tokens: Range<usize>,
    pub tree: Tree<'a>,
}

pub struct Tree<'a> {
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
        items: Vec<Tree<'a>>,
    },
}

impl<'a> Import<'a> {
    /// The import whose keyword is token `i`.
    pub fn at(tokens: &Tokens<'a>, i: usize) -> Option<Self> {
        let tree = match (tokens.text(i), tokens.text(i + 1)) {
            ("use", _) => Tree::at(tokens, i + 1, Path::default(), 0)?,
            ("extern", "crate") => Tree::at(
                tokens,
                i + 2,
                Path {
                    rooted: true,
                    segments: Vec::new(),
                },
                0,
            )?,
            _ => return None,
        };
        let end = tree.tokens.end;
        Some(Self {
            tokens: i..end + usize::from(tokens.is(end, ";")),
            tree,
        })
    }
}

impl<'a> Tree<'a> {
    fn at(tokens: &Tokens<'a>, start: usize, mut path: Path<'a>, depth: usize) -> Option<Self> {
        let mut i = start;
        if let Some((own, end)) = Path::at(tokens, start) {
            path.rooted |= own.rooted;
            if own.bare() != Some("self") || path.segments.is_empty() {
                path.segments.extend(own.segments);
            }
            if !tokens.is(end, "::") {
                let alias = tokens.word(end + 1).filter(|_| tokens.is(end, "as"));
                let shape = Shape::Name(alias.unwrap_or(path.last()));
                return Some(Self {
                    tokens: start..end + 2 * usize::from(alias.is_some()),
                    path,
                    shape,
                });
            }
            i = end;
        }
        i += usize::from(tokens.is(i, "::"));
        let shape = match tokens.text(i) {
            "*" => Shape::Glob,
            "{" if depth < MAX_DEPTH => {
                let item = |part: Range<usize>| {
                    Self::at(tokens, part.start, path.clone(), depth + 1)
                        .filter(|item| item.tokens == part)
                };
                Shape::Group {
                    open: i,
                    items: tokens
                        .list(i)
                        .into_iter()
                        .map(item)
                        .collect::<Option<_>>()?,
                }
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
