// Threads, tasks and processes side by side, on a canvas. Bars that share a pixel are drawn once.
const timeline = {
  BAR: 15,
  AXIS: 20,
  TITLE: 17,
  // Deeper calls share the last level.
  LEVELS: 12,
  SHORTEST_SPAN: 200,
  // The name of the style sheet's colour for each status. A call that went well has its function's.
  COLOURS: {
    panicked: "panicked",
    failed: "failed",
    alarm: "failed",
    open: "open",
    cancelled: "cancelled",
    event: "event",
    local: "event",
    wait: "event",
    branch: "branch",
  },
  box: byId("timeline"),
  canvas: byId("canvas"),
  lanes: run.lanes.map((name) => ({ name, top: 0, levels: [] })),
  hues: new Map(),
  // The time in sight, and the whole run's, in nanoseconds.
  from: 0,
  span: 1,
  whole: 1,

  start() {
    for (const row of rows) {
      (this.lanes[row.lane].levels[this.levelOf(row)] ??= []).push(row);
      this.whole = Math.max(this.whole, row.start + row.ns);
    }
    this.height = this.AXIS;
    for (const lane of this.lanes) {
      lane.top = this.height;
      lane.levels.forEach((level) => level.sort((a, b) => a.start - b.start));
      this.height += this.TITLE + lane.levels.length * this.BAR + 4;
    }
    this.whole *= 1.01;
    this.span = this.whole;
    this.box.style.height = `${Math.min(this.height + 2, innerHeight * 0.2)}px`;
    // With one lane, the tree says it all.
    byId("time").open = this.lanes.length > 1;
    new ResizeObserver(() => this.draw()).observe(this.box);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw());
    this.box.addEventListener("scroll", () => this.draw());
    byId("whole").addEventListener("click", () => this.show(0, this.whole));
    this.canvas.addEventListener("wheel", (event) => this.zoom(event), { passive: false });
    this.listenToMouse();
  },

  zoom(event) {
    if (!event.ctrlKey && !event.metaKey && this.height > this.box.clientHeight) return;
    event.preventDefault();
    const wanted = this.span * Math.exp(event.deltaY / 300);
    const span = Math.min(this.whole, Math.max(this.SHORTEST_SPAN, wanted));
    this.show(this.timeAt(event.offsetX) - (span * event.offsetX) / this.box.clientWidth, span);
  },

  listenToMouse() {
    let grip = null;
    this.canvas.addEventListener("mousedown", (event) => {
      grip = { x: event.clientX, from: this.from, hasMoved: false };
    });
    addEventListener("mousemove", (event) => {
      if (grip && event.buttons) {
        const pixels = grip.x - event.clientX;
        grip.hasMoved ||= Math.abs(pixels) > 3;
        this.show(grip.from + (pixels * this.span) / this.box.clientWidth, this.span);
      } else if (event.target === this.canvas) {
        const row = this.rowAt(event);
        this.canvas.title = row ? `${row.name}${clip(row.details, 200)}\n${row.at}` : "";
      }
    });
    addEventListener("mouseup", (event) => {
      const row = grip && !grip.hasMoved && this.rowAt(event);
      grip = null;
      if (!row) return;
      choose(row);
      tree.box.focus();
    });
  },

  levelOf(row) {
    return Math.min(row.level, this.LEVELS - 1);
  },

  topOf(row) {
    return this.lanes[row.lane].top + this.TITLE + this.levelOf(row) * this.BAR;
  },

  timeAt(x) {
    return this.from + (x * this.span) / this.box.clientWidth;
  },

  isInSight(row) {
    return row.start <= this.from + this.span && row.start + row.ns >= this.from;
  },

  // Only a bar that is drawn can be picked.
  rowAt({ offsetX, offsetY }) {
    if (offsetY < this.AXIS) return undefined;
    const y = offsetY + this.box.scrollTop;
    const lane = this.lanes.findLast((lane) => lane.top <= y);
    const level = lane?.levels[Math.floor((y - lane.top - this.TITLE) / this.BAR)] ?? [];
    const early = this.timeAt(offsetX - 2);
    const late = this.timeAt(offsetX + 2);
    const isNear = (row) => row.matches && row.start <= late && row.start + row.ns >= early;
    const near = level.filter(isNear);
    return near.find((row) => row.isError) ?? near[Math.floor(near.length / 2)];
  },

  show(from, span) {
    this.span = Math.min(span, this.whole);
    this.from = Math.max(0, Math.min(from, this.whole - this.span));
    this.draw();
  },

  zoomTo(row) {
    const wanted = row.isCall ? row.ns * 1.5 : (row.parent?.ns ?? this.whole / 100);
    const span = Math.max(wanted, this.SHORTEST_SPAN);
    byId("time").open = true;
    this.show(row.start + row.ns / 2 - span / 2, span);
  },

  // The canvas is drawn again only if the view has to move.
  showChosen() {
    const y = this.topOf(chosen) - this.box.scrollTop;
    if (y < this.AXIS || y + this.BAR > this.box.clientHeight) {
      this.box.scrollTop += y - this.box.clientHeight / 2;
    }
    if (this.isInSight(chosen)) this.placeMarker();
    else this.show(chosen.start - this.span / 2, this.span);
  },

  placeMarker() {
    const marker = byId("marker");
    marker.hidden = !chosen || !this.isInSight(chosen);
    if (marker.hidden) return;
    const { left, size } = this.extentOf(chosen);
    marker.style.inset = `${this.topOf(chosen)}px auto auto ${left}px`;
    marker.style.width = `${size}px`;
    marker.style.height = `${this.BAR - 1}px`;
  },

  extentOf(row) {
    const scale = this.width / this.span;
    const left = Math.max(-1, Math.floor((row.start - this.from) * scale));
    const right = Math.min(this.width + 1, (row.start + row.ns - this.from) * scale);
    const gap = right - left > 4 ? 1 : 0;
    const least = row.isError || !row.isCall ? 2 : 1;
    return { left, size: Math.max(right - left - gap, least) };
  },

  draw() {
    if (!byId("time").open) return;
    const { clientWidth: width, clientHeight: height, scrollTop } = this.box;
    this.width = width;
    this.canvas.width = width * devicePixelRatio;
    this.canvas.height = height * devicePixelRatio;
    Object.assign(this.canvas.style, { width: `${width}px`, height: `${height}px` });
    byId("lanes").style.height = `${Math.max(0, this.height - height)}px`;
    const style = getComputedStyle(document.body);
    const names = ["back", "panel", "rule", "text", "dim", ...Object.values(this.COLOURS)];
    this.colours = Object.fromEntries(names.map((it) => [it, style.getPropertyValue(`--${it}`)]));
    const pen = this.canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px system-ui, sans-serif";
    for (const lane of this.lanes) {
      const top = lane.top - scrollTop;
      if (top > height || top + this.TITLE + lane.levels.length * this.BAR < 0) continue;
      pen.fillStyle = this.colours.rule;
      pen.fillRect(0, top, width, 1);
      pen.fillStyle = this.colours.text;
      pen.fillText(lane.name, 12, top + 13);
      lane.levels.forEach((level, index) => {
        this.drawLevel(pen, level, top + this.TITLE + index * this.BAR);
      });
    }
    this.drawAxis(pen);
    this.placeMarker();
  },

  // Errors go on top, so that one among thousands of calls still shows.
  drawLevel(pen, level, y) {
    for (const errors of [false, true]) {
      let coveredUntil = -Infinity;
      for (const row of level) {
        const isCovered = row.start + row.ns < coveredUntil;
        if (isCovered || !row.matches || row.isError !== errors || !this.isInSight(row)) continue;
        const { left, size } = this.extentOf(row);
        this.drawBar(pen, row, left, y, size);
        coveredUntil = this.from + ((left + size) * this.span) / this.width;
      }
    }
  },

  drawBar(pen, row, left, y, size) {
    pen.fillStyle = this.colours[this.COLOURS[row.status]] ?? this.hueOf(row.name);
    pen.fillRect(left, y, size, this.BAR - 1);
    if (size <= 36) return;
    pen.fillStyle = row.isError ? this.colours.back : "#14181f";
    const label = shortName(row.name) + row.details.slice(0, 200);
    pen.fillText(label.slice(0, size / 6.5), left + 4, y + 11, size - 6);
  },

  // From green to blue, since the warm colours are kept for trouble.
  hueOf(name) {
    if (!this.hues.has(name)) {
      this.hues.set(name, `hsl(${80 + ((this.hues.size * 67) % 160)} 48% 72%)`);
    }
    return this.hues.get(name);
  },

  drawAxis(pen) {
    pen.fillStyle = this.colours.panel;
    pen.fillRect(0, 0, this.width, this.AXIS);
    pen.fillStyle = this.colours.dim;
    const least = (this.span * 110) / this.width;
    const power = Math.floor(Math.log10(least));
    const step = [1, 2, 5, 10].find((factor) => factor * 10 ** power >= least) * 10 ** power;
    const [size, unit] = [[9, "s"], [6, "ms"]].find(([it]) => this.whole >= 10 ** it) ?? [3, "µs"];
    const end = this.from + this.span;
    for (let tick = Math.ceil(this.from / step) * step; tick < end; tick += step) {
      const x = Math.floor(((tick - this.from) * this.width) / this.span);
      pen.fillRect(x, this.AXIS - 14, 1, 14);
      pen.fillText(`${(tick / 10 ** size).toFixed(Math.max(0, size - power))} ${unit}`, x + 4, 14);
    }
  },
};
