/** @typedef {{lastBatch: number, isLeader: boolean, epoch: number, isr: string, highWatermark: number, lastStableOffset: number}} Replica */

const MAX_OFFSET_COLUMN_COUNT = 7; // fits a viewport of 390px

/** ReplicaLog is the log of a replica as of one entry. */
class ReplicaLog {
  /**
   * Scans the log backwards, because a marker determines the outcome of the preceding batches.
   * @param {Batch[]} batches
   * @param {Replica} [replica]
   */
  constructor(batches, replica) {
    /** @type {{batch: Batch, outcome: string}[]} */
    this.items = [];
    /** @type {number[]} The offsets of the markers that end the transactions of focused records. */
    this.markerOffsets = [];
    const markers = new Map();
    for (let batch = batches[replica?.lastBatch]; batch; batch = batches[batch.parent]) {
      if (batch.marker) markers.set(batch.txnOf, batch);
      const marker = markers.get(batch.txnOf);
      this.items.push({ batch, outcome: getTransactionOutcome(batch, marker) });
      if (batch.focus && marker) this.markerOffsets.push(marker.offset);
    }
    this.items.reverse();
    const lastBatch = this.items.at(-1)?.batch;
    this.endOffset = lastBatch ? lastBatch.offset + lastBatch.count : 0;
  }

  /**
   * @param {number} offset
   * @returns {{batch: Batch, outcome: string}|undefined}
   */
  findItem(offset) {
    const item = this.items[findLastIndex(this.items, ({ batch }) => batch.offset <= offset)];
    return item && offset < item.batch.offset + item.batch.count ? item : undefined;
  }
}

/**
 * @param {Batch} batch
 * @param {Batch} [marker] The next marker of the batch's producer.
 * @returns {""|"open"|"aborted"|"committed"}
 */
function getTransactionOutcome(batch, marker) {
  if (batch.marker || !batch.txnOf) return "";
  if (!marker) return "open";
  return marker.marker === "ABORT" ? "aborted" : "committed";
}

/**
 * Selects the offsets to display: those of the focused records and their markers, and then the latest.
 * @param {number[]} focusOffsets
 * @param {ReplicaLog[]} logs
 * @returns {(number|null)[]} Ascending offsets, with null for each gap.
 */
function selectOffsetColumns(focusOffsets, logs) {
  const endOffset = Math.max(0, ...logs.map((log) => log.endOffset));
  const focused = [...new Set(focusOffsets)].slice(0, 3);
  const candidates = [
    ...focused,
    ...logs.map((log) => log.endOffset - 1),
    ...logs.flatMap((log) => log.markerOffsets.slice(0, 2)),
    ...focused.map((offset) => offset - 1),
    ...Array.from({ length: MAX_OFFSET_COLUMN_COUNT }, (_, i) => endOffset - 1 - i),
  ];
  const offsets = [...new Set(candidates.filter((offset) => offset >= 0 && offset < endOffset))];
  return offsets.slice(0, MAX_OFFSET_COLUMN_COUNT).sort((a, b) => a - b)
    .flatMap((offset, i, all) => (i > 0 && offset > all[i - 1] + 1 ? [null, offset] : [offset]));
}

/**
 * @param {string} summary For example "PrepareCommit of producer-1".
 * @returns {string} For example "PrepC".
 */
function abbreviateSummary(summary) {
  return summary.split(" of ")[0].replace(/^(Prep|Comp)[a-z]+(.).*/, "$1$2").replace("generation", "gen").slice(0, 6);
}

/**
 * @param {number} offset
 * @param {ReplicaLog} log
 * @param {ReplicaLog} previousLog
 * @param {number} highWatermark
 * @returns {HTMLElement}
 */
function renderLogCell(offset, log, previousLog, highWatermark) {
  const item = log.findItem(offset);
  const previousItem = previousLog.findItem(offset);
  if (!item) {
    return previousItem ? Object.assign(createElement("td", "changed", "×"), { title: "removed" }) : createElement("td", "");
  }
  const { batch, outcome } = item;
  const id = batch.records?.[offset - batch.offset];
  const label = batch.marker?.[0] ?? (batch.summary ? abbreviateSummary(batch.summary) : id ?? "");
  const className = joinClasses("cell", outcome, batch.marker?.toLowerCase(), batch.focus?.includes(id) && "focus", offset >= highWatermark && "unsafe");
  const cell = createElement("i", className, createElement("span", "", label), createElement("small", "", `e${batch.epoch}`));
  const content = batch.marker ? `${batch.marker} marker` : batch.summary ?? `record ${id}`;
  cell.title = [content, outcome, `leader epoch ${batch.epoch}`, batch.producer].filter(Boolean).join(", ");
  const isChanged = batch !== previousItem?.batch || outcome !== previousItem.outcome;
  return createElement("td", joinClasses(isChanged && "changed"), cell);
}

/**
 * @param {string} name
 * @param {Holder<Replica>[]} holders
 * @param {Batch[]} batches
 * @returns {HTMLElement}
 */
function renderPartitionCard(name, holders, batches) {
  const logs = holders.map(({ current }) => new ReplicaLog(batches, current));
  const previousLogs = holders.map(({ current, previous }, i) => (current.lastBatch === previous?.lastBatch ? logs[i] : new ReplicaLog(batches, previous)));
  const columns = selectOffsetColumns(holders.flatMap((holder) => holder.focusOffsets), [...logs, ...previousLogs]);
  const rows = holders.map(({ label, isDown, current, previous }, i) => {
    const role = isDown ? "down" : `${current.isLeader ? "leader" : "follower"}, e${current.epoch}`;
    const isRoleChanged = current.isLeader !== previous?.isLeader || current.epoch !== previous.epoch;
    const cells = columns.map((offset, column) => (offset === null
      ? createElement("td", "", logs[i].endOffset > columns[column - 1] + 1 ? "…" : "")
      : renderLogCell(offset, logs[i], previousLogs[i], current.highWatermark)));
    const watermarks = ["highWatermark", "lastStableOffset"]
      .map((field) => createElement("td", joinClasses("mark", current[field] !== previous?.[field] && "changed"), current[field]));
    const heading = createElement("th", "", label, createElement("span", joinClasses("role", isRoleChanged && "changed"), role));
    return createElement("tr", isDown ? "stopped" : joinClasses(current.isLeader && "leader"), heading, ...cells, ...watermarks);
  });
  const leader = holders.filter(({ current, isDown }) => current.isLeader && !isDown).sort((a, b) => b.current.epoch - a.current.epoch)[0];
  const isISRChanged = leader && leader.current.isr !== leader.previous?.isr;
  const isr = createElement("span", joinClasses(isISRChanged && "changed"), leader ? `ISR ${leader.current.isr}` : "no leader");
  const table = createTable("log", ["offset", ...columns.map((offset) => offset ?? ""), "HW", "LSO"], rows);
  return createElement("div", "card", createElement("h2", "", `${name} `, isr), table);
}
