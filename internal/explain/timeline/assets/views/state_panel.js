/**
 * @template T
 * @typedef {{label: Node, isDown: boolean, focusOffsets: number[], current: T, previous?: T}} Holder A node's copy of some state.
 */

const PARTITION_PREFIX = "partition ";

/**
 * @param {Series} series
 * @returns {string} A key that orders topics, then coordinators' state, then internal topics.
 */
function getSeriesSortKey({ key, node }) {
  if (!key.startsWith(PARTITION_PREFIX)) return `1 ${key} ${node}`;
  return `${key.startsWith(`${PARTITION_PREFIX}__`) ? 2 : 0} ${key} ${node}`;
}

/** StatePanel shows the logs, coordinators, database tables and local stores as of one entry of the trace. */
class StatePanel {
  /**
   * @param {HTMLElement} root
   * @param {State} state
   * @param {{onSelectNode?: (name: string) => void, showsAll?: boolean}} [options] With onSelectNode, node names are buttons.
   */
  constructor(root, state, options = {}) {
    this.root = root;
    this.state = state;
    this.options = options;
    /** @type {Map<string, Series[]>} */
    this.seriesByKey = new Map();
    const { compare } = new Intl.Collator("en", { numeric: true });
    for (const series of [...state.series].sort((a, b) => compare(getSeriesSortKey(a), getSeriesSortKey(b)))) {
      this.seriesByKey.set(series.key, [...(this.seriesByKey.get(series.key) ?? []), series]);
    }
    const renderAgain = () => this.render(this.entry, this.previousEntry);
    this.tableCards = state.tables.map((table) => new TableCard(table, renderAgain));
    this.focusedCards = createElement("div", "cards");
    this.otherCards = createElement("div", "cards");
    this.otherSection = createElement("details", "", createElement("summary", "", "The rest of the cluster"), this.otherCards);
    this.otherSection.open = options.showsAll || !state.series.some((series) => series.focus);
    this.otherSection.addEventListener("toggle", renderAgain);
    root.classList.add("state");
    root.replaceChildren(this.focusedCards, this.otherSection);
  }

  /**
   * Decodes the value of series as of entry. state.go defines the encoding.
   * @param {Series} series
   * @param {number} entry
   * @returns {boolean|Replica|string[]|undefined}
   */
  decodeValue(series, entry) {
    const [, ...numbers] = series.values[findLastIndex(series.values, (value) => value[0] <= entry)] ?? [];
    if (numbers.length === 0) return undefined;
    if (series.key === "running") return numbers[0] === 1;
    if (!series.key.startsWith(PARTITION_PREFIX)) return numbers.map((index) => this.state.texts[index]);
    const [lastBatch, leaderFlag, epoch, isrIndex, highWatermark, lastStableOffset] = numbers;
    return { lastBatch, isLeader: leaderFlag === 1, epoch, isr: this.state.texts[isrIndex], highWatermark, lastStableOffset };
  }

  /**
   * Draws the state as of entry, and highlights its differences from the state as of previousEntry.
   * @param {number} entry
   * @param {number} previousEntry
   */
  render(entry, previousEntry) {
    this.entry = entry;
    this.previousEntry = previousEntry;
    const running = this.seriesByKey.get("running") ?? [];
    this.downNodes = new Set(running.filter((series) => this.decodeValue(series, entry) === false).map((series) => series.node));
    const activeElement = document.activeElement;
    this.focusedCards.replaceChildren(...this.renderCards(true));
    this.otherCards.replaceChildren(...(this.otherSection.open ? this.renderCards(false) : []));
    // Replacing a button removes its keyboard focus.
    const isSameButton = (button) => button === activeElement || (button.name && button.name === activeElement?.name);
    [...this.root.querySelectorAll("button")].find(isSameButton)?.focus({ preventScroll: true });
  }

  /**
   * @param {boolean} isFocused Selects the state that the anomaly involves, or the remainder.
   * @returns {HTMLElement[]} Tables are first, unless only the other cards have focused records.
   */
  renderCards(isFocused) {
    const tableCards = this.tableCards.filter(({ table }) => table.focus === isFocused);
    const tables = tableCards.map((card) => card.render(this.renderNodeLabel(card.table.node, card.table.title), this.entry, this.previousEntry));
    const others = [...this.seriesByKey]
      .filter(([key, [first]]) => key !== "running" && first.focus === isFocused)
      .flatMap(([key, allSeries]) => this.renderSeriesCard(key, allSeries));
    const hasFocusedRow = tableCards.some(({ table }) => table.rows.some((row) => row.focus));
    return hasFocusedRow || !isFocused ? [...tables, ...others] : [...others, ...tables];
  }

  /**
   * @param {string} key
   * @param {Series[]} allSeries
   * @returns {HTMLElement[]} One card, or none if no node holds unfocused state.
   */
  renderSeriesCard(key, allSeries) {
    const holders = allSeries.map((series) => ({
      label: this.renderNodeLabel(series.node, key),
      isDown: this.downNodes.has(series.node),
      focusOffsets: series.focusOffsets ?? [],
      current: this.decodeValue(series, this.entry),
      previous: this.decodeValue(series, this.previousEntry),
    })).filter((holder) => holder.current);
    if (holders.length === 0 && !allSeries[0].focus) return [];
    if (!key.startsWith(PARTITION_PREFIX)) return [renderCoordinatorCard(key, holders)];
    return [renderPartitionCard(key.slice(PARTITION_PREFIX.length), holders, this.state.batches)];
  }

  /**
   * @param {string} node
   * @param {string} cardKey
   * @returns {HTMLElement}
   */
  renderNodeLabel(node, cardKey) {
    const className = joinClasses("node-name", this.downNodes.has(node) && "down");
    const { onSelectNode } = this.options;
    if (!onSelectNode) return createElement("span", className, node);
    return Object.assign(createButton(`link ${className}`, node, () => onSelectNode(node)), { name: `${node} ${cardKey}` });
  }
}
