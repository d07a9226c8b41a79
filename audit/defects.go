package audit

import (
	"math"
	"slices"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/audit/internal/clients"
	"github.com/txnsim/txnsim/audit/internal/source"
	"github.com/txnsim/txnsim/internal/catalog"
	"github.com/txnsim/txnsim/model/config"
)

// The patterns that only Options.App can name.
const (
	idempotentConsumer = "idempotent-consumer"
	outbox             = "outbox"
	saga               = "saga"
	dualWrite          = "dual-write"
	kafka2PC           = "kafka-2pc"
	checkpointSink     = "checkpoint-sink"
	twoPhaseCommit     = "two-phase-commit"
)

// The patterns of Kafka Streams and of Kafka Connect.
const (
	streamProcessor = "stream-processor"
	sourceConnector = "source-connector"
)

// isExactlyOnce reports whether p runs Kafka Streams or a source connector with transactions, which both patterns use by default.
func (p *plan) isExactlyOnce() bool {
	return slices.Contains(p.apps, streamProcessor) && p.settings[source.ProcessingGuaranteeKey] != "at_least_once" ||
		slices.Contains(p.apps, sourceConnector) && p.settings[source.ExactlyOnceSourceKey] != "disabled"
}

const expiryDefect = "expiry-renumbers-batches"

var (
	// groupPatterns have a consumer group that subscribes to a topic.
	groupPatterns = []string{consume, idempotentConsumer, transform, outbox, saga, streamProcessor, sourceConnector}
	// producerDefects need an idempotent producer that writes outside transactions.
	producerDefects = []string{"first-batch-overtaken", "restart-forgets-batches", expiryDefect, "deposed-leader-renumbers"}
	// groupDefects need a consumer group.
	groupDefects = []string{"lost-offset-commit", "stale-coordinator-rewind", "false-truncation", "rejoin-revives-zombie", "late-heartbeat-orphan", "static-cooperative-orphan"}
)

// hasPlainProducer reports whether the user's producer writes outside transactions in p.
func (s *setup) hasPlainProducer(p *plan) bool {
	isTransactional := p.given[clients.TransactionalID] != "" && slices.Contains(p.apps, transactions) || p.isExactlyOnce()
	onlyFeedsInput := slices.Contains(p.apps, transform) || slices.Contains(p.apps, checkpointSink)
	return s.simulatedRoles&catalog.Producer != 0 && !isTransactional && !onlyFeedsInput
}

// hasInfiniteDeliveryTimeout reports whether no batch can expire. The plan caps that timeout at maxTimeoutMillis.
func (s *setup) hasInfiniteDeliveryTimeout(p *plan) bool {
	return p.getInt(deliveryKey, 0) >= math.MaxInt32
}

// listExcludedDefects returns the defects that scenario can trigger only through an assumed
// client, or through a timeout that the plan has capped. They are simulated as
// fixed, which the report's assumptions state.
func (s *setup) listExcludedDefects(p *plan, scenario txnsim.Scenario) []string {
	var names []string
	hasPlainProducer := declaresParam(scenario, "app.producer")
	if hasPlainProducer && !s.hasPlainProducer(p) {
		names = append(names, producerDefects...)
	} else if hasPlainProducer && s.hasInfiniteDeliveryTimeout(p) {
		names = append(names, expiryDefect)
	}
	if s.simulatedRoles&catalog.Consumer == 0 && slices.Contains(groupPatterns, scenario.Name) {
		names = append(names, groupDefects...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(listApplicableDefects(p), name) })
}

func declaresParam(scenario txnsim.Scenario, key string) bool {
	return slices.ContainsFunc(scenario.Protocol.Params, func(param config.Param) bool { return param.Key == key })
}

// listApplicableDefects returns the defects of the plan's release and client, whether or not they are accepted.
func listApplicableDefects(p *plan) []string {
	var names []string
	for _, defect := range config.Defects() {
		if defect.AppliesTo(p.config) {
			names = append(names, defect.Name)
		}
	}
	return names
}

// sortDefectNames returns each of names once, in the order of config.Defects.
func sortDefectNames(names []string) []string {
	var sorted []string
	for _, defect := range config.Defects() {
		if slices.Contains(names, defect.Name) {
			sorted = append(sorted, defect.Name)
		}
	}
	return sorted
}

// findWorkaround returns the workaround of the defect that causes c, if it applies to c's client and application.
func findWorkaround(c *txnsim.Counterexample) string {
	// That workaround is for a rewind after an abort. A member's first OffsetFetch can be stale too.
	isRewind := c.Scenario.Settings["app.rewind"] == "committed" && c.Anomaly.Guarantee != txnsim.Linearizable
	if c.Defect.Name == "stale-coordinator-rewind" && !isRewind {
		return ""
	}
	return c.Defect.SelectWorkaround(c.Library())
}

// addModelLimitNotes adds to r.Notes the known differences between the client library and the model, which has the Java client's logic.
func (s *searcher) addModelLimitNotes(r *Report) {
	client := s.setup.client
	isReported := func(name string) bool { return s.probed.byDefect[name] != nil }
	hasOwnExpiry := client == clients.Librdkafka || client == clients.FranzGo
	if hasOwnExpiry && (isReported("late-produce-joins-next") || isReported("hanging-transaction")) {
		r.Notes = append(r.Notes, "late-produce-joins-next and hanging-transaction need a batch to fail with no epoch bump. "+
			"That is simulated with the Java client's logic, and is not confirmed for "+client.Name+".")
	}
}
