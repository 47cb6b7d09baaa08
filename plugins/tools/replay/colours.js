// A player whose name has a colour in it is shown in that colour, and no other player is.

const COLOURS = ["blue", "red", "green", "orange", "purple", "teal", "yellow", "black", "white"];

/** For each name, the class of page.css that sets `--player`. */
function coloursOf(names) {
  const words = names.map((name) => name.toLowerCase().split(/\W/));
  const named = words.map((list) => list.find((word) => COLOURS.includes(word)));
  const spare = COLOURS.filter((colour) => !named.includes(colour));
  return named.map((colour, player) => colour ?? spare[player % spare.length]);
}
