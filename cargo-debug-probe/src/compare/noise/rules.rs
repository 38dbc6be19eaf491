//! The rules that recognise noise in a value. Of those that apply to a value, the first decides.

#[cfg(test)]
mod tests;

use std::ops::Range;

use super::{Noise, Sample, Surroundings, clock, temporary};
use crate::compare::Pair;
use crate::trace::record::Time;
use crate::trace::value::Group;

pub struct Rule {
    #[cfg_attr(not(test), expect(dead_code, reason = "tests find a rule by its name"))]
    pub name: &'static str,
    pub noise: Noise,
    pub test: Test,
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
        name: "field named like a pid",
        noise: Noise::Pid,
        test: Test::Number(|_, number| {
            matches!(number.last_word, "pid" | "ppid" | "tid")
                || matches!(number.field, "thread_id" | "process_id")
        }),
    },
    Rule {
        name: "field named like a descriptor",
        noise: Noise::Descriptor,
        test: Test::Number(|_, number| matches!(number.last_word, "fd" | "ino" | "inode")),
    },
    Rule {
        name: "ephemeral port in a field",
        noise: Noise::Port,
        test: Test::Number(|_, number| {
            number.last_word == "port" && number.is_in(&EPHEMERAL_PORTS)
        }),
    },
    Rule {
        name: "number named like a measurement",
        noise: Noise::Clock,
        test: Test::Number(|_, number| {
            number.last_word != "port" && names_a_measurement(number.field)
        }),
    },
    Rule {
        name: "pid of the run",
        noise: Noise::Pid,
        test: Test::Number(|run, number| {
            let is_pid = |integer| run.pids.binary_search(&integer).is_ok();
            number.text.len() >= MIN_PID_DIGITS && number.integer.is_some_and(is_pid)
        }),
    },
    Rule {
        name: "decimal address",
        noise: Noise::Address,
        test: Test::Number(|_, number| HEAPS_AND_STACKS.iter().any(|range| number.is_in(range))),
    },
    Rule {
        name: "count since 1970",
        noise: Noise::Clock,
        test: Test::Number(|run, number| is_a_date_during(run, number.text)),
    },
    Rule {
        name: "duration named like a measurement",
        noise: Noise::Clock,
        test: Test::Text(|run, field, text| {
            names_a_measurement(field)
                && clock::duration(text).is_some_and(|ns| run.fits_in_the_run(ns))
        }),
    },
    Rule {
        name: "working directory",
        noise: Noise::TemporaryPath,
        test: Test::Substring(|run, text| {
            let mut paths = run.working_directories.iter().map(String::as_str);
            paths.find(|path| text.contains(path))
        }),
    },
    Rule {
        name: "path in a temporary folder",
        noise: Noise::TemporaryPath,
        test: Test::Fragment {
            pattern: r#"(/tmp|/var/folders/[^/]+/[^/]+/T|\\+Temp)[/\\]+[^\s"':]+"#,
            mask: |_, path| {
                let is_path = path.starts_with(['/', '\\']);
                is_path.then(|| temporary::without_random_parts(path))
            },
        },
    },
    Rule {
        name: "name of a temporary file",
        noise: Noise::TemporaryPath,
        test: Test::Fragment {
            pattern: r"\.tmp[A-Za-z0-9]{6}",
            mask: |_, name| all_noise_if(name.starts_with(".tmp")),
        },
    },
    Rule {
        name: "hexadecimal address",
        noise: Noise::Address,
        test: Test::Fragment {
            pattern: r"0x[0-9a-f]+",
            mask: |_, hex| {
                let number = u64::from_str_radix(hex.strip_prefix("0x")?, 16).ok()?;
                all_noise_if(POINTERS.contains(&(number & !TAG_BIT)))
            },
        },
    },
    Rule {
        name: "local or ephemeral port of an address",
        noise: Noise::Port,
        test: Test::Fragment {
            pattern: r"([0-9]+\.[0-9]+\.[0-9]+\.[0-9]+|\[[0-9a-f:]+\]|localhost):[0-9]+",
            mask: |_, address| host_without_its_port(address),
        },
    },
    Rule {
        name: "date during the run",
        noise: Noise::Clock,
        test: Test::Fragment {
            pattern: concat!(
                r"[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?",
                r"(Z| UTC| ?[+-][0-9]{2}:[0-9]{2})?",
            ),
            mask: |run, date| all_noise_if(date.contains('-') && is_a_date_during(run, date)),
        },
    },
    Rule {
        name: "measured duration, or the time since 1970",
        noise: Noise::Clock,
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
        test: Test::Group(|_, group| {
            group.name == "Instant" && matches!(first_field(group), Some("tv_sec" | "t"))
        }),
    },
    Rule {
        name: "system time during the run",
        noise: Noise::Clock,
        test: Test::Group(|run, group| {
            clock::system_time(group).is_some_and(|time| run.is_during_the_run(time))
        }),
    },
    Rule {
        name: "id of a thread or a process",
        noise: Noise::Pid,
        test: Test::Group(|_, group| matches!(group.name, "ThreadId" | "Pid")),
    },
    // The whole socket is noise, since it prints its peer only while that is connected.
    Rule {
        name: "socket",
        noise: Noise::Port,
        test: Test::Group(|_, group| matches!(group.name, "TcpStream" | "UnixStream")),
    },
    Rule {
        name: "file descriptor",
        noise: Noise::Descriptor,
        test: Test::Group(|_, group| matches!(group.name, "OwnedFd" | "BorrowedFd" | "FileDesc")),
    },
    Rule {
        name: "waker, channel or the like",
        noise: Noise::Synchronisation,
        test: Test::Group(|_, group| is_synchronisation(group)),
    },
    Rule {
        name: "two measured durations",
        noise: Noise::Clock,
        test: Test::Difference(clock::are_both_measured),
    },
    Rule {
        name: "two dates equally far off",
        noise: Noise::Clock,
        test: Test::Difference(clock::are_equally_far_off),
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

/// The host of an address whose port is noise.
fn host_without_its_port(address: &str) -> Option<String> {
    let (host, port) = address.rsplit_once(':')?;
    let is_local =
        host.starts_with("127.") || matches!(host, "localhost" | "0.0.0.0" | "[::1]" | "[::]");
    let is_ephemeral = port
        .parse()
        .is_ok_and(|port: u64| port >= EPHEMERAL_PORTS.start);
    (is_local || is_ephemeral).then(|| host.to_owned())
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
