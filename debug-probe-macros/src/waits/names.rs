//! What the name of a call says about whether it waits.

use proc_macro2::Ident;
use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::{Expr, ExprMethodCall, Token};

use super::{Access, Sort};
use crate::places::{peeled, words};

const ORDERINGS: &[&str] = &[
    "Acquire", "AcqRel", "Ordering", "Relaxed", "Release", "SeqCst",
];

/// Each name that this file knows has one of these as a part. A body with none is not parsed.
#[rustfmt::skip]
const PARTS_OF_NAMES: &[&str] = &[
    "accept", "await", "block", "compare", "fetch", "install", "join", "load", "lock", "notify",
    "par", "park", "read", "recv", "scope", "select", "send", "sleep", "spawn", "store", "swap",
    "unpark", "wait", "wake", "write",
];

pub fn may_name_a_wait(word: &str) -> bool {
    word.split('_')
        .any(|part| PARTS_OF_NAMES.binary_search(&part).is_ok())
}

/// A call of a function or of a method.
pub struct Call<'a> {
    pub name: &'a Ident,
    /// The module or the type in front of a function's name.
    qualifier: Option<&'a Ident>,
    receiver: Option<&'a Expr>,
    pub arguments: &'a Punctuated<Expr, Token![,]>,
}

impl<'a> Call<'a> {
    pub fn of(expr: &'a Expr) -> Option<Self> {
        match expr {
            Expr::MethodCall(call) => Some(Self {
                name: &call.method,
                qualifier: None,
                receiver: Some(&call.receiver),
                arguments: &call.args,
            }),
            Expr::Call(call) => {
                let Expr::Path(function) = &*call.func else {
                    return None;
                };
                let mut names = function.path.segments.iter().rev().map(|it| &it.ident);
                Some(Self {
                    name: names.next()?,
                    qualifier: names.next(),
                    receiver: None,
                    arguments: &call.args,
                })
            }
            _ => None,
        }
    }

    /// For any call but that of a lock.
    pub fn sort(&self) -> Option<Sort> {
        let name = self.name.to_string();
        let is_method = self.receiver.is_some();
        let is_in = |module: &str| self.qualifier.is_some_and(|it| it == module);
        let has_closure = self
            .arguments
            .iter()
            .any(|it| matches!(it, Expr::Closure(_)));
        let last = || self.arguments.last().to_token_stream().to_string();
        Some(match (name.as_str(), self.arguments.len()) {
            ("spawn" | "spawn_blocking" | "spawn_fifo" | "spawn_local" | "spawn_scoped", 1..) => {
                Sort::Spawn
            }
            ("join", 2) | ("scope", 1) if is_in("rayon") => Sort::Spawn,
            ("install", 1) if has_closure => Sort::Spawn,
            _ if has_closure && self.receiver.is_some_and(is_parallel) => Sort::Parallel,
            ("wait", 1)
            | ("wait_for" | "wait_timeout" | "wait_until" | "wait_while", 2)
            | ("wait_timeout_while", 3)
                if is_method =>
            {
                Sort::Condvar
            }
            ("accept" | "blocking_recv" | "join" | "recv" | "wait" | "wait_with_output", 0)
            | ("blocking_send" | "recv_deadline" | "recv_timeout" | "send", 1)
            | ("send_timeout", 2)
                if is_method =>
            {
                Sort::Call
            }
            ("block_on" | "park_timeout", 1) | ("park", 0) => Sort::Call,
            ("sleep", 1) if is_in("thread") || (!is_method && self.qualifier.is_none()) => {
                Sort::Call
            }
            ("scope", 1) if has_closure => Sort::Call,
            ("notify_all" | "notify_one" | "notify_waiters" | "try_recv" | "unpark", 0)
            | ("wake" | "wake_by_ref", 0)
            | ("try_send", 1)
                if is_method =>
            {
                Sort::Touch
            }
            (name, 1..) if is_atomic(name) && words(&last()).any(|it| ORDERINGS.contains(&it)) => {
                Sort::Touch
            }
            _ => return None,
        })
    }

    pub fn may_fail(&self) -> bool {
        let name = self.name.to_string();
        name.starts_with("try_") || name.contains("timeout") || name.ends_with("deadline")
    }
}

/// The call, if its name is that of a way to take a lock.
pub fn lock(expr: &Expr) -> Option<(&ExprMethodCall, Access)> {
    let Expr::MethodCall(call) = expr else {
        return None;
    };
    let name = call.method.to_string();
    let name = name
        .trim_start_matches("try_")
        .trim_start_matches("blocking_");
    let access = match name.trim_end_matches("_owned").trim_end_matches("_arc") {
        "lock" => Access::Lock,
        "read" | "upgradable_read" => Access::Read,
        "write" => Access::Write,
        _ => return None,
    };
    (call.args.is_empty() && call.turbofish.is_none()).then_some((call, access))
}

fn is_atomic(name: &str) -> bool {
    matches!(name, "load" | "store" | "swap")
        || name.starts_with("fetch_")
        || name.starts_with("compare_")
}

/// Whether a chain of methods has made one of rayon's parallel iterators, and not used it up.
fn is_parallel(chain: &Expr) -> bool {
    let Expr::MethodCall(call) = peeled(chain) else {
        return false;
    };
    let name = call.method.to_string();
    name.starts_with("par_")
        || name == "into_par_iter"
        || (name != "collect" && is_parallel(&call.receiver))
}
