//! The place in a program that wrote a record.

use super::record::{Payload, Record};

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
}

impl<'a> Site<'a> {
    pub fn of(record: &Record<'a>) -> Self {
        let role = match record.payload {
            Payload::Enter(_) | Payload::Exit(_) => Role::Function,
            Payload::Event(_) => Role::Event,
            Payload::Branch(branch) => Role::Decision(branch.id()),
        };
        let name = record.event;
        Self {
            id: SiteId { name, role },
            at: record.at,
        }
    }
}
