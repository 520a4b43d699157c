// The objects that the rule file's `view` entries name, drawn as points.

const SHAPES = [
  circle,
  (x, y, r) => polygon(x, y + r * 0.2, 3, r * 1.35),
  (x, y, r) => rectangle(x - r * 0.88, y - r * 0.88, r * 1.76, r * 1.76),
  (x, y, r) => polygon(x, y, 4, r * 1.25),
];
const star = (x, y, r) => polygon(x, y, 10, r, r * 0.45);
const groupStyle = (group) =>
  group < 0
    ? { colour: DOT, shape: circle }
    : { colour: colourOf(group), shape: SHAPES[group % SHAPES.length] };

// The drawn axes, and where on the screen a value of each lies.
function frameOf({ left, top, width, height }, across, up) {
  // A unit is as long across as up, unless that would flatten the picture.
  const lengths = [width / (across.high - across.low), height / (up.high - up.low)];
  const least = Math.min(...lengths);
  const alike = Math.max(...lengths) < 4 * least && !up.name.startsWith("order");
  const [unitX, unitY] = lengths.map((length) => 0.92 * (alike ? least : length));
  const [middleX, middleY] = [across, up].map((axis) => (axis.low + axis.high) / 2);
  const toX = (value) => left + width / 2 + (value - middleX) * unitX;
  const toY = (value) => top + height / 2 - (value - middleY) * unitY;
  const ticks = (middle, pixels, unit) =>
    roundTicks(middle - pixels / 2 / unit, middle + pixels / 2 / unit, Math.floor(pixels / 50));
  const bottom = top + height;
  const scales = [
    svg("path", { d: rectangle(left, top, width, height), fill: "none", stroke: GREY }),
    ticks(middleX, width, unitX).map((tick) => [
      svg("path", { d: `M${xy(toX(tick), bottom)}v4`, stroke: GREY }),
      text(toX(tick), bottom + 15, String(tick), { ...CENTRED, fill: FAINT }),
    ]),
    ticks(middleY, height, unitY).map((tick) => [
      svg("path", { d: `M${xy(left, toY(tick))}h-4`, stroke: GREY }),
      text(left - 6, toY(tick) + 4, String(tick), { ...FLUSH_RIGHT, fill: FAINT }),
    ]),
    text(left + width / 2, bottom + 29, across.name, CENTRED),
    text(0, 0, up.name, { ...CENTRED, transform: `translate(15 ${top + height / 2}) rotate(-90)` }),
  ];
  return { toX, toY, scales };
}

class Points extends Figure {
  constructor(viewer) {
    super("points", viewer);
    byId("figures").classList.add("paired");
    const { axes } = this.run.points;
    for (const [index, id] of ["across", "up"].entries()) {
      replaceContents(
        byId(id),
        axes.map((axis, value) => html("option", { value }, axis.name)),
      );
      Object.assign(byId(id), { value: index, hidden: axes.length === 2, onchange: () => this.draw() });
    }
  }

  // What has been said of each point up to the stop. Positions, groups and the latest link outlast objects.
  pointsAt(stop) {
    const { names, events } = this.run.points;
    const points = names.map((name) => ({ name, position: -1, group: -1, marks: 0, links: [] }));
    const replay = ({ stops, subjects, values, signs }, apply) => {
      for (let row = 0; stops[row] <= stop; row++) apply(points[subjects[row]], values[row], signs[row] > 0);
    };
    replay(events.at, (point, position) => (point.position = position));
    replay(events.group, (point, group) => (point.group = group));
    replay(events.mark, (point, _, begins) => (point.marks += begins ? 1 : -1));
    replay(events.link, (point, target, begins) => {
      if (begins) point.links.push(points[target]);
      else [point.lastLink] = point.links.splice(point.links.indexOf(points[target]), 1);
    });
    return points.filter((point) => point.position >= 0);
  }

  draw() {
    const { stop } = this.viewer.moment;
    const { axes, groups, owners, events } = this.run.points;
    const [width, height] = [this.frame.clientWidth, this.frame.clientHeight];
    const [across, up] = [axes[byId("across").value], axes[byId("up").value]];
    const said = Object.values(events).map(({ stops }) => lowerBound(stops, stop + 1));
    if (!this.changed(said, width, height, across.name, up.name, this.viewer.region.id)) return;
    const plot = { left: 52, top: 6, width: width - 66, height: height - 64 };
    const { toX, toY, scales } = frameOf(plot, across, up);

    this.points = this.pointsAt(stop).sort((a, b) => a.group - b.group);
    const radius = clamp(55 / Math.sqrt(this.run.points.names.length), 1.6, 5.5);
    for (const point of this.points) {
      const region = this.run.regions.get(owners[point.position]);
      const on = (axis) => axis.low + axis.parts[point.position] * axis.unit;
      Object.assign(point, { x: toX(on(across)), y: toY(on(up)), reach: radius, region });
    }
    const [links, dots, marks, sizes] = [new Paths(), new Paths(), new Paths(), new Map()];
    for (const point of this.points) {
      const { colour, shape } = groupStyle(point.group);
      sizes.set(point.group, (sizes.get(point.group) ?? 0) + 1);
      for (const target of point.links.length ? point.links : [point.lastLink]) {
        if (target?.position >= 0)
          links.add(
            { stroke: colour, "stroke-width": 0.9, "stroke-opacity": point.links.length ? 0.75 : 0.3 },
            line(point, target),
          );
      }
      dots.add({ fill: colour, stroke: "white", "stroke-width": 0.4 }, shape(point.x, point.y, radius));
      if (point.marks)
        marks.add({ fill: colour, stroke: INK, "stroke-width": 1.2 }, star(point.x, point.y, radius + 7));
    }
    const held = this.points.filter((point) => point.region === this.viewer.region);
    if (held.length === 1) {
      const [{ x, y, group }] = held;
      marks.add({ fill: groupStyle(group).colour }, groupStyle(group).shape(x, y, radius));
      marks.add({ stroke: INK, "stroke-width": 1.3 }, circle(x, y, radius + 4));
    }
    const key = [...sizes].map(([group, size]) => ({
      words: group < 0 ? `${thousands(size)} without a group` : `${groups[group]} (${thousands(size)})`,
      ...groupStyle(group),
    }));
    this.paint(
      width,
      height,
      counted(this.points.length, "point"),
      scales,
      links.elements(),
      dots.elements(),
      marks.elements(),
      groups.length > 0 && legend(10, height - 9, width - 20, key),
    );
  }

  find(x, y) {
    const point = nearestTo(x, y, this.points);
    if (!point) return null;
    const facts = [
      `point ${point.name}`,
      point.group >= 0 && `group ${this.run.points.groups[point.group]}`,
      point.links.length > 0 && `linked to ${point.links.map((target) => target.name).join(", ")}`,
      point.marks > 0 && "marked",
    ];
    return {
      words: facts.filter(Boolean).join(" · "),
      choose: () => this.viewer.chooseAndShow(point.region),
    };
  }
}
