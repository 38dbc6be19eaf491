//! Takes probes out of a text, with the space that came in with them and nothing more.

use std::cmp::Reverse;

use super::find::{self, Cut, Found, Gap, Names, Obstacle, Probe, ProbeKind};

/// The text without any probe that can be removed, whatever its arguments do.
pub fn stripped(source: &str) -> String {
    let found = find::find(source, &Names::default());
    let forced = Staying {
        force: true,
        ..Staying::default()
    };
    remove(source, &found, forced)
}

/// What decides, beyond the file itself, which of its probes stay.
#[derive(Clone, Copy, Debug, Default)]
pub struct Staying {
    /// Remove a probe even if its arguments have an effect.
    pub force: bool,
    /// A probe stays in some file, which may depend on this file's imports.
    pub probe_elsewhere: bool,
    /// A call to the helper stays in some file.
    pub call_elsewhere: bool,
}

impl Staying {
    /// What keeps this probe in the source.
    pub fn obstacle(self, probe: &Probe) -> Option<&Obstacle> {
        match &probe.obstacle {
            Some(Obstacle::Effect(_)) if self.force => None,
            obstacle => obstacle.as_ref(),
        }
    }
}

/// The text without its probes. One with an obstacle stays, and so does whatever it needs in order
/// to compile.
pub fn remove(source: &str, found: &Found, staying: Staying) -> String {
    let mut cuts: Vec<_> = going(found, staying)
        .flat_map(|probe| &probe.cuts)
        .collect();
    cuts.sort_by_key(|cut| (cut.range.start, Reverse(cut.range.end)));
    let mut out = String::with_capacity(source.len());
    let mut at = 0;
    for Cut { range, gap } in cuts {
        // An attribute on the helper lies within the helper's own cut.
        if range.start < at {
            continue;
        }
        out.push_str(&source[at..range.start]);
        let rest = close_gap(&mut out, *gap, &source[range.end..]);
        at = source.len() - rest.len();
    }
    out + &source[at..]
}

/// The probes that [`remove`] takes out.
pub fn going(found: &Found, staying: Staying) -> impl Iterator<Item = &Probe> {
    let stuck: Vec<_> = found
        .probes
        .iter()
        .filter(|probe| staying.obstacle(probe).is_some())
        .collect();
    found.probes.iter().filter(move |probe| {
        let is_needed = match probe.kind {
            ProbeKind::Attribute => stuck.iter().any(|call| {
                call.kind == ProbeKind::Macro && probe.reach.contains(&call.range.start)
            }),
            ProbeKind::Import => !stuck.is_empty() || staying.probe_elsewhere,
            ProbeKind::Helper => {
                stuck.iter().any(|call| call.kind == ProbeKind::HelperCall)
                    || staying.call_elsewhere
            }
            ProbeKind::Macro | ProbeKind::HelperCall => false,
        };
        found.damage.is_none() && !is_needed && staying.obstacle(probe).is_none()
    })
}

const SPACE: [char; 2] = [' ', '\t'];

/// Closes the gap between `out` and `rest`, and returns what remains of `rest`.
fn close_gap<'a>(out: &mut String, gap: Gap, rest: &'a str) -> &'a str {
    match gap {
        Gap::Exact => return rest,
        Gap::Unit => {
            out.push_str("()");
            return rest;
        }
        Gap::Inline | Gap::Statement | Gap::Item => {}
    }
    let Some(next_line) = after_blank(rest) else {
        // More follows on the line. It moves up, unless two words would join.
        let trimmed = rest.trim_start_matches(SPACE);
        let joins_words = out.ends_with(find::is_word) && trimmed.starts_with(find::is_word);
        return if joins_words { rest } else { trimmed };
    };
    out.truncate(out.trim_end_matches(SPACE).len());
    let had_own_line = is_start(out) || out.ends_with('\n');
    if !had_own_line {
        return rest;
    }

    // The line goes. A blank line that only set it apart goes with it.
    let is_item = gap == Gap::Item;
    let follows_blank = before_line_end(out).is_some_and(|earlier| earlier.ends_with('\n'));
    if next_line.is_empty() {
        // A file with no final newline still has none.
        if !rest.ends_with('\n') {
            drop_line_end(out);
        }
        if is_item && follows_blank {
            drop_line_end(out);
        }
        return next_line;
    }
    if (gap != Gap::Inline && follows_blank) || (is_item && is_before_first_line(out)) {
        return after_blank(next_line).unwrap_or(next_line);
    }
    next_line
}

/// The next line, if only spaces are left on this one.
fn after_blank(text: &str) -> Option<&str> {
    match text.trim_start_matches(SPACE) {
        "" => Some(""),
        end => end.strip_prefix("\r\n").or(end.strip_prefix('\n')),
    }
}

fn drop_line_end(text: &mut String) {
    if let Some(line) = before_line_end(text) {
        text.truncate(line.len());
    }
}

fn before_line_end(text: &str) -> Option<&str> {
    text.strip_suffix("\r\n").or(text.strip_suffix('\n'))
}

fn is_start(text: &str) -> bool {
    matches!(text, "" | "\u{feff}")
}

/// Whether the next line would be the first of the file or of a block.
fn is_before_first_line(text: &str) -> bool {
    is_start(text) || before_line_end(text).is_some_and(|line| line.ends_with('{'))
}

#[cfg(test)]
mod cases;
#[cfg(test)]
mod properties;
