//! Lists the waits of a body as it was written, and changes nothing.

use std::collections::HashMap;

use proc_macro2::{Span, TokenStream};
use quote::{quote, ToTokens};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprAwait, ExprMatch, Local, Macro, Pat, Stmt};

use super::guard::{arm_keeps_bindings, block_keeps_bindings, drops_of, lock_behind, looked_into};
use super::names::{self, Call};
use super::{arguments, Fate, Sort, Token, Wait, Waits};
use crate::decisions::Source;
use crate::places::{bindings, may_extend_a_temporary, peeled, words};
use crate::written::{is_written, short_text};

pub fn survey(body: &mut Block) -> Waits {
    let mut walk = Walk {
        source: Source::of(body.brace_token.span.join()),
        fates: HashMap::new(),
        found: Waits::default(),
    };
    walk.visit_block_mut(body);
    walk.found
}

struct Walk {
    source: Source,
    /// By the token of the lock. The code around it tells that, and is visited first.
    fates: HashMap<Token, Fate>,
    found: Waits,
}

impl Walk {
    /// A token that another attribute wrote gets no site.
    fn add(&mut self, sort: Sort, token: (Span, &str), what: &TokenStream, may_fail: bool) {
        let (span, spelling) = token;
        if !is_written(span, spelling) {
            return;
        }
        let what = short_text(&mut self.source, what);
        let earlier = &self.found.by_token;
        let wait = Wait {
            sort,
            span,
            nth: earlier.values().filter(|it| it.what == what).count() as u32,
            number: earlier.len(),
            what,
            may_fail,
        };
        self.found.by_token.entry(Token::of(span)).or_insert(wait);
    }

    fn note_fate(&mut self, guard: &Expr, fate: Fate) {
        if let Some(lock) = lock_behind(guard) {
            let token = Token::of(lock.method.span());
            self.fates.entry(token).or_insert(fate);
        }
    }

    /// `rest` is what follows it in its block.
    fn visit_let(&mut self, local: &mut Local, rest: &mut [Stmt]) {
        let bound = bindings(&mut local.pat);
        let Some(init) = &mut local.init else { return };
        if let (Some(lock), [guard]) = (lock_behind(&init.expr), &bound[..]) {
            let lock = Token::of(lock.method.span());
            let drops = drops_of(&guard.ident, rest);
            let fate = drops.as_ref().map_or(Fate::Unknown, |_| Fate::Bound);
            self.fates.insert(lock.clone(), fate);
            if let Some(drops) = drops {
                for token in drops.into_iter().chain([local.let_token.span]) {
                    self.found.locks.insert(Token::of(token), lock.clone());
                }
            }
        } else if matches!(local.pat, Pat::Wild(_)) {
            self.note_fate(&init.expr, Fate::Temporary);
        } else if may_extend_a_temporary(&init.expr) {
            // In `let list = &mut lock().list;` the guard lives as long as the variable.
            let mut place = Some(&mut *init.expr);
            while let Some(expr) = place {
                self.note_fate(expr, Fate::Unknown);
                let is_call = matches!(expr, Expr::MethodCall(_));
                place = looked_into(expr).filter(|_| !is_call);
            }
        }
    }

    /// A guard that a pattern binds ends with the temporaries, unless it is dropped or moved.
    fn visit_match(&mut self, node: &mut ExprMatch) {
        let mut arms = node.arms.iter_mut();
        if lock_behind(&node.expr).is_some()
            && !arms.all(|arm| arm_keeps_bindings(&mut arm.pat, &mut arm.body))
        {
            self.note_fate(&node.expr, Fate::Unknown);
        }
    }

    /// The same for each `let` in the condition of an `if` or a `while`.
    fn visit_condition(&mut self, condition: &mut Expr, body: &mut Block) {
        match condition {
            Expr::Binary(both) => {
                self.visit_condition(&mut both.left, body);
                self.visit_condition(&mut both.right, body);
            }
            Expr::Let(test) if lock_behind(&test.expr).is_some() => {
                let keeps_guard = block_keeps_bindings(&mut test.pat, body);
                if !keeps_guard {
                    self.note_fate(&test.expr, Fate::Unknown);
                }
            }
            _ => {}
        }
    }

    /// Tells whether the expression takes a lock.
    fn visit_lock(&mut self, expr: &Expr, is_awaited: bool) -> bool {
        let (Some((_, on)), Some(call)) = (names::lock(expr), Call::of(expr)) else {
            return false;
        };
        let span = call.name.span();
        let guard = self.fates.get(&Token::of(span)).copied();
        let sort = Sort::Lock {
            on,
            guard: guard.unwrap_or(Fate::Unknown),
            is_awaited,
        };
        let token = (span, &*call.name.to_string());
        let suffix = is_awaited.then(|| quote!(.await));
        self.add(sort, token, &quote!(#expr #suffix), call.may_fail());
        true
    }

    fn visit_await(&mut self, node: &mut ExprAwait) {
        if !self.visit_lock(&node.base, true) {
            let may_fail = Call::of(peeled(&node.base)).is_some_and(|call| call.may_fail());
            let token = (node.await_token.span, "await");
            self.add(Sort::Await, token, &node.to_token_stream(), may_fail);
        }
        // A `recv` that is awaited does not block by itself.
        let sort = Call::of(&node.base).and_then(|call| call.sort());
        if names::lock(&node.base).is_some() || matches!(sort, Some(Sort::Call | Sort::Condvar)) {
            self.visit_operands(&mut node.base);
        } else {
            self.visit_expr_mut(&mut node.base);
        }
    }

    fn visit_call(&mut self, expr: &Expr) {
        let Some(call) = Call::of(expr) else { return };
        let Some(sort) = call.sort() else { return };
        // A closure would fill the text, and change it with each edit.
        let has_code = |it: &Expr| matches!(it, Expr::Closure(_) | Expr::Async(_));
        let what = match expr {
            _ if !call.arguments.iter().any(has_code) => expr.to_token_stream(),
            Expr::Call(function) => function.func.to_token_stream(),
            Expr::MethodCall(method) if sort == Sort::Condvar => {
                let (receiver, name) = (&method.receiver, &method.method);
                quote!(#receiver.#name)
            }
            _ => call.name.to_token_stream(),
        };
        let token = (call.name.span(), &*call.name.to_string());
        self.add(sort, token, &what, call.may_fail());
    }

    fn visit_operands(&mut self, node: &mut Expr) {
        if let Some(operand) = looked_into(node) {
            self.note_fate(operand, Fate::Temporary);
        }
        visit_mut::visit_expr_mut(self, node);
    }
}

impl VisitMut for Walk {
    fn visit_expr_mut(&mut self, node: &mut Expr) {
        match node {
            Expr::Await(node) => return self.visit_await(node),
            Expr::Repeat(node) => return self.visit_expr_mut(&mut node.expr),
            Expr::Const(_) | Expr::Path(_) => return,
            Expr::Match(node) => self.visit_match(node),
            Expr::If(node) => self.visit_condition(&mut node.cond, &mut node.then_branch),
            Expr::While(node) => self.visit_condition(&mut node.cond, &mut node.body),
            _ if self.visit_lock(node, false) => {}
            _ => self.visit_call(node),
        }
        if let Some(call) = Call::of(node).filter(|call| call.name == "drop") {
            let dropped = call.arguments.iter();
            dropped.for_each(|guard| self.note_fate(guard, Fate::Temporary));
        }
        self.visit_operands(node);
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        let mut statements = &mut block.stmts[..];
        while let [statement, rest @ ..] = statements {
            match statement {
                Stmt::Local(local) => self.visit_let(local, rest),
                Stmt::Expr(expr, Some(_)) => self.note_fate(expr, Fate::Temporary),
                _ => {}
            }
            self.visit_stmt_mut(statement);
            statements = rest;
        }
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        let token = (call.bang_token.span, "!");
        let name = arguments::name(call);
        if let Some(mut arms) = arguments::arms(call) {
            let heads = arms
                .iter()
                .map(|arm| short_text(&mut self.source, &arm.head));
            let heads = heads.map(|head| head.trim_start_matches("biased;").trim().to_owned());
            let sort = Sort::Select(heads.collect());
            self.add(sort, token, &quote!(select!), false);
            (arms.iter_mut()).for_each(|arm| self.visit_expr_mut(&mut arm.body));
        } else if let Some(mut values) = arguments::values(call) {
            for value in &mut values {
                self.note_fate(value, Fate::Temporary);
                self.visit_expr_mut(value);
            }
        } else if matches!(&*name, "join" | "try_join")
            || (name == "assert" && words(&call.tokens.to_string()).any(|word| word == "await"))
        {
            self.add(Sort::Macro, token, &call.to_token_stream(), false);
        }
    }

    fn visit_attribute_mut(&mut self, _: &mut syn::Attribute) {}
    fn visit_generic_argument_mut(&mut self, _: &mut syn::GenericArgument) {}
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
    fn visit_type_mut(&mut self, _: &mut syn::Type) {}
}
