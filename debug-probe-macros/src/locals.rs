//! Finds the values inside a body that `locals` records, and rewrites the body to record them.
//!
//! Nothing may be moved, worked out twice, or dropped at another time. So a place is only borrowed,
//! and is read a second time only where that runs none of the user's code.
//!
//! The CLI compiles this same file to number the sites. A token that another attribute wrote gets
//! no site, so that both count alike.

use std::mem;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, ToTokens};
use syn::visit_mut::{self, VisitMut};
use syn::{
    Attribute, BinOp, Block, Expr, ExprClosure, ExprIf, ExprMatch, ExprMethodCall, Local, Pat,
    Stmt, UnOp,
};

use super::changes::{Changeable, Result};
use super::decisions::{prepend, Source};
use super::local_sites::{followed_by, preceded_by, rebound, LocalSite, Recorder, What};
use super::pedigree::{labels_in, Pedigrees};
use super::places::{self, bindings, name_of, peeled, variable, words};
use super::written::{attributes_of, conditions_among, conditions_of, is_comparison, is_loan};
use super::written::{is_update, is_written, mentions_unsafe, names_bound_by, names_in};
use super::written::{short_text, start_of};

/// What a body's signature says about it.
#[derive(Default)]
pub struct Signature {
    pub parameters: Changeable,
    pub returns_unit: bool,
    pub is_unsafe: bool,
    /// `#[async_trait]` has put the body in an `async` block, with the function's own keyword.
    pub is_async_trait: bool,
}

/// The sites that get a number and no code.
#[derive(Default)]
pub struct Omissions {
    pub numbers: Vec<usize>,
    /// Variables, with all that is read from them.
    pub names: Vec<String>,
    /// The function's own call lasts as long as these `async` blocks.
    pub outermost_async: bool,
}

pub fn instrument(body: &mut Block, signature: Signature, omit: &Omissions) -> Vec<LocalSite> {
    let code = body.to_token_stream().to_string();
    let mut walk = Walk {
        source: Source::of(body.brace_token.span.join()),
        omit,
        found: Vec::new(),
        changeable: signature.parameters,
        pedigrees: Pedigrees::default(),
        receiver: String::new(),
        has_await: words(&code).any(|word| word == "await"),
        has_unsafe: signature.is_unsafe || mentions_unsafe(&code),
        is_in_unsafe: signature.is_unsafe,
        may_follow_unsafe: signature.is_unsafe,
        is_before_written_body: signature.is_async_trait,
        inner: None,
    };
    walk.block(body, signature.returns_unit);
    walk.found
}

struct Walk<'a> {
    source: Source,
    omit: &'a Omissions,
    found: Vec<LocalSite>,
    changeable: Changeable,
    pedigrees: Pedigrees,
    /// The code before the method whose arguments the walk is in. A closure there is given parts of
    /// that value.
    receiver: String,
    has_await: bool,
    has_unsafe: bool,
    is_in_unsafe: bool,
    /// After an `unsafe` step, a value may not be fit to be read until the next one.
    may_follow_unsafe: bool,
    is_before_written_body: bool,
    inner: Option<Inner>,
}

/// The closure or `async` block that the walk is in.
#[derive(Default)]
struct Inner {
    /// Its own variables that are in scope. To read more of any other than it does would change
    /// what it captures.
    declared: Vec<String>,
    /// For a closure that is a call.
    call: Option<Recorder>,
}

/// Whether an expression surely has the type `()`.
type IsUnit = bool;

impl Walk<'_> {
    fn block(&mut self, block: &mut Block, is_unit: IsUnit) {
        let scope = self.begin_scope();
        let count = block.stmts.len();
        for (index, mut stmt) in mem::take(&mut block.stmts).into_iter().enumerate() {
            let mut after = Vec::new();
            match &mut stmt {
                Stmt::Local(local) => after = self.visit_let(local, &mut block.stmts),
                Stmt::Expr(expr, Some(_)) => {
                    let conditions = conditions_of(expr);
                    after = self.changes(expr, Result::Dropped, &[], &conditions);
                    self.expr(expr, false);
                }
                Stmt::Expr(expr, None) => self.expr(expr, is_unit || index + 1 < count),
                Stmt::Item(_) | Stmt::Macro(_) => {}
            }
            block.stmts.push(stmt);
            block.stmts.extend(after);
        }
        self.end_scope(scope);
    }

    fn begin_scope(&self) -> usize {
        self.inner.as_ref().map_or(0, |inner| inner.declared.len())
    }

    fn end_scope(&mut self, scope: usize) {
        if let Some(inner) = &mut self.inner {
            inner.declared.truncate(scope);
        }
    }

    fn expr(&mut self, node: &mut Expr, is_unit: IsUnit) {
        // An attribute, such as a `cfg`, must cover what is added around its expression.
        let attributes = attributes_of(node).map(mem::take).unwrap_or_default();
        let mut before = None;
        match node {
            Expr::If(choice) => before = self.visit_if(choice, is_unit),
            Expr::Match(choice) => before = self.visit_match(choice, is_unit),
            Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_) => before = self.visit_loop(node),
            Expr::Block(inner) => self.block(&mut inner.block, is_unit),
            Expr::Unsafe(inner) => {
                self.may_follow_unsafe = true;
                let was_in_unsafe = mem::replace(&mut self.is_in_unsafe, true);
                self.block(&mut inner.block, is_unit);
                self.is_in_unsafe = was_in_unsafe;
            }
            Expr::Assign(_) => self.visit_assignment(node),
            Expr::Binary(binary) if is_update(&binary.op) => self.visit_update(node),
            Expr::Closure(closure) => self.visit_closure(closure),
            Expr::Async(_) => self.visit_async(node),
            Expr::Return(exit) => {
                visit_mut::visit_expr_return_mut(self, exit);
                let call = self.inner.as_ref().and_then(|inner| inner.call);
                if let (Some(call), Some(value)) = (call, &mut exit.expr) {
                    **value = call.result(value);
                }
            }
            Expr::Repeat(repeat) => self.expr(&mut repeat.expr, false),
            Expr::Const(_) | Expr::Path(_) => {}
            _ => {
                let mut after = Vec::new();
                if is_unit {
                    after = self.changes(node, Result::Dropped, &[], &TokenStream::new());
                }
                match node {
                    Expr::MethodCall(call) => self.visit_method_call(call),
                    _ => visit_mut::visit_expr_mut(self, node),
                }
                if !after.is_empty() {
                    *node = followed_by(node, &after);
                }
            }
        }
        if let Some(before) = before {
            *node = preceded_by(&before, node);
        }
        match attributes_of(node) {
            Some(place) => *place = attributes,
            None if attributes.is_empty() => {}
            None => *node = Expr::Verbatim(quote!(#(#attributes)* #node)),
        }
    }

    fn visit_method_call(&mut self, call: &mut ExprMethodCall) {
        let mut receiver = String::new();
        if call.args.iter().any(|it| matches!(it, Expr::Closure(_))) {
            receiver = call.receiver.to_token_stream().to_string();
        }
        self.expr(&mut call.receiver, false);
        let outer = mem::replace(&mut self.receiver, receiver);
        for argument in &mut call.args {
            self.expr(argument, false);
        }
        self.receiver = outer;
    }

    /// Gives the statements that follow it.
    fn visit_let(&mut self, local: &mut Local, before: &mut Vec<Stmt>) -> Vec<Stmt> {
        let conditions = conditions_among(&local.attrs);
        let is_written = is_written(local.let_token.span, "let");
        let Some(init) = &mut local.init else {
            self.declare(&mut local.pat);
            return Vec::new();
        };
        let from = init.expr.to_token_stream().to_string();
        let shadowed = names_in(&mut local.pat);
        let mut after = self.changes(&init.expr, Result::Kept, &shadowed, &conditions);
        let is_code = matches!(peeled(&init.expr), Expr::Closure(_) | Expr::Async(_));
        let is_loan = is_loan(&init.expr);
        // A `let` keeps alive the temporary that it borrows, which a function between them would
        // not.
        let borrows = places::may_extend_a_temporary(&init.expr);
        if init.diverge.is_some() && is_written && !borrows {
            let read = self.tested(&mut init.expr, &mut [&mut local.pat]);
            before.extend(
                read.map(|read| Stmt::Expr(Expr::Verbatim(quote!(#conditions #read)), None)),
            );
        } else {
            self.expr(&mut init.expr, false);
        }
        if let Some((_, otherwise)) = &mut init.diverge {
            self.expr(otherwise, false);
        }
        if is_loan {
            self.changeable.lent.extend(shadowed);
        }
        if !is_written || is_code {
            self.declare(&mut local.pat);
        } else if self.has_await {
            after.extend(self.bound_again(&mut local.pat, &from, &conditions));
        } else {
            after.extend(self.bound(&mut local.pat, &from, &conditions));
        }
        after
    }

    /// Gives a statement to stand before it.
    fn visit_if(&mut self, choice: &mut ExprIf, is_unit: IsUnit) -> Option<Stmt> {
        let mut first = Vec::new();
        let mut before = None;
        let scope = self.begin_scope();
        if is_written(choice.if_token.span, "if") {
            first = self.changes_by_condition(&mut choice.cond);
            before = self.condition(&mut choice.cond, true, &mut first);
        } else {
            self.expr(&mut choice.cond, false);
        }
        let is_unit = is_unit || choice.else_branch.is_none();
        self.block(&mut choice.then_branch, is_unit);
        self.end_scope(scope);
        choice.then_branch.stmts.splice(..0, first);
        if let Some((_, otherwise)) = &mut choice.else_branch {
            self.expr(otherwise, is_unit);
        }
        before
    }

    fn visit_match(&mut self, choice: &mut ExprMatch, is_unit: IsUnit) -> Option<Stmt> {
        if !is_written(choice.match_token.span, "match") {
            visit_mut::visit_expr_match_mut(self, choice);
            return None;
        }
        let from = choice.expr.to_token_stream().to_string();
        let mut patterns: Vec<_> = choice.arms.iter_mut().map(|arm| &mut arm.pat).collect();
        let before = self.tested(&mut choice.expr, &mut patterns);
        for arm in &mut choice.arms {
            let scope = self.begin_scope();
            let mut first = self.bound(&mut arm.pat, &from, &TokenStream::new());
            if let Pat::Guard(guarded) = &mut arm.pat {
                self.condition(&mut guarded.guard, true, &mut first);
            }
            self.expr(&mut arm.body, is_unit);
            self.end_scope(scope);
            for statement in first.into_iter().rev() {
                prepend(&mut arm.body, statement);
            }
            // What replaces a block may need the comma that the block did not.
            arm.comma.get_or_insert_with(Default::default);
        }
        before
    }

    fn visit_loop(&mut self, node: &mut Expr) -> Option<Stmt> {
        let (span, keyword) = match node {
            Expr::ForLoop(it) => (it.for_token.span, "for"),
            Expr::While(it) => (it.while_token.span, "while"),
            Expr::Loop(it) => (it.loop_token.span, "loop"),
            _ => return None,
        };
        if !is_written(span, keyword) {
            visit_mut::visit_expr_mut(self, node);
            return None;
        }
        self.may_follow_unsafe = self.has_unsafe;
        let site = self.site(What::Value("turn"), span, "turn".into(), "");
        let mut first = Vec::new();
        let scope = self.begin_scope();
        let body = match node {
            Expr::ForLoop(it) => {
                let from = it.expr.to_token_stream().to_string();
                self.expr(&mut it.expr, false);
                first = self.bound(&mut it.pat, &from, &TokenStream::new());
                &mut it.body
            }
            Expr::While(it) => {
                first = self.changes_by_condition(&mut it.cond);
                self.condition(&mut it.cond, true, &mut first);
                &mut it.body
            }
            Expr::Loop(it) => &mut it.body,
            _ => return None,
        };
        self.block(body, true);
        self.end_scope(scope);
        body.stmts.splice(..0, first);
        let [before, turn] = site?.turns();
        body.stmts.insert(0, turn);
        Some(before)
    }

    /// Records the operands of a condition, and adds to `then` what it binds. Gives a statement
    /// that may stand before the whole decision.
    fn condition(&mut self, node: &mut Expr, is_whole: bool, then: &mut Vec<Stmt>) -> Option<Stmt> {
        match node {
            Expr::Paren(inner) => self.condition(&mut inner.expr, is_whole, then),
            Expr::Unary(not) if matches!(not.op, UnOp::Not(_)) && is_whole => {
                self.condition(&mut not.expr, is_whole, then)
            }
            Expr::Binary(both) if matches!(both.op, BinOp::And(_) | BinOp::Or(_)) => {
                let before = self.condition(&mut both.left, false, then);
                self.condition(&mut both.right, false, then);
                before
            }
            Expr::Binary(comparison) if is_comparison(&comparison.op) => {
                let from = comparison.to_token_stream().to_string();
                self.operand(&mut comparison.left, &from);
                self.operand(&mut comparison.right, &from);
                None
            }
            Expr::Let(test) => {
                let from = test.expr.to_token_stream().to_string();
                let before = self.tested(&mut test.expr, &mut [&mut test.pat]);
                then.extend(self.bound(&mut test.pat, &from, &TokenStream::new()));
                before
            }
            // The branch's own record tells its value.
            _ if is_whole => {
                self.expr(node, false);
                None
            }
            _ => {
                self.operand(node, "");
                None
            }
        }
    }

    fn operand(&mut self, operand: &mut Expr, from: &str) {
        // Unsafe code may compare a `static mut`, which must not be borrowed.
        let is_static = matches!(peeled(operand), Expr::Path(_)) && variable(operand).is_none();
        let mut site = None;
        if !(places::is_spelled_out(operand) || (is_static && self.is_in_unsafe)) {
            site = self.expression_site("operand", operand, from);
        }
        self.expr(operand, false);
        if let Some(site) = site {
            *operand = site.peek(operand);
        }
    }

    /// Records the value that some patterns test. A place that they may take apart cannot pass
    /// through a function, so for that it gives a statement to stand before the decision.
    fn tested(&mut self, value: &mut Expr, patterns: &mut [&mut Pat]) -> Option<Stmt> {
        let mut from = value.to_token_stream().to_string();
        for pattern in patterns.iter_mut() {
            from += &labels_in(pattern, None);
        }
        if !places::is_place(value) {
            let site = self.expression_site("tested", value, &from);
            self.expr(value, false);
            *value = site?.pass(value);
            return None;
        }
        let whole = match peeled(value) {
            Expr::Unary(pointee) => &pointee.expr,
            place => place,
        };
        if places::is_steady(whole) && !self.is_captured(whole) {
            let site = self.expression_site("tested", whole, &from);
            return Some(site?.statement(&TokenStream::new(), whole));
        }
        let bound: Vec<_> = patterns.iter_mut().flat_map(|it| bindings(it)).collect();
        // Nothing can be moved out of an index.
        let is_only_read = match peeled(value) {
            Expr::Index(_) => bound
                .iter()
                .all(|it| it.by_ref.is_none() || it.mutability.is_none()),
            Expr::Macro(_) | Expr::Path(_) => false,
            _ => bound.is_empty() && !self.is_captured(value),
        };
        let mut site = None;
        if is_only_read {
            site = self.expression_site("tested", value, &from);
        }
        self.expr(value, false);
        *value = site?.peek(value);
        None
    }

    fn visit_assignment(&mut self, node: &mut Expr) {
        let Expr::Assign(assignment) = node else {
            return;
        };
        let span = assignment.eq_token.span;
        let from = assignment.right.to_token_stream().to_string();
        let mut after = Vec::new();
        let mut passed = None;
        match peeled(&assignment.left) {
            _ if !is_written(span, "=") => {}
            place if places::is_steady(place) => after.extend(self.assigned(place, span, &from)),
            Expr::Tuple(tuple) => {
                for place in tuple.elems.iter().filter(|it| places::is_steady(it)) {
                    after.extend(self.assigned(place, start_of(place), &from));
                }
            }
            place if places::container(place).is_some() => {
                let name = self.text(place);
                passed = self.site(What::Value("assign"), span, name, &from);
            }
            _ => {}
        }
        visit_mut::visit_expr_assign_mut(self, assignment);
        if let Some(site) = passed {
            *assignment.right = site.pass(&assignment.right);
        } else if !after.is_empty() {
            *node = followed_by(node, &after);
        }
    }

    /// `+=` and its like.
    fn visit_update(&mut self, node: &mut Expr) {
        let Expr::Binary(update) = node else {
            return;
        };
        let span = start_of(&update.op);
        let start = start_of(&update.left);
        let from = update.right.to_token_stream().to_string();
        // The compiler works out the right side first for numbers, and last for other types.
        let order_is_free = self.cannot_be_changed_by(&update.right, &update.left)
            || self.stays_in_place_despite(&update.left, &update.right);
        let is_static = places::root(&update.left).is_none() && places::is_simple(&update.left);
        let mut after = None;
        let mut site = None;
        if places::is_steady(&update.left) {
            after = self.assigned(&update.left, span, &from);
        } else if order_is_free && !is_static {
            let name = self.text(&update.left);
            site = self.site(What::Value("assign"), span, name, &from);
        } else if let Some(whole) = places::steady_part(&update.left) {
            if !self.may_follow_unsafe && !self.is_captured(whole) {
                after = self.assigned(whole, span, &from);
            }
        }
        visit_mut::visit_expr_binary_mut(self, update);
        if let Some(site) = site {
            *node = site.update(start, &update.left, &update.op, &update.right);
        } else if let Some(after) = after {
            *node = followed_by(node, &[after]);
        }
    }

    /// Whether an expression has the same value before another and after it, and has no effect.
    fn cannot_be_changed_by(&self, expr: &Expr, other: &Expr) -> bool {
        let code = expr.to_token_stream().to_string();
        let other_code = other.to_token_stream().to_string();
        let may_change =
            |name: &str| self.changeable.has(name) || words(&other_code).any(|word| word == name);
        let mut names = words(&code).filter(|word| word.starts_with(char::is_lowercase));
        places::is_simple(expr) && (places::is_simple(other) || !names.any(may_change))
    }

    /// The same for where a place is, whatever becomes of its value.
    fn stays_in_place_despite(&self, place: &Expr, other: &Expr) -> bool {
        let index_stays = match peeled(place) {
            Expr::Index(element) => self.cannot_be_changed_by(&element.index, other),
            _ => true,
        };
        match places::container(place) {
            Some(whole) => index_stays && self.stays_in_place_despite(whole, other),
            None => places::is_simple(place),
        }
    }

    fn visit_closure(&mut self, closure: &mut ExprClosure) {
        self.may_follow_unsafe = self.has_unsafe;
        let outer = self.inner.replace(Inner::default());
        let inputs = closure.inputs.iter_mut();
        let mut arguments: Vec<_> = inputs.flat_map(|input| self.declare(input)).collect();
        let receiver = mem::take(&mut self.receiver);
        let from = self.pedigrees.of(&receiver);
        for argument in &arguments {
            self.pedigrees.note(name_of(argument), &from);
        }
        arguments.retain(|it| !self.is_omitted(&name_of(it)));
        // Unsafe code may run a closure where nothing may be recorded, as just after a fork.
        let is_plain = closure.asyncness.is_none() && closure.constness.is_none();
        let span = closure.inputs_begin.span;
        let mut call = None;
        if is_plain && !self.is_in_unsafe && is_written(span, "|") {
            let keys = arguments.iter().map(name_of).collect();
            call = self.site(What::Call(keys), span, "{closure}".into(), &from);
        }
        let has_value = !matches!(peeled(&closure.body), Expr::Closure(_) | Expr::Async(_));
        if let Some(inner) = &mut self.inner {
            inner.call = call;
        }
        self.expr(&mut closure.body, false);
        if let Some(call) = call {
            *closure.body = call.closure(&arguments, &closure.body, has_value);
        }
        self.inner = outer;
        self.receiver = receiver;
    }

    fn visit_async(&mut self, node: &mut Expr) {
        let Expr::Async(block) = node else {
            return;
        };
        let span = block.async_token.span;
        if mem::take(&mut self.is_before_written_body) || !is_written(span, "async") {
            // It is the body of what was written as an `async fn`.
            return self.block(&mut block.block, false);
        }
        let site = self.site(What::Call(Vec::new()), span, "{async}".into(), "");
        let outer = self.inner.replace(Inner::default());
        self.block(&mut block.block, false);
        let is_the_function = outer.is_none() && self.omit.outermost_async;
        self.inner = outer;
        if let Some(site) = site.filter(|_| !is_the_function) {
            *node = site.task(node);
        }
    }

    /// Statements for the start of a block, which record what its condition has changed.
    fn changes_by_condition(&mut self, condition: &mut Expr) -> Vec<Stmt> {
        let shadowed = names_bound_by(condition);
        self.changes(condition, Result::Kept, &shadowed, &TokenStream::new())
    }

    /// Statements that record what an expression has changed. Where they stand, the `shadowed`
    /// names mean other variables.
    fn changes(
        &mut self,
        expr: &Expr,
        result: Result,
        shadowed: &[String],
        conditions: &TokenStream,
    ) -> Vec<Stmt> {
        let mut statements = Vec::new();
        let mut names = Vec::new();
        for change in self.changeable.changes(expr, result) {
            if places::root(change.place).is_some_and(|root| shadowed.contains(&name_of(root))) {
                continue;
            }
            let name = self.text(change.place);
            let is_whole = std::ptr::eq(change.place, peeled(change.named));
            let is_safe = !self.may_follow_unsafe && (is_whole || !self.is_captured(change.place));
            if is_safe && !name.starts_with('_') && !names.contains(&name) {
                let from = expr.to_token_stream().to_string();
                let site = self.site(What::Value("change"), change.span, name.clone(), &from);
                statements.extend(site.map(|site| site.statement(conditions, change.place)));
                names.push(name);
            }
        }
        statements
    }

    /// Statements that record what a pattern binds.
    fn bound(&mut self, pattern: &mut Pat, from: &str, conditions: &TokenStream) -> Vec<Stmt> {
        let mut statements = Vec::new();
        for name in self.declare(pattern) {
            let site = self.binding_site(&name, pattern, from);
            statements.extend(site.map(|site| site.statement(conditions, &name)));
        }
        statements
    }

    /// The same for a `let` in async code. A future holds each variable that has been borrowed to
    /// the end of its scope, and may then no longer be `Send`. So each is moved through its record
    /// into a new variable of its name, in their order, which keeps that of their drops.
    fn bound_again(
        &mut self,
        pattern: &mut Pat,
        from: &str,
        conditions: &TokenStream,
    ) -> Vec<Stmt> {
        let used = self.declare(pattern);
        let mut statements = Vec::new();
        for binding in places::take_mutability(pattern) {
            let name = &binding.ident;
            let site = used
                .contains(name)
                .then(|| self.binding_site(name, pattern, from));
            statements.push(rebound(conditions, &binding, site.flatten()));
        }
        statements
    }

    fn binding_site(&mut self, name: &Ident, pattern: &mut Pat, from: &str) -> Option<Recorder> {
        let from = format!("{from}{}", labels_in(pattern, Some(name)));
        let site = self.site(What::Value("bind"), name.span(), name_of(name), &from);
        self.pedigrees.note(name_of(name), &self.found.last()?.from);
        site
    }

    /// Notes the variables of a pattern, and gives those that are meant to be used.
    fn declare(&mut self, pattern: &mut Pat) -> Vec<Ident> {
        let mut used = Vec::new();
        for binding in bindings(pattern) {
            let name = name_of(&binding.ident);
            match (binding.by_ref, binding.mutability) {
                (None, Some(_)) => drop(self.changeable.owned.insert(name.clone())),
                (Some(_), Some(_)) => drop(self.changeable.lent.insert(name.clone())),
                (_, None) => {}
            }
            if !name.starts_with('_') {
                used.push(binding.ident);
            }
            if let Some(inner) = &mut self.inner {
                inner.declared.push(name);
            }
        }
        used
    }

    fn assigned(&mut self, place: &Expr, span: Span, from: &str) -> Option<Stmt> {
        let name = Some(self.text(place)).filter(|name| !name.starts_with('_'))?;
        let site = self.site(What::Value("assign"), span, name.clone(), from);
        self.pedigrees.add(name, &self.found.last()?.from);
        Some(site?.statement(&TokenStream::new(), place))
    }

    fn expression_site(&mut self, how: &'static str, expr: &Expr, from: &str) -> Option<Recorder> {
        let name = self.text(expr);
        let from = if from.is_empty() {
            name.clone()
        } else {
            from.into()
        };
        self.site(What::Value(how), start_of(expr), name, &from)
    }

    /// Gives the next number to a site. It has a recorder unless it is to be omitted.
    fn site(&mut self, what: What, span: Span, name: String, from: &str) -> Option<Recorder> {
        let number = self.found.len();
        let is_omitted = self.omit.numbers.contains(&number) || self.is_omitted(&name);
        self.found.push(LocalSite {
            what,
            span,
            name: name.replace("r#", ""),
            from: self.pedigrees.of(from),
            only_scalars: self.may_follow_unsafe || mentions_unsafe(from),
        });
        (!is_omitted).then_some(Recorder { number, span })
    }

    fn is_omitted(&self, name: &str) -> bool {
        words(name).any(|word| self.omit.names.iter().any(|omitted| omitted == word))
    }

    fn is_captured(&self, place: &Expr) -> bool {
        match (&self.inner, places::root(place)) {
            (Some(inner), Some(root)) => !inner.declared.contains(&name_of(root)),
            _ => false,
        }
    }

    fn text(&mut self, expr: &Expr) -> String {
        short_text(&mut self.source, &peeled(expr).to_token_stream())
    }
}

impl VisitMut for Walk<'_> {
    fn visit_expr_mut(&mut self, node: &mut Expr) {
        self.expr(node, false);
    }

    fn visit_block_mut(&mut self, node: &mut Block) {
        self.block(node, false);
    }

    fn visit_attribute_mut(&mut self, _: &mut Attribute) {}
    fn visit_generic_argument_mut(&mut self, _: &mut syn::GenericArgument) {}
    fn visit_pat_mut(&mut self, _: &mut Pat) {}
    fn visit_type_mut(&mut self, _: &mut syn::Type) {}
}
