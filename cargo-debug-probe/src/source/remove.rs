//! Takes probes out of a text, with the space that came in with them and nothing more.

use super::find::{self, Cut, Found, Gap, Kind, Names, Obstacle, Probe};

/// The text without any probe that can be removed, whatever its arguments do.
pub fn stripped(source: &str) -> String {
    let found = find::find(source, &Names::default());
    remove(
        source,
        &found,
        Staying {
            force: true,
            ..Staying::default()
        },
    )
}

/// What decides, beyond the file itself, which of its probes stay.
#[derive(Clone, Copy, Debug, Default)]
pub struct Staying {
    /// Remove a probe even if its arguments have an effect.
    pub force: bool,
    /// A probe stays in some file, which may lean on this file's imports.
    pub probe_elsewhere: bool,
    /// A call to the helper stays in some file.
    pub call_elsewhere: bool,
}

impl Staying {
    /// What keeps this probe in the source.
    pub fn obstacle(self, probe: &Probe) -> Option<&Obstacle> {
        probe
            .obstacle
            .as_ref()
            .filter(|obstacle| !(self.force && matches!(obstacle, Obstacle::Effect(_))))
    }
}

/// The text without its probes. One with an obstacle stays, and so does whatever it needs in order
/// to compile.
pub fn remove(source: &str, found: &Found, staying: Staying) -> String {
    let mut cuts: Vec<_> = going(found, staying)
        .flat_map(|probe| &probe.cuts)
        .collect();
    cuts.sort_by_key(|cut| (cut.range.start, usize::MAX - cut.range.end));
    let mut out = String::with_capacity(source.len());
    let mut at = 0;
    for Cut { range, gap } in cuts {
        // An attribute on the helper lies within the helper's own cut.
        if range.start >= at {
            out.push_str(&source[at..range.start]);
            at = source.len() - close(&mut out, *gap, &source[range.end..]).len();
        }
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
        let needed = match probe.kind {
            Kind::Attribute => stuck
                .iter()
                .any(|it| it.kind == Kind::Macro && probe.reach.contains(&it.range.start)),
            Kind::Import => !stuck.is_empty() || staying.probe_elsewhere,
            Kind::Helper => {
                stuck.iter().any(|it| it.kind == Kind::HelperCall) || staying.call_elsewhere
            }
            Kind::Macro | Kind::HelperCall => false,
        };
        found.damage.is_none() && !needed && staying.obstacle(probe).is_none()
    })
}

const SPACE: [char; 2] = [' ', '\t'];

/// Closes the gap between `out` and `rest`, and returns what remains of `rest`.
fn close<'a>(out: &mut String, gap: Gap, rest: &'a str) -> &'a str {
    match gap {
        Gap::Exact => return rest,
        Gap::Unit => {
            out.push_str("()");
            return rest;
        }
        Gap::Inline | Gap::Statement | Gap::Item => {}
    }
    let Some(next_line) = after_blank(rest) else {
        let tight = rest.trim_start_matches(SPACE);
        return if out.ends_with(find::is_word) && tight.starts_with(find::is_word) {
            rest
        } else {
            tight
        };
    };
    out.truncate(out.trim_end_matches(SPACE).len());
    if !is_start(out) && !out.ends_with('\n') {
        return rest;
    }
    let follows_blank = before_line_end(out).is_some_and(|earlier| earlier.ends_with('\n'));
    let mut remaining = next_line;
    if next_line.is_empty() {
        let no_final_newline = !rest.ends_with('\n');
        for _ in 0..usize::from(no_final_newline) + usize::from(gap == Gap::Item && follows_blank) {
            out.truncate(before_line_end(out).map_or(out.len(), str::len));
        }
    } else if (gap != Gap::Inline && follows_blank) || (gap == Gap::Item && opens(out)) {
        remaining = after_blank(next_line).unwrap_or(next_line);
    } else if gap == Gap::Item
        && follows_blank
        && next_line.trim_start_matches(SPACE).starts_with('}')
    {
        out.truncate(before_line_end(out).map_or(out.len(), str::len));
    }
    remaining
}

/// The next line, if only spaces are left on this one.
fn after_blank(text: &str) -> Option<&str> {
    let end = text.trim_start_matches(SPACE);
    end.strip_prefix("\r\n")
        .or(end.strip_prefix('\n'))
        .or(end.is_empty().then_some(end))
}

fn before_line_end(text: &str) -> Option<&str> {
    text.strip_suffix("\r\n").or(text.strip_suffix('\n'))
}

fn is_start(text: &str) -> bool {
    matches!(text, "" | "\u{feff}")
}

/// Whether the next line would be the first of the file or of a block.
fn opens(text: &str) -> bool {
    is_start(text) || before_line_end(text).is_some_and(|line| line.ends_with('{'))
}

#[cfg(test)]
mod cases;
#[cfg(test)]
mod properties;
