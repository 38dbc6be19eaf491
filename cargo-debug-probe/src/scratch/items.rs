//! Puts the new tests into the old version of a Rust file.
//!
//! It goes by items. The hunks of a diff would not do, since a closing brace can fall on either
//! side of a hunk's boundary.

use std::ops::Range;

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::token::Brace;
use syn::{AttrStyle, Attribute, Ident, ImplItem, Item, Meta, TraitItem};

use crate::source::edit::{Splice, splice};
use crate::source::name::{self, Numbered, Numbering};
use crate::source::outline::mark_a_test;
use crate::source::text;

/// `old` with the test items and doc comments of `new`, or `None` where either does not parse.
pub fn with_tests_of(old: &str, new: &str) -> Option<String> {
    let old_file = text::parse(old).ok()?;
    let new_file = text::parse(new).ok()?;
    if mark_a_test(&new_file.attrs) {
        return Some(new.into());
    }
    let mut merge = Merge {
        old,
        new,
        splices: Vec::new(),
    };
    merge.body(
        &Body::of_file(&old_file, old),
        &Body::of_file(&new_file, new),
    );
    Some(splice(old, merge.splices))
}

/// The inside of a file, a module, an `impl` or a trait.
struct Body {
    /// Where an item may go before all others.
    items_start: usize,
    /// Where an inner attribute may go.
    attrs_start: usize,
    /// Its inner attributes that serve tests.
    test_attrs: Vec<Range<usize>>,
    members: Vec<Member>,
}

/// An item in a body.
struct Member {
    /// The same for two versions of one item.
    name: String,
    range: Range<usize>,
    is_test: bool,
    /// Its outer attributes that serve tests.
    test_attrs: Vec<Range<usize>>,
    body: Option<Body>,
}

impl Body {
    fn of_file(file: &syn::File, text: &str) -> Self {
        let start = file
            .items
            .first()
            .map_or(text.len(), |item| range(item).start);
        Self::new(
            start,
            &file.attrs,
            file.items.iter().map(Member::of_item).collect(),
        )
    }

    fn in_braces(brace: &Brace, attrs: &[Attribute], members: Vec<Member>) -> Self {
        Self::new(brace.span.open().byte_range().end, attrs, members)
    }

    fn new(start: usize, attrs: &[Attribute], members: Vec<Member>) -> Self {
        let mut inner = attrs.to_vec();
        inner.retain(|attr| matches!(attr.style, AttrStyle::Inner(_)));
        Self {
            items_start: inner.last().map_or(start, |attr| range(attr).end),
            attrs_start: inner.first().map_or(start, |attr| range(attr).start),
            test_attrs: serving_tests(&inner),
            members,
        }
    }

    /// The members that are not tests, each with what identifies it in another version.
    fn product(&self) -> Vec<(Numbered, &Member)> {
        let mut numbering = Numbering::default();
        self.members
            .iter()
            .filter(|member| !member.is_test)
            .map(|member| (numbering.number(&member.name), member))
            .collect()
    }
}

impl Member {
    fn of_item(item: &Item) -> Self {
        match item {
            Item::Mod(module) => Self::of_module(module),
            Item::Impl(block) => Self::of_impl(block),
            Item::Trait(block) => Self::of_trait(block),
            Item::Macro(syn::ItemMacro {
                ident: None, mac, ..
            }) => {
                let mut member = Self::unnamed(item);
                member.is_test |= holds_a_test(mac.tokens.clone());
                member
            }
            Item::Fn(function) => Self::named(item, &function.sig.ident),
            Item::Macro(syn::ItemMacro {
                ident: Some(ident), ..
            })
            | Item::Struct(syn::ItemStruct { ident, .. })
            | Item::Enum(syn::ItemEnum { ident, .. })
            | Item::Const(syn::ItemConst { ident, .. })
            | Item::Static(syn::ItemStatic { ident, .. })
            | Item::Type(syn::ItemType { ident, .. }) => Self::named(item, ident),
            _ => Self::unnamed(item),
        }
    }

    fn of_module(module: &syn::ItemMod) -> Self {
        let mut member = Self::unnamed(module);
        member.name = format!("mod {}", module.ident);
        member.is_test |= module.ident == "tests" || mark_a_test(&module.attrs);
        if let Some((brace, items)) = &module.content {
            let members = items.iter().map(Self::of_item).collect();
            member.body = Some(Body::in_braces(brace, &module.attrs, members));
        }
        member
    }

    fn of_impl(block: &syn::ItemImpl) -> Self {
        let members = block.items.iter().map(|item| match item {
            ImplItem::Fn(method) => Self::named(item, &method.sig.ident),
            _ => Self::unnamed(item),
        });
        let members: Vec<_> = members.collect();
        let only_tests = !members.is_empty() && members.iter().all(|member| member.is_test);
        let implemented = block.trait_.as_ref().map(|(path, _)| path);

        let mut member = Self::unnamed(block);
        // The type's name in a log would not tell its impls apart, so this takes the whole header.
        member.name = format!(
            "impl {} {}",
            implemented.to_token_stream(),
            block.self_ty.to_token_stream()
        );
        member.is_test |= only_tests && implemented.is_none();
        member.body = Some(Body::in_braces(&block.brace_token, &block.attrs, members));
        member
    }

    fn of_trait(block: &syn::ItemTrait) -> Self {
        let members = block.items.iter().map(|item| match item {
            TraitItem::Fn(method) => Self::named(item, &method.sig.ident),
            _ => Self::unnamed(item),
        });
        Self {
            body: Some(Body::in_braces(
                &block.brace_token,
                &block.attrs,
                members.collect(),
            )),
            ..Self::named(block, &block.ident)
        }
    }

    fn named(item: &dyn ToTokens, ident: &Ident) -> Self {
        Self {
            name: name::of_ident(ident),
            ..Self::unnamed(item)
        }
    }

    /// An item with no name is known by its tokens.
    fn unnamed(item: &dyn ToTokens) -> Self {
        let (attrs, rest) = leading_attrs(item.to_token_stream());
        Self {
            name: rest.to_string(),
            range: range(item),
            is_test: mark_a_test(&attrs),
            test_attrs: serving_tests(&attrs),
            body: None,
        }
    }
}

/// The edits that bring the tests of the `new` text into the `old` one.
struct Merge<'a> {
    old: &'a str,
    new: &'a str,
    splices: Vec<Splice>,
}

impl Merge<'_> {
    fn body(&mut self, old: &Body, new: &Body) {
        self.attrs(old.attrs_start, &old.test_attrs, &new.test_attrs);
        let old_product = old.product();
        let mut numbering = Numbering::default();
        // A test item keeps its place among the others, since a macro must come before its uses.
        let mut insert_at = old.items_start;
        for member in &new.members {
            if member.is_test {
                let text = format!("\n{}\n", &self.new[member.range.clone()]);
                self.splices.push(Splice::insert(insert_at, text));
                continue;
            }
            let identity = numbering.number(&member.name);
            if let Some((_, earlier)) = old_product.iter().find(|(old, _)| *old == identity) {
                self.attrs(earlier.range.start, &earlier.test_attrs, &member.test_attrs);
                if let (Some(old), Some(new)) = (&earlier.body, &member.body) {
                    self.body(old, new);
                }
                insert_at = earlier.range.end;
            }
        }
        for member in old.members.iter().filter(|member| member.is_test) {
            self.splices.push(Splice::delete(member.range.clone()));
        }
    }

    /// Replaces the `old` attributes with the `new`. Where there were none, they go at `fallback`.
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
            self.splices.extend(old.iter().cloned().map(Splice::delete));
        }
    }
}

fn range(node: &dyn ToTokens) -> Range<usize> {
    node.span().byte_range()
}

fn leading_attrs(tokens: TokenStream) -> (Vec<Attribute>, TokenStream) {
    let split = |input: ParseStream| Ok((input.call(Attribute::parse_outer)?, input.parse()?));
    split.parse2(tokens).unwrap_or_default()
}

/// Whether a macro's input has a test at its top level, as that of `proptest!` does.
fn holds_a_test(tokens: TokenStream) -> bool {
    tokens
        .into_iter()
        .any(|token| matches!(token, TokenTree::Group(group) if group.to_string() == "[test]"))
}

/// The doc comments, which may hold doctests, and each `cfg_attr(test, …)`.
fn serving_tests(attrs: &[Attribute]) -> Vec<Range<usize>> {
    let serves_tests = |attr: &&Attribute| match &attr.meta {
        Meta::List(list) => {
            list.path.is_ident("cfg_attr") && list.tokens.to_string().starts_with("test ,")
        }
        Meta::NameValue(pair) => pair.path.is_ident("doc"),
        Meta::Path(_) => false,
    };
    attrs
        .iter()
        .filter(serves_tests)
        .map(|attr| range(attr))
        .collect()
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
            "\u{feff}/* größe */ fn f() -> u8 { 1 }\r\n\
             #[cfg(test)] mod t { #[test] fn a() {} } // end",
            "fn g() {} fn f() -> u8 { 2 } \
             #[cfg(test)] mod t { #[test] fn a() {} #[test] fn b() {} }",
            "fn f() -> u8 { 1 } #[cfg(test)] mod t { #[test] fn a() {} #[test] fn b() {} }",
        );
    }

    #[test]
    fn test_items_keep_their_nesting_and_their_order() {
        check(
            "#![deny(warnings)] mod a { impl S { fn f() { 1; } } }",
            "#![deny(warnings)] #[cfg(test)] #[macro_use] mod util; \
             mod a { impl S { fn f() { 2; } #[cfg(all(unix, test))] fn peek() {} } \
             #[tokio::test] async fn t() {} }",
            "#![deny(warnings)] #[cfg(test)] #[macro_use] mod util; \
             mod a { impl S { fn f() { 1; } #[cfg(all(unix, test))] fn peek() {} } \
             #[tokio::test] async fn t() {} }",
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
            "//! Top.\n/// ```\n/// f();\n/// ```\nfn f() { 2; } \
             #[cfg_attr(test, derive(Debug))] struct S; proptest! { #[test] fn p() {} }",
            "//! Top.\n/// ```\n/// f();\n/// ```\nfn f() { 1; } \
             #[cfg_attr(test, derive(Debug))] struct S; proptest! { #[test] fn p() {} }",
        );
    }
}
