// Membranes inside one another, as a textbook draws them: the label at the lower right of each, the charge
// at the upper right, and arrows through the top for what crossed in the step.

// From the richest: how many boxes are drawn, and how many objects in each.
const DETAILS = [
  [64, 48],
  [48, 24],
  [32, 16],
  [24, 12],
  [16, 12],
  [12, 10],
  [8, 10],
  [6, 8],
  [4, 6],
  [2, 4],
];
const MOST_MEMBRANES = 400; // however far it is zoomed
const AROUND = { left: 6, right: 8, top: 21, bareTop: 7, bottom: 19 }; // a membrane, for its words
const INSIDE = { x: 9, y: 10, bareY: 3 };
const READABLE_SCALE = 0.8;
const CORNER = 18;
const CHARGE = { ...BOLD, "font-size": TEXT };
const withMinus = (state) => state.replace(/(^| )-(?=$| )/g, "$1−");

class Membranes extends Diagram {
  constructor(viewer) {
    super(viewer, "Membranes");
    document.querySelector("main").classList.add("nested");
  }

  draw() {
    const { moment } = this.viewer;
    const room = this.begin();
    this.tree = new MembraneTree(moment);
    this.links = this.linksOf(moment);
    const { root } = this.tree;
    this.isTissue = this.links.some(([a, b]) => a !== root && b !== root && a.outermost !== b.outermost);
    const { top, scale } = this.fit(room);
    // Spare room goes between the boxes, so that the skin keeps about one size.
    const grown = (size, most) => Math.max(size, Math.min(most / scale, size * 1.5 + 60));
    [this.width, this.height] = [grown(top.width, room.width), grown(top.height, room.height)];
    [this.shapes, this.tiles] = [[], new Paths()];
    if (top.skipped) this.remarks.push(`Within ${counted(top.skipped, "more membrane")}`);
    this.drawOutside(top);
    const arrows = findArrows(moment, this.spots).filter(
      ({ a, b, rule }) => carries(rule) && this.areApart(a, b),
    );
    const synapses = this.run.wiring ? drawSynapses(this, [...this.spots.values()]) : [];
    const parts = [
      this.shapes,
      this.tiles.elements(),
      this.channels(moment),
      synapses,
      drawArrows(this, arrows),
    ];
    this.finish(room, scale, parts, keyOfApplied(moment));
  }

  // Two regions that share a membrane need no line between them. In a tissue, the environment is a box.
  areApart(a, b) {
    if (this.isTissue && [a.node, b.node].includes(this.tree.root)) return true;
    return !this.tree.liesIn(a.node, b.node) && !this.tree.liesIn(b.node, a.node);
  }

  // The pairs of cells that a channel or a synapse joins.
  linksOf(moment) {
    const { channels, edges, wiring } = this.run;
    const labelled = [...channels, ...(wiring?.synapses ?? [])].slice(0, MOST_CHANNELS);
    const bearers = (label) => (moment.bearers.get(label) ?? []).slice(0, MOST_ON_GRID);
    const pairs = [
      ...labelled.flatMap(({ source, target }) =>
        bearers(source).flatMap((a) => bearers(target).map((b) => [a, b])),
      ),
      ...Array.from(edges.from, (from, i) => [from, edges.to[i]]),
    ];
    return pairs
      .map((pair) => pair.map((id) => this.tree.nodes.get(id)))
      .filter(([a, b]) => a && b && a !== b);
  }

  // The most detail that can be read. Smaller letters are worth it if then no cell is left out.
  fit(room) {
    this.widest = room.width / SMALLEST_SCALE;
    let best;
    for (const [boxes, objects] of DETAILS) {
      const top = this.tree.boxes(
        Math.min(boxes * this.zoom ** 2, MOST_MEMBRANES),
        this.viewer.region,
        this.zoom,
      );
      this.mostObjects = objects * this.zoom;
      const shapes = this.outsideShapes(top, room);
      const slack = ({ width, height }) => Math.min(room.width / width, room.height / height);
      const shape = shapes.reduce((a, b) => (slack(b) > slack(a) ? b : a));
      best = { top: { ...top, ...shape }, scale: scaleIn(room, shape) };
      if (best.scale >= (top.isWhole && objects <= 24 ? SMALLEST_SCALE : READABLE_SCALE)) break;
    }
    return best;
  }

  outsideShapes(top, room) {
    const { tree, run } = this;
    const endless = run.unlimited.map((term) => ({ words: `${abridged(term, 28)}^∞` }));
    const held = [...tree.entriesOf(tree.root).filter((entry) => entry.after), ...endless];
    const outside = objectShapes(run, held, this.mostObjects).map(({ lines, width, height }) => ({
      lines,
      isOutside: true,
      width: Math.max(width, 24) + 20,
      height: height + 32,
    }));
    const things = [...this.childShapes(top), ...(run.regionOf(ENVIRONMENT) ? [outside] : [])];
    if (!this.isTissue || things.length > MOST_ON_GRID) return shelved(things, this.gapIn(top), this.widest);
    const members = [...top.boxes, ...top.blocks, { cells: [tree.root] }].slice(0, things.length);
    const places = new Map(members.flatMap(({ cells }, index) => cells.map((node) => [node, index])));
    const links = this.links
      .map((pair) => pair.map((node) => places.get(node.outermost) ?? -1))
      .filter(([a, b]) => a !== b && Math.min(a, b) >= 0);
    const distinct = [...new Map(links.map((pair) => [pair.join(), pair])).values()];
    const gap = { x: room.width > 500 ? 84 : 40, y: 26 };
    return evenly(pickings(things), 3).map((items) => ({ items, ...onGrid(items, distinct, room, gap) }));
  }

  // Between the children of a box, in a row. Lines need room.
  gapIn({ cells: [node] }) {
    return this.links.some(([a, b]) => a.parent === node && b.parent === node) ? 60 : 6;
  }

  childShapes({ boxes, blocks }) {
    for (const box of boxes) this.caption(box);
    const hasTop = boxes.some((box) => box.charge || box.crossings.length);
    return [
      ...boxes.map((box) => this.boxShapes(box, hasTop ? AROUND.top : AROUND.bareTop)),
      ...blocks.map((block) => this.blockShapes(block)),
    ];
  }

  // Gives a box the words around it.
  caption(box) {
    const [node] = box.cells;
    const brief = (names, length) =>
      changeText(
        { before: abridged(names.before ?? "", length), after: names.after && abridged(names.after, length) },
        length,
      );
    box.charge = withMinus(node.names.after ? brief(node.state, 22) : "");
    box.label = node.region.group ? node.label : brief(node.names, 28);
    box.note = box.cells[1]
      ? `× ${thousands(box.cells.length)}`
      : node.region.group
        ? "in all"
        : this.viewer.moment.distinction(node.region.id);
    box.event = box.cells[1] ? node.event.replace(/,.*/, "") : node.event;
    const hasArrow = ({ table }) => this.isTissue && node.depth === 1 && carries(table.rule);
    const isOwn = (load) => !hasArrow(load) || !this.tree.isOutside(load);
    box.crossings = [...node.crossings].flatMap(([direction, all]) => {
      const byRule = groupBy(all.filter(isOwn), (load) => load.table.rule);
      const words = abridged(Array.from(byRule.values(), (same) => loadText(this.run, same)).join(", "), 30);
      const [rule] = byRule.keys();
      return rule ? [{ direction, rule, words, width: formulaWidth(words, 13) + 22 }] : [];
    });
  }

  boxShapes(box, headroom) {
    const held = this.tree.entriesOf(box.cells[0]).filter((entry) => entry.after);
    const own = held.length ? [objectShapes(this.run, held, this.mostObjects)] : [];
    const above = box.crossings.reduce((sum, each) => sum + each.width, 16 + textWidth(box.charge, CHARGE));
    const below = textWidth(`${box.label} ${box.note}`, LABEL) + (box.event ? chipWidth(box.event) + 14 : 0);
    // The boxes inside bring margins of their own.
    const padding =
      own.length || box.event || box.crossings.length || !box.boxes[0] ? INSIDE.y : INSIDE.bareY;
    const shapes = shelved([...own, ...this.childShapes(box)], this.gapIn(box), this.widest).map(
      (inside) => ({
        box,
        headroom,
        padding,
        rows: inside.rows,
        width: Math.max(inside.width + 2 * INSIDE.x, 56, above, below) + AROUND.left + AROUND.right,
        height: Math.max(inside.height, LINE_HEIGHT) + 2 * padding + headroom + AROUND.bottom,
      }),
    );
    return usefulShapes(shapes);
  }

  // A tile for each cell that has no box.
  blockShapes({ cells, label, state }) {
    const inner = cells.reduce((sum, node) => sum + node.size - 1, 0);
    const name = abridged(label, 24);
    const said = [cells[1] || !name ? `${thousands(cells.length)} more${name && ` labelled ${name}`}` : name];
    if (state) said.push(state === "dissolved" ? state : `state ${withMinus(abridged(state, 18))}`);
    if (inner) said.push(`${thousands(inner)} inside`);
    const caption = said.join(", ");
    const area = (24000 * this.zoom ** 2) / Math.sqrt(cells.length * cells[0].parent.children.length);
    const pitch = clamp(Math.floor(Math.sqrt(area)), 3, 14);
    const shapes = [1, 3, 8].map((flatness) => {
      const wanted = Math.max(textWidth(caption) / pitch, Math.sqrt(flatness * cells.length));
      const columns = clamp(Math.floor(wanted), 1, cells.length);
      const width = Math.max(columns * pitch, textWidth(caption)) + 8;
      return {
        cells,
        caption,
        pitch,
        columns,
        width,
        height: Math.ceil(cells.length / columns) * pitch + 26,
      };
    });
    return usefulShapes(shapes);
  }

  drawOutside(top) {
    // Words get a patch of their ground's colour if there are lines that could cross them.
    const outside = { depth: 0, ground: this.links.length ? "white" : null };
    if (top.rows) return this.drawRows(top, 0, 0, this.width, this.height, outside);
    const stretched = (at, size, length, whole) =>
      length - size < 1 ? (whole - size) / 2 : ((at - size / 2) * (whole - size)) / (length - size);
    for (const [index, item] of top.items.entries()) {
      const { x, y } = top.centres[index];
      const [left, upper] = [
        stretched(x, item.width, top.width, this.width),
        stretched(y, item.height, top.height, this.height),
      ];
      this.drawItem(item, left, upper, item.width, item.height, outside);
    }
  }

  // Boxes take a part of the spare room, and the gaps the rest.
  drawRows(box, left, top, width, height, around) {
    const spareHeight = (height - box.rows.reduce((sum, row) => sum + row.height, 0)) / box.rows.length;
    for (const row of box.rows) {
      const spare = (width - row.width) / row.items.length;
      let x = left;
      for (const item of row.items) {
        const share = item.box ? (item.box.cells[0].children.length ? 0.8 : 0.3) : 0;
        const [w, h] = [item.width + Math.min(spare * share, item.width), item.height + spareHeight * share];
        this.drawItem(
          item,
          x + (item.width + spare - w) / 2,
          top + (row.height + spareHeight - h) / 2,
          w,
          h,
          around,
        );
        x += item.width + spare + row.gap;
      }
      top += row.height + spareHeight;
    }
  }

  drawItem(item, left, top, width, height, around) {
    if (item.rows) return this.drawBox(item, left, top, width, height, around);
    if (item.caption) return this.drawBlock(item, left + 4, top, around);
    const x = left + width / 2;
    if (item.isOutside) {
      const { root } = this.tree;
      const spot = { x, y: top + height / 2, w: width / 2 - 2, h: height / 2 - 2, box: true };
      this.addSpot(Object.assign(spot, { node: root, region: root.region }));
      this.shapes.push(outline(spot, 3, { fill: "none", stroke: GREY, "stroke-dasharray": "5 3" }));
      this.words.push(
        text(x, top + (item.lines.length ? 17 : 20), "env", {
          ...CENTRED,
          fill: FAINT,
          "font-size": 12,
        }),
      );
    }
    const y = top + (item.isOutside ? 36 : (height - item.height) / 2 + 13);
    this.words.push(
      item.lines.map((phrases, i) => formula(x, y + i * LINE_HEIGHT, phrases, TEXT, around.ground)),
    );
  }

  drawBox(shape, left, top, width, height, around) {
    const [{ box, headroom, padding }, { depth, ground }] = [shape, around];
    const [node] = box.cells;
    const [w, h] = [(width - AROUND.left - AROUND.right) / 2, (height - headroom - AROUND.bottom) / 2];
    const [x, y] = [left + AROUND.left + w, top + headroom + h];
    const spot = { x, y, w, h, box: true, node, region: node.region, cells: box.cells };
    this.addSpot(spot);
    const isChosen = node.region === this.viewer.region && this.tree.nodes.size > 2;
    const colour = node.rule?.colour;
    const style = {
      fill: colour ? blend(colour, 0.09) : depth % 2 ? "white" : blend(GREY, 0.14),
      stroke: colour ?? FAINT,
      "stroke-width": isChosen ? 2.8 : 1.5,
      ...(node.names.after ? {} : { fill: "none", "stroke-dasharray": "2 4", "stroke-linecap": "round" }),
    };
    for (const shift of box.cells[1] || node.region.group ? [6, 3] : [])
      this.shapes.push(
        outline({ ...spot, x: x - shift, y: y - shift }, CORNER, { ...style, "stroke-width": 1 }),
      );
    this.shapes.push(outline(spot, CORNER, style));
    const within = { depth: depth + 1, ground: ground && node.names.after ? style.fill : ground };
    this.drawRows(shape, x - w + INSIDE.x, y - h + padding, 2 * (w - INSIDE.x), 2 * (h - padding), within);

    const noteWidth = box.note ? textWidth(` ${box.note}`) + 2 : 0;
    const write = (right, at, words, font) =>
      backedText(right, at, words, { ...font, ...FLUSH_RIGHT }, ground);
    this.words.push(
      write(x + w + 4 - noteWidth, y + h + 14, box.label, LABEL),
      box.note && write(x + w + 4, y + h + 14, box.note, { fill: box.cells[1] ? INK : FAINT }),
      box.charge && write(x + w + 4, y - h - (box.cells[1] ? 9 : 5), box.charge, CHARGE),
      box.event && chip(x - w + 10 + chipWidth(box.event) / 2, y + h, box.event, colour ?? FAINT),
    );
    let at = x - w + CORNER;
    for (const { direction, rule, words, width: taken } of box.crossings) {
      const ends = [
        { x: at, y: y - h - 19 },
        { x: at, y: y - h + 11 },
      ];
      const [from, to] = direction === "in" ? ends : ends.reverse();
      const [head, font] = [arrowHead(from, to, 9), { fill: blend(rule.colour, 0.65, INK) }];
      this.words.push(
        svg("path", { d: line(from, head.base), stroke: rule.colour, "stroke-width": 2 }),
        svg("path", { d: head.shape, fill: rule.colour }),
        formulaFrom(at + 7, y - h - (box.cells[1] ? 9 : 6), words, 13, font, ground),
      );
      at += taken;
    }
  }

  drawBlock({ cells, caption, pitch, columns }, left, top, { ground }) {
    this.words.push(backedText(left, top + 13, caption, { fill: FAINT }, ground));
    for (const [index, node] of cells.entries()) {
      const [x, y] = [
        left + ((index % columns) + 0.5) * pitch,
        top + 20 + (Math.floor(index / columns) + 0.5) * pitch,
      ];
      const colour = node.rule?.colour ?? DOT;
      const style = pitch < 8 ? { fill: colour } : { fill: blend(colour, 0.2), stroke: colour };
      this.tiles.add(style, circle(x, y, pitch * 0.39));
      this.targets.push({ x, y, w: pitch / 2, h: pitch / 2, region: node.region });
    }
  }
}
