//! Outcomes in words: each is one value that gives both the text for people and the JSON. No I/O.

pub mod add;
pub mod check;
pub mod diff;
pub mod handoff;
pub mod hook;
pub mod plan;
pub mod prove;
pub mod report;
pub mod run;
pub mod show;
pub mod skill;
pub mod stats;
pub mod status;
pub mod strip;
pub mod trials;
pub mod verify;

use std::borrow::Cow;
use std::fmt::{self, Write};

use anstyle::{AnsiColor, Style};
use serde::Serialize;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const WARN: Style = AnsiColor::Yellow.on_default().bold();
pub const NOTE: Style = AnsiColor::Cyan.on_default().bold();

/// A result on stdout. Its fields are the JSON keys, after `reason`.
pub trait Message: Serialize {
    /// A command's last message keeps this default.
    const REASON: &'static str = "summary";

    /// Writes the text for people, in whole lines. Styles are dropped where colour is off.
    fn human(&self, out: &mut String) -> fmt::Result;
}

/// A result that is one text of our own, printed as it is.
#[derive(Serialize)]
pub struct Document<'a> {
    pub text: &'a str,
}

impl Message for Document<'_> {
    fn human(&self, out: &mut String) -> fmt::Result {
        out.write_str(self.text)
    }
}

/// Text from a log or a file, with the characters that would steer a terminal spelled out.
pub fn inert(text: &str) -> Cow<'_, str> {
    let steers =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(steers) {
        return Cow::Borrowed(text);
    }
    let mut safe = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        let _ = if steers(c) {
            write!(safe, "{}", c.escape_default())
        } else {
            safe.write_char(c)
        };
    }
    Cow::Owned(safe)
}

/// "1 probe", "3 probes", "2 processes".
pub fn count(n: usize, noun: &str) -> String {
    let ending = match n {
        1 => "",
        _ if noun.ends_with('s') || noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{n} {noun}{ending}")
}
