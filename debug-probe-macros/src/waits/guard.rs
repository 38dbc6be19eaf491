//! Follows a lock's guard through the syntax, to tell when it is dropped.

use proc_macro2::{Ident, Span};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprMethodCall, Stmt, UnOp};

use super::names::{self, Call};
use super::Sort;
use crate::places::{peeled, variable};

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
    let mut uses = Uses {
        guard,
        drops: Some(Vec::new()),
    };
    for statement in statements {
        uses.visit_stmt_mut(statement);
    }
    uses.drops
}

fn passes_it_on(call: &ExprMethodCall) -> bool {
    PASS_IT_ON.iter().any(|name| call.method == name)
}

struct Uses<'a> {
    guard: &'a Ident,
    drops: Option<Vec<Span>>,
}

impl Uses<'_> {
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
            Expr::Assign(assignment) => self.is_guard(&assignment.left),
            _ => looked_into(node).is_some_and(|operand| self.is_guard(operand)),
        }
    }
}

impl VisitMut for Uses<'_> {
    fn visit_expr_mut(&mut self, node: &mut Expr) {
        if self.is_guard(node) {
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

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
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
