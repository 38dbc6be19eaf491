//! Small questions about tokens.

use proc_macro2::{Delimiter, Group, Ident, Spacing, TokenStream, TokenTree};

pub fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident == word)
}

pub fn is_punct(token: &TokenTree, c: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == c)
}

/// The token as a group with these brackets.
pub fn bracketed(token: &TokenTree, delimiter: Delimiter) -> Option<&Group> {
    match token {
        TokenTree::Group(group) if group.delimiter() == delimiter => Some(group),
        _ => None,
    }
}

/// Other tokens in the same brackets. The brackets keep their span, because its edition decides
/// when the temporaries of a tail expression are dropped.
pub fn rebrace(brackets: &Group, tokens: TokenStream) -> Group {
    let mut group = Group::new(brackets.delimiter(), tokens);
    group.set_span(brackets.span());
    group
}

pub fn stream(tokens: &[TokenTree]) -> TokenStream {
    tokens.iter().cloned().collect()
}

/// The tokens without the invisible brackets that `macro_rules!` puts around a fragment.
pub fn ungroup(tokens: &[TokenTree]) -> Vec<TokenTree> {
    let mut plain = Vec::with_capacity(tokens.len());
    for token in tokens {
        match bracketed(token, Delimiter::None) {
            Some(group) => plain.extend(ungroup(&group.stream().into_iter().collect::<Vec<_>>())),
            None => plain.push(token.clone()),
        }
    }
    plain
}

/// The index of the first wanted token of a signature that is outside `<…>` and no part of a `::`
/// or a `->`.
pub fn find_outside_angles(
    tokens: &[TokenTree],
    is_wanted: &dyn Fn(&TokenTree) -> bool,
) -> Option<usize> {
    let mut index = 0;
    let mut depth = 0usize;
    while let Some(token) = tokens.get(index) {
        let punct = match token {
            TokenTree::Punct(punct) => Some((punct.as_char(), punct.spacing())),
            _ => None,
        };
        let is_before = |c| tokens.get(index + 1).is_some_and(|next| is_punct(next, c));
        match punct {
            Some((':', Spacing::Joint)) if is_before(':') => index += 1,
            Some(('-', Spacing::Joint)) if is_before('>') => index += 1,
            Some(('<', _)) => depth += 1,
            Some(('>', _)) => depth = depth.saturating_sub(1),
            _ if depth == 0 && is_wanted(token) => return Some(index),
            _ => {}
        }
        index += 1;
    }
    None
}

/// Whether `name` is among the tokens, other than as a field or a method.
pub fn mentions(tokens: TokenStream, name: &Ident) -> bool {
    let mut dots = 0;
    tokens.into_iter().any(|token| {
        let is_member = dots == 1;
        dots = if is_punct(&token, '.') { dots + 1 } else { 0 };
        match token {
            TokenTree::Ident(ident) => !is_member && ident == *name,
            TokenTree::Group(group) => mentions(group.stream(), name),
            _ => false,
        }
    })
}
