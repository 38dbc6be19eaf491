//! Finds every place at which a body returns an `async` block: its tail, the arms of an `if` or a
//! `match` there, and each `return`.

use std::cell::Cell;

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{quote, ToTokens};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Stmt};

use super::Tail;

pub fn any(body: &Group) -> bool {
    if Tail::find(body).is_some() {
        return true;
    }
    let found = Cell::new(false);
    replace(body, &|_| {
        found.set(true);
        TokenStream::new()
    });
    found.get()
}

/// The body's statements, with what `wrap` makes of each such block in its place.
pub fn replace(body: &Group, wrap: &dyn Fn(&Tail) -> TokenStream) -> TokenStream {
    let Ok(mut block) = syn::parse2::<Block>(TokenTree::from(body.clone()).into()) else {
        let tail = Tail::find(body);
        return tail.map_or_else(|| body.stream(), |tail| tail.after_statements(wrap(&tail)));
    };
    let mut returns = Returns { wrap };
    returns.visit_block_mut(&mut block);
    returns.value_of_block(&mut block);
    let statements = &block.stmts;
    quote!(#(#statements)*)
}

struct Returns<'a> {
    wrap: &'a dyn Fn(&Tail) -> TokenStream,
}

impl Returns<'_> {
    fn value_of_block(&self, block: &mut Block) {
        if let Some(Stmt::Expr(value, None)) = block.stmts.last_mut() {
            self.value(value);
        }
    }

    fn value(&self, value: &mut Expr) {
        match value {
            Expr::Block(inner) => self.value_of_block(&mut inner.block),
            Expr::If(choice) => {
                self.value_of_block(&mut choice.then_branch);
                if let Some((_, otherwise)) = &mut choice.else_branch {
                    self.value(otherwise);
                }
            }
            Expr::Match(choice) => {
                for arm in &mut choice.arms {
                    self.value(&mut arm.body);
                }
            }
            _ => {
                let alone = Group::new(Delimiter::Brace, value.to_token_stream());
                if let Some(tail) = Tail::find(&alone).filter(|it| it.statements.is_empty()) {
                    *value = Expr::Verbatim((self.wrap)(&tail));
                }
            }
        }
    }
}

impl VisitMut for Returns<'_> {
    fn visit_expr_mut(&mut self, node: &mut Expr) {
        // A `return` in these does not leave the function.
        if matches!(node, Expr::Closure(_) | Expr::Async(_) | Expr::Const(_)) {
            return;
        }
        visit_mut::visit_expr_mut(self, node);
        if let Expr::Return(syn::ExprReturn {
            expr: Some(value), ..
        }) = node
        {
            self.value(value);
        }
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}
