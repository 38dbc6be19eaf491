//! What a function's source says of the way that its calls can go, and of where its values come
//! from. Lines are those of the file.

mod flow;
mod visit;

use std::ops::RangeInclusive;

pub use self::flow::{Flow, REST};
use super::locals;
use super::outline::Function;

pub type Lines = RangeInclusive<usize>;

#[derive(Default)]
pub struct Body {
    pub lines: Option<Lines>,
    /// The names of the parameters by position, with `self`. A pattern has an empty one.
    pub parameters: Vec<String>,
    pub arms: Vec<Arm>,
    pub loops: Vec<Region>,
    /// The closures and `async` blocks inside it.
    pub inner: Vec<Region>,
    pub definitions: Vec<Definition>,
    /// Each comes after the calls in its arguments.
    pub calls: Vec<CallSite>,
    /// Its own `return`s, not those of its closures.
    pub returns: Vec<Return>,
    pub tail: Option<Spot>,
    /// What each statement, condition and arm works out.
    pub uses: Vec<(Lines, Flow)>,
}

/// An arm of a decision.
#[derive(Clone)]
pub struct Arm {
    /// The line of the decision's keyword, as its records have it.
    pub decision: usize,
    pub index: u64,
    pub lines: Lines,
    /// The lines that run only if it is taken.
    pub own_lines: Lines,
    pub test: Flow,
}

pub struct Region {
    /// The line of its first token.
    pub line: usize,
    pub lines: Lines,
    /// The lines that belong to nothing around it.
    pub own_lines: Lines,
}

/// A binding or an assignment.
pub struct Definition {
    pub line: usize,
    /// The variable or the place, without white space.
    pub name: String,
    pub flow: Flow,
    /// Where a binding can be seen. An assignment has none.
    pub scope: Option<Lines>,
    /// The variable and fields that it borrows mutably, as in `let row = &mut self.grid[y]`.
    pub borrows: Option<Vec<String>>,
}

#[derive(Clone)]
pub struct CallSite {
    pub line: usize,
    pub column: usize,
    /// The last part of the function's name.
    pub name: String,
    pub owner: Owner,
    /// A method's receiver comes first.
    pub arguments: Vec<Flow>,
}

/// What a call's source says of where its function is.
#[derive(Clone)]
pub enum Owner {
    /// It is a method of a type that is not written.
    Receiver,
    /// The part of its path before its name.
    Written(String),
    Unknown,
}

impl CallSite {
    /// Whether it reads like a call of a function in this type or module. `text.parse()` does not
    /// for `money::parse`.
    pub fn suits(&self, owner: &str) -> bool {
        match &self.owner {
            Owner::Receiver => owner.starts_with(char::is_uppercase),
            Owner::Written(written) => written == owner || written == "Self",
            Owner::Unknown => true,
        }
    }
}

pub struct Return {
    pub value: Spot,
    /// The innermost arm that it is in, as an index into the arms.
    pub arm: Option<usize>,
}

/// An expression that gives a result.
#[derive(Clone)]
pub struct Spot {
    pub line: usize,
    pub flow: Flow,
}

impl Body {
    /// That of a function, or of the closure or `async` block that starts on a line of it. It needs
    /// a thread with room to parse.
    pub fn of(text: &str, function: &Function, inner_at: Option<usize>) -> Option<Self> {
        let parsed = locals::parse(text, function)?;
        visit::body(&parsed, locals::first_line(text, function), inner_at)
    }

    pub fn definition(&self, line: usize, name: &str) -> Option<&Definition> {
        let name = without_spaces(name);
        let mut definitions = self.definitions.iter();
        definitions.rfind(|it| it.line == line && it.name == name)
    }

    /// Whether the variable that has this name on one line is out of sight on another.
    pub fn is_hidden(&self, name: &str, on: usize, from: usize) -> bool {
        let bindings = self.definitions.iter().filter(|it| it.name == name);
        let mut scopes = bindings.filter_map(|it| it.scope.as_ref());
        scopes.any(|scope| scope.contains(&on) && from > *scope.end())
    }

    /// What the smallest statement around a line works out.
    pub fn used_on(&self, line: usize) -> Option<&Flow> {
        let around = self.uses.iter().filter(|(lines, _)| lines.contains(&line));
        let smallest = around.min_by_key(|(lines, _)| lines.end() - lines.start());
        smallest.map(|(_, flow)| flow)
    }

    /// The innermost arm that holds a line.
    pub fn arm_around(&self, line: usize) -> Option<&Arm> {
        self.arms.iter().rfind(|arm| arm.own_lines.contains(&line))
    }

    pub fn is_inner(&self, line: usize) -> bool {
        self.inner.iter().any(|it| it.own_lines.contains(&line))
    }
}

fn without_spaces(text: &str) -> String {
    text.split_whitespace().collect()
}
