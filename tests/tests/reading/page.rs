//! The HTML page, in a real browser.

use debug_probe_tests::{Browser, Project};
use serde_json::{Value, json};

use crate::log::Log;

const EVIL: &str = "</script><!--<script><img src=x onerror=\"document.title='owned'\">";
const CHOSEN: &str = ".row[aria-selected=true]";

#[test]
fn the_page_needs_nothing_else_and_logged_text_opens_no_element() {
    let page = Log::new()
        .event(EVIL, json!({"x": EVIL}))
        .show(&["--format", "html"])
        .stdout;
    assert_eq!(page.matches("<script").count(), 2);
    assert_eq!(page.matches("</script").count(), 2);
    for text in ["<img", "<!--", "<link", "http:", "https:", "innerHTML"] {
        assert!(!page.contains(text), "{text}");
    }
}

/// `tests/fixtures/orders`, with the run `all`.
fn orders() -> Project {
    let project = Project::copy_of("tests/fixtures/orders");
    project.commit_all();
    let run = "run --name all --probe . --locals --branches --waits -- cargo run -q";
    project.probe(&Vec::from_iter(run.split(' '))).code(101);
    project
}

fn search(browser: &mut Browser, text: &str) {
    browser.value("document.activeElement.blur(); $('#search').select()");
    browser.type_text(text);
}

/// Whether all of each such element's text is in sight.
fn are_whole(browser: &mut Browser, selector: &str) -> bool {
    let is_whole = "it.scrollWidth <= it.clientWidth + 1 && \
                    it.getBoundingClientRect().right <= $('#tree').getBoundingClientRect().right";
    let all = format!("$$({selector:?})");
    browser.value(&format!(
        "{all}.length > 0 && {all}.every((it) => {is_whole})"
    )) == true
}

#[test]
#[ignore = "needs chromium"]
fn a_failure_is_explored_in_a_browser() {
    let project = orders();
    project.probe(&["why", "--html", "why.html"]).code(1);
    project.probe(&["check"]).code(1).says("why.html");
    let show = ["show", "--format", "html", "-o", "show.html"];
    project.probe(&show).success();
    let flow = project.probe(&["show", "--format", "flow"]).success();
    flow.says("orders::fulfil  4 failed  ×40");

    it_opens_on_the_failure(&mut Browser::open(&project, "show.html"));
    let browser = &mut Browser::open(&project, "why.html");
    it_opens_on_the_failure(browser);
    a_value_leads_to_its_origin(browser);
    an_error_counts_once_and_stays_readable(browser);
    a_search_finds_phrases_and_keeps_the_tree(browser);
    the_keys_lead_through_the_rows(browser);
    the_timeline_follows_and_picks_only_what_it_shows(browser);
    a_narrow_window_keeps_the_names(browser);
}

fn it_opens_on_the_failure(browser: &mut Browser) {
    assert_eq!(browser.value("document.title"), "run all – debug-probe");
    assert!(browser.text("#failure").contains("divide by zero"));
    assert_eq!(browser.text("#suspects a"), "orders::price");
    assert!(browser.text("#troubles").contains("3× Stock::take Err("));
    assert!(browser.text(CHOSEN).contains("orders::price#"));
    assert!(browser.text(".line.pointed").contains("total / count"));
    assert!(browser.text(".line.skipped").contains("each + 1"));
    assert!(browser.text("#source").contains("<img src=x"));
    assert_eq!(browser.value("document.images.length"), 0);
    let colour = |status| format!("getComputedStyle($('#legend .{status}'), '::before').color");
    assert_ne!(
        browser.value(&colour("panicked")),
        browser.value(&colour("failed"))
    );
}

fn a_value_leads_to_its_origin(browser: &mut Browser) {
    browser.click("button.note", "count = 0");
    assert!(browser.text(".origin").contains("if id == 38"));
    browser.click(".origin a", "orders::order#");
    assert!(browser.text("#details h2").starts_with("orders::order#"));
    assert!(browser.text("#source").contains("id = 38"));
    browser.value("history.back()");
    browser.wait_for("$('#details h2').textContent.startsWith('orders::price#')");

    assert!(browser.text("#callers").contains("order: Order { id: 38,"));
    browser.click("#callers a", "orders::fulfil#");
    browser.click("a.note", "Stock::take#");
    assert!(browser.text("#source").contains("self.cups -= count"));

    search(browser, "deliver(");
    assert!(browser.text("#source").contains("async fn deliver"));
    browser.click("button.note", "returns Ok(");
    assert!(browser.text(".origin").contains("total / count"));
}

fn an_error_counts_once_and_stays_readable(browser: &mut Browser) {
    browser.click("#errors", "");
    search(browser, "no such item spoon");
    assert_eq!(browser.text("#count"), "3 matches: 3 in Stock::take");
    assert_eq!(
        browser.text(&format!("{CHOSEN} mark")),
        "no such item spoon"
    );
    assert!(are_whole(browser, ".row.failed:not(.caller) .result"));
    browser.click("#suspects a", "orders::price");
    assert!(browser.text(CHOSEN).contains("orders::price#"));
    browser.reload();
    assert_eq!(browser.text("#count"), "3 matches: 3 in Stock::take");
    browser.click("#errors", "");
}

fn a_search_finds_phrases_and_keeps_the_tree(browser: &mut Browser) {
    let height = "$('#height').offsetHeight";
    search(browser, " ");
    browser.click("#collapse", "");
    let collapsed = browser.value(height);
    search(browser, "nothing has this");
    assert_eq!(browser.text("#count"), "0 matches");
    search(browser, " ");
    assert_eq!(browser.value(height), collapsed);

    search(browser, "order: Order { id: 17,");
    assert_eq!(browser.text("#count"), "1 match: 1 in orders::fulfil");
    assert!(browser.text("#details").contains("id: 17,"));
    assert!(!browser.text("#rows").contains("Stock::take"));
    browser.click(&format!("{CHOSEN} .toggle"), "");
    assert!(browser.text("#rows").contains("Stock::take"));

    search(browser, "thread 3");
    let lanes = browser.value("[...new Set(search.matches.map((it) => run.lanes[it.lane]))]");
    let lanes = lanes.as_array().unwrap();
    assert_eq!(lanes.len(), 1, "{lanes:?}");
    assert!(lanes[0].as_str().unwrap().ends_with(", thread 3"));

    // A drag selects text, and the click that ends it keeps that.
    let name = browser.value(&format!(
        "$('{CHOSEN} .name').getBoundingClientRect().toJSON()"
    ));
    let at = |side: &str| json!([name[side].as_f64(), name["top"].as_f64().unwrap() + 9.0]);
    browser.drag(&at("right"), &at("left"));
    assert_ne!(browser.value("getSelection().toString()"), "");
}

fn the_keys_lead_through_the_rows(browser: &mut Browser) {
    search(browser, "orders::price");
    browser.press("Enter");
    assert_eq!(browser.value("document.activeElement.id"), "tree");
    assert_eq!(
        browser.value("getComputedStyle($('#tree')).outlineStyle"),
        "solid"
    );
    assert!(browser.text(CHOSEN).contains("orders::price#1("));
    browser.press("End");
    let last = browser.text(CHOSEN);
    assert_eq!(browser.text(".row:last-child"), last);
    browser.press("ArrowDown");
    assert_eq!(browser.text(CHOSEN), last);
    browser.press("ArrowUp");
    assert_ne!(browser.text(CHOSEN), last);
}

fn the_timeline_follows_and_picks_only_what_it_shows(browser: &mut Browser) {
    search(browser, "audit(");
    assert!(browser.text("#details").contains("for at least "));
    let place = |browser: &mut Browser, id: &str| {
        let place = browser.value(&format!("$('{id}').getBoundingClientRect().toJSON()"));
        ["left", "top", "bottom"].map(|side| place[side].as_f64().unwrap())
    };
    let [left, top, bottom] = place(browser, "#marker");
    let [_, axis, end] = place(browser, "#timeline");
    assert!(axis < top && bottom <= end, "the child's lane is in sight");

    // Above the bar is that of its caller, which the search hides.
    let click = |browser: &mut Browser, y: f64| {
        let point = json!([left + 1.0, y]);
        browser.drag(&point, &point);
        browser.text("#details h2")
    };
    assert_eq!(click(browser, top - 8.0), "orders::audit#1");
    search(browser, " ");
    assert_eq!(click(browser, axis + 8.0), "orders::audit#1");
    assert_eq!(click(browser, top - 8.0), "orders::main#2");
    assert_eq!(browser.value("document.activeElement.id"), "tree");

    let axis_colour = "$('#canvas').getContext('2d').getImageData(50, 1, 1, 1).data[0]";
    assert!(browser.value(axis_colour).as_u64() > Some(200));
    let dark = json!({"features": [{"name": "prefers-color-scheme", "value": "dark"}]});
    browser.send("Emulation.setEmulatedMedia", dark);
    browser.wait_for(&format!("{axis_colour} < 50"));
}

fn a_narrow_window_keeps_the_names(browser: &mut Browser) {
    let width = "$('#details').offsetWidth";
    let before = browser.value(width).as_u64();
    browser.drag(&json!([637, 300]), &json!([300, 300]));
    assert!(browser.value(width).as_u64() > before);
    browser.reload();

    browser.resize(640, 900);
    search(browser, "stock_keeping.rs:7");
    assert!(browser.text(CHOSEN).contains("Stock::take"));
    assert!(are_whole(browser, ".row .name"));
    assert_eq!(browser.value("document.body.scrollWidth"), 640);
}

/// 100,000 calls and events on four threads. One call fails, and one event reports an error.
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
    let project = log.event("db.error", json!({"error": "timeout"})).project();
    project
        .probe(&["show", "log", "--format", "html", "-o", "page.html"])
        .success();
    project
}

/// Prints how long the handlers of an event took, with the layout after them.
fn timed(browser: &mut Browser, what: &str, action: &str) {
    let taken = browser.value(&format!(
        "{{ const began = performance.now(); {action}; document.body.getBoundingClientRect();
            Math.round(performance.now() - began) }}"
    ));
    eprintln!("{what}: {taken} ms");
    browser.settle();
}

#[test]
#[ignore = "needs chromium"]
fn a_hundred_thousand_events_can_be_searched_and_read() {
    let project = large_page();
    let browser = &mut Browser::open(&project, "page.html");
    let loaded =
        browser.value("Math.round(performance.getEntriesByType('navigation')[0].duration)");
    let bytes = project.read("page.html").len();
    eprintln!("load {bytes} bytes: {loaded} ms");
    assert_eq!(browser.text("#count"), "100,001 rows");
    let details = browser.text("#details");
    assert!(details.contains(EVIL) && details.contains("20001 → 20002"));
    assert_eq!(browser.value("document.title"), "log – debug-probe");

    timed(browser, "expand all", "$('#expand').click()");
    let key =
        |key| format!("$('#tree').dispatchEvent(new KeyboardEvent('keydown', {{key: '{key}'}}))");
    timed(browser, "End", &key("End"));
    assert!(browser.text(".row:last-child").contains("user:23999"));
    timed(browser, "an arrow key", &key("ArrowUp"));
    assert!(browser.value("$$('*').length").as_u64() < Some(1500));
    assert!(
        browser
            .text(".command")
            .starts_with("cargo debug-probe inspect 'kv::Db::get#")
    );

    let typing =
        "$('#search').value = 'USER:12345'; $('#search').dispatchEvent(new Event('input'))";
    timed(browser, "a key in the search box", typing);
    browser.wait_for("$('#count').textContent.startsWith('3 matches')");
    timed(
        browser,
        "a search",
        "$('#search').value = 'db::get'; searchChanged()",
    );
    timed(
        browser,
        "errors only",
        "$('#search').value = ''; $('#errors').click()",
    );
    assert!(browser.text("#count").starts_with("2 matches"));
    assert_eq!(
        browser.value("$('.row.alarm .values').textContent"),
        Value::from(" error=timeout")
    );
}
