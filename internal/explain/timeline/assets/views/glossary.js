/** @type {[term: string, pattern: RegExp, definition: string][]} The pattern matches the term's forms in a step's text. */
const GLOSSARY = [
  ["acknowledge", /acknowledg\w+/, "The leader tells the producer that a record is written: with acks=1 once it has the record, and with acks=all once every in-sync replica has."],
  ["checkpoint", /checkpoints?/, "A saved position from which a process resumes. A local store's checkpoint is the changelog offset that it has reached."],
  ["controller", /controller/, "The node that tracks which brokers are alive, and elects each partition's leader."],
  ["coordinator", /coordinator/, "The broker that holds the state of a transactional id or of a consumer group."],
  ["epoch", /epoch/, "A number that increases with each new leader of a partition (e0, e1), or each new producer of an id. It lets brokers reject a predecessor."],
  ["fence", /fenc(?:es?|ed|ing)/, "To reject an outdated participant from now on. A producer's new epoch fences older producers with its id. The controller fences a broker whose heartbeats stop, and removes it as leader."],
  ["final-reader", /final-reader/, "The simulator's own consumer, which reads every partition once all faults have ended. An acknowledged record that it cannot read is lost."],
  ["high watermark (HW)", /high watermark/, "The offset below which every in-sync replica has the log. Consumers read only below it."],
  ["in-sync replicas (ISR)", /ISR/, "The brokers whose replicas are up to date with the leader's. {3,1} means broker-3 and broker-1."],
  ["last stable offset (LSO)", /last stable offset/, "The first offset of the oldest open transaction, or else the high watermark. A read_committed consumer reads only below it."],
  ["leader", /leader/, "The replica that accepts a partition's writes. The other replicas, its followers, copy its log."],
  ["mark", /marks/, "To set a flag on a database row, as an outbox relay does for a row that it has published."],
  ["marker", /markers?/, "The COMMIT or ABORT record that ends a transaction in one partition."],
  ["offset", /offsets?/, "A record's index in its partition. A group's committed offset is that of the next record that it will read."],
  ["record and transaction numbers", /(?!)/, "The simulator numbers records and transactions in the order in which applications create them. Kafka knows neither number."],
  ["truncate", /truncat\w+/, "A replica deletes the end of its log, from the offset at which it differs from the new leader's."],
];

const GLOSSARY_PATTERN = new RegExp(`\\b(?:${GLOSSARY.map(([, pattern]) => `(${pattern.source})`).join("|")})\\b`, "g");

/**
 * @param {string} text
 * @returns {(HTMLElement|string)[]} The text, with each term's definition as its tooltip.
 */
function annotateTerms(text) {
  const parts = [];
  let endIndex = 0;
  for (const match of text.matchAll(GLOSSARY_PATTERN)) {
    const [, , definition] = GLOSSARY[match.slice(1).findIndex(Boolean)];
    parts.push(text.slice(endIndex, match.index), Object.assign(createElement("abbr", "", match[0]), { title: definition }));
    endIndex = match.index + match[0].length;
  }
  return [...parts, text.slice(endIndex)];
}
