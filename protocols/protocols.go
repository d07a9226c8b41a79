// Package protocols implements common Kafka application patterns, one per file.
// They import only package app, so each is also an example to copy. A protocol's
// default parameters are its correct variant, and the others introduce common bugs.
package protocols

import "github.com/txnsim/txnsim/app"

// All returns every protocol.
func All() []app.Protocol {
	return []app.Protocol{
		Produce(), Consume(), Transactions(), ConsumeTransformProduce(), IdempotentConsumer(),
		DualWrite(), Outbox(), Kafka2PC(), CheckpointSink(), TwoPhaseCommit(), Saga(), StreamProcessor(), SourceConnector(),
	}
}

// newBoolParam returns a parameter that is true by default.
func newBoolParam(key string) app.Param {
	return app.Param{Key: key, Choices: []string{"true", "false"}}
}

func isParamTrue(d *app.Deployment, key string) bool { return d.Param(key) == "true" }
