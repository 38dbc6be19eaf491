//! Which function of one version of the code is which in another, and what was edited in it.

mod code;
mod hunk;

use std::collections::{BTreeMap, BTreeSet};

pub use self::code::Code;
pub use self::hunk::Hunk;
use crate::text::name::last_segment;

/// How alike two functions of different names must be to be taken for one.
const ALIKE: f64 = 0.6;
/// The same for two that differ only in their module or their type.
const ALIKE_IF_MOVED: f64 = 0.3;

#[derive(Default)]
pub struct Counterparts {
    /// The new name of each function that was renamed or moved, by its old one.
    pub renamed: BTreeMap<String, String>,
    /// The names of the functions that only one version has.
    pub one_sided: BTreeSet<String>,
    /// The new version's functions that are new or edited, by their `path:line`.
    pub edits: BTreeMap<String, Edit>,
}

pub struct Edit {
    /// The lines that were written anew. Code that only moved, or calls where it moved to, is not.
    pub fresh_lines: BTreeSet<usize>,
    hunks: Vec<Hunk>,
}

impl Edit {
    /// The hunk that is nearest to any of these lines. One with fresh lines goes before the others.
    pub fn hunk_near(&self, lines: &[usize]) -> Option<&Hunk> {
        let rank = |hunk: &&Hunk| {
            let is_fresh = hunk.changed.iter().any(|it| self.fresh_lines.contains(it));
            let nearest = lines.iter().map(|&line| hunk.distance_to(line)).min();
            (!is_fresh, nearest)
        };
        self.hunks.iter().min_by_key(rank)
    }
}

impl Counterparts {
    pub fn between(old: &[Code<'_>], new: &[Code<'_>]) -> Self {
        let names = |all: &[Code<'_>]| BTreeSet::from_iter(all.iter().map(|it| it.name.to_owned()));
        let mut one_sided = &names(old) ^ &names(new);
        let renamed = renames(old, new, &one_sided);
        for (from, to) in &renamed {
            one_sided.remove(from);
            one_sided.remove(to);
        }
        let mut found = Self {
            renamed,
            one_sided,
            edits: BTreeMap::new(),
        };
        found.edits = found.find_edits(old, new);
        found
    }

    fn find_edits(&self, old: &[Code<'_>], new: &[Code<'_>]) -> BTreeMap<String, Edit> {
        // A caller that only follows a new name has not been edited.
        let renamed = self.renamed.iter();
        let new_words = renamed.map(|(from, to)| (last_segment(from), last_segment(to)));
        let new_words: BTreeMap<_, _> = new_words.collect();
        let mut earlier = BTreeMap::<_, Vec<_>>::new();
        for code in old {
            let name = self.renamed.get(code.name).map_or(code.name, |it| it);
            earlier.entry(name).or_default().push(code);
        }
        let namesakes = |code: &Code<'_>| earlier.get(code.name).cloned().unwrap_or_default();

        let mut edited = Vec::new();
        let mut unedited = BTreeSet::new();
        for code in new {
            let mut namesakes = namesakes(code).into_iter();
            match namesakes.find(|it| it.reads_as(code, &new_words)) {
                Some(same) => drop(unedited.insert(same.at())),
                None => edited.push(code),
            }
        }
        let gave_up_code = old.iter().filter(|it| !unedited.contains(&it.at()));
        let given_up: String = gave_up_code.map(Code::spelled).collect();
        let new_homes = self.one_sided.iter().chain(self.renamed.values());
        let helpers = BTreeSet::from_iter(new_homes.map(|it| last_segment(it)));

        let edit = |code: &Code<'_>| {
            let likeness = |other: &&Code<'_>| other.likeness(code);
            let before =
                (namesakes(code).into_iter()).max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
            let known = before.map_or_else(|| given_up.clone(), Code::spelled);
            let fresh = code.body_lines().filter(|line| {
                let calls_a_helper = |two: &[&str]| helpers.contains(two[0]) && two[1] == "(";
                let only_leads_on = line.tokens.windows(2).any(calls_a_helper);
                !only_leads_on && !known.contains(&line.spelled())
            });
            let edit = Edit {
                fresh_lines: fresh.map(|line| line.number).collect(),
                hunks: hunk::between(before, code),
            };
            (code.at(), edit)
        };
        edited.into_iter().map(edit).collect()
    }
}

/// Pairs the functions that are gone with those that are new, the most alike first.
fn renames(
    old: &[Code<'_>],
    new: &[Code<'_>],
    one_sided: &BTreeSet<String>,
) -> BTreeMap<String, String> {
    let is_unpaired = |code: &&Code<'_>| one_sided.contains(code.name);
    let added: Vec<_> = new.iter().filter(is_unpaired).collect();
    let mut pairs = Vec::new();
    for gone in old.iter().filter(is_unpaired) {
        for added in &added {
            let is_moved = last_segment(gone.name) == last_segment(added.name);
            let margin = gone.likeness(added) - if is_moved { ALIKE_IF_MOVED } else { ALIKE };
            if margin >= 0.0 {
                // Short functions are often equal, and then their names decide.
                let names_alike = strsim::sorensen_dice(gone.name, added.name);
                pairs.push((margin + names_alike / 10.0, gone.name, added.name));
            }
        }
    }
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut renamed = BTreeMap::new();
    let mut taken = BTreeSet::new();
    for (_, from, to) in pairs {
        if !renamed.contains_key(from) && taken.insert(to) {
            renamed.insert(from.to_owned(), to.to_owned());
        }
    }
    renamed
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each function is its name and its text.
    fn between(old: &[(&str, &str)], new: &[(&str, &str)]) -> Counterparts {
        fn code<'a>(&(name, text): &(&'a str, &'a str)) -> Code<'a> {
            Code::new(name, name, 1, text)
        }
        Counterparts::between(
            &Vec::from_iter(old.iter().map(code)),
            &Vec::from_iter(new.iter().map(code)),
        )
    }

    #[test]
    fn a_new_name_comments_and_layout_are_no_edit() {
        let found = between(
            &[
                ("a::tax", "fn tax(n: u32) -> u32 { n * 7 / 100 }"),
                ("a::sum", "fn sum(n: u32) -> u32 { n + tax(n) }"),
            ],
            &[
                ("a::b::vat", "pub fn vat(n: u32) -> u32 { n * 7 / 100 }"),
                (
                    "a::sum",
                    "fn sum(\nn: u32,\n) -> u32 { // All.\nn + vat(n) }",
                ),
            ],
        );
        assert_eq!(found.renamed["a::tax"], "a::b::vat");
        assert!(found.edits.is_empty() && found.one_sided.is_empty());
    }

    #[test]
    fn of_a_function_that_is_split_only_the_rewritten_line_is_fresh() {
        let found = between(
            &[(
                "f",
                "fn f(n: u32) -> u32 {\nlet m = n * 2;\nlet k = m - 1;\nk\n}",
            )],
            &[
                ("f", "fn f(n: u32) -> u32 {\nlet k = g(n);\nk\n}"),
                ("g", "fn g(n: u32) -> u32 {\nlet m = n * 2;\nm + 1\n}"),
            ],
        );
        assert_eq!(found.one_sided, ["g".to_owned()].into());
        assert_eq!(found.edits["f:1"].fresh_lines, [].into());
        assert_eq!(found.edits["g:1"].fresh_lines, [3].into());
    }

    #[test]
    fn the_hunk_is_the_one_beside_the_line() {
        let text = |a, b| format!("fn f() {{\n{a};\nb;\nc;\nd;\ne;\nf;\n{b};\n}}");
        let found = between(&[("f", &text(1, 2))], &[("f", &text(3, 4))]);
        let hunk = found.edits["f:1"].hunk_near(&[8]).unwrap();
        assert_eq!(hunk.at, "f:8");
        assert_eq!(hunk.text, " e;\n f;\n-2;\n+4;\n }\n");
    }
}
