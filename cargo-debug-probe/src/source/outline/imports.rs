//! Whether a file's `use` items could clash with the names that a probe brings in.

use syn::{Ident, UseTree};

use super::{Clashes, RUNTIME};

/// A glob import from one of these brings in nothing that the package's own files do not show.
const KNOWN_ROOTS: [&str; 6] = ["crate", "self", "super", "std", "core", "alloc"];

/// `root` is the first part of the path that leads to `tree`.
pub fn note(clashes: &mut Clashes, tree: &UseTree, root: Option<&Ident>) {
    let foreign_root = root.filter(|root| *root != RUNTIME);
    match tree {
        UseTree::Path(path) => note(clashes, &path.tree, root.or(Some(&path.ident))),
        UseTree::Group(group) => {
            for tree in &group.items {
                note(clashes, tree, root);
            }
        }
        UseTree::Name(syn::UseName { ident: name })
        | UseTree::Rename(syn::UseRename { rename: name, .. }) => {
            if foreign_root.is_some() {
                clashes.has_own_probe |= name == "probe";
                clashes.hides_crate_name |= name == RUNTIME;
            }
        }
        UseTree::Glob(_) => clashes.imports_blindly |= foreign_root.is_some_and(may_hold_macros),
    }
}

fn may_hold_macros(root: &Ident) -> bool {
    let root = root.to_string();
    let is_type = root.starts_with(char::is_uppercase);
    !is_type && !KNOWN_ROOTS.contains(&root.as_str())
}
