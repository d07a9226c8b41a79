/**
 * @typedef {object} RunViewOptions
 * @property {(step: Step, index: number) => void} [onSelectStep] Called when the user clicks a step.
 * @property {(name: string) => void} [onSelectNode] Makes node names buttons.
 * @property {"story"|"all"} [viewName]
 * @property {boolean} [showsAll] Expands the state that the anomaly does not involve.
 * @property {boolean} [hidesKey]
 * @property {number} [markedEntry] The entry at which two runs diverge.
 * @property {number} [diagramWidth] The width to which the diagram must scale, or a list replaces it.
 */

/**
 * Fills root, which needs a height, with the steps of run and the cluster's state at one of them.
 * @param {HTMLElement} root
 * @param {Run} run
 * @param {RunViewOptions} [options]
 * @returns {Promise<RunView>}
 */
async function mountRunView(root, run, options = {}) {
  const view = new RunView(root, run, await decodeJSON(run.state), options);
  await view.openView(options.viewName ?? "story");
  view.selectEntry(run.opening, "center");
  view.resizeObserver.observe(root);
  return view;
}

/** RunView has a position in a run: an entry and a time. The position need not be a step of the current view. */
class RunView {
  /**
   * @param {HTMLElement} root
   * @param {Run} run
   * @param {State} state
   * @param {RunViewOptions} options
   */
  constructor(root, run, state, options) {
    this.root = root;
    this.run = run;
    this.times = state.times;
    this.options = options;
    this.entry = 0;
    this.at = 0;
    /** @type {"diagram"|"list"|undefined} By default the width of root selects it. */
    this.layout = undefined;
    /** @type {((step: Step) => boolean)|undefined} */
    this.filter = undefined;
    const handleClick = (step) => {
      this.selectPosition(step.entry, step.at);
      options.onSelectStep?.(step, this.index);
    };
    this.chart = new Chart(createElement("div", ""), { onSelectStep: (index) => handleClick(this.steps[Math.max(index, 0)]) });
    this.list = new StepList(createElement("div", ""), { onSelectStep: (index) => handleClick(this.matches[index]), markedEntry: options.markedEntry });
    this.panel = new StatePanel(createElement("div", ""), state, options);
    this.status = createElement("div", "now");
    this.status.setAttribute("aria-live", "polite");
    this.stepPane = createElement("div", "steps", this.chart.root, this.list.root);
    const aside = createElement("aside", "", this.status, this.panel.root, options.hidesKey ? "" : createKey());
    for (const [element, label] of [[this.chart.root, "Diagram"], [this.list.root, "Steps"], [aside, "Cluster state"]]) {
      Object.assign(element, { tabIndex: 0, role: "region", ariaLabel: label });
    }
    root.classList.add("run-view");
    root.replaceChildren(createElement("div", "panes", this.stepPane, aside));
    this.resizeObserver = new ResizeObserver(() => this.renderSteps("nearest"));
  }

  /** @returns {Step} The last step at or before the position, or else the first. */
  get step() {
    return this.steps[Math.max(this.index, 0)];
  }

  /** @returns {boolean} */
  get showsList() {
    if (this.filter || this.layout) return Boolean(this.filter) || this.layout === "list";
    return this.stepPane.clientWidth < (this.options.diagramWidth ?? this.run.story.width) * MIN_DIAGRAM_SCALE;
  }

  /**
   * Keeps the position, and removes the filter.
   * @param {"story"|"all"} name
   */
  async openView(name) {
    this.viewName = name;
    const steps = await decodeJSON(this.run[name].steps);
    if (this.viewName !== name) return; // a later call superseded this one
    this.steps = steps;
    this.chart.setView(this.run[name], steps);
    this.setFilter(undefined);
  }

  /** @param {((step: Step) => boolean)|undefined} filter Selects the steps that are listed, and that moveBy visits. */
  setFilter(filter) {
    this.filter = filter;
    this.matches = filter ? this.steps.filter(filter) : this.steps;
    this.list.setSteps(this.matches);
    this.selectPosition(this.entry, this.at, "center");
  }

  /** @param {"diagram"|"list"|undefined} layout */
  setLayout(layout) {
    this.layout = layout;
    this.renderSteps("center");
  }

  /** @param {number} count The number of steps to move forward, or back if it is negative. */
  moveBy(count) {
    const index = findLastIndex(this.matches, (step) => step.entry <= this.entry);
    const isBetweenSteps = this.matches[index]?.entry !== this.entry;
    const step = this.matches[clampNumber(index + count + (count < 0 && isBetweenSteps ? 1 : 0), 0, this.matches.length - 1)];
    if (step) this.selectPosition(step.entry, step.at);
  }

  /** @param {number} index In steps. */
  selectStep(index) {
    const { entry, at } = this.steps[clampNumber(index, 0, this.steps.length - 1)];
    this.selectPosition(entry, at);
  }

  /**
   * @param {number} entry
   * @param {"nearest"|"center"} [alignment]
   */
  selectEntry(entry, alignment) {
    const step = this.steps[findLastIndex(this.steps, (s) => s.entry <= entry)];
    const [, changeTime = 0] = this.times[findLastIndex(this.times, ([index]) => index <= entry)] ?? [];
    this.selectPosition(Math.min(entry, this.steps.at(-1).entry), Math.max(step?.at ?? 0, changeTime), alignment);
  }

  /**
   * Selects the state at a time, even if the view has no step then.
   * @param {number} seconds
   * @param {"nearest"|"center"} [alignment]
   */
  selectTime(seconds, alignment) {
    const step = this.steps[findLastIndex(this.steps, (s) => s.at <= seconds)];
    const [changeEntry = -1] = this.times[findLastIndex(this.times, ([, at]) => at <= seconds)] ?? [];
    this.selectPosition(Math.max(step?.entry ?? -1, changeEntry), clampNumber(seconds, 0, this.steps.at(-1).at), alignment);
  }

  /**
   * @param {number} entry
   * @param {number} at
   * @param {"nearest"|"center"} [alignment]
   */
  selectPosition(entry, at, alignment = "nearest") {
    this.entry = entry;
    this.at = at;
    this.index = findLastIndex(this.steps, (step) => step.entry <= entry);
    const previousStep = this.steps[findLastIndex(this.steps, (step) => step.entry < entry)];
    this.renderStatus();
    this.panel.render(entry, previousStep?.entry ?? entry - 1);
    this.renderSteps(alignment);
  }

  renderStatus() {
    const stepTime = formatSeconds(this.step.at);
    const time = formatSeconds(this.at);
    let position = `after step ${formatCount(this.index + 1)} of ${formatCount(this.steps.length)}`;
    if (this.index < 0) position = "before step 1";
    if (stepTime !== time) position += ` (${stepTime})`;
    const text = createElement("span", "", ...annotateTerms(this.step.text));
    this.status.replaceChildren(createElement("small", "", `The cluster at ${time}, ${position}`), text);
  }

  /** @param {"nearest"|"center"} alignment */
  renderSteps(alignment) {
    const showsList = this.showsList;
    this.chart.root.hidden = showsList;
    this.list.root.hidden = !showsList;
    if (showsList) {
      this.list.selectStep(findLastIndex(this.matches, (step) => step.entry <= this.entry), alignment);
    } else {
      this.chart.selectStep(this.index, alignment);
    }
  }
}
