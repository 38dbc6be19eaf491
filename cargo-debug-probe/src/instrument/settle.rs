//! Finds the strongest form of each probe that the compiler accepts, in few builds.
//!
//! Each round weakens every probe that an error points at, all at once. An error that points at
//! none, or that outlives the probe it pointed at, is traced by bisection.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::{Result, bail};

/// Bounds the time spent on a build that fails in a new way each time.
const MAX_BUILDS: usize = 64;

/// An error from one build.
#[derive(Clone, Debug)]
pub struct Fault {
    /// The same for the same error in another build.
    pub key: String,
    pub message: String,
    /// The probes that it points at, likeliest first.
    pub suspects: Vec<usize>,
    /// The suspects share the blame: it takes fewer of them, not weaker ones, to mend it.
    pub is_shared: bool,
}

#[derive(Debug, Default)]
pub struct Settled {
    /// The form that each probe ended in.
    pub forms: Vec<usize>,
    /// For each probe that was weakened, the first error that it caused.
    pub causes: HashMap<usize, String>,
    /// The errors that the build has without our probes.
    pub earlier: Vec<Fault>,
}

/// `weakest[n]` is the last form of probe `n`; form 0 is the strongest. The final forms may not be
/// those built last.
pub fn settle(
    weakest: &[usize],
    build: impl FnMut(&[usize]) -> Result<Vec<Fault>>,
) -> Result<Settled> {
    let settled = Settled {
        forms: vec![0; weakest.len()],
        ..Settled::default()
    };
    let mut search = Search {
        weakest,
        build,
        builds: 0,
        settled,
        blamed: HashMap::new(),
        cleared: HashSet::new(),
    };
    let mut faults = search.build(&search.settled.forms.clone())?;
    if !faults.is_empty() {
        search.settled.earlier = search.build(weakest)?;
    }
    loop {
        faults.retain(|fault| search.is_new(fault));
        if faults.is_empty() {
            return Ok(search.settled);
        }
        if !search.weaken_suspects(&faults) {
            search.bisect(&faults[0])?;
            search.weaken_suspects(&faults);
        }
        faults = search.build(&search.settled.forms.clone())?;
    }
}

struct Search<'a, B> {
    weakest: &'a [usize],
    build: B,
    builds: usize,
    settled: Settled,
    blamed: HashMap<String, Blame>,
    /// Errors, with a probe that turned out not to cause them.
    cleared: HashSet<(String, usize)>,
}

#[derive(Clone, Copy)]
struct Blame {
    probe: usize,
    /// The form to go back to if the probe is innocent; `None` if bisection proved it guilty.
    form_before: Option<usize>,
}

impl<B: FnMut(&[usize]) -> Result<Vec<Fault>>> Search<'_, B> {
    fn build(&mut self, forms: &[usize]) -> Result<Vec<Fault>> {
        self.builds += 1;
        if self.builds > MAX_BUILDS {
            bail!(
                "the build still failed after {MAX_BUILDS} attempts to find the probes that break it"
            );
        }
        (self.build)(forms)
    }

    /// A probe can reword an error that its function already had, so any error there counts as old.
    fn is_new(&self, fault: &Fault) -> bool {
        let same_function = |old: &Fault| {
            !old.suspects.is_empty() && old.suspects.first() == fault.suspects.first()
        };
        !self
            .settled
            .earlier
            .iter()
            .any(|old| old.key == fault.key || same_function(old))
    }

    fn can_weaken(&self, probe: usize) -> bool {
        self.settled.forms[probe] < self.weakest[probe]
    }

    /// Whether any probe was weakened.
    fn weaken_suspects(&mut self, faults: &[Fault]) -> bool {
        let mut weaker = BTreeSet::new();
        for fault in faults {
            if fault.is_shared {
                let left: Vec<_> = fault
                    .suspects
                    .iter()
                    .copied()
                    .filter(|&probe| self.can_weaken(probe))
                    .collect();
                weaker.extend(
                    left.iter()
                        .step_by(2)
                        .map(|&probe| (probe, self.weakest[probe], &fault.message)),
                );
                if !left.is_empty() {
                    continue;
                }
            }
            weaker.extend(
                self.suspect(fault)
                    .map(|probe| (probe, self.settled.forms[probe] + 1, &fault.message)),
            );
        }
        for &(probe, form, message) in &weaker {
            self.settled.forms[probe] = form;
            self.settled
                .causes
                .entry(probe)
                .or_insert_with(|| message.clone());
        }
        !weaker.is_empty()
    }

    fn suspect(&mut self, fault: &Fault) -> Option<usize> {
        if let Some(&Blame { probe, form_before }) = self.blamed.get(&fault.key) {
            if self.can_weaken(probe) {
                return Some(probe);
            }
            self.blamed.remove(&fault.key);
            self.cleared.insert((fault.key.clone(), probe));
            if let Some(form) = form_before {
                self.settled.forms[probe] = form;
            }
        }
        let is_open = |probe: &usize| {
            self.can_weaken(*probe) && !self.cleared.contains(&(fault.key.clone(), *probe))
        };
        let probe = fault.suspects.iter().copied().find(is_open)?;
        self.blamed.insert(
            fault.key.clone(),
            Blame {
                probe,
                form_before: Some(self.settled.forms[probe]),
            },
        );
        Some(probe)
    }

    /// Blames the last probe of the shortest run of probes that brings the error about.
    fn bisect(&mut self, fault: &Fault) -> Result<()> {
        let active: Vec<_> = (0..self.weakest.len())
            .filter(|&probe| self.can_weaken(probe))
            .collect();
        let (mut passes, mut fails) = (0, active.len());
        while fails - passes > 1 {
            let middle = passes.midpoint(fails);
            let mut forms = self.settled.forms.clone();
            active[middle..]
                .iter()
                .for_each(|&probe| forms[probe] = self.weakest[probe]);
            if self
                .build(&forms)?
                .iter()
                .any(|found| found.key == fault.key)
            {
                fails = middle;
            } else {
                passes = middle;
            }
        }
        match active.get(passes) {
            Some(&probe) => drop(self.blamed.insert(
                fault.key.clone(),
                Blame {
                    probe,
                    form_before: None,
                },
            )),
            None => bail!(
                "the build fails in a different way each time: {}",
                fault.message
            ),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Probe `guilty` causes an error, which points at `suspects`, until it reaches the form
    /// `mended_by`.
    struct Flaw {
        guilty: usize,
        mended_by: usize,
        suspects: &'static [usize],
    }

    fn run(flaws: &[Flaw]) -> (Vec<(usize, usize)>, usize, usize) {
        let mut builds = 0;
        let settled = settle(&[3; 100], |forms| {
            builds += 1;
            let live = flaws
                .iter()
                .filter(|flaw| forms[flaw.guilty] < flaw.mended_by);
            let fault = |flaw: &Flaw| Fault {
                key: format!("{:?}", flaw.suspects),
                message: String::new(),
                suspects: flaw.suspects.to_vec(),
                is_shared: false,
            };
            Ok(live.map(fault).collect())
        })
        .unwrap();
        (
            settled
                .forms
                .into_iter()
                .enumerate()
                .filter(|&(_, form)| form > 0)
                .collect(),
            builds,
            settled.earlier.len(),
        )
    }

    #[test]
    fn a_clean_build_takes_one_round_and_many_errors_take_no_more_than_the_worst() {
        assert_eq!(run(&[]), (vec![], 1, 0));
        let flaws = [
            Flaw {
                guilty: 1,
                mended_by: 1,
                suspects: &[1],
            },
            Flaw {
                guilty: 7,
                mended_by: 2,
                suspects: &[7],
            },
        ];
        assert_eq!(run(&flaws), (vec![(1, 1), (7, 2)], 4, 0));
    }

    #[test]
    fn an_error_that_was_there_before_weakens_nothing() {
        assert_eq!(
            run(&[Flaw {
                guilty: 5,
                mended_by: 9,
                suspects: &[5]
            }]),
            (vec![], 2, 1)
        );
    }

    #[test]
    fn an_innocent_suspect_is_restored_and_the_cause_is_found_by_bisection() {
        assert_eq!(
            run(&[Flaw {
                guilty: 61,
                mended_by: 2,
                suspects: &[4]
            }])
            .0,
            [(61, 2)]
        );
        let both = [
            Flaw {
                guilty: 0,
                mended_by: 3,
                suspects: &[],
            },
            Flaw {
                guilty: 99,
                mended_by: 1,
                suspects: &[],
            },
        ];
        assert_eq!(run(&both).0, [(0, 3), (99, 1)]);
    }
}
