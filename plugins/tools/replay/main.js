// Puts the page together.

const VIEWS = [
  headerView, pictureView, positionView, stepView, choicesView, plotView, stateView,
  observationView, addressView,
];

function connectControls(player) {
  byId("play").onclick = () => player.toggle();
  byId("back").onclick = () => player.go(player.frame - 1);
  byId("forward").onclick = () => player.go(player.frame + 1);
  byId("earlier").onclick = () => player.earlierEpisode();
  byId("later").onclick = () => player.laterEpisode();
  byId("scrub").oninput = ({ target }) => player.go(target.valueAsNumber);
  byId("exact").onchange = () => player.refresh();
}

try {
  const recording = await unpackRecording(JSON.parse(byId("data").textContent));
  const player = new Player(recording, VIEWS, linkedFrame(location) || 0);
  for (const connect of [connectControls, connectKeys, connectLinks]) connect(player);
  byId("notice").remove();
  document.body.removeAttribute("aria-busy");
} catch (error) {
  byId("notice").textContent = `The recording could not be shown: ${error}`;
  throw error;
}
