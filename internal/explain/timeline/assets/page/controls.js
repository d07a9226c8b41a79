/** @param {TimelinePage} page */
function addButtonListeners(page) {
  const handlers = {
    "show-story": () => page.showView("story"),
    "show-all": () => page.showView("all"),
    "show-diagram": () => page.setLayout("diagram"),
    "show-list": () => page.setLayout("list"),
    "open-search": () => page.openSearch(),
    "open-key": () => page.dialog.showModal(),
    first: () => page.moveBy(-Infinity),
    back: () => page.moveBy(-1),
    forward: () => page.moveBy(1),
    divergence: () => page.showDivergence(),
    clear: () => page.clearFilter(),
  };
  for (const [id, handler] of Object.entries(handlers)) document.getElementById(id)?.addEventListener("click", handler);
}

/** @param {TimelinePage} page */
function addSearchListeners(page) {
  const timeInput = document.getElementById("time");
  page.searchForm.addEventListener("input", (event) => {
    if (event.target !== timeInput) {
      page.applyFilter();
    } else if (Number.isFinite(timeInput.valueAsNumber)) {
      page.showTime(timeInput.valueAsNumber);
    }
  });
  page.searchForm.addEventListener("keydown", (event) => {
    if (event.target.tagName !== "INPUT" || !["Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    if (event.key === "Escape" || event.target === timeInput) {
      event.target.blur();
    } else {
      page.moveBy(event.shiftKey ? -1 : 1);
    }
  });
}

/** @param {TimelinePage} page */
function addKeyboardListener(page) {
  const stepCounts = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity };
  const verticalStepCounts = { ArrowUp: -1, ArrowDown: 1, PageUp: -20, PageDown: 20 };
  const commands = {
    e: () => page.showView(page.viewName === "all" ? "story" : "all"),
    l: () => page.setLayout(page.activeView.showsList ? "diagram" : "list"),
    d: () => page.showDivergence(),
    "/": () => page.openSearch(),
    "?": () => page.dialog.showModal(),
  };
  /** @type {(event: KeyboardEvent) => (() => void)|undefined} */
  const findCommand = ({ key, target, altKey, ctrlKey, metaKey }) => {
    // The browser's Find would miss the rows of the full view that are not rendered.
    if (ctrlKey || metaKey) return key === "f" && page.viewName === "all" ? commands["/"] : undefined;
    if (altKey || target.closest("input, select")) return undefined;
    const scrollsVertically = target.closest("aside, header");
    const stepCount = stepCounts[key] ?? (scrollsVertically ? undefined : verticalStepCounts[key]);
    return stepCount ? () => page.moveBy(stepCount) : commands[key];
  };
  document.addEventListener("keydown", (event) => {
    const command = page.dialog.open ? undefined : findCommand(event);
    if (!command) return;
    event.preventDefault();
    command();
  });
}
