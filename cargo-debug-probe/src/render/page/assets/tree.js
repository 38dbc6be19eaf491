// The call tree. Only the rows in sight exist as elements, so its size costs nothing.
const tree = {
  ROW: 22,
  INDENT: 12,
  // Rows are drawn in blocks of this many, so that a short scroll keeps a selection of text.
  BLOCK: 20,
  SIGNS: { branch: "◆", local: "=", wait: "‖" },
  box: byId("tree"),
  listed: [],
  // During a search, the rows that were opened or closed by hand. Other rows list their matches.
  overrides: new Map(),
  // During a search, the rows that are listed only because a link led to or through them.
  revealed: new Set(),
  drawnFrom: null,

  start() {
    this.box.addEventListener("scroll", () => this.draw({ onlyIfMoved: true }));
    new ResizeObserver(() => this.draw()).observe(this.box);
    this.box.addEventListener("click", (event) => {
      const row = rows[event.target.closest(".row")?.dataset.id];
      if (!row) return;
      if (event.target.className === "toggle") this.setOpen([row], !this.isOpen(row));
      choose(row);
    });
    this.box.addEventListener("keydown", (event) => this.press(event));
    byId("collapse").addEventListener("click", () => this.setOpen(rows, false));
    byId("expand").addEventListener("click", () => this.setOpen(rows, true));
  },

  press(event) {
    const at = this.listed.indexOf(chosen);
    const page = Math.floor(this.box.clientHeight / this.ROW);
    const last = this.listed.length - 1;
    const moves = {
      ArrowDown: at + 1,
      ArrowUp: at - 1,
      PageDown: at + page,
      PageUp: at - page,
      Home: 0,
      End: last,
    };
    if (event.altKey) return;
    if (event.key in moves) choose(this.listed[Math.max(0, Math.min(last, moves[event.key]))]);
    else if (!chosen) return;
    else if (event.key === "ArrowRight") this.setOpen([chosen], true);
    else if (event.key === "ArrowLeft" && this.isOpen(chosen)) this.setOpen([chosen], false);
    else if (event.key === "ArrowLeft") choose(chosen.parent);
    else if (event.key === "Enter") timeline.zoomTo(chosen);
    else return;
    event.preventDefault();
  },

  // Whether all of its children are listed.
  isOpen(row) {
    const hasChildren = row.end > row.id + 1;
    return hasChildren && (search.isOn ? this.overrides.get(row) === true : !row.isCollapsed);
  },

  isListedUnderParent(row) {
    if (!search.isOn) return !row.parent?.isCollapsed;
    const isWanted = row.matches || row.leadsToMatch || this.revealed.has(row);
    return this.overrides.get(row.parent) ?? isWanted;
  },

  setOpen(some, isOpen) {
    for (const row of some) {
      if (search.isOn) this.overrides.set(row, isOpen);
      else row.isCollapsed = !isOpen;
    }
    this.relist();
  },

  relist() {
    this.listed = [];
    for (let row = rows[0]; row; ) {
      const isListed = this.isListedUnderParent(row);
      if (isListed) this.listed.push(row);
      row = rows[isListed ? row.id + 1 : row.end];
    }
    byId("height").style.height = `${this.listed.length * this.ROW}px`;
    this.draw();
  },

  reveal(row) {
    const hidden = [row, ...callersOf(row)].filter((it) => !this.isListedUnderParent(it));
    for (const each of hidden) {
      this.revealed.add(each);
      this.overrides.delete(each.parent);
      if (!search.isOn) each.parent.isCollapsed = false;
    }
    if (hidden.length > 0) this.relist();
  },

  showChosen() {
    this.reveal(chosen);
    const top = Math.max(0, this.listed.indexOf(chosen)) * this.ROW;
    const { scrollTop, clientHeight, scrollLeft, clientWidth } = this.box;
    if (top < scrollTop || top + this.ROW > scrollTop + clientHeight) {
      this.box.scrollTop = top - clientHeight / 2;
    }
    this.draw({ onlyIfMoved: true });
    const left = chosen.depth * this.INDENT;
    if (left < scrollLeft || left > scrollLeft + clientWidth / 2) {
      this.box.scrollLeft = left - clientWidth / 4;
    }
    for (const line of byId("rows").children) {
      line.setAttribute("aria-selected", rows[line.dataset.id] === chosen);
    }
    this.box.setAttribute("aria-activedescendant", `row-${chosen.id}`);
  },

  draw({ onlyIfMoved = false } = {}) {
    const block = Math.floor(this.box.scrollTop / this.ROW / this.BLOCK);
    const first = Math.max(0, block - 1) * this.BLOCK;
    if (onlyIfMoved && first === this.drawnFrom) return;
    this.drawnFrom = first;
    const length = Math.ceil(this.box.clientHeight / this.ROW) + 3 * this.BLOCK;
    const lines = this.listed.slice(first, first + length).map((row) => this.line(row));
    byId("rows").style.top = `${first * this.ROW}px`;
    byId("rows").replaceChildren(...lines);
  },

  line(row) {
    const part = (className, text) =>
      element("span", className, ...search.highlighted(clip(text, 400)));
    const changes = row.changes.length > 0 ? `  Δ ${row.changes.join(", ")}` : "";
    const place = row.depth === 0 ? `${row.at}, ${run.lanes[row.lane]}` : row.at;
    const line = element(
      "div",
      `row ${row.status} ${row.matches ? "" : "caller"}`,
      element("span", "toggle", this.arrow(row)),
      part("name", this.SIGNS[row.status] ?? (row.isCall ? addressOf(row) : `• ${row.name}`)),
      part("values", row.details),
      part("result", (row.result && ` → ${row.result}`) + changes),
      // The place is cut at its start. These marks keep its own text running from left to right.
      part("place dim", `\u200e  ${place}\u200e`),
      element("span", "time dim", this.time(row)),
    );
    const indent = row.depth * this.INDENT;
    line.style.paddingLeft = `${indent + 4}px`;
    line.style.minWidth = `calc(${indent}px + 60cqw)`;
    line.id = `row-${row.id}`;
    line.dataset.id = row.id;
    line.setAttribute("role", "treeitem");
    line.setAttribute("aria-level", row.depth + 1);
    line.setAttribute("aria-selected", row === chosen);
    if (row.end > row.id + 1) line.setAttribute("aria-expanded", this.isOpen(row));
    return line;
  },

  // A hollow arrow means that the search lists only some of the children.
  arrow(row) {
    if (row.end === row.id + 1) return "";
    if (this.isOpen(row)) return "▾";
    return search.isOn && row.leadsToMatch && !this.overrides.has(row) ? "▿" : "▸";
  },

  time(row) {
    if (!row.isCall) return "";
    return row.status === "open" ? `≥${duration(row.ns)}` : duration(row.ns);
  },
};
