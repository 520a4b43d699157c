// The page of an exploration: the viewer, on a computation that grows as branches are chosen.

const MOST_STEPS = 1000;

// By their chances, or evenly where those are not known.
function drawBranch(branches) {
  const weight = (branch) => branch.chance ?? 1;
  let left = Math.random() * branches.reduce((sum, branch) => sum + weight(branch), 0);
  return branches.find((branch) => (left -= weight(branch)) < 0) ?? branches[0];
}

class Explorer extends Viewer {
  constructor(graph) {
    linkNodes(graph.nodes);
    super(computationOf(graph, []).run);
    this.graph = graph;
    byId("figures").classList.add("paired", "branching");
    for (const id of ["branches", "branch-keys"]) byId(id).hidden = false;
    this.figures.push((this.graphFigure = new ComputationGraph(this)));
    showResults(this);
  }

  nodeAt(stop) {
    return this.path[stop - 1]?.target ?? this.graph.nodes[0];
  }

  get node() {
    return this.nodeAt(this.moment.stop);
  }

  get isAtEnd() {
    return super.isAtEnd && (!this.node.branches?.length || this.path.length >= MOST_STEPS);
  }

  setPath(path) {
    this.path = path.slice(0, MOST_STEPS);
    Object.assign(this, computationOf(this.graph, this.path));
    this.region = this.run.regions.get(this.region?.id);
  }

  // Goes on from a stop by these branches, in place of those that followed it.
  extend(stop, branches) {
    const wanted = stop + branches.length;
    if (branches.some((branch, i) => branch !== this.path[stop + i]))
      this.setPath([...this.path.slice(0, stop), ...branches]);
    this.go(wanted);
    if (wanted > MOST_STEPS)
      remark(`The page follows a computation for at most ${thousands(MOST_STEPS)} steps.`);
  }

  take(branch) {
    if (branch?.target) this.extend(this.moment.stop, [branch]);
    else if (branch) {
      this.play(false);
      this.draw();
      remark(`That step fails: ${branch.error}`);
    }
  }

  // Takes up to that many steps from a stop, each by its chance.
  takeAtRandom(stop, count) {
    const drawn = [];
    let [node, branch] = [this.nodeAt(stop), null];
    while (drawn.length < count && node.branches?.length) {
      branch = drawBranch(node.branches);
      if (!branch.target) break;
      drawn.push(branch);
      node = branch.target;
    }
    this.extend(stop, drawn);
    if (branch && !branch.target) this.take(branch);
  }

  // To a node that passes the test: back along the path, or on from here, or else from the start.
  reach(isGoal) {
    const { stop } = this.moment;
    const onward = pathFrom(this.node, isGoal);
    const passed = this.run.steps.findLast((other) => other <= stop && isGoal(this.nodeAt(other)));
    if (passed !== undefined && onward?.length !== 1) this.go(passed);
    else if (onward) this.extend(stop, onward);
    else this.extend(0, pathFrom(this.graph.nodes[0], isGoal));
  }

  move(stops) {
    const beyond = this.moment.stop + stops - this.path.length;
    if (beyond > 0) this.takeAtRandom(this.path.length, beyond);
    else super.move(stops);
  }

  rewind() {
    this.setPath([]);
    this.go(0);
  }

  draw() {
    super.draw();
    showBranches(this);
  }

  link() {
    return `${super.link()}&path=${this.path.map((branch) => branch.index + 1).join(".")}`;
  }

  followLink() {
    const [path, numbers] = [[], linked("path")?.split(".").filter(Boolean) ?? []];
    for (const number of numbers) {
      const branch = (path.at(-1)?.target ?? this.graph.nodes[0]).branches?.[number - 1];
      if (!branch?.target) break;
      path.push(branch);
    }
    this.setPath(path);
    super.followLink();
    if (path.length < numbers.length) remark(`The link's path leaves this graph after step ${path.length}.`);
  }

  commands() {
    return [
      ...super.commands(),
      ["draw", ["r"], () => this.takeAtRandom(this.moment.stop, 1)],
      [null, [..."123456789"], ({ key }) => this.take(this.node.branches?.[key - 1])],
    ];
  }
}

openPage((graph) => new Explorer(graph));
