//! Programs of hard shapes print the same with every function probed, and `add` has to weaken
//! nothing.

use std::fs;

use debug_probe_tests::{Project, records, repository};

fn prints_the_same(edition: &str, programs: &[&str]) {
    let project = Project::package(&format!("macros-transparent-{edition}"));
    project.edit("Cargo.toml", "2021\"\n", &format!("{edition}\"\n"));
    // Binaries of one name would overwrite each other in the shared build directory.
    let name = |program: &str| format!("{program}_{edition}");
    let restore = || {
        for program in programs {
            let source =
                repository().join(format!("tests/fixtures/macros/transparent/{program}.rs"));
            project.write(
                format!("src/bin/{}.rs", name(program)),
                fs::read(source).unwrap(),
            );
        }
    };
    let outputs = || -> Vec<String> {
        programs
            .iter()
            .map(|program| {
                project
                    .cargo(&["run", "-q", "--bin", &name(program)])
                    .success()
                    .stdout
            })
            .collect()
    };
    restore();
    let plain = outputs();

    for detail in [&[][..], &["--branches", "--state"]] {
        restore();
        // Unchecked, so that a probe which does not compile fails this test instead of being
        // weakened.
        let added = project
            .probe_json(&[&["add", "--no-check", "src"], detail].concat())
            .success()
            .summary();
        let probed = added["probed"].as_array().unwrap();
        let _ = fs::remove_file(project.path("debug-difficult-bug.jsonl"));
        assert_eq!(outputs(), plain, "with {detail:?}");

        let log = records(&project.read("debug-difficult-bug.jsonl"));
        let has = |kind: &str, name: &serde_json::Value| {
            log.iter().any(|r| r["kind"] == kind && r["event"] == *name)
        };
        let silent: Vec<_> = probed
            .iter()
            .filter(|name| !has("enter", name) || !has("exit", name))
            .collect();
        // Only `Reentrant::get` may be silent in a program: nothing but a `Debug` calls it.
        assert!(
            silent
                .iter()
                .all(|name| name.as_str().unwrap().ends_with("Reentrant::get")),
            "{silent:?}"
        );
        assert_eq!(
            log.iter().any(|record| record["kind"] == "branch"),
            !detail.is_empty()
        );
    }
}

#[test]
fn probes_change_nothing_in_edition_2015_without_std() {
    prints_the_same("2015", &["old"]);
}

#[test]
#[ignore = "slow"]
fn probes_change_nothing_in_edition_2021() {
    prints_the_same("2021", &["tricky", "shapes"]);
}

#[test]
fn probes_change_nothing_in_edition_2024() {
    prints_the_same("2024", &["tricky", "shapes", "chains"]);
}
