//! What a return type, as written, allows a probe to do with the result.

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use quote::{quote, ToTokens};
use syn::visit_mut::{self, VisitMut};
use syn::{PathArguments, Type, TypeParamBound};

use crate::tokens::{is_punct, is_word, stream, ungroup};
use crate::types::{peel, type_arguments};

/// Whether a type is surely no `Result` and hides no lifetime, which spares the compiler a question
/// for each function.
fn is_plain(name: &Ident) -> bool {
    #[rustfmt::skip]
    const PLAIN: &[&str] = &[
        "bool", "char", "f32", "f64", "i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16",
        "u32", "u64", "u128", "usize", "Box", "Option", "String", "Vec",
    ];
    PLAIN.contains(&name.to_string().as_str())
}

pub enum Output {
    Unit,
    Never,
    /// An `impl Trait` that the body's types depend on: naming the result as `_` would change how
    /// they are inferred.
    Opaque,
    /// A type with `_` for each `impl Trait` inside. Values of those types are not recorded,
    /// because the types may not be inferred yet.
    PartlyOpaque {
        ty: TokenStream,
        error_is_named: bool,
    },
    Named {
        ty: TokenStream,
        may_be_result: bool,
    },
}

/// Whether a result keeps a `&mut` argument borrowed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Borrows {
    No,
    /// Only the compiler knows: a path may hide an elided lifetime.
    Perhaps,
    Yes,
}

impl Output {
    pub fn of(written: &[TokenTree]) -> Self {
        let ty = stream(written);
        let may_be_result = match ungroup(written).first() {
            None => return Self::Unit,
            Some(first) if is_punct(first, '!') => return Self::Never,
            Some(first) if is_word(first, "impl") => return Self::Opaque,
            Some(_) if has_opaque(ty.clone()) => {
                return Self::partly_opaque(ty).unwrap_or(Self::Opaque)
            }
            Some(TokenTree::Group(unit))
                if unit.delimiter() == Delimiter::Parenthesis && unit.stream().is_empty() =>
            {
                return Self::Unit
            }
            Some(TokenTree::Ident(name)) => !is_plain(name),
            Some(first) => is_punct(first, ':') || is_punct(first, '<'),
        };
        Self::Named { ty, may_be_result }
    }

    fn partly_opaque(ty: TokenStream) -> Option<Self> {
        let parsed = syn::parse2(ty).ok()?;
        let ty = Some(peel(&parsed)).filter(|ty| !matches!(ty, Type::ImplTrait(_)))?;
        let error_is_named = !type_arguments(ty)
            .skip(1)
            .any(|ty| has_opaque(ty.to_token_stream()));
        let mut erased = syn::parse2(ty.to_token_stream()).ok()?;
        let mut eraser = Eraser {
            hides_closure: false,
        };
        eraser.visit_type_mut(&mut erased);
        // A closure inside `Ok(…)` gets no signature from the return type anyway, so nothing is
        // lost by erasing it, and the outcome of a `Result` is worth recording.
        let is_result = match ty {
            Type::Path(ty) => ty.path.segments.iter().any(|name| name.ident == "Result"),
            _ => false,
        };
        let ty = erased.into_token_stream();
        let keeps_inference = is_result || !eraser.hides_closure;
        (keeps_inference && !has_opaque(ty.clone()))
            .then_some(Self::PartlyOpaque { ty, error_is_named })
    }

    /// The type to give the result, where one can be written.
    pub fn annotation(&self) -> Option<TokenStream> {
        match self {
            Self::Unit => Some(quote!(())),
            Self::PartlyOpaque { ty, .. } | Self::Named { ty, .. } => Some(ty.clone()),
            Self::Never | Self::Opaque => None,
        }
    }

    pub fn borrows(&self) -> Borrows {
        match self {
            Self::Unit => Borrows::No,
            Self::Named { ty, .. } => borrows(ty.clone()),
            _ => Borrows::Yes,
        }
    }
}

fn borrows(ty: TokenStream) -> Borrows {
    let tokens: Vec<TokenTree> = ty.into_iter().collect();
    let mut verdict = Borrows::No;
    for (index, token) in tokens.iter().enumerate() {
        let after_tick = index > 0 && is_punct(&tokens[index - 1], '\'');
        let before_tick = || {
            tokens
                .get(index + 1)
                .is_some_and(|next| is_punct(next, '\''))
        };
        let found = match token {
            TokenTree::Group(group) => borrows(group.stream()),
            TokenTree::Ident(name) if after_tick && name == "_" => Borrows::Yes,
            TokenTree::Ident(name) if !after_tick && name != "Self" && !is_plain(name) => {
                Borrows::Perhaps
            }
            _ if is_punct(token, '&') && !before_tick() => Borrows::Yes,
            _ => Borrows::No,
        };
        verdict = verdict.max(found);
    }
    verdict
}

fn has_opaque(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| match &token {
        TokenTree::Group(group) => has_opaque(group.stream()),
        _ => is_word(&token, "impl"),
    })
}

/// Replaces each `impl Trait` with `_`.
struct Eraser {
    /// A closure takes its signature from an `Fn` bound, which `_` would lose.
    hides_closure: bool,
}

impl VisitMut for Eraser {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        let Type::ImplTrait(opaque) = ty else {
            return visit_mut::visit_type_mut(self, ty);
        };
        self.hides_closure |= opaque.bounds.iter().any(is_fn_with_arguments);
        *ty = Type::Verbatim(quote!(_));
    }
}

fn is_fn_with_arguments(bound: &TypeParamBound) -> bool {
    let TypeParamBound::Trait(bound) = bound else {
        return false;
    };
    match bound.path.segments.last().map(|last| &last.arguments) {
        Some(PathArguments::Parenthesized(signature)) => !signature.inputs.is_empty(),
        _ => false,
    }
}
