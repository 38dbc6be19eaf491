// The run as rows, and the few helpers that every part of the page uses.

const byId = (id) => document.getElementById(id);
const run = JSON.parse(byId("run").textContent);

const CALL_STATUSES = new Set(["call", "panicked", "failed", "open", "cancelled"]);
const ERROR_STATUSES = new Set(["panicked", "failed", "open", "alarm"]);

const rows = run.rows.map((items, id) => {
  const [status, name, number, at, depth, lane, level, start, ns, file, line] = items;
  const [details, result, more] = items.slice(11);
  return {
    id, status, number, depth, lane, level, start, ns, file, line, details,
    name: run.texts[name],
    at: run.texts[at],
    result: status === "open" ? "never returned" : result,
    changes: more?.changes ?? [],
    panicAt: more?.panicAt,
    passesOn: more?.passesOn ?? false,
    isSpawned: more?.isSpawned ?? false,
    isCall: CALL_STATUSES.has(status),
    isError: ERROR_STATUSES.has(status),
    parent: null,
    // The id after its last descendant.
    end: id + 1,
    // The tree sets this, and the search sets the rest.
    isCollapsed: false,
    matches: true,
    leadsToMatch: false,
    searchText: null,
  };
});

function linkRows() {
  const open = [];
  for (const row of rows) {
    row.parent = row.depth > 0 ? open[row.depth - 1] : null;
    open[row.depth] = row;
  }
  for (const row of rows.toReversed()) {
    if (row.parent) row.parent.end = Math.max(row.parent.end, row.end);
  }
}

function* callersOf(row) {
  for (let caller = row.parent; caller; caller = caller.parent) yield caller;
}

// Logged text enters the page here and on the canvas, and nowhere else.
function element(tag, className, ...content) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...content.filter(Boolean));
  return made;
}

// A link that chooses a row, and points at a line of its source if one is given.
function linkTo(row, text, line) {
  if (!row) return text;
  const link = element("a", "", text);
  link.href = `#${new URLSearchParams(line ? { row: row.id, line } : { row: row.id })}`;
  return link;
}

const shortName = (name) => name.split("::").slice(-2).join("::");
const addressOf = (row) => `${shortName(row.name)}#${row.number}`;
const lineOf = (place) => Number(place?.split(":").at(-1));
const clip = (text, width) => (text.length > width ? `${text.slice(0, width)}…` : text);

function count(number, noun, plural = `${noun}s`) {
  return `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;
}

function duration(ns) {
  const units = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"]];
  const [size, unit] = units.find(([size]) => ns >= size) ?? [1, "ns"];
  return `${Number((ns / size).toPrecision(3))} ${unit}`;
}
