//! The crates that faults are planted in, and how each is tested.

use debug_probe_tests::{Project, repository};

pub struct Subject {
    pub name: &'static str,
    pub version: &'static str,
    /// What to pass to `cargo test`.
    pub targets: &'static [&'static str],
    /// Tests that are left out: they draw random input, or make millions of calls.
    pub skipped: &'static [&'static str],
    /// How many faults that fail a test were at hand while `diff` was tuned, and how many were kept
    /// unseen.
    pub tuning: usize,
    pub unseen: usize,
}

pub const CONCURRENT_TEST: &str = "concurrent_clients";

pub const SUBJECTS: [Subject; 6] = [
    Subject {
        name: "semver",
        version: "1.0.28",
        targets: &["--test", "test_version", "--test", "test_version_req"],
        skipped: &[],
        tuning: 24,
        unseen: 0,
    },
    Subject {
        name: "shlex",
        version: "1.3.0",
        targets: &["--lib"],
        skipped: &[],
        tuning: 16,
        unseen: 0,
    },
    Subject {
        name: "walkdir",
        version: "2.5.0",
        targets: &["--lib"],
        skipped: &[],
        tuning: 16,
        unseen: 0,
    },
    Subject {
        name: "mini-redis",
        version: "0.4.1",
        targets: &["--test", "all"],
        skipped: &[CONCURRENT_TEST],
        tuning: 16,
        unseen: 12,
    },
    Subject {
        name: "strsim",
        version: "0.11.1",
        targets: &["--lib"],
        skipped: &[],
        tuning: 0,
        unseen: 20,
    },
    Subject {
        name: "humantime",
        version: "2.4.0",
        targets: &["--lib"],
        skipped: &["random_", "all_86400", "_731_"],
        tuning: 0,
        unseen: 20,
    },
];

impl Subject {
    pub fn has_clients(&self) -> bool {
        self.skipped.contains(&CONCURRENT_TEST)
    }

    /// A copy of the crate with every function probed. Targets that its tests do not need are
    /// removed.
    pub fn probed(&self) -> Project {
        let project = Project::from_registry(self.name, self.version)
            .build_in(&format!("faults-{}", self.name));
        let manifest = project.read("Cargo.toml");
        let is_needless = |table: &&str| {
            let header = table.lines().next().unwrap_or_default();
            ["[bench]]", "[bin]]", "[example]]", "criterion]"]
                .iter()
                .any(|end| header.ends_with(end))
        };
        project.write(
            "Cargo.toml",
            manifest
                .split("\n[")
                .filter(|table| !is_needless(table))
                .collect::<Vec<_>>()
                .join("\n["),
        );
        for folder in ["benches", "examples", "src/bin"] {
            let _ = std::fs::remove_dir_all(project.path(folder));
        }
        if self.has_clients() {
            let clients =
                std::fs::read(repository().join("tests/fixtures/redis-clients/clients.rs"))
                    .expect("the fixture");
            project.write("tests/clients.rs", clients);
            project.write(
                "tests/all.rs",
                "mod buffer;\nmod client;\nmod clients;\nmod server;\n",
            );
        }
        project
            .probe(&["add", "src", "--branches", "--state"])
            .success();
        project
    }
}
