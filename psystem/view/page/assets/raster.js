// Who fired in which step: a row for each neuron and each output. Many neurons share the rows of one band.

const MOST_ROWS = 16; // with names
const BAND_HEIGHT = 110;
const NEAR_STOPS = 40;
const OUTPUTS_BESIDE_BAND = 3;

class Raster extends Figure {
  constructor(viewer) {
    super("raster", viewer);
    document.querySelector("main").classList.add("spiking");
    byId("raster-span").onchange = () => this.draw();
  }

  draw() {
    const {
      run,
      viewer: {
        moment: { stop },
        region,
      },
    } = this;
    byId("raster-span").hidden = run.lastStop <= NEAR_STOPS;
    const isNear = byId("raster-span").value === "near";
    const first = isNear ? firstNear(stop, NEAR_STOPS) : 1;
    const count = isNear ? NEAR_STOPS : Math.max(run.lastStop, 10);
    const view = [this.frame.clientWidth, first, count];
    if (this.changed(view, region.id) || run !== this.drawnRun) this.chart(...view);
    this.drawnRun = run;
    const { axis, top, height } = this.plot;
    const across = stop ? axis.width / count : 0;
    this.marker.setAttribute("d", rectangle(axis.startOf(stop), top - 3, across, height + 6));
  }

  // Rows of {name, regions} or {name, output}; one with many regions is a band.
  rows() {
    const {
      run,
      viewer: { region: chosen },
    } = this;
    const regions = run.order.filter((region) => region !== run.regionOf(ENVIRONMENT));
    const single = (region) => ({ name: region.group?.name ?? run.labelsOf(region)[0], regions: [region] });
    const outputs = run.wiring.outputs.map((name, output) => ({ name: withRole("output", name), output }));
    if (regions.length + outputs.length <= MOST_ROWS)
      return [...regions.map(single).filter(({ name }) => name), ...outputs];
    const band = { name: counted(regions.length, "neuron"), regions };
    return [
      band,
      ...(regions.includes(chosen) ? [single(chosen)] : []),
      ...outputs.slice(0, OUTPUTS_BESIDE_BAND),
    ];
  }

  chart(fullWidth, first, count) {
    const { run } = this;
    const rows = this.rows();
    const pitch = rows.length > 8 ? 13 : 17;
    const names = Math.min(Math.max(...rows.map(({ name }) => textWidth(name, BOLD))), fullWidth / 4);
    const [left, top] = [names + 20, 20];
    const width = Math.min(fullWidth - left - 14, count * 44);
    const axis = new StopAxis(run, first, count, left, width);
    let height = 0;
    for (const row of rows) {
      row.height = row.regions?.[1] ? Math.min(BAND_HEIGHT, 4 * row.regions.length) + 4 : pitch;
      row.top = top + height;
      height += row.height;
    }
    this.plot = { axis, top, height, rows };
    const [ground, marks, words] = [new Paths(), new Paths(), []];
    for (const row of rows) {
      const isChosen = row.regions?.length === 1 && row.regions[0] === this.viewer.region;
      const style = {
        ...FLUSH_RIGHT,
        ...(isChosen ? BOLD : {}),
        ...(row.regions ? {} : { "font-style": "italic" }),
      };
      words.push(
        text(left - 8, row.top + row.height / 2 + 4, fitted(abridged(row.name, 24), names, style), style),
      );
      ground.add({ stroke: PALE }, `M${xy(left, row.top + row.height)}h${width}`);
      if (row.regions?.[1]) this.fillBand(row, marks);
      else this.fillRow(row, ground, marks, words);
    }
    const { last } = axis;
    const ticks = roundTicks(
      run.steps[first] - 0.5,
      run.steps[first] + Math.max(run.steps[last] - run.steps[first], count - 1) + 0.5,
      Math.floor(width / (textWidth(thousands(run.steps[last])) + 14)),
    );
    let written = -Infinity;
    for (const stop of new Set(ticks.filter(Number.isInteger).map((tick) => lowerBound(run.steps, tick)))) {
      const step = thousands(run.steps[stop]);
      const x = Math.min(axis.middleOf(stop), fullWidth - 2 - textWidth(step) / 2);
      if (stop < first || stop > last || x - written < textWidth(step) + 6) continue;
      words.push(text((written = x), top - 7, step, { ...CENTRED, fill: FAINT }));
    }
    for (const stop of axis.jumps)
      ground.add({ stroke: FAINT, "stroke-dasharray": "2 3" }, `M${xy(axis.middleOf(stop), top)}v${height}`);
    words.push(text(left - 8, top - 7, "step", { ...FLUSH_RIGHT, fill: FAINT }));
    const hidden = run.wiring.outputs.length - rows.filter((row) => !row.regions).length;
    if (hidden)
      words.push(text(left, top + height + 15, `and ${counted(hidden, "more output")}`, { fill: FAINT }));
    this.marker = svg("path", { fill: "none", stroke: INK });
    const description = "The spikes of each neuron and output in each step";
    this.paint(
      fullWidth,
      top + height + (hidden ? 22 : 10),
      description,
      ground.elements(),
      marks.elements(),
      words,
      this.marker,
    );
  }

  // Calls visit(owner, bin, spikes) for those of the plot's stops.
  eachSpike({ stops, owners, counts }, visit) {
    this.plot.axis.eachRow(stops, (row, bin) => visit(owners[row], bin, counts[row]));
  }

  // A tick for each firing, with its number of spikes if that is not 1. An output's row is its train.
  fillRow(row, ground, marks, words) {
    const { run } = this;
    const { axis } = this.plot;
    const { left, width, first, count, bins } = axis;
    const [region, binWidth] = [row.regions?.[0], width / bins];
    row.spikes = new Array(bins).fill(0n);
    this.eachSpike(region ? run.firings : run.outputSpikes, (owner, bin, spikes) => {
      if (owner === (region?.id ?? row.output)) row.spikes[bin] += BigInt(spikes);
    });
    for (const [from, to] of region ? closedSpans(region, run.lastStop) : []) {
      const [start, end] = [axis.startOf(from), axis.startOf(to)];
      ground.add({ fill: blend(SHUT, 0.25) }, rectangle(start, row.top + 2, end - start, row.height - 4));
    }
    for (const [bin, spikes] of row.spikes.entries()) {
      const [x, y] = [left + (bin + 0.5) * binWidth, row.top + row.height / 2 + 4];
      const digits = trainEntry(run, first + bin, spikes);
      const fits = bins === count && textWidth(digits, BOLD) + (region ? 14 : 2) <= binWidth;
      if (!region && fits && first + bin <= run.lastStop)
        words.push(text(x, y, digits, { ...CENTRED, ...(spikes ? BOLD : { fill: DOT }) }));
      else if (spikes) {
        const thickness = Math.min(3, binWidth * 0.7);
        marks.add(
          { fill: region ? FIRING : INK },
          rectangle(x - thickness / 2, row.top + 2, thickness, row.height - 4),
        );
        if (fits && spikes > 1 && run.firings.areCounted)
          words.push(text(x + 3, y, digits, { "font-size": 10 }));
      }
    }
  }

  // Each line of a band is shaded by the share of its neurons that fire.
  fillBand(row, marks) {
    const { left, width, count, bins } = this.plot.axis;
    const lines = Math.min(row.regions.length, BAND_HEIGHT / 2);
    const lineOf = new Map(
      row.regions.map(({ id }, index) => [id, Math.floor((index * lines) / row.regions.length)]),
    );
    const fired = new Float64Array(lines * bins);
    row.spikes = new Array(bins).fill(0);
    this.eachSpike(this.run.firings, (owner, bin) => {
      fired[lineOf.get(owner) * bins + bin]++;
      row.spikes[bin]++;
    });
    const [binWidth, lineHeight] = [width / bins, (row.height - 4) / lines];
    const most = Math.ceil(row.regions.length / lines) * Math.ceil(count / bins);
    const shade = (i) => Math.ceil(6 * Math.sqrt(fired[i] / most)) / 6;
    for (let i = 0, start = 0; i < fired.length; i++) {
      const gap = binWidth >= 7 ? 1 : 0;
      if (!gap && (i + 1) % bins && shade(i + 1) === shade(i)) continue;
      const [x, y] = [left + (start % bins) * binWidth, row.top + Math.floor(i / bins) * lineHeight];
      if (fired[i])
        marks.add(
          { fill: blend(FIRING, shade(i)) },
          rectangle(x, y, (i + 1 - start) * binWidth - gap, lineHeight),
        );
      start = i + 1;
    }
  }

  find(x, y) {
    const { run, viewer } = this;
    const { axis, rows } = this.plot;
    const found = axis.binAt(x);
    if (!found) return null;
    const { bin, first, last } = found;
    const row = rows.find(({ top, height }) => y >= top && y < top + height);
    const region = row?.regions?.[Math.floor(((y - row.top) / row.height) * row.regions.length)];
    const amount =
      row &&
      counted(row.spikes[bin], row.regions?.[1] || (region && !run.firings.areCounted) ? "firing" : "spike");
    return {
      words: [row?.name, run.stepsText(first, last), amount].filter(Boolean).join(" · "),
      choose: () => {
        if (region) Object.assign(viewer, { region, chosenId: region.id });
        viewer.go(first);
      },
    };
  }
}

// The first stop and the end of each stretch in which the region is closed.
function closedSpans(region, lastStop) {
  const changes = [];
  for (const { table, firstRow, endRow } of region.group ? [] : region["cell state"])
    for (let row = firstRow; row < endRow && table.name === "closed"; row++)
      changes.push([table.stops[row], Number(table.counts[row])]);
  const spans = [];
  let closed = 0;
  for (const [stop, change] of changes.sort((a, b) => a[0] - b[0] || b[1] - a[1])) {
    if (!closed) spans.push([stop, lastStop + 1]);
    if (!(closed += change)) spans.at(-1)[1] = stop;
  }
  return spans;
}
