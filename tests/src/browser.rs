//! Chromium without a window, driven through its DevTools protocol with real keys and clicks.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::Project;

/// Chromium reads commands from descriptor 3, and answers on 4. Each ends in a zero byte.
const START: &str = r#"exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#;
const FLAGS: [&str; 6] = [
    "--headless",
    "--remote-debugging-pipe",
    "--no-first-run",
    "--disable-gpu",
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND",
];
const POLL: Duration = Duration::from_millis(20);
const MOST_POLLS: usize = 3000;

/// One tab. It panics when the page throws an exception.
pub struct Browser {
    chromium: Child,
    answers: BufReader<ChildStdout>,
    tab: Option<String>,
    last_id: u64,
}

impl Browser {
    /// Opens a file of the project, from `file://`, in a window of 1280 by 800.
    pub fn open(project: &Project, file: &str) -> Self {
        let mut command = project.command("sh");
        command.args(["-c", START, "sh"]).args(FLAGS);
        let profile = project.root().with_file_name("profile");
        command.arg(format!("--user-data-dir={}", profile.display()));
        // Chromium's sandbox does not start for root.
        if crate::Outcome::of(project.command("id").arg("-u"))
            .stdout
            .trim()
            == "0"
        {
            command.arg("--no-sandbox");
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut chromium = command.spawn().expect("a shell starts");
        let mut browser = Self {
            answers: BufReader::new(chromium.stdout.take().expect("stdout is piped")),
            chromium,
            tab: None,
            last_id: 0,
        };
        let target = browser.send("Target.createTarget", json!({"url": "about:blank"}));
        let wanted = json!({"targetId": target["targetId"], "flatten": true});
        let attached = browser.send("Target.attachToTarget", wanted);
        browser.tab = attached["sessionId"].as_str().map(String::from);
        browser.send("Runtime.enable", json!({}));
        browser.resize(1280, 800);
        let url = format!("file://{}", project.path(file).display());
        browser.send("Page.navigate", json!({"url": url}));
        browser.wait_for("location.protocol == 'file:' && document.readyState == 'complete'");
        browser
    }

    /// Sends a command of the protocol, and gives its result.
    #[track_caller]
    pub fn send(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let mut message = json!({"id": self.last_id, "method": method, "params": params});
        if let Some(tab) = &self.tab {
            message["sessionId"] = json!(tab);
        }
        let commands = self.chromium.stdin.as_mut().expect("stdin is piped");
        write!(commands, "{message}\0").expect("chromium is installed, and running");
        loop {
            let mut bytes = Vec::new();
            let _ = self.answers.read_until(0, &mut bytes);
            assert_eq!(bytes.pop(), Some(0), "chromium is missing, or has ended");
            let mut answer: Value = serde_json::from_slice(&bytes).expect("it answers in JSON");
            assert_ne!(answer["method"], "Runtime.exceptionThrown", "{answer:#}");
            if answer["id"] == self.last_id {
                assert!(answer["error"].is_null(), "{method}: {answer:#}");
                return answer["result"].take();
            }
        }
    }

    /// The value of an expression, in which `$` finds one element and `$$` all.
    #[track_caller]
    pub fn value(&mut self, expression: &str) -> Value {
        let params = json!({
            "expression": expression,
            "returnByValue": true,
            "awaitPromise": true,
            "includeCommandLineAPI": true,
        });
        let mut result = self.send("Runtime.evaluate", params);
        assert!(
            result["exceptionDetails"].is_null(),
            "{expression}: {result:#}"
        );
        result["result"]["value"].take()
    }

    /// The text of the first element that a selector finds.
    #[track_caller]
    pub fn text(&mut self, selector: &str) -> String {
        let text = self.value(&format!("$({selector:?}).textContent"));
        text.as_str().unwrap_or_default().into()
    }

    /// Waits until an expression is true, for a minute at most.
    #[track_caller]
    pub fn wait_for(&mut self, condition: &str) {
        for _ in 0..MOST_POLLS {
            if self.value(condition) == true {
                return self.settle();
            }
            std::thread::sleep(POLL);
        }
        panic!("it never came true that {condition}");
    }

    /// Clicks the start of the first element that a selector finds with this text in it.
    #[track_caller]
    pub fn click(&mut self, selector: &str, text: &str) {
        let point = self.value(&format!(
            "{{ const it = $$({selector:?}).find((it) => it.textContent.includes({text:?}));
                it.scrollIntoView({{ block: 'nearest', inline: 'nearest' }});
                const {{ left, top, height }} = it.getClientRects()[0];
                [left + 5, top + Math.min(height / 2, 8)] }}"
        ));
        self.drag(&point, &point);
    }

    /// Presses the mouse at one `[x, y]`, and lets go at another.
    pub fn drag(&mut self, from: &Value, to: &Value) {
        for (kind, at) in [
            ("mousePressed", from),
            ("mouseMoved", to),
            ("mouseReleased", to),
        ] {
            let event = json!({
                "type": kind, "x": at[0], "y": at[1], "button": "left", "buttons": 1, "clickCount": 1,
            });
            self.send("Input.dispatchMouseEvent", event);
        }
        self.settle();
    }

    /// Presses a key, by its name in `KeyboardEvent.key`.
    pub fn press(&mut self, key: &str) {
        for kind in ["keyDown", "keyUp"] {
            self.send("Input.dispatchKeyEvent", json!({"type": kind, "key": key}));
        }
        self.settle();
    }

    /// Types into the element that has the focus, in place of what is selected there.
    pub fn type_text(&mut self, text: &str) {
        self.send("Input.insertText", json!({"text": text}));
        self.settle();
    }

    /// Gives the window this size.
    pub fn resize(&mut self, width: u32, height: u32) {
        let size =
            json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.send("Emulation.setDeviceMetricsOverride", size);
        self.settle();
    }

    /// Loads the page again.
    pub fn reload(&mut self) {
        self.value("window.isOld = true");
        self.send("Page.reload", json!({}));
        std::thread::sleep(POLL);
        self.wait_for("!window.isOld && document.readyState == 'complete'");
    }

    /// Lets the page handle its events, and draw.
    pub fn settle(&mut self) {
        self.value(
            "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))",
        );
    }
}

impl Drop for Browser {
    /// Chromium ends when its commands do.
    fn drop(&mut self) {
        drop(self.chromium.stdin.take());
        let _ = self.chromium.wait();
    }
}
