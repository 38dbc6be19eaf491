//! Tells whether a candidate still holds part of a secret. An edit may have taken away the name by
//! which the redactor knows one.

use debug_probe::__cli::Redactor;

/// This many bytes in a row give part of a secret away.
const TELLING_BYTES: usize = 6;

pub fn are_in(candidates: &[&[u8]], original: &[u8], redactor: &Redactor) -> bool {
    let text = String::from_utf8_lossy(original);
    let redacted = redactor.text(&text);
    let has = |whole: &[u8], part: &[u8]| memchr::memmem::find(whole, part).is_some();
    let is_of_a_secret = |part: &[u8]| {
        part.iter().all(u8::is_ascii_alphanumeric)
            && has(original, part)
            && !has(redacted.as_bytes(), part)
    };
    let mut parts = candidates.iter().flat_map(|it| it.windows(TELLING_BYTES));
    redacted != text && parts.any(is_of_a_secret)
}
