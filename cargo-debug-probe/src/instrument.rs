//! Puts the probes of a [`ProbePlan`] into a [`BuildTree`].
//!
//! The first steps write nothing, and know nothing of manifests:
//!
//! 1. `select` turns the plan into a set of functions.
//! 2. `draft` gives each of them an attribute in several forms, and the source text for any choice
//!    of forms. A `part` is a smaller piece of it, such as one local or a `watch`.
//! 3. `settle` finds the strongest forms that compile, given a way to build. `blame` tells it which
//!    probes an error points at.
//! 4. [`Outcome`] says what became of each function.
//!
//! `in_place` runs these steps on a tree's own files, with `wire` to give it the runtime.
//! `at_build` runs them between cargo and the compiler, and leaves the tree alone.

pub mod at_build;
mod attribute;
mod blame;
mod chosen;
mod draft;
mod in_place;
pub mod inventory;
mod outcome;
mod part;
mod plan;
mod select;
mod settle;
mod skip;
mod slot;
mod spelling;
mod tree;
mod watch;
mod wire;

pub use self::chosen::Chosen;
pub use self::in_place::{Mode, add, init};
pub use self::outcome::Outcome;
pub use self::plan::{Detail, Include, ProbePlan, Since};
pub use self::tree::BuildTree;
pub use self::watch::Watch;
