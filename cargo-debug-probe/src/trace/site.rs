//! The place in a program that wrote a record.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::record::{How, Payload, Record, Step};

/// One probe, or one decision of a probed function. All the records that it writes in one build
/// have an equal site, and those of any other probe do not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site<'a> {
    pub id: SiteId<'a>,
    /// `path:line`. It tells apart two probes with one name, but an edit above them changes it.
    pub at: Option<&'a str>,
}

/// The part of a site that stays the same when lines move, so that two builds can be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SiteId<'a> {
    /// The event's name, or the function's path.
    pub name: &'a str,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    /// Both the start and the end of a call.
    Function,
    Event,
    /// With its number in the function, which a hand-written record may lack.
    Decision(Option<u64>),
    /// With a hash of its name.
    Local(How, u64),
    /// With a hash of what it waits for.
    Wait(Option<Step>, u64),
}

impl<'a> Site<'a> {
    pub fn of(record: &Record<'a>) -> Self {
        let role = match record.payload {
            Payload::Enter(_) | Payload::Exit(_) => Role::Function,
            Payload::Event(_) => Role::Event,
            Payload::Branch(branch) => Role::Decision(branch.id()),
            Payload::Local(local) => Role::Local(local.how(), FxBuildHasher.hash_one(local.name())),
            Payload::Wait(wait) => Role::Wait(wait.step(), FxBuildHasher.hash_one(wait.what())),
        };
        let name = record.event;
        Self {
            id: SiteId { name, role },
            at: record.at,
        }
    }
}

/// A value for each site, for a stream whose records do not outlive the reader's buffer.
///
/// It copies a site's texts once, and a later look-up allocates nothing.
#[derive(Default)]
pub struct BySite<T> {
    /// The sites that share each hash, which is nearly always just one.
    by_hash: FxHashMap<u64, Vec<Slot<T>>>,
}

struct Slot<T> {
    name: Box<str>,
    role: Role,
    at: Option<Box<str>>,
    value: T,
}

impl<T: Default> BySite<T> {
    /// A site's value, which starts as the default.
    pub fn entry(&mut self, site: Site<'_>) -> &mut T {
        let hash = FxBuildHasher.hash_one(site);
        let slots = self.by_hash.entry(hash).or_default();
        let known = slots.iter().position(|slot| slot.site() == site);
        let index = known.unwrap_or_else(|| {
            slots.reserve_exact(1);
            slots.push(Slot {
                name: site.id.name.into(),
                role: site.id.role,
                at: site.at.map(Box::from),
                value: T::default(),
            });
            slots.len() - 1
        });
        &mut slots[index].value
    }

    /// In no particular order.
    pub fn iter(&self) -> impl Iterator<Item = (Site<'_>, &T)> {
        let slots = self.by_hash.values().flatten();
        slots.map(|slot| (slot.site(), &slot.value))
    }
}

impl<T> Slot<T> {
    fn site(&self) -> Site<'_> {
        Site {
            id: SiteId {
                name: &self.name,
                role: self.role,
            },
            at: self.at.as_deref(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::read::fold_text;

    #[test]
    fn records_are_gathered_by_name_role_and_place() {
        let log = r#"{"ts":1,"event":"f","kind":"enter","at":"a.rs:1"}
            {"ts":2,"event":"f","kind":"branch","at":"a.rs:1","data":{"id":0}}
            {"ts":3,"event":"f","kind":"exit","at":"a.rs:1"}
            {"ts":4,"event":"f","kind":"enter","at":"b.rs:1"}"#;
        let (counts, _) = fold_text(log, BySite::<u32>::default, |counts, record| {
            *counts.entry(Site::of(record)) += 1;
        });
        let mut counts: Vec<_> = counts
            .iter()
            .map(|(site, &count)| (site.at, site.id.role, count))
            .collect();
        counts.sort();
        let expected = [
            (Some("a.rs:1"), Role::Function, 2),
            (Some("a.rs:1"), Role::Decision(Some(0)), 1),
            (Some("b.rs:1"), Role::Function, 1),
        ];
        assert_eq!(counts, expected);
    }
}
