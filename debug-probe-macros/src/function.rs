//! Takes a function apart by its tokens.
//!
//! A macro runs unoptimised on every rebuild, where parsing is most of its time; and `syn` does not
//! read all of edition 2015. So only the parts that have to change are ever parsed.

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use syn::{Error, Result};

use crate::tokens::{bracketed, find_outside_angles, is_punct, is_word, rebrace, ungroup};

pub struct Function {
    /// All that comes before the parameters.
    pub head: Vec<TokenTree>,
    pub name: Ident,
    pub parameters: Group,
    /// The return type with its arrow, and the `where` clause.
    pub tail: Vec<TokenTree>,
    pub is_async: bool,
    pub is_unsafe: bool,
    pub tracks_caller: bool,
    /// `#[async_trait]` wrote this signature. The future then holds every argument, as that of an
    /// `async fn` does.
    pub is_async_trait: bool,
    /// The `#![…]` that the body begins with.
    pub inner_attributes: Vec<TokenTree>,
    /// The rest of the body, in its own braces.
    pub body: Group,
}

impl Function {
    /// Returns `None` for an item that is not a function.
    pub fn parse(item: TokenStream) -> Result<Option<Self>> {
        let mut head: Vec<TokenTree> = item.into_iter().collect();
        // A `$body` or a whole `$item` from a `macro_rules!` comes in invisible brackets.
        while let Some(inside) = head
            .last()
            .and_then(|last| bracketed(last, Delimiter::None))
            .map(Group::stream)
        {
            head.pop();
            head.extend(inside);
        }
        let Some(keyword) = head.iter().position(|token| is_word(token, "fn")) else {
            return Ok(None);
        };
        let (qualifiers, signature) = head.split_at(keyword);
        let name = signature.get(1..2).and_then(|name| ungroup(name).pop());
        let parameters = find_outside_angles(signature, &|token| {
            bracketed(token, Delimiter::Parenthesis).is_some()
        });
        let (Some(TokenTree::Ident(name)), Some(parameters)) = (name, parameters) else {
            return Ok(None);
        };
        if let Some(keyword) = qualifiers.iter().find(|token| is_word(token, "const")) {
            let message = "a `const fn` cannot be probed, because it may run at compile time; \
                           probe its callers";
            return Err(Error::new(keyword.span(), message));
        }
        let is_async = qualifiers.iter().any(|token| is_word(token, "async"));
        let is_unsafe = qualifiers.iter().any(|token| is_word(token, "unsafe"));
        let tracks_caller = qualifiers.iter().any(is_track_caller);
        let is_async_trait = signature[2..parameters]
            .iter()
            .any(|token| is_word(token, "async_trait"));

        let mut tail = head.split_off(keyword + parameters + 1);
        let body = tail
            .pop()
            .and_then(|last| bracketed(&last, Delimiter::Brace).cloned());
        let (Some(TokenTree::Group(parameters)), Some(body)) = (head.pop(), body) else {
            return Err(Error::new(
                name.span(),
                "this function has no body to probe; probe its implementations",
            ));
        };
        let (inner_attributes, body) = split_inner_attributes(body);
        Ok(Some(Self {
            head,
            name,
            parameters,
            tail,
            is_async,
            is_unsafe,
            tracks_caller,
            is_async_trait,
            inner_attributes,
            body,
        }))
    }

    /// The return type. It has no tokens if none is written.
    pub fn output(&self) -> &[TokenTree] {
        let end = self
            .tail
            .iter()
            .position(|token| is_word(token, "where"))
            .unwrap_or(self.tail.len());
        // The arrow is two tokens.
        self.tail.get(2..end).unwrap_or_default()
    }
}

fn split_inner_attributes(body: Group) -> (Vec<TokenTree>, Group) {
    let mut tokens = body.stream().into_iter();
    let mut attributes = Vec::new();
    while let (Some(hash), Some(bang), Some(attribute)) =
        (tokens.next(), tokens.next(), tokens.next())
    {
        if !(is_punct(&hash, '#') && is_punct(&bang, '!')) {
            break;
        }
        attributes.extend([hash, bang, attribute]);
    }
    match attributes.len() {
        0 => (attributes, body),
        length => (
            attributes,
            rebrace(&body, body.stream().into_iter().skip(length).collect()),
        ),
    }
}

fn is_track_caller(token: &TokenTree) -> bool {
    let TokenTree::Group(attribute) = token else {
        return is_word(token, "track_caller");
    };
    let mut inside = attribute.stream().into_iter();
    // Most attributes are lines of documentation.
    inside.next().is_some_and(|first| {
        !is_word(&first, "doc")
            && (is_track_caller(&first) || inside.any(|token| is_track_caller(&token)))
    })
}
