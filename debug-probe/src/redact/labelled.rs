//! Secrets that stand after their name: in `Debug` text, JSON, headers, query strings and shell
//! commands.

use std::ops::Range;

use super::name::Names;
use super::secrecy::Secrecy;
use super::syntax::{extent, separator, Syntax};
use super::value::is_secret;

/// How far a value is followed if its name leaves a doubt. The limit keeps the search linear.
const DOUBTFUL_REACH: usize = 512;

/// The secret that this word is the name of.
#[inline]
pub fn value_after(names: &Names, text: &str, word: Range<usize>) -> Option<Range<usize>> {
    let (syntax, start) = separator(text, word.clone())?;
    let secrecy = match syntax {
        Syntax::IdentifiedBy => Secrecy::Secret,
        _ => names.secrecy(&text[word]),
    };
    if matches!(secrecy, Secrecy::Plain | Secrecy::Revealed) {
        return None;
    }
    let reach = if secrecy == Secrecy::Secret {
        text.len()
    } else {
        text.len().min(start + DOUBTFUL_REACH)
    };
    let syntax = match syntax {
        // Whether a doubtful value is a secret shows in its first word.
        Syntax::Setting if secrecy != Secrecy::Secret => Syntax::Word,
        syntax => syntax,
    };
    let value = extent(&text.as_bytes()[..reach], start, syntax);
    let is_text =
        matches!(syntax, Syntax::Word | Syntax::Setting | Syntax::Element) || value.start > start;
    let seen = text.get(value.clone())?;
    let secrecy = if is_text {
        secrecy.of_text(seen)
    } else {
        secrecy
    };
    is_secret(secrecy, seen).then_some(value)
}
