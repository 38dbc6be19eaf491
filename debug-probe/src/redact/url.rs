//! Credentials in addresses.

use std::ops::Range;

use super::scan::{is_word_byte, run_end};
use super::shape::SHORTEST_KEY;

/// How far a password is followed, which keeps the search linear.
const LONGEST_PASSWORD: usize = 128;
/// Addresses whose path is the credential.
const WEBHOOKS: &[&str] = &[
    "://hooks.slack.com/services/",
    "://discord.com/api/webhooks/",
];

/// The credential in the address that has a colon here.
#[inline]
pub fn credentials(bytes: &[u8], colon: usize) -> Option<Range<usize>> {
    let rest = &bytes[colon..];
    if !rest.starts_with(b"://") {
        return bare_password(bytes, colon);
    }
    let Some(hook) = WEBHOOKS
        .iter()
        .find(|hook| rest.starts_with(hook.as_bytes()))
    else {
        return before_host(bytes, colon + "://".len());
    };
    let start = colon + hook.len();
    let path = start..run_end(bytes, start, |byte| is_word_byte(byte) || byte == b'/');
    (path.len() >= SHORTEST_KEY).then_some(path)
}

/// The password in a URL's `user:password@host`, or a token in the user's place.
fn before_host(bytes: &[u8], start: usize) -> Option<Range<usize>> {
    let mut end = run_end(bytes, start, |byte| {
        !byte.is_ascii_whitespace() && !b"/\"".contains(&byte)
    });
    // People do not escape the slashes in a password. So if what follows the last colon is neither
    // a port nor part of an IPv6 address, the `@` may come after a slash. Outside the web, a path
    // has no `@` of its own, so there even digits may be the start of a password.
    let web = ["http://", "https://", "ws://", "wss://", "ssh://", "git://"];
    let is_web = web.iter().any(|it| bytes[..start].ends_with(it.as_bytes()));
    let authority = &bytes[start..end];
    let last_colon = authority.iter().rposition(|&byte| byte == b':');
    let ends_in_password = last_colon.is_some_and(|colon| {
        let rest = &authority[colon + 1..];
        let is_port = is_web && rest.iter().all(u8::is_ascii_digit);
        !is_port && !rest.ends_with(b"]")
    });
    if ends_in_password && !authority.contains(&b'@') {
        let near = &bytes[..bytes.len().min(end + LONGEST_PASSWORD)];
        end = run_end(near, end, |byte| byte > b' ' && byte != b'"');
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
    if !bytes[..colon].last()?.is_ascii_alphanumeric() {
        return None;
    }
    let near = &bytes[..bytes.len().min(colon + LONGEST_PASSWORD)];
    let at_sign = run_end(near, colon + 1, |byte| {
        byte > b' ' && !b"@:\"".contains(&byte)
    });
    if at_sign == colon + 1 || near.get(at_sign) != Some(&b'@') {
        return None;
    }
    let host_end = run_end(bytes, at_sign + 1, |byte| {
        is_word_byte(byte) || byte == b'.'
    });
    let is_address = match (&bytes[at_sign + 1..host_end], &bytes[host_end..]) {
        (b"tcp" | b"unix", [b'(', ..]) => true,
        // A container image is written `name:tag@sha256:digest`.
        (host, [b':', b'0'..=b'9', ..]) => !host.is_empty() && host != b"sha256",
        _ => false,
    };
    is_address.then_some(colon + 1..at_sign)
}
