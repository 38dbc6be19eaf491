//! Which of the selected functions are left out, and why.

use super::selector::Selector;
use crate::instrument::Include;
use crate::instrument::skip::SkipReason;
use crate::source::outline::{Function, Obstacle, SourceFile};

pub struct Filter<'a> {
    pub skips: Vec<Selector>,
    pub include: &'a [Include],
}

impl Filter<'_> {
    /// Why a selected function gets no probe.
    pub fn objection(&self, file: &SourceFile, function: &Function) -> Option<SkipReason> {
        if self.skips.iter().any(|skip| skip.matches(file, function)) {
            return Some(SkipReason::Asked);
        }
        if file.is_in_build_script() {
            return Some(SkipReason::BuildScript);
        }
        let is_test = function.is_test || file.is_only_for_tests();
        if is_test && !self.include.contains(&Include::Tests) {
            return Some(SkipReason::TestCode);
        }
        match function.obstacle? {
            Obstacle::Formatter if self.include.contains(&Include::Fmt) => None,
            obstacle => Some(SkipReason::Obstacle(obstacle)),
        }
    }

    /// Whether this file is unreadable, and would not have been left out anyway.
    pub fn is_blocked_by(&self, file: &SourceFile) -> bool {
        let is_wanted = self.include.contains(&Include::Tests) || !file.is_only_for_tests();
        file.unreadable.is_some() && is_wanted && !self.skips.iter().any(|skip| skip.covers(file))
    }
}
