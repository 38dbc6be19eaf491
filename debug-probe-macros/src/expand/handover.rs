//! How the parameters get into a wrapped body, while those that the exit reads stay within reach.

use proc_macro2::TokenStream;
use quote::quote;

use super::records::Records;
use crate::params::{Holds, Param};
use crate::runtime::local;

/// Whether the body gets only a reborrow of this `&mut`, because the exit reads it.
pub fn is_lent(records: &Records, param: &Param) -> bool {
    matches!(param.holds, Holds::Unique | Holds::UniqueNamed)
        && records.values.kept.contains(&param.name)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Wrapper {
    Block,
    Closure,
    Async,
}

pub struct Handover {
    /// Statements before the wrapper.
    pub outside: TokenStream,
    /// `move`, unless the wrapper has to borrow.
    pub capture: Option<TokenStream>,
    /// Statements at the start of the wrapper.
    pub inside: TokenStream,
}

impl Handover {
    pub fn plan(records: &Records, wrapper: Wrapper) -> Self {
        let params = records.params;
        let is_kept = |param: &Param| records.values.kept.contains(&param.name);
        let must_stay = |param: &Param| match param.holds {
            Holds::Shared => false,
            Holds::Value => is_kept(param),
            // `self` cannot be bound anew, so cannot be lent.
            Holds::Unique | Holds::UniqueNamed => param.is_receiver() && is_kept(param),
        };
        // Parameters drop last first, so those before one that stays must stay too.
        let staying = params
            .iter()
            .rposition(must_stay)
            .map_or(0, |last| last + 1);
        let mut outside = TokenStream::new();
        let mut inside = TokenStream::new();
        for (index, param) in params.iter().enumerate() {
            let Param {
                name, conditions, ..
            } = param;
            let is_lent = is_lent(records, param);
            // Such a wrapper would borrow the parameter, unless it is made to take it.
            let needs_forced_move = match wrapper {
                Wrapper::Block => false,
                Wrapper::Closure => is_lent,
                Wrapper::Async => is_lent || staying > 0,
            };
            let value = if is_lent {
                quote!(&mut *#name)
            } else {
                quote!(#name)
            };
            if param.is_receiver() {
                // Naming all of `self` keeps a closure from capturing single fields, or from
                // sharing what the function held exclusively.
                let borrow = if is_lent { value } else { quote!(&#name) };
                if wrapper != Wrapper::Block && (staying == 0 || param.holds != Holds::Shared) {
                    inside.extend(quote!(#conditions let _ = #borrow;));
                }
            } else if index < staying && !is_lent {
                outside.extend(param.rebind(&value));
            } else if needs_forced_move {
                let owned = local(&format!("__owned{index}"));
                outside.extend(quote!(#conditions let #owned = __probe::Owned(#value);));
                inside.extend(param.rebind(&quote!(#owned.take())));
            } else {
                inside.extend(param.rebind(&value));
            }
        }
        Self {
            outside,
            capture: (staying == 0).then(|| quote!(move)),
            inside,
        }
    }
}
