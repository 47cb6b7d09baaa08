// What could be done next: the legal actions, the agent's score for each, and which was taken.

function choicesView(recording) {
  const { action, legal, scores, legend } = recording;
  if (!legal && !scores && !legend.board) return () => {};
  byId("next").hidden = false;
  const count = (legal ?? scores)?.size ?? legend.actions.length;
  const names = range(count).map((index) => action.describe(index + action.least));
  const items = names.map((name) => element("li", element("span", name), " ", element("span")));
  byId("choices").append(...items);
  const cells = boardCells(legend.board, names);
  byId("choices").classList.toggle("many", count > 12);
  const longest = names.reduce((most, name) => Math.max(most, name.length), 0);
  byId("choices").style.setProperty("--width", `${longest + (scores ? 13 : 5)}ch`);
  new ResizeObserver(revealTaken).observe(byId("choices"));

  return (frame) => {
    const choices = choicesAt(recording, frame, count);
    setText(byId("next-title"), choicesTitle(recording, frame));
    choices.forEach(({ isLegal, isTaken, share }, index) => {
      for (const node of [items[index], cells[index]].filter(Boolean)) {
        node.className = isLegal ? (isTaken ? "legal taken" : "legal") : "";
        node.style.setProperty("--share", share);
      }
      items[index].ariaCurrent = isTaken ? "true" : null;
      if (scores && isLegal) setText(items[index].lastChild, scoreText(scores, frame, index));
    });
    revealTaken();
  };
}

/** Scrolls a long list, and never the page, until the move that was taken is in its middle. */
function revealTaken() {
  const list = byId("choices");
  const taken = list.querySelector(".taken");
  if (taken) list.scrollTop = taken.offsetTop - (list.clientHeight - taken.offsetHeight) / 2;
}

/** Laid over the picture. */
function boardCells(board, names) {
  if (!board) return [];
  const [rows, columns] = board;
  const cells = names.slice(0, rows * columns).map((name) => element("div", element("span", name)));
  byId("board").append(...cells);
  byId("board").style.gridTemplate = `repeat(${rows}, 1fr) / repeat(${columns}, minmax(0, 1fr))`;
  byId("board").classList.toggle("columns", rows === 1);
  return cells;
}

const hasEnded = ({ terminated, truncated }, frame) => terminated.at(frame) || truncated.at(frame);

/** A `share` places a score between 0 and 1: as it is, or from the worst legal one to the best. */
function choicesAt(recording, frame, count) {
  const { action, legal, scores, legend, episodeAt } = recording;
  const isLegal = (index) => !hasEnded(recording, frame) && (!legal || legal.at(frame, index));
  const taken = frame < episodeAt(frame).last ? Number(action.at(frame + 1)) - action.least : null;
  const score = (index) => scores?.at(frame, index) ?? 0;
  const span = legend.scoreName === "probability" ? [0, 1] : range(count).filter(isLegal).map(score);
  const [low, high] = [Math.min(...span), Math.max(...span)];
  return range(count).map((index) => ({
    isLegal: isLegal(index),
    isTaken: index === taken,
    share: isLegal(index) && high > low ? (score(index) - low) / (high - low) : 0,
  }));
}

function choicesTitle(recording, frame) {
  const { legal, mover, legend, episodeAt } = recording;
  if (hasEnded(recording, frame)) return "The episode is over";
  const whose = mover ? ` for ${episodeAt(frame).players[mover.at(frame)]}` : "";
  const scored = legend.scoreName ? `, with the agent's ${legend.scoreName} for each` : "";
  return `${legal ? "Legal next moves" : "Next actions"}${whose}${scored}`;
}

function scoreText(scores, frame, index) {
  if (byId("exact").checked) return scores.text(frame, index, true);
  return String(rounded(scores.at(frame, index), 4));
}
