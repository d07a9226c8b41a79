package playground

import "github.com/txnsim/txnsim"

var guaranteeDescriptions = map[txnsim.Guarantee]string{
	txnsim.NoLoss:       "Every acknowledged record is readable, and is processed.",
	txnsim.NoDuplicates: "No record is stored twice, or takes effect twice.",
	txnsim.Ordered:      "Records are stored and processed in the order of their sends.",
	txnsim.Atomic:       "A transaction takes effect completely or not at all.",
	txnsim.Linearizable: "Each partition behaves as a single log.",
	txnsim.Live:         "Work resumes after the faults have ended.",
}

// paramDescriptions is keyed by a parameter's key. A prefix of a protocol's name and a space takes precedence.
var paramDescriptions = map[string]string{
	"app.abort":                         "Whose open transactions a restore aborts: those of all tasks, or only of the surviving ones.",
	"app.abort.one.in":                  "One transaction in this many is aborted on purpose. 0 is never.",
	"app.checkpoint.ms":                 "The interval between checkpoints.",
	"app.commit":                        "When offsets are committed, relative to the processing. external stores them in the database.",
	"app.commit.interval.ms":            "The interval between commits.",
	"app.dedupe":                        "Where the consumer stores the ids of the records that it has processed.",
	"app.exactly.once.source.support":   "Whether records and source offsets are written in one transaction.",
	"app.fence":                         "Whether the database rejects the writes of a zombie.",
	"source-connector app.fence":        "Whether the producers of earlier tasks are fenced before new tasks start.",
	"app.first":                         "Which of the two transactions commits first.",
	"app.first.write":                   "Whether a producer waits for its first record in each partition before it sends more.",
	"app.full":                          "What a send does when the producer's buffer is full.",
	"app.group.metadata":                "When the processor reads the generation that it commits its offsets with.",
	"app.groups":                        "The number of consumer groups that read the topic.",
	"app.keep":                          "Whether a restart keeps the prepared transaction, or aborts it.",
	"app.offset.flush.interval.ms":      "The interval between commits of the source offsets.",
	"app.poll.ms":                       "How long the relay sleeps when the outbox is empty.",
	"app.prepare":                       "Whether Kafka's transaction is prepared before the database commits.",
	"app.processing.guarantee":          "Whether output, changelog and offsets are committed in one transaction.",
	"app.processing.ms":                 "The processing time of one record.",
	"app.producer":                      "careful limits an idempotent producer to one request in flight.",
	"app.purge":                         "Up to which offset the repartition topic is deleted.",
	"app.rate":                          "Records per second for each producer. 0 is no limit.",
	"app.reader":                        "auto adds a reader of the output under read_uncommitted.",
	"app.reconfigure.ms":                "When an operator removes one of the connector's tasks.",
	"app.recovery":                      "How recovery resolves an in-doubt transaction: by the log, by aborting it, or not at all.",
	"app.relay":                         "How the relay tracks published rows: a flag set after the send, a flag set before it, or a cursor.",
	"app.repartition.purge.interval.ms": "The interval between deletions from the repartition topic.",
	"app.replay":                        "What a step does with an order that it has already seen.",
	"app.restore":                       "What a restore does with the checkpoint's pre-committed transactions.",
	"app.restore.target":                "The offset up to which state is read back from Kafka.",
	"app.revive":                        "Which tasks are closed and reopened after an aborted transaction.",
	"app.rewind":                        "Whether the consumer seeks back to its input after an abort.",
	"app.sink":                          "Where the job writes its output.",
	"app.standby":                       "Whether another instance keeps a standby copy of each store.",
	"app.stock":                         "How many items of each key can be shipped.",
	"app.transaction.boundary":          "Whether a transaction is committed after each poll, or at an interval.",
	"app.wipe":                          "Which tasks delete a local store that may hold uncommitted writes.",
}
