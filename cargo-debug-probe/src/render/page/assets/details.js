// The chosen row in full: its source with the values, where each came from, and its callers.
const details = {
  CALLERS_LISTED: 30,
  box: byId("details"),

  // `line` is a line of the source to point at.
  show(row, line) {
    if (!row) {
      this.box.replaceChildren(element("p", "dim", "Choose a row, or a bar of the timeline."));
      return;
    }
    // A value, a branch or an event is shown on its line in its call.
    const call = row.isCall ? row : row.parent;
    const telling = run.verdict?.suspects.find((it) => it.row === call?.id)?.lines ?? [];
    const pointed = line || (row.isCall ? this.panicLine(call) : lineOf(row.at));
    const title = row.isCall ? `${row.name}#${row.number}` : row.name;
    const parts = [
      element("h2", "", title),
      element("code", "dim", row.at),
      call && this.source(call, pointed, telling),
      this.facts(row),
      this.callers(row),
    ];
    this.box.replaceChildren(...parts.filter(Boolean));
    this.box.scrollTop = 0;
    const inView = byId(`line-${pointed || telling[0]}`);
    if (inView?.getBoundingClientRect().bottom > this.box.getBoundingClientRect().bottom) {
      inView.scrollIntoView({ block: "center" });
    }
  },

  // The line at which a panic began, if that is in the call's own file.
  panicLine(call) {
    const fileOf = (place) => place?.slice(0, place.lastIndexOf(":"));
    return fileOf(call.panicAt) === fileOf(call.at) ? lineOf(call.panicAt) : 0;
  },

  source(call, pointed, telling) {
    const listing = run.calls[call.id];
    if (!listing) return this.referral("There was no room here for this call's source.", call);
    const indents = listing.lines.map(([, text]) => run.texts[text].search(/\S/));
    const indent = Math.min(...indents.filter((width) => width >= 0));
    const lines = listing.lines.map(([number, text, mayHaveRun, notes]) => {
      const code = element("code", "", ...search.highlighted(run.texts[text].slice(indent)));
      const body = element("span", "body", code, ...notes.map((it) => this.note(it, call)));
      const line = element("div", "line", element("span", "number", `${number}`), body);
      line.id = `line-${number}`;
      line.classList.toggle("skipped", !mayHaveRun);
      line.classList.toggle("telling", telling.includes(number));
      line.classList.toggle("pointed", number === pointed);
      line.classList.toggle("panicked", number === this.panicLine(call));
      return line;
    });
    const remarks = listing.remarks.map((text) => run.texts[text]);
    remarks.push("Click an underlined value to see where it came from. Pale lines did not run.");
    const source = Object.assign(element("div", "", ...lines), { id: "source" });
    return element("div", "", source, ...remarks.map((remark) => element("p", "dim", remark)));
  },

  note([text, lead], call) {
    const words = search.highlighted(run.texts[text]);
    if (!lead) return element("span", "note", ...words);
    if ("row" in lead) {
      return Object.assign(linkTo(rows[lead.row], run.texts[text]), { className: "note" });
    }
    const button = element("button", lead.origin ? "note followed" : "note", ...words);
    let shown = null;
    button.setAttribute("aria-expanded", false);
    button.addEventListener("click", () => {
      shown?.remove();
      shown = shown ? null : element("div", "origin", this.origin(lead, call));
      button.setAttribute("aria-expanded", shown !== null);
      if (!shown) return;
      button.closest(".line").after(shown);
      shown.scrollIntoView({ block: "nearest" });
      button.scrollIntoView({ block: "nearest" });
    });
    return button;
  },

  origin({ origin, unfollowed }, call) {
    if (!origin) {
      const flag = ` --origin ${this.quoted(run.texts[unfollowed])}`;
      return this.referral("This page does not have the origin of that value.", call, flag);
    }
    const list = element("ul", "", ...this.trail(origin.hops, 0));
    if (origin.isCut) {
      list.append(element("li", "dim", "The trail goes on. Follow a link, and click the value."));
    }
    return list;
  },

  // A hop and all that explains it. A plain chain needs no indentation.
  trail(hops, index) {
    const causes = [...hops.keys()].filter((cause) => hops[cause][0] === index);
    const below = causes.flatMap((cause) => this.trail(hops, cause));
    const item = this.hop(hops[index]);
    if (causes.length <= 1) return [item, ...below];
    item.append(element("ul", "", ...below));
    return [item];
  },

  hop([explains, value, how, call, row, line, source, remarks]) {
    return element(
      "li",
      "",
      explains === null ? "" : "← ",
      element("b", "", run.texts[value]),
      element("span", "dim", ` ${run.texts[how]} `),
      linkTo(rows[row], run.texts[call], line),
      element("div", "dim", `${line}: ${run.texts[source]}`),
      ...remarks.map((remark) => element("div", "dim", run.texts[remark])),
    );
  },

  // Names the command that prints what the page lacks.
  referral(reason, call, flags = "") {
    if (!run.runArgument || !call.number) {
      return element("p", "dim", "Source is shown only for one log, and a call that starts in it.");
    }
    const address = this.quoted(`${call.name}#${call.number}`);
    const command = `cargo debug-probe inspect ${address} --run ${run.runArgument}${flags}`;
    return element("p", "dim", `${reason} This prints it: `, element("code", "command", command));
  },

  quoted: (text) => `'${text.replaceAll("'", "'\\''")}'`,

  facts(row) {
    const lasted = row.status === "open" ? `at least ${duration(row.ns)}` : duration(row.ns);
    const began = `${(row.start / 1e9).toFixed(6)} s into the run`;
    const facts = [
      [row.isCall ? "arguments" : "values", row.details.trim()],
      ["result", row.result],
      ["the panic began at", row.panicAt],
      ["changed", row.changes.join("\n")],
      ["time", row.isCall ? `${began}, for ${lasted}` : began],
      ["ran in", run.lanes[row.lane]],
      ["log", `${run.files[row.file]}:${row.line}`],
    ];
    const items = facts
      .filter(([, value]) => value)
      .flatMap(([term, value]) => [
        element("dt", "", term),
        element("dd", "", ...search.highlighted(value)),
      ]);
    return element("dl", "", ...items);
  },

  callers(row) {
    const items = [];
    let callee = row;
    for (const caller of callersOf(row)) {
      if (items.length === this.CALLERS_LISTED) break;
      const link = linkTo(caller, addressOf(caller));
      const how = callee.isSpawned ? "spawned by " : "";
      items.push(element("dd", "stack", how, link, clip(caller.details, 300)));
      callee = caller;
    }
    if (items.length === 0) return null;
    const list = element("dl", "", element("dt", "", "called from"), ...items);
    return Object.assign(list, { id: "callers" });
  },
};
