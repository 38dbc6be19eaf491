//! Applies edits to an input for as long as it fails in the same way.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::edits::{self, Edit};
use crate::failure::symptom::Showing;
use crate::fingerprint::digest::digest;

/// How each candidate has ended, by its digest. The edits are always tried in one order, so this is
/// all that it takes to come back to where a search was.
#[derive(Default, Serialize, Deserialize)]
pub struct Tried {
    pub candidates: BTreeMap<String, Showing>,
}

pub trait Judge {
    /// How many candidates it takes at once.
    fn jobs(&self) -> usize;
    /// How each ends. It is also told how far the search has come.
    fn judge(&mut self, candidates: &[Vec<u8>], best: &[u8], tried: &Tried)
    -> Result<Vec<Showing>>;
}

pub struct Shrinker {
    /// The smallest input so far that fails.
    pub best: Vec<u8>,
    pub tried: Tried,
}

impl Shrinker {
    /// Ends when no edit is left that keeps the failure, or with the judge's error.
    pub fn run(&mut self, judge: &mut dyn Judge) -> Result<()> {
        self.sweep(&edits::everything, judge)?;
        'again: loop {
            let mut size = self.best.len() / 2;
            while size > 0 {
                let enough = self.best.len() - self.best.len() / 4;
                for edits in edits::BY_SIZE {
                    if self.sweep(&|input| edits(input, size), judge)? && self.best.len() <= enough
                    {
                        break;
                    }
                }
                size = size.min(self.best.len()) / 2;
            }
            for edits in edits::LAST {
                if self.sweep(&edits, judge)? {
                    continue 'again;
                }
            }
            return Ok(());
        }
    }

    /// Of the candidates that have passed, the one that differs least from the best. If none of
    /// those that differ by one edit has, it tries some that are one character longer. The empty
    /// input comes last, since a program does next to nothing with it.
    pub fn nearest_that_passes(
        &mut self,
        original: &[u8],
        judge: &mut dyn Judge,
    ) -> Result<Option<Vec<u8>>> {
        let small = edits::BY_SIZE.iter().flat_map(|it| it(&self.best, 1));
        let last = edits::LAST.iter().flat_map(|it| it(&self.best));
        let mut all = Vec::from_iter(last.chain(small));
        all.sort_by_key(Edit::extent);
        let mut candidates = all.iter().map(|it| it.apply(&self.best));
        if let Some(found) = candidates.find(|it| !it.is_empty() && self.has_passed(it)) {
            return Ok(Some(found));
        }
        for edit in edits::insertions(&self.best, original) {
            let longer = edit.apply(&self.best);
            if self.showing_of(&longer).is_none() {
                self.try_out(std::slice::from_ref(&longer), judge)?;
            }
            if self.has_passed(&longer) {
                return Ok(Some(longer));
            }
        }
        Ok(self.has_passed(&[]).then(Vec::new))
    }

    fn has_passed(&self, candidate: &[u8]) -> bool {
        self.showing_of(candidate) == Some(Showing::Passed)
    }

    /// Goes through a list of edits once. After one that is kept, the list is made again, and the
    /// edit that now has its place is next. Tells whether any was kept.
    fn sweep(&mut self, list: &dyn Fn(&[u8]) -> Vec<Edit>, judge: &mut dyn Judge) -> Result<bool> {
        let mut place = 0;
        let mut has_kept = false;
        loop {
            let best = self.best.clone();
            let edits = list(&best);
            let candidates = edits.iter().skip(place).map(|edit| edit.apply(&best));
            let Some((index, smaller)) = self.first_to_fail(candidates, judge)? else {
                return Ok(has_kept);
            };
            self.best = smaller;
            place += index;
            has_kept = true;
        }
    }

    /// It is the same one however many run at once.
    fn first_to_fail(
        &mut self,
        candidates: impl Iterator<Item = Vec<u8>>,
        judge: &mut dyn Judge,
    ) -> Result<Option<(usize, Vec<u8>)>> {
        let mut candidates = candidates.enumerate();
        loop {
            let mut open = Vec::new();
            let mut unknown = Vec::new();
            for (index, candidate) in candidates.by_ref() {
                // Among inputs of one length, the order of their bytes rules out a circle.
                let is_smaller = (candidate.len(), &candidate) < (self.best.len(), &self.best);
                let known = self.showing_of(&candidate);
                if !is_smaller || matches!(known, Some(Showing::Passed | Showing::Other)) {
                    continue;
                }
                if known.is_none() && !unknown.contains(&candidate) {
                    unknown.push(candidate.clone());
                }
                open.push((index, candidate));
                if known.is_some() || unknown.len() == judge.jobs() {
                    break;
                }
            }
            if open.is_empty() {
                return Ok(None);
            }
            self.try_out(&unknown, judge)?;
            let fails = |(_, it): &(usize, Vec<u8>)| self.showing_of(it) == Some(Showing::Failed);
            if let Some(found) = open.into_iter().find(fails) {
                return Ok(Some(found));
            }
        }
    }

    fn try_out(&mut self, candidates: &[Vec<u8>], judge: &mut dyn Judge) -> Result<()> {
        let showings = judge.judge(candidates, &self.best, &self.tried)?;
        let digests = candidates.iter().map(|it| digest(it));
        self.tried.candidates.extend(digests.zip(showings));
        Ok(())
    }

    fn showing_of(&self, candidate: &[u8]) -> Option<Showing> {
        self.tried.candidates.get(&digest(candidate)).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Rule<F> {
        jobs: usize,
        fails: F,
    }

    impl<F: Fn(&[u8]) -> bool> Judge for Rule<F> {
        fn jobs(&self) -> usize {
            self.jobs
        }

        fn judge(&mut self, candidates: &[Vec<u8>], _: &[u8], _: &Tried) -> Result<Vec<Showing>> {
            let showing = |it: &Vec<u8>| match (self.fails)(it) {
                true => Showing::Failed,
                false => Showing::Passed,
            };
            Ok(candidates.iter().map(showing).collect())
        }
    }

    fn shrunk(input: &[u8], jobs: usize, fails: impl Fn(&[u8]) -> bool) -> Shrinker {
        let mut shrinker = Shrinker {
            best: input.into(),
            tried: Tried::default(),
        };
        shrinker.run(&mut Rule { jobs, fails }).unwrap();
        shrinker
    }

    #[test]
    fn json_on_one_line_stays_json_and_takes_few_runs() {
        let item = |n| {
            format!(
                r#"{{"id":{n},"tags":["a","b"],"more":{{"size":{}}}}}"#,
                n - 700
            )
        };
        let input = format!(
            r#"{{"items":[{}]}}"#,
            Vec::from_iter((0..999).map(item)).join(",")
        );
        let fails = |input: &[u8]| {
            let value = serde_json::from_slice::<serde_json::Value>(input);
            value.is_ok_and(|it| it.to_string().contains(r#""size":0"#))
        };
        let shrinker = shrunk(input.as_bytes(), 1, fails);
        assert_eq!(shrinker.best, br#"{"size":0}"#);
        assert!(shrinker.tried.candidates.len() < 400);
    }

    #[test]
    fn random_bytes_shrink_to_the_same_trigger_with_any_number_of_jobs() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..30 {
            let alphabet = b"(){}[]<>/\"\\,\n a1\xc3\xa9";
            let pick = |_| alphabet[random.usize(..alphabet.len())];
            let mut input: Vec<_> = (0..200).map(pick).collect();
            input[random.usize(..100)] = b'x';
            input[random.usize(100..200)] = b'y';
            let fails = |it: &[u8]| it.contains(&b'x') && it.contains(&b'y');
            for jobs in [1, 3] {
                let mut shrinker = shrunk(&input, jobs, fails);
                assert_eq!(shrinker.best, b"xy");
                let nearest = shrinker.nearest_that_passes(&input, &mut Rule { jobs, fails });
                assert_eq!(nearest.unwrap().unwrap().len(), 1);
            }
        }
    }
}
