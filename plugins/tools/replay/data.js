// Unpacks the recording.

const ARRAYS = {
  bool: Uint8Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
  float32: Float32Array,
  float64: Float64Array,
};

const product = (numbers) => numbers.reduce((a, b) => a * b, 1);
const range = (count) => Array.from({ length: count }, (_, index) => index);
const rounded = (real, digits) => Number(real.toPrecision(digits));

/** The indices along each axis of an array's element of that number. */
const unravel = (number, shape) =>
  shape.map((length, axis) => Math.floor(number / product(shape.slice(axis + 1))) % length);

/** A named array of `count` rows. `shape` is that of one row. */
class Field {
  names = []; // of its values, from `least`
  least = 0;
  hasPlanesLast = false;

  static async unpack({ name, dtype, shape, bytes }) {
    const binary = atob(bytes);
    const packed = new Uint8Array(binary.length);
    for (let index = 0; index < packed.length; index++) packed[index] = binary.charCodeAt(index);
    const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
    const values = new ARRAYS[dtype](await new Response(stream).arrayBuffer());
    return new Field(name, dtype, shape, values);
  }

  constructor(name, dtype, [count, ...shape], values) {
    Object.assign(this, { name, dtype, count, shape, values });
    this.size = product(shape);
    this.real = dtype.startsWith("float");
  }

  at(row, index = 0) {
    return this.values[row * this.size + index];
  }

  /** With `exact`, a real number has all of its digits, and a name has its number. */
  describe(value, exact = false) {
    const name = this.names[Number(value) - this.least];
    if (name) return exact ? `${name} (${value})` : name;
    if (this.dtype === "bool") return String(Boolean(value));
    if (!this.real) return String(value);
    if (!exact) return String(rounded(value, 6));
    if (this.dtype === "float64") return String(value);
    const shortest = range(9).map((digits) => rounded(value, digits + 1));
    return String(shortest.find((near) => Math.fround(near) === value) ?? value);
  }

  text(row, index = 0, exact = false) {
    return this.describe(this.at(row, index), exact);
  }
}

/** Flags and colours are taken to be rows, columns and planes, unless the last two make a square. */
function hasPlanesLast({ shape, dtype }) {
  if (shape.length !== 3 || (shape[0] !== shape[1] && shape[1] === shape[2])) return false;
  return dtype === "bool" || shape[2] <= 4;
}

async function unpackRecording(data) {
  const unpack = (arrays) => Promise.all(arrays.map(Field.unpack));
  const byName = async (arrays) =>
    Object.fromEntries((await unpack(arrays)).map((field) => [field.name, field]));

  const steps = await byName(data.steps);
  const state = await unpack(data.state);
  const { actions, leastAction, values } = data.legend;
  if (!steps.action.real) Object.assign(steps.action, { names: actions, least: leastAction });
  for (const [name, names] of values) state.find((field) => field.name === name).names = names;
  const observation = await unpack(data.observation);
  for (const field of observation) field.hasPlanesLast = hasPlanesLast(field);

  const frames = steps.reset.count;
  const starts = range(frames).filter((frame) => steps.reset.at(frame));
  const episodes = data.episodes.map((episode, index) => ({
    ...episode,
    number: index + 1,
    colours: coloursOf(episode.players),
    first: starts[index],
    last: (starts[index + 1] ?? frames) - 1,
  }));
  const episodeOf = episodes.flatMap((one) => Array(one.last - one.first + 1).fill(one));
  return {
    ...data,
    ...steps,
    frames,
    starts,
    episodes,
    episodeAt: (frame) => episodeOf[frame],
    returns: returnsSoFar(steps),
    state,
    observation,
    pictures: data.pictures && { ...data.pictures, ...(await byName(data.pictures.arrays)) },
  };
}

function returnsSoFar({ reward, reset }) {
  const players = reward.size;
  const sums = Float64Array.from(reward.values);
  for (let index = players; index < sums.length; index++) {
    if (!reset.at(Math.floor(index / players))) sums[index] += sums[index - players];
  }
  return new Field("return", "float64", [reward.count, players], sums);
}
