//! The values and decisions that a failure came from, nearest first.

use std::cmp::Reverse;

use anyhow::Result;

use super::Caveat;
use super::profile::Profile;
use crate::failure::{Cause, Kind, Scene};
use crate::inspect::origin::{Breadth, Hop, Origin};
use crate::inspect::{Inspector, Target};
use crate::text::limit::Limit;
use crate::trace::record::Record;
use crate::trace::tree::Node;

const HOPS: Limit = Limit::new(400);

#[derive(Default)]
pub struct Trail {
    pub hops: Vec<Hop>,
    /// No record shows what the failure used, so this starts at what happened last before it.
    pub is_assumed: bool,
    pub caveat: Option<Caveat>,
}

/// A call of a function with no probe, whose result went straight into the failure.
pub struct LooseEnd {
    /// The last part of the function's name.
    pub name: String,
    /// `path:line` of a value that it gave.
    pub at: String,
}

impl Trail {
    pub fn of(scene: &Scene<'_>, inspector: &Inspector) -> Result<Self> {
        if scene.failure.kind == Kind::Output {
            return Self::of_text(scene, inspector);
        }
        let call = match scene.cause {
            Cause::Spun(_) => None,
            _ => scene.last_call().and_then(Node::address),
        };
        let origin = call.map(|call| Origin::of_ending(inspector, &Target::from(call), HOPS));
        let kind = scene.failure.kind;
        let is_assumed = match scene.cause {
            Cause::Unseen => kind != Kind::Exit,
            Cause::Open(_) => true,
            Cause::Panicked(_) | Cause::ReturnedError(_) | Cause::Spun(_) => false,
        };
        Ok(Self {
            hops: origin.transpose()?.map(|it| it.hops).unwrap_or_default(),
            is_assumed,
            caveat: None,
        })
    }

    /// A program often prints a text that it never holds whole, so its words are tried too.
    fn of_text(scene: &Scene<'_>, inspector: &Inspector) -> Result<Self> {
        let text = scene.failure.message.as_str();
        let is_number = |word: &&str| word.contains(|c: char| c.is_ascii_digit());
        let (numbers, mut others): (Vec<_>, Vec<_>) = words(text).partition(is_number);
        others.sort_by_key(|word| Reverse(word.len()));
        // A price of 52.95 may be kept as 5295.
        let bare: Vec<_> = numbers.iter().map(|it| it.replace('.', "")).collect();
        let tries = [text]
            .into_iter()
            .chain(numbers)
            .chain(bare.iter().map(String::as_str));
        let mut found = tries.chain(others).filter_map(|it| holder_of(scene, it));
        let Some((call, name)) = found
            .next()
            .and_then(|(call, name)| Some((call.address()?, name)))
        else {
            return Ok(Self {
                caveat: Some(Caveat::NoSuchValue),
                ..Self::default()
            });
        };
        Ok(Self {
            hops: Origin::of(inspector, &call.into(), &name, Breadth::Possible, HOPS)?.hops,
            ..Self::default()
        })
    }

    /// The first of a function's hops that are nearest to the failure.
    pub fn nearest_in(&self, function: &str) -> Option<&Hop> {
        let own = self.hops.iter().filter(|hop| hop.function == function);
        own.min_by_key(|hop| hop.distance)
    }

    /// A test's own calls count only where it reaches no other code. Otherwise they are how it
    /// looks at a result.
    pub fn loose_ends(&self, profile: &Profile<'_>) -> Vec<LooseEnd> {
        let is_in_test = |hop: &Hop| profile.is_test(&hop.function);
        let has_only_tests = self.hops.iter().all(is_in_test);
        let mut ends = Vec::new();
        for hop in &self.hops {
            if has_only_tests || (hop.distance == 0 && !is_in_test(hop)) {
                ends.extend(hop.unprobed.iter().map(|name| LooseEnd {
                    name: name.clone(),
                    at: hop.at.clone(),
                }));
            }
        }
        ends
    }
}

/// The call and the name of the newest value that is this text, or else that has it inside.
fn holder_of<'t>(scene: &Scene<'t>, text: &str) -> Option<(Node<'t>, String)> {
    let newest = |holds: &dyn Fn(&str) -> bool| {
        let name_in = |record: Record<'_>| {
            let is_turn = record.payload.is_turn();
            let mut fields = record
                .fields()
                .filter(|_| !is_turn && record.payload.as_branch().is_none());
            let (name, _) =
                fields.find(|(_, value)| holds(&value.get("items").unwrap_or(*value).text()))?;
            Some((record.ts, name.into_owned()))
        };
        let holders = scene.nodes().filter_map(|node| {
            let (time, name) = node
                .exit()
                .and_then(name_in)
                .or_else(|| name_in(node.record()))?;
            let call = if node.is_call() { node } else { node.parent()? };
            Some((time, call, name))
        });
        holders
            .max_by_key(|(time, ..)| *time)
            .map(|(_, call, name)| (call, name))
    };
    // `12` is not in `5120`.
    let is_a_word = words(text).eq([text]);
    let has_it = |value: &str| match is_a_word {
        true => words(value).any(|word| word == text),
        false => value.contains(text),
    };
    newest(&|value| value == text).or_else(|| newest(&has_it))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let parts = text.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c));
    parts
        .map(|word| word.trim_end_matches('.'))
        .filter(|word| !word.is_empty())
}
