//! Modules use each other in one direction only. The order is read from `docs/architecture.md`, so
//! that page cannot fall out of date.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use debug_probe_tests::repository;
use proc_macro2::{TokenStream, TokenTree};

const CLI: &str = "cargo-debug-probe/src/";
const RUNTIME: &str = "debug-probe/src/";

/// The modules that the page's table for this folder lists, from top to bottom.
fn order(folder: &str) -> Vec<String> {
    let page = fs::read_to_string(repository().join("docs/architecture.md")).unwrap();
    let heading = format!("| in `{folder}` |");
    page.lines()
        .skip_while(|line| !line.starts_with(&heading))
        .skip(1)
        .map_while(|row| row.split('|').nth(1))
        .flat_map(|cell| cell.split('`').skip(1).step_by(2))
        .map(String::from)
        .collect()
}

struct SourceFile {
    path: PathBuf,
    /// The top-level module that it is in.
    module: String,
    /// How many `super`s lead from it to the crate's root.
    depth: usize,
    tokens: TokenStream,
}

/// Every file of a crate but its root.
fn source_files(folder: &str) -> Vec<SourceFile> {
    let root = repository().join(folder);
    let mut files = Vec::new();
    for path in rust_files(&root) {
        let stem = path.strip_prefix(&root).unwrap().with_extension("");
        let mut parts: Vec<_> = stem.iter().map(|part| part.to_str().unwrap()).collect();
        parts.retain(|part| *part != "mod");
        if parts != ["main"] && parts != ["lib"] {
            files.push(SourceFile {
                module: parts[0].into(),
                depth: parts.len(),
                tokens: fs::read_to_string(&path).unwrap().parse().unwrap(),
                path,
            });
        }
    }
    files
}

fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(rust_files(&path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path);
        }
    }
    files
}

/// The names at the crate's root that this code reaches, through `crate::` or `super::`.
fn names_at_the_root(tokens: TokenStream, depth: usize) -> BTreeSet<String> {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let is = |at: usize, text: &str| match tokens.get(at) {
        Some(TokenTree::Group(_)) | None => false,
        Some(token) => token.to_string() == text,
    };
    let mut names = BTreeSet::new();
    for (at, token) in tokens.iter().enumerate() {
        if let TokenTree::Group(group) = token {
            let is_module = at >= 2 && is(at - 2, "mod");
            let depth = depth + usize::from(is_module);
            names.extend(names_at_the_root(group.stream(), depth));
        }
        // A step of a path is three tokens: a word and two colons.
        let is_step = |step: usize, word| is(at + 3 * step, word) && is(at + 3 * step + 1, ":");
        let steps = if is_step(0, "crate") {
            1
        } else if (0..depth).all(|step| is_step(step, "super")) {
            depth
        } else {
            continue;
        };
        names.extend(first_names(&tokens[at + 3 * steps]));
    }
    names
}

/// `a` of `a`, or `a` and `c` of `{a::b, c}`.
fn first_names(token: &TokenTree) -> Vec<String> {
    let TokenTree::Group(list) = token else {
        return vec![token.to_string()];
    };
    let tokens: Vec<_> = list.stream().into_iter().map(|it| it.to_string()).collect();
    let paths = tokens.split(|token| token == ",");
    paths.filter_map(|path| path.first().cloned()).collect()
}

fn assert_one_direction(folder: &str) {
    let order = order(folder);
    let files = source_files(folder);
    let modules: BTreeSet<_> = files.iter().map(|file| &file.module).collect();
    assert_eq!(
        modules,
        order.iter().collect(),
        "docs/architecture.md must list the modules of {folder}"
    );
    let mut upward = Vec::new();
    for file in files {
        let used = names_at_the_root(file.tokens, file.depth);
        for above in order.iter().take_while(|module| **module != file.module) {
            if used.contains(above) {
                upward.push(format!("{} uses `{above}`", file.path.display()));
            }
        }
    }
    assert!(upward.is_empty(), "{upward:#?}");
}

#[test]
fn a_module_of_the_cli_uses_only_those_below_it() {
    assert_one_direction(CLI);
}

#[test]
fn a_module_of_the_runtime_uses_only_those_below_it() {
    assert_one_direction(RUNTIME);
}

#[test]
fn every_way_to_reach_another_module_is_seen() {
    let code = r#"
        use crate::{a::x, b};
        use super::super::c::y;
        use super::sibling;
        pub(crate) fn f() { println!("{}", crate::d::z()); }
        mod tests { use super::super::cousin; use super::super::super::e; }
    "#;
    let names = Vec::from_iter(names_at_the_root(code.parse().unwrap(), 2));
    assert_eq!(names, ["a", "b", "c", "d", "e"]);
}

/// Clippy keeps writes and processes in `host`. These modules may not even read.
#[test]
fn pure_modules_and_render_touch_no_file() {
    for file in source_files(CLI) {
        if !["render", "source", "trace", "text"].contains(&file.module.as_str()) {
            continue;
        }
        let code = file.tokens.to_string();
        for way_out in ["fs_err ::", "std :: fs", "host :: files", "host :: git"] {
            let path = file.path.display();
            assert!(!code.contains(way_out), "{path} uses `{way_out}`");
        }
    }
}

#[test]
fn render_chooses_no_exit_code() {
    for file in source_files(CLI) {
        if file.module == "render" {
            let used = names_at_the_root(file.tokens, file.depth);
            assert!(!used.contains("exit"), "{}", file.path.display());
        }
    }
}
