//! A generated workspace of any size, formatted as rustfmt wants it.

use debug_probe_tests::Project;

const FILES_IN_A_CRATE: usize = 50;
const BLOCKS_IN_A_FILE: usize = 5;
/// Forty lines and four functions. `N` becomes the block's number.
const BLOCK: &str = r#"/// A table of counters.
#[derive(Debug, Default)]
pub struct TableN {
    rows: std::collections::BTreeMap<String, u64>,
    limit: usize,
}

impl TableN {
    pub fn with_limit(limit: usize) -> Self {
        let rows = Default::default();
        Self { rows, limit }
    }

    /// Counts one more of `key`, unless the table is full.
    pub fn count(&mut self, key: &str) -> Result<u64, String> {
        if self.rows.len() >= self.limit && !self.rows.contains_key(key) {
            return Err(format!("no room for {key}"));
        }
        let count = self.rows.entry(key.to_owned()).or_default();
        *count += 1;
        Ok(*count)
    }

    pub fn total(&self) -> u64 {
        self.rows.values().filter(|count| **count > 1).sum()
    }
}

pub fn load_N(text: &str) -> Result<TableN, String> {
    let mut table = TableN::with_limit(100);
    for line in text.lines() {
        match line.split_once('=') {
            Some((key, _)) => table.count(key.trim())?,
            None => continue,
        };
    }
    Ok(table)
}

// The end of this part.
"#;

/// A committed workspace of about this many lines of Rust.
pub fn generate(lines: usize) -> Project {
    let project = Project::empty();
    project
        .write(
            "Cargo.toml",
            "[workspace]\nresolver = \"2\"\nmembers = [\"crates/*\"]\n",
        )
        .write(".gitignore", "/target\n");
    let file: String = (0..BLOCKS_IN_A_FILE)
        .map(|block| {
            BLOCK
                .replace("TableN", &format!("Table{block}"))
                .replace("_N", &format!("_{block}"))
        })
        .collect();
    for package in 0..lines / (FILES_IN_A_CRATE * file.lines().count()) {
        let manifest = format!(
            "[package]\nname = \"scale{package}\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"
        );
        let modules: String = (0..FILES_IN_A_CRATE)
            .map(|module| format!("pub mod m{module:02};\n"))
            .collect();
        project
            .write(format!("crates/{package}/Cargo.toml"), manifest)
            .write(format!("crates/{package}/src/lib.rs"), modules);
        for module in 0..FILES_IN_A_CRATE {
            project.write(
                source(package, module),
                format!("// Module {module} of crate {package}.\n{file}"),
            );
        }
    }
    project.cargo(&["generate-lockfile"]).success();
    project.commit_all();
    project
}

pub fn source(package: usize, module: usize) -> String {
    format!("crates/{package}/src/m{module:02}.rs")
}
