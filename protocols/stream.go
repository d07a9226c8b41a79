package protocols

import (
	"hash/crc32"
	"strconv"
	"time"

	"github.com/txnsim/txnsim/app"
)

// repartitionTopic sorts before "input", so the sticky assignor moves stateful tasks to a new member first.
const repartitionTopic = "counter-repartition"

// StreamProcessor is a Kafka Streams application that counts records by key. Stateless tasks
// copy input to a repartition topic. Stateful tasks count that topic in a local store, and write each
// count to changelog and output. Each instance has one thread, whose tasks share a transaction.
//
// Four parameters restore the behaviour before a fix in Kafka Streams: app.wipe (KAFKA-7192 and
// KAFKA-9891), app.restore.target (KAFKA-10167), app.revive (KAFKA-21658) and app.purge (KAFKA-17635).
func StreamProcessor() app.Protocol {
	return app.Protocol{
		Name: "stream-processor",
		Params: withProducerParams(
			app.Param{Key: "app.processing.guarantee", Choices: []string{"exactly_once_v2", "at_least_once"}},
			app.Param{Key: "app.commit.interval.ms", Default: 100},
			app.Param{Key: "app.repartition.purge.interval.ms", Default: 30_000},
			app.Param{Key: "app.standby", Choices: []string{"false", "true"}},
			app.Param{Key: "app.wipe", Choices: []string{"all", "active", "none"}},
			app.Param{Key: "app.revive", Choices: []string{"all", "corrupted"}},
			app.Param{Key: "app.purge", Choices: []string{"committed", "consumed"}},
			restoreTargetParam,
		),
		Deploy: func(d *app.Deployment) {
			config := &streamConfig{
				isExactlyOnce:  d.Param("app.processing.guarantee") == "exactly_once_v2",
				commitInterval: d.Millis("app.commit.interval.ms"),
				purgeInterval:  d.Millis("app.repartition.purge.interval.ms"),
				partitionCount: int32(d.Workload.Partitions),
				hasStandbys:    isParamTrue(d, "app.standby"),
				wipesActive:    d.Param("app.wipe") != "none",
				wipesStandby:   d.Param("app.wipe") == "all",
				revivesAll:     d.Param("app.revive") == "all",
				purgesConsumed: d.Param("app.purge") == "consumed",
				restoreTarget:  d.Param(restoreTargetParam.Key),
			}
			d.Topics("input", repartitionTopic, "output")
			d.CreateTopic("changelog", d.Workload.Partitions, app.Settings{"cleanup.policy": "compact"})
			d.MustCount("changelog", "output")
			d.Start("producer", d.Workload.Producers, newWorkloadProducer(d, "input").produceRecords)
			d.Start("processor", d.Workload.Consumers, config.runThread)
			d.AttachDisks("processor")
		},
	}
}

// streamConfig is the configuration of a StreamProcessor deployment.
type streamConfig struct {
	isExactlyOnce                 bool
	commitInterval, purgeInterval time.Duration
	partitionCount                int32
	hasStandbys                   bool

	wipesActive, wipesStandby bool
	revivesAll                bool
	purgesConsumed            bool
	restoreTarget             string
}

// keysPerGroup is the number of workload keys that groupBy maps to one key.
const keysPerGroup = 3

// processRecord is the topology: groupBy in a stateless task, and count in a stateful one.
func (t *streamThread) processRecord(task *streamTask, record app.Record) error {
	if task.store == nil {
		key, _ := strconv.Atoi(record.Key)
		record.Key = "k" + strconv.Itoa(key/keysPerGroup)
		partition := crc32.ChecksumIEEE([]byte(record.Key)) % uint32(t.partitionCount)
		return t.sendRecord(task, int32(partition), record.To(repartitionTopic))
	}
	count, _ := strconv.Atoi(task.store.Get(record.Key))
	record.Value = strconv.Itoa(count + 1)
	task.store.Put(record)
	if err := t.sendRecord(task, record.Partition, record.To("changelog")); err != nil {
		return err
	}
	return t.sendRecord(task, record.Partition, record.To("output"))
}
