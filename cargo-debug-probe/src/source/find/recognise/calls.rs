//! Recognises `probe!(…)` and calls to the helper, and works out how each can be removed.

use std::ops::Range;

use super::Recogniser;
use crate::source::find::cuts::{self, Cut, Gap};
use crate::source::find::imports::Path;
use crate::source::find::items::{self, Repetition};
use crate::source::find::lexer::Class;
use crate::source::find::scopes::{Enclosing, Meaning};
use crate::source::find::tokens::Tokens;
use crate::source::find::{HELPER, Obstacle, Probe, ProbeKind};

impl<'a> Recogniser<'a, '_> {
    /// Records the call that this path begins, if it is ours. Returns where to look next.
    pub(super) fn path(&mut self, path: &Path<'a>, span: Range<usize>) -> usize {
        let tokens = self.tokens;
        let Range { start, end } = span;
        let is_macro = tokens.is(end, "!") && tokens.class(end + 1) == Some(Class::Open);
        let is_call = is_macro || tokens.is(end, "(");
        let is_argument =
            matches!(tokens.before(start), "(" | ",") && matches!(tokens.text(end), ")" | ",");
        let stands_alone = !matches!(tokens.before(start), "." | "fn" | "$" | "::");
        if !stands_alone || !(is_call || is_argument) {
            return end;
        }
        let is_helper = (self.has_helper || path.last() == HELPER)
            && self.scopes.resolve(path, start) == Meaning::Helper;
        if is_argument {
            // As in `names.for_each(debug_bug)`.
            if is_helper && self.has_helper {
                self.probes.push(Probe {
                    obstacle: Some(Obstacle::ValueUsed),
                    ..self.probe(ProbeKind::HelperCall, span, Vec::new())
                });
            }
            return end;
        }
        let open = if is_macro { end + 1 } else { end };
        let has_arguments = !tokens.is(open + 1, ")");
        if is_helper && has_arguments {
            self.call(ProbeKind::HelperCall, start, open)
        } else if is_macro && self.is_our_macro(path, start, open) {
            self.call(ProbeKind::Macro, start, open)
        } else {
            end
        }
    }

    fn is_our_macro(&self, path: &Path<'a>, start: usize, open: usize) -> bool {
        let reads_like_ours =
            names_file(self.tokens, open) || self.tokens.class(open + 1) == Some(Class::String);
        let enclosing = self
            .probed_items
            .last()
            .map_or(Enclosing::NoAttribute, |item| item.attribute);
        self.scopes
            .is_macro(path, start, enclosing, reads_like_ours)
    }

    /// Records the call whose arguments `open` opens, and returns the index after it.
    fn call(&mut self, kind: ProbeKind, start: usize, open: usize) -> usize {
        let tokens = self.tokens;
        let call = start..tokens.after(open);
        let mut probe = self.probe(kind, call.clone(), Vec::new());
        let mut arguments = tokens.list(open).into_iter();
        if names_file(tokens, open) {
            // As in `file: "name"`.
            probe.file = arguments
                .next()
                .and_then(|file| tokens.string(file.start + 2));
        }
        probe.name = arguments
            .next()
            .and_then(|event| tokens.string(event.start));
        match cuts_of_call(tokens, kind, call.clone()) {
            Ok(cuts) => {
                probe.cuts = cuts;
                probe.obstacle = self.effect(open);
            }
            Err(obstacle) => probe.obstacle = Some(obstacle),
        }
        self.probes.push(probe);
        call.end
    }
}

/// Whether the arguments that `open` opens begin with `file:`.
fn names_file(tokens: &Tokens, open: usize) -> bool {
    tokens.is(open + 1, "file") && tokens.is(open + 2, ":")
}

fn cuts_of_call(
    tokens: &Tokens,
    kind: ProbeKind,
    call: Range<usize>,
) -> Result<Vec<Cut>, Obstacle> {
    let is_helper = kind == ProbeKind::HelperCall;
    let expression = if is_helper {
        with_discarded_result(tokens, call.clone())
    } else {
        call.clone()
    };
    // The call as a statement, with its attributes and its semicolon.
    let start = items::attributes_start(tokens, expression.start);
    let end = tokens.skip(expression.end, ";");

    if let Some(repetition) = items::repetition(tokens, start) {
        let Repetition {
            whole,
            inside,
            has_commas,
        } = repetition;
        if inside == (start..end) && !has_commas {
            return Ok(cuts::with_docs(tokens, whole, call, Gap::Statement));
        }
        let mut rest = (inside.start..start).chain(end..inside.end);
        if !rest.any(|i| tokens.is(i, "$")) {
            return Err(Obstacle::Repetition);
        }
    }
    if is_helper && items::is_result(tokens, expression.clone()) {
        return Err(Obstacle::ValueUsed);
    }

    let has_semicolon = end > expression.end;
    // A macro's rule that is left with no tokens does not expand to an expression.
    let is_in_macro = tokens
        .parent(start)
        .is_some_and(|open| items::is_macro_group(tokens, open));
    let is_tail = tokens.is(end, "}") && !is_in_macro;
    // `probe! { … }` needs no semicolon.
    let is_braced = tokens.before(end) == "}" && !matches!(tokens.text(end), "." | "?" | "}");
    if items::starts_statement(tokens, start) && (has_semicolon || is_tail || is_braced) {
        return Ok(cuts::with_docs(tokens, start..end, call, Gap::Statement));
    }

    // `probe!` gives `()`. The helper may give anything, so `()` replaces it only where its value
    // is thrown away.
    let is_discarded = matches!(tokens.before(start), "=>" | "|" | "||" | "{" | ";" | "}")
        && matches!(tokens.text(expression.end), "," | ";" | ")" | "}");
    if is_helper && !is_discarded {
        return Err(Obstacle::ValueUsed);
    }
    Ok(vec![Cut {
        range: tokens.bytes(expression),
        gap: Gap::Unit,
    }])
}

/// Widens a call over the ways to throw a `Result` away: `let _ = …`, `…?`, `….ok()`,
/// `….unwrap()`.
fn with_discarded_result(tokens: &Tokens, call: Range<usize>) -> Range<usize> {
    let Range { mut start, mut end } = call;
    loop {
        end = match (tokens.text(end), tokens.text(end + 1)) {
            ("?", _) => end + 1,
            (".", "await") => end + 2,
            (".", "ok" | "unwrap" | "expect") if tokens.is(end + 2, "(") => tokens.after(end + 2),
            _ => break,
        };
    }
    if tokens.back(start, 2) == "_" && tokens.before(start) == "=" && tokens.is(end, ";") {
        start -= 2;
        if tokens.before(start) == "let" {
            start -= 1;
        }
    }
    start..end
}
