// The axis of the charts that run along the stops.

// The first stop of the close view that shows this one. Each such view has `count` stops.
const firstNear = (stop, count) => Math.max(Math.floor((stop - 1) / count), 0) * count + 1;

// `count` stops from `first`, in bins of two pixels or more.
class StopAxis {
  constructor(run, first, count, left, width) {
    Object.assign(this, { run, first, count, left, width });
    this.last = Math.min(first + count - 1, run.lastStop);
    this.bins = clamp(Math.floor(width / 2), 1, count);
  }

  startOf(stop) {
    return this.left + (clamp(stop - this.first, 0, this.count) * this.width) / this.count;
  }

  middleOf(stop) {
    return this.left + ((stop - this.first + 0.5) * this.width) / this.count;
  }

  firstIn(bin) {
    return Math.min(this.first + Math.ceil((bin * this.count) / this.bins), this.run.lastStop + 1);
  }

  // With its first and last stop. Null if no stop lies there.
  binAt(x) {
    const bin = Math.floor(((x - this.left) / this.width) * this.bins);
    const [first, last] = [this.firstIn(bin), this.firstIn(bin + 1) - 1];
    return bin < 0 || bin >= this.bins || first > last ? null : { bin, first, last };
  }

  // Calls visit(row, bin) for the rows of an ascending column of stops that lie on the axis.
  eachRow(stops, visit) {
    const { first, count, bins } = this;
    for (let row = lowerBound(stops, first); stops[row] < first + count; row++)
      visit(row, Math.floor(((stops[row] - first) * bins) / count));
  }

  get jumps() {
    return [...this.run.jumps].filter((stop) => stop >= this.first && stop <= this.last);
  }
}
