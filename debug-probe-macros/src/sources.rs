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
        "src/changes.rs"
        "src/container.rs"
        "src/decisions.rs"
        "src/derive.rs"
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
        "src/local_sites.rs"
        "src/locals.rs"
        "src/output.rs"
        "src/params.rs"
        "src/pedigree.rs"
        "src/places.rs"
        "src/receiver.rs"
        "src/runtime.rs"
        "src/sources.rs"
        "src/survey.rs"
        "src/syntax.rs"
        "src/tokens.rs"
        "src/types.rs"
        "src/waits.rs"
        "src/waits/arguments.rs"
        "src/waits/guard.rs"
        "src/waits/names.rs"
        "src/waits/rewrite.rs"
        "src/waits/survey.rs"
        "src/watch.rs"
        "src/written.rs"
    };
    let entries = files.iter().map(|(path, text)| quote!((#path, #text)));
    quote!(&[#(#entries),*])
}

pub fn shared_modules() -> TokenStream {
    let files = files! {
        "src/changes.rs"
        "src/decisions.rs"
        "src/local_sites.rs"
        "src/locals.rs"
        "src/pedigree.rs"
        "src/places.rs"
        "src/written.rs"
    };
    let modules = files.iter().map(|(path, text)| {
        let name = path.trim_start_matches("src/").trim_end_matches(".rs");
        format!("pub mod {name} {{ {text} }}")
    });
    let modules = modules.collect::<String>().parse();
    modules.expect("this crate was compiled from those files")
}
