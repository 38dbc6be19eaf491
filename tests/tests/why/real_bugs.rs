//! A few of the bugs of the benchmark that are quick to build.

use debug_probe_tests::bugs::Bug;

#[test]
#[ignore = "it builds registry crates"]
fn the_fixed_function_of_a_real_bug_is_first_and_the_answer_fits_3_kb() {
    let quick = ["circular-buffer-0-1-6", "pico-args-0-4-2", "rangemap-24"];
    let mut bugs = Bug::all_in("tuning");
    bugs.retain(|bug| quick.contains(&&*bug.name));
    assert_eq!(bugs.len(), quick.len());
    for bug in bugs {
        let project = bug.project();
        let command = bug.command(&["bad"]).join(" ");
        let summary = crate::explained(&project, &format!("-- {command}"));
        assert_eq!(bug.rank_in(&summary), Some(1), "{}: {summary:#}", bug.name);
        let text = project.probe(&["why"]).code(1).stdout;
        assert!(text.len() <= 3000, "{text}");
        assert_eq!(project.git(&["status", "--porcelain"]).stdout, "");
    }
}
