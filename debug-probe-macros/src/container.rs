//! `#[probe]` on an impl block, a trait or an inline module: it hands the attribute to each
//! function inside.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, ToTokens};
use syn::{parse_quote, Attribute, Error, ImplItem, Item, ItemImpl, Result, Signature, TraitItem};

use crate::args::{Args, INHERITED};

pub fn expand(parsed: &Args, args: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let misplaced = |message| Err(Error::new(Span::call_site(), message));
    let mut item = match syn::parse2(item) {
        Ok(Item::Mod(module)) if module.content.is_none() => {
            return misplaced(
                "`#[probe]` cannot see into a module in another file; put it on the items there",
            );
        }
        Ok(item @ (Item::Impl(_) | Item::Trait(_) | Item::Mod(_))) => item,
        _ => {
            return misplaced(
                "`#[probe]` goes on a function, an impl block, a trait or an inline module",
            )
        }
    };
    let runtime = parsed.runtime();
    let inherited = Ident::new(INHERITED, Span::call_site());
    hand_down(
        &mut item,
        &quote!(#[#runtime::mocked::instrument(#inherited, #args)]),
    );
    Ok(item.into_token_stream())
}

fn hand_down(item: &mut Item, probe: &TokenStream) {
    // The attribute goes last. A function's own `#[probe]` then runs first, and this one leaves the
    // probed function as it is.
    let give = |attrs: &mut Vec<Attribute>, signature: &Signature| {
        if signature.constness.is_none() {
            attrs.push(parse_quote!(#probe));
        }
    };
    match item {
        Item::Fn(function) => give(&mut function.attrs, &function.sig),
        Item::Impl(block) if !is_allocator(block) => {
            for item in &mut block.items {
                if let ImplItem::Fn(method) = item {
                    give(&mut method.attrs, &method.sig);
                }
            }
        }
        Item::Trait(block) => {
            for item in &mut block.items {
                match item {
                    TraitItem::Fn(method) if method.default.is_some() => {
                        give(&mut method.attrs, &method.sig)
                    }
                    _ => {}
                }
            }
        }
        Item::Mod(module) => {
            for item in module.content.iter_mut().flat_map(|(_, items)| items) {
                hand_down(item, probe);
            }
        }
        _ => {}
    }
}

/// An allocator is left alone, because writing a record may allocate.
fn is_allocator(block: &ItemImpl) -> bool {
    let name = block
        .trait_
        .as_ref()
        .and_then(|(path, _)| path.segments.last());
    name.is_some_and(|name| name.ident == "GlobalAlloc")
}
