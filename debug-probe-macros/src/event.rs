//! `probe!`: one event and its fields.

use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::{LitStr, Result, Token};

use crate::field::{self, Field};
use crate::runtime::{capture, local, optional};
use crate::syntax;

syn::custom_keyword!(file);

struct Event {
    runtime: TokenTree,
    file: Option<LitStr>,
    name: LitStr,
    fields: Vec<Field>,
}

impl Parse for Event {
    fn parse(input: ParseStream) -> Result<Self> {
        let runtime = input.parse()?;
        let mut log = None;
        if input.peek(file) && input.peek2(Token![:]) {
            input.parse::<file>()?;
            input.parse::<Token![:]>()?;
            log = Some(syntax::text(input, "the log's path")?);
            syntax::separator(input)?;
        }
        let name = syntax::text(input, "the event's name")?;
        syntax::separator(input)?;
        let fields: Vec<Field> = input
            .parse_terminated(Field::parse, Token![,])?
            .into_iter()
            .collect();
        field::distinct(&fields)?;
        Ok(Self {
            runtime,
            file: log,
            name,
            fields,
        })
    }
}

pub fn expand(input: TokenStream) -> Result<TokenStream> {
    let Event {
        runtime,
        file: log,
        name,
        fields,
    } = syn::parse2(input)?;
    let log = optional(log.as_ref());
    let keys = fields.iter().map(|field| &field.key);
    let borrows = fields.iter().map(Field::borrowed);
    let names: Vec<_> = (0..fields.len())
        .map(|index| local(&format!("__field{index}")))
        .collect();
    let values = fields
        .iter()
        .zip(&names)
        .map(|(field, name)| capture(quote!(#name), field.format));
    // Every expression is evaluated before the first `Value` is made, because one of them may
    // `.await`.
    Ok(quote!({
        match (#(#borrows,)*) {
            (#(#names,)*) => {
                use #runtime::__private::{self as __probe, Capture as _};
                static __EVENT: __probe::Site = __probe::Site::event(
                    #name, __probe::file!(), __probe::line!(), #log, &[#(#keys),*], &[]
                );
                __probe::event(&__EVENT, &[#(#values),*]);
            }
        };
    }))
}
