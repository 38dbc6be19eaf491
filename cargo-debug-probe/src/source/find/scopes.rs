//! What a name means at a place in a file: just enough name resolution to tell our `probe` from
//! anybody else's.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};

use super::imports::{Import, Path, Shape};
use super::tokens::{Strings, Tokens};
use super::{HELPER, Names, items};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Meaning {
    /// An item of the user's own package, and no macro.
    Local,
    Foreign,
    Crate,
    Prelude,
    Attribute,
    Macro,
    Helper,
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
        self.rival_macro |= scopes.macros.iter().any(|&(name, ..)| name == "probe");
        self.rival_item |= (0..tokens.len())
            .any(|i| tokens.is(i, "probe") && matches!(tokens.before(i), "fn" | "mod"));
        for import in &scopes.imports {
            let keyword = import.tokens.start;
            for leaf in import.tree.leaves() {
                let meaning = scopes.resolve(&leaf.path, keyword);
                let named_probe = matches!(leaf.shape, Shape::Name("probe"));
                let wholesale = matches!(leaf.shape, Shape::Glob)
                    || items::has_attribute(&tokens, keyword, "macro_use");
                self.shares_ours |= meaning > Meaning::Foreign && meaning != Meaning::Helper;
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

fn could_export_macros(glob: &Path) -> bool {
    !matches!(glob.segments.first(), Some(&("std" | "core" | "alloc")))
        && !glob.last().starts_with(char::is_uppercase)
}

/// A block or a module, by its opening brace; `None` is the file.
type Scope = Option<usize>;

pub struct Scopes<'a, 't> {
    tokens: &'t Tokens<'a>,
    names: &'t Names,
    pub imports: Vec<Import<'a>>,
    /// Each `macro_rules!`, with the scope that sees it and the token from which it does.
    macros: Vec<(&'a str, Scope, usize)>,
    bindings: HashMap<(Scope, &'a str), Meaning>,
    globs: HashSet<(Scope, Meaning)>,
    /// The inline modules that say `use super::*`.
    heirs: HashSet<Scope>,
    /// Whether some answer would be better with [`Names::package`].
    pub wants_package: Cell<bool>,
}

impl<'a, 't> Scopes<'a, 't> {
    pub fn new(tokens: &'t Tokens<'a>, names: &'t Names) -> Self {
        let (mut imports, mut macros, mut modules) = (Vec::new(), Vec::new(), HashMap::new());
        for i in 0..tokens.len() {
            match (tokens.text(i), tokens.word(i + 1), tokens.word(i + 2)) {
                ("use" | "extern", ..) => imports.extend(Import::at(tokens, i)),
                ("mod", Some(name), _) if name != "probe" => {
                    _ = modules.insert((tokens.parent(i), name), Meaning::Local)
                }
                ("macro_rules", _, Some(name))
                    if items::has_attribute(tokens, i, "macro_export") =>
                {
                    macros.push((name, None, 0))
                }
                ("macro_rules", _, Some(name)) => {
                    let leaks = |&open: &usize| {
                        items::has_attribute(tokens, open.saturating_sub(2), "macro_use")
                    };
                    let scope = tokens
                        .ancestors(i)
                        .find(|open| !leaks(open) && !items::is_macro_group(tokens, *open));
                    macros.push((name, scope, i));
                }
                _ => {}
            }
        }
        let (bindings, globs, heirs) = (modules.clone(), HashSet::new(), HashSet::new());
        let mut this = Self {
            tokens,
            names,
            imports,
            macros,
            bindings,
            globs,
            heirs,
            wants_package: false.into(),
        };
        // One import may lean on another, in any order:
        // `use dp::prelude as p; use debug_probe as dp; use p::*;`.
        for _ in 0..3 {
            this.bind(modules.clone());
        }
        this
    }

    fn bind(&mut self, mut bindings: HashMap<(Scope, &'a str), Meaning>) {
        let mut globs = HashSet::new();
        for import in &self.imports {
            let scope = self.tokens.parent(import.tokens.start);
            for leaf in import.tree.leaves() {
                let meaning = self.resolve(&leaf.path, import.tokens.start);
                match leaf.shape {
                    Shape::Name(name) => {
                        let bound = bindings.entry((scope, name)).or_insert(meaning);
                        *bound = meaning.max(*bound);
                    }
                    _ if leaf.path.bare() == Some("super") && scope.is_some() => {
                        _ = self.heirs.insert(scope)
                    }
                    _ if meaning == Meaning::Foreign && !could_export_macros(&leaf.path) => {}
                    _ => _ = globs.insert((scope, meaning)),
                }
            }
        }
        (self.bindings, self.globs) = (bindings, globs);
    }

    /// The scopes whose imports are seen at token `at`, from the inside out.
    fn visible(&self, at: usize) -> impl Iterator<Item = Scope> {
        let mut sealed = false;
        self.tokens
            .ancestors(at)
            .map(Some)
            .chain([None])
            .take_while(move |&scope| {
                let is_module =
                    scope.is_some_and(|open| self.tokens.is(open.wrapping_sub(2), "mod"));
                !std::mem::replace(&mut sealed, is_module && !self.heirs.contains(&scope))
            })
    }

    fn lookup(&self, name: &'a str, at: usize) -> Option<Meaning> {
        self.visible(at).find_map(|scope| {
            let glob = |module, meaning| self.globs.contains(&(scope, module)).then_some(meaning);
            let bound = self.bindings.get(&(scope, name)).copied();
            match name {
                "probe" => (bound.filter(|&meaning| meaning != Meaning::Local))
                    .or(glob(Meaning::Prelude, Meaning::Macro))
                    .or(glob(Meaning::Crate, Meaning::Attribute)),
                "prelude" => bound.or(glob(Meaning::Crate, Meaning::Prelude)),
                _ => bound,
            }
        })
    }

    fn head(&self, path: &Path<'a>, at: usize) -> Meaning {
        let Some(&first) = path.segments.first() else {
            return Meaning::Foreign;
        };
        match self.lookup(first, at).filter(|_| !path.rooted) {
            Some(meaning) => meaning,
            None if matches!(first, "crate" | "self" | "super") => Meaning::Local,
            None if self.names.is_crate(first) => Meaning::Crate,
            None => Meaning::Foreign,
        }
    }

    /// What a path means where token `at` stands.
    pub fn resolve(&self, path: &Path<'a>, at: usize) -> Meaning {
        if path.last() == HELPER {
            return Meaning::Helper;
        }
        path.segments
            .iter()
            .skip(1)
            .fold(self.head(path, at), |module, &segment| {
                match (module, segment) {
                    (Meaning::Crate, "prelude") => Meaning::Prelude,
                    (Meaning::Crate, "probe") => Meaning::Attribute,
                    (Meaning::Prelude, "probe") => Meaning::Macro,
                    (Meaning::Local, "probe") if path.last() == "probe" => match self.package() {
                        None
                        | Some(Package {
                            rival_macro: true, ..
                        }) => Meaning::Foreign,
                        Some(Package {
                            shares_ours: true,
                            rival_item: false,
                            ..
                        }) => Meaning::Macro,
                        Some(_) => Meaning::Local,
                    },
                    (Meaning::Local, _) => Meaning::Local,
                    _ => Meaning::Foreign,
                }
            })
    }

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

    /// Whether `path!(…)` is ours. `imported` tells whether the innermost probe attribute around it
    /// brings `probe!` in.
    pub fn is_macro(
        &self,
        path: &Path<'a>,
        at: usize,
        imported: Option<bool>,
        reads_like_ours: bool,
    ) -> bool {
        let Some(name) = path.bare() else {
            return matches!(self.resolve(path, at), Meaning::Attribute | Meaning::Macro);
        };
        let in_scope =
            |scope: Scope| scope.is_none_or(|open| self.tokens.ancestors(at).any(|it| it == open));
        if self
            .macros
            .iter()
            .any(|&(defined, scope, from)| defined == name && from <= at && in_scope(scope))
        {
            return false;
        }
        match (self.lookup(name, at), imported) {
            (Some(Meaning::Macro), _) => true,
            _ if name != "probe" => false,
            (Some(Meaning::Foreign), _) | (_, Some(false)) => false,
            (_, Some(true)) => reads_like_ours || self.nobody_else_supplies(at),
            (_, None) => reads_like_ours && self.nobody_else_supplies(at),
        }
    }

    /// Whether a `probe` at token `at` can only be ours: imported in another file, or left without
    /// its import.
    fn nobody_else_supplies(&self, at: usize) -> bool {
        let sees = |glob| {
            self.visible(at)
                .any(|scope| self.globs.contains(&(scope, glob)))
        };
        !sees(Meaning::Foreign)
            && self.package().is_some_and(|package| {
                !package.rival_macro
                    && (!package.foreign_glob || (package.shares_ours && sees(Meaning::Local)))
            })
    }
}
