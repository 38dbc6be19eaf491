//! A run in the Trace Event format, which Perfetto and `chrome://tracing` open.

use std::borrow::Cow;

use anyhow::Result;
use serde::Serialize;

use super::{View, text};
use crate::leftovers::survey::EXPORTER;
use crate::show::tracks::Tracks;
use crate::trace::record::{Json, Kind, Outcome};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Trace<'a> {
    /// First, where `strip` and `check` look for it.
    generator: &'static str,
    trace_events: Vec<Event<'a>>,
    display_time_unit: &'static str,
}

#[derive(Serialize)]
struct Event<'a> {
    name: Cow<'a, str>,
    pid: u64,
    tid: usize,
    #[serde(flatten)]
    phase: Phase<'a>,
}

/// Times are in microseconds from the start of the run.
#[derive(Serialize)]
#[serde(tag = "ph")]
enum Phase<'a> {
    #[serde(rename = "X")]
    Call {
        cat: &'static str,
        ts: f64,
        dur: f64,
        args: Args<'a>,
    },
    #[serde(rename = "i")]
    Instant {
        cat: &'static str,
        ts: f64,
        s: &'static str,
        args: Args<'a>,
    },
    #[serde(rename = "M")]
    Name { args: Name },
}

#[derive(Serialize)]
struct Args<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    at: Option<&'a str>,
    data: Json<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    exit: Option<Json<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    outcome: Option<&'static str>,
}

#[derive(Serialize)]
struct Name {
    name: String,
}

pub fn trace(view: &View<'_>) -> Result<String> {
    let (tracks, span, pids) = (
        Tracks::of(view.tree),
        view.reading.span().unwrap_or_default(),
        pids(view),
    );
    let nodes = view.tree.nodes().filter(|&node| view.selection.shows(node));
    let title = |what: &'static str, pid, tid, name| Event {
        name: what.into(),
        pid,
        tid,
        phase: Phase::Name {
            args: Name { name },
        },
    };
    let (mut events, mut titled) = (Vec::new(), None);
    for track in tracks.used_by(nodes.clone()) {
        let process = tracks.all[track].process;
        if titled.replace(process) != Some(process) {
            events.push(title(
                "process_name",
                pids[process],
                0,
                view.reading.processes[process].name().into(),
            ));
        }
        events.push(title(
            "thread_name",
            pids[process],
            track + 1,
            tracks.all[track].label(),
        ));
    }
    for node in nodes {
        let (record, (start, length)) = (node.record(), view.extent(node, span));
        let outcome = if node.never_returned() {
            Some("never returned")
        } else {
            node.outcome().map(Outcome::as_str)
        };
        let args = Args {
            at: record.at,
            data: record.data(),
            exit: node.exit().map(|exit| exit.data()),
            outcome,
        };
        let (ts, dur) = (start as f64 / 1e3, length as f64 / 1e3);
        let (name, phase) = match record.kind() {
            Kind::Enter | Kind::Exit => (
                record.event.into(),
                Phase::Call {
                    cat: "call",
                    ts,
                    dur,
                    args,
                },
            ),
            Kind::Branch => (
                text::branch(&record, view.width()).into(),
                Phase::Instant {
                    cat: "branch",
                    ts,
                    s: "t",
                    args,
                },
            ),
            _ => (
                record.event.into(),
                Phase::Instant {
                    cat: "event",
                    ts,
                    s: "t",
                    args,
                },
            ),
        };
        events.push(Event {
            name,
            pid: pids[record.process],
            tid: tracks.place(node).0 + 1,
            phase,
        });
    }
    Ok(serde_json::to_string(&Trace {
        generator: EXPORTER,
        trace_events: events,
        display_time_unit: "ns",
    })? + "\n")
}

/// Each process's own pid, or a spare one where it has none or an earlier process had the same.
fn pids(view: &View<'_>) -> Vec<u64> {
    let mut taken = rustc_hash::FxHashSet::default();
    let processes = view.reading.processes.iter().zip(1 << 30..);
    processes
        .map(|(process, spare)| {
            process
                .pid
                .filter(|&pid| pid < 1 << 30 && taken.insert(pid))
                .unwrap_or(spare)
        })
        .collect()
}
