//! From a failing command to the functions to suspect.
//!
//! For a `request`, `passes` records the command with ever narrower probes. `pass`, `alone` and
//! `dependencies` help it to choose them. In one such run, `profile` says what each function did,
//! and `trail` walks back from the failure. `rank` weighs the functions by both, and `suspect`
//! gives the evidence for each. `since` adds what a good commit did otherwise.

pub mod alone;
pub mod dependencies;
pub mod pass;
mod passes;
mod profile;
mod rank;
pub mod request;
pub mod since;
pub mod suspect;
mod trail;

use std::collections::BTreeSet;

use anyhow::Result;

use self::profile::Profile;
use self::since::Since;
use self::suspect::Suspect;
use self::trail::Trail;
use crate::exit::problem;
use crate::failure::standstill::Standstill;
use crate::failure::{Failure, Kind, Scene};
use crate::host::cargo::modules;
use crate::host::console::Console;
use crate::host::workspace::Workspace;
use crate::inspect::Inspector;
use crate::logs::Log;
use crate::runs::run::Flaw;
use crate::runs::store::StoredRun;
use crate::runs::suites::Tests;
use crate::source::sites::Site;
use crate::text::inert;
use crate::text::name::last_two_segments;
use crate::trace::read::Reading;
use crate::trace::tree::{Node, Tree};

const SUSPECTS: usize = 5;

/// What `why` has found.
#[derive(Default)]
pub struct Answer {
    /// The name of the run that holds the evidence.
    pub run: Option<String>,
    /// `None` if the command passed.
    pub failure: Option<Failure>,
    /// Those of other tests.
    pub others: Vec<Failure>,
    /// For a hang, what each thread and task was doing.
    pub standstill: Option<Standstill>,
    /// Best first.
    pub suspects: Vec<Suspect>,
    pub since: Option<Since>,
    /// Nothing in the run singles out the first suspect.
    pub is_guess: bool,
    pub caveats: Vec<Caveat>,
    /// The short names that more than one of the run's functions has.
    pub namesakes: BTreeSet<String>,
    /// Where the trail ends in code that has no probes.
    loose_ends: Vec<trail::LooseEnd>,
}

/// Why an answer is weaker than it could be, or why there is none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Caveat {
    /// The command failed once, and then passed or failed in another way.
    DidNotRepeat,
    /// With every choice of probes that was tried, the command ended otherwise than without any.
    ProbesChangeTheOutcome,
    /// It ended otherwise with some probes, and this run has fewer.
    FewerProbes,
    /// It ran only with probes.
    NoPlainRun,
    /// These functions were called too often to record.
    LeftOut(Vec<String>),
    /// The log was full before the command ended.
    LogIsFull,
    /// Its middle was taken out.
    LogHasAGap,
    NoLocals,
    Flawed(Flaw),
    NoProbeFired,
    /// The failing test ran no probed function but its own code.
    NoProbeSawIt,
    /// No recorded value holds the text that the user pointed at.
    NoSuchValue,
    /// Why the command does not pass at the commit that the user took for good.
    NoGoodRun(&'static str),
}

/// A run that has been read.
pub struct Recorded {
    log: Log,
    tree: Tree,
    reading: Reading,
    output: String,
    tests: Tests,
    /// The probes that were inserted for it.
    sites: Vec<Site>,
    /// The one to explain is first. There is none if the command passed.
    failures: Vec<Failure>,
}

impl Recorded {
    /// `wrong` is a value or a text that the user has pointed at.
    pub fn read(stored: StoredRun, wrong: Option<&str>) -> Result<Self> {
        let failures = match wrong {
            Some(text) => vec![Failure::of_wrong(text)],
            None if stored.is_going() => vec![Failure::unfinished()],
            None => Failure::all_of(&stored)?,
        };
        let output = stored.output()?;
        let sites = stored.probed()?.map(|probed| probed.inserted);
        let log = Log::of_run(stored)?.pinned();
        let (tree, reading) = log.tree(None)?;
        Ok(Self {
            log,
            tree,
            reading,
            tests: Tests::read(&output),
            output,
            sites: sites.unwrap_or_default(),
            failures,
        })
    }

    /// `good` is another run of the same code, which passed.
    pub fn explain(
        &self,
        workspace: &Workspace,
        good: Option<&Self>,
        since: Option<Since>,
    ) -> Result<Answer> {
        let mut answer = Answer {
            run: Some(self.stored().run.name.clone()),
            ..Answer::default()
        };
        let Some(scene) = self.scene() else {
            return Ok(answer);
        };
        let mut profile = self.profile(&scene);
        if let Some(good) = good {
            profile.add_passing(good.tree.nodes());
        }
        let mut ranks_by_trail = false;
        modules::parsers()?.install(|| -> Result<()> {
            let inspector = Inspector::open(&self.log, workspace, &Console::hidden())?;
            let trail = Trail::of(&scene, &inspector)?;
            let ranking = rank::functions(&scene, &profile, &trail, since.as_ref());
            answer.is_guess = ranking.is_guess && trail.caveat.is_none();
            ranks_by_trail = (ranking.functions.first()).is_some_and(|it| !it.is_at_the_failure());
            // With no value to start from, nothing is known to be wrong.
            let room = if trail.caveat.is_some() { 0 } else { SUSPECTS };
            for ranked in ranking.functions.iter().take(room) {
                answer
                    .suspects
                    .push(Suspect::of(ranked, &trail, &inspector)?);
            }
            // Every wait ends in a dependency, and its executor is seldom to blame.
            if scene.standstill.is_none() {
                answer.loose_ends = trail.loose_ends(&profile);
            }
            answer.caveats.extend(trail.caveat);
            Ok(())
        })?;
        let text = &scene.failure.message;
        if answer.caveats.contains(&Caveat::NoSuchValue) && !self.output.contains(text) {
            return Err(problem(
                format!(
                    "`{}` is neither in the output nor a recorded value",
                    inert(text)
                ),
                match self.stored().run.failed() {
                    true => "the command fails anyway: leave out `--wrong`",
                    false => "give the text as the program prints it",
                },
            ));
        }
        answer.caveats.extend(self.caveats(&answer, &scene));
        answer.is_guess |= answer.caveats.contains(&Caveat::LogHasAGap) && ranks_by_trail;
        answer.standstill = scene.standstill;
        let suspects = answer.suspects.iter().map(|it| &*it.function);
        answer.since = since.map(|since| since.led_by(suspects));
        answer.namesakes = self.namesakes();
        answer.others = self.failures[1..].to_vec();
        answer.failure = Some(scene.failure);
        Ok(answer)
    }

    fn caveats(&self, answer: &Answer, scene: &Scene<'_>) -> Vec<Caveat> {
        if let Some(flaw) = self.stored().run.flaw() {
            return vec![Caveat::Flawed(flaw)];
        }
        let mut caveats = Vec::new();
        if self.reading.truncated.is_some() && !scene.is_stuck() {
            caveats.push(Caveat::LogIsFull);
        }
        if self.reading.gap.is_some() {
            caveats.push(Caveat::LogHasAGap);
        }
        if self.reading.records == 0 {
            caveats.push(Caveat::NoProbeFired);
        } else if answer.suspects.is_empty() && answer.caveats.is_empty() {
            caveats.push(Caveat::NoProbeSawIt);
        } else if !scene.nodes().any(|node| node.is_local())
            && !self.had_locals()
            && scene.failure.kind != Kind::Deadlock
        {
            caveats.push(Caveat::NoLocals);
        }
        caveats
    }

    fn namesakes(&self) -> BTreeSet<String> {
        let names = BTreeSet::from_iter(self.tree.nodes().map(Node::event));
        let mut seen = BTreeSet::new();
        let short = names.into_iter().map(last_two_segments);
        short
            .filter(|name| !seen.insert(*name))
            .map(String::from)
            .collect()
    }

    fn had_locals(&self) -> bool {
        self.sites.iter().any(|site| site.locals.is_some())
    }

    fn lacks_its_end(&self) -> bool {
        self.reading.truncated.is_some() && !self.scene().is_some_and(|it| it.is_runaway())
    }

    fn stored(&self) -> &StoredRun {
        self.log
            .stored
            .as_ref()
            .expect("it was read from a stored run")
    }

    fn scene(&self) -> Option<Scene<'_>> {
        let failure = self.failures.first()?.clone();
        Some(Scene::of(
            failure,
            &self.stored().run,
            &self.tree,
            &self.reading,
        ))
    }

    fn profile<'t>(&'t self, scene: &Scene<'t>) -> Profile<'t> {
        let mut profile = Profile::of(scene, &self.sites);
        // A test that is not among the failures may yet have been cut short by this one.
        let passed = self.tests.passed();
        let has_passed = |test: &str| passed.contains(test);
        profile.add_passing(
            self.tree
                .nodes()
                .filter(|it| it.record().test.is_some_and(has_passed)),
        );
        profile
    }
}
