//! Puts today's tests into yesterday's version of a Rust file.
//!
//! It goes by items, not by the hunks of a diff, which put a closing brace on either side of a
//! boundary.

use std::collections::HashMap;
use std::ops::Range;

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{AttrStyle, Attribute, ImplItem, Item, Meta, TraitItem};

use crate::source::edit::{Splice, splice};
use crate::source::outline::mark_a_test;
use crate::source::text;

/// `old` with the test items and doc comments of `new`, or `None` where either does not parse.
pub fn with_tests_of(old: &str, new: &str) -> Option<String> {
    let (old_file, new_file) = (text::parse(old).ok()?, text::parse(new).ok()?);
    if mark_a_test(&new_file.attrs) {
        return Some(new.into());
    }
    let body = |file: &syn::File, text: &str| {
        let start = file
            .items
            .first()
            .map_or(text.len(), |item| range(item).start);
        Body::new(start, &file.attrs, file.items.iter().map(Part::of_item))
    };
    let mut graft = Graft {
        old,
        new,
        splices: Vec::new(),
    };
    graft.body(&body(&old_file, old), &body(&new_file, new));
    Some(splice(old, graft.splices))
}

/// The inside of a file, a module, an `impl` or a trait.
struct Body {
    /// Where an item may go before all others.
    start: usize,
    /// Where an inner attribute may go.
    top: usize,
    docs: Vec<Range<usize>>,
    parts: Vec<Part>,
}

struct Part {
    /// The same for two versions of one item.
    key: (String, usize),
    range: Range<usize>,
    is_test: bool,
    /// Its doc comments, which may hold doctests, and its `cfg_attr(test, …)`.
    test_attrs: Vec<Range<usize>>,
    body: Option<Body>,
}

impl Body {
    fn new(start: usize, attrs: &[Attribute], parts: impl Iterator<Item = Part>) -> Self {
        let inner: Vec<_> = attrs
            .iter()
            .filter(|attr| matches!(attr.style, AttrStyle::Inner(_)))
            .collect();
        let mut seen = HashMap::new();
        let numbered = parts.map(|mut part| {
            if !part.is_test {
                part.key.1 = *seen
                    .entry(part.key.0.clone())
                    .and_modify(|count| *count += 1)
                    .or_insert(0);
            }
            part
        });
        Self {
            start: inner.last().map_or(start, |attr| range(attr).end),
            top: inner.first().map_or(start, |attr| range(attr).start),
            docs: inner
                .into_iter()
                .filter(|attr| serves_tests(attr))
                .map(range)
                .collect(),
            parts: numbered.collect(),
        }
    }
}

impl Part {
    fn of_item(item: &Item) -> Self {
        let inside = |brace: &syn::token::Brace| brace.span.open().byte_range().end;
        match item {
            Item::Mod(module) => {
                let body = module.content.as_ref().map(|(brace, items)| {
                    Body::new(
                        inside(brace),
                        &module.attrs,
                        items.iter().map(Self::of_item),
                    )
                });
                let mut part = Self::new(item, Some(format!("mod {}", module.ident)), body);
                part.is_test |= module.ident == "tests" || mark_a_test(&module.attrs);
                part
            }
            Item::Impl(block) => {
                let parts = block.items.iter().map(|item| match item {
                    ImplItem::Fn(method) => {
                        Self::new(item, Some(method.sig.ident.to_string()), None)
                    }
                    _ => Self::new(item, None, None),
                });
                let body = Body::new(inside(&block.brace_token), &block.attrs, parts);
                let only_tests =
                    !body.parts.is_empty() && body.parts.iter().all(|part| part.is_test);
                let implemented = block.trait_.as_ref().map(|(path, _)| path);
                let name = format!(
                    "impl {} {}",
                    implemented.to_token_stream(),
                    block.self_ty.to_token_stream()
                );
                let mut part = Self::new(item, Some(name), Some(body));
                part.is_test |= only_tests && implemented.is_none();
                part
            }
            Item::Trait(block) => {
                let parts = block.items.iter().map(|item| match item {
                    TraitItem::Fn(method) => {
                        Self::new(item, Some(method.sig.ident.to_string()), None)
                    }
                    _ => Self::new(item, None, None),
                });
                let body = Body::new(inside(&block.brace_token), &block.attrs, parts);
                Self::new(item, Some(block.ident.to_string()), Some(body))
            }
            Item::Macro(call) if call.ident.is_none() => {
                let mut part = Self::new(item, None, None);
                part.is_test |= starts_with_test(call.mac.tokens.clone());
                part
            }
            Item::Macro(definition) => Self::new(
                item,
                definition.ident.as_ref().map(ToString::to_string),
                None,
            ),
            Item::Fn(function) => Self::new(item, Some(function.sig.ident.to_string()), None),
            Item::Struct(syn::ItemStruct { ident, .. })
            | Item::Enum(syn::ItemEnum { ident, .. })
            | Item::Const(syn::ItemConst { ident, .. })
            | Item::Static(syn::ItemStatic { ident, .. })
            | Item::Type(syn::ItemType { ident, .. }) => {
                Self::new(item, Some(ident.to_string()), None)
            }
            _ => Self::new(item, None, None),
        }
    }

    /// An item with no name is known by its tokens.
    fn new(node: &impl ToTokens, name: Option<String>, body: Option<Body>) -> Self {
        let (attrs, rest) = leading_attrs(node.to_token_stream());
        Self {
            key: (name.unwrap_or_else(|| rest.to_string()), 0),
            range: range(node),
            is_test: mark_a_test(&attrs),
            test_attrs: attrs
                .iter()
                .filter(|attr| serves_tests(attr))
                .map(range)
                .collect(),
            body,
        }
    }
}

struct Graft<'a> {
    old: &'a str,
    new: &'a str,
    splices: Vec<Splice>,
}

impl Graft<'_> {
    fn body(&mut self, old: &Body, new: &Body) {
        self.attrs(old.top, &old.docs, &new.docs);
        // A test item keeps its place among the others, since a macro must come before its uses.
        let mut after = old.start;
        for part in &new.parts {
            if part.is_test {
                self.splices.push(Splice::insert(
                    after,
                    format!("\n{}\n", &self.new[part.range.clone()]),
                ));
            } else if let Some(twin) = old
                .parts
                .iter()
                .find(|twin| !twin.is_test && twin.key == part.key)
            {
                self.attrs(twin.range.start, &twin.test_attrs, &part.test_attrs);
                if let (Some(old), Some(new)) = (&twin.body, &part.body) {
                    self.body(old, new);
                }
                after = twin.range.end;
            }
        }
        self.splices.extend(
            old.parts
                .iter()
                .filter(|part| part.is_test)
                .map(|part| Splice::delete(part.range.clone())),
        );
    }

    fn attrs(&mut self, fallback: usize, old: &[Range<usize>], new: &[Range<usize>]) {
        let lines = |text: &str, ranges: &[Range<usize>]| -> String {
            ranges
                .iter()
                .map(|range| format!("{}\n", text[range.clone()].trim_end()))
                .collect()
        };
        let wanted = lines(self.new, new);
        if wanted != lines(self.old, old) {
            let at = old.first().map_or(fallback, |range| range.start);
            self.splices.push(Splice::insert(at, wanted));
            self.splices
                .extend(old.iter().map(|range| Splice::delete(range.clone())));
        }
    }
}

fn range(node: &impl ToTokens) -> Range<usize> {
    node.span().byte_range()
}

fn leading_attrs(tokens: TokenStream) -> (Vec<Attribute>, TokenStream) {
    let split = |input: ParseStream| Ok((input.call(Attribute::parse_outer)?, input.parse()?));
    split.parse2(tokens).unwrap_or_default()
}

/// Whether a macro's input has a test at its top level, as that of `proptest!` does.
fn starts_with_test(tokens: TokenStream) -> bool {
    tokens
        .into_iter()
        .any(|token| matches!(token, TokenTree::Group(group) if group.to_string() == "[test]"))
}

fn serves_tests(attr: &Attribute) -> bool {
    match &attr.meta {
        Meta::List(list) if list.path.is_ident("cfg_attr") => {
            list.tokens.to_string().starts_with("test ,")
        }
        meta => matches!(meta, Meta::NameValue(_)) && meta.path().is_ident("doc"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(old: &str, new: &str, expected: &str) {
        let tokens = |text: &str| text::parse(text).unwrap().to_token_stream().to_string();
        assert_eq!(tokens(&with_tests_of(old, new).unwrap()), tokens(expected));
    }

    #[test]
    fn a_test_module_is_kept_and_the_fix_beside_it_is_not() {
        check(
            "\u{feff}/* größe */ fn f() -> u8 { 1 }\r\n#[cfg(test)] mod t { #[test] fn a() {} } // end",
            "fn g() {} fn f() -> u8 { 2 } #[cfg(test)] mod t { #[test] fn a() {} #[test] fn b() {} }",
            "fn f() -> u8 { 1 } #[cfg(test)] mod t { #[test] fn a() {} #[test] fn b() {} }",
        );
    }

    #[test]
    fn test_items_keep_their_nesting_and_their_order() {
        check(
            "#![deny(warnings)] mod a { impl S { fn f() { 1; } } }",
            "#![deny(warnings)] #[cfg(test)] #[macro_use] mod util; \
             mod a { impl S { fn f() { 2; } #[cfg(all(unix, test))] fn peek() {} } #[tokio::test] async fn t() {} }",
            "#![deny(warnings)] #[cfg(test)] #[macro_use] mod util; \
             mod a { impl S { fn f() { 1; } #[cfg(all(unix, test))] fn peek() {} } #[tokio::test] async fn t() {} }",
        );
    }

    #[test]
    fn code_that_is_also_built_outside_tests_is_part_of_the_fix() {
        let code = |n| {
            format!("#[cfg(not(test))] fn a() {{ {n}; }} #[cfg(any(test, unix))] fn b() {{ {n}; }}")
        };
        check(&code(1), &code(2), &code(1));
    }

    #[test]
    fn doctests_test_derives_and_test_macros_are_kept() {
        check(
            "/// Old.\nfn f() { 1; } struct S;",
            "//! Top.\n/// ```\n/// f();\n/// ```\nfn f() { 2; } #[cfg_attr(test, derive(Debug))] struct S; \
             proptest! { #[test] fn p() {} }",
            "//! Top.\n/// ```\n/// f();\n/// ```\nfn f() { 1; } #[cfg_attr(test, derive(Debug))] struct S; \
             proptest! { #[test] fn p() {} }",
        );
    }
}
