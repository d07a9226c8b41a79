import { formatMessage } from "./fault_dialog.js";

const TIERS = ["client", "broker", "service"];
const MAX_MESSAGE_COUNT = 2;
const FAULT_LABELS = { crash: "crashed", pause: "frozen", partition: "cut off", "power-loss": "no power", twin: "zombie", hold: "message held" };

/** ClusterMap draws the nodes as buttons, with their faults and the latest messages between them. */
export class ClusterMap {
  /** @param {{onSelectNode: (name: string) => void, onSelectMessage: (step: Step) => void}} handlers */
  constructor(handlers) {
    this.handlers = handlers;
    this.messages = [];
    this.tiers = createElement("div", "tiers");
    this.arrows = createElement("div", "arrows");
    this.messageButtons = createElement("div", "messages");
    this.root = Object.assign(createElement("section", "cluster-map", this.tiers, this.messageButtons), { ariaLabel: "Cluster" });
    new ResizeObserver(() => this.renderArrows()).observe(this.tiers);
  }

  /** @param {{nodes: object[], faults: object[]}} view A playground.View. */
  setView({ nodes, faults }) {
    this.faults = faults;
    this.messages = [];
    const targets = nodes.filter(({ actions }) => actions.length > 0); // no fault applies to the final reader
    this.buttons = new Map(targets.map((node) => [node.name, this.createNodeButton(node)]));
    const createTier = (tier) => createElement("div", `tier ${tier}`, ...targets.filter((node) => node.tier === tier).map((node) => this.buttons.get(node.name)));
    this.tiers.replaceChildren(...TIERS.map(createTier), this.arrows);
  }

  /**
   * @param {object} node A playground.NodeView.
   * @returns {HTMLElement}
   */
  createNodeButton({ name }) {
    const button = createButton("node", name, () => this.handlers.onSelectNode(name));
    button.append(createElement("small", ""));
    return Object.assign(button, { id: `node-${name}` });
  }

  /**
   * @param {RunView} runView
   * @param {Step[]} messages Those to or from the step's node that were delivered since the previous step.
   */
  renderPosition(runView, messages) {
    const { entry } = runView;
    for (const [name, button] of this.buttons) {
      const fault = this.faults.findLast(({ node, startEntry, endEntry }) => node === name && startEntry <= entry && entry < endEntry);
      button.className = joinClasses("node", fault && "faulty", runView.step.node === name && "active");
      button.lastChild.textContent = fault ? FAULT_LABELS[fault.kind] ?? fault.kind : describeLeadership(runView.panel, name, entry);
      button.title = button.lastChild.textContent;
    }
    this.messages = messages.filter(({ from, node }) => this.buttons.has(from) && this.buttons.has(node)).slice(-MAX_MESSAGE_COUNT);
    const buttons = this.messages.toReversed().map((step) => createButton("message", formatMessage(step), () => this.handlers.onSelectMessage(step)));
    const hint = buttons.length > 0 ? "Click a node to break it, or a message to hold it:" : "Click a node to crash, freeze or cut it off.";
    this.messageButtons.replaceChildren(createElement("span", "hint", hint), createElement("div", "", ...buttons));
    this.renderArrows();
  }

  renderArrows() {
    const drawable = this.messages.filter(({ from, node }) => from !== node);
    this.arrows.replaceChildren(...drawable.map((step) => this.createArrow(step)));
  }

  /**
   * @param {Step} step A message.
   * @returns {HTMLElement} A line between the borders of its sender and its receiver.
   */
  createArrow(step) {
    const sender = this.buttons.get(step.from);
    const receiver = this.buttons.get(step.node);
    const start = findBorderPoint(sender, receiver);
    const end = findBorderPoint(receiver, sender);
    const arrow = createElement("div", `arrow ${step.kind}`);
    Object.assign(arrow.style, {
      left: `${start.x}px`, top: `${start.y}px`, width: `${Math.hypot(end.x - start.x, end.y - start.y)}px`,
      transform: `rotate(${Math.atan2(end.y - start.y, end.x - start.x)}rad) translateY(4px)`, // separates a reply from its request
    });
    return Object.assign(arrow, { title: formatMessage(step), onclick: () => this.handlers.onSelectMessage(step) });
  }
}

/**
 * @param {HTMLElement} element
 * @param {HTMLElement} other
 * @returns {{x: number, y: number}} Where the line between their centres crosses the border of element.
 */
function findBorderPoint(element, other) {
  const getCenter = ({ offsetLeft, offsetTop, offsetWidth, offsetHeight }) => ({ x: offsetLeft + offsetWidth / 2, y: offsetTop + offsetHeight / 2 });
  const center = getCenter(element);
  const dx = getCenter(other).x - center.x;
  const dy = getCenter(other).y - center.y;
  const fraction = Math.min(element.offsetWidth / 2 / Math.abs(dx), element.offsetHeight / 2 / Math.abs(dy));
  return { x: center.x + dx * fraction, y: center.y + dy * fraction };
}

/**
 * @param {StatePanel} panel
 * @param {string} node
 * @param {number} entry
 * @returns {string} The partitions that node leads as of entry, without those of internal topics.
 */
function describeLeadership(panel, node, entry) {
  const partitions = panel.state.series
    .filter((series) => series.node === node && /^partition (?!__)/.test(series.key) && panel.decodeValue(series, entry)?.isLeader)
    .map((series) => series.key.slice(PARTITION_PREFIX.length));
  return partitions.length > 0 ? `leads ${partitions.sort().join(", ")}` : "";
}
