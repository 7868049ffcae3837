// A cell is an op, a feed or a group of cells; graph_page.py gives their fields. A group's
// elements are made when it first opens. Names reach the page as text nodes only.
const byId = (id) => document.getElementById(id);
const { root, inputs, totals } = JSON.parse(byId("graph").textContent);
const viewport = new Viewport(byId("viewport"), byId("canvas"));
const READABLE_SCALE = 0.8;
const MANY_ROWS = 8;

const groups = [];
const opsByName = new Map();
let selected = null;
let matches = [];

function index(group) {
  groups.push(group);
  for (const cell of group.cells) {
    cell.parent = group;
    if (cell.cells) index(cell);
    if (cell.kind === "op") opsByName.set(cell.name, Object.assign(cell, { readers: new Set() }));
  }
}

const producer = (value) => opsByName.get(value.split(".")[0]);
const producers = (cell) => (cell.operands ?? cell.values).map(producer).filter(Boolean);
const ancestors = (cell) => (cell.parent ? [...ancestors(cell.parent), cell.parent] : []);
/** The cell itself, or the closed group that hides it. */
const standIn = (cell) => ancestors(cell).find((group) => !group.open) ?? cell;

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function button(className, onclick, ...children) {
  return Object.assign(element("button", className, ...children), { onclick });
}

// Boxes and edges

function makeBox(cell) {
  const muted = (text) => element("span", "muted", text);
  if (cell.cells) {
    const title = element("b", "", cell.title);
    cell.face = button("heading", () => toggle(cell), title, muted(cell.summary));
    cell.face.ariaExpanded = false;
  } else if (cell.kind === "feed") {
    const lines = cell.lines.map((line) => element("span", "", line));
    cell.face = button("card feed", () => select(cell), ...lines);
  } else {
    const [type, place] = cell.lines;
    const lines = [element("b", "", cell.op, muted(` ${cell.name}`)), element("span", "type", type)];
    // A module of one op has no group, so the op bears its name.
    const around = ancestors(cell).findLast((group) => group.kind === "module")?.title ?? "";
    const module = cell.module.slice(around.length).replace(/^\./, "");
    lines.push(muted(module ? `${module} · ${place}` : place));
    cell.face = button(cell.isOutput ? "card op output" : "card op", () => select(cell), ...lines);
  }
  cell.box = cell.cells ? element("div", `group ${cell.kind}`, cell.face) : cell.face;
  cell.box.style.gridArea = `${cell.row + 1} / ${cell.column + 1}`;
  return cell.box;
}

function makeGrid(group) {
  const svgElement = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const svg = svgElement("svg");
  group.paths = group.edges.map(([source]) => {
    const path = svg.appendChild(svgElement("path"));
    path.setAttribute("class", group.cells[source].kind === "feed" ? "edge faint" : "edge");
    return path;
  });
  group.grid = element("div", "grid", svg, ...group.cells.map(makeBox));
  group.grid.style.gridTemplateColumns = `repeat(${group.columns}, max-content)`;
  group.box.append(group.grid);
}

/** The outline of each edge, measured from the grid as the browser has sized it. */
function traceEdges(group) {
  const style = getComputedStyle(group.grid);
  const [columnGap, rowGap] = [style.columnGap, style.rowGap].map(parseFloat);
  const tracks = (sizes, gap, share) => {
    let end = -gap;
    return sizes.split(" ").map(parseFloat).map((size) => (end += gap + size) - size * share);
  };
  const centres = tracks(style.gridTemplateColumns, columnGap, 0.5);
  const tops = tracks(style.gridTemplateRows, rowGap, 1);
  const bend = (from, to, row) => {
    const [x, top, middle] = [centres[to], tops[row] - rowGap, tops[row] - rowGap / 2 - 3];
    return `V${top}C${centres[from]} ${middle} ${x} ${middle} ${x} ${tops[row] - 6}`;
  };
  return group.edges.map(([source, target, via]) => {
    const [start, end] = [group.cells[source], group.cells[target]];
    const leave = via === start.column ? "" : bend(start.column, via, start.row + 1);
    const arrive = `${bend(via, end.column, end.row)}V${tops[end.row]}`;
    return `M${centres[start.column]} ${tops[start.row] + start.box.offsetHeight}${leave}${arrive}`;
  });
}

/** Parents must come before their children in `changed`. */
function setOpen(changed, open) {
  for (const group of changed) {
    if (open && !group.grid) makeGrid(group);
    group.open = open;
    if (group.grid) group.grid.hidden = !open;
    if (group.face) group.face.ariaExpanded = open;
  }
  const shown = groups.filter((group) => group.open && standIn(group) === group);
  // Measure everything before changing anything, or the browser lays out once for each group.
  const traced = shown.map(traceEdges);
  shown.forEach((group, g) => group.paths.forEach((path, p) => path.setAttribute("d", traced[g][p])));
  highlight();
}

/** The group, and as long as there is just one thing to open inside, that too. */
function withOnlyChildren(group) {
  const children = group.cells.filter((cell) => cell.kind !== "feed");
  return children.length === 1 && children[0].cells ? [group, ...withOnlyChildren(children[0])] : [group];
}

function toggle(group) {
  viewport.holding(group.face, () => setOpen(withOnlyChildren(group), !group.open));
}

function collapseAll() {
  setOpen(groups, false);
  // Folded, a call that is most of the graph would leave nothing to see.
  const main = groups.find((group) => group.kind === "call" && group.size > root.size / 2);
  const opened = main ? [...ancestors(main), ...withOnlyChildren(main)] : [];
  setOpen([...withOnlyChildren(root), ...opened], true);
  viewport.fit(READABLE_SCALE);
}

// Selection and search

function highlight() {
  const mark = (name, elements) => {
    for (const each of document.querySelectorAll(`.${name}`)) each.classList.remove(name);
    for (const each of elements) each?.classList.add(name);
  };
  const faces = (cells) => cells.map((cell) => standIn(cell).face);
  const touches = (group, edge) => edge.slice(0, 2).some((end) => group.cells[end] === selected);
  const parent = selected?.parent;
  mark("match", faces(matches));
  mark("related", selected ? faces([...producers(selected), ...(selected.readers ?? [])]) : []);
  mark("selected", selected ? faces([selected]) : []);
  mark("lit", parent?.paths.filter((_, i) => touches(parent, parent.edges[i])) ?? []);
}

function describe(cell) {
  const code = (text) => element("code", "", text);
  const link = (value) => {
    const op = producer(value);
    if (!op) return code(`${value} ${inputs[value]}`);
    return button("", () => reveal(op), `${value} ${op.op}`);
  };
  const section = (title, rows) => {
    const heading = element("h3", "", rows.length > MANY_ROWS ? `${title} (${rows.length})` : title);
    return rows.length ? element("section", "", heading, element("div", "", ...rows)) : "";
  };
  if (cell.kind === "feed") {
    return [element("h2", "", "From outside the group"), section("Values", cell.values.map(link))];
  }
  const texts = (...lines) => lines.filter(Boolean).map(code);
  const results = cell.results.map(([dtype, shape]) => code(`${dtype} ${shape}`));
  return [
    element("h2", "", `${cell.op} ${cell.name}`),
    cell.isOutput ? element("span", "muted", "An output of the graph") : "",
    section("Dtype and shape", results),
    section("Module", texts(cell.module)),
    section("Source", texts(cell.place, cell.code)),
    section("Arguments", texts(cell.arguments)),
    section("Reads", cell.operands.map(link)),
    section("Read by", [...cell.readers].map((reader) => link(reader.name))),
  ];
}

function select(cell) {
  selected = cell;
  byId("details").hidden = !cell;
  byId("details").replaceChildren(...(cell ? describe(cell) : []));
  const position = matches.indexOf(cell) + 1;
  const count = matches.length.toLocaleString("en");
  const found = position ? `${position} of ${count}` : `${count} found${matches.length ? "; press Enter" : ""}`;
  byId("found").textContent = byId("search").value.trim() ? found : "";
  highlight();
}

function reveal(op) {
  setOpen(ancestors(op), true);
  select(op);
  viewport.centre(op.face);
}

function search() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const fits = (op) => {
    op.text ??= [op.op, op.module, op.place, ...op.results.flat()].join(" ").toLowerCase();
    return words.every((word) => word === op.name || op.text.includes(word));
  };
  matches = words.length ? [...opsByName.values()].filter(fits) : [];
  select(null);
}

function stepThroughMatches(backwards) {
  const at = matches.indexOf(selected);
  const next = matches.at(backwards ? Math.max(at, 0) - 1 : (at + 1) % matches.length);
  if (next) reveal(next);
}

index(root);
for (const op of opsByName.values()) for (const source of producers(op)) source.readers.add(op);
root.box = byId("canvas");
byId("totals").textContent = totals;
byId("search").oninput = search;
byId("search").onkeydown = (event) => {
  if (event.key === "Enter") stepThroughMatches(event.shiftKey);
};
byId("expand").onclick = () => {
  setOpen(groups, true);
  viewport.fit(READABLE_SCALE);
};
byId("collapse").onclick = collapseAll;
byId("zoom-in").onclick = () => viewport.zoom(1.25);
byId("zoom-out").onclick = () => viewport.zoom(0.8);
byId("fit").onclick = () => viewport.fit();
byId("viewport").onclick = (event) => {
  if (event.target.matches(".grid, .group, #canvas")) select(null);
};
// The Tab key may reach a box that is out of view.
byId("canvas").addEventListener("focusin", ({ target }) => {
  if (target.matches(":focus-visible")) viewport.centre(target);
});
addEventListener("keydown", (event) => {
  if (event.key === "Escape") select(null);
});
collapseAll();
