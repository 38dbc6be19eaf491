//! What differs between two good runs of a program, and how to know it by sight.

mod clock;

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

pub use self::clock::{instants, without_instants};
use crate::trace::read::Reading;
use crate::trace::record::Time;
use crate::trace::value::Group;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Noise {
    Clock,
    Pid,
    Address,
    Port,
    Descriptor,
    TemporaryPath,
    /// The insides of a channel, a waker or the like.
    Synchronisation,
    HashOrder,
    Interleaving,
    Baseline,
    Ignored,
}

/// What a run's values are held against: when it ran, as which processes, and where.
#[derive(Default)]
pub struct Surroundings {
    first: Time,
    last: Time,
    pids: Vec<u64>,
    folders: Vec<String>,
}

/// Ports from here up are handed out by the system.
const EPHEMERAL_PORTS: u64 = 32768;
/// Where 64-bit systems put heaps and stacks.
const ADDRESSES: [std::ops::Range<u64>; 3] = [
    0x5500_0000_0000..0x6600_0000_0000,
    0x7000_0000_0000..0x8000_0000_0000,
    0xaaaa_0000_0000..0x1_0000_0000_0000,
];

/// Everything in a text that may be noise. [`Surroundings::token`] decides.
static CANDIDATE: LazyLock<Regex> = LazyLock::new(|| {
    let patterns = [
        r#"(/tmp|/var/folders/[^/]+/[^/]+/T|\\+Temp)[/\\]+[^\s"':]+"#,
        r"\.tmp[A-Za-z0-9]{6}",
        r"0x[0-9a-f]+",
        r"([0-9]+\.[0-9]+\.[0-9]+\.[0-9]+|\[[0-9a-f:]+\]|localhost):[0-9]+",
        r"[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?(Z| UTC| ?[+-][0-9]{2}:[0-9]{2})?",
        r"[0-9]+(\.[0-9]+)?(ns|µs|ms|s)(?-u:\b)",
        r"[0-9]{3,}(\.[0-9]+)?",
    ];
    Regex::new(&patterns.join("|")).expect("the patterns are valid")
});

impl Surroundings {
    pub fn of(reading: &Reading) -> Self {
        let (first, last) = reading.span().unwrap_or_default();
        let mut pids: Vec<_> = reading
            .processes
            .iter()
            .filter_map(|process| process.pid)
            .collect();
        pids.sort_unstable();
        let mut folders: Vec<_> = reading
            .processes
            .iter()
            .filter_map(|process| process.cwd.clone())
            .collect();
        folders.retain(|folder| folder.matches(['/', '\\']).count() > 1);
        folders.sort_unstable();
        folders.dedup();
        Self {
            first,
            last,
            pids,
            folders,
        }
    }

    /// An atom with its noise blanked out, if it has any. `name` is the field's, or the function's
    /// for a result.
    pub fn mask(&self, name: &str, text: &str) -> Option<(Noise, Cow<'static, str>)> {
        if text
            .bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b'.')
        {
            return self
                .named(name, text)
                .or_else(|| self.number(text))
                .map(|noise| (noise, "".into()));
        }
        if !text
            .bytes()
            .any(|byte| byte.is_ascii_digit() || matches!(byte, b'/' | b'\\' | b'.'))
        {
            return None;
        }
        if names_a_measurement(name)
            && clock::duration(text).is_some_and(|ns| self.could_be_measured(ns))
        {
            return Some((Noise::Clock, "".into()));
        }
        let folder = self
            .folders
            .iter()
            .find(|folder| text.contains(folder.as_str()));
        let text = folder.map_or(Cow::Borrowed(text), |folder| {
            text.replace(folder.as_str(), "\0").into()
        });
        let (mut found, mut masked, mut copied) =
            (folder.map(|_| Noise::TemporaryPath), String::new(), 0);
        for candidate in CANDIDATE.find_iter(&text) {
            if let Some((noise, kept)) = self.token(candidate.as_str()) {
                found.get_or_insert(noise);
                masked.extend([&text[copied..candidate.start()], "\0", &kept]);
                copied = candidate.end();
            }
        }
        found.map(|noise| (noise, (masked + &text[copied..]).into()))
    }

    /// Whether a whole group is noise, whatever it holds.
    pub fn mask_group(&self, group: &Group<'_>) -> Option<Noise> {
        let first_field = group.items.first().and_then(|item| item.key);
        match (group.name, first_field) {
            ("Instant", Some("tv_sec" | "t")) => Some(Noise::Clock),
            ("SystemTime", _) => clock::system_time(group)
                .filter(|&time| self.is_now(time))
                .map(|_| Noise::Clock),
            ("ThreadId" | "Pid", _) => Some(Noise::Pid),
            // A socket prints its peer only while that is connected.
            ("TcpStream" | "UnixStream", _) => Some(Noise::Port),
            ("OwnedFd" | "BorrowedFd" | "FileDesc", _) => Some(Noise::Descriptor),
            ("Waker" | "AtomicWaker" | "JoinHandle" | "RandomState", _)
            | ("Notify", Some("state"))
            | ("Semaphore", Some("ll_sem" | "permits"))
            | (
                "Sender" | "Receiver" | "UnboundedSender" | "UnboundedReceiver",
                Some("chan" | "inner" | "shared"),
            ) => Some(Noise::Synchronisation),
            _ => None,
        }
    }

    /// What kind of noise a candidate is, and the part of it that is not.
    fn token(&self, token: &str) -> Option<(Noise, String)> {
        let whole = |noise| (noise, String::new());
        if token.starts_with(['/', '\\', '.']) {
            return Some((Noise::TemporaryPath, below_temporary_folder(token)));
        }
        if let Some(digits) = token.strip_prefix("0x") {
            // The top bit is where pointers keep a tag.
            let address = u64::from_str_radix(digits, 16).ok()? & (u64::MAX >> 1);
            return (1 << 32..1 << 48)
                .contains(&address)
                .then(|| whole(Noise::Address));
        }
        if token.contains('-') {
            return Time::parse(token)
                .filter(|&time| self.is_now(time))
                .map(|_| whole(Noise::Clock));
        }
        if let Some((host, port)) = token.rsplit_once(':') {
            let local = host.starts_with("127.")
                || matches!(host, "localhost" | "0.0.0.0" | "[::1]" | "[::]");
            return (local || port.parse().is_ok_and(|port: u64| port >= EPHEMERAL_PORTS))
                .then(|| (Noise::Port, host.to_owned()));
        }
        match clock::duration(token) {
            Some(ns) => {
                (self.looks_measured(ns) || self.is_now(Time(ns))).then(|| whole(Noise::Clock))
            }
            None => self.number(token).map(whole),
        }
    }

    fn number(&self, text: &str) -> Option<Noise> {
        // Small pids, as in a container, are too like any other number.
        if text.len() < 3 {
            return None;
        }
        let number = text.parse::<u64>().ok();
        if number.is_some_and(|number| self.pids.binary_search(&number).is_ok()) {
            Some(Noise::Pid)
        } else if number.is_some_and(|number| ADDRESSES.iter().any(|range| range.contains(&number)))
        {
            Some(Noise::Address)
        } else {
            clock::date(text)
                .filter(|&time| self.is_now(time))
                .map(|_| Noise::Clock)
        }
    }

    fn named(&self, name: &str, number: &str) -> Option<Noise> {
        match name.rsplit(['_', '.']).next()? {
            "pid" | "ppid" | "tid" => Some(Noise::Pid),
            "id" if matches!(name, "thread_id" | "process_id") => Some(Noise::Pid),
            "fd" | "ino" | "inode" => Some(Noise::Descriptor),
            "port" => number
                .parse()
                .is_ok_and(|port: u64| (EPHEMERAL_PORTS..65536).contains(&port))
                .then_some(Noise::Port),
            _ => names_a_measurement(name).then_some(Noise::Clock),
        }
    }
}

fn names_a_measurement(name: &str) -> bool {
    name.split(['_', '.'])
        .any(|word| matches!(word, "elapsed" | "took" | "latency" | "uptime" | "rtt"))
}

/// The parts of a temporary path, each with whether it is random: the first is, and so are later
/// ones that look it.
fn temporary_parts(path: &str) -> impl Iterator<Item = (&str, bool)> {
    let parts = path.split(['/', '\\']).filter(|part| !part.is_empty());
    parts
        .skip_while(|part| !matches!(*part, "tmp" | "T" | "Temp"))
        .skip(1)
        .enumerate()
        .map(|(index, part)| {
            let digits = part.bytes().filter(u8::is_ascii_digit).count();
            (
                part,
                index == 0 || part.starts_with(".tmp") || digits >= part.len().min(4),
            )
        })
}

fn below_temporary_folder(path: &str) -> String {
    temporary_parts(path)
        .map(|(part, random)| if random { "*" } else { part })
        .collect::<Vec<_>>()
        .join("/")
}

/// Whether a string is a random part of a temporary path in this text, as a path's `file_name` may
/// be.
pub fn names_temporary_folder(name: &str, text: &str) -> bool {
    let paths = ["/tmp/", "/T/", "Temp\\"]
        .iter()
        .any(|root| text.contains(root))
        .then(|| CANDIDATE.find_iter(text));
    paths
        .into_iter()
        .flatten()
        .flat_map(|path| temporary_parts(path.as_str()))
        .any(|part| part == (name.trim_matches('"'), true))
}

/// Whether the log does not hold the value, so that it is neither equal to another nor different.
pub fn is_unseen(atom: &str) -> bool {
    matches!(atom, "<locked>" | "<borrowed>" | "<Debug panicked>")
}

/// Whether equal text says nothing of the values: it is a secret's place, or the name of a type
/// without `Debug`.
pub fn is_opaque(atom: &str) -> bool {
    atom.contains(debug_probe::__cli::marker::REDACTED) || type_name(atom).is_some()
}

/// The name that stands for a value without `Debug`.
pub fn type_name(atom: &str) -> Option<&str> {
    atom.strip_prefix('<')?
        .strip_suffix('>')
        .filter(|name| !name.contains("</"))
}
