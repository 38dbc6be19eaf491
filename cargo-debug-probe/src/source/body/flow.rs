//! An expression, reduced to where its value comes from.

use proc_macro2::{Span, TokenStream, TokenTree};
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Block, Expr, Member, Stmt, UnOp};

use super::{CallSite, Owner, Spot};
use crate::source::name;
use crate::source::shared::places::variable;

/// Methods that give their receiver's value, perhaps in another form.
#[rustfmt::skip]
const COPYING_METHODS: &[&str] = &[
    "as_bytes", "as_deref", "as_mut", "as_ref", "as_slice", "as_str", "borrow", "borrow_mut",
    "clone", "cloned", "context", "copied", "expect", "into", "map_err", "ok", "ok_or",
    "ok_or_else", "to_owned", "to_vec", "unwrap", "with_context",
];
const WRAPPERS: [&str; 3] = ["Some", "Ok", "Err"];

/// Stands among the fields of a struct for those that `..base` gives it.
pub const REST: &str = "..";

#[derive(Clone)]
pub enum Flow {
    Constant,
    Variable {
        name: String,
        line: usize,
    },
    Field(Box<Flow>, String),
    Call(CallSite),
    /// A struct or a tuple, by field.
    Built(Vec<(String, Flow)>),
    /// The `if` or `match` on this line, with the value of each arm.
    Choice {
        line: usize,
        arms: Vec<Spot>,
    },
    /// A new value, made of these.
    Computed(Vec<Flow>),
}

/// Turns spans into the lines of a file.
#[derive(Clone, Copy)]
pub struct Reader {
    pub first_line: usize,
}

impl Flow {
    /// Of an expression's source text, which stands on this line.
    pub fn parse(text: &str, line: usize) -> Option<Self> {
        let reader = Reader { first_line: line };
        Some(reader.flow(&syn::parse_str(text).ok()?))
    }

    /// The variable and its fields, if it is no more than that.
    pub fn path(&self) -> Option<Vec<String>> {
        match self {
            Self::Variable { name, .. } => Some(vec![name.clone()]),
            Self::Field(whole, field) => Some([whole.path()?, vec![field.clone()]].concat()),
            _ => None,
        }
    }

    pub(super) fn field(&self, member: &Member) -> Self {
        Self::Field(Box::new(self.clone()), member_name(member))
    }
}

impl Reader {
    pub fn line(self, span: Span) -> usize {
        self.first_line + span.start().line - 1
    }

    pub fn last_line(self, span: Span) -> usize {
        self.first_line + span.end().line - 1
    }

    pub fn flow(self, expr: &Expr) -> Flow {
        match expr {
            Expr::Path(_) | Expr::Lit(_) => match variable(expr) {
                Some(name) => self.variable(name),
                None => Flow::Constant,
            },
            Expr::Await(it) => self.flow(&it.base),
            Expr::Paren(it) => self.flow(&it.expr),
            Expr::Reference(it) => self.flow(&it.expr),
            Expr::Try(it) => self.flow(&it.expr),
            Expr::Let(it) => self.flow(&it.expr),
            Expr::Unary(it) if matches!(it.op, UnOp::Deref(_)) => self.flow(&it.expr),
            Expr::Block(_) | Expr::Unsafe(_) => self.spot(expr).flow,
            Expr::Field(it) => self.flow(&it.base).field(&it.member),
            Expr::Tuple(it) => self.numbered(it.elems.iter()),
            Expr::Struct(it) => {
                let fields = it.fields.iter();
                let fields = fields.map(|it| (member_name(&it.member), self.flow(&it.expr)));
                let rest = it.rest.iter().map(|base| (REST.into(), self.flow(base)));
                Flow::Built(fields.chain(rest).collect())
            }
            Expr::MethodCall(it) if COPYING_METHODS.iter().any(|name| it.method == name) => {
                self.flow(&it.receiver)
            }
            Expr::Call(_) | Expr::MethodCall(_) => self.call(expr),
            Expr::If(it) => {
                let otherwise = it.else_branch.iter().map(|(_, it)| self.spot(it));
                let arms = [self.tail(&it.then_branch)].into_iter().chain(otherwise);
                Flow::Choice {
                    line: self.line(it.if_token.span),
                    arms: arms.collect(),
                }
            }
            Expr::Match(it) => Flow::Choice {
                line: self.line(it.match_token.span),
                arms: it.arms.iter().map(|arm| self.spot(&arm.body)).collect(),
            },
            Expr::Macro(it) => Flow::Computed(self.variables_in(it.mac.tokens.clone())),
            Expr::Async(_) | Expr::Closure(_) | Expr::Loop(_) => Flow::Computed(Vec::new()),
            _ => {
                let mut operands = Operands(self, Vec::new());
                visit::visit_expr(&mut operands, expr);
                Flow::Computed(operands.1)
            }
        }
    }

    /// The place that a `&mut`, or a method such as `iter_mut`, borrows from.
    pub fn mutably_borrowed(self, mut expr: &Expr) -> Option<Vec<String>> {
        let mut is_mutable = false;
        loop {
            expr = match expr {
                Expr::Reference(it) => {
                    is_mutable |= it.mutability.is_some();
                    &it.expr
                }
                Expr::MethodCall(it) => {
                    let name = it.method.to_string();
                    is_mutable |= name == "entry" || name.split('_').any(|word| word == "mut");
                    &it.receiver
                }
                Expr::Index(it) => &it.expr,
                Expr::Paren(it) => &it.expr,
                Expr::Try(it) => &it.expr,
                _ => return self.flow(expr).path().filter(|_| is_mutable),
            };
        }
    }

    pub fn spot(self, expr: &Expr) -> Spot {
        match expr {
            Expr::Block(it) => self.tail(&it.block),
            Expr::Unsafe(it) => self.tail(&it.block),
            _ => Spot {
                line: self.line(expr.span()),
                flow: self.flow(expr),
            },
        }
    }

    pub fn tail(self, block: &Block) -> Spot {
        match block.stmts.last() {
            Some(Stmt::Expr(value, None)) => self.spot(value),
            // Even with a semicolon, a macro may hold a `return`.
            Some(Stmt::Macro(it)) => Spot {
                line: self.line(it.span()),
                flow: Flow::Computed(self.variables_in(it.mac.tokens.clone())),
            },
            _ => Spot {
                line: self.line(block.brace_token.span.close()),
                flow: Flow::Constant,
            },
        }
    }

    pub fn call_site(self, expr: &Expr) -> Option<CallSite> {
        let (name, owner, receiver, arguments) = match expr {
            Expr::MethodCall(it) => (&it.method, Owner::Receiver, Some(&*it.receiver), &it.args),
            Expr::Call(it) => match &*it.func {
                Expr::Path(path) => {
                    let mut parts = path.path.segments.iter().rev().map(|it| &it.ident);
                    let name = parts.next()?;
                    let owner = parts.next().map(name::of_ident);
                    (
                        name,
                        owner.map_or(Owner::Unknown, Owner::Written),
                        None,
                        &it.args,
                    )
                }
                _ => return None,
            },
            _ => return None,
        };
        let arguments = receiver.into_iter().chain(arguments);
        Some(CallSite {
            line: self.line(name.span()),
            column: name.span().start().column,
            name: name::of_ident(name),
            owner,
            arguments: arguments.map(|it| self.flow(it)).collect(),
        })
    }

    fn call(self, expr: &Expr) -> Flow {
        match self.call_site(expr) {
            Some(mut call) if WRAPPERS.contains(&&*call.name) && call.arguments.len() == 1 => {
                call.arguments.remove(0)
            }
            Some(call) if call.name.starts_with(char::is_uppercase) => {
                let names = (0..).map(|index: usize| index.to_string());
                Flow::Built(names.zip(call.arguments).collect())
            }
            Some(call) => Flow::Call(call),
            None => Flow::Computed(Vec::new()),
        }
    }

    fn numbered<'a>(self, fields: impl Iterator<Item = &'a Expr>) -> Flow {
        let fields = fields.enumerate();
        Flow::Built(
            fields
                .map(|(at, it)| (at.to_string(), self.flow(it)))
                .collect(),
        )
    }

    fn variable(self, variable: &syn::Ident) -> Flow {
        Flow::Variable {
            name: name::of_ident(variable),
            line: self.line(variable.span()),
        }
    }

    /// What a macro is given, where that reads as expressions.
    pub fn variables_in(self, tokens: TokenStream) -> Vec<Flow> {
        let tokens: Vec<_> = tokens.into_iter().collect();
        let is_separator =
            |it: &TokenTree| matches!(it, TokenTree::Punct(it) if ",;".contains(it.as_char()));
        let arguments = tokens.split(is_separator);
        let parsed = arguments.filter_map(|it| syn::parse2(it.iter().cloned().collect()).ok());
        let mut flows = Vec::new();
        for expr in parsed {
            flows.extend(self.formatted_in(&expr));
            flows.push(self.flow(&expr));
        }
        flows
    }

    /// The variables that a format string names, as `"{size:>4}"` does.
    fn formatted_in(self, expr: &Expr) -> Vec<Flow> {
        let Expr::Lit(syn::ExprLit {
            lit: syn::Lit::Str(text),
            ..
        }) = expr
        else {
            return Vec::new();
        };
        let line = self.line(text.span());
        let text = text.value().replace("{{", "");
        let names = text
            .split('{')
            .skip(1)
            .filter_map(|rest| Some(rest.split_once([':', '}'])?.0));
        let is_variable = |name: &&str| {
            !name.starts_with(char::is_uppercase) && syn::parse_str::<syn::Ident>(name).is_ok()
        };
        let variable = |name: &str| Flow::Variable {
            name: name.into(),
            line,
        };
        names.filter(is_variable).map(variable).collect()
    }
}

/// The expressions directly inside another.
struct Operands(Reader, Vec<Flow>);

impl Visit<'_> for Operands {
    fn visit_expr(&mut self, operand: &Expr) {
        self.1.push(self.0.flow(operand));
    }
}

fn member_name(member: &Member) -> String {
    match member {
        Member::Named(field) => name::of_ident(field),
        Member::Unnamed(index) => index.index.to_string(),
    }
}
