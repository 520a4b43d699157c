// The chosen cell's contents, and the rules that were applied.

const FIRST_ROWS = 60;
const FIRST_INSTANCES = 3;
const FIRST_RULES = 25;

// The first items, and a button that adds more of them.
function inInstalments(parent, items, render, count, wrapButton) {
  wrapButton ??= (button) => (parent.matches("ul") ? html("li", {}, button) : button);
  fill(parent, {}, items.slice(0, count).map(render));
  if (items.length > count) {
    const more = wrapButton(
      linkButton(`${thousands(items.length - count)} more…`, () => {
        more.remove();
        inInstalments(parent, items.slice(count), render, Math.max(4 * count, 50), wrapButton);
      }),
    );
    parent.append(more);
  }
  return parent;
}

function table(headings, items, render) {
  const wrapButton = (button) => html("tr", {}, html("td", { colspan: headings.length }, button));
  return html(
    "table",
    {},
    html(
      "thead",
      {},
      html(
        "tr",
        {},
        headings.map((heading) => html("th", { scope: "col" }, heading)),
      ),
    ),
    inInstalments(html("tbody", {}), items, render, FIRST_ROWS, wrapButton),
  );
}

const cellLink = (viewer, id, words) => linkButton(words, () => viewer.choose(viewer.run.regions.get(id)));

function showCell(viewer) {
  const { run, moment, region } = viewer;
  const filter = byId("filter").value.trim();
  const written = (entry) => run.termText(entry, byId("digits").checked);
  const all = run.entries(region.object, moment.stop);
  const passes = termTest(filter);
  const entries = filter
    ? all.filter((entry) => passes(written(entry)) || passes(run.termText(entry, true)))
    : all;
  const changed = (entry) => entry.lost || entry.gained;
  const row = (entry) =>
    html(
      "tr",
      changed(entry) ? { class: "changed" } : {},
      html("td", { class: "term" }, written(entry)),
      html("td", {}, thousands(entry.before)),
      html("td", { class: "loss" }, entry.lost ? `−${thousands(entry.lost)}` : ""),
      html("td", { class: "gain" }, entry.gained ? `+${thousands(entry.gained)}` : ""),
      html("td", {}, thousands(entry.after)),
    );
  const total = (side) => all.reduce((sum, entry) => sum + BigInt(entry[side]), 0n);
  const name = moment.name(region.id);
  const channels = run.channels.filter(
    (channel) => channel.state.length && [channel.source, channel.target].includes(name),
  );
  const channelRow = (channel) => {
    const { before, after } = run.naming(channel.state, moment.stop);
    const cells = [`${channel.source} – ${channel.target}`, before, after].map((words) =>
      html("td", { class: "term" }, words),
    );
    return html("tr", before === after ? {} : { class: "changed" }, cells);
  };
  replaceContents(
    byId("contents"),
    entries.length
      ? table(
          [counted(total("after"), "object"), "before", "lost", "gained", "after"],
          [...entries.filter(changed), ...entries.filter((entry) => !changed(entry))],
          row,
        )
      : html("p", { class: "faint" }, all.length ? "No object matches the filter." : "No objects."),
    channels.length > 0 && table(["channel", "before", "after"], channels, channelRow),
  );
  replaceContents(
    byId("story"),
    story(viewer)
      .filter(Boolean)
      .map((sentence) => [sentence, " "]),
  );
}

// Where the chosen region came from and what becomes of it.
function story(viewer) {
  const { run, moment, region } = viewer;
  const counting = region.group && "Objects are counted by name.";
  if (moment.name(region.id) === "env")
    return [run.unlimited.length > 0 && ["Unlimited: ", html("code", {}, run.unlimited.join(" "))], counting];
  if (region.group) return [`A group of ${counted(region.group.size, "cell")}.`, counting];
  const at = (stop) =>
    linkButton(`${run.jumps.has(stop) ? "or before " : ""}${run.stepsText(stop)}`, () => viewer.go(stop));
  const cell = (id) => cellLink(viewer, id, `id ${id}`);
  const events = Array.from(run.changes(region.label), (stop) => ({
    stop,
    ...run.naming(region.label, stop),
  }));
  const birth = events.find((event) => !event.before);
  const death = events.find((event) => !event.after);
  const relabelling = events.findLast(
    (event) => event.before && event.after && event.before !== event.after && event.stop <= moment.stop,
  );
  const named = (id) => cellLink(viewer, id, moment.distinctName(id));
  const few = (items, render) => [
    items.slice(0, MANY).map((item, index) => [index ? ", " : "", render(item)]),
    items.length > MANY ? ` and ${thousands(items.length - MANY)} more.` : ".",
  ];
  const state = moment.stateOf(region);
  const parent = moment.names.get(region.id)?.after && moment.parentOf(region).after;
  const daughters = [...run.regions.values()].filter((other) => other.mother === region.id);
  return [
    state.after && ["State: ", html("code", {}, changeText(state, 80)), "."],
    parent && ["Lies in ", named(parent), "."],
    ...(run.wiring?.story(moment, region, named, few) ?? []),
    birth && [
      birth.stop > moment.stop ? "Does not exist yet. " : "",
      "Made in ",
      at(birth.stop),
      region.mother > 0 && [" from ", cell(region.mother)],
      ".",
    ],
    relabelling && [`Relabelled from ${relabelling.before} in `, at(relabelling.stop), "."],
    daughters.length > 0 && [
      run.groups.length ? "Of the cells shown singly, it splits off " : "Splits off ",
      few(daughters, ({ id }) => cell(id)),
    ],
    death && [death.stop > moment.stop ? "Dissolves in " : "Dissolved in ", at(death.stop), "."],
  ];
}

// What stands between the two cells of an application.
const joining = (rule) =>
  rule.splits ? " splits off " : ({ antiport: " ⇄ ", dissolve: " into " }[rule.kind] ?? " → ");

// The parent and children that an application names, each with the words that lead to it.
function relativesIn(moment, table, row) {
  const { run } = moment;
  const [{ actions = [] }, home] = [table.rule, run.regions.get(table.homes[row])];
  const ways = ["takes in", "sends out"].map((action) => actions.includes(action));
  const link = ways[0]
    ? ways[1]
      ? " trades with "
      : " takes in from "
    : ways[1]
      ? " sends out to "
      : " in ";
  const children = childrenIn(run, table, row).map((id) => [" with its child ", run.regionOf(id)?.id]);
  return [...(actions.includes("parent") ? [[link, moment.parentOf(home).before]] : []), ...children];
}

function showApplications(viewer) {
  const { run, moment, region } = viewer;
  const onlyHere = byId("only-here").checked;
  const byRule = new Map();
  moment.forEach((table, row) => {
    const here =
      table.homes[row] === region.id ||
      table.others[row] === region.id ||
      (table.rule.actions?.includes("children") && childrenIn(run, table, row).includes(region.id));
    if (here || !onlyHere)
      obtain(byRule, table.rule, () => ({ here: [], elsewhere: [] }))[here ? "here" : "elsewhere"].push({
        table,
        row,
      });
  });
  const cell = (id) =>
    run.regions.has(id) ? cellLink(viewer, id, moment.distinctName(id, "before")) : "env";
  const instance = ({ table, row }) => {
    const values = bindings(run, table, row, byId("digits").checked).map(
      ([name, value]) => `${name}=${value}`,
    );
    return html(
      "li",
      {},
      cell(table.homes[row]),
      table.others[row] !== NO_CELL && [joining(table.rule), cell(table.others[row])],
      relativesIn(moment, table, row).map(([words, id]) => [words, cell(id)]),
      table.counts[row] > 1 && ` ×${thousands(table.counts[row])}`,
      " ",
      html("span", { class: "term faint" }, values.join(" ")),
    );
  };
  const article = ([rule, { here, elsewhere }]) => {
    const rows = [...here, ...elsewhere];
    return html(
      "article",
      { style: `border-color: ${rule.colour}` },
      html(
        "h3",
        {},
        rule.name,
        html(
          "span",
          { class: "faint" },
          `${rule.text && `${rule.place} · `}×${thousands(applicationCount(rows))}`,
        ),
      ),
      rule.text && html("pre", {}, rule.text),
      inInstalments(html("ul", {}), rows, instance, FIRST_INSTANCES),
    );
  };
  const rules = [...byRule].sort(([, a], [, b]) => (b.here.length > 0) - (a.here.length > 0));
  let nothing = "None in this cell.";
  if (run.jumps.has(moment.stop)) {
    const before = moment.stop ? ` “Before” is step ${thousands(run.steps[moment.stop - 1])}.` : "";
    nothing = run.steps[moment.stop]
      ? `The page does not hold the steps that led here.${before}`
      : "This is the initial configuration.";
  }
  byId("applied-title").textContent = `Rules applied in ${run.stepsText(moment.stop)}`;
  replaceContents(byId("applications"), !rules.length && html("p", { class: "faint" }, nothing));
  inInstalments(byId("applications"), rules, article, FIRST_RULES);
}
