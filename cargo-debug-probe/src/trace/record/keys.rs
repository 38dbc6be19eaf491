//! Finds the keys of one line of a log, in one pass and with no allocation.

use super::Json;
use super::scanner::{Quoted, Scanner, Unreadable};

/// The keys that we know, as they were written.
#[derive(Default)]
pub(super) struct Keys<'a> {
    pub ts: Option<&'a str>,
    pub event: Option<Quoted<'a>>,
    pub kind: Option<&'a str>,
    pub format: Option<&'a str>,
    pub at: Option<Quoted<'a>>,
    pub pid: Option<u64>,
    pub instance: Option<u64>,
    pub thread: Option<u64>,
    pub seq: Option<u64>,
    pub call: Option<u64>,
    pub parent: Option<u64>,
    pub spawned_by: Option<u64>,
    pub test: Option<Quoted<'a>>,
    pub outcome: Option<&'a str>,
    pub ns: Option<u64>,
    pub data: Option<Json<'a>>,
    /// How many bytes of the text the object took.
    pub length: usize,
}

impl<'a> Keys<'a> {
    /// Reads the object that `text` starts with. Keys may come in any order. Unknown ones are
    /// passed over, and so are known ones with a value of another type.
    #[inline(always)]
    pub fn scan(text: &'a str) -> Result<Self, Unreadable> {
        let mut keys = Self::default();
        let mut scanner = Scanner::new(text);
        let mut more = if scanner.eat_key(b'{', "ts") {
            keys.read("ts", &mut scanner)?;
            keys.read_in_the_usual_order(&mut scanner)?;
            scanner.eat(b',')
        } else {
            scanner.expect(b'{')?;
            scanner.peek() != b'}'
        };
        while more {
            keys.read(scanner.key()?.inside, &mut scanner)?;
            more = scanner.eat(b',');
        }
        scanner.expect(b'}')?;
        keys.length = scanner.at;
        Ok(keys)
    }

    /// The runtime writes its keys in this order. Expecting each in turn costs a comparison, which
    /// is much less than finding where a key ends and looking it up. This is not a loop, so that
    /// each key is a constant to the compiler.
    #[inline(always)]
    fn read_in_the_usual_order(&mut self, scanner: &mut Scanner<'a>) -> Result<(), Unreadable> {
        self.read_if_next("event", scanner)?;
        self.read_if_next("kind", scanner)?;
        self.read_if_next("at", scanner)?;
        self.read_if_next("pid", scanner)?;
        self.read_if_next("thread", scanner)?;
        self.read_if_next("seq", scanner)?;
        self.read_if_next("call", scanner)?;
        self.read_if_next("parent", scanner)?;
        self.read_if_next("test", scanner)?;
        self.read_if_next("outcome", scanner)?;
        self.read_if_next("ns", scanner)?;
        self.read_if_next("data", scanner)
    }

    #[inline(always)]
    fn read_if_next(&mut self, key: &str, scanner: &mut Scanner<'a>) -> Result<(), Unreadable> {
        if scanner.eat_key(b',', key) {
            self.read(key, scanner)?;
        }
        Ok(())
    }

    /// Reads the value that follows a key.
    #[inline(always)]
    fn read(&mut self, key: &str, scanner: &mut Scanner<'a>) -> Result<(), Unreadable> {
        match key {
            "ts" if scanner.peek() == b'"' => self.ts = Some(scanner.string()?.inside),
            "ts" => self.ts = Some(scanner.value()?.raw()),
            "event" => self.event = scanner.quoted()?,
            "kind" => self.kind = scanner.word()?,
            "format" => self.format = scanner.word()?,
            "at" => self.at = scanner.quoted()?,
            "pid" => self.pid = scanner.unsigned()?,
            "instance" => self.instance = scanner.unsigned()?,
            "thread" => self.thread = scanner.unsigned()?,
            "seq" => self.seq = scanner.unsigned()?,
            "call" => self.call = scanner.unsigned()?,
            "parent" => self.parent = scanner.unsigned()?,
            "spawned_by" => self.spawned_by = scanner.unsigned()?,
            "test" => self.test = scanner.quoted()?,
            "outcome" => self.outcome = scanner.word()?,
            "ns" => self.ns = scanner.unsigned()?,
            "data" => self.data = Some(scanner.value()?),
            _ => drop(scanner.value()?),
        }
        Ok(())
    }
}
