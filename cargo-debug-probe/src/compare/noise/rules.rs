//! The rules that recognise noise in a value. Of those that apply to a value, the first decides.

#[cfg(test)]
mod tests;

use std::ops::Range;

use super::{Noise, Sample, Surroundings, clock, temporary};
use crate::compare::Pair;
use crate::trace::record::Time;
use crate::trace::value::Group;

pub struct Rule {
    /// What `--not-noise` calls it.
    pub name: &'static str,
    pub noise: Noise,
    pub basis: Basis,
    pub test: Test,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    /// The value's form, or a fact about the run, shows that it is noise.
    Evidence,
    /// Such a value is usually noise, but data can look just the same.
    Guess,
}

/// Which rules apply, with one bit for each row of the table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Rules(u64);

impl Rules {
    pub fn names() -> impl Iterator<Item = &'static str> {
        RULES.iter().map(|rule| rule.name)
    }

    pub fn all_but(names: &[String]) -> Self {
        Self(u64::MAX).only(|rule| !names.iter().any(|name| name == rule.name))
    }

    pub fn without_guesses(self) -> Self {
        self.only(|rule| rule.basis == Basis::Evidence)
    }

    pub fn excuse(self, order: Order) -> bool {
        (self.iter()).any(|rule| matches!(rule.test, Test::Order(it) if it == order))
    }

    pub(super) fn iter(self) -> impl Iterator<Item = &'static Rule> {
        let rows = RULES.iter().enumerate();
        rows.filter_map(move |(row, rule)| (self.0 & (1 << row) != 0).then_some(rule))
    }

    fn only(self, is_kept: impl Fn(&Rule) -> bool) -> Self {
        let kept = RULES.iter().enumerate().filter(|(_, rule)| is_kept(rule));
        Self(self.0 & kept.map(|(row, _)| 1 << row).sum::<u64>())
    }
}

/// Things whose order may differ between good runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    MapEntries,
    /// Where no scheduler had a say. The loop may be over a hash map.
    LoopTurns,
    ThreadsAndTasks,
}

/// What a rule looks at.
pub enum Test {
    /// A number, whether it is the whole value or stands in a text.
    Number(fn(&Surroundings, &Number<'_>) -> bool),
    /// The name of a field, and the whole of its text.
    Text(fn(&Surroundings, &str, &str) -> bool),
    /// A text. It gives a string that is noise wherever it occurs there.
    Substring(for<'s> fn(&'s Surroundings, &str) -> Option<&'s str>),
    /// A part of a text. `mask` gets what the pattern of any rule has matched. If that is this
    /// rule's noise, it gives what remains of it as data.
    Fragment {
        pattern: &'static str,
        mask: fn(&Surroundings, &str) -> Option<String>,
    },
    /// A struct or a tuple struct, with all that it holds.
    Group(fn(&Surroundings, &Group<'_>) -> bool),
    /// Two values that differ, where neither is noise on its own.
    Difference(fn(Pair<Sample<'_>>) -> bool),
    /// No single value. The code that compares these things asks [`Rules::excuse`].
    Order(Order),
}

pub struct Number<'a> {
    /// The name of the field that holds it. Empty for a number within a text.
    field: &'a str,
    /// `pid` of `child_pid`.
    last_word: &'a str,
    text: &'a str,
    integer: Option<u64>,
}

impl<'a> Number<'a> {
    pub fn new(field: &'a str, text: &'a str) -> Self {
        Self {
            field,
            last_word: field.rsplit(WORD_SEPARATORS).next().unwrap_or(field),
            text,
            integer: text.parse().ok(),
        }
    }

    fn is_in(&self, range: &Range<u64>) -> bool {
        self.integer.is_some_and(|integer| range.contains(&integer))
    }
}

const SOCKET_ADDRESS: &str = r"([0-9]+\.[0-9]+\.[0-9]+\.[0-9]+|\[[0-9a-f:]+\]|localhost):[0-9]+";
const WORD_SEPARATORS: [char; 2] = ['_', '.'];
/// The ports that the system hands out.
const EPHEMERAL_PORTS: Range<u64> = 32768..65536;
/// Shorter pids, as in a container, are too like any other number.
const MIN_PID_DIGITS: usize = 3;
/// Where 64-bit systems put heaps and stacks.
const HEAPS_AND_STACKS: [Range<u64>; 3] = [
    0x5500_0000_0000..0x6600_0000_0000,
    0x7000_0000_0000..0x8000_0000_0000,
    0xaaaa_0000_0000..0x1_0000_0000_0000,
];
/// Too large for a 32-bit constant, and small enough for a 64-bit address.
const POINTERS: Range<u64> = 1 << 32..1 << 48;
/// Where a pointer may keep a tag.
const TAG_BIT: u64 = 1 << 63;

pub const RULES: &[Rule] = &[
    Rule {
        name: "named-pid",
        noise: Noise::Pid,
        basis: Basis::Guess,
        test: Test::Number(|_, number| {
            matches!(number.last_word, "pid" | "ppid" | "tid")
                || matches!(number.field, "thread_id" | "process_id")
        }),
    },
    Rule {
        name: "named-descriptor",
        noise: Noise::Descriptor,
        basis: Basis::Evidence,
        test: Test::Number(|_, number| matches!(number.last_word, "fd" | "ino" | "inode")),
    },
    Rule {
        name: "ephemeral-port-field",
        noise: Noise::Port,
        basis: Basis::Evidence,
        test: Test::Number(|_, number| {
            number.last_word == "port" && number.is_in(&EPHEMERAL_PORTS)
        }),
    },
    Rule {
        name: "named-measurement",
        noise: Noise::Clock,
        basis: Basis::Guess,
        test: Test::Number(|_, number| {
            number.last_word != "port" && names_a_measurement(number.field)
        }),
    },
    Rule {
        name: "own-pid",
        noise: Noise::Pid,
        basis: Basis::Evidence,
        test: Test::Number(|run, number| {
            let is_pid = |integer| run.pids.binary_search(&integer).is_ok();
            number.text.len() >= MIN_PID_DIGITS && number.integer.is_some_and(is_pid)
        }),
    },
    Rule {
        name: "decimal-address",
        noise: Noise::Address,
        basis: Basis::Guess,
        test: Test::Number(|_, number| HEAPS_AND_STACKS.iter().any(|range| number.is_in(range))),
    },
    Rule {
        name: "own-timestamp",
        noise: Noise::Clock,
        basis: Basis::Evidence,
        test: Test::Number(|run, number| is_a_date_during(run, number.text)),
    },
    Rule {
        name: "named-duration",
        noise: Noise::Clock,
        basis: Basis::Guess,
        test: Test::Text(|run, field, text| {
            names_a_measurement(field)
                && clock::duration(text).is_some_and(|ns| run.fits_in_the_run(ns))
        }),
    },
    Rule {
        name: "working-directory",
        noise: Noise::TemporaryPath,
        basis: Basis::Evidence,
        test: Test::Substring(|run, text| {
            let mut paths = run.working_directories.iter().map(String::as_str);
            paths.find(|path| text.contains(path))
        }),
    },
    Rule {
        name: "first-name-in-tmp",
        noise: Noise::TemporaryPath,
        basis: Basis::Guess,
        test: Test::Fragment {
            pattern: temporary::PATH,
            mask: |_, path| temporary::without(path, &temporary::may_be_random),
        },
    },
    Rule {
        name: "random-name-in-tmp",
        noise: Noise::TemporaryPath,
        basis: Basis::Evidence,
        test: Test::Fragment {
            pattern: temporary::PATH,
            mask: |run, path| temporary::without(path, &|_, name| run.is_random_name(name)),
        },
    },
    Rule {
        name: "tempfile-name",
        noise: Noise::TemporaryPath,
        basis: Basis::Evidence,
        test: Test::Fragment {
            pattern: r"\.tmp[A-Za-z0-9]{6}",
            mask: |_, name| all_noise_if(name.starts_with(".tmp")),
        },
    },
    Rule {
        name: "hex-address",
        noise: Noise::Address,
        basis: Basis::Evidence,
        test: Test::Fragment {
            pattern: r"0x[0-9a-f]+",
            mask: |_, hex| {
                let number = u64::from_str_radix(hex.strip_prefix("0x")?, 16).ok()?;
                all_noise_if(POINTERS.contains(&(number & !TAG_BIT)))
            },
        },
    },
    Rule {
        name: "ephemeral-port",
        noise: Noise::Port,
        basis: Basis::Evidence,
        test: Test::Fragment {
            pattern: SOCKET_ADDRESS,
            mask: |_, address| {
                let (host, port) = address.rsplit_once(':')?;
                let is_ephemeral = Number::new("", port).is_in(&EPHEMERAL_PORTS);
                is_ephemeral.then(|| host.to_owned())
            },
        },
    },
    Rule {
        name: "local-port",
        noise: Noise::Port,
        basis: Basis::Guess,
        test: Test::Fragment {
            pattern: SOCKET_ADDRESS,
            mask: |_, address| {
                let (host, _) = address.rsplit_once(':')?;
                is_local(host).then(|| host.to_owned())
            },
        },
    },
    Rule {
        name: "own-date",
        noise: Noise::Clock,
        basis: Basis::Evidence,
        test: Test::Fragment {
            pattern: concat!(
                r"[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?",
                r"(Z| UTC| ?[+-][0-9]{2}:[0-9]{2})?",
            ),
            mask: |run, date| all_noise_if(date.contains('-') && is_a_date_during(run, date)),
        },
    },
    Rule {
        name: "measured-duration",
        noise: Noise::Clock,
        basis: Basis::Evidence,
        test: Test::Fragment {
            pattern: r"[0-9]+(\.[0-9]+)?(ns|µs|ms|s)(?-u:\b)",
            mask: |run, duration| {
                let ns = clock::duration(duration)?;
                all_noise_if(run.looks_measured(ns) || run.is_during_the_run(Time(ns)))
            },
        },
    },
    Rule {
        name: "instant",
        noise: Noise::Clock,
        basis: Basis::Evidence,
        test: Test::Group(|_, group| {
            group.name == "Instant" && matches!(first_field(group), Some("tv_sec" | "t"))
        }),
    },
    Rule {
        name: "own-system-time",
        noise: Noise::Clock,
        basis: Basis::Evidence,
        test: Test::Group(|run, group| {
            clock::system_time(group).is_some_and(|time| run.is_during_the_run(time))
        }),
    },
    Rule {
        name: "thread-id",
        noise: Noise::Pid,
        basis: Basis::Evidence,
        test: Test::Group(|_, group| matches!(group.name, "ThreadId" | "Pid")),
    },
    // The whole socket is noise, since it prints its peer only while that is connected.
    Rule {
        name: "socket",
        noise: Noise::Port,
        basis: Basis::Evidence,
        test: Test::Group(|_, group| matches!(group.name, "TcpStream" | "UnixStream")),
    },
    Rule {
        name: "descriptor",
        noise: Noise::Descriptor,
        basis: Basis::Evidence,
        test: Test::Group(|_, group| matches!(group.name, "OwnedFd" | "BorrowedFd" | "FileDesc")),
    },
    Rule {
        name: "synchronisation",
        noise: Noise::Synchronisation,
        basis: Basis::Evidence,
        test: Test::Group(|_, group| is_synchronisation(group)),
    },
    Rule {
        name: "measured-pair",
        noise: Noise::Clock,
        basis: Basis::Evidence,
        test: Test::Difference(clock::are_both_measured),
    },
    Rule {
        name: "equal-offset",
        noise: Noise::Clock,
        basis: Basis::Evidence,
        test: Test::Difference(clock::are_equally_far_off),
    },
    Rule {
        name: "map-order",
        noise: Noise::HashOrder,
        basis: Basis::Evidence,
        test: Test::Order(Order::MapEntries),
    },
    Rule {
        name: "loop-order",
        noise: Noise::HashOrder,
        basis: Basis::Guess,
        test: Test::Order(Order::LoopTurns),
    },
    Rule {
        name: "scheduling",
        noise: Noise::Interleaving,
        basis: Basis::Evidence,
        test: Test::Order(Order::ThreadsAndTasks),
    },
];

/// The mask of a fragment that is either data, or noise of which nothing remains.
fn all_noise_if(is_noise: bool) -> Option<String> {
    is_noise.then(String::new)
}

fn names_a_measurement(field: &str) -> bool {
    let mut words = field.split(WORD_SEPARATORS);
    words.any(|word| matches!(word, "elapsed" | "took" | "latency" | "uptime" | "rtt"))
}

fn is_a_date_during(run: &Surroundings, text: &str) -> bool {
    clock::date(text).is_some_and(|time| run.is_during_the_run(time))
}

fn is_local(host: &str) -> bool {
    host.starts_with("127.") || matches!(host, "localhost" | "0.0.0.0" | "[::1]" | "[::]")
}

/// Where a program's own type could have the same name, the first field must fit too.
fn is_synchronisation(group: &Group<'_>) -> bool {
    match group.name {
        "Waker" | "AtomicWaker" | "JoinHandle" | "RandomState" => true,
        "Notify" => first_field(group) == Some("state"),
        "Semaphore" => matches!(first_field(group), Some("ll_sem" | "permits")),
        "Sender" | "Receiver" | "UnboundedSender" | "UnboundedReceiver" => {
            matches!(first_field(group), Some("chan" | "inner" | "shared"))
        }
        _ => false,
    }
}

fn first_field<'a>(group: &Group<'a>) -> Option<&'a str> {
    group.items.first()?.key
}
