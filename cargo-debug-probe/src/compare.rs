//! Compares a bad run with a good one, call by call, and finds where they part.
//!
//! `index` hashes each call of a run, `scope` and `align` decide which parts of the two runs
//! correspond, and `change` compares two values. `walk` goes through both call trees and weighs
//! each difference, `rank` orders the differences, and `outcome` draws the conclusion. `output`
//! compares what the two commands printed. `load` reads the runs, and `versions` allows for runs of
//! different code.

mod align;
mod baseline;
mod change;
mod decisions;
mod digest;
mod discrepancy;
mod field;
mod ignore;
mod index;
mod load;
mod locals;
mod matching;
pub mod noise;
mod outcome;
mod output;
mod pair;
mod rank;
mod scope;
mod shape;
mod suspect;
pub mod unrelated;
mod unseen;
mod unshared;
mod value_hash;
mod versions;
mod walk;

use self::baseline::{Purpose, Variation};
use self::decisions::Decisions;
pub use self::discrepancy::{InputMatch, Standing};
pub use self::ignore::Ignore;
use self::index::Index;
pub use self::load::{LoadedRun, LoadedRuns};
use self::locals::Locals;
use self::noise::Rules;
pub use self::outcome::{Comparison, Conclusion, Obstacle};
pub use self::pair::{Pair, Side};
pub use self::suspect::{Confidence, Divergence, Given, Suspect, SuspectKind};
pub use self::unseen::Unseen;
pub use self::unshared::Unshared;
use self::walk::Walk;
use crate::host::process::Status;
use crate::runs::run::Run;
use crate::source::counterparts::Counterparts;
use crate::text::limit::Limit;
use crate::trace::tree::Node;

/// Two runs to compare, and what counts as noise in them.
pub struct Question<'t> {
    pub runs: Pair<&'t LoadedRun>,
    /// Other good runs.
    pub baselines: &'t [LoadedRun],
    /// Set where the runs are of different code, and it is known how that differs.
    pub versions: Option<&'t Counterparts>,
    pub ignore: &'t Ignore,
    pub rules: Rules,
    /// How many further suspects and callers to describe.
    pub limit: Limit,
}

impl<'t> Question<'t> {
    pub fn answer(&self) -> Comparison<'t> {
        let mut comparison = self.answer_by_calls_or_locals();
        // Allowing for edits passes over much, such as what closures return. No agreement may rest
        // on that where both versions have the same functions.
        let has_same_functions = self.versions.is_some_and(|it| it.one_sided.is_empty());
        if comparison.first_divergence().is_none() && has_same_functions {
            let as_one_version = Self {
                versions: None,
                ..*self
            };
            comparison = as_one_version.answer_by_calls_or_locals();
        }
        comparison.quote_source();
        comparison
    }

    /// Locals are compared only where nothing else differs. Alone, they show no more than that the
    /// runs may differ.
    fn answer_by_calls_or_locals(&self) -> Comparison<'t> {
        let mut by_calls = self.answer_by_calls();
        let has_locals = || self.runs.all(|run| run.tree.nodes().any(Node::is_local));
        if !by_calls.suspects.is_empty() || !has_locals() {
            return by_calls;
        }
        let mut by_locals = self.compare(self.rules, Locals::Compared);
        if by_locals.first_divergence().is_none() {
            by_calls.turns_left_out = locals::turns_left_out(&self.runs.bad.tree);
            return by_calls;
        }
        if let Conclusion::Agreed = by_calls.conclusion {
            by_locals.conclusion = Conclusion::Inconclusive(Obstacle::OnlyLocals);
        }
        by_locals
    }

    /// Guesses about noise help to rank a divergence, but no agreement may rest on one. So runs
    /// that do not diverge are compared again without them.
    fn answer_by_calls(&self) -> Comparison<'t> {
        let mut lenient = self.compare(self.rules, Locals::Hidden);
        if let Conclusion::Agreed = lenient.conclusion
            && let Some(lines) = output::difference(self)
        {
            lenient.conclusion = Conclusion::Inconclusive(Obstacle::OtherOutput(lines));
        }
        if !lenient.suspects.is_empty() || lenient.noise.is_empty() {
            return lenient;
        }
        let mut strict = self.compare(self.rules.without_guesses(), Locals::Hidden);
        if strict.first_divergence().is_none() {
            return lenient;
        }
        // A baseline in which the value stays the same has shown the guess to be wrong.
        if self.baselines.is_empty() {
            strict.conclusion = Conclusion::Inconclusive(Obstacle::Guess);
        }
        strict
    }

    fn compare(&self, rules: Rules, locals: Locals) -> Comparison<'t> {
        let Self { runs, ignore, .. } = *self;
        let circumstances = Circumstances::of(runs.map(|run| run.recorded.as_ref()));
        let good_decisions = Decisions::of(&runs.good.tree);
        let index_like_good = |run: &'t LoadedRun| {
            let decisions = Decisions::of(&run.tree).numbered_like(&good_decisions);
            Index::new(run, &decisions, ignore, rules, locals)
        };
        let (good, mut bad) = rayon::join(
            || Index::new(runs.good, &good_decisions, ignore, rules, locals),
            || index_like_good(runs.bad),
        );

        bad.surroundings.has_other_code = self.versions.is_some();

        let mut variation = Variation::default();
        for baseline in self.baselines {
            let baseline = index_like_good(baseline);
            let varying_probes = good.probes.symmetric_difference(&baseline.probes);
            (variation.probes).extend(varying_probes.map(ToString::to_string));
            let indexes = Pair::new(&good, &baseline);
            let purpose = Purpose::Learn(&mut variation);
            Walk::new(indexes, self, circumstances, purpose).run();
        }
        let indexes = Pair::new(&good, &bad);
        let notes = Walk::new(indexes, self, circumstances, Purpose::Judge(&variation)).run();
        Comparison::new(self, indexes, notes, circumstances, &variation)
    }
}

/// What is known of the two runs besides their logs. Nothing is, unless both were recorded.
#[derive(Clone, Copy, Default)]
struct Circumstances {
    code: Code,
    /// Only then are their `Instant`s compared. A restart or a sleep moves the monotonic clock,
    /// and grows likelier with time.
    started_within_an_hour: bool,
    /// How the two commands ended.
    statuses: Option<Pair<Status>>,
}

/// Whether the two runs were built from the same source.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Code {
    #[default]
    Unknown,
    Same,
    Changed,
}

impl Circumstances {
    fn of(recorded: Pair<Option<&Run>>) -> Self {
        let Some(runs) = recorded.both() else {
            return Self::default();
        };
        let code = match runs.map(|run| run.setting.sources.as_ref()).both() {
            None => Code::Unknown,
            Some(sources) if sources.differ() => Code::Changed,
            Some(_) => Code::Same,
        };
        Self {
            code,
            started_within_an_hour: (runs.good.started - runs.bad.started).num_hours() == 0,
            statuses: runs.map(|run| Some(run.end.as_ref()?.status)).both(),
        }
    }

    /// Whether one run passed and the other failed, so that something must differ.
    fn only_one_passed(self) -> bool {
        self.statuses
            .is_some_and(|statuses| statuses.good.success() != statuses.bad.success())
    }
}

/// The hash of everything here. A sum of hashes stands for a set, so every bit must be well mixed,
/// which `FxHasher` alone does not do.
fn hash(value: impl std::hash::Hash) -> u64 {
    /// 2^64 divided by the golden ratio: multiplying by it spreads each bit over the higher ones.
    const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;
    let raw = std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, value);
    let mixed = (raw ^ (raw >> 32)).wrapping_add(1).wrapping_mul(SPREAD);
    mixed ^ (mixed >> 29)
}

/// A hash of these hashes that does not depend on their order.
fn hash_of_set(hashes: impl Iterator<Item = u64>) -> u64 {
    hashes.fold(0, u64::wrapping_add)
}
