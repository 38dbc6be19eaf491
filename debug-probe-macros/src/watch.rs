//! Decides which values a call records on entry, and which of them can be read again on exit.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::ext::IdentExt;
use syn::{Error, Result};

use crate::args::Args;
use crate::field::{self, Field};
use crate::output::Borrows;
use crate::params::{Holds, Param};
use crate::runtime::{capture, Format};
use crate::tokens::mentions;

/// One key of a record's `data`.
pub struct Entry {
    pub key: String,
    /// The `#[cfg]` attributes of its parameter.
    pub conditions: TokenStream,
    pub value: TokenStream,
    /// The result might hold on to what this reads, and only the compiler can tell.
    pub may_be_borrowed: bool,
}

#[derive(Default)]
pub struct Values {
    pub on_entry: Vec<Entry>,
    pub on_exit: Vec<Entry>,
    /// The parameters that `on_exit` reads, which the body therefore must not take away.
    pub kept: Vec<Ident>,
}

/// What may keep `state` from reading a parameter at the exit.
pub struct Obstacles {
    pub result_borrows: Borrows,
    /// No parameter can be reached.
    pub all: bool,
    /// `self` may be gone, or no longer a valid value.
    pub receiver: bool,
}

impl Values {
    pub fn plan(args: &Args, params: &[Param], obstacles: &Obstacles) -> Result<Self> {
        field::distinct(args.fields.iter().chain(&args.watch))?;
        let mut values = Self::default();
        for param in params {
            let has_state = args.state
                && (param.is_receiver() || !matches!(param.holds, Holds::Value | Holds::Shared));
            let names = if param.is_receiver() {
                std::slice::from_ref(&param.name)
            } else {
                &param.bindings
            };
            for name in names {
                let key = name.unraw().to_string();
                let is_given = args
                    .fields
                    .iter()
                    .chain(&args.watch)
                    .any(|field| field.key == key);
                let is_wanted = has_state || !(args.skip_all || param.is_receiver());
                if is_given || args.skips(&key) || !is_wanted {
                    continue;
                }
                let entry = |may_be_borrowed| Entry {
                    key: key.clone(),
                    conditions: param.conditions.clone(),
                    value: capture(param.reference_to(name), Format::Automatic),
                    may_be_borrowed,
                };
                values.on_entry.push(entry(false));
                let borrowed = borrowed_by_result(param, params, obstacles);
                let is_readable = match param.holds {
                    Holds::Shared => true,
                    Holds::Unique if param.is_receiver() && obstacles.receiver => false,
                    Holds::Unique => borrowed != Borrows::Yes,
                    Holds::Value | Holds::UniqueNamed => false,
                };
                if has_state && is_readable && !obstacles.all {
                    values.on_exit.push(entry(borrowed == Borrows::Perhaps));
                    values.kept.push(name.clone());
                }
            }
        }
        values.add_fields(args, params, obstacles);
        if !args.inherited {
            values.check_names(args, params)?;
        }
        Ok(values)
    }

    fn add_fields(&mut self, args: &Args, params: &[Param], obstacles: &Obstacles) {
        // A whole impl block may watch `self.len()`, although its constructors have no `self`.
        let receiver = Ident::new("self", proc_macro2::Span::call_site());
        let applies = |field: &&Field| {
            !args.inherited
                || params.iter().any(Param::is_receiver)
                || !mentions(field.expr.clone(), &receiver)
        };
        let entry = |field: &Field| Entry {
            key: field.key.clone(),
            conditions: TokenStream::new(),
            value: capture(field.borrowed(), field.format),
            may_be_borrowed: false,
        };
        self.on_entry.extend(
            args.fields
                .iter()
                .chain(&args.watch)
                .filter(applies)
                .map(entry),
        );
        for field in args.watch.iter().filter(applies) {
            let read = params
                .iter()
                .filter(|param| mentions(field.expr.clone(), &param.name));
            let borrowed = read
                .clone()
                .map(|param| borrowed_by_result(param, params, obstacles))
                .max();
            if borrowed != Some(Borrows::Yes) {
                self.on_exit.push(Entry {
                    may_be_borrowed: borrowed == Some(Borrows::Perhaps),
                    ..entry(field)
                });
                self.kept.extend(read.map(|param| param.name.clone()));
            }
        }
    }

    fn check_names(&self, args: &Args, params: &[Param]) -> Result<()> {
        let declares = |name: &Ident| {
            params
                .iter()
                .any(|param| param.name == *name || param.bindings.contains(name))
        };
        // With `locals`, these may name any variable of the body.
        let mut skipped = args.skip.iter().filter(|_| !args.locals);
        if let Some(name) = skipped.find(|name| !declares(name)) {
            let hint = if name == "ret" {
                "; `skip_ret` leaves out the result"
            } else {
                ""
            };
            return Err(Error::new(
                name.span(),
                format!("this function has no argument `{name}` to skip{hint}"),
            ));
        }
        let is_recorded = |key: &str| {
            key == "ret" || args.locals || self.on_entry.iter().any(|entry| entry.key == key)
        };
        if let Some(Field { key, span, .. }) =
            args.reveal.iter().find(|field| !is_recorded(&field.key))
        {
            let message = format!(
                "`{key}` is not recorded; `reveal` takes an argument, a field, a watch or `ret`"
            );
            return Err(Error::new(*span, message));
        }
        for field in &args.watch {
            let mut unpacked = params
                .iter()
                .filter(|param| param.is_pattern())
                .flat_map(|param| &param.bindings);
            if let Some(name) = unpacked.find(|name| mentions(field.expr.clone(), name)) {
                let message = format!(
                    "`{name}` is bound by a pattern, and is gone by the exit; use `fields` instead"
                );
                return Err(Error::new(field.span, message));
            }
        }
        Ok(())
    }
}

/// An elided lifetime in the result is the receiver's, or else that of the only reference.
fn borrowed_by_result(param: &Param, params: &[Param], obstacles: &Obstacles) -> Borrows {
    let receiver_lends = params
        .iter()
        .any(|param| param.is_receiver() && param.holds != Holds::Value);
    let lends = param.holds == Holds::Unique && (param.is_receiver() || !receiver_lends);
    if lends {
        obstacles.result_borrows
    } else {
        Borrows::No
    }
}

/// The keys of some entries, as a `&[&str]`.
pub fn keys(entries: &[Entry]) -> TokenStream {
    let keys = entries.iter().map(|entry| {
        let Entry {
            key, conditions, ..
        } = entry;
        quote!(#conditions #key)
    });
    quote!(&[#(#keys),*])
}

/// Their values, as a `&[Value]`, with or without those that the result might hold on to.
pub fn values(entries: &[Entry], with_borrowed: bool) -> TokenStream {
    let values = entries.iter().map(|entry| {
        let Entry {
            conditions, value, ..
        } = entry;
        if entry.may_be_borrowed && !with_borrowed {
            quote!(#conditions __probe::Value::Absent)
        } else {
            quote!(#conditions #value)
        }
    });
    quote!(&[#(#values),*])
}
