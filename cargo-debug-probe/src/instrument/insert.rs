//! The attribute that a function gets, the weaker forms to fall back on, and the text that results.

use std::ops::Range;

use proc_macro2::{TokenStream, TokenTree};

use crate::source::edit::{Splice, splice};
use crate::source::find::{self, Kind, Names, Probe};
use crate::source::outline::{Function, SourceFile};
use crate::source::remove::{self, Staying};

pub const ALREADY_PROBED: &str = "already probed";

/// What the user asked the probes to record.
#[derive(Clone, Copy, Debug, Default)]
pub struct Detail {
    pub branches: bool,
    pub state: bool,
}

/// How the attribute has to be written in one file.
pub struct Spelling {
    /// The runtime's name in this package.
    pub krate: String,
    /// It needs a leading `::`.
    pub absolute: bool,
    /// The package has a `probe!` of its own.
    pub own_probe: bool,
    /// It may import one without naming it.
    pub blind_imports: bool,
}

/// The place of one function's attribute, and what may stand there.
#[derive(Debug)]
pub struct Slot {
    range: Range<usize>,
    /// From the strongest form to the weakest. The last is what the function can be sure to compile
    /// with.
    pub forms: Vec<Form>,
    /// The attribute will make a bare `probe!` in the body ours, so `strip` will remove that too.
    adopts_macro: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Form {
    text: String,
    /// What this form does not record.
    pub lacks: &'static str,
}

impl Form {
    pub fn is_probe(&self) -> bool {
        !self.text.is_empty()
    }
}

impl Slot {
    /// The slot for a function, given the probes in its file, or why it has none.
    pub fn of(
        file: &SourceFile,
        function: &Function,
        probes: &[Probe],
        spelling: &Spelling,
        detail: Detail,
    ) -> Result<Self, &'static str> {
        let inside = |range: &Range<usize>, kind| {
            let from = probes.partition_point(|probe| probe.range.start < range.start);
            probes[from..]
                .iter()
                .take_while(|probe| probe.range.start < range.end)
                .find(|probe| probe.kind == kind)
        };
        let calls_macro = calls_bare_probe(&file.text[function.body.clone()]);
        if let Some(probe) = inside(&function.attributes(), Kind::Attribute) {
            return Self::over(
                &file.text,
                probe.range.clone(),
                function,
                detail,
                calls_macro,
            );
        }
        if function
            .covered_by
            .iter()
            .any(|range| inside(range, Kind::Attribute).is_some())
        {
            return Err("already probed, by the attribute on its impl, trait or module");
        }
        if probes
            .iter()
            .any(|probe| probe.kind == Kind::Helper && probe.range.contains(&function.start))
        {
            return Err("a logging helper");
        }

        let has_meaning = spelling.blind_imports || inside(&function.body, Kind::Macro).is_some();
        let no_import = spelling.own_probe || calls_macro && has_meaning;
        let renamed =
            (spelling.krate != "debug_probe").then(|| format!("crate = {}", spelling.krate));
        let attribute = Attribute {
            path: format!(
                "{}{}::probe",
                if spelling.absolute { "::" } else { "" },
                spelling.krate
            ),
            arguments: renamed
                .into_iter()
                .chain(no_import.then(|| "no_import".to_owned()))
                .collect(),
        };
        let forms = attribute
            .asking(detail)
            .ladder(function.is_async, calls_macro);
        Ok(Self {
            range: function.start..function.start,
            forms,
            adopts_macro: calls_macro && !no_import,
        })
    }

    /// The slot of a probe that is there already. One that `add` could have written may be weakened
    /// like a new one, which is how a second `add` finishes the check of an interrupted first.
    fn over(
        text: &str,
        range: Range<usize>,
        function: &Function,
        detail: Detail,
        calls_macro: bool,
    ) -> Result<Self, &'static str> {
        let written = &text[range.clone()];
        let attribute = Attribute::parse(written).ok_or(ALREADY_PROBED)?;
        let is_as_added = attribute.is_plain()
            && text[range.end..function.start] == *" "
            && attribute.text() == written;
        // What was weakened this far stays so, or a second `add` would not leave what the first
        // did.
        let asked = if attribute.has("skip_all") && attribute.has("skip_ret") {
            attribute.clone()
        } else {
            attribute.clone().asking(detail)
        };
        if is_as_added {
            return Ok(Self {
                range: range.start..function.start,
                forms: asked.ladder(function.is_async, calls_macro),
                adopts_macro: false,
            });
        }
        let more = asked
            .arguments
            .iter()
            .filter(|argument| !attribute.has(argument))
            .cloned()
            .collect::<Vec<_>>()
            .join(", ");
        let upgraded = match written.find('(') {
            _ if more.is_empty() => return Err(ALREADY_PROBED),
            Some(open) if attribute.arguments.is_empty() => {
                format!("{}{more}{}", &written[..=open], &written[open + 1..])
            }
            Some(open) => format!("{}{more}, {}", &written[..=open], &written[open + 1..]),
            None => format!("{}({more})]", &written[..written.len() - 1]),
        };
        let forms = vec![
            Form {
                text: upgraded,
                lacks: "",
            },
            Form {
                text: written.to_owned(),
                lacks: "more than it did",
            },
        ];
        Ok(Self {
            range,
            forms,
            adopts_macro: false,
        })
    }

    /// Whether this form is what the file held to begin with.
    pub fn is_unchanged(&self, text: &str, form: usize) -> bool {
        self.forms[form].text == text[self.range.clone()]
    }

    /// Where the slot starts in the original text, and how much longer this form makes the text.
    pub fn growth(&self, form: usize) -> (usize, isize) {
        (
            self.range.start,
            self.forms[form].text.len() as isize - self.range.len() as isize,
        )
    }
}

/// The text with each slot in the given form.
pub fn render<'a>(text: &str, slots: impl Iterator<Item = (&'a Slot, usize)>) -> String {
    splice(
        text,
        slots
            .map(|(slot, form)| Splice::replace(slot.range.clone(), &slot.forms[form].text))
            .collect(),
    )
}

/// Whether `strip` would leave the same text with these probes as without them.
pub fn strips_cleanly<'a>(
    text: &str,
    names: &Names,
    slots: impl Iterator<Item = &'a Slot>,
) -> bool {
    let probed = render(
        text,
        slots
            .filter(|slot| !slot.adopts_macro)
            .map(|slot| (slot, 0)),
    );
    let strip = |text| {
        remove::remove(
            text,
            &find::find(text, names),
            Staying {
                force: true,
                ..Staying::default()
            },
        )
    };
    strip(&probed) == strip(text)
}

fn calls_bare_probe(body: &str) -> bool {
    body.match_indices("probe").any(|(at, word)| {
        let joins = |c: char| c.is_alphanumeric() || c == '_';
        let before = &body[..at];
        !before.ends_with(joins)
            && !before.ends_with("::")
            && body[at + word.len()..].trim_start().starts_with('!')
    })
}

#[derive(Clone)]
struct Attribute {
    path: String,
    arguments: Vec<String>,
}

impl Attribute {
    /// `None` for a probe under `cfg_attr`.
    fn parse(written: &str) -> Option<Self> {
        let inside = written.strip_prefix("#[")?.strip_suffix(']')?;
        let (path, list) = inside
            .split_once('(')
            .map_or(Some((inside, "")), |(path, rest)| {
                Some((path, rest.trim_end().strip_suffix(')')?))
            })?;
        let tokens: Vec<_> = list.parse::<TokenStream>().ok()?.into_iter().collect();
        let arguments =
            tokens.split(|token| matches!(token, TokenTree::Punct(mark) if mark.as_char() == ','));
        let arguments = arguments
            .filter(|tokens| !tokens.is_empty())
            .map(|tokens| TokenStream::from_iter(tokens.to_vec()).to_string());
        (path.trim() != "cfg_attr").then(|| Self {
            path: path.to_owned(),
            arguments: arguments.collect(),
        })
    }

    fn has(&self, argument: &str) -> bool {
        self.arguments.iter().any(|found| found == argument)
    }

    fn is_plain(&self) -> bool {
        let ours = [
            "branches",
            "state",
            "skip_all",
            "skip_ret",
            "no_wrap",
            "no_import",
        ];
        self.arguments
            .iter()
            .all(|argument| ours.contains(&argument.as_str()) || argument.starts_with("crate ="))
    }

    fn with(mut self, arguments: &[&str]) -> Self {
        for argument in arguments {
            if !self.has(argument) {
                self.arguments.push((*argument).to_owned());
            }
        }
        self
    }

    fn without(mut self, argument: &str) -> Self {
        self.arguments.retain(|found| found != argument);
        self
    }

    fn asking(self, detail: Detail) -> Self {
        self.with(detail.branches.then_some("branches").as_slice())
            .with(detail.state.then_some("state").as_slice())
    }

    fn text(&self) -> String {
        match self.arguments.as_slice() {
            [] => format!("#[{}]", self.path),
            arguments => format!("#[{}({})]", self.path, arguments.join(", ")),
        }
    }

    /// An attribute that brings in the `probe!` that its function calls is never withdrawn.
    fn ladder(self, is_async: bool, calls_macro: bool) -> Vec<Form> {
        let form = |attribute: &Self, lacks| Form {
            text: attribute.text() + " ",
            lacks,
        };
        let stateless = self.clone().without("state");
        let plain = stateless.clone().without("branches");
        let blind = plain.clone().with(&["skip_all", "skip_ret"]);
        let mut forms = vec![
            form(&self, ""),
            form(&stateless, "state"),
            form(
                &plain,
                if self.has("state") {
                    "state or branches"
                } else {
                    "branches"
                },
            ),
            form(&blind, "values"),
        ];
        forms.extend(
            (!is_async).then(|| form(&blind.with(&["no_wrap"]), "values, or `ok` and `err`")),
        );
        forms.extend((!calls_macro || self.has("no_import")).then(|| Form {
            text: String::new(),
            lacks: "anything",
        }));
        forms.dedup_by(|later, earlier| later.text == earlier.text);
        forms
    }
}
