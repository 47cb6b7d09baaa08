// The address names the frame that is shown, and a link to a frame leads there.

const ADDRESS_INTERVAL = 400; // in ms: browsers refuse a page that changes its address more often

const linkedFrame = ({ hash }) => Number(/^#frame=(\d+)$/.exec(hash)?.[1] ?? NaN);

function addressView(_, player) {
  let isWaiting = false;

  function update() {
    isWaiting = (location.hash || linkTo(0)) !== linkTo(player.frame);
    if (!isWaiting) return;
    history.replaceState(null, "", linkTo(player.frame));
    setTimeout(update, ADDRESS_INTERVAL);
  }

  return () => isWaiting || update();
}

function connectLinks(player) {
  const follow = (link) => player.go(linkedFrame(link) >= 0 ? linkedFrame(link) : player.frame);
  window.addEventListener("hashchange", ({ newURL }) => follow(new URL(newURL)));
  // A link to the address that the page has already makes no "hashchange".
  document.addEventListener("click", ({ target }) => {
    if (!target.matches("a")) return;
    if (target.hash !== location.hash) history.pushState(null, "", target.hash); // for Back
    follow(target);
  });
}
