//! How an expansion speaks to the runtime, which it imports as `__probe`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};

/// The static that describes a probed function. A body that names it has been probed already.
pub const SITE: &str = "__DEBUG_PROBE";

/// A variable of ours, which the user's code can neither see nor shadow.
pub fn local(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

/// The line that a token is on. `line!()` gives that line only if every token of the macro call has
/// the token's span.
pub fn line(span: Span) -> TokenStream {
    quote_spanned!(span=> __probe::line!())
}

/// How a value becomes text.
#[derive(Clone, Copy)]
pub enum Format {
    /// Whatever suits its type.
    Automatic,
    Debug,
    Display,
}

/// The `Value` for a reference. It borrows temporaries, so it must be used in the same statement.
pub fn capture(reference: TokenStream, format: Format) -> TokenStream {
    match format {
        Format::Automatic => quote!((&&&&&__probe::Wrap(#reference)).__debug_probe_value()),
        Format::Debug => quote!(__probe::Value::Debug(&#reference)),
        Format::Display => quote!(__probe::Value::Display(&#reference)),
    }
}

/// An `Option<&str>`.
pub fn optional(text: Option<&syn::LitStr>) -> TokenStream {
    text.map_or_else(
        || quote!(__probe::None),
        |text| quote!(__probe::Some(#text)),
    )
}
