//! Our folder in the user's home, for what must not lie in a workspace.

use std::path::{Path, PathBuf};

use super::files::{lies_within, platform};

/// Where the folder `name` is, or could be made, best first.
pub fn places(name: &Path) -> impl Iterator<Item = PathBuf> {
    let homes = [
        home::cargo_home().ok(),
        home::home_dir().map(|home| home.join(".cache")),
    ];
    homes
        .into_iter()
        .flatten()
        .map(move |home| home.join("debug-probe").join(name))
        .filter(|folder| folder.exists() || platform::may_create(folder))
}

/// The best of [`places`] that does not lie below `root`.
pub fn place_outside(root: &Path, name: &Path) -> Option<PathBuf> {
    places(name).find(|folder| !lies_within(folder, root))
}

/// A short name for a path, under which to keep what belongs to it.
pub fn name_for(path: &Path) -> String {
    let digest = sha1_smol::Sha1::from(path.as_os_str().as_encoded_bytes()).digest();
    format!("{:.12}", digest.to_string())
}
