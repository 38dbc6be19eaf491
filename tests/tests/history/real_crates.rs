//! Each command on a real regression, with uncommitted work in the tree.

use debug_probe_tests::Outcome;
use debug_probe_tests::bugs::Bug;

use crate::{git, probe_json, work};

const PROGRAM: &str = r#"
fn main() {
    for line in std::io::stdin().lines().map_while(Result::ok) {
        url::Url::parse("file:///tmp/a").unwrap().set_path(&line);
    }
}
"#;

#[test]
#[ignore = "it builds a registry crate"]
fn each_names_the_function_that_the_fix_of_url_changed() {
    let mut bugs = Bug::all_in("tuning").into_iter();
    let bug = bugs.find(|bug| bug.name == "url-864").unwrap();
    let project = bug.regression();
    let pages = String::from_iter((0..2000).map(|n| format!("/pages/{n}\n")));
    project.write("urls.txt", format!("{pages}notes\n{pages}"));
    project.write("examples/parse.rs", PROGRAM);
    project.write(
        "src/lib.rs",
        project.read("src/lib.rs") + "// Unfinished.\n",
    );
    let before = work(&project);

    let test = bug.command(&["bad"]).join(" ");
    let why = probe_json(&project, &format!("why --good good -- {test}")).code(1);
    assert_eq!(bug.rank_in(&why.summary()), Some(1), "{why}");
    let hunk = |answer: &Outcome| answer.summary()["suspects"][0]["hunk"]["at"].clone();
    let bisect = probe_json(&project, &format!("bisect good -- {test}")).success();
    assert_eq!(
        bisect.summary()["commit"],
        git(&project, "rev-parse HEAD").trim()
    );
    assert_eq!(bug.rank_in(&bisect.summary()), Some(1), "{bisect}");
    assert!(hunk(&why).is_string() && hunk(&why) == hunk(&bisect));
    let line = "reduce urls.txt -o ../small.txt -- cargo run -q --example parse";
    let reduce = probe_json(&project, line).success();
    assert!(project.read("../small.txt").len() < 20);
    assert!(bug.rank_in(&reduce.summary()).is_some(), "{reduce}");
    assert!(work(&project) == before);
}
