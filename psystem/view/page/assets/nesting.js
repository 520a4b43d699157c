// The cells of one moment as a tree, and which of them get a box. A cell that has just dissolved is still in it.

const MOST_UNSTACKED = 4; // siblings that are each drawn, however alike
const MOST_KINDS = 16; // of siblings; of more, a few get boxes and the rest tiles
const BOXES_IN_CROWD = 3;
const MOST_BLOCKS = 6;

class MembraneTree {
  constructor(moment) {
    const { run } = moment;
    const outside = run.regionOf(ENVIRONMENT);
    const node = (region) => ({ region, children: [], crossings: new Map(), state: {}, size: 1 });
    Object.assign(this, { moment, root: node(outside), kinds: new Map() });
    this.nodes = new Map([[outside?.id ?? ENVIRONMENT, this.root]]);
    for (const [id, names] of moment.names) {
      const region = run.regions.get(id);
      if (region === outside) continue;
      const parents = moment.parentOf(region);
      const state = moment.stateOf(region);
      this.nodes.set(id, { ...node(region), names, state, parents, label: moment.name(id) });
    }
    this.link();
    moment.forEach((table, row) => this.note(table, row));
    for (const each of this.order.slice(1)) each.event ??= this.eventOf(each);
  }

  // Groups may lie in one another, so what cannot be reached from the root is put there.
  link() {
    const inner = [...this.nodes.values()].filter((node) => node !== this.root);
    const around = (node) => this.nodes.get(node.parents[node.names.after ? "after" : "before"]) ?? this.root;
    const children = groupBy(inner, around);
    const adopt = (parent, node) => {
      if (node.parent) return;
      Object.assign(node, {
        parent,
        depth: parent.depth + 1,
        outermost: parent.depth ? parent.outermost : node,
      });
      parent.children.push(node);
      this.order.push(node);
    };
    this.order = [Object.assign(this.root, { depth: 0, outermost: this.root })];
    for (let i = 0; i < this.order.length; i++) {
      for (const node of children.get(this.order[i]) ?? []) adopt(this.order[i], node);
      if (i === this.order.length - 1 && i < inner.length)
        adopt(
          this.root,
          inner.find((node) => !node.parent),
        );
    }
    for (const node of this.order.slice(1).reverse()) node.parent.size += node.size;
  }

  note(table, row) {
    const { run } = this.moment;
    const [{ rule }, count] = [table, table.counts[row]];
    const [home, other] = [this.nodes.get(table.homes[row]), this.nodes.get(table.others[row])];
    if (!home) return;
    for (const node of [home, rule.splits && other]) {
      const weight = rule.splits || rule.actions ? Infinity : count;
      if (node && !(node.busiest >= weight)) Object.assign(node, { busiest: weight, rule });
    }
    const cross = (node, direction, way) =>
      node && rule[way] && obtain(node.crossings, direction, () => []).push({ way, table, row });
    if (rule.splits && home.region.id > 0) {
      home.event = `${rule.kind}s`;
      if (other && !other.region.group) other.event = `new, from id ${home.region.id}`;
    }
    if (carries(rule) && other) {
      const [isInward, isOutward] = [this.liesIn(other, home), this.liesIn(home, other)];
      if (isInward || isOutward) {
        cross(isInward ? other : home, isInward ? "in" : "out", "sends");
        cross(isInward ? other : home, isInward ? "out" : "in", "returns");
      }
    }
    const children = rule.actions ? childrenIn(run, table, row) : [];
    for (const direction of rule.actions ? ["in", "out"] : []) {
      cross(home, direction, direction);
      for (const [index, id] of children.entries())
        cross(this.nodes.get(run.regionOf(id)?.id), direction, `${direction} ${index + 1}`);
    }
  }

  // Directly, when the step began.
  liesIn(node, parent) {
    return node.parents && (this.nodes.get(node.parents.before) ?? this.root) === parent;
  }

  // Whether an application is at home in the environment, or trades with it.
  isOutside({ table, row }) {
    return [table.homes[row], table.others[row]].some((id) => this.nodes.get(id) === this.root);
  }

  eventOf({ names, parent, region }) {
    if (this.moment.run.jumps.has(this.moment.stop)) return names.after ? "" : "gone";
    if (!names.after) return "dissolves";
    if (names.before || region.group) return "";
    return parent.names && !parent.names.before ? "copied" : "created";
  }

  entriesOf(node) {
    return (node.entries ??= node.region
      ? this.moment.run.entries(node.region.object, this.moment.stop)
      : []);
  }

  // A number that two cells share if they, and all that lies in them, would be drawn alike.
  kindOf(top) {
    const { run } = this.moment;
    const below = [top];
    for (const node of below)
      for (const child of node.children) if (child.kind === undefined) below.push(child);
    for (const node of top.kind === undefined ? below.reverse() : []) {
      const objects = this.entriesOf(node).map(
        ({ table, term, after, gained }) =>
          `${table.name}(${table.fields.map((column) => column[term])})${after}${gained ? "+" : ""}`,
      );
      const signature = [
        node.region.group ? node.region.id : node.label,
        changeText(node.state, Infinity),
        node.event.replace(/\d+/, ""),
        node.rule?.colour,
        Array.from(node.crossings, ([direction, loads]) => direction + loadText(run, loads)),
        objects,
        node.children.map((child) => child.kind).sort(),
      ].join("|");
      node.kind = obtain(this.kinds, signature, () => this.kinds.size);
    }
    return top.kind;
  }

  // The children of a cell in sets of alike ones. A daughter comes right after her mother.
  stacksIn(node, isSingled) {
    if (!node.stacks) {
      const isNew = (child) => child.event.startsWith("new");
      const place = (child) => (isNew(child) ? child.region.mother + 0.5 : child.region.id);
      const children = node.children.toSorted(
        (a, b) => (a.region.id < 0) - (b.region.id < 0) || place(a) - place(b),
      );
      const isFew = children.length <= MOST_UNSTACKED;
      node.stacks = [
        ...groupBy(children, (child) => (isFew || isSingled(child) ? child : this.kindOf(child))).values(),
      ];
    }
    return node.stacks;
  }

  // Up to about so many boxes, the outer ones first and the chosen cell always. A box is {cells, boxes,
  // blocks}: alike cells, and of the first one's children those with boxes and the blocks of the others.
  boxes(most, chosenRegion, zoom) {
    const path = [];
    for (let node = this.nodes.get(chosenRegion.id); node?.parent; node = node.parent) path.push(node);
    const depth = Math.max(2, Math.floor(most / 2));
    const singled = new Set(path);
    const top = { cells: [this.root], skipped: Math.max(0, path.length - depth) };
    const queue = [top];
    let left = most - Math.min(path.length, depth);
    for (const [index, box] of queue.entries()) {
      const stacks =
        box === top && top.skipped
          ? [[path[depth - 1]]]
          : this.stacksIn(box.cells[0], (node) => singled.has(node));
      const waiting = queue.slice(index).filter(({ cells }) => cells[0].children.length).length;
      const isCrowd = stacks.length > MOST_KINDS * zoom ** 2;
      const share = Math.min(Math.ceil(left / waiting), isCrowd ? BOXES_IN_CROWD * zoom ** 2 : Infinity);
      const others = stacks.filter(([node]) => !singled.has(node));
      const shown = new Set(inTurns(others).slice(0, Math.max(share, 0)));
      left -= shown.size;
      const hasBox = (stack) => shown.has(stack) || singled.has(stack[0]);
      box.boxes = stacks.filter(hasBox).map((cells) => ({ cells }));
      box.blocks = blocksOf(stacks.filter((stack) => !hasBox(stack)).flat());
      queue.push(...box.boxes);
    }
    return { ...top, isWhole: !top.skipped && queue.every(({ blocks }) => !blocks.length) };
  }
}

const labelShape = (label) => label.replace(/\(.*/, (fields) => `(${fields.replace(/\[.*?]|[^,]+/g, "_")})`);

// The first stack of each shape of label, then the second of each, and so on; the larger before the smaller.
function inTurns(stacks) {
  const families = groupBy(
    stacks.toSorted((a, b) => b.length - a.length),
    ([node]) => labelShape(node.label),
  );
  return [...families.values()]
    .flatMap((family) => family.map((stack, turn) => ({ stack, turn })))
    .sort((a, b) => a.turn - b.turn)
    .map(({ stack }) => stack);
}

// Cells by label and state, or by less of those if that makes too many blocks.
function blocksOf(cells) {
  const stateOf = (node) => (node.names.after ? (node.state.after ?? "") : "dissolved");
  const namings = [
    (node) => [node.label, stateOf(node)],
    (node) => [labelShape(node.label), labelShape(stateOf(node))],
    (node) => [labelShape(node.label), node.names.after ? "" : "dissolved"],
    (node) => ["", node.names.after ? "" : "dissolved"],
  ];
  for (const naming of namings) {
    const blocks = [...groupBy(cells, (node) => naming(node).join("\n"))].sort(([a], [b]) =>
      a < b ? -1 : 1,
    );
    if (blocks.length <= MOST_BLOCKS)
      return blocks.map(([key, same]) => ({
        label: key.split("\n")[0],
        state: key.split("\n")[1],
        cells: same,
      }));
  }
}
