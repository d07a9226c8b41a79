/**
 * Appends string children as text nodes, so run data is never parsed as HTML.
 * @param {string} tag
 * @param {string} className
 * @param {...(Node|string|number)} children
 * @returns {HTMLElement}
 */
function createElement(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/**
 * @param {string} className
 * @param {string} label
 * @param {() => void} handleClick
 * @returns {HTMLElement}
 */
function createButton(className, label, handleClick) {
  const button = createElement("button", className, label);
  button.type = "button";
  button.addEventListener("click", handleClick);
  return button;
}

/**
 * @param {...(string|false|undefined)} names
 * @returns {string} The class attribute of the names that are truthy.
 */
function joinClasses(...names) {
  return names.filter(Boolean).join(" ");
}

/**
 * Scrolls container until element is visible. Unlike scrollIntoView, it scrolls no ancestor of container.
 * @param {HTMLElement} container
 * @param {HTMLElement} element
 * @param {"nearest"|"center"} alignment
 * @param {number} [topInset] The height of a sticky header.
 */
function scrollToElement(container, element, alignment, topInset = 0) {
  const outer = container.getBoundingClientRect();
  const inner = element.getBoundingClientRect();
  const spareHeight = Math.max(0, container.clientHeight - topInset - inner.height);
  const margin = alignment === "center" ? spareHeight / 2 : Math.min(48, spareHeight / 2);
  const top = inner.top - outer.top - topInset;
  container.scrollTop += top - clampNumber(top, margin, spareHeight - margin);
  const left = inner.left - outer.left;
  container.scrollLeft += left - clampNumber(left, 0, container.clientWidth - inner.width);
}

/**
 * @param {string} className
 * @param {(string|number)[]} headings
 * @param {HTMLElement[]} rows
 * @returns {HTMLElement}
 */
function createTable(className, headings, rows) {
  const head = createElement("tr", "", ...headings.map((heading) => createElement("th", "", heading)));
  return createElement("table", className, createElement("thead", "", head), createElement("tbody", "", ...rows));
}
