//! Logs of a key-value server on four threads, with the keys in the runtime's order.

use std::fmt::Arguments;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

/// In the bad run this returns one wrong value, nine tenths of the way through.
pub const FAULTY: &str = "kv::db::Db::get";
const RECORDS_PER_REQUEST: u64 = 8;
const KEYS: u64 = 5_000;

struct Writer {
    out: BufWriter<File>,
    /// Times, durations and the pid differ between the two runs.
    noise: fastrand::Rng,
    ns: u64,
    pid: u64,
    thread: u64,
    seq: u64,
}

pub struct Size {
    pub records: u64,
    pub bytes: u64,
}

/// Writes a log of about this many records.
pub fn write(path: &Path, records: u64, bad: bool) -> Size {
    let out = BufWriter::new(File::create(path).expect("the log can be made"));
    let pid = 41_000 + u64::from(bad);
    let mut log = Writer {
        out,
        noise: fastrand::Rng::with_seed(pid),
        ns: 0,
        pid,
        thread: 1,
        seq: 0,
    };
    log.line(
        "process",
        "process",
        "",
        format_args!(
            r#""format":"debug-probe/1","data":{{"cwd":"/kv","exe":"/kv/server","role":"server"}}"#
        ),
    );
    let requests = records / RECORDS_PER_REQUEST;
    for request in 0..requests {
        log.thread = 2 + request / 3 % 4;
        log.request(request, bad && request == (requests / 10 * 9) | 1);
    }
    let file = log.out.into_inner().expect("the log is written");
    file.sync_all().expect("the log is stored");
    Size {
        records: requests * RECORDS_PER_REQUEST,
        bytes: file.metadata().expect("the log has a size").len(),
    }
}

impl Writer {
    /// Even requests set a key, and odd ones get it.
    fn request(&mut self, id: u64, wrong: bool) {
        let root = id * 3 + 1;
        let key = id / 2 % KEYS;
        let is_set = id.is_multiple_of(2);
        let parse = root + 1;
        let db = root + 2;
        let value = id / 2 + u64::from(wrong);
        let (verb, function, at) = if is_set {
            ("Set", "kv::db::Db::set", "src/db.rs:158")
        } else {
            ("Get", FAULTY, "src/db.rs:144")
        };
        let handler = "kv::server::Handler::apply";
        let parser = "kv::cmd::Command::from_frame";
        self.line(
            handler,
            "enter",
            "src/server.rs:318",
            format_args!(r#""call":{root},"data":{{"request":{id},"trace_id":""}}"#),
        );
        self.line(
            parser,
            "enter",
            "src/cmd.rs:44",
            format_args!(
                r#""call":{parse},"parent":{root},"data":{{"frame":{{"len":{}}}}}"#,
                20 + key % 9
            ),
        );
        self.exit(
            parser,
            "src/cmd.rs:44",
            format_args!(r#""call":{parse},"parent":{root},"outcome":"ok""#),
            format_args!(r#""ret":"{verb} {{ key: \"user:{key}\", expire: None }}""#),
        );
        let (arm, index) = if is_set {
            ("Set(cmd)", 1)
        } else {
            ("Get(cmd)", 0)
        };
        let decision = r#""decision":"match","id":0,"cond":"cmd""#;
        self.line(
            handler,
            "branch",
            "src/server.rs:325",
            format_args!(r#""call":{root},"data":{{{decision},"arm":"{arm}","index":{index}}}"#),
        );
        self.line(
            function,
            "enter",
            at,
            format_args!(r#""call":{db},"parent":{root},"data":{{"key":"user:{key}"}}"#),
        );
        let (event, more) = if is_set {
            ("entries.write", r#""bytes":12"#)
        } else {
            ("entries.read", r#""found":true"#)
        };
        self.line(
            event,
            "event",
            "src/db.rs:171",
            format_args!(r#""call":{db},"data":{{"key":"user:{key}",{more}}}"#),
        );
        self.exit(
            function,
            at,
            format_args!(r#""call":{db},"parent":{root},"outcome":"return""#),
            format_args!(r#""ret":"Some({value})""#),
        );
        self.exit(
            handler,
            "src/server.rs:318",
            format_args!(r#""call":{root},"outcome":"ok""#),
            format_args!(""),
        );
    }

    fn exit(&mut self, event: &str, at: &str, keys: Arguments<'_>, data: Arguments<'_>) {
        let ns = self.noise.u64(300..40_000);
        self.line(
            event,
            "exit",
            at,
            format_args!(r#"{keys},"ns":{ns},"data":{{{data}}}"#),
        );
    }

    fn line(&mut self, event: &str, kind: &str, at: &str, rest: Arguments<'_>) {
        self.ns += self.noise.u64(200..3_000);
        let Self {
            out,
            ns,
            pid,
            thread,
            seq,
            ..
        } = self;
        let seconds = *ns / 1_000_000_000;
        let nanos = *ns % 1_000_000_000;
        let ts = format_args!(
            "2025-03-01T12:{:02}:{:02}.{nanos:09}Z",
            seconds / 60,
            seconds % 60
        );
        let head = format_args!(r#""ts":"{ts}","event":"{event}","kind":"{kind}","at":"{at}""#);
        let origin = format_args!(r#""pid":{pid},"thread":{thread},"seq":{seq}"#);
        writeln!(out, "{{{head},{origin},{rest}}}").expect("the log is written");
        *seq += 1;
    }
}
