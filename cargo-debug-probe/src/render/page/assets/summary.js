// What went wrong: the failure, the suspects, and every other error of the run.
const summary = {
  TROUBLES_LISTED: 8,
  STATUS_ORDER: ["panicked", "open", "failed", "alarm"],

  start() {
    const parts = run.verdict ? this.verdict(run.verdict) : [];
    const groups = this.troubleGroups();
    if (groups.length > 0) parts.push(this.troubles(groups));
    byId("summary").append(...parts);
  },

  verdict({ failure, suspects, notes }) {
    const item = ({ function: name, at, reason, row }) =>
      element(
        "li",
        "",
        element("code", "", linkTo(rows[row], name), "  ", element("span", "dim", at)),
        element("div", "", reason),
      );
    return [
      Object.assign(element("pre", "", failure), { id: "failure" }),
      Object.assign(element("p", "", notes), { id: "notes" }),
      Object.assign(element("ol", "", ...suspects.map(item)), { id: "suspects" }),
    ];
  },

  // The rows in which an error began, by what they say. The gravest come first.
  troubleGroups() {
    const groups = new Map();
    for (const row of rows) {
      if (!row.isError || row.passesOn) continue;
      const key = `${row.name}\n${this.wordsOf(row)}`;
      if (!groups.has(key)) groups.set(key, { first: row, times: 0 });
      groups.get(key).times += 1;
    }
    const gravity = (group) => this.STATUS_ORDER.indexOf(group.first.status);
    return [...groups.values()].sort((a, b) => gravity(a) - gravity(b) || b.times - a.times);
  },

  wordsOf: (row) => (row.isCall ? row.result : row.details.trim()),

  troubles(groups) {
    const item = ({ first, times }) =>
      element(
        "li",
        first.status,
        element(
          "code",
          "",
          `${times}× `,
          linkTo(first, shortName(first.name)),
          element("span", "result", ` ${clip(this.wordsOf(first), 200)}`),
        ),
      );
    const listed = groups.slice(0, this.TROUBLES_LISTED).map(item);
    const unlisted = groups.length - listed.length;
    if (unlisted > 0) listed.push(element("li", "dim", `and ${unlisted} more: tick "errors only"`));
    const all = groups.reduce((sum, { times }) => sum + times, 0);
    const title = `${count(all, "error or hang", "errors and hangs")} in the run`;
    const box = element("details", "", element("summary", "", title), element("ul", "", ...listed));
    // Beside a list of suspects, errors that the program dealt with would only distract.
    return Object.assign(box, { id: "troubles", open: (run.verdict?.suspects.length ?? 0) < 3 });
  },
};
