//! Every eligible function of a real crate is probed, its tests do as they did, and `strip` gives
//! every byte back.

use std::path::PathBuf;

use debug_probe_tests::{Outcome, Project};

/// Each test with its result, sorted. The name of a doctest holds its line.
fn results(tested: &Outcome) -> Vec<&str> {
    let mut results: Vec<_> = tested
        .stdout
        .lines()
        .filter(|line| line.starts_with("test ") && line.contains(" ... "))
        .collect();
    results.sort_unstable();
    assert!(results.len() >= 10, "{tested}");
    results
}

struct Hunt<'a> {
    name: &'a str,
    version: &'a str,
    /// No fewer functions than this are probed.
    functions: usize,
    test: &'a [&'a str],
    expect: &'a str,
}

impl Hunt<'_> {
    fn run(&self, while_probed: impl FnOnce(&Project)) {
        let project = Project::from_registry(self.name, self.version);
        let plain = project.cargo(self.test);
        project.commit_all();
        let before = project.snapshot();

        project.probe(&["hook", "install"]).success();
        let added = project.probe_json(&["add", "src"]).success().summary();
        assert!(
            added["probed"].as_array().unwrap().len() >= self.functions,
            "{added}"
        );
        assert_eq!(added["weakened"].as_array().unwrap().len(), 0, "{added}");
        for skipped in added["skipped"].as_array().unwrap() {
            let why = skipped["why"].as_str().unwrap();
            assert!(
                ["test code", "const fn", "fmt"]
                    .iter()
                    .any(|by_default| why.contains(by_default)),
                "{skipped}"
            );
        }

        let probed = project.probe(&[&["run", "--", "cargo"], self.test].concat());
        assert_eq!(results(&probed), results(&plain));
        assert_eq!(probed.status.code(), plain.status.code());
        project
            .probe(&["verify", "--expect", self.expect])
            .success();
        while_probed(&project);

        project
            .git(&["commit", "-am", "Leave the probes in"])
            .code(1)
            .says("cargo debug-probe strip");
        project.probe(&["strip"]).success();
        assert_eq!(project.changed_since(&before), [] as [PathBuf; 0]);
        project.probe(&["check"]).success();
        project.write("FIX", "").commit_all();
    }
}

#[test]
#[ignore = "builds a crate from the registry, and its tests"]
fn semver() {
    let test = &["test", "--no-fail-fast"];
    Hunt {
        name: "semver",
        version: "1.0.27",
        functions: 50,
        test,
        expect: "*::Version::parse",
    }
    .run(|_| {});
}

#[test]
#[ignore = "builds a crate from the registry, and its tests"]
fn walkdir() {
    let test = &["test", "--no-fail-fast"];
    Hunt {
        name: "walkdir",
        version: "2.5.0",
        functions: 60,
        test,
        expect: "*::IntoIter::next",
    }
    .run(|_| {});
}

#[test]
#[ignore = "builds a crate from the registry, and its tests"]
fn mini_redis() {
    let test = &["test", "--no-fail-fast"];
    Hunt { name: "mini-redis", version: "0.4.1", functions: 100, test, expect: "*::Db::set" }.run(|project| {
        let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let script = format!(
            "cargo build --bins || exit
            bin=$CARGO_TARGET_DIR/debug
            DEBUG_PROBE_ROLE=server $bin/mini-redis-server --port {port} &
            trap \"kill $!; wait\" EXIT
            for attempt in $(seq 100); do
                DEBUG_PROBE_ROLE=client $bin/mini-redis-cli --host 127.0.0.1 --port {port} set colour teal && exit
                sleep 0.1
            done
            exit 1"
        );
        project.probe(&["run", "--", "sh", "-c", &script]).success();
        let verified = project.probe_json(&["verify"]).success().summary();
        let processes = |event: &str| {
            let probe = verified["probes"].as_array().unwrap().iter().find(|probe| probe["event"] == event).unwrap();
            probe["processes"].as_object().unwrap().keys().cloned().collect::<Vec<_>>()
        };
        assert_eq!(processes("mini_redis::db::Db::set"), ["server"]);
        assert_eq!(processes("mini_redis::client::Client::set"), ["client"]);
        assert_eq!(processes("mini_redis::connection::Connection::read_frame"), ["client", "server"]);
    });
}
