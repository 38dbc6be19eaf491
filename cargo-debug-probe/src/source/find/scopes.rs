//! What a name means at a place in a file: just enough name resolution to tell our `probe` from
//! anybody else's.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};

use super::imports::{Import, Path, Shape};
use super::lexer::Strings;
use super::tokens::Tokens;
use super::{HELPER, Names, items};

/// What a name refers to. Where a scope binds a name twice, the later variant wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Meaning {
    /// An item of the user's own package, and no macro.
    Local,
    /// Anybody else's.
    Foreign,
    /// `debug_probe`
    Crate,
    /// `debug_probe::prelude`
    Prelude,
    /// `debug_probe::mocked`
    Mocked,
    /// `debug_probe::probe`
    Attribute,
    /// `debug_probe::prelude::probe`
    Macro,
    /// `debug_bug`
    Helper,
}

impl Meaning {
    pub fn is_ours(self) -> bool {
        !matches!(self, Self::Local | Self::Foreign)
    }
}

/// What the innermost probe attribute around a token does for a bare `probe!`.
#[derive(Clone, Copy)]
pub enum Enclosing {
    NoAttribute,
    ImportsMacro,
    /// It has `no_import`.
    ImportsNothing,
}

/// What the files of a package say about a `probe` that its own file does not explain.
#[derive(Clone, Copy, Debug, Default)]
pub struct Package {
    /// Some module imports ours, so that others can take it from there.
    shares_ours: bool,
    /// Another macro named `probe` is defined or imported.
    rival_macro: bool,
    /// A function or a module is named `probe`.
    rival_item: bool,
    /// Another crate's names come in wholesale, through a glob or `#[macro_use]`.
    foreign_glob: bool,
}

impl Package {
    /// Takes in one file of the package.
    pub fn learn(&mut self, source: &str, names: &Names) {
        let tokens = Tokens::new(source, Strings::AsInRust);
        let scopes = Scopes::new(&tokens, names);
        self.rival_macro |= scopes.macros.iter().any(|rules| rules.name == "probe");
        self.rival_item |= (0..tokens.len())
            .any(|i| tokens.is(i, "probe") && matches!(tokens.before(i), "fn" | "mod"));
        for import in &scopes.imports {
            let keyword = import.tokens.start;
            for leaf in import.tree.leaves() {
                let meaning = scopes.resolve(&leaf.path, keyword);
                let named_probe = matches!(leaf.shape, Shape::Name("probe"));
                let wholesale = matches!(leaf.shape, Shape::Glob)
                    || items::has_attribute(&tokens, keyword, "macro_use");
                self.shares_ours |= meaning.is_ours() && meaning != Meaning::Helper;
                self.rival_macro |=
                    named_probe && scopes.head(&leaf.path, keyword) == Meaning::Foreign;
                self.foreign_glob |=
                    wholesale && meaning == Meaning::Foreign && could_export_macros(&leaf.path);
            }
        }
    }

    /// Whether more files cannot change any answer.
    pub fn is_settled(&self) -> bool {
        self.rival_macro
    }
}

/// The standard library has no `probe!`, and a glob of a type brings only its variants.
fn could_export_macros(glob: &Path) -> bool {
    let is_std = matches!(glob.segments.first(), Some(&("std" | "core" | "alloc")));
    let is_type = glob.last().starts_with(char::is_uppercase);
    !is_std && !is_type
}

/// A block or a module, by its opening brace; `None` is the file.
type Scope = Option<usize>;

/// One import may depend on another, in any order, so imports are resolved in rounds. This many are
/// enough for `use p::*; use dp::prelude as p; use debug_probe as dp;`.
const ROUNDS: usize = 3;

/// The definition of a macro.
struct MacroRules<'a> {
    name: &'a str,
    scope: Scope,
    /// The first token that can use it.
    visible_from: usize,
}

impl<'a> MacroRules<'a> {
    /// The definition whose `macro_rules` is token `keyword`.
    fn at(tokens: &Tokens<'a>, keyword: usize) -> Option<Self> {
        let name = tokens.word(keyword + 2)?;
        if items::has_attribute(tokens, keyword, "macro_export") {
            return Some(Self {
                name,
                scope: None,
                visible_from: 0,
            });
        }
        // A macro is also seen outside a `#[macro_use] mod name {…}`, and outside a macro's input.
        let lets_macros_out = |open: usize| {
            items::has_attribute(tokens, open.saturating_sub(2), "macro_use")
                || items::is_macro_group(tokens, open)
        };
        let scope = tokens
            .ancestors(keyword)
            .find(|&open| !lets_macros_out(open));
        Some(Self {
            name,
            scope,
            visible_from: keyword,
        })
    }

    fn is_visible_at(&self, tokens: &Tokens, at: usize) -> bool {
        let is_inside = |scope| tokens.ancestors(at).any(|open| open == scope);
        self.visible_from <= at && self.scope.is_none_or(is_inside)
    }
}

pub struct Scopes<'a, 't> {
    tokens: &'t Tokens<'a>,
    names: &'t Names,
    pub imports: Vec<Import<'a>>,
    macros: Vec<MacroRules<'a>>,
    bindings: HashMap<(Scope, &'a str), Meaning>,
    /// For each glob import, its scope and the module that it imports from.
    globs: HashSet<(Scope, Meaning)>,
    /// The inline modules that say `use super::*`.
    sees_parent: HashSet<Scope>,
    /// Whether some answer would be better with [`Names::package`].
    pub wants_package: Cell<bool>,
}

impl<'a, 't> Scopes<'a, 't> {
    pub fn new(tokens: &'t Tokens<'a>, names: &'t Names) -> Self {
        let mut this = Self {
            tokens,
            names,
            imports: Vec::new(),
            macros: Vec::new(),
            bindings: HashMap::new(),
            globs: HashSet::new(),
            sees_parent: HashSet::new(),
            wants_package: Cell::new(false),
        };
        for i in 0..tokens.len() {
            match (tokens.text(i), tokens.word(i + 1)) {
                ("use" | "extern", _) => this.imports.extend(Import::at(tokens, i)),
                ("mod", Some(name)) if name != "probe" => {
                    this.bindings
                        .insert((tokens.parent(i), name), Meaning::Local);
                }
                ("macro_rules", _) => this.macros.extend(MacroRules::at(tokens, i)),
                _ => {}
            }
        }
        let modules = this.bindings.clone();
        for _ in 0..ROUNDS {
            this.bind_imports(modules.clone());
        }
        this
    }

    /// Resolves every import by the bindings of the round before, and adds it to `bindings`.
    fn bind_imports(&mut self, mut bindings: HashMap<(Scope, &'a str), Meaning>) {
        let mut globs = HashSet::new();
        for import in &self.imports {
            let scope = self.tokens.parent(import.tokens.start);
            for leaf in import.tree.leaves() {
                let meaning = self.resolve(&leaf.path, import.tokens.start);
                if let Shape::Name(name) = leaf.shape {
                    let bound = bindings.entry((scope, name)).or_insert(meaning);
                    *bound = meaning.max(*bound);
                } else if leaf.path.bare() == Some("super") && scope.is_some() {
                    self.sees_parent.insert(scope);
                } else if meaning != Meaning::Foreign || could_export_macros(&leaf.path) {
                    globs.insert((scope, meaning));
                }
            }
        }
        self.bindings = bindings;
        self.globs = globs;
    }

    /// The scopes whose imports are seen at token `at`, from the inside out.
    fn visible(&self, at: usize) -> impl Iterator<Item = Scope> {
        std::iter::successors(Some(self.tokens.parent(at)), |&scope| {
            let open = scope?;
            let is_module = self.tokens.back(open, 2) == "mod";
            if is_module && !self.sees_parent.contains(&scope) {
                return None;
            }
            Some(self.tokens.parent(open))
        })
    }

    fn lookup(&self, name: &'a str, at: usize) -> Option<Meaning> {
        self.visible(at)
            .find_map(|scope| self.lookup_in(scope, name))
    }

    fn lookup_in(&self, scope: Scope, name: &'a str) -> Option<Meaning> {
        let has_glob = |module| self.globs.contains(&(scope, module));
        match (name, self.bindings.get(&(scope, name)).copied()) {
            // A function or a module named `probe` does not hide a macro of that name.
            ("probe", None | Some(Meaning::Local)) => {
                if has_glob(Meaning::Prelude) {
                    Some(Meaning::Macro)
                } else if has_glob(Meaning::Crate) {
                    Some(Meaning::Attribute)
                } else {
                    None
                }
            }
            ("prelude", None) if has_glob(Meaning::Crate) => Some(Meaning::Prelude),
            (_, bound) => bound,
        }
    }

    /// What the first segment of a path means.
    fn head(&self, path: &Path<'a>, at: usize) -> Meaning {
        let Some(&first) = path.segments.first() else {
            return Meaning::Foreign;
        };
        match self.lookup(first, at) {
            Some(meaning) if !path.rooted => meaning,
            _ if matches!(first, "crate" | "self" | "super") => Meaning::Local,
            _ if self.names.is_crate(first) => Meaning::Crate,
            _ => Meaning::Foreign,
        }
    }

    /// What a path means where token `at` stands.
    pub fn resolve(&self, path: &Path<'a>, at: usize) -> Meaning {
        if path.last() == HELPER {
            return Meaning::Helper;
        }
        let mut meaning = self.head(path, at);
        for &segment in path.segments.iter().skip(1) {
            meaning = match (meaning, segment) {
                (Meaning::Crate, "prelude") => Meaning::Prelude,
                (Meaning::Crate, "mocked") => Meaning::Mocked,
                (Meaning::Crate, "probe") | (Meaning::Mocked, "instrument") => Meaning::Attribute,
                (Meaning::Prelude, "probe") => Meaning::Macro,
                (Meaning::Local, "probe") if path.last() == "probe" => self.local_probe(),
                (Meaning::Local, _) => Meaning::Local,
                _ => Meaning::Foreign,
            };
        }
        meaning
    }

    /// What a path such as `crate::probe` means.
    fn local_probe(&self) -> Meaning {
        match self.package() {
            None => Meaning::Foreign,
            Some(package) if package.rival_macro => Meaning::Foreign,
            Some(package) if package.shares_ours && !package.rival_item => Meaning::Macro,
            Some(_) => Meaning::Local,
        }
    }

    /// Asking marks the file as one that needs its package.
    fn package(&self) -> Option<Package> {
        self.wants_package.set(true);
        self.names.package
    }

    /// Whether `#[path]` is ours. A derive may have a helper attribute of the same name, on a field
    /// or a type.
    pub fn is_attribute(&self, path: &Path<'a>, at: usize, on_fitting_item: bool) -> bool {
        match path.bare() {
            Some(_) if !on_fitting_item => false,
            Some("probe") if self.lookup("probe", at).is_none() => {
                self.package().is_some_and(|package| package.shares_ours)
                    && self.nobody_else_supplies(at)
            }
            _ => matches!(self.resolve(path, at), Meaning::Attribute | Meaning::Macro),
        }
    }

    /// Whether `path!(…)` is ours. `reads_like_ours` tells whether its arguments begin as ours do.
    pub fn is_macro(
        &self,
        path: &Path<'a>,
        at: usize,
        enclosing: Enclosing,
        reads_like_ours: bool,
    ) -> bool {
        let Some(name) = path.bare() else {
            return matches!(self.resolve(path, at), Meaning::Attribute | Meaning::Macro);
        };
        let defines_it =
            |rules: &MacroRules| rules.name == name && rules.is_visible_at(self.tokens, at);
        if self.macros.iter().any(defines_it) {
            return false;
        }
        match (self.lookup(name, at), enclosing) {
            (Some(Meaning::Macro), _) => true,
            _ if name != "probe" => false,
            (Some(Meaning::Foreign), _) | (_, Enclosing::ImportsNothing) => false,
            (_, Enclosing::ImportsMacro) => reads_like_ours || self.nobody_else_supplies(at),
            (_, Enclosing::NoAttribute) => reads_like_ours && self.nobody_else_supplies(at),
        }
    }

    /// Whether a `probe` at token `at` can only be ours: imported in another file, or left without
    /// its import.
    fn nobody_else_supplies(&self, at: usize) -> bool {
        let sees_glob = |module| {
            self.visible(at)
                .any(|scope| self.globs.contains(&(scope, module)))
        };
        if sees_glob(Meaning::Foreign) {
            return false;
        }
        let Some(package) = self.package() else {
            return false;
        };
        let inherits_ours = package.shares_ours && sees_glob(Meaning::Local);
        !package.rival_macro && (inherits_ours || !package.foreign_glob)
    }
}
