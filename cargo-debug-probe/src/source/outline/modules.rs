//! Rust's rules for which file a `mod name;` means.

use std::path::{Path, PathBuf};

use crate::source::name;

/// A `mod name;` or an `include!("file")`.
#[derive(Clone, Debug)]
pub struct Declaration {
    /// The inline modules around it, outermost first.
    pub(super) inside: Vec<Inline>,
    /// `None` for an `include!`, which adds no module.
    pub(super) name: Option<String>,
    /// The files that it names, each perhaps under a `cfg_attr`.
    pub(super) paths: Vec<String>,
    /// It has no unconditional `#[path]`, so its file may be the one with the module's name.
    pub(super) by_name: bool,
    pub is_test: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Inline {
    pub name: String,
    pub path: Option<String>,
}

/// A file as rustc reaches it.
#[derive(Clone, Debug)]
pub struct Place {
    pub file: PathBuf,
    /// Its modules lie beside it, as for `lib.rs` and `mod.rs`, and not in a folder of its name.
    owns_folder: bool,
}

impl Place {
    pub fn crate_root(file: PathBuf) -> Self {
        Self {
            file,
            owns_folder: true,
        }
    }
}

impl Declaration {
    /// The path of the module, given that of the file which declares it.
    pub fn module(&self, parent: &str) -> String {
        let mut module = parent.to_owned();
        let inline_names = self.inside.iter().map(|inline| &inline.name);
        for inner in inline_names.chain(&self.name) {
            module = name::join(&module, inner);
        }
        module
    }

    /// The files that it can mean, given the one that holds it. Some will not exist.
    pub fn candidates(&self, parent: &Place) -> Vec<Place> {
        let beside = parent.file.parent().unwrap_or(Path::new(""));
        // `#[path]` counts from `base`, and names count from `folder`. They differ only at the top
        // of a file.
        let mut base = beside.to_path_buf();
        let mut folder = if parent.owns_folder {
            base.clone()
        } else {
            parent.file.with_extension("")
        };
        // An `include!` counts from the file, whatever inline modules are around it.
        if self.name.is_some() {
            for inline in &self.inside {
                folder = match &inline.path {
                    Some(path) => base.join(path),
                    None => folder.join(&inline.name),
                };
                base.clone_from(&folder);
            }
        }
        let mut places: Vec<_> = self
            .paths
            .iter()
            .map(|path| Place {
                file: base.join(path),
                owns_folder: true,
            })
            .collect();
        if self.by_name
            && let Some(name) = &self.name
        {
            places.push(Place {
                file: folder.join(format!("{name}.rs")),
                owns_folder: false,
            });
            places.push(Place {
                file: folder.join(name).join("mod.rs"),
                owns_folder: true,
            });
        }
        places
    }
}
