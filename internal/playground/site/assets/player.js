import { ClusterMap } from "./cluster_map.js";
import { getElement } from "./dom.js";
import { openMessageDialog, openNodeDialog } from "./fault_dialog.js";

/** @type {(step: Step) => boolean} */
const isMessage = (step) => Boolean(step.message);

/** Player moves through the steps of a run. The run has already been executed, so rewinding costs nothing. */
export class Player {
  /** @param {{onAddFault: (request: object) => void, onMove: () => void}} handlers */
  constructor(handlers) {
    this.handlers = handlers;
    this.mode = "events";
    this.map = new ClusterMap({ onSelectNode: (name) => this.selectNode(name), onSelectMessage: (step) => this.selectMessage(step) });
    getElement("rewind").onclick = () => this.stepBy(-Infinity);
    getElement("step-back").onclick = () => this.stepBy(-1);
    getElement("step-forward").onclick = () => this.stepBy(1);
    getElement("play").onclick = () => this.togglePlayback();
    getElement("position").oninput = ({ target }) => this.selectEntry(this.runView.matches[target.value].entry);
    for (const button of getElement("modes").children) button.onclick = () => this.selectMode(button.value);
  }

  /**
   * @param {object} view A playground.View.
   * @param {{entry?: number, mode?: string}} position By default, the start of the story if there is one, and else of the run.
   */
  async loadView(view, { entry, mode }) {
    this.pausePlayback();
    this.view = view;
    this.runView?.resizeObserver.disconnect();
    const [run] = view.timeline.runs;
    this.allSteps = await decodeJSON(run.all.steps);
    this.runView = await mountRunView(getElement("run-view"), run, {
      showsAll: !run.violated, viewName: "all",
      onSelectStep: (step) => this.selectEntry(step.entry), onSelectNode: (name) => this.selectNode(name),
    });
    this.map.setView(view);
    this.runView.stepPane.after(this.map.root);
    getElement("modes").querySelector("[value=story]").hidden = !run.violated;
    const hasMode = mode && (mode !== "story" || run.violated);
    const defaultMode = run.violated ? "story" : "events";
    await this.selectMode(hasMode ? mode : defaultMode);
    this.selectEntry(entry ?? this.runView.matches[0].entry, "center");
  }

  /** @param {"story"|"events"|"messages"|"diagram"} mode */
  async selectMode(mode) {
    const { runView } = this;
    this.mode = mode;
    runView.root.dataset.mode = mode;
    for (const button of getElement("modes").children) button.ariaPressed = String(button.value === mode);
    const showsStory = runView.run.violated && (mode === "story" || mode === "diagram");
    await runView.openView(showsStory ? "story" : "all");
    runView.setLayout(mode === "diagram" ? "diagram" : "list");
    if (mode === "story" || mode === "events") runView.setFilter((step) => !isMessage(step));
    this.renderPosition();
  }

  /**
   * @param {number} entry
   * @param {"nearest"|"center"} [alignment]
   */
  selectEntry(entry, alignment) {
    this.pausePlayback();
    this.runView.selectEntry(entry, alignment);
    this.renderPosition();
  }

  /** @param {number} count Negative to step back. */
  stepBy(count) {
    this.pausePlayback();
    this.runView.moveBy(count);
    this.renderPosition();
  }

  togglePlayback() {
    if (this.timer) return this.pausePlayback();
    if (this.isAtEnd) this.stepBy(-Infinity);
    getElement("play").textContent = "Pause";
    return this.playStep();
  }

  playStep() {
    this.runView.moveBy(1);
    this.renderPosition();
    if (this.isAtEnd) {
      this.pausePlayback();
    } else {
      this.timer = setTimeout(() => this.playStep(), 1000 / getElement("speed").value);
    }
  }

  pausePlayback() {
    clearTimeout(this.timer);
    this.timer = undefined;
    getElement("play").textContent = "Play";
  }

  /** @returns {boolean} */
  get isAtEnd() {
    return this.runView.entry >= this.runView.matches.at(-1).entry;
  }

  renderPosition() {
    const { matches, entry, at } = this.runView;
    const index = findLastIndex(matches, (step) => step.entry <= entry);
    Object.assign(getElement("position"), { max: matches.length - 1, value: index, ariaValueText: formatSeconds(at) });
    getElement("clock").textContent = formatSeconds(at);
    const findStepEnd = (lastEntry) => findLastIndex(this.allSteps, (step) => step.entry <= lastEntry) + 1;
    const recentSteps = this.allSteps.slice(findStepEnd(matches[index - 1]?.entry ?? -1), findStepEnd(entry));
    const { node } = this.runView.step;
    this.map.renderPosition(this.runView, recentSteps.filter((step) => isMessage(step) && [step.from, step.node].includes(node)));
    this.handlers.onMove();
  }

  /** @param {string} name */
  selectNode(name) {
    const node = this.view.nodes.find((other) => other.name === name);
    const step = this.allSteps.findLast(({ entry, kind }) => entry <= this.runView.entry && kind !== "verdict") ?? this.allSteps[0];
    this.pausePlayback();
    openNodeDialog(node, step, this.handlers.onAddFault);
  }

  /** @param {Step} step */
  selectMessage(step) {
    this.pausePlayback();
    openMessageDialog(step, this.handlers.onAddFault);
  }

  /** @param {KeyboardEvent} event */
  handleKey(event) {
    const hasModifier = event.altKey || event.ctrlKey || event.metaKey;
    const isHandledByTarget = event.target.closest(event.key === " " ? "button, summary, input, select, dialog" : "input, select, dialog");
    const action = {
      ArrowLeft: () => this.stepBy(-1), ArrowRight: () => this.stepBy(1),
      Home: () => this.stepBy(-Infinity), End: () => this.stepBy(Infinity),
      " ": () => this.togglePlayback(),
    }[event.key];
    if (!action || hasModifier || isHandledByTarget) return;
    event.preventDefault();
    action();
  }
}
