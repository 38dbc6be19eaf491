//! The walk over a syntax tree that fills in an outline.

use std::ops::Range;

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{AttrStyle, Attribute, Block, Generics, Ident, Signature, Visibility};

use super::modules::{Declaration, Inline};
use super::{Function, Obstacle, Outline, RUNTIME, TypeItem, attributes, imports};
use crate::source::find::is_word;
use crate::source::name;

/// Attributes of functions that must not call into the runtime.
const BARE: [&str; 3] = ["naked", "panic_handler", "alloc_error_handler"];
const ALLOCATOR_TRAITS: [&str; 2] = ["GlobalAlloc", "Allocator"];

pub fn outline(file: &syn::File) -> Outline {
    let mut walk = Walk::default();
    walk.outline.is_test = attributes::mark_a_test(&file.attrs);
    walk.outline.clashes.hides_crate_name = attributes::include(&file.attrs, "no_implicit_prelude");
    walk.scope.is_test = walk.outline.is_test;
    walk.visit_file(file);
    // Any method of an allocator's type may run during an allocation, whichever `impl` holds it.
    for function in &mut walk.outline.functions {
        let mut allocators = walk.allocators.iter();
        if allocators.any(|allocator| name::is_inside(&function.path, allocator)) {
            function.obstacle = Some(Obstacle::Allocator);
        }
    }
    walk.outline
}

#[derive(Default)]
struct Walk {
    outline: Outline,
    scope: Scope,
    /// The names of the types that implement an allocator's trait.
    allocators: Vec<String>,
}

/// What surrounds the item being visited.
#[derive(Clone, Default)]
struct Scope {
    /// The name of the item around it. `None` at the top of the file.
    path: Option<String>,
    modules: Vec<Inline>,
    covered_by: Vec<Range<usize>>,
    implements: Option<String>,
    header: Option<String>,
    is_mocked: bool,
    is_test: bool,
    in_macro_call: bool,
}

impl Scope {
    fn path_of(&self, item: &str) -> String {
        match &self.path {
            Some(outer) => name::join(outer, item),
            None => item.to_owned(),
        }
    }

    fn obstacle(&self, attrs: &[Attribute], signature: &Signature) -> Option<Obstacle> {
        if signature.constness.is_some() {
            Some(Obstacle::Const)
        } else if BARE.iter().any(|name| attributes::include(attrs, name)) {
            Some(Obstacle::Bare)
        } else if self.in_macro_call {
            Some(Obstacle::InMacroCall)
        } else if self.implements.is_some() && name::of_ident(&signature.ident) == "fmt" {
            Some(Obstacle::Formatter)
        } else {
            None
        }
    }
}

impl Walk {
    /// Moves the scope into an item, and returns the scope to put back afterwards.
    fn enter(&mut self, item: &str, attrs: &[Attribute]) -> Scope {
        let outer = self.scope.clone();
        self.scope.path = Some(outer.path_of(item));
        self.scope.is_test |= attributes::mark_a_test(attrs);
        self.scope.is_mocked |= attributes::mention(attrs, "automock");
        self.scope.implements = None;
        self.scope.header = None;
        self.scope.covered_by.extend(outer_attributes(attrs));
        outer
    }

    /// `prefix` is a word such as `pub` that stands before the signature.
    fn function(
        &mut self,
        attrs: &[Attribute],
        prefix: Option<Span>,
        signature: &Signature,
        body: &Block,
    ) {
        let own_name = name::of_ident(&signature.ident);
        let first_word = prefix.unwrap_or_else(|| first_span(signature));
        let opening = match attrs.first() {
            Some(attribute) if is_outer(attribute) => attribute.pound_token.span,
            _ => first_word,
        };
        let braces = body.brace_token.span.join();
        self.outline.functions.push(Function {
            path: self.scope.path_of(&own_name),
            implements: self.scope.implements.clone(),
            header: self.scope.header.clone(),
            line: signature.ident.span().start().line,
            lines: opening.start().line..=braces.end().line,
            start: first_word.byte_range().start,
            body: braces.byte_range(),
            range: opening.byte_range().start..braces.byte_range().end,
            covered_by: self.scope.covered_by.clone(),
            is_async: signature.asyncness.is_some(),
            may_be_renamed: attributes::may_rename(attrs),
            is_mocked: self.scope.is_mocked,
            is_test: self.scope.is_test || attributes::mark_a_test(attrs),
            obstacle: self.scope.obstacle(attrs, signature),
        });
        let outer = self.enter(&own_name, attrs);
        // No probe reaches the items in a function's body.
        self.scope.covered_by.clear();
        self.visit_block(body);
        self.scope = outer;
    }

    /// `span` goes from its first word after the attributes to its end.
    fn type_item(
        &mut self,
        attrs: &[Attribute],
        name: &Ident,
        generics: &Generics,
        span: [Span; 2],
    ) {
        let has_debug = attributes::derive_debug(attrs) && generics.type_params().next().is_none();
        if !has_debug && !self.scope.in_macro_call {
            let start = span[0].byte_range().start;
            let first = outer_attributes(attrs).map_or(start, |attributes| attributes.start);
            self.outline.types.push(TypeItem {
                name: name::of_ident(name),
                line: name.span().start().line,
                range: first..span[1].byte_range().end,
                start,
            });
        }
    }

    /// Visits the items in a macro's arguments: all of them, or each block of a `cfg_if!`.
    fn items_in(&mut self, tokens: TokenStream) {
        if let Ok(file) = syn::parse2(tokens.clone()) {
            self.visit_file(&file);
            return;
        }
        let was_test = self.scope.is_test;
        for token in tokens {
            let TokenTree::Group(group) = token else {
                continue;
            };
            if group.delimiter() == Delimiter::Brace {
                if let Ok(file) = syn::parse2(group.stream()) {
                    self.visit_file(&file);
                }
                self.scope.is_test = was_test;
            } else {
                // This is the condition of the next block.
                self.scope.is_test = was_test || group.stream().to_string() == "cfg (test)";
            }
        }
        self.scope.is_test = was_test;
    }
}

impl Visit<'_> for Walk {
    fn visit_item_fn(&mut self, item: &syn::ItemFn) {
        let prefix = visibility_span(&item.vis);
        self.function(&item.attrs, prefix, &item.sig, &item.block);
    }

    fn visit_impl_item_fn(&mut self, item: &syn::ImplItemFn) {
        let default = item.modifiers.defaultness.as_ref().map(|word| word.span);
        let prefix = visibility_span(&item.vis).or(default);
        self.function(&item.attrs, prefix, &item.sig, &item.block);
    }

    fn visit_trait_item_fn(&mut self, item: &syn::TraitItemFn) {
        if let Some(body) = &item.default {
            self.function(&item.attrs, None, &item.sig, body);
        }
    }

    fn visit_item_struct(&mut self, item: &syn::ItemStruct) {
        let first = visibility_span(&item.vis).unwrap_or(item.struct_token.span);
        let last = match &item.fields {
            syn::Fields::Named(fields) => fields.brace_token.span.close(),
            _ => item.semi_token.as_ref().map_or(first, |semi| semi.span),
        };
        self.type_item(&item.attrs, &item.ident, &item.generics, [first, last]);
        visit::visit_item_struct(self, item);
    }

    fn visit_item_enum(&mut self, item: &syn::ItemEnum) {
        let first = visibility_span(&item.vis).unwrap_or(item.enum_token.span);
        let last = item.brace_token.span.close();
        self.type_item(&item.attrs, &item.ident, &item.generics, [first, last]);
        visit::visit_item_enum(self, item);
    }

    fn visit_item_impl(&mut self, item: &syn::ItemImpl) {
        let outer = self.enter(&name::of_type(&item.self_ty), &item.attrs);
        let ty = compact(&item.self_ty);
        self.scope.header = Some(match &item.trait_ {
            Some((path, _)) => format!("{} for {ty}", compact(path)),
            None => ty,
        });
        if let Some((path, _)) = &item.trait_ {
            let implemented = name::of_path(path);
            if ALLOCATOR_TRAITS.contains(&implemented.as_str()) {
                self.allocators.extend(self.scope.path.clone());
            }
            if implemented == "Debug" {
                let written = &mut self.outline.with_written_debug;
                written.push(name::of_type(&item.self_ty));
            }
            self.scope.implements = Some(implemented);
        }
        for member in &item.items {
            self.visit_impl_item(member);
        }
        self.scope = outer;
    }

    fn visit_item_trait(&mut self, item: &syn::ItemTrait) {
        let outer = self.enter(&name::of_ident(&item.ident), &item.attrs);
        visit::visit_item_trait(self, item);
        self.scope = outer;
    }

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        let name = name::of_ident(&item.ident);
        let path = attributes::path(&item.attrs);
        self.outline.clashes.hides_crate_name |=
            name == RUNTIME || attributes::include(&item.attrs, "no_implicit_prelude");
        if let Some((_, items)) = &item.content {
            let outer = self.enter(&name, &item.attrs);
            self.scope.modules.push(Inline { name, path });
            for item in items {
                self.visit_item(item);
            }
            self.scope = outer;
        } else {
            let by_name = path.is_none();
            let mut paths = attributes::conditional_paths(&item.attrs);
            paths.extend(path);
            self.outline.declarations.push(Declaration {
                inside: self.scope.modules.clone(),
                name: Some(name),
                by_name,
                paths,
                is_test: self.scope.is_test || attributes::mark_a_test(&item.attrs),
            });
        }
    }

    fn visit_item_macro(&mut self, item: &syn::ItemMacro) {
        if let Some(defined) = &item.ident {
            self.outline.clashes.has_own_probe |= defined == "probe";
            if item.mac.tokens.to_string().contains("type_name") {
                self.outline.naming_macros.push(name::of_ident(defined));
            }
            return;
        }
        let called = name::of_path(&item.mac.path);
        let outer = self.scope.clone();
        self.scope.is_test |= attributes::mark_a_test(&item.attrs);
        if called == "include"
            && let Ok(file) = item.mac.parse_body::<syn::LitStr>()
        {
            self.outline.declarations.push(Declaration {
                inside: self.scope.modules.clone(),
                name: None,
                paths: vec![file.value()],
                by_name: false,
                is_test: self.scope.is_test,
            });
        }
        self.scope.in_macro_call |= !passes_items_through(&called);
        self.scope.covered_by.clear();
        self.items_in(item.mac.tokens.clone());
        self.scope = outer;
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        imports::note(&mut self.outline.clashes, &item.tree, None);
    }

    fn visit_item_extern_crate(&mut self, item: &syn::ItemExternCrate) {
        self.outline.clashes.imports_blindly |=
            item.ident != RUNTIME && attributes::include(&item.attrs, "macro_use");
    }
}

/// By convention, macros with these names only put a `cfg` on their items. Any other macro may
/// make something else of a `fn`.
fn passes_items_through(macro_name: &str) -> bool {
    macro_name.starts_with("cfg_") || macro_name.starts_with("if_") || macro_name == "feature"
}

/// A type or a path, with spaces only between words.
fn compact(syntax: &dyn ToTokens) -> String {
    let mut text = String::new();
    for part in syntax.to_token_stream().to_string().split(' ') {
        if text.ends_with(is_word) && part.starts_with(is_word) {
            text.push(' ');
        }
        text.push_str(part);
    }
    text
}

fn is_outer(attribute: &Attribute) -> bool {
    matches!(attribute.style, AttrStyle::Outer)
}

/// From the start of the first attribute before an item to the end of the last.
fn outer_attributes(attrs: &[Attribute]) -> Option<Range<usize>> {
    let first = attrs.iter().find(|attribute| is_outer(attribute))?;
    let last = attrs.iter().rfind(|attribute| is_outer(attribute))?;
    let start = first.pound_token.span.byte_range().start;
    Some(start..last.bracket_token.span.join().byte_range().end)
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
    let constness = signature.constness.as_ref().map(|word| word.span);
    let asyncness = signature.asyncness.as_ref().map(|word| word.span);
    let abi = signature.abi.as_ref().map(|abi| abi.extern_token.span);
    let qualifier = constness.or(asyncness).or(safety).or(abi);
    qualifier.unwrap_or(signature.fn_token.span)
}
