//! The words that make a name a secret's. Its last noun decides: `db_password` is a secret, and
//! `password_len` is not.
//!
//! The tables are macros that expand to `match`, because they are consulted for every field of
//! every `Debug` text.

use super::secrecy::Secrecy::{self, Key, Password, Plain, Secret, Token};
use super::words::{words, Word};

/// A row has a name, the nouns that it is about, a condition, and what a value is under such a
/// name. The first row that fits decides.
macro_rules! rules {
    (|$name:ident| $(
        $(#[$doc:meta])* $rule:ident: $nouns:pat $(if $condition:expr)? => $secrecy:ident;
    )*) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        enum Rule {
            $($(#[$doc])* $rule,)*
        }

        impl Rule {
            #[cfg(test)]
            const ALL: &'static [Self] = &[$(Self::$rule),*];

            #[inline]
            fn find($name: &Name<'_>) -> Option<Self> {
                match $name.noun {
                    $($nouns $(if $condition)? => Some(Self::$rule),)*
                    _ => None,
                }
            }

            #[inline]
            fn secrecy(self) -> Secrecy {
                match self {
                    $(Self::$rule => $secrecy,)*
                }
            }
        }
    };
}

rules! { |name|
    SecretNoun:
        b"passphrase" | b"passcode" | b"authorization" | b"cookie" | b"credential" | b"cred"
        | b"bearer" | b"jwt" | b"otp" | b"totp" | b"cvv" | b"cvc" | b"privkey" => Secret;
    /// A flag or a variable of the environment is not a parser's token.
    TokenSetting: b"token" if name.is_flag_or_variable() => Secret;
    AccessToken: b"token" if grants_access(name.qualifier) => Secret;
    ServiceToken: b"token" if is_service_or_vendor(name.qualifier) => Secret;
    AccessKey: b"key" if grants_access(name.qualifier) => Secret;
    CipherKey: b"key" if is_cipher(name.qualifier) => Secret;
    VendorKey: b"key" if is_vendor(name.qualifier) => Secret;
    HarmlessKey: b"key" if is_harmless_key(name.qualifier) => Plain;
    ServicePassword: b"pass" | b"pwd" | b"pw" if is_service_or_vendor(name.qualifier) => Secret;
    AuthHeader: b"auth" if name.ends_in_header() => Secret;
    SecretCode: b"code" if is_secret_code(name.qualifier) => Secret;
    SecretPhrase: b"phrase" if is_secret_phrase(name.qualifier) => Secret;
    CardNumber: b"number" if name.qualifier == b"card" => Secret;
    SessionId: b"id" if name.qualifier == b"session" => Key;
    BarePassword:
        b"pass" | b"pwd" | b"pw" if matches!(name.qualifier, b"" | b"new" | b"old") => Password;
    OtherToken: b"token" | b"pass" | b"pwd" | b"pw" | b"auth" => Token;
    OtherKey: b"key" | b"session" | b"sessionid" | b"sig" | b"signature" => Key;
    /// The word alone, or run together with another, as in `PGPASSWORD`.
    PasswordEnding: noun if ends_like_a_password(noun) => Secret;
    /// As in `accesstoken` and `apikey`.
    JoinedAccess: noun if is_joined_access(noun) => Secret;
}

/// A row is a function that tells whether a word is in its list.
macro_rules! word_lists {
    ($($(#[$doc:meta])* $name:ident: $($word:literal)+;)*) => {$(
        $(#[$doc])*
        #[inline]
        fn $name(word: &[u8]) -> bool {
            matches!(word, $($word)|+)
        }
    )*};
}

word_lists! {
    /// As a first word it makes the name a count or a switch, as in `max_tokens`.
    is_quantity: b"no" b"num" b"max" b"min";
    /// The noun comes before it: `password_for_user` is a password.
    is_preposition: b"for" b"from" b"of" b"by" b"or";
    /// It tells only the form that a value is in: `password_bytes` is a password.
    is_form:
        b"as" b"to" b"mut" b"ref" b"clone" b"unwrap" b"owned" b"str" b"string" b"bytes" b"buf"
        b"vec" b"text" b"value" b"val" b"data" b"raw" b"plain" b"plaintext" b"hash" b"hex" b"b"
        b"base" b"pem" b"der" b"header" b"input" b"confirm" b"confirmation" b"new" b"old" b"opt"
        b"jar";
    grants_access:
        b"api" b"access" b"auth" b"oauth" b"secret" b"private" b"priv" b"session" b"refresh"
        b"bearer" b"csrf" b"xsrf" b"jwt" b"security" b"license";
    is_service:
        b"id" b"user" b"admin" b"client" b"bot" b"db" b"smtp" b"mysql" b"registry" b"github"
        b"gitlab" b"slack" b"vault" b"npm" b"deploy" b"personal" b"reset" b"redis" b"proxy";
    is_vendor:
        b"aws" b"stripe" b"openai" b"anthropic" b"sendgrid" b"twilio" b"discord" b"telegram";
    is_cipher: b"signing" b"encryption" b"decryption" b"master" b"hmac" b"aes" b"ssh" b"account";
    is_harmless_key: b"public" b"pub" b"cache" b"primary" b"foreign" b"idempotency";
    is_secret_code: b"pin" b"auth" b"authorization" b"recovery";
    is_secret_phrase: b"pass" b"seed" b"recovery" b"secret";
}

fn is_service_or_vendor(word: &[u8]) -> bool {
    is_service(word) || is_vendor(word)
}

fn ends_like_a_password(word: &[u8]) -> bool {
    word.ends_with(b"password") || word.ends_with(b"passwd") || word.ends_with(b"secret")
}

fn is_joined_access(word: &[u8]) -> bool {
    let start = word.strip_suffix(b"token").or(word.strip_suffix(b"key"));
    start.is_some_and(grants_access)
}

pub fn secrecy(name: &str) -> Secrecy {
    rule_for(name).map_or(Plain, Rule::secrecy)
}

#[inline]
fn rule_for(text: &str) -> Option<Rule> {
    let mut before_last = Word::default();
    let mut last = Word::default();
    for (index, word) in words(text).map(Word::new).enumerate() {
        match word.get() {
            first if index == 0 && is_quantity(first) => return None,
            later if index > 0 && is_preposition(later) => break,
            later if index > 0 && is_form(later) => {}
            _ => {
                before_last = last;
                last = word;
            }
        }
    }
    Rule::find(&Name {
        text,
        qualifier: before_last.get(),
        noun: singular(last.get()),
    })
}

fn singular(word: &[u8]) -> &[u8] {
    match word {
        [.., b's', b's'] => word,
        [singular @ .., b's'] => singular,
        _ => word,
    }
}

/// A name, and the last two of its words that say what it is.
struct Name<'a> {
    text: &'a str,
    /// The word before the noun. It is empty if there is none.
    qualifier: &'a [u8],
    noun: &'a [u8],
}

impl Name<'_> {
    fn is_flag_or_variable(&self) -> bool {
        self.text.starts_with('-') || !self.text.bytes().any(|byte| byte.is_ascii_lowercase())
    }

    fn ends_in_header(&self) -> bool {
        let last = words(self.text).last();
        last.is_some_and(|word| word.eq_ignore_ascii_case(b"header"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What a rule gives, names that it decides, and similar ones that it leaves alone.
    struct Case {
        rule: Rule,
        gives: Secrecy,
        decides: &'static str,
        leaves: &'static str,
    }

    macro_rules! cases {
        ($($rule:ident => $gives:ident: $decides:literal but not $leaves:literal;)*) => {
            [$(Case { rule: Rule::$rule, gives: $gives, decides: $decides, leaves: $leaves }),*]
        };
    }

    #[test]
    fn each_rule_decides_its_own_names() {
        let cases = cases! {
            SecretNoun => Secret: "passphrase Cookies user_credentials otp" but not "cookie_count";
            TokenSetting => Secret: "--token CI_TOKEN" but not "token Token";
            AccessToken => Secret: "access_token refreshToken" but not "next_token";
            ServiceToken => Secret: "github_token discordToken" but not "github_url";
            AccessKey => Secret: "api_key APIKey x-api-key" but not "sort_key";
            CipherKey => Secret: "signing_key hmacKey" but not "signing_time";
            VendorKey => Secret: "stripe_key AWS_KEY" but not "user_key";
            HarmlessKey => Plain: "public_key cacheKey" but not "private_key";
            ServicePassword => Secret: "db_pass smtpPwd aws_pw" but not "render_pass";
            AuthHeader => Secret: "auth_header" but not "auth";
            SecretCode => Secret: "pin_code recovery_codes" but not "exit_code";
            SecretPhrase => Secret: "seed_phrase passPhrase" but not "search_phrase";
            CardNumber => Secret: "card_number" but not "line_number";
            SessionId => Key: "session_id" but not "user_id";
            BarePassword => Password: "pass pwd new_pw" but not "first_pass";
            OtherToken => Token: "token next_token first_pass auth" but not "token_kind";
            OtherKey => Key: "key sort_keys sessionid signature" but not "keyboard";
            PasswordEnding => Secret: "password PGPASSWORD passwd secrets" but not "password_len";
            JoinedAccess => Secret: "accesstoken apikey" but not "monkey";
        };
        assert_eq!(
            Vec::from_iter(cases.iter().map(|case| case.rule)),
            Rule::ALL
        );
        for case in cases {
            for name in case.decides.split(' ') {
                assert_eq!(rule_for(name), Some(case.rule), "{name}");
                assert_eq!(secrecy(name), case.gives, "{name}");
            }
            for name in case.leaves.split(' ') {
                assert_ne!(rule_for(name), Some(case.rule), "{name}");
            }
        }
    }

    #[test]
    fn a_quantity_at_the_start_makes_a_name_plain() {
        assert_eq!(["max_tokens", "no_password"].map(secrecy), [Plain; 2]);
        assert_eq!(secrecy("user_max_password"), Secret);
    }

    #[test]
    fn the_noun_comes_before_a_preposition() {
        assert_eq!(secrecy("password_for_user"), Secret);
        assert_eq!(secrecy("user_by_password"), Plain);
    }

    #[test]
    fn a_word_for_a_form_is_not_the_noun() {
        assert_eq!(
            ["passwordBytes", "api_key.as_str()", "secret_b64"].map(secrecy),
            [Secret; 3]
        );
        assert_eq!(secrecy("bytes"), Plain);
    }
}
