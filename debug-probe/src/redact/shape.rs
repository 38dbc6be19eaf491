//! Secrets that are known by their look, whatever they are called.

use std::ops::Range;

use super::scan::{is_word_byte, run_end};

/// Each issuer's name, and how its keys begin.
const ISSUERS: &[(&str, &[&str])] = &[
    ("age", &["AGE-SECRET-KEY-"]),
    ("AWS", &["AKIA", "ASIA"]),
    ("DigitalOcean", &["dop_v1_"]),
    ("Docker", &["dckr_pat_"]),
    (
        "GitHub",
        &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
    ),
    ("GitLab", &["glpat-"]),
    ("Google", &["AIza", "GOCSPX-"]),
    ("Hugging Face", &["hf_"]),
    ("npm", &["npm_"]),
    ("OpenAI and Anthropic", &["sk-"]),
    ("PyPI", &["pypi-"]),
    ("Shopify", &["shpat_"]),
    (
        "Slack",
        &["xoxa-", "xoxb-", "xoxp-", "xoxr-", "xoxs-", "xapp-"],
    ),
    (
        "Stripe",
        &["sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"],
    ),
];
/// The same, for keys that have dots in them.
const DOTTED_ISSUERS: &[(&str, &str)] = &[
    ("JWT", "eyJ"),
    ("SendGrid", "SG."),
    ("Google OAuth", "ya29."),
    ("Vault", "hvs."),
];

const SHORTEST_CREDENTIAL: usize = "Basic dTpw".len();
pub const SHORTEST_KEY: usize = 16;

/// The credential that begins with this word, or that it introduces.
#[inline]
pub fn credential(text: &str, word: Range<usize>) -> Option<Range<usize>> {
    // Most words fail this quick test.
    let is_possible = text.len() - word.start >= SHORTEST_CREDENTIAL
        && may_begin_credential(text.as_bytes()[word.start]);
    is_possible.then(|| credential_at(text, word))?
}

/// Whether it is the first byte of a prefix above, of `Bearer` or `Basic`, or of a PEM block.
#[inline]
fn may_begin_credential(byte: u8) -> bool {
    matches!(byte, b'-' | b'A' | b'B' | b'G' | b'S')
        || matches!(
            byte,
            b'b' | b'd' | b'e' | b'g' | b'h' | b'n' | b'p' | b'r' | b's' | b'w' | b'x' | b'y'
        )
}

fn credential_at(text: &str, word: Range<usize>) -> Option<Range<usize>> {
    let rest = &text[word.start..];
    let name = &text[word.clone()];
    let is_scheme = matches!(name, "Bearer" | "bearer" | "BEARER" | "Basic");
    if is_scheme && text.as_bytes().get(word.end) == Some(&b' ') {
        return after_scheme(text, name, word.end + 1);
    }
    let length = if name == "-----BEGIN" {
        private_key(rest)?
    } else if DOTTED_ISSUERS
        .iter()
        .any(|(_, prefix)| rest.starts_with(prefix))
    {
        dotted_key(rest)?
    } else {
        is_issued_key(name).then_some(name.len())?
    };
    Some(word.start..word.start + length)
}

/// The credential after `Bearer` or `Basic`, unless that is only a word in a sentence.
fn after_scheme(text: &str, scheme: &str, start: usize) -> Option<Range<usize>> {
    let end = run_end(text.as_bytes(), start, |byte| {
        is_word_byte(byte) || b".~+/=".contains(&byte)
    });
    let value = text[start..end].trim_end_matches('.');
    let is_credential = if scheme == "Basic" {
        value.len() % 4 == 0 && is_jumbled(value)
    } else {
        let is_word = !is_jumbled(value) && value.bytes().all(|byte| byte.is_ascii_alphabetic());
        value.len() >= 6 && !is_word
    };
    is_credential.then_some(start..end)
}

/// The length of the key with dots at the start of `text`.
fn dotted_key(text: &str) -> Option<usize> {
    let end = run_end(text.as_bytes(), 0, |byte| {
        is_word_byte(byte) || byte == b'.'
    });
    let key = text[..end].trim_end_matches('.');
    (key.len() >= SHORTEST_KEY && key.contains('.')).then_some(key.len())
}

fn is_issued_key(word: &str) -> bool {
    if word.len() < SHORTEST_KEY {
        return false;
    }
    let mut prefixes = ISSUERS.iter().flat_map(|(_, prefixes)| *prefixes);
    let body = prefixes.find_map(|prefix| word.strip_prefix(prefix));
    // `npm_package_version` and `sk-learn-is-a-library` are words; a key has a long unbroken run.
    body.is_some_and(|body| {
        is_jumbled(body) || body.split(['-', '_']).any(|run| run.len() >= SHORTEST_KEY)
    })
}

/// Whether it has digits, or capitals inside it, as no word of prose does.
fn is_jumbled(text: &str) -> bool {
    let has = |test: fn(&u8) -> bool| text.as_bytes().iter().skip(1).any(test);
    has(u8::is_ascii_digit) || (has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase))
}

/// The length of the PEM block at the start of `text`, if it is a private key. One that was cut
/// runs to the end.
fn private_key(text: &str) -> Option<usize> {
    let dashes = "-----";
    let label = text[dashes.len()..].split(dashes).next()?;
    if !label.contains("PRIVATE KEY") {
        return None;
    }
    let footer = text.find("-----END").map(|at| at + dashes.len());
    let end = footer.and_then(|at| Some(at + text[at..].find(dashes)? + dashes.len()));
    Some(end.unwrap_or(text.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How much of the text is a credential.
    fn found(text: &str) -> Option<Range<usize>> {
        credential(text, 0..run_end(text.as_bytes(), 0, is_word_byte))
    }

    #[test]
    fn each_issuers_keys_are_found_and_words_with_its_prefix_are_not() {
        for (issuer, prefixes) in ISSUERS {
            for prefix in *prefixes {
                let key = format!("{prefix}0a1B2c3D4e5F6g7H");
                assert_eq!(found(&key), Some(0..key.len()), "{issuer}: {key}");
                assert_eq!(
                    found(&format!("{prefix}just_some_plain_words")),
                    None,
                    "{issuer}"
                );
            }
        }
    }

    #[test]
    fn each_dotted_key_is_found_without_the_full_stop_after_it() {
        for (issuer, prefix) in DOTTED_ISSUERS {
            let key = format!("{prefix}0a1B2c3D.4e5F6g7H");
            assert_eq!(
                found(&format!("{key}. Next")),
                Some(0..key.len()),
                "{issuer}"
            );
            assert_eq!(found(&format!("{prefix}short and so on")), None, "{issuer}");
        }
    }
}
