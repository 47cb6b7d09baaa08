// How the recording was made, who played, and how each episode ended.

function headerView({ title, facts, shortfall, episodes, episodeAt }) {
  document.title = `${title} · replay`;
  byId("title").textContent = title;
  for (const [name, value] of facts) {
    byId("facts").append(element("div", element("dt", name), element("dd", value)));
  }
  Object.assign(byId("shortfall"), { textContent: shortfall, hidden: !shortfall });
  if (episodes.length > 1) listEpisodes(episodes);

  const castOf = ({ number, cast }) => (episodes.length > 1 ? `Episode ${number}: ${cast}` : cast);
  keepRoomFor(episodes.map((episode) => [castOf(episode), episode.outcome]));

  return (frame) => {
    setText(byId("cast"), castOf(episodeAt(frame)));
    setText(byId("outcome"), episodeAt(frame).outcome);
  };
}

/** Unseen copies under the summary keep it as tall as the tallest, so the buttons hold still. */
function keepRoomFor(summaries) {
  const alike = summaries.map((texts) => texts.map((text) => text.replace(/\d/g, "0")));
  for (const [cast, outcome] of new Map(alike.map((texts) => [texts.join(), texts])).values()) {
    byId("summaries").append(element("p", cast, " ", element("strong", outcome)));
  }
}

function listEpisodes(episodes) {
  const details = Object.assign(byId("episodes"), { hidden: false });
  for (const { first, outcome } of episodes) {
    const link = Object.assign(element("a", outcome), { href: linkTo(first) });
    details.lastChild.append(element("li", link));
  }
}
