package audit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/txnsim/txnsim/audit/internal/clients"
	"github.com/txnsim/txnsim/internal/catalog"
	"github.com/txnsim/txnsim/model/config"
)

// listAssumptions returns the report's first lines: each input that the files omit, and the value that p uses for it.
func (s *setup) listAssumptions(p *plan) []string {
	formatReason := func(reason string) string {
		if reason == "" {
			return ""
		}
		return " (" + reason + ")"
	}
	lines := append([]string{
		fmt.Sprintf("Kafka %v. Client: %s%s. Pattern: %s%s.", p.config.Version, s.client.Name, formatReason(s.clientReason), strings.Join(s.apps, " and "), formatReason(s.appsReason)),
	}, s.assumptions...)
	addLine := func(condition bool, format string, args ...any) {
		if condition {
			lines = append(lines, fmt.Sprintf(format, args...))
		}
	}
	var cluster []string
	for _, key := range []string{brokersKey, replicasKey, minISRKey} {
		if value := p.assumed[key]; value != "" && s.given[key] == "" {
			cluster = append(cluster, key+"="+value)
		}
	}
	omission := "Not in the files"
	switch s.configuredRoles & catalog.Servers {
	case 0:
		omission = "No broker or topic settings are given"
	case catalog.Topic:
		omission = "No broker settings are given"
	}
	addLine(len(cluster) > 0, "%s: assumed %s.", omission, strings.Join(cluster, ", "))
	addLine(p.assumed[brokersKey] != "" && s.given[brokersKey] != "", "Of %s brokers, %s are simulated, which hold every replica.", s.given[brokersKey], p.assumed[brokersKey])
	for _, simulator := range p.simulators {
		brokers := simulator.Scenario().Settings[brokersKey]
		addLine(brokers != p.settings[brokersKey], "Some runs have %s brokers, so that a partition can be down while its coordinator is up.", brokers)
	}
	addLine(len(p.listCappedTimeouts()) > 0, "Simulated as 10 minutes, to keep runs short: %s. A violation that needs one to expire takes a longer outage in reality.", strings.Join(p.listCappedTimeouts(), ", "))
	addLine(p.assumed[versionKey] != "", "No version is given: assumed Kafka %v, the newest release (--set kafka.version=RELEASE).", p.config.Version)
	addLine(!p.config.Version.IsReleased(), "Kafka %v was not released by %s: assumed to be its branch on that date.", p.config.Version, config.SourceDate)
	addLine(s.simulatedRoles&catalog.Producer == 0, "No producer settings are given: assumed acks=all and idempotence, and none of the idempotent producer's defects.")
	hasAssumedGroup := s.simulatedRoles&catalog.Consumer == 0 && p.usesGroup()
	addLine(s.simulatedRoles&catalog.Consumer == 0, "No consumer settings are given: assumed read_committed, from the earliest offset.")
	addLine(hasAssumedGroup, "The consumer group is assumed to have none of Kafka's defects.")
	lines = append(lines, s.describeAssumedCode(p)...)
	addLine(s.client == clients.FranzGo && s.given[clients.OffsetReset] == noReset, "auto.offset.reset=none is kgo.NoResetOffset().AtStart(): assumed that the application restarts after a fetch error.")
	addLine(s.client == clients.KafkaGo && s.simulatedRoles&catalog.Producer != 0 && s.given[clients.Acks] == "", "The Writer is a struct literal, whose default is acks=0 (that of NewWriter is all).")
	addLine(s.simulatedRoles&^s.configuredRoles == catalog.Producer && s.simulatedRoles == catalog.Producer, "No client settings are in the files: the producer has the client's defaults.")
	if slices.Contains(s.apps, consume) && s.simulatedRoles&catalog.Consumer != 0 {
		isAutoCommit := p.settings[commitKey] == "auto"
		addLine(p.assumed[commitKey] != "", "Offsets are committed after processing (--set app.commit=before if not).")
		addLine(s.client == clients.KafkaGo && s.given[commitKey] == "", "The Reader calls ReadMessage, which commits before processing (--set app.commit=after for FetchMessage and CommitMessages).")
		addLine(isAutoCommit && p.settings[clients.AutoStore] == "false", "Each offset is stored for auto commit after its record is processed.")
		addLine(isAutoCommit && p.settings[clients.CommitTrigger] != "timer", "Each poll's records are processed before the next poll, and not on other threads.")
		addLine(p.assumed["app.processing.ms"] != "", "A record takes %s ms to process.", p.assumed["app.processing.ms"])
	}
	return lines
}

// describeAssumedCode returns each assumption about the application's code that determines whether a defect can occur.
func (s *setup) describeAssumedCode(p *plan) []string {
	var lines []string
	addLine := func(applies bool, text string) {
		if applies {
			lines = append(lines, text)
		}
	}
	hasApp := func(names ...string) bool {
		return slices.ContainsFunc(s.apps, func(app string) bool { return slices.Contains(names, app) })
	}
	hasUserProducer := s.simulatedRoles&catalog.Producer != 0
	addLine(hasUserProducer && !s.hasPlainProducer(p) && hasApp(consume, idempotentConsumer, transform, checkpointSink),
		"Another application writes the input: assumed that it has the producer's other settings, and none of the idempotent producer's defects.")
	addLine(s.hasPlainProducer(p) && hasApp(outbox, saga), "The producer's defects are probed with the pattern produce, which does not wait for each record's acknowledgement.")
	addLine(hasApp(dualWrite, kafka2PC, checkpointSink) || p.isExactlyOnce(), "The defects of transactions are probed with the pattern transactions.")
	addLine(s.hasPlainProducer(p) && s.hasInfiniteDeliveryTimeout(p), "The delivery timeout is infinite, so no batch expires: expiry-renumbers-batches is simulated as fixed.")
	if !hasApp(transform) {
		return lines
	}
	addLine(s.given["app.rewind"] == "", "After an abort the loop seeks to the aborted records, so stale-coordinator-rewind cannot repeat them (--set app.rewind=committed if it seeks to the committed offsets).")
	keepsMetadataKey := config.KeepPolledGroupMetadata.Key()
	if p.config.Consumer.ConsumerProtocol {
		addLine(p.assumed[keepsMetadataKey] != "", "Spring's container has a rebalance listener, which avoids rejoin-revives-zombie: assumed "+keepsMetadataKey+"=true.")
		addLine(!p.config.Features.Has(config.KeepPolledGroupMetadata) && s.given["app.group.metadata"] == "",
			"The loop takes the group metadata straight after poll, which avoids rejoin-revives-zombie (--set app.group.metadata=at-commit if not).")
	}
	memberKey := config.MemberInTxnOffsetCommit.Key()
	addLine(s.client == clients.Sarama && s.given[memberKey] == "", "The loop calls AddOffsetsToTxn or AddMessageToTxn (--set "+memberKey+"=true for their WithGroupMetadata variants).")
	return lines
}
