// Elements and words. Text enters the page only as text nodes, so no name in a model can become markup.

const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const linkButton = (words, click) => html("button", { class: "link", click }, words);

function replaceContents(element, ...children) {
  element.replaceChildren();
  fill(element, {}, children);
}

const thousands = new Intl.NumberFormat("en-US").format;
const counted = (count, noun) => `${thousands(count)} ${noun}${count == 1 ? "" : "s"}`;
// A count, as in `a^120`, is never cut short, since that would make it another number. Nor is a letter of
// two code units, since a figure with half of one cannot be saved.
const clip = (words, length) =>
  words.length > length
    ? `${words.slice(0, Math.max(length - 1, 0)).replace(/\^\d*$|[\ud800-\udbff]$/, "")}…`
    : words;

const power = (name, count) => (count > 1 ? `${name}^${count}` : name);
// Every second part is a count, as in `a^3`, or another exponent.
const splitAtPowers = (words) => words.split(/\^(\d+|[∞+*])/);

function formatValue(value, allDigits) {
  if (Array.isArray(value)) return `[${value.map((item) => formatValue(item, allDigits)).join(", ")}]`;
  const rounded = allDigits || Number.isInteger(value) ? value : Number(value.toPrecision(4));
  return String(Math.abs(value) >= 1e4 && !allDigits ? Math.round(value) : rounded).replace(
    "Infinity",
    "inf",
  );
}

// The first index of an ascending column whose value is at least this one.
function lowerBound(column, value) {
  let [low, high] = [0, column.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (column[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

// What `map` holds under the key; `make` supplies it the first time.
function obtain(map, key, make) {
  if (!map.has(key)) map.set(key, make());
  return map.get(key);
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) obtain(groups, keyOf(item), () => []).push(item);
  return groups;
}

// A test of whether a term's text contains, or is, what was typed. Spaces do not count, and `_` is any field.
function termTest(typed, isWhole) {
  const squeezed = (words) => words.replace(/\s/g, "");
  const literal = squeezed(typed).replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const anyField = String.raw`(?:\[[^\]]*\]|[^,()[]+)`;
  const source = literal.replace(/([(,])_(?=,|\\\)|$)/g, (_, before) => before + anyField);
  const pattern = new RegExp(isWhole ? `^${source}$` : source);
  return (words) => pattern.test(squeezed(words));
}
