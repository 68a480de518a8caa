// A table's cell as an element. It matches the first rows, which tables.py writes for readers without scripts.

function threeDigits(value) {
  const size = Math.abs(value);
  if (size === Infinity) return value > 0 ? "inf" : "-inf";
  if (size > 0 && size < 0.001) return value.toExponential(1).replace(/e-(\d)$/, "e-0$1");
  return size >= 99.95 || size === 0 ? counted(value) : value.toPrecision(3);
}

const FIGURES = {
  count: counted,
  number: threeDigits,
  percent: (share) => (100 * share).toFixed(1),
  fold: (logarithm) => threeDigits(2 ** logarithm),
};

const aside = (text) => (text ? [" ", html("small", {}, text)] : []);

function figureWithInterval(frame, row, column) {
  const show = FIGURES[column.style];
  const ends = column.interval ? ["low", "high"].map((end) => frame.value(`${column.name}_${end}`, row)) : [NaN];
  return [
    show(frame.value(column.name, row)),
    aside(ends.some(Number.isNaN) ? "" : `(${ends.map(show).join(" to ")})`),
  ];
}

function geneList(text, most) {
  const genes = text.split(", ");
  const links = withCommas(genes.slice(0, most).map((gene) => viewLink({ gene }, gene)));
  return genes.length > most ? [links, " ", button(`${genes.length - most} more`, "rest")] : links;
}

function cellContent(frame, row, column, { listedGenes, sample }) {
  const value = frame.value(column.name, row);
  if (value === "" || Number.isNaN(value)) return [];
  if (column.style in FIGURES) return figureWithInterval(frame, row, column);
  const symbol = frame.value("symbol", row);
  switch (column.style) {
    case "gene":
      return [viewLink({ gene: value, sample }, symbol || value), aside(symbol && value)];
    case "genes":
      return geneList(value, listedGenes);
    case "sample":
      return viewLink({ sample: value }, value);
    case "flag":
      return value === "True" ? "yes" : "no";
    case "term":
      if (!/^GO:\d{7}$/.test(value)) return value;
      return html("a", { href: `https://amigo.geneontology.org/amigo/term/${value}`, rel: "noreferrer" }, value);
    default:
      return value;
  }
}

const colourOf = (table, name) => table.colours.find(([known]) => known === name)?.[1];

// `options` may give a `sample` for links to genes to mark, and another number of `listedGenes`.
function cell(tag, table, frame, row, column, options = {}) {
  const node = html(
    tag,
    { class: `${column.style} ${column.tier}` },
    cellContent(frame, row, column, { ...table, ...options }),
  );
  const colour = column.style === "class" && colourOf(table, frame.value(column.name, row));
  if (colour) node.style.setProperty("--colour", colour);
  return node;
}
