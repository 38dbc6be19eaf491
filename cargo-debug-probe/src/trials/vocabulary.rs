//! Numbers the sites and texts that runs share, and puts facts about them in words.

use rustc_hash::FxHashMap;

use super::fact::{Fact, Field, SiteId, TextId};
use crate::trace::record::Outcome;

/// A probed function, a `probe!`, or one arm of a decision.
pub struct Site {
    pub name: String,
    pub at: Option<String>,
    pub kind: SiteKind,
    /// The function whose call it was first seen in.
    pub within: Option<SiteId>,
    /// How many calls enclosed it then.
    pub depth: usize,
    pub has_values: bool,
}

impl Site {
    pub fn is_main(&self) -> bool {
        self.kind == SiteKind::Function && self.name.ends_with("::main")
    }

    pub fn is_branch(&self) -> bool {
        matches!(self.kind, SiteKind::Branch { .. })
    }
}

#[derive(PartialEq, Eq)]
pub enum SiteKind {
    Function,
    Event,
    Branch { condition: String, arm: String },
}

/// The sites and texts of all runs, numbered.
#[derive(Default)]
pub struct Vocabulary {
    pub sites: Vec<Site>,
    site_ids: FxHashMap<String, SiteId>,
    texts: Vec<String>,
    text_ids: FxHashMap<String, TextId>,
}

impl Vocabulary {
    pub fn site(&mut self, key: &str, new: impl FnOnce() -> Site) -> SiteId {
        self.site_ids.get(key).copied().unwrap_or_else(|| {
            self.site_ids.insert(key.into(), self.sites.len());
            self.sites.push(new());
            self.sites.len() - 1
        })
    }

    pub fn known_text(&self, text: &str) -> Option<TextId> {
        self.text_ids.get(text).copied()
    }

    pub fn text(&mut self, text: &str) -> TextId {
        self.known_text(text).unwrap_or_else(|| {
            self.text_ids.insert(text.into(), self.texts.len());
            self.texts.push(text.into());
            self.texts.len() - 1
        })
    }

    /// The function that holds a site. A `probe!` outside any probed call goes by its own name.
    pub fn function(&self, site: SiteId) -> &str {
        let site = &self.sites[site];
        &site
            .within
            .filter(|_| site.kind == SiteKind::Event)
            .map_or(site, |function| &self.sites[function])
            .name
    }

    /// That a fact's number is at least `threshold`, as a phrase.
    pub fn describe(&self, fact: Fact, threshold: f64) -> String {
        let name = |site| self.short_name(site);
        let phrase = match fact {
            Fact::Highest(field) => return format!("{} is {threshold} or more", self.field(field)),
            Fact::Lowest(field) => {
                return format!("{} is {} or less", self.field(field), 0.0 - threshold);
            }
            Fact::Equals { field, value } => {
                format!("{} is {}", self.field(field), self.texts[value])
            }
            Fact::Nth {
                place,
                field,
                value,
            } => {
                format!(
                    "in turn {} among threads, {} is {}",
                    place + 1,
                    self.field(field),
                    self.texts[value]
                )
            }
            Fact::Reached(site) => self.happens(site, ""),
            Fact::Missing(site) => self.happens(site, "never "),
            Fact::Unfinished(function) => format!("{} never returns", name(function)),
            Fact::Ends { function, outcome } => format!("{} {}", name(function), ending(outcome)),
            Fact::Skips { function, step } => {
                format!("{} returns without reaching {}", name(function), name(step))
            }
            Fact::Overlap { within, intruder } if within == intruder => {
                format!("two calls of {} overlap", name(within))
            }
            Fact::Overlap { within, intruder } => {
                format!(
                    "another thread reaches {} during {}",
                    name(intruder),
                    name(within)
                )
            }
            Fact::Together([one, other]) => {
                format!("calls of {} and {} overlap", name(one), name(other))
            }
            Fact::OverlapOn(Field { point, path }) => {
                format!(
                    "two calls of {} with the same `{}` overlap",
                    name(point.site),
                    self.texts[path]
                )
            }
            Fact::Between {
                steps: [first, second],
                intruder,
                ..
            } => {
                format!(
                    "between {} and {}, another thread reaches {}",
                    name(first),
                    name(second),
                    name(intruder)
                )
            }
            Fact::Before { early, awaited } => {
                let verb = if awaited.exit {
                    "has returned from"
                } else {
                    "reaches"
                };
                format!(
                    "{} before another thread {verb} {}",
                    self.happens(early, ""),
                    name(awaited.site)
                )
            }
            Fact::After { late, mark } => {
                format!(
                    "{} after another thread reached {}",
                    self.happens(late, ""),
                    name(mark)
                )
            }
        };
        if threshold > 1.0 {
            format!("{phrase}, {threshold} times or more")
        } else {
            phrase
        }
    }

    fn happens(&self, site: SiteId, never: &str) -> String {
        let name = self.short_name(site);
        match self.sites[site].kind {
            SiteKind::Function => format!("{name} is {never}called"),
            SiteKind::Event => format!("{name} {never}fires"),
            SiteKind::Branch { .. } => format!("{name} is {never}taken"),
        }
    }

    fn field(&self, Field { point, path }: Field) -> String {
        let (name, path) = (self.short_name(point.site), &self.texts[path]);
        match self.sites[point.site].kind {
            SiteKind::Function if point.exit && path == "ret" => format!("the result of {name}"),
            SiteKind::Function if point.exit => format!("`{path}` on exit from {name}"),
            SiteKind::Function => format!("`{path}` on entry to {name}"),
            _ => format!("`{path}` at {name}"),
        }
    }

    fn short_name(&self, site: SiteId) -> String {
        let site = &self.sites[site];
        match &site.kind {
            SiteKind::Function => {
                format!("`{}`", site.name.rsplit("::").next().unwrap_or_default())
            }
            SiteKind::Event => format!("`{}`", site.name),
            SiteKind::Branch { condition, arm } => format!("the `{arm}` arm of `{condition}`"),
        }
    }
}

fn ending(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Return => "returns",
        Outcome::Ok => "returns `Ok`",
        Outcome::Err => "returns `Err`",
        Outcome::Panic => "panics",
        Outcome::Cancelled => "is cancelled",
    }
}
