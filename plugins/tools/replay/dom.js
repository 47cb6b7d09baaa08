// The scripts are joined into one module, in the order of page.py's list.
// Text enters the page only as text nodes, never as markup.

const byId = (id) => document.getElementById(id);
const linkTo = (frame) => `#frame=${frame}`;
const counted = (count) => count.toLocaleString("en");

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** The same text again would cost a layout. */
function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}
