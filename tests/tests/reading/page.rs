//! The HTML page, in a real browser. `DEBUG_PROBE_TEST_SHOTS` names a folder to keep the page and a
//! screenshot in.

use debug_probe_tests::{Outcome, Project};
use serde_json::{Value, json};

use crate::log::Log;

const EVIL: &str = "</script><!--<script><img src=x onerror=\"document.title='owned'\">";

/// 100,000 calls and events on four threads, one call of which fails.
fn large_page() -> Project {
    let mut log = Log::new();
    for request in 0..25_000 {
        let key = format!("user:{request}");
        let fails = request == 20_001;
        log.on(100, 1 + request / 2000 % 4).enter(
            "kv::Handler::apply",
            json!({"cmd": format!("Get {{ key: {key:?} }}")}),
        );
        log.called("kv::Parse::next", json!({"at": request % 7}), "ok", 3)
            .wait(request % 40);
        log.enter("kv::Db::get", json!({"key": key, "self.hits": request}))
            .event("cache.read", json!({"key": key, "found": !fails}));
        log.exit(
            if fails { "err" } else { "ok" },
            json!({"ret": if fails { EVIL } else { "b\"v\"" }, "self.hits": request + 1}),
        );
        log.exit("ok", json!({}));
    }
    let project = log.enter(EVIL, json!({EVIL: EVIL})).project();
    project
        .probe(&["show", "log", "--format", "html", "-o", "page.html"])
        .success();
    project
}

#[test]
fn the_page_needs_nothing_else_and_logged_text_opens_no_element() {
    let page = Log::new()
        .event(EVIL, json!({"x": EVIL}))
        .show(&["--format", "html"])
        .stdout;
    assert_eq!(
        (
            page.matches("<script").count(),
            page.matches("</script").count()
        ),
        (2, 2)
    );
    for text in ["<img", "<!--", "<link", "http:", "https:", "innerHTML"] {
        assert!(!page.contains(text), "{text}");
    }
}

#[test]
#[ignore = "needs chromium"]
fn a_hundred_thousand_events_can_be_searched_and_read() {
    let project = large_page();
    project.write(
        "page.html",
        format!(
            "{}<script>{}</script>",
            project.read("page.html"),
            include_str!("visitor.js")
        ),
    );
    let mut browser = project.command("chromium");
    browser.args([
        "--headless",
        "--no-sandbox",
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ]);
    browser
        .args(["--window-size=1400,900", "--dump-dom"])
        .arg(format!(
            "--user-data-dir={}",
            project.path("profile").display()
        ));
    if let Some(folder) = std::env::var_os("DEBUG_PROBE_TEST_SHOTS").map(std::path::PathBuf::from) {
        std::fs::copy(project.path("page.html"), folder.join("page.html")).unwrap();
        browser.arg(format!(
            "--screenshot={}",
            folder.join("page.png").display()
        ));
    }
    let dom = Outcome::of(browser.arg(format!("file://{}", project.path("page.html").display())))
        .success()
        .stdout;
    let report = dom
        .split_once("data-report=\"")
        .expect("the visitor got to its end")
        .1
        .split('"')
        .next()
        .unwrap();
    let report = report
        .replace("&quot;", "\"")
        .replace("&lt;", "<")
        .replace("&gt;", ">")
        .replace("&amp;", "&");
    let seen: Value = serde_json::from_str(&report).unwrap();
    eprintln!("milliseconds: {}", seen["milliseconds"]);
    assert_eq!(seen["all"], "100,001 rows");
    assert!(seen["mostElements"].as_u64().unwrap() < 1000, "{seen}");
    assert!(
        seen["lastRow"].as_str().unwrap().contains("user:23999"),
        "{seen}"
    );
    assert_eq!(
        (&seen["found"], &seen["errors"]),
        (&json!("3 of 100,001 rows"), &json!("2 of 100,001 rows"))
    );
    assert_eq!(seen["collapsedRows"], 25_001);
    let details = seen["details"].as_str().unwrap();
    assert!(
        details.contains(EVIL)
            && details.contains("src/lib.rs:11")
            && details.contains("20001 → 20002"),
        "{details}"
    );
    assert_eq!(
        (&seen["images"], &seen["title"]),
        (&json!(0), &json!("log – debug-probe"))
    );
    assert_eq!(
        (&seen["painted"], &seen["clickedBar"]),
        (&json!(true), &json!(true))
    );
}
