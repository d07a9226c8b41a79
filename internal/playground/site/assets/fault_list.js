import { replaceContent } from "./dom.js";

/**
 * @param {object[]} faults Each is a playground.FaultView.
 * @param {{onSelectEntry: (entry: number) => void, onRemoveFault: (index: number) => void}} handlers
 */
export function renderFaultList(faults, { onSelectEntry, onRemoveFault }) {
  const items = faults.map(({ text, startEntry }, index) => {
    const label = startEntry < 0 ? createElement("span", "", text) : createButton("fault-text", text, () => onSelectEntry(startEntry));
    const removeButton = Object.assign(createButton("remove-fault", "Remove", () => onRemoveFault(index)), { id: `remove-fault-${index}`, ariaLabel: `Remove: ${text}` });
    return createElement("li", "fault", label, removeButton);
  });
  const hint = createElement("li", "hint", "None yet. Step to any moment, and click a node or a message to add one.");
  replaceContent("fault-list", items.length > 0 ? items : [hint]);
}
