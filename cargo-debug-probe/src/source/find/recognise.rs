//! One pass over a file's tokens that finds each probe, and the bytes that go with it.

use std::ops::Range;

use super::cuts::{self, Cut, Gap};
use super::effects::Effects;
use super::imports::{Import, MAX_DEPTH, Path, Shape, Tree};
use super::scopes::{Meaning, Scopes};
use super::tokens::{Class, Tokens};
use super::{HELPER, Kind, Obstacle, Probe, items};

pub struct Recogniser<'a, 't> {
    tokens: &'t Tokens<'a>,
    scopes: &'t Scopes<'a, 't>,
    effects: Effects<'a, 't>,
    /// The end of each probed item around the current token, and whether its attribute brings
    /// `probe!` in.
    probed: Vec<(usize, bool)>,
    /// Whether this file defines or imports the helper, so that a bare mention is not some
    /// variable.
    has_helper: bool,
}

/// What is ours in one part of an attribute.
enum Share {
    Nothing,
    Some(Vec<Cut>),
    All,
}

impl<'a, 't> Recogniser<'a, 't> {
    pub fn probes(tokens: &'t Tokens<'a>, scopes: &'t Scopes<'a, 't>) -> Vec<Probe> {
        let mut this = Self {
            tokens,
            scopes,
            effects: Effects::new(tokens),
            probed: Vec::new(),
            has_helper: false,
        };
        let imports_helper = |import: &Import| {
            import
                .tree
                .leaves()
                .iter()
                .any(|leaf| leaf.path.last() == HELPER)
        };
        this.has_helper = scopes.imports.iter().any(imports_helper)
            || (0..tokens.len()).any(|i| this.helper(i).is_some());
        let mut probes = Vec::new();
        let mut i = 0;
        while i < tokens.len() {
            while this.probed.pop_if(|(end, _)| *end <= i).is_some() {}
            let (probe, next) = this.step(i);
            probes.extend(probe);
            i = next;
        }
        probes
    }

    /// The probe that starts at token `i`, and where to look next.
    fn step(&mut self, i: usize) -> (Option<Probe>, usize) {
        let (tokens, imports) = (self.tokens, &self.scopes.imports);
        if let Ok(index) = imports.binary_search_by_key(&i, |import| import.tokens.start) {
            return (self.import(&imports[index]), imports[index].tokens.end);
        }
        if tokens.is(i, "#") {
            let open = i + 1 + usize::from(tokens.is(i + 1, "!"));
            if tokens.is(open, "[") {
                return (self.attribute(i, open), tokens.after(open));
            }
        }
        if let Some(body) = self.helper(i) {
            let end = tokens.after(body)
                + usize::from(!tokens.is(body, "{") && tokens.is(tokens.after(body), ";"));
            let cuts = cuts::with_docs(tokens, items::start(tokens, i)..end, i..end, Gap::Item);
            return (Some(self.probe(Kind::Helper, i..end, cuts)), end);
        }
        // Before a path that starts with `::`, a keyword is not its first segment.
        let keyword = matches!(tokens.text(i), "return" | "break" | "in" | "else" | "match");
        match Path::at(tokens, i).filter(|_| !keyword) {
            Some((path, end)) => self
                .call(&path, i, end)
                .map_or((None, end), |(probe, end)| (Some(probe), end)),
            None => (None, i + 1),
        }
    }

    fn probe(&self, kind: Kind, span: Range<usize>, cuts: Vec<Cut>) -> Probe {
        let range = self.tokens.bytes(span);
        Probe {
            kind,
            reach: range.clone(),
            range,
            line: 0,
            name: None,
            file: None,
            obstacle: None,
            cuts,
        }
    }

    fn import(&self, import: &Import<'a>) -> Option<Probe> {
        let keyword = import.tokens.start;
        let cuts = match self.share_of_tree(&import.tree, keyword) {
            Share::Nothing => return None,
            Share::Some(cuts) => cuts,
            Share::All => cuts::with_docs(
                self.tokens,
                items::start(self.tokens, keyword)..import.tokens.end,
                0..0,
                Gap::Item,
            ),
        };
        Some(self.probe(Kind::Import, import.tokens.clone(), cuts))
    }

    fn share_of_tree(&self, tree: &Tree<'a>, at: usize) -> Share {
        let tokens = self.tokens;
        let Shape::Group { open, items } = &tree.shape else {
            let ours = match (self.scopes.resolve(&tree.path, at), &tree.shape) {
                (Meaning::Helper, Shape::Glob) => false,
                (Meaning::Helper, Shape::Name(name)) if self.is_module_in_use(&tree.path, name) => {
                    false
                }
                (meaning, _) => meaning > Meaning::Foreign,
            };
            return if ours { Share::All } else { Share::Nothing };
        };
        let shares: Vec<_> = items
            .iter()
            .map(|item| (item.tokens.clone(), self.share_of_tree(item, at)))
            .collect();
        let staying: Vec<_> = shares
            .iter()
            .filter(|(_, share)| !matches!(share, Share::All))
            .collect();
        let group = *open..tokens.after(*open);
        match staying[..] {
            // The braces were only there to let ours in.
            [(one, Share::Nothing)]
                if shares.len() > 1
                    && !tokens.is(one.start, "self")
                    && tokens.comments(tokens.bytes(group.clone())).is_empty() =>
            {
                let (group, one) = (tokens.bytes(group), tokens.bytes(one.clone()));
                Share::Some(
                    [group.start..one.start, one.end..group.end]
                        .map(|range| Cut {
                            range,
                            gap: Gap::Exact,
                        })
                        .into(),
                )
            }
            _ => self.share_of_list(shares),
        }
    }

    /// Whether this import is of a module that is called like the helper, and the file takes
    /// something else from it.
    fn is_module_in_use(&self, path: &Path<'a>, name: &str) -> bool {
        let tokens = self.tokens;
        let starts_path =
            |i| tokens.is(i, name) && tokens.before(i) != "::" && tokens.is(i + 1, "::");
        !path.segments.ends_with(&[HELPER, HELPER])
            && (0..tokens.len())
                .any(|i| starts_path(i) && tokens.word(i + 2).is_some_and(|item| item != HELPER))
    }

    fn share_of_list(&self, shares: Vec<(Range<usize>, Share)>) -> Share {
        let parts: Vec<_> = shares
            .iter()
            .map(|(part, share)| (part.clone(), matches!(share, Share::All)))
            .collect();
        if !parts.is_empty() && parts.iter().all(|(_, goes)| *goes) {
            return Share::All;
        }
        let mut cuts = cuts::from_list(self.tokens, &parts);
        cuts.extend(shares.into_iter().flat_map(|(_, share)| {
            if let Share::Some(cuts) = share {
                cuts
            } else {
                Vec::new()
            }
        }));
        if cuts.is_empty() {
            Share::Nothing
        } else {
            Share::Some(cuts)
        }
    }

    fn attribute(&mut self, hash: usize, open: usize) -> Option<Probe> {
        let tokens = self.tokens;
        let (end, mut arguments) = (tokens.after(open), Vec::new());
        let cuts = match self.share_of_attribute(open + 1, end, &mut arguments, 0) {
            Share::Nothing => return None,
            Share::Some(cuts) => cuts,
            Share::All => vec![Cut {
                range: tokens.bytes(hash..end),
                gap: Gap::Inline,
            }],
        };
        let parts: Vec<_> = arguments
            .iter()
            .flat_map(|&open| tokens.list(open))
            .map(|part| part.start)
            .collect();
        let setting = |key| {
            parts
                .iter()
                .find(|&&i| tokens.is(i, key))
                .and_then(|i| tokens.string(i + 2))
        };
        // In a file that is mid-edit, the body may have no end.
        let item_end = items::body(tokens, end)
            .map_or(end, |body| tokens.partner(body).unwrap_or(tokens.len()));
        self.probed
            .push((item_end, !parts.iter().any(|&i| tokens.is(i, "no_import"))));
        let evaluated = parts
            .iter()
            .filter(|&&i| matches!(tokens.text(i), "fields" | "watch") && tokens.is(i + 1, "("));
        Some(Probe {
            name: setting("name"),
            file: setting("file"),
            obstacle: evaluated.into_iter().find_map(|i| self.effect(i + 1)),
            reach: tokens.bytes(hash..item_end),
            ..self.probe(Kind::Attribute, hash..end, cuts)
        })
    }

    /// Looks through `cfg_attr`, and notes the opening parenthesis of our arguments.
    fn share_of_attribute(
        &self,
        i: usize,
        item: usize,
        arguments: &mut Vec<usize>,
        depth: usize,
    ) -> Share {
        let tokens = self.tokens;
        let Some((path, end)) = Path::at(tokens, i) else {
            return Share::Nothing;
        };
        if path.bare() == Some("cfg_attr") && tokens.is(end, "(") && depth < MAX_DEPTH {
            let share = |part: Range<usize>| {
                (
                    part.clone(),
                    self.share_of_attribute(part.start, item, arguments, depth + 1),
                )
            };
            return self.share_of_list(tokens.list(end).into_iter().skip(1).map(share).collect());
        }
        if !self
            .scopes
            .is_attribute(&path, i, items::takes_probe(tokens, item))
        {
            return Share::Nothing;
        }
        arguments.extend(tokens.is(end, "(").then_some(end));
        Share::All
    }

    /// The body of the `debug_bug` function or macro whose keyword is token `i`.
    fn helper(&self, i: usize) -> Option<usize> {
        let tokens = self.tokens;
        match tokens.text(i) {
            "macro_rules"
                if tokens.is(i + 2, HELPER) && tokens.class(i + 3) == Some(Class::Open) =>
            {
                Some(i + 3)
            }
            // A test of this name takes nothing, and a method is somebody's interface.
            "fn" if tokens.is(i + 1, HELPER) => {
                let parameters = tokens.siblings(i).find(|&i| tokens.is(i, "("))?;
                let is_method = tokens
                    .list(parameters)
                    .first()?
                    .clone()
                    .any(|i| tokens.is(i, "self"));
                items::body(tokens, i).filter(|_| !is_method)
            }
            _ => None,
        }
    }

    /// The `probe!` or helper call whose path is `start..end`, and the token after it.
    fn call(&self, path: &Path<'a>, start: usize, end: usize) -> Option<(Probe, usize)> {
        let tokens = self.tokens;
        let is_macro = tokens.is(end, "!") && tokens.class(end + 1) == Some(Class::Open);
        let is_argument =
            matches!(tokens.before(start), "(" | ",") && matches!(tokens.text(end), ")" | ",");
        if matches!(tokens.before(start), "." | "fn" | "$" | "::")
            || !(is_macro || tokens.is(end, "(") || is_argument)
        {
            return None;
        }
        let open = end + usize::from(is_macro);
        let has_file = tokens.is(open + 1, "file") && tokens.is(open + 2, ":");
        let is_helper = (self.has_helper || path.last() == HELPER)
            && self.scopes.resolve(path, start) == Meaning::Helper;
        let kind = if is_helper && is_argument && self.has_helper {
            let probe = self.probe(Kind::HelperCall, start..end, Vec::new());
            return Some((
                Probe {
                    obstacle: Some(Obstacle::ValueUsed),
                    ..probe
                },
                end,
            ));
        } else if is_helper && !is_argument && !tokens.is(open + 1, ")") {
            Kind::HelperCall
        } else {
            let reads_like_ours = has_file || tokens.class(open + 1) == Some(Class::String);
            let imported = self.probed.last().map(|&(_, imported)| imported);
            (is_macro && self.scopes.is_macro(path, start, imported, reads_like_ours))
                .then_some(Kind::Macro)?
        };
        let call = start..tokens.after(open);
        let cuts = self.cuts_of_call(kind, call.clone());
        let event = tokens
            .list(open)
            .get(usize::from(has_file))
            .map(|part| part.start);
        let probe = Probe {
            name: event.and_then(|i| tokens.string(i)),
            file: tokens.string(open + 3).filter(|_| has_file),
            obstacle: cuts.clone().err().or_else(|| self.effect(open)),
            ..self.probe(kind, call.clone(), cuts.unwrap_or_default())
        };
        Some((probe, call.end))
    }

    fn effect(&self, open: usize) -> Option<Obstacle> {
        self.effects
            .first(open)
            .map(|argument| Obstacle::Effect(argument.to_owned()))
    }

    fn cuts_of_call(&self, kind: Kind, call: Range<usize>) -> Result<Vec<Cut>, Obstacle> {
        let tokens = self.tokens;
        let whole = if kind == Kind::HelperCall {
            self.with_discarded_result(call.clone())
        } else {
            call.clone()
        };
        let start = items::attributes_start(tokens, whole.start);
        let end = whole.end + usize::from(tokens.is(whole.end, ";"));
        if let Some(repetition) = items::repetition(tokens, start) {
            let inside = repetition.start + 2..tokens.after(repetition.start + 1) - 1;
            let separated = tokens.text(inside.end + 1) == "," && repetition.end == inside.end + 3;
            if inside == (start..end) && !separated {
                return Ok(cuts::with_docs(tokens, repetition, call, Gap::Statement));
            } else if !(inside.start..start)
                .chain(end..inside.end)
                .any(|i| tokens.is(i, "$"))
            {
                return Err(Obstacle::Repetition);
            }
        }
        if kind == Kind::HelperCall && items::is_result(tokens, whole.clone()) {
            return Err(Obstacle::ValueUsed);
        }
        // A macro that is left with no tokens at all no longer expands to an expression.
        let is_tail = tokens.is(end, "}")
            && !tokens
                .parent(start)
                .is_some_and(|open| items::is_macro_group(tokens, open));
        let is_braced = tokens.before(end) == "}" && !matches!(tokens.text(end), "." | "?" | "}");
        if items::starts_statement(tokens, start) && (end > whole.end || is_tail || is_braced) {
            return Ok(cuts::with_docs(tokens, start..end, call, Gap::Statement));
        }
        // `probe!` gives `()`. Of the helper we only know that where its value is thrown away.
        let discarded = matches!(tokens.before(start), "=>" | "|" | "||" | "{" | ";" | "}")
            && matches!(tokens.text(whole.end), "," | ";" | ")" | "}");
        if kind == Kind::HelperCall && !discarded {
            return Err(Obstacle::ValueUsed);
        }
        Ok(vec![Cut {
            range: tokens.bytes(whole),
            gap: Gap::Unit,
        }])
    }

    /// Widens a call over the ways to throw a `Result` away: `let _ = …`, `…?`, `….ok()`,
    /// `….unwrap()`.
    fn with_discarded_result(&self, call: Range<usize>) -> Range<usize> {
        let tokens = self.tokens;
        let mut end = call.end;
        loop {
            end = match (tokens.text(end), tokens.text(end + 1)) {
                ("?", _) => end + 1,
                (".", "await") => end + 2,
                (".", "ok" | "unwrap" | "expect") if tokens.is(end + 2, "(") => {
                    tokens.after(end + 2)
                }
                _ => break,
            };
        }
        let ignored = tokens.before(call.start) == "="
            && tokens.is(call.start.wrapping_sub(2), "_")
            && tokens.is(end, ";");
        if !ignored {
            return call.start..end;
        }
        call.start - 2 - usize::from(tokens.before(call.start - 2) == "let")..end
    }
}
