//! Lists every small fault that can be planted in the probed functions of a file.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Attribute, BinOp, Block, Expr, Lit, Signature, Stmt};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    FlippedComparison,
    OffByOne,
    DroppedStatement,
    WrongConstant,
}

impl Kind {
    pub const ALL: [Self; 4] = [
        Self::FlippedComparison,
        Self::OffByOne,
        Self::DroppedStatement,
        Self::WrongConstant,
    ];
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Fault {
    pub kind: Kind,
    pub file: String,
    pub line: usize,
    pub function: Function,
    pub before: String,
    pub after: String,
    bytes: Range<usize>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    /// From the line of its name to its closing brace.
    pub lines: Range<usize>,
}

impl Fault {
    /// The file with the fault in it. No line moves.
    pub fn planted_in(&self, source: &str) -> String {
        let breaks = "\n".repeat(self.before.matches('\n').count());
        [
            &source[..self.bytes.start],
            &self.after,
            &breaks,
            &source[self.bytes.end..],
        ]
        .concat()
    }

    /// Whether a `path:line` lies in the faulty function.
    pub fn holds(&self, place: &str) -> bool {
        let mut parts = place.split(':');
        parts.next() == Some(&self.file)
            && parts
                .next()
                .and_then(|line| line.parse().ok())
                .is_some_and(|line| self.function.lines.contains(&line))
    }
}

pub fn faults(file: &str, source: &str) -> Vec<Fault> {
    let mut finder = Finder {
        file,
        source,
        function: None,
        found: Vec::new(),
    };
    finder.visit_file(&syn::parse_file(source).expect("the crate's source parses"));
    finder.found
}

struct Finder<'a> {
    file: &'a str,
    source: &'a str,
    function: Option<Function>,
    found: Vec<Fault>,
}

impl Finder<'_> {
    fn within(&mut self, attributes: &[Attribute], signature: &Signature, body: &Block) {
        let is_probed = attributes
            .iter()
            .any(|attribute| attribute.path().segments[0].ident == "debug_probe");
        let lines = signature.ident.span().start().line..body.span().end().line + 1;
        let inner = is_probed.then(|| Function {
            name: signature.ident.to_string(),
            lines,
        });
        let outer = std::mem::replace(&mut self.function, inner);
        self.visit_block(body);
        self.function = outer;
    }

    fn offer(&mut self, kind: Kind, target: &impl Spanned, after: impl FnOnce(&str) -> String) {
        let Some(function) = self.function.clone() else {
            return;
        };
        let bytes = target.span().byte_range();
        let line = target.span().start().line;
        let before = self.source[bytes.clone()].to_owned();
        self.found.push(Fault {
            kind,
            file: self.file.into(),
            line,
            function,
            after: after(&before),
            before,
            bytes,
        });
    }
}

impl<'ast> Visit<'ast> for Finder<'_> {
    fn visit_item_fn(&mut self, function: &'ast syn::ItemFn) {
        self.within(&function.attrs, &function.sig, &function.block);
    }

    fn visit_impl_item_fn(&mut self, function: &'ast syn::ImplItemFn) {
        self.within(&function.attrs, &function.sig, &function.block);
    }

    fn visit_attribute(&mut self, _: &'ast Attribute) {}

    fn visit_type(&mut self, _: &'ast syn::Type) {}

    fn visit_stmt(&mut self, statement: &'ast Stmt) {
        let is_droppable = |expr: &Expr| {
            matches!(
                expr,
                Expr::Binary(_)
                    | Expr::Assign(_)
                    | Expr::Call(_)
                    | Expr::MethodCall(_)
                    | Expr::Try(_)
                    | Expr::Await(_)
            )
        };
        if matches!(statement, Stmt::Expr(expr, Some(_)) if is_droppable(expr)) {
            self.offer(Kind::DroppedStatement, statement, |_| String::new());
        }
        visit::visit_stmt(self, statement);
    }

    fn visit_bin_op(&mut self, operator: &'ast BinOp) {
        let (flipped, shifted) = match operator {
            BinOp::Eq(_) => ("!=", None),
            BinOp::Ne(_) => ("==", None),
            BinOp::Lt(_) => (">=", Some("<=")),
            BinOp::Le(_) => (">", Some("<")),
            BinOp::Gt(_) => ("<=", Some(">=")),
            BinOp::Ge(_) => ("<", Some(">")),
            _ => return,
        };
        self.offer(Kind::FlippedComparison, operator, |_| flipped.into());
        if let Some(shifted) = shifted {
            self.offer(Kind::OffByOne, operator, |_| shifted.into());
        }
    }

    fn visit_lit(&mut self, literal: &'ast Lit) {
        match literal {
            Lit::Int(number) => {
                if let Ok(value) = number.base10_parse::<u64>() {
                    self.offer(Kind::OffByOne, literal, |_| {
                        format!("{}{}", u128::from(value) + 1, number.suffix())
                    });
                }
            }
            Lit::Bool(truth) => {
                self.offer(Kind::WrongConstant, literal, |_| (!truth.value).to_string())
            }
            Lit::Byte(_) => self.offer(Kind::WrongConstant, literal, |_| "b'Q'".into()),
            Lit::Char(_) => self.offer(Kind::WrongConstant, literal, |_| "'Q'".into()),
            Lit::Str(_) | Lit::ByteStr(_) => self.offer(Kind::WrongConstant, literal, |text| {
                text.replacen('"', "\"Q", 1)
            }),
            _ => {}
        }
    }
}
