// Package admin models the calls of Kafka's Java admin client that applications need.
package admin

import (
	"fmt"
	"time"

	"github.com/txnsim/txnsim/model/client"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// APITimeout is the admin client's default.api.timeout.ms.
const APITimeout = time.Minute

// clientConfig has the defaults of AdminClientConfig.
var clientConfig = config.Client{
	RequestTimeout: 30 * time.Second, RetryBackoff: 100 * time.Millisecond, RetryBackoffMax: time.Second,
	ReconnectBackoff: 50 * time.Millisecond, ReconnectBackoffMax: time.Second, MetadataMaxAge: 5 * time.Minute,
}

// Admin models KafkaAdminClient. Its methods block the calling task.
type Admin struct {
	net     *client.Network
	changed sim.Cond
}

// New returns an admin client and starts its first metadata fetch.
func New(env client.Env) *Admin {
	a := &Admin{}
	a.net = client.NewNetwork(env, &clientConfig, a.changed.Broadcast)
	return a
}

// DeleteRecords advances the log start offset of each partition to the given offset, in argument
// order, and returns the first error. An offset of -1 means the high watermark. It retries for
// APITimeout and then returns client.ErrTimeout, after which the deletion may still take effect.
func (a *Admin) DeleteRecords(offsets ...client.Offset) error {
	task := a.net.Node.Call("DeleteRecords")
	deadline := a.net.Node.World().Deadline(APITimeout)
	for _, offset := range offsets {
		if err := a.deleteRecordsBefore(task, offset, deadline); err != nil {
			return fmt.Errorf("deleting the records of %v below offset %d: %w", offset.TopicPartition, offset.Offset, err)
		}
	}
	return nil
}

func (a *Admin) deleteRecordsBefore(task *sim.Task, offset client.Offset, deadline time.Duration) error {
	a.changed.WaitUntil(task, deadline, func() bool { return a.net.Image.Offset >= 0 })
	for failureCount := 1; a.net.Node.Now() < deadline; failureCount++ {
		code := a.sendDeleteRecords(task, offset, deadline)
		if code == kafka.None {
			return nil
		}
		if !code.IsRetriable() {
			return code
		}
		a.net.RequestMetadataUpdate()
		task.Sleep(a.net.Retry.ComputeDelay(failureCount, &a.net.Node.Rand))
	}
	return client.ErrTimeout
}

// sendDeleteRecords sends one request to the leader in the cached metadata, and waits for the result until deadline.
func (a *Admin) sendDeleteRecords(task *sim.Task, offset client.Offset, deadline time.Duration) kafka.Error {
	tp, isKnown := a.net.ResolvePartition(offset.TopicPartition)
	if !isKnown || a.net.Image.Leader(tp) == kafka.NoBroker {
		return kafka.LeaderNotAvailable
	}
	request := &kafka.DeleteRecords{TopicPartition: tp, Offset: offset.Offset, Timeout: clientConfig.RequestTimeout}
	result, isComplete := kafka.RequestTimedOut, false
	a.net.GetOrCreateChannel(a.net.Image.Leader(tp)).Call(request, clientConfig.RequestTimeout, func(err kafka.Error) {
		result = err
		if err == kafka.None {
			result = request.Reply.Error
		}
		isComplete = true
		a.changed.Broadcast()
	})
	a.changed.WaitUntil(task, deadline, func() bool { return isComplete })
	return result
}
