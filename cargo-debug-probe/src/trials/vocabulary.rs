//! Numbers the sites and the texts of all runs, so that a fact is small and compares across runs.

use rustc_hash::FxHashMap;

use super::fact::{SiteNumber, TextNumber};
use crate::trace::record::{Branch, Payload, Record};
use crate::trace::site::{BySite, Site};

/// A probed function, a `probe!`, or one arm of a decision.
pub struct KnownSite {
    pub name: String,
    pub at: Option<String>,
    pub kind: SiteKind,
    /// The function whose call it was first seen in.
    pub within: Option<SiteNumber>,
    /// How many calls enclosed it then.
    pub depth: usize,
    pub has_values: bool,
}

#[derive(PartialEq, Eq)]
pub enum SiteKind {
    Function,
    Event,
    Branch { condition: String, arm: String },
}

#[derive(Default)]
pub struct Vocabulary {
    pub sites: Vec<KnownSite>,
    pub texts: Vec<String>,
    /// A decision has a number for each of its arms, by the arm's index. Any other site has one,
    /// under `None`.
    site_numbers: BySite<FxHashMap<Option<u64>, SiteNumber>>,
    text_numbers: FxHashMap<String, TextNumber>,
}

impl KnownSite {
    fn of(record: &Record<'_>) -> Self {
        let kind = match record.payload {
            Payload::Enter(_) | Payload::Exit(_) => SiteKind::Function,
            Payload::Event(_) | Payload::Local(_) | Payload::Wait(_) => SiteKind::Event,
            Payload::Branch(branch) => SiteKind::Branch {
                condition: branch.condition().into(),
                arm: branch.arm().into(),
            },
        };
        Self {
            name: match record.payload.as_wait() {
                Some(wait) => wait.what().into(),
                None => record.event.into(),
            },
            at: record.at.map(String::from),
            kind,
            within: None,
            depth: 0,
            has_values: false,
        }
    }

    pub fn is_main(&self) -> bool {
        self.kind == SiteKind::Function && self.name.ends_with("::main")
    }

    pub fn is_branch(&self) -> bool {
        matches!(self.kind, SiteKind::Branch { .. })
    }
}

impl Vocabulary {
    /// The number of the site that wrote a record. A new site gets the next one.
    pub fn site(&mut self, record: &Record<'_>) -> SiteNumber {
        let arm = record.payload.as_branch().and_then(Branch::arm_index);
        let arms = self.site_numbers.entry(Site::of(record));
        *arms.entry(arm).or_insert_with(|| {
            self.sites.push(KnownSite::of(record));
            self.sites.len() - 1
        })
    }

    pub fn known_text(&self, text: &str) -> Option<TextNumber> {
        self.text_numbers.get(text).copied()
    }

    /// The number of a text. A new text gets the next one.
    pub fn text(&mut self, text: &str) -> TextNumber {
        if let Some(number) = self.known_text(text) {
            return number;
        }
        let number = self.texts.len();
        self.text_numbers.insert(text.into(), number);
        self.texts.push(text.into());
        number
    }

    /// The function that holds a site. A `probe!` outside any probed call goes by its own name.
    pub fn function(&self, site: SiteNumber) -> &str {
        let site = &self.sites[site];
        match site.within {
            Some(function) if site.kind == SiteKind::Event => &self.sites[function].name,
            Some(_) | None => &site.name,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::read::fold_text;

    #[test]
    fn both_ends_of_a_call_share_a_number_and_each_arm_has_its_own() {
        let log = r#"{"ts":1,"event":"f","kind":"enter","at":"a.rs:1","call":1}
            {"ts":2,"event":"f","kind":"branch","at":"a.rs:1","data":{"id":0,"index":0}}
            {"ts":3,"event":"f","kind":"branch","at":"a.rs:1","data":{"id":0,"index":1}}
            {"ts":4,"event":"f","kind":"branch","at":"a.rs:1","data":{"id":1,"index":0}}
            {"ts":5,"event":"f","kind":"branch","at":"a.rs:1","data":{"id":0,"index":0}}
            {"ts":6,"event":"f","kind":"event","at":"a.rs:1"}
            {"ts":7,"event":"f","kind":"event","at":"a.rs:2"}
            {"ts":8,"event":"f","kind":"exit","at":"a.rs:1","call":1}"#;
        let mut vocabulary = Vocabulary::default();
        let (numbers, _) = fold_text(log, Vec::new, |numbers, record| {
            numbers.push(vocabulary.site(record));
        });
        assert_eq!(numbers, [0, 1, 2, 3, 1, 4, 5, 0]);
    }
}
