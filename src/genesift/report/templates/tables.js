// A click on a heading sorts its table, and a second reverses it. The search box keeps the rows that hold every word.
const collator = new Intl.Collator(undefined, { numeric: true });

function compare(a, b, direction) {
  if (!a.textContent || !b.textContent) return !a.textContent - !b.textContent; // empty cells go last
  if (a.dataset.value === undefined) return direction * collator.compare(a.textContent, b.textContent);
  const [x, y] = [a, b].map((cell) => Number(cell.dataset.value.replace("inf", "Infinity")));
  return direction * ((x > y) - (x < y));
}

for (const box of document.querySelectorAll(".table")) {
  const body = box.querySelector("tbody");
  const search = box.querySelector("input");
  const headings = [...box.querySelectorAll("th")];
  const rows = [...body.rows];
  const text = (row) => [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase();

  const show = () => {
    const words = search ? search.value.toLowerCase().split(/\s+/).filter(Boolean) : [];
    const kept = rows.filter((row) => words.every((word) => text(row).includes(word)));
    body.replaceChildren(...kept);
    if (search) box.querySelector("output").textContent = words.length ? `${kept.length} of ${rows.length} rows` : "";
  };

  search?.addEventListener("input", show);
  headings.forEach((heading, column) =>
    heading.addEventListener("click", () => {
      const direction = heading.ariaSort === "ascending" ? -1 : 1;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.ariaSort = direction === 1 ? "ascending" : "descending";
      rows.sort((a, b) => compare(a.cells[column], b.cells[column], direction));
      show();
    }),
  );
}
