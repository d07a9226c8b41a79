import { getElement } from "./dom.js";

const HOLD_ACTION = { name: "hold", label: "Hold this message", description: "The network delays it, and all later messages on its connection." };

// The default durations exceed a broker's session timeout and a client's request timeout.
const NODE_FAULT_SECONDS = 20;
const HOLD_SECONDS = 60;

/** @typedef {(request: object) => void} FaultHandler Receives a playground.FaultRequest. */

/**
 * @param {object} node A playground.NodeView.
 * @param {Step} step The fault starts after it.
 * @param {FaultHandler} onAddFault
 */
export function openNodeDialog(node, step, onAddFault) {
  openDialog(`${node.name} at ${formatSeconds(step.at)}`, node.actions, NODE_FAULT_SECONDS, (choice) => onAddFault({ ...choice, node: node.name, entryIndex: step.entry }));
}

/**
 * @param {Step} step A message.
 * @param {FaultHandler} onAddFault
 */
export function openMessageDialog(step, onAddFault) {
  openDialog(formatMessage(step), [HOLD_ACTION], HOLD_SECONDS, (choice) => onAddFault({ ...choice, entryIndex: step.entry }));
}

/** @type {(step: Step) => string} */
export const formatMessage = ({ message, kind, from, node }) => `${message}${kind === "reply" ? " reply" : ""}: ${from} → ${node}`;

/**
 * @param {string} title
 * @param {{name: string, label: string, description: string}[]} actions
 * @param {number} defaultSeconds
 * @param {(choice: {action: string, durationSeconds: number}) => void} onChoose
 */
function openDialog(title, actions, defaultSeconds, onChoose) {
  const duration = getElement("fault-duration");
  duration.value = defaultSeconds;
  getElement("fault-title").textContent = title;
  getElement("fault-actions").replaceChildren(...actions.map(({ name, label, description }) => Object.assign(
    createElement("button", "", createElement("b", "", label), createElement("span", "hint", description)),
    { value: name, onclick: () => onChoose({ action: name, durationSeconds: Number(duration.value) }) },
  )));
  getElement("fault-dialog").showModal();
}
