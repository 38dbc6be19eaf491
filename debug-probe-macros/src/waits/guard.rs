//! Follows a lock's guard through the syntax, to tell when it is dropped.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprAsync, ExprClosure, ExprMethodCall, Macro, Pat, Stmt, UnOp};

use super::names::{self, Call};
use super::{arguments, Sort};
use crate::places::{bindings, peeled, variable, words};

/// Methods that give the guard which is in their receiver.
#[rustfmt::skip]
const PASS_IT_ON: &[&str] = &[
    "context", "expect", "map_err", "ok", "ok_or", "ok_or_else", "unwrap", "unwrap_or_else",
    "with_context",
];

/// The lock whose guard is this expression's value.
pub fn lock_behind(expr: &Expr) -> Option<&ExprMethodCall> {
    let expr = peeled(expr);
    match expr {
        Expr::Await(it) => lock_behind(&it.base),
        Expr::Try(it) => lock_behind(&it.expr),
        Expr::MethodCall(it) if passes_it_on(it) => lock_behind(&it.receiver),
        // As in `Ok(guard) => guard`.
        Expr::Match(it) if it.arms.iter().any(|arm| variable(&arm.body).is_some()) => {
            lock_behind(&it.expr)
        }
        _ => names::lock(expr).map(|(call, _)| call),
    }
}

/// The operand that an expression only looks into, so that it stays where it is.
pub fn looked_into(expr: &mut Expr) -> Option<&mut Expr> {
    match expr {
        Expr::Field(it) => Some(&mut it.base),
        Expr::Index(it) => Some(&mut it.expr),
        Expr::Let(it) => Some(&mut it.expr),
        Expr::Match(it) => Some(&mut it.expr),
        Expr::MethodCall(it) if !passes_it_on(it) => Some(&mut it.receiver),
        Expr::Reference(it) => Some(&mut it.expr),
        Expr::Unary(it) if matches!(it.op, UnOp::Deref(_)) => Some(&mut it.expr),
        _ => None,
    }
}

/// The `drop`s of a variable in these statements, or `None` if they may move it elsewhere.
pub fn drops_of(guard: &Ident, statements: &mut [Stmt]) -> Option<Vec<Span>> {
    let mut uses = Uses::of(guard);
    for statement in statements {
        uses.visit_stmt_mut(statement);
    }
    uses.drops
}

/// Whether an arm of a `match` leaves all that its pattern binds in place until it ends.
pub fn arm_keeps_bindings(pattern: &mut Pat, body: &mut Expr) -> bool {
    bindings(pattern).iter().all(|bound| {
        let mut uses = Uses::of(&bound.ident);
        uses.visit_expr_mut(body);
        uses.drops.is_some_and(|drops| drops.is_empty())
    })
}

/// The same for the block of an `if let` or a `while let`.
pub fn block_keeps_bindings(pattern: &mut Pat, body: &mut Block) -> bool {
    (bindings(pattern).iter())
        .all(|bound| drops_of(&bound.ident, &mut body.stmts).is_some_and(|it| it.is_empty()))
}

fn passes_it_on(call: &ExprMethodCall) -> bool {
    PASS_IT_ON.iter().any(|name| call.method == name)
}

struct Uses<'a> {
    guard: &'a Ident,
    drops: Option<Vec<Span>>,
}

impl<'a> Uses<'a> {
    fn of(guard: &'a Ident) -> Self {
        Self {
            guard,
            drops: Some(Vec::new()),
        }
    }

    fn is_named_in(&self, code: &impl ToTokens) -> bool {
        words(&code.to_token_stream().to_string()).any(|word| self.guard == word)
    }

    /// Code of an unknown syntax keeps the guard if it only looks into it, as in `*guard` or
    /// `guard.len()`.
    fn visit_tokens(&mut self, tokens: TokenStream) {
        let tokens = Vec::from_iter(tokens);
        let is_sign = |index: Option<usize>, signs: &str| {
            let token = index.and_then(|index| tokens.get(index));
            matches!(token, Some(TokenTree::Punct(sign)) if signs.contains(sign.as_char()))
        };
        let only_looks =
            |index: usize| is_sign(index.checked_sub(1), "&*.") || is_sign(Some(index + 1), ".");
        for (index, token) in tokens.iter().enumerate() {
            match token {
                TokenTree::Group(group) => self.visit_tokens(group.stream()),
                TokenTree::Ident(word) if word == self.guard && !only_looks(index) => {
                    self.drops = None;
                }
                _ => {}
            }
        }
    }

    fn is_guard(&self, expr: &Expr) -> bool {
        variable(expr) == Some(self.guard)
    }

    /// Whether the only use of the guard as an operand here leaves it with this function.
    fn keeps_guard(&mut self, node: &mut Expr) -> bool {
        if let Some(call) = Call::of(node) {
            let takes_guard = call.arguments.first().is_some_and(|it| self.is_guard(it));
            if takes_guard && call.name == "drop" {
                self.drops
                    .iter_mut()
                    .for_each(|it| it.push(call.name.span()));
                return true;
            }
            // A condition variable gives the guard back.
            if takes_guard && call.sort() == Some(Sort::Condvar) {
                return true;
            }
        }
        match node {
            // Any other assignment drops the guard, unless that has been done.
            Expr::Assign(assignment) => {
                let is_gone = self.drops.as_ref().is_some_and(|drops| !drops.is_empty());
                self.is_guard(&assignment.left) && (is_gone || self.is_named_in(&assignment.right))
            }
            _ => looked_into(node).is_some_and(|operand| self.is_guard(operand)),
        }
    }
}

impl VisitMut for Uses<'_> {
    fn visit_expr_mut(&mut self, node: &mut Expr) {
        if self.is_guard(node) || (captures_by_value(node) && self.is_named_in(node)) {
            self.drops = None;
        } else if matches!(node, Expr::Closure(_) | Expr::Async(_)) {
            // A `drop` in there has captured the guard.
            let before = self.drops.as_ref().map(Vec::len);
            visit_mut::visit_expr_mut(self, node);
            self.drops = self.drops.take().filter(|it| Some(it.len()) == before);
        } else if self.keeps_guard(node) {
            visit_mut::visit_expr_mut(&mut Others(self), node);
        } else {
            visit_mut::visit_expr_mut(self, node);
        }
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        if let Some(arms) = arguments::arms(call) {
            for mut arm in arms {
                self.visit_tokens(arm.head);
                self.visit_expr_mut(&mut arm.body);
            }
        } else if let Some(values) = arguments::values(call) {
            let takes_them = arguments::name(call) == "vec";
            for mut value in values {
                if takes_them || !self.is_guard(&value) {
                    self.visit_expr_mut(&mut value);
                }
            }
        } else {
            self.visit_tokens(call.tokens.clone());
        }
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}

fn captures_by_value(expr: &Expr) -> bool {
    match expr {
        Expr::Async(ExprAsync { capture, .. }) | Expr::Closure(ExprClosure { capture, .. }) => {
            capture.is_some()
        }
        _ => false,
    }
}

/// Visits the operands of an expression, but for the guard itself.
struct Others<'u, 'a>(&'u mut Uses<'a>);

impl VisitMut for Others<'_, '_> {
    fn visit_expr_mut(&mut self, operand: &mut Expr) {
        if !self.0.is_guard(operand) {
            self.0.visit_expr_mut(operand);
        }
    }
}
