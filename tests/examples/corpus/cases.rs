//! The programs of the corpus and the faults that are planted in them. The recorder and the test
//! both read this table.

use std::path::PathBuf;

use debug_probe_tests::repository;

/// The runs of each program that have no fault.
pub const GOOD_RUNS: [&str; 3] = ["good-1", "good-2", MOVED_RUN];
/// The good run in which every function is on other lines than in all the other runs.
pub const MOVED_RUN: &str = "good-moved";

pub struct Program {
    /// The name of its crate, and of its source in `tests/corpus/programs/`.
    pub name: &'static str,
    pub faults: &'static [Fault],
}

pub struct Fault {
    /// The name of the bad run.
    pub name: &'static str,
    /// The function that holds the fault, without the crate's name.
    pub function: &'static str,
    /// The correct code, which occurs once in the program.
    pub before: &'static str,
    pub after: &'static str,
}

impl Program {
    /// The folder that holds `NAME.json` and `NAME.jsonl.gz` for each of its runs.
    pub fn runs(&self) -> PathBuf {
        repository().join("tests/corpus/runs").join(self.name)
    }
}

pub const PROGRAMS: [Program; 4] = [
    Program {
        name: "calculator",
        faults: CALCULATOR,
    },
    Program {
        name: "sessions",
        faults: SESSIONS,
    },
    Program {
        name: "downloads",
        faults: DOWNLOADS,
    },
    Program {
        name: "orders",
        faults: ORDERS,
    },
];

const CALCULATOR: &[Fault] = &[
    Fault {
        name: "wrong-base",
        function: "number",
        before: "value * 10",
        after: "value * 16",
    },
    Fault {
        name: "short-word",
        function: "token",
        before: "length.max(1)",
        after: "length.max(2)",
    },
    Fault {
        name: "flat-precedence",
        function: "precedence",
        before: "Some(2)",
        after: "Some(1)",
    },
    Fault {
        name: "right-associative",
        function: "Parser::expression",
        before: "level <= floor",
        after: "level < floor.max(1)",
    },
    Fault {
        name: "flipped-expectation",
        function: "Parser::expect",
        before: "self.advance() == Some",
        after: "self.advance() != Some",
    },
    Fault {
        name: "forgotten-variable",
        function: "Parser::assignment",
        before: "self.variables.insert(name, value);",
        after: "",
    },
    Fault {
        name: "index-panic",
        function: "Parser::expression",
        before: "self.tokens.get(self.position) {",
        after: "Some(&self.tokens[self.position]) {",
    },
    Fault {
        name: "swapped-operands",
        function: "apply",
        before: "left.checked_sub(right)",
        after: "right.checked_sub(left)",
    },
    Fault {
        name: "skipped-token",
        function: "Parser::assignment",
        before: "self.expect('=')?;",
        after: "self.expect('=')?; self.advance();",
    },
];

const SESSIONS: &[Fault] = &[
    Fault {
        name: "no-lifetime",
        function: "Store::open",
        before: "from_secs(600)",
        after: "from_secs(0)",
    },
    Fault {
        name: "quota-off-by-one",
        function: "Store::charge",
        before: "cost > QUOTA",
        after: "cost >= QUOTA",
    },
    Fault {
        name: "uncounted-refusal",
        function: "Store::charge",
        before: "self.refusals += 1;",
        after: "",
    },
    Fault {
        name: "flipped-expiry",
        function: "Store::sweep",
        before: "expires > now",
        after: "expires <= now",
    },
    Fault {
        name: "wrong-cost",
        function: "cost",
        before: "\"write\" => 4",
        after: "\"write\" => 5",
    },
    Fault {
        name: "never-opened",
        function: "serve",
        before: "store.lock().unwrap().open(user);",
        after: "",
    },
    Fault {
        name: "charged-twice",
        function: "serve",
        before: "served += 1;",
        after: "served += 1; store.lock().unwrap().charge(user, cost);",
    },
];

const DOWNLOADS: &[Fault] = &[
    Fault {
        name: "stuck-offset",
        function: "Download::append",
        before: "self.offset += chunk.len();",
        after: "",
    },
    Fault {
        name: "one-retry-short",
        function: "retry",
        before: "&& attempt < 3 =>",
        after: "&& attempt < 2 =>",
    },
    Fault {
        name: "wrong-error",
        function: "is_transient",
        before: "(error, Error::TimedOut)",
        after: "(error, Error::NotFound)",
    },
    Fault {
        name: "slice-panic",
        function: "request",
        before: "body.len().min(offset + CHUNK)",
        after: "offset + CHUNK",
    },
    Fault {
        name: "flipped-end",
        function: "fetch",
        before: "chunk.len() < CHUNK",
        after: "chunk.len() >= CHUNK",
    },
    Fault {
        name: "late-append",
        function: "fetch",
        before: "download.append(chunk);\n        if chunk.len() < CHUNK {\n            \
                 break;\n        }",
        after: "if chunk.len() < CHUNK { break; }\n download.append(chunk);",
    },
];

const ORDERS: &[Fault] = &[
    Fault {
        name: "lost-item",
        function: "place",
        before: "items.iter().copied()",
        after: "items.iter().skip(1).copied()",
    },
    Fault {
        name: "wrong-price",
        function: "price",
        before: "\"jam\" => 420",
        after: "\"jam\" => 240",
    },
    Fault {
        name: "postage-off-by-one",
        function: "postage",
        before: "cents >= 2000",
        after: "cents > 2000",
    },
    Fault {
        name: "one-taken",
        function: "Stock::take",
        before: "*left -= count;",
        after: "*left -= 1;",
    },
    Fault {
        name: "taken-twice",
        function: "fill",
        before: "stock.take(item, *count);",
        after: "stock.take(item, *count); stock.take(item, *count);",
    },
    Fault {
        name: "postage-subtracted",
        function: "fill",
        before: "cents + postage(cents)",
        after: "cents - postage(cents)",
    },
];
