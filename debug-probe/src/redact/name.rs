//! What a name says of its value. Its last noun decides: `db_password` is a secret, and
//! `password_len` is not.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Secrecy {
    /// The user wants it as it is.
    Revealed,
    /// Only the secrets inside it are redacted.
    Plain,
    /// Most keys are a map's: a secret only if it looks like key material.
    Key,
    /// Many tokens are a parser's: a secret only if it looks like a credential.
    Token,
    /// A `pass` may be a compiler's and a `pwd` a directory: a secret only if it is text, and no
    /// path.
    Password,
    Secret,
}

impl Secrecy {
    /// What it comes to for a value that is known to be text, and not the name of a variant.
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

pub fn secrecy(name: &str) -> Secrecy {
    let (mut before, mut last) = (Word::default(), Word::default());
    for (index, word) in words(name).map(Word::new).enumerate() {
        match word.get() {
            b"no" | b"num" | b"max" | b"min" if index == 0 => return Secrecy::Plain,
            // `password_for_user` is a password.
            b"for" | b"from" | b"of" | b"by" | b"or" if index > 0 => break,
            form if index > 0 && is_form(form) => {}
            _ => (before, last) = (last, word),
        }
    }
    let (before, last) = (before.get(), last.get());
    match last
        .strip_suffix(b"s")
        .filter(|_| !last.ends_with(b"ss"))
        .unwrap_or(last)
    {
        b"passphrase" | b"passcode" | b"authorization" | b"cookie" | b"credential" | b"cred"
        | b"bearer" | b"jwt" | b"otp" | b"totp" | b"cvv" | b"cvc" | b"privkey" => Secrecy::Secret,
        // A flag or a variable of the environment is not a parser's.
        b"token"
            if name.starts_with('-') || !name.bytes().any(|byte| byte.is_ascii_lowercase()) =>
        {
            Secrecy::Secret
        }
        b"token" if grants_access(before) || is_service(before) => Secrecy::Secret,
        b"key" if grants_access(before) || is_cipher(before) || is_vendor(before) => {
            Secrecy::Secret
        }
        b"key"
            if matches!(
                before,
                b"public" | b"pub" | b"cache" | b"primary" | b"foreign" | b"idempotency"
            ) =>
        {
            Secrecy::Plain
        }
        b"pass" | b"pwd" | b"pw" if is_service(before) => Secrecy::Secret,
        b"auth"
            if words(name)
                .last()
                .is_some_and(|word| word.eq_ignore_ascii_case(b"header")) =>
        {
            Secrecy::Secret
        }
        b"code" if matches!(before, b"pin" | b"auth" | b"authorization" | b"recovery") => {
            Secrecy::Secret
        }
        b"phrase" if matches!(before, b"pass" | b"seed" | b"recovery" | b"secret") => {
            Secrecy::Secret
        }
        b"number" if before == b"card" => Secrecy::Secret,
        b"id" if before == b"session" => Secrecy::Key,
        b"pass" | b"pwd" | b"pw" if matches!(before, b"" | b"new" | b"old") => Secrecy::Password,
        b"token" | b"pass" | b"pwd" | b"pw" | b"auth" => Secrecy::Token,
        b"key" | b"session" | b"sessionid" | b"sig" | b"signature" => Secrecy::Key,
        // Also run together, as in `PGPASSWORD` and `accesstoken`.
        word if [&b"password"[..], b"passwd", b"secret"]
            .iter()
            .any(|end| word.ends_with(end)) =>
        {
            Secrecy::Secret
        }
        word if word
            .strip_suffix(b"token")
            .or(word.strip_suffix(b"key"))
            .is_some_and(grants_access) =>
        {
            Secrecy::Secret
        }
        _ => Secrecy::Plain,
    }
}

/// Words for the form that a thing is in, which leave it what it is.
fn is_form(word: &[u8]) -> bool {
    #[rustfmt::skip]
    let is_form = matches!(word,
        b"as" | b"to" | b"mut" | b"ref" | b"clone" | b"unwrap" | b"owned" | b"str" | b"string" | b"bytes" | b"buf" | b"vec"
        | b"text" | b"value" | b"val" | b"data" | b"raw" | b"plain" | b"plaintext" | b"hash" | b"hex" | b"b" | b"base"
        | b"pem" | b"der" | b"header" | b"input" | b"confirm" | b"confirmation" | b"new" | b"old" | b"opt" | b"jar"
    );
    is_form
}

fn grants_access(word: &[u8]) -> bool {
    #[rustfmt::skip]
    let grants = matches!(word,
        b"api" | b"access" | b"auth" | b"oauth" | b"secret" | b"private" | b"priv" | b"session" | b"refresh" | b"bearer"
        | b"csrf" | b"xsrf" | b"jwt" | b"security" | b"license"
    );
    grants
}

fn is_service(word: &[u8]) -> bool {
    #[rustfmt::skip]
    let is_service = matches!(word,
        b"id" | b"user" | b"admin" | b"client" | b"bot" | b"db" | b"smtp" | b"mysql" | b"registry" | b"github" | b"gitlab"
        | b"slack" | b"vault" | b"npm" | b"deploy" | b"personal" | b"reset" | b"redis" | b"proxy"
    );
    is_service || is_vendor(word)
}

fn is_vendor(word: &[u8]) -> bool {
    matches!(
        word,
        b"aws"
            | b"stripe"
            | b"openai"
            | b"anthropic"
            | b"sendgrid"
            | b"twilio"
            | b"discord"
            | b"telegram"
    )
}

fn is_cipher(word: &[u8]) -> bool {
    matches!(
        word,
        b"signing"
            | b"encryption"
            | b"decryption"
            | b"master"
            | b"hmac"
            | b"aes"
            | b"ssh"
            | b"account"
    )
}

pub fn has_words(name: &str) -> bool {
    words(name).next().is_some()
}

/// Whether the last words of a name are those of `listed`, in any case and style.
pub fn ends_with(name: &str, listed: &str) -> bool {
    let extra = words(name).count().checked_sub(words(listed).count());
    extra.is_some_and(|extra| {
        words(name)
            .skip(extra)
            .zip(words(listed))
            .all(|(a, b)| a.eq_ignore_ascii_case(b))
    })
}

/// The runs of letters in `snake_case`, `camelCase`, `kebab-case` or `APIKey`.
fn words(name: &str) -> impl Iterator<Item = &[u8]> {
    let is_letter = |byte: &u8| byte.is_ascii_alphabetic() || !byte.is_ascii();
    let mut rest = name.as_bytes();
    std::iter::from_fn(move || {
        rest = &rest[rest.iter().position(is_letter)?..];
        let starts_word = |at: usize| {
            let before_lower = rest.get(at + 1).is_some_and(u8::is_ascii_lowercase);
            rest[at].is_ascii_uppercase() && (rest[at - 1].is_ascii_lowercase() || before_lower)
        };
        let end = (1..rest.len())
            .find(|&at| !is_letter(&rest[at]) || starts_word(at))
            .unwrap_or(rest.len());
        let (word, after) = rest.split_at(end);
        rest = after;
        Some(word)
    })
}

/// The end of a word in lower case, on the stack: this runs for every field of every `Debug` text.
#[derive(Clone, Copy, Default)]
struct Word([u8; 16], usize);

impl Word {
    fn new(word: &[u8]) -> Self {
        let end = &word[word.len().saturating_sub(16)..];
        let mut lower = Self([0; 16], end.len());
        lower
            .0
            .iter_mut()
            .zip(end)
            .for_each(|(to, from)| *to = from.to_ascii_lowercase());
        lower
    }

    fn get(&self) -> &[u8] {
        &self.0[..self.1]
    }
}
