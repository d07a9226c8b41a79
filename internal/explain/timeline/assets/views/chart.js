const MIN_DIAGRAM_SCALE = 0.92; // renders its smallest text at 11px

/** Chart shows a diagram, with a cursor on one of its steps. It renders only the slices near the viewport. */
class Chart {
  /**
   * @param {HTMLElement} root
   * @param {{onSelectStep: (index: number) => void}} options
   */
  constructor(root, { onSelectStep }) {
    this.root = root;
    this.head = createElement("div", "head");
    this.rows = createElement("div", "rows");
    this.sheet = createElement("div", "sheet", this.head, this.rows);
    this.label = createElement("div", "");
    this.cursor = createElement("div", "cursor", this.label);
    root.classList.add("chart");
    root.replaceChildren(this.sheet);
    const handleIntersections = (changes) => changes.forEach((change) => this.renderSlice(change.target, change.isIntersecting));
    this.observer = new IntersectionObserver(handleIntersections, { root, rootMargin: "1500px 0px" });
    this.rows.addEventListener("click", (event) => {
      const bounds = this.rows.getBoundingClientRect();
      const y = (event.clientY - bounds.top) / bounds.height * this.view.height;
      onSelectStep(findLastIndex(this.steps, (step) => step.top <= y));
    });
  }

  /**
   * @param {View} view
   * @param {Step[]} steps
   */
  setView(view, steps) {
    this.view = view;
    this.steps = steps;
    this.observer.disconnect();
    this.head.innerHTML = view.head; // svg.go has escaped all text
    this.sheet.style.minWidth = `${view.width * MIN_DIAGRAM_SCALE}px`;
    this.sheet.style.maxWidth = `${view.width * 1.25}px`;
    this.rows.style.aspectRatio = `${view.width} / ${view.height}`;
    const slices = view.slices.map((packed, i) => {
      const slice = Object.assign(createElement("div", "slice"), { packed });
      this.setVerticalBounds(slice, i * view.slice, Math.min(view.slice, view.height - i * view.slice));
      this.observer.observe(slice);
      return slice;
    });
    this.rows.replaceChildren(...slices, this.cursor);
  }

  /**
   * @param {HTMLElement & {packed: Packed, isVisible?: boolean}} slice
   * @param {boolean} isVisible
   */
  async renderSlice(slice, isVisible) {
    slice.isVisible = isVisible;
    const svg = isVisible ? await decompressText(slice.packed) : "";
    if (slice.isVisible === isVisible) slice.innerHTML = svg; // svg.go has escaped all text
  }

  /**
   * @param {HTMLElement} element
   * @param {number} top In the diagram's coordinates, like height.
   * @param {number} height
   */
  setVerticalBounds(element, top, height) {
    element.style.top = `${100 * top / this.view.height}%`;
    element.style.height = `${100 * height / this.view.height}%`;
  }

  /**
   * @param {number} index -1 places the cursor before the first step.
   * @param {"nearest"|"center"} alignment
   */
  selectStep(index, alignment) {
    const { top, height, left, width } = this.steps[index] ?? { top: 0, height: 4, left: 0, width: 0 };
    this.setVerticalBounds(this.cursor, top, height);
    this.label.style.marginLeft = `${100 * left / this.view.width}%`;
    this.label.style.width = `${100 * width / this.view.width}%`;
    scrollToElement(this.root, this.label, alignment, this.head.offsetHeight);
  }
}
