//! What each kind of record holds. A hand-written or damaged log may lack any key, so most parts
//! are optional.

use std::borrow::Cow;

use super::{Json, Kind, On, Outcome, Wait};

/// The key of an exit's result.
pub const RESULT: &str = "ret";
/// The key of an exit's panic message.
pub const PANIC: &str = "panic";
/// The key of the line at which a panic began. It is no value of the call's.
const PANIC_AT: &str = "panic_at";

#[derive(Clone, Copy, Debug)]
pub enum Payload<'a> {
    Enter(Enter<'a>),
    Exit(Exit<'a>),
    Event(Event<'a>),
    Branch(Branch<'a>),
    Local(Local<'a>),
    Wait(Wait<'a>),
}

/// A call of a probed function began.
#[derive(Clone, Copy, Debug)]
pub struct Enter<'a> {
    /// The call's number in its process.
    pub call: Option<u64>,
    /// The number of the probed call that made it.
    pub parent: Option<u64>,
    /// In place of a parent, the number of the call that started its thread or its task.
    pub spawned_by: Option<u64>,
    /// The arguments, and the watched values as they were before the call.
    pub arguments: Json<'a>,
}

/// A call ended.
#[derive(Clone, Copy, Debug)]
pub struct Exit<'a> {
    pub call: Option<u64>,
    pub parent: Option<u64>,
    pub outcome: Option<Outcome>,
    /// How long the call took.
    pub ns: Option<u64>,
    /// The result or the panic message, and the watched values.
    pub data: Json<'a>,
}

/// A `probe!` fired.
#[derive(Clone, Copy, Debug)]
pub struct Event<'a> {
    /// The number of the call that it is in.
    pub within: Option<u64>,
    pub fields: Json<'a>,
}

/// A decision took one of its arms.
#[derive(Clone, Copy, Debug)]
pub struct Branch<'a> {
    /// The number of the call that it is in.
    pub within: Option<u64>,
    pub data: Json<'a>,
}

/// A value inside a call, or a turn of one of its loops.
#[derive(Clone, Copy, Debug)]
pub struct Local<'a> {
    /// The number of the call that it is in.
    pub within: Option<u64>,
    pub data: Json<'a>,
}

/// Why a local was recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum How {
    /// A pattern bound it.
    Bind,
    Assign,
    /// A call may have changed it.
    Change,
    /// A condition is about to compare it.
    Operand,
    /// A pattern is about to be tried on it.
    Tested,
    /// The value is the number of a loop's turn, from 1.
    Turn,
}

/// The construct that made a decision.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Decision<'a> {
    /// The `?` operator.
    Try,
    LetElse,
    /// One that opens with this word: `if`, `match` or `select`.
    Keyword(Cow<'a, str>),
}

impl<'a> Payload<'a> {
    /// The word that the log has for it. To tell the kinds apart, match on the payload.
    pub fn kind(self) -> Kind {
        match self {
            Self::Enter(_) => Kind::Enter,
            Self::Exit(_) => Kind::Exit,
            Self::Event(_) => Kind::Event,
            Self::Branch(_) => Kind::Branch,
            Self::Local(_) => Kind::Local,
            Self::Wait(_) => Kind::Wait,
        }
    }

    pub fn data(self) -> Json<'a> {
        match self {
            Self::Enter(enter) => enter.arguments,
            Self::Exit(exit) => exit.data,
            Self::Event(event) => event.fields,
            Self::Branch(branch) => branch.data,
            Self::Local(local) => local.data,
            Self::Wait(wait) => wait.data,
        }
    }

    /// The values that it records, by name. Data that is not an object is one field, `value`.
    pub fn fields(self) -> impl Iterator<Item = (Cow<'a, str>, Json<'a>)> {
        let local = self.as_local();
        let data = if local.is_some() || self.as_wait().is_some() {
            Json::EMPTY
        } else {
            self.data()
        };
        let is_exit = self.as_exit().is_some();
        let fields = data
            .fields()
            .filter(move |(key, _)| !is_exit || key != PANIC_AT);
        fields.chain(local.and_then(|local| Some((local.name(), local.value()?))))
    }

    /// Whether it is the start or the end of a call.
    pub fn is_call(self) -> bool {
        match self {
            Self::Enter(_) | Self::Exit(_) => true,
            Self::Event(_) | Self::Branch(_) | Self::Local(_) | Self::Wait(_) => false,
        }
    }

    /// Whether it begins a turn of a loop.
    pub fn is_turn(self) -> bool {
        self.as_local().is_some_and(|it| it.how() == How::Turn)
    }

    pub fn as_enter(self) -> Option<Enter<'a>> {
        let Self::Enter(enter) = self else {
            return None;
        };
        Some(enter)
    }

    pub fn as_exit(self) -> Option<Exit<'a>> {
        let Self::Exit(exit) = self else { return None };
        Some(exit)
    }

    pub fn as_event(self) -> Option<Event<'a>> {
        let Self::Event(event) = self else {
            return None;
        };
        Some(event)
    }

    pub fn as_branch(self) -> Option<Branch<'a>> {
        let Self::Branch(branch) = self else {
            return None;
        };
        Some(branch)
    }

    pub fn as_local(self) -> Option<Local<'a>> {
        let Self::Local(local) = self else {
            return None;
        };
        Some(local)
    }

    pub fn as_wait(self) -> Option<Wait<'a>> {
        let Self::Wait(wait) = self else { return None };
        Some(wait)
    }
}

impl<'a> Exit<'a> {
    /// What the call returned. Of a `Result` this is the value or the error inside, and `()` has
    /// none.
    pub fn result(self) -> Option<Json<'a>> {
        self.data.get(RESULT)
    }

    pub fn panic_message(self) -> Option<Json<'a>> {
        self.data.get(PANIC)
    }

    /// The `path:line` at which the panic began, which may be in a callee.
    pub fn panic_at(self) -> Option<Cow<'a, str>> {
        self.data.get(PANIC_AT)?.as_str()
    }

    /// The watched values as they were after the call.
    pub fn watched(self) -> impl Iterator<Item = (Cow<'a, str>, Json<'a>)> {
        self.data
            .members()
            .filter(|(key, _)| key != RESULT && key != PANIC && key != PANIC_AT)
    }

    /// Whether the call returned `Err` or panicked.
    pub fn failed(self) -> bool {
        matches!(self.outcome, Some(Outcome::Err | Outcome::Panic))
    }

    /// Whether the result is `None`, on its own or inside a `Result`.
    pub fn result_is_none(self) -> bool {
        self.result().is_some_and(Json::is_none)
    }
}

impl<'a> Local<'a> {
    /// A word that a later version adds reads as a change.
    pub fn how(self) -> How {
        match self.data.get("how").and_then(Json::as_str).as_deref() {
            Some("bind") => How::Bind,
            Some("assign") => How::Assign,
            Some("operand") => How::Operand,
            Some("tested") => How::Tested,
            Some("turn") => How::Turn,
            _ => How::Change,
        }
    }

    /// A variable's name, or an expression's source text.
    pub fn name(self) -> Cow<'a, str> {
        self.data.get("name").map(Json::text).unwrap_or_default()
    }

    pub fn value(self) -> Option<Json<'a>> {
        self.data.get("value")
    }
}

impl<'a> Branch<'a> {
    pub fn decision(self) -> Decision<'a> {
        let word = self.text("decision");
        match &*word {
            "try" => Decision::Try,
            "let_else" => Decision::LetElse,
            _ => Decision::Keyword(word),
        }
    }

    /// Whether it is the arm that won a `select!`, which comes with `waits`.
    pub fn is_select(self) -> bool {
        self.text("decision") == On::Select.as_str()
    }

    /// The decision's number in its function.
    pub fn id(self) -> Option<u64> {
        self.data.get("id")?.as_u64()
    }

    /// The source text of what was tested.
    pub fn condition(self) -> Cow<'a, str> {
        self.text("cond")
    }

    /// The decision as the source has it, such as `if n > 3` or `parse(text)?`.
    pub fn written(self) -> String {
        let condition = self.condition();
        match self.decision() {
            Decision::Try => format!("{}?", condition.trim_end_matches('?')),
            Decision::LetElse => format!("let {} else", condition.trim_start_matches("let ")),
            Decision::Keyword(keyword) => format!("{keyword} {condition}").trim_end().into(),
        }
    }

    /// The arm that ran, such as `else` or `Some(x)`.
    pub fn arm(self) -> Cow<'a, str> {
        self.text("arm")
    }

    /// The number of that arm, from 0.
    pub fn arm_index(self) -> Option<u64> {
        self.data.get("index")?.as_u64()
    }

    fn text(self, key: &str) -> Cow<'a, str> {
        self.data.get(key).map(Json::text).unwrap_or_default()
    }
}
