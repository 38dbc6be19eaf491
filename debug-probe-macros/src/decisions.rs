//! Numbers the decisions in a function's body, and makes each arm report that it was taken.
//!
//! The CLI compiles this same file to list the arms that were never taken, so it uses nothing else
//! of this crate.
//!
//! Decisions count from 0 in the order of their keywords. Macro arguments, nested items and
//! constants have none.
//!
//! A rewritten expression must keep the user's spans at both its ends. Otherwise the compiler takes
//! a `let` chain around it for edition 2021, and refuses it.

use proc_macro2::{Literal, Span, TokenStream};
use quote::{quote, quote_spanned, ToTokens};
use syn::visit_mut::{self, VisitMut};
use syn::{token, Block, Expr, ExprBlock, ExprIf, ExprMatch, ExprTry, Local, Stmt};

/// An `if`, a `match`, a `let … else` or a `?`.
pub struct Decision {
    /// `if`, `match`, `let_else` or `try`.
    pub kind: &'static str,
    /// Where its keyword is.
    pub span: Span,
    /// The source text of what it tests.
    pub cond: String,
    /// The name of each arm that is recorded.
    pub arms: Vec<String>,
}

/// The decisions in a function's body. Each one's index is its `id` in the log.
pub fn list(body: &Block) -> Vec<Decision> {
    instrument(&mut body.clone())
}

/// Rewrites the body to report to a static array, `__DEBUG_PROBE_DECISIONS`, with a site for each
/// decision returned.
pub fn instrument(body: &mut Block) -> Vec<Decision> {
    let mut walk = Walk {
        source: Source::of(body.brace_token.span.join()),
        found: Vec::new(),
    };
    walk.visit_block_mut(body);
    walk.found
}

struct Walk {
    source: Source,
    found: Vec<Decision>,
}

impl Walk {
    /// Gives the decision its number. It gets none if its keyword is not in the source, because
    /// another attribute such as `#[async_trait]` generated it.
    fn number(
        &mut self,
        kind: &'static str,
        keyword: (Span, &str),
        cond: TokenStream,
        arms: &[&str],
    ) -> Option<usize> {
        let (span, spelling) = keyword;
        if span.source_text().is_some_and(|text| text != spelling) {
            return None;
        }
        let arms = arms.iter().map(|&arm| arm.to_owned()).collect();
        self.found.push(Decision {
            kind,
            span,
            cond: self.source.text(&cond),
            arms,
        });
        Some(self.found.len() - 1)
    }

    fn visit_if(&mut self, node: &mut ExprIf) {
        let id = self.number(
            "if",
            (node.if_token.span, "if"),
            node.cond.to_token_stream(),
            &["then", "else"],
        );
        visit_mut::visit_expr_if_mut(self, node);
        let Some(id) = id else { return };
        node.then_branch.stmts.insert(0, report(id, 0));
        match &mut node.else_branch {
            Some((_, otherwise)) => prepend(otherwise, report(id, 1)),
            None => {
                node.else_branch =
                    Some((token::Else::default(), Box::new(block(vec![report(id, 1)]))))
            }
        }
        if let Some(Expr::Block(otherwise)) = node
            .else_branch
            .as_mut()
            .map(|(_, otherwise)| &mut **otherwise)
        {
            otherwise.block.brace_token = node.then_branch.brace_token;
        }
    }

    fn visit_match(&mut self, node: &mut ExprMatch) {
        let id = self.number(
            "match",
            (node.match_token.span, "match"),
            node.expr.to_token_stream(),
            &[],
        );
        self.visit_expr_mut(&mut node.expr);
        for (index, arm) in node.arms.iter_mut().enumerate() {
            if let Some(id) = id {
                self.found[id]
                    .arms
                    .push(self.source.text(&arm.pat.to_token_stream()));
            }
            self.visit_expr_mut(&mut arm.body);
            if let Some(id) = id {
                prepend(&mut arm.body, report(id, index));
            }
        }
    }

    fn visit_try(&mut self, node: &mut ExprTry) {
        let cond = node.expr.to_token_stream();
        self.visit_expr_mut(&mut node.expr);
        if let Some(id) = self.number("try", (node.question_token.span, "?"), cond, &["early"]) {
            let operand = bare(&node.expr);
            let id = Literal::usize_unsuffixed(id);
            let arguments = quote!(#operand, &__DEBUG_PROBE_DECISIONS, #id);
            let path = quote_spanned!(start_of(node)=> __probe::tried);
            *node.expr =
                Expr::Verbatim(quote_spanned!(node.question_token.span=> #path(#arguments)));
        }
    }

    /// Returns the statement that must follow a `let … else`.
    fn visit_let(&mut self, node: &mut Local) -> Option<Stmt> {
        let init = node.init.as_mut()?;
        let pattern = &node.pat;
        let equals = &init.eq_token;
        let value = &init.expr;
        let id = init.diverge.as_ref().and_then(|_| {
            self.number(
                "let_else",
                (node.let_token.span, "let"),
                quote!(#pattern #equals #value),
                &["matched", "else"],
            )
        });
        self.visit_expr_mut(&mut init.expr);
        let (_, otherwise) = init.diverge.as_mut()?;
        self.visit_expr_mut(otherwise);
        prepend(otherwise, report(id?, 1));
        let conditions = node.attrs.iter().filter(|attr| attr.path().is_ident("cfg"));
        let matched = call(id?, 0);
        Some(statement(quote!(#(#conditions)* #matched)))
    }
}

impl VisitMut for Walk {
    fn visit_expr_mut(&mut self, node: &mut Expr) {
        match node {
            Expr::If(node) => self.visit_if(node),
            Expr::Match(node) => self.visit_match(node),
            Expr::Try(node) => self.visit_try(node),
            Expr::Repeat(node) => self.visit_expr_mut(&mut node.expr),
            Expr::Const(_) | Expr::Path(_) => {}
            _ => visit_mut::visit_expr_mut(self, node),
        }
    }

    fn visit_block_mut(&mut self, node: &mut Block) {
        for mut stmt in std::mem::take(&mut node.stmts) {
            let mut next = None;
            match &mut stmt {
                Stmt::Local(local) => next = self.visit_let(local),
                Stmt::Expr(expr, _) => self.visit_expr_mut(expr),
                Stmt::Item(_) | Stmt::Macro(_) => {}
            }
            node.stmts.push(stmt);
            node.stmts.extend(next);
        }
    }

    fn visit_attribute_mut(&mut self, _: &mut syn::Attribute) {}
    fn visit_generic_argument_mut(&mut self, _: &mut syn::GenericArgument) {}
    fn visit_pat_mut(&mut self, _: &mut syn::Pat) {}
    fn visit_type_mut(&mut self, _: &mut syn::Type) {}
}

fn call(id: usize, arm: usize) -> TokenStream {
    let id = Literal::usize_unsuffixed(id);
    let arm = Literal::usize_unsuffixed(arm);
    quote!(__probe::branch(&__DEBUG_PROBE_DECISIONS, #id, #arm))
}

fn statement(tokens: TokenStream) -> Stmt {
    Stmt::Expr(Expr::Verbatim(tokens), Some(token::Semi::default()))
}

fn report(id: usize, arm: usize) -> Stmt {
    statement(call(id, arm))
}

fn block(stmts: Vec<Stmt>) -> Expr {
    Expr::Block(ExprBlock {
        attrs: Vec::new(),
        label: None,
        block: Block {
            brace_token: Default::default(),
            stmts,
        },
    })
}

/// Runs a statement before an arm. An arm drops its temporaries where it ends, so a block around it
/// changes nothing.
pub fn prepend(arm: &mut Expr, first: Stmt) {
    match arm {
        Expr::Block(arm) => arm.block.stmts.insert(0, first),
        _ => {
            let value = match std::mem::replace(arm, Expr::PLACEHOLDER) {
                // At the start of a statement, `m! { … }` would be expanded as statements.
                Expr::Macro(call) => Expr::Verbatim(quote!((#call))),
                // The user's parentheses would be reported as unnecessary once they are in a block.
                value @ Expr::Paren(_) => Expr::Verbatim(bare(&value)),
                value => value,
            };
            *arm = block(vec![first, Stmt::Expr(value, None)]);
        }
    }
}

/// A span for the first token of what replaces `operand?`. The compiler's suggestions, which
/// `cargo fix` applies, go by where an expression starts.
pub fn start_of(node: &ExprTry) -> Span {
    let question = node.question_token.span;
    let first = node.expr.to_token_stream().into_iter().next();
    first.map_or(question, |first| question.located_at(first.span()))
}

/// An expression that can be an argument without a warning about its parentheses or braces.
pub fn bare(expr: &Expr) -> TokenStream {
    match expr {
        Expr::Paren(outer) => {
            let inner = &outer.expr;
            quote!((#inner))
        }
        Expr::Block(_) => quote!((#expr)),
        _ => expr.to_token_stream(),
    }
}

/// A stretch of source in which to look up how some tokens were written. Stable Rust cannot join
/// their spans.
pub struct Source {
    text: String,
    /// The text without white space, and the offset in `text` of each of its bytes.
    dense: String,
    offsets: Vec<usize>,
    /// Where in `dense` the last look-up ended up. The next is usually just after it.
    cursor: usize,
}

impl Source {
    /// The source under a span.
    pub fn of(span: Span) -> Self {
        let text = span.source_text().unwrap_or_default();
        let mut dense = Vec::with_capacity(text.len());
        let mut offsets = Vec::with_capacity(text.len());
        for (offset, byte) in text.bytes().enumerate() {
            if !byte.is_ascii_whitespace() {
                dense.push(byte);
                offsets.push(offset);
            }
        }
        Self {
            text,
            dense: String::from_utf8(dense).unwrap_or_default(),
            offsets,
            cursor: 0,
        }
    }

    /// The tokens as they were written, on one line.
    pub fn text(&mut self, tokens: &TokenStream) -> String {
        let printed = tokens.to_string();
        let wanted: String = printed.split_ascii_whitespace().collect();
        let ahead = self.dense[self.cursor..]
            .find(&wanted)
            .map(|at| at + self.cursor);
        let written = match ahead.or_else(|| self.dense.find(&wanted)) {
            Some(start) if !wanted.is_empty() => {
                self.cursor = start;
                &self.text[self.offsets[start]..=self.offsets[start + wanted.len() - 1]]
            }
            _ => &printed,
        };
        let mut line = String::new();
        for part in written.lines().map(str::trim) {
            let joins_tightly = line.ends_with(['(', '[']) || part.starts_with(['.', ')', ']']);
            if !line.is_empty() && !joins_tightly {
                line.push(' ');
            }
            line.push_str(part);
        }
        line
    }
}
