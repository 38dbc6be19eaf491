//! Whether a method still has its `&mut self` when its body ends.

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};

use crate::tokens::{is_punct, is_word, mentions};

/// Whether a body might move its `&mut self` away. Whether `f(self)` moves or reborrows depends on
/// `f`.
pub fn may_move(body: TokenStream) -> bool {
    let tokens: Vec<TokenTree> = body.into_iter().collect();
    tokens.iter().enumerate().any(|(index, token)| match token {
        TokenTree::Group(group) => may_move(group.stream()),
        TokenTree::Ident(word) if word == "move" => {
            let closure = tokens[index..]
                .iter()
                .take_while(|token| !is_punct(token, ';'));
            mentions(closure.cloned().collect(), &Ident::new("self", word.span()))
        }
        TokenTree::Ident(word) if word == "self" => {
            !is_place(&tokens[..index], tokens.get(index + 1))
        }
        _ => false,
    })
}

/// Whether a `self` between these tokens is only borrowed, indexed or matched, and so stays put.
fn is_place(before: &[TokenTree], next: Option<&TokenTree>) -> bool {
    let is_projected = next.is_some_and(|next| match next {
        TokenTree::Group(index) => index.delimiter() == Delimiter::Bracket,
        _ => is_punct(next, '.') || is_punct(next, ':'),
    });
    is_projected
        || match before {
            // `let Pattern(…) = self`
            [.., TokenTree::Group(_), equals] if is_punct(equals, '=') => true,
            [.., last] => {
                is_punct(last, '*')
                    || is_punct(last, '&')
                    || is_word(last, "mut")
                    || is_word(last, "match")
            }
            [] => false,
        }
}
