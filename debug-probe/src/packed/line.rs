//! Turns a packed record into its line of format 1. The appender and the collector both use
//! this, so their logs cannot differ.

use super::shape::Form;
use super::wire::{tag, Exit, Head, Input, SPAWNED};
use super::Record;
use crate::clock::Calendar;
use crate::format::{Kind, FORMAT};
use crate::json;

const INSTANCE_KEY: &str = r#","instance":"#;

/// Who wrote a record.
#[derive(Clone, Copy)]
pub struct Author<'a> {
    pub pid: u32,
    /// Tells apart the writers that may share a pid. It is 0 for any other.
    pub instance: u32,
    pub thread: u32,
    pub seq: u64,
    /// Empty outside a test.
    pub test: &'a [u8],
}

/// A buffer for one line at a time.
#[derive(Default)]
pub struct Line {
    text: Vec<u8>,
    calendar: Calendar,
}

impl Line {
    /// Gives `None` for a damaged body.
    pub fn of(&mut self, record: Record<'_>, author: Author<'_>) -> Option<&[u8]> {
        let mut input = Input(record.body);
        let head = Head::unpack(&mut input)?;
        let form = record.shape.forms.get(head.form)?;
        let out = self.start(record.time);
        out.extend_from_slice(record.shape.before_kind.as_bytes());
        out.extend_from_slice(form.kind.as_str().as_bytes());
        out.extend_from_slice(record.shape.after_kind.as_bytes());
        identity(out, author);
        link(out, br#","call":"#, head.call);
        link(out, br#","parent":"#, head.parent);
        if !author.test.is_empty() {
            out.extend_from_slice(br#","test":"#);
            json::string(out, author.test);
        }
        if let Some(Exit { outcome, began }) = head.exit {
            out.extend_from_slice(br#","outcome":""#);
            out.extend_from_slice(outcome.as_str().as_bytes());
            member(out, br#"","ns":"#, record.time.saturating_sub(began));
        }
        data(out, form, input)?;
        Some(out)
    }

    /// The `process` record, which has the lowest `seq` and counts as the first thread's.
    pub fn process(time: u64, pid: u32, instance: u32, data: &str) -> Vec<u8> {
        let author = Author {
            pid,
            instance,
            thread: 1,
            seq: 0,
            test: &[],
        };
        Self::notice(
            Kind::Process,
            time,
            &format!(r#""format":"{FORMAT}""#),
            author,
            data,
        )
    }

    /// The instance that a `process` record names.
    #[cfg(feature = "__cli")]
    pub fn instance_in(record: &[u8]) -> u32 {
        let record = String::from_utf8_lossy(record);
        let number = || {
            record
                .split_once(INSTANCE_KEY)?
                .1
                .split(',')
                .next()?
                .parse()
                .ok()
        };
        number().unwrap_or(0)
    }

    /// The record that ends a full log, in place of the one at `at` that did not fit.
    pub fn truncated(time: u64, at: &str, author: Author<'_>, limit: u64) -> Vec<u8> {
        let at = format!(r#""at":{}"#, json::quoted(at));
        Self::notice(
            Kind::Truncated,
            time,
            &at,
            author,
            &format!(r#"{{"limit":{limit}}}"#),
        )
    }

    /// The record that stands for `turns` more of a thread's last few `records`, and names the
    /// first of those.
    #[cfg(feature = "__cli")]
    pub fn repeated(
        time: u64,
        at: &str,
        author: Author<'_>,
        records: usize,
        turns: u64,
    ) -> Vec<u8> {
        let at = format!(r#""at":{}"#, json::quoted(at));
        let data = format!(r#"{{"records":{records},"turns":{turns}}}"#);
        Self::notice(Kind::Repeated, time, &at, author, &data)
    }

    /// A record that the runtime itself writes, and no probe.
    fn notice(kind: Kind, time: u64, detail: &str, author: Author<'_>, data: &str) -> Vec<u8> {
        let mut line = Self::default();
        let out = line.start(time);
        out.extend_from_slice(
            format!(r#","event":"{0}","kind":"{0}",{detail}"#, kind.as_str()).as_bytes(),
        );
        identity(out, author);
        out.extend_from_slice(format!(",\"data\":{data}}}\n").as_bytes());
        line.text
    }

    #[inline]
    fn start(&mut self, time: u64) -> &mut Vec<u8> {
        self.text.clear();
        self.text.extend_from_slice(br#"{"ts":""#);
        self.text.extend_from_slice(self.calendar.text(time));
        self.text.push(b'"');
        &mut self.text
    }
}

fn identity(out: &mut Vec<u8>, author: Author<'_>) {
    member(out, br#","pid":"#, author.pid.into());
    member(out, br#","thread":"#, author.thread.into());
    member(out, br#","seq":"#, author.seq);
    if author.instance != 0 {
        member(out, INSTANCE_KEY.as_bytes(), author.instance.into());
    }
}

#[inline]
fn link(out: &mut Vec<u8>, key: &[u8], call: u64) {
    if call & SPAWNED != 0 {
        member(out, br#","spawned_by":"#, call & !SPAWNED);
    } else if call != 0 {
        member(out, key, call);
    }
}

#[inline]
fn member(out: &mut Vec<u8>, key: &[u8], number: u64) {
    out.extend_from_slice(key);
    json::unsigned(out, number);
}

fn data(out: &mut Vec<u8>, form: &Form, mut input: Input<'_>) -> Option<()> {
    out.extend_from_slice(br#","data":{"#);
    let start = out.len();
    out.extend_from_slice(form.fixed.as_bytes());
    for key in &form.keys {
        let tag = input.byte().unwrap_or(tag::ABSENT);
        if tag != tag::ABSENT {
            if out.len() > start {
                out.push(b',');
            }
            out.extend_from_slice(key.as_bytes());
            value(out, tag, &mut input)?;
        }
    }
    out.extend_from_slice(b"}}\n");
    Some(())
}

fn value(out: &mut Vec<u8>, tag: u8, input: &mut Input<'_>) -> Option<()> {
    match tag {
        tag::FALSE => out.extend_from_slice(b"false"),
        tag::TRUE => out.extend_from_slice(b"true"),
        tag::POSITIVE => json::unsigned(out, input.number()?),
        tag::NEGATIVE => member(out, b"-", input.number()?),
        tag::F32 => {
            let float = f32::from_bits(input.word()? as u32);
            json::float(out, &float, float.is_finite());
        }
        tag::F64 => {
            let float = f64::from_bits(input.word()?);
            json::float(out, &float, float.is_finite());
        }
        tag::TEXT => json::string(out, input.bytes()?),
        tag::LENGTH | tag::COLLECTION => {
            member(out, br#"{"len":"#, input.number()?);
            if tag == tag::COLLECTION {
                out.extend_from_slice(br#","items":"#);
                json::string(out, input.bytes()?);
            }
            out.push(b'}');
        }
        _ => return None,
    }
    Some(())
}
