// The state's fields and the observation as tables.

const OPEN_CELLS = 2048; // a larger group starts folded
const OPEN_TABLES = 4; // and so does one with more tables
const MOST_CELLS = 16384; // of one group; a browser takes seconds to lay out many more

class Cell {
  constructor(node, field, index) {
    Object.assign(this, { node, field, index });
    this.dot = field.dtype === "bool" && field.shape.length > 0 && !field.names.length;
    // Room for the longest value from the start, so that columns hold still during play.
    field.width ??= this.dot ? 1 : widest(field);
    node.style.minWidth = `${field.width}ch`;
    const plot = { bubbles: true, detail: [field, index] };
    node.onclick = () => node.dispatchEvent(new CustomEvent("plot", plot));
  }

  show(frame, earlier, exact) {
    const { node, field, index } = this;
    const value = field.at(frame, index);
    setText(node, this.dot ? (value ? "●" : "·") : field.describe(value, exact));
    node.classList.toggle("zero", value == 0); // not ===, since it may be a BigInt
    node.classList.toggle("changed", !Object.is(value, field.at(earlier, index)));
  }
}

function widest(field) {
  if (field.real) return "-0.000123456".length;
  let [least, most] = [field.values[0], field.values[0]];
  for (let index = 1; index < field.values.length; index++) {
    const value = field.values[index];
    if (value < least) least = value;
    if (value > most) most = value;
  }
  const named = field.names.slice(0, Number(most) + 1);
  const texts = [field.describe(least), field.describe(most), ...named];
  return Math.max(...texts.map((text) => text.length));
}

function isEverUsed([field, index]) {
  for (let frame = 0; frame < field.count; frame++) if (field.at(frame, index) != 0) return true;
  return false;
}

/** A heading that may break after each dot. An empty one is a plain cell. */
function heading(label, scope) {
  if (!label) return element("td");
  const parts = label.split(/(?<=\.)/).flatMap((part) => [part, element("wbr")]);
  return Object.assign(element("th", ...parts.slice(0, -1)), { scope });
}

/** The plan's table of that number, with up to `room` cells, and how many values it stands for. */
function buildTable(plan, number, room) {
  const columns = range(Math.min(plan.columns, MOST_CELLS));
  const table = element("table");
  if (plan.columnLabel) {
    const labels = ["", ...columns.map(plan.columnLabel)];
    table.createTHead().append(element("tr", ...labels.map((label) => heading(label, "col"))));
  }
  const body = table.createTBody();
  const cells = [];
  let vacant = 0;
  for (let row = 0; row < plan.rows && cells.length < room; row++) {
    const places = columns
      .map((column) => plan.cell(number, row, column))
      .filter(([field, index]) => index < field.size);
    if (plan.hasSlots && !places.some(isEverUsed)) {
      vacant += places.length;
      continue;
    }
    const line = body.appendChild(element("tr", heading(plan.rowLabel(row), "row")));
    for (const place of places) cells.push(new Cell(line.insertCell(), ...place));
  }
  return { table, cells, vacant };
}

/** A table that is too wide scrolls by itself, beside its labels, and the keyboard can reach it. */
function scroller(table, label) {
  const box = Object.assign(element("div", table), { className: "scroller", ariaLabel: label });
  box.setAttribute("role", "group");
  const update = () => (box.tabIndex = box.scrollWidth > box.clientWidth ? 0 : -1);
  const observer = new ResizeObserver(update);
  for (const node of [box, table]) observer.observe(node);
  return box;
}

/** Puts a group's tables in `parent`, as far as MOST_CELLS allows, and returns their cells. */
function buildGroup(parent, fields, name, plan) {
  const box = Object.assign(element("div"), { className: "tables" });
  const cells = [];
  let vacant = 0;
  for (let number = 0; number < product(plan.axes) && cells.length < MOST_CELLS; number++) {
    const built = buildTable(plan, number, MOST_CELLS - cells.length);
    const label = name + (plan.tableLabel ?? indexLabel)(number, plan.axes);
    const caption = plan.axes.length ? [element("figcaption", label)] : [];
    box.append(element("figure", ...caption, scroller(built.table, label)));
    cells.push(...built.cells);
    vacant += built.vacant;
  }
  const [covered, total] = [cells.length + vacant, fields[0].size * fields.length];
  if (covered < total) {
    parent.append(element("p", `The first ${counted(covered)} of ${counted(total)} values.`));
  }
  if (vacant) parent.append(element("p", "Rows that stay zero are left out."));
  parent.append(box);
  return cells;
}

/** A section that folds. Its tables are built when it is first seen open. */
function groupView(parent, fields) {
  const { shape, size } = fields[0];
  const name = shape.length ? commonName(fields) : "values";
  const summary = element("summary", name, element("small", shape.join(" × ")));
  const details = parent.appendChild(element("details", summary));
  const plan = planFor(fields, name);
  details.open = size * fields.length <= OPEN_CELLS && product(plan.axes) <= OPEN_TABLES;
  let cells;
  let latest;

  function show(...moment) {
    latest = moment;
    if (!details.open) return;
    cells ??= buildGroup(details, fields, name, plan);
    for (const cell of cells) cell.show(...moment);
  }

  details.addEventListener("toggle", () => show(...latest));
  return show;
}

/** Marks what differs from the frame that `earlier` gives, if that is in the same episode. */
function fieldsView(parent, fields, episodeAt, earlier) {
  const groups = groupFields(fields).map((group) => groupView(parent, group));
  return (frame) => {
    const other = earlier(frame) >= episodeAt(frame).first ? earlier(frame) : frame;
    for (const show of groups) show(frame, other, byId("exact").checked);
  };
}

function stateView({ state, episodeAt }) {
  return fieldsView(byId("state"), state, episodeAt, (frame) => frame - 1);
}

/** Players who take turns each see from their own side, so each is compared with itself. */
function observationView({ observation, mover, episodeAt }) {
  const lastTurn = (frame) => (frame ? mover.values.lastIndexOf(mover.at(frame), frame - 1) : -1);
  const earlier = mover ? lastTurn : (frame) => frame - 1;
  const show = fieldsView(byId("observation"), observation, episodeAt, earlier);
  byId("since").textContent = mover ? "changed since its last turn" : "changed in this step";
  return (frame) => {
    const whose = mover ? ` for ${episodeAt(frame).players[mover.at(frame)]}` : "";
    setText(byId("observer"), `Observation${whose}`);
    show(frame);
  };
}
