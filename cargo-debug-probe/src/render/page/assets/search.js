// Which rows match the search box and "errors only".
const search = {
  // With more rows than this, the search waits until the typing pauses.
  INSTANT_ROWS: 20_000,
  PAUSE_MS: 200,
  NAMES_COUNTED: 3,
  box: byId("search"),
  errorsOnly: byId("errors"),
  isOn: false,
  // A row matches if it has all of these.
  patterns: [],
  matches: [],
  timer: null,

  start() {
    this.box.addEventListener("input", () => {
      if (rows.length <= this.INSTANT_ROWS) return searchChanged();
      clearTimeout(this.timer);
      this.timer = setTimeout(searchChanged, this.PAUSE_MS);
    });
    this.errorsOnly.addEventListener("change", searchChanged);
    this.box.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== "ArrowDown") return;
      event.preventDefault();
      if (this.timer) searchChanged();
      if (this.matches.length > 0) choose(this.matches[0]);
      tree.box.focus();
    });
    addEventListener("keydown", (event) => {
      if (event.key !== "/" || event.target === this.box) return;
      event.preventDefault();
      this.box.select();
    });
  },

  // The text is taken as one phrase. Only if no row has that, its words may stand anywhere.
  apply() {
    clearTimeout(this.timer);
    this.timer = null;
    const phrase = this.box.value.trim();
    const words = phrase.split(/\s+/);
    this.isOn = phrase !== "" || this.errorsOnly.checked;
    this.mark(phrase ? [phrase] : []);
    if (this.matches.length === 0 && words.length > 1) this.mark(words);
    byId("count").textContent = this.isOn ? this.tally() : count(rows.length, "row");
  },

  mark(texts) {
    this.patterns = texts.map((text) => this.patternFor(text));
    this.matches = [];
    for (const row of rows) row.leadsToMatch = false;
    // Callees come first, so that an error which a call only passes on is not counted again.
    const repeatsAnError = new Set();
    for (const row of rows.toReversed()) {
      const passes = (!this.errorsOnly.checked || row.isError) && this.has(row);
      if (this.isOn && passes && row.isError && row.parent?.passesOn) {
        repeatsAnError.add(row.parent);
      }
      row.matches = passes && !repeatsAnError.has(row);
      if (row.matches && this.isOn) this.matches.push(row);
      if (row.parent && (row.matches || row.leadsToMatch)) row.parent.leadsToMatch = true;
    }
    this.matches.reverse();
  },

  // A number after a word is meant whole, so that "thread 4" does not find "thread 41".
  patternFor(text) {
    const escaped = text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    return new RegExp(/[\s#]\d+$/.test(text) ? `${escaped}(?!\\d)` : escaped, "i");
  },

  has(row) {
    return this.patterns.every((pattern) => pattern.test((row.searchText ??= this.textOf(row))));
  },

  // A local or a branch is logged under its function's name, which finds the call instead.
  textOf(row) {
    const hasOwnName = row.isCall || row.status === "event" || row.status === "alarm";
    const parts = [(hasOwnName ? row.name : "") + row.details, row.result, ...row.changes];
    if (row.isCall) parts.push(`${row.name}#${row.number}`);
    return [...parts, row.at, run.lanes[row.lane]].join("\n");
  },

  tally() {
    const counts = new Map();
    for (const { name } of this.matches) counts.set(name, (counts.get(name) ?? 0) + 1);
    const commonest = [...counts].sort((a, b) => b[1] - a[1]).slice(0, this.NAMES_COUNTED);
    const parts = commonest.map(([name, times]) => `${times} in ${shortName(name)}`);
    if (counts.size > commonest.length) parts.push("…");
    const all = count(this.matches.length, "match", "matches");
    return parts.length > 0 ? `${all}: ${parts.join(", ")}` : all;
  },

  // The pieces of a text, with what the search found in it marked.
  highlighted(text) {
    if (this.patterns.length === 0) return [text];
    const any = new RegExp(`(${this.patterns.map(({ source }) => source).join("|")})`, "i");
    return text.split(any).map((part, index) => (index % 2 ? element("mark", "", part) : part));
  },
};
