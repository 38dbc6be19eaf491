//! Noise is what differs between two good runs of a program. This module applies the table in
//! `rules`, which recognises noise in a value.

mod clock;
mod rules;
mod temporary;

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

pub use self::clock::{new_instants, without_instants};
use self::rules::{Number, RULES, Test};
pub use self::rules::{Order, Rules};
pub use self::temporary::is_random_part_of_a_path;
use super::Pair;
use crate::trace::read::Reading;
use crate::trace::record::Time;
use crate::trace::value::{Group, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Noise {
    Clock,
    Pid,
    Address,
    Port,
    Descriptor,
    TemporaryPath,
    /// The insides of a channel, a waker or the like.
    Synchronisation,
    HashOrder,
    Interleaving,
    /// What differs between the good run and a baseline.
    Baseline,
    /// What `--ignore` names.
    Ignored,
}

/// Kinds of noise, one bit each.
#[derive(Clone, Copy, Default)]
pub struct NoiseSet(u16);

impl NoiseSet {
    pub const CAPACITY: usize = u16::BITS as usize;

    pub fn insert(&mut self, noise: Noise) {
        self.0 |= 1 << noise as u16;
    }

    pub fn insert_all(&mut self, other: Self) {
        self.0 |= other.0;
    }

    /// A number below [`Self::CAPACITY`] for each kind in the set.
    pub fn indices(self) -> impl Iterator<Item = usize> {
        (0..Self::CAPACITY).filter(move |bit| self.0 & (1 << bit) != 0)
    }
}

/// When a run took place, as which processes, and where. Noise is recognised against these.
pub struct Surroundings {
    pub rules: Rules,
    /// The other run is of another version, whose types may have other fields.
    pub has_other_code: bool,
    start: Time,
    end: Time,
    /// Sorted.
    pids: Vec<u64>,
    working_directories: Vec<String>,
}

/// A value without its noise.
#[derive(Debug, PartialEq)]
pub struct Masked {
    /// The first kind that was found in it.
    pub noise: Noise,
    /// The text that is still data, with a [`BLANK`] where noise stood.
    pub rest: String,
}

/// A value, with the time of its record and the surroundings of its run.
#[derive(Clone, Copy)]
pub struct Sample<'a> {
    pub value: &'a Value<'a>,
    pub time: Time,
    pub run: &'a Surroundings,
}

const BLANK: &str = "\0";

/// Finds each fragment of a text that a rule may take for noise.
static FRAGMENT: LazyLock<Regex> = LazyLock::new(|| {
    const NUMBER: &str = r"[0-9]{3,}(\.[0-9]+)?";
    let mut patterns = Vec::new();
    for rule in RULES {
        if let Test::Fragment { pattern, .. } = rule.test {
            patterns.push(pattern);
        }
    }
    // The earliest pattern wins, and a number is the start of several others.
    patterns.push(NUMBER);
    Regex::new(&patterns.join("|")).expect("the patterns are valid")
});

/// The noise that accounts for every difference between two values of the field `name`, if any
/// does.
pub fn between(name: &str, samples: Pair<Sample<'_>>) -> Option<Noise> {
    let masked = samples.map(|sample| sample.run.mask(name, sample.value));
    if let Some(masked) = masked.both()
        && !masked.differ()
    {
        return Some(masked.good.noise);
    }
    if samples.good.value == samples.bad.value {
        return None;
    }
    let run = samples.good.run;
    run.first_noise(|test| matches!(test, Test::Difference(applies) if applies(samples)))
}

impl Surroundings {
    pub fn of(reading: &Reading, rules: Rules) -> Self {
        let (start, end) = reading.span().unwrap_or_default();
        let mut pids = Vec::new();
        let mut working_directories = Vec::new();
        for process in &reading.processes {
            pids.extend(process.pid);
            working_directories.extend(process.cwd.clone());
        }
        pids.sort_unstable();
        // A short one, such as `/` or `/app`, would be found in unrelated text.
        working_directories.retain(|path| path.matches(['/', '\\']).count() > 1);
        working_directories.sort_unstable();
        working_directories.dedup();
        Self {
            rules,
            has_other_code: false,
            start,
            end,
            pids,
            working_directories,
        }
    }

    /// Takes the noise out of a value of the field `name`. A group is masked whole or not at all.
    pub fn mask(&self, name: &str, value: &Value<'_>) -> Option<Masked> {
        match value {
            Value::Atom(text) => self.mask_text(name, text),
            Value::Group(group) => self.noise_of_group(group).map(Masked::whole),
            Value::Cut(_) => None,
        }
    }

    pub fn mask_text(&self, name: &str, text: &str) -> Option<Masked> {
        if is_number(text) {
            return self.noise_of_number(name, text).map(Masked::whole);
        }
        // This spares most words the search below. Every rule needs one of these bytes.
        let may_be_noise = |byte: u8| byte.is_ascii_digit() || b"/\\.".contains(&byte);
        if !text.bytes().any(may_be_noise) {
            return None;
        }
        let noise = self
            .first_noise(|test| matches!(test, Test::Text(applies) if applies(self, name, text)));
        match noise {
            Some(noise) => Some(Masked::whole(noise)),
            None => self.mask_parts(text),
        }
    }

    fn mask_parts(&self, text: &str) -> Option<Masked> {
        let mut noise = None;
        let mut text = Cow::Borrowed(text);
        for rule in self.rules.iter() {
            if let Test::Substring(find) = rule.test
                && let Some(substring) = find(self, &text)
            {
                noise.get_or_insert(rule.noise);
                text = text.replace(substring, BLANK).into();
            }
        }
        let mut rest = String::new();
        let mut copied_up_to = 0;
        for fragment in FRAGMENT.find_iter(&text) {
            if let Some(masked) = self.mask_fragment(fragment.as_str()) {
                noise.get_or_insert(masked.noise);
                rest.extend([&text[copied_up_to..fragment.start()], BLANK, &masked.rest]);
                copied_up_to = fragment.end();
            }
        }
        Some(Masked {
            noise: noise?,
            rest: rest + &text[copied_up_to..],
        })
    }

    fn mask_fragment(&self, fragment: &str) -> Option<Masked> {
        if is_number(fragment) {
            // A number within a text is not the value of a field.
            return self.noise_of_number("", fragment).map(Masked::whole);
        }
        self.rules.iter().find_map(|rule| match rule.test {
            Test::Fragment { mask, .. } => Some(Masked {
                noise: rule.noise,
                rest: mask(self, fragment)?,
            }),
            _ => None,
        })
    }

    fn noise_of_number(&self, name: &str, text: &str) -> Option<Noise> {
        let number = Number::new(name, text);
        self.first_noise(|test| matches!(test, Test::Number(applies) if applies(self, &number)))
    }

    fn noise_of_group(&self, group: &Group<'_>) -> Option<Noise> {
        self.first_noise(|test| matches!(test, Test::Group(applies) if applies(self, group)))
    }

    /// The noise of the first rule whose test passes.
    fn first_noise(&self, passes: impl Fn(&Test) -> bool) -> Option<Noise> {
        let rule = self.rules.iter().find(|rule| passes(&rule.test))?;
        Some(rule.noise)
    }
}

impl Masked {
    /// A value that is all noise.
    fn whole(noise: Noise) -> Self {
        Self {
            noise,
            rest: String::new(),
        }
    }
}

fn is_number(text: &str) -> bool {
    text.bytes()
        .all(|byte| byte.is_ascii_digit() || byte == b'.')
}
