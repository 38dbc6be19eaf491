//! What an item's attributes say about it.

use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, Lit, Meta, Token};

use crate::source::name;

/// Attributes that make a function a test, by the last part of their path.
const TESTS: [&str; 9] = [
    "test",
    "bench",
    "rstest",
    "test_case",
    "test_matrix",
    "quickcheck",
    "proptest",
    "wasm_bindgen_test",
    "property_test",
];

/// Attributes that leave a function its name, by the last part of their path: the language's own,
/// ours, and the commonest macros.
const KEEP_THE_NAME: [&str; 30] = [
    "allow",
    "bench",
    "cfg",
    "cold",
    "deny",
    "deprecated",
    "doc",
    "expect",
    "export_name",
    "forbid",
    "ignore",
    "inline",
    "instrument",
    "link_section",
    "main",
    "must_use",
    "naked",
    "no_mangle",
    "panic_handler",
    "probe",
    "proc_macro",
    "proc_macro_attribute",
    "proc_macro_derive",
    "should_panic",
    "skip",
    "target_feature",
    "test",
    "track_caller",
    "unsafe",
    "warn",
];

/// Whether one of them is a macro that may rename its function, as bon's `builder` does.
pub fn may_rename(attributes: &[Attribute]) -> bool {
    let keeps_it = |name: &String| KEEP_THE_NAME.contains(&name.as_str());
    !names(attributes).iter().all(keeps_it)
}

/// Whether one of them has this name, with any path and under any `cfg_attr`.
pub fn mention(attributes: &[Attribute], name: &str) -> bool {
    names(attributes).iter().any(|found| found == name)
}

fn names(attributes: &[Attribute]) -> Vec<String> {
    let mut names = Vec::new();
    for attribute in attributes {
        if attribute.path().is_ident("cfg_attr") {
            let conditional = arguments(&attribute.meta).into_iter().skip(1);
            names.extend(conditional.map(|meta| name::of_path(meta.path())));
        } else {
            names.push(name::of_path(attribute.path()));
        }
    }
    names
}

/// Whether one of them derives `Debug` in every build.
pub fn derive_debug(attributes: &[Attribute]) -> bool {
    let mut derives = attributes.iter().filter(|it| it.path().is_ident("derive"));
    derives.any(|derive| {
        let list = derive
            .meta
            .require_list()
            .map(|list| list.tokens.to_string());
        list.is_ok_and(|list| list.split([' ', ',']).any(|word| word == "Debug"))
    })
}

/// Whether the item exists only in a test build.
pub fn mark_a_test(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| {
        let path = attribute.path();
        if path.is_ident("cfg") {
            return arguments(&attribute.meta).iter().any(needs_test);
        }
        let last = path.segments.last();
        last.is_some_and(|last| TESTS.iter().any(|name| last.ident == name))
    })
}

/// Whether a `cfg` condition is false outside a test build.
fn needs_test(condition: &Meta) -> bool {
    let path = condition.path();
    if path.is_ident("all") {
        arguments(condition).iter().any(needs_test)
    } else if path.is_ident("any") {
        let choices = arguments(condition);
        !choices.is_empty() && choices.iter().all(needs_test)
    } else {
        path.is_ident("test")
    }
}

/// Whether one of them is `#[name]` or `#[unsafe(name)]`.
pub fn include(attributes: &[Attribute], name: &str) -> bool {
    let is_named = |meta: &Meta| meta.path().is_ident(name);
    attributes.iter().any(|attribute| {
        if attribute.path().is_ident("unsafe") {
            arguments(&attribute.meta).iter().any(is_named)
        } else {
            is_named(&attribute.meta)
        }
    })
}

/// The file of a plain `#[path]`.
pub fn path(attributes: &[Attribute]) -> Option<String> {
    attributes
        .iter()
        .find_map(|attribute| path_in(&attribute.meta))
}

/// The files of every `#[cfg_attr(…, path = …)]`.
pub fn conditional_paths(attributes: &[Attribute]) -> Vec<String> {
    attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("cfg_attr"))
        .flat_map(|attribute| arguments(&attribute.meta))
        .filter_map(|meta| path_in(&meta))
        .collect()
}

fn path_in(meta: &Meta) -> Option<String> {
    let Meta::NameValue(pair) = meta else {
        return None;
    };
    match &pair.value {
        Expr::Lit(syn::ExprLit {
            lit: Lit::Str(file),
            ..
        }) if pair.path.is_ident("path") => Some(file.value()),
        _ => None,
    }
}

fn arguments(meta: &Meta) -> Vec<Meta> {
    let Meta::List(list) = meta else {
        return Vec::new();
    };
    list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)
        .map(Vec::from_iter)
        .unwrap_or_default()
}
