//! A fingerprint of the workspace's code, by which evidence is known to be from before an edit.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use proc_macro2::{Delimiter, Group, Spacing, TokenStream, TokenTree};
use serde::{Deserialize, Serialize};
use toml_edit::{DocumentMut, Item, TableLike, Value};

use crate::source::{manifest, remove, text};

/// How many hex digits of a SHA-1 are kept.
const DIGEST_LENGTH: usize = 16;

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
    /// One digest for all the code, by which runs and claims name this fingerprint.
    pub fn id(&self) -> String {
        let mut listing = String::new();
        for (path, file) in &self.files {
            listing += &format!("{path}\0{}\0", file.code);
        }
        digest(listing.as_bytes())
    }

    /// The [`code_digest`] of one file.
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
    sha1_smol::Sha1::from(bytes).digest().to_string()[..DIGEST_LENGTH].to_owned()
}

/// A digest of what a file means: in Rust files and manifests, probes, comments and layout leave it
/// as it was.
pub fn code_digest(path: &Path, bytes: &[u8]) -> String {
    match normal_form(path, bytes) {
        Some(normal) => digest(normal.as_bytes()),
        None => digest(bytes),
    }
}

/// A text that is the same for all versions of a file that mean the same. `None` for a file that
/// is neither valid Rust tokens nor a valid manifest.
fn normal_form(path: &Path, bytes: &[u8]) -> Option<String> {
    if !is_source(path) {
        return None;
    }
    let source = str::from_utf8(bytes).ok()?;
    let mut normal = String::new();
    if path.ends_with("Cargo.toml") {
        let document: DocumentMut = manifest::unwire(source, &[]).ok()?.parse().ok()?;
        spell_table(document.as_table(), "", &mut normal);
    } else {
        let code = remove::stripped(source).replace("\r\n", "\n");
        spell_tokens(text::tokens(&code).ok()?, &mut normal);
    }
    Some(normal)
}

/// It keeps its own stack of open groups, so that deep nesting cannot overflow ours.
fn spell_tokens(tokens: TokenStream, out: &mut String) {
    let mut open = vec![tokens.into_iter()];
    while let Some(tokens) = open.last_mut() {
        match tokens.next() {
            None => {
                open.pop();
                out.push_str(") ");
            }
            Some(TokenTree::Group(group)) => {
                out.push(match group.delimiter() {
                    Delimiter::Brace => '{',
                    Delimiter::Bracket => '[',
                    Delimiter::Parenthesis | Delimiter::None => '(',
                });
                open.push(without_trailing_comma(&group).into_iter());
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

/// rustfmt adds and drops a list's last comma as it wraps lines. Only that of `(a,)` has a meaning.
fn without_trailing_comma(group: &Group) -> TokenStream {
    let is_comma =
        |token: &TokenTree| matches!(token, TokenTree::Punct(punct) if punct.as_char() == ',');
    let mut tokens: Vec<_> = group.stream().into_iter().collect();
    let commas = tokens.iter().filter(|token| is_comma(token)).count();
    let may_be_tuple_of_one = group.delimiter() == Delimiter::Parenthesis && commas == 1;
    if !may_be_tuple_of_one {
        tokens.pop_if(|last| is_comma(last));
    }
    TokenStream::from_iter(tokens)
}

/// Writes one line for each value, so an empty table, which probes may leave behind, adds nothing.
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
            let mut index = 0;
            while let Some(element) = item.get(index) {
                spell_item(element, &format!("{path}.{index}"), out);
                index += 1;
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
        let probed = "#[debug_probe::probe(state)]\r\nfn f(\r\n a: u8, b: u8,\r\n) \
                      { // Why.\r\n probe!(\"e\", a); g(a = -1) }";
        assert!(same("a.rs", "fn f(a: u8, b: u8) { g(a=-1) }", probed));
        let wired = "[package]\nname = \"a\" # Ours.\n\n\
                     [dependencies]\ndebug-probe = { path = \"x\" }\n";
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
