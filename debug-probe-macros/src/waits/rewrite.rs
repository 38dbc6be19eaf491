//! Rewrites a body to record the waits that its survey found.
//!
//! Each wait is a method chain on a `Wait` of the runtime, which passes the value through. That
//! temporary is made before a guard, and so is dropped just after it.

use std::mem;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned, ToTokens};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprClosure, ExprMacro, ExprMethodCall, Macro, Stmt};

use super::names::Call;
use super::{arguments, Access, Fate, Sort, Wait, Waits};
use crate::decisions::{bare, prepend};
use crate::places::{is_steady, peeled};
use crate::runtime::{line, local, SITE};
use crate::tokens::is_word;
use crate::written::{attributes_of, conditions_among, start_of};

/// With `has_locals`, each closure and `async` block is a call already.
pub fn instrument(body: &mut Block, waits: &Waits, has_locals: bool) {
    let mut walk = Walk {
        waits,
        has_locals,
        before: Vec::new(),
    };
    walk.visit_block_mut(body);
}

struct Walk<'a> {
    waits: &'a Waits,
    has_locals: bool,
    /// What must stand before the statement that the walk is in.
    before: Vec<Stmt>,
}

impl Walk<'_> {
    /// What replaces an expression whose operands have been rewritten.
    fn replacement(&mut self, node: &mut Expr) -> Option<TokenStream> {
        match node {
            Expr::Await(node) => {
                let (dot, keyword) = (node.dot_token, node.await_token);
                let future = match (self.waits.at(keyword.span), &*node.base) {
                    (Some(wait), base) => wait.until(wait.start(), base),
                    (None, Expr::MethodCall(call)) => {
                        let wait = self.waits.at(call.method.span())?;
                        wait.is_awaited_lock().then(|| wait.lock(call))?
                    }
                    (None, _) => return None,
                };
                Some(quote!(#future #dot #keyword))
            }
            Expr::Macro(ExprMacro { mac, .. }) => self.macro_call(mac),
            _ => self.call(node),
        }
    }

    fn call(&mut self, node: &mut Expr) -> Option<TokenStream> {
        let name = Call::of(node)?.name.span();
        if let Some(lock) = self.waits.lock_of(name) {
            let variable = lock.variable();
            return Some(quote!(match #node { () => #variable.release() }));
        }
        let wait = self.waits.at(name)?;
        match (&wait.sort, &mut *node) {
            (Sort::Lock { .. }, Expr::MethodCall(call)) => {
                return (!wait.is_awaited_lock()).then(|| wait.lock(call));
            }
            (Sort::Parallel, Expr::MethodCall(call)) => {
                call.args.iter_mut().for_each(|it| self.parallel(wait, it));
                return None;
            }
            (Sort::Spawn, Expr::Call(syn::ExprCall { args, .. }))
            | (Sort::Spawn, Expr::MethodCall(ExprMethodCall { args, .. })) => {
                args.iter_mut().for_each(|it| self.spawned(wait, it));
            }
            _ => {}
        }
        Some(wait.around(wait.start(), node))
    }

    fn macro_call(&mut self, call: &mut Macro) -> Option<TokenStream> {
        if let Some(mut values) = arguments::values(call) {
            values.iter_mut().for_each(|it| self.visit_expr_mut(it));
            call.tokens = values.to_token_stream();
            return None;
        }
        let wait = self.waits.at(call.bang_token.span)?;
        let Some(mut arms) = arguments::arms(call) else {
            return Some(wait.around(wait.start(), &Expr::Verbatim(call.to_token_stream())));
        };
        let variable = wait.variable();
        for (index, arm) in arms.iter_mut().enumerate() {
            self.visit_expr_mut(&mut arm.body);
            prepend(&mut arm.body, statement(quote!(#variable.won(#index))));
        }
        call.tokens = arguments::print_arms(&arms);
        let start = wait.start();
        Some(quote!({ let mut #variable = #start; #variable.begin(); #call }))
    }

    /// Has an argument of `spawn` know its spawner.
    fn spawned(&self, wait: &Wait, work: &mut Expr) {
        let here = wait.spawner();
        let variable = wait.variable();
        *work = Expr::Verbatim(match work {
            Expr::Closure(closure) => {
                // Using it up makes even a closure that borrows take it along.
                let spawner = match closure.capture {
                    Some(_) => quote!(#variable.0),
                    None => quote!(#variable.take()),
                };
                self.adopt(closure, &spawner);
                quote!({ let #variable = __probe::Owned(#here); #closure })
            }
            Expr::Async(block) => {
                let site = inner_site(block.async_token.span, "{async}");
                quote!(#here.future(__probe::task(#site, #block)))
            }
            Expr::Call(_) | Expr::MethodCall(_) | Expr::Path(_) => quote! {
                match #work {
                    #variable => (&&&__probe::Work(&#variable))
                        .__debug_probe_work()
                        .wrap(#here, #variable),
                }
            },
            _ => return,
        });
    }

    /// The same for a closure that is called many times.
    fn parallel(&mut self, wait: &Wait, work: &mut Expr) {
        if let Expr::Closure(closure) = work {
            let here = wait.spawner();
            let variable = local(&format!("__spawner{}_{}", wait.number, self.before.len()));
            self.before.push(statement(quote!(let #variable = #here)));
            self.adopt(closure, &variable.to_token_stream());
        }
    }

    fn adopt(&self, closure: &mut ExprClosure, spawner: &TokenStream) {
        if closure.asyncness.is_some() {
            return;
        }
        let (adopted, call) = (local("__adopted"), local("__spawned"));
        if !self.has_locals {
            let site = inner_site(closure.inputs_begin.span, "{closure}");
            let enter = quote!(let #call = __probe::Call::enter(#site, &[]));
            prepend(&mut closure.body, statement(enter));
        }
        let start = quote!(let #adopted = #spawner.start());
        prepend(&mut closure.body, statement(start));
    }
}

impl VisitMut for Walk<'_> {
    fn visit_expr_mut(&mut self, node: &mut Expr) {
        // An attribute, such as a `cfg`, must cover what is added around its expression.
        let attributes = attributes_of(node).map(mem::take).unwrap_or_default();
        visit_mut::visit_expr_mut(self, node);
        if let Some(code) = self.replacement(node) {
            let code = starting_at(start_of(node), code);
            *node = Expr::Verbatim(quote!(#(#attributes)* #code));
        } else if let Some(place) = attributes_of(node) {
            *place = attributes;
        }
    }

    /// What must stand before a closure's body belongs inside it, since it may run elsewhere.
    fn visit_expr_closure_mut(&mut self, closure: &mut ExprClosure) {
        let outer = mem::take(&mut self.before);
        self.visit_expr_mut(&mut closure.body);
        for first in mem::replace(&mut self.before, outer).into_iter().rev() {
            prepend(&mut closure.body, first);
        }
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        let outer = mem::take(&mut self.before);
        for mut stmt in mem::take(&mut block.stmts) {
            self.visit_stmt_mut(&mut stmt);
            match &mut stmt {
                Stmt::Local(binding) => {
                    if let Some(lock) = self.waits.lock_of(binding.let_token.span) {
                        let conditions = conditions_among(&binding.attrs);
                        let (variable, new) = (lock.variable(), lock.new_one());
                        let code = quote!(#conditions let mut #variable = #new);
                        self.before.push(statement(code));
                    }
                }
                Stmt::Macro(call) => {
                    if let Some(code) = self.macro_call(&mut call.mac) {
                        let attributes = &call.attrs;
                        let code = Expr::Verbatim(quote!(#(#attributes)* #code));
                        stmt = Stmt::Expr(code, call.semi_token);
                    }
                }
                Stmt::Expr(..) | Stmt::Item(_) => {}
            }
            block.stmts.append(&mut self.before);
            block.stmts.push(stmt);
        }
        self.before = outer;
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}

impl Wait {
    fn is_awaited_lock(&self) -> bool {
        matches!(self.sort, Sort::Lock { is_awaited, .. } if is_awaited)
    }

    fn lock(&self, call: &ExprMethodCall) -> TokenStream {
        let start = self.start();
        let take = |wait: TokenStream, reference: TokenStream, call: ExprMethodCall| {
            // As in `&Arc<Box<Mutex>>`.
            let inner = quote!(.__debug_probe_inner());
            let wait = quote_spanned!(self.span=> #wait.at(__probe::Handle(#reference) #inner #inner #inner));
            match self.is_awaited_lock() {
                true => self.until(wait, &Expr::MethodCall(call)),
                false => self.around(wait, &Expr::MethodCall(call)),
            }
        };
        let receiver = &call.receiver;
        if is_steady(receiver) || matches!(peeled(receiver), Expr::Path(_)) {
            return take(start, quote!(&#receiver), call.clone());
        }
        let (wait, lock) = (local("__wait"), local("__lock"));
        let mut inside = call.clone();
        *inside.receiver = Expr::Verbatim(lock.to_token_stream());
        let taken = take(wait.to_token_stream(), quote!(&#lock), inside);
        // tokio's `lock_owned` uses up an `Arc`.
        let borrow = (!call.method.to_string().ends_with("_owned")).then(|| quote!(&));
        let arguments = quote!(#borrow #receiver, |#wait, #lock| #taken);
        quote_spanned!(self.span=> #start.with(#arguments))
    }

    fn around(&self, wait: TokenStream, call: &Expr) -> TokenStream {
        self.chain(quote_spanned!(self.span=> #wait.begin()), "end", call)
    }

    fn until(&self, wait: TokenStream, future: &Expr) -> TokenStream {
        self.chain(wait, "until", future)
    }

    fn chain(&self, wait: TokenStream, method: &str, operand: &Expr) -> TokenStream {
        let mut arguments = bare(operand);
        let mut method = method.to_owned();
        if self.may_fail {
            let seen = local("__seen");
            arguments.extend(quote!(, |#seen| (&&&__probe::Tried(#seen)).__debug_probe_failed()));
            method += "_unless";
        }
        let method = Ident::new(&method, Span::call_site());
        quote_spanned!(self.span=> #wait.#method(#arguments))
    }

    /// The start of its chain.
    fn start(&self) -> TokenStream {
        let new = self.new_one();
        match self.sort {
            Sort::Lock {
                guard: Fate::Bound, ..
            } => self.variable().to_token_stream(),
            Sort::Lock {
                guard: Fate::Unknown,
                ..
            } => quote_spanned!(self.span=> #new.handing_on()),
            _ => new,
        }
    }

    fn new_one(&self) -> TokenStream {
        let site = self.site();
        quote_spanned!(self.span=> __probe::Wait::new(#site))
    }

    fn spawner(&self) -> TokenStream {
        let site = self.site();
        quote!(__probe::Spawner::here(#site))
    }

    fn variable(&self) -> Ident {
        local(&format!("__wait{}", self.number))
    }

    fn site(&self) -> TokenStream {
        let Self { what, nth, .. } = self;
        let mut arms = &[][..];
        let on = match &self.sort {
            Sort::Lock { on, .. } => match on {
                Access::Lock => quote!(Lock),
                Access::Read => quote!(Read),
                Access::Write => quote!(Write),
            },
            Sort::Select(texts) => {
                arms = texts;
                quote!(Select)
            }
            Sort::Await | Sort::Macro => quote!(Await),
            Sort::Spawn | Sort::Parallel => quote!(Spawn),
            Sort::Condvar => quote!(Condvar),
            Sort::Call => quote!(Call),
            Sort::Touch => quote!(Touch),
        };
        let arguments = quote!(__probe::On::#on, #what, #nth, &[#(#arms),*]);
        site(quote!(wait), self.span, arguments)
    }
}

/// A rewritten expression must keep the user's spans at both its ends, as a decision must.
fn starting_at(start: Span, code: TokenStream) -> TokenStream {
    let mut tokens: Vec<_> = code.into_iter().collect();
    if let Some(first) = tokens.first_mut().filter(|it| is_word(it, "__probe")) {
        first.set_span(start);
    }
    tokens.into_iter().collect()
}

/// The site of a closure or an `async` block as a call.
fn inner_site(span: Span, name: &str) -> TokenStream {
    site(quote!(inner), span, quote!(#name, "", &[]))
}

fn site(constructor: TokenStream, span: Span, arguments: TokenStream) -> TokenStream {
    let function = Ident::new(SITE, Span::call_site());
    let at = line(span);
    quote!({
        static __SITE: __probe::Site = __probe::Site::#constructor(&#function, #at, #arguments);
        &__SITE
    })
}

fn statement(code: TokenStream) -> Stmt {
    Stmt::Expr(Expr::Verbatim(code), Some(Default::default()))
}
