// The search box: genes by name, symbol or description, and samples by name, in any case.

const MOST_MATCHES = 10;
const findBox = document.getElementById("find");
const matchList = document.getElementById("found");
let matches = [];
let chosen = 0;

const candidates = once(async () => {
  const genes = (await allGenes()).map(({ name, symbol, description }) => ({
    view: { gene: name },
    names: [name.toLowerCase(), symbol.toLowerCase()],
    words: description.toLowerCase(),
    label: [symbol || name, [symbol && name, description].filter(Boolean).join(" · ")],
  }));
  const samples = (await allSamples()).map((sample) => ({
    view: { sample },
    names: [sample.toLowerCase()],
    words: "",
    label: [sample, "sample"],
  }));
  return genes.concat(samples);
});

// From the closest kind of match to the loosest.
const MATCHING = [
  ({ names }, text) => names.includes(text),
  ({ names }, text) => names.some((name) => name.startsWith(text)),
  ({ names }, text) => names.some((name) => name.includes(text)),
  ({ words }, text) => words.includes(text),
];

function choose(at) {
  chosen = at;
  [...matchList.children].forEach((item, position) => item.setAttribute("aria-selected", position === at));
  if (matches.length) findBox.setAttribute("aria-activedescendant", `match-${at}`);
}

function showMatches(open) {
  matchList.hidden = !open;
  findBox.setAttribute("aria-expanded", open);
  findBox.removeAttribute("aria-activedescendant");
}

async function search() {
  const everything = await candidates();
  const text = findBox.value.trim().toLowerCase();
  const found = text
    ? MATCHING.flatMap((fits) => everything.filter((one) => fits(one, text)).slice(0, MOST_MATCHES))
    : [];
  matches = [...new Set(found)].slice(0, MOST_MATCHES);
  const items = matches.map(({ label }, at) =>
    html("li", { id: `match-${at}`, role: "option" }, label[0], aside(label[1])),
  );
  matchList.replaceChildren(
    ...(items.length ? items : [html("li", { role: "option", "aria-disabled": true }, "No match")]),
  );
  showMatches(text !== "");
  choose(0);
}

function openMatch(at) {
  if (!matches[at]) return;
  showMatches(false);
  const address = addressOf(matches[at].view);
  if (location.hash === address) followAddress();
  else location.hash = address;
}

findBox.addEventListener("input", search);
findBox.addEventListener("blur", () => showMatches(false));
findBox.addEventListener("keydown", async (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "Escape" && !matchList.hidden) {
    event.preventDefault();
    showMatches(false);
  } else if (step) {
    event.preventDefault();
    if (matchList.hidden) await search();
    else if (matches.length) choose((chosen + step + matches.length) % matches.length);
  } else if (event.key === "Enter") {
    if (matchList.hidden) await search();
    openMatch(chosen);
  }
});
matchList.addEventListener("mousedown", (event) => {
  event.preventDefault(); // the box keeps the focus, and so the list stays
  openMatch([...matchList.children].indexOf(event.target.closest("li")));
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input")) return;
  event.preventDefault();
  findBox.focus();
  findBox.select();
});
