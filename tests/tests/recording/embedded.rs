//! The copy of the runtime and the macros that the binary carries.

use std::path::Path;

use debug_probe_tests::{Project, records};

use crate::program::LOG;

#[test]
fn the_unpacked_crates_lack_no_source_file_and_build_without_a_warning() {
    let project = Project::package("embedded");
    let source = "#![no_std]\n#![forbid(unsafe_code)]\n\
                  #[debug_probe::probe]\npub fn double(n: u8) -> u8 { n * 2 }\n";
    project
        .write("src/lib.rs", source)
        .write("src/main.rs", "fn main() { embedded::double(2); }\n");
    project.probe(&["init"]).success();
    project.cargo(&["run"]).success().never_says("warning");
    assert_eq!(records(&project.read(LOG))[2]["data"]["ret"], 4);

    let metadata = &records(
        &project
            .cargo(&["metadata", "--format-version", "1"])
            .success()
            .stdout,
    )[0];
    for name in ["debug-probe", "debug-probe-macros"] {
        let package = metadata["packages"]
            .as_array()
            .unwrap()
            .iter()
            .find(|package| package["name"] == name)
            .unwrap();
        if name == "debug-probe" {
            let dependencies = package["dependencies"].as_array().unwrap();
            let names: Vec<_> = dependencies.iter().map(|it| &it["name"]).collect();
            assert_eq!(names, ["debug-probe-macros"]);
        }
        let unpacked = Path::new(package["manifest_path"].as_str().unwrap()).with_file_name("src");
        for (path, (bytes, _)) in Project::copy_of(&format!("{name}/src")).snapshot() {
            let is_same = std::fs::read(unpacked.join(&path)).is_ok_and(|copy| copy == bytes);
            assert!(
                is_same || path.ends_with(".gitignore"),
                "{name} does not hand over {}",
                path.display()
            );
        }
    }
}
