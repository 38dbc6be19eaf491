//! Whether a probe's arguments plainly do something that the program would miss.

use std::collections::HashSet;
use std::ops::Range;

use super::lexer::Class;
use super::tokens::Tokens;

/// Calls that change something, whatever they are called on.
const CHANGES: &[&str] = &[
    "accept",
    "append",
    "clear",
    "close",
    "commit",
    "delete",
    "dequeue",
    "drain",
    "drop",
    "enqueue",
    "execute",
    "exit",
    "extend",
    "flush",
    "increment",
    "decrement",
    "insert",
    "kill",
    "next_line",
    "next_token",
    "or_default",
    "or_insert",
    "pop",
    "push",
    "read_exact",
    "read_line",
    "read_to_end",
    "read_until",
    "recv",
    "remove",
    "rename",
    "reset",
    "resize",
    "retain",
    "send",
    "seek",
    "shutdown",
    "spawn",
    "split_off",
    "split_to",
    "swap",
    "truncate",
    "try_recv",
    "try_send",
    "try_wait",
    "wait",
    "write_all",
];
/// How the names of further such calls begin.
const CHANGING_PREFIXES: &[&str] = &[
    "blocking_",
    "compare_exchange",
    "create_dir",
    "dedup",
    "extend_",
    "fetch_a",
    "fetch_m",
    "fetch_or",
    "fetch_sub",
    "fetch_update",
    "fetch_xor",
    "get_or_insert",
    "insert_",
    "notify_",
    "or_insert_",
    "pop_",
    "push_",
    "recv_",
    "remove_",
    "retain_",
    "send_",
    "set_",
    "swap_remove",
    "wait_",
];
/// Methods that change a variable, and are harmless on a temporary such as `text.chars()`.
const ADVANCES: &[&str] = &[
    "by_ref",
    "next",
    "next_back",
    "next_if",
    "nth",
    "reverse",
    "sort",
];
/// What follows `get_`, `put_`, `read_` or `write_` in the methods that move a buffer's cursor.
const NUMBERS: &[&str] = &[
    "u8", "u16", "u32", "u64", "u128", "i8", "i16", "i32", "i64", "i128", "f32", "f64",
];
const ACTING_MACROS: &[&str] = &[
    "assert",
    "assert_eq",
    "assert_ne",
    "bail",
    "ensure",
    "eprint",
    "eprintln",
    "panic",
    "print",
    "println",
    "ready",
    "write",
    "writeln",
];
const ASSIGNMENTS: &[&str] = &["+=", "-=", "*=", "/=", "%=", "^=", "&=", "|=", "<<=", ">>="];

pub struct Effects<'a, 't> {
    tokens: &'t Tokens<'a>,
    /// The methods that this file defines on `&mut self`.
    mutators: HashSet<&'a str>,
    /// Its functions that have any other `&mut` parameter.
    borrowers: HashSet<&'a str>,
}

impl<'a, 't> Effects<'a, 't> {
    pub fn new(tokens: &'t Tokens<'a>) -> Self {
        let mut mutators = HashSet::new();
        let mut borrowers = HashSet::new();
        for keyword in (0..tokens.len()).filter(|&i| tokens.is(i, "fn")) {
            let after_name = (keyword + 2..keyword + 6).map(|i| tokens.text(i));
            if after_name.eq(["(", "&", "mut", "self"]) {
                mutators.extend(tokens.word(keyword + 1));
            }
            let open = tokens.find_sibling(keyword, "(");
            let mut parameters = open.into_iter().flat_map(|open| tokens.siblings(open + 1));
            let is_mutable = |i| (i..i + 3).map(|i| tokens.text(i)).eq([":", "&", "mut"]);
            if parameters.any(is_mutable) {
                borrowers.extend(tokens.word(keyword + 1));
            }
        }
        Self {
            tokens,
            mutators,
            borrowers,
        }
    }

    /// The text of the first argument with an effect, in the group that `open` opens.
    pub fn first(&self, open: usize) -> Option<&'a str> {
        let acts = |argument: &Range<usize>| argument.clone().any(|i| self.acts(i, open));
        let argument = self.tokens.list(open).into_iter().find(acts)?;
        Some(self.tokens.source(self.tokens.bytes(argument)))
    }

    /// Whether token `i` has an effect. `arguments` is the opening bracket of the probe's own.
    fn acts(&self, i: usize, arguments: usize) -> bool {
        let tokens = self.tokens;
        match tokens.text(i) {
            "await" => tokens.before(i) == ".",
            // After a colon, `&mut` is part of a type.
            "mut" => tokens.before(i) == "&" && tokens.back(i, 2) != ":",
            "return" | "break" | "continue" => true,
            "?" => self.is_try_operator(i),
            "=" => self.assigns(i, arguments),
            name if tokens.is(i + 1, "!") => ACTING_MACROS.contains(&name),
            name if tokens.class(i) == Some(Class::Word) => self.call_acts(name, i),
            operator => ASSIGNMENTS.contains(&operator),
        }
    }

    /// A `?` may also ask for a field's `Debug` form, or end a macro's `$(…)?`.
    fn is_try_operator(&self, i: usize) -> bool {
        let tokens = self.tokens;
        let follows_value = matches!(
            tokens.class(i - 1),
            Some(Class::Word | Class::Close | Class::Literal)
        );
        let ends_repetition = tokens
            .partner(i - 1)
            .is_some_and(|open| tokens.before(open) == "$");
        follows_value && !ends_repetition
    }

    /// Outside a block or a closure, `=` names a field or a format argument.
    fn assigns(&self, i: usize, arguments: usize) -> bool {
        let tokens = self.tokens;
        let Some(open) = tokens.parent(i) else {
            return false;
        };
        if open != arguments && tokens.is(open, "{") {
            let declares = (open..i)
                .rev()
                .map(|earlier| tokens.text(earlier))
                .take_while(|text| !matches!(*text, ";" | "="))
                .any(|text| matches!(text, "let" | "const"));
            return !declares;
        }
        let Some(part) = tokens.list(open).into_iter().find(|part| part.contains(&i)) else {
            return false;
        };
        let earlier: Vec<_> = tokens
            .siblings(part.start)
            .take_while(|&at| at < i)
            .map(|at| tokens.text(at))
            .collect();
        match earlier.iter().position(|text| matches!(*text, "|" | "||")) {
            Some(closure) => !earlier[closure..].contains(&"let"),
            None => false,
        }
    }

    /// Whether the word `name`, which is token `i`, is called, and the call has an effect.
    fn call_acts(&self, name: &str, i: usize) -> bool {
        let tokens = self.tokens;
        let open = match (tokens.text(i + 1), tokens.text(i + 2)) {
            ("(", _) => i + 1,
            ("::", "<") => tokens.find_sibling(i, "(").unwrap_or(i),
            _ => return false,
        };
        let is_method = tokens.before(i) == ".";
        // In `a.clone().pop()`, the call before `pop` is `clone`.
        let call_before = match tokens.partner(i.wrapping_sub(2)) {
            Some(open) if is_method => Some(tokens.before(open)),
            _ => None,
        };
        let on_variable = match call_before {
            Some("clone" | "to_vec" | "to_owned" | "to_string") => return false,
            Some("borrow_mut" | "lock" | "unwrap") | None => is_method,
            Some(_) => false,
        };
        let from_mem = tokens.before(i) == "::" && tokens.back(i, 2) == "mem";
        match (name, tokens.list(open).len()) {
            ("take" | "replace", _) if from_mem => true,
            // With another number of arguments, these join strings, lock, or read a whole file.
            ("join", 0) | ("read" | "read_to_string", 1) => is_method,
            // With one more argument, these are `Iterator::take` and `str::replace`.
            ("take", 0) | ("replace", 1) => is_method,
            // With no argument, these hand out a lock or a field.
            ("write" | "set" | "store", count) => count > 0,
            _ if changes(name) => true,
            // A method of this name may be any type's, such as `fmt` or `hash`.
            _ if !is_method && self.borrowers.contains(name) => true,
            _ => on_variable && (advances(name) || self.mutators.contains(name)),
        }
    }
}

fn changes(call: &str) -> bool {
    CHANGES.contains(&call)
        || CHANGING_PREFIXES
            .iter()
            .any(|prefix| call.starts_with(prefix))
}

fn advances(method: &str) -> bool {
    let mut words = method.split('_');
    match (words.next(), words.next()) {
        (Some("get" | "put" | "read" | "write"), Some(number)) => NUMBERS.contains(&number),
        (Some("sort"), Some("by" | "unstable")) => true,
        _ => ADVANCES.contains(&method),
    }
}
