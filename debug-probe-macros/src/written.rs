//! Small questions about how a body is written, for the walks of `locals` and `waits`.
//!
//! The CLI compiles this file too.

use proc_macro2::{Span, TokenStream};
use quote::{quote, ToTokens};
use syn::{Attribute, BinOp, Expr, Pat};

use super::decisions::Source;
use super::places::{bindings, name_of, peeled, words};

/// How much of an expression is its name, which every record of it repeats.
const CHARS_OF_NAME: usize = 80;

/// The start of some code, as it was written.
pub fn short_text(source: &mut Source, code: &TokenStream) -> String {
    let text = source.text(code);
    match text.char_indices().nth(CHARS_OF_NAME) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
    .replace("__self", "self")
}

/// Whether the source has this token here, so that no other attribute has written it.
pub fn is_written(span: Span, spelling: &str) -> bool {
    span.source_text().map_or(true, |text| {
        text.starts_with(spelling) && text.len() <= spelling.len() + 1
    })
}

pub fn names_in(pattern: &mut Pat) -> Vec<String> {
    let bound = bindings(pattern).into_iter();
    bound.map(|it| name_of(&it.ident)).collect()
}

pub fn names_bound_by(condition: &mut Expr) -> Vec<String> {
    match condition {
        Expr::Let(test) => names_in(&mut test.pat),
        Expr::Binary(both) => [
            names_bound_by(&mut both.left),
            names_bound_by(&mut both.right),
        ]
        .concat(),
        _ => Vec::new(),
    }
}

pub fn start_of(code: &dyn ToTokens) -> Span {
    let first = code.to_token_stream().into_iter().next();
    first.map_or_else(Span::call_site, |token| token.span())
}

pub fn mentions_unsafe(code: &str) -> bool {
    code.contains("unsafe") && words(code).any(|word| word == "unsafe")
}

/// Whether it gives a `&mut`, as `&mut x` and `x.get_mut()` do.
pub fn is_loan(expr: &Expr) -> bool {
    match peeled(expr) {
        Expr::Reference(reference) => reference.mutability.is_some(),
        Expr::MethodCall(call) => {
            let name = call.method.to_string();
            name.ends_with("_mut")
                || name.starts_with("or_")
                || (name == "unwrap" && is_loan(&call.receiver))
        }
        _ => false,
    }
}

pub fn is_comparison(operator: &BinOp) -> bool {
    use BinOp::{Eq, Ge, Gt, Le, Lt, Ne};
    matches!(operator, Eq(_) | Ne(_) | Lt(_) | Le(_) | Gt(_) | Ge(_))
}

/// Whether it is `+=` or its like.
pub fn is_update(operator: &BinOp) -> bool {
    !is_comparison(operator) && operator.to_token_stream().to_string().ends_with('=')
}

/// Those of the expressions that the walk may put inside others.
pub fn attributes_of(expr: &mut Expr) -> Option<&mut Vec<Attribute>> {
    match expr {
        Expr::Async(it) => Some(&mut it.attrs),
        Expr::Await(it) => Some(&mut it.attrs),
        Expr::Call(it) => Some(&mut it.attrs),
        Expr::ForLoop(it) => Some(&mut it.attrs),
        Expr::If(it) => Some(&mut it.attrs),
        Expr::Loop(it) => Some(&mut it.attrs),
        Expr::Macro(it) => Some(&mut it.attrs),
        Expr::Match(it) => Some(&mut it.attrs),
        Expr::MethodCall(it) => Some(&mut it.attrs),
        Expr::Try(it) => Some(&mut it.attrs),
        Expr::While(it) => Some(&mut it.attrs),
        _ => None,
    }
}

pub fn conditions_of(statement: &mut Expr) -> TokenStream {
    attributes_of(statement).map_or_else(TokenStream::new, |it| conditions_among(it))
}

pub fn conditions_among(attributes: &[Attribute]) -> TokenStream {
    let conditions = attributes.iter().filter(|it| it.path().is_ident("cfg"));
    quote!(#(#conditions)*)
}
