// Neurons with their spikes and rules, and the trains of inputs and outputs as tapes. Of a large system: a
// dot for each neuron, beside the chosen one and its neighbours in full.

const RULES_LISTED = [8, 4, 0];
const TAPE = { cells: 10, pitch: 13, height: 42 };
const MOST_NEIGHBOURS = 4;
const HOLDING = "#56b4e9";
const RULE_TEXT = 13;
const NAME = { ...CENTRED, ...BOLD, "font-size": 12, fill: FAINT };
const HEAD = 44; // the height of a neuron's name and spikes

const withRole = (role, name) => (name.startsWith(role) ? name : `${role}: ${name}`);

class Neurons extends Diagram {
  constructor(viewer) {
    super(viewer, "Neurons");
  }

  draw() {
    const { moment } = this.viewer;
    const room = this.begin();
    const outside = this.run.regionOf(ENVIRONMENT);
    const regions = this.run.order.filter((region) => region !== outside && moment.names.has(region.id));
    this.fired = spikesAt(this.run.firings, moment.stop);
    this.focus = null;
    const key = [
      { words: "fires", colour: FIRING },
      { words: "closed", colour: SHUT },
    ];
    const whole =
      regions.length + this.run.wiring.outputs.length <= MOST_ON_GRID && this.fitWhole(regions, room);
    if (whole) return this.finish(room, whole.scale, this.drawBoxes(whole.boxes), key);
    [this.width, this.height] = [room.width / this.zoom, room.height / this.zoom];
    const isWide = this.width > 1.2 * this.height;
    const near = isWide
      ? { left: this.width - Math.min(this.width / 2, 440), top: 0, width: Math.min(this.width / 2, 440) }
      : { left: 0, top: Math.max(this.height - 290, this.height / 4), width: this.width };
    const map = { width: isWide ? near.left - 14 : this.width, height: isWide ? this.height : near.top - 8 };
    const parts = [
      this.drawDots(regions, map),
      this.drawNeighbourhood(regions, { ...near, height: this.height - near.top }),
    ];
    key.push({ words: "holds spikes", colour: HOLDING }, { words: "empty", colour: PALE });
    this.finish(room, 1, parts, key);
  }

  // All the neurons as boxes, with as many of their rules as leave them readable. Null if none do.
  fitWhole(regions, room) {
    const { wiring } = this.run;
    const { moment } = this.viewer;
    for (const listed of RULES_LISTED) {
      const boxes = [
        ...regions.map((region) => this.neuron(region, listed * this.zoom)),
        ...wiring.outputs.map((_, output) => this.output(output)),
      ];
      const places = groupBy(boxes.keys(), (i) => boxes[i].output ?? moment.name(boxes[i].region.id));
      const links = wiring.synapses.flatMap(({ source, target, output }) =>
        (places.get(source) ?? []).flatMap((a) => (places.get(target ?? output) ?? []).map((b) => [a, b])),
      );
      const between = links.filter(([a, b]) => a !== b);
      const layered = [
        inLayers(boxes, between, "x", { between: 76, within: 14 }),
        inLayers(boxes, between, "y", { between: 50, within: 14 }),
      ].filter(Boolean);
      const best = (grids) => grids.reduce((a, b) => (scaleIn(room, b) > scaleIn(room, a) ? b : a));
      // Layers read best, so a grid is only for what they cannot hold. With many links, rules go first.
      const least = between.length > 1.5 * boxes.length ? SMALLEST_SCALE : 0.85;
      const isLayered = layered[0] && scaleIn(room, best(layered)) >= least;
      if (layered[0] && !isLayered && listed && least === SMALLEST_SCALE) continue;
      const gap = room.width > 500 ? { x: 76, y: 52 } : { x: 56, y: 52 };
      const grid = best(isLayered ? layered : [...layered, onGrid(boxes, between, room, gap)]);
      const scale = scaleIn(room, grid);
      if (scale < SMALLEST_SCALE) continue;
      const stretch = (length, most) => Math.min(most / scale / length, between.length > MANY ? 1.8 : 1.3);
      const [across, down] = [stretch(grid.width, room.width), stretch(grid.height, room.height)];
      [this.width, this.height] = [grid.width * across, grid.height * down];
      for (const [i, centre] of grid.centres.entries())
        Object.assign(boxes[i], centre, { x: centre.x * across, y: centre.y * down });
      return { boxes, scale };
    }
    return null;
  }

  sized(box, least, height) {
    const width = Math.max(least, textWidth(box.name, NAME) + 24);
    return Object.assign(box, {
      box: true,
      w: width / 2,
      h: height / 2,
      width: width + 4,
      height: height + 4,
    });
  }

  neuron(region, mostRules) {
    const {
      run,
      viewer: { moment },
    } = this;
    const [entries, state] = [run.entries(region.object, moment.stop), moment.stateOf(region)];
    const name = abridged(moment.distinctName(region.id), 28);
    const train = entries.find(({ table }) => table.name === "train" && table.fields.length === 1);
    const time = /^time\((\d+)\)$/.exec(state.after)?.[1];
    if (train && time) {
      const counts = [run.field(train.table.fields[0][train.term])].flat();
      const [sent, isSending] = [time - 1, state.before !== state.after && isOneStep(run, moment.stop)];
      const first = clamp(sent - 4, 0, Math.max(counts.length - TAPE.cells, 0));
      const cells = counts.slice(first, first + TAPE.cells).map((count, i) => ({
        count: String(count),
        isNow: isSending && first + i === sent - 1,
        isFaint: first + i < sent,
      }));
      return this.tape(
        { region, name: withRole("input", name) },
        cells,
        cells.length,
        first > 0,
        first + cells.length < counts.length,
      );
    }
    const all = run.wiring.rules.get(moment.name(region.id, "before")) ?? [];
    const isApplied = this.testOfApplied(region);
    const first = clamp(all.findIndex(isApplied) - mostRules + 2, 0, Math.max(all.length - mostRules + 1, 0));
    const isCut = all.length > mostRules;
    const rules = (!mostRules ? [] : isCut ? all.slice(first, first + mostRules - 1) : all).map((rule) => ({
      words: clip(rule.words, 44),
      isApplied: isApplied(rule),
    }));
    if (mostRules && isCut) rules.push({ words: `+${counted(all.length - rules.length, "rule")}` });
    const widths = mostRules ? all.map(({ words }) => formulaWidth(clip(words, 44), RULE_TEXT, BOLD)) : [];
    const held = entries.filter((entry) => entry.after);
    const spikes = held.slice(0, 3).map((entry) => power(abridged(run.termText(entry), 20), entry.after));
    const holds = [...spikes, ...(held[3] ? [`+${thousands(held.length - 3)}`] : [])].join(" ");
    widths.push(formulaWidth(holds, 16, BOLD));
    const width = widths.reduce((most, each) => Math.max(most, each + 26), mostRules ? 100 : 68);
    const lines = mostRules ? Math.min(all.length, mostRules) : 0;
    return this.sized({ region, name, holds, state, rules }, width, HEAD + (lines && lines * 17 + 18));
  }

  // A rule with a `for` is listed once for each member, and the application's variables tell which it was.
  testOfApplied(region) {
    const { run } = this;
    const applied = [];
    this.viewer.moment.forEach(
      (table, row) => table.homes[row] === region.id && applied.push({ table, row }),
    );
    const isOf = ({ table: { rule, fields }, row }, { number, member }) =>
      rule === run.rules[number] &&
      member.every(([index, value]) => {
        const column = fields[rule.variables.indexOf(index)];
        return column && run.field(column[row]) === value;
      });
    return ({ spellings }) => spellings.some((spelling) => applied.some((each) => isOf(each, spelling)));
  }

  output(output) {
    const {
      run,
      viewer: {
        moment: { stop },
      },
    } = this;
    const first = Math.max(stop - TAPE.cells + 1, 1);
    const cells = Array.from({ length: stop - first + 1 }, (_, i) => ({
      count: trainEntry(run, first + i, spikesAt(run.outputSpikes, first + i).get(output) ?? 0),
      isNow: first + i === stop,
    }));
    const box = { output, name: withRole("output", abridged(run.wiring.outputs[output], 28)) };
    return this.tape(box, cells, clamp(run.lastStop, 4, TAPE.cells), first > 1, false);
  }

  tape(box, cells, length, hasEarlier, hasLater) {
    const dots = { count: "…", isFaint: true };
    const shown = [
      ...(hasEarlier ? [dots] : cells.slice(0, 1)),
      ...cells.slice(1, hasLater ? -1 : undefined),
      ...(hasLater ? [dots] : []),
    ];
    const pitch = Math.max(
      TAPE.pitch,
      ...shown.map(({ count }) => textWidth(count, LABEL) + 5 * (count.length > 1)),
    );
    return this.sized(
      { ...box, cells: shown, pitch, length },
      Math.max(length * pitch + 10, 48),
      TAPE.height,
    );
  }

  drawBoxes(boxes) {
    for (const box of boxes) if (box.region) this.addSpot(box);
    const shapes = boxes.map((box) => (box.cells ? this.drawTape(box) : this.drawNeuron(box)));
    return [drawSynapses(this, boxes), shapes];
  }

  border({ region }, fires, isShut) {
    const colour = fires ? FIRING : isShut ? SHUT : FAINT;
    const fill = fires ? blend(FIRING, 0.08) : isShut ? blend(SHUT, 0.2) : "white";
    return { fill, stroke: colour, "stroke-width": region === this.viewer.region ? 2.8 : 1.5 };
  }

  drawTape(box) {
    const { x, y, h, cells, pitch, name, length } = box;
    const fires = cells.some(({ isNow, count }) => isNow && count !== "0");
    const digits = cells.map(({ count, isNow, isFaint }, i) => {
      const at = x + (i + 0.5 - length / 2) * pitch;
      const style = isNow ? { ...BOLD, fill: "white" } : { fill: isFaint ? DOT : INK };
      return [
        isNow && outline({ x: at, y: y + 8, w: pitch / 2, h: 9 }, 2, { fill: count === "0" ? SHUT : FIRING }),
        text(at, y + 12.5, count, { ...CENTRED, "font-size": 13, ...style }),
      ];
    });
    this.words.push(text(x, y - h + 15, name, NAME));
    return [outline(box, 2, { ...this.border(box, fires), fill: "white" }), digits];
  }

  drawNeuron(box) {
    const { x, y, w, h, region, name, holds, state, rules } = box;
    const isShut = isClosed(state.after);
    const divide = y - h + HEAD + (rules.length ? 4 : 3);
    const parts = [
      outline(box, 20, this.border(box, this.fired.has(region.id), isShut)),
      text(x, y - h + 15, name, NAME),
      formula(x, y - h + 35, [holds ? { words: holds, style: BOLD } : { words: "λ" }], 16),
    ];
    if (rules.length)
      parts.push(
        svg("path", { d: `M${xy(x - w + 12, divide)}h${2 * w - 24}`, stroke: GREY, "stroke-width": 0.7 }),
      );
    for (const [i, { words, isApplied }] of rules.entries()) {
      const style = isApplied ? { ...BOLD, fill: blend(FIRING, 0.85, INK) } : {};
      parts.push(formula(x, divide + 21 + 17 * i, [{ words, style }], RULE_TEXT));
    }
    const left = /^closed\((\d+)/.exec(state.after)?.[1];
    const said = left ? `opens in ${left}` : state.after !== "open" && clip(state.after ?? "", 18);
    this.words.push(said && chip(x, divide, said, SHUT, isShut ? SHUT : "white"));
    return parts;
  }

  // Row by row in order of id. Zooming keeps the part around the chosen one.
  drawDots(regions, { width, height }) {
    const {
      run,
      viewer: { moment, region: chosen },
    } = this;
    let columns = Math.ceil(Math.sqrt((regions.length * width) / height));
    if (columns > 20) columns = 10 * Math.round(columns / 10);
    const rows = Math.ceil(regions.length / columns);
    const pitch = Math.min(width / columns, height / rows, 26) * this.zoom;
    const place = Math.max(regions.indexOf(chosen), 0);
    const shift = (at, count, length) =>
      clamp(length / 2 - (at + 0.5) * pitch, Math.min(length - count * pitch, 0), 0);
    const [left, top] = [
      shift(place % columns, columns, width),
      shift(Math.floor(place / columns), rows, height),
    ];
    const [paths, half] = [new Paths(), pitch / 2];
    for (const [index, region] of regions.entries()) {
      const [x, y] = [
        left + ((index % columns) + 0.5) * pitch,
        top + (Math.floor(index / columns) + 0.5) * pitch,
      ];
      if (x < 0 || y < 0 || x > width || y > height) continue;
      const isShut = run
        .entries(region["cell state"], moment.stop)
        .some(({ table, after }) => after && table.name === "closed");
      const holds = () => run.entries(region.object, moment.stop).some((entry) => entry.after);
      const fill = this.fired.has(region.id) ? FIRING : isShut ? SHUT : holds() ? HOLDING : PALE;
      paths.add(
        { fill },
        pitch > 7 ? circle(x, y, 0.4 * pitch) : rectangle(x - half, y - half, 0.85 * pitch, 0.85 * pitch),
      );
      this.targets.push({ x, y, w: half, h: half, region });
      if (region === chosen)
        this.words.push(
          outline({ x, y, w: half, h: half }, half, { fill: "none", stroke: INK, "stroke-width": 2 }, 2),
        );
    }
    this.remarks.push(`${thousands(this.fired.size)} of ${thousands(regions.length)} fire`);
    return paths.elements();
  }

  // The chosen neuron, under those that send to it and over those that it sends to.
  drawNeighbourhood(regions, { left, top, width, height }) {
    const {
      run,
      viewer: { moment, region: chosen },
    } = this;
    if (!regions.includes(chosen)) return [];
    const label = moment.name(chosen.id);
    const seen = new Set([chosen.id]);
    const centre = this.neuron(chosen, clamp(Math.floor((height - 260) / 17), 2, 8));
    const boxes = [(this.focus = Object.assign(centre, { x: left + width / 2, y: top + height / 2 }))];
    for (const [synapses, side, y] of [
      [run.wiring.to, "source", top + 26],
      [run.wiring.from, "target", top + height - 32],
    ]) {
      const ends = (synapses.get(label) ?? []).flatMap(
        (each) => moment.bearers.get(each[side]) ?? (each[side] ? [] : [~each.output]),
      );
      const others = [...new Set(ends)].filter((id) => !seen.has(id));
      const isOutput = (id) => id < 0 && !moment.names.has(id);
      const row = others
        .slice(0, MOST_NEIGHBOURS)
        .map((id) => (isOutput(id) ? this.output(~id) : this.neuron(run.regions.get(id), 0)));
      const taken = () => row.reduce((sum, box) => sum + box.width + 8, 0);
      while (row.length > 1 && taken() > width) row.pop();
      const spare = (width - taken()) / row.length;
      let x = left;
      for (const box of row) {
        const share = box.width + 8 + spare;
        boxes.push(Object.assign(box, { x: x + share / 2, y }));
        seen.add(box.region?.id);
        x += share;
      }
      if (others.length > row.length) {
        const more = `+${counted(others.length - row.length, side)}`;
        this.words.push(
          text(left + width, y + (side === "source" ? 40 : -30), more, { ...FLUSH_RIGHT, fill: FAINT }),
        );
      }
    }
    return this.drawBoxes(boxes);
  }
}
