//! A seeded property: whatever happens between `add` and `strip`, the tree ends as its twin that
//! never had probes.

use fastrand::Rng;

use super::*;

const MODULE: &str = "/* größe 大 */\npub fn a(n: u8) -> u8 {\n\tn + 1\n}\npub struct S;\nimpl S { #[inline] pub fn b(&self) {} }\n\n/// Docs.\npub async fn c() {\n    // probe!(\"words\")\n}\n";

/// A text as some editor would have saved it.
fn saved(text: &str, rng: &mut Rng) -> String {
    let (style, trimmed) = (rng.u8(..3), rng.bool());
    let lines = text.lines().map(|line| {
        format!(
            "{line}{}",
            if style == 1 || (style == 2 && rng.bool()) {
                "\r\n"
            } else {
                "\n"
            }
        )
    });
    let text: String = lines.collect();
    format!(
        "{}{}",
        if rng.bool() { "\u{feff}" } else { "" },
        if trimmed { text.trim_end() } else { &text }
    )
}

fn twin(seed: u64) -> Project {
    let (project, mut rng) = (Project::package("strip-twin"), Rng::with_seed(seed));
    let manifest = project.read("Cargo.toml") + ["", "\n[dependencies]\n"][rng.usize(..2)];
    project
        .write("Cargo.toml", saved(&manifest, &mut rng))
        .write("src/m.rs", saved(MODULE, &mut rng));
    project.write(
        LIB,
        ["", "#!/usr/bin/env run\n"][rng.usize(..2)].to_owned() + "pub mod m;\n" + PLAIN,
    );
    project
        .write(
            "../dep/Cargo.toml",
            "[package]\nname = \"dep\"\nversion = \"0.1.0\"\n",
        )
        .write("../dep/src/lib.rs", "");
    project.cargo(&["generate-lockfile", "--offline"]).success();
    project.commit_all();
    project
}

#[derive(Clone, Copy, Debug)]
enum Event {
    Format,
    Fix,
    Move,
    AddDependency,
    Stash,
    ChangeBranch,
    LoseJournal,
}

impl Event {
    fn happen(self, project: &Project) {
        let git = |args: &[&str]| _ = project.git(args).success();
        match self {
            Self::Format => _ = project.cargo(&["fmt"]).success(),
            Self::Fix => _ = project.edit(LIB, "    1\n", "    let fixed = 2;\n    fixed\n"),
            Self::Move => {
                std::fs::create_dir(project.path("src/m")).unwrap();
                std::fs::rename(project.path("src/m.rs"), project.path("src/m/mod.rs")).unwrap();
            }
            Self::AddDependency => {
                _ = project
                    .cargo(&["add", "--offline", "--dev", "--path", "../dep"])
                    .success()
            }
            Self::Stash => {
                git(&["stash", "-q", "--include-untracked"]);
                project.probe(&["strip"]).success();
                if !project.git(&["stash", "list"]).stdout.is_empty() {
                    git(&["stash", "pop", "-q"]);
                }
            }
            Self::ChangeBranch => git(&["switch", "-q", "-c", "other"]),
            Self::LoseJournal => _ = std::fs::remove_dir_all(project.path(".debug-probe")),
        }
    }
}

#[test]
fn strip_leaves_the_tree_as_if_there_had_never_been_probes() {
    use Event::*;
    for seed in 0..12 {
        let mut rng = Rng::with_seed(seed);
        let mut events = vec![
            Format,
            Fix,
            Move,
            AddDependency,
            Stash,
            ChangeBranch,
            LoseJournal,
        ];
        rng.shuffle(&mut events);
        events.truncate(rng.usize(1..5));

        let (probed, plain) = (twin(seed), twin(seed));
        probed
            .probe(&["add", "--no-check", "--branches", "src"])
            .success();
        assert_eq!(
            probed
                .read("src/m.rs")
                .matches("debug_probe::probe")
                .count(),
            3
        );
        for event in &events {
            event.happen(&probed);
            event.happen(&plain);
        }
        println!("seed {seed}: {events:?}");
        probed.probe(&["strip"]).success().says("removed 4 probes");
        assert_unchanged(&probed, &plain.snapshot());
    }
}
