//! Reads what older editions allow and syn does not, by respelling the tokens. Spans stay as they
//! were.

use proc_macro2::{Delimiter, Group, Ident, Punct, Spacing, TokenStream, TokenTree};

use crate::source::text;

#[derive(Clone, Copy, PartialEq)]
enum Edition {
    /// It allows a trait object with no `dyn`.
    E2018,
    /// It also allows `async` as a name, and a parameter with no name in a trait.
    E2015,
}

pub fn parse(source: &str) -> Option<syn::File> {
    let tokens = text::tokens(source).ok()?;
    [Edition::E2018, Edition::E2015]
        .into_iter()
        .find_map(|edition| syn::parse2(respell(tokens.clone(), edition)).ok())
}

fn respell(stream: TokenStream, edition: Edition) -> TokenStream {
    let tokens: Vec<_> = stream.into_iter().collect();
    let mut out = Vec::with_capacity(tokens.len());
    // Between `fn name` and its parameters, where a bound such as `F: Fn(u8)` may come first.
    let mut awaits_parameters = false;
    let mut after_closure_trait = false;
    for (index, token) in tokens.iter().enumerate() {
        let next = tokens.get(index + 1);
        match token {
            TokenTree::Group(group) => {
                let mut inner = respell(group.stream(), edition);
                if after_closure_trait {
                    after_closure_trait = false;
                } else if awaits_parameters && group.delimiter() == Delimiter::Parenthesis {
                    awaits_parameters = false;
                    if edition == Edition::E2015 {
                        inner = name_parameters(inner);
                    }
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
            TokenTree::Ident(word) if edition == Edition::E2015 && is_later_keyword(word, next) => {
                out.push(Ident::new_raw(&word.to_string(), word.span()).into());
            }
            TokenTree::Ident(word) => {
                awaits_parameters |= word == "fn" && matches!(next, Some(TokenTree::Ident(_)));
                out.push(token.clone());
            }
            _ => out.push(token.clone()),
        }
    }
    out.into_iter().collect()
}

/// Whether this is the `Fn` of `Fn(u8)`, or the like.
fn is_closure_trait(word: &Ident, next: Option<&TokenTree>) -> bool {
    matches!(next, Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::Parenthesis)
        && ["Fn", "FnMut", "FnOnce"].iter().any(|name| word == name)
}

/// Where the `a::b::` at the end of these tokens starts.
fn path_start(tokens: &[TokenTree]) -> usize {
    let [rest @ .., TokenTree::Punct(first), second] = tokens else {
        return tokens.len();
    };
    if !is_joint_colon(first) || !is(second, ':') {
        return tokens.len();
    }
    let is_keyword = |word: &Ident| word == "dyn" || word == "impl" || word == "mut";
    match rest {
        [before @ .., TokenTree::Ident(word)] if !is_keyword(word) => path_start(before),
        _ => rest.len(),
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

/// Whether this is a plain name in 2015 that became a keyword in 2018.
fn is_later_keyword(word: &Ident, next: Option<&TokenTree>) -> bool {
    let starts_object = word == "dyn" && matches!(next, Some(TokenTree::Ident(_)));
    !starts_object
        && ["async", "await", "dyn", "try"]
            .iter()
            .any(|name| word == name)
}

/// `fn f(u8);` in a trait becomes `fn f(_: u8);`.
fn name_parameters(list: TokenStream) -> TokenStream {
    let tokens: Vec<_> = list.into_iter().collect();
    // A comma inside `<…>` ends no parameter, and the `>` of `->` closes nothing.
    let mut depth = 0_usize;
    let mut after_dash = false;
    let parameters = tokens.split_inclusive(|token| {
        if is(token, '<') {
            depth += 1;
        } else if is(token, '>') && !after_dash {
            depth = depth.saturating_sub(1);
        }
        after_dash = is(token, '-');
        depth == 0 && is(token, ',')
    });
    let mut out = TokenStream::new();
    for parameter in parameters {
        // The colons of paths come in pairs, so an odd one follows a name.
        let has_name = parameter.iter().filter(|token| is(token, ':')).count() % 2 == 1;
        let is_self = parameter
            .iter()
            .any(|token| matches!(token, TokenTree::Ident(word) if word == "self"));
        if !has_name && !is_self {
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
