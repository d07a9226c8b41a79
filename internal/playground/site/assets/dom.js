// Helpers for index.html. createElement and createButton are globals of views.js.

/** @type {(id: string) => HTMLElement} */
export const getElement = (id) => document.getElementById(id);

/**
 * Replaces the children of the element with the given id. A new child inherits the keyboard focus of an old one with the same id.
 * @param {string} id
 * @param {(Node|string)[]} children
 */
export function replaceContent(id, children) {
  const focusedID = document.activeElement.id;
  getElement(id).replaceChildren(...children);
  if (focusedID) getElement(focusedID)?.focus({ preventScroll: true });
}

/**
 * @param {string} text An empty text hides the notice.
 * @param {"error"|"success"} [kind]
 */
export function showNotice(text, kind = "error") {
  Object.assign(getElement("notice"), { hidden: !text, className: kind });
  getElement("notice-text").textContent = text;
}
