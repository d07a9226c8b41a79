/** TimelinePage coordinates the views of one or two runs, the toolbar and the URL. */
class TimelinePage {
  /**
   * @param {{runs: Run[], divergence: ?{entries: number[]}}} data
   * @param {Promise<View[]>} fullViews
   */
  constructor(data, fullViews) {
    this.data = data;
    this.fullViews = fullViews;
    this.viewName = "story";
    this.searchForm = document.getElementById("search");
    this.dialog = document.querySelector("dialog");
    this.dialog.append(Object.assign(createKey(), { open: true }));
  }

  async mountViews() {
    const { runs, divergence } = this.data;
    const diagramWidth = Math.max(...runs.map((run) => run.story.width));
    /** @type {RunView[]} */
    this.views = await Promise.all([...document.querySelectorAll(".run-view")].map((root, i) => {
      const selectView = () => { this.activeView = this.views[i]; };
      for (const type of ["pointerdown", "focusin"]) root.addEventListener(type, selectView);
      return mountRunView(root, runs[i], { diagramWidth, markedEntry: divergence?.entries[i], hidesKey: true, onSelectStep: () => this.synchronizeViews() });
    }));
    this.activeView = this.views[0];
  }

  /**
   * Restores the fields that recordState stored, and ignores invalid ones.
   * @param {Record<string, string|undefined>} fields
   */
  async restoreState(fields) {
    this.activeView = this.views[fields.run === "1" ? this.views.length - 1 : 0];
    for (const name of ["text", "node", "record"]) this.searchForm.elements[name].value = fields[name] ?? "";
    for (const view of this.views) view.layout = ["diagram", "list"].find((layout) => layout === fields.layout);
    // A run without faults or anomalies has an empty story.
    const hasStory = this.views.some((view) => view.steps.length > 1);
    await this.showView(fields.view === "all" || (!hasStory && fields.view !== "story") ? "all" : "story");
    const hasPosition = Number.isInteger(Number.parseFloat(fields.entry)) && Number(fields.at) >= 0;
    if (hasPosition) this.activeView.selectPosition(Number(fields.entry), Number(fields.at), "center");
    this.synchronizeViews("center");
    this.activeView.stepPane.scrollIntoView({ block: "nearest" });
  }

  /** Updates the toolbar and the URL. */
  recordState() {
    const { entry, at, layout, showsList } = this.activeView;
    const pressedIDs = [`show-${this.viewName}`, showsList ? "show-list" : "show-diagram"];
    for (const button of document.querySelectorAll("[id^=show-]")) button.setAttribute("aria-pressed", pressedIDs.includes(button.id));
    const fields = Object.fromEntries(new FormData(this.searchForm));
    writeAddress({ view: this.viewName, run: this.views.indexOf(this.activeView) || undefined, entry, at, layout, ...fields });
  }

  /**
   * Moves the other run to the time of the active one.
   * @param {"nearest"|"center"} [alignment]
   */
  synchronizeViews(alignment) {
    const isAtEnd = this.activeView.step.kind === "verdict";
    for (const view of this.views.filter((other) => other !== this.activeView)) view.selectTime(isAtEnd ? Infinity : this.activeView.at, alignment);
    this.recordState();
  }

  /** @param {number} stepCount */
  moveBy(stepCount) {
    this.activeView.moveBy(stepCount);
    this.synchronizeViews();
    this.activeView.root.scrollIntoView({ block: "nearest" });
  }

  /** @param {number} seconds */
  showTime(seconds) {
    this.activeView.selectTime(seconds, "center");
    this.synchronizeViews("center");
  }

  showDivergence() {
    this.data.divergence?.entries.forEach((entry, i) => this.views[i].selectEntry(entry, "center"));
    this.recordState();
    this.activeView.root.scrollIntoView({ block: "nearest" });
  }

  /** @param {"story"|"all"} name Only the full view has a filter. */
  async showView(name) {
    this.viewName = name;
    if (name === "all") (await this.fullViews).forEach((view, i) => { this.data.runs[i].all = view; });
    await Promise.all(this.views.filter((view) => view.viewName !== this.viewName).map((view) => view.openView(this.viewName)));
    if (this.viewName !== name) return; // a later call superseded this one
    this.searchForm.hidden = name !== "all";
    if (name !== "all") this.searchForm.reset();
    this.applyFilter();
    document.body.dataset.view = name;
  }

  /** @param {"diagram"|"list"} layout The diagram cannot be filtered, so it clears the filter. */
  setLayout(layout) {
    if (layout === "diagram") this.clearFilter();
    for (const view of this.views) view.setLayout(layout);
    this.recordState();
  }

  async openSearch() {
    await this.showView("all");
    this.searchForm.elements.text.focus();
    this.searchForm.elements.text.select();
  }

  applyFilter() {
    const filter = createStepFilter({ node: "", ...Object.fromEntries(new FormData(this.searchForm)) });
    for (const view of this.views) view.setFilter(filter);
    const counts = this.views.map((view) => `${formatCount(view.matches.length)} of ${formatCount(view.steps.length)}`);
    this.searchForm.querySelector("output").value = filter ? `${counts.join(" and ")} steps match` : "";
    this.recordState();
  }

  clearFilter() {
    this.searchForm.reset();
    this.applyFilter();
  }
}
