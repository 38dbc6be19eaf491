//! What a return type, as written, allows a probe to do with the result.

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use quote::{quote, ToTokens};
use syn::visit_mut::{self, VisitMut};
use syn::{GenericArgument, PathArguments, Type, TypeParamBound};

use crate::tokens::{is_punct, is_word, stream, ungroup};

/// Whether a type is surely no `Result` and hides no lifetime, which spares the compiler a question
/// for each function.
fn is_plain(name: &Ident) -> bool {
    const PLAIN: &str = " bool char f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize Box Option String Vec ";
    PLAIN.contains(&format!(" {name} "))
}

pub enum Output {
    Unit,
    Never,
    /// An `impl Trait` that the body's types depend on: naming the result as `_` would change how
    /// they are inferred.
    Opaque,
    /// A type with `_` for each `impl Trait` inside. What those hide may not be inferred yet, so is
    /// not looked at.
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
        let (mut erased, mut eraser) = (
            syn::parse2(ty.to_token_stream()).ok()?,
            Eraser {
                hides_closure: false,
            },
        );
        eraser.visit_type_mut(&mut erased);
        // No signature reaches a closure through `Ok(…)` in any case, and a `Result`'s outcome is
        // worth seeing.
        let is_result = matches!(ty, Type::Path(ty) if ty.path.segments.iter().any(|name| name.ident == "Result"));
        let ty = erased.into_token_stream();
        ((is_result || !eraser.hides_closure) && !has_opaque(ty.clone()))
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
        let found = match token {
            TokenTree::Group(group) => borrows(group.stream()),
            TokenTree::Ident(name) if after_tick && name == "_" => Borrows::Yes,
            TokenTree::Ident(name) if !after_tick && name != "Self" && !is_plain(name) => {
                Borrows::Perhaps
            }
            _ if is_punct(token, '&')
                && !tokens
                    .get(index + 1)
                    .is_some_and(|next| is_punct(next, '\'')) =>
            {
                Borrows::Yes
            }
            _ => Borrows::No,
        };
        verdict = verdict.max(found);
    }
    verdict
}

/// A type without its parentheses, visible or not.
pub fn peel(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => peel(&group.elem),
        Type::Paren(paren) => peel(&paren.elem),
        _ => ty,
    }
}

/// The `A` and `B` of `path::Name<'a, A, B>`.
pub fn type_arguments(ty: &Type) -> impl Iterator<Item = &Type> {
    let last = if let Type::Path(path) = ty {
        path.path.segments.last()
    } else {
        None
    };
    last.into_iter()
        .flat_map(generic_arguments)
        .filter_map(|argument| match argument {
            GenericArgument::Type(ty) => Some(ty),
            _ => None,
        })
}

pub fn generic_arguments(segment: &syn::PathSegment) -> impl Iterator<Item = &GenericArgument> {
    let list = if let PathArguments::AngleBracketed(list) = &segment.arguments {
        Some(&list.args)
    } else {
        None
    };
    list.into_iter().flatten()
}

fn has_opaque(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| match &token {
        TokenTree::Group(group) => has_opaque(group.stream()),
        _ => is_word(&token, "impl"),
    })
}

struct Eraser {
    /// A closure takes its signature from an `Fn` bound, which `_` would lose.
    hides_closure: bool,
}

impl VisitMut for Eraser {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        let Type::ImplTrait(opaque) = ty else {
            return visit_mut::visit_type_mut(self, ty);
        };
        self.hides_closure |= opaque.bounds.iter().any(|bound| {
            let last = if let TypeParamBound::Trait(bound) = bound { bound.path.segments.last() } else { None };
            last.is_some_and(|last| matches!(&last.arguments, PathArguments::Parenthesized(f) if !f.inputs.is_empty()))
        });
        *ty = Type::Verbatim(quote!(_));
    }
}
