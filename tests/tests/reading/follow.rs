//! `show --follow`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use debug_probe_tests::{Project, binary};
use serde_json::json;

use crate::log::Log;

/// The binary, still running, and the lines that it prints.
struct Follower {
    child: Child,
    lines: Receiver<String>,
}

impl Follower {
    fn start(project: &Project, args: &[&str]) -> Self {
        let mut command = project.command(binary());
        let mut child = command
            .args(args)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        let (send, lines) = channel();
        std::thread::spawn(move || {
            stdout
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| send.send(line))
        });
        Self { child, lines }
    }

    #[track_caller]
    fn prints(&self, text: &str) {
        let line = self.lines.recv_timeout(Duration::from_secs(120)).unwrap();
        assert!(line.contains(text), "expected {text:?} in {line:?}");
    }
}

impl Drop for Follower {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

#[test]
fn records_appear_as_they_are_written_and_half_a_line_is_waited_for() {
    let mut log = Log::new();
    log.event("stale", json!({"id": 7}))
        .process(101, json!({"exe": "/bin/app", "role": "app"}));
    let project = log.event("before", json!({"id": 7})).project();
    log.take();
    let follower = Follower::start(&project, &["show", "log", "--follow", "--where", "id=7"]);
    follower.prints("• before id=7");
    let text = log
        .event("other", json!({"id": 8}))
        .enter("get", json!({"id": 7}))
        .exit("ok", json!({"ret": 1}))
        .take();
    let (start, end) = text.split_at(text.len() - 20);
    let mut file = std::fs::File::options()
        .append(true)
        .open(project.path("log"))
        .unwrap();
    file.write_all(start.as_bytes()).unwrap();
    follower.prints("→ get(id: 7)");
    file.write_all(end.as_bytes()).unwrap();
    follower.prints("← get Ok(1)");
    project.write("log", log.event("anew", json!({"id": 7})).take());
    follower.prints("• anew");
}

#[test]
fn stdin_is_followed_until_it_ends() {
    let project = Project::empty();
    let mut follower = Follower::start(
        &project,
        &["show", "-", "--follow", "--message-format", "json"],
    );
    let mut stdin = follower.child.stdin.take().unwrap();
    stdin
        .write_all(Log::new().event("live", json!({})).text.as_bytes())
        .unwrap();
    follower.prints(r#""event":"live""#);
    drop(stdin);
    follower.prints(r#"{"reason":"summary","matched":1"#);
}

#[cfg(unix)]
#[test]
fn a_stored_run_is_followed_to_its_end() {
    let project = Project::package("followed");
    let mut log = Log::new();
    project
        .write("src/lib.rs", "")
        .write("a", log.event("early", json!({})).take())
        .write("b", log.event("late", json!({})).take());
    let script =
        "cat a >> \"$DEBUG_PROBE_LOG\"; echo ready; read line; cat b >> \"$DEBUG_PROBE_LOG\"";
    let mut run = Follower::start(&project, &["run", "--", "sh", "-c", script]);
    run.prints("ready");
    let follower = Follower::start(&project, &["show", "--follow", "--message-format", "json"]);
    follower.prints("early");
    drop(run.child.stdin.take());
    follower.prints("late");
    follower.prints(r#""reason":"summary""#);
}
