import { getElement } from "./dom.js";

/** @param {object} catalog The content of catalog.json. */
export function renderStartPage({ lessons, patterns, failures }) {
  getElement("first-lesson").href = `#lesson=${lessons[0].name}`;
  getElement("lessons").replaceChildren(...lessons.map(createLessonTile));
  getElement("patterns").replaceChildren(...patterns.map(createScenarioTile));
  getElement("failures").replaceChildren(...failures.map(createScenarioTile));
}

/** @type {(lesson: object) => HTMLElement} */
const createLessonTile = ({ name, title, question, failure }) => createTile(`#lesson=${name}`, title, question, failure ? "" : "Needs Go: text only");

/** @type {(scenario: object) => HTMLElement} */
const createScenarioTile = ({ name, about, source }) => createTile(`#scenario=${name}`, name.replace("failures/", ""), about, source);

/**
 * @param {string} href
 * @param {string} title
 * @param {string} description
 * @param {string} footnote
 * @returns {HTMLElement}
 */
function createTile(href, title, description, footnote) {
  const tile = createElement("a", "tile", createElement("b", "", title), createElement("span", "", description), createElement("small", "", footnote));
  return Object.assign(tile, { href });
}
