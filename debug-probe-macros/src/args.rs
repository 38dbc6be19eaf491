//! The arguments of `#[probe(…)]`, and the fields that it shares with `probe!`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, ToTokens};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{parenthesized, token, Error, Expr, LitStr, Result, Token};

use crate::decisions::Source;
use crate::runtime::Format;

/// Marks the attribute that a probed impl block, trait or module hands to a function inside it.
pub const INHERITED: &str = "__inherited";

const KNOWN: &str =
    "`name`, `skip`, `skip_all`, `skip_ret`, `fields`, `watch`, `state`, `reveal`, `branches`, \
                     `file`, `no_import`, `no_wrap` or `crate`";

#[derive(Default)]
pub struct Args {
    pub name: Option<LitStr>,
    pub file: Option<LitStr>,
    pub krate: Option<Ident>,
    pub skip: Vec<Ident>,
    pub fields: Vec<Field>,
    pub watch: Vec<Field>,
    pub reveal: Vec<Field>,
    pub skip_all: bool,
    pub skip_ret: bool,
    pub state: bool,
    pub branches: bool,
    pub no_import: bool,
    pub no_wrap: Option<Span>,
    pub inherited: bool,
}

/// A value to record, and its key.
pub struct Field {
    pub key: String,
    pub span: Span,
    pub expr: TokenStream,
    pub format: Format,
}

impl Args {
    pub fn parse(tokens: TokenStream) -> Result<Self> {
        let mut args = Self::default();
        if !tokens.is_empty() {
            (|input: ParseStream| args.parse_list(input)).parse2(tokens)?;
        }
        Ok(args)
    }

    fn parse_list(&mut self, input: ParseStream) -> Result<()> {
        let mut seen = Vec::new();
        while !input.is_empty() {
            let word = Ident::parse_any(input).map_err(|error| {
                Error::new(error.span(), format!("expected an argument: {KNOWN}"))
            })?;
            if seen.contains(&word) {
                return Err(Error::new(word.span(), format!("`{word}` is given twice")));
            }
            self.parse_one(&word, input)?;
            seen.push(word);
            separator(input)?;
        }
        Ok(())
    }

    fn parse_one(&mut self, word: &Ident, input: ParseStream) -> Result<()> {
        match word.to_string().as_str() {
            "name" => {
                self.name = Some(text(
                    assigned(word, input, "\"ipc.handle\"")?,
                    "the event's name",
                )?)
            }
            "file" => {
                self.file = Some(text(
                    assigned(word, input, "\"debug-flow.jsonl\"")?,
                    "the log's path",
                )?)
            }
            "crate" => self.krate = Some(assigned(word, input, "debug_probe")?.parse()?),
            "skip" => self.skip = list(word, input, "a, b", Ident::parse_any)?,
            "fields" => self.fields = list(word, input, "len = buf.len()", Field::parse)?,
            "watch" => self.watch = list(word, input, "self.state", Field::parse_watched)?,
            "reveal" => self.reveal = list(word, input, "token", Field::parse_watched)?,
            "skip_all" => self.skip_all = flag(word, input)?,
            "skip_ret" => self.skip_ret = flag(word, input)?,
            "state" => self.state = flag(word, input)?,
            "branches" => self.branches = flag(word, input)?,
            "no_import" => self.no_import = flag(word, input)?,
            "no_wrap" => self.no_wrap = flag(word, input)?.then(|| word.span()),
            INHERITED => self.inherited = true,
            _ => {
                return Err(Error::new(
                    word.span(),
                    format!("unknown argument `{word}`; expected {KNOWN}"),
                ))
            }
        }
        Ok(())
    }

    /// The path of the runtime crate.
    pub fn runtime(&self) -> TokenStream {
        // With our span the path means the same in edition 2015, where the user's `::` would be the
        // crate root.
        let name = self
            .krate
            .as_ref()
            .map_or_else(|| "debug_probe".to_owned(), |name| name.unraw().to_string());
        let name = Ident::new(&name, Span::call_site());
        quote!(::#name)
    }

    pub fn skips(&self, key: &str) -> bool {
        self.skip.iter().any(|name| name.unraw() == key)
    }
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
        if matches!(shorthand, Format::Automatic)
            && input.peek(Token![=])
            && !input.peek(Token![==])
        {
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
    fn parse_watched(input: ParseStream) -> Result<Self> {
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

fn format(input: ParseStream) -> Result<Format> {
    Ok(if input.parse::<Option<Token![%]>>()?.is_some() {
        Format::Display
    } else if input.parse::<Option<Token![?]>>()?.is_some() {
        Format::Debug
    } else {
        Format::Automatic
    })
}

fn flag(word: &Ident, input: ParseStream) -> Result<bool> {
    if input.peek(Token![=]) || input.peek(token::Paren) {
        return Err(Error::new(word.span(), format!("`{word}` takes no value")));
    }
    Ok(true)
}

fn assigned<'a>(word: &Ident, input: ParseStream<'a>, example: &str) -> Result<ParseStream<'a>> {
    match input.parse::<Token![=]>() {
        Ok(_) => Ok(input),
        Err(_) => Err(Error::new(
            word.span(),
            format!("`{word}` needs a value, as in `{word} = {example}`"),
        )),
    }
}

fn list<T>(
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
