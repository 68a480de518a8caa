// Draws one gene's values, as gene_values.py arranged them: by group, against a number, or along the samples.

const PLOT = { width: 400, right: 390, top: 10, ink: "#33404a", font: 12 };

const plotText = (x, y, text, anchor = "middle", more = {}) =>
  svg("text", { x, y, "text-anchor": anchor, ...more }, text);

const plotLine = (x1, y1, x2, y2, more = {}) => svg("line", { x1, y1, x2, y2, stroke: "black", ...more });

const shortened = (text, most) => (text.length > most ? `${text.slice(0, most - 6)}…${text.slice(-5)}` : text);

// A function from values to positions, with round `ticks`.
function scaleOf(values, from, to) {
  const known = values.filter(Number.isFinite);
  const [least, most] = [Math.min(...known), Math.max(...known)];
  const margin = 0.05 * (most - least) || 0.5;
  const [low, high] = [least - margin, most + margin];
  const unit = 10 ** Math.floor(Math.log10((high - low) / 6));
  const step = unit * [1, 2, 5, 10].find((factor) => (high - low) / (unit * factor) <= 6.5);
  const position = (value) => Number((from + ((value - low) / (high - low)) * (to - from)).toFixed(1));
  position.ticks = [];
  for (let n = Math.ceil(low / step); n * step <= high; n++) position.ticks.push(Number((n * step).toPrecision(10)));
  return position;
}

function bottomAxis(x, left, bottom, title) {
  const ticks = x.ticks.map((tick) => [
    plotLine(x(tick), bottom, x(tick), bottom + 4),
    plotText(x(tick), bottom + 17, String(tick)),
  ]);
  return [
    plotLine(left, bottom, PLOT.right, bottom),
    ticks,
    plotText((left + PLOT.right) / 2, bottom + 34, shortened(title, 50)),
  ];
}

function leftAxis(y, left, bottom, title) {
  const ticks = y.ticks.map((tick) => [
    plotLine(left - 4, y(tick), left, y(tick)),
    plotText(left - 7, y(tick) + 4, String(tick), "end"),
  ]);
  const turned = { transform: `translate(12 ${(PLOT.top + bottom) / 2}) rotate(-90)` };
  return [plotLine(left, PLOT.top, left, bottom), ticks, plotText(0, 0, shortened(title, 28), "middle", turned)];
}

// A sample's dot, named on hover. The `marked` sample is ringed.
function dot(plot, at, value, cx, cy, marked) {
  const { colour } = plot.groups[plot.codes[at]];
  const look = colour === "white" ? { fill: colour, stroke: PLOT.ink } : { fill: colour, "fill-opacity": 0.75 };
  const name = svg("title", {}, `${plot.samples[at]}: ${threeDigits(value)}`);
  const r = plot.samples.length > 300 ? 2 : 3;
  const ring =
    plot.samples[at] === marked && svg("circle", { cx, cy, r: 7, fill: "none", stroke: "black", "stroke-width": 1.5 });
  return [svg("circle", { cx, cy, r, "data-sample": plot.samples[at], ...look }, name), ring];
}

function quantile(ordered, share) {
  const place = share * (ordered.length - 1);
  const [below, above] = [ordered[Math.floor(place)], ordered[Math.ceil(place)]];
  return below + (above - below) * (place % 1);
}

// A box from `low` to `high` under the dots, and a line at `middle` over them.
function band([low, middle, high], x, y, colour, dots = []) {
  const fill = colour === "white" ? PLOT.ink : colour;
  const box = svg("rect", { x: x(low), y: y - 15, width: x(high) - x(low), height: 30, fill, "fill-opacity": 0.2 });
  return [box, dots, plotLine(x(middle), y - 15, x(middle), y + 15, { "stroke-width": 1.5, "pointer-events": "none" })];
}

const measured = (values) => values.flatMap((value, at) => (Number.isNaN(value) ? [] : [at]));

// A row for each group: its samples over their middle half and median, or only its mean and SD.
function drawGroups(plot, values, title, marked) {
  const names = plot.groups.map(({ name }) => shortened(name, 18));
  const left = 14 + 7 * Math.max(7, ...names.map((name) => name.length));
  const step = plot.groups.length > 4 ? 36 : 50;
  const bottom = PLOT.top + step * plot.groups.length;
  const x = scaleOf(values, left, PLOT.right);
  const rows = plot.groups.map(({ colour, n }, group) => {
    const y = PLOT.top + step * (group + 0.5);
    const label = [
      plotText(left - 8, y - 2, names[group], "end"),
      plotText(left - 8, y + 12, `n = ${counted(n)}`, "end", { fill: "#56616b" }),
    ];
    if (plot.kind === "spread") {
      const ends = values.slice(3 * group, 3 * group + 3);
      return [label, !ends.some(Number.isNaN) && band(ends, x, y, colour)];
    }
    const own = measured(values)
      .filter((at) => plot.codes[at] === group)
      .sort((a, b) => values[a] - values[b]);
    const ordered = own.map((at) => values[at]);
    const height = (turn) => Number((y + 26 * (((turn * 0.618 + 0.5) % 1) - 0.5)).toFixed(1));
    const dots = own.map((at, turn) => dot(plot, at, values[at], x(values[at]), height(turn), marked));
    return [
      label,
      own.length > 0 &&
        band(
          [0.25, 0.5, 0.75].map((share) => quantile(ordered, share)),
          x,
          y,
          colour,
          dots,
        ),
    ];
  });
  return { height: bottom + 40, parts: [rows, bottomAxis(x, left, bottom, title)] };
}

function drawScatter(plot, values, title, marked) {
  const [left, bottom] = [56, 200];
  const [x, y] = [scaleOf(plot.x, left, PLOT.right), scaleOf(values, bottom, PLOT.top)];
  const dots = measured(values).map((at) => dot(plot, at, values[at], x(plot.x[at]), y(values[at]), marked));
  return {
    height: bottom + 40,
    parts: [dots, bottomAxis(x, left, bottom, plot.title), leftAxis(y, left, bottom, title)],
  };
}

function drawProfile(plot, values, title, marked) {
  const [left, bottom] = [56, 180];
  const [x, y] = [scaleOf([0, values.length - 1], left, PLOT.right), scaleOf(values, bottom, PLOT.top)];
  const points = measured(values)
    .map((at) => `${x(at)},${y(values[at])}`)
    .join(" ");
  const every = Math.ceil(values.length / 20);
  const name = (sample, at) =>
    plotText(0, 0, shortened(sample, 12), "end", { transform: `translate(${x(at) + 4} ${bottom + 6}) rotate(-90)` });
  const parts = [
    values.length <= 100 && svg("polyline", { points, fill: "none", stroke: PLOT.ink }),
    measured(values).map((at) => dot(plot, at, values[at], x(at), y(values[at]), marked)),
    plot.samples.map((sample, at) => at % every === 0 && name(sample, at)),
    plotLine(left, bottom, PLOT.right, bottom),
    leftAxis(y, left, bottom, title),
  ];
  return { height: bottom + 14 + 7.5 * Math.min(12, Math.max(...plot.samples.map((sample) => sample.length))), parts };
}

function plotCaption(plot, marked) {
  const censoring = plot.groups.some(({ colour }) => colour === "white");
  const meaning = {
    groups: `By ${plot.title}, with each group's median and middle half.`,
    spread: `By ${plot.title}.`,
    scatter: `Against ${plot.title}.` + (censoring ? " Filled dots had the event, and open ones were censored." : ""),
    profile: "In each sample.",
  };
  const ringed = plot.samples?.includes(marked) ? `Sample ${marked} is ringed.` : "";
  return [meaning[plot.kind], ringed, plot.note].filter(Boolean).join(" ");
}

async function genePlot(plot, gene, marked) {
  const values = await valuesOf(plot, gene);
  if (values.every(Number.isNaN)) return html("p", {}, `It has no value to draw by ${plot.title}.`);
  const name = gene.symbol || gene.name;
  const draw = { scatter: drawScatter, profile: drawProfile }[plot.kind] ?? drawGroups;
  const { height, parts } = draw(plot, values, `${name}, ${plot.scale}`, marked);
  const caption = plotCaption(plot, marked);
  const frame = {
    width: PLOT.width,
    height,
    viewBox: `0 0 ${PLOT.width} ${height}`,
    role: "img",
    "aria-label": `${name}. ${caption}`,
  };
  const drawing = svg(
    "svg",
    { ...frame, "font-family": "Arial, Helvetica, sans-serif", "font-size": PLOT.font },
    parts,
  );
  return html(
    "figure",
    { "data-name": name },
    drawing,
    html("figcaption", {}, caption, " ", button("Download SVG", "save")),
  );
}
