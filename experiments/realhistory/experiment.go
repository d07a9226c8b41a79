package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/experiments/conformance/kafka"
)

// replicas is the assignment, in which each broker leads one partition.
var replicas = [][]int32{{1, 2, 3}, {2, 3, 1}, {3, 1, 2}}

const (
	experimentTimeout = 10 * time.Minute
	// failoverDuration exceeds broker.session.timeout.ms, after which a crashed leader is replaced.
	failoverDuration    = 12 * time.Second
	steadyStateDuration = 3 * time.Second
)

// recordHistory runs the producers and a consumer through the faults, then reads the topic back.
func (e experiment) recordHistory(ctx context.Context, cluster *kafka.Cluster) (*checker.History, error) {
	ctx, cancel := context.WithTimeout(ctx, experimentTimeout)
	defer cancel()
	r := newRecorder(e.name, strings.Split(cluster.Bootstrap(), ","))
	admin, err := kgo.NewClient(kgo.SeedBrokers(r.brokers...))
	if err != nil {
		return nil, err
	}
	defer admin.Close()
	if err := createTopic(ctx, admin, r.topic); err != nil {
		return nil, err
	}

	workloadCtx, stopWorkload := context.WithCancel(ctx)
	var clients errgroup.Group
	for i, p := range e.producers {
		clients.Go(func() error { return p.runProducer(ctx, workloadCtx, r, fmt.Sprint("producer-", i+1)) })
	}
	clients.Go(func() error { return r.runConsumer(workloadCtx) })
	err = injectFaults(cluster)
	stopWorkload()
	if err != nil {
		cancel() // otherwise the clients block on brokers that remain stopped
	}
	if err := errors.Join(err, clients.Wait()); err != nil {
		return nil, err
	}
	return &r.History, r.runFinalRead(ctx, admin)
}

// injectFaults kills broker 1 twice: first with its followers in sync, and then while they lag.
func injectFaults(c *kafka.Cluster) error {
	for _, step := range []struct {
		description string
		action      func() error
		delayAfter  time.Duration
	}{
		{"start all brokers", c.RestoreCluster, steadyStateDuration},
		{"kill broker 1", func() error { return c.Kill(1) }, failoverDuration},
		{"restart broker 1", c.RestoreCluster, steadyStateDuration},
		// Broker 2 leaves an ISR that is at its minimum, so it stays eligible to
		// lead (KIP-966), and no unclean election is needed.
		{"stop brokers 3 and 2", func() error { return errors.Join(c.Stop(3), c.Stop(2)) }, steadyStateDuration},
		{"kill broker 1", func() error { return c.Kill(1) }, 0},
		{"start brokers 2 and 3", func() error { return errors.Join(c.Start(2), c.Start(3)) }, failoverDuration},
		{"start broker 1", c.RestoreCluster, steadyStateDuration},
	} {
		log.Print(step.description)
		if err := step.action(); err != nil {
			return fmt.Errorf("%s: %w", step.description, err)
		}
		c.Sleep(step.delayAfter)
	}
	return nil
}

func createTopic(ctx context.Context, admin *kgo.Client, name string) error {
	topic := kmsg.CreateTopicsRequestTopic{
		Topic: name, NumPartitions: -1, ReplicationFactor: -1,
		Configs: []kmsg.CreateTopicsRequestTopicConfig{{Name: "min.insync.replicas", Value: new("2")}},
	}
	for p, brokers := range replicas {
		topic.ReplicaAssignment = append(topic.ReplicaAssignment, kmsg.CreateTopicsRequestTopicReplicaAssignment{Partition: int32(p), Replicas: brokers})
	}
	request := kmsg.NewPtrCreateTopicsRequest()
	request.Topics = append(request.Topics, topic)
	response, err := request.RequestWith(ctx, admin)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(response.Topics[0].ErrorCode)
}
