// What passed between the regions of the tissue in one step. A spot is a region's place and size on the screen.

const MOST_ARROWS = 2000;
const MOST_HEADS = 700;
const MOST_LOADS = 3;

// One arrow for each direction in which something passed. Each spot also learns its busiest rule.
function findArrows(moment, spots) {
  const arrows = new Map();
  const add = (from, to, way, table, row) => {
    const [a, b] = [spots.get(from), spots.get(to)];
    if (!a || !b || a === b || !table.rule[way]) return;
    const arrow = obtain(
      obtain(arrows, a, () => new Map()),
      b,
      () => ({ a, b, rule: table.rule, loads: [] }),
    );
    arrow.loads.push({ way, table, row });
  };
  moment.forEach((table, row) => {
    const [home, other, count, { rule }] = [table.homes[row], table.others[row], table.counts[row], table];
    for (const spot of [spots.get(home), rule.splits && spots.get(other)]) {
      if (spot && !(spot.busiest >= count)) Object.assign(spot, { busiest: count, rule });
    }
    add(home, other, "sends", table, row);
    add(other, home, "returns", table, row);
  });
  return [...arrows].flatMap(([a, targets]) =>
    Array.from(targets, ([b, arrow]) => Object.assign(arrow, { twoWay: arrows.get(b)?.has(a) })),
  );
}

// The fewer arrows a rule has, the bolder they are, so that a rare event stands out from a crowd of others.
function drawArrows(tissue, arrows) {
  const paths = new Paths();
  const labelled =
    arrows.length <= MANY && (!tissue.rings.size || arrows.filter(({ rule }) => carries(rule)).length <= 4);
  const byRule = [...groupBy(arrows, (arrow) => arrow.rule)].sort(([, a], [, b]) => b.length - a.length);
  for (const [rule, same] of byRule) {
    const every = Math.ceil(same.length / Math.max(MOST_ARROWS / byRule.length, MANY));
    if (every > 1)
      tissue.remarks.push(
        `${clip(rule.name, 20)}: 1 in ${every} of ${thousands(same.length)} arrows is drawn`,
      );
    const crowd = byRule.length <= MANY ? same.length : arrows.length;
    const few = arrows.length <= MANY || crowd <= 2;
    const [width, head, opacity] = few
      ? [2, 9, 1]
      : crowd <= 150
        ? [0.9, 6, 0.8]
        : crowd <= MOST_HEADS
          ? [0.6, 4, 0.55]
          : [0.5, 0, 0.3];
    const moves = carries(rule);
    const style = { stroke: rule.colour, "stroke-width": width, "stroke-opacity": opacity };
    if (!moves) style["stroke-dasharray"] = `${3 * width} ${2 * width}`;
    for (let index = 0; index < same.length; index += every) {
      const curve = curveOf(same[index], few, { x: tissue.width / 2, y: tissue.height / 2 });
      const tip = arrowHead(curve.control, curve.end, head);
      paths.add(style, few ? curved(curve, tip.base) : line(curve.start, tip.base));
      if (head) paths.add({ fill: rule.colour }, tip.shape);
      if (moves ? labelled && curve.length > 90 : few && index === 0)
        writeLoads(tissue, same[index].loads, curve);
    }
  }
  return paths.elements();
}

const curved = ({ start, control }, end) =>
  `M${xy(start.x, start.y)}Q${xy(control.x, control.y)} ${xy(end.x, end.y)}`;

// Arrows both ways bend apart, and a single one away from the centre.
function curveOf({ a, b, twoWay }, bent, centre) {
  const length = Math.hypot(b.x - a.x, b.y - a.y) || 1;
  const middle = { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 };
  const inward = (b.y - a.y) * (middle.x - centre.x) + (a.x - b.x) * (middle.y - centre.y) < -length;
  const sign = inward && !twoWay ? -1 : 1;
  const side = { x: (sign * (b.y - a.y)) / length, y: (sign * (a.x - b.x)) / length };
  const bend = bent ? Math.min(44, length / 4) : 0;
  const control = { x: middle.x + side.x * bend, y: middle.y + side.y * bend };
  return { start: edgeOf(a, control, 2), control, end: edgeOf(b, control, 2), side, length };
}

function writeLoads(tissue, loads, { start, control, end, side, length }) {
  let lines = Array.from(
    groupBy(loads, (load) => load.table.rule),
    ([rule, same]) => [
      clip(loadText(tissue.run, same), clamp(length / 7, 14, 40)),
      blend(rule.colour, 0.65, INK),
    ],
  );
  if (lines.length > 3) lines = [...lines.slice(0, 2), [`+${lines.length - 2} more rules`, FAINT]];
  const size = tissue.crowds.size ? 11 : 13;
  const [width, height] = [
    Math.max(...lines.map(([words]) => textWidth(words, { "font-size": size }))),
    lines.length * (size + 1),
  ];
  // Far enough to the side that no corner of the words touches the arrow, and then clear of other words.
  const away = 2 + (Math.abs(side.x) * width + Math.abs(side.y) * height) / 2;
  const x = clamp((start.x + end.x) / 4 + control.x / 2 + side.x * away, width / 2, tissue.width - width / 2);
  let y = (start.y + end.y) / 4 + control.y / 2 + side.y * away;
  const collides = (other) =>
    Math.abs(other.x - x) < (other.width + width) / 2 + 12 &&
    Math.abs(other.y - y) < (other.height + height) / 2;
  while (tissue.taken.some(collides)) y += side.y > 0 ? -4 : 4;
  tissue.taken.push({ x, y, width, height });
  tissue.words.push(
    lines.map(([words, fill], i) =>
      formula(x, y - height / 2 + size - 2 + (size + 1) * i, [{ words, style: { fill } }], size, "white"),
    ),
  );
}

// What one rule carried: each instance's own objects if there are few, and else as the rule writes it.
function loadText(run, loads) {
  const own = ({ way, table, row }) => run.cargoes[table[way]?.[row] - 1];
  const written = ({ way, table }) => table.rule[way];
  const byCargo = groupBy(loads, loads.length <= MOST_LOADS && loads.every(own) ? own : written);
  return Array.from(byCargo, ([cargo, same]) => {
    const count = applicationCount(same);
    return count > 1 ? `${thousands(count)} × ${cargo}` : cargo;
  }).join(", ");
}

// Where the line from a spot's centre towards a place leaves the spot.
function edgeOf(spot, towards, gap = 0) {
  const [dx, dy] = [towards.x - spot.x, towards.y - spot.y];
  const [across, up] = [Math.abs(dx) / (spot.w + gap), Math.abs(dy) / (spot.h + gap)];
  const times = Math.max(spot.box ? (across ** 8 + up ** 8) ** 0.125 : Math.hypot(across, up), 1);
  return { x: spot.x + dx / times, y: spot.y + dy / times };
}

function arrowHead(from, tip, size) {
  const scale = size / (Math.hypot(tip.x - from.x, tip.y - from.y) || 1);
  const [dx, dy] = [(tip.x - from.x) * scale, (tip.y - from.y) * scale];
  const base = { x: tip.x - dx, y: tip.y - dy };
  const wing = (sign) => xy(base.x + sign * dy * 0.4, base.y - sign * dx * 0.4);
  return { base, shape: `M${xy(tip.x, tip.y)} ${wing(1)} ${wing(-1)}z` };
}
