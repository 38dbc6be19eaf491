//! Hands this crate's source to the CLI: a proc-macro crate can export nothing but macros.

use proc_macro2::TokenStream;
use quote::quote;

macro_rules! files {
    ($($path:literal)*) => { [$(($path, include_str!(concat!("../", $path)))),*] };
}

pub fn files() -> TokenStream {
    let files = files! {
        "Cargo.toml"
        "src/args.rs"
        "src/container.rs"
        "src/decisions.rs"
        "src/event.rs"
        "src/exits.rs"
        "src/expand.rs"
        "src/expand/handover.rs"
        "src/expand/records.rs"
        "src/expand/wrap.rs"
        "src/field.rs"
        "src/function.rs"
        "src/future.rs"
        "src/future/returned.rs"
        "src/lib.rs"
        "src/output.rs"
        "src/params.rs"
        "src/receiver.rs"
        "src/runtime.rs"
        "src/sources.rs"
        "src/survey.rs"
        "src/syntax.rs"
        "src/tokens.rs"
        "src/types.rs"
        "src/watch.rs"
    };
    let entries = files.iter().map(|(path, text)| quote!((#path, #text)));
    quote!(&[#(#entries),*])
}

pub fn decisions_module() -> TokenStream {
    let module: TokenStream = include_str!("decisions.rs")
        .parse()
        .expect("this crate was compiled from that file");
    quote! {
        pub mod decisions {
            #module

            /// The decisions in a function's body. Each one's index is its `id` in the log.
            pub fn list(body: &Block) -> Vec<Decision> {
                instrument(&mut body.clone())
            }
        }
    }
}
