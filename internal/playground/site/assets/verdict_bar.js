import { getElement, replaceContent } from "./dom.js";

const VERDICT_LABELS = { ok: "✓ holds", violated: "✗ violated", unknown: "? undecided" };

/**
 * @param {object} view A playground.View.
 * @param {{description: string}} [fix]
 */
export function renderVerdict(view, fix) {
  getElement("verdict").className = view.verdict;
  replaceContent("guarantees", view.guarantees.filter(({ verdict }) => verdict).map(createBadge));
  getElement("anomaly").textContent = describeOutcome(view);
  getElement("defect").textContent = view.defect ?? "";
  getElement("apply-fix").hidden = !fix;
  getElement("fix-description").textContent = fix?.description ?? "";
}

/** @type {(guarantee: object) => HTMLElement} */
const createBadge = ({ name, description, verdict }) => Object.assign(
  createElement("span", `badge ${verdict}`, createElement("b", "", name), ` ${VERDICT_LABELS[verdict]}`),
  { title: description },
);

/**
 * @param {object} view A playground.View.
 * @returns {string}
 */
function describeOutcome({ verdict, anomaly, undecidedReasons, faults }) {
  if (verdict === "violated") return anomaly;
  if (verdict === "unknown") return `No violation was found, but ${undecidedReasons.join(", and ")}.`;
  return faults.length > 0 ? "These faults violate nothing by the end of the run. Add another, or rewind and choose a different one." : "Without faults, nothing is violated by the end of the run.";
}
