// Questions about the run. A stop is a position of the slider.
// A region is a cell, the environment, or a group of cells.

const ENVIRONMENT = 0;
const NO_CELL = -1;

class Run {
  constructor(data) {
    Object.assign(this, data);
    this.lastStop = this.steps.length - 1;
    this.jumps = new Set(data.jumps);
    this.regions = new Map(
      Array.from(data.regions.ids, (id, i) => [
        id,
        {
          id,
          x: data.regions.x[i] / 1e4,
          y: data.regions.y[i] / 1e4,
          family: data.regions.families[i],
          mother: data.regions.mothers[i],
          object: [],
          label: [],
          "cell state": [],
          parent: [],
        },
      ]),
    );
    for (const group of data.groups) this.regions.get(group.region).group = group;
    const regions = [...this.regions.values()];
    this.order = [...regions.filter(({ id }) => id > 0), ...regions.filter(({ id }) => id <= 0).reverse()];
    this.channels = data.channels.map(([source, target]) => ({ source, target, state: [] }));
    for (const table of data.tables) this.share(table);

    if (data.wiring) this.wiring = new Wiring(data.wiring);

    // Rules are coloured by phase, or by name in a model without phases.
    this.hasPhases = this.rules.some((rule) => rule.phase);
    for (const rule of this.rules) {
      rule.band = this.hasPhases ? (rule.phase ?? "no phase") : rule.name;
      rule.firstStop = Infinity;
    }
    for (const table of this.applications) {
      table.rule = this.rules[table.rule];
      table.rule.firstStop = Math.min(table.rule.firstStop, table.stops[0]);
    }
    const byStart = this.rules.toSorted((a, b) => (!this.hasFixedColours && a.firstStop - b.firstStop) || 0);
    this.bands = [...new Set(byStart.map((rule) => rule.band))];
    const colours = new Map(this.bands.map((band, index) => [band, colourOf(index)]));
    for (const rule of this.rules) rule.colour = colours.get(rule.band);
  }

  // A table lists an owner's terms together, and for each term `lengths` rows of stop and change in count.
  share(table) {
    table.zero = typeof table.counts[0] === "bigint" ? 0n : 0;
    let [part, row] = [null, 0];
    for (let term = 0; term < table.owners.length; term++) {
      const owner = table.owners[term];
      if (owner !== part?.owner) {
        part = { table, owner, firstTerm: term, firstRow: row };
        (table.role === "state" ? this.channels[owner] : this.regions.get(owner))[table.role].push(part);
      }
      part.endTerm = term + 1;
      part.endRow = row += table.lengths[term];
    }
  }

  // The cell itself, or the group that has it.
  regionOf(id) {
    const holder = this.groups.find(({ firstIds, lastIds }) => firstIds[lowerBound(lastIds, id)] <= id);
    return this.regions.get(holder?.region ?? id);
  }

  // Every label that the region ever bears, the earliest first.
  labelsOf(region) {
    if (region.id === ENVIRONMENT || region.group?.isEnvironment) return ["env"];
    const starts = ({ table, firstTerm, endTerm, firstRow }) => {
      const terms = [];
      for (let term = firstTerm, row = firstRow; term < endTerm; row += table.lengths[term++])
        terms.push({ table, term, stop: table.stops[row] });
      return terms;
    };
    return (region.labels ??= region.label
      .flatMap(starts)
      .sort((a, b) => a.stop - b.stop)
      .map((entry) => this.termText(entry, true)));
  }

  // Every term that is there before or after the stop, with its counts.
  entries(parts, stop) {
    const entries = [];
    for (const { table, firstTerm, endTerm, firstRow } of parts) {
      const { lengths, stops, counts, zero } = table;
      for (let term = firstTerm, start = firstRow; term < endTerm; start += lengths[term++]) {
        let before = zero,
          lost = zero,
          gained = zero;
        for (let row = start, end = start + lengths[term]; row < end && stops[row] <= stop; row++) {
          if (stops[row] < stop || stop === 0) before += counts[row];
          else if (counts[row] < 0) lost -= counts[row];
          else gained += counts[row];
        }
        if (before || lost || gained)
          entries.push({ table, term, before, lost, gained, after: before - lost + gained });
      }
    }
    return entries;
  }

  termText({ table, term }, allDigits) {
    const fields = table.fields.map((column) => formatValue(this.field(column[term]), allDigits));
    return fields.length ? `${table.name}(${fields.join(", ")})` : table.name;
  }

  // A cell's label or state, or a channel's state, on each side of the stop.
  naming(parts, stop) {
    const names = {};
    for (const entry of this.entries(parts, stop)) {
      const name = this.termText(entry, true);
      if (entry.before) names.before = name;
      if (entry.after) names.after = name;
    }
    return names;
  }

  // The stops after the first at which any of these terms change, in order.
  changes(parts) {
    const stops = new Set();
    for (const { table, firstRow, endRow } of parts)
      for (let row = firstRow; row < endRow; row++) stops.add(table.stops[row]);
    stops.delete(0);
    return Int32Array.from(stops).sort();
  }

  stepsText(first, last = first) {
    const from = this.jumps.has(first) ? this.steps[first] : this.steps[first - 1] + 1;
    return from === this.steps[last]
      ? `step ${thousands(from)}`
      : `steps ${thousands(from)}–${thousands(this.steps[last])}`;
  }
}

// The tissue at one stop, and the applications that led to it.
class Moment {
  constructor(run, stop) {
    Object.assign(this, { run, stop, names: new Map(), applied: [] });
    for (const region of run.regions.values()) {
      const names = this.namesOf(region);
      if (names.before || names.after) this.names.set(region.id, names);
    }
    for (const table of run.applications) {
      const [first, end] = [lowerBound(table.stops, stop), lowerBound(table.stops, stop + 1)];
      if (first < end) this.applied.push({ table, first, end });
    }
  }

  namesOf(region) {
    if (region.id === ENVIRONMENT || region.group?.isEnvironment) return { before: "env", after: "env" };
    if (!region.group) return this.run.naming(region.label, this.stop);
    const entries = this.run.entries(region.label, this.stop);
    return { before: this.groupName(entries, "before"), after: this.groupName(entries, "after") };
  }

  // The labels that a group's cells bear on that side of the stop. Several of one shape are counted together.
  groupName(entries, side) {
    const borne = entries.filter((entry) => entry[side]);
    const parts = Array.from(
      groupBy(borne, (entry) => entry.table),
      ([{ name, fields }, same]) => ({
        cells: same.reduce((sum, entry) => sum + entry[side], 0),
        label:
          same.length > 1 ? `${name}(${fields.map(() => "_").join(", ")})` : this.run.termText(same[0], true),
      }),
    );
    const written = parts
      .sort((a, b) => b.cells - a.cells)
      .map(({ cells, label }) =>
        cells > 1 || label.includes("(_") ? `${thousands(cells)} × ${label}` : label,
      );
    return written.slice(0, 3).join(", ") + (written.length > 3 ? ", …" : "") || undefined;
  }

  name(id, side = "after") {
    const names = this.names.get(id) ?? {};
    return names[side] ?? names.after ?? names.before ?? this.run.regions.get(id).group?.name ?? `cell ${id}`;
  }

  stateOf(region) {
    return region.group ? {} : this.run.naming(region["cell state"], this.stop);
  }

  // The ids of the regions that it lies in. Of a group's, this is the one that holds the most of its cells.
  parentOf(region) {
    const entries = this.run
      .entries(region.parent, this.stop)
      .map((entry) => ({ ...entry, id: this.run.field(entry.table.fields[0][entry.term]) }))
      .filter(({ id }) => id !== region.id);
    const on = (side) =>
      entries.filter((entry) => entry[side]).sort((a, b) => Number(b[side] - a[side]))[0]?.id ?? ENVIRONMENT;
    return { before: on("before"), after: on("after") };
  }

  // The cells that bear each label after the stop, or that bore it until they dissolved.
  get bearers() {
    return (this.byLabel ??= groupBy(this.names.keys(), (id) => this.name(id)));
  }

  // What tells a cell from others that bear its label, if there are any.
  distinction(id) {
    return id > 0 && this.bearers.get(this.name(id))?.length > 1 ? `id ${id}` : "";
  }

  distinctName(id, side) {
    return this.name(id, side) + (this.distinction(id) && ` (${this.distinction(id)})`);
  }

  // Calls visit(table, row) for each application.
  forEach(visit) {
    for (const { table, first, end } of this.applied)
      for (let row = first; row < end; row++) visit(table, row);
  }
}

// The variables of one application, with their values as text.
function bindings(run, { rule, fields }, row, allDigits) {
  const named = fields.map((column, index) => [
    rule.variables[index],
    formatValue(run.field(column[row]), allDigits),
  ]);
  return named.filter(([name]) => !/^(_|child )\d+$/.test(name));
}

// The ids of the children that an application names, in order. None if its variables were left out.
const childrenIn = (run, { rule, fields }, row) =>
  fields
    .filter((_, index) => rule.variables[index].startsWith("child "))
    .map((column) => run.field(column[row]));

// `0 → +`, or `+` if it stays.
const changeText = ({ before, after }, length = 14) =>
  before && after && before !== after
    ? `${clip(before, length)} → ${clip(after, length)}`
    : clip(after ?? before ?? "", length);

const carries = (rule) => rule.kind.endsWith("port");

const gainedFirst = (entries) => [
  ...entries.filter((entry) => entry.gained),
  ...entries.filter((entry) => !entry.gained),
];

const applicationCount = (rows) => rows.reduce((sum, { table, row }) => sum + BigInt(table.counts[row]), 0n);
