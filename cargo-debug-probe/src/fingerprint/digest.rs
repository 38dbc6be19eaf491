//! A fingerprint of the workspace's code, by which evidence is known to be from before an edit.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};
use serde::{Deserialize, Serialize};
use toml_edit::{DocumentMut, Item, TableLike, Value};

use crate::source::{manifest, remove, text};

/// Every Rust file and manifest, by its path from the workspace root.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sources {
    pub files: BTreeMap<String, Digests>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Digests {
    /// Of the file as it is, so that an unchanged file is not parsed twice.
    pub bytes: String,
    /// Its [`code_digest`].
    pub code: String,
}

impl Sources {
    pub fn id(&self) -> String {
        digest(
            self.files
                .iter()
                .map(|(path, file)| format!("{path}\0{}\0", file.code))
                .collect::<String>()
                .as_bytes(),
        )
    }

    pub fn code(&self, path: &str) -> Option<&str> {
        self.files.get(path).map(|file| &*file.code)
    }

    /// The files that were added, removed or really edited between two fingerprints.
    pub fn edited_since(&self, past: &Self) -> Vec<String> {
        let paths: BTreeSet<_> = self.files.keys().chain(past.files.keys()).collect();
        paths
            .into_iter()
            .filter(|path| self.code(path) != past.code(path))
            .cloned()
            .collect()
    }
}

pub fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "rs") || path.ends_with("Cargo.toml")
}

pub fn digest(bytes: &[u8]) -> String {
    sha1_smol::Sha1::from(bytes).digest().to_string()[..16].to_owned()
}

/// A digest of what a file means: in Rust files and manifests, probes, comments and layout leave it
/// as it was.
pub fn code_digest(path: &Path, bytes: &[u8]) -> String {
    let meaning = |text: &str| {
        let mut meaning = String::new();
        if path.ends_with("Cargo.toml") {
            spell_table(
                manifest::unwire(text, &[])
                    .ok()?
                    .parse::<DocumentMut>()
                    .ok()?
                    .as_table(),
                "",
                &mut meaning,
            );
        } else {
            spell_tokens(
                text::tokens(&remove::stripped(text).replace("\r\n", "\n")).ok()?,
                &mut meaning,
            );
        }
        Some(meaning)
    };
    let text = str::from_utf8(bytes).ok().filter(|_| is_source(path));
    text.and_then(meaning)
        .map_or_else(|| digest(bytes), |meaning| digest(meaning.as_bytes()))
}

/// rustfmt adds and drops a list's last comma as it wraps lines. Only that of `(a,)` has a meaning.
fn spell_tokens(tokens: TokenStream, out: &mut String) {
    use proc_macro2::{Delimiter, Spacing};
    let is_comma =
        |token: &TokenTree| matches!(token, TokenTree::Punct(punct) if punct.as_char() == ',');
    let mut open = vec![tokens.into_iter()];
    while let Some(tokens) = open.last_mut() {
        match tokens.next() {
            None => {
                open.pop();
                out.push_str(") ");
            }
            Some(TokenTree::Group(group)) => {
                let mut inside: Vec<_> = group.stream().into_iter().collect();
                let lone = group.delimiter() == Delimiter::Parenthesis
                    && inside.iter().filter(|t| is_comma(t)).count() == 1;
                inside.pop_if(|last| is_comma(last) && !lone);
                out.push(match group.delimiter() {
                    Delimiter::Brace => '{',
                    Delimiter::Bracket => '[',
                    Delimiter::Parenthesis | Delimiter::None => '(',
                });
                open.push(TokenStream::from_iter(inside).into_iter());
            }
            Some(TokenTree::Punct(punct)) => {
                out.push(punct.as_char());
                // `a && b` and `a & &b` differ, but `x=-1` and `x = -1` do not.
                if punct.spacing() == Spacing::Alone && matches!(punct.as_char(), '&' | '|') {
                    out.push(' ');
                }
            }
            Some(word) => out.push_str(&format!(" {word} ")),
        }
    }
}

/// One line a value, so that an empty table, such as probes may leave behind, spells nothing.
fn spell_table(table: &dyn TableLike, path: &str, out: &mut String) {
    let mut entries: Vec<_> = table.iter().collect();
    entries.sort_by_key(|(key, _)| *key);
    for (key, item) in entries {
        spell_item(item, &format!("{path}.{key:?}"), out);
    }
}

fn spell_item(item: &Item, path: &str, out: &mut String) {
    match item {
        Item::Table(table) => spell_table(table, path, out),
        Item::Value(Value::InlineTable(table)) => spell_table(table, path, out),
        Item::ArrayOfTables(_) | Item::Value(Value::Array(_)) => {
            out.push_str(&format!("{path}=[]\n"));
            for (index, element) in (0..).map_while(|index: usize| item.get(index)).enumerate() {
                spell_item(element, &format!("{path}.{index}"), out);
            }
        }
        Item::Value(Value::String(text)) => out.push_str(&format!("{path}={:?}\n", text.value())),
        Item::Value(value) => {
            out.push_str(&format!("{path}={}\n", value.clone().decorated("", "")))
        }
        Item::None => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn same(path: &str, a: &str, b: &str) -> bool {
        code_digest(path.as_ref(), a.as_bytes()) == code_digest(path.as_ref(), b.as_bytes())
    }

    #[test]
    fn probes_comments_and_layout_are_not_edits() {
        let probed = "#[debug_probe::probe(state)]\r\nfn f(\r\n a: u8, b: u8,\r\n) { // Why.\r\n probe!(\"e\", a); g(a = -1) }";
        assert!(same("a.rs", "fn f(a: u8, b: u8) { g(a=-1) }", probed));
        let wired =
            "[package]\nname = \"a\" # Ours.\n\n[dependencies]\ndebug-probe = { path = \"x\" }\n";
        assert!(same("Cargo.toml", "[package]\nname = 'a'\n", wired));
    }

    #[test]
    fn the_smallest_real_edit_is_one() {
        for (a, b) in [
            ("a < b", "a <= b"),
            ("\"a b\"", "\"a  b\""),
            ("(a)", "(a,)"),
            ("a && b", "a & &b"),
            ("f(g)(h)", "f(g(h))"),
        ] {
            assert!(
                !same(
                    "a.rs",
                    &format!("fn f() {{ {a} }}"),
                    &format!("fn f() {{ {b} }}")
                ),
                "{a}"
            );
        }
        assert!(!same(
            "Cargo.toml",
            "[features]\na = ['x']",
            "[features]\na = ['y']"
        ));
        assert!(!same("Cargo.toml", "[features]\na = []", "[features]\n"));
        assert!(!same("a.txt", "a b", "a  b"));
    }
}
