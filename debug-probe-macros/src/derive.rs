//! Lets the runtime show the fields of a struct or an enum that has no `Debug`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, ToTokens};
use syn::ext::IdentExt;
use syn::{Attribute, Fields, Item};

/// The attribute that gives the runtime's name, where that is not the usual one.
const RUNTIME_NAME: &str = "debug_probe_crate";

/// Gives nothing for a type whose fields cannot be borrowed safely: a union, or a packed struct.
pub fn fields(item: TokenStream) -> TokenStream {
    let (attrs, name, generics, arms) = match syn::parse2(item) {
        Ok(Item::Struct(it)) if !it.attrs.iter().any(is_packed) => {
            let arm = arm(quote!(Self), &it.ident, &it.fields);
            (it.attrs, it.ident, it.generics, vec![arm])
        }
        Ok(Item::Enum(it)) => {
            let arms = it.variants.iter().map(|variant| {
                let name = &variant.ident;
                arm(quote!(Self::#name), name, &variant.fields)
            });
            (it.attrs, it.ident, it.generics, arms.collect())
        }
        _ => return TokenStream::new(),
    };
    let given = attrs.iter().find(|attr| attr.path().is_ident(RUNTIME_NAME));
    let given = given.and_then(|attr| attr.parse_args::<Ident>().ok());
    let runtime = given.map_or_else(|| "debug_probe".to_owned(), |name| name.to_string());
    let runtime = Ident::new(&runtime, Span::call_site());
    let (parameters, arguments, bounds) = generics.split_for_impl();
    quote! {
        #[automatically_derived]
        impl #parameters ::#runtime::__private::Fields for #name #arguments #bounds {
            fn __debug_probe_fields(
                &self,
                __out: &mut ::#runtime::__private::Out<'_>,
            ) -> ::#runtime::__private::Written {
                match *self { #(#arms)* }
            }
        }
    }
}

fn arm(path: TokenStream, name: &Ident, fields: &Fields) -> TokenStream {
    let name = name.unraw().to_string();
    let members = fields.members();
    let values: Vec<_> = (0..fields.len())
        .map(|index| Ident::new(&format!("__field{index}"), Span::call_site()))
        .collect();
    let keys = fields.iter().filter_map(|field| field.ident.as_ref());
    let keys = keys.map(|key| key.unraw().to_string());
    let shown = match fields {
        Fields::Named(_) => quote!(named(#name, &[#((#keys, &#values)),*])),
        Fields::Unnamed(_) | Fields::Unit => quote!(tuple(#name, &[#(&#values),*])),
    };
    quote!(#path { #(#members: ref #values),* } => __out.#shown,)
}

fn is_packed(attr: &Attribute) -> bool {
    attr.path().is_ident("repr") && attr.to_token_stream().to_string().contains("packed")
}
