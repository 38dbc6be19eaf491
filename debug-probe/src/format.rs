//! The fixed words of log format 1, shared by the code that writes logs and the code that reads
//! them.

/// The value of `format` on a `process` record.
pub const FORMAT: &str = "debug-probe/1";

/// Where records go when nothing says otherwise.
pub const DEFAULT_LOG: &str = "debug-difficult-bug.jsonl";

/// Declares an enum whose variants each have a word in the log.
macro_rules! words {
    (
        $(#[$doc:meta])*
        $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $text:literal,)* }
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
        }

        impl $name {
            /// In the order of their discriminants.
            pub const ALL: &'static [Self] = &[$(Self::$variant,)*];

            /// The word in the log.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }

            /// The variant that a word in the log stands for.
            #[cfg(feature = "__cli")]
            pub fn parse(word: &str) -> Option<Self> {
                match word {
                    $($text => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

words! {
    /// What a record is about.
    Kind {
        /// A process has begun to write to this file.
        Process = "process",
        /// A probed function was called.
        Enter = "enter",
        /// A probed call ended.
        Exit = "exit",
        /// A `probe!` ran.
        Event = "event",
        /// A probed function took a decision.
        Branch = "branch",
        /// A value inside a probed function, or a turn of one of its loops.
        Local = "local",
        /// A probed function began or ended a wait, or took or released a lock.
        Wait = "wait",
        /// The log reached its size limit.
        Truncated = "truncated",
        /// Records were taken out here, to keep the log within its size limit.
        Gap = "gap",
        /// A thread went on writing the same records, which were counted instead.
        Repeated = "repeated",
    }
}

words! {
    /// What a `wait` record is about.
    On {
        /// A mutex.
        Lock = "lock",
        /// A lock that readers share.
        Read = "read",
        /// Such a lock, for a writer.
        Write = "write",
        /// A condition variable, which lets go of a lock meanwhile.
        Condvar = "condvar",
        /// Any future but that of a lock.
        Await = "await",
        /// The arms of a `select!`.
        Select = "select",
        /// Any other call that may block its thread, such as `recv` or `join`.
        Call = "call",
        /// The start of a thread or a task. Its waits are recorded only under a schedule.
        Spawn = "spawn",
        /// A step that others see and that never blocks, such as that of an atomic. The same holds.
        Touch = "touch",
        /// A delay of the schedule.
        Delay = "delay",
    }
}

words! {
    /// How far a wait has come.
    Step {
        /// It begins.
        Begin = "begin",
        /// It is over, or was given up.
        End = "end",
        /// It is over because its time ran out, or because the lock was not free.
        Fail = "fail",
        /// It is over, and the lock is held until a `release`.
        Take = "take",
        /// It is over, and the guard is handed on to where its release is not recorded.
        HandOn = "hand_on",
        /// The guard was dropped.
        Release = "release",
        /// What was spawned or woken runs. This is recorded only under a schedule.
        Run = "run",
    }
}

words! {
    /// How a call ended.
    Outcome {
        /// It returned something other than a `Result`.
        Return = "return",
        /// It returned `Ok`.
        Ok = "ok",
        /// It returned `Err`.
        Err = "err",
        /// It unwound.
        Panic = "panic",
        /// Its future was dropped before it was ready.
        Cancelled = "cancelled",
    }
}

/// Text that stands in a value for what was not recorded.
pub mod marker {
    /// In place of a secret.
    pub const REDACTED: &str = "[redacted]";
    /// The start of what ends a cut text: `…[cut]`, or `…[cut: 123456 bytes]`.
    pub const CUT: &str = "…[cut";
    /// In place of a value whose `Debug` panicked.
    pub const PANICKED: &str = "<Debug panicked>";
    /// Before the cut marker, in place of a value whose `Debug` takes too long to stop.
    pub const TOO_SLOW: &str = "<Debug too slow>";

    /// What is left of a text that was cut, or `None` if it is whole.
    #[cfg(feature = "__cli")]
    pub fn uncut(text: &str) -> Option<&str> {
        let (kept, rest) = text.strip_suffix(']')?.rsplit_once(CUT)?;
        let length = rest
            .strip_prefix(": ")
            .and_then(|rest| rest.strip_suffix(" bytes"));
        (rest.is_empty() || length.is_some_and(|length| length.parse::<u64>().is_ok()))
            .then_some(kept)
    }
}
