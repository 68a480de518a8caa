// Sorts, filters and extends the page's tables, over all their rows.

const MORE_ROWS = 50;
const collator = new Intl.Collator("en", { numeric: true });

function sorted(frame, column, direction) {
  const key = (row) => (column.style === "gene" && frame.value("symbol", row)) || frame.value(column.name, row);
  const keys = frame.rows.map(key);
  const isEmpty = (row) => keys[row] === "" || Number.isNaN(keys[row]);
  const compare = column.style in FIGURES ? (a, b) => (a > b) - (a < b) : collator.compare;
  const present = frame.rows.filter((row) => !isEmpty(row)).sort((a, b) => direction * compare(keys[a], keys[b]));
  return present.concat(frame.rows.filter(isEmpty));
}

// What the filter looks through: each row's text, in lower case.
const wordsOf = once(async (table) => {
  const frame = await frameOf(table);
  const names = ["symbol", ...table.columns.filter(({ style }) => !(style in FIGURES)).map(({ name }) => name)];
  return frame.rows.map((row) =>
    names
      .map((name) => frame.value(name, row) ?? "")
      .join(" ")
      .toLowerCase(),
  );
});

function enliven(box, table) {
  const [body, filter, more] = ["tbody", "input", ".more"].map((selector) => box.querySelector(selector));
  const headings = [...box.querySelectorAll("th")];
  const unfolded = new Set(); // rows that list all their genes
  let order = null;
  let nShown = body.querySelectorAll("tr:not(.later)").length;

  async function show() {
    const [frame, words] = [await frameOf(table), await wordsOf(table)];
    const sought = (filter?.value ?? "").toLowerCase().split(/\s+/).filter(Boolean);
    const kept = (order ?? frame.rows).filter((row) => sought.every((word) => words[row].includes(word)));
    const line = (row) => {
      const options = unfolded.has(row) ? { listedGenes: Infinity } : {};
      return html(
        "tr",
        { "data-row": row },
        table.columns.map((column) => cell("td", table, frame, row, column, options)),
      );
    };
    body.replaceChildren(...kept.slice(0, nShown).map(line));
    if (!more) return;
    box.querySelector("output").textContent = `${counted(body.rows.length)} of ${counted(kept.length)} rows`;
    more.hidden = kept.length <= nShown;
  }

  async function sortBy(heading) {
    const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    order = sorted(await frameOf(table), table.columns[headings.indexOf(heading)], direction);
    await show();
    headings.forEach((other) => other.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", direction === 1 ? "ascending" : "descending");
  }

  async function unfold(line) {
    unfolded.add(Number(line.dataset.row));
    const position = line.sectionRowIndex;
    await show();
    body.rows[position].querySelectorAll(".genes a")[table.listedGenes]?.focus();
  }

  filter?.addEventListener("input", show);
  box.addEventListener("click", ({ target }) => {
    if (target.closest("th")) sortBy(target.closest("th"));
    if (target.matches(".save")) saveTable(table);
    if (target.matches(".rest")) unfold(target.closest("tr"));
    if (target.matches(".widen")) target.setAttribute("aria-pressed", box.classList.toggle("wide"));
    if (target === more) {
      nShown += MORE_ROWS;
      show();
    }
  });
}

document.querySelectorAll("main .table").forEach((box, at) => enliven(box, PAGE.tables[at]));
