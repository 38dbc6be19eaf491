//! The part of a site's lines that never changes, as JSON that is ready to copy.

use std::path::PathBuf;

use super::wire;
use crate::format::{Kind, On, Step};
use crate::json::quoted;

pub struct Shape {
    /// `,"event":…,"kind":"`
    pub before_kind: String,
    /// `","at":…`
    pub after_kind: String,
    /// Its named log, as an absolute path.
    pub log: Option<PathBuf>,
    pub forms: Vec<Form>,
    pub event: String,
    pub at: String,
}

/// One sort of record that a site writes, such as an entry, or one arm of a decision.
pub struct Form {
    pub kind: Kind,
    /// Members of `data` that are the same every time.
    pub fixed: String,
    /// `"key":` for each value.
    pub keys: Vec<String>,
}

impl Form {
    pub fn new(kind: Kind, keys: &[&str]) -> Self {
        Self {
            kind,
            fixed: String::new(),
            keys: keys
                .iter()
                .map(|key| quoted(key.trim_start_matches("r#")) + ":")
                .collect(),
        }
    }

    pub fn local(how: &str, name: &str) -> Self {
        Self {
            fixed: format!(r#""how":{},"name":{}"#, quoted(how), quoted(name)),
            ..Self::new(Kind::Local, &["value"])
        }
    }

    #[cfg(feature = "__cli")]
    pub fn is_turn(&self) -> bool {
        self.fixed.starts_with(r#""how":"turn""#)
    }

    pub fn wait(on: On, what: &str, step: Step) -> Self {
        let (on, step) = (on.as_str(), step.as_str());
        Self {
            fixed: format!(r#""on":"{on}","what":{},"step":"{step}""#, quoted(what)),
            ..Self::new(Kind::Wait, &["lock"])
        }
    }

    pub fn delay() -> Self {
        Self {
            fixed: format!(r#""on":"{}""#, On::Delay.as_str()),
            ..Self::new(Kind::Wait, &["point", "visit", "us"])
        }
    }

    /// A `select!` has no `id`, since only the decisions of `branches` are numbered.
    pub fn branch(decision: &str, id: Option<u32>, cond: &str, arm: &str, index: usize) -> Self {
        let decision = quoted(decision);
        let id = id.map(|id| format!(r#""id":{id},"#)).unwrap_or_default();
        let cond = quoted(cond);
        let arm = quoted(arm);
        let fixed =
            format!(r#""decision":{decision},{id}"cond":{cond},"arm":{arm},"index":{index}"#);
        Self {
            kind: Kind::Branch,
            fixed,
            keys: Vec::new(),
        }
    }
}

impl Shape {
    /// Says that formatting a value went wrong in this way, and how to leave the value out.
    pub fn warning(&self, form: usize, field: usize, trouble: &str) -> Option<String> {
        let form = self.forms.get(form)?;
        let key = match form.fixed.rsplit_once(r#""name":"#) {
            Some((_, name)) if form.kind == Kind::Local => name,
            _ => form.keys.get(field)?,
        };
        let key = key.trim_matches(|c| matches!(c, '"' | ':'));
        let skip = match key {
            "ret" => "skip_ret".into(),
            _ => format!("skip({key})"),
        };
        Some(format!(
            "the probe `{}` at {} {trouble} `{key}`, whose `Debug` may be waiting for a lock or \
             following a cycle; leave that value out, as with `{skip}`",
            self.event, self.at
        ))
    }

    pub fn new(event: String, at: String, log: Option<PathBuf>, forms: Vec<Form>) -> Self {
        let before_kind = format!(r#","event":{},"kind":""#, quoted(&event));
        Self {
            before_kind,
            after_kind: format!(r#"","at":{}"#, quoted(&at)),
            log,
            forms,
            event,
            at,
        }
    }

    pub fn pack(&self, out: &mut Vec<u8>) {
        wire::bytes(out, self.event.as_bytes());
        wire::bytes(out, self.at.as_bytes());
        let log = self.log.as_deref().unwrap_or("".as_ref());
        wire::bytes(out, log.to_string_lossy().as_bytes());
        for form in &self.forms {
            wire::bytes(out, form.kind.as_str().as_bytes());
            wire::bytes(out, form.fixed.as_bytes());
            wire::number(out, form.keys.len() as u64);
            for key in &form.keys {
                wire::bytes(out, key.as_bytes());
            }
        }
    }

    #[cfg(feature = "__cli")]
    pub fn unpack(input: &mut wire::Input<'_>) -> Option<Self> {
        let text = |input: &mut wire::Input<'_>| String::from_utf8(input.bytes()?.to_vec()).ok();
        let event = text(input)?;
        let at = text(input)?;
        let log = text(input)?;
        let mut forms = Vec::new();
        while let Some(kind) = text(input) {
            let kind = Kind::parse(&kind)?;
            let fixed = text(input)?;
            let keys = (0..input.number()?)
                .map(|_| text(input))
                .collect::<Option<_>>()?;
            forms.push(Form { kind, fixed, keys });
        }
        Some(Self::new(
            event,
            at,
            (!log.is_empty()).then(|| log.into()),
            forms,
        ))
    }
}

/// For [`Shape::warning`].
pub const STUCK: &str = "is stuck formatting";
