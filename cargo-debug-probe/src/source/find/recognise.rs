//! One pass over a file's tokens that finds each probe, and the bytes that go with it.

mod calls;
mod lists;

use std::ops::Range;

use self::lists::Share;
use super::cuts::{self, Cut, Gap};
use super::effects::Effects;
use super::imports::{Import, Path};
use super::lexer::Class;
use super::scopes::{Enclosing, Scopes};
use super::tokens::Tokens;
use super::{HELPER, Obstacle, Probe, ProbeKind, items};

pub struct Recogniser<'a, 't> {
    tokens: &'t Tokens<'a>,
    scopes: &'t Scopes<'a, 't>,
    effects: Effects<'a, 't>,
    /// The items with a probe attribute around the current token, from the outside in.
    probed_items: Vec<ProbedItem>,
    /// Whether this file defines or imports the helper. If not, a bare `debug_bug` is a variable.
    has_helper: bool,
    probes: Vec<Probe>,
}

struct ProbedItem {
    /// The index of its closing brace.
    end: usize,
    attribute: Enclosing,
}

impl<'a, 't> Recogniser<'a, 't> {
    pub fn probes(tokens: &'t Tokens<'a>, scopes: &'t Scopes<'a, 't>) -> Vec<Probe> {
        let mut imported = scopes
            .imports
            .iter()
            .flat_map(|import| import.tree.leaves());
        let imports_helper = imported.any(|leaf| leaf.path.last() == HELPER);
        let defines_helper = (0..tokens.len()).any(|i| helper_body(tokens, i).is_some());
        let mut this = Self {
            tokens,
            scopes,
            effects: Effects::new(tokens),
            probed_items: Vec::new(),
            has_helper: imports_helper || defines_helper,
            probes: Vec::new(),
        };
        let mut i = 0;
        while i < tokens.len() {
            while this.probed_items.last().is_some_and(|item| item.end <= i) {
                this.probed_items.pop();
            }
            i = this.step(i);
        }
        this.probes
    }

    /// Records the probe that starts at token `i`, if one does. Returns where to look next.
    fn step(&mut self, i: usize) -> usize {
        let tokens = self.tokens;
        let imports = &self.scopes.imports;
        if let Ok(index) = imports.binary_search_by_key(&i, |import| import.tokens.start) {
            self.import(&imports[index]);
            return imports[index].tokens.end;
        }
        if tokens.is(i, "#") {
            let open = tokens.skip(i + 1, "!");
            if tokens.is(open, "[") {
                self.attribute(i, open);
                return tokens.after(open);
            }
        }
        if let Some(body) = helper_body(tokens, i) {
            return self.helper(i, body);
        }
        // In `return ::a::b`, the keyword is not the path's first segment.
        if matches!(tokens.text(i), "return" | "break" | "in" | "else" | "match") {
            return i + 1;
        }
        match Path::at(tokens, i) {
            Some((path, end)) => self.path(&path, i..end),
            None => i + 1,
        }
    }

    /// A probe at these tokens, with nothing else known of it.
    fn probe(&self, kind: ProbeKind, span: Range<usize>, cuts: Vec<Cut>) -> Probe {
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

    fn import(&mut self, import: &Import<'a>) {
        let keyword = import.tokens.start;
        let cuts = match self.share_of_tree(&import.tree, keyword) {
            Share::Nothing => return,
            Share::Part(cuts) => cuts,
            Share::All => {
                let item = items::start(self.tokens, keyword)..import.tokens.end;
                cuts::with_docs(self.tokens, item, 0..0, Gap::Item)
            }
        };
        self.probes
            .push(self.probe(ProbeKind::Import, import.tokens.clone(), cuts));
    }

    fn attribute(&mut self, hash: usize, open: usize) {
        let tokens = self.tokens;
        let end = tokens.after(open);
        let mut arguments = Vec::new();
        let cuts = match self.share_of_attribute(open + 1, end, &mut arguments, 0) {
            Share::Nothing => return,
            Share::Part(cuts) => cuts,
            Share::All => vec![Cut {
                range: tokens.bytes(hash..end),
                gap: Gap::Inline,
            }],
        };
        let argument = |key| arguments.iter().copied().find(|&i| tokens.is(i, key));
        // As in `key = "value"`.
        let setting = |key| tokens.string(argument(key)? + 2);
        let obstacle = arguments
            .iter()
            .filter(|&&i| matches!(tokens.text(i), "fields" | "watch") && tokens.is(i + 1, "("))
            .find_map(|i| self.effect(i + 1));
        let item_end = match items::body(tokens, end) {
            // In a file that is mid-edit, the body may have no end.
            Some(body) => tokens.partner(body).unwrap_or(tokens.len()),
            None => end,
        };
        self.probed_items.push(ProbedItem {
            end: item_end,
            attribute: match argument("no_import") {
                Some(_) => Enclosing::ImportsNothing,
                None => Enclosing::ImportsMacro,
            },
        });
        self.probes.push(Probe {
            name: setting("name"),
            file: setting("file"),
            obstacle,
            reach: tokens.bytes(hash..item_end),
            ..self.probe(ProbeKind::Attribute, hash..end, cuts)
        });
    }

    /// Records the helper's definition, and returns the index after it.
    fn helper(&mut self, keyword: usize, body: usize) -> usize {
        let tokens = self.tokens;
        let mut end = tokens.after(body);
        if !tokens.is(body, "{") {
            end = tokens.skip(end, ";");
        }
        let item = items::start(tokens, keyword)..end;
        let cuts = cuts::with_docs(tokens, item, keyword..end, Gap::Item);
        self.probes
            .push(self.probe(ProbeKind::Helper, keyword..end, cuts));
        end
    }

    /// The first effect among the arguments that `open` opens.
    fn effect(&self, open: usize) -> Option<Obstacle> {
        let argument = self.effects.first(open)?;
        Some(Obstacle::Effect(argument.to_owned()))
    }
}

/// The body of the `debug_bug` function or macro whose keyword is token `i`.
fn helper_body(tokens: &Tokens, i: usize) -> Option<usize> {
    match tokens.text(i) {
        "macro_rules" if tokens.is(i + 2, HELPER) && tokens.class(i + 3) == Some(Class::Open) => {
            Some(i + 3)
        }
        "fn" if tokens.is(i + 1, HELPER) => {
            // A function of this name with no parameter is a test, and a method is somebody's
            // interface.
            let parameters = tokens.list(tokens.find_sibling(i, "(")?);
            let mut first = parameters.into_iter().next()?;
            if first.any(|i| tokens.is(i, "self")) {
                return None;
            }
            items::body(tokens, i)
        }
        _ => None,
    }
}
