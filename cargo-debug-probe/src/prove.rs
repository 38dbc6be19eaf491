//! Shows that a regression test fails without the fix and passes with it.

mod items;
pub mod proof;
pub mod reach;
pub mod split;
pub mod tester;
