// The state of the page, which is a stop and a region, and the controls that change it.

class Viewer {
  constructor(run) {
    this.run = run;
    this.describe();
    this.figures = [
      (this.tissue = new Tissue(this)),
      run.points && new Points(this),
      new ActivityChart(this),
    ].filter(Boolean);
    const regions = [...run.regions.values()];
    this.order = [
      ...regions.filter((region) => region.id > 0),
      ...regions.filter((region) => region.id <= 0).reverse(),
    ];
    this.listen();
    this.followLink();
  }

  describe() {
    const { name, facts, description, ending, omissions, sources, steps, lastStop } = this.run;
    for (const [id, words] of Object.entries({ name, facts: facts.join(" · "), description, ending })) {
      Object.assign(byId(id), { textContent: words, hidden: !words });
    }
    byId("omissions").hidden = !omissions.length;
    replaceContents(
      byId("omissions").lastChild,
      omissions.map(([words, command]) => html("li", {}, words, " ", html("code", {}, command))),
    );
    replaceContents(
      byId("sources"),
      sources.map(([file, source]) => [html("h2", {}, file), html("pre", {}, source)]),
    );
    // As tall as the fullest cell might need, so that the panel below it stays where it is.
    const terms = (region) => region.object.reduce((sum, part) => sum + part.endTerm - part.firstTerm, 0);
    const rows =
      Math.max(...Array.from(this.run.regions.values(), terms)) + Math.min(this.run.channels.length, 3);
    byId("contents").style.setProperty("--rows", rows + 1.5);
    byId("slider").max = lastStop;
    byId("last").textContent = `of ${thousands(this.run.lastStep)}`;
    byId("step").max = steps[lastStop];
    byId("speed").value = lastStop <= 30 ? 1 : lastStop <= 200 ? 4 : lastStop <= 3000 ? 20 : 100;
    byId("status").hidden = true;
    byId("page").hidden = false;
  }

  title(region) {
    if (region.id <= 0) return this.moment.name(region.id);
    const { run } = this;
    const label = this.moment.names.has(region.id)
      ? this.moment.name(region.id)
      : (region.firstLabel ??= run.naming(region.label, run.changes(region.label)[0]).after);
    return label ? `${label} (id ${region.id})` : `id ${region.id}`;
  }

  go(stop) {
    this.moment = new Moment(this.run, clamp(stop, 0, this.run.lastStop));
    this.draw();
  }

  choose(region) {
    this.region = region;
    this.draw();
  }

  draw() {
    const { stop } = this.moment;
    const step = this.run.steps[stop];
    byId("slider").value = stop;
    byId("slider").ariaValueText = this.run.stepsText(stop);
    byId("step").value = step;
    this.listCells([this.region]);
    for (const figure of this.figures) figure.draw();
    showCell(this);
    showApplications(this);
    // Browsers refuse an address that changes many times a second.
    clearTimeout(this.linkTimer);
    this.linkTimer = setTimeout(() => history.replaceState(null, "", this.link()), 200);
  }

  // The whole list is made only when someone opens it, since it may be thousands long.
  listCells(regions) {
    const open = document.activeElement === byId("chooser");
    replaceContents(
      byId("chooser"),
      (open ? this.order : regions).map((region) => html("option", { value: region.id }, this.title(region))),
    );
    byId("chooser").value = this.region.id;
  }

  link() {
    return `#step=${this.run.steps[this.moment.stop]}&cell=${this.region.id}`;
  }

  followLink() {
    const link = new URLSearchParams(location.hash.slice(1));
    this.region =
      this.run.regions.get(parseInt(link.get("cell"))) ??
      this.run.regions.get(this.run.firstChoice) ??
      this.order[0];
    this.go(lowerBound(this.run.steps, Number(link.get("step"))));
  }

  goToChange(direction) {
    const stops = this.run.changes([...this.region.object, ...this.region.label]);
    const { stop } = this.moment;
    this.go(
      (direction > 0 ? stops.find((other) => other > stop) : stops.findLast((other) => other < stop)) ?? stop,
    );
  }

  chooseNext(direction) {
    const living = this.order.filter((region) => region === this.region || this.moment.names.has(region.id));
    this.choose(living.at((living.indexOf(this.region) + direction) % living.length));
  }

  togglePlay() {
    this.playing = !this.playing;
    byId("play").textContent = this.playing ? "Pause" : "Play";
    cancelAnimationFrame(this.frame);
    if (!this.playing) return;
    if (this.moment.stop === this.run.lastStop) this.go(0);
    let then = performance.now();
    const tick = (now) => {
      const due = Math.floor((Math.min(now - then, 1000) / 1000) * byId("speed").value);
      if (due > 0) {
        then = now;
        this.go(this.moment.stop + due);
      }
      if (this.moment.stop === this.run.lastStop) this.togglePlay();
      else this.frame = requestAnimationFrame(tick);
    };
    this.frame = requestAnimationFrame(tick);
  }

  async copyLink() {
    history.replaceState(null, "", this.link());
    try {
      await navigator.clipboard.writeText(location.href);
      byId("link").textContent = "Copied";
      setTimeout(() => (byId("link").textContent = "Copy link"), 1500);
    } catch {
      prompt("The link to this step and cell:", location.href);
    }
  }

  listen() {
    const move = (sign) => (event) => this.go(this.moment.stop + sign * (event.shiftKey ? 10 : 1));
    const commands = [
      ["back", ["ArrowLeft"], move(-1)],
      ["forward", ["ArrowRight"], move(1)],
      ["play", [" "], () => this.togglePlay()],
      ["earlier", ["p"], () => this.goToChange(-1)],
      ["later", ["n"], () => this.goToChange(1)],
      ["zoom-in", ["+", "="], () => this.tissue.zoomBy(2)],
      ["zoom-out", ["-"], () => this.tissue.zoomBy(0.5)],
      ["link", [], () => this.copyLink()],
      [null, ["Home"], () => this.go(0)],
      [null, ["End"], () => this.go(Infinity)],
      [null, ["["], () => this.chooseNext(-1)],
      [null, ["]"], () => this.chooseNext(1)],
    ];
    for (const [id, , command] of commands) if (id) byId(id).onclick = command;
    addEventListener("keydown", (event) => {
      const command = commands.find(([, keys]) => keys.includes(event.key))?.[2];
      const taken =
        event.key === " " ? "button, summary, select, input:not(#slider)" : "select, #step, #filter";
      // Many keyboards need Alt for the square brackets.
      const shortcut = (event.ctrlKey || event.metaKey || event.altKey) && !"[]".includes(event.key);
      if (!command || shortcut || event.target.matches(taken)) return;
      event.preventDefault();
      command(event);
    });
    byId("slider").oninput = (event) => this.go(event.target.valueAsNumber);
    byId("step").onchange = ({ target: { valueAsNumber: step } }) => {
      const stop = lowerBound(this.run.steps, step);
      // Between two stops, the spinner's step down must not come back to this one.
      this.go(step < this.run.steps[stop] && stop === this.moment.stop ? stop - 1 : stop);
    };
    byId("chooser").onfocus = () => this.listCells();
    byId("chooser").onchange = (event) => this.choose(this.run.regions.get(Number(event.target.value)));
    for (const id of ["filter", "digits", "only-here"]) byId(id).oninput = () => this.draw();
    addEventListener("hashchange", () => this.followLink());
    new ResizeObserver(() => this.figures.forEach((figure) => figure.draw())).observe(byId("tissue"));
  }
}

unpack(byId("data").textContent)
  .then((data) => (window.viewer = new Viewer(new Run(data))))
  .catch((error) => {
    Object.assign(byId("status"), {
      hidden: false,
      textContent: `This page is damaged, or the browser is too old for it: ${error}`,
    });
    throw error;
  });
