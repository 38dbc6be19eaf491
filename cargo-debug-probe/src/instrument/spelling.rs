//! How the attribute has to be written in each package.

use std::collections::BTreeMap;

use cargo_metadata::{Edition, Package};
use serde::{Deserialize, Serialize};

use crate::builds::runtime::crate_name;
use crate::source::outline::{Clashes, SourceFile};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Spelling {
    /// The runtime's name in this package.
    pub krate: String,
    /// In the 2015 edition, a path that starts with `::` does not name a dependency.
    pub is_2015: bool,
    /// Those of all of the package's files, since one file's macro can be in scope in another.
    pub clashes: Clashes,
    /// As `clashes`, the macros that may find out the name of the function that calls them.
    pub naming_macros: Vec<String>,
}

impl Spelling {
    /// The path of the runtime.
    pub fn path(&self) -> String {
        let is_absolute = self.clashes.hides_crate_name && !self.is_2015;
        let root = if is_absolute { "::" } else { "" };
        format!("{root}{}", self.krate)
    }
}

/// By the package's name.
pub type Spellings = BTreeMap<String, Spelling>;

/// `files` are those of the packages.
pub fn of_each(packages: &[Package], files: &[SourceFile]) -> Spellings {
    let mut spellings = Spellings::new();
    for package in packages {
        let mut spelling = Spelling {
            krate: crate_name(package),
            is_2015: package.edition == Edition::E2015,
            ..Spelling::default()
        };
        // Another crate named `probe` has a macro of that name.
        let mut dependencies = package.dependencies.iter();
        spelling.clashes.has_own_probe = dependencies.any(|other| other.name == "probe");
        spellings.insert(package.name.to_string(), spelling);
    }
    for file in files {
        for mount in &file.mounts {
            if let Some(spelling) = spellings.get_mut(&mount.package) {
                spelling.clashes.merge(file.outline.clashes);
                spelling
                    .naming_macros
                    .extend_from_slice(&file.outline.naming_macros);
            }
        }
    }
    spellings
}
