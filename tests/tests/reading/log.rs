//! Writes logs of format 1 by hand.

use std::collections::HashMap;

use debug_probe_tests::{Outcome, Project, repository};
use serde_json::{Value, json};

/// What a real program wrote: a pane is opened, swept away and then resized; a thread panics;
/// `main` never returns.
pub fn sample() -> Project {
    let project = Project::empty();
    project.write(
        "log",
        std::fs::read(repository().join("tests/samples/log-1/mux.jsonl")).unwrap(),
    );
    project
}

/// The names in the rows of `show`'s JSON that passed the filters.
pub fn shown(project: &Project, args: &[&str]) -> Vec<String> {
    let output = project
        .probe_json(&[&["show", "--all"], args].concat())
        .success();
    let rows = debug_probe_tests::records(&output.stdout)
        .into_iter()
        .filter(|row| row["matched"] == true);
    rows.map(|row| {
        row["event"]
            .as_str()
            .unwrap()
            .rsplit("::")
            .next()
            .unwrap()
            .to_owned()
    })
    .collect()
}

struct OpenCall {
    id: u64,
    function: String,
    /// In microseconds.
    began: u64,
}

#[derive(Default)]
pub struct Log {
    pub text: String,
    micros: u64,
    seq: u64,
    pid: u64,
    thread: u64,
    /// The open calls of each task. A task is its thread unless a test says otherwise.
    stacks: HashMap<(u64, u64), Vec<OpenCall>>,
    task: u64,
}

impl Log {
    pub fn new() -> Self {
        let mut log = Self::default();
        log.process(100, json!({"exe": "/bin/app", "role": "app"}));
        log
    }

    pub fn process(&mut self, pid: u64, data: Value) -> &mut Self {
        self.on(pid, 1).record(
            "process",
            "process",
            json!({"format": "debug-probe/1"}),
            data,
        )
    }

    pub fn on(&mut self, pid: u64, thread: u64) -> &mut Self {
        self.pid = pid;
        self.thread = thread;
        self.task = thread;
        self
    }

    pub fn task(&mut self, task: u64) -> &mut Self {
        self.task = task;
        self
    }

    /// Lets time pass. Each record also takes one microsecond.
    pub fn wait(&mut self, micros: u64) -> &mut Self {
        self.micros += micros;
        self
    }

    pub fn enter(&mut self, function: &str, data: Value) -> &mut Self {
        let call = self.seq + 1;
        let parent = self.open_call();
        let began = self.micros;
        self.stack().push(OpenCall {
            id: call,
            function: function.into(),
            began,
        });
        self.record(
            function,
            "enter",
            json!({"call": call, "parent": parent}),
            data,
        )
    }

    pub fn exit(&mut self, outcome: &str, data: Value) -> &mut Self {
        let OpenCall {
            id,
            function,
            began,
        } = self.stack().pop().unwrap();
        let ns = (self.micros - began) * 1000;
        let keys = json!({"call": id, "parent": self.open_call(), "outcome": outcome, "ns": ns});
        self.record(&function, "exit", keys, data)
    }

    pub fn called(
        &mut self,
        function: &str,
        arguments: Value,
        outcome: &str,
        ret: impl Into<Value>,
    ) -> &mut Self {
        self.enter(function, arguments)
            .exit(outcome, json!({"ret": ret.into()}))
    }

    pub fn event(&mut self, name: &str, data: Value) -> &mut Self {
        let keys = json!({"call": self.open_call()});
        self.record(name, "event", keys, data)
    }

    pub fn record(&mut self, event: &str, kind: &str, keys: Value, data: Value) -> &mut Self {
        self.micros += 1;
        self.seq += 1;
        let seconds = self.micros / 1_000_000;
        let micros = self.micros % 1_000_000;
        let ts = format!(
            "2025-03-01T{:02}:{:02}:{:02}.{micros:06}Z",
            seconds / 3600,
            seconds / 60 % 60,
            seconds % 60
        );
        let keys = keys
            .as_object()
            .unwrap()
            .iter()
            .filter(|(_, value)| !value.is_null());
        let keys: String = keys
            .map(|(key, value)| format!(",\"{key}\":{value}"))
            .collect();
        let Self {
            pid, thread, seq, ..
        } = self;
        let line = event.len();
        let event = json!(event);
        self.text += &format!(r#"{{"ts":"{ts}","event":{event},"kind":"{kind}","#);
        self.text += &format!(r#""at":"src/lib.rs:{line}","pid":{pid},"thread":{thread},"#);
        self.text += &format!(r#""seq":{seq}{keys},"data":{data}}}"#);
        self.text.push('\n');
        self
    }

    /// Takes the text so far, so that later records can go into another file.
    pub fn take(&mut self) -> String {
        std::mem::take(&mut self.text)
    }

    /// A project with this as its file `log`.
    pub fn project(&self) -> Project {
        let project = Project::empty();
        project.write("log", &self.text);
        project
    }

    pub fn show(&self, args: &[&str]) -> Outcome {
        self.project()
            .probe(&[&["show", "log"], args].concat())
            .success()
    }

    pub fn stats(&self) -> Value {
        self.project()
            .probe_json(&["stats", "log", "--all"])
            .success()
            .summary()
    }

    fn stack(&mut self) -> &mut Vec<OpenCall> {
        self.stacks.entry((self.pid, self.task)).or_default()
    }

    fn open_call(&mut self) -> Option<u64> {
        self.stack().last().map(|call| call.id)
    }
}
