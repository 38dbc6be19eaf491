//! Lays a bad run beside a good one, call by call, and finds where they part.
//!
//! `side` indexes a run, `pair` says which calls correspond, `change` compares two values, `walk`
//! goes through both trees and weighs each difference, and `rank` orders them.

mod change;
mod decisions;
mod digest;
mod field;
mod finding;
mod ignore;
pub mod noise;
mod pair;
mod rank;
mod scope;
mod side;
mod walk;

use std::collections::{BTreeMap, BTreeSet};

pub use self::change::Change;
use self::decisions::Decisions;
pub use self::field::{answer, arguments};
pub use self::finding::{Difference, Finding, Input, Weight};
pub use self::ignore::Ignore;
use self::noise::Noise;
use self::side::Side;
use self::walk::{Lessons, Walk};
use crate::trace::read::Reading;
use crate::trace::tree::Tree;

/// A run that has been read.
pub type Run = (Tree, Reading);

/// What is known of the two runs besides their logs.
#[derive(Clone, Copy, Default)]
pub struct Circumstances {
    /// Whether they ran the same source, where that is known.
    pub same_code: Option<bool>,
    /// Whether both ran on this machine, so that their monotonic clocks can be compared.
    pub same_machine: bool,
    /// Whether one failed and the other passed, so that something must differ.
    pub ended_differently: bool,
}

pub struct Comparison<'t> {
    /// Best first. Empty where the runs agree.
    pub suspects: Vec<Finding<'t>>,
    /// Differences that scheduling can explain, where there is no other.
    pub doubts: Vec<Finding<'t>>,
    /// The fields or functions in which each kind of noise was passed over.
    pub noise: BTreeMap<Noise, BTreeSet<String>>,
    pub cuts: Cuts,
    pub only_in_good: Vec<&'t str>,
    pub only_in_bad: Vec<&'t str>,
}

/// The values of the bad run that were compared only in part.
pub struct Cuts {
    /// How many calls and events hold one.
    pub places: usize,
    /// Whether one is a string or a collection.
    pub in_bulk: bool,
}

pub fn compare<'t>(
    good: &'t Run,
    bad: &'t Run,
    baselines: &'t [Run],
    ignore: &'t Ignore,
    circumstances: Circumstances,
) -> Comparison<'t> {
    let numbering = Decisions::of(&good.0);
    let side = |run: &'t Run| {
        Side::new(
            run,
            &Decisions::of(&run.0).numbered_like(&numbering),
            ignore,
        )
    };
    let (good, bad) = rayon::join(|| Side::new(good, &numbering, ignore), || side(bad));

    let mut lessons = Lessons::learning();
    for baseline in baselines {
        Walk::new(
            [&good, &side(baseline)],
            ignore,
            circumstances,
            &mut lessons,
        )
        .run();
    }
    let mut lessons = lessons.learned();
    let seen = Walk::new([&good, &bad], ignore, circumstances, &mut lessons).run();

    let ranked = rank::rank(seen.findings, bad.tree);
    let parted =
        circumstances.ended_differently || ranked.iter().any(|finding| finding.weight.is_certain());
    let (suspects, doubts) = if parted {
        (ranked, Vec::new())
    } else {
        (Vec::new(), ranked)
    };
    let (in_good, in_bad) = (good.probes(), bad.probes());
    Comparison {
        suspects,
        doubts,
        noise: seen.noise,
        cuts: bad.cuts(),
        only_in_good: in_good.difference(&in_bad).copied().collect(),
        only_in_bad: in_bad.difference(&in_good).copied().collect(),
    }
}

/// One hash for everything here. Sums of these stand for sets, so every bit must be well mixed.
fn hash(value: impl std::hash::Hash) -> u64 {
    let raw = std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, value);
    let mixed = (raw ^ (raw >> 32))
        .wrapping_add(1)
        .wrapping_mul(0x9e37_79b9_7f4a_7c15);
    mixed ^ (mixed >> 29)
}
