//! The small pieces of the macros' input, each with an error that shows the right form.

use proc_macro2::Ident;
use syn::parse::ParseStream;
use syn::{parenthesized, token, Error, LitStr, Result, Token};

/// A string literal that is not empty.
pub fn text(input: ParseStream, what: &str) -> Result<LitStr> {
    let span = input.span();
    match input.parse::<LitStr>() {
        Ok(text) if text.value().is_empty() => {
            Err(Error::new(span, format!("{what} cannot be empty")))
        }
        Ok(text) => Ok(text),
        Err(_) => Err(Error::new(
            span,
            format!("expected {what}, as a string literal"),
        )),
    }
}

/// The comma after an item of a list, unless the list ends.
pub fn separator(input: ParseStream) -> Result<()> {
    if !input.is_empty() {
        input.parse::<Token![,]>()?;
    }
    Ok(())
}

/// Checks that `word` stands alone.
pub fn flag(word: &Ident, input: ParseStream) -> Result<bool> {
    if input.peek(Token![=]) || input.peek(token::Paren) {
        return Err(Error::new(word.span(), format!("`{word}` takes no value")));
    }
    Ok(true)
}

/// Steps over the `=` after `word`.
pub fn assigned<'a>(
    word: &Ident,
    input: ParseStream<'a>,
    example: &str,
) -> Result<ParseStream<'a>> {
    match input.parse::<Token![=]>() {
        Ok(_) => Ok(input),
        Err(_) => Err(Error::new(
            word.span(),
            format!("`{word}` needs a value, as in `{word} = {example}`"),
        )),
    }
}

/// The items in the parentheses after `word`.
pub fn list<T>(
    word: &Ident,
    input: ParseStream,
    example: &str,
    item: fn(ParseStream) -> Result<T>,
) -> Result<Vec<T>> {
    if !input.peek(token::Paren) {
        return Err(Error::new(
            word.span(),
            format!("`{word}` needs a list, as in `{word}({example})`"),
        ));
    }
    let content;
    parenthesized!(content in input);
    Ok(content
        .parse_terminated(item, Token![,])?
        .into_iter()
        .collect())
}
