// Builds elements. Names always enter the page as text nodes or attribute values, never as markup.

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(Infinity).filter((child) => child !== "" && child !== false && child != null));
  return node;
}

const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function button(text, className, action) {
  const node = html("button", { type: "button", class: className }, text);
  if (action) node.addEventListener("click", action);
  return node;
}

// The address of a view, such as { gene: "40763_at" }. A gene's view may also mark a sample.
const addressOf = (view) => "#" + new URLSearchParams(Object.entries(view).filter(([, name]) => name != null));

const viewLink = (view, text) => html("a", { href: addressOf(view) }, text);

const withCommas = (items) => items.flatMap((item, at) => (at ? [", ", item] : [item]));

const counted = (n) => n.toLocaleString("en-US", { maximumFractionDigits: 0 });
