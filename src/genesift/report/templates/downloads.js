// Saves a table as TSV, and a figure as SVG.

function save(text, name, ending, type) {
  const stem =
    name
      .replace(/[^\p{L}\p{N}._-]+/gu, "_")
      .replace(/^[._-]+/, "")
      .slice(0, 120) || "genesift";
  const address = URL.createObjectURL(new Blob([text], { type }));
  html("a", { href: address, download: `${stem}.${ending}` }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60000);
}

const quoted = (text) => (/["\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);

// Text that a spreadsheet would run or rewrite comes with its guarded form.
function field({ values, guarded }, row) {
  const value = values[row];
  if (typeof value === "string") return quoted(guarded.get(value) ?? value);
  return Number.isNaN(value) ? "" : String(value).replace("Infinity", "inf");
}

async function saveTable(table) {
  const frame = await frameOf(table);
  const columns = [...frame.columns.values()];
  const lines = [
    columns.map(({ title }) => quoted(title)),
    ...frame.rows.map((row) => columns.map((column) => field(column, row))),
  ];
  save(lines.map((line) => line.join("\t") + "\n").join(""), table.name, "tsv", "text/tab-separated-values");
}

function saveFigure(figure) {
  const markup = new XMLSerializer().serializeToString(figure.querySelector("svg"));
  const wellFormed = markup.replace(/[\0-\x08\x0b\x0c\x0e-\x1f]/g, " ");
  save(`<?xml version="1.0" encoding="utf-8"?>\n${wellFormed}\n`, figure.dataset.name, "svg", "image/svg+xml");
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("figure .save")) saveFigure(target.closest("figure"));
});
