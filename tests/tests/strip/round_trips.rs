//! A seeded property: whatever happens between `add` and `strip`, the tree ends as its twin that
//! never had probes.

use fastrand::Rng;

use super::*;

const MODULE: &str = "/* größe 大 */\npub fn a(n: u8) -> u8 {\n\tn + 1\n}\npub struct S;\n\
                      impl S { #[inline] pub fn b(&self) {} }\n\n/// Docs.\n\
                      pub async fn c() {\n    // probe!(\"words\")\n}\n";

#[derive(Clone, Copy)]
enum LineEnds {
    Unix,
    Windows,
    Mixed,
}

/// A text as some editor would have saved it.
fn saved(text: &str, rng: &mut Rng) -> String {
    let line_ends = [LineEnds::Unix, LineEnds::Windows, LineEnds::Mixed][usize::from(rng.u8(..3))];
    let trimmed = rng.bool();
    let lines = text.lines().map(|line| {
        let is_windows = match line_ends {
            LineEnds::Unix => false,
            LineEnds::Windows => true,
            LineEnds::Mixed => rng.bool(),
        };
        format!("{line}{}", if is_windows { "\r\n" } else { "\n" })
    });
    let text: String = lines.collect();
    let bom = if rng.bool() { "\u{feff}" } else { "" };
    format!("{bom}{}", if trimmed { text.trim_end() } else { &text })
}

/// A committed project. The same seed gives the same bytes.
fn twin(seed: u64) -> Project {
    let project = Project::package("strip-twin");
    let mut rng = Rng::with_seed(seed);
    let manifest = project.read("Cargo.toml") + ["", "\n[dependencies]\n"][rng.usize(..2)];
    project
        .write("Cargo.toml", saved(&manifest, &mut rng))
        .write("src/m.rs", saved(MODULE, &mut rng));
    let shebang = ["", "#!/usr/bin/env run\n"][rng.usize(..2)];
    project.write(LIB, format!("{shebang}pub mod m;\n{PLAIN}"));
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
        match self {
            Self::Format => {
                project.cargo(&["fmt"]).success();
            }
            Self::Fix => {
                project.edit(LIB, "    1\n", "    let fixed = 2;\n    fixed\n");
            }
            Self::Move => {
                std::fs::create_dir(project.path("src/m")).unwrap();
                std::fs::rename(project.path("src/m.rs"), project.path("src/m/mod.rs")).unwrap();
            }
            Self::AddDependency => {
                let add = ["add", "--offline", "--dev", "--path", "../dep"];
                project.cargo(&add).success();
            }
            Self::Stash => {
                project
                    .git(&["stash", "-q", "--include-untracked"])
                    .success();
                project.probe(&["strip"]).success();
                if !project.git(&["stash", "list"]).stdout.is_empty() {
                    project.git(&["stash", "pop", "-q"]).success();
                }
            }
            Self::ChangeBranch => {
                project.git(&["switch", "-q", "-c", "other"]).success();
            }
            Self::LoseJournal => {
                // The twin without probes has no such folder.
                let _ = std::fs::remove_dir_all(project.path(".debug-probe"));
            }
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

        let probed = twin(seed);
        let plain = twin(seed);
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
        probed.assert_unchanged(&plain.snapshot());
    }
}
