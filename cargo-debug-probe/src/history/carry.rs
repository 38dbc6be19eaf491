//! Decides how much of today's tests an earlier commit gets. The less, the likelier they build.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use crate::fingerprint::digest::is_source;
use crate::host::cargo::modules;
use crate::scratch::Scratch;
use crate::scratch::entry::{Changed, TreeEntry, same};
use crate::scratch::test_side::{TestSide, joined};
use crate::source::edit::{Splice, splice};
use crate::source::outline::{self, Function, SourceFile};
use crate::text::name::last_segment;

static TEST_ATTRIBUTE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"#\[(\w+::)*test[\](]").expect("the pattern is valid"));

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Carried {
    /// What the user has not committed of the tests, and the command's script if the commit lacks it.
    Uncommitted,
    /// Also the failing test, its helpers, the data of tests, and any file that the command names.
    TheTest,
    /// Everything that serves any test, dev-dependencies included.
    AllTests,
}

/// Paths start at the top of the repository.
pub struct Carrier {
    test_side: TestSide,
    /// Today's source files, with the folder that holds them.
    modules: Vec<SourceFile>,
    root: PathBuf,
    uncommitted: BTreeMap<PathBuf, Changed>,
    /// The paths that the command's words may mean.
    named: BTreeSet<PathBuf>,
}

impl Carrier {
    /// The copy is still as the user's work tree, which stands at `head`.
    pub fn new(scratch: &Scratch, head: &str, command: &[String]) -> Result<Self> {
        // The work tree may be mid-edit, and its commits sound.
        let modules = scratch.modules().unwrap_or_default();
        let mut uncommitted = scratch.changes(head)?;
        uncommitted.retain(|change| change.old != change.new);
        let cwd = scratch.cwd_from_top()?;
        let words = command.iter().map(|word| scratch.word_for_copy(word));
        let paths = words.flat_map(|word| {
            let parts = word.split([' ', '=', '<', '\'', '"']);
            let path = |part: &str| match Path::new(part).strip_prefix(&scratch.root) {
                Ok(from_top) => from_top.to_owned(),
                Err(_) => joined(&cwd, part).into(),
            };
            parts.map(path).collect::<Vec<_>>()
        });
        Ok(Self {
            test_side: TestSide::gather(scratch, &modules, command)?,
            modules,
            root: scratch.root.clone(),
            uncommitted: (uncommitted.into_iter().map(|it| (it.path.clone(), it))).collect(),
            named: paths.collect(),
        })
    }

    /// All that differs between a commit and the work tree, given what does up to `head`.
    pub fn with_uncommitted(&self, committed: Vec<Changed>) -> Vec<Changed> {
        let mut all = self.uncommitted.clone();
        all.extend(committed.into_iter().map(|it| (it.path.clone(), it)));
        all.into_values().collect()
    }

    /// What to undo in the work tree. `None` if the failing test would be missing then.
    pub fn tree(
        &self,
        changes: &[Changed],
        carried: Carried,
        test: Option<&str>,
    ) -> Result<Option<Vec<Changed>>> {
        let failing = test.and_then(|name| self.find(name));
        let version = |change: &Changed| Changed {
            old: self.version(change, carried, failing.as_ref()),
            ..change.clone()
        };
        let tree: Vec<_> = modules::parsers()?.install(|| changes.iter().map(version).collect());
        let is_missing = carried != Carried::AllTests
            && failing.is_some_and(|test| tree.iter().any(|change| test.is_missing_from(change)));
        Ok((!is_missing).then_some(tree))
    }

    fn version(
        &self,
        change: &Changed,
        carried: Carried,
        failing: Option<&FailingTest<'_>>,
    ) -> Option<TreeEntry> {
        let path = &change.path;
        let uncommitted = self.uncommitted.get(path);
        let is_uncommitted = uncommitted.is_some_and(|it| !same(path, &it.old, &it.new));
        let is_wanted = is_uncommitted || carried != Carried::Uncommitted;
        // Without a lockfile, cargo would pick new versions of all dependencies.
        let is_needed = path.ends_with("Cargo.lock") || self.test_side.scripts.contains(path);
        let is_input = self.named.contains(path) && !is_source(path) && change.new.is_some();
        if (is_needed && change.old.is_none()) || (is_input && is_wanted) {
            return change.new.clone();
        }
        if carried == Carried::AllTests {
            return self.test_side.old_with_new_tests(change);
        }
        let is_rust = path.extension().is_some_and(|extension| extension == "rs");
        match failing {
            Some(test) if is_rust && is_wanted && test.files.contains(path) => {
                let with_tests = self.test_side.old_with_new_tests(change);
                with_tests.map(|entry| test.without_the_others(entry))
            }
            Some(_) if is_rust => change.old.clone(),
            _ if is_uncommitted || (is_wanted && !is_rust && self.test_side.is_test_file(path)) => {
                self.test_side.old_with_new_tests(change)
            }
            _ => change.old.clone(),
        }
    }

    /// `None` for a test that is no function of today's source, such as a doctest.
    fn find<'a>(&self, name: &'a str) -> Option<FailingTest<'a>> {
        let has_it = |file: &&SourceFile| {
            let tests = (file.outline.functions.iter()).filter(|it| is_a_test(it, &file.text));
            let mut names = tests.flat_map(|function| file.names_of(function));
            names.any(|it| it.split_once("::").is_some_and(|(_, rest)| rest == name))
        };
        let home = self.modules.iter().find(has_it)?;
        let is_in_a_test_crate = (self.modules.iter())
            .any(|file| home.roots.contains(&file.path) && file.is_only_for_tests());
        let declares_it = |file: &SourceFile| {
            let parent = home.mounts[0].module.rsplit_once("::").map(|it| it.0);
            home.is_only_for_tests() && parent == Some(&file.mounts[0].module)
        };
        let is_needed = |file: &&SourceFile| {
            !file.roots.is_disjoint(&home.roots)
                && (is_in_a_test_crate || file.path == home.path || declares_it(file))
        };
        let from_top = |file: &SourceFile| Some(file.path.strip_prefix(&self.root).ok()?.into());
        let needed = self.modules.iter().filter(is_needed);
        Some(FailingTest {
            name: last_segment(name),
            home: from_top(home)?,
            files: needed.filter_map(from_top).collect(),
        })
    }
}

struct FailingTest<'a> {
    /// That of its function alone.
    name: &'a str,
    /// The file that holds it.
    home: PathBuf,
    /// Those that it needs: all of a test crate, or else its own and the one that declares that.
    files: BTreeSet<PathBuf>,
}

impl FailingTest<'_> {
    fn is_missing_from(&self, change: &Changed) -> bool {
        let text = change.old.as_ref().and_then(TreeEntry::text);
        change.path == self.home && !text.is_some_and(|text| text.contains(self.name))
    }

    /// Other tests may call what the commit does not have yet.
    fn without_the_others(&self, entry: TreeEntry) -> TreeEntry {
        let Some(text) = entry.text() else {
            return entry;
        };
        let mut others = outline::of(text).unwrap_or_default().functions;
        others.retain(|it| is_a_test(it, text) && it.own_name() != self.name);
        let blank = |test: Function| {
            let line_ends = text[test.range.clone()].matches('\n').count();
            Splice::replace(test.range, "\n".repeat(line_ends))
        };
        TreeEntry::File {
            bytes: splice(text, others.into_iter().map(blank).collect()).into(),
            executable: entry.is_executable(),
        }
    }
}

fn is_a_test(function: &Function, text: &str) -> bool {
    TEST_ATTRIBUTE.is_match(&text[function.attributes()])
}
