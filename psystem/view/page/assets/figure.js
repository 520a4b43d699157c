// What the figures share: colours, shapes, axes, pointing and saving.

// Okabe and Ito's colours, then some of Paul Tol's. Names or shapes always say the same as the colour.
const COLOURS = [
  "#0072b2",
  "#e69f00",
  "#009e73",
  "#cc79a7",
  "#56b4e9",
  "#d55e00",
  "#332288",
  "#999933",
  "#882255",
  "#44aa99",
  "#6b4c2a",
];
const INK = "#1c2330";
const FAINT = "#5c6675";
const GREY = "#b4bbc6";
const DOT = "#8d96a5";
const PALE = "#e8ebef";
const colourOf = (index) => COLOURS[index % COLOURS.length];

// A share of the colour, and the rest of another. Unlike opacity, this hides what lies behind it.
const blend = (colour, share, other = "#ffffff") =>
  colour.replace(/\w\w/g, (hex, at) =>
    Math.round(share * parseInt(hex, 16) + (1 - share) * parseInt(other.slice(at, at + 2), 16))
      .toString(16)
      .padStart(2, "0"),
  );

const xy = (x, y) => `${Math.round(x * 10) / 10} ${Math.round(y * 10) / 10}`;
const line = (a, b) => `M${xy(a.x, a.y)}L${xy(b.x, b.y)}`;
const rectangle = (x, y, width, height) => `M${xy(x, y)}l${xy(width, 0)} ${xy(0, height)} ${xy(-width, 0)}z`;
const circle = (x, y, r) =>
  `M${xy(x - r, y)}a${xy(r, r)} 0 1 0 ${xy(2 * r, 0)}a${xy(r, r)} 0 1 0 ${xy(-2 * r, 0)}`;

// A regular polygon with a corner at the top; with several radii, a star.
function polygon(x, y, corners, ...radii) {
  const corner = (_, i) => {
    const [angle, radius] = [(2 * Math.PI * i) / corners, radii[i % radii.length]];
    return xy(x + radius * Math.sin(angle), y - radius * Math.cos(angle));
  };
  return `M${Array.from({ length: corners }, corner).join(" ")}z`;
}

// A rounded box about a centre, `w` and `h` from it. It may be grown on all sides.
function outline({ x, y, w, h }, corner, style, grown = 0) {
  const [width, height] = [2 * (w + grown), 2 * (h + grown)];
  const numbers = { x: x - width / 2, y: y - height / 2, width, height, rx: Math.min(corner, w, h) + grown };
  for (const name in numbers) numbers[name] = numbers[name].toFixed(1);
  return svg("rect", { ...numbers, ...style });
}

// Shapes of one style become one path, since thousands of elements would make a step slow.
class Paths {
  styles = new Map();

  add(style, shape) {
    obtain(this.styles, JSON.stringify(style), () => []).push(shape);
  }

  elements() {
    return [...this.styles].map(([style, shapes]) =>
      svg("path", { fill: "none", ...JSON.parse(style), d: shapes.join("") }),
    );
  }
}

function roundTicks(low, high, most) {
  const rough = (high - low) / Math.max(most, 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  const gap = power * [1, 2, 5, 10].find((digit) => digit * power >= rough);
  const first = Math.ceil(low / gap);
  const count = Math.min(Math.floor(high / gap) - first + 1, most + 1) || 0;
  return Array.from({ length: count }, (_, i) => Number(((first + i) * gap).toPrecision(12)));
}

// Entries of {words, colour, shape} in a row. Those that do not fit are counted.
function legend(x, y, width, entries) {
  const parts = [];
  const end = x + width;
  for (const [index, { words, colour, shape = circle }] of entries.entries()) {
    const length = 22 + textWidth(words);
    if (x + length > end - (index < entries.length - 1 ? 50 : 0)) {
      return [parts, text(x, y, `+${entries.length - index} more`, { fill: FAINT })];
    }
    parts.push(svg("path", { d: shape(x + 4, y - 4, 4), fill: colour }), backedText(x + 12, y, words));
    x += length;
  }
  return parts;
}

class Figure {
  // A subclass's `find(x, y)` gives {words, choose} for what lies under the pointer, or nothing.
  constructor(id, viewer) {
    Object.assign(this, { id, viewer, frame: byId(id).querySelector(".figure") });
    byId(id).hidden = false;
    const under = (event) => {
      const box = this.frame.getBoundingClientRect();
      return this.find(event.clientX - box.left, event.clientY - box.top);
    };
    this.frame.addEventListener("click", (event) => under(event)?.choose());
    this.frame.addEventListener("pointermove", (event) => showTip(event, under(event)?.words));
    this.frame.addEventListener("pointerleave", showTip);
    const buttons = ["svg", "png"].map((format) =>
      html("button", { title: "Save this figure", click: () => this.save(format) }, format.toUpperCase()),
    );
    byId(id)
      .querySelector(".bar")
      .append(html("span", { class: "buttons" }, buttons));
  }

  get run() {
    return this.viewer.run;
  }

  // Whether these, which are all that a drawing depends on, differ from last time.
  changed(...inputs) {
    const before = this.inputs;
    return (this.inputs = inputs.join()) !== before;
  }

  paint(width, height, description, ...parts) {
    const attributes = {
      width,
      height,
      viewBox: `0 0 ${width} ${height}`,
      role: "img",
      "aria-label": description,
      "font-family": FONT,
      "font-size": FONT_SIZE,
      fill: INK,
    };
    this.frame.replaceChildren(svg("svg", attributes, parts));
  }

  // The figure as a file of its own.
  picture() {
    const picture = this.frame.firstChild.cloneNode(true);
    const [width, height] = ["width", "height"].map((name) => picture.getAttribute(name));
    picture.prepend(svg("rect", { width, height, fill: "white" }));
    return picture;
  }

  async save(format) {
    const picture = this.picture();
    let address = `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(picture))}`;
    if (format === "png") {
      const image = html("img", { src: address });
      await image.decode();
      const scale = Math.min(3, 16000 / image.height, 16000 / image.width);
      const canvas = html("canvas", { width: scale * image.width, height: scale * image.height });
      canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
      address = canvas.toDataURL();
    }
    const name = `${this.id}-step-${this.run.steps[this.viewer.moment.stop]}.${format}`;
    html("a", { href: address, download: name }).click();
  }
}

// Of some things with x, y and a reach, the one that the pointer is nearest to being on.
function nearestTo(x, y, things) {
  let [best, least] = [null, 12];
  for (const thing of things) {
    const distance = Math.hypot(thing.x - x, thing.y - y) - thing.reach;
    if (distance < least) [best, least] = [thing, distance];
  }
  return best;
}

function showTip(event, words) {
  const tip = byId("tip");
  tip.hidden = !words || event.pointerType === "touch";
  if (tip.hidden) return;
  tip.textContent = words;
  tip.style.left = `${Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20)}px`;
  tip.style.top = `${event.clientY + 16}px`;
}
