// The two ways to choose a cell by name: the list, and the search box.

const FIRST_MATCHES = 6;

class CellChooser {
  constructor(viewer) {
    this.viewer = viewer;
    const [list, box] = [byId("chooser"), byId("search")];
    // The whole list is made only when someone opens it, since it may be thousands long.
    list.onfocus = list.onpointerdown = () => this.list(viewer.run.order);
    list.onblur = () => this.draw();
    list.onchange = () => viewer.choose(viewer.run.regions.get(Number(list.value)));
    box.oninput = () => this.offer(box.value.trim());
    box.onkeydown = ({ key }) => {
      if (key === "Enter") byId("matches").querySelector("button")?.click();
    };
  }

  draw() {
    const { region } = this.viewer;
    const option = byId("chooser").querySelector(`[value="${region.id}"]`);
    if (document.activeElement !== byId("chooser") || !option) this.list([region]);
    else Object.assign(option, { selected: true, text: this.viewer.title(region) });
  }

  list(regions) {
    replaceContents(
      byId("chooser"),
      regions.map((region) => html("option", { value: region.id }, this.viewer.title(region))),
    );
    byId("chooser").value = this.viewer.region.id;
  }

  offer(query) {
    const matches = query ? this.search(query) : [];
    const item = ({ words, choose }) => {
      const pick = () => {
        byId("search").value = "";
        byId("search").blur();
        this.offer("");
        choose();
      };
      return html("li", {}, linkButton(words, pick));
    };
    replaceContents(
      byId("matches"),
      query && !matches.length && html("li", { class: "faint" }, "No cell has such an id or label."),
    );
    inInstalments(byId("matches"), matches, item, FIRST_MATCHES);
  }

  // The cell with that id, then those that ever bear that label, then those whose label contains it.
  search(query) {
    const { viewer } = this;
    const { run } = viewer;
    const id = Number(query.match(/^(?:id|#)? *(\d+)$/)?.[1]);
    const holder = run.regionOf(id);
    const [isExactly, contains] = [termTest(query, true), termTest(query)];
    const [exact, partial] = [[], []];
    for (const region of run.order.filter((each) => each.id !== id)) {
      const labels = run.labelsOf(region);
      const label = labels.find(isExactly) ?? labels.find(contains);
      // Of a label that many grouped cells have, the page holds only the shape.
      const mayHold = () => labels.some((shape) => shape.includes("(_") && termTest(shape, true)(query));
      const title = viewer.title(region);
      const choose = () => viewer.choose(region);
      if (label) {
        const words = title.includes(label) ? title : `${label}: ${region.group ? "in" : "now"} ${title}`;
        (isExactly(label) ? exact : partial).push({ words, choose });
      } else if (region.group && mayHold()) partial.push({ words: `perhaps in ${title}`, choose });
    }
    const words = holder && `${holder.id === id ? "" : `id ${id}: in `}${viewer.title(holder)}`;
    return [...(holder ? [{ words, choose: () => viewer.chooseId(id) }] : []), ...exact, ...partial];
  }
}
