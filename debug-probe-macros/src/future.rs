//! Finds the `async` block that a plain function returns, as each method under `#[async_trait]`
//! does.

pub mod returned;

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::{quote, ToTokens};
use syn::{GenericArgument, Type, TypeParamBound};

use crate::output::Output;
use crate::tokens::{bracketed, is_punct, is_word, rebrace, stream};
use crate::types::{generic_arguments, peel, type_arguments};

/// A body that ends in `async {…}`, `async {…}.boxed()` or `Box::pin(async {…})`.
pub struct Tail {
    pub statements: Vec<TokenTree>,
    /// `async` or `async move`.
    pub keywords: Vec<TokenTree>,
    pub block: Group,
    /// The path `Box::pin`, and the parentheses of its call.
    before: Vec<TokenTree>,
    parentheses: Option<Group>,
    /// The call `.boxed()`.
    after: Vec<TokenTree>,
}

impl Tail {
    pub fn find(body: &Group) -> Option<Self> {
        let mut statements: Vec<TokenTree> = body.stream().into_iter().collect();
        let mut before = Vec::new();
        let mut parentheses = None;
        let mut after = Vec::new();
        let (keywords, block) = match statements.as_slice() {
            [.., owner, _, _, pin, TokenTree::Group(arguments)]
                if is_word(owner, "Box") && is_word(pin, "pin") =>
            {
                let mut inside: Vec<TokenTree> = arguments.stream().into_iter().collect();
                let found = pop_async_block(&mut inside).filter(|_| inside.is_empty())?;
                parentheses = Some(arguments.clone());
                statements.pop();
                let in_path = |token: &&TokenTree| {
                    matches!(token, TokenTree::Ident(_)) || is_punct(token, ':')
                };
                let path_length = statements.iter().rev().take_while(in_path).count();
                before = statements.split_off(statements.len() - path_length);
                found
            }
            [.., dot, method, _]
                if is_punct(dot, '.')
                    && (is_word(method, "boxed") || is_word(method, "boxed_local")) =>
            {
                after = statements.split_off(statements.len() - 3);
                pop_async_block(&mut statements)?
            }
            _ => pop_async_block(&mut statements)?,
        };
        // Anything else before it, such as `|x|`, makes the block a part of a larger expression.
        let stands_alone = statements.last().map_or(true, |last| {
            is_punct(last, ';') || bracketed(last, Delimiter::Brace).is_some()
        });
        stands_alone.then_some(Self {
            statements,
            keywords,
            block,
            before,
            parentheses,
            after,
        })
    }

    /// The body, with another expression in place of its tail.
    pub fn after_statements(&self, expression: TokenStream) -> TokenStream {
        let statements = &self.statements;
        quote!(#(#statements)* #expression)
    }

    /// The tail expression, with other statements in its block.
    pub fn with(&self, statements: TokenStream) -> TokenStream {
        let Self {
            keywords,
            before,
            after,
            ..
        } = self;
        let block = rebrace(&self.block, statements);
        let future = quote!(#(#keywords)* #block);
        match &self.parentheses {
            Some(parentheses) => {
                let arguments = rebrace(parentheses, future);
                quote!(#(#before)* #arguments)
            }
            None => quote!(#future #(#after)*),
        }
    }
}

fn pop_async_block(tokens: &mut Vec<TokenTree>) -> Option<(Vec<TokenTree>, Group)> {
    let block = bracketed(&tokens.pop()?, Delimiter::Brace)?.clone();
    let length = if is_word(tokens.last()?, "move") {
        2
    } else {
        1
    };
    let keywords = tokens.split_off(tokens.len().checked_sub(length)?);
    is_word(&keywords[0], "async").then_some((keywords, block))
}

/// Replaces `self` with `lent` in a block that `#[async_trait]` wrote. Such a block names `self`
/// only once, to give it another name.
pub fn replace_self(block: &Group, lent: &Ident) -> Group {
    let mut tokens: Vec<TokenTree> = block.stream().into_iter().collect();
    if let Some(token) = tokens.iter_mut().find(|token| is_word(token, "self")) {
        *token = lent.clone().into();
    }
    rebrace(block, tokens.into_iter().collect())
}

/// The output of the future that a function returns, as far as its signature can name it.
pub fn output(future: &[TokenTree]) -> Output {
    let parsed = syn::parse2(stream(future)).ok();
    let output = match (parsed.as_ref().and_then(output_type), Output::of(future)) {
        (Some(ty), _) => ty.to_token_stream(),
        // Only the compiler can see through an alias.
        (None, Output::Named { ty, .. }) => quote!(<#ty as __probe::Future>::Output),
        (None, _) => return Output::Opaque,
    };
    Output::of(&output.into_iter().collect::<Vec<_>>())
}

fn output_type(ty: &Type) -> Option<&Type> {
    let bounds = match peel(ty) {
        Type::ImplTrait(ty) => &ty.bounds,
        Type::TraitObject(ty) => &ty.bounds,
        ty @ Type::Path(path) => {
            let name = &path.path.segments.last()?.ident;
            let inner = type_arguments(ty).next()?;
            // The aliases of the `futures` crate take a lifetime and then the output. Another alias
            // of the same name may mean something else.
            let is_alias = (name == "BoxFuture" || name == "LocalBoxFuture")
                && matches!(
                    generic_arguments(path.path.segments.last()?).next(),
                    Some(GenericArgument::Lifetime(_))
                );
            return if is_alias {
                Some(inner)
            } else {
                output_type(inner).filter(|_| name == "Pin" || name == "Box")
            };
        }
        _ => return None,
    };
    let traits = bounds.iter().filter_map(|bound| match bound {
        TypeParamBound::Trait(bound) => bound.path.segments.last(),
        _ => None,
    });
    traits
        .filter(|name| name.ident == "Future")
        .flat_map(generic_arguments)
        .find_map(|argument| match argument {
            GenericArgument::AssocType(output) => Some(&output.ty),
            _ => None,
        })
}
