// Things side by side in rows. A thing has several shapes, each with a width and a height, so that a picture
// can take the form of any panel.

const MOST_SHAPES = 10;

// The indices of things of these widths, in as few rows as fit, and those about equally long.
function inRows(widths, most, gap) {
  const fill = (limit) => {
    const rows = [];
    let used = Infinity;
    for (const [index, width] of widths.entries()) {
      used += gap + width;
      if (used > limit) {
        rows.push([]);
        used = width;
      }
      rows.at(-1).push(index);
    }
    return rows;
  };
  let best = fill(most);
  for (let limit = most * 0.92; best.length > 1 && limit > most / 2; limit *= 0.92)
    if (fill(limit).length === best.length) best = fill(limit);
  return best;
}

const evenly = (items, most) =>
  items.length <= most
    ? items
    : Array.from({ length: most }, (_, i) => items[Math.round((i * (items.length - 1)) / (most - 1))]);

// From the narrowest to the lowest, without any that another beats on both sides.
function usefulShapes(shapes) {
  let lowest = Infinity;
  const sorted = shapes.toSorted((a, b) => a.width - b.width || a.height - b.height);
  return evenly(
    sorted.filter(({ height }) => height < lowest && (lowest = height) >= 0),
    MOST_SHAPES,
  );
}

// Ways to pick a shape of each thing: the narrowest that is no higher than some limit.
function pickings(things) {
  const heights = new Set(things.flatMap((shapes) => shapes.map(({ height }) => height)));
  const limits = evenly(
    [...heights].sort((a, b) => a - b),
    MOST_SHAPES,
  );
  return limits.map((limit) =>
    things.map((shapes) => shapes.find(({ height }) => height <= limit) ?? shapes.at(-1)),
  );
}

// The useful shapes of all the things together, none much wider than `widest`. Each has its `rows`.
function shelved(things, gap, widest) {
  const total = (items, side, between) => items.reduce((sum, item) => sum + item[side] + between, -between);
  const shapes = pickings(things).flatMap((items) => {
    const widths = items.map(({ width }) => width);
    const most = Math.min(total(items, "width", gap), widest) + 1;
    return [1, 0.8, 0.62, 0.46, 0.34, 0.2, 0].map((share) => {
      const rows = inRows(widths, most * share, gap).map((indices) => {
        const row = indices.map((index) => items[index]);
        const height = Math.max(...row.map((item) => item.height));
        return { items: row, width: total(row, "width", gap), height, gap };
      });
      return { rows, width: Math.max(...rows.map(({ width }) => width)), height: total(rows, "height", 0) };
    });
  });
  return shapes.length ? usefulShapes(shapes) : [{ rows: [], width: 0, height: 0 }];
}
