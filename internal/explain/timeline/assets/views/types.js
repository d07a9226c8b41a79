// The types of the JSON that page_data.go, state.go and tables.go write.

/** @typedef {string} Packed Base64 of gzip. */

/**
 * @typedef {object} Run
 * @property {string} scenario
 * @property {boolean} violated
 * @property {string} verdict
 * @property {string} text The anomaly in a sentence, or what was checked.
 * @property {string} fix
 * @property {number} opening The entry that is selected initially.
 * @property {View} story
 * @property {View} all
 * @property {Packed} state A State.
 * @property {Packed} [porcupine]
 */

/**
 * @typedef {object} View A diagram, split vertically into slices of SVG.
 * @property {number} width
 * @property {number} height
 * @property {number} slice The height of each slice except the last.
 * @property {string} head
 * @property {Packed[]} slices
 * @property {Packed} steps A Step[].
 */

/**
 * @typedef {object} Step
 * @property {number} entry Its index in the trace.
 * @property {number} at Its time in seconds.
 * @property {"request"|"reply"|"step"|"notable"|"fault"|"healed"|"verdict"} kind
 * @property {string} node
 * @property {string} text A sentence that starts with node.
 * @property {number[]} [records]
 * @property {string} [from] The sender of a message.
 * @property {string} [message] The name of a message.
 * @property {number} [sent] The send time of a message in seconds.
 * @property {number} top
 * @property {number} height
 * @property {number} left
 * @property {number} width
 */

/** @typedef {{batches: Batch[], series: Series[], texts: string[], tables: Table[], times: [entry: number, at: number][]}} State */
/** @typedef {{node: string, key: string, focus: boolean, values: number[][], focusOffsets?: number[]}} Series */
/** @typedef {{node: string, title: string, focus: boolean, columns: string[], rows: TableRow[]}} Table */
/** @typedef {{key: string, focus?: boolean, versions: RowVersion[]}} TableRow */
/** @typedef {{entry: number, cells?: string[], isPending?: boolean}} RowVersion */

/**
 * @typedef {object} Batch
 * @property {number} parent The index of the preceding batch, or -1.
 * @property {number} offset
 * @property {number} count
 * @property {number} epoch
 * @property {string} [producer]
 * @property {string} [txnOf] The producer id, if it is transactional.
 * @property {"COMMIT"|"ABORT"} [marker]
 * @property {string} [summary] The content of a coordinator's record.
 * @property {number[]} [records]
 * @property {number[]} [focus]
 */
