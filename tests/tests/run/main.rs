//! `run`, `verify` and `status`, through the real binary.

#[cfg(unix)]
mod ownership;
mod passing_through;
mod recording;
mod status;
mod verify;

use debug_probe_tests::Project;

/// A package with no code, for commands that build nothing.
fn bare(name: &str) -> Project {
    let project = Project::package(name);
    project.write("src/lib.rs", "");
    project
}

/// A library and a binary. Only the test calls `legacy`, and nothing calls `unused`.
fn shop(name: &str) -> Project {
    let project = Project::package(name);
    let library = r#"pub struct Db(pub u8);
pub type Store = Db;

impl Db {
    pub fn set(&mut self, value: u8) {
        if value > 100 {
            return;
        }
        self.0 = value;
    }
}

impl Store {
    pub fn get(&self) -> u8 {
        self.0
    }
}

pub fn legacy() -> u8 {
    1
}

pub fn unused() {}

#[test]
fn sets() {
    Db(0).set(legacy());
}
"#;
    let binary = format!(
        "fn main() {{\n    let mut db = {name}::Db(0);\n    db.set(1);\n    \
         db.set(db.get() + 1);\n}}\n"
    );
    project
        .write("src/lib.rs", library)
        .write("src/main.rs", binary)
        .commit_all();
    project
}
