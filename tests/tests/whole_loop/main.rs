//! The whole loop as a user meets it: an installed binary, crates from the registry, real cargo and
//! real git.

mod install;
mod real_crates;
