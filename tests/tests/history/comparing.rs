//! `why --good`, and how two versions of the code are compared.

use debug_probe_tests::listed;

use crate::{commit, git, package, probe, probe_json, work};

pub const SHOP: &str = "
#[derive(Debug)]
pub struct Cart {
    items: Vec<u32>,
}

pub fn cart(items: &[u32]) -> Cart {
    Cart { items: items.to_vec() }
}

fn tax(cents: u32) -> u32 {
    let rate = 7;
    cents * rate / 100
}

fn postage(cents: u32) -> u32 {
    if cents >= 5000 {
        return 0;
    }
    495
}

impl Cart {
    pub fn total(&self) -> u32 {
        let mut goods = 0;
        for item in &self.items {
            goods += item;
        }
        let taxes = tax(goods);
        goods + taxes + postage(goods)
    }
}
";

/// It does the same, with a field added, and functions renamed, moved, split off and inserted.
pub const TIDIED: &str = "
#[derive(Debug)]
pub struct Cart {
    note: String,
    items: Vec<u32>,
}

pub fn cart(items: &[u32]) -> Cart {
    check(items.len());
    Cart { note: String::new(), items: items.to_vec() }
}

pub fn check(count: usize) {
    assert!(count < 99);
}

mod rates {
    pub fn vat(cents: u32) -> u32 {
        let rate = 7;
        cents * rate / 100
    }

    pub fn postage(cents: u32) -> u32 {
        if cents >= 5000 {
            return 0;
        }
        495
    }
}

impl Cart {
    pub fn total(&self) -> u32 {
        let goods = self.goods();
        let taxes = rates::vat(goods);
        goods + taxes + rates::postage(goods)
    }

    fn goods(&self) -> u32 {
        let mut goods = 0;
        for item in &self.items {
            goods += item;
        }
        goods
    }
}
";

pub const TEST: &str = "
#[test]
fn free_postage() {
    assert_eq!(app::cart(&[2000, 3000]).total(), 5350);
}
";

#[test]
fn the_edited_function_is_first_across_renames_and_a_new_test_is_carried_back() {
    let project = package("src/lib.rs", SHOP);
    project.write("src/lib.rs", TIDIED.replace(">= 5000", "> 5000"));
    // The old commit cannot build the second test.
    project.write(
        "tests/shop.rs",
        format!("{TEST}#[test]\nfn small() {{ app::check(1) }}\n"),
    );
    commit(&project);
    project
        .write("notes.txt", "mine")
        .git(&["add", "notes.txt"])
        .success();
    let before = work(&project);

    let text = probe(&project, "why --good good -- cargo test")
        .code(1)
        .says("The runs part in rates::postage")
        .says("1. app::rates::postage")
        .says("- ")
        .says("if cents >= 5000 {")
        .never_says("guess")
        .stdout;
    assert!(text.len() <= 3000, "{text}");
    assert!(work(&project) == before);
}

#[test]
fn a_fault_in_a_function_that_was_split_off_is_found_there() {
    let project = package("src/lib.rs", SHOP);
    let unit_test = TEST.replace("app::", "");
    project.write(
        "src/lib.rs",
        TIDIED.replace("goods += item", "goods |= item") + &unit_test,
    );
    let summary = probe_json(&project, "why --good HEAD -- cargo test --lib")
        .code(1)
        .summary();
    assert_eq!(
        listed(&summary, "suspects", "function")[0],
        "app::Cart::goods"
    );
    assert_eq!(
        summary["good"]["divergence"]["function"],
        "app::Cart::goods"
    );
    assert_eq!(
        summary["good"]["commit"],
        git(&project, "rev-parse HEAD").trim()
    );
    assert!(
        summary["suspects"][0]["hunk"]["text"]
            .as_str()
            .unwrap()
            .contains("goods |= item")
    );
}

#[test]
fn a_commit_that_is_unknown_or_not_good_is_named_with_the_next_step() {
    let source = "fn half(n: u8) -> u8 { n / (n - 2) }\nfn main() { half(2); }";
    let project = package("src/main.rs", source);
    probe(&project, "why --good v9 -- cargo run")
        .code(2)
        .says("git knows no commit `v9`")
        .never_says("Running");
    probe(&project, "why --good good -- cargo run")
        .code(1)
        .says("1. app::half")
        .says("the command fails too; name one at which it passes");
}

#[test]
fn diff_sees_through_a_new_name_but_does_not_vouch_for_a_new_function() {
    let source = "fn tax(n: u32) -> u32 { n * 7 / 100 }\nfn main() { tax(100); }";
    let project = package("src/main.rs", source);
    let record = |name: &str, source: String| {
        project.write("src/main.rs", source);
        probe(
            &project,
            &format!("run --name {name} --probe src -- cargo run"),
        )
        .success();
    };
    record("old", source.into());
    record("renamed", source.replace("tax", "vat"));
    record(
        "added",
        source.replace("tax(100)", "fn log() {} log(); tax(100)"),
    );
    probe(&project, "diff old renamed").success();
    probe(&project, "diff old added")
        .code(3)
        .says("only one has `app::main::log`");
}
