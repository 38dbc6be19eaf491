//! Turns a body's `return` and `?` into `break`, for functions whose body cannot move into a
//! closure.

use proc_macro2::Span;
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{parse_quote, token, Block, Expr, ExprBreak, ExprMatch, Lifetime};

use crate::decisions::{bare, start_of};
use crate::runtime::local;

/// Returns the label that the body now breaks to, if it does.
pub fn redirect(body: &mut Block) -> Option<Lifetime> {
    let mut exits = Exits { found: false };
    exits.visit_block_mut(body);
    exits.found.then(label)
}

fn label() -> Lifetime {
    Lifetime::new("'__body", Span::mixed_site())
}

struct Exits {
    found: bool,
}

impl VisitMut for Exits {
    fn visit_expr_mut(&mut self, node: &mut Expr) {
        if matches!(
            node,
            Expr::Closure(_) | Expr::Async(_) | Expr::Const(_) | Expr::TryBlock(_)
        ) {
            return;
        }
        visit_mut::visit_expr_mut(self, node);
        *node = match node {
            Expr::Return(exit) => Expr::Break(ExprBreak {
                attrs: std::mem::take(&mut exit.attrs),
                break_token: token::Break::default(),
                label: Some(label()),
                expr: exit
                    .expr
                    .take()
                    .map(|value| Box::new(Expr::Verbatim(quote!((#value))))),
            }),
            Expr::Try(exit) => {
                let attrs = &exit.attrs;
                let operand = bare(&exit.expr);
                let label = label();
                let value = local("__value");
                let mut choice: ExprMatch = parse_quote! {
                    #(#attrs)* match __probe::Try::branch(#operand) {
                        #[allow(unreachable_code)]
                        __probe::Continue(#value) => #value,
                        __probe::Break(#value) =>
                            break #label __probe::FromResidual::from_residual(#value),
                    }
                };
                // These tokens need the user's span: a `let` chain takes its edition from them.
                let span = exit.question_token.span;
                choice.match_token = token::Match(start_of(exit));
                choice.brace_token = token::Brace(span);
                Expr::Match(choice)
            }
            _ => return,
        };
        self.found = true;
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}
