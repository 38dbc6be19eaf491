//! Decides what of a run `show` shows, and how it is arranged.

pub mod filter;
pub mod live;
pub mod outline;
pub mod tracks;
pub mod trail;
