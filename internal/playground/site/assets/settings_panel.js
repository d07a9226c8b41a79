import { getElement, replaceContent } from "./dom.js";

/** @typedef {(edit: object) => void} EditHandler */

/**
 * @param {object} view A playground.View.
 * @param {EditHandler} onEdit
 */
export function renderSettings(view, onEdit) {
  replaceContent("controls", view.controls.map((control) => createControl(control, onEdit)));
  replaceContent("guarantee-choices", view.guarantees.map((guarantee) => createGuaranteeChoice(guarantee, view.guarantees, onEdit)));
  replaceContent("other-settings", view.otherSettings.map((text) => createElement("li", "", text)));
  getElement("digest").textContent = view.digest;
  getElement("setting-form").onsubmit = (event) => {
    event.preventDefault();
    const [, key, value] = getElement("setting-text").value.match(/([^=]+)=(.*)/);
    onEdit({ settings: { [key]: value.trim() } });
  };
}

/**
 * @param {object} control A playground.Control.
 * @param {EditHandler} onEdit
 * @returns {HTMLElement}
 */
function createControl({ key, description, value, choices }, onEdit) {
  const input = choices
    ? createElement("select", "", ...choices.map((choice) => new Option(choice)))
    : Object.assign(createElement("input", ""), { type: "number", min: 0 });
  Object.assign(input, { id: `setting-${key}`, name: key, value, onchange: () => onEdit({ settings: { [key]: input.value } }) });
  return createElement("label", "control", createElement("code", "", key), input, createElement("span", "hint", description));
}

/**
 * @param {object} guarantee A playground.GuaranteeView, which is one of guarantees.
 * @param {object[]} guarantees
 * @param {EditHandler} onEdit
 * @returns {HTMLElement}
 */
function createGuaranteeChoice({ name, description, verdict }, guarantees, onEdit) {
  const otherNames = guarantees.filter((other) => other.verdict && other.name !== name).map((other) => other.name);
  const checkbox = Object.assign(createElement("input", ""), {
    id: `expect-${name}`, type: "checkbox", checked: Boolean(verdict), disabled: otherNames.length === 0,
    onchange: () => onEdit({ expect: verdict ? otherNames : [...otherNames, name] }),
  });
  return createElement("label", "control", createElement("code", "", name), checkbox, createElement("span", "hint", description));
}
