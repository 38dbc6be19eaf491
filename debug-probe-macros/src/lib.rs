//! The macros behind `debug-probe`. Use them through that crate.
// As in the runtime, the user's lints must not stop the build.
#![cfg_attr(
    not(feature = "__cli"),
    allow(
        warnings,
        elided_lifetimes_in_paths,
        if_let_rescope,
        single_use_lifetimes,
        tail_expr_drop_order,
        unreachable_pub,
        unused_results
    )
)]

mod args;
mod changes;
mod container;
mod decisions;
mod derive;
mod event;
mod exits;
mod expand;
mod field;
mod function;
mod future;
mod local_sites;
mod locals;
mod output;
mod params;
mod pedigree;
mod places;
mod receiver;
mod runtime;
#[cfg(feature = "__cli")]
mod sources;
mod survey;
mod syntax;
mod tokens;
mod types;
mod waits;
mod watch;
mod written;

use proc_macro::TokenStream;

use crate::args::Args;
use crate::function::Function;

/// Records each call of a function: its arguments, its result, and how and when it ended.
///
/// It goes on a function, or on an impl block, a trait or an inline module for every function
/// inside.
///
/// | argument | effect |
/// | --- | --- |
/// | `name = "ipc.handle"` | the event name, instead of the function's path |
/// | `skip(a, b)`, `skip_all`, `skip_ret` | leave these values out |
/// | `fields(len = buf.len())` | more values on entry |
/// | `watch(self.state)` | the value on entry and again on exit |
/// | `state` | watch `self` and every `&mut` argument, where the borrow rules allow |
/// | `reveal(token)` | record a value that would be redacted |
/// | `branches` | record each `if`, `match` and `let else`, and each `?` that returns early |
/// | `locals` | the same, and bindings, assignments, loop turns, closures and the operands of decisions |
/// | `waits` | record locks, awaits and other waits, the arm of a `select!`, and who spawned what |
/// | `skip_sites(3, 7)` | leave out the sites of `locals` with these numbers, which do not compile |
/// | `file = "debug-flow.jsonl"` | write to a named log |
/// | `no_import` | do not bring `probe!` into the body |
/// | `no_wrap` | leave the body exactly where it is, and so do not see the result |
/// | `no_closure` | do not move the body into a closure, and so miss an exit inside a macro |
/// | `written_as = greet` | the function's name, where another macro changes it |
/// | `crate = name` | the name under which `debug-probe` is a dependency |
#[proc_macro_attribute]
pub fn probe(args: TokenStream, item: TokenStream) -> TokenStream {
    match attribute(args.into(), item.clone().into()) {
        Ok(expanded) => expanded.into(),
        // The item stays, so that the editor keeps working and its callers get no errors of their
        // own.
        Err(error) => [item, report(error).into()].into_iter().collect(),
    }
}

fn attribute(
    args: proc_macro2::TokenStream,
    item: proc_macro2::TokenStream,
) -> syn::Result<proc_macro2::TokenStream> {
    let parsed = Args::parse(args.clone())?;
    match Function::parse(item.clone())? {
        Some(function) => {
            expand::function(parsed, function).map(|expanded| expanded.unwrap_or(item))
        }
        None => container::expand(&parsed, args, item),
    }
}

/// A `compile_error!` without a path. `syn` writes `::core::compile_error!`, and with the user's
/// span `::core` means something else in edition 2015.
fn report(error: syn::Error) -> proc_macro2::TokenStream {
    let message = error.to_string();
    quote::quote_spanned!(error.span()=> compile_error! { #message })
}

/// The work of `probe!`, whose input comes after the path of the runtime.
#[doc(hidden)]
#[proc_macro]
pub fn __event(input: TokenStream) -> TokenStream {
    event::expand(input.into()).unwrap_or_else(report).into()
}

/// Shows the runtime the fields of a type. The CLI inserts it at build time.
#[doc(hidden)]
#[proc_macro_derive(__Fields, attributes(debug_probe_crate))]
pub fn derive_fields(item: TokenStream) -> TokenStream {
    derive::fields(item.into()).into()
}

/// Takes its place in a runtime that cannot use the fields.
#[doc(hidden)]
#[proc_macro_derive(__NoFields, attributes(debug_probe_crate))]
pub fn derive_nothing(_: TokenStream) -> TokenStream {
    TokenStream::new()
}

/// This crate's files, as a `&[(&str, &str)]` of paths and texts.
#[cfg(feature = "__cli")]
#[doc(hidden)]
#[proc_macro]
pub fn __sources(_: TokenStream) -> TokenStream {
    sources::files().into()
}

/// The modules that number decisions and locals, so that the CLI does so with the very code that
/// the attribute uses.
#[cfg(feature = "__cli")]
#[doc(hidden)]
#[proc_macro]
pub fn __shared_modules(_: TokenStream) -> TokenStream {
    sources::shared_modules().into()
}
