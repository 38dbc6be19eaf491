//! Reads a whole log once, and writes its index.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Seek, Write};

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::{CallNumber, FORMAT, Function, Header, LineNumber, NONE};
use crate::host::console::Console;
use crate::logs::Log;
use crate::trace::calls::Calls;
use crate::trace::record::{On, Record, Time};

#[derive(Default)]
struct Seen {
    names: FxHashMap<String, u32>,
    calls: Vec<SeenCall>,
    numbers: Calls<CallNumber>,
    /// The call that each line belongs to.
    owners: Vec<CallNumber>,
}

struct SeenCall {
    function: u32,
    caller: CallNumber,
    spawner: CallNumber,
    first_line: LineNumber,
    began: Time,
}

/// `text` is the log as plain text.
pub fn write(
    log: &Log,
    text: &File,
    source: String,
    out: &mut File,
    console: &Console,
) -> Result<()> {
    let (seen, reading) = log.fold(Some(console), Seen::default, Seen::see)?;
    let Seen { calls, owners, .. } = &seen;

    let mut by_function: Vec<CallNumber> = (0..calls.len() as u32).collect();
    by_function.sort_by_key(|&call| (calls[call as usize].function, calls[call as usize].began));
    let mut names: Vec<_> = seen.names.iter().collect();
    names.sort_by_key(|(_, function)| **function);
    let mut functions = Vec::new();
    let mut numbers = vec![0; calls.len()];
    let mut first = 0;
    let function_of = |call: &CallNumber| calls[*call as usize].function;
    let groups = by_function.chunk_by(|a, b| function_of(a) == function_of(b));
    for ((name, _), group) in names.into_iter().zip(groups) {
        for (number, &call) in (1..).zip(group) {
            numbers[call as usize] = number;
        }
        functions.push(Function {
            name: name.clone(),
            calls: group.len() as u32,
            first,
        });
        first += group.len() as u32;
    }
    let (members, ends) = seen.members();

    let header = Header {
        format: FORMAT.into(),
        source,
        functions,
        rows: [owners.len(), calls.len(), members.len(), calls.len()].map(|rows| rows as u32),
        warnings: reading.warnings().collect(),
    };
    let mut out = BufWriter::with_capacity(1 << 20, out);
    writeln!(out, "{}", serde_json::to_string(&header)?)?;
    let mut put = |numbers: &[u32]| {
        numbers
            .iter()
            .try_for_each(|it| out.write_all(&it.to_le_bytes()))
    };

    let mut lines = BufReader::with_capacity(1 << 20, text);
    lines.rewind()?;
    let mut offset = 0;
    for &owner in owners {
        let length = lines.skip_until(b'\n')?;
        put(&[offset as u32, (offset >> 32) as u32, length as u32, owner])?;
        offset += length as u64;
    }
    let mut start = 0;
    for ((call, number), end) in calls.iter().zip(numbers).zip(ends) {
        put(&[call.function, number, call.caller, call.spawner, start, end])?;
        start = end;
    }
    put(&members)?;
    put(&by_function)?;
    Ok(out.flush()?)
}

impl Seen {
    fn see(&mut self, record: &Record<'_>) {
        let line = record.place.line as usize - 1;
        let caller = self.numbers.get(record.caller()).copied();
        let owner = if record.payload.as_enter().is_some() {
            let call = self.calls.len() as CallNumber;
            let function = self.function(record.event);
            self.numbers.insert(record.own_call(), call);
            self.calls.push(SeenCall {
                function,
                caller: caller.unwrap_or(NONE),
                spawner: self.numbers.get(record.spawner()).copied().unwrap_or(NONE),
                first_line: line as LineNumber,
                began: record.ts,
            });
            Some(call)
        } else if record
            .payload
            .as_wait()
            .is_some_and(|it| it.on() == Some(On::Delay))
        {
            // It may follow its call's exit, which must be the last of that call's lines.
            None
        } else if record.payload.is_call() {
            self.numbers.get(record.own_call()).copied()
        } else {
            caller
        };
        self.owners.resize(line + 1, NONE);
        self.owners[line] = owner.unwrap_or(NONE);
    }

    fn function(&mut self, name: &str) -> u32 {
        if let Some(&known) = self.names.get(name) {
            return known;
        }
        let function = self.names.len() as u32;
        self.names.insert(name.to_owned(), function);
        function
    }

    /// The lines of each call in turn, by a counting sort, and where those of each call end.
    fn members(&self) -> (Vec<LineNumber>, Vec<u32>) {
        let mut next = vec![0; self.calls.len()];
        self.each_member(|call, _| next[call] += 1);
        let mut total = 0;
        for place in &mut next {
            total += std::mem::replace(place, total);
        }
        let mut members = vec![0; total as usize];
        self.each_member(|call, line| {
            members[next[call] as usize] = line;
            next[call] += 1;
        });
        (members, next)
    }

    fn each_member(&self, mut visit: impl FnMut(usize, LineNumber)) {
        for (line, &owner) in (0..).zip(&self.owners) {
            if let Some(call) = self.calls.get(owner as usize) {
                visit(owner as usize, line);
                if call.first_line == line && call.caller != NONE {
                    visit(call.caller as usize, line);
                }
            }
        }
    }
}
