//! The walk over a syntax tree that fills in an outline.

use std::ops::Range;

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::visit::{self, Visit};
use syn::{
    AttrStyle, Attribute, Block, Ident, Signature, Type, TypeParamBound, UseTree, Visibility,
};

use super::modules::{Declaration, Inline};
use super::{Function, Obstacle, Outline, attributes};

const CRATE: &str = "debug_probe";

pub fn outline(file: &syn::File) -> Outline {
    let mut walk = Walk::default();
    walk.outline.is_test = attributes::mark_a_test(&file.attrs);
    walk.outline.hides_crate_name = attributes::include(&file.attrs, "no_implicit_prelude");
    walk.scope.is_test = walk.outline.is_test;
    walk.visit_file(file);
    // An allocator's own methods run inside it.
    for function in &mut walk.outline.functions {
        if walk
            .allocators
            .iter()
            .any(|allocator| function.path.starts_with(allocator))
        {
            function.obstacle = Some(Obstacle::Allocator);
        }
    }
    walk.outline
}

#[derive(Default)]
struct Walk {
    outline: Outline,
    scope: Scope,
    allocators: Vec<String>,
}

/// What surrounds the item being visited.
#[derive(Clone, Default)]
struct Scope {
    /// Empty, or ends in `::`.
    prefix: String,
    modules: Vec<Inline>,
    covered_by: Vec<Range<usize>>,
    implements: Option<String>,
    is_test: bool,
    in_macro_call: bool,
}

impl Walk {
    /// Visits the inside of an item, which gives its name to the paths there.
    fn within(&mut self, name: &str, attrs: &[Attribute], visit: impl FnOnce(&mut Self)) {
        let outer = self.scope.clone();
        self.scope.prefix = format!("{}{name}::", outer.prefix);
        self.scope.is_test |= attributes::mark_a_test(attrs);
        self.scope.implements = None;
        let mut spans = attrs
            .iter()
            .filter(|attribute| matches!(attribute.style, AttrStyle::Outer))
            .map(extent);
        self.scope.covered_by.extend(
            spans
                .next()
                .map(|first| first.start..spans.next_back().unwrap_or(first).end),
        );
        visit(self);
        self.scope = outer;
    }

    fn function(
        &mut self,
        attrs: &[Attribute],
        first: Option<Span>,
        signature: &Signature,
        body: &Block,
    ) {
        let name = plain(&signature.ident);
        let first = first.unwrap_or_else(|| first_span(signature));
        let outer = attrs
            .first()
            .filter(|attribute| matches!(attribute.style, AttrStyle::Outer));
        let opening = outer.map_or(first, |attribute| attribute.pound_token.span);
        let (start, braces) = (opening.byte_range().start, body.brace_token.span.join());
        let obstacle = if signature.constness.is_some() {
            Some(Obstacle::Const)
        } else if ["naked", "panic_handler", "alloc_error_handler"]
            .iter()
            .any(|name| attributes::include(attrs, name))
        {
            Some(Obstacle::Bare)
        } else if self.scope.in_macro_call {
            Some(Obstacle::InMacroCall)
        } else {
            (name == "fmt" && self.scope.implements.is_some()).then_some(Obstacle::Formatter)
        };
        self.outline.functions.push(Function {
            path: format!("{}{name}", self.scope.prefix),
            implements: self.scope.implements.clone(),
            line: signature.ident.span().start().line,
            lines: opening.start().line..=braces.end().line,
            start: first.byte_range().start,
            body: braces.byte_range(),
            range: start..braces.byte_range().end,
            covered_by: self.scope.covered_by.clone(),
            is_async: signature.asyncness.is_some(),
            is_test: self.scope.is_test || attributes::mark_a_test(attrs),
            obstacle,
        });
        self.within(&name, attrs, |walk| {
            walk.scope.covered_by.clear();
            walk.visit_block(body);
        });
    }

    /// Items in a macro's arguments, as `cfg_if!` and its kin take them.
    fn items_in(&mut self, tokens: TokenStream) {
        if let Ok(file) = syn::parse2::<syn::File>(tokens.clone()) {
            return self.visit_file(&file);
        }
        let mut is_test = false;
        for token in tokens {
            match token {
                TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                    let outer = self.scope.is_test;
                    self.scope.is_test |= std::mem::take(&mut is_test);
                    syn::parse2::<syn::File>(group.stream())
                        .iter()
                        .for_each(|file| self.visit_file(file));
                    self.scope.is_test = outer;
                }
                TokenTree::Group(group) => is_test = group.stream().to_string() == "cfg (test)",
                _ => {}
            }
        }
    }

    fn import(&mut self, tree: &UseTree, root: Option<&Ident>) {
        let is_foreign = root.is_some_and(|root| root != CRATE);
        match tree {
            UseTree::Path(path) => self.import(&path.tree, root.or(Some(&path.ident))),
            UseTree::Group(group) => group.items.iter().for_each(|tree| self.import(tree, root)),
            UseTree::Name(syn::UseName { ident: name })
            | UseTree::Rename(syn::UseRename { rename: name, .. }) => {
                self.outline.has_own_probe |= is_foreign && name == "probe";
                self.outline.hides_crate_name |= is_foreign && name == CRATE;
            }
            UseTree::Glob(_) => {
                let is_known = |root: &Ident| {
                    ["crate", "self", "super", "std", "core", "alloc"]
                        .iter()
                        .any(|name| root == name)
                };
                let is_type = |root: &Ident| root.to_string().starts_with(char::is_uppercase);
                self.outline.imports_blindly |=
                    is_foreign && !root.is_some_and(|root| is_known(root) || is_type(root));
            }
        }
    }
}

impl Visit<'_> for Walk {
    fn visit_item_fn(&mut self, item: &syn::ItemFn) {
        self.function(
            &item.attrs,
            visibility_span(&item.vis),
            &item.sig,
            &item.block,
        );
    }

    fn visit_impl_item_fn(&mut self, item: &syn::ImplItemFn) {
        let first = visibility_span(&item.vis).or(item
            .modifiers
            .defaultness
            .as_ref()
            .map(|word| word.span));
        self.function(&item.attrs, first, &item.sig, &item.block);
    }

    fn visit_trait_item_fn(&mut self, item: &syn::TraitItemFn) {
        item.default
            .iter()
            .for_each(|body| self.function(&item.attrs, None, &item.sig, body));
    }

    fn visit_item_impl(&mut self, item: &syn::ItemImpl) {
        self.within(&type_name(&item.self_ty), &item.attrs, |walk| {
            walk.scope.implements = item.trait_.as_ref().map(|(path, _)| last_name(path));
            if matches!(
                walk.scope.implements.as_deref(),
                Some("GlobalAlloc" | "Allocator")
            ) {
                walk.allocators.push(walk.scope.prefix.clone());
            }
            item.items
                .iter()
                .for_each(|member| walk.visit_impl_item(member));
        });
    }

    fn visit_item_trait(&mut self, item: &syn::ItemTrait) {
        self.within(&plain(&item.ident), &item.attrs, |walk| {
            visit::visit_item_trait(walk, item)
        });
    }

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        let (name, path) = (plain(&item.ident), attributes::path(&item.attrs));
        self.outline.hides_crate_name |=
            name == CRATE || attributes::include(&item.attrs, "no_implicit_prelude");
        if let Some((_, items)) = &item.content {
            return self.within(&name, &item.attrs, |walk| {
                walk.scope.modules.push(Inline {
                    name: name.clone(),
                    path,
                });
                items.iter().for_each(|item| walk.visit_item(item));
            });
        }
        self.outline.declarations.push(Declaration {
            inside: self.scope.modules.clone(),
            name: Some(name),
            by_name: path.is_none(),
            paths: attributes::conditional_paths(&item.attrs)
                .into_iter()
                .chain(path)
                .collect(),
            is_test: self.scope.is_test || attributes::mark_a_test(&item.attrs),
        });
    }

    fn visit_item_macro(&mut self, item: &syn::ItemMacro) {
        if let Some(defined) = &item.ident {
            return self.outline.has_own_probe |= defined == "probe";
        }
        let name = last_name(&item.mac.path);
        let outer = self.scope.clone();
        self.scope.is_test |= attributes::mark_a_test(&item.attrs);
        if let Some(file) = item
            .mac
            .parse_body::<syn::LitStr>()
            .ok()
            .filter(|_| name == "include")
        {
            let (inside, is_test) = (self.scope.modules.clone(), self.scope.is_test);
            let paths = vec![file.value()];
            self.outline.declarations.push(Declaration {
                inside,
                name: None,
                paths,
                by_name: false,
                is_test,
            });
        }
        // By custom these pass their items through. Any other macro may make something else of a
        // `fn`.
        self.scope.in_macro_call |=
            !(name.starts_with("cfg_") || name.starts_with("if_") || name == "feature");
        self.scope.covered_by.clear();
        self.items_in(item.mac.tokens.clone());
        self.scope = outer;
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.import(&item.tree, None);
    }

    fn visit_item_extern_crate(&mut self, item: &syn::ItemExternCrate) {
        self.outline.imports_blindly |=
            item.ident != CRATE && attributes::include(&item.attrs, "macro_use");
    }
}

fn extent(attribute: &Attribute) -> Range<usize> {
    attribute.pound_token.span.byte_range().start
        ..attribute.bracket_token.span.join().byte_range().end
}

fn visibility_span(visibility: &Visibility) -> Option<Span> {
    match visibility {
        Visibility::Public(word) => Some(word.span),
        Visibility::Restricted(restricted) => Some(restricted.pub_token.span),
        Visibility::Inherited => None,
    }
}

fn first_span(signature: &Signature) -> Span {
    let safety = match &signature.safety {
        syn::Safety::Safe(word) => Some(word.span),
        syn::Safety::Unsafe(word) => Some(word.span),
        syn::Safety::Default => None,
    };
    let (constness, asyncness) = (signature.constness.as_ref(), signature.asyncness.as_ref());
    let qualifier = constness
        .map(|word| word.span)
        .or(asyncness.map(|word| word.span))
        .or(safety);
    qualifier
        .or(signature.abi.as_ref().map(|abi| abi.extern_token.span))
        .unwrap_or(signature.fn_token.span)
}

/// A type as it stands in an event's name.
fn type_name(of: &Type) -> String {
    match of {
        Type::Path(path) => last_name(&path.path),
        Type::Reference(syn::TypeReference { elem, .. })
        | Type::Ptr(syn::TypePtr { elem, .. })
        | Type::Paren(syn::TypeParen { elem, .. }) => type_name(elem),
        Type::Slice(slice) => format!("[{}]", type_name(&slice.elem)),
        Type::Array(array) => format!(
            "[{}; {}]",
            type_name(&array.elem),
            array.len.to_token_stream()
        ),
        Type::Tuple(tuple) => format!(
            "({})",
            tuple
                .elems
                .iter()
                .map(type_name)
                .collect::<Vec<_>>()
                .join(", ")
        ),
        Type::TraitObject(object) => match object.bounds.first() {
            Some(TypeParamBound::Trait(bound)) => last_name(&bound.path),
            _ => "dyn".to_owned(),
        },
        other => other.to_token_stream().to_string(),
    }
}

fn last_name(path: &syn::Path) -> String {
    path.segments
        .last()
        .map(|segment| plain(&segment.ident))
        .unwrap_or_default()
}

fn plain(name: &Ident) -> String {
    name.unraw().to_string()
}
