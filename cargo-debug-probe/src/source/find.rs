//! The one recogniser of probes, for `strip` and `check`. It reads tokens, so it also works on a
//! file that does not parse.

mod cuts;
mod effects;
mod imports;
mod items;
pub(super) mod lexer;
mod recognise;
mod scopes;
mod tokens;

use std::ops::Range;

pub use cuts::{Cut, Gap};
use imports::{Import, Shape};
use lexer::Strings;
pub use lexer::is_word;
use recognise::Recogniser;
pub use scopes::Package;
use scopes::Scopes;
use tokens::Tokens;

const CRATE: &str = "debug_probe";
/// The usual name of a hand-written logging helper.
pub const HELPER: &str = "debug_bug";

/// What a file cannot tell about itself.
#[derive(Clone, Debug, Default)]
pub struct Names {
    /// Other names that the package's manifest gives our crate.
    pub renames: Vec<String>,
    /// Worth gathering only for a file that [`Found::wants_package`].
    pub package: Option<Package>,
}

impl Names {
    fn is_crate(&self, name: &str) -> bool {
        name == CRATE || self.renames.iter().any(|rename| rename == name)
    }

    /// A quick search, so that most files need not be lexed.
    fn might_be_in(&self, source: &str) -> bool {
        let has = |word: &str| memchr::memmem::find(source.as_bytes(), word.as_bytes()).is_some();
        has("probe") || has(HELPER) || self.renames.iter().any(|rename| has(rename))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProbeKind {
    /// `#[debug_probe::probe]`
    Attribute,
    /// `probe!(…)`
    Macro,
    /// A `use` or `extern crate` of our names, or of the helper.
    Import,
    /// `fn debug_bug(…)`
    Helper,
    HelperCall,
}

impl ProbeKind {
    /// Whether it writes to a log. Imports and the helper only serve those that do.
    pub fn records(self) -> bool {
        matches!(self, Self::Attribute | Self::Macro | Self::HelperCall)
    }
}

/// Why a probe cannot simply be taken out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// This argument does something. `--force` removes it anyway.
    Effect(String),
    /// The code goes on to use the helper, or what it returned.
    ValueUsed,
    /// The `$(…)*` of a macro's rule around it would have nothing left to repeat over.
    Repetition,
}

#[derive(Clone, Debug)]
pub struct Probe {
    pub kind: ProbeKind,
    /// The bytes of the whole attribute, call, import or helper.
    pub range: Range<usize>,
    /// As `range`, but for an attribute up to the end of its item.
    pub reach: Range<usize>,
    /// The line that `range` starts on, from 1.
    pub line: usize,
    /// The event of a call, or the `name` of an attribute.
    pub name: Option<String>,
    /// The named log that it writes to.
    pub file: Option<String>,
    pub obstacle: Option<Obstacle>,
    pub cuts: Vec<Cut>,
}

#[derive(Clone, Debug, Default)]
pub struct Found {
    /// In the order of the file.
    pub probes: Vec<Probe>,
    /// The line of a merge conflict, or of a quote, comment or bracket that has no partner. Nothing
    /// can be cut safely from such a file.
    pub damage: Option<usize>,
    /// Whether it uses a `probe` that only the rest of its package can explain.
    pub wants_package: bool,
}

pub fn find(source: &str, names: &Names) -> Found {
    if !names.might_be_in(source) {
        return Found::default();
    }
    let mut found = read(source, names, Strings::AsInRust);
    if found.damage.is_some() {
        // A missing quote may have hidden probes, which this second reading finds.
        let more = read(source, names, Strings::OneLine);
        found.wants_package |= more.wants_package;
        found.probes.extend(more.probes);
        found.probes.sort_by_key(|probe| probe.range.start);
        found.probes.dedup_by_key(|probe| probe.range.start);
    }
    let mut line = 1;
    let mut counted_to = 0;
    for probe in &mut found.probes {
        line += count_line_ends(&source[counted_to..probe.range.start]);
        counted_to = probe.range.start;
        probe.line = line;
    }
    found
}

/// One reading of a file. Its probes have no line numbers yet.
fn read(source: &str, names: &Names, strings: Strings) -> Found {
    let tokens = Tokens::new(source, strings);
    let scopes = Scopes::new(&tokens, names);
    Found {
        probes: Recogniser::probes(&tokens, &scopes),
        damage: tokens
            .damage
            .map(|offset| 1 + count_line_ends(&source[..offset])),
        wants_package: scopes.wants_package.get(),
    }
}

fn count_line_ends(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count()
}

/// The words of a file's code, without those in its strings, comments and imports.
pub fn words_used(source: &str) -> Vec<&str> {
    let tokens = Tokens::new(source, Strings::AsInRust);
    let mut words = Vec::new();
    let mut i = 0;
    while i < tokens.len() {
        words.extend(tokens.word(i));
        i = Import::at(&tokens, i).map_or(i + 1, |import| import.tokens.end);
    }
    words
}

/// The private functions, constants and statics at the top of a file: each one's name and bytes.
pub fn private_items(source: &str) -> Vec<(&str, Range<usize>)> {
    let tokens = Tokens::new(source, Strings::AsInRust);
    tokens
        .siblings(0)
        .filter_map(|keyword| private_item(&tokens, keyword))
        .collect()
}

fn private_item<'a>(tokens: &Tokens<'a>, keyword: usize) -> Option<(&'a str, Range<usize>)> {
    let start = items::start(tokens, keyword);
    if (start..keyword).any(|i| tokens.is(i, "pub")) {
        return None;
    }
    let name = tokens.skip(keyword + 1, "mut");
    let last = match tokens.text(keyword) {
        // A function with an attribute, such as `#[test]`, may be called through it.
        "fn" if !tokens.is(start, "#") => items::body(tokens, keyword)?,
        "const" | "static" if tokens.is(name + 1, ":") => tokens.find_sibling(keyword, ";")?,
        _ => return None,
    };
    Some((tokens.word(name)?, tokens.bytes(start..tokens.after(last))))
}

pub struct Imported<'a> {
    /// The name that the import binds, or `*` for a glob.
    pub name: &'a str,
    /// The first segment of its path.
    pub root: &'a str,
}

/// Everything that a file imports.
pub fn imported(source: &str) -> Vec<Imported<'_>> {
    let tokens = Tokens::new(source, Strings::AsInRust);
    let mut all = Vec::new();
    for import in (0..tokens.len()).filter_map(|i| Import::at(&tokens, i)) {
        for leaf in import.tree.leaves() {
            let name = match leaf.shape {
                Shape::Name(name) => name,
                Shape::Glob | Shape::Group { .. } => "*",
            };
            if let Some(root) = leaf.path.segments.first() {
                all.push(Imported { name, root });
            }
        }
    }
    all
}
