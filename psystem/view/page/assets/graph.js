// The computation graph. A column holds the configurations that take the same fewest steps to reach.

const MOST_BOXES = 40; // in a column, for the page to open with boxes and not with the overview
const MOST_EDGES = 3000;
const MOST_CHANCES = 40; // edges, for all of them to bear their chances
const BOX = { size: 13, lineHeight: 15, mostLines: 4, widest: 230, across: 58, down: 12, corner: 7 };
const AXIS_HEIGHT = 22;
const ACCENT = "#0061a8";
const FAULT = "#c0262d";

// Each column's nodes in the order of their mean place among those before them, so that few edges cross.
function columnsOf(nodes) {
  const byDepth = groupBy(nodes, (node) => node.depth);
  const columns = Array.from({ length: byDepth.size }, (_, depth) => byDepth.get(depth));
  const pulls = new Map([[nodes[0], [0]]]);
  for (const column of columns) {
    const mean = (node) => pulls.get(node).reduce((sum, row) => sum + row) / pulls.get(node).length;
    column.sort((a, b) => mean(a) - mean(b));
    for (const [row, node] of column.entries()) {
      for (const { target, index } of node.branches ?? [])
        if (target?.depth > node.depth) obtain(pulls, target, () => []).push(row + index / 1e4);
    }
  }
  return columns;
}

// Onward edges run from right side to left side. The others are bowed, so that they hide no onward one.
function edgeCurve(a, b) {
  const points = (...pairs) => pairs.map(([x, y]) => ({ x, y }));
  const unit = Math.min(a.h, 12);
  if (a === b) {
    const [x, y] = [a.x, a.y - a.h];
    return points([x - unit / 2, y], [x - 2 * unit, y - 20], [x + 2 * unit, y - 20], [x + unit / 2, y]);
  }
  if (a.x === b.x) {
    const [x, lean] = [a.x + a.w, (Math.sign(b.y - a.y) * a.h) / 2];
    const bow = x + 2.5 * unit + Math.sign(lean) * unit;
    return points([x, a.y + lean], [bow, a.y + lean], [bow, b.y - lean], [x, b.y - lean]);
  }
  const sign = Math.sign(b.x - a.x);
  const [from, to] = [a.x + sign * a.w, b.x - sign * b.w];
  const drop = sign > 0 ? 0 : 0.7 * a.h;
  const sag = sign > 0 ? 0 : drop + 0.5 * unit + Math.min((from - to) / 9, 3 * unit);
  const reach = (to - from) * (sign > 0 ? 0.45 : 0.3);
  return points([from, a.y + drop], [from + reach, a.y + sag], [to - reach, b.y + sag], [to, b.y + drop]);
}

class ComputationGraph extends Figure {
  constructor(viewer) {
    super("graph", viewer);
    this.scroller = this.frame.parentElement;
    this.nodes = viewer.graph.nodes;
    this.columns = columnsOf(this.nodes);
    this.tallest = Math.max(...this.columns.map((column) => column.length));
    this.branches = this.nodes.flatMap((node) => node.branches ?? []).filter((branch) => branch.target);
    const captions = this.nodes.map((node) => node.caption);
    const widthOf = (words) => textWidth(words.replaceAll("^", ""), { "font-size": BOX.size }) + 18;
    this.captionWidth = Math.max(...captions.map((lines) => Math.max(...lines.map(widthOf))));
    this.captionLines = Math.max(...captions.map((lines) => lines.length));
    this.captionsFit = this.captionWidth <= 1.5 * BOX.widest && this.captionLines <= BOX.mostLines;
    byId("whole").checked = !this.captionsFit || this.tallest > MOST_BOXES;
    byId("whole").onchange = () => this.draw();
  }

  draw() {
    // Measured outside the scroll bars, which come and go with the drawing.
    const view = [this.scroller.offsetWidth, this.scroller.offsetHeight - 1, byId("whole").checked];
    if (this.changed(view)) this.drawAll(...view);
    const { node, path, moment } = this.viewer;
    const taken = new Set(path.slice(0, moment.stop));
    const open = (node.branches ?? []).filter((branch) => branch.target);
    const [here, labelled] = [
      this.spots.get(node),
      this.branches.length <= MOST_CHANCES ? this.branches : open,
    ];
    const passed = new Set([...taken].map((branch) => this.spots.get(branch.source)));
    replaceContents(
      this.overlay,
      this.edges(open, INK, open.length > MOST_CHANCES ? 0.5 : 1.4),
      this.edges(taken, ACCENT, 2.6),
      [...passed].map((spot) =>
        outline(spot, BOX.corner, { fill: "none", stroke: ACCENT, "stroke-width": 1.8 }),
      ),
      outline(here, BOX.corner, { fill: ACCENT, "fill-opacity": 0.12, stroke: ACCENT, "stroke-width": 3 }, 3),
      this.hasBoxes && labelled.length <= MOST_CHANCES && this.chances(labelled),
    );
    const { clientWidth: width, clientHeight: height, scrollLeft, scrollTop } = this.scroller;
    const ahead = Math.min(3 * here.w + BOX.across + 20, width - here.w - 10);
    this.scroller.scrollTo(
      clamp(scrollLeft, here.x + ahead - width, here.x - here.w - 10),
      clamp(scrollTop, here.y - 0.7 * height, here.y - 0.3 * height),
    );
  }

  drawAll(fullWidth, fullHeight, isOverview) {
    this.hasBoxes = !isOverview;
    const { width, height, across } = this.place(fullWidth, fullHeight);
    const every = Math.ceil(60 / across);
    const isLevel = this.branches.every(({ source, target }) => target.depth === source.depth + 1);
    const axis = this.columns.map(
      ([node], depth) =>
        depth % every === 0 &&
        text(this.spots.get(node).x, 13, `${isLevel ? "step" : "depth"} ${depth}`, {
          ...CENTRED,
          fill: FAINT,
        }),
    );
    const isThinned = this.branches.length > MOST_EDGES;
    const edges = isThinned ? [...nearestWays(this.nodes[0]).values()].slice(1) : this.branches;
    this.overlay = svg("g", {});
    this.paint(
      width,
      height,
      `The computation graph, of ${counted(this.nodes.length, "configuration")}`,
      axis,
      this.edges(edges, edges.length > 300 ? blend(GREY, 0.6) : GREY, edges.length > 300 ? 0.6 : 1.2),
      this.nodes.map((node) => this.box(node)),
      this.overlay,
      isThinned && backedText(8, height - 6, "Only one way to each configuration is drawn", { fill: FAINT }),
    );
    // A graph that nearly fits is shrunk, which saves scrolling.
    const fit = Math.min(fullWidth / width, fullHeight / height);
    this.scale = fit >= 0.65 ? fit : 1;
    this.frame.style.width = `${Math.floor(width * this.scale)}px`;
  }

  // Boxes take the room that they need. The overview's dots take the room that there is.
  place(fullWidth, fullHeight) {
    const w = this.hasBoxes ? Math.min(this.captionWidth, BOX.widest) / 2 : 10;
    const boxHeight = Math.min(this.captionLines, BOX.mostLines) * BOX.lineHeight + 9;
    const room = { x: fullWidth - 2 * w - 56, y: fullHeight - AXIS_HEIGHT - 10 };
    const gaps = Math.max(this.columns.length - 1, 1);
    const across = clamp(room.x / gaps, this.hasBoxes ? 2 * w + BOX.across : 0, 2 * w + 3 * BOX.across);
    const pitch = clamp(
      room.y / this.tallest,
      this.hasBoxes ? boxHeight + BOX.down : 0,
      boxHeight + 4 * BOX.down,
    );
    const width = Math.max(fullWidth, Math.floor(across * gaps + 2 * w + 56));
    const height = Math.max(fullHeight, Math.floor(pitch * this.tallest + AXIS_HEIGHT + 10));
    const left = (width - across * (this.columns.length - 1)) / 2;
    this.spots = new Map();
    for (const [depth, column] of this.columns.entries()) {
      const down = this.hasBoxes ? pitch : Math.min(room.y / column.length, 3 * BOX.down);
      const h = this.hasBoxes ? boxHeight / 2 : clamp(Math.min(down, across) * 0.3, 1.2, 7);
      for (const [row, node] of column.entries()) {
        const y = (height + AXIS_HEIGHT) / 2 + (row - (column.length - 1) / 2) * down - 3;
        this.spots.set(node, { node, x: left + depth * across, y, w: this.hasBoxes ? w : h, h });
      }
    }
    return { width, height, across };
  }

  // A halting configuration has the colour of its result. One whose next steps are left out is dashed.
  box(node) {
    const spot = this.spots.get(node);
    const style = { fill: this.hasBoxes ? "white" : node.branches ? DOT : PALE, stroke: DOT };
    if (node.result !== null) {
      const colour = resultColour(node.result);
      Object.assign(style, {
        fill: blend(colour, this.hasBoxes ? 0.25 : 1),
        stroke: colour,
        "stroke-width": 2,
      });
    } else if (!node.branches) style["stroke-dasharray"] = this.hasBoxes ? "4 3" : "1 1";
    else if (node.branches.some((branch) => !branch.target)) style.stroke = FAULT;
    if (!this.hasBoxes) return outline(spot, BOX.corner, style);
    const { caption } = node;
    const lines = caption.length > BOX.mostLines ? [...caption.slice(0, BOX.mostLines - 1), "…"] : caption;
    const write = (line, row) => {
      const words = fittedFormula(line, 2 * spot.w - 10, { "font-size": BOX.size });
      return formula(
        spot.x,
        spot.y + 4.5 + (row - (lines.length - 1) / 2) * BOX.lineHeight,
        [{ words }],
        BOX.size,
      );
    };
    return [outline(spot, BOX.corner, style), lines.map(write)];
  }

  curve({ source, target }) {
    return edgeCurve(this.spots.get(source), this.spots.get(target));
  }

  edges(branches, colour, width) {
    const paths = new Paths();
    for (const branch of branches) {
      const [start, ...rest] = this.curve(branch);
      const head = this.spots.get(branch.target).h > 4 && arrowHead(rest[1], rest[2], 4 + 2 * width);
      if (head) paths.add({ fill: colour }, head.shape);
      const ends = [rest[0], rest[1], head ? head.base : rest[2]].map(({ x, y }) => xy(x, y));
      paths.add({ stroke: colour, "stroke-width": width }, `M${xy(start.x, start.y)}C${ends.join(" ")}`);
    }
    return paths.elements();
  }

  // Each slides along its edge to where no other stands.
  chances(branches) {
    const written = [];
    const isFree = ({ x, y }) => written.every((at) => Math.abs(at.x - x) > 30 || Math.abs(at.y - y) > 11);
    return branches.map((branch) => {
      const [a, b, c, d] = this.curve(branch);
      const along = (t) => {
        const on = (axis) =>
          (1 - t) ** 2 * ((1 - t) * a[axis] + 3 * t * b[axis]) +
          t * t * (3 * (1 - t) * c[axis] + t * d[axis]);
        return { x: on("x"), y: on("y") };
      };
      const place = branch.chance !== null && branch.chance < 1 && [0.5, 0.7, 0.3].map(along).find(isFree);
      if (!place) return null;
      written.push(place);
      const style = { ...CENTRED, "font-size": 12, fill: branch.source === this.viewer.node ? INK : FAINT };
      return backedText(place.x, place.y + 4, branch.fraction ?? percent(branch.chance), style);
    });
  }

  find(...pointer) {
    const [x, y] = pointer.map((pixels) => pixels / this.scale);
    const distance = (spot) =>
      Math.hypot(Math.max(Math.abs(spot.x - x) - spot.w, 0), Math.max(Math.abs(spot.y - y) - spot.h, 0));
    const spot = [...this.spots.values()].reduce((best, each) =>
      distance(each) < distance(best) ? each : best,
    );
    if (distance(spot) > 10) return null;
    const { node } = spot;
    const words = clip(node.caption.join(" | "), 300) + (node.result === null ? "" : " · halted");
    return { words, choose: () => this.viewer.reach((other) => other === node) };
  }
}
