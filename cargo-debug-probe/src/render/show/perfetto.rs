//! A run in the Trace Event format, which Perfetto and `chrome://tracing` open.

use std::borrow::Cow;

use anyhow::Result;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::{Bar, text, value_width};
use crate::outputs::EXPORTER;
use crate::show::View;
use crate::show::tracks::Tracks;
use crate::trace::read::Process;
use crate::trace::record::{Json, Outcome, Payload};
use crate::trace::tree::Node;

/// Made-up pids count from here, above those that a system gives out.
const FIRST_SPARE_PID: u64 = 1 << 30;
/// The scope of an instant that is drawn on its own thread only.
const THREAD_SCOPE: &str = "t";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Trace<'a> {
    /// First, where `strip` and `check` look for it.
    generator: &'static str,
    trace_events: Vec<TraceEvent<'a>>,
    display_time_unit: &'static str,
}

#[derive(Serialize)]
struct TraceEvent<'a> {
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
        #[serde(rename = "s")]
        scope: &'static str,
        args: Args<'a>,
    },
    #[serde(rename = "M")]
    Metadata { args: Title },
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
struct Title {
    name: String,
}

pub fn trace(view: &View<'_>) -> Result<String> {
    let tracks = Tracks::of(view.tree);
    let pids = pids(&view.reading.processes);
    let span = view.reading.span().unwrap_or_default();
    let mut events = titles(view, &tracks, &pids);
    for node in view.shown_nodes() {
        let record = node.record();
        let name = match record.payload.as_branch() {
            Some(branch) => text::branch(branch, value_width(view.detail)).into(),
            None => record.event.into(),
        };
        events.push(TraceEvent {
            name,
            pid: pids[record.process],
            tid: tid(tracks.position(node).track),
            phase: phase(node, Bar::of(node, span)),
        });
    }
    let trace = Trace {
        generator: EXPORTER,
        trace_events: events,
        display_time_unit: "ns",
    };
    Ok(serde_json::to_string(&trace)? + "\n")
}

/// The events that name each process and each of its tracks.
fn titles<'a>(view: &View<'a>, tracks: &Tracks<'a>, pids: &[u64]) -> Vec<TraceEvent<'a>> {
    let mut events = Vec::new();
    let mut previous_process = None;
    for id in tracks.columns(&mut view.shown_nodes()).tracks {
        let track = tracks.all[id];
        let title = |what: &'static str, tid, name| TraceEvent {
            name: what.into(),
            pid: pids[track.process],
            tid,
            phase: Phase::Metadata {
                args: Title { name },
            },
        };
        if previous_process != Some(track.process) {
            let name = view.reading.processes[track.process].name();
            events.push(title("process_name", 0, name.into()));
            previous_process = Some(track.process);
        }
        events.push(title("thread_name", tid(id), track.label()));
    }
    events
}

fn phase(node: Node<'_>, bar: Bar) -> Phase<'_> {
    let record = node.record();
    let outcome = if node.never_returned() {
        Some("never returned")
    } else {
        node.outcome().map(Outcome::as_str)
    };
    let args = Args {
        at: record.at,
        data: record.data(),
        exit: node.ending().map(|exit| exit.data),
        outcome,
    };
    let ts = microseconds(bar.start);
    match record.payload {
        Payload::Enter(_) | Payload::Exit(_) => Phase::Call {
            cat: "call",
            ts,
            dur: microseconds(bar.length),
            args,
        },
        Payload::Event(_) | Payload::Branch(_) | Payload::Local(_) | Payload::Wait(_) => {
            Phase::Instant {
                cat: record.payload.kind().as_str(),
                ts,
                scope: THREAD_SCOPE,
                args,
            }
        }
    }
}

fn microseconds(ns: u64) -> f64 {
    ns as f64 / 1e3
}

/// Tracks count from 1, since 0 stands for the process itself.
fn tid(track: usize) -> usize {
    track + 1
}

/// Each process's own pid, or a spare one where it has none or an earlier process had the same.
fn pids(processes: &[Process]) -> Vec<u64> {
    let mut taken = FxHashSet::default();
    let mut pids = Vec::new();
    for (process, spare) in processes.iter().zip(FIRST_SPARE_PID..) {
        pids.push(match process.pid {
            Some(pid) if pid < FIRST_SPARE_PID && taken.insert(pid) => pid,
            _ => spare,
        });
    }
    pids
}
