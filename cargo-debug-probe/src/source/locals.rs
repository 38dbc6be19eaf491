//! The sites that `locals` gives a function, numbered as its attribute numbers them.

use syn::{FnArg, ImplItemFn, Pat, ReceiverKind, ReturnType, Type};

use super::outline::Function;
use super::shared::locals::{self, Omissions, Signature};

pub struct Local {
    /// Of the token at which the compiler reports this site's errors.
    pub offset: usize,
    pub line: usize,
    pub name: String,
}

/// By their numbers. `text` is the function's file. It needs a thread with room to parse.
pub fn of(text: &str, function: &Function) -> Vec<Local> {
    let Some(mut parsed) = parse(text, function) else {
        return Vec::new();
    };
    let signature = signature(&parsed.sig);
    let first_line = first_line(text, function);
    let sites = locals::instrument(&mut parsed.block, signature, &Omissions::default());
    let sites = sites.into_iter().map(|site| Local {
        offset: function.start + site.span.byte_range().start,
        line: first_line + site.span.start().line - 1,
        name: site.name,
    });
    sites.collect()
}

/// A function without its attributes. Its spans count from [`Function::start`].
pub fn parse(text: &str, function: &Function) -> Option<ImplItemFn> {
    syn::parse_str(&text[function.start..function.body.end]).ok()
}

/// The line of [`Function::start`].
pub fn first_line(text: &str, function: &Function) -> usize {
    let parsed = &text[function.start..function.body.end];
    function.lines.end() - parsed.matches('\n').count()
}

fn signature(written: &syn::Signature) -> Signature {
    let returns_unit = match &written.output {
        ReturnType::Default => true,
        ReturnType::Type(_, ty) => matches!(&**ty, Type::Tuple(tuple) if tuple.elems.is_empty()),
    };
    let mut signature = Signature {
        returns_unit: returns_unit && written.asyncness.is_none(),
        is_unsafe: matches!(written.safety, syn::Safety::Unsafe(_)),
        ..Signature::default()
    };
    let is_loan = |ty: &Type| matches!(ty, Type::Reference(it) if it.mutability.is_some());
    for input in &written.inputs {
        let (name, is_lent, is_mut) = match input {
            FnArg::Receiver(receiver) => {
                let is_lent = match &receiver.kind {
                    ReceiverKind::Reference(_, _, mutability) => mutability.is_some(),
                    ReceiverKind::Typed(_, ty) => is_loan(ty),
                    _ => false,
                };
                ("self".to_owned(), is_lent, receiver.mutability.is_some())
            }
            FnArg::Typed(typed) => match &*typed.pat {
                Pat::Ident(it) => (
                    it.ident.to_string(),
                    is_loan(&typed.ty),
                    it.mutability.is_some(),
                ),
                _ => continue,
            },
        };
        if is_lent {
            signature.parameters.lent.insert(name);
        } else if is_mut {
            signature.parameters.owned.insert(name);
        }
    }
    signature
}
