//! The code that writes a call's records: its statics, its entry and its exit.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::ext::IdentExt;
use syn::LitStr;

use crate::args::Args;
use crate::decisions::Decision;
use crate::local_sites::{LocalSite, What, SITES};
use crate::output::Output;
use crate::params::Param;
use crate::runtime::{capture, line, local, optional, Format, SITE};
use crate::watch::{self, Values};

pub struct Records<'a> {
    pub args: &'a Args,
    pub params: &'a [Param],
    pub values: &'a Values,
    pub output: &'a Output,
}

/// The variable that holds the call.
pub fn call() -> Ident {
    local("__call")
}

/// The variable that holds its result.
pub fn result() -> Ident {
    local("__result")
}

fn site() -> Ident {
    Ident::new(SITE, Span::call_site())
}

/// The static that describes a body's locals.
pub fn local_sites(locals: &[LocalSite]) -> TokenStream {
    if locals.is_empty() {
        return TokenStream::new();
    }
    let function = site();
    let array = Ident::new(SITES, Span::call_site());
    let count = locals.len();
    let sites = locals.iter().map(|local| {
        let LocalSite {
            name,
            from,
            only_scalars,
            ..
        } = local;
        let at = line(local.span);
        match &local.what {
            What::Value(how) => quote!(local(&#function, #at, #how, #name, #from, #only_scalars)),
            What::Call(keys) => quote!(inner(&#function, #at, #name, #from, &[#(#keys),*])),
        }
    });
    quote!(static #array: [__probe::Site; #count] = [#(__probe::Site::#sites),*];)
}

impl Records<'_> {
    /// The items that a probed body begins with.
    pub fn sites(
        &self,
        function: &Ident,
        decisions: &[Decision],
        needs_import: bool,
    ) -> TokenStream {
        let Self { args, values, .. } = self;
        let runtime = args.runtime();
        let site = site();
        let mut items = quote!(use #runtime::__private::{self as __probe, Capture as _};);
        if needs_import && !args.no_import {
            // Ours shadows any import that the module has. Use that one too, or it would be
            // reported as unused.
            items.extend(quote! {
                use #runtime::prelude::probe;
                const _: () = {
                    use #runtime::prelude::__PRELUDE;
                    { use self::*; probe!(@nothing); __PRELUDE }
                };
            });
        }
        let name = match &args.name {
            Some(prefix) if args.inherited => {
                let name = format!("{}::{}", prefix.value(), function.unraw());
                quote!(given(#name))
            }
            Some(name) => quote!(given(#name)),
            None => {
                items.extend(quote!(
                    enum __Here {}
                ));
                let written_as = args.written_as.as_ref();
                let written_as =
                    written_as.map(|it| LitStr::new(&it.unraw().to_string(), it.span()));
                let written_as = optional(written_as.as_ref());
                quote!(of(__probe::module_path!(), __probe::type_name::<__Here>, #written_as))
            }
        };
        let at = line(function.span());
        let log = optional(args.file.as_ref());
        let entry_keys = watch::keys(&values.on_entry);
        let exit_keys = watch::keys(&values.on_exit);
        let reveal = args.reveal.iter().map(|field| &field.key);
        items.extend(quote! {
            static #site: __probe::Site = __probe::Site::function(
                __probe::Name::#name, __probe::file!(), #at, #log,
                #entry_keys, #exit_keys, &[#(#reveal),*]
            );
        });
        if !decisions.is_empty() {
            let count = decisions.len();
            let sites = decisions.iter().zip(0u32..).map(|(decision, id)| {
                let Decision {
                    kind, cond, arms, ..
                } = decision;
                let at = line(decision.span);
                quote!(__probe::Site::branch(&#site, #at, #id, #kind, #cond, &[#(#arms),*]))
            });
            items.extend(
                quote!(static __DEBUG_PROBE_DECISIONS: [__probe::Site; #count] = [#(#sites),*];),
            );
        }
        items
    }

    /// An expression that writes the `enter` record and gives the `Call`.
    pub fn enter(&self) -> TokenStream {
        let site = site();
        let values = watch::values(&self.values.on_entry, true);
        let silence = local("__silence");
        let enter = if self.args.fields.is_empty() && self.args.watch.is_empty() {
            quote!(__probe::Call::enter(&#site, #values))
        } else {
            quote!(match __probe::Silence::begin() {
                __probe::Some(#silence) => __probe::Call::enter(&#site, #silence.end(#values)),
                __probe::None => __probe::Call::unrecorded(),
            })
        };
        let bindings: TokenStream = self
            .params
            .iter()
            .filter_map(Param::bind_by_reference)
            .collect();
        let call = call();
        if bindings.is_empty() {
            enter
        } else {
            quote!({ #bindings let #call = #enter; #call })
        }
    }

    /// A block that writes the `exit` record and gives the result.
    pub fn exit(&self) -> TokenStream {
        let result = result();
        let on_exit = &self.values.on_exit;
        let may_be_borrowed = on_exit.iter().any(|entry| entry.may_be_borrowed);
        let exit = match self.output {
            Output::Never => TokenStream::new(),
            Output::Named { ty, .. } if may_be_borrowed => {
                let with = self.exit_watching(true);
                let without = self.exit_watching(false);
                let lifetime = local("__lifetime");
                quote! {
                    use __probe::{Borrows as _, Independent as _};
                    let #lifetime = &__probe::Lifetime::<fn(&()) -> #ty>::OF;
                    if #lifetime.__debug_probe_independent() {
                        #lifetime.__debug_probe_proceed();
                        #with
                    } else {
                        #without
                    }
                }
            }
            _ => self.exit_watching(true),
        };
        quote!(#[allow(unreachable_code)] { #exit #result })
    }

    fn exit_watching(&self, with_borrowed: bool) -> TokenStream {
        if self.values.on_exit.is_empty() {
            return self.exit_with(&quote!(&[]));
        }
        let values = watch::values(&self.values.on_exit, with_borrowed);
        let watched = local("__watched");
        let silence = local("__silence");
        let exit = self.exit_with(&quote!(#watched));
        if self.args.watch.is_empty() {
            quote!(match #values { #watched => { #exit } };)
        } else {
            quote!(if let __probe::Some(#silence) = __probe::Silence::begin() {
                match #silence.end(#values) { #watched => { #exit } };
            })
        }
    }

    fn exit_with(&self, watched: &TokenStream) -> TokenStream {
        let call = call();
        let result = result();
        let value = |is_seen: bool, reference: TokenStream| match is_seen && !self.args.skip_ret {
            true => capture(reference, Format::Automatic),
            false => quote!(__probe::Value::Absent),
        };
        let (sees_value, sees_error) = match self.output {
            Output::Named {
                may_be_result: true,
                ..
            } => (true, true),
            Output::PartlyOpaque { error_is_named, .. } => (false, *error_is_named),
            output => {
                let value = value(matches!(output, Output::Named { .. }), quote!(&#result));
                return quote!(#call.exit(__probe::Outcome::Return, #value, #watched););
            }
        };
        let outcome = local("__outcome");
        let inner = local("__inner");
        let ok = value(sees_value, quote!(#inner));
        let error = value(sees_error, quote!(#inner));
        quote! {
            use __probe::{Plain as _, SplitResult as _};
            match (&__probe::Returned(&#result)).__debug_probe_split() {
                __probe::Split::Value(#outcome, #inner) => #call.exit(#outcome, #ok, #watched),
                __probe::Split::Error(#inner) =>
                    #call.exit(__probe::Outcome::Err, #error, #watched),
            };
        }
    }
}
