//! What a hunt has seen of a test failing only sometimes, which `prove` then has to allow for.

use super::Hunt;
use super::claim::Finding;
use crate::prove::proof::Proof;
use crate::trials::store::StoredTrials;

impl Hunt {
    /// How the test of this proof is known to be flaky, as a clause. `sources` identifies the code
    /// that the proof is about.
    pub fn flakiness(&self, proof: &Proof, sources: Option<&str>) -> Option<String> {
        let tests = &proof.without_fix.failed_tests;
        let is_same_command = |command: &str| words(command).eq(words(&proof.command));
        for trials in self.folders().flat_map(|dir| StoredTrials::all_in(dir)) {
            if let Some(tally) = trials.flakiness(tests, &is_same_command) {
                return Some(format!(
                    "it failed {} of {} runs in {}",
                    tally.failures, tally.trials, trials.name
                ));
            }
        }
        // Otherwise one could repeat `prove` until luck gave a proof.
        self.claims().list().ok()?.iter().find_map(|claim| {
            let Some(Finding::Proof(earlier)) = claim.finding() else {
                return None;
            };
            let is_same_code = sources.is_some()
                && claim.evidence.first()?.sources.as_deref() == sources
                && earlier.is_same_question(proof);
            let without = &earlier.without_fix;
            let passed_without_fix = without.obstacle.is_none() && without.failures < without.runs;
            let failed_with_fix = earlier.with_fix.as_ref()?.failures > 0;
            (is_same_code && !tests.is_empty() && (passed_without_fix || failed_with_fix))
                .then(|| format!("it ended otherwise on the same code in {}", claim.id))
        })
    }
}

/// Being quiet does not change what a command runs.
fn words(command: &str) -> impl Iterator<Item = &str> {
    command
        .split(' ')
        .filter(|word| !matches!(*word, "-q" | "--quiet"))
}
