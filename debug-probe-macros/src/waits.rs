//! Finds where a body may wait, take a lock or start other work, for `waits`.
//!
//! Tokens do not tell types, so a wait is known by its name, and the runtime tells a lock by its
//! type. `survey` reads the body as it was written. `rewrite` comes after `locals` and `branches`,
//! so that their numbers and texts stay as they are, and finds each wait again by its token.

mod arguments;
mod guard;
mod names;
mod rewrite;
mod survey;

use std::collections::HashMap;

use proc_macro2::Span;

pub use self::names::may_name_a_wait;
pub use self::rewrite::instrument;
pub use self::survey::survey;

/// The waits of one body.
#[derive(Default)]
pub struct Waits {
    by_token: HashMap<Token, Wait>,
    /// For a `let` that binds a guard or a `drop` of it, the token of the lock.
    locks: HashMap<Token, Token>,
}

/// Stands for one token of the source. Spans cannot be compared, but they print where they are.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Token(String);

struct Wait {
    sort: Sort,
    span: Span,
    /// The source text of what it waits for.
    what: String,
    /// How many earlier waits have the same text.
    nth: u32,
    /// How many earlier waits there are.
    number: usize,
    /// It has a time limit, or it only tries.
    may_fail: bool,
}

#[derive(Clone, PartialEq)]
enum Sort {
    Lock {
        on: Access,
        guard: Fate,
        is_awaited: bool,
    },
    Condvar,
    Await,
    /// With the text of each arm.
    Select(Vec<String>),
    /// A macro with an `.await` inside it.
    Macro,
    Call,
    Touch,
    /// A call that runs its arguments elsewhere, once.
    Spawn,
    /// A method of a parallel iterator, which runs its closures many times.
    Parallel,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Lock,
    Read,
    Write,
}

/// When a guard is dropped.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    /// With the temporaries of its statement.
    Temporary,
    /// At the end of its variable's block, or by `drop`.
    Bound,
    Unknown,
}

impl Waits {
    pub fn is_empty(&self) -> bool {
        self.by_token.is_empty()
    }

    fn at(&self, span: Span) -> Option<&Wait> {
        self.by_token.get(&Token::of(span))
    }

    /// The lock whose guard is bound or dropped at this token.
    fn lock_of(&self, span: Span) -> Option<&Wait> {
        self.by_token.get(self.locks.get(&Token::of(span))?)
    }
}

impl Token {
    fn of(span: Span) -> Self {
        Self(format!("{span:?}"))
    }
}
