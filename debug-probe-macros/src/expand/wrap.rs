//! The statements of a probed function, for each way of wrapping its body.
//!
//! A function drops its locals, then the temporaries of its tail, then its parameters, last first.
//! Each wrapper keeps that order by binding the parameters anew and running the body as a `match`
//! arm, which ends its temporaries.

use proc_macro2::{Group, TokenStream};
use quote::quote;
use syn::Lifetime;

use super::handover::{is_lent, Handover, Wrapper};
use super::records::{call, result, Records};
use crate::future::{replace_self, returned, Tail};
use crate::params::Param;
use crate::runtime::local;

pub fn guard(records: &Records, body: &Group) -> TokenStream {
    let call = call();
    let enter = records.enter();
    let statements = body.stream();
    quote!(let #call = #enter; #statements)
}

pub fn block(records: &Records, body: &Group, label: Option<Lifetime>) -> TokenStream {
    let call = call();
    let result = result();
    let enter = records.enter();
    let exit = records.exit();
    let ty = records.output.annotation();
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
    let call = call();
    let result = result();
    let enter = records.enter();
    let exit = records.exit();
    let ty = records.output.annotation();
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
        let #result = (#capture || -> #ty {
            let #once = #once;
            #inside
            match () { () => #body }
        })();
        #exit
    }
}

pub fn asynchronous(records: &Records, body: &Group) -> TokenStream {
    let call = call();
    let enter = records.enter();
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

/// A future of any other making is returned as it is, and the call then ends with the function.
pub fn future(records: &Records, body: &Group, is_async_trait: bool) -> TokenStream {
    let call = call();
    let enter = records.enter();
    let wrap = |tail: &Tail| wrapped_future(records, tail, is_async_trait);
    let statements = match Tail::find(body) {
        // What `#[async_trait]` writes has no other exit, and need not be parsed.
        Some(tail) if is_async_trait => tail.after_statements(wrap(&tail)),
        _ => returned::replace(body, &wrap),
    };
    quote!(let #call = #enter; #statements)
}

fn wrapped_future(records: &Records, tail: &Tail, is_async_trait: bool) -> TokenStream {
    let call = call();
    let keywords = &tail.keywords;
    let mut block = tail.block.clone();
    let mut reborrows = TokenStream::new();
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
        reborrows.extend(quote!(#conditions let #lent = &mut *#name;));
        if param.is_receiver() {
            block = replace_self(&block, &lent);
        }
    }
    let run = run(
        records,
        &TokenStream::new(),
        &quote!({ #reborrows #(#keywords)* #block }),
    );
    let future = tail.with(quote!(let mut #call = #call; #run));
    quote!({ let #call = #call.suspend(); #future })
}

/// Awaits a future as the call, then exits.
fn run(records: &Records, before: &TokenStream, future: &TokenStream) -> TokenStream {
    let call = call();
    let result = result();
    let exit = records.exit();
    let ty = records.output.annotation().map(|ty| quote!(: #ty));
    quote! {
        #before
        let #result #ty = #call.run(__probe::pin!(#future)).await;
        #exit
    }
}
