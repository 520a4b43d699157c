// The chart of rules against steps. It is drawn again only when its size or its span changes.

const NEAR = 50; // stops in the close view
const NARROW = 560; // pixels, below which rules and phases cannot both be named
const SHADES = [0.4, 0.58, 0.8, 1];
const isDark = (colour) => parseInt(colour.slice(3, 5), 16) < 0x80;

// Each shade starts at a whole number, about the same factor above the one before.
function shading(most) {
  const start = (_, i) => Math.ceil(Number((most ** (i / SHADES.length)).toPrecision(most > 100 ? 1 : 2)));
  const bounds = [...new Set(SHADES.map(start))];
  const shade = (rate) => SHADES.at(-1 - bounds.slice(1).filter((bound) => bound > rate).length);
  return { bounds, shade };
}

class ActivityChart extends Figure {
  constructor(viewer) {
    super("activity", viewer);
    byId("rows").hidden = !this.run.hasPhases;
    byId("span").hidden = this.run.lastStop <= NEAR;
    for (const id of ["rows", "span"]) byId(id).onchange = () => this.draw();
    this.scroller = this.frame.parentElement;
    this.scroller.onscroll = () => this.pinAxis();
  }

  draw() {
    const { stop } = this.viewer.moment;
    const near = byId("span").value === "near";
    const first = near ? firstNear(stop, NEAR) : 1;
    const count = Math.max(near ? NEAR : this.run.lastStop, 1);
    const view = [this.frame.clientWidth, first, count, byId("rows").value];
    const isNew = this.changed(view);
    if (isNew) this.chart(...view);
    const { axis, top, height } = this.plot;
    this.marker = {
      left: axis.startOf(stop) - 1,
      top: top - 3,
      width: Math.max(stop && axis.width / count + 2, 3),
      height: height + 6,
    };
    for (const [side, pixels] of Object.entries(this.marker)) byId("cursor").style[side] = `${pixels}px`;
    if (isNew || stop !== this.followed) this.followRows();
    this.followed = stop;
  }

  // Scrolls as little as brings the rows of this step's rules into view, or the first of them.
  followRows() {
    const { rows, top, pitch } = this.plot;
    const rules = this.viewer.moment.applied.map(({ table }) => table.rule);
    const isActive = (row) => rules.some((rule) => this.belongs(rule, row));
    const [first, last] = [rows.findIndex(isActive), rows.findLastIndex(isActive)];
    const { scrollTop, clientHeight } = this.scroller;
    const [least, most] = [top + (last + 2) * pitch - clientHeight, (first - 1) * pitch];
    if (first >= 0) this.scroller.scrollTop = Math.min(Math.max(scrollTop, least), most);
    this.pinAxis();
  }

  belongs(rule, row) {
    return rule.band === row.rule.band && (this.plot.byPhase || rule.name === row.rule.name);
  }

  pinAxis() {
    this.heading.setAttribute("transform", `translate(0 ${this.scroller.scrollTop})`);
  }

  picture() {
    const picture = super.picture();
    picture.querySelector("#axis").removeAttribute("transform");
    const { left, top, width, height } = this.marker;
    const d = [left + 0.5, left + width - 0.5].map((x) => `M${xy(x, top)}v${height}`).join("");
    picture.append(svg("path", { id: "step-marker", d, stroke: INK }));
    return picture;
  }

  // One row for each name, phase by phase, with its applications in each bin of stops.
  countByRow(byPhase, axis) {
    const bands = new Map(this.run.bands.map((band) => [band, new Map()]));
    const rowOf = (rule) =>
      obtain(bands.get(rule.band), byPhase ? "" : rule.name, () => ({
        rule,
        used: false,
        counts: new Float64Array(axis.bins),
      }));
    for (const rule of this.run.rules) rowOf(rule);
    for (const { rule, stops, counts } of this.run.applications) {
      const row = Object.assign(rowOf(rule), { used: true });
      axis.eachRow(stops, (i, bin) => (row.counts[bin] += Number(counts[i])));
    }
    return [...bands.values()].flatMap((rows) => [...rows.values()]);
  }

  chart(fullWidth, first, count, rowsAre) {
    this.plot = this.measure(fullWidth, first, count, rowsAre === "phases");
    const { rows, axis, top, height } = this.plot;
    const stepsIn = (bin) => (axis.firstIn(bin + 1) - axis.firstIn(bin)) * this.run.stride || 1;
    for (const row of rows) row.rates = row.counts.map((sum, bin) => sum / stepsIn(bin));
    const { bounds, shade } = shading(rows.reduce((most, row) => Math.max(most, ...row.rates), 1));

    const layers = { ground: new Paths(), bars: new Paths(), words: [] };
    for (const index of rows.keys()) {
      this.nameRow(index, layers);
      this.fillRow(index, shade, layers);
    }
    this.heading = this.markSteps(layers.ground);
    const key = bounds.map((bound, i) => ({
      words: i ? `${thousands(bound)} or more` : `under ${thousands(bounds[1])}`,
      colour: blend(FAINT, shade(bound)),
      shape: SHAPES[2],
    }));
    const foot = top + height + 18;
    if (bounds.length > 1) {
      const title = fullWidth < NARROW ? "in a step" : "applications in a step";
      const start = 22 + textWidth(title);
      layers.words.push(text(10, foot, title, { fill: FAINT }), legend(start, foot, fullWidth - start, key));
    }
    const parts = [layers.ground.elements(), layers.bars.elements(), layers.words, this.heading];
    this.paint(fullWidth, foot + 9, "Applications of each rule in each step", parts);
  }

  // The columns of names, and the plot of `count` stops from `first`.
  measure(fullWidth, first, count, byPhase) {
    const { run } = this;
    const widest = (names, style) =>
      names.reduce((most, name) => Math.max(most, textWidth(name, style)), 0) + 16;
    const names = run.rules.map((rule) => rule.name);
    const hasBoth = run.hasPhases && !byPhase && fullWidth >= NARROW;
    const phaseWidth =
      hasBoth || byPhase ? Math.min(widest(run.bands, BOLD), fullWidth * (hasBoth ? 0.16 : 0.4)) : 0;
    const nameWidth = byPhase ? 0 : Math.min(widest(names), fullWidth * (hasBoth ? 0.26 : 0.4));
    const left = 10 + phaseWidth + nameWidth;
    const width = Math.min(fullWidth - left - 18, count * 90);
    const axis = new StopAxis(run, first, count, left, width);
    const rows = this.countByRow(byPhase, axis);
    const pitch = clamp(Math.floor(300 / rows.length), 12, 22);
    const height = rows.length * pitch;
    return { fullWidth, phaseWidth, nameWidth, axis, top: 22, height, rows, pitch, byPhase };
  }

  nameRow(index, { ground, words }) {
    const { hasPhases, isWhole } = this.run;
    const { phaseWidth, nameWidth, axis, top, pitch, rows, byPhase } = this.plot;
    const { left, width } = axis;
    const { rule, used } = rows[index];
    const y = top + index * pitch;
    const write = (x, name, style) => words.push(text(x, y + pitch / 2 + 3.7, name, style));
    if (hasPhases) ground.add({ fill: rule.colour }, rectangle(10, y, 3, pitch));
    if (rule.band !== rows[index - 1]?.rule.band) {
      ground.add({ stroke: PALE }, `M${xy(10, y)}H${left + width}`);
      if (phaseWidth) write(18, fitted(rule.band, phaseWidth - 14, BOLD), BOLD);
    }
    const style = { ...FLUSH_RIGHT, fill: used ? INK : FAINT };
    if (!byPhase) write(left - 6, fitted(rule.name, nameWidth - 14), style);
    const remark = isWhole ? "never applied" : "not applied in these steps";
    if (!used) write(left + 4, remark, { fill: FAINT, "font-style": "italic", "font-size": 10 });
  }

  // Narrow bins of one shade are joined; wide ones stand apart, and the widest bear their counts.
  fillRow(index, shade, { bars, words }) {
    const { axis, top, pitch, rows } = this.plot;
    const { left, width, bins } = axis;
    const { rule, counts, rates } = rows[index];
    const [y, binWidth] = [top + index * pitch, width / bins];
    const gap = binWidth >= 7 ? 1 : 0;
    const shades = rates.map((rate) => rate && shade(rate));
    for (let bin = 0, start = 0; bin < bins; bin++) {
      if (!gap && shades[bin + 1] === shades[bin]) continue;
      if (counts[bin]) {
        const [fill, count] = [blend(rule.colour, shades[bin]), thousands(counts[bin])];
        const [x, length] = [left + start * binWidth, (bin + 1 - start) * binWidth - gap];
        bars.add({ fill }, rectangle(x, y + 1, length, pitch - 2));
        if (pitch > 13 && textWidth(count) + 5 < binWidth) {
          const style = { ...CENTRED, fill: isDark(fill) ? "white" : INK };
          words.push(text(x + length / 2, y + pitch / 2 + 3.7, count, style));
        }
      }
      start = bin + 1;
    }
  }

  // Draws the lines, and gives the axis, which stays in view while the rows scroll.
  markSteps(ground) {
    const { steps } = this.run;
    const { fullWidth, axis, top, height } = this.plot;
    const { left, width, first, last, jumps } = axis;
    const dotted = { stroke: jumps.length > width / 8 ? PALE : FAINT, "stroke-dasharray": "2 3" };
    for (const stop of jumps) ground.add(dotted, `M${xy(axis.middleOf(stop), top)}v${height}`);

    const ticks = roundTicks(steps[first] - 0.5, steps[last] + 0.5, Math.floor(width / 48));
    const words = [];
    let written = -Infinity;
    for (const stop of ticks.filter(Number.isInteger).map((tick) => lowerBound(steps, tick))) {
      const step = thousands(steps[stop]);
      const x = Math.min(axis.middleOf(stop), fullWidth - 4 - textWidth(step) / 2);
      if (x - written < textWidth(step) + 8) continue;
      written = axis.middleOf(stop);
      words.push(text(x, top - 8, step, { ...CENTRED, fill: FAINT }));
      ground.add({ stroke: PALE }, `M${xy(written, top - 4)}v${height + 4}`);
    }
    ground.add({ stroke: PALE }, `M${xy(10, top + height)}H${left + width}`);
    words.push(text(left - 14, top - 8, "step", { ...FLUSH_RIGHT, fill: FAINT }));
    return svg(
      "g",
      { id: "axis" },
      svg("rect", { y: -4, width: fullWidth, height: top, fill: "white" }),
      words,
    );
  }

  find(x, y) {
    const { axis, top, pitch, rows, byPhase } = this.plot;
    const found = axis.binAt(x);
    if (!found) return null;
    const { bin, first, last } = found;
    const row = y - this.scroller.scrollTop >= top && rows[Math.floor((y - top) / pitch)];
    const steps = this.run.stepsText(first, last);
    if (!row) return { words: steps, choose: () => this.viewer.go(first) };
    // A bin may hold many stops: go to one in which the row's rule applied.
    const hits = this.run.applications
      .filter(({ rule }) => this.belongs(rule, row))
      .map(({ stops }) => stops[lowerBound(stops, first)])
      .filter((stop) => stop <= last);
    const name = byPhase ? row.rule.band : row.rule.name;
    return {
      words: `${name} · ${steps} · ${counted(row.counts[bin], "application")}`,
      choose: () => this.viewer.go(hits.length ? Math.min(...hits) : first),
    };
  }
}
