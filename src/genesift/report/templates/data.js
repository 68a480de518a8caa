// Reads what packing.py packed into PAGE. Each piece is unpacked once, when it is first needed.

function once(compute) {
  const results = new Map();
  return (key) => {
    if (!results.has(key)) results.set(key, compute(key));
    return results.get(key);
  };
}

async function unpackBytes(text) {
  const letters = atob(text);
  const packed = new Uint8Array(letters.length);
  for (let at = 0; at < letters.length; at++) packed[at] = letters.charCodeAt(at);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

const unpackJson = async (text) => JSON.parse(new TextDecoder().decode(await unpackBytes(text)));

// The first bytes of all numbers come first, then their second bytes, and so on.
function numbersOf(places) {
  const bytes = new Uint8Array(places.length);
  const n = places.length / 8;
  for (let place = 0; place < 8; place++) {
    for (let at = 0; at < n; at++) bytes[8 * at + place] = places[place * n + at];
  }
  return new Float64Array(bytes.buffer);
}

// A table's columns by name. Each has `values`, in which a missing number is NaN and a missing text is "".
const frameOf = once(async (table) => {
  const { length } = table.frame;
  const numbers = numbersOf(await unpackBytes(table.frame.numbers));
  const columns = new Map();
  let used = 0;
  for (const { name, title, texts, codes, guarded } of await unpackJson(table.frame.columns)) {
    const values = texts ? codes.map((code) => texts[code] ?? "") : numbers.subarray(used, (used += length));
    columns.set(name, { title, values, guarded: new Map(guarded) });
  }
  const value = (name, row) => columns.get(name)?.values[row];
  return { columns, value, rows: Array.from({ length }, (_, row) => row) };
});

// All genes, the best ranked first. `at` is a gene's position among the packed values.
const allGenes = once(async () => {
  const { names, symbols, descriptions, ranks } = await unpackJson(PAGE.genes);
  const genes = names.map((name, at) => ({ name, at, symbol: symbols[at], description: descriptions[at] }));
  return genes.sort((a, b) => ranks[a.at] - ranks[b.at]);
});

const allSamples = once(() => unpackJson(PAGE.samples));

const unpackPlot = once(async (plot) => ({
  levels: await unpackBytes(plot.levels),
  scales: new Float32Array((await unpackBytes(plot.scales)).buffer),
}));

// One gene's values in a plot. The level 255 stands for a missing one.
async function valuesOf(plot, gene) {
  const { levels, scales } = await unpackPlot(plot);
  const n = (2 * levels.length) / scales.length;
  const [low, step] = scales.subarray(2 * gene.at, 2 * gene.at + 2);
  return Array.from(levels.subarray(n * gene.at, n * (gene.at + 1)), (level) =>
    level === 255 ? NaN : low + step * level,
  );
}
