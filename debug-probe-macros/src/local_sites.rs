//! The sites of `locals` in one body, and the code by which each records.
//!
//! Every piece of that code is placed at its site's token. So the CLI, which compiles this file
//! too, can tell from a compiler's error which site to drop.

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{quote, quote_spanned, ToTokens};
use syn::{Expr, PatIdent, Stmt};

/// The static array of the sites. A site's number is its index.
pub const SITES: &str = "__DEBUG_PROBE_LOCALS";

pub struct LocalSite {
    pub what: What,
    /// The token that it stands for.
    pub span: Span,
    /// A variable's name, or an expression's source text.
    pub name: String,
    /// The start of the code that makes the value, from which the runtime tells a secret.
    pub from: String,
    pub only_scalars: bool,
}

pub enum What {
    /// A value, with the word that the log has as `how`.
    Value(&'static str),
    /// A call of a closure or an `async` block, with the names of its arguments.
    Call(Vec<String>),
}

/// Writes the code of one site.
#[derive(Clone, Copy)]
pub struct Recorder {
    pub number: usize,
    /// The site's token.
    pub span: Span,
}

impl Recorder {
    /// An expression of type `()` that records a place.
    pub fn read(self, place: &dyn ToTokens) -> TokenStream {
        self.record(self.borrow(place))
    }

    /// The same as a statement. It may follow one that never ends.
    pub fn statement(self, conditions: &TokenStream, place: &dyn ToTokens) -> Stmt {
        let read = self.read(place);
        let code = quote!(#conditions #[allow(unreachable_code)] #read);
        Stmt::Expr(Expr::Verbatim(code), Some(Default::default()))
    }

    /// The same value, recorded on its way.
    pub fn pass(self, value: &Expr) -> Expr {
        let argument = self.grouped(value);
        let look = self.look(|seen| self.record(seen));
        Expr::Verbatim(quote_spanned!(self.span=> __probe::pass(#argument, #look)))
    }

    /// The same place, for reading, recorded on its way.
    pub fn peek(self, place: &Expr) -> Expr {
        let argument = self.borrow(place);
        let look = self.look(|seen| self.record(seen));
        Expr::Verbatim(quote_spanned!(self.span=> *__probe::peek(#argument, #look)))
    }

    /// `place += value` or the like, which finds the place once and records it afterwards. A panic
    /// there takes its line and column from `start`.
    pub fn update(self, start: Span, place: &Expr, operator: &dyn ToTokens, value: &Expr) -> Expr {
        let found = Ident::new("__debug_probe_place", start);
        let operand = Ident::new("__debug_probe_operand", start);
        let update = quote_spanned!(start=> *#found #operator #operand);
        let read = self.read(&quote!(*#found));
        let [place, value] = [place, value].map(|expr| self.grouped(expr));
        let borrow = quote_spanned!(self.ours()=> &mut #place);
        Expr::Verbatim(quote! {
            match (#value, #borrow) { (#operand, #found) => { #update; #read } }
        })
    }

    /// The variable that holds a loop's count or a closure's call.
    pub fn state(self) -> Ident {
        Ident::new(&format!("__site{}", self.number), Span::mixed_site())
    }

    /// A statement to stand before a loop, and one to begin each turn.
    pub fn turns(self) -> [Stmt; 2] {
        let state = self.state();
        let site = self.site();
        [
            quote!(#[allow(unreachable_code)] let mut #state = __probe::Loop::new(#site)),
            quote!(#state.turn()),
        ]
        .map(|code| Stmt::Expr(Expr::Verbatim(code), Some(Default::default())))
    }

    /// A closure's body as a call, with these arguments.
    pub fn closure(self, arguments: &[Ident], body: &Expr, has_value: bool) -> Expr {
        let state = self.state();
        let site = self.site();
        let arguments = arguments.iter().map(|it| self.capture(self.borrow(it)));
        let enter = quote!(__probe::Call::enter(#site, &[#(#arguments),*]));
        Expr::Verbatim(if has_value {
            let result = self.result(body);
            quote!({ let mut #state = #enter; #[allow(unreachable_code)] #result })
        } else {
            quote!({ let #state = #enter; #body })
        })
    }

    /// The same value, with which a closure's call ends.
    pub fn result(self, value: &Expr) -> Expr {
        let state = self.state();
        let argument = self.grouped(value);
        let look = self.look(|seen| {
            let value = self.capture(seen);
            quote!(#state.exit(__probe::Outcome::Return, #value, &[]))
        });
        Expr::Verbatim(quote_spanned!(self.ours()=> __probe::pass(#argument, #look)))
    }

    /// An `async` block as a call.
    pub fn task(self, block: &Expr) -> Expr {
        let site = self.site();
        Expr::Verbatim(quote_spanned!(self.span=> __probe::task(#site, #block)))
    }

    fn record(self, reference: TokenStream) -> TokenStream {
        let sites = Ident::new(SITES, Span::call_site());
        let number = Literal::usize_unsuffixed(self.number);
        let value = self.capture(reference);
        quote_spanned!(self.ours()=> __probe::local(&#sites, #number, #value))
    }

    fn capture(self, reference: TokenStream) -> TokenStream {
        quote_spanned!(self.ours()=> (&&&&&__probe::Wrap(#reference)).__debug_probe_value())
    }

    /// A closure that is given a reference to the value.
    fn look(self, body: impl FnOnce(TokenStream) -> TokenStream) -> TokenStream {
        let seen = Ident::new("__seen", Span::mixed_site().located_at(self.span));
        let body = body(seen.to_token_stream());
        quote_spanned!(self.ours()=> |#seen| #body)
    }

    fn site(self) -> TokenStream {
        let sites = Ident::new(SITES, Span::call_site());
        let number = Literal::usize_unsuffixed(self.number);
        quote!(&#sites[#number])
    }

    fn borrow(self, place: &dyn ToTokens) -> TokenStream {
        quote_spanned!(self.ours()=> &(#place))
    }

    /// In parentheses of ours, inside which no lint finds the user's own to be needless.
    fn grouped(self, expr: &Expr) -> TokenStream {
        match expr {
            Expr::Paren(outer) => self.grouped(&outer.expr),
            _ => quote_spanned!(self.ours()=> (#expr)),
        }
    }

    /// At the site's token, but known to the compiler as a macro's, so that lints pass it over.
    fn ours(self) -> Span {
        Span::call_site().located_at(self.span)
    }
}

/// Moves a variable into a new one of its name, through its site if it has one.
pub fn rebound(conditions: &TokenStream, binding: &PatIdent, site: Option<Recorder>) -> Stmt {
    let name = &binding.ident;
    let mutability = binding.mutability.filter(|_| binding.by_ref.is_none());
    let old = Expr::Verbatim(name.to_token_stream());
    let value = site.map_or(old.clone(), |site| site.pass(&old));
    let code =
        quote!(#conditions #[allow(unreachable_code, unused)] let #mutability #name = #value);
    Stmt::Expr(Expr::Verbatim(code), Some(Default::default()))
}

/// Runs statements after an expression of type `()`, while its temporaries live on as they did.
pub fn followed_by(expr: &Expr, statements: &[Stmt]) -> Expr {
    Expr::Verbatim(quote!(match (#expr) { () => { #(#statements)* } }))
}

/// Runs a statement before an expression.
pub fn preceded_by(statement: &Stmt, expr: &Expr) -> Expr {
    Expr::Verbatim(quote!({ #statement #expr }))
}
