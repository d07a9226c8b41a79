/** @type {[svg: string, meaning: string][]} */
const DIAGRAM_KEY = [
  ['<rect class="note step" x="2" y="2" width="40" height="16" rx="5"/>', "A routine step."],
  ['<rect class="note notable" x="2" y="2" width="40" height="16" rx="5"/>', "A notable event, such as an election or a timeout."],
  ['<rect class="note fault" x="2" y="2" width="40" height="16" rx="5"/>', "A fault begins."],
  ['<rect class="note healed" x="2" y="2" width="40" height="16" rx="5"/>', "A fault ends."],
  ['<rect class="hurt" x="9" width="10" height="20" rx="5"/><rect class="down" x="25" width="10" height="20" rx="5"/>',
    "The duration of a fault. Solid if the node is stopped, frozen or shutting down."],
  ['<path class="arrow" d="M2 10H35"/><path class="tip" d="M42 10l-9-4.5v9z"/>', "A request, in the row in which it arrives."],
  ['<path class="arrow reply" d="M2 10H35"/><path class="tip" d="M42 10l-9-4.5v9z"/>', "A reply."],
  ['<path class="arrow late" d="M3 0v6q0 8 8 8H35"/><path class="tip late" d="M42 14l-9-4.5v9z"/>', "A message that was held, or took 50 ms or more."],
  ['<path class="break" d="M2 10H42"/>', "A pause of a second or more. Time runs down, and is not to scale."],
  ['<rect class="differs" width="44" height="20"/>', "Where the outcomes of two runs diverge."],
];

/** @type {[className: string, label: string, meaning: string][]} */
const STATE_KEY = [
  ["cell", "7", "Record 7. Under it in a log is the leader epoch in which it was written."],
  ["cell focus", "7", "A record or row that the anomaly involves."],
  ["cell open", "7", "In an open transaction."],
  ["cell aborted", "7", "In an aborted transaction."],
  ["cell commit", "C", "A commit marker."],
  ["cell abort", "A", "An abort marker."],
  ["cell unsafe", "7", "At or above this replica's high watermark (HW)."],
  ["cell changed", "7", "Changed since the previous step. × is a removed record."],
];

/** @returns {HTMLDetailsElement} The meaning of each shape, colour and term. */
function createKey() {
  const renderSection = (title, className, pairs) => createElement("section", "", createElement("h2", "", title),
    createElement("dl", className, ...pairs.flatMap(([term, meaning]) => [createElement("dt", "", term), createElement("dd", "", meaning)])));
  const renderShape = (svg) => Object.assign(createElement("span", ""), { innerHTML: `<svg class="diagram" width="44" height="20">${svg}</svg>` });
  const renderCell = (className, label) => createElement("i", className, createElement("span", "", label));
  return createElement("details", "key", createElement("summary", "", "Key and glossary"), createElement("div", "",
    renderSection("Diagram", "symbols", DIAGRAM_KEY.map(([svg, meaning]) => [renderShape(svg), meaning])),
    renderSection("Cluster state", "symbols", STATE_KEY.map(([className, label, meaning]) => [renderCell(className, label), meaning])),
    renderSection("Glossary", "terms", GLOSSARY.map(([term, , definition]) => [term, definition]))));
}
