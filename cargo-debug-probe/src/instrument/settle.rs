//! Finds the strongest form of each probe that the compiler accepts, in few builds.
//!
//! Each round weakens every probe that an error points at, all at once. An error that points at
//! none, or that is still there when its suspects are at their weakest, is traced by bisection.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::{Result, bail};

/// Bounds the time spent on a build that fails in a new way each time.
const MAX_BUILDS: usize = 64;

/// An error from one build.
pub struct Fault {
    /// The same for the same error in another build.
    pub key: String,
    pub message: String,
    /// The probe of the function that it is in.
    pub within: Option<usize>,
    /// The probes that it points at, likeliest first. A part of a draft counts as a probe here.
    pub suspects: Vec<usize>,
    /// The suspects share the blame: it takes fewer of them, not weaker ones, to mend it.
    pub is_shared: bool,
}

#[derive(Default)]
pub struct Settled {
    /// The form that each probe ended in.
    pub forms: Vec<usize>,
    /// For each probe that was weakened, the first error that it caused.
    pub causes: HashMap<usize, String>,
    /// The errors that the build has without our probes.
    pub earlier: Vec<Fault>,
}

impl Settled {
    /// This many probes, each in its strongest form.
    pub fn unchecked(probes: usize) -> Self {
        Self {
            forms: vec![0; probes],
            ..Self::default()
        }
    }

    /// The first error of a probe that was weakened.
    pub fn cause(&self, probe: usize) -> &str {
        self.causes.get(&probe).map_or("", String::as_str)
    }
}

/// Builds with each probe in the given form, and returns the errors.
pub type Build<'a> = &'a mut dyn FnMut(&[usize]) -> Result<Vec<Fault>>;

/// `weakest[n]` is the last form of probe `n`; form 0 is the strongest. The final forms may not be
/// those built last.
pub fn settle<'a>(weakest: &'a [usize], build: Build<'a>) -> Result<Settled> {
    let mut search = Search {
        weakest,
        build,
        builds: 0,
        settled: Settled::unchecked(weakest.len()),
        blamed: HashMap::new(),
        cleared: HashSet::new(),
    };
    let mut faults = search.build_current()?;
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
        faults = search.build_current()?;
    }
}

struct Search<'a> {
    weakest: &'a [usize],
    build: Build<'a>,
    builds: usize,
    settled: Settled,
    /// The probe that is being weakened for each error, by the error's key.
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

/// Ordered so that, of two for one probe, the one to the weaker form is made last.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Weakening<'a> {
    probe: usize,
    form: usize,
    cause: &'a str,
}

impl Search<'_> {
    fn build(&mut self, forms: &[usize]) -> Result<Vec<Fault>> {
        self.builds += 1;
        if self.builds > MAX_BUILDS {
            bail!(
                "the build still failed after {MAX_BUILDS} attempts to find the probes that break \
                 it"
            );
        }
        (self.build)(forms)
    }

    fn build_current(&mut self) -> Result<Vec<Fault>> {
        let forms = self.settled.forms.clone();
        self.build(&forms)
    }

    /// A probe can reword an error that its function already had, so any error there counts as old.
    fn is_new(&self, fault: &Fault) -> bool {
        let same_function = |old: &Fault| old.within.is_some() && old.within == fault.within;
        let mut earlier = self.settled.earlier.iter();
        !earlier.any(|old| old.key == fault.key || same_function(old))
    }

    fn can_weaken(&self, probe: usize) -> bool {
        self.settled.forms[probe] < self.weakest[probe]
    }

    /// Whether any probe was weakened.
    fn weaken_suspects(&mut self, faults: &[Fault]) -> bool {
        let mut weakenings = BTreeSet::new();
        for fault in faults {
            let cause = fault.message.as_str();
            let mut remaining = fault.suspects.clone();
            remaining.retain(|&probe| self.can_weaken(probe));
            if fault.is_shared && !remaining.is_empty() {
                // Take out every other one.
                for probe in remaining.into_iter().step_by(2) {
                    let form = self.weakest[probe];
                    weakenings.insert(Weakening { probe, form, cause });
                }
            } else if let Some(probe) = self.suspect(fault) {
                let form = self.settled.forms[probe] + 1;
                weakenings.insert(Weakening { probe, form, cause });
            }
        }
        for &Weakening { probe, form, cause } in &weakenings {
            self.settled.forms[probe] = form;
            self.settled
                .causes
                .entry(probe)
                .or_insert_with(|| cause.to_owned());
        }
        !weakenings.is_empty()
    }

    /// The probe to weaken for this error. It is the same one until that can get no weaker. That
    /// one is then cleared and restored, and the error's next suspect takes its place.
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
        let probe = fault.suspects.iter().copied().find(|&probe| {
            self.can_weaken(probe) && !self.cleared.contains(&(fault.key.clone(), probe))
        })?;
        self.blame(fault, probe, Some(self.settled.forms[probe]));
        Some(probe)
    }

    fn blame(&mut self, fault: &Fault, probe: usize, form_before: Option<usize>) {
        let blame = Blame { probe, form_before };
        self.blamed.insert(fault.key.clone(), blame);
    }

    /// Finds the least `n` for which the first `n` probes cause the error, and blames the last of
    /// them.
    fn bisect(&mut self, fault: &Fault) -> Result<()> {
        let active: Vec<_> = (0..self.weakest.len())
            .filter(|&probe| self.can_weaken(probe))
            .collect();
        let mut passes_with = 0;
        let mut fails_with = active.len();
        while fails_with - passes_with > 1 {
            let middle = passes_with.midpoint(fails_with);
            let mut forms = self.settled.forms.clone();
            for &probe in &active[middle..] {
                forms[probe] = self.weakest[probe];
            }
            if self
                .build(&forms)?
                .iter()
                .any(|found| found.key == fault.key)
            {
                fails_with = middle;
            } else {
                passes_with = middle;
            }
        }
        let Some(&probe) = active.get(passes_with) else {
            bail!(
                "the build fails in a different way each time: {}",
                fault.message
            );
        };
        self.blame(fault, probe, None);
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

    /// The weakened probes with their forms, the number of builds, and the number of old errors.
    fn run(flaws: &[Flaw]) -> (Vec<(usize, usize)>, usize, usize) {
        let mut builds = 0;
        let settled = settle(&[3; 100], &mut |forms| {
            builds += 1;
            let live = flaws
                .iter()
                .filter(|flaw| forms[flaw.guilty] < flaw.mended_by);
            let fault = |flaw: &Flaw| Fault {
                key: format!("{:?}", flaw.suspects),
                message: String::new(),
                within: None,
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
