//! Nothing is written or deleted through a link that leads out of our folders.

use std::os::unix::fs::symlink;

use debug_probe_tests::Project;

use crate::{committed, leftovers};

/// A folder of the user's, elsewhere.
fn elsewhere() -> Project {
    let other = Project::empty();
    other.write("notes.txt", "mine").write("runs/mine", "mine");
    other
}

#[test]
fn a_state_folder_that_is_a_link_to_the_users_files_is_not_used() {
    let project = committed("strip-linked-state");
    let other = elsewhere();
    let before = other.snapshot();
    symlink(other.root(), project.path(".debug-probe")).unwrap();
    project.probe(&["add", "one", "--no-check"]).success();
    project.probe(&["run", "--", "true"]).success();
    project.probe(&["strip", "--purge"]).success();
    other.assert_unchanged(&before);
    assert_eq!(project.git(&["diff"]).stdout, "");
}

#[test]
fn a_link_inside_one_of_our_folders_is_refused() {
    for link in [".debug-probe/runs", "target/debug-probe"] {
        let project = committed("strip-inner-link");
        let other = elsewhere();
        let before = other.snapshot();
        std::fs::create_dir(project.path(link).parent().unwrap()).unwrap();
        symlink(other.root(), project.path(link)).unwrap();
        project
            .probe(&["run", "--name", "runs", "--", "true"])
            .code(2)
            .says("is a link");
        project.probe(&["strip", "--purge"]);
        other.assert_unchanged(&before);
    }
}

#[test]
fn a_manifest_behind_a_link_of_another_name_is_found_and_restored() {
    let project = Project::package("strip-linked-manifest");
    project.write("src/lib.rs", "pub fn one() {}\n");
    std::fs::rename(project.path("Cargo.toml"), project.path("package.toml")).unwrap();
    symlink("package.toml", project.path("Cargo.toml")).unwrap();
    let before = project.commit_all().snapshot();

    project.probe(&["init"]).success();
    project.git(&["add", "package.toml"]).success();
    assert_ne!(leftovers(&project, &["--staged"]), [""; 0]);
    project.probe(&["strip"]).success();
    project.assert_unchanged(&before);
    assert!(project.path("Cargo.toml").is_symlink());
}
