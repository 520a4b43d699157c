// What the pictures of membranes and of neurons share. Their boxes take their sizes from their texts, and
// the whole is then scaled to the panel. Zooming lays it out for a larger panel, of which a part is shown.

const TEXT = 14;
const LINE_HEIGHT = 18;
const LABEL = { ...BOLD, "font-size": 13 };
const LARGEST_SCALE = 1.3;
const SMALLEST_SCALE = 0.68;
const RIM = { x: 10, top: 22, bottom: 22 }; // of the panel, for the title and the legend

const formulaWidth = (words, size, style = {}) =>
  splitAtPowers(words).reduce(
    (sum, part, i) => sum + textWidth(part, { ...style, "font-size": i % 2 ? 0.75 * size : size }),
    0,
  );

// Long names lose their middles first, since fields and counts tell more.
const abridged = (words, length) =>
  words.length <= length
    ? words
    : clip(words.replace(/(\p{L}[\p{L}\d_]{10})[\p{L}\d_]{2,}([\p{L}\d_]{4})/gu, "$1…$2"), length);

// How large a thing can be drawn in the room.
const scaleIn = (room, { width, height }) =>
  Math.min(room.width / width, room.height / height, LARGEST_SCALE);

// A formula that starts at x.
const formulaFrom = (x, y, words, size, style, ground) =>
  formula(x + formulaWidth(words, size, style) / 2, y, [{ words, style }], size, ground);

// A few words in a small frame, which may lie across a line.
const chipWidth = (words) => textWidth(words) + 12;
const chip = (x, y, words, colour, fill = "white") => [
  outline({ x, y, w: chipWidth(words) / 2, h: 8 }, 8, { fill, stroke: colour }),
  text(x, y + 4, words, { ...CENTRED, fill: fill === "white" ? blend(colour, 0.6, INK) : "white" }),
];

// The shapes of a multiset in lines. What this step brought is bold, and comes first if not all are listed.
function objectShapes(run, entries, most) {
  const ordered = entries.length <= most ? entries : gainedFirst(entries);
  const phrases = ordered.slice(0, most).map((entry) => ({
    words: entry.words ?? power(abridged(run.termText(entry), 28), entry.after),
    style: entry.gained ? BOLD : {},
  }));
  if (entries.length > most)
    phrases.push({ words: `+${thousands(entries.length - most)}`, style: { fill: FAINT } });
  const widths = phrases.map(({ words, style }) => formulaWidth(`${words} `, TEXT, style));
  const across = (row) => row.reduce((sum, index) => sum + widths[index], 0);
  const square = Math.sqrt(across([...widths.keys()]) * LINE_HEIGHT);
  return usefulShapes(
    [1.7, 2.3, 3.2].map((times) => {
      const rows = inRows(widths, Math.max(60 * times, square * times), 0);
      const lines = rows.map((row) => row.map((index) => phrases[index]));
      return { lines, width: Math.max(0, ...rows.map(across)), height: rows.length * LINE_HEIGHT };
    }),
  );
}

class Diagram extends Tissue {
  mostZoom = 8;

  constructor(viewer, title) {
    super(viewer);
    [this.rings, this.crowds] = [new Map(), new Set()];
    byId("tissue").classList.add("diagram");
    byId("tissue").querySelector("h2").textContent = this.title = title;
  }

  addSpot(spot) {
    this.spots.set(spot.region.id, Object.assign(spot, { visible: true }));
    this.targets.push(spot);
  }

  // Starts a drawing, and gives the room for it.
  begin() {
    byId("zoom-out").disabled = this.zoom === 1;
    Object.assign(this, { spots: new Map(), targets: [], remarks: [], words: [], taken: [] });
    this.panel = { width: this.frame.clientWidth, height: this.frame.clientHeight };
    return {
      width: Math.max(this.panel.width - 2 * RIM.x, 100) * this.zoom,
      height: Math.max(this.panel.height - RIM.top - RIM.bottom, 100) * this.zoom,
    };
  }

  // Paints parts that lie within `this.width` and `this.height`.
  finish(room, scale, parts, key) {
    const chosen = this.spots.get(this.viewer.region.id);
    const offset = (shown, size, at = size / 2) =>
      size * scale <= shown
        ? (shown - size * scale) / 2
        : clamp(shown / 2 - at * scale, shown - size * scale, 0);
    const [x, y] = [
      RIM.x + offset(room.width / this.zoom, this.width, chosen?.x),
      RIM.top + offset(room.height / this.zoom, this.height, chosen?.y),
    ];
    this.view = { x, y, scale };
    const transform = `translate(${xy(x, y)}) scale(${scale.toFixed(3)})`;
    this.paintWithCaptions(this.panel, this.title, svg("g", { transform }, parts, this.words), key);
  }

  // A later target lies on top of an earlier one.
  find(x, y) {
    [x, y] = [(x - this.view.x) / this.view.scale, (y - this.view.y) / this.view.scale];
    const hit = this.targets.findLast((box) => Math.abs(box.x - x) <= box.w && Math.abs(box.y - y) <= box.h);
    return this.offer(hit?.region);
  }
}
