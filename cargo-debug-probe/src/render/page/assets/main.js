// Ties the parts together. The address holds the search and the chosen row, so that a reload keeps
// them, and Back returns from a link.

let chosen = null;

function choose(row, line) {
  if (!row) return;
  chosen = row;
  tree.showChosen();
  timeline.showChosen();
  details.show(row, line);
  saveAddress(line);
}

function applySearch() {
  search.apply();
  tree.overrides.clear();
  tree.revealed.clear();
  tree.relist();
  timeline.draw();
}

function searchChanged() {
  applySearch();
  const next = search.isOn && !chosen?.matches ? search.matches[0] : chosen;
  if (next) return choose(next);
  chosen = null;
  timeline.placeMarker();
  details.show(null);
  saveAddress();
}

function saveAddress(line) {
  const state = new URLSearchParams();
  if (chosen) state.set("row", chosen.id);
  if (line) state.set("line", line);
  if (search.box.value) state.set("search", search.box.value);
  if (search.errorsOnly.checked) state.set("errors", "only");
  history.replaceState(null, "", `#${state}`);
}

// A link names only a row, and leaves the search as it is.
function followAddress() {
  const state = new URLSearchParams(location.hash.slice(1));
  search.box.value = state.get("search") ?? search.box.value;
  search.errorsOnly.checked ||= state.has("errors");
  applySearch();
  details.show(null);
  choose(rows[state.get("row") ?? run.focus], Number(state.get("line")));
}

// The panes stand side by side, or in a narrow window one above the other.
function startSplitter() {
  const splitter = byId("splitter");
  const main = splitter.parentElement;
  const isStacked = () => getComputedStyle(main).flexDirection === "column";
  const shareFrom = ({ clientX, clientY }) => {
    const { right, bottom, width, height } = main.getBoundingClientRect();
    return isStacked() ? (bottom - clientY) / height : (right - clientX) / width;
  };
  const resize = (share) => {
    details.box.style.flexBasis = `${100 * Math.max(0.1, Math.min(0.9, share))}%`;
  };
  splitter.addEventListener("pointerdown", (event) => {
    event.preventDefault();
    splitter.setPointerCapture(event.pointerId);
  });
  splitter.addEventListener("pointermove", (event) => {
    if (splitter.hasPointerCapture(event.pointerId)) resize(shareFrom(event));
  });
  splitter.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: 0.05, ArrowUp: 0.05, ArrowRight: -0.05, ArrowDown: -0.05 }[event.key];
    const { left, top } = details.box.getBoundingClientRect();
    if (step) resize(shareFrom({ clientX: left, clientY: top }) + step);
  });
}

function start() {
  document.title = `${run.title} – debug-probe`;
  byId("title").textContent = run.title;
  byId("facts").textContent = run.facts;
  byId("warnings").textContent = run.warnings.join("\n");
  linkRows();
  // Where something went wrong, only the way to it is open.
  if (run.focus !== null) for (const row of rows) row.isCollapsed = true;
  for (const part of [summary, search, tree, timeline]) part.start();
  startSplitter();
  addEventListener("hashchange", followAddress);
  followAddress();
}

start();
