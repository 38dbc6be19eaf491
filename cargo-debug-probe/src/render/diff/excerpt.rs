//! Shortens values to a width, unless whole values were asked for.

use crate::compare::Pair;
use crate::compare::noise::without_instants;
use crate::text::inert;

#[derive(Clone, Copy)]
pub struct Excerpts {
    pub whole: bool,
}

impl Excerpts {
    /// The start of a text.
    pub fn start(self, text: &str, width: usize) -> String {
        self.stretch(&without_instants(text), 0, width)
    }

    /// The stretch of two values in which they first differ.
    pub fn contrast(self, values: &Pair<String>, width: usize) -> Pair<String> {
        let values = values.as_ref().map(|value| without_instants(value));
        let common_start = (values.good.chars().zip(values.bad.chars()))
            .take_while(|(good, bad)| good == bad)
            .count();
        let longest = values.good.chars().count().max(values.bad.chars().count());
        // A third of the width leads up to the difference, or more if the values end soon after.
        let lead_in = common_start.saturating_sub(width / 3);
        let skip = lead_in.min(longest.saturating_sub(width));
        values.map(|value| self.stretch(&value, skip, width))
    }

    fn stretch(self, text: &str, skip: usize, width: usize) -> String {
        if self.whole {
            return inert(text).into_owned();
        }
        let mut rest = text.chars().skip(skip);
        let kept: String = rest.by_ref().take(width).collect();
        let before = if skip > 0 { "…" } else { "" };
        let after = if rest.next().is_some() { "…" } else { "" };
        format!("{before}{}{after}", inert(&kept))
    }
}
