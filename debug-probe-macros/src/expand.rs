//! Builds a probed function: chooses how to wrap its body, then puts the records around it.

mod handover;
mod records;
mod wrap;

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::quote;
use syn::{Block, Error, Lifetime, Result};

use self::records::Records;
use crate::args::Args;
use crate::decisions::{self, Decision};
use crate::function::Function;
use crate::future::{self, returned};
use crate::local_sites::LocalSite;
use crate::locals::{self, Omissions, Signature};
use crate::output::Output;
use crate::params::{Holds, Param};
use crate::survey::Survey;
use crate::tokens::rebrace;
use crate::watch::{Obstacles, Values};
use crate::{exits, params, receiver, waits};

/// The ways to run a body and still see how it ends.
enum Strategy {
    /// The body stays where it is, behind a drop guard. The result is not seen.
    Guard,
    /// The body becomes a block, with its exits turned into `break`s. Exits that a macro hides are
    /// not seen.
    Block,
    /// The body becomes a closure, which catches every exit but does not pass on `#[track_caller]`.
    Closure,
    /// The body of an `async fn` becomes an `async` block.
    Async,
    /// Each `async` block that the function returns is wrapped in another.
    Future,
}

/// Returns `None` for a function that is probed already.
pub fn function(args: Args, function: Function) -> Result<Option<TokenStream>> {
    let survey = Survey::of(function.body.stream());
    if survey.is_probed {
        return Ok(None);
    }
    let mut output = Output::of(function.output());
    let strategy = Strategy::choose(&args, &function, &survey, &output)?;
    if matches!(strategy, Strategy::Future) {
        output = future::output(function.output());
    }
    let Function {
        head,
        name,
        parameters,
        tail,
        is_async,
        is_unsafe,
        is_async_trait,
        inner_attributes,
        body: written,
        ..
    } = function;

    let moves_params = !matches!(strategy, Strategy::Guard | Strategy::Future);
    let (params, parameters) = params::read(parameters, moves_params);
    let may_lose_self =
        || name == "drop" || (!is_async_trait && receiver::may_move(written.stream()));
    let obstacles = Obstacles {
        result_borrows: output.borrows(),
        // A future written by hand need not borrow the arguments, and must not be made to. An
        // `unsafe fn` may leave it to its caller to make them valid again.
        all: (matches!(strategy, Strategy::Future) && !is_async_trait) || is_unsafe,
        receiver: args.state && may_lose_self(),
    };
    let values = Values::plan(&args, &params, &obstacles)?;
    let redirect = matches!(strategy, Strategy::Block) && survey.has_exits;
    let is_future = matches!(strategy, Strategy::Future);
    let signature = || Signature {
        returns_unit: matches!(output, Output::Unit) && !is_async && !is_future,
        is_unsafe,
        is_async_trait,
        ..signature_of(&params)
    };
    let omissions = || Omissions {
        numbers: args.skip_sites.clone(),
        names: args.skip.iter().map(ToString::to_string).collect(),
        outermost_async: is_future && !is_async_trait,
    };
    let Rewritten {
        body,
        decisions,
        locals,
        has_waits,
        label,
    } = Rewrite {
        waits: args.waits && survey.may_wait,
        locals: args.locals.then(|| (signature(), omissions())),
        branches: (args.branches || args.locals) && survey.may_decide,
        redirect,
    }
    .apply(&written)?;

    let records = Records {
        args: &args,
        params: &params,
        values: &values,
        output: &output,
    };
    let mut sites = records.sites(&name, &decisions, survey.needs_import());
    sites.extend(records::local_sites(&locals));
    if has_waits {
        sites.extend(quote!(
            use __probe::waits::*;
        ));
    }
    let statements = match strategy {
        Strategy::Block => wrap::block(&records, &body, label),
        Strategy::Closure => wrap::closure(&records, &body),
        Strategy::Async => wrap::asynchronous(&records, &body),
        Strategy::Future => wrap::future(&records, &body, is_async_trait),
        Strategy::Guard => wrap::guard(&records, &body),
    };
    let body = rebrace(&written, quote!(#(#inner_attributes)* #sites #statements));
    Ok(Some(quote!(#(#head)* #parameters #(#tail)* #body)))
}

impl Strategy {
    fn choose(args: &Args, function: &Function, survey: &Survey, output: &Output) -> Result<Self> {
        // The methods of `Index` and `IndexMut` have `#[track_caller]` from their traits.
        let name = &function.name;
        let tracks_caller = function.tracks_caller
            || survey.asks_for_caller
            || name == "index"
            || name == "index_mut";
        let keeps_its_name = args.no_closure || survey.asks_for_its_name;
        let may_exit_early = survey.has_exits || survey.may_hide_exits;
        Ok(match args.no_wrap {
            Some(span) if function.is_async && !args.inherited => {
                let message = "`no_wrap` cannot follow an `async fn` across `.await`; \
                               use `probe!` inside it instead";
                return Err(Error::new(span, message));
            }
            _ if function.is_async => Self::Async,
            Some(_) => Self::Guard,
            None if survey.has_async && returned::any(&function.body) => Self::Future,
            None if output.annotation().is_none() => Self::Guard,
            None if tracks_caller || keeps_its_name || !may_exit_early => Self::Block,
            None => Self::Closure,
        })
    }
}

fn signature_of(params: &[Param]) -> Signature {
    let mut signature = Signature::default();
    for param in params {
        if matches!(param.holds, Holds::Unique | Holds::UniqueNamed) {
            signature.parameters.lent.insert(param.name.to_string());
        } else if param.is_mut() {
            signature.parameters.owned.insert(param.name.to_string());
        }
    }
    signature
}

/// What has to change in a body.
struct Rewrite {
    locals: Option<(Signature, Omissions)>,
    branches: bool,
    waits: bool,
    redirect: bool,
}

struct Rewritten {
    body: Group,
    decisions: Vec<Decision>,
    locals: Vec<LocalSite>,
    has_waits: bool,
    label: Option<Lifetime>,
}

impl Rewrite {
    /// Each step leaves parts of the body as bare tokens, so the next one parses it again.
    fn apply(self, written: &Group) -> Result<Rewritten> {
        let parse = |body: &Group| syn::parse2::<Block>(TokenTree::from(body.clone()).into());
        let print = |Block { stmts, .. }| rebrace(written, quote!(#(#stmts)*));
        let mut done = Rewritten {
            body: written.clone(),
            decisions: Vec::new(),
            locals: Vec::new(),
            has_waits: false,
            label: None,
        };
        // Edition 2015 has code that cannot be parsed, and a wait is not worth an error.
        let waits = self.waits.then(|| parse(written).ok()).flatten();
        let waits = waits.map(|mut block| waits::survey(&mut block));
        let has_locals = self.locals.is_some();
        let mut decisions_as_written = None;
        if let Some((signature, omissions)) = self.locals {
            let mut block = parse(&done.body)?;
            decisions_as_written = self.branches.then(|| decisions::list(&block));
            done.locals = locals::instrument(&mut block, signature, &omissions);
            done.body = print(block);
        }
        if self.branches {
            let mut block = parse(&done.body)?;
            let decisions = decisions::instrument(&mut block);
            done.decisions = decisions_as_written.unwrap_or(decisions);
            done.body = print(block);
        }
        if let Some(waits) = waits.filter(|waits| !waits.is_empty()) {
            let mut block = parse(&done.body)?;
            waits::instrument(&mut block, &waits, has_locals);
            done.has_waits = true;
            done.body = print(block);
        }
        if self.redirect {
            let mut block = parse(&done.body)?;
            done.label = exits::redirect(&mut block);
            done.body = print(block);
        }
        Ok(done)
    }
}
