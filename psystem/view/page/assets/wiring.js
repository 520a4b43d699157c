// The synapses of a spiking system, what went along them at one moment, and their arrows.

const FIRING = "#d55e00";
const SHUT = "#6b7482";

class Wiring {
  constructor({ labels, outputs, texts, members, letter, sources, targets, weights, ...listed }) {
    Object.assign(this, { outputs, letter, rules: new Map() });
    this.synapses = Array.from(sources, (source, i) => ({
      source: labels[source],
      target: labels[targets[i]],
      output: targets[i] < 0 ? ~targets[i] : undefined,
      weight: weights[i],
    }));
    this.from = groupBy(this.synapses, (synapse) => synapse.source);
    this.to = groupBy(this.synapses, (synapse) => synapse.target);
    // A computed delay is several rules of one text.
    for (const [i, label] of listed.ruleLabels.entries()) {
      const [rules, words] = [obtain(this.rules, labels[label], () => []), texts[listed.ruleTexts[i]]];
      if (rules.at(-1)?.words !== words) rules.push({ spellings: [], words });
      rules.at(-1).spellings.push({ number: listed.ruleNumbers[i], member: members[listed.ruleMembers[i]] });
    }
  }

  // For the panel of a cell. `named` makes a link of a cell's id, and `few` a list.
  story(moment, region, named, few) {
    const label = moment.name(region.id);
    const end = (side) => (synapse) => {
      const [id] = moment.bearers.get(synapse[side]) ?? [];
      const name = synapse[side] ?? `the output ${this.outputs[synapse.output]}`;
      return [id ? named(id) : name, synapse.weight > 1 && ` (×${thousands(synapse.weight)})`];
    };
    return [
      this.to.has(label) && ["Synapses from ", few(this.to.get(label), end("source"))],
      this.from.has(label) && ["Synapses to ", few(this.from.get(label), end("target"))],
    ];
  }
}

// By owner, the spikes that a run's `firings` or `outputSpikes` have at the stop.
function spikesAt({ stops, owners, counts }, stop) {
  const found = new Map();
  for (let row = lowerBound(stops, stop); stops[row] === stop; row++) found.set(owners[row], counts[row]);
  return found;
}

const isOneStep = ({ steps }, stop) => steps[stop] - steps[stop - 1] === 1;

// An entry of an output's train. That of a stop which covers several steps is their sum, and says so.
const trainEntry = (run, stop, spikes) => `${spikes && !isOneStep(run, stop) ? "Σ" : ""}${spikes}`;

const isClosed = (state) => /^closed(\(|$)/.test(state ?? "");

// An arrow for each synapse between the spots. An output's spot has the output's number.
function drawSynapses(figure, spots) {
  const {
    run,
    viewer: { moment },
  } = figure;
  const fired = spikesAt(run.firings, moment.stop);
  const labelOf = (spot, side) => (spot.region ? moment.name(spot.region.id, side) : spot.output);
  const bearers = groupBy(spots, (spot) => labelOf(spot, "after"));
  const ends = ({ target, output }) =>
    bearers.get(target ?? output) ?? (target ? [] : (bearers.get("env") ?? []));
  const arrows = spots.flatMap((a) =>
    ((a.region && run.wiring.from.get(labelOf(a, "before"))) || []).flatMap((synapse) =>
      ends(synapse)
        .filter((b) => b !== a && (!figure.focus || [a, b].includes(figure.focus)))
        .map((b) => ({ a, b, weight: synapse.weight, spikes: fired.get(a.region.id) })),
    ),
  );
  const targets = groupBy(arrows, (arrow) => arrow.a);
  const isSingleStep = isOneStep(run, moment.stop);
  const [paths, hasWords] = [new Paths(), arrows.length <= 5 * MANY];
  const drawn = arrows.slice(0, MOST_ARROWS).sort((a, b) => Boolean(a.spikes) - Boolean(b.spikes));
  for (const arrow of drawn) {
    const { a, b, weight, spikes } = arrow;
    const isTwoWay = targets.get(b)?.some((other) => other.b === a);
    const curve = b.layer === a.layer + 1 ? faceToFace(a, b) : curveAround(a, b, spots, isTwoWay);
    arrow.isLost = Boolean(spikes && isSingleStep && b.region && isClosed(moment.stateOf(b.region).after));
    const colour = spikes ? FIRING : hasWords ? FAINT : GREY;
    const head = arrowHead(curve.control, curve.end, hasWords ? 10 : 7);
    const style = { stroke: colour, "stroke-width": (spikes ? 2.2 : 1.3) * (hasWords ? 1 : 0.6) };
    paths.add(arrow.isLost ? { ...style, "stroke-dasharray": "5 3" } : style, curved(curve, head.base));
    paths.add({ fill: colour }, head.shape);
    const words = hasWords && synapseWords(run, arrow, arrows.length > MANY);
    if (words) writeOn(figure, curve, words, spikes ? blend(FIRING, 0.8, INK) : INK);
  }
  return paths.elements();
}

// What was sent, the weight that multiplies it, and whether it was lost. In a crowd, colour says "one spike".
function synapseWords({ wiring: { letter }, firings }, { weight, spikes, isLost }, isCrowd) {
  const sent = () =>
    !firings.areCounted ? "fires" : letter ? power(letter, spikes) : counted(spikes, "object");
  const isSaid = spikes > (isCrowd && firings.areCounted && weight < 2 ? 1 : 0);
  return [isSaid && sent(), weight > 1 && `×${thousands(weight)}`, isLost && "lost"]
    .filter(Boolean)
    .join(" ");
}

// Near the middle of the curve, where no other words are.
function writeOn(figure, curve, words, fill) {
  const width = formulaWidth(words, 12, BOLD);
  const places = [0.45, 0.3, 0.62, 0.18, 0.75].map((share) => pointOn(curve, share));
  const isFree = ({ x, y }) =>
    figure.taken.every(
      (other) => Math.abs(other.x - x) > (other.width + width) / 2 + 4 || Math.abs(other.y - y) > 14,
    );
  const { x, y } = places.find(isFree) ?? places[0];
  figure.taken.push({ x, y, width, height: 14 });
  figure.words.push(formula(x, y + 4, [{ words, style: { fill, ...BOLD } }], 12, "white"));
}

function pointOn({ start, control, end }, share) {
  const at = (axis) =>
    (1 - share) ** 2 * start[axis] + 2 * share * (1 - share) * control[axis] + share ** 2 * end[axis];
  return { x: at("x"), y: at("y") };
}

// From one layer to the next. The ends fan out along the sides that face each other.
function faceToFace(a, b) {
  const [cross, deep, broad] = a.axis === "x" ? ["y", "w", "h"] : ["x", "h", "w"];
  const port = (box, other, sign) => ({
    [a.axis]: box[a.axis] + sign * (box[deep] + 1),
    [cross]: box[cross] + Math.max(box[broad] - 12, 0) * Math.tanh((other[cross] - box[cross]) / 250),
  });
  const [start, end] = [port(a, b, 1), port(b, a, -1)];
  return { start, control: { x: (start.x + end.x) / 2, y: (start.y + end.y) / 2 }, end };
}

// The straightest curve that keeps clear of the other spots. Those of two ways bend apart.
function curveAround(a, b, spots, isTwoWay) {
  const length = Math.hypot(b.x - a.x, b.y - a.y) || 1;
  const curves = (isTwoWay ? [34, 70, 110, 160] : [0, 40, -40, 80, -80, 130, -130, 200, -200, 320, -320]).map(
    (bend) => {
      const control = {
        x: (a.x + b.x) / 2 + (bend * (b.y - a.y)) / length,
        y: (a.y + b.y) / 2 + (bend * (a.x - b.x)) / length,
      };
      return { start: edgeOf(a, control, 1), control, end: edgeOf(b, control, 2) };
    },
  );
  const covers = (spot, { x, y }) => Math.abs(spot.x - x) < spot.w + 5 && Math.abs(spot.y - y) < spot.h + 5;
  const obstacles = spots.filter((spot) => !covers(spot, a) && !covers(spot, b));
  const isClear = (curve) =>
    [1, 2, 3, 4, 5, 6, 7, 8, 9].every(
      (tenth) => !obstacles.some((spot) => covers(spot, pointOn(curve, tenth / 10))),
    );
  return curves.find(isClear) ?? curves[0];
}
