//! How far a value is to be hidden, going by its name.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Secrecy {
    /// The user wants it as it is.
    Revealed,
    /// Only the secrets inside it are redacted.
    Plain,
    /// A secret only if it looks like key material, since most keys are a map's.
    Key,
    /// A secret only if it looks like a credential, since many tokens are a parser's.
    Token,
    /// A secret only if it is text and no path, since a `pass` may be a compiler's and a `pwd` a
    /// directory.
    Password,
    /// Hidden whole.
    Secret,
}

impl Secrecy {
    /// Settles a `Password` for a value that is known to be text, and not the name of a variant.
    #[inline]
    pub fn of_text(self, text: &str) -> Self {
        let is_path = || text.starts_with(['/', '~']) || text.get(1..3) == Some(":\\");
        let is_count = || text.len() < 4 && text.bytes().all(|byte| byte.is_ascii_digit());
        match self {
            Self::Password if is_path() || is_count() => Self::Plain,
            Self::Password => Self::Secret,
            other => other,
        }
    }
}
