//! A function's name as the runtime logs it, such as `app::db::Db::set`.
//!
//! The name is the module's path, then each function, trait or `impl` around the function, then its
//! own name. An `impl` goes by its type, without references, paths or generic arguments, and no
//! part keeps its `r#`. The runtime reads this from the compiler, in `debug-probe/src/name.rs`.
//! Here it is worked out from syntax, and from the symbols that rustc prints.

use std::collections::HashMap;

use quote::ToTokens;
use serde::{Deserialize, Serialize};
use syn::ext::IdentExt;
use syn::{Ident, Type, TypeParamBound};

pub const SEPARATOR: &str = "::";

/// The name of `inner`, which stands inside `outer`.
pub fn join(outer: &str, inner: &str) -> String {
    format!("{outer}{SEPARATOR}{inner}")
}

/// Whether the item of this name stands inside `outer`, at any depth.
pub fn is_inside(name: &str, outer: &str) -> bool {
    name.strip_prefix(outer)
        .is_some_and(|rest| rest.starts_with(SEPARATOR))
}

/// The first part of a full name.
pub fn crate_of(name: &str) -> &str {
    name.split_once(SEPARATOR).map_or(name, |(first, _)| first)
}

/// The part that a function, a module or a trait adds to a name.
pub fn of_ident(ident: &Ident) -> String {
    ident.unraw().to_string()
}

/// `Read` of `std::io::Read`.
pub fn of_path(path: &syn::Path) -> String {
    let last = path.segments.last();
    last.map(|last| of_ident(&last.ident)).unwrap_or_default()
}

/// The part that an `impl` for this type adds to a name.
pub fn of_type(ty: &Type) -> String {
    match ty {
        Type::Path(path) => of_path(&path.path),
        Type::Reference(syn::TypeReference { elem, .. })
        | Type::Ptr(syn::TypePtr { elem, .. })
        | Type::Paren(syn::TypeParen { elem, .. }) => of_type(elem),
        Type::Slice(slice) => format!("[{}]", of_type(&slice.elem)),
        Type::Array(array) => {
            let length = array.len.to_token_stream();
            format!("[{}; {length}]", of_type(&array.elem))
        }
        Type::Tuple(tuple) => {
            let members: Vec<_> = tuple.elems.iter().map(of_type).collect();
            format!("({})", members.join(", "))
        }
        Type::TraitObject(object) => match object.bounds.first() {
            Some(TypeParamBound::Trait(bound)) => of_path(&bound.path),
            _ => "dyn".to_owned(),
        },
        other => other.to_token_stream().to_string(),
    }
}

/// The name for a path as rustc prints it: `<a::B<T> as C>::f` is `a::B::f`.
///
/// A symbol of that form gives the module of the type, which need not be that of the `impl`.
pub fn of_symbol(symbol: &str) -> String {
    // The `>` of an arrow closes nothing.
    let symbol = symbol.replace("->", "");
    let Some((before, rest)) = symbol.split_once('<') else {
        return symbol;
    };
    let Some((inside, after)) = split_at_closing_bracket(rest) else {
        return symbol;
    };
    let after = of_symbol(after);
    if before.is_empty() {
        // `<Type as Trait>::method`
        type_in_symbol(inside) + &after
    } else if inside.starts_with("impl ") {
        // `module::<impl Trait for Type>::method`
        let ty = type_in_symbol(inside);
        format!("{before}{}{after}", crate::text::name::last_segment(&ty))
    } else {
        // `Type<T>::method` or `function::<T>`
        format!("{}{after}", before.trim_end_matches(':'))
    }
}

/// The text before and after the `>` that closes a bracket which is already open.
fn split_at_closing_bracket(text: &str) -> Option<(&str, &str)> {
    let mut depth = 0;
    for (at, character) in text.char_indices() {
        match character {
            '<' => depth += 1,
            '>' if depth == 0 => return Some((&text[..at], &text[at + 1..])),
            '>' => depth -= 1,
            _ => {}
        }
    }
    None
}

/// The type's path in `&mut a::Type as Trait` or `impl Trait for a::Type`.
fn type_in_symbol(header: &str) -> String {
    let header = of_symbol(header);
    let ty = header.split(" as ").next().unwrap_or_default();
    ty.rsplit([' ', '&']).next().unwrap_or_default().to_owned()
}

/// What an item is known by from one version of a file to the next.
///
/// A name alone is not enough: every `impl From<…> for T` has a `T::from`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Numbered {
    name: String,
    /// How many items before it have the same name.
    namesakes: usize,
}

/// Numbers the items of one file or block, in source order.
#[derive(Default)]
pub struct Numbering(HashMap<String, usize>);

impl Numbering {
    pub fn number(&mut self, name: &str) -> Numbered {
        let seen = self.0.entry(name.to_owned()).or_default();
        let numbered = Numbered {
            name: name.to_owned(),
            namesakes: *seen,
        };
        *seen += 1;
        numbered
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::outline;

    #[test]
    fn a_function_has_the_same_name_in_its_source_and_in_its_symbol() {
        for (source, symbol) in [
            ("impl<T> Db<T> { fn set() {} }", "app::Db<T>::set"),
            ("impl Db<u8> { fn get<T>() {} }", "<app::Db<u8>>::get::<u8>"),
            (
                "impl Read for &mut Pipe<fn() -> u8> { fn read() {} }",
                "<&mut app::Pipe<fn() -> u8> as std::io::Read>::read",
            ),
            (
                "mod ext { impl From<u8> for crate::Id { fn from() {} } }",
                "app::ext::<impl core::convert::From<u8> for app::Id>::from",
            ),
        ] {
            let function = &outline::of(source).unwrap().functions[0];
            assert_eq!(join("app", &function.path), of_symbol(symbol));
        }
    }

    #[test]
    fn a_bracket_that_never_closes_is_left_alone() {
        assert_eq!(of_symbol("Db<Vec<u8>::set"), "Db<Vec<u8>::set");
    }

    #[test]
    fn only_whole_parts_hold_a_name() {
        assert!(is_inside("Pool::alloc::inner", "Pool"));
        assert!(!is_inside("Pooled::alloc", "Pool"));
        assert!(!is_inside("Pool", "Pool"));
    }

    #[test]
    fn namesakes_are_told_apart_by_their_order_alone() {
        let mut old = Numbering::default();
        let mut new = Numbering::default();
        let first = old.number("T::from");
        new.number("T::added");
        assert_eq!(new.number("T::from"), first);
        assert_ne!(new.number("T::from"), first);
    }
}
