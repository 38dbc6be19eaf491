//! The arguments of `#[probe(…)]`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Error, LitInt, LitStr, Result};

use crate::field::Field;
use crate::syntax::{assigned, flag, list, separator, text};

/// Marks the attribute that a probed impl block, trait or module hands to a function inside it.
pub const INHERITED: &str = "__inherited";

const KNOWN: &str = "`name`, `skip`, `skip_all`, `skip_ret`, `fields`, `watch`, `state`, \
                     `reveal`, `branches`, `locals`, `waits`, `file`, `no_import`, `no_wrap` or \
                     `crate`";

#[derive(Default)]
pub struct Args {
    pub name: Option<LitStr>,
    pub file: Option<LitStr>,
    pub krate: Option<Ident>,
    pub written_as: Option<Ident>,
    pub skip: Vec<Ident>,
    pub fields: Vec<Field>,
    pub watch: Vec<Field>,
    pub reveal: Vec<Field>,
    pub skip_all: bool,
    pub skip_ret: bool,
    pub state: bool,
    pub branches: bool,
    pub locals: bool,
    pub waits: bool,
    pub skip_sites: Vec<usize>,
    pub no_import: bool,
    pub no_closure: bool,
    pub no_wrap: Option<Span>,
    /// The attribute was handed down from an impl block, a trait or a module.
    pub inherited: bool,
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
                let value = assigned(word, input, "\"ipc.handle\"")?;
                self.name = Some(text(value, "the event's name")?);
            }
            "file" => {
                let value = assigned(word, input, "\"debug-flow.jsonl\"")?;
                self.file = Some(text(value, "the log's path")?);
            }
            "crate" => self.krate = Some(assigned(word, input, "debug_probe")?.parse()?),
            "written_as" => {
                self.written_as = Some(Ident::parse_any(assigned(word, input, "greet")?)?);
            }
            "no_closure" => self.no_closure = flag(word, input)?,
            "skip" => self.skip = list(word, input, "a, b", Ident::parse_any)?,
            "fields" => self.fields = list(word, input, "len = buf.len()", Field::parse)?,
            "watch" => self.watch = list(word, input, "self.state", Field::parse_watched)?,
            "reveal" => self.reveal = list(word, input, "token", Field::parse_watched)?,
            "skip_all" => self.skip_all = flag(word, input)?,
            "skip_ret" => self.skip_ret = flag(word, input)?,
            "state" => self.state = flag(word, input)?,
            "branches" => self.branches = flag(word, input)?,
            "locals" => self.locals = flag(word, input)?,
            "waits" => self.waits = flag(word, input)?,
            "skip_sites" => {
                let number = |input: ParseStream| input.parse::<LitInt>()?.base10_parse();
                self.skip_sites = list(word, input, "3, 7", number)?;
            }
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
