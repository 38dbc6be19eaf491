//! A value that the user asks to record, in `probe!` or in `fields`, `watch` and `reveal`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, ToTokens};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Error, Expr, LitStr, Result, Token};

use crate::decisions::Source;
use crate::runtime::Format;

/// A value to record, and its key.
pub struct Field {
    pub key: String,
    pub span: Span,
    pub expr: TokenStream,
    pub format: Format,
}

impl Parse for Field {
    /// `name`, `a.b`, `name = expr` or `"any key" = expr`, with `%` or `?` before the value.
    fn parse(input: ParseStream) -> Result<Self> {
        let span = input.span();
        let misuse = || Error::new(span, "this value needs a name, as in `len = buf.len()`");
        let shorthand = format(input)?;
        let (key, place) = if input.peek(LitStr) {
            (input.parse::<LitStr>()?.value(), None)
        } else {
            let path = Punctuated::<Ident, Token![.]>::parse_separated_nonempty_with(
                input,
                Ident::parse_any,
            );
            let path = path.map_err(|_| misuse())?;
            let key = path
                .iter()
                .map(|part| part.unraw().to_string())
                .collect::<Vec<_>>()
                .join(".");
            (key, Some(path.into_token_stream()))
        };
        let is_assigned = input.peek(Token![=]) && !input.peek(Token![==]);
        if is_assigned && matches!(shorthand, Format::Automatic) {
            input.parse::<Token![=]>()?;
            let format = format(input)?;
            return Ok(Self {
                key,
                span,
                expr: input.parse::<Expr>()?.into_token_stream(),
                format,
            });
        }
        let expr = place
            .filter(|_| input.is_empty() || input.peek(Token![,]))
            .ok_or_else(misuse)?;
        Ok(Self {
            key,
            span,
            expr,
            format: shorthand,
        })
    }
}

impl Field {
    /// Any expression, whose source text is its key.
    pub fn parse_watched(input: ParseStream) -> Result<Self> {
        let span = input.span();
        let format = format(input)?;
        let expr = input.parse::<Expr>()?;
        if let Expr::Assign(assignment) = &expr {
            let message =
                "expected a plain expression, as in `self.queue.len()`: its text is its name";
            return Err(Error::new(assignment.eq_token.span, message));
        }
        let expr = expr.into_token_stream();
        let key = Source::of(Span::call_site()).text(&expr).replace("r#", "");
        Ok(Self {
            key,
            span,
            expr,
            format,
        })
    }

    /// A reference to the value.
    pub fn borrowed(&self) -> TokenStream {
        let expr = &self.expr;
        quote!(&(#expr))
    }
}

/// Refuses two values under one key.
pub fn distinct<'a>(fields: impl IntoIterator<Item = &'a Field>) -> Result<()> {
    let mut seen = Vec::new();
    for Field { key, span, .. } in fields {
        if seen.contains(&key) {
            return Err(Error::new(
                *span,
                format!("`{key}` is recorded twice; give one of them another name"),
            ));
        }
        seen.push(key);
    }
    Ok(())
}

/// The `%` or `?` before a value.
fn format(input: ParseStream) -> Result<Format> {
    Ok(if input.parse::<Option<Token![%]>>()?.is_some() {
        Format::Display
    } else if input.parse::<Option<Token![?]>>()?.is_some() {
        Format::Debug
    } else {
        Format::Automatic
    })
}
