//! The place of one function's probe in its file, and the forms that may stand there.

use std::ops::Range;

use super::Detail;
use super::attribute::{Attribute, Form};
use super::skip::SkipReason;
use super::spelling::Spelling;
use crate::source::edit::Splice;
use crate::source::find::{Probe, ProbeKind};
use crate::source::outline::Function;

pub struct Slot {
    /// What a form replaces in the original text. It is empty for a new probe.
    range: Range<usize>,
    /// From the strongest to the weakest. The function is sure to compile with the last.
    pub forms: Vec<Form>,
    /// The attribute will make a bare `probe!` in the body ours, so `strip` will remove that too.
    pub adopts_macro: bool,
}

impl Slot {
    /// The slot for a function, given the text and the probes of its file, or why it has none.
    pub fn of(
        text: &str,
        function: &Function,
        probes: &[Probe],
        spelling: &Spelling,
        detail: Detail,
    ) -> Result<Self, SkipReason> {
        let body = &text[function.body.clone()];
        let calls_macro = calls_bare_probe(body);
        if let Some(probe) = function.own_probe(probes) {
            return Self::of_existing(text, probe.range.clone(), function, detail, calls_macro)
                .ok_or(SkipReason::AlreadyProbed);
        }
        if function.inherited_probe(probes).is_some() {
            return Err(SkipReason::InheritsProbe);
        }
        let is_this_helper = |probe: &Probe| {
            probe.kind == ProbeKind::Helper && probe.range.contains(&function.start)
        };
        if probes.iter().any(is_this_helper) {
            return Err(SkipReason::LoggingHelper);
        }

        let clashes = spelling.clashes;
        let mut attribute = Attribute::new(spelling).suited_to(function);
        let calls = |name: &String| body.contains(&format!("{name}!"));
        if !function.is_async && spelling.naming_macros.iter().any(calls) {
            attribute = attribute.without_closure();
        }
        // The attribute imports our `probe!`, which must not replace one that is in scope already.
        let may_be_in_scope = clashes.imports_blindly || function.calls_our_macro(probes);
        let would_shadow = clashes.has_own_probe || (calls_macro && may_be_in_scope);
        if would_shadow {
            attribute = attribute.without_import();
        }
        Ok(Self {
            range: function.start..function.start,
            forms: attribute
                .asking(detail)
                .forms(function.is_async, calls_macro),
            adopts_macro: calls_macro && !would_shadow,
        })
    }

    /// The slot of the attribute at `range`, or `None` if there is nothing to do to it.
    fn of_existing(
        text: &str,
        range: Range<usize>,
        function: &Function,
        mut detail: Detail,
        calls_macro: bool,
    ) -> Option<Self> {
        let written = &text[range.clone()];
        let attribute = Attribute::parse(written)?;
        // A probe that was weakened this far stays so. Otherwise, running `add` twice would give
        // another result than running it once.
        if attribute.records_no_values() {
            detail = Detail::default();
        }

        // A probe that `add` could have written may be weakened like a new one. That is how a
        // second `add` finishes the check of one that was interrupted.
        let looks_added = attribute.has_only_our_arguments()
            && attribute.text() == written
            && &text[range.end..function.start] == " ";
        if looks_added {
            return Some(Self {
                range: range.start..function.start,
                forms: attribute
                    .asking(detail)
                    .forms(function.is_async, calls_macro),
                adopts_macro: false,
            });
        }

        let extended = Form {
            text: attribute.extend_written(written, detail)?,
            lacks: String::new(),
            depth: attribute.asking(detail).depth(),
        };
        let original = Form {
            text: written.to_owned(),
            lacks: "more than it did".into(),
            depth: attribute.depth(),
        };
        Some(Self {
            range,
            forms: vec![extended, original],
            adopts_macro: false,
        })
    }

    /// The edit of the original text that puts this form in place, without these of its sites.
    pub fn splice(&self, form: usize, dropped_sites: &[usize]) -> Splice {
        let text = self.forms[form].without_sites(dropped_sites);
        Splice::replace(self.range.clone(), text)
    }

    /// Whether this form is what the original text holds.
    pub fn is_unchanged(&self, text: &str, form: usize) -> bool {
        self.forms[form].text == text[self.range.clone()]
    }
}

/// Whether this code has a `probe!` with no path before it.
fn calls_bare_probe(body: &str) -> bool {
    body.match_indices("probe").any(|(at, word)| {
        let before = &body[..at];
        let after = &body[at + word.len()..];
        let ends_longer_name = before.ends_with(|c: char| c.is_alphanumeric() || c == '_');
        !ends_longer_name && !before.ends_with("::") && after.trim_start().starts_with('!')
    })
}
