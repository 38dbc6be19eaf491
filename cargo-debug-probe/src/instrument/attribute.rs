//! A probe attribute, and the weaker forms to fall back on where it does not compile.

use proc_macro2::{TokenStream, TokenTree};

use super::Detail;
use super::spelling::Spelling;
use crate::source::outline::{Function, RUNTIME};
use crate::source::sites::Depth;

const BRANCHES: &str = "branches";
const STATE: &str = "state";
const LOCALS: &str = "locals";
const WAITS: &str = "waits";
/// The start of the argument that lists the sites of `locals` which do not compile.
const SKIP_SITES: &str = "skip_sites(";
const SKIP_ALL: &str = "skip_all";
const SKIP_RET: &str = "skip_ret";
const NO_WRAP: &str = "no_wrap";
const NO_IMPORT: &str = "no_import";
const NO_CLOSURE: &str = "no_closure";
/// The start of the argument that gives the function's name as it is written.
const WRITTEN_AS: &str = "written_as =";
/// The start of the argument that gives the runtime's name.
const CRATE: &str = "crate =";

/// One way to write a function's probe.
pub struct Form {
    /// Empty where the probe is withdrawn.
    pub text: String,
    /// What it does not record, to follow the words "does not record".
    pub lacks: String,
    pub depth: Depth,
}

impl Form {
    pub fn withdrawn() -> Self {
        Self {
            text: String::new(),
            lacks: "anything".into(),
            depth: Depth::Calls,
        }
    }

    pub fn is_probe(&self) -> bool {
        !self.text.is_empty()
    }

    /// Its text, without the sites of `locals` that have these numbers.
    pub fn without_sites(&self, numbers: &[usize]) -> String {
        if numbers.is_empty() || self.depth < Depth::Locals {
            return self.text.clone();
        }
        let numbers: Vec<_> = numbers.iter().map(usize::to_string).collect();
        let numbers = numbers.join(", ");
        match self.text.split_once(SKIP_SITES) {
            Some((before, earlier)) => format!("{before}{SKIP_SITES}{numbers}, {earlier}"),
            None => (self.text).replacen(LOCALS, &format!("{LOCALS}, {SKIP_SITES}{numbers})"), 1),
        }
    }
}

#[derive(Clone)]
pub struct Attribute {
    path: String,
    arguments: Vec<String>,
}

impl Attribute {
    pub fn new(spelling: &Spelling) -> Self {
        let krate = &spelling.krate;
        let mut arguments = Vec::new();
        if krate != RUNTIME {
            arguments.push(format!("{CRATE} {krate}"));
        }
        Self {
            path: format!("{}::probe", spelling.path()),
            arguments,
        }
    }

    /// The same attribute, fit to stand beside the other macros of this function.
    pub fn suited_to(mut self, function: &Function) -> Self {
        if function.is_mocked {
            self.path = self.path.replace("::probe", "::mocked::instrument");
        }
        if function.may_be_renamed {
            self.arguments
                .push(format!("{WRITTEN_AS} {}", function.own_name()));
        }
        self
    }

    /// The same attribute, but the body does not move into a closure.
    pub fn without_closure(&self) -> Self {
        self.with(NO_CLOSURE)
    }

    /// `None` for a probe under `cfg_attr`.
    pub fn parse(written: &str) -> Option<Self> {
        let inside = written.strip_prefix("#[")?.strip_suffix(']')?;
        let (path, list) = match inside.split_once('(') {
            Some((path, rest)) => (path, rest.trim_end().strip_suffix(')')?),
            None => (inside, ""),
        };
        if path.trim() == "cfg_attr" {
            return None;
        }
        let tokens: Vec<_> = list.parse::<TokenStream>().ok()?.into_iter().collect();
        let arguments = tokens
            .split(|token| matches!(token, TokenTree::Punct(mark) if mark.as_char() == ','))
            .filter(|tokens| !tokens.is_empty())
            .map(|tokens| TokenStream::from_iter(tokens.to_vec()).to_string())
            .map(|argument| argument.replace(" (", "(").replace(" ,", ","));
        Some(Self {
            path: path.to_owned(),
            arguments: arguments.collect(),
        })
    }

    pub fn text(&self) -> String {
        match self.arguments.as_slice() {
            [] => format!("#[{}]", self.path),
            arguments => format!("#[{}({})]", self.path, arguments.join(", ")),
        }
    }

    /// Whether `add` could have written all of its arguments.
    pub fn has_only_our_arguments(&self) -> bool {
        let flags = [
            BRANCHES, STATE, LOCALS, WAITS, SKIP_ALL, SKIP_RET, NO_WRAP, NO_IMPORT, NO_CLOSURE,
        ];
        self.arguments.iter().all(|argument| {
            flags.contains(&argument.as_str())
                || argument.starts_with(SKIP_SITES)
                || argument.starts_with(CRATE)
                || argument.starts_with(WRITTEN_AS)
        })
    }

    pub fn depth(&self) -> Depth {
        if self.has(LOCALS) {
            Depth::Locals
        } else if self.has(BRANCHES) {
            Depth::Branches
        } else {
            Depth::Calls
        }
    }

    pub fn records_no_values(&self) -> bool {
        self.has(SKIP_ALL) && self.has(SKIP_RET)
    }

    /// The same attribute, but it does not bring our `probe!` into the function.
    pub fn without_import(&self) -> Self {
        self.with(NO_IMPORT)
    }

    /// The same attribute, recording this detail too.
    pub fn asking(&self, detail: Detail) -> Self {
        let mut attribute = self.clone();
        attribute.arguments.extend(self.missing(detail));
        attribute
    }

    /// `written` is this attribute as its author laid it out. The result keeps that layout and
    /// records this detail too, or is `None` if nothing is missing.
    pub fn extend_written(&self, written: &str, detail: Detail) -> Option<String> {
        let missing = self.missing(detail).join(", ");
        if missing.is_empty() {
            return None;
        }
        Some(match written.split_once('(') {
            Some((path, rest)) if self.arguments.is_empty() => format!("{path}({missing}{rest}"),
            Some((path, rest)) => format!("{path}({missing}, {rest}"),
            None => format!("{}({missing})]", written.strip_suffix(']')?),
        })
    }

    /// Its forms from the strongest to the weakest, each with a space to part it from the function.
    ///
    /// An attribute that brings in the `probe!` that its function calls is never withdrawn.
    pub fn forms(&self, is_async: bool, calls_macro: bool) -> Vec<Form> {
        let form = |attribute: &Self, lacks: &str| Form {
            text: attribute.text() + " ",
            lacks: lacks.into(),
            depth: attribute.depth(),
        };
        let mut steps = vec![self.clone(), self.without(STATE)];
        let mut weaker = self.without(WAITS);
        if self.has(WAITS) {
            steps.extend([weaker.clone(), weaker.without(STATE)]);
        }
        if self.has(LOCALS) {
            weaker = weaker.without(LOCALS).with(BRANCHES);
            weaker.arguments.retain(|it| !it.starts_with(SKIP_SITES));
            steps.extend([weaker.clone(), weaker.without(STATE)]);
        }
        let plain = weaker.without(STATE).without(BRANCHES);
        let valueless = plain.with(SKIP_ALL).with(SKIP_RET);
        steps.push(plain);
        let mut forms: Vec<_> = steps.iter().map(|it| form(it, &self.lost_in(it))).collect();
        forms.push(form(&valueless, "values"));
        if !is_async {
            forms.push(form(&valueless.with(NO_WRAP), "values, or `ok` and `err`"));
        }
        if !calls_macro || self.has(NO_IMPORT) {
            forms.push(Form::withdrawn());
        }
        forms.dedup_by(|later, earlier| later.text == earlier.text);
        forms
    }

    /// What it records and a weaker one does not, as in "locals, state or branches".
    fn lost_in(&self, weaker: &Self) -> String {
        let records = |attribute: &Self, what| match what {
            BRANCHES => attribute.depth() >= Depth::Branches,
            _ => attribute.has(what),
        };
        let mut lost = vec![LOCALS, STATE, WAITS, BRANCHES];
        lost.retain(|what| records(self, what) && !records(weaker, what));
        match lost.split_last() {
            Some((last, others @ [_, ..])) => format!("{} or {last}", others.join(", ")),
            _ => lost.concat(),
        }
    }

    fn has(&self, argument: &str) -> bool {
        self.arguments.iter().any(|found| found == argument)
    }

    /// The arguments that it needs in order to record this detail.
    fn missing(&self, detail: Detail) -> Vec<String> {
        let mut missing = Vec::new();
        for (argument, is_asked) in [
            (BRANCHES, detail.branches),
            (STATE, detail.state),
            (LOCALS, detail.locals),
            (WAITS, detail.waits),
        ] {
            if is_asked && !self.has(argument) {
                missing.push(argument.to_owned());
            }
        }
        missing
    }

    fn with(&self, argument: &str) -> Self {
        let mut attribute = self.clone();
        if !self.has(argument) {
            attribute.arguments.push(argument.to_owned());
        }
        attribute
    }

    fn without(&self, argument: &str) -> Self {
        let mut attribute = self.clone();
        attribute.arguments.retain(|found| found != argument);
        attribute
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ALL: Detail = Detail {
        branches: true,
        state: true,
        locals: false,
        waits: false,
    };

    fn texts(forms: Vec<Form>) -> Vec<String> {
        forms.into_iter().map(|form| form.text).collect()
    }

    #[test]
    fn each_form_records_less_than_the_one_before() {
        let spelling = Spelling {
            krate: RUNTIME.into(),
            ..Spelling::default()
        };
        let attribute = Attribute::new(&spelling).asking(ALL);
        let expected = [
            "#[debug_probe::probe(branches, state)] ",
            "#[debug_probe::probe(branches)] ",
            "#[debug_probe::probe] ",
            "#[debug_probe::probe(skip_all, skip_ret)] ",
            "#[debug_probe::probe(skip_all, skip_ret, no_wrap)] ",
            "",
        ];
        assert_eq!(texts(attribute.forms(false, false)), expected);
        assert_eq!(texts(attribute.forms(true, true)), expected[..4]);
    }

    #[test]
    fn a_hand_written_attribute_keeps_its_layout_when_it_is_extended() {
        for (written, extended) in [
            ("#[probe]", Some("#[probe(branches, state)]")),
            ("#[probe( )]", Some("#[probe(branches, state )]")),
            (
                "#[probe(state,skip(a))]",
                Some("#[probe(branches, state,skip(a))]"),
            ),
            ("#[probe(state, branches)]", None),
        ] {
            let attribute = Attribute::parse(written).unwrap();
            assert_eq!(attribute.extend_written(written, ALL).as_deref(), extended);
        }
    }
}
