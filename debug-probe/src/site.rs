//! A place in the source that writes records. What never changes about it is worked out once, at
//! its first record.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use crate::format::{Kind, On, Step};
use crate::name::Name;
use crate::packed::shape::{Form, Shape};
use crate::redact::{Redactor, Secrecy};
use crate::settings::Settings;
use crate::shake::Point;
use crate::sys::Slot;

type Texts = &'static [&'static str];

/// The forms of a function's site.
pub const ENTER: usize = 0;
pub const EXIT: usize = 1;
/// The only form of an event's site, and of a local's.
pub const EVENT: usize = 0;

/// The first keys of every exit.
const ENDING: Texts = &["ret", "panic", "panic_at"];

/// One probe. The expansion keeps it in a `static`.
pub struct Site {
    probe: Probe,
    file: &'static str,
    line: u32,
    log: Option<&'static str>,
    reveal: Texts,
    prepared: Slot<Prepared>,
}

enum Probe {
    Function {
        name: Name,
        enter: Texts,
        watch: Texts,
    },
    Event {
        name: &'static str,
        keys: Texts,
    },
    Branch {
        function: &'static Site,
        id: u32,
        decision: &'static str,
        cond: &'static str,
        arms: Texts,
    },
    Local {
        function: &'static Site,
        how: &'static str,
        name: &'static str,
        /// The source text of what the value is made from.
        from: &'static str,
        only_scalars: bool,
    },
    /// A closure or an `async` block.
    Inner {
        function: &'static Site,
        name: &'static str,
        /// The source text of what its arguments are parts of.
        from: &'static str,
        enter: Texts,
    },
    /// Its forms are the steps of a wait, and then the arms of a `select!`.
    Wait {
        function: &'static Site,
        on: On,
        what: &'static str,
        /// How many waits of its function come before it with the same text.
        nth: u32,
        arms: Texts,
    },
}

/// What is worked out about a site at its first record.
pub struct Prepared {
    pub id: u32,
    pub shape: Shape,
    /// The fields of each form, in the order of its values.
    pub fields: Vec<Vec<Field>>,
    /// Under a schedule, one for each form. The form after them is that of a delay.
    pub points: Vec<Point>,
    /// The start time of the process whose spool holds the shape. A forked child has to send it
    /// again.
    pub spooled_by: AtomicU64,
}

/// How one key of a record is treated.
pub struct Field {
    pub secrecy: Secrecy,
    /// It is called `value` or the like, so the field before it may hold its real name.
    pub may_follow_its_name: bool,
    pub is_argument: bool,
    /// The time that its `Debug` has lately gone on running after the cut.
    pub overrun: AtomicU64,
}

impl Field {
    /// For a value of our own.
    fn plain() -> Self {
        Self {
            secrecy: Secrecy::Revealed,
            may_follow_its_name: false,
            is_argument: false,
            overrun: AtomicU64::new(0),
        }
    }
}

impl Site {
    /// The site of a probed function.
    pub const fn function(
        name: Name,
        file: &'static str,
        line: u32,
        log: Option<&'static str>,
        enter: Texts,
        watch: Texts,
        reveal: Texts,
    ) -> Self {
        Self {
            probe: Probe::Function { name, enter, watch },
            file,
            line,
            log,
            reveal,
            prepared: Slot::new(),
        }
    }

    /// The site of a `probe!`.
    pub const fn event(
        name: &'static str,
        file: &'static str,
        line: u32,
        log: Option<&'static str>,
        keys: Texts,
        reveal: Texts,
    ) -> Self {
        Self {
            probe: Probe::Event { name, keys },
            file,
            line,
            log,
            reveal,
            prepared: Slot::new(),
        }
    }

    /// The site of a decision in a probed function.
    pub const fn branch(
        function: &'static Site,
        line: u32,
        id: u32,
        decision: &'static str,
        cond: &'static str,
        arms: Texts,
    ) -> Self {
        let probe = Probe::Branch {
            function,
            id,
            decision,
            cond,
            arms,
        };
        Self::in_function(probe, line)
    }

    /// The site of a value in a probed function. Beside `unsafe` code it takes `only_scalars`,
    /// since any other value may lead to memory that is not yet set.
    pub const fn local(
        function: &'static Site,
        line: u32,
        how: &'static str,
        name: &'static str,
        from: &'static str,
        only_scalars: bool,
    ) -> Self {
        let probe = Probe::Local {
            function,
            how,
            name,
            from,
            only_scalars,
        };
        Self::in_function(probe, line)
    }

    /// The site of a closure or an `async` block. `name` follows that of its function.
    pub const fn inner(
        function: &'static Site,
        line: u32,
        name: &'static str,
        from: &'static str,
        enter: Texts,
    ) -> Self {
        let probe = Probe::Inner {
            function,
            name,
            from,
            enter,
        };
        Self::in_function(probe, line)
    }

    /// The site of a wait in a probed function.
    pub const fn wait(
        function: &'static Site,
        line: u32,
        on: On,
        what: &'static str,
        nth: u32,
        arms: Texts,
    ) -> Self {
        let probe = Probe::Wait {
            function,
            on,
            what,
            nth,
            arms,
        };
        Self::in_function(probe, line)
    }

    pub(crate) fn waits_on(&self) -> Option<On> {
        match self.probe {
            Probe::Wait { on, .. } => Some(on),
            _ => None,
        }
    }

    const fn in_function(probe: Probe, line: u32) -> Self {
        Self {
            probe,
            file: "",
            line,
            log: None,
            reveal: &[],
            prepared: Slot::new(),
        }
    }

    #[inline]
    pub(crate) fn takes_only_scalars(&self) -> bool {
        matches!(self.probe, Probe::Local { only_scalars, .. } if only_scalars)
    }

    #[inline]
    pub(crate) fn prepared(&self, settings: &Settings) -> &'static Prepared {
        self.prepared
            .get()
            .unwrap_or_else(|| self.prepare(settings))
    }

    #[cold]
    fn prepare(&self, settings: &Settings) -> &'static Prepared {
        static NEXT_ID: AtomicU32 = AtomicU32::new(1);
        let redactor = &settings.redactor;
        let (owner, event) = self.owner();
        let at = format!("{}:{}", owner.file.replace('\\', "/"), self.line);
        let mut forms = Vec::new();
        let mut fields = Vec::new();
        let is_from_a_secret = match self.probe {
            Probe::Local { from, .. } | Probe::Inner { from, .. } => redactor.reads_a_secret(from),
            _ => false,
        };
        let field = |key: &str, kind| {
            let mut field = owner.field(key, kind, &event, redactor);
            // A key that is code, as that of a watch is, says what its value is made from.
            let is_code = key.contains(['(', '[']);
            let is_secret = is_from_a_secret || (is_code && redactor.reads_a_secret(key));
            if is_secret && field.secrecy != Secrecy::Revealed && !key.starts_with("panic") {
                field.secrecy = Secrecy::Secret;
            }
            field
        };
        let mut add = |kind, keys: &[&str]| {
            forms.push(Form::new(kind, keys));
            fields.push(keys.iter().map(|key| field(key, kind)).collect());
        };
        match self.probe {
            Probe::Function { enter, watch, .. } => {
                add(Kind::Enter, enter);
                add(Kind::Exit, &[ENDING, watch].concat());
            }
            Probe::Inner { enter, .. } => {
                add(Kind::Enter, enter);
                add(Kind::Exit, ENDING);
            }
            Probe::Local { how, name, .. } => {
                forms.push(Form::local(how, name));
                fields.push(vec![field(name, Kind::Local)]);
            }
            Probe::Event { keys, .. } => add(Kind::Event, keys),
            Probe::Branch {
                id,
                decision,
                cond,
                arms,
                ..
            } => {
                for (index, arm) in arms.iter().enumerate() {
                    forms.push(Form::branch(decision, Some(id), cond, arm, index));
                }
            }
            Probe::Wait { on, what, arms, .. } => {
                for &step in Step::ALL {
                    forms.push(Form::wait(on, what, step));
                    fields.push(vec![Field::plain()]);
                }
                for (index, arm) in arms.iter().enumerate() {
                    forms.push(Form::branch(On::Select.as_str(), None, "", arm, index));
                }
            }
        }
        let points = self.points(&event, &forms, settings);
        if !points.is_empty() {
            forms.push(Form::delay());
        }
        let log = owner
            .log
            .map(|log| settings.working_dir.join(log))
            .filter(|log| *log != settings.log);
        let shape = Shape::new(event, at, log, forms);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        self.prepared.fill(Prepared {
            id,
            shape,
            fields,
            points,
            spooled_by: AtomicU64::new(0),
        })
    }

    /// A local has none, since its records may be held back.
    fn points(&self, event: &str, forms: &[Form], settings: &Settings) -> Vec<Point> {
        let (nth, schedule) = match (&self.probe, &settings.schedule) {
            (Probe::Local { .. }, _) | (_, None) => return Vec::new(),
            (Probe::Wait { nth, .. }, Some(schedule)) => (nth.to_string(), schedule),
            (_, Some(schedule)) => (String::new(), schedule),
        };
        let point =
            |form: &Form| Point::new(&[event, form.kind.as_str(), &form.fixed, &nth], schedule);
        forms.iter().map(point).collect()
    }

    /// The site whose file and log this one shares, and its event name.
    fn owner(&self) -> (&Site, String) {
        match &self.probe {
            Probe::Function { name, .. } => (self, name.resolve()),
            Probe::Event { name, .. } => (self, String::from(*name)),
            Probe::Branch { function, .. }
            | Probe::Local { function, .. }
            | Probe::Wait { function, .. } => function.owner(),
            Probe::Inner { function, name, .. } => {
                let (owner, event) = function.owner();
                (owner, format!("{event}::{name}"))
            }
        }
    }

    fn field(&self, key: &str, kind: Kind, event: &str, redactor: &Redactor) -> Field {
        let is_called_value = matches!(key, "value" | "val" | "v");
        // A function's name says what it returns, and what the `value` of `set_password` is.
        let event = event.split("::{").next().unwrap_or(event);
        let function = event.rsplit(':').next().unwrap_or(event);
        let is_named_by_function =
            (kind == Kind::Exit && key == "ret") || (kind == Kind::Enter && is_called_value);
        let name = if is_named_by_function { function } else { key };
        let revealed = self
            .reveal
            .iter()
            .any(|shown| shown.trim_start_matches("r#") == key.trim_start_matches("r#"));
        // The text that goes into `Password::new` and comes out of `Password::expose` is the
        // password.
        let is_secret_type =
            |owner: &str| owner.starts_with(char::is_uppercase) && redactor.names_a_secret(owner);
        let in_secret_type =
            !key.starts_with("panic") && event.rsplit("::").nth(1).is_some_and(is_secret_type);
        Field {
            secrecy: match redactor.secrecy(name) {
                _ if revealed => Secrecy::Revealed,
                Secrecy::Plain | Secrecy::Key | Secrecy::Token if in_secret_type => {
                    Secrecy::Password
                }
                secrecy => secrecy,
            },
            may_follow_its_name: is_called_value,
            is_argument: kind == Kind::Enter,
            overrun: AtomicU64::new(0),
        }
    }
}
