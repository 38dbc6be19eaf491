//! Why a selected function gets no new probe.

use std::fmt;

use crate::source::outline::Obstacle;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SkipReason {
    /// The user's `--skip` matches it.
    Asked,
    BuildScript,
    TestCode,
    Obstacle(Obstacle),
    /// The `allow` setting names its file.
    AllowedFile,
    /// `strip` does not look into its file.
    UnsearchedFile,
    LoggingHelper,
    AlreadyProbed,
    /// The probe on its `impl`, trait or module covers it.
    InheritsProbe,
}

impl SkipReason {
    /// Whether the function writes to the log all the same.
    pub fn is_probed(self) -> bool {
        matches!(self, Self::AlreadyProbed | Self::InheritsProbe)
    }
}

impl fmt::Display for SkipReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Asked => "matches `--skip`",
            Self::BuildScript => "part of a build script",
            Self::TestCode => "test code (`--include tests` takes it)",
            Self::Obstacle(Obstacle::Const) => "a `const fn` cannot write a log",
            Self::Obstacle(Obstacle::Formatter) => {
                "a `fmt` impl, which probes call themselves (`--include fmt` takes it)"
            }
            Self::Obstacle(Obstacle::Allocator) => {
                "part of an allocator, which probes call themselves"
            }
            Self::Obstacle(Obstacle::Bare) => "a naked function or a panic handler",
            Self::Obstacle(Obstacle::InMacroCall) => "inside a macro call",
            Self::AllowedFile => "`allow` names its file, so `strip` would leave the probe",
            Self::UnsearchedFile => {
                "`strip` does not search its file: not `.rs`, or vendored, generated or outside \
                 the workspace"
            }
            Self::LoggingHelper => "a logging helper",
            Self::AlreadyProbed => "already probed",
            Self::InheritsProbe => "already probed, by the attribute on its impl, trait or module",
        })
    }
}
