//! Passwords on command lines, where no name gives them away.

use std::ops::Range;

use super::scan::{is_word_byte, run_end};

/// How far back a flag's program is looked for, which keeps the search linear.
const COMMAND_REACH: usize = 256;

pub fn takes_user(flag: &str) -> bool {
    matches!(flag, "-u" | "--user" | "--proxy-user")
}

pub fn is_mysql(program: &[u8]) -> bool {
    program.starts_with(b"mysql") || program.starts_with(b"mariadb")
}

/// The password in curl's `-u user:password`, in a shell's text or a list of words.
pub fn user_password(text: &str, word: Range<usize>) -> Option<Range<usize>> {
    if !takes_user(&text[word.clone()]) {
        return None;
    }
    let bytes = text.as_bytes();
    let user = run_end(bytes, word.end, |byte| b" =,\"'".contains(&byte));
    let colon = run_end(bytes, user, |byte| {
        is_word_byte(byte) || b".@".contains(&byte)
    });
    if bytes.get(colon) != Some(&b':') {
        return None;
    }
    let end = run_end(bytes, colon + 1, |byte| {
        byte > b' ' && !b"\"'".contains(&byte)
    });
    Some(colon + 1..end).filter(|password| !password.is_empty())
}

/// The password in `mysql -pPASSWORD`. To other programs, such as cargo, `-p` means something else.
pub fn mysql_password(text: &str, word: Range<usize>) -> Option<Range<usize>> {
    if !text[word.clone()].starts_with("-p") {
        return None;
    }
    let bytes = text.as_bytes();
    let command = &bytes[word.start.saturating_sub(COMMAND_REACH)..word.start];
    if !(0..command.len()).any(|at| is_mysql(&command[at..])) {
        return None;
    }
    let end = run_end(bytes, word.start, |byte| byte > b' ' && byte != b'"');
    Some(word.start + "-p".len()..end).filter(|password| !password.is_empty())
}
