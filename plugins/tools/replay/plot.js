// One number over time, with its extremes. The reward and the return have a line for each player.

function plotView(recording, player) {
  const { returns, reward, action, state, observation, frames, episodeAt } = recording;
  const fields = [returns, reward, action, ...state, ...observation];
  const menu = byId("plotted");
  menu.append(...fields.map((field) => element("option", field.name)));
  let lines;

  function draw() {
    const field = fields[menu.selectedIndex];
    const indices = isPerPlayer(field) ? range(field.size) : [chosenIndex(field.shape)];
    // A reset has no action or reward, though the recording holds zeros there.
    const hasGaps = field === reward || field === action;
    lines = indices.map((index) => ({ field, index, hasGaps, isPlayers: isPerPlayer(field) }));
    drawLines(recording, lines);
  }

  function choose(field, index) {
    menu.selectedIndex = fields.indexOf(field);
    offerIndices(isPerPlayer(field) ? [] : field.shape, index);
    draw();
  }

  function show(frame) {
    byId("cursor").style.left = percent(frame / Math.max(frames - 1, 1));
    const texts = lines.map(({ field, index, hasGaps }) =>
      hasGaps && recording.reset.at(frame) ? "–" : field.text(frame, index, true),
    );
    const { players } = episodeAt(frame);
    const named = texts.map((text, player) => `${players[player]} ${text}`);
    setText(byId("now"), texts.length > 1 ? named.join(", ") : texts[0]);
  }

  const isPerPlayer = (field) => field === returns || field === reward;
  const thenShow = (change) => (event) => {
    change(event);
    show(player.frame);
  };
  menu.onchange = thenShow(() => choose(fields[menu.selectedIndex], 0));
  byId("indices").oninput = thenShow(draw);
  document.addEventListener("plot", thenShow(({ detail }) => choose(...detail)));
  byId("plot").onclick = ({ target, clientX }) => {
    const { left, width } = byId("plot").getBoundingClientRect();
    const nearest = Math.round(((clientX - left) / width) * (frames - 1));
    player.go(Number(target.dataset.frame ?? nearest)); // a pixel may hold many frames
  };
  choose(returns, 0);
  return show;
}

const percent = (share) => `${100 * share}%`;

/** A box for each axis of an array, set to the element of that number. */
function offerIndices(shape, number) {
  const boxes = unravel(number, shape).map((value, axis) => {
    const limits = { min: 0, max: shape[axis] - 1, required: true };
    const ariaLabel = `Index along axis ${axis}`;
    return Object.assign(element("input"), { type: "number", ...limits, value, ariaLabel });
  });
  byId("indices").replaceChildren(...boxes);
}

/** The number of the element that the boxes give, or of the nearest that there is. */
function chosenIndex(shape) {
  return shape.reduce((number, length, axis) => {
    const typed = Math.round(byId("indices").children[axis].valueAsNumber) || 0;
    return number * length + Math.max(0, Math.min(typed, length - 1));
  }, 0);
}

/** Those that can be drawn. `value` is exact, and may be a BigInt. */
function pointsOf({ frames, reset }, { field, index, hasGaps }) {
  return range(frames)
    .map((frame) => ({ field, frame, value: field.at(frame, index) }))
    .filter(({ frame, value }) => Number.isFinite(Number(value)) && !(hasGaps && reset.at(frame)));
}

function drawLines(recording, lines) {
  const { frames, starts, reset, episodeAt } = recording;
  const series = lines.map((line) => pointsOf(recording, line));
  const all = series.flat();
  const least = all.reduce((a, b) => (b.value < a.value ? b : a), all[0]);
  const greatest = all.reduce((a, b) => (b.value > a.value ? b : a), all[0]);
  const [low, high] = [Number(least?.value), Number(greatest?.value)];
  const y = (value) => (high > low ? (high - Number(value)) / (high - low) : 0.5);
  const width = Math.max(frames - 1, 1);

  function trace(points) {
    const joins = (frame, i) => !reset.at(frame) && points[i - 1]?.frame === frame - 1;
    // "h0" makes a dot of a point that stands alone.
    const piece = ({ frame, value }, i) =>
      joins(frame, i) ? `L${frame} ${y(value)}` : `M${frame} ${y(value)}h0`;
    return points.map(piece).join("");
  }

  const zero = low < 0 && high > 0 ? `M0 ${y(0)}H${width}` : "";
  const borders = starts.length <= 50 ? starts.map((frame) => `M${frame} 0V1`).join("") : "";
  // A player may have another colour in each episode. An edge lets white show on white.
  const paths = lines.map(({ index, isPlayers }, line) => {
    const colourAt = ({ frame }) => (isPlayers ? episodeAt(frame).colours[index] : "plain");
    return [...new Set(series[line].map(colourAt))].flatMap((colour) => {
      const course = trace(series[line].filter((point) => colourAt(point) === colour));
      return [path(`edge ${colour}`, course), path(`line ${colour}`, course)];
    });
  });
  const svg = byId("plot").firstElementChild;
  svg.setAttribute("viewBox", `0 0 ${width} 1`);
  svg.replaceChildren(path("axis", zero + borders), ...paths.reverse().flat());
  for (const [name, point] of Object.entries({ least, greatest })) {
    const varies = point && least.value !== greatest.value;
    markExtreme(name, point, varies && [point.frame / width, y(point.value)]);
  }
}

function path(className, d) {
  const made = document.createElementNS(byId("plot").firstElementChild.namespaceURI, "path");
  made.setAttribute("class", className);
  made.setAttribute("d", d);
  return made;
}

function markExtreme(name, point, place) {
  const [link, mark] = [byId(name), byId(`${name}-mark`)];
  link.hidden = mark.hidden = !place;
  if (!place) return;
  const { field, frame, value } = point;
  link.textContent = `${name} ${field.describe(value)} at frame ${frame}`;
  link.href = linkTo(frame);
  mark.dataset.frame = frame;
  [mark.style.left, mark.style.top] = place.map(percent);
}
