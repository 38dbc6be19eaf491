//! The call that the user asks for: `FUNCTION`, `FUNCTION#N` or `FUNCTION#last`.

use std::str::FromStr;

use anyhow::Result;

use super::index::{CallNumber, Function, Index};
use crate::exit::problem;
use crate::text::name::{nearest, tails};
use crate::text::{count, inert};
use crate::trace::address::Address;

const CANDIDATES_NAMED: usize = 6;

#[derive(Clone, Debug)]
pub struct Target {
    function: String,
    /// `None` is the last call.
    number: Option<u32>,
}

impl FromStr for Target {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (function, number) = match text.rsplit_once('#') {
            None => (text, None),
            Some((function, "last")) => (function, None),
            Some((function, number)) => {
                let number = number.parse().ok().filter(|&number| number > 0);
                let number = number.ok_or("expected a number from 1, or `last`, after the `#`")?;
                (function, Some(number))
            }
        };
        let function = function.to_owned();
        Ok(Self { function, number })
    }
}

impl From<Address> for Target {
    fn from(address: Address) -> Self {
        Self {
            function: address.function,
            number: Some(address.number),
        }
    }
}

impl Target {
    /// As the user wrote it, but with this number.
    pub fn numbered(&self, number: u32) -> String {
        format!("{}#{number}", self.function)
    }

    /// Gives the call, and how many its function has.
    pub(super) fn find(&self, index: &Index) -> Result<(CallNumber, u32)> {
        let function = self.function(index)?;
        let number = self.number.unwrap_or(function.calls);
        if number > function.calls {
            let name = inert(&function.name);
            let calls = count(function.calls as usize, "call");
            return Err(problem(
                format!("there is no call {number} of `{name}`: the run has {calls} of it"),
                format!("the nearest is `{name}#{}`", function.calls),
            ));
        }
        Ok((index.call_of(function, number)?, function.calls))
    }

    fn function<'a>(&self, index: &'a Index) -> Result<&'a Function> {
        let wanted = self.function.as_str();
        let functions = index.functions().iter();
        let mut found: Vec<_> = functions.clone().filter(|it| it.name == wanted).collect();
        if found.is_empty() {
            found.extend(
                functions
                    .clone()
                    .filter(|it| tails(&it.name).any(|it| it == wanted)),
            );
        }
        let listed = |names: Vec<&str>| inert(&format!("`{}`", names.join("`, `"))).into_owned();
        match found[..] {
            [only] => Ok(only),
            [] => {
                let mut near = nearest(wanted, functions.clone().map(|it| &it.name));
                let mut help = "did you mean";
                if near.is_empty() {
                    near.extend(functions.take(CANDIDATES_NAMED).map(|it| &*it.name));
                    help = "is it probed? Or did you mean";
                }
                Err(problem(
                    format!("the run has no call of `{wanted}`"),
                    match near.is_empty() {
                        true => {
                            "it has no calls at all; `cargo debug-probe verify` says why".into()
                        }
                        false => format!("{help} {}?", listed(near)),
                    },
                ))
            }
            _ => {
                let names = found.iter().take(CANDIDATES_NAMED).map(|it| &*it.name);
                Err(problem(
                    format!("`{wanted}` is the end of {}", count(found.len(), "name")),
                    format!("give more of it: {}", listed(names.collect())),
                ))
            }
        }
    }
}
