//! Drives headless Chromium through its DevTools protocol, over a pair of pipes.

use std::io::Write;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::support::*;

const FLAGS: &str = "--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run \
    --disable-background-networking --disable-component-update --disable-sync \
    --window-size=1400,1200";

pub struct Browser {
    child: Child,
    receive: Box<dyn FnMut(&str) -> String>,
    session: Value,
    /// The events that the page has sent, such as errors and network requests.
    pub events: Vec<Value>,
    _profile: Scratch,
}

impl Browser {
    pub fn open(page: &Path) -> Option<Self> {
        if !has_tool("chromium") {
            return None;
        }
        let profile = Scratch::with(&[]);
        let mut command = Command::new("sh");
        // The protocol runs over descriptors 3 and 4.
        command.args(["-c", "exec chromium \"$@\" 3<&0 4>&1 </dev/null >/dev/null 2>&1", "-"]);
        command.args(FLAGS.split_whitespace()).arg("--host-resolver-rules=MAP * ~NOTFOUND");
        command.arg(format!("--user-data-dir={}", profile.path("").display()));
        command.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let receive = Box::new(watch(child.stdout.take().unwrap()));
        let mut browser =
            Self { child, receive, session: Value::Null, events: Vec::new(), _profile: profile };

        let target = browser.call("Target.createTarget", json!({ "url": "about:blank" }));
        let attach = json!({ "targetId": target["targetId"], "flatten": true });
        browser.session = browser.call("Target.attachToTarget", attach)["sessionId"].clone();
        for domain in ["Page", "Runtime", "Log", "Network"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.events.clear();
        browser.call("Page.navigate", json!({ "url": format!("file://{}", page.display()) }));
        while browser.run("location.protocol + document.readyState") != "file:complete" {}
        Some(browser)
    }

    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let mut request = json!({ "id": 1, "method": method, "params": params });
        if !self.session.is_null() {
            request["sessionId"] = self.session.clone();
        }
        write!(self.child.stdin.as_ref().unwrap(), "{request}\0").unwrap();
        loop {
            let message: Value =
                serde_json::from_str((self.receive)("\0").trim_end_matches('\0')).unwrap();
            if message["id"] == 1 {
                return message["result"].clone();
            }
            self.events.push(message);
        }
    }

    /// The value of a JavaScript expression in the page.
    pub fn run(&mut self, expression: &str) -> Value {
        let answer = self
            .call("Runtime.evaluate", json!({ "expression": expression, "returnByValue": true }));
        assert!(answer["exceptionDetails"].is_null(), "{answer}");
        answer["result"]["value"].clone()
    }

    /// Moves the mouse to the middle of an element, and clicks it a number of times.
    pub fn point_at(&mut self, selector: &str, clicks: usize) {
        let middle = self.run(&format!(
            "{{ const element = document.querySelector('{selector}');
                element.scrollIntoView({{ block: 'center' }});
                const box = element.getBoundingClientRect();
                [box.x + box.width / 2, box.y + box.height / 2] }}"
        ));
        for kind in
            ["mouseMoved"].into_iter().chain(["mousePressed", "mouseReleased"].repeat(clicks))
        {
            let button = if kind == "mouseMoved" { "none" } else { "left" };
            let event = json!({ "type": kind, "x": middle[0], "y": middle[1], "button": button, "clickCount": 1 });
            self.call("Input.dispatchMouseEvent", event);
        }
    }
}

impl Drop for Browser {
    /// Chromium exits when its pipe is closed.
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        _ = self.child.wait();
    }
}
