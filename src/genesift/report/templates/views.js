// The view of one gene or sample. It shows the rows of the page's own tables that name it, and follows the address.

const view = document.getElementById("view");
const FIRST_ROWS_IN_VIEW = { gene: 5, sample: 12 };
const MOST_COLUMNS = 4; // of calls with more, each is a list
let opener = null;

function rowsNaming(frame, lookup, names) {
  if (!lookup.among) return frame.rows.filter((row) => frame.value(lookup.of, row) === names[0]);
  const fold = (text) => (lookup.of === "gene" ? text.toLowerCase() : text);
  const sought = names.filter(Boolean).map((name) => fold(`, ${name}, `));
  return frame.rows.filter((row) => {
    const listed = fold(`, ${frame.value(lookup.among, row)}, `);
    return sought.some((name) => listed.includes(name));
  });
}

const hasValue = (frame, rows, { name }) =>
  rows.some((row) => frame.value(name, row) !== "" && !Number.isNaN(frame.value(name, row)));

function factList(table, frame, row, columns) {
  const facts = columns.filter((column) => hasValue(frame, [row], column));
  const fact = (column) => html("div", {}, html("dt", {}, column.heading), cell("dd", table, frame, row, column));
  return facts.length > 0 && html("dl", {}, facts.map(fact));
}

// A contribution is also drawn as a bar, in the colour of what it speaks for.
function withBar(node, table, frame, row, rows) {
  const size = (one) => Math.abs(frame.value("contribution", one));
  const side = frame.value("speaks_for", row) ?? frame.value("positive", row);
  const colour = colourOf(table, side) ?? (side === "higher" ? "#D55E00" : "#0072B2");
  const full = Math.max(...rows.map((one) => frame.value("weight", one) ?? size(one))); // the most a symptom can add
  node.classList.add("bar");
  node.style.setProperty("--share", `${(100 * size(row)) / (full || 1)}%`);
  node.style.setProperty("--colour", `${colour}44`);
  return node;
}

function rowList(table, frame, rows, sample) {
  const columns = table.lookup.rows.filter((column) => hasValue(frame, rows, column));
  if (!columns.length) return [];
  const isCall = table.lookup.part === "Calls";
  if (isCall && (rows.length === 1 || columns.length > MOST_COLUMNS))
    return rows.map((row) => factList(table, frame, row, columns));
  const entry = (row, column) => {
    const node = cell("td", table, frame, row, column, { sample });
    return column.name === "contribution" ? withBar(node, table, frame, row, rows) : node;
  };
  const line = (row) =>
    html(
      "tr",
      {},
      columns.map((column) => entry(row, column)),
    );
  const first = FIRST_ROWS_IN_VIEW[table.lookup.of];
  const body = html("tbody", {}, rows.slice(0, first).map(line));
  const all = button(`Show all ${counted(rows.length)}`, "all", () => {
    body.append(...rows.slice(first).map(line));
    all.remove();
    view.focus({ preventScroll: true });
  });
  const head = html(
    "tr",
    {},
    columns.map(({ style, heading }) => html("th", { class: style, scope: "col" }, heading)),
  );
  return [
    html("div", { class: "scroll" }, html("table", {}, html("thead", {}, head), body)),
    rows.length > first && all,
  ];
}

// What every table says of it, under the headings of the view's parts.
async function findings(of, names) {
  const tables = PAGE.tables.filter(({ lookup }) => lookup?.of === of).sort((a, b) => a.lookup.order - b.lookup.order);
  const parts = new Map();
  for (const table of tables) {
    const { lookup } = table;
    const frame = await frameOf(table);
    const rows = rowsNaming(frame, lookup, names);
    const cut =
      table.cut && !lookup.among && html("p", {}, "The page holds only part of this table, so rows may be missing.");
    const shown = rows.length
      ? [
          factList(table, frame, rows[0], lookup.facts),
          rowList(table, frame, rows, of === "sample" ? names[0] : null),
          lookup.note && html("p", {}, lookup.note),
          cut,
        ]
      : cut || (lookup.absent && html("p", {}, lookup.absent));
    if (!shown) continue;
    const found = html("section", { "data-table": table.name }, lookup.title && html("h4", {}, lookup.title), shown);
    parts.set(lookup.part, [...(parts.get(lookup.part) ?? []), found]);
  }
  return [...parts].map(([title, found]) => [html("h3", {}, title), found]);
}

const viewTitle = (text, more) => html("h2", { id: "view-title" }, text, aside(more));

// A name is a gene's own, or else a symbol, which opens its best ranked probe.
async function geneView(name, marked) {
  const genes = await allGenes();
  const isAlike = (text) => text.toLowerCase() === name.toLowerCase();
  const gene = genes.find((one) => one.name === name) ?? genes.find((one) => isAlike(one.symbol) || isAlike(one.name));
  if (!gene)
    return [
      viewTitle(name),
      html("p", {}, "The data has no gene of this name or symbol."),
      await findings("gene", [name]),
    ];
  const others = genes.filter((one) => one.symbol && one.symbol === gene.symbol && one.name !== gene.name).slice(0, 30);
  const namesakes = genes.filter((one) => one.name === gene.name).slice(0, 10);
  return [
    viewTitle(gene.symbol || gene.name, gene.symbol && gene.name),
    gene.description && html("p", {}, gene.description),
    others.length > 0 &&
      html(
        "p",
        {},
        "Also measured by ",
        withCommas(others.map((one) => viewLink({ gene: one.name, sample: marked }, one.name))),
      ),
    namesakes.length > 1 &&
      html("p", {}, "Several rows of the data have this name. Each is drawn; the figures are the first's."),
    await Promise.all(PAGE.plots.flatMap((plot) => namesakes.map((one) => genePlot(plot, one, marked)))),
    await findings("gene", [gene.name, gene.symbol]),
  ];
}

async function sampleView(name) {
  const found = await findings("sample", [name]);
  return [
    viewTitle(`Sample ${name}`),
    found.length ? found : html("p", {}, "The page holds no call or cluster for this sample."),
  ];
}

function closeView() {
  if (view.hidden) return;
  history.pushState(null, "", location.href.split("#")[0]);
  followAddress();
  opener?.focus({ preventScroll: true });
}

// Opening or closing the view reflows the page. What the reader was at stays where it is.
function setViewHidden(hidden) {
  const before = opener?.getBoundingClientRect().top;
  view.hidden = hidden;
  if (opener?.isConnected) scrollBy(0, opener.getBoundingClientRect().top - before);
}

async function followAddress() {
  const address = location.hash;
  const asked = new URLSearchParams(address.slice(1));
  if (!asked.has("gene") && !asked.has("sample")) {
    document.getElementById(address.slice(1))?.closest("details")?.setAttribute("open", "");
    return setViewHidden(true);
  }
  if (document.activeElement.closest("main, .finder")) opener = document.activeElement;
  const content = await (asked.has("gene")
    ? geneView(asked.get("gene"), asked.get("sample"))
    : sampleView(asked.get("sample")));
  if (location.hash !== address) return; // another was asked for meanwhile
  view.replaceChildren(html("div", {}, button("Close", "close", closeView), content));
  setViewHidden(false);
  view.scrollTop = 0;
  view.focus({ preventScroll: true });
}

view.addEventListener("click", ({ target }) => {
  if (target.dataset.sample !== undefined) location.hash = addressOf({ sample: target.dataset.sample });
});
addEventListener("keydown", (event) => event.key === "Escape" && !event.defaultPrevented && closeView());
addEventListener("hashchange", followAddress);
followAddress();
