//! A function's parameters: what to record of them, and how to move them in with the body.

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::{quote, ToTokens};
use syn::parse::Parser;
use syn::visit_mut::{self, VisitMut};
use syn::Pat;

use crate::runtime::local;
use crate::tokens::{bracketed, find_outside_angles, is_punct, is_word, rebrace, stream, ungroup};

/// How a parameter holds its value.
#[derive(Clone, Copy, PartialEq)]
pub enum Holds {
    Value,
    Shared,
    /// A `&mut` that only the result can keep borrowed.
    Unique,
    /// A `&'a mut` with a named lifetime. The body may store it in anything that has `'a`.
    UniqueNamed,
}

pub struct Param {
    /// Its name in the signature: `self`, the user's, or ours for a pattern.
    pub name: Ident,
    pub holds: Holds,
    /// Its `#[cfg]` attributes.
    pub conditions: TokenStream,
    /// The names under which it is recorded.
    pub bindings: Vec<Ident>,
    form: Form,
    /// Its `#[allow]` and `#[expect]` attributes.
    lints: TokenStream,
}

enum Form {
    Receiver {
        is_mut: bool,
    },
    Name {
        mutability: Option<TokenTree>,
    },
    /// A pattern, and the same for matching a reference to the value.
    Pattern {
        pattern: TokenStream,
        by_reference: TokenStream,
    },
}

/// Reads the parameters, and gives the list for the new signature. If they are to move into a
/// wrapper, each has a plain name in that list, and no pattern.
pub fn read(list: Group, will_move: bool) -> (Vec<Param>, Group) {
    let tokens: Vec<TokenTree> = list.stream().into_iter().collect();
    let mut rest = tokens.as_slice();
    let mut params = Vec::new();
    let mut declared = Vec::new();
    while !rest.is_empty() {
        let length = find_outside_angles(rest, &|token| is_punct(token, ','))
            .map_or(rest.len(), |comma| comma + 1);
        params.push(Param::read(
            &rest[..length],
            params.len(),
            will_move,
            &mut declared,
        ));
        rest = &rest[length..];
    }
    let list = if will_move {
        rebrace(&list, declared.into_iter().collect())
    } else {
        list
    };
    (params, list)
}

impl Param {
    fn read(
        mut tokens: &[TokenTree],
        index: usize,
        will_move: bool,
        declared: &mut Vec<TokenTree>,
    ) -> Self {
        let mut conditions = TokenStream::new();
        let mut lints = TokenStream::new();
        while let [hash, attribute, rest @ ..] = tokens {
            let Some(inside) =
                bracketed(attribute, Delimiter::Bracket).filter(|_| is_punct(hash, '#'))
            else {
                break;
            };
            let name = inside
                .stream()
                .into_iter()
                .next()
                .map(|name| name.to_string())
                .unwrap_or_default();
            match name.as_str() {
                "cfg" => conditions.extend(stream(&tokens[..2])),
                "allow" | "expect" => lints.extend(stream(&tokens[..2])),
                _ => {}
            }
            // An `#[expect]` moves to the binding that the body sees, where the lint will fire.
            declared.extend(tokens[..2].iter().filter(|_| name != "expect").cloned());
            tokens = rest;
        }
        let end = find_outside_angles(tokens, &|token| {
            is_punct(token, ':') || is_punct(token, ',')
        });
        let (pattern, typed) = tokens.split_at(end.unwrap_or(tokens.len()));
        let ty = ungroup(typed.get(1..).unwrap_or_default());
        let mut param = match ungroup(pattern).as_slice() {
            [how @ .., TokenTree::Ident(name)] if name == "self" => {
                declared.extend_from_slice(tokens);
                let holds = holds(if ty.is_empty() { how } else { &ty });
                let is_mut = how.first().is_some_and(|first| is_word(first, "mut"));
                return Self {
                    conditions,
                    ..Self::new(name.clone(), holds, Vec::new(), Form::Receiver { is_mut })
                };
            }
            [TokenTree::Ident(name)] if name != "_" => Self::named(name, None, &ty),
            [first, TokenTree::Ident(name)] if is_word(first, "mut") => {
                Self::named(name, Some(first.clone()), &ty)
            }
            _ => Self::pattern(stream(pattern), index, will_move),
        };
        declared.push(param.name.clone().into());
        declared.extend_from_slice(typed);
        param.conditions = conditions;
        param.lints = lints;
        param
    }

    fn new(name: Ident, holds: Holds, bindings: Vec<Ident>, form: Form) -> Self {
        Self {
            name,
            holds,
            conditions: TokenStream::new(),
            bindings,
            form,
            lints: TokenStream::new(),
        }
    }

    fn named(name: &Ident, mutability: Option<TokenTree>, ty: &[TokenTree]) -> Self {
        // `#[async_trait]` calls a pattern `__arg1`, which would hide a secret's name from
        // redaction.
        let bindings = if name.to_string().starts_with("__arg") {
            Vec::new()
        } else {
            vec![name.clone()]
        };
        Self::new(name.clone(), holds(ty), bindings, Form::Name { mutability })
    }

    fn pattern(pattern: TokenStream, index: usize, will_move: bool) -> Self {
        let mut rewriter = ByReference {
            bindings: Vec::new(),
        };
        let mut by_reference = TokenStream::new();
        if let Ok(mut parsed) = Pat::parse_single.parse2(pattern.clone()) {
            rewriter.visit_pat_mut(&mut parsed);
            if will_move && !rewriter.bindings.is_empty() {
                by_reference = parsed.into_token_stream();
            }
        }
        let name = local(&format!("__arg{index}"));
        Self::new(
            name,
            Holds::Value,
            rewriter.bindings,
            Form::Pattern {
                pattern,
                by_reference,
            },
        )
    }

    pub fn is_receiver(&self) -> bool {
        matches!(self.form, Form::Receiver { .. })
    }

    /// Whether it is declared as `mut name`.
    pub fn is_mut(&self) -> bool {
        matches!(
            self.form,
            Form::Name {
                mutability: Some(_)
            } | Form::Receiver { is_mut: true }
        )
    }

    pub fn is_pattern(&self) -> bool {
        matches!(self.form, Form::Pattern { .. })
    }

    /// A reference to one of its bindings, for recording.
    pub fn reference_to(&self, binding: &Ident) -> TokenStream {
        match &self.form {
            Form::Pattern { by_reference, .. } if !by_reference.is_empty() => quote!(#binding),
            _ if self.holds == Holds::Value => quote!(&#binding),
            _ => quote!(&*#binding),
        }
    }

    /// A statement that binds the names in a pattern to references, so that they can be recorded.
    pub fn bind_by_reference(&self) -> Option<TokenStream> {
        let Self {
            name,
            conditions,
            bindings,
            form: Form::Pattern { by_reference, .. },
            ..
        } = self
        else {
            return None;
        };
        (!by_reference.is_empty()).then(
            || quote!(#conditions let (#by_reference) = &#name; #(#conditions let _ = #bindings;)*),
        )
    }

    /// Statements that bind the parameter anew from `value`, so that it drops as a parameter does.
    pub fn rebind(&self, value: &TokenStream) -> TokenStream {
        let Self {
            name,
            conditions,
            lints,
            ..
        } = self;
        match &self.form {
            Form::Receiver { .. } => TokenStream::new(),
            Form::Name { mutability } => quote!(#conditions #lints let #mutability #name = #value;),
            // What the pattern does not move out stays in the first variable, and drops just after
            // the bindings.
            Form::Pattern { pattern, .. } => {
                quote!(#conditions let mut #name = #value; #conditions #lints let #pattern = #name;)
            }
        }
    }
}

fn holds(ty: &[TokenTree]) -> Holds {
    // `#[async_trait]` names each elided lifetime `'life0`, `'life1` and so on.
    let was_elided = |name: String| {
        name == "_"
            || name
                .strip_prefix("life")
                .is_some_and(|n| n.parse::<u8>().is_ok())
    };
    match ty {
        [first, ..] if !is_punct(first, '&') => Holds::Value,
        [] => Holds::Value,
        [_, unique, ..] if is_word(unique, "mut") => Holds::Unique,
        [_, tick, lifetime, unique, ..] if is_punct(tick, '\'') && is_word(unique, "mut") => {
            if was_elided(lifetime.to_string()) {
                Holds::Unique
            } else {
                Holds::UniqueNamed
            }
        }
        _ => Holds::Shared,
    }
}

/// Takes `&`, `ref` and `mut` out of a pattern, and notes its bindings.
struct ByReference {
    bindings: Vec<Ident>,
}

impl VisitMut for ByReference {
    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        while let Pat::Reference(reference) = pattern {
            *pattern = std::mem::replace(&mut *reference.pat, Pat::Verbatim(TokenStream::new()));
        }
        if let Pat::Ident(binding) = pattern {
            binding.by_ref = None;
            binding.mutability = None;
            let is_constant = binding.ident.to_string().starts_with(char::is_uppercase);
            if !is_constant && !self.bindings.contains(&binding.ident) {
                self.bindings.push(binding.ident.clone());
            }
        }
        visit_mut::visit_pat_mut(self, pattern);
    }
}
