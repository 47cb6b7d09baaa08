// How fields are arranged in tables.

const ROW_LENGTH = 16; // of an array with one axis

/** Scalars go together, and so do the members of an array of structs. */
function groupFields(fields) {
  const groups = new Map([["", []]]);
  for (const field of fields) {
    const key = field.shape.length ? `${field.name.split(".")[0]} ${field.shape}` : "";
    groups.set(key, [...(groups.get(key) ?? []), field]);
  }
  return [...groups.values()].filter((group) => group.length);
}

function commonName(fields) {
  const [first, ...others] = fields.map((field) => field.name.split("."));
  const end = first.findIndex((part, index) => others.some((parts) => parts[index] !== part));
  return first.slice(0, end < 0 ? undefined : end).join(".");
}

/** "[1, 0]" for the table of that number, where the tables have the axes `shape`. */
function indexLabel(number, shape) {
  return shape.length ? `[${unravel(number, shape).join(", ")}]` : "";
}

// A plan says how to lay out a group: the axes that its tables have, the number of rows and columns
// in each, their labels, and `cell`, which gives a field and an index into it. With `hasSlots`, a row
// of zeros is taken for a vacant slot.

function scalarsPlan(fields) {
  return {
    axes: [],
    rows: fields.length,
    columns: 1,
    rowLabel: (row) => fields[row].name,
    cell: (_, row) => [fields[row], 0],
  };
}

function structsPlan(fields, name) {
  const rows = fields[0].shape.at(-1);
  return {
    axes: fields[0].shape.slice(0, -1),
    rows,
    columns: fields.length,
    rowLabel: String,
    hasSlots: rows > 8,
    columnLabel: (column) => fields[column].name.slice(name.length + 1),
    cell: (table, row, column) => [fields[column], table * rows + row],
  };
}

function arrayPlan(field) {
  const flat = field.shape.length === 1;
  const columns = flat ? Math.min(field.size, ROW_LENGTH) : field.shape.at(-1);
  const rows = flat ? Math.ceil(field.size / columns) : field.shape.at(-2);
  return {
    axes: field.shape.slice(0, -2),
    rows,
    columns,
    rowLabel: (row) => (flat ? (rows > 1 ? String(row * columns) : "") : String(row)),
    columnLabel: String,
    cell: (table, row, column) => [field, (table * rows + row) * columns + column],
  };
}

/** A table for each index along the last of three axes. */
function planesPlan(field) {
  const [rows, columns, planes] = field.shape;
  return {
    axes: [planes],
    rows,
    columns,
    tableLabel: (table) => `[:, :, ${table}]`,
    rowLabel: String,
    columnLabel: String,
    cell: (table, row, column) => [field, (row * columns + column) * planes + table],
  };
}

function planFor(fields, name) {
  if (!fields[0].shape.length) return scalarsPlan(fields);
  if (fields.length > 1) return structsPlan(fields, name);
  return fields[0].hasPlanesLast ? planesPlan(fields[0]) : arrayPlan(fields[0]);
}
