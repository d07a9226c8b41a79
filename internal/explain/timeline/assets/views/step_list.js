const LIST_WINDOW_SIZE = 200;

/** StepList shows steps as text. It renders at most LIST_WINDOW_SIZE of them. */
class StepList {
  /**
   * @param {HTMLElement} root
   * @param {{onSelectStep?: (index: number) => void, markedEntry?: number}} [options] markedEntry is where two runs diverge.
   */
  constructor(root, options = {}) {
    this.root = root;
    this.options = options;
    root.classList.add("step-list");
    this.setSteps([]);
  }

  /** @param {Step[]} steps */
  setSteps(steps) {
    this.steps = steps;
    this.index = -1;
    this.renderWindow(0);
  }

  /**
   * @param {number} index -1 selects no step.
   * @param {"nearest"|"center"} [alignment]
   */
  selectStep(index, alignment = "nearest") {
    this.list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    this.index = index;
    const item = this.revealStep(Math.max(index, 0), alignment);
    if (index >= 0) item?.setAttribute("aria-current", "step");
  }

  /**
   * @param {number} index
   * @param {"nearest"|"center"} alignment
   * @returns {HTMLElement|undefined} The step's element.
   */
  revealStep(index, alignment) {
    if (!this.list.children[index - this.startIndex]) this.renderWindow(index - LIST_WINDOW_SIZE / 2);
    const item = this.list.children[index - this.startIndex];
    if (item) scrollToElement(this.root, item, alignment);
    return item;
  }

  /** @param {number} startIndex */
  renderWindow(startIndex) {
    this.startIndex = clampNumber(startIndex, 0, this.steps.length - LIST_WINDOW_SIZE);
    const endIndex = Math.min(this.startIndex + LIST_WINDOW_SIZE, this.steps.length);
    this.list = createElement("ol", "", ...this.steps.slice(this.startIndex, endIndex).map((step, i) => this.renderItem(step, this.startIndex + i)));
    const renderPager = (count, direction, index) => (count > 0
      ? createButton("link", `${formatCount(count)} ${direction} steps`, () => this.revealStep(index, "center"))
      : "");
    this.root.replaceChildren(renderPager(this.startIndex, "earlier", this.startIndex - 1), this.list, renderPager(this.steps.length - endIndex, "later", endIndex));
  }

  /**
   * @param {Step} step
   * @param {number} index
   * @returns {HTMLElement}
   */
  renderItem(step, index) {
    const text = createElement("span", "", createElement("b", "", step.node), step.text.slice(step.node.length));
    const isMarked = step.entry === this.options.markedEntry;
    if (isMarked) text.prepend(createElement("em", "", "the outcomes diverge"));
    const item = createElement("li", joinClasses(step.kind, isMarked && "differs"), createElement("time", "", formatSeconds(step.at)), text);
    if (index === this.index) item.setAttribute("aria-current", "step");
    item.addEventListener("click", () => this.options.onSelectStep?.(index));
    return item;
  }
}
