// The tissue as a graph. A cell is a box with its objects where there is room, and else a dot.

const MANY = 12; // cells of a family, channels with a written state, or arrows with words
const MOST_CHANNELS = 1500;

// The colour of each phase or rule that applied, for a legend.
function keyOfApplied(moment) {
  const colours = new Map(moment.applied.map(({ table: { rule } }) => [rule.band, rule.colour]));
  return Array.from(colours, ([band, colour]) => ({ words: clip(band, 24), colour }));
}

class Tissue extends Figure {
  zoom = 1;
  mostZoom = 128;

  constructor(viewer) {
    super("tissue", viewer);
    const families = groupBy(this.run.regions.values(), (region) => region.family);
    this.crowds = new Set([...families.keys()].filter((family) => families.get(family).length > MANY));
    // The outer radius of each crowd that is laid out in rings.
    this.rings = new Map();
    for (const family of this.crowds) {
      const radii = families.get(family).map((region) => Math.hypot(region.x, region.y));
      const outer = Math.max(...radii);
      if (radii.filter((radius) => radius > outer - 0.001).length > MANY)
        this.rings.set(family, outer - 0.001);
    }
    const extent = (axis) =>
      Math.max(1e-9, ...Array.from(this.run.regions.values(), (region) => Math.abs(region[axis])));
    this.extent = { x: extent("x"), y: extent("y") };
  }

  zoomBy(factor) {
    this.zoom = clamp(this.zoom * factor, 1, this.mostZoom);
    this.draw();
  }

  draw() {
    const { moment } = this.viewer;
    [this.width, this.height] = [this.frame.clientWidth, this.frame.clientHeight];
    byId("zoom-out").disabled = this.zoom === 1;
    this.spots = this.place(moment);
    this.remarks = [];
    this.words = [];
    this.taken = []; // boxes around the words so far, which later ones keep clear of
    const arrows = findArrows(moment, this.spots);
    const [channels, cells, moves] = [this.channels(moment), this.cells(moment), drawArrows(this, arrows)];
    // A few arrows go on top, or one would seem to end at a cell that it passes.
    const parts = arrows.length <= MANY ? [channels, cells, moves] : [channels, moves, cells];
    this.paintWithCaptions(this, "The tissue", [parts, this.words], keyOfApplied(moment));
  }

  // With the step and the remarks above the parts, and the key below them.
  paintWithCaptions({ width, height }, subject, parts, key) {
    const steps = this.run.stepsText(this.viewer.moment.stop);
    this.paint(
      width,
      height,
      `${subject} after ${steps}`,
      parts,
      backedText(10, 14, steps.replace("s", "S"), { "font-size": 13, ...BOLD }),
      this.remarks.map((remark, i) =>
        backedText(width - 10, 13 + 13 * i, remark, { ...FLUSH_RIGHT, fill: FAINT }),
      ),
      legend(10, height - 9, width - 20, key),
    );
  }

  // Where each region of this moment is on the screen, and how large.
  place(moment) {
    const crowded = this.crowds.size > 0;
    const margin = crowded
      ? { x: 62, y: 42 }
      : {
          x: Math.min(120, this.width / 5),
          y: Math.min(88, this.height / (this.run.regions.size > 6 ? 6.5 : 4.5)),
        };
    const fit = {
      x: (this.width / 2 - margin.x) / this.extent.x,
      y: (this.height / 2 - margin.y) / this.extent.y,
    };
    const most = Math.min(fit.x, fit.y) * (!crowded ? 2.2 : this.run.points ? 1 : 1.5);
    const scale = { x: Math.min(fit.x, most) * this.zoom, y: Math.min(fit.y, most) * this.zoom };
    const centre = this.zoom > 1 ? this.viewer.region : { x: 0, y: 0 };
    const spots = Array.from(moment.names, ([id, names]) => {
      const region = this.run.regions.get(id);
      const [x, y] = [
        this.width / 2 + (region.x - centre.x) * scale.x,
        this.height / 2 + (region.y - centre.y) * scale.y,
      ];
      return { region, names, x, y, crowd: this.crowds.has(region.family) ? region.family : null };
    });
    const [hub, ...others] = spots.filter((spot) => spot.crowd === null);
    if (this.rings.size === 1 && hub && !others.length && this.zoom === 1)
      Object.assign(hub, { x: this.width / 2, y: this.height / 2 });

    // The cells of a crowd are all one size, and so are all the others.
    const rooms = new Map();
    const narrow = (spot, distance) =>
      rooms.set(spot.crowd, Math.min(rooms.get(spot.crowd) ?? 420, distance));
    const sorted = spots.toSorted((a, b) => a.x - b.x);
    for (const [index, spot] of sorted.entries()) {
      narrow(spot, this.zoom > 1 || spot.crowd === null ? Infinity : (margin.y - 14) / 0.2);
      for (const direction of [-1, 1]) {
        for (
          let i = index + direction;
          Math.abs(sorted[i]?.x - spot.x) < rooms.get(spot.crowd);
          i += direction
        ) {
          narrow(spot, Math.hypot(sorted[i].x - spot.x, sorted[i].y - spot.y));
        }
      }
    }
    const isAlone = this.run.regions.size === 1;
    const headroom = this.height / 2 - 28 - (isAlone ? 0 : (this.extent.y * scale.y) / this.zoom);
    for (const spot of spots) {
      const room = (spot.room = rooms.get(spot.crowd));
      spot.box = room >= 110;
      spot.w = spot.box
        ? Math.min(room * 0.29, 100) * (isAlone ? Math.min(1.7, this.width / 220) : 1)
        : clamp(room * (spot.crowd === null ? 0.24 : 0.42), 1.2, 17);
      spot.h = spot.box ? Math.min(room * 0.2, isAlone ? 84 : 54, Math.max(headroom, 28)) : spot.w;
      spot.reach = spot.w;
      spot.visible =
        Math.abs(spot.x - this.width / 2) < this.width / 2 + spot.w &&
        Math.abs(spot.y - this.height / 2) < this.height / 2 + spot.h;
    }
    return new Map(spots.map((spot) => [spot.region.id, spot]));
  }

  // The declared channels or, without any, the pairs that communicate at some time.
  channels(moment) {
    const { channels, edges } = this.run;
    const spots = (ids = []) => ids.map((id) => this.spots.get(id)).filter(Boolean);
    const ends = channels.length
      ? channels.map((channel) => [
          spots(moment.bearers.get(channel.source)),
          spots(moment.bearers.get(channel.target)),
          channel,
        ])
      : Array.from(edges.from, (from, i) => [spots([from]), spots([edges.to[i]])]);
    const count = ends.reduce((sum, [sources, targets]) => sum + sources.length * targets.length, 0);
    if (count > MOST_CHANNELS || (!channels.length && edges.tooMany)) {
      this.remarks.push("Only channels in use are drawn");
      return [];
    }
    const lines = [];
    for (const [sources, targets, channel] of ends) {
      for (const a of sources) {
        for (const b of targets.filter((target) => target !== a && this.areApart(a, target))) {
          lines.push(line(edgeOf(a, b), edgeOf(b, a)));
          if (channel?.state.length && (count <= 3 * MANY || (a.box && b.box && a.visible)))
            this.writeState(channel, a, b, moment);
        }
      }
    }
    const faint = count > (channels.length ? 5 * MANY : MANY);
    return svg("path", { d: lines.join(""), stroke: faint ? PALE : GREY, "stroke-width": faint ? 0.8 : 1.3 });
  }

  areApart() {
    return true;
  }

  writeState(channel, a, b, moment) {
    const { before, after } = this.run.naming(channel.state, moment.stop);
    const words = before === after ? clip(after, 16) : `${clip(before, 12)} → ${clip(after, 12)}`;
    const [x, y, width] = [(a.x + b.x) / 2, (a.y + b.y) / 2, textWidth(words, { "font-size": 12 }) + 14];
    this.words.push(
      outline({ x, y, w: width / 2, h: 9 }, 9, { fill: "white", stroke: before === after ? GREY : INK }),
      text(x, y + 4, words, { ...CENTRED, "font-size": 12, "font-style": "italic" }),
    );
  }

  cells(moment) {
    const paths = new Paths();
    const spots = [...this.spots.values()].filter((spot) => spot.visible);
    const parts = [];
    for (const spot of spots) {
      const { x, y, w, h, region, rule } = spot;
      const name = moment.name(region.id);
      const isEnvironment = name === "env";
      const border = { stroke: rule?.colour ?? FAINT, "stroke-width": w > 6 ? 1.6 : 0.6 };
      if (isEnvironment || !spot.names.after) border["stroke-dasharray"] = isEnvironment ? "5 3" : "1.5 3";
      if (spot.box || spot.crowd === null || w > 6) {
        const corner = isEnvironment ? 3 : spot.box ? 16 : w;
        const style = { fill: blend(rule?.colour ?? GREY, spot.box ? 0.1 : 0.3), ...border };
        for (const shift of region.group && !isEnvironment ? [6, 3, 0] : [0])
          parts.push(outline({ x: x + shift, y: y - shift, w, h }, corner, style));
      } else paths.add({ fill: rule?.colour ?? DOT }, circle(x, y, w));
      if (spot.box) this.writeContents(spot, name, moment);
      if (region["cell state"].length && (spot.box || w > 9))
        this.writeCellState(spot, moment.stateOf(region));
    }
    this.writeLabels(
      spots.filter((spot) => !spot.box),
      moment,
    );
    const chosen = this.spots.get(this.viewer.region.id);
    if (chosen && this.spots.size > 1) {
      const corner = moment.name(chosen.region.id) === "env" ? 2 : chosen.box ? 16 : chosen.w;
      parts.push(outline(chosen, corner, { fill: "none", stroke: INK, "stroke-width": 1.3 }, 4));
    }
    return [paths.elements(), parts];
  }

  writeCellState({ x, y, w, h, box }, state) {
    this.words.push(
      backedText(x + w * (box ? 0.8 : 0.7), y - h - 3, changeText(state), { ...BOLD, "font-size": 12 }),
    );
  }

  // A label goes inside its dot or under it, and an id under it. A ring gets a few, on the outside.
  writeLabels(spots, moment) {
    const written = [];
    const first = (spot) => (spot.region === this.viewer.region ? 2 : spot.crowd === null ? 1 : 0);
    for (const spot of spots.toSorted((a, b) => first(b) - first(a))) {
      const { id } = spot.region;
      const label = moment.name(id);
      const isInside = spot.w > 6 && textWidth(label) < 2 * spot.w - 3;
      if (isInside) this.words.push(text(spot.x, spot.y + 4, label, CENTRED));
      const name = isInside
        ? moment.distinction(id)
        : clip(label, 28) + moment.distinctName(id).slice(label.length);
      if (!name) continue;
      const width = textWidth(name);
      const roomy = spot.crowd === null || width < spot.room * 1.4;
      let at = { x: spot.x, y: spot.y + spot.h + 14 };
      if (this.rings.has(spot.crowd)) {
        const radius = Math.hypot(spot.region.x, spot.region.y);
        if (radius < this.rings.get(spot.crowd) && !first(spot)) continue;
        const out = { x: spot.region.x / radius, y: spot.region.y / radius };
        at = { x: spot.x + out.x * (spot.w + 7 + width / 2), y: spot.y + 4 + out.y * (spot.h + 12) };
      } else if (!roomy && !first(spot)) continue;
      const gap = roomy ? { x: 2, y: 12 } : { x: 50, y: 70 };
      const near = (other) =>
        Math.abs(other.x - at.x) < (other.width + width) / 2 + gap.x && Math.abs(other.y - at.y) < gap.y;
      if (written.some((other) => other.crowd === spot.crowd && near(other))) continue;
      written.push({ ...at, width, crowd: spot.crowd });
      const x = clamp(at.x, width / 2, this.width - width / 2);
      this.taken.push({ x, y: at.y - 4, width, height: 12 });
      this.words.push(backedText(x, at.y, name, { ...CENTRED, fill: first(spot) ? INK : FAINT }));
    }
  }

  // The label, then as many objects as fit. Those that this step brought come first, in bold.
  writeContents({ x, y, w, h, region }, name, moment) {
    const size = clamp(Math.round(Math.min(w / 4.4, h / 2.6)), 11, 15);
    const present = this.run.entries(region.object, moment.stop).filter((entry) => entry.after);
    const endless = name === "env" ? this.run.unlimited.map((term) => ({ words: `${term}^∞` })) : [];
    const entries = [...gainedFirst(present), ...endless];
    const phrase = (entry) => ({
      words: entry.words ?? power(this.run.termText(entry), entry.after),
      style: entry.gained ? BOLD : {},
    });
    const lines = wrapPhrases(
      entries,
      phrase,
      2 * w - 10,
      Math.floor((2 * h - size - 14) / (size + 2)),
      size,
    );
    const style = { ...CENTRED, "font-size": size - 1, fill: FAINT };
    const id = moment.distinctName(region.id).slice(name.length);
    const top = y + size * 0.95 - ((lines.length - 1) * (size + 2)) / 2;
    this.words.push(
      text(x, y - h + size + 2, fitted(name, 2 * w - 8 - textWidth(id, style), style) + id, style),
      lines.map((phrases, i) => formula(x, top + i * (size + 2), phrases, size)),
    );
  }

  find(x, y) {
    return this.offer(nearestTo(x, y, this.spots.values())?.region);
  }

  offer(region) {
    return region && { words: this.viewer.title(region), choose: () => this.viewer.chooseAndShow(region) };
  }
}
