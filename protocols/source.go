package protocols

import (
	"strconv"
	"time"

	"github.com/txnsim/txnsim/app"
)

// The internal topics of Kafka Connect. Each has one partition.
var (
	connectConfigs = app.TopicPartition{Topic: "connect-configs"}
	connectOffsets = app.TopicPartition{Topic: "connect-offsets"}
)

// The keys of connect-configs. The value of each is a number of tasks.
const (
	taskConfigsKey = "task-configs" // starts a generation
	taskCountKey   = "task-count"   // records that the tasks of earlier generations have been fenced
)

// SourceConnector is a Kafka Connect source connector that copies input to output, as MirrorMaker
// does. The topic input represents the external system: its positions are stored in connect-offsets.
//
// With app.exactly.once.source.support=enabled (KIP-618), each task writes its records and offsets
// in one transaction. After app.reconfigure.ms an operator removes one task, which moves source
// partitions between the others; app.fence=false omits the fencing of the previous generation.
func SourceConnector() app.Protocol {
	return app.Protocol{
		Name: "source-connector",
		Params: withProducerParams(
			app.Param{Key: "app.exactly.once.source.support", Choices: []string{"enabled", "disabled"}},
			app.Param{Key: "app.transaction.boundary", Choices: []string{"poll", "interval"}},
			app.Param{Key: "app.offset.flush.interval.ms", Default: 60_000},
			app.Param{Key: "app.reconfigure.ms", Default: 9000},
			newBoolParam("app.fence"),
			restoreTargetParam,
		),
		Deploy: func(d *app.Deployment) {
			c := &connectorConfig{
				isExactlyOnce:  d.Param("app.exactly.once.source.support") == "enabled",
				flushInterval:  d.Millis("app.offset.flush.interval.ms"),
				partitionCount: d.Workload.Partitions,
				fencesZombies:  isParamTrue(d, "app.fence"),
				restoreTarget:  d.Param(restoreTargetParam.Key),
			}
			if c.isExactlyOnce && d.Param("app.transaction.boundary") == "poll" {
				c.flushInterval = 0
			}
			// The workers' group assigns the partitions of the empty topic connect-tasks, one for each task.
			d.Topics("input", "output", "connect-tasks")
			d.CreateTopic(connectConfigs.Topic, 1, nil)
			d.CreateTopic(connectOffsets.Topic, 1, app.Settings{"cleanup.policy": "compact"})
			d.MustProcess("connector", "input")
			d.Start("producer", d.Workload.Producers, newWorkloadProducer(d, "input").produceRecords)
			d.Start("worker", d.Workload.Consumers, c.runWorker)
			if delay := d.Millis("app.reconfigure.ms"); delay > 0 && c.partitionCount > 1 {
				d.StartStateful("operator", 1, func(p *app.Process) error {
					p.Sleep(delay)
					return writeConnectorConfig(p, taskConfigsKey, c.partitionCount-1)
				})
			}
		},
	}
}

// connectorConfig is the configuration of a SourceConnector deployment.
type connectorConfig struct {
	isExactlyOnce  bool
	flushInterval  time.Duration
	partitionCount int // of input, and the initial number of tasks
	fencesZombies  bool
	restoreTarget  string
}

func writeConnectorConfig(p *app.Process, key string, taskCount int) error {
	producer := p.CarefulProducer(nil)
	defer producer.Close()
	return sendRecordSync(producer, app.Record{Topic: connectConfigs.Topic, Key: key, Value: strconv.Itoa(taskCount)})
}
