// Where the frame stands in its episode, and the step that led to it.

function positionView({ frames, episodes, episodeAt, tick, reset, terminated, truncated }) {
  byId("scrub").max = frames - 1;
  return (frame) => {
    const { number, first, last } = episodeAt(frame);
    const parts = [`step ${frame - first} of ${last - first}`];
    if (episodes.length > 1) parts.unshift(`episode ${number} of ${episodes.length}`);
    if (tick.at(last) > last - first) parts.push(`tick ${tick.at(frame)}`);
    setText(byId("position"), parts.join(" · "));
    byId("scrub").value = frame;
    byId("scrub").setAttribute("aria-valuetext", parts.join(", "));
    byId("link").href = linkTo(frame);

    const flags = [reset, terminated, truncated].filter((f) => f.at(frame)).map((f) => f.name);
    if (frame === last && !flags.length) flags.push("frame limit");
    byId("flags").replaceChildren(...flags.map((flag) => element("mark", flag)));
  };
}

/** A row for each player, and one for a built-in opponent whose replies the legend names. */
function stepView(recording) {
  const { reward, replies, episodeAt } = recording;
  const table = byId("step");
  const columns = stepColumns(recording);
  const heads = ["player", ...columns.map(([label]) => label)].map((label) => element("th", label));
  table.createTHead().append(element("tr", ...heads));
  const body = table.createTBody();
  const rows = range(reward.size + Boolean(replies.length)).map(() => {
    const name = Object.assign(element("th"), { scope: "row" });
    return body.appendChild(element("tr", name, ...columns.map(() => element("td"))));
  });

  return (frame) =>
    rows.forEach(({ cells: [name, ...cells] }, player) => {
      const { players, colours } = episodeAt(frame);
      setText(name, players[player]);
      name.className = colours[player];
      const exact = byId("exact").checked;
      columns.forEach(([, text], column) => setText(cells[column], text(frame, player, exact)));
    });
}

/** The label of each, and what gives its text for a frame and a player. */
function stepColumns(recording) {
  const { reward, returns, reset, state, legend } = recording;
  const number = (field) => (frame, player, exact) => {
    if (player >= field.size) return "";
    return field === reward && reset.at(frame) ? "–" : field.text(frame, player, exact);
  };
  const fields = [reward, returns, ...state.filter((field) => field.name === legend.tally)];
  return [
    ["action", (...cell) => actionText(recording, ...cell)],
    ...fields.map((field) => [field.name, number(field)]),
  ];
}

function actionText(recording, frame, player, exact) {
  const { action, reward, reset, mover, replies, legend } = recording;
  if (player >= reward.size) return replies[frame] || "–";
  if (reset.at(frame) || (mover && mover.at(frame - 1) !== player)) return "–";
  const shares = action.shape[0] === reward.size ? reward.size : 1; // or else it is everyone's
  const length = action.size / shares;
  const parts = range(length).map((part) => {
    const index = (player % shares) * length + part;
    const text = action.text(frame, index, exact);
    return action.real && legend.actions.length ? `${legend.actions[index]} ${text}` : text;
  });
  return parts.join(", ") + ignoredNote(recording, frame);
}

function ignoredNote({ legend, state, tick }, frame) {
  const ticks = state.find((field) => field.name === legend.ignoredTicks)?.at(frame - 1);
  if (!ticks) return "";
  return ticks < tick.at(frame) - tick.at(frame - 1) ? " (partly ignored)" : " (ignored)";
}
