//! Reads the arguments of the macros whose syntax is known.

use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{token, Expr, ExprBlock, Macro, Result, Token};

/// They take expressions, and never print those as text.
#[rustfmt::skip]
const TAKE_VALUES: &[&str] = &[
    "assert_eq", "assert_ne", "eprint", "eprintln", "format", "print", "println", "vec", "write",
    "writeln",
];

/// One arm of a `select!`, of tokio, futures or crossbeam.
pub struct Arm {
    /// All that comes before its arrow.
    pub head: TokenStream,
    pub body: Expr,
}

pub fn name(call: &Macro) -> String {
    let last = call.path.segments.last();
    last.map(|it| it.ident.to_string()).unwrap_or_default()
}

pub fn values(call: &Macro) -> Option<Punctuated<Expr, Token![,]>> {
    if !TAKE_VALUES.contains(&name(call).as_str()) {
        return None;
    }
    call.parse_body_with(Punctuated::parse_terminated).ok()
}

pub fn arms(call: &Macro) -> Option<Vec<Arm>> {
    if !matches!(name(call).as_str(), "select" | "select_biased") {
        return None;
    }
    call.parse_body_with(parse_arms).ok()
}

pub fn print_arms(arms: &[Arm]) -> TokenStream {
    let arms = arms
        .iter()
        .map(|Arm { head, body }| quote!(#head => #body,));
    arms.collect()
}

fn parse_arms(input: ParseStream) -> Result<Vec<Arm>> {
    let mut arms = Vec::new();
    while !input.is_empty() {
        let mut head = TokenStream::new();
        while !input.peek(Token![=>]) {
            head.extend([input.parse::<TokenTree>()?]);
        }
        input.parse::<Token![=>]>()?;
        // A block needs no comma, so the next arm's pattern could be taken for its arguments.
        let body = if input.peek(token::Brace) {
            Expr::Block(input.parse::<ExprBlock>()?)
        } else {
            input.parse()?
        };
        input.parse::<Option<Token![,]>>()?;
        arms.push(Arm { head, body });
    }
    Ok(arms)
}
