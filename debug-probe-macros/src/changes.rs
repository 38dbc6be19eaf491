//! Guesses which variables a call changes, since a macro cannot see a method's signature.
//!
//! A wrong yes costs a record of an unchanged value, or a site that does not compile and is
//! dropped. The CLI compiles this file too.

use std::collections::HashSet;

use proc_macro2::Span;
use syn::{Expr, ExprMethodCall};

use super::places::{name_of, peeled, root, steady_part, variable};

/// A method whose name starts with one of these words changes something, even through `&self`.
#[rustfmt::skip]
const CHANGES: &[&str] = &[
    "append", "clear", "dedup", "drain", "extend", "fetch", "fill", "insert", "or", "pop", "push",
    "remove", "replace", "resize", "retain", "reverse", "set", "sort", "store", "swap", "truncate",
    "write",
];

/// One that starts with one of these only reads its receiver, uses it up, or keeps it borrowed.
#[rustfmt::skip]
const LEAVES_ALONE: &[&str] = &[
    "abs", "and", "as", "borrow", "build", "by", "bytes", "capacity", "chain", "char", "chars",
    "checked", "chunks", "clone", "cloned", "cmp", "collect", "contains", "copied", "count",
    "ends", "entry", "enumerate", "eq", "expect", "filter", "finish", "first", "flat", "fold",
    "for", "get", "has", "into", "is", "iter", "join", "keys", "last", "leading", "len", "lines",
    "lock", "map", "max", "min", "ok", "overflowing", "partial", "peek", "peekable", "pow",
    "project", "rev", "saturating", "size", "skip", "starts", "strip", "sum", "to", "trailing",
    "trim", "unwrap", "values", "windows", "wrapping", "zip",
];

/// The variables that a body can change.
#[derive(Clone, Default)]
pub struct Changeable {
    /// Those that are declared `mut`.
    pub owned: HashSet<String>,
    /// Those that hold a `&mut`.
    pub lent: HashSet<String>,
}

/// What becomes of a call's result. One that is kept may still borrow what the call changed.
#[derive(Clone, Copy, PartialEq)]
pub enum Result {
    Dropped,
    Kept,
}

pub struct Change<'a> {
    /// What to read afterwards.
    pub place: &'a Expr,
    /// The place that the source names, which lies in that one.
    pub named: &'a Expr,
    /// The method's name, or the argument.
    pub span: Span,
}

impl Changeable {
    /// The changes that an expression makes, apart from those in its blocks and closures.
    pub fn changes<'a>(&self, expr: &'a Expr, result: Result) -> Vec<Change<'a>> {
        let mut search = Search {
            changeable: self,
            result,
            found: Vec::new(),
        };
        search.expr(expr, false);
        search.found
    }

    pub fn has(&self, variable: &str) -> bool {
        self.owned.contains(variable) || self.lent.contains(variable)
    }

    fn holds(&self, place: &Expr) -> bool {
        root(place).is_some_and(|name| self.has(&name_of(name)))
    }
}

struct Search<'a, 'c> {
    changeable: &'c Changeable,
    result: Result,
    found: Vec<Change<'a>>,
}

impl<'a> Search<'a, '_> {
    /// `is_changed` tells whether a later method of the same chain changes what this gives.
    fn expr(&mut self, expr: &'a Expr, is_changed: bool) {
        match peeled(expr) {
            Expr::MethodCall(call) => self.method(call, is_changed),
            Expr::Call(call) if !(self.result == Result::Kept && is_constructor(&call.func)) => {
                call.args.iter().for_each(|it| self.argument(it));
            }
            Expr::Await(inner) => self.expr(&inner.base, is_changed),
            Expr::Try(inner) => self.expr(&inner.expr, is_changed),
            Expr::Let(test) => self.expr(&test.expr, false),
            Expr::Unary(inner) => self.expr(&inner.expr, is_changed),
            _ => {}
        }
    }

    fn method(&mut self, call: &'a ExprMethodCall, is_changed: bool) {
        let name = call.method.to_string();
        let first_word = name.split('_').next().unwrap_or_default();
        let lends = name.ends_with("_mut") || first_word == "drain";
        let is_changed = is_changed || lends || CHANGES.contains(&first_word);
        let only_reads =
            LEAVES_ALONE.contains(&first_word) || (first_word == "split" && name != "split_off");
        let may_change = !lends && !only_reads && self.changeable.holds(&call.receiver);
        if may_change || (is_changed && self.result == Result::Dropped) {
            self.add(&call.receiver, call.method.span());
        }
        self.expr(&call.receiver, is_changed);
        call.args.iter().for_each(|it| self.argument(it));
    }

    fn argument(&mut self, argument: &'a Expr) {
        let lent = &self.changeable.lent;
        match (peeled(argument), variable(argument)) {
            (Expr::Reference(it), _) if it.mutability.is_some() => {
                self.add(&it.expr, it.and_token.span);
            }
            (_, Some(name)) if lent.contains(&name_of(name)) => self.add(argument, name.span()),
            _ => self.expr(argument, false),
        }
    }

    fn add(&mut self, named: &'a Expr, span: Span) {
        if let Some(place) = steady_part(named) {
            self.found.push(Change { place, named, span });
        }
    }
}

/// Whether a function is named like `Some` or `Parser::new`, whose result holds its arguments.
fn is_constructor(function: &Expr) -> bool {
    let Expr::Path(path) = peeled(function) else {
        return false;
    };
    let name = path.path.segments.last().map(|last| last.ident.to_string());
    name.is_some_and(|name| {
        name.starts_with(char::is_uppercase)
            || ["new", "from", "with"]
                .iter()
                .any(|it| name.starts_with(it))
    })
}
