//! Reads what older editions allow and syn does not, by respelling the tokens. Spans stay as they
//! were.

use proc_macro2::{Delimiter, Group, Ident, Punct, Spacing, TokenStream, TokenTree};

use crate::source::text;

pub fn parse(source: &str) -> Option<syn::File> {
    let tokens = text::tokens(source).ok()?;
    [false, true]
        .into_iter()
        .find_map(|in_2015| syn::parse2(respell(tokens.clone(), in_2015)).ok())
}

fn respell(stream: TokenStream, in_2015: bool) -> TokenStream {
    let tokens: Vec<_> = stream.into_iter().collect();
    let mut out = Vec::with_capacity(tokens.len());
    let mut in_signature = false;
    let mut after_closure_trait = false;
    for (index, token) in tokens.iter().enumerate() {
        let next = tokens.get(index + 1);
        match token {
            TokenTree::Group(group) => {
                let mut inner = respell(group.stream(), in_2015);
                let is_list = group.delimiter() == Delimiter::Parenthesis
                    && !std::mem::take(&mut after_closure_trait);
                if is_list && std::mem::take(&mut in_signature) && in_2015 {
                    inner = name_parameters(inner);
                }
                let mut respelled = Group::new(group.delimiter(), inner);
                respelled.set_span(group.span());
                out.push(respelled.into());
            }
            TokenTree::Ident(word) if is_closure_trait(word, next) => {
                after_closure_trait = true;
                let start = path_start(&out);
                if !takes_a_bound(&out[..start]) {
                    out.insert(start, Ident::new("dyn", word.span()).into());
                }
                out.push(token.clone());
            }
            TokenTree::Ident(word) if in_2015 && is_plain_name(word, next) => {
                out.push(Ident::new_raw(&word.to_string(), word.span()).into());
            }
            TokenTree::Ident(word) => {
                in_signature |= word == "fn" && matches!(next, Some(TokenTree::Ident(_)));
                out.push(token.clone());
            }
            _ => out.push(token.clone()),
        }
    }
    out.into_iter().collect()
}

fn is_closure_trait(word: &Ident, next: Option<&TokenTree>) -> bool {
    matches!(next, Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::Parenthesis)
        && ["Fn", "FnMut", "FnOnce"].iter().any(|name| word == name)
}

/// Where the `a::b::` at the end of these tokens starts.
fn path_start(tokens: &[TokenTree]) -> usize {
    match tokens {
        [rest @ .., TokenTree::Punct(first), second]
            if is_joint_colon(first) && is(second, ':') =>
        {
            match rest {
                [before @ .., TokenTree::Ident(word)]
                    if !["dyn", "impl", "mut"].iter().any(|key| word == key) =>
                {
                    path_start(before)
                }
                _ => rest.len(),
            }
        }
        _ => tokens.len(),
    }
}

/// Whether a trait that follows these tokens is a bound, and not a type.
fn takes_a_bound(before: &[TokenTree]) -> bool {
    match before.last() {
        Some(TokenTree::Ident(word)) => word == "dyn" || word == "impl",
        Some(token) => [':', '+', '>'].iter().any(|&mark| is(token, mark)),
        None => false,
    }
}

/// Words that became keywords in 2018.
fn is_plain_name(word: &Ident, next: Option<&TokenTree>) -> bool {
    let starts_object = word == "dyn" && matches!(next, Some(TokenTree::Ident(_)));
    !starts_object
        && ["async", "await", "dyn", "try"]
            .iter()
            .any(|name| word == name)
}

/// `fn f(u8);` in a trait becomes `fn f(_: u8);`.
fn name_parameters(list: TokenStream) -> TokenStream {
    let tokens: Vec<_> = list.into_iter().collect();
    let mut depth = 0_usize;
    let mut after_dash = false;
    let parameters = tokens.split_inclusive(|token| {
        depth = (depth + usize::from(is(token, '<')))
            .saturating_sub(usize::from(is(token, '>') && !after_dash));
        after_dash = is(token, '-');
        depth == 0 && is(token, ',')
    });
    let mut out = TokenStream::new();
    for parameter in parameters {
        let colons = parameter.iter().filter(|token| is(token, ':')).count();
        let is_self = parameter
            .iter()
            .any(|token| matches!(token, TokenTree::Ident(word) if word == "self"));
        if colons % 2 == 0 && !is_self {
            let name = Ident::new("_", parameter[0].span());
            out.extend::<[TokenTree; 2]>([name.into(), Punct::new(':', Spacing::Alone).into()]);
        }
        out.extend(parameter.iter().cloned());
    }
    out
}

fn is_joint_colon(mark: &Punct) -> bool {
    mark.as_char() == ':' && mark.spacing() == Spacing::Joint
}

fn is(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(found) if found.as_char() == mark)
}
