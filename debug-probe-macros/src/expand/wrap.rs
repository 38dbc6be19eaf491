//! The statements of a probed function, for each way of wrapping its body.
//!
//! A function drops its locals, then the temporaries of its tail, then its parameters, last first.
//! Each wrapper keeps that order by binding the parameters anew and running the body as a `match`
//! arm, which ends its temporaries.

use proc_macro2::{Group, TokenStream};
use quote::quote;
use syn::Lifetime;

use super::records::{call, result, Records};
use crate::future::{replace_self, Tail};
use crate::params::{Holds, Param};
use crate::runtime::local;

pub fn guard(records: &Records, body: &Group) -> TokenStream {
    let (call, enter, statements) = (call(), records.enter(), body.stream());
    quote!(let #call = #enter; #statements)
}

pub fn block(records: &Records, body: &Group, label: Option<Lifetime>) -> TokenStream {
    let (call, result, enter, exit, ty) = (
        call(),
        result(),
        records.enter(),
        records.exit(),
        records.output.annotation(),
    );
    let Handover {
        outside, inside, ..
    } = Handover::plan(records, Wrapper::Block);
    let label = label.map(|label| quote!(#label:));
    quote! {
        let mut #call = #enter;
        #outside
        let #result: #ty = #label { #inside match () { () => #body } };
        #exit
    }
}

pub fn closure(records: &Records, body: &Group) -> TokenStream {
    let (call, result, enter, exit, ty) = (
        call(),
        result(),
        records.enter(),
        records.exit(),
        records.output.annotation(),
    );
    let Handover {
        outside,
        capture,
        inside,
    } = Handover::plan(records, Wrapper::Closure);
    let once = local("__once");
    quote! {
        let mut #call = #enter;
        let #once = __probe::Once;
        #outside
        let #result = (#capture || -> #ty { let #once = #once; #inside match () { () => #body } })();
        #exit
    }
}

pub fn asynchronous(records: &Records, body: &Group) -> TokenStream {
    let (call, enter) = (call(), records.enter());
    let Handover {
        outside,
        capture,
        inside,
    } = Handover::plan(records, Wrapper::Async);
    // An `async` block cannot be given a type, but it takes that of its first `return`, and coerces
    // the rest to it.
    let typed = records
        .output
        .annotation()
        .map(|ty| quote!(#[allow(unreachable_code)] if false { return __probe::never::<#ty>(); }));
    let run = run(
        records,
        &outside,
        &quote!(async #capture { #typed #inside match () { () => #body } }),
    );
    quote!(let mut #call = #enter.suspend(); #run)
}

pub fn future(records: &Records, tail: &Tail, is_async_trait: bool) -> TokenStream {
    let (
        call,
        enter,
        Tail {
            statements,
            keywords,
            ..
        },
    ) = (call(), records.enter(), tail);
    let (mut block, mut lend) = (tail.block.clone(), TokenStream::new());
    for param in records
        .params
        .iter()
        .filter(|param| is_async_trait && is_lent(records, param))
    {
        let Param {
            name, conditions, ..
        } = param;
        let lent = if param.is_receiver() {
            local("__lent")
        } else {
            name.clone()
        };
        lend.extend(quote!(#conditions let #lent = &mut *#name;));
        if param.is_receiver() {
            block = replace_self(&block, &lent);
        }
    }
    let run = run(
        records,
        &TokenStream::new(),
        &quote!({ #lend #(#keywords)* #block }),
    );
    let future = tail.with(quote!(let mut #call = #call; #run));
    quote!(let #call = #enter; #(#statements)* let #call = #call.suspend(); #future)
}

/// Awaits a future as the call, then exits.
fn run(records: &Records, before: &TokenStream, future: &TokenStream) -> TokenStream {
    let (call, result, exit) = (call(), result(), records.exit());
    let ty = records.output.annotation().map(|ty| quote!(: #ty));
    quote! {
        #before
        let #result #ty = #call.run(__probe::pin!(#future)).await;
        #exit
    }
}

fn is_lent(records: &Records, param: &Param) -> bool {
    matches!(param.holds, Holds::Unique | Holds::UniqueForLong)
        && records.values.kept.contains(&param.name)
}

#[derive(Clone, Copy, PartialEq)]
enum Wrapper {
    Block,
    Closure,
    Async,
}

/// How the parameters get into the wrapper, while those that the exit reads stay within reach.
struct Handover {
    outside: TokenStream,
    /// `move`, unless the wrapper has to borrow.
    capture: Option<TokenStream>,
    inside: TokenStream,
}

impl Handover {
    fn plan(records: &Records, wrapper: Wrapper) -> Self {
        let params = records.params;
        let is_kept = |param: &Param| records.values.kept.contains(&param.name);
        let must_stay = |param: &Param| match param.holds {
            Holds::Shared => false,
            Holds::Value => is_kept(param),
            // `self` cannot be bound anew, so cannot be lent.
            Holds::Unique | Holds::UniqueForLong => param.is_receiver() && is_kept(param),
        };
        // Parameters drop last first, so those before one that stays must stay too.
        let staying = params
            .iter()
            .rposition(must_stay)
            .map_or(0, |last| last + 1);
        let (mut outside, mut inside) = (TokenStream::new(), TokenStream::new());
        for (index, param) in params.iter().enumerate() {
            let Param {
                name, conditions, ..
            } = param;
            let value = if is_lent(records, param) {
                quote!(&mut *#name)
            } else {
                quote!(#name)
            };
            if param.is_receiver() {
                // Left to itself, a closure would capture single fields, or share what the function
                // held alone.
                let borrow = if is_lent(records, param) {
                    value
                } else {
                    quote!(&#name)
                };
                if wrapper != Wrapper::Block && (staying == 0 || param.holds != Holds::Shared) {
                    inside.extend(quote!(#conditions let _ = #borrow;));
                }
            } else if index < staying && !is_lent(records, param) {
                outside.extend(param.rebind(&value));
            } else if wrapper == Wrapper::Async && staying > 0
                || wrapper != Wrapper::Block && is_lent(records, param)
            {
                let owned = local(&format!("__owned{index}"));
                outside.extend(quote!(#conditions let #owned = __probe::Owned(#value);));
                inside.extend(param.rebind(&quote!(#owned.take())));
            } else {
                inside.extend(param.rebind(&value));
            }
        }
        Self {
            outside,
            capture: (staying == 0).then(|| quote!(move)),
            inside,
        }
    }
}
