//! The runs of a real program, with real threads, clocks, hash maps and ports.

use debug_probe_tests::Project;

const SOURCE: &str = r#"
use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant, SystemTime};

#[derive(Debug, Default)]
struct Leases(Mutex<HashMap<u32, Instant>>);

impl Leases {
    fn grant(&self, id: u32, lifetime: Duration) {
        self.0.lock().unwrap().insert(id, Instant::now() + lifetime);
    }

    fn holds(&self, id: u32) -> bool {
        self.0.lock().unwrap()[&id] > Instant::now()
    }
}

fn surroundings() -> (SystemTime, u32, std::net::SocketAddr, HashMap<u8, u8>) {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let map = (0..9).map(|n| (n, n)).collect();
    (SystemTime::now(), std::process::id(), listener.local_addr().unwrap(), map)
}

fn lifetime(text: &str) -> Duration {
    let seconds =
        if text.ends_with('s') { text.trim_end_matches('s').parse().unwrap() } else { 0 };
    Duration::from_secs(seconds)
}

fn main() {
    surroundings();
    let leases = &Leases::default();
    let lifetime = lifetime(&std::env::args().nth(1).unwrap());
    leases.grant(0, lifetime);
    std::thread::scope(|scope| {
        for id in 1..4 {
            scope.spawn(move || leases.grant(id, lifetime));
        }
    });
    assert!(leases.holds(0));
}
"#;

#[test]
fn good_runs_agree_and_bad_input_and_a_bad_edit_are_each_found() {
    let project = Project::package("diff-leases");
    project.write("src/main.rs", SOURCE);
    project
        .probe(&["add", "src/main.rs", "--branches", "--state", "--no-check"])
        .success();
    let record = |name, input| {
        project.probe(&[
            "run", "--name", name, "--", "cargo", "run", "-q", "--", input,
        ])
    };
    record("good", "600s").success();
    record("again", "600s").success();
    project
        .probe(&["diff", "good", "again"])
        .success()
        .says("clock readings")
        .says("ports");

    record("typo", "600").code(101);
    let found = project.probe(&["diff", "good", "typo"]).code(1);
    found
        .says("in diff_leases::lifetime: different input, different branch")
        .says("`if text.ends_with('s')`");

    project
        .edit(
            "src/main.rs",
            "Instant::now() + lifetime",
            "Instant::now() + lifetime * 0",
        )
        .edit("src/main.rs", "\n", "\n\n\n");
    record("edited", "600s").code(101);
    let summary = project
        .probe_json(&["diff", "good", "edited"])
        .code(1)
        .summary();
    let first = &summary["first_divergence"];
    assert_eq!(
        (&first["function"], &first["at"]),
        (
            &"diff_leases::Leases::grant".into(),
            &"src/main.rs:12".into()
        ),
        "{summary}"
    );
    project.probe(&["report"]).says("Leases::grant");
}
