//! The crates of the sweep, and a copy of one that is ready to test.

use std::fs;

use debug_probe_tests::Project;

pub struct Crate {
    pub name: &'static str,
    pub version: &'static str,
    /// Features to turn on besides the default ones, with commas between them.
    pub features: &'static str,
    /// Dev-dependencies that only benchmarks, doctests or tests of compiler output need, and test
    /// targets that do not build without them or as published.
    without: &'static [&'static str],
}

const fn krate(
    name: &'static str,
    version: &'static str,
    features: &'static str,
    without: &'static [&'static str],
) -> Crate {
    Crate {
        name,
        version,
        features,
        without,
    }
}

pub const CRATES: &[Crate] = &[
    // Parsers and text.
    krate("aho-corasick", "1.1.5", "", &[]),
    krate("gimli", "0.34.1", "", &["criterion"]),
    krate("http", "1.6.0", "", &[]),
    krate("httparse", "1.10.1", "", &["criterion"]),
    krate("json", "0.12.4", "", &[]),
    krate("nom", "8.0.0", "", &["expression_ast"]),
    krate("regex-syntax", "0.8.12", "", &[]),
    krate("roxmltree", "0.21.3", "", &[]),
    krate("semver", "1.0.28", "", &["criterion"]),
    krate(
        "serde_json",
        "1.0.157",
        "raw_value,float_roundtrip",
        &["trybuild", "compiletest"],
    ),
    // Edition 2015.
    krate("rustc-demangle", "0.1.28", "", &[]),
    krate("strsim", "0.11.1", "", &[]),
    // Async and threads.
    krate("async-channel", "2.5.0", "", &[]),
    krate("async-lock", "3.5.0", "", &[]),
    krate("futures-lite", "2.7.0", "", &[]),
    krate("futures-util", "0.3.34", "channel,io,sink", &["tokio"]),
    // Heavy with macros or generics.
    krate("either", "1.19.0", "", &[]),
    krate("num-bigint", "0.4.8", "", &[]),
    // Heavy with `unsafe`, and mostly `no_std`.
    krate("arrayvec", "0.7.9", "", &["bencher"]),
    krate("bytes", "1.12.2", "", &[]),
    krate("hashbrown", "0.17.2", "", &["criterion", "rayon"]),
    krate("heapless", "0.9.4", "alloc", &[]),
    krate("indexmap", "2.15.0", "", &[]),
    krate("lru", "0.19.2", "", &[]),
    krate("slab", "0.4.12", "", &["serde", "serde_test"]),
    krate("smallvec", "1.16.7", "write,drain_filter", &["bincode1"]),
    krate("spin", "0.12.3", "std", &["criterion"]),
    // The file system.
    krate("walkdir", "2.5.1", "", &[]),
];

impl Crate {
    pub fn named(name: &str) -> Option<&'static Self> {
        CRATES.iter().find(|krate| krate.name == name)
    }

    /// A committed copy, without benchmarks. Its lock file is new, so that the copies share their
    /// dependencies.
    pub fn copy(&self) -> Project {
        let project = Project::from_registry(self.name, self.version).build_in("sweep/build");
        let is_unwanted = |table: &str| {
            let header = table.lines().next().unwrap_or_default();
            let is_unwanted_test =
                |name: &&str| header == "[test]]" && table.contains(&format!("\"{name}\""));
            let is_unwanted_dependency =
                |name: &&str| header.ends_with(&format!("dev-dependencies.{name}]"));
            header == "[bench]]"
                || header.starts_with("profile.")
                || self.without.iter().any(is_unwanted_test)
                || self.without.iter().any(is_unwanted_dependency)
        };
        let manifest = project.read("Cargo.toml");
        let tables: Vec<&str> = manifest
            .split("\n[")
            .filter(|table| !is_unwanted(table))
            .collect();
        project.write("Cargo.toml", tables.join("\n["));
        // Not every crate has these.
        let _ = fs::remove_dir_all(project.path("benches"));
        for name in self.without {
            let _ = fs::remove_file(project.path(format!("tests/{name}.rs")));
        }
        let _ = fs::remove_file(project.path("Cargo.lock"));
        project.cargo(&["generate-lockfile"]).success();
        project.commit_all();
        project
    }
}
