//! Secrets that are known by their look, whatever they are called.

use std::ops::Range;

use super::{is_word_byte, run_end};

/// How issuers begin their keys.
#[rustfmt::skip]
const PREFIXES: &[&str] = &[
    "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "xoxa-", "xoxb-", "xoxp-", "xoxr-", "xoxs-", "xapp-",
    "sk-", "sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_", "AKIA", "ASIA", "AIza", "GOCSPX-", "npm_", "pypi-",
    "hf_", "dop_v1_", "shpat_", "dckr_pat_", "AGE-SECRET-KEY-",
];
/// The same, for keys that have dots in them.
const DOTTED_PREFIXES: &[&str] = &["eyJ", "SG.", "ya29.", "hvs."];
pub const SHORTEST_KEY: usize = 16;
/// How far a password is followed, which keeps the search linear.
const LONGEST_PASSWORD: usize = 128;
/// Addresses whose path is the credential.
const WEBHOOKS: &[&str] = &[
    "://hooks.slack.com/services/",
    "://discord.com/api/webhooks/",
];

/// The credential that begins with this word, or that it introduces.
#[inline]
pub fn credential(text: &str, word: Range<usize>) -> Option<Range<usize>> {
    // None is shorter than `Basic dTpw` or begins otherwise, and most words fail here.
    let possible = text.len() - word.start >= 10
        && b"-ABGSbdeghnprswxy".contains(&text.as_bytes()[word.start]);
    possible.then(|| credential_at(text, word))?
}

fn credential_at(text: &str, word: Range<usize>) -> Option<Range<usize>> {
    let (bytes, rest, name) = (text.as_bytes(), &text[word.start..], &text[word.clone()]);
    if name == "-----BEGIN" {
        return private_key(rest).map(|length| word.start..word.start + length);
    }
    if matches!(name, "Bearer" | "bearer" | "BEARER" | "Basic")
        && bytes.get(word.end) == Some(&b' ')
    {
        let token = word.end + 1..run_end(bytes, word.end + 1, |byte| {
            is_word_byte(byte) || b".~+/=".contains(&byte)
        });
        let value = text[token.clone()].trim_end_matches('.');
        let fits = if name == "Basic" {
            value.len() % 4 == 0
        } else {
            value.len() >= 6
        };
        let is_prose = !is_jumbled(value)
            && (name == "Basic" || value.bytes().all(|byte| byte.is_ascii_alphabetic()));
        return (fits && !is_prose).then_some(token);
    }
    if DOTTED_PREFIXES
        .iter()
        .any(|prefix| rest.starts_with(prefix))
    {
        let end = run_end(bytes, word.start, |byte| is_word_byte(byte) || byte == b'.');
        let key = text[word.start..end].trim_end_matches('.');
        return (key.len() >= SHORTEST_KEY && key.contains('.'))
            .then(|| word.start..word.start + key.len());
    }
    if name.len() < SHORTEST_KEY {
        return None;
    }
    let body = PREFIXES
        .iter()
        .find_map(|prefix| name.strip_prefix(prefix))?;
    // `npm_package_version` and `sk-learn-is-a-library` are words; a key has a long unbroken run.
    (is_jumbled(body) || body.split(['-', '_']).any(|run| run.len() >= SHORTEST_KEY))
        .then_some(word)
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
    label.contains("PRIVATE KEY").then_some(())?;
    let footer = text.find("-----END").map(|at| at + dashes.len());
    Some(
        footer
            .and_then(|at| Some(at + text[at..].find(dashes)? + dashes.len()))
            .unwrap_or(text.len()),
    )
}

/// The password in `://user:password@host`, a token in the user's place, or the path of a webhook.
pub fn url_credentials(bytes: &[u8], colon: usize) -> Option<Range<usize>> {
    if !bytes[colon..].starts_with(b"://") {
        return bare_password(bytes, colon);
    }
    if let Some(hook) = WEBHOOKS
        .iter()
        .find(|hook| bytes[colon..].starts_with(hook.as_bytes()))
    {
        let path = colon + hook.len()..run_end(bytes, colon + hook.len(), |byte| {
            is_word_byte(byte) || byte == b'/'
        });
        return (path.len() >= SHORTEST_KEY).then_some(path);
    }
    let start = colon + 3;
    let mut end = run_end(bytes, start, |byte| {
        !byte.is_ascii_whitespace() && !b"/\"".contains(&byte)
    });
    // What follows a colon is a port, or else a password, and people do not escape the slashes in
    // one.
    let port = bytes[start..end]
        .iter()
        .rposition(|&byte| byte == b':')
        .map(|colon| &bytes[start + colon + 1..end]);
    let is_odd = |port: &[u8]| !port.iter().all(u8::is_ascii_digit) && !port.ends_with(b"]");
    if port.is_some_and(is_odd) && !bytes[start..end].contains(&b'@') {
        end = run_end(
            &bytes[..bytes.len().min(end + LONGEST_PASSWORD)],
            end,
            |byte| byte > b' ' && byte != b'"',
        );
    }
    let at_sign = start + bytes[start..end].iter().rposition(|&byte| byte == b'@')?;
    match bytes[start..at_sign].iter().position(|&byte| byte == b':') {
        Some(user) if user < 2 * SHORTEST_KEY => {
            Some(start + user + 1..at_sign).filter(|password| !password.is_empty())
        }
        _ => (at_sign - start >= SHORTEST_KEY).then_some(start..at_sign),
    }
}

/// The password in `user:password@host:port`, as a proxy is written, or in MySQL's
/// `user:password@tcp(…)`.
fn bare_password(bytes: &[u8], colon: usize) -> Option<Range<usize>> {
    bytes[..colon]
        .last()
        .filter(|byte| byte.is_ascii_alphanumeric())?;
    let near = &bytes[..bytes.len().min(colon + LONGEST_PASSWORD)];
    let at_sign = run_end(near, colon + 1, |byte| {
        byte > b' ' && !b"@:\"".contains(&byte)
    });
    (at_sign > colon + 1 && near.get(at_sign) == Some(&b'@')).then_some(())?;
    let host_end = run_end(bytes, at_sign + 1, |byte| {
        is_word_byte(byte) || byte == b'.'
    });
    let is_address = match (&bytes[at_sign + 1..host_end], &bytes[host_end..]) {
        (b"tcp" | b"unix", [b'(', ..]) => true,
        // An image is written `name:tag@sha256:digest`.
        (host, [b':', b'0'..=b'9', ..]) => !host.is_empty() && host != b"sha256",
        _ => false,
    };
    is_address.then_some(colon + 1..at_sign)
}

/// The text that a list such as `[112, 97, 115, 115]` spells, and where the list ends. Buffers look
/// like this.
pub fn byte_list(bytes: &[u8], bracket: usize) -> Option<(String, usize)> {
    bytes
        .get(bracket + 1)
        .filter(|byte| byte.is_ascii_digit())?;
    let end = run_end(bytes, bracket + 1, |byte| {
        byte.is_ascii_digit() || byte == b',' || byte == b' '
    });
    let list = std::str::from_utf8(&bytes[bracket + 1..end])
        .ok()
        .filter(|list| list.len() >= 24)?;
    let spell = |number: &str| {
        number
            .trim()
            .parse()
            .ok()
            .map(|byte: u8| if byte.is_ascii() { byte.into() } else { '?' })
    };
    let spelled = list
        .trim_end_matches([',', ' '])
        .split(',')
        .map(spell)
        .collect::<Option<_>>()?;
    Some((spelled, end + usize::from(bytes.get(end) == Some(&b']'))))
}
