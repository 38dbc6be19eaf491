//! Questions about the places and patterns in a body, which only its syntax can answer.
//!
//! The CLI compiles this file too.

use proc_macro2::Ident;
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Pat, PatIdent, UnOp};

/// An expression without its parentheses, visible or not.
pub fn peeled(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(inner) => peeled(&inner.expr),
        Expr::Group(inner) => peeled(&inner.expr),
        _ => expr,
    }
}

/// The variable that this expression is. Constants and statics go by their capitals.
pub fn variable(expr: &Expr) -> Option<&Ident> {
    match peeled(expr) {
        Expr::Path(path) => path.path.get_ident().filter(|name| is_variable(name)),
        _ => None,
    }
}

/// A variable's name as it is written. `#[async_trait]` renames `self`.
pub fn name_of(variable: &Ident) -> String {
    variable.to_string().replace("__self", "self")
}

/// The place that this one is a part of.
pub fn container(place: &Expr) -> Option<&Expr> {
    match peeled(place) {
        Expr::Field(field) => Some(&field.base),
        Expr::Index(index) => Some(&index.expr),
        Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => Some(&unary.expr),
        _ => None,
    }
}

/// Whether it may name a place, which a function would move out of. A macro may be anything.
pub fn is_place(expr: &Expr) -> bool {
    container(expr).is_some() || matches!(peeled(expr), Expr::Path(_) | Expr::Macro(_))
}

/// The variable in which a place lies.
pub fn root(place: &Expr) -> Option<&Ident> {
    variable(place).or_else(|| root(container(place)?))
}

/// Whether reading this place again runs none of the user's code, such as a `Deref` or an `Index`.
/// That holds for a variable, and for a field of `self`.
pub fn is_steady(place: &Expr) -> bool {
    match peeled(place) {
        Expr::Field(field) => variable(&field.base).is_some_and(|base| name_of(base) == "self"),
        _ => variable(place).is_some(),
    }
}

/// The smallest steady place that holds this one.
pub fn steady_part(place: &Expr) -> Option<&Expr> {
    if is_steady(place) {
        Some(peeled(place))
    } else {
        steady_part(container(place)?)
    }
}

/// Whether working it out calls nothing that is named, and has no effect.
pub fn is_simple(expr: &Expr) -> bool {
    match peeled(expr) {
        Expr::Lit(_) | Expr::Path(_) => true,
        Expr::Binary(binary) => is_simple(&binary.left) && is_simple(&binary.right),
        Expr::Cast(cast) => is_simple(&cast.expr),
        Expr::Field(field) => is_simple(&field.base),
        Expr::Index(index) => is_simple(&index.expr) && is_simple(&index.index),
        Expr::Unary(unary) => is_simple(&unary.expr),
        _ => false,
    }
}

/// Whether the source already shows its value, as with `-1`, `None` or `Some(x)`.
pub fn is_spelled_out(expr: &Expr) -> bool {
    match peeled(expr) {
        Expr::Lit(_) | Expr::Struct(_) => true,
        Expr::Array(array) => array.elems.iter().all(is_spelled_out),
        Expr::Call(call) => is_spelled_out(&call.func),
        Expr::Cast(cast) => is_spelled_out(&cast.expr),
        Expr::Path(path) => path.path.segments.last().is_some_and(|last| {
            let name = last.ident.to_string();
            name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase)
        }),
        Expr::Reference(reference) => is_spelled_out(&reference.expr),
        Expr::Unary(unary) => is_spelled_out(&unary.expr),
        _ => false,
    }
}

/// Whether a `let` of it may keep a temporary alive, as it does that of `(1, &lock())`.
pub fn may_extend_a_temporary(expr: &Expr) -> bool {
    match peeled(expr) {
        Expr::Call(call) if !is_spelled_out(&call.func) => false,
        Expr::Await(_) | Expr::MethodCall(_) | Expr::Try(_) => false,
        other => other.to_token_stream().to_string().contains(['&', '!']),
    }
}

/// The names and numbers in some code.
pub fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_alphanumeric() && c != '_')
}

/// Takes each `mut` off the variables of a pattern, and gives them as they were.
pub fn take_mutability(pattern: &mut Pat) -> Vec<PatIdent> {
    struct Freeze;

    impl VisitMut for Freeze {
        fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
            if binding.by_ref.is_none() {
                binding.mutability = None;
            }
            visit_mut::visit_pat_ident_mut(self, binding);
        }

        fn visit_expr_mut(&mut self, _: &mut Expr) {}
    }

    let written = bindings(pattern);
    Freeze.visit_pat_mut(pattern);
    written
}

/// What a pattern binds, each name once.
pub fn bindings(pattern: &mut Pat) -> Vec<PatIdent> {
    let mut found = Bindings(Vec::new());
    found.visit_pat_mut(pattern);
    found.0
}

struct Bindings(Vec<PatIdent>);

impl VisitMut for Bindings {
    fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
        let is_new = self.0.iter().all(|known| known.ident != binding.ident);
        if is_new && is_variable(&binding.ident) {
            self.0.push(binding.clone());
        }
        visit_mut::visit_pat_ident_mut(self, binding);
    }

    fn visit_expr_mut(&mut self, _: &mut Expr) {}
    fn visit_type_mut(&mut self, _: &mut syn::Type) {}
}

fn is_variable(name: &Ident) -> bool {
    !name.to_string().starts_with(char::is_uppercase)
}
