//! Source as it may be shown: without the secrets in its strings and comments.

use debug_probe::__cli::Redactor;
use debug_probe::__cli::marker::REDACTED;

use super::find::lexer::{Class, Lexeme, Strings};

/// The result parses if the text did, and no line moves.
pub fn redacted(text: &str, redactor: &Redactor) -> String {
    let mut clean = String::with_capacity(text.len());
    let mut names = Names::default();
    let mut rest = text;
    while let Some(lexeme) = Lexeme::first(rest, Strings::AsInRust) {
        let (token, later) = rest.split_at(lexeme.length);
        rest = later;
        let has_a_secret = |text: &str| redactor.text(text) != text;
        let line_ends = || "\n".repeat(token.matches('\n').count());
        match lexeme.class {
            Class::Comment if has_a_secret(token) => {
                clean += &format!("/* {REDACTED}{} */", line_ends());
            }
            Class::String | Class::Bytes => {
                let is_named_as_one = |name| has_a_secret(&format!("{name} = {token}"));
                match has_a_secret(token) || names.of_next_value().any(is_named_as_one) {
                    true => clean += &format!("\"{REDACTED}{}\"", line_ends()),
                    false => clean += token,
                }
            }
            _ => clean += token,
        }
        if !matches!(lexeme.class, Class::Space | Class::Comment) {
            names.see(token);
        }
    }
    clean
}

/// The names that the tokens so far give to a value that follows them.
#[derive(Default)]
struct Names<'a> {
    /// What the statement declares, as in `const API_KEY: &str =`.
    declared: Option<&'a str>,
    /// The last two tokens, the older first.
    last: [&'a str; 2],
}

impl<'a> Names<'a> {
    fn see(&mut self, token: &'a str) {
        match self.last {
            [_, "let" | "const" | "static"] | ["let" | "static", "mut"] => {
                self.declared = Some(token);
            }
            _ if matches!(token, ";" | "{") => self.declared = None,
            _ => {}
        }
        self.last = [self.last[1], token];
    }

    fn of_next_value(&self) -> impl Iterator<Item = &'a str> {
        let beside = match self.last {
            [name, "=" | "==" | "!=" | ":"] => Some(name),
            [key, ","] if key.starts_with('"') => Some(key.trim_matches('"')),
            _ => None,
        };
        beside.into_iter().chain(self.declared)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn clean(text: &str) -> String {
        redacted(text, &Redactor::default())
    }

    #[test]
    fn a_string_goes_by_its_name_or_its_shape() {
        for text in [
            r#"let mut password = String::from("S3CR3T-one");"#,
            r#"const API_KEY: &[u8] = b"S3CR3T-two";"#,
            r#"Login { user: "ann", password: "S3CR3T-three" }"#,
            r#"if self.password == "S3CR3T-four" {}"#,
            r#"headers.insert("Authorization", "S3CR3T-five");"#,
            r#"connect("postgres://ann:S3CR3T@db/x") // postgres://bob:S3CR3T2@db/x"#,
        ] {
            assert!(!clean(text).contains("S3CR3T"), "{}", clean(text));
        }
    }

    #[test]
    fn code_and_lines_stay() {
        let plain = r#"fn log_in(api_key: &str) { let token = "while"; say("a password is due") }"#;
        assert_eq!(clean(plain), plain);
        let key = "f(\"-----BEGIN PRIVATE KEY-----\nMIIEvQ\n-----END PRIVATE KEY-----\");\ng();";
        assert_eq!(clean(key), "f(\"[redacted]\n\n\");\ng();");
    }
}
