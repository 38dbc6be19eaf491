//! The records of one call, read through the index.

use anyhow::Result;
use serde::Serialize;

use super::index::{CallNumber, Index, LineNumber};
use crate::logs::sources::path_and_line;
use crate::trace::address::Address;
use crate::trace::record::{self, Wait};
use crate::trace::record::{Decision, Exit, How, Json, Line, Outcome, PANIC, Payload, RESULT};
use crate::trace::record::{Place, Record, Time, Unescaped};

/// How many records are read at each end of a longer call.
const RECORDS_AT_AN_END: usize = 1500;
/// The name under which a call lists the wait that it was in.
pub const WAITING_IN: &str = "waiting_in";

/// Which of a call's records to read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Window {
    All,
    Ends,
    /// The ends of what it did up to this line of the log, and with it.
    UpTo(LineNumber),
}

pub struct Call {
    pub address: Address,
    pub caller: Option<CallNumber>,
    pub spawner: Option<CallNumber>,
    pub path: String,
    /// The line of its name.
    pub line: usize,
    pub test: Option<String>,
    /// The line of the log that has its start.
    pub began: LineNumber,
    pub steps: Vec<Step>,
    /// `None` if the window has no end of it.
    pub ending: Option<Ending>,
    /// How many records between the two ends were not read.
    pub unread: usize,
}

#[derive(Clone)]
pub struct Step {
    /// In the source. For a callee, it is 0 until the call has been found there.
    pub line: usize,
    pub logged: LineNumber,
    pub what: What,
}

#[derive(Clone)]
pub enum What {
    Value(Recorded),
    Branch(Taken),
    Callee(Callee),
}

#[derive(Clone)]
pub struct Recorded {
    pub role: Role,
    pub name: String,
    json: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Argument,
    Local(How),
    /// A field of a `probe!` or a `--watch`.
    Event,
    /// What it was waiting in when its records end.
    Waiting,
    Result,
    /// A watched value, as the call left it.
    State,
}

#[derive(Clone)]
pub struct Taken {
    /// Such as `if n > 3`.
    pub decision: String,
    pub arm: String,
    pub index: u64,
    pub is_try: bool,
}

#[derive(Clone)]
pub struct Callee {
    pub number: CallNumber,
    pub address: Address,
    pub ending: Option<Ending>,
    /// The names of its watched values that it left otherwise than it got them.
    pub changed: Vec<String>,
    /// Where the source has this call, as an index into its body's calls.
    pub site: Option<usize>,
}

#[derive(Clone, Serialize)]
pub struct Ending {
    #[serde(serialize_with = "word")]
    pub outcome: Outcome,
    /// The JSON of its result or of its panic's message.
    #[serde(skip)]
    answer: Option<String>,
    pub panic_at: Option<String>,
}

impl Recorded {
    pub fn json(&self) -> Json<'_> {
        Json::from_raw(&self.json)
    }
}

impl Step {
    pub fn value(&self) -> Option<&Recorded> {
        match &self.what {
            What::Value(value) => Some(value),
            What::Branch(_) | What::Callee(_) => None,
        }
    }

    pub fn taken(&self) -> Option<&Taken> {
        match &self.what {
            What::Branch(taken) => Some(taken),
            What::Value(_) | What::Callee(_) => None,
        }
    }

    pub fn callee(&self) -> Option<&Callee> {
        match &self.what {
            What::Callee(callee) => Some(callee),
            What::Value(_) | What::Branch(_) => None,
        }
    }

    /// The number of the loop's turn that it begins.
    pub fn turn(&self) -> Option<u64> {
        let turn = self
            .value()
            .filter(|it| it.role == Role::Local(How::Turn))?;
        turn.json().as_u64()
    }

    pub fn has_role(&self, role: Role) -> bool {
        self.value().is_some_and(|value| value.role == role)
    }
}

impl Ending {
    fn of(exit: Exit<'_>) -> Self {
        let answer = exit.result().or(exit.panic_message());
        Self {
            outcome: exit.outcome.unwrap_or(Outcome::Return),
            answer: answer.map(|json| json.raw().to_owned()),
            panic_at: exit.panic_at().map(String::from),
        }
    }

    pub fn answer(&self) -> Option<Json<'_>> {
        self.answer.as_deref().map(Json::from_raw)
    }
}

impl Call {
    pub fn read(index: &Index, number: CallNumber, window: Window) -> Result<Self> {
        let row = index.call(number)?;
        let mut lines = index.members(row.members)?;
        if let Window::UpTo(last) = window {
            lines.truncate(lines.partition_point(|&line| line <= last));
        }
        let mut call = Self {
            address: row.address,
            caller: row.caller,
            spawner: row.spawner,
            path: String::new(),
            line: 0,
            test: None,
            began: lines.first().copied().unwrap_or(0),
            steps: Vec::new(),
            ending: None,
            unread: 0,
        };
        if !matches!(window, Window::All) && lines.len() > 2 * RECORDS_AT_AN_END {
            let middle = RECORDS_AT_AN_END..lines.len() - RECORDS_AT_AN_END;
            call.unread = lines.drain(middle).len();
        }
        for logged in lines {
            let line = index.line(logged)?;
            match line.call.filter(|&owner| owner != number) {
                Some(callee) => call.add_callee(index, callee, logged, &line.text)?,
                None => drop(with_record(&line.text, |record| call.add(record, logged))),
            }
        }
        Ok(call)
    }

    fn add(&mut self, record: &Record<'_>, logged: LineNumber) {
        let (path, line) = record.at.and_then(path_and_line).unwrap_or_default();
        let role = match record.payload {
            Payload::Enter(_) => {
                self.path = path.to_owned();
                self.line = line;
                self.test = record.test.map(String::from);
                Role::Argument
            }
            Payload::Exit(exit) => {
                self.ending = Some(Ending::of(exit));
                Role::State
            }
            Payload::Event(_) => Role::Event,
            Payload::Local(local) => Role::Local(local.how()),
            Payload::Wait(wait) => return self.add_wait(wait, line, logged),
            Payload::Branch(branch) => {
                let what = What::Branch(Taken {
                    decision: branch.written(),
                    arm: branch.arm().into(),
                    index: branch.arm_index().unwrap_or(0),
                    is_try: branch.decision() == Decision::Try,
                });
                return self.steps.push(Step { line, logged, what });
            }
        };
        for (name, json) in record.fields() {
            let is_answer = role == Role::State && (name == RESULT || name == PANIC);
            let what = What::Value(Recorded {
                role: if is_answer { Role::Result } else { role },
                name: name.into(),
                json: json.raw().to_owned(),
            });
            // An event of a function that has no probe is in another file, or far from this one.
            let line = if path == self.path { line } else { 0 };
            self.steps.push(Step { line, logged, what });
        }
    }

    /// Only a wait that has not ended is a step.
    fn add_wait(&mut self, wait: Wait<'_>, line: usize, logged: LineNumber) {
        let json = serde_json::Value::from(wait.what()).to_string();
        let is_it = |value: &Recorded| value.role == Role::Waiting && value.json == json;
        match wait.step() {
            Some(record::Step::Begin) => {
                let what = What::Value(Recorded {
                    role: Role::Waiting,
                    name: WAITING_IN.into(),
                    json,
                });
                self.steps.push(Step { line, logged, what });
            }
            Some(record::Step::Release | record::Step::Run) | None => {}
            Some(_) => {
                let begun = self
                    .steps
                    .iter()
                    .rposition(|it| it.value().is_some_and(is_it));
                begun.map(|at| self.steps.remove(at));
            }
        }
    }

    /// `start` is the text of its first record.
    fn add_callee(
        &mut self,
        index: &Index,
        number: CallNumber,
        logged: LineNumber,
        start: &str,
    ) -> Result<()> {
        let row = index.call(number)?;
        let mut ending = None;
        let mut changed = Vec::new();
        for last in index.members(row.members.end.saturating_sub(1)..row.members.end)? {
            with_record(&index.line(last)?.text, |record| {
                let exit = record.payload.as_exit()?;
                ending = Some(Ending::of(exit));
                with_record(start, |enter| changed = changed_since(enter, exit))
            });
        }
        let what = What::Callee(Callee {
            number,
            address: row.address,
            ending,
            changed,
            site: None,
        });
        self.steps.push(Step {
            line: 0,
            logged,
            what,
        });
        Ok(())
    }
}

fn changed_since(enter: &Record<'_>, exit: Exit<'_>) -> Vec<String> {
    let mut names = Vec::new();
    for (name, after) in exit.watched() {
        if enter.field(&name).is_some_and(|before| before != after) {
            names.push(name.into());
        }
    }
    names
}

/// Lends the record of a line. Where a torn one comes before it, the last is the whole one.
pub fn with_record<T>(line: &str, read: impl FnOnce(&Record<'_>) -> T) -> Option<T> {
    let mut room = Unescaped::default();
    for start in [0, line.rfind("{\"ts\":").unwrap_or(0)] {
        let text = line[start..].trim_start();
        if let Ok(parsed) = Line::parse(text, &mut room, Time::default(), Place::default()) {
            return Some(read(&parsed.record(0)?));
        }
    }
    None
}

fn word<S: serde::Serializer>(outcome: &Outcome, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(outcome.as_str())
}
