// The steps that can follow the present configuration, and the results that computations halt with.

const FIRST_BRANCHES = 12;
const FIRST_APPLICATIONS = 5;
const FIRST_RESULTS = 20;

// Not the first colour, which is that of the path.
const resultColour = (result) => COLOURS[1 + (result % (COLOURS.length - 1))];
const swatch = (colour) => html("span", { class: "swatch", style: `background: ${colour}` });
const raised = (words) => splitAtPowers(words).map((part, i) => (i % 2 ? html("sup", {}, part) : part));

function chanceOf({ chance, fraction, isAtLeast }) {
  if (chance === null) return html("span", { class: "chance" }, "?");
  const words = (isAtLeast ? "≥ " : "") + percent(chance);
  const bar = html("span", { class: "meter" }, html("span", { style: `width: ${100 * chance}%` }));
  return html(
    "span",
    { class: "chance" },
    html("b", {}, words),
    fraction && chance < 1 && ` ${fraction}`,
    bar,
  );
}

function applicationLines(viewer, applications) {
  const { run, moment } = viewer;
  const name = (id) => moment.distinctName(viewer.ids[moment.stop].get(id) ?? id);
  const line = ({ rule: number, home, other, count, values }) => {
    const rule = run.rules[number];
    const named = bindings(run, { rule, fields: values.map((value) => [value]) }, 0);
    const where =
      rule.splits || other === NO_CELL ? `in ${name(home)}` : name(home) + joining(rule) + name(other);
    return html(
      "span",
      { class: "line", title: rule.text },
      [swatch(rule.colour), rule.name, count > 1 && ` ×${thousands(BigInt(count))}`, " "],
      html("span", { class: "faint" }, [where, ...named.map((pair) => pair.join("="))].join(" · ")),
    );
  };
  const rest = applications.length - FIRST_APPLICATIONS;
  return [
    applications.slice(0, FIRST_APPLICATIONS).map(line),
    rest > 0 && html("span", { class: "line faint" }, `and ${thousands(rest)} more`),
  ];
}

// `grow ×3, wait`
function ruleTotals(run, applications) {
  return Array.from(
    groupBy(applications, ({ rule }) => run.rules[rule].name),
    ([name, same]) => {
      const count = same.reduce((sum, each) => sum + BigInt(each.count), 0n);
      return count > 1 ? `${name} ×${thousands(count)}` : name;
    },
  ).join(", ");
}

function branchButton(viewer, branch, applications) {
  const { index, target, error } = branch;
  const caption = viewer.graphFigure.captionsFit && target?.caption.join(" | ");
  const result = viewer.graph.results[target?.result];
  const isTaken = branch === viewer.path[viewer.moment.stop];
  const line = (style, ...words) => html("span", { class: `line ${style}` }, words);
  return html(
    "button",
    { class: isTaken ? "branch taken" : "branch", click: () => viewer.take(branch) },
    html("kbd", index < 9 ? {} : { class: "blank" }, index + 1),
    html(
      "span",
      {},
      target && !applications.length && line("faint", "nothing else"),
      applicationLines(viewer, applications),
      result
        ? line("", "→ halts with ", raised(clip(result.words, 80)))
        : caption && line("", "→ ", raised(caption)),
      !target && line("fault", `The step fails: ${error}`),
    ),
    chanceOf(branch),
  );
}

function showBranches(viewer) {
  const { node, path, moment, graph, run } = viewer;
  const branches = node.branches ?? [];
  // What every branch applies is said once, so that each shows what sets it apart.
  const key = (application) => JSON.stringify(application);
  const times = groupBy(
    branches.flatMap((branch) => branch.applications),
    key,
  );
  const isCommon = (each) => branches.length > 1 && times.get(key(each)).length === branches.length;
  const common = branches[0]?.applications.filter(isCommon) ?? [];
  const button = (branch) =>
    branchButton(
      viewer,
      branch,
      branch.applications.filter((each) => !isCommon(each)),
    );
  const chances = path.slice(0, moment.stop).map((branch) => branch.chance);
  const result = graph.results[node.result];
  const note = (words) => html("p", { class: "faint" }, words);
  replaceContents(
    byId("choices"),
    result &&
      html(
        "p",
        { class: "halted" },
        swatch(resultColour(node.result)),
        "Halted, with ",
        html("b", {}, raised(result.words)),
      ),
    !node.branches && html("p", { class: "notice" }, "The page does not hold the steps from here."),
    node.hasMore &&
      html(
        "p",
        { class: "notice" },
        "There are too many ways to take this step. Here are a few, and a draw is among these only.",
      ),
    common.length > 0 && note(`Each applies ${clip(ruleTotals(run, common), 200)}, and:`),
    inInstalments(html("div", {}), branches, button, FIRST_BRANCHES),
    chances.length > 0 &&
      !chances.includes(null) &&
      note(`The chance of the path so far is ${pathChance(chances)}.`),
  );
  byId("choices").scrollTop = 0;
  byId("draw").disabled = !branches.length;
}

function pathChance(chances) {
  const product = chances.reduce((a, b) => a * b);
  return product > 1e-300 ? percent(product) : "under 1e-300";
}

function showResults(viewer) {
  const { results, findings, nodes } = viewer.graph;
  const shown = new Set(nodes.map((node) => node.result));
  const row = ([number, result]) => {
    const words = raised(result.words);
    const reach = () => viewer.reach((node) => node.result === number);
    const name = shown.has(number) ? linkButton(words, reach) : html("span", {}, words);
    return html(
      "li",
      {},
      html("span", {}, swatch(result.isResult ? resultColour(number) : GREY), name),
      chanceOf(result),
    );
  };
  byId("results").hidden = false;
  replaceContents(
    byId("outcomes"),
    inInstalments(html("ul", {}), [...results.entries()], row, FIRST_RESULTS),
    html("p", { class: "faint" }, findings.join(" ")),
  );
}
