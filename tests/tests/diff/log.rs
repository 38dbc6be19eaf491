//! Writes logs in format 1 by script, and compares them.

use debug_probe_tests::{Outcome, Project};
use serde_json::{Value, json};

/// 2025-03-01T12:00:00Z, when the good run starts.
pub const NOON: u64 = 1_740_830_400;
/// How many seconds later each further run starts.
pub const GAP: u64 = 600;

pub struct Log {
    /// 0 for the good run, 1 for the bad, then the baselines.
    pub run: u64,
    pub text: String,
    pub line: u32,
    seq: u64,
    thread: usize,
    test: Option<&'static str>,
    /// The open calls of each thread.
    stacks: [Vec<(u64, String)>; 4],
}

impl Log {
    pub fn is_bad(&self) -> bool {
        self.run == 1
    }

    pub fn pid(&self) -> u64 {
        4000 + self.run
    }

    /// Gives `bad` in the bad run, and `good` in all the others.
    pub fn either<T>(&self, good: T, bad: T) -> T {
        if self.is_bad() { bad } else { good }
    }

    pub fn on(&mut self, thread: usize) -> &mut Self {
        self.thread = thread;
        self
    }

    pub fn in_test(&mut self, thread: usize, test: &'static str) -> &mut Self {
        self.test = Some(test);
        self.on(thread)
    }

    pub fn enter(&mut self, function: &str, data: Value) -> &mut Self {
        let call = self.seq + 1;
        let parent = self.open_call();
        self.stacks[self.thread].push((call, function.into()));
        self.write(
            function,
            "enter",
            data,
            json!({"call": call, "parent": parent}),
        )
    }

    pub fn exit(&mut self, outcome: &str, data: Value) -> &mut Self {
        let (call, function) = self.stacks[self.thread].pop().expect("a call is open");
        self.write(
            &function,
            "exit",
            data,
            json!({"call": call, "parent": self.open_call(), "outcome": outcome, "ns": 1000}),
        )
    }

    pub fn returns(&mut self, value: impl Into<Value>) -> &mut Self {
        self.exit("return", json!({"ret": value.into()}))
    }

    pub fn call(&mut self, function: &str, data: Value, result: impl Into<Value>) -> &mut Self {
        self.enter(function, data).returns(result)
    }

    pub fn event(&mut self, name: &str, data: Value) -> &mut Self {
        self.write(name, "event", data, json!({"call": self.open_call()}))
    }

    pub fn branch(&mut self, id: u32, condition: &str, taken: bool) -> &mut Self {
        let (call, function) = self.stacks[self.thread]
            .last()
            .cloned()
            .expect("a call is open");
        let arm = if taken { "then" } else { "else" };
        let index = u8::from(!taken);
        let data =
            json!({"decision": "if", "id": id, "cond": condition, "arm": arm, "index": index});
        self.write(&function, "branch", data, json!({"call": call}))
    }

    pub fn truncate(&mut self) {
        self.write("truncated", "truncated", json!({"limit": 1000}), json!({}));
    }

    fn open_call(&self) -> Option<u64> {
        self.stacks[self.thread].last().map(|(call, _)| *call)
    }

    fn write(&mut self, event: &str, kind: &str, data: Value, mut record: Value) -> &mut Self {
        self.seq += 1;
        let fields = record.as_object_mut().expect("an object");
        let common = json!({
            "event": event, "kind": kind, "at": format!("src/lib.rs:{}", self.line),
            "pid": self.pid(), "thread": self.thread + 1, "seq": self.seq, "test": self.test,
            "data": data,
        });
        fields.extend(common.as_object().cloned().expect("an object"));
        fields.retain(|_, value| !value.is_null());
        let ts = format!(
            "2025-03-01T12:{:02}:00.{:06}Z",
            self.run * GAP / 60,
            self.seq
        );
        self.text += &format!("{{\"ts\":\"{ts}\",{}\n", &record.to_string()[1..]);
        self
    }
}

/// A folder with `good`, `bad` and two more good logs, `base2` and `base3`, all from one script.
pub fn logs(script: impl Fn(&mut Log)) -> Project {
    let project = Project::empty();
    for (run, name) in (0..).zip(["good", "bad", "base2", "base3"]) {
        let mut log = Log {
            run,
            text: String::new(),
            line: 10,
            seq: 0,
            thread: 0,
            test: None,
            stacks: Default::default(),
        };
        log.write(
            "process",
            "process",
            json!({"exe": "/bin/app", "cwd": "/"}),
            json!({"format": "debug-probe/1"}),
        );
        script(&mut log);
        project.write(name, &log.text);
    }
    project
}

/// Logs of one call to `f`, which returns this value.
pub fn returning(value: impl Fn(&Log) -> Value) -> Project {
    logs(|log| {
        let value = value(log);
        log.call("f", json!({}), value);
    })
}

pub fn diff(project: &Project, flags: &[&str]) -> Outcome {
    project.probe_json(&[&["diff", "good", "bad"], flags].concat())
}

/// The first divergence on one line: `function kind subject: good -> bad`.
#[track_caller]
pub fn first(project: &Project, flags: &[&str]) -> String {
    let summary = diff(project, flags).code(1).summary();
    assert_eq!(summary["first_divergence"], summary["suspects"][0]);
    let text = |key: &str| {
        summary["first_divergence"][key]
            .as_str()
            .unwrap_or_default()
            .to_owned()
    };
    format!(
        "{} {} {}: {} -> {}",
        text("function"),
        text("kind"),
        text("subject"),
        text("good"),
        text("bad")
    )
}

#[track_caller]
pub fn divergence(script: impl Fn(&mut Log)) -> String {
    first(&logs(script), &[])
}

/// Asserts that the runs agree, and gives the kinds of noise.
#[track_caller]
pub fn agreement(project: &Project, flags: &[&str]) -> Vec<String> {
    let summary = diff(project, flags).success().summary();
    assert_eq!(summary["first_divergence"], Value::Null);
    summary["noise"]
        .as_array()
        .expect("a list")
        .iter()
        .map(|noise| noise["kind"].as_str().expect("a word").into())
        .collect()
}
