//! What the tokens of a body reveal without being parsed.

// This walk visits every token of every probed function, so it uses the compiler's own types. They
// are optimised, and those of `proc_macro2` are not in a dev build.
use proc_macro::{TokenStream, TokenTree};

use crate::runtime::SITE;
use crate::waits::may_name_a_wait;

/// Macros that never return from the function, and keywords that `!(…)` may follow.
#[rustfmt::skip]
const NEVER_RETURN: &[&str] = &[
    "assert", "assert_eq", "assert_ne", "cfg", "concat", "debug_assert", "debug_assert_eq",
    "debug_assert_ne", "eprint", "eprintln", "format", "format_args", "if", "line", "matches",
    "panic", "print", "println", "probe", "stringify", "todo", "unimplemented", "unreachable",
    "vec", "while", "write", "writeln",
];

/// Macros that find out the name of their function, which a closure around the body would change.
const NAME_THEIR_FUNCTION: &[&str] = &[
    "current_function_name",
    "fn_name",
    "func_name",
    "function_name",
    "function_scope",
    "profile_function",
];

#[derive(Default)]
pub struct Survey {
    /// It has a `return` or a `?`.
    pub has_exits: bool,
    /// It calls a macro that might hold one.
    pub may_hide_exits: bool,
    /// It has a token that a decision begins with.
    pub may_decide: bool,
    /// It has a word that a wait is known by.
    pub may_wait: bool,
    /// It mentions `Location::caller`, so it may have inherited `#[track_caller]` from a trait.
    pub asks_for_caller: bool,
    pub asks_for_its_name: bool,
    pub has_async: bool,
    /// It has been through `#[probe]` already.
    pub is_probed: bool,
    calls_probe: bool,
    /// It defines or imports a `probe!` itself.
    defines_probe: bool,
}

impl Survey {
    pub fn of(body: proc_macro2::TokenStream) -> Self {
        let mut survey = Self::default();
        survey.read(body.into());
        survey
    }

    pub fn needs_import(&self) -> bool {
        self.calls_probe && !self.defines_probe
    }

    fn read(&mut self, tokens: TokenStream) {
        // The last word, while nothing but a `!` has followed it.
        let mut word = String::new();
        let mut has_bang = false;
        // The colons since that word.
        let mut colons = 0;
        // That word came after a `::`.
        let mut in_path = false;
        // The statement began with `use debug_probe`.
        let mut is_import = false;
        for token in tokens {
            match token {
                TokenTree::Ident(ident) => {
                    let next = ident.to_string();
                    match next.as_str() {
                        "async" => self.has_async = true,
                        "return" => self.has_exits = true,
                        "type_name_of_val" => self.asks_for_its_name = true,
                        "if" | "match" | "else" => self.may_decide = true,
                        "caller" if colons == 2 => self.asks_for_caller = true,
                        "probe" if word == "macro_rules" => self.defines_probe = true,
                        "debug_probe" => is_import = word == "use",
                        "prelude" if is_import => self.defines_probe = true,
                        SITE => self.is_probed = true,
                        _ => {}
                    }
                    self.may_wait = self.may_wait || may_name_a_wait(&next);
                    word = next;
                    has_bang = false;
                    in_path = colons == 2;
                    colons = 0;
                    continue;
                }
                TokenTree::Punct(punct) => match punct.as_char() {
                    '!' if !word.is_empty() => {
                        has_bang = true;
                        continue;
                    }
                    ':' => {
                        has_bang = false;
                        colons += 1;
                        word.clear();
                        continue;
                    }
                    ';' => is_import = false,
                    '?' => {
                        self.has_exits = true;
                        self.may_decide = true;
                    }
                    _ => {}
                },
                TokenTree::Group(group) => {
                    if has_bang {
                        self.calls_probe |= word == "probe" && !in_path;
                        self.may_hide_exits |= !NEVER_RETURN.contains(&word.as_str());
                        self.asks_for_its_name |= NAME_THEIR_FUNCTION.contains(&word.as_str());
                    }
                    self.read(group.stream());
                }
                TokenTree::Literal(_) => {}
            }
            has_bang = false;
            colons = 0;
            word.clear();
        }
    }
}
