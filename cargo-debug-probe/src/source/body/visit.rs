//! The walk over a function that fills in its body.

use proc_macro2::Span;
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Block, Expr, FnArg, ImplItemFn, Pat, Stmt};

use super::flow::Reader;
use super::{Arm, Body, Definition, Flow, Lines, Region, Return, Spot, without_spaces};
use crate::source::name;
use crate::source::shared::written::is_update;

pub fn body(function: &ImplItemFn, first_line: usize, inner_at: Option<usize>) -> Option<Body> {
    let mut walk = Walk {
        reader: Reader { first_line },
        body: Body::default(),
        scope_end: usize::MAX,
        arm: None,
        is_in_inner: false,
    };
    let Some(line) = inner_at else {
        let parameters = function.sig.inputs.iter().map(|input| match input {
            FnArg::Receiver(_) => "self".to_owned(),
            FnArg::Typed(typed) => name_of(&typed.pat),
        });
        walk.body.parameters = parameters.collect();
        walk.body.lines = Some(first_line..=walk.reader.last_line(function.block.span()));
        walk.body.tail = Some(walk.reader.tail(&function.block));
        walk.visit_block(&function.block);
        return Some(walk.body);
    };
    let mut search = InnerAt(walk.reader, line, None);
    search.visit_block(&function.block);
    let inner = search.2?;
    walk.body.lines = Some(walk.lines(inner.span()));
    match inner {
        Expr::Closure(closure) => {
            walk.body.parameters = closure.inputs.iter().map(name_of).collect();
            walk.body.tail = Some(walk.reader.spot(&closure.body));
            walk.visit_expr(&closure.body);
        }
        Expr::Async(block) => {
            walk.body.tail = Some(walk.reader.tail(&block.block));
            walk.visit_block(&block.block);
        }
        _ => return None,
    }
    Some(walk.body)
}

/// Finds the first closure or `async` block that starts on a line.
struct InnerAt<'a>(Reader, usize, Option<&'a Expr>);

impl<'a> Visit<'a> for InnerAt<'a> {
    fn visit_expr(&mut self, expr: &'a Expr) {
        let is_inner = matches!(expr, Expr::Closure(_) | Expr::Async(_));
        if self.2.is_none() && is_inner && self.0.line(expr.span()) == self.1 {
            self.2 = Some(expr);
        }
        visit::visit_expr(self, expr);
    }
}

struct Walk {
    reader: Reader,
    body: Body,
    /// The last line on which a variable that is bound here can be seen.
    scope_end: usize,
    arm: Option<usize>,
    is_in_inner: bool,
}

impl Walk {
    fn lines(&self, span: Span) -> Lines {
        self.reader.line(span)..=self.reader.last_line(span)
    }

    fn region(&self, first: Span, body: Span) -> Region {
        let line = self.reader.line(first);
        let last = self.reader.last_line(body);
        Region {
            line,
            lines: line..=last,
            own_lines: self.reader.line(body) + 1..=last - 1,
        }
    }

    fn arm(&mut self, arm: Arm, visit: impl FnOnce(&mut Self)) {
        let outer_end = std::mem::replace(&mut self.scope_end, *arm.lines.end());
        let outer_arm = self.arm.replace(self.body.arms.len());
        self.body.arms.push(arm);
        visit(self);
        self.scope_end = outer_end;
        self.arm = outer_arm;
    }

    /// An arm whose first and last lines it shares with its decision.
    fn braced(&self, decision: Span, index: u64, test: &Flow, block: Span) -> Arm {
        let lines = self.lines(block);
        Arm {
            decision: self.reader.line(decision),
            index,
            own_lines: lines.start() + 1..=lines.end() - 1,
            lines,
            test: test.clone(),
        }
    }

    /// An expression with statements of its own is left to those.
    fn add_use(&mut self, expr: &Expr) {
        let has_statements = matches!(
            expr,
            Expr::Block(_)
                | Expr::ForLoop(_)
                | Expr::If(_)
                | Expr::Loop(_)
                | Expr::Match(_)
                | Expr::Unsafe(_)
                | Expr::While(_)
        );
        if !has_statements {
            let lines = self.lines(expr.span());
            self.body.uses.push((lines, self.reader.flow(expr)));
        }
    }

    fn visit_if(&mut self, choice: &syn::ExprIf) {
        self.add_use(&choice.cond);
        let keyword = choice.if_token.span;
        let test = self.reader.flow(&choice.cond);
        let then = self.braced(keyword, 0, &test, choice.then_branch.span());
        let outer_end = std::mem::replace(&mut self.scope_end, *then.lines.end());
        self.visit_expr(&choice.cond);
        self.scope_end = outer_end;
        self.arm(then, |walk| walk.visit_block(&choice.then_branch));
        if let Some((_, otherwise)) = &choice.else_branch {
            let arm = self.braced(keyword, 1, &test, otherwise.span());
            self.arm(arm, |walk| walk.visit_expr(otherwise));
        }
    }

    fn visit_match(&mut self, choice: &syn::ExprMatch) {
        self.add_use(&choice.expr);
        self.visit_expr(&choice.expr);
        let test = self.reader.flow(&choice.expr);
        let decision = self.reader.line(choice.match_token.span);
        for (index, written) in (0..).zip(&choice.arms) {
            let lines = self.lines(written.span());
            let arm = Arm {
                decision,
                index,
                own_lines: *lines.start().max(&(decision + 1))..=*lines.end(),
                lines,
                test: test.clone(),
            };
            self.arm(arm, |walk| {
                walk.bind(&written.pat, &test);
                walk.add_use(&written.body);
                visit::visit_arm(walk, written);
            });
        }
    }

    fn visit_loop(&mut self, keyword: Span, body: &Block, whole: &Expr) {
        let region = self.region(keyword, body.span());
        let outer_end = std::mem::replace(&mut self.scope_end, *region.lines.end());
        self.body.loops.push(region);
        if let Expr::ForLoop(it) = whole {
            let item = Flow::Computed(vec![self.reader.flow(&it.expr)]);
            self.bind_to(&it.expr, &it.pat, &item);
        }
        visit::visit_expr(self, whole);
        self.scope_end = outer_end;
    }

    fn bind_to(&mut self, value: &Expr, pattern: &Pat, flow: &Flow) {
        let first = self.body.definitions.len();
        self.bind(pattern, flow);
        for definition in &mut self.body.definitions[first..] {
            definition.borrows = self.reader.mutably_borrowed(value);
        }
    }

    fn bind(&mut self, pattern: &Pat, flow: &Flow) {
        match pattern {
            Pat::Ident(binding) => {
                let line = self.reader.line(binding.ident.span());
                self.body.definitions.push(Definition {
                    line,
                    name: name::of_ident(&binding.ident),
                    flow: flow.clone(),
                    scope: Some(line..=self.scope_end),
                    borrows: None,
                });
                if let Some((_, inner)) = &binding.subpat {
                    self.bind(inner, flow);
                }
            }
            Pat::Guard(it) => self.bind(&it.pat, flow),
            Pat::Or(it) => it.cases.iter().for_each(|it| self.bind(it, flow)),
            Pat::Paren(it) => self.bind(&it.pat, flow),
            Pat::Reference(it) => self.bind(&it.pat, flow),
            Pat::Type(it) => self.bind(&it.pat, flow),
            Pat::Slice(it) => {
                let item = Flow::Computed(vec![flow.clone()]);
                it.elems.iter().for_each(|it| self.bind(it, &item));
            }
            Pat::Struct(it) => {
                for field in &it.fields {
                    self.bind(&field.pat, &flow.field(&field.member));
                }
            }
            // As with `Some(x)`, the value inside stands for the whole.
            Pat::TupleStruct(it) if it.elems.len() == 1 => self.bind(&it.elems[0], flow),
            Pat::TupleStruct(syn::PatTupleStruct { elems, .. })
            | Pat::Tuple(syn::PatTuple { elems, .. }) => {
                for (index, inner) in elems.iter().enumerate() {
                    self.bind(inner, &flow.field(&index.into()));
                }
            }
            _ => {}
        }
    }

    fn assign(&mut self, place: &Expr, operator: Span, flow: Flow) {
        self.body.definitions.push(Definition {
            line: self.reader.line(operator),
            name: without_spaces(&place.to_token_stream().to_string()),
            flow,
            scope: None,
            borrows: None,
        });
    }
}

impl Visit<'_> for Walk {
    fn visit_block(&mut self, block: &Block) {
        let end = self.reader.line(block.brace_token.span.close());
        let outer_end = std::mem::replace(&mut self.scope_end, end);
        visit::visit_block(self, block);
        self.scope_end = outer_end;
    }

    fn visit_stmt(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Expr(expr, _) => self.add_use(expr),
            Stmt::Macro(call) => {
                let arguments = self.reader.variables_in(call.mac.tokens.clone());
                let lines = self.lines(call.span());
                self.body.uses.push((lines, Flow::Computed(arguments)));
            }
            _ => {}
        }
        visit::visit_stmt(self, statement);
    }

    fn visit_local(&mut self, local: &syn::Local) {
        let Some(init) = &local.init else { return };
        self.add_use(&init.expr);
        self.visit_expr(&init.expr);
        let flow = self.reader.flow(&init.expr);
        if let Some((_, otherwise)) = &init.diverge {
            let arm = self.braced(local.let_token.span, 1, &flow, otherwise.span());
            self.arm(arm, |walk| walk.visit_expr(otherwise));
        }
        self.bind_to(&init.expr, &local.pat, &flow);
    }

    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::If(it) => return self.visit_if(it),
            Expr::Match(it) => return self.visit_match(it),
            Expr::ForLoop(it) => return self.visit_loop(it.for_token.span, &it.body, expr),
            Expr::While(it) => return self.visit_loop(it.while_token.span, &it.body, expr),
            Expr::Loop(it) => return self.visit_loop(it.loop_token.span, &it.body, expr),
            Expr::Closure(_) | Expr::Async(_) => {
                self.body.inner.push(self.region(expr.span(), expr.span()));
                let was_in_inner = std::mem::replace(&mut self.is_in_inner, true);
                visit::visit_expr(self, expr);
                self.is_in_inner = was_in_inner;
                return;
            }
            Expr::Let(it) => self.bind_to(&it.expr, &it.pat, &self.reader.flow(&it.expr)),
            Expr::Assign(it) => {
                self.assign(&it.left, it.eq_token.span, self.reader.flow(&it.right))
            }
            Expr::Binary(it) if is_update(&it.op) => {
                self.assign(&it.left, it.op.span(), self.reader.flow(expr));
            }
            Expr::Return(it) if !self.is_in_inner => {
                let line = self.reader.line(it.return_token.span);
                let flow = it.expr.as_ref().map(|it| self.reader.flow(it));
                let flow = flow.unwrap_or(Flow::Constant);
                let arm = self.arm;
                let value = Spot { line, flow };
                self.body.returns.push(Return { value, arm });
            }
            _ => {}
        }
        visit::visit_expr(self, expr);
        self.body.calls.extend(self.reader.call_site(expr));
    }

    /// The calls in a macro's arguments count, where those read as expressions.
    fn visit_macro(&mut self, call: &syn::Macro) {
        let list = syn::punctuated::Punctuated::<Expr, syn::Token![,]>::parse_terminated;
        let known_arms = self.body.arms.len();
        let known_loops = self.body.loops.len();
        let known_returns = self.body.returns.len();
        for argument in call.parse_body_with(list).into_iter().flatten() {
            self.visit_expr(&argument);
        }
        // No record tells which way those went.
        self.body.arms.truncate(known_arms);
        self.body.loops.truncate(known_loops);
        self.body.returns.truncate(known_returns);
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}

fn name_of(parameter: &Pat) -> String {
    match parameter {
        Pat::Ident(binding) => name::of_ident(&binding.ident),
        Pat::Reference(it) => name_of(&it.pat),
        Pat::Type(it) => name_of(&it.pat),
        _ => String::new(),
    }
}
