/** @typedef {{row: TableRow, current?: RowVersion, previous?: RowVersion}} RowChange */

const COLLAPSED_ROW_COUNT = 6;

/**
 * @param {TableRow} row
 * @param {number} entry
 * @returns {RowVersion|undefined}
 */
function findRowVersion(row, entry) {
  return row.versions[findLastIndex(row.versions, (version) => version.entry <= entry)];
}

/**
 * Selects the focused rows, then the latest row of each key prefix (so that "processed/N" rows do not
 * displace "cursor"), then the uncommitted rows, and then the most recently changed.
 * @param {RowChange[]} rows
 * @returns {RowChange[]}
 */
function selectCollapsedRows(rows) {
  const byRecency = [...rows].sort((a, b) => (b.current?.entry ?? 0) - (a.current?.entry ?? 0));
  const latestByPrefix = new Map(byRecency.toReversed().map((change) => [change.row.key.replace(/[/\d].*/s, ""), change]));
  const ranked = new Set([
    ...byRecency.filter(({ row }) => row.focus),
    ...[...latestByPrefix.values()].reverse(),
    ...byRecency.filter(({ current }) => current?.isPending),
    ...byRecency,
  ]);
  return [...ranked].slice(0, COLLAPSED_ROW_COUNT);
}

/** TableCard shows a database table, a database's keyed rows, a local store or a process's tasks. */
class TableCard {
  /**
   * @param {Table} table
   * @param {() => void} handleToggle Called after the card is expanded or collapsed.
   */
  constructor(table, handleToggle) {
    this.table = table;
    this.isExpanded = false;
    this.toggle = createButton("link", "", () => {
      this.isExpanded = !this.isExpanded;
      handleToggle();
    });
  }

  /**
   * @param {Node} nodeLabel
   * @param {number} entry
   * @param {number} previousEntry
   * @returns {HTMLElement}
   */
  render(nodeLabel, entry, previousEntry) {
    const rows = this.table.rows
      .map((row) => ({ row, current: findRowVersion(row, entry), previous: findRowVersion(row, previousEntry) }))
      .filter(({ current, previous }) => current?.cells || previous?.cells);
    const visible = new Set(this.isExpanded ? rows : selectCollapsedRows(rows));
    const elements = rows.filter((row) => visible.has(row)).map(renderTableRow);
    const heading = createElement("h2", "", this.table.title, createElement("span", "", " on ", nodeLabel));
    const body = rows.length > 0 ? createTable("table-rows", this.table.columns, elements) : createElement("div", "facts", "No rows.");
    this.toggle.hidden = rows.length <= COLLAPSED_ROW_COUNT;
    this.toggle.textContent = this.isExpanded ? "Show fewer rows" : `Show all ${formatCount(rows.length)} rows`;
    return createElement("div", "card", heading, body, this.toggle);
  }
}

/**
 * @param {RowChange} change
 * @returns {HTMLElement}
 */
function renderTableRow({ row, current, previous }) {
  const cells = (current?.cells ?? previous.cells)
    .map((text, i) => createElement("td", joinClasses(current?.cells?.[i] !== previous?.cells?.[i] && "changed"), text));
  const className = joinClasses(row.focus && "focus", current?.isPending && "pending", !current?.cells && "deleted");
  return createElement("tr", className, createElement("th", "", row.key), ...cells);
}
